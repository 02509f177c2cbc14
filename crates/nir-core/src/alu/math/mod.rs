//! The transcendental functions, as fixed sequences of 32-bit operations.
//!
//! Each is written once, over a [`Machine`]. The evaluator's machine computes, and a JIT's emits
//! code, so all engines on all hosts give the same bits. Inside a sequence `ffma` is always fused
//! and nothing is flushed. A 16-bit operand is widened first, and the result rounded.
//!
//! The polynomials are minimax fits with 32-bit coefficients, lowest degree first.

mod drivers;
mod interpolator;
mod method;

use std::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, PI};

use super::AluOp::{self, *};
use super::Evaluation;
use crate::Target;
pub(super) use interpolator::reciprocal;
pub(super) use method::compute;
pub use method::sequence;

/// Something that can do 32-bit operations, or emit them.
pub trait Machine {
    /// A 32-bit value, or the result of a comparison.
    type Value: Copy;

    /// A constant.
    fn constant(&mut self, bits: u32) -> Self::Value;

    /// One of `ffma`, `fadd`, `fsub`, `fmul`, `fdiv`, `fmin`, `fmax`, `ffloor`, `fround_even`, `flt`,
    /// `feq`, `bcsel`, `i2f`, `f2i`, `iadd`, `isub`, `iand`, `ixor`, `ishl` and `ishr`. A shift's
    /// count and the second operand of `fmin` and `fmax` are constants, and the latter is neither
    /// zero nor NaN. The result of `f2i` is used only where it is in range.
    fn apply(&mut self, op: AluOp, operands: &[Self::Value]) -> Self::Value;
}

/// The machine that computes.
pub(super) struct Direct;

impl Machine for Direct {
    type Value = u32;

    #[inline(always)]
    fn constant(&mut self, bits: u32) -> u32 {
        bits
    }

    #[inline(always)]
    fn apply(&mut self, op: AluOp, operands: &[u32]) -> u32 {
        let evaluation = Evaluation {
            target: &Target::IEEE,
            bits: 32,
            result_bits: 32,
        };
        let operand = |index: usize| operands.get(index).map_or(0, |&word| word.into());
        op.evaluate(&evaluation, [operand(0), operand(1), operand(2)]) as u32
    }
}

/// Adding 1.5 * 2^23 rounds to an integer, and leaves that integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;
/// What `PI` lacks.
const PI_REST: f32 = -8.742_278e-8;
/// `(sin(r) / r - 1) / r^2` in `r^2`, for `|r| <= pi / 2`.
const SIN: [f32; 4] = [
    -0.166_666_6,
    0.008_333_068,
    -0.000_198_096_7,
    2.605_806_2e-6,
];
/// `2^f`, for `|f| <= 1 / 2`.
const EXP2: [f32; 7] = [
    1.0,
    std::f32::consts::LN_2,
    0.240_226_48,
    0.055_503_596,
    0.009_618_499,
    0.001_339_097,
    0.000_153_293_1,
];
/// `log2(1 + f) / f`, for `1 + f` between the square roots of 1/2 and 2.
const LOG2: [f32; 9] = [
    std::f32::consts::LOG2_E,
    -0.721_347_4,
    0.480_909,
    -0.360_700_52,
    0.287_952_45,
    -0.239_016_15,
    0.215_492_11,
    -0.206_781_12,
    0.125_804_63,
];

#[inline(always)]
fn with_word<M: Machine>(m: &mut M, op: AluOp, a: M::Value, b: u32) -> M::Value {
    let b = m.constant(b);
    m.apply(op, &[a, b])
}

#[inline(always)]
fn with_float<M: Machine>(m: &mut M, op: AluOp, a: M::Value, b: f32) -> M::Value {
    with_word(m, op, a, b.to_bits())
}

/// `a * factor + addend`.
#[inline(always)]
fn scale_and_add<M: Machine>(m: &mut M, a: M::Value, factor: f32, addend: M::Value) -> M::Value {
    let factor = m.constant(factor.to_bits());
    m.apply(FFma, &[a, factor, addend])
}

#[inline(always)]
fn polynomial<M: Machine>(m: &mut M, x: M::Value, coefficients: &[f32]) -> M::Value {
    let mut sum = m.constant(coefficients[coefficients.len() - 1].to_bits());
    for coefficient in coefficients.iter().rev().skip(1) {
        let coefficient = m.constant(coefficient.to_bits());
        sum = m.apply(FFma, &[sum, x, coefficient]);
    }
    sum
}

