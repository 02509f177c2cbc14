//! Inverse trigonometric functions as other drivers expand them, at the size of their operands.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use nir_core::AluOp::{FFma, FRcp};
use nir_core::{Base, Scalar};

use crate::Term;
use crate::formula::sign;
use crate::trigonometry::{ARCTANGENT, horner};

/// pi / 4 - 1, computed in 32 bits.
const MESA_SLOPE: f64 = (std::f32::consts::FRAC_PI_4 - 1.0) as f64;
/// `acos(x) / sqrt(1 - x)` from 0 to 1, as Mesa has it for `asin` and for `acos`.
pub const MESA_ARCSINE: [f64; 4] = [FRAC_PI_2, MESA_SLOPE, 0.086566724, -0.03102955];
pub const MESA_ARCCOSINE: [f64; 4] = [FRAC_PI_2, MESA_SLOPE, 0.08132463, -0.02363318];
/// The same from Abramowitz and Stegun, 4.4.45.
pub const HANDBOOK_ARCSINE: [f64; 4] = [1.5707288, -0.2121144, 0.074261, -0.0187293];
/// `atan(x) / x` in powers of `x^2`.
const MESA_ARCTANGENT: [f64; 6] = [
    0.9999793128310355,
    -0.3326756418091246,
    0.193892497711561,
    -0.1173503194786851,
    0.0536813784310406,
    -0.0121323213173444,
];

fn sign_bit(x: Term) -> Term {
    x.read_as(Base::Uint) & x.like(-0.0).read_as(Base::Uint)
}

/// Negates `value` if the sign bit of `model` is set.
fn flipped_by<'m>(value: Term<'m>, model: Term<'m>) -> Term<'m> {
    (value.read_as(Base::Uint) ^ sign_bit(model)).read_as(Base::Float)
}

fn arcsine_of_magnitude<'m>(x: Term<'m>, cubic: &[f64]) -> Term<'m> {
    FRAC_PI_2 - (1.0 - x.abs()).sqrt() * horner(x.abs(), cubic)
}

pub fn mesa_asin<'m>(x: Term<'m>, cubic: &[f64]) -> Term<'m> {
    sign(x) * arcsine_of_magnitude(x, cubic)
}

pub fn handbook_asin(x: Term) -> Term {
    flipped_by(arcsine_of_magnitude(x, &HANDBOOK_ARCSINE), x)
}

/// By Horner's rule, with `ffma`.
fn fused_horner<'m>(x: Term<'m>, coefficients: &[f64]) -> Term<'m> {
    let (&last, lower) = coefficients.split_last().expect("there is a coefficient");
    (lower.iter()).rfold(x.like(last), |sum, &own| sum.apply(FFma, &[x, x.like(own)]))
}

pub fn fused_handbook_asin(x: Term) -> Term {
    let (root, cubic) = (
        (1.0 - x.abs()).sqrt(),
        fused_horner(x.abs(), &HANDBOOK_ARCSINE),
    );
    sign(x) * (-root).apply(FFma, &[cubic, x.like(FRAC_PI_2)])
}

pub fn mesa_26_asin(x: Term) -> Term {
    let near_zero = x * fused_horner(x * x, &[1.0, 1.0 / 6.0]);
    x.abs()
        .less(x.like(0.21502245))
        .select(near_zero, fused_handbook_asin(x))
}

/// Above 1/2 it is `pi / 2 - 2 * asin(sqrt((1 - x) / 2))`, with pi / 2 and the root in two parts.
pub fn glibc_asin(x: Term) -> Term {
    const SERIES: [f64; 5] = [
        0.1666675248,
        0.07495297643,
        0.04547037598,
        0.02417951451,
        0.0421663088,
    ];
    const HALF_PI_REST: f64 = -4.371139e-8;
    let (wide, size) = (x.convert(Scalar::F32), x.scalar);
    let magnitude = wide.abs();
    let is_small = magnitude.less(wide.like(0.5));
    let square = is_small.select(wide * wide, (1.0 - magnitude) * 0.5);
    let excess = square * horner(square, &SERIES);
    let root = square.sqrt();
    let near_one = FRAC_PI_2 - (2.0 * (root + root * excess) - HALF_PI_REST);
    let head = (root.read_as(Base::Uint) & f64::from(0xffff_f000_u32)).read_as(Base::Float);
    let tail = (square - head * head) / (root + head);
    let fine = 2.0 * root * excess - (HALF_PI_REST - 2.0 * tail);
    let between = FRAC_PI_4 - (fine - (FRAC_PI_4 - 2.0 * head));
    let large = magnitude.less(wide.like(0.975)).select(between, near_one);
    flipped_by(is_small.select(magnitude + magnitude * excess, large), wide).convert(size)
}

