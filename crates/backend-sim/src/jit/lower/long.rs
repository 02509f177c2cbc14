//! Integers and bits of 64-bit values, each of which is two words.

use nir_core::AluOp;

use super::{Lowerer, Words};
use crate::jit::vector::Value;
use crate::jit::x86::opcodes as x86;
use crate::units::Arithmetic;

impl Lowerer<'_> {
    /// AVX2 has no such shift that keeps the sign, so a negative number is inverted around it.
    fn long_shift(&mut self, op: AluOp, words: [Value; 2], count: Value) -> Words {
        let b = &mut self.b;
        let sign = (op == AluOp::IShr).then(|| b.shift_right_signed(words[1], 31));
        let [low, high] = words.map(|word| sign.map_or(word, |sign| b.xor(word, sign)));
        let (count, zero) = (b.and(count, 63), b.word(0));
        let (values, counts) = (b.interleave(low, high), b.interleave(count, zero));
        let opcode = if op == AluOp::IShl {
            x86::SHIFT_LEFT_BY
        } else {
            x86::SHIFT_RIGHT_BY
        };
        let halves = [0, 1].map(|half| b.binary(opcode.wide(), values[half], counts[half]));
        b.deinterleave(halves)
            .map(|word| sign.map_or(word, |sign| b.xor(word, sign)))[..]
            .into()
    }

    /// An operation with an operand or result of 64 bits.
    pub(super) fn long(&mut self, arithmetic: Arithmetic, words: &[Value]) -> Option<Words> {
        use AluOp::*;
        let (op, bits, result_bits) = (arithmetic.op, arithmetic.bits[0], arithmetic.result_bits);
        let mut by_word = |op, operands: [[Value; 3]; 2]| -> Option<Words> {
            operands
                .into_iter()
                .map(|operands| self.word_formula(op, 32, operands))
                .collect()
        };
        Some(match (op, words) {
            (Pack64, _) => words.into(),
            (Unpack64Low, _) => words[..1].into(),
            (Unpack64High, _) => words[1..].into(),
            (Bcsel, &[mask, a, b, c, d]) => by_word(op, [[mask, a, c], [mask, b, d]])?,
            (INot, &[low, high]) => by_word(op, [[low; 3], [high; 3]])?,
            (IAnd | IOr | IXor, &[a, b, c, d]) => by_word(op, [[a, c, c], [b, d, d]])?,
            (FNeg | FAbs, &[low, high]) => [low, self.word_formula(op, 32, [high; 3])?][..].into(),
            (IEq | INe, &[a, b, c, d]) => {
                let halves = by_word(op, [[a, c, c], [b, d, d]])?;
                let opcode = if op == IEq { x86::AND } else { x86::OR };
                Words::from_elem(self.b.binary(opcode, halves[0], halves[1]), 1)
            }
            (IAdd | ISub, &[a, b, c, d]) => {
                let (x, y) = (self.b.interleave(a, b), self.b.interleave(c, d));
                let opcode = if op == IAdd {
                    x86::ADD_LONG
                } else {
                    x86::SUBTRACT_LONG
                };
                let halves = [0, 1].map(|half| self.b.binary(opcode, x[half], y[half]));
                self.b.deinterleave(halves)[..].into()
            }
            (INeg, &[low, high]) => {
                let zero = self.b.word(0);
                self.long(
                    Arithmetic {
                        op: ISub,
                        ..arithmetic
                    },
                    &[zero, zero, low, high],
                )?
            }
            (IMul, &[a, b, c, d]) => {
                let carry = self.word_formula(UMulHigh, 32, [a, c, c])?;
                let crossed = [self.b.multiply(a, d), self.b.multiply(b, c)];
                let high = crossed
                    .into_iter()
                    .fold(carry, |sum, own| self.b.add(sum, own));
                [self.b.multiply(a, c), high][..].into()
            }
            (ILt | IGe | ULt | UGe, &[a, b, c, d]) => {
                let unsigned = if matches!(op, ILt | ULt) { ULt } else { UGe };
                let low = self.word_formula(unsigned, 32, [a, c, c])?;
                let (high, is_tie) = (self.word_formula(op, 32, [b, d, d])?, self.b.equal(b, d));
                Words::from_elem(self.b.select(is_tie, low, high), 1)
            }
            (IMin | IMax | UMin | UMax, &[a, b, c, d]) => {
                let op = match op {
                    IMin => ILt,
                    IMax => IGe,
                    UMin => ULt,
                    _ => UGe,
                };
                let is_first = self.long(Arithmetic { op, ..arithmetic }, words)?[0];
                [self.b.select(is_first, a, c), self.b.select(is_first, b, d)][..].into()
            }
            (IShl | IShr | UShr, &[low, high, count, ..]) if bits == 64 => {
                self.long_shift(op, [low, high], count)
            }
            (I2I | U2U, _) if result_bits == 32 => words[..1].into(),
            (U2U, &[low]) => [low, self.b.word(0)][..].into(),
            (I2I, &[low]) => {
                let low = self.sign_extend(low, bits);
                [low, self.b.shift_right_signed(low, 31)][..].into()
            }
            _ => return None,
        })
    }
}
