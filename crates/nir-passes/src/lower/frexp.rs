//! Lowers `frexp_sig` and `frexp_exp` to integer operations.
//!
//! A normal number's significand is its own mantissa under the exponent field of 0.5, and its
//! exponent is the distance between the two fields. A subnormal is first shifted up until its
//! leading 1 stands in the exponent field.

use nir_core::{AluOp, Editor, Swizzled, Target, Value, float};

/// Lowers both operations at the sizes where the target lacks them.
pub fn lower_frexp(editor: &mut Editor, target: &Target) {
    editor.replace_alu(|b, alu| {
        let (AluOp::FrexpSig | AluOp::FrexpExp, &[x]) = (alu.op, alu.operands()) else {
            return None;
        };
        let traits = target.float(alu.bits);
        (!traits.native_frexp).then(|| {
            let number = Number::new(b, x, traits.flush_subnormals);
            if alu.op == AluOp::FrexpSig {
                number.significand(b)
            } else {
                number.exponent(b)
            }
        })
    });
}

struct Number {
    x: Swizzled,
    bits: u8,
    /// The magnitude, shifted so that it looks normal.
    normalized: Value,
    /// By how much; `None` if the target reads subnormals as zero.
    shift: Option<Value>,
    /// It is neither zero, nor infinite, nor NaN.
    is_ordinary: Value,
}

fn with_constant(
    b: &mut Editor,
    op: AluOp,
    value: impl nir_core::IntoSource,
    bits: u8,
    constant: u64,
) -> Value {
    let (value, constant) = (value.into_source(b), b.constant_bits(bits, &[constant]));
    b.alu(op, &[value, constant.component(0)])
}

impl Number {
    fn new(b: &mut Editor, x: Swizzled, flushes: bool) -> Self {
        let bits = b.bits_of(x);
        let magnitude = with_constant(b, AluOp::IAnd, x, bits, float::sign_bit(bits) - 1);
        // least <= magnitude < infinity, as one unsigned comparison.
        let least = if flushes {
            1 << float::mantissa_bits(bits)
        } else {
            1
        };
        let above_least = with_constant(b, AluOp::ISub, magnitude, bits, least);
        let is_ordinary = with_constant(
            b,
            AluOp::ULt,
            above_least,
            bits,
            float::exponent_mask(bits) - least,
        );

        let shift = (!flushes).then(|| {
            let (wanted, leading) = (
                b.word(float::mantissa_bits(bits)),
                leading_one(b, magnitude),
            );
            let distance = b.isub(wanted, leading);
            with_constant(b, AluOp::IMax, distance, 32, 0)
        });
        let normalized = shift.map_or(magnitude, |shift| b.ishl(magnitude, shift));
        Self {
            x,
            bits,
            normalized,
            shift,
            is_ordinary,
        }
    }

    fn significand(&self, b: &mut Editor) -> Value {
        let bits = self.bits;
        let sign = with_constant(b, AluOp::IAnd, self.x, bits, float::sign_bit(bits));
        let mantissa = with_constant(
            b,
            AluOp::IAnd,
            self.normalized,
            bits,
            (1 << float::mantissa_bits(bits)) - 1,
        );
        let magnitude = with_constant(b, AluOp::IOr, mantissa, bits, float::encode(0.5, bits));
        let significand = b.ior(magnitude, sign);
        if self.shift.is_some() {
            return b.bcsel(self.is_ordinary, significand, self.x);
        }
        let is_flushed = with_constant(
            b,
            AluOp::ULt,
            self.normalized,
            bits,
            1 << float::mantissa_bits(bits),
        );
        let special = b.bcsel(is_flushed, sign, self.x);
        b.bcsel(self.is_ordinary, significand, special)
    }

    fn exponent(&self, b: &mut Editor) -> Value {
        let field = with_constant(
            b,
            AluOp::UShr,
            self.normalized,
            32,
            float::mantissa_bits(self.bits).into(),
        );
        let field = if self.bits == 32 {
            field
        } else {
            b.u2u(field, 32)
        };
        let exponent = with_constant(
            b,
            AluOp::ISub,
            field,
            32,
            float::exponent_bias(self.bits) as u64 - 1,
        );
        let exponent = self.shift.map_or(exponent, |shift| b.isub(exponent, shift));
        let zero = b.word(0);
        b.bcsel(self.is_ordinary, exponent, zero)
    }
}

/// The index of the highest set bit, or -1.
fn leading_one(b: &mut Editor, value: Value) -> Value {
    match b.bits_of(value) {
        16 => {
            let wide = b.u2u(value, 32);
            b.ufind_msb(wide)
        }
        32 => b.ufind_msb(value),
        _ => {
            let [low, high] =
                [b.unpack_64_low(value), b.unpack_64_high(value)].map(|half| b.ufind_msb(half));
            // This adds 32 to an index, and leaves -1 as it is.
            let high = with_constant(b, AluOp::IOr, high, 32, 32);
            b.imax(low, high)
        }
    }
}
