//! Arithmetic that never rounds.

use std::cmp::Ordering;

use nir_core::{AluOp, Class, Evaluation, Freedoms, Target, float};
use nir_interp::{Site, Tracer, Word};

use crate::Verdict;
use crate::real::Real;

bitflags::bitflags! {
    /// Why a value may differ between two versions that are both right.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Doubts: u8 {
        /// It came through an infinity, a NaN or the sign of a zero that passes may disregard,
        /// or from an undefined value.
        const UNCONSTRAINED = 1;
        /// Something on its way was decided within the error bounds.
        const UNDECIDED = 2;
    }
}

/// What a tag stands for.
#[derive(Clone, Copy, Default)]
struct Meaning {
    /// `None` if the bits are all there is to it.
    real: Option<(Real, u8)>,
    doubts: Doubts,
}

/// A tracer that computes floats as real numbers. A value's bits are its nearest float.
pub struct Ideal {
    meanings: Vec<Meaning>,
}

impl Default for Ideal {
    fn default() -> Self {
        // The first tags stand for doubts alone, so that integers need no new ones.
        let plain = |bits| Meaning {
            real: None,
            doubts: Doubts::from_bits_truncate(bits),
        };
        Self {
            meanings: (0..=Doubts::all().bits()).map(plain).collect(),
        }
    }
}

impl Ideal {
    /// A float's value, to the precision of a double.
    pub fn value(&self, word: Word, size: u8) -> f64 {
        self.real(word, size)
            .map_or(float::decode(word.bits, size), Real::approximation)
    }

    /// Whether float arithmetic has made a value.
    pub fn is_float(&self, word: Word) -> bool {
        self.meanings[word.tag as usize].real.is_some()
    }

    fn real(&self, word: Word, size: u8) -> Option<Real> {
        let plain = || {
            Some(float::decode(word.bits, size))
                .filter(|value| value.is_finite())
                .map(Real::of)
        };
        self.meanings[word.tag as usize]
            .real
            .map(|(real, _)| real)
            .or_else(plain)
    }

    /// The doubts about a value of which the very bits are read.
    fn doubts_about_bits(&self, word: Word) -> Doubts {
        let Meaning { real, mut doubts } = self.meanings[word.tag as usize];
        if let Some((real, size)) = real {
            let (near, error) = (real.approximation(), real.error());
            let margin = if error == 0.0 {
                0.0
            } else {
                error + near.abs() * f64::EPSILON
            };
            doubts.set(
                Doubts::UNDECIDED,
                doubts.contains(Doubts::UNDECIDED)
                    || float::encode(near - margin, size) != float::encode(near + margin, size),
            );
            if near == 0.0 && error == 0.0 {
                doubts |= Doubts::UNCONSTRAINED;
            }
        }
        doubts
    }

    /// Computes one operation that has these freedoms.
    pub fn evaluate(
        &mut self,
        op: AluOp,
        freedoms: Freedoms,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        let classes = op.operands();
        let mut doubts = Doubts::empty();
        if matches!(op, AluOp::Mov | AluOp::Bcsel) {
            let chosen = if op == AluOp::Mov {
                operands[0]
            } else {
                operands[if operands[0].bits != 0 { 1 } else { 2 }]
            };
            let (meaning, doubts) = (
                self.meanings[chosen.tag as usize],
                self.meanings[operands[0].tag as usize].doubts,
            );
            return if meaning.doubts.contains(doubts) {
                chosen
            } else {
                self.word(chosen.bits, meaning.real, meaning.doubts | doubts)
            };
        }
        for (class, &word) in classes.iter().zip(&operands) {
            doubts |= if class.is_float() {
                self.meanings[word.tag as usize].doubts
            } else {
                self.doubts_about_bits(word)
            };
        }
        let size = evaluation.result_bits;
        let mut step = Step { is_certain: true };
        let reals = [0, 1, 2].map(|index| match classes.get(index) {
            Some(class) if class.is_float() => self.real(operands[index], evaluation.bits),
            _ => Some(Real::of(0.0)),
        });
        let result = match reals {
            [Some(a), Some(b), Some(c)] if op.is_float() => {
                step.compute(op, evaluation, [a, b, c], operands.map(|word| word.bits))
            }
            _ => None,
        };
        if !step.is_certain {
            doubts |= Doubts::UNDECIDED;
        }
        match result {
            Some(Computed::Bits(bits)) => self.word(bits & float::mask(size), None, doubts),
            Some(Computed::Real(real)) if !real.has_overflowed() => self.word(
                float::encode(real.approximation(), size),
                Some((real, size)),
                doubts,
            ),
            _ => {
                let bits = op.evaluate(
                    &Evaluation {
                        target: &Target::IEEE,
                        ..*evaluation
                    },
                    operands.map(|word| word.bits),
                );
                if op.is_float() {
                    let may_disregard = freedoms.intersects(Freedoms::INFINITY | Freedoms::NAN)
                        && !op.is_comparison();
                    let is_rounded = result.is_some()
                        || operands.iter().any(|word| {
                            self.meanings[word.tag as usize]
                                .real
                                .is_some_and(|(real, _)| real.error() > 0.0)
                        });
                    doubts |= match (may_disregard, is_rounded && !op.is_comparison()) {
                        (true, _) => Doubts::UNCONSTRAINED,
                        (false, true) => Doubts::UNDECIDED,
                        (false, false) => Doubts::empty(),
                    };
                }
                self.word(bits, None, doubts)
            }
        }
    }