/// `sin(x - turns * pi)`, negated if the low bit of `parity` is set.
fn reduced_sin<M: Machine>(m: &mut M, x: M::Value, turns: M::Value, parity: M::Value) -> M::Value {
    let rough = scale_and_add(m, turns, -PI, x);
    let r = scale_and_add(m, turns, -PI_REST, rough);
    let square = m.apply(FMul, &[r, r]);
    let series = polynomial(m, square, &SIN);
    let cube = m.apply(FMul, &[square, r]);
    let sine = m.apply(FFma, &[cube, series, r]);
    let sign = with_word(m, IShl, parity, 31);
    let signed = m.apply(IXor, &[sine, sign]);
    // The reduction fails for a huge x, but the result stays in range.
    let floor = with_float(m, FMax, signed, -1.0);
    let bounded = with_float(m, FMin, floor, 1.0);
    // x * 0 is NaN just when x is infinite or NaN.
    scale_and_add(m, x, 0.0, bounded)
}

/// The sine.
pub fn sin<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    let rounder = m.constant(ROUNDER.to_bits());
    let shifted = scale_and_add(m, x, FRAC_1_PI, rounder);
    let turns = with_float(m, FSub, shifted, ROUNDER);
    reduced_sin(m, x, turns, shifted)
}

/// The cosine: `cos(x) = (-1)^n * sin(x - (n - 1/2) * pi)`.
pub fn cos<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    let half = m.constant(0.5_f32.to_bits());
    let near = scale_and_add(m, x, FRAC_1_PI, half);
    let shifted = with_float(m, FAdd, near, ROUNDER);
    let n = with_float(m, FSub, shifted, ROUNDER);
    let turns = with_float(m, FSub, n, 0.5);
    reduced_sin(m, x, turns, shifted)
}

/// 2 to the power `x`. As in a GPU's transcendental unit, a result that would be subnormal is zero.
pub fn exp2<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    // Unlike a minimum and a maximum, these choices keep NaN.
    let [vanishing, overflowing] = [-160.0_f32, 130.0].map(|bound| m.constant(bound.to_bits()));
    let is_low = with_float(m, FLt, x, -126.0);
    let is_high = m.apply(FLt, &[overflowing, x]);
    let floor = m.apply(Bcsel, &[is_low, vanishing, x]);
    let bounded = m.apply(Bcsel, &[is_high, overflowing, floor]);
    let shifted = with_float(m, FAdd, bounded, ROUNDER);
    let n = with_float(m, FSub, shifted, ROUNDER);
    let fraction = m.apply(FSub, &[bounded, n]);
    let mut result = polynomial(m, fraction, &EXP2);
    // 2^n comes in two normal factors, so that it reaches zero and infinity.
    let biased = with_word(m, IAdd, shifted, 2 * 127);
    let half = with_word(m, IShr, biased, 1);
    let rest = m.apply(ISub, &[biased, half]);
    for exponent in [half, rest] {
        let factor = with_word(m, IShl, exponent, 23);
        result = m.apply(FMul, &[result, factor]);
    }
    result
}

/// The logarithm to base 2.
pub fn log2<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    let is_tiny = with_float(m, FLt, x, f32::MIN_POSITIVE);
    let raised = with_float(m, FMul, x, 8_388_608.0);
    // The bits that x would have if the exponent field could go below 1.
    let lowered = with_word(m, ISub, raised, 23 << 23);
    let raw = m.apply(Bcsel, &[is_tiny, lowered, x]);
    let offset = with_word(m, ISub, raw, FRAC_1_SQRT_2.to_bits());
    let exponent = with_word(m, IShr, offset, 23);
    let scale = with_word(m, IShl, exponent, 23);
    let significand = m.apply(ISub, &[raw, scale]);
    let fraction = with_float(m, FSub, significand, 1.0);
    let series = polynomial(m, fraction, &LOG2);
    let whole = m.apply(I2F, &[exponent]);
    let finite = m.apply(FFma, &[series, fraction, whole]);
    with_special_logarithms(m, x, finite)
}

