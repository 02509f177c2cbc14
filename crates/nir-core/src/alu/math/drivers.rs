//! The methods of other drivers, as sequences like those of the parent module.

use std::f32::consts::{FRAC_1_PI, TAU};

use super::{Machine, ROUNDER, with_float, with_word};
use crate::AluOp::*;
use crate::methods::Steps;

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;
const MANTISSA: u32 = (1 << 23) - 1;

fn float<M: Machine>(m: &mut M, value: f32) -> M::Value {
    m.constant(value.to_bits())
}

fn multiply_add<M: Machine>(m: &mut M, steps: Steps, [a, b, c]: [M::Value; 3]) -> M::Value {
    match steps {
        Steps::Fused => m.apply(FFma, &[a, b, c]),
        Steps::Split => {
            let product = m.apply(FMul, &[a, b]);
            m.apply(FAdd, &[product, c])
        }
    }
}

/// By Horner's rule. The coefficient of the lowest degree comes first.
fn horner<M: Machine>(m: &mut M, steps: Steps, x: M::Value, coefficients: &[f32]) -> M::Value {
    let (&last, lower) = coefficients.split_last().expect("there is a coefficient");
    let highest = float(m, last);
    lower.iter().rfold(highest, |sum, &coefficient| {
        let coefficient = float(m, coefficient);
        multiply_add(m, steps, [sum, x, coefficient])
    })
}

/// `even(x^2) + x * odd(x^2)`.
fn in_halves<M: Machine>(m: &mut M, steps: Steps, x: M::Value, halves: [&[f32]; 2]) -> M::Value {
    let square = m.apply(FMul, &[x, x]);
    let [even, odd] = halves.map(|half| horner(m, steps, square, half));
    multiply_add(m, steps, [odd, x, even])
}

/// `x` less the nearest whole number.
fn off_whole<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    let whole = m.apply(FRoundEven, &[x]);
    m.apply(FSub, &[x, whole])
}

/// The angle in [-pi, pi] that is left of `x` when it has been divided into turns in 32 bits.
pub(super) fn through_turns<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    let turns = with_float(m, FMul, x, FRAC_1_PI / 2.0);
    let part = off_whole(m, turns);
    with_float(m, FMul, part, TAU)
}

/// Cephes's `sinf` and `cosf`: a reduction by three parts of pi / 4, and a series for each octant.
pub(super) fn cephes_sine<M: Machine>(
    m: &mut M,
    steps: Steps,
    x: M::Value,
    is_cosine: bool,
) -> M::Value {
    const QUARTER_PI: [f32; 3] = [0.785_156_25, 2.418_756_5e-4, 3.774_895e-8];
    const SINE: [f32; 3] = [-0.166_666_55, 8.332_161e-3, -1.951_529_6e-4];
    const COSINE: [f32; 3] = [4.166_664_6e-2, -1.388_731_6e-3, 2.443_315_7e-5];

    let magnitude = with_word(m, IAnd, x, !SIGN);
    let scaled = with_float(m, FMul, magnitude, 4.0 * FRAC_1_PI);
    // x86 makes the lowest integer of what is too large.
    let fits = with_float(m, FLt, scaled, SIGN as f32);
    let (whole, lowest) = (m.apply(F2I, &[scaled]), m.constant(SIGN));
    let octant = m.apply(Bcsel, &[fits, whole, lowest]);
    let next = with_word(m, IAdd, octant, 1);
    let even = with_word(m, IAnd, next, !1);
    let count = m.apply(I2F, &[even]);
    let rest = QUARTER_PI.iter().fold(magnitude, |rest, &part| {
        let part = float(m, -part);
        multiply_add(m, steps, [count, part, rest])
    });

    let square = m.apply(FMul, &[rest, rest]);
    let [sine, cosine] = [&SINE, &COSINE].map(|coefficients| {
        let series = horner(m, steps, square, coefficients);
        m.apply(FMul, &[series, square])
    });
    let sine = multiply_add(m, steps, [sine, rest, rest]);
    let quartic = m.apply(FMul, &[cosine, square]);
    let quadratic = with_float(m, FMul, square, 0.5);
    let drop = m.apply(FSub, &[quartic, quadratic]);
    let cosine = with_float(m, FAdd, drop, 1.0);

    // A cosine is the sine of two octants later. Bit 1 chooses the series, and bit 2 the sign.
    let phase = with_word(m, IAdd, even, if is_cosine { 2 } else { 0 });
    let choice = with_word(m, IAnd, phase, 2);
    let choice = m.apply(I2F, &[choice]);
    let near_zero = with_float(m, FLt, choice, 1.0);
    let unsigned = m.apply(Bcsel, &[near_zero, sine, cosine]);
    let mut sign = with_word(m, IShl, phase, 29);
    if !is_cosine {
        sign = m.apply(IXor, &[sign, x]);
    }
    let sign = with_word(m, IAnd, sign, SIGN);
    let signed = m.apply(IXor, &[unsigned, sign]);
    let capped = with_float(m, FMin, signed, 1.0);
    let bounded = with_float(m, FMax, capped, -1.0);
    let is_finite = with_float(m, FLt, magnitude, f32::INFINITY);
    let nan = float(m, f32::NAN);
    m.apply(Bcsel, &[is_finite, bounded, nan])
}

