//! About how long the host takes for each operation. The figures lie between AMD's Zen and Intel's Core.

use super::Op;
use crate::jit::x86::opcodes::{self as x86, Form, Opcode};

/// Each but `Any` has two pipes of the four.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pipes {
    Any,
    Multipliers,
    Adders,
    Shifters,
    Stores,
}

impl Op {
    /// The cycles until its result can be used, and where it runs.
    pub fn timing(self) -> (u8, Pipes) {
        match self {
            Op::Move => (0, Pipes::Any),
            Op::Host(opcode, _) | Op::Test(opcode, _) => timing(opcode),
            Op::Fma { .. } => (4, Pipes::Multipliers),
            Op::Select | Op::Blend => (2, Pipes::Multipliers),
            Op::Narrow => (7, Pipes::Shifters),
            Op::Gather(..) | Op::GatherPairs(..) | Op::GatherQuads(..) => (20, Pipes::Shifters),
            Op::GatherNear(_) | Op::Broadcast(_) | Op::LoadScratch => (12, Pipes::Any),
            Op::Output(_) | Op::Argument(_) | Op::StoreScratch | Op::StoreVector(_) => {
                (0, Pipes::Stores)
            }
            _ => (1, Pipes::Any),
        }
    }
}

fn timing(opcode: Opcode) -> (u8, Pipes) {
    // The forms for doubles differ only in their prefix.
    let is =
        |others: &[Opcode]| (others.iter()).any(|own| opcode == *own || opcode == own.double());
    match opcode {
        x86::AND | x86::AND_NOT | x86::OR | x86::XOR | x86::ADD | x86::SUBTRACT => (1, Pipes::Any),
        x86::MULTIPLY => (5, Pipes::Multipliers),
        x86::MULTIPLY_BYTES_AND_ADD
        | x86::MULTIPLY_HALVES_AND_ADD
        | x86::MULTIPLY_EVEN_SIGNED
        | x86::MULTIPLY_EVEN_UNSIGNED => (4, Pipes::Multipliers),
        x86::INTEGER_TO_FLOAT | x86::FLOAT_TO_INTEGER | x86::ROUND_TO_INTEGER => (4, Pipes::Adders),
        x86::PERMUTE => (6, Pipes::Shifters),
        x86::SHUFFLE
        | x86::SHUFFLE_BYTES
        | x86::SHUFFLE_TWO
        | x86::INTERLEAVE_LOW
        | x86::INTERLEAVE_HIGH
        | x86::INTERLEAVE_LOW_HALVES
        | x86::INTERLEAVE_HIGH_HALVES
        | x86::SHIFT_LEFT_BY
        | x86::SHIFT_RIGHT_BY
        | x86::SHIFT_RIGHT_SIGNED_BY => (1, Pipes::Shifters),
        _ if is(&[x86::FMULTIPLY]) => (3, Pipes::Multipliers),
        _ if is(&[x86::FADD, x86::FSUBTRACT, x86::FROUND]) => (3, Pipes::Adders),
        _ if is(&[x86::FMIN, x86::FMAX, x86::FCOMPARE]) => (2, Pipes::Multipliers),
        _ if is(&[x86::FDIVIDE]) => (11, Pipes::Multipliers),
        _ if is(&[x86::FSQRT]) => (15, Pipes::Multipliers),
        _ => match opcode.form {
            Form::Shift(_) => (1, Pipes::Shifters),
            Form::Widening | Form::Storing => (4, Pipes::Shifters),
            _ => (1, Pipes::Any),
        },
    }
}