    fn word(&mut self, bits: u64, real: Option<(Real, u8)>, doubts: Doubts) -> Word {
        if real.is_none() {
            return Word {
                bits,
                tag: doubts.bits().into(),
            };
        }
        self.meanings.push(Meaning { real, doubts });
        Word {
            bits,
            tag: self.meanings.len() as u32 - 1,
        }
    }

    /// Judges a result of this size before and after a rewrite, each with the tracer that made it.
    pub fn compare((before, old): (&Self, Word), (after, new): (&Self, Word), size: u8) -> Verdict {
        let [first, second] = [
            before.meanings[old.tag as usize],
            after.meanings[new.tag as usize],
        ];
        let is_float = first.real.is_some() || second.real.is_some();
        let verdict = match (
            is_float.then(|| before.real(old, size).zip(after.real(new, size))),
            old.bits == new.bits,
        ) {
            (Some(Some((old, new))), _) => compare_reals(old, new),
            (_, true) => Verdict::Permitted,
            _ if size >= 16
                && [old, new]
                    .iter()
                    .all(|word| float::decode(word.bits, size).is_nan()) =>
            {
                Verdict::Permitted
            }
            _ => Verdict::Miscompile,
        };
        excuse(verdict, first.doubts, second.doubts)
    }
}

fn compare_reals(old: Real, new: Real) -> Verdict {
    /// Within bounds that are wider than this share of the value, a wrong constant could hide.
    const SHARP: f64 = 1e-9;
    let (gap, scale) = (
        old - new,
        old.approximation().abs().max(new.approximation().abs()),
    );
    if old.residue == new.residue {
        Verdict::Permitted
    } else if (old.is_rational && new.is_rational) || gap.approximation().abs() > 2.0 * gap.error()
    {
        Verdict::Miscompile
    } else if gap.error() <= SHARP * scale.max(1e-3) {
        Verdict::Permitted
    } else {
        Verdict::Inconclusive
    }
}

/// What a difference comes to, given the doubts about each version.
fn excuse(verdict: Verdict, before: Doubts, after: Doubts) -> Verdict {
    if before.contains(Doubts::UNCONSTRAINED) {
        verdict.min(Verdict::Permitted)
    } else if !(before | after).is_empty() {
        verdict.min(Verdict::Inconclusive)
    } else {
        verdict
    }
}

impl Tracer for Ideal {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        self.evaluate(op, site.data.freedoms, evaluation, operands)
    }

    fn undefined(&mut self) -> u32 {
        Doubts::UNCONSTRAINED.bits().into()
    }
}

enum Computed {
    Real(Real),
    Bits(u64),
}

/// One operation on finite numbers.
struct Step {
    /// No decision has been taken within the error bounds.
    is_certain: bool,
}

impl Step {
    fn order(&mut self, a: Real, b: Real) -> Ordering {
        let (order, is_certain) = a.compare(b);
        self.is_certain &= is_certain;
        order
    }

    fn sign(&mut self, a: Real) -> Ordering {
        self.order(a, Real::of(0.0))
    }

    fn floor(&mut self, a: Real) -> Real {
        let (floor, is_certain) = a.floor();
        self.is_certain &= is_certain;
        floor
    }

    fn truncate(&mut self, a: Real) -> Real {
        if a.approximation() < 0.0 {
            -self.floor(-a)
        } else {
            self.floor(a)
        }
    }

