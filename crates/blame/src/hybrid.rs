//! Tracers that compute in one way before a place in the source, and in another from there on.

use std::collections::BTreeSet;

use nir_core::{AluOp, Evaluation, FlrpFormula, Position, Sampling, Target};
use nir_float_check::{Ideal, Site, Tracer, Word};

/// The arithmetic of the source as written: IEEE 754, and `mix` by the formula that defines it.
pub const WRITTEN: Target = {
    let mut target = Target::IEEE;
    target.float32.native_flrp = Some(FlrpFormula::Strict);
    (target.float16, target.float64) = (target.float32, target.float32);
    target
};

/// The bound that every position lies before.
pub const END: Position = Position {
    file: u16::MAX,
    line: u32::MAX,
    column: u16::MAX,
};

pub fn evaluate(op: AluOp, target: &Target, evaluation: &Evaluation, operands: [Word; 3]) -> u64 {
    op.evaluate(
        &Evaluation {
            target,
            ..*evaluation
        },
        operands.map(|word| word.bits),
    )
}

/// The same GPU, if it kept subnormals.
pub fn without_flush(mut target: Target) -> Target {
    for traits in [
        &mut target.float16,
        &mut target.float32,
        &mut target.float64,
    ] {
        traits.flush_subnormals = false;
    }
    target
}

/// The place and the size of each `mix`.
pub type Mixes = BTreeSet<(Position, u8)>;

/// Rounds only before the bound, and everywhere at sizes above `max_bits`.
pub struct Rounding {
    ideal: Ideal,
    bound: Position,
    max_bits: u8,
    /// Where the bound has made a difference to how an operation was computed.
    pub seen: BTreeSet<Position>,
    /// Those that have run.
    pub mixes: Mixes,
}

impl Rounding {
    pub fn new(bound: Position, max_bits: u8) -> Self {
        Self {
            ideal: Ideal::default(),
            bound,
            max_bits,
            seen: BTreeSet::new(),
            mixes: BTreeSet::new(),
        }
    }
}

impl Tracer for Rounding {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        mut operands: [Word; 3],
    ) -> Word {
        let position = site.data.position;
        if op.is_float() && op.result().is_float() {
            let is_wide = evaluation.result_bits > self.max_bits;
            if !is_wide {
                self.seen.insert(position);
            }
            if op == AluOp::FLrp {
                self.mixes.insert((position, evaluation.bits));
            }
            // Widening a value that has not been rounded must not round it.
            if (is_wide && op != AluOp::F2F) || (!is_wide && position < self.bound) {
                let bits = evaluate(op, &WRITTEN, evaluation, operands);
                return Word { bits, tag: 0 };
            }
            if is_wide && evaluation.bits > self.max_bits {
                operands[0].tag = 0;
            }
        }
        self.ideal.compute(site, op, evaluation, operands)
    }
}

/// Uses the GPU's arithmetic before the bound, and [`WRITTEN`] from there on.
pub struct Arithmetic<'a> {
    gpu: &'a Target,
    bound: Position,
    /// Where the two would have differed.
    pub seen: BTreeSet<(Position, Departure)>,
}

/// Why a GPU's operation gives other bits than the written one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Departure {
    Flush,
    /// With its size.
    Mix(u8),
    MultiplyAdd,
    Division,
    /// It has a method of its own for this opcode.
    Function(AluOp),
    /// Its texture unit has.
    Lookup,
}

impl<'a> Arithmetic<'a> {
    pub fn new(gpu: &'a Target, bound: Position) -> Self {
        let seen = BTreeSet::new();
        Self { gpu, bound, seen }
    }
}

impl Tracer for Arithmetic<'_> {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        let with = |target: &Target| evaluate(op, target, evaluation, operands);
        let (own, written, position) = (with(self.gpu), with(&WRITTEN), site.data.position);
        if own != written {
            let departure = match op {
                _ if own != with(&without_flush(*self.gpu)) => Departure::Flush,
                AluOp::FLrp => Departure::Mix(evaluation.bits),
                AluOp::FFma => Departure::MultiplyAdd,
                AluOp::FDiv | AluOp::FRcp => Departure::Division,
                AluOp::FRsq if self.gpu.functions.inversesqrt == WRITTEN.functions.inversesqrt => {
                    Departure::Division
                }
                _ => Departure::Function(op),
            };
            self.seen.insert((position, departure));
        }
        let bits = if position < self.bound { own } else { written };
        Word { bits, tag: 0 }
    }

    fn sampling(&mut self, position: Position) -> Option<Sampling> {
        if self.gpu.sampling != WRITTEN.sampling {
            self.seen.insert((position, Departure::Lookup));
        }
        (position < self.bound).then_some(self.gpu.sampling)
    }
}

/// In IR that [marks departures](Target::marks_departures), takes the GPU's side of those before the
/// bound. Within one position they count in the order of [`Target::choices`].
pub struct Expansion {
    bound: (Position, usize),
    /// Where the two sides have differed, and by which choice.
    pub seen: BTreeSet<(Position, usize)>,
}

impl Expansion {
    pub fn new(bound: (Position, usize)) -> Self {
        let seen = BTreeSet::new();
        Self { bound, seen }
    }
}

impl Tracer for Expansion {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        let [condition, standard, own] = operands;
        let Some(choice) = Target::marked(condition.bits).filter(|_| op == AluOp::Bcsel) else {
            let bits = evaluate(op, &WRITTEN, evaluation, operands);
            return Word { bits, tag: 0 };
        };
        let place = (site.data.position, choice);
        if standard.bits != own.bits {
            self.seen.insert(place);
        }
        if place < self.bound { own } else { standard }
    }
}
