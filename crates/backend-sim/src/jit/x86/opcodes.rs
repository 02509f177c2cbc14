//! The vector instructions that the JIT uses. Each has the same opcode under VEX and EVEX.

/// How an instruction's operands are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `result, register or memory`.
    Unary,
    /// `result, register, register or memory`.
    Binary,
    /// Likewise, and the sources can be swapped.
    Commutative,
    /// Binary, but under EVEX the result is a mask register.
    Compare,
    /// The result is in `vvvv`, and this number in the register field.
    Shift(u8),
    /// It reads less than a whole vector from memory.
    Widening,
    /// The source is in the register field.
    Storing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub form: Form,
    /// 0 for none, then `66`, `F3` and `F2`.
    pub prefix: u8,
    /// 1 for `0F`, then `0F38` and `0F3A`.
    pub map: u8,
    pub byte: u8,
    /// The W bit, which is set for 64-bit elements.
    pub wide: bool,
    pub has_immediate: bool,
}

const fn opcode(form: Form, prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode {
        form,
        prefix,
        map,
        byte,
        wide: false,
        has_immediate: map == 3 || matches!(form, Form::Shift(_)),
    }
}

impl Opcode {
    pub const fn wide(self) -> Self {
        Self { wide: true, ..self }
    }

    const fn with_immediate(self) -> Self {
        Self {
            has_immediate: true,
            ..self
        }
    }

    /// The form for 64-bit floats of an instruction for 32-bit ones.
    pub const fn double(self) -> Self {
        Self {
            prefix: 1,
            byte: self.byte + (self.map == 3) as u8,
            ..self.wide()
        }
    }
}

use Form::*;

pub const LOAD: Opcode = opcode(Unary, 0, 1, 0x10); // vmovups
pub const STORE: Opcode = opcode(Storing, 0, 1, 0x11); // vmovups
pub const BROADCAST: Opcode = opcode(Widening, 1, 2, 0x18); // vbroadcastss
pub const FIRST_WORD: Opcode = opcode(Storing, 1, 1, 0x7e); // vmovd
pub const EXTRACT_WORD: Opcode = opcode(Storing, 1, 3, 0x16); // vpextrd, vpextrq
pub const EXTRACT_QUAD: Opcode = opcode(Storing, 1, 3, 0x19); // vextractf128, vextractf32x4
pub const LOAD_WORD: Opcode = opcode(Widening, 2, 1, 0x10); // vmovss
pub const LOAD_PAIR: Opcode = opcode(Widening, 3, 1, 0x10).wide(); // vmovsd
pub const LOAD_QUAD: Opcode = opcode(Widening, 0, 1, 0x10); // vmovups
pub const INSERT_WORD: Opcode = opcode(Widening, 1, 3, 0x21); // vinsertps
pub const INSERT_HIGH_PAIR: Opcode = opcode(Widening, 0, 1, 0x16); // vmovhps
pub const INSERT_QUAD: Opcode = opcode(Widening, 1, 3, 0x18); // vinsertf128, vinsertf32x4

pub const GATHER_WORDS: Opcode = opcode(Widening, 1, 2, 0x90); // vpgatherdd
/// Its indices have 64 bits too.
pub const GATHER_PAIRS: Opcode = opcode(Widening, 1, 2, 0x91).wide(); // vpgatherqq