    fn round_to_even(&mut self, a: Real) -> Real {
        let half = Real::of(0.5);
        let up = self.floor(a + half);
        if self.order(up, a + half).is_eq() {
            self.floor(up * half) * Real::of(2.0)
        } else {
            up
        }
    }

    fn minimum(&mut self, a: Real, b: Real) -> Real {
        if self.order(a, b).is_le() { a } else { b }
    }

    fn maximum(&mut self, a: Real, b: Real) -> Real {
        -self.minimum(-a, -b)
    }

    fn reciprocal(&mut self, a: Real) -> Option<Real> {
        self.sign(a).is_ne().then(|| a.reciprocal())
    }

    fn square_root(&mut self, a: Real) -> Option<Real> {
        match self.sign(a) {
            Ordering::Less => None,
            Ordering::Equal => Some(a),
            Ordering::Greater => Some(a.square_root()),
        }
    }

    fn logarithm(&mut self, a: Real) -> Option<Real> {
        self.sign(a).is_gt().then(|| a.transcendental(AluOp::FLog2))
    }

    fn exponent(&mut self, a: Real) -> i32 {
        let (significand, exponent) = float::frexp(a.approximation());
        self.is_certain &= a.error() == 0.0
            || (significand.abs() != 0.5 && a.error() < a.approximation().abs() * f64::EPSILON);
        exponent
    }

    /// `None` where the result is no finite number.
    fn compute(
        &mut self,
        op: AluOp,
        evaluation: &Evaluation,
        [a, b, c]: [Real; 3],
        raw: [u64; 3],
    ) -> Option<Computed> {
        use AluOp::*;
        let (zero, one) = (Real::of(0.0), Real::of(1.0));
        let scale = |a: Real, exponent: i32| {
            let half = |part: i32| Real::of(float::power_of_two(part));
            (exponent.unsigned_abs() <= 2044)
                .then(|| a * half(exponent / 2) * half(exponent - exponent / 2))
        };
        let integer = |value: i128| {
            Real::of((value >> 32) as f64) * Real::of(4_294_967_296.0)
                + Real::of(f64::from(value as u32))
        };
        if !op.result().is_float() {
            let truth = |holds: bool| u64::from(holds).wrapping_neg();
            return Some(Computed::Bits(match op {
                FLt => truth(self.order(a, b).is_lt()),
                FGe => truth(self.order(a, b).is_ge()),
                FEq => truth(self.order(a, b).is_eq()),
                FNeu => truth(self.order(a, b).is_ne()),
                FrexpExp => self.exponent(a) as u64,
                _ => {
                    debug_assert_eq!(op.result(), Class::NewInt);
                    let whole = self.truncate(a).approximation().to_bits();
                    op.evaluate(
                        &Evaluation {
                            target: &Target::IEEE,
                            bits: 64,
                            ..*evaluation
                        },
                        [whole, 0, 0],
                    )
                }
            }));
        }
        Some(Computed::Real(match op {
            FNeg => -a,
            FAbs => self.maximum(a, -a),
            FSat => {
                let raised = self.maximum(a, zero);
                self.minimum(raised, one)
            }
            FFloor => self.floor(a),
            FCeil => -self.floor(-a),
            FTrunc => self.truncate(a),
            FRoundEven => self.round_to_even(a),
            FFract => a - self.floor(a),
            FAdd => a + b,
            FSub => a - b,
            FMul => a * b,
            FDiv => a * self.reciprocal(b)?,
            FMin => self.minimum(a, b),
            FMax => self.maximum(a, b),
            FFma => a * b + c,
            FLrp => a * (one - c) + b * c,
            FSqrt => self.square_root(a)?,
            FRcp => self.reciprocal(a)?,
            FRsq => {
                let root = self.square_root(a)?;
                self.reciprocal(root)?
            }
            FSin | FCos | FExp2 => a.transcendental(op),
            FLog2 => self.logarithm(a)?,
            FPow if self.sign(a).is_eq() && self.sign(b).is_gt() => zero,
            FPow => (self.logarithm(a)? * b).transcendental(FExp2),
            Ldexp => scale(a, raw[1] as i32)?,
            FrexpSig => scale(a, -self.exponent(a))?,
            F2F => a,
            I2F => integer(float::sign_extend(raw[0], evaluation.bits).into()),
            U2F => integer(raw[0].into()),
            B2F => Real::of(f64::from(raw[0] != 0)),
            _ => unreachable!("`{op}` gives no float"),
        }))
    }
}