/// `finite` if `x` is positive and finite, and otherwise the logarithm that IEEE 754 gives it.
fn with_special_logarithms<M: Machine>(m: &mut M, x: M::Value, finite: M::Value) -> M::Value {
    let is_bounded = with_float(m, FLt, x, f32::INFINITY);
    let positive = m.apply(Bcsel, &[is_bounded, finite, x]);
    let zero = m.constant(0);
    let is_zero = m.apply(FEq, &[x, zero]);
    let (bottom, nan) = (
        m.constant(f32::NEG_INFINITY.to_bits()),
        m.constant(f32::NAN.to_bits()),
    );
    let other = m.apply(Bcsel, &[is_zero, bottom, nan]);
    let is_positive = m.apply(FLt, &[zero, x]);
    m.apply(Bcsel, &[is_positive, positive, other])
}

/// `exp2(y * log2(x))`, and so NaN for a negative `x` and for 0 to the power 0.
pub fn pow<M: Machine>(m: &mut M, x: M::Value, y: M::Value) -> M::Value {
    let logarithm = log2(m, x);
    let product = m.apply(FMul, &[y, logarithm]);
    exp2(m, product)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(function: fn(&mut Direct, u32) -> u32, x: f32) -> f32 {
        f32::from_bits(function(&mut Direct, x.to_bits()))
    }

    /// Floats of both signs and every exponent, with magnitudes below `limit`.
    fn samples(limit: f32) -> impl Iterator<Item = f32> {
        (0..limit.to_bits())
            .step_by(7919)
            .map(f32::from_bits)
            .flat_map(|x| [x, -x])
    }

    fn ulps(found: f32, exact: f64) -> f64 {
        let rounded = (exact as f32).abs();
        (f64::from(found) - exact).abs() / f64::from(rounded.next_up() - rounded)
    }

    fn assert_below(bound: f64, errors: impl Iterator<Item = f64>) {
        let worst = errors.max_by(f64::total_cmp).unwrap();
        assert!((0.0..bound).contains(&worst), "{worst}");
    }

    // Piglit allows these functions a relative error of 1e-5 or more, which is 84 ULP at least.

    #[test]
    fn sine_and_cosine_are_accurate() {
        assert_below(
            2.5,
            samples(3.0).map(|x| ulps(run(sin, x), f64::from(x).sin())),
        );
        assert_below(
            2e-7,
            samples(1e5).map(|x| (f64::from(run(sin, x)) - f64::from(x).sin()).abs()),
        );
        assert_below(
            2e-7,
            samples(1e5).map(|x| (f64::from(run(cos, x)) - f64::from(x).cos()).abs()),
        );
        assert!(
            samples(f32::INFINITY).all(|x| run(sin, x).abs() <= 1.0 && run(cos, x).abs() <= 1.0)
        );
    }

    #[test]
    fn powers_and_logarithms_are_accurate() {
        assert_below(
            1.5,
            samples(155.0)
                .filter(|x| (-126.0..128.0).contains(x))
                .map(|x| ulps(run(exp2, x), f64::from(x).exp2())),
        );
        assert_below(
            2.5,
            samples(f32::INFINITY)
                .filter(|&x| x > 0.0)
                .map(|x| ulps(run(log2, x), f64::from(x).log2())),
        );
        for y in [-2.0, 0.4545, 5.0_f32] {
            let power = |x: f32| f32::from_bits(pow(&mut Direct, x.to_bits(), y.to_bits()));
            let bases = samples(16.0).filter(|&x| x > 0.0625);
            assert_below(
                20.0,
                bases.map(|x| ulps(power(x), f64::from(x).powf(y.into()))),
            );
        }
    }

    #[test]
    fn exact_and_special_values() {
        for exponent in -149..128 {
            let power = 2f64.powi(exponent) as f32;
            assert_eq!(
                (run(exp2, exponent as f32), run(log2, power)),
                (if power.is_normal() { power } else { 0.0 }, exponent as f32)
            );
        }
        let infinity = f32::INFINITY;
        assert_eq!([run(sin, 0.0), run(cos, 0.0)], [0.0, 1.0]);
        assert_eq!(
            [-infinity, 128.0, infinity].map(|x| run(exp2, x)),
            [0.0, infinity, infinity]
        );
        assert_eq!(
            [0.0, -0.0, infinity].map(|x| run(log2, x)),
            [-infinity, -infinity, infinity]
        );
        let undefined = [
            run(sin, infinity),
            run(cos, f32::NAN),
            run(exp2, f32::NAN),
            run(log2, -1.0),
            run(log2, f32::NAN),
        ];
        assert!(undefined.iter().all(|value| value.is_nan()));
    }
}