pub const AND: Opcode = opcode(Commutative, 1, 1, 0xdb); // vpand
/// `!a & b`.
pub const AND_NOT: Opcode = opcode(Binary, 1, 1, 0xdf); // vpandn
pub const OR: Opcode = opcode(Commutative, 1, 1, 0xeb); // vpor
pub const XOR: Opcode = opcode(Commutative, 1, 1, 0xef); // vpxor
pub const ADD: Opcode = opcode(Commutative, 1, 1, 0xfe); // vpaddd
pub const SUBTRACT: Opcode = opcode(Binary, 1, 1, 0xfa); // vpsubd
pub const MULTIPLY: Opcode = opcode(Commutative, 1, 2, 0x40); // vpmulld
pub const ABSOLUTE: Opcode = opcode(Unary, 1, 2, 0x1e); // vpabsd
pub const MIN_SIGNED: Opcode = opcode(Commutative, 1, 2, 0x39); // vpminsd
pub const MIN_UNSIGNED: Opcode = opcode(Commutative, 1, 2, 0x3b); // vpminud
pub const MAX_SIGNED: Opcode = opcode(Commutative, 1, 2, 0x3d); // vpmaxsd
pub const MAX_UNSIGNED: Opcode = opcode(Commutative, 1, 2, 0x3f); // vpmaxud
pub const EQUAL: Opcode = opcode(Compare, 1, 1, 0x76); // vpcmpeqd
pub const GREATER: Opcode = opcode(Compare, 1, 1, 0x66); // vpcmpgtd
pub const SHIFT_LEFT: Opcode = opcode(Shift(6), 1, 1, 0x72); // vpslld
pub const SHIFT_RIGHT: Opcode = opcode(Shift(2), 1, 1, 0x72); // vpsrld
pub const SHIFT_RIGHT_SIGNED: Opcode = opcode(Shift(4), 1, 1, 0x72); // vpsrad
pub const SHIFT_LEFT_BY: Opcode = opcode(Binary, 1, 2, 0x47); // vpsllvd
pub const SHIFT_RIGHT_BY: Opcode = opcode(Binary, 1, 2, 0x45); // vpsrlvd
pub const SHIFT_RIGHT_SIGNED_BY: Opcode = opcode(Binary, 1, 2, 0x46); // vpsravd
pub const ADD_LONG: Opcode = opcode(Commutative, 1, 1, 0xd4).wide(); // vpaddq
pub const SUBTRACT_LONG: Opcode = opcode(Binary, 1, 1, 0xfb).wide(); // vpsubq
/// The 64-bit products of the even words.
pub const MULTIPLY_EVEN_UNSIGNED: Opcode = opcode(Commutative, 1, 1, 0xf4).wide(); // vpmuludq
pub const MULTIPLY_EVEN_SIGNED: Opcode = opcode(Commutative, 1, 2, 0x28).wide(); // vpmuldq

/// `(unsigned, signed)`: in each half of a word, the sum of the products of the bytes.
pub const MULTIPLY_BYTES_AND_ADD: Opcode = opcode(Binary, 1, 2, 0x04); // vpmaddubsw
/// In each word, the sum of the products of the signed halves.
pub const MULTIPLY_HALVES_AND_ADD: Opcode = opcode(Commutative, 1, 1, 0xf5); // vpmaddwd
pub const INTERLEAVE_LOW_HALVES: Opcode = opcode(Binary, 1, 1, 0x61); // vpunpcklwd
pub const INTERLEAVE_HIGH_HALVES: Opcode = opcode(Binary, 1, 1, 0x69); // vpunpckhwd

pub const FADD: Opcode = opcode(Commutative, 0, 1, 0x58); // vaddps
pub const FSUBTRACT: Opcode = opcode(Binary, 0, 1, 0x5c); // vsubps
pub const FMULTIPLY: Opcode = opcode(Commutative, 0, 1, 0x59); // vmulps
pub const FDIVIDE: Opcode = opcode(Binary, 0, 1, 0x5e); // vdivps
/// `if a < b { a } else { b }`.
pub const FMIN: Opcode = opcode(Binary, 0, 1, 0x5d); // vminps
/// `if a > b { a } else { b }`.
pub const FMAX: Opcode = opcode(Binary, 0, 1, 0x5f); // vmaxps
pub const FSQRT: Opcode = opcode(Unary, 0, 1, 0x51); // vsqrtps
pub const FROUND: Opcode = opcode(Unary, 1, 3, 0x08); // vroundps, vrndscaleps
pub const FCOMPARE: Opcode = opcode(Compare, 0, 1, 0xc2).with_immediate(); // vcmpps
pub const FMA_132: Opcode = opcode(Binary, 1, 2, 0x98); // vfmadd132ps

