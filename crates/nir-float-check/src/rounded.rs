//! A run with the GPU's own arithmetic, which notes what each value is entitled to.

use nir_core::{AluOp, Class, Evaluation, Inst, Op, Position, Shader, Target, float};
use nir_interp::{Outcome, Site, Tracer, Word};
use sim_runtime::Fault;

use crate::Sample;

bitflags::bitflags! {
    /// What has gone into a value. It is the value's tag.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Marks: u32 {
        /// An operation that has some freedom, be it only by way of a comparison.
        const FREE = 1;
        /// An operation that may round in another way.
        const INEXACT = 2;
        /// It is a NaN that arithmetic has made, whose bits may be those of any NaN.
        const NAN = 4;
        /// An undefined value, or the bits of such a NaN.
        const UNSPECIFIED = 8;
    }
}

impl Marks {
    pub fn of(word: Word) -> Self {
        Self::from_bits_truncate(word.tag)
    }
}

/// What one version of a shader makes of a [`Sample`].
pub struct Run {
    /// Its results.
    pub outcome: Outcome,
    pub(crate) marker: Marker,
}

impl Run {
    /// Runs a valid shader.
    pub fn new(shader: &Shader, target: &Target, sample: &Sample) -> Result<Self, Fault> {
        let mut marker = Marker::default();
        let outcome = sample.trace(shader, target, &mut marker)?;
        Ok(Self { outcome, marker })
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

#[derive(Default)]
pub(crate) struct Marker {
    /// A digest of all that has steered the run.
    pub path: u64,
    /// The marks of all that has steered it.
    pub steering: u32,
}

fn rounds(op: AluOp) -> bool {
    use AluOp::*;
    matches!(
        op,
        FAdd | FSub
            | FMul
            | FDiv
            | FFma
            | FLrp
            | FSqrt
            | FRcp
            | FRsq
            | FSin
            | FCos
            | FExp2
            | FLog2
            | FPow
    )
}

impl Tracer for Marker {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        let bits = op.evaluate(evaluation, operands.map(|word| word.bits));
        let mut marks = match op {
            AluOp::Mov => return operands[0],
            AluOp::Bcsel => {
                let chosen = operands[if operands[0].bits != 0 { 1 } else { 2 }];
                return Word {
                    bits,
                    tag: chosen.tag | operands[0].tag,
                };
            }
            _ => operands.into_iter().map(Marks::of).collect::<Marks>(),
        };
        if marks.contains(Marks::NAN) && !op.operands()[0].is_float() {
            marks |= Marks::UNSPECIFIED;
        }
        marks.set(
            Marks::NAN,
            op.result().is_float() && float::decode(bits, evaluation.result_bits).is_nan(),
        );
        // A derivative has no freedoms of its own, and no pass rewrites one.
        let freedoms =
            Some(site.data.freedoms).filter(|_| op.is_float() && site.data.op == Op::Alu(op));
        if freedoms.is_some_and(|freedoms| !freedoms.is_empty()) {
            marks |= Marks::FREE;
        }
        if op.result() == Class::Truth {
            marks -= Marks::INEXACT;
        } else if rounds(op) && freedoms.is_some_and(|freedoms| !freedoms.is_exact()) {
            marks |= Marks::INEXACT;
        }
        Word {
            bits,
            tag: marks.bits(),
        }
    }

    fn undefined(&mut self) -> u32 {
        Marks::UNSPECIFIED.bits()
    }

    fn steer(&mut self, _: usize, word: Word) {
        self.path = (self.path.rotate_left(5) ^ word.bits)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .wrapping_add(1);
        self.steering |= word.tag;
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
