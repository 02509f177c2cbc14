//! Searches a test's invocations for the results on which two versions are furthest apart.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use nir_core::{Position, Shader, Stage, Target};
use nir_float_check::{Outcome, Output, Sample, Tracer, Written};

use crate::Value;
use crate::value::Gap;
use crate::watch::{Unit, Visitor};

const STAGES: usize = Stage::ALL.len();

/// The instructions, counted for each lane, that a search interprets in each stage: a few seconds.
const WORK_BUDGET: u64 = 12_000_000;

/// Without rounding, or with another one, a loop may never end, and its trace would fill the memory.
const MAX_STEPS: u64 = 1 << 16;

/// Runs a version whose arithmetic is not the GPU's. `None` if that takes too long.
pub fn trace(
    sample: &Sample,
    shader: &Shader,
    target: &Target,
    tracer: &mut dyn Tracer,
) -> Option<Outcome> {
    let steps = sample.bindings.step_budget.min(MAX_STEPS);
    sample.trace_within(steps, shader, target, tracer).ok()
}

/// One result in two versions.
#[derive(Clone, Copy)]
pub struct Reading {
    pub output: Output,
    pub written: Written,
    pub values: [Value; 2],
    pub gap: Gap,
}

impl Reading {
    pub fn new(stage: Stage, output: Output, written: Written, values: [Value; 2]) -> Self {
        let is_color = stage == Stage::Fragment && matches!(output, Output::Word { .. });
        let gap = values[0].gap(values[1], is_color.into());
        Self {
            output,
            written,
            values,
            gap,
        }
    }
}

/// The results that both runs have, or that stand for something when one lacks them.
pub fn pairs<'a>(
    outcomes: [&'a Outcome; 2],
) -> impl Iterator<Item = (Output, Written, [u64; 2])> + 'a {
    let [first, second] = outcomes.map(|outcome| &outcome.outputs);
    let all = first.iter().chain(
        second
            .iter()
            .filter(|(output, _)| !first.contains_key(output)),
    );
    all.filter_map(move |(&output, &written)| {
        let bits =
            [first, second].map(|outputs| outputs.get(&output).map(|written| written.word.bits));
        let is_discarded = matches!(output, Output::Word { .. }) && bits.contains(&None);
        (!is_discarded).then(|| (output, written, bits.map(Option::unwrap_or_default)))
    })
}

/// Counts the units and the invocations of each stage.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub units: [u64; STAGES],
    pub invocations: [u64; STAGES],
}

impl Visitor for Census {
    fn visit(&mut self, unit: Unit) {
        self.units[unit.stage.stage() as usize] += 1;
        self.invocations[unit.stage.stage() as usize] += unit.invocations();
    }
}

/// Chooses as many units as the work budget allows, evenly but in no pattern.
pub struct Rationing {
    left: [u64; STAGES],
    taken: [u64; STAGES],
    work: [u64; STAGES],
}

impl Rationing {
    pub fn new(census: Census) -> Self {
        Self {
            left: census.units,
            taken: [0; STAGES],
            work: [0; STAGES],
        }
    }

    /// Must be asked once about each unit.
    pub fn admits(&mut self, unit: &Unit) -> bool {
        let stage = unit.stage.stage() as usize;
        let left = self.left[stage].max(1);
        self.left[stage] = left - 1;
        let Some(cost) = self.work[stage].checked_div(self.taken[stage]) else {
            return true;
        };
        let affordable = WORK_BUDGET.saturating_sub(self.work[stage]) / cost.max(1);
        BuildHasherDefault::<DefaultHasher>::new().hash_one(unit.number) % left < affordable
    }

    pub fn charge(&mut self, unit: &Unit, sample: &Sample, outcome: &Outcome) {
        let stage = unit.stage.stage() as usize;
        self.taken[stage] += 1;
        self.work[stage] +=
            outcome.instructions * unit.invocations() + sample.saved_words() as u64 / 16;
    }
}

/// The worst reading of each output, or of each store in the source, with its unit's number.
#[derive(Default)]
pub struct Leaders(BTreeMap<(Stage, Position, u16), (u64, Reading)>);

impl Leaders {
    /// Of equal readings the last stays, as a later draw covers an earlier one.
    pub fn offer(&mut self, unit: &Unit, reading: Reading) {
        let key = match reading.output {
            Output::Word { word, .. } => (unit.stage.stage(), Position::default(), word),
            _ => (unit.stage.stage(), reading.written.position, u16::MAX),
        };
        let leader = self.0.entry(key).or_insert((unit.number, reading));
        if (reading.gap, unit.number) > (leader.1.gap, leader.0) {
            *leader = (unit.number, reading);
        }
    }

    /// Those of a stage, the worst first.
    pub fn of(&self, stage: Stage) -> Vec<(u64, Reading)> {
        let own = self.0.iter().filter(|(key, _)| key.0 == stage);
        let mut leaders: Vec<_> = own.map(|(_, &leader)| leader).collect();
        leaders.sort_by_key(|(_, reading)| std::cmp::Reverse(reading.gap));
        leaders
    }
}
