//! A run with the GPU's own arithmetic.

use nir_core::{AluOp, Evaluation, Inst, Position, Shader, Target};
use nir_interp::{Outcome, Site, Tracer, Word};
use sim_runtime::Fault;

use crate::{Dialect, Marker, Sample, Trail};

/// What one version of a shader makes of a [`Sample`].
pub struct Run {
    /// Its results.
    pub outcome: Outcome,
    /// What else it has done.
    pub trail: Trail,
}

impl Run {
    /// Runs a valid shader.
    pub fn new(shader: &Shader, target: &Target, sample: &Sample) -> Result<Self, Fault> {
        let mut marker = Marker::new(Dialect::Ir, sample);
        let outcome = sample.trace(shader, target, &mut marker)?;
        Ok(marker.finish(outcome))
    }

    /// Where in the source the first operation stands whose operands differ between two runs in
    /// one lane. Passes keep the handles of the instructions that they leave.
    pub fn first_departure(
        versions: [&Shader; 2],
        target: &Target,
        sample: &Sample,
        lane: usize,
    ) -> Option<Position> {
        let [before, after] = versions.map(|shader| {
            let mut log = FirstValues {
                lane,
                ..FirstValues::default()
            };
            sample.trace(shader, target, &mut log).ok().map(|_| log)
        });
        let (before, after) = (before?, after?);
        let differs = |inst: &&Inst| {
            let [old, new] = [&before, &after]
                .map(|log| log.results.get(inst.as_u32() as usize).copied().flatten());
            old.zip(new)
                .is_some_and(|(old, new)| old.position == new.position && old.bits != new.bits)
        };
        let (function, first) = (versions[0].entry(), *before.order.iter().find(differs)?);
        if versions.iter().any(|shader| shader.functions().len() > 1) {
            return None;
        }
        // If an operand has been replaced, that is where the fault lies.
        let replaced = function.arguments(first).find(|&value| {
            !versions[1].entry().is_live(value) && function.constant(value).is_none()
        });
        Some(function[replaced.unwrap_or(first)].position)
    }
}

#[derive(Clone, Copy)]
struct FirstValue {
    bits: u64,
    position: Position,
}

/// The first result of each instruction in one lane.
#[derive(Default)]
struct FirstValues {
    lane: usize,
    order: Vec<Inst>,
    results: Vec<Option<FirstValue>>,
}

impl Tracer for FirstValues {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        let bits = op.evaluate(evaluation, operands.map(|word| word.bits));
        let index = site.inst.as_u32() as usize;
        self.results.resize(self.results.len().max(index + 1), None);
        if site.lane == self.lane && self.results[index].is_none() {
            self.results[index] = Some(FirstValue {
                bits,
                position: site.data.position,
            });
            self.order.push(site.inst);
        }
        Word { bits, tag: 0 }
    }
}