/// The cosine's angle in turns is folded into a quarter turn on each side of its zero.
pub(super) fn swiftshader_sine<M: Machine>(
    m: &mut M,
    steps: Steps,
    x: M::Value,
    is_cosine: bool,
) -> M::Value {
    const ROOT_3: f64 = 1.732_050_807_568_877_2;
    // The polynomial is exact at 0, 30, 60 and 90 degrees.
    const SERIES: [f32; 3] = [
        ((47.0 - 9.0 * ROOT_3) / 5.0) as f32,
        (288.0 * ROOT_3 - 540.0) as f32,
        ((36288.0 - 20736.0 * ROOT_3) / 5.0) as f32,
    ];
    let quarter = float(m, 0.25);
    let turns = if is_cosine {
        with_float(m, FMul, x, 1.0 / TAU)
    } else {
        let scale = float(m, -1.0 / TAU);
        multiply_add(m, steps, [x, scale, quarter])
    };
    let part = off_whole(m, turns);
    let magnitude = with_word(m, IAnd, part, !SIGN);
    let folded = m.apply(FSub, &[quarter, magnitude]);
    let square = m.apply(FMul, &[folded, folded]);
    let series = horner(m, steps, square, &SERIES);
    m.apply(FMul, &[series, folded])
}

/// The bounds of the argument of `exp2`. At the lower one, the result's exponent field is 0.
const EXP2_RANGE: [f32; 2] = [-126.999_99, 128.0];

/// `2^whole * fraction`, for a whole number from -127 to 128.
fn scale_by<M: Machine>(m: &mut M, whole: M::Value, fraction: M::Value) -> M::Value {
    let biased = with_float(m, FAdd, whole, ROUNDER + 127.0);
    let power = with_word(m, IShl, biased, 23);
    m.apply(FMul, &[power, fraction])
}

fn within_range<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    let capped = with_float(m, FMin, x, EXP2_RANGE[1]);
    with_float(m, FMax, capped, EXP2_RANGE[0])
}

pub(super) fn llvmpipe_exp2<M: Machine>(m: &mut M, steps: Steps, x: M::Value) -> M::Value {
    const EVEN: [f32; 3] = [1.0, 0.240_153_61, 0.008_989_34];
    const ODD: [f32; 3] = [0.693_153_1, 0.055_826_318, 0.001_877_576_7];
    let bounded = within_range(m, x);
    let whole = m.apply(FFloor, &[bounded]);
    let fraction = m.apply(FSub, &[bounded, whole]);
    let series = in_halves(m, steps, fraction, [&EVEN, &ODD]);
    let result = scale_by(m, whole, series);
    let is_number = m.apply(FEq, &[x, x]);
    m.apply(Bcsel, &[is_number, result, x])
}

pub(super) fn swiftshader_exp2<M: Machine>(m: &mut M, x: M::Value) -> M::Value {
    const SERIES: [u32; 6] = [
        0x3f80_0000,
        0x3f31_727b,
        0x3e75_ead4,
        0x3d64_aa23,
        0x3c13_4806,
        0x3af6_1905,
    ];
    let bounded = within_range(m, x);
    let lowered = with_float(m, FSub, bounded, 0.5);
    let whole = m.apply(FRoundEven, &[lowered]);
    let fraction = m.apply(FSub, &[bounded, whole]);
    let series = horner(m, Steps::Split, fraction, &SERIES.map(f32::from_bits));
    scale_by(m, whole, series)
}

/// The exponent as a float, and the significand in [1, 2). The sign is ignored.
fn split<M: Machine>(m: &mut M, x: M::Value) -> [M::Value; 2] {
    let field = with_word(m, IAnd, x, EXPONENT);
    let biased = with_word(m, IShr, field, 23);
    let exponent = with_word(m, ISub, biased, 127);
    let mantissa = with_word(m, IAnd, x, MANTISSA);
    [
        m.apply(I2F, &[exponent]),
        with_float(m, IXor, mantissa, 1.0),
    ]
}

/// An odd series in `(s - 1) / (s + 1)`, for the significand `s`.
pub(super) fn llvmpipe_log2<M: Machine>(m: &mut M, steps: Steps, x: M::Value) -> M::Value {
    const EVEN: [f32; 3] = [2.885_39, 0.577_440_3, 0.406_718_05];
    const ODD: [f32; 2] = [0.961_791_6, 0.403_343_86];
    let [exponent, significand] = split(m, x);
    let ends = [FSub, FAdd].map(|op| with_float(m, op, significand, 1.0));
    let ratio = m.apply(FDiv, &ends);
    let square = m.apply(FMul, &[ratio, ratio]);
    let series = in_halves(m, steps, square, [&EVEN, &ODD]);
    let finite = multiply_add(m, steps, [ratio, series, exponent]);
    super::with_special_logarithms(m, x, finite)
}

/// A rational function of the significand. Only infinity is a special case.
pub(super) fn swiftshader_log2<M: Machine>(m: &mut M, steps: Steps, x: M::Value) -> M::Value {
    const NUMERATOR: [f32; 3] = [0.197_828_13, 0.477_790_95, 9.542_817_6e-2];
    const DENOMINATOR: [f32; 4] = [4.049_669e-2, 0.273_829, 0.203_505_08, 1.661_846_6e-2];
    // Engines may differ in the payload of a NaN, which would become a number here.
    let (is_number, nan) = (m.apply(FEq, &[x, x]), float(m, f32::NAN));
    let x = m.apply(Bcsel, &[is_number, x, nan]);
    let [exponent, significand] = split(m, x);
    let parts = [&NUMERATOR[..], &DENOMINATOR].map(|part| horner(m, steps, significand, part));
    let slope = m.apply(FDiv, &parts);
    let fraction = with_float(m, FSub, significand, 1.0);
    let rise = m.apply(FMul, &[fraction, slope]);
    let finite = m.apply(FAdd, &[exponent, rise]);
    let is_infinite = with_float(m, FEq, x, f32::INFINITY);
    m.apply(Bcsel, &[is_infinite, x, finite])
}
