//! Integers, booleans and bits. One of 8 or 16 bits is computed at 32, and then cut to its size.

use nir_core::{AluOp, Class, float};

use super::float::TWO_TO_52;
use super::{Lowerer, Words};
use crate::jit::vector::Value;
use crate::jit::x86::opcodes::{self as x86, rounding};
use crate::units::Arithmetic;

impl Lowerer<'_> {
    pub(super) fn integer(&mut self, arithmetic: Arithmetic, words: &[Value]) -> Option<Words> {
        let Arithmetic {
            op,
            bits,
            result_bits,
            ..
        } = arithmetic;
        if bits.contains(&64) || result_bits == 64 {
            return self.long(arithmetic, words);
        }
        // The low bits of these do not depend on the high bits of their operands.
        let wraps = matches!(
            op,
            AluOp::INeg | AluOp::IAdd | AluOp::ISub | AluOp::IMul | AluOp::IShl
        );
        let operands = [0, 1, 2].map(|index| match op.operands().get(index) {
            Some(Class::Int) if !wraps => self.sign_extend(words[index], bits[index]),
            Some(_) => words[index],
            None => words[0],
        });
        let result = self.word_formula(op, bits[0], operands)?;
        let result = if matches!(result_bits, 8 | 16) {
            self.b.and(result, float::mask(result_bits) as u32)
        } else {
            result
        };
        Some(Words::from_elem(result, 1))
    }

    pub(super) fn sign_extend(&mut self, word: Value, bits: u8) -> Value {
        let raised = self.b.shift_left(word, 32 - bits);
        self.b.shift_right_signed(raised, 32 - bits)
    }

    /// A truth value as a mask.
    pub(super) fn truth(&mut self, word: Value, bits: u8) -> Value {
        if bits == 1 {
            return word;
        }
        let is_false = self.b.equal(word, 0);
        self.b.not(is_false)
    }

    pub(super) fn word_formula(
        &mut self,
        op: AluOp,
        bits: u8,
        [x, y, z]: [Value; 3],
    ) -> Option<Value> {
        use AluOp::*;
        let b = &mut self.b;
        Some(match op {
            Mov | I2I | U2U => x,
            Bcsel => b.select(x, y, z),
            FNeg => b.xor(x, float::sign_bit(bits) as u32),
            FAbs => b.and(x, !float::sign_bit(bits) as u32),
            ILt => b.greater(y, x),
            IEq => b.equal(x, y),
            UGe => {
                let least = b.min_unsigned(x, y);
                b.equal(least, y)
            }
            IGe | INe | ULt => {
                let opposite = match op {
                    IGe => ILt,
                    INe => IEq,
                    _ => UGe,
                };
                let opposite = self.word_formula(opposite, bits, [x, y, z])?;
                self.b.not(opposite)
            }
            INeg => b.subtract(0, x),
            IAbs => b.unary(x86::ABSOLUTE, x),
            IAdd => b.add(x, y),
            ISub => b.subtract(x, y),
            IMul => b.multiply(x, y),
            IMulHigh | UMulHigh if bits == 32 => {
                let opcode = if op == IMulHigh {
                    x86::MULTIPLY_EVEN_SIGNED
                } else {
                    x86::MULTIPLY_EVEN_UNSIGNED
                };
                let (x, y) = (b.interleave(x, x), b.interleave(y, y));
                let products = [0, 1].map(|half| b.binary(opcode, x[half], y[half]));
                b.deinterleave(products)[1]
            }
            IDiv | UDiv | IRem | UMod => self.divide(op, x, y),
            IMin => b.min_signed(x, y),
            IMax => b.max_signed(x, y),
            UMin => b.min_unsigned(x, y),
            UMax => b.binary(x86::MAX_UNSIGNED, x, y),
            INot => b.not(x),
            IAnd => b.and(x, y),
            IOr => b.or(x, y),
            IXor => b.xor(x, y),
            IShl | IShr | UShr => self.shift(op, bits, x, y),
            BitCount => self.bit_count(x),
            BitfieldReverse => [
                (1, 0x5555_5555),
                (2, 0x3333_3333),
                (4, 0x0f0f_0f0f),
                (8, 0x00ff_00ff),
                (16, 0xffff),
            ]
            .into_iter()
            .fold(x, |word, (count, mask): (u8, u32)| {
                let (low, high) = (b.and(word, mask), b.shift_right(word, count));
                let (up, down) = (b.shift_left(low, count), b.and(high, mask));
                b.or(up, down)
            }),
            FindLsb => {
                let negative = b.subtract(0, x);
                let lowest = b.and(x, negative);
                self.highest_bit(lowest)
            }
            UFindMsb => self.highest_bit(x),
            IFindMsb => {
                let sign = b.shift_right_signed(x, 31);
                let magnitude = b.xor(x, sign);
                self.highest_bit(magnitude)
            }
            B2I => {
                let truth = self.truth(x, bits);
                self.b.and(truth, 1)
            }
            _ => return None,
        })
    }

    fn shift(&mut self, op: AluOp, bits: u8, word: Value, count: Value) -> Value {
        let (fixed, variable) = match op {
            AluOp::IShl => (x86::SHIFT_LEFT, x86::SHIFT_LEFT_BY),
            AluOp::IShr => (x86::SHIFT_RIGHT_SIGNED, x86::SHIFT_RIGHT_SIGNED_BY),
            _ => (x86::SHIFT_RIGHT, x86::SHIFT_RIGHT_BY),
        };
        if let Some(count) = self.b.as_word(count) {
            return self.b.unary_with(fixed, word, count as u8 & (bits - 1));
        }
        let count = self.b.and(count, u32::from(bits - 1));
        self.b.binary(variable, word, count)
    }

    /// A quotient of doubles is close enough that its whole part is exact.
    fn divide(&mut self, op: AluOp, x: Value, y: Value) -> Value {
        let signed = matches!(op, AluOp::IDiv | AluOp::IRem);
        let [dividends, divisors] = [x, y].map(|word| {
            let magnitude = if signed {
                self.b.unary(x86::ABSOLUTE, word)
            } else {
                word
            };
            self.words_to_doubles(magnitude, 0)
        });
        let b = &mut self.b;
        let rounder = b.pair(TWO_TO_52);
        let halves = [0, 1].map(|half| {
            let quotient = b.binary(x86::FDIVIDE.double(), dividends[half], divisors[half]);
            let whole = b.unary_with(x86::FROUND.double(), quotient, rounding::DOWN);
            b.binary(x86::FADD.double(), whole, rounder)
        });
        let mut quotient = b.deinterleave(halves)[0];
        if signed {
            let signs = b.xor(x, y);
            let is_negative = b.shift_right_signed(signs, 31);
            let flipped = b.xor(quotient, is_negative);
            quotient = b.subtract(flipped, is_negative);
        }
        if matches!(op, AluOp::IRem | AluOp::UMod) {
            let product = b.multiply(quotient, y);
            return b.subtract(x, product);
        }
        let by_zero = b.equal(y, 0);
        b.or(quotient, by_zero)
    }

    fn bit_count(&mut self, word: Value) -> Value {
        let b = &mut self.b;
        let bytes = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)]
            .into_iter()
            .fold(word, |word, (count, mask): (u8, u32)| {
                let high = b.shift_right(word, count);
                let (low, high) = (b.and(word, mask), b.and(high, mask));
                b.add(low, high)
            });
        let sums = b.multiply(bytes, 0x0101_0101);
        b.shift_right(sums, 24)
    }

    /// The exponent of the word as a float, or -1 for 0.
    fn highest_bit(&mut self, word: Value) -> Value {
        let b = &mut self.b;
        // With the bit below the highest clear, rounding cannot reach the next power of two.
        let below = b.shift_right(word, 1);
        let sparse = b.and_not(below, word);
        let float = b.unary(x86::INTEGER_TO_FLOAT, sparse);
        // A word with its top bit set is negative, and the sign lifts its exponent past 31.
        let field = b.shift_right(float, 23);
        let exponent = b.subtract(field, 127);
        let bounded = b.min_signed(exponent, 31);
        b.max_signed(bounded, u32::MAX)
    }
}
