//! Float arithmetic. 16-bit floats are computed at 32 bits, which rounds the same for one operation
//! (24 >= 2 * 11 + 2). 64-bit floats are computed in two vectors, each with half of the lanes.

use nir_core::math::{self, Machine};
use nir_core::methods::InverseRoot;
use nir_core::{AluOp, Derivative, Division, FlrpFormula, float};

use super::{Lowerer, Words};
use crate::jit::vector::{Builder, Op, Value};
use crate::jit::x86::Opcode;
use crate::jit::x86::opcodes::{self as x86, predicate, rounding};
use crate::units::Arithmetic;

/// Adding this double to an integer below it leaves that integer in the low bits.
pub const TWO_TO_52: u64 = 0x4330 << 48;

/// A number in the form in which it is computed. Only a 64-bit one has two vectors.
type Number = smallvec::SmallVec<[Value; 2]>;

fn sized(opcode: Opcode, bits: u8) -> Opcode {
    if bits == 64 { opcode.double() } else { opcode }
}

impl Lowerer<'_> {
    pub(super) fn has_native_floats(&self, bits: u8) -> bool {
        bits != 64 || !self.program.target.float64.flush_subnormals
    }

    /// `negated` holds the signs that a sum or an `ffma` has yet to give its operands.
    pub(super) fn float(
        &mut self,
        arithmetic: Arithmetic,
        words: &[Value],
        negated: [bool; 3],
    ) -> Option<Words> {
        use AluOp::*;
        let Arithmetic {
            op,
            bits: [bits, ..],
            result_bits,
            saturate,
        } = arithmetic;
        if !self.has_native_floats(bits) || !self.has_native_floats(result_bits) {
            return None;
        }
        let target = &self.program.target;
        let is_interpolated = target.division == Division::Interpolated && bits != 64;
        let mut result = match op {
            FRsq if target.functions.inversesqrt == InverseRoot::Nearest && bits != 64 => {
                let number = self.read(words, bits);
                let halves = self.resize(number, bits, 64)?.into_iter();
                let roots = halves.map(|half| self.formula(FRsq, 64, [half; 3], negated));
                let roots = roots.collect();
                self.resize(roots, 64, bits)?
            }
            FRcp | FRsq if is_interpolated => return None,
            FSin | FCos | FExp2 | FLog2 | FPow => {
                let operands =
                    [0, words.len() - 1].map(|index| self.read(&words[index..], bits)[0]);
                let how = (&self.program.target.functions, bits);
                Number::from_elem(math::sequence(&mut self.b, op, how, operands)?, 1)
            }
            Ldexp if bits != 64 => self.scale(bits, words[0], words[1])?,
            Ldexp | FrexpSig | FrexpExp => return None,
            I2F | U2F | B2F => self.integer_to_float(arithmetic, words[0])?,
            F2I | F2U => {
                return (result_bits == 32)
                    .then(|| Words::from_elem(self.float_to_integer(op, bits, words), 1));
            }
            F2F => {
                let number = self.read(words, bits);
                self.resize(number, bits, result_bits)?
            }
            _ => {
                let width = 1 + usize::from(bits == 64);
                let operands: smallvec::SmallVec<[Number; 3]> = words
                    .chunks(width)
                    .map(|words| self.read(words, bits))
                    .collect();
                let operands =
                    |half: usize| [0, 1, 2].map(|index| operands[index % operands.len()][half]);
                (0..width)
                    .map(|half| self.formula(op, bits, operands(half), negated))
                    .collect()
            }
        };
        if op.is_comparison() {
            let mask = if let [first, second] = result[..] {
                self.b.deinterleave([first, second])[0]
            } else {
                result[0]
            };
            return Some(Words::from_elem(mask, 1));
        }
        if saturate {
            result
                .iter_mut()
                .for_each(|half| *half = self.formula(FSat, result_bits, [*half; 3], [false; 3]));
        }
        // These give one of their operands, or a whole number.
        let never_subnormal = matches!(
            op,
            FSat | FMin | FMax | FFloor | FCeil | FTrunc | FRoundEven | I2F | U2F | B2F
        );
        Some(self.write(&result, result_bits, never_subnormal))
    }

    pub(super) fn derivative(
        &mut self,
        derivative: Derivative,
        bits: u8,
        words: &[Value],
    ) -> Option<Words> {
        if !self.has_native_floats(bits) {
            return None;
        }
        let sides: smallvec::SmallVec<[_; 2]> = words
            .iter()
            .map(|&word| self.neighbours(derivative, word))
            .collect();
        let operands: Words = (0..2)
            .flat_map(|side| sides.iter().map(move |pair| pair[side]))
            .collect();
        let subtraction = Arithmetic {
            op: AluOp::FSub,
            bits: [bits, bits, 0],
            result_bits: bits,
            saturate: false,
        };
        let difference = self.float(subtraction, &operands, [false; 3])?;
        let both = self.both_executing(derivative);
        Some(
            difference
                .into_iter()
                .map(|word| self.b.and(word, both))
                .collect(),
        )
    }

    /// The words of the two lanes whose difference is each lane's derivative.
    pub(super) fn neighbours(&mut self, derivative: Derivative, word: Value) -> [Value; 2] {
        let pattern = |side: fn((usize, usize)) -> usize| {
            (0..4)
                .map(|lane| (side(derivative.lanes(lane)) << (2 * lane)) as u8)
                .sum()
        };
        [pattern(|lanes| lanes.0), pattern(|lanes| lanes.1)]
            .map(|pattern| self.b.unary_with(x86::SHUFFLE, word, pattern))
    }

    pub(super) fn both_executing(&mut self, derivative: Derivative) -> Value {
        let [first, second] = self.neighbours(derivative, self.flow.executing());
        self.b.and(first, second)
    }

    fn flush(&mut self, word: Value, bits: u8) -> Value {
        if !self.program.target.float(bits).flush_subnormals || self.flushed[word] == bits {
            return word;
        }
        if let Some(constant) = self.b.as_word(word) {
            return self.b.word(float::flush(constant.into(), bits) as u32);
        }
        let exponent = self.b.and(word, float::exponent_mask(bits) as u32);
        let is_tiny = self.b.equal(exponent, 0);
        let magnitude = self.b.shift_right(is_tiny, 33 - bits);
        let flushed = self.b.and_not(magnitude, word);
        self.flushed[flushed] = bits;
        flushed
    }

    fn read(&mut self, words: &[Value], bits: u8) -> Number {
        if bits == 64 {
            return self.b.interleave(words[0], words[1]).into();
        }
        let word = self.flush(words[0], bits);
        let value = match (bits, self.b.as_word(word)) {
            (32, _) => word,
            (_, Some(half)) => self
                .b
                .word((float::decode(half.into(), 16) as f32).to_bits()),
            _ => {
                let packed = match self.b.made_by(word, Op::Host(x86::WIDEN, 0)) {
                    Some([packed, ..]) => packed.unwrap(),
                    None => self.b.pure(Op::Narrow, &[word]),
                };
                self.b.unary(x86::HALF_TO_FLOAT, packed)
            }
        };
        Number::from_elem(value, 1)
    }

    fn write(&mut self, number: &[Value], bits: u8, never_subnormal: bool) -> Words {
        let word = match bits {
            64 => return self.b.deinterleave([number[0], number[1]])[..].into(),
            32 => number[0],
            _ => {
                let packed = self.b.unary_with(x86::FLOAT_TO_HALF, number[0], 0);
                self.b.unary(x86::WIDEN, packed)
            }
        };
        Words::from_elem(
            if never_subnormal {
                word
            } else {
                self.flush(word, bits)
            },
            1,
        )
    }

    /// What an intermediate result becomes in a register.
    fn round(&mut self, value: Value, bits: u8) -> Value {
        if bits == 64 {
            return value;
        }
        let words = self.write(&[value], bits, false);
        self.read(&words, bits)[0]
    }

    fn number(&mut self, value: f64, bits: u8) -> Value {
        if bits == 64 {
            self.b.pair(value.to_bits())
        } else {
            self.b.word((value as f32).to_bits())
        }
    }

    fn plain(&mut self, opcode: Opcode, bits: u8, a: Value, b: Value) -> Value {
        self.b.binary(sized(opcode, bits), a, b)
    }

    fn rounded(&mut self, opcode: Opcode, bits: u8, a: Value, b: Value) -> Value {
        let exact = self.plain(opcode, bits, a, b);
        self.round(exact, bits)
    }

    fn compare(&mut self, predicate: u8, bits: u8, a: Value, b: Value) -> Value {
        self.b
            .binary_with(sized(x86::FCOMPARE, bits), a, b, predicate)
    }

    fn negate_if(&mut self, negate: bool, bits: u8, a: Value) -> Value {
        let sign = self.number(-0.0, bits);
        if negate { self.b.xor(a, sign) } else { a }
    }

    fn formula(&mut self, op: AluOp, bits: u8, [a, b, c]: [Value; 3], negated: [bool; 3]) -> Value {
        use AluOp::*;
        let whole = |this: &mut Self, way| this.b.unary_with(sized(x86::FROUND, bits), a, way);
        match op {
            FSat => {
                let (zero, one) = (self.number(0.0, bits), self.number(1.0, bits));
                let floor = self.plain(x86::FMAX, bits, a, zero);
                self.plain(x86::FMIN, bits, floor, one)
            }
            FFloor => whole(self, rounding::DOWN),
            FCeil => whole(self, rounding::UP),
            FTrunc => whole(self, rounding::TOWARDS_ZERO),
            FRoundEven => whole(self, rounding::NEAREST),
            FFract => {
                let floor = whole(self, rounding::DOWN);
                self.plain(x86::FSUBTRACT, bits, a, floor)
            }
            FAdd | FSub => self.sum(bits, [a, b], [negated[0], negated[1] != (op == FSub)]),
            FMul => self.plain(x86::FMULTIPLY, bits, a, b),
            FDiv => self.plain(x86::FDIVIDE, bits, a, b),
            FMin | FMax => self.extreme(op == FMax, bits, a, b),
            FFma => self.fused(bits, [a, b, c], negated[0] != negated[1], negated[2]),
            FLrp => self.interpolate(bits, a, b, c),
            FSqrt => self.b.unary(sized(x86::FSQRT, bits), a),
            FRcp => {
                let one = self.number(1.0, bits);
                self.plain(x86::FDIVIDE, bits, one, a)
            }
            FRsq => {
                let root = self.formula(FSqrt, bits, [a; 3], negated);
                let root = self.round(root, bits);
                self.formula(FRcp, bits, [root; 3], negated)
            }
            FLt => self.compare(predicate::LESS, bits, a, b),
            FGe => self.compare(predicate::GREATER_OR_EQUAL, bits, a, b),
            FEq => self.compare(predicate::EQUAL, bits, a, b),
            FNeu => self.compare(predicate::NOT_EQUAL, bits, a, b),
            _ => unreachable!("{op} is not float arithmetic of one size"),
        }
    }

    fn sum(&mut self, bits: u8, [a, b]: [Value; 2], negated: [bool; 2]) -> Value {
        match negated {
            [false, false] => self.plain(x86::FADD, bits, a, b),
            [true, false] => self.plain(x86::FSUBTRACT, bits, b, a),
            [first, true] => {
                let a = self.negate_if(first, bits, a);
                self.plain(x86::FSUBTRACT, bits, a, b)
            }
        }
    }

    fn fused(
        &mut self,
        bits: u8,
        [a, b, c]: [Value; 3],
        negate_product: bool,
        negate_addend: bool,
    ) -> Value {
        if bits != 16 {
            return self.b.pure(
                Op::Fma {
                    double: bits == 64,
                    negate_product,
                    negate_addend,
                },
                &[a, b, c],
            );
        }
        // The product is exact. The sum is rounded to odd, so that the second rounding is harmless.
        let (a, c) = (
            self.negate_if(negate_product, bits, a),
            self.negate_if(negate_addend, bits, c),
        );
        let product = self.b.fmultiply(a, b);
        let sum = self.b.fadd(product, c);
        let from_addend = self.b.fsubtract(sum, product);
        let from_product = self.b.fsubtract(sum, from_addend);
        let errors = (
            self.b.fsubtract(product, from_product),
            self.b.fsubtract(c, from_addend),
        );
        let error = self.b.fadd(errors.0, errors.1);
        let inexact = self
            .b
            .binary_with(x86::FCOMPARE, error, 0, predicate::LESS_OR_GREATER);
        let (odd, signs) = (self.b.shift_right(inexact, 31), self.b.xor(sum, error));
        let overshot = self.b.shift_right(signs, 31);
        let excess = self.b.and(overshot, odd);
        let truncated = self.b.subtract(sum, excess);
        self.b.or(truncated, odd)
    }

    fn interpolate(&mut self, bits: u8, x: Value, y: Value, t: Value) -> Value {
        match self.program.target.exact_flrp(bits) {
            FlrpFormula::Strict => {
                let one = self.number(1.0, bits);
                let rest = self.rounded(x86::FSUBTRACT, bits, one, t);
                let (from, to) = (
                    self.rounded(x86::FMULTIPLY, bits, x, rest),
                    self.rounded(x86::FMULTIPLY, bits, y, t),
                );
                self.plain(x86::FADD, bits, from, to)
            }
            FlrpFormula::StrictFfma => {
                let from = self.fused(bits, [x, t, x], true, false);
                let from = self.round(from, bits);
                self.fused(bits, [y, t, from], false, false)
            }
            FlrpFormula::StrictFused => {
                let one = self.number(1.0, bits);
                let rest = self.rounded(x86::FSUBTRACT, bits, one, t);
                let from = self.rounded(x86::FMULTIPLY, bits, x, rest);
                self.fused(bits, [y, t, from], false, false)
            }
            FlrpFormula::Fast => {
                let span = self.rounded(x86::FSUBTRACT, bits, y, x);
                let step = self.rounded(x86::FMULTIPLY, bits, t, span);
                self.plain(x86::FADD, bits, x, step)
            }
            FlrpFormula::FastFfma => {
                let span = self.rounded(x86::FSUBTRACT, bits, y, x);
                self.fused(bits, [t, span, x], false, false)
            }
        }
    }

    /// The host gives its second operand for a NaN and for two zeros. Often one order makes that right.
    fn extreme(&mut self, is_maximum: bool, bits: u8, a: Value, b: Value) -> Value {
        let opcode = if is_maximum { x86::FMAX } else { x86::FMIN };
        let constant = |value| {
            self.b
                .as_pair(value)
                .map(|raw| float::decode(raw, bits.max(32)))
        };
        let is_number = |value| {
            constant(value).is_some_and(|number| !number.is_nan())
                || (bits != 64 && self.b.is_positive_number(value))
        };
        let settles_ties = |&(first, second): &(Value, Value)| {
            constant(second)
                .is_some_and(|number| number != 0.0 || number.is_sign_positive() == is_maximum)
                || (bits != 64
                    && self
                        .b
                        .is_never_negative_zero(if is_maximum { second } else { first }))
        };
        let orders = [(a, b), (b, a)].into_iter().filter(settles_ties);
        if let Some((first, second)) = orders.max_by_key(|&(_, second)| is_number(second)) {
            let (is_settled, extreme) =
                (is_number(second), self.plain(opcode, bits, first, second));
            if is_settled {
                return extreme;
            }
            let is_nan = self.compare(predicate::UNORDERED, bits, second, second);
            return self.b.select(is_nan, first, extreme);
        }
        let is_nan = self.compare(predicate::UNORDERED, bits, a, a);
        let a = self.b.select(is_nan, b, a);
        // Now `a` is NaN only if both are. A tie matters for zeros of both signs.
        let first = self.plain(opcode, bits, b, a);
        let is_tie = self.compare(predicate::EQUAL, bits, a, b);
        if is_maximum {
            let cleared = self.b.and_not(b, is_tie);
            self.b.and_not(cleared, first)
        } else {
            let set = self.b.and(b, is_tie);
            self.b.or(set, first)
        }
    }

    fn resize(&mut self, number: Number, from: u8, to: u8) -> Option<Number> {
        Some(match (from, to) {
            (64, 16) => return None,
            (64, 32) => {
                let spread = self.b.table(|lane| lane / 4 * 2 + lane % 2);
                let [first, second] = [0, 1].map(|half| {
                    let floats = self.b.unary(x86::DOUBLE_TO_FLOAT, number[half]);
                    self.b.binary(x86::PERMUTE, spread, floats)
                });
                Number::from_elem(
                    self.b
                        .binary_with(x86::SHUFFLE_TWO, first, second, 0b01_00_01_00),
                    1,
                )
            }
            (16 | 32, 64) => Number::from([0, 2].map(|first| {
                let lanes = self.b.table(|lane| lane / 2 * 4 + lane % 2 + first);
                let floats = self.b.binary(x86::PERMUTE, lanes, number[0]);
                self.b.unary(x86::FLOAT_TO_DOUBLE, floats)
            })),
            _ => number,
        })
    }

    /// The product is exact in doubles, so it is rounded once.
    fn scale(&mut self, bits: u8, word: Value, exponent: Value) -> Option<Number> {
        let number = self.read(&[word], bits);
        let (wide, b) = (self.resize(number, bits, 64)?, &mut self.b);
        let floor = b.max_signed(exponent, -300i32 as u32);
        let bounded = b.min_signed(floor, 300);
        let biased = b.add(bounded, 1023);
        let (low, high) = (b.word(0), b.shift_left(biased, 20));
        let factors = b.interleave(low, high);
        let products = (0..2)
            .map(|half| self.plain(x86::FMULTIPLY, 64, wide[half], factors[half]))
            .collect();
        self.resize(products, 64, 32)
    }

    /// Unsigned words, less `bias`, as doubles.
    pub(super) fn words_to_doubles(&mut self, words: Value, bias: u32) -> [Value; 2] {
        let (high, offset) = (
            self.b.word((TWO_TO_52 >> 32) as u32),
            self.b.pair(TWO_TO_52 + u64::from(bias)),
        );
        self.b
            .interleave(words, high)
            .map(|half| self.plain(x86::FSUBTRACT, 64, half, offset))
    }

    fn integer_to_float(
        &mut self,
        Arithmetic {
            op,
            bits: [bits, ..],
            result_bits,
            ..
        }: Arithmetic,
        word: Value,
    ) -> Option<Number> {
        if bits == 64 {
            return None;
        }
        let word = if op == AluOp::I2F {
            self.sign_extend(word, bits)
        } else {
            word
        };
        let single = match (op, result_bits) {
            (AluOp::B2F, 64) => {
                let truth = self.truth(word, bits);
                let (low, high) = (
                    self.b.word(0),
                    self.b.and(truth, (1f64.to_bits() >> 32) as u32),
                );
                return Some(self.b.interleave(low, high).into());
            }
            (AluOp::I2F, 64) => {
                let raised = self.b.xor(word, 1 << 31);
                return Some(self.words_to_doubles(raised, 1 << 31).into());
            }
            (_, 64) => return Some(self.words_to_doubles(word, 0).into()),
            (AluOp::B2F, _) => {
                let truth = self.truth(word, bits);
                self.b.and(truth, 1.0)
            }
            (AluOp::U2F, _) if bits == 32 && !self.b.is_small_integer(word) => {
                let halves = [self.b.shift_right(word, 16), self.b.and(word, 0xffff)];
                let [high, low] = halves.map(|half| self.b.unary(x86::INTEGER_TO_FLOAT, half));
                self.b.fma(high, 65536.0, low)
            }
            _ => self.b.unary(x86::INTEGER_TO_FLOAT, word),
        };
        Some(Number::from_elem(single, 1))
    }

    fn float_to_integer(&mut self, op: AluOp, bits: u8, words: &[Value]) -> Value {
        const TWO_TO_31: f32 = 2_147_483_648.0;
        let number = self.read(words, bits);
        if let [first, second] = number[..] {
            let range = if op == AluOp::F2I {
                [i32::MIN.into(), i32::MAX.into()]
            } else {
                [0.0, u32::MAX.into()]
            };
            let [low, high] = range.map(|bound| self.number(bound, 64));
            let rounder = self.b.pair(TWO_TO_52 | 1 << 51);
            let halves = [first, second].map(|half| {
                let is_number = self.compare(predicate::ORDERED, 64, half, half);
                let half = self.b.and(half, is_number);
                let half = self.plain(x86::FMAX, 64, half, low);
                let half = self.plain(x86::FMIN, 64, half, high);
                let whole = self
                    .b
                    .unary_with(x86::FROUND.double(), half, rounding::TOWARDS_ZERO);
                self.plain(x86::FADD, 64, whole, rounder)
            });
            return self.b.deinterleave(halves)[0];
        }
        let b = &mut self.b;
        if op == AluOp::F2I {
            let whole = b.unary(x86::FLOAT_TO_INTEGER, number[0]);
            let too_large = b.binary_with(
                x86::FCOMPARE,
                number[0],
                TWO_TO_31,
                predicate::GREATER_OR_EQUAL,
            );
            let is_number = b.binary_with(x86::FCOMPARE, number[0], number[0], predicate::ORDERED);
            let bounded = b.xor(whole, too_large);
            return b.and(bounded, is_number);
        }
        let positive = b.fmax(number[0], 0.0);
        let excess = b.fsubtract(positive, TWO_TO_31);
        let [low, high] = [positive, excess].map(|value| b.unary(x86::FLOAT_TO_INTEGER, value));
        let is_high = b.shift_right_signed(low, 31);
        let high = b.and(high, is_high);
        let too_large = b.binary_with(
            x86::FCOMPARE,
            excess,
            TWO_TO_31,
            predicate::GREATER_OR_EQUAL,
        );
        let whole = b.or(low, high);
        b.or(whole, too_large)
    }
}

