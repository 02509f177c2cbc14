//! Exponentials and inverse trigonometric functions. The default GPU computes each at 32 bits.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

use nir_core::Scalar;
use nir_core::methods::{Arcsine, Arctangent, Hyperbolic};

use crate::{Term, by_method, drivers};

/// `(atan(x) - x) / x^3` in powers of `x^2`, for `x` from 0 to 1. The error of `atan` is 2e-8.
pub(crate) const ARCTANGENT: [f64; 8] = [
    -0.3333314528,
    0.1999355085,
    -0.1420889944,
    0.1065626393,
    -0.07528964,
    0.0429096138,
    -0.0161657367,
    0.0028662257,
];
/// `(asin(x) - x) / x^3` in powers of `x^2`, for `x` from 0 to 1/2. The error of `asin` is 3e-9.
const ARCSINE: [f64; 5] = [
    0.1666675242,
    0.0749530027,
    0.045470026,
    0.024181311,
    0.042163199,
];

/// Applies a function at 32 bits, since its intermediate results need more than 16.
fn widened<'m>(x: Term<'m>, function: impl FnOnce(Term<'m>) -> Term<'m>) -> Term<'m> {
    function(x.convert(Scalar::F32)).convert(x.scalar)
}

/// The coefficient of the lowest degree comes first.
pub(crate) fn horner<'m>(x: Term<'m>, coefficients: &[f64]) -> Term<'m> {
    let (&last, lower) = coefficients.split_last().expect("there is a coefficient");
    lower
        .iter()
        .rfold(x.like(last), |sum, &coefficient| sum * x + coefficient)
}

/// `x + x^3 * P(x^2)`.
fn odd_series<'m>(x: Term<'m>, square: Term<'m>, coefficients: &[f64]) -> Term<'m> {
    let polynomial = horner(square, coefficients);
    x * square * polynomial + x
}

fn with_sign_of<'m>(magnitude: Term<'m>, model: Term<'m>) -> Term<'m> {
    model.less(model.like(0.0)).select(-magnitude, magnitude)
}

pub(crate) fn exp(x: Term) -> Term {
    (x * LOG2_E).exp2()
}

pub(crate) fn log(x: Term) -> Term {
    x.log2() * LN_2
}

/// Whether `|x| > 1/2`, and then `asin(sqrt((1 - |x|) / 2))`, which is half of `acos(|x|)`; or else `asin(|x|)`.
fn reduced_arcsine(x: Term) -> (Term, Term) {
    let large = x.like(0.5).less(x.abs());
    let square = large.select((1.0 - x.abs()) * 0.5, x * x);
    (
        large,
        odd_series(large.select(square.sqrt(), x.abs()), square, &ARCSINE),
    )
}

pub(crate) fn asin(x: Term) -> Term {
    by_method!(x, expansions.asin, |method| match method {
        Arcsine::Standard => widened(x, standard_asin),
        Arcsine::Mesa22 => drivers::mesa_asin(x, &drivers::MESA_ARCSINE),
        Arcsine::AbramowitzStegun => drivers::handbook_asin(x),
        Arcsine::Mesa26 => widened(x, drivers::mesa_26_asin),
        Arcsine::Glibc => drivers::glibc_asin(x),
    })
}

pub(crate) fn acos(x: Term) -> Term {
    by_method!(x, expansions.acos, |method| match method {
        Arcsine::Standard => widened(x, standard_acos),
        Arcsine::Mesa22 => FRAC_PI_2 - drivers::mesa_asin(x, &drivers::MESA_ARCCOSINE),
        Arcsine::AbramowitzStegun => FRAC_PI_2 - drivers::handbook_asin(x),
        Arcsine::Mesa26 => widened(x, |x| FRAC_PI_2 - drivers::fused_handbook_asin(x)),
        Arcsine::Glibc => FRAC_PI_2 - drivers::glibc_asin(x),
    })
}

fn standard_asin(x: Term) -> Term {
    let (large, angle) = reduced_arcsine(x);
    with_sign_of(large.select(FRAC_PI_2 - angle * 2.0, angle), x)
}