pub const INTEGER_TO_FLOAT: Opcode = opcode(Unary, 0, 1, 0x5b); // vcvtdq2ps
/// Towards zero. What does not fit becomes the lowest integer.
pub const FLOAT_TO_INTEGER: Opcode = opcode(Unary, 2, 1, 0x5b); // vcvttps2dq
pub const ROUND_TO_INTEGER: Opcode = opcode(Unary, 1, 1, 0x5b); // vcvtps2dq
pub const HALF_TO_FLOAT: Opcode = opcode(Widening, 1, 2, 0x13); // vcvtph2ps
pub const FLOAT_TO_HALF: Opcode = opcode(Storing, 1, 3, 0x1d); // vcvtps2ph
pub const FLOAT_TO_DOUBLE: Opcode = opcode(Widening, 0, 1, 0x5a); // vcvtps2pd
pub const DOUBLE_TO_FLOAT: Opcode = opcode(Unary, 1, 1, 0x5a).wide(); // vcvtpd2ps
pub const WIDEN: Opcode = opcode(Widening, 1, 2, 0x33); // vpmovzxwd

/// Within each quad.
pub const SHUFFLE: Opcode = opcode(Unary, 1, 3, 0x04); // vpermilps
/// `(bytes, indices)`, within each quad.
pub const SHUFFLE_BYTES: Opcode = opcode(Binary, 1, 2, 0x00); // vpshufb
/// Two words of each quad of the first source, and two of the second.
pub const SHUFFLE_TWO: Opcode = opcode(Binary, 0, 1, 0xc6).with_immediate(); // vshufps
pub const INTERLEAVE_LOW: Opcode = opcode(Binary, 0, 1, 0x14); // vunpcklps
pub const INTERLEAVE_HIGH: Opcode = opcode(Binary, 0, 1, 0x15); // vunpckhps
/// `(indices, words)`.
pub const PERMUTE: Opcode = opcode(Binary, 1, 2, 0x16); // vpermps

/// Only under VEX.
pub mod avx2 {
    use super::*;

    pub const BLEND_BY_SIGN: Opcode = opcode(Binary, 1, 3, 0x4a); // vblendvps
    pub const TEST_BITS: Opcode = opcode(Unary, 1, 2, 0x17); // vptest
    pub const TEST_SIGNS: Opcode = opcode(Unary, 1, 2, 0x0e); // vtestps
    pub const SIGN_BITS: Opcode = opcode(Unary, 0, 1, 0x50); // vmovmskps
    pub const PACK_WORDS: Opcode = opcode(Binary, 1, 2, 0x2b); // vpackusdw
    pub const PERMUTE_LONGS: Opcode = opcode(Unary, 1, 3, 0x00).wide(); // vpermq
}

/// Only under EVEX.
pub mod avx512 {
    use super::*;

    pub const TERNARY_LOGIC: Opcode = opcode(Binary, 1, 3, 0x25); // vpternlogd
    pub const TEST_BITS: Opcode = opcode(Compare, 1, 2, 0x27); // vptestmd
    pub const BLEND: Opcode = opcode(Binary, 1, 2, 0x65); // vblendmps
    pub const MASK_TO_WORDS: Opcode = opcode(Unary, 2, 2, 0x38); // vpmovm2d
    pub const SIGNS_TO_MASK: Opcode = opcode(Unary, 2, 2, 0x39); // vpmovd2m
    pub const NARROW: Opcode = opcode(Storing, 2, 2, 0x33); // vpmovdw
}

/// The immediates of [`FROUND`].
pub mod rounding {
    pub const NEAREST: u8 = 8;
    pub const DOWN: u8 = 9;
    pub const UP: u8 = 10;
    pub const TOWARDS_ZERO: u8 = 11;
}

/// The immediates of [`FCOMPARE`].
pub mod predicate {
    pub const EQUAL: u8 = 0x00;
    pub const UNORDERED: u8 = 0x03;
    pub const NOT_EQUAL: u8 = 0x04;
    pub const ORDERED: u8 = 0x07;
    pub const LESS_OR_GREATER: u8 = 0x0c;
    pub const LESS: u8 = 0x11;
    pub const LESS_OR_EQUAL: u8 = 0x12;
    pub const FALSE: u8 = 0x1b;
    pub const GREATER_OR_EQUAL: u8 = 0x1d;
    pub const GREATER: u8 = 0x1e;
    pub const TRUE: u8 = 0x1f;
}
