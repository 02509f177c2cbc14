//! A real number, known twice over: exactly modulo a prime, and roughly with a bound on the error.

use std::cmp::Ordering;
use std::f64::consts::LN_2;
use std::ops::{Add, Mul, Neg, Sub};

use nir_core::AluOp;
use twofloat::TwoFloat;

use crate::field::Residue;

/// Bounds on the relative error of one double-double operation, and of a function of the C library.
const ARITHMETIC_ERROR: f64 = 1e-30;
const LIBRARY_ERROR: f64 = 1e-15;

/// A bound on what is lost when the lower double underflows.
const UNDERFLOW_ERROR: f64 = 1e-318;

#[derive(Clone, Copy, Debug)]
pub struct Real {
    /// Equal numbers have equal residues, as long as both are `is_rational`.
    pub residue: Residue,
    value: TwoFloat,
    error: f64,
    /// No root or transcendental has gone into it.
    pub is_rational: bool,
}

impl Real {
    /// A finite float.
    pub fn of(value: f64) -> Self {
        Self {
            residue: Residue::of(value),
            value: value.into(),
            error: 0.0,
            is_rational: true,
        }
    }

    /// The nearest double, within the error.
    pub fn approximation(self) -> f64 {
        self.value.hi()
    }

    pub fn error(self) -> f64 {
        self.error
    }

    /// Whether the approximation has left the range of doubles.
    pub fn has_overflowed(self) -> bool {
        !(self.value.hi().is_finite() && self.value.lo().is_finite())
    }

    /// The residue proves a number that is a float or zero, however rough its approximation.
    fn new(residue: Residue, value: TwoFloat, error: f64, is_rational: bool) -> Self {
        let near = value.hi();
        for exact in [0.0, near, f64::from(near as f32)] {
            if exact.is_finite() && Residue::of(exact) == residue {
                return Self::of(exact);
            }
        }
        let error = error + near.abs() * ARITHMETIC_ERROR + UNDERFLOW_ERROR;
        Self {
            residue,
            value,
            error: if error.is_nan() { f64::INFINITY } else { error },
            is_rational,
        }
    }

    fn magnitude(self) -> f64 {
        self.value.hi().abs()
    }

    /// The least magnitude that it may have.
    fn least(self) -> f64 {
        (self.magnitude() * (1.0 - LIBRARY_ERROR) - self.error).max(0.0)
    }

    /// The order of two numbers, and whether that is certain.
    pub fn compare(self, other: Self) -> (Ordering, bool) {
        let gap = self - other;
        if gap.residue == Residue::ZERO {
            (Ordering::Equal, true)
        } else if gap.has_overflowed() {
            (self.value.hi().total_cmp(&other.value.hi()), false)
        } else {
            (gap.value.hi().total_cmp(&0.0), gap.least() > 0.0)
        }
    }

    /// The greatest integer that is not above it, and whether that is certain.
    pub fn floor(self) -> (Self, bool) {
        let high = self.value.hi().floor();
        let low = if high == self.value.hi() {
            self.value.lo().round()
        } else {
            0.0
        };
        let near = Self::of(high) + Self::of(low);
        let mut is_certain = true;
        for candidate in [near + Self::of(1.0), near] {
            let (order, is_clear) = self.compare(candidate);
            is_certain &= is_clear;
            if order.is_ge() {
                return (candidate, is_certain);
            }
        }
        (near - Self::of(1.0), is_certain && self.error < 0.25)
    }

    /// It must not be zero.
    pub fn reciprocal(self) -> Self {
        // One step of Newton's method doubles the precision.
        let guess = self.value.hi().recip();
        let value = (TwoFloat::from(1.0) - self.value * guess) * guess + guess;
        Self::new(
            self.residue.inverse(),
            value,
            self.error / self.least() / self.magnitude(),
            self.is_rational,
        )
    }

    /// It must be positive.
    pub fn square_root(self) -> Self {
        let value = self.value.sqrt();
        let near = Self::of(if value.hi().is_finite() {
            value.hi()
        } else {
            0.0
        });
        if (near * near).residue == self.residue {
            return near;
        }
        Self::new(
            self.residue.scramble(AluOp::FSqrt as u64),
            value,
            (self.error + UNDERFLOW_ERROR) / self.least().sqrt(),
            false,
        )
    }

    /// `fsin`, `fcos`, `fexp2`, or `flog2` of a positive number.
    pub fn transcendental(self, op: AluOp) -> Self {
        let (x, spread) = (self.value.hi(), self.error + self.value.lo().abs());
        let (value, error) = match op {
            AluOp::FSin => (x.sin(), spread),
            AluOp::FCos => (x.cos(), spread),
            AluOp::FExp2 => (x.exp2(), x.exp2() * (spread * LN_2).exp_m1()),
            _ => (x.log2(), spread / self.least() / LN_2),
        };
        // These are the only arguments at which the functions are rational.
        let is_exact = spread == 0.0
            && match op {
                AluOp::FSin | AluOp::FCos => x == 0.0,
                AluOp::FExp2 => x.fract() == 0.0 && value.is_normal(),
                _ => nir_core::float::frexp(x).0 == 0.5,
            };
        if is_exact {
            return Self::of(value);
        }
        Self::new(
            self.residue.scramble(op as u64),
            value.into(),
            error + value.abs() * LIBRARY_ERROR,
            false,
        )
    }
}

impl Add for Real {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let error = self.error + other.error;
        Self::new(
            self.residue + other.residue,
            self.value + other.value,
            error,
            self.is_rational && other.is_rational,
        )
    }
}

impl Sub for Real {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Real {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let error = self.error * (other.magnitude() + other.error) + other.error * self.magnitude();
        Self::new(
            self.residue * other.residue,
            self.value * other.value,
            error,
            self.is_rational && other.is_rational,
        )
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            residue: -self.residue,
            value: -self.value,
            ..self
        }
    }
}