pub fn mesa_22_atan(x: Term) -> Term {
    let one = x.like(1.0);
    let ratio = x.abs().min(one) / x.abs().max(one);
    let square = ratio * ratio;
    let (mut power, mut angle) = (ratio, ratio * MESA_ARCTANGENT[0]);
    for &coefficient in &MESA_ARCTANGENT[1..] {
        power = power * square;
        angle = angle + power * coefficient;
    }
    let to_complement = angle.apply(FFma, &[x.like(-2.0), x.like(FRAC_PI_2)]);
    let is_steep = one.less(x.abs()).convert(x.scalar);
    is_steep.apply(FFma, &[to_complement, angle]) * sign(x)
}

pub fn mesa_26_atan(x: Term) -> Term {
    let is_flat = x.like(1.0).at_least(x.abs());
    let ratio = is_flat.select(x, x.apply(FRcp, &[]));
    let series = fused_horner(ratio * ratio, &MESA_ARCTANGENT);
    let shift = is_flat.select(x.like(0.0), x.like(-FRAC_PI_2));
    flipped_by(ratio.abs().apply(FFma, &[series, shift]).abs(), x)
}

/// The left half plane is turned by a right angle. A huge divisor is scaled, or its reciprocal would
/// be flushed.
pub fn mesa_atan2<'m>(y: Term<'m>, x: Term<'m>, atan: fn(Term) -> Term) -> Term<'m> {
    let (zero, one) = (x.like(0.0), x.like(1.0));
    let is_left = zero.at_least(x);
    let (rise, run) = (is_left.select(x.abs(), y), is_left.select(y, x.abs()));
    let huge = x.like(if x.scalar.bits == 16 { 16384.0 } else { 1e18 });
    let scale = run.abs().at_least(huge).select(x.like(0.25), one);
    let inverse = (run * scale).apply(FRcp, &[]);
    let slope = (rise * scale * inverse).abs();
    let rest = atan(x.abs().equals(y.abs()).select(one, slope));
    let angle = is_left
        .convert(x.scalar)
        .apply(FFma, &[x.like(FRAC_PI_2), rest]);
    y.min(inverse).less(zero).select(-angle, angle)
}

fn first_octant(x: Term) -> Term {
    let square = x * x;
    x + x * (square * horner(square, &ARCTANGENT))
}

pub fn swiftshader_atan(x: Term) -> Term {
    let is_flat = x.abs().less(x.like(1.0));
    let angle = first_octant(is_flat.select(x.abs(), 1.0 / x.abs()));
    flipped_by(is_flat.select(angle, FRAC_PI_2 - angle), x)
}

/// The point is turned into the first quadrant, and the turns are added to its angle there.
pub fn swiftshader_atan2<'m>(y: Term<'m>, x: Term<'m>) -> Term<'m> {
    let zero = x.like(0.0);
    let (is_below, upper) = (y.less(zero), (flipped_by(x, y), y.abs()));
    let is_left = upper.0.less(zero);
    let (run, rise) = (
        is_left.select(upper.1, upper.0),
        is_left.select(-upper.0, upper.1),
    );
    let turns = is_below.select(x.like(-PI), zero) + is_left.select(x.like(FRAC_PI_2), zero);

    let is_flat = rise.less(run);
    let (long, short) = (is_flat.select(run, rise), is_flat.select(rise, run));
    let octant = first_octant(short / long);
    let quadrant = long
        .equals(zero)
        .select(zero, is_flat.select(octant, FRAC_PI_2 - octant));
    let is_finite = short.differs(x.like(f64::INFINITY)).protected();
    let angle = turns + is_finite.select(quadrant, x.like(FRAC_PI_4));
    // Just below the positive axis, the sum would cancel.
    (is_below & is_left & !is_flat & is_finite).select(-octant, angle)
}