fn standard_acos(x: Term) -> Term {
    let (large, angle) = reduced_arcsine(x);
    let positive = large.select(angle * 2.0, FRAC_PI_2 - angle);
    x.less(x.like(0.0)).select(PI - positive, positive)
}

/// `atan(rise / run)` from the lesser of the two over the greater.
fn first_quadrant<'m>(ratio: Term<'m>, steep: Term<'m>) -> Term<'m> {
    let angle = odd_series(ratio, ratio * ratio, &ARCTANGENT);
    steep.select(FRAC_PI_2 - angle, angle)
}

pub(crate) fn atan(x: Term) -> Term {
    by_method!(x, expansions.atan, |method| match method {
        Arctangent::Standard => widened(x, standard_atan),
        Arctangent::Mesa22 => drivers::mesa_22_atan(x),
        Arctangent::Mesa26 => drivers::mesa_26_atan(x),
        Arctangent::SwiftShader => drivers::swiftshader_atan(x),
    })
}

pub(crate) fn atan2<'m>(y: Term<'m>, x: Term<'m>) -> Term<'m> {
    by_method!(x, expansions.atan, |method| match method {
        Arctangent::Standard => widened(y, |y| standard_atan2(y, x.convert(y.scalar))),
        Arctangent::Mesa22 => drivers::mesa_atan2(y, x, drivers::mesa_22_atan),
        Arctangent::Mesa26 => drivers::mesa_atan2(y, x, drivers::mesa_26_atan),
        Arctangent::SwiftShader => drivers::swiftshader_atan2(y, x),
    })
}

fn standard_atan(x: Term) -> Term {
    let steep = x.like(1.0).less(x.abs());
    with_sign_of(
        first_quadrant(steep.select(1.0 / x.abs(), x.abs()), steep),
        x,
    )
}

fn standard_atan2<'m>(y: Term<'m>, x: Term<'m>) -> Term<'m> {
    let (rise, run, zero) = (y.abs(), x.abs(), x.like(0.0));
    // Two zeros give 0 and two infinities a diagonal, where the quotient would be NaN.
    let diagonal = zero.less(rise).convert(x.scalar);
    let ratio = rise
        .equals(run)
        .protected()
        .select(diagonal, rise.min(run) / rise.max(run));
    let angle = first_quadrant(ratio, run.less(rise));
    with_sign_of(x.less(zero).select(PI - angle, angle), y)
}

pub(crate) fn hyperbolic<'m>(x: Term<'m>, function: fn(Hyperbolic, Term) -> Term) -> Term<'m> {
    by_method!(x, expansions.hyperbolic, |method| match method {
        Hyperbolic::Standard => widened(x, |x| function(method, x)),
        Hyperbolic::Mesa | Hyperbolic::SwiftShader => function(method, x),
    })
}

pub(crate) fn tanh(method: Hyperbolic, x: Term) -> Term {
    // Past 10 the result rounds to 1, and the quotient would soon be of two infinities.
    let x = match method {
        Hyperbolic::Standard => {
            let grown = exp(x.min(x.like(10.0)) * 2.0);
            return (grown - 1.0) / (grown + 1.0);
        }
        Hyperbolic::Mesa => x.max(x.like(-10.0)).min(x.like(10.0)),
        Hyperbolic::SwiftShader => x,
    };
    let (rising, falling) = (exp(x), exp(-x));
    (rising - falling) / (rising + falling)
}

pub(crate) fn asinh(method: Hyperbolic, x: Term) -> Term {
    match method {
        Hyperbolic::SwiftShader => log(x + (x * x + 1.0).sqrt()),
        _ => with_sign_of(log(x.abs() + (x * x + 1.0).sqrt()), x),
    }
}

pub(crate) fn acosh(method: Hyperbolic, x: Term) -> Term {
    match method {
        Hyperbolic::SwiftShader => log(x + (x + 1.0).sqrt() * (x - 1.0).sqrt()),
        _ => log(x + (x * x - 1.0).sqrt()),
    }
}
