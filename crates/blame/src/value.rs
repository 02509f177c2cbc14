//! A scalar with its type, and how far apart two of them are.

use std::cmp::Ordering;
use std::fmt;

use nir_core::{Base, Scalar, float};
use nir_float_check::ordinal;
use serde::{Serialize, Serializer};

/// A scalar. It displays, and goes into JSON, as the text of a literal, since JSON has no NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// Its type.
    pub scalar: Scalar,
    /// Its bits.
    pub bits: u64,
}

impl Value {
    /// A 32-bit float.
    pub fn of(number: f32) -> Self {
        Self {
            scalar: Scalar::F32,
            bits: number.to_bits().into(),
        }
    }

    /// The nearest double.
    pub fn number(self) -> f64 {
        match self.scalar.base {
            Base::Float => float::decode(self.bits, self.scalar.bits),
            Base::Int => float::sign_extend(self.bits, self.scalar.bits) as f64,
            Base::Uint | Base::Bool => self.bits as f64,
        }
    }

    /// One NaN is as good as another.
    pub fn is_same(self, other: Self) -> bool {
        self.bits == other.bits || (self.number().is_nan() && other.number().is_nan())
    }

    /// How many values of the type lie between two, counting one end. `None` if just one is NaN.
    pub fn ulp(self, other: Self) -> Option<u64> {
        let place = |value: Self| match self.scalar.base {
            Base::Float => ordinal(value.bits, self.scalar.bits),
            Base::Int => float::sign_extend(value.bits, self.scalar.bits).into(),
            Base::Uint | Base::Bool => value.bits.into(),
        };
        match (self.number().is_nan(), other.number().is_nan()) {
            (false, false) => Some(place(self).abs_diff(place(other)) as u64),
            (true, true) => Some(0),
            _ => None,
        }
    }

    /// The error relative to the larger of the two and `floor`. A colour has the floor 1: near 0
    /// it may be off by millions of ULP, and nobody could see that.
    pub(crate) fn gap(self, other: Self, floor: f64) -> Gap {
        let (a, b) = (self.number(), other.number());
        Gap(if self.is_same(other) {
            0.0
        } else if a.is_finite() && b.is_finite() {
            let scale = a.abs().max(b.abs()).max(floor);
            (a / scale - b / scale).abs().max(f64::MIN_POSITIVE)
        } else {
            Gap::NOT_FINITE.0 + 1.0
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&driver::names::literal(self.scalar, self.bits))
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How bad a difference is: 0 for none, and at most 2 between finite numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Gap(pub f64);

impl Gap {
    pub const NONE: Self = Self(0.0);
    /// That of a NaN or an infinity on which both sides agree.
    pub const NOT_FINITE: Self = Self(3.0);
}

impl Eq for Gap {}

impl Ord for Gap {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Gap {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_cross_zero_and_stop_at_nan() {
        let [least, negative, nan] = [1e-45, -1e-45, f32::NAN].map(Value::of);
        assert_eq!(least.ulp(negative), Some(2));
        assert_eq!(least.ulp(nan), None);
        assert_eq!(nan.ulp(Value::of(-f32::NAN)), Some(0));
    }

    #[test]
    fn the_two_zeros_differ_by_the_least_gap() {
        let gap = Value::of(0.0).gap(Value::of(-0.0), 0.0);
        assert!(Gap::NONE < gap && gap < Value::of(1.0).gap(Value::of(1.0 + f32::EPSILON), 0.0));
    }
}