impl Machine for Builder {
    type Value = Value;

    fn constant(&mut self, bits: u32) -> Value {
        self.word(bits)
    }

    fn apply(&mut self, op: AluOp, operands: &[Value]) -> Value {
        let count =
            |builder: &Self, value| builder.as_word(value).expect("the count is a constant") as u8;
        match (op, operands) {
            (AluOp::FFma, &[a, b, c]) => self.fma(a, b, c),
            (AluOp::FAdd, &[a, b]) => self.fadd(a, b),
            (AluOp::FSub, &[a, b]) => self.fsubtract(a, b),
            (AluOp::FMul, &[a, b]) => self.fmultiply(a, b),
            (AluOp::FDiv, &[a, b]) => self.binary(x86::FDIVIDE, a, b),
            (AluOp::FFloor, &[a]) => self.unary_with(x86::FROUND, a, rounding::DOWN),
            (AluOp::FRoundEven, &[a]) => self.unary_with(x86::FROUND, a, rounding::NEAREST),
            (AluOp::F2I, &[a]) => self.unary(x86::FLOAT_TO_INTEGER, a),
            (AluOp::IAnd, &[a, b]) => self.and(a, b),
            (AluOp::FMin, &[a, b]) => self.fmin(a, b),
            (AluOp::FMax, &[a, b]) => self.fmax(a, b),
            (AluOp::FLt, &[a, b]) => self.binary_with(x86::FCOMPARE, a, b, predicate::LESS),
            (AluOp::FEq, &[a, b]) => self.binary_with(x86::FCOMPARE, a, b, predicate::EQUAL),
            (AluOp::Bcsel, &[mask, a, b]) => self.select(mask, a, b),
            (AluOp::I2F, &[a]) => self.unary(x86::INTEGER_TO_FLOAT, a),
            (AluOp::IAdd, &[a, b]) => self.add(a, b),
            (AluOp::ISub, &[a, b]) => self.subtract(a, b),
            (AluOp::IXor, &[a, b]) => self.xor(a, b),
            (AluOp::IShl, &[a, b]) => self.shift_left(a, count(self, b)),
            (AluOp::IShr, &[a, b]) => self.shift_right_signed(a, count(self, b)),
            _ => unreachable!("no sequence uses {op}"),
        }
    }
}
