//! Query objects. Commands finish before they return, so every result is ready at once.

use std::time::Instant;

use sim_device::Counters;

use super::{Handle, Names};
use crate::error::{bad_enum, below, ensure, error};
use crate::gl::*;
use crate::{Api, Context, Result};

#[derive(Default)]
pub(crate) struct Query {
    target: Option<u32>,
    /// The counter at the start while the query is active, and then its result.
    value: u64,
}

pub(crate) struct Queries {
    pub names: Names<Query>,
    /// With their targets and vertex streams.
    pub active: Vec<((u32, u32), Handle<Query>)>,
    /// During conditional rendering, whether commands take effect.
    condition: Option<bool>,
    /// What draws have counted while any query was active.
    pub totals: Counters,
    epoch: Instant,
}

impl Default for Queries {
    fn default() -> Self {
        Self {
            names: Names::default(),
            active: Vec::new(),
            condition: None,
            totals: Counters::default(),
            epoch: Instant::now(),
        }
    }
}

fn counts_samples(target: u32) -> bool {
    matches!(
        target,
        SAMPLES_PASSED | ANY_SAMPLES_PASSED | ANY_SAMPLES_PASSED_CONSERVATIVE
    )
}

fn counts_overflow(target: u32) -> bool {
    matches!(
        target,
        TRANSFORM_FEEDBACK_OVERFLOW | TRANSFORM_FEEDBACK_STREAM_OVERFLOW
    )
}

impl Queries {
    /// Whether conditional rendering drops draws, clears, blits and dispatches.
    pub fn discards(&self) -> bool {
        self.condition == Some(false)
    }

    pub fn nanoseconds(&self) -> u64 {
        self.epoch.elapsed().as_nanos() as u64
    }

    fn counter(&self, target: u32, index: u32) -> Result<u64> {
        let totals = &self.totals;
        let by_stream: &[u64] = match target {
            _ if counts_samples(target) => &[totals.samples_passed],
            PRIMITIVES_GENERATED => &totals.primitives_generated,
            TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN => &totals.primitives_written,
            TRANSFORM_FEEDBACK_STREAM_OVERFLOW => &totals.primitives_dropped,
            TRANSFORM_FEEDBACK_OVERFLOW => &[totals.primitives_dropped.iter().sum()],
            TIME_ELAPSED => &[self.nanoseconds()],
            _ => return Err(bad_enum("a query target", target)),
        };
        Ok(by_stream[below("index", index, by_stream.len() as u32)?])
    }

    fn check_idle(&self, name: u32) -> Result {
        let idle = self.active.iter().all(|(_, query)| query.name() != name);
        ensure!(idle, INVALID_OPERATION, "query {name} is active");
        Ok(())
    }

    fn start(&self, api: Api, name: u32, target: u32, value: u64) -> Result<Handle<Query>> {
        self.check_idle(name)?;
        let query = self
            .names
            .for_binding(name, api != Api::Compatibility, Query::default)?;
        let query = query.filter(|query| query.lock().target.is_none_or(|own| own == target));
        let query = query
            .ok_or_else(|| error!(INVALID_OPERATION, "{name} is not a query of this target"))?;
        **query.lock() = Query {
            target: Some(target),
            value,
        };
        Ok(query)
    }
}

impl Context {
    /// `glBeginQuery`.
    pub fn begin_query(&mut self, target: u32, name: u32) -> Result {
        self.begin_query_indexed(target, 0, name)
    }

    /// `glBeginQueryIndexed`.
    pub fn begin_query_indexed(&mut self, target: u32, index: u32, name: u32) -> Result {
        let now = self.queries.counter(target, index)?;
        let clashes = |other: (u32, u32)| {
            other == (target, index) || (counts_samples(other.0) && counts_samples(target))
        };
        ensure!(
            !self.queries.active.iter().any(|active| clashes(active.0)),
            INVALID_OPERATION,
            "a query of this target is active"
        );
        let query = self.queries.start(self.api, name, target, now)?;
        self.queries.active.push(((target, index), query));
        Ok(())
    }

    /// `glEndQuery`.
    pub fn end_query(&mut self, target: u32) -> Result {
        self.end_query_indexed(target, 0)
    }

    /// `glEndQueryIndexed`.
    pub fn end_query_indexed(&mut self, target: u32, stream: u32) -> Result {
        let now = self.queries.counter(target, stream)?;
        let index = self
            .queries
            .active
            .iter()
            .position(|active| active.0 == (target, stream));
        let index =
            index.ok_or_else(|| error!(INVALID_OPERATION, "no query of this target is active"))?;
        let (_, query) = self.queries.active.remove(index);
        let mut query = query.lock();
        query.value = now - query.value;
        if matches!(target, ANY_SAMPLES_PASSED | ANY_SAMPLES_PASSED_CONSERVATIVE)
            || counts_overflow(target)
        {
            query.value = query.value.min(1);
        }
        Ok(())
    }

    /// `glQueryCounter`.
    pub fn query_counter(&mut self, name: u32, target: u32) -> Result {
        crate::error::one_of("a counter", target, &[TIMESTAMP])?;
        self.queries
            .start(self.api, name, target, self.queries.nanoseconds())
            .map(drop)
    }

    /// The name of a target's active query, or 0.
    pub fn current_query(&self, target: u32, index: u32) -> Result<u32> {
        self.queries.counter(target, index)?;
        let active = self
            .queries
            .active
            .iter()
            .find(|active| active.0 == (target, index));
        Ok(active.map_or(0, |(_, query)| query.name()))
    }

    /// `glGetQueryObject*`.
    pub fn query_parameter(&self, query: u32, name: u32) -> Result<u64> {
        self.queries.check_idle(query)?;
        let query = self.queries.names.get("query", query)?;
        let query = query.lock();
        Ok(match name {
            QUERY_RESULT | QUERY_RESULT_NO_WAIT => query.value,
            QUERY_RESULT_AVAILABLE => 1,
            QUERY_TARGET => query.target.unwrap_or(NONE).into(),
            _ => return Err(bad_enum("a query parameter", name)),
        })
    }

    /// `glCreateQueries`.
    pub fn create_query(&mut self, target: u32) -> Result<u32> {
        if target != TIMESTAMP {
            self.queries.counter(target, 0)?;
        }
        Ok(self.queries.names.insert(Query {
            target: Some(target),
            value: 0,
        }))
    }

    /// `glBeginConditionalRender`.
    pub fn begin_conditional_render(&mut self, query: u32, mode: u32) -> Result {
        if !(QUERY_WAIT..=QUERY_BY_REGION_NO_WAIT_INVERTED).contains(&mode) {
            return Err(bad_enum("a mode of conditional rendering", mode));
        }
        ensure!(
            self.queries.condition.is_none(),
            INVALID_OPERATION,
            "rendering is conditional already"
        );
        ensure!(
            self.queries.names.find(query).is_some(),
            INVALID_VALUE,
            "{query} is not a query"
        );
        let target = self.query_parameter(query, QUERY_TARGET)? as u32;
        ensure!(
            counts_samples(target) || counts_overflow(target),
            INVALID_OPERATION,
            "query {query} counts neither samples nor overflows"
        );
        let passed = self.query_parameter(query, QUERY_RESULT)? != 0;
        self.queries.condition = Some(passed != (mode >= QUERY_WAIT_INVERTED));
        Ok(())
    }

    /// `glEndConditionalRender`.
    pub fn end_conditional_render(&mut self) -> Result {
        ensure!(
            self.queries.condition.take().is_some(),
            INVALID_OPERATION,
            "rendering is not conditional"
        );
        Ok(())
    }
}
