//! Divides 32-bit integers by a constant with a multiplication.
//!
//! For 2^(s-1) < d <= 2^s, let m = floor(2^32 * (2^s - d) / d) + 1 and h be the high word of
//! n * m. Then n / d = (h + ((n - h) >> 1)) >> (s - 1), for every n (Granlund and Montgomery).

use nir_core::{AluOp, Editor, IntoSource, Value};

/// Signed division works on magnitudes, and then restores the sign.
pub fn opt_idiv_const(editor: &mut Editor) {
    editor.replace_alu(|b, alu| {
        let (AluOp::UDiv | AluOp::UMod | AluOp::IDiv | AluOp::IRem, &[dividend, divisor], 32) =
            (alu.op, alu.operands(), alu.bits)
        else {
            return None;
        };
        let raw = b.splat_constant(divisor)? as u32;
        let is_signed = matches!(alu.op, AluOp::IDiv | AluOp::IRem);
        let magnitude = if is_signed {
            (raw as i32).unsigned_abs()
        } else {
            raw
        };
        if magnitude < 2 {
            return None;
        }
        let quotient = if is_signed {
            let (size, zero) = (b.iabs(dividend), b.word(0));
            let quotient = divide(b, size, magnitude);
            let (opposite, is_negative) = (b.ineg(quotient), b.ilt(dividend, zero));
            if (raw as i32) < 0 {
                b.bcsel(is_negative, quotient, opposite)
            } else {
                b.bcsel(is_negative, opposite, quotient)
            }
        } else {
            divide(b, dividend, magnitude)
        };
        Some(match alu.op {
            AluOp::UDiv | AluOp::IDiv => quotient,
            _ => {
                let multiple = b.imul(quotient, divisor);
                b.isub(dividend, multiple)
            }
        })
    });
}

fn divide(b: &mut Editor, dividend: impl IntoSource, divisor: u32) -> Value {
    let shift_right = |b: &mut Editor, value: Value, count: u32| {
        let count = b.word(count);
        b.ushr(value, count)
    };
    let dividend = b.materialize(dividend);
    if divisor.is_power_of_two() {
        return shift_right(b, dividend, divisor.ilog2());
    }
    let (shift, wide) = (divisor.ilog2(), u64::from(divisor));
    // If ceil(2^(32 + shift) / d) is too large by at most 2^shift / d, its product alone will do.
    let short = (1u64 << (32 + shift)).div_ceil(wide);
    let is_enough = short * wide - (1 << (32 + shift)) <= 1 << shift;
    let factor = b.word(if is_enough {
        short
    } else {
        (((2 << shift) - wide) << 32) / wide + 1
    } as u32);
    let mut high = b.umul_high(dividend, factor);
    if !is_enough {
        let rest = b.isub(dividend, high);
        let half = shift_right(b, rest, 1);
        high = b.iadd(high, half);
    }
    shift_right(b, high, shift)
}
