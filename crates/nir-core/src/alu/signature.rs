//! The kinds of operand and result that the opcode table speaks of, and the arithmetic it shares.

use super::{float, math};
use crate::methods::InverseRoot;
use crate::{AluOp, Division, FlrpFormula, Target};

/// What an operand or result of an [`AluOp`](crate::AluOp) is.
///
/// An operation has one *main size*, which all its `Float`, `Narrow`, `Signed`, `Int`, `Uint` and
/// `Any` operands and results share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A float, flushed if the target flushes.
    Float,
    /// Likewise, but not of 64 bits.
    Narrow,
    /// A float of which only the sign bit is touched, so nothing is flushed.
    Signed,
    /// A signed integer, or one whose sign does not matter.
    Int,
    /// An unsigned integer.
    Uint,
    /// Bits of any size, booleans included.
    Any,
    /// A 32-bit integer.
    Word,
    /// 64 bits.
    Long,
    /// A truth value of 1 or 32 bits. True is written as all ones, and read as not zero.
    Truth,
    /// A float result of the size that the instruction states.
    NewFloat,
    /// An integer result of the size that the instruction states.
    NewInt,
}

impl Class {
    /// Whether it has the operation's main size.
    pub fn has_main_size(self) -> bool {
        matches!(
            self,
            Self::Float | Self::Narrow | Self::Signed | Self::Int | Self::Uint | Self::Any
        )
    }

    /// Whether it is a float.
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::Float | Self::Narrow | Self::Signed | Self::NewFloat
        )
    }

    /// The sizes that it can have.
    pub fn sizes(self) -> &'static [u8] {
        match self {
            Self::Float | Self::Signed | Self::NewFloat => &[16, 32, 64],
            Self::Narrow => &[16, 32],
            Self::Int | Self::Uint | Self::NewInt => &[8, 16, 32, 64],
            Self::Any => &[1, 8, 16, 32, 64],
            Self::Word => &[32],
            Self::Long => &[64],
            Self::Truth => &[1, 32],
        }
    }
}

/// All that an operation's result depends on, beside its operands.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation<'a> {
    /// The GPU whose bits are wanted.
    pub target: &'a Target,
    /// The size of operand [`AluOp::sizing_operand`](crate::AluOp::sizing_operand).
    pub bits: u8,
    /// The size of the result.
    pub result_bits: u8,
}

/// Floats are computed as `f64` and rounded to their size. For a sum, product, quotient or square
/// root of 16- or 32-bit floats, that gives what rounding once would: 53 >= 2 * 24 + 2.
impl Evaluation<'_> {
    #[inline]
    fn flushed(&self, raw: u64, bits: u8) -> u64 {
        if self.target.float(bits).flush_subnormals {
            float::flush(raw, bits)
        } else {
            raw
        }
    }

    #[inline]
    pub(super) fn read_float(&self, raw: u64) -> f64 {
        float::decode(self.flushed(raw, self.bits), self.bits)
    }

    #[inline]
    pub(super) fn write_float(&self, value: f64) -> u64 {
        self.flushed(float::encode(value, self.result_bits), self.result_bits)
    }

    /// What an intermediate result becomes in a register.
    #[inline]
    pub(super) fn round(&self, value: f64) -> f64 {
        float::decode(self.write_float(value), self.result_bits)
    }

    #[inline]
    fn fused(&self, a: f64, b: f64, c: f64) -> f64 {
        match self.bits {
            32 => (a as f32).mul_add(b as f32, c as f32).into(),
            // At 16 bits, a sum that an f64 cannot hold is far from every rounding midpoint.
            _ => a.mul_add(b, c),
        }
    }

    #[inline]
    pub(super) fn multiply_add(&self, a: f64, b: f64, c: f64) -> f64 {
        if self.target.float(self.bits).ffma {
            self.fused(a, b, c)
        } else {
            self.round(a * b) + c
        }
    }

    #[inline]
    pub(super) fn reciprocal(&self, a: f64) -> f64 {
        if self.target.division == Division::Interpolated && self.bits < 64 {
            math::reciprocal(a as f32)
        } else {
            1.0 / a
        }
    }

    #[inline]
    pub(super) fn divide(&self, a: f64, b: f64) -> f64 {
        if self.target.divides_by_reciprocal(self.bits) {
            a * self.round(self.reciprocal(b))
        } else {
            a / b
        }
    }

    #[inline]
    pub(super) fn inverse_root(&self, a: f64) -> f64 {
        match self.target.functions.inversesqrt {
            InverseRoot::Standard => self.reciprocal(self.round(a.sqrt())),
            InverseRoot::Nearest => 1.0 / a.sqrt(),
        }
    }

    #[inline]
    pub(super) fn function(&self, op: AluOp, operands: [f64; 2]) -> f64 {
        math::compute(op, (&self.target.functions, self.bits), operands)
    }

    pub(super) fn interpolate(&self, x: f64, y: f64, t: f64) -> f64 {
        match self.target.exact_flrp(self.bits) {
            FlrpFormula::Strict => self.round(x * self.round(1.0 - t)) + self.round(y * t),
            FlrpFormula::StrictFfma => self.fused(y, t, self.round(self.fused(-x, t, x))),
            FlrpFormula::StrictFused => self.fused(y, t, self.round(x * self.round(1.0 - t))),
            FlrpFormula::Fast => x + self.round(t * self.round(y - x)),
            FlrpFormula::FastFfma => self.fused(t, self.round(y - x), x),
        }
    }

    /// Rounds an integer once. One that an `f64` cannot hold is infinite at 16 bits anyway.
    pub(super) fn integer_to_float(&self, value: i128) -> f64 {
        match (i64::try_from(value), self.result_bits) {
            (Ok(small), 32) => (small as f32).into(),
            (Ok(small), _) => small as f64,
            (Err(_), 32) => (value as u64 as f32).into(),
            (Err(_), _) => value as u64 as f64,
        }
    }

    pub(super) fn saturate_signed(&self, value: i64) -> i64 {
        let most = (float::mask(self.result_bits) >> 1) as i64;
        value.clamp(-most - 1, most)
    }

    pub(super) fn shift(&self, count: i32) -> u32 {
        count as u32 & u32::from(self.bits - 1)
    }
}
