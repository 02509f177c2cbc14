//! The opcode table: each operation's name, signature, properties and meaning, stated once.

use super::float::{self, frexp, maximum, minimum};
use super::signature::{Class, Evaluation};
use crate::{Editor, IntoSource, Value};

/// Turns an operand's bits into the Rust value that a formula sees.
macro_rules! read {
    (Float, $e:ident, $raw:expr) => {
        $e.read_float($raw)
    };
    (Narrow, $e:ident, $raw:expr) => {
        $e.read_float($raw)
    };
    (Int, $e:ident, $raw:expr) => {
        float::sign_extend($raw, $e.bits)
    };
    (Word, $e:ident, $raw:expr) => {
        $raw as i32
    };
    (Truth, $e:ident, $raw:expr) => {
        $raw != 0
    };
    ($class:ident, $e:ident, $raw:expr) => {
        $raw
    };
}

/// Turns a formula's value into bits.
macro_rules! write {
    (Float, $e:ident, $value:expr) => {
        $e.write_float($value)
    };
    (Narrow, $e:ident, $value:expr) => {
        $e.write_float($value)
    };
    (NewFloat, $e:ident, $value:expr) => {
        $e.write_float($value)
    };
    (Truth, $e:ident, $value:expr) => {
        u64::from($value).wrapping_neg()
    };
    ($class:ident, $e:ident, $value:expr) => {
        $value as u64
    };
}

/// Declares the [`Editor`] method that emits an operation.
macro_rules! emitter {
    ($variant:ident $name:ident($($operand:ident),*) -> NewFloat) => { emitter!(sized $variant $name($($operand),*)); };
    ($variant:ident $name:ident($($operand:ident),*) -> NewInt) => { emitter!(sized $variant $name($($operand),*)); };
    ($variant:ident $name:ident($($operand:ident),*) -> $result:ident) => {
        #[doc = concat!("Emits [`AluOp::", stringify!($variant), "`].")]
        pub fn $name(&mut self, $($operand: impl IntoSource),*) -> Value {
            self.alu(AluOp::$variant, &[$($operand.into_source(self)),*])
        }
    };
    (sized $variant:ident $name:ident($($operand:ident),*)) => {
        #[doc = concat!("Emits [`AluOp::", stringify!($variant), "`] with a result of this size.")]
        pub fn $name(&mut self, $($operand: impl IntoSource,)* bits: u8) -> Value {
            self.alu_sized(AluOp::$variant, &[$($operand.into_source(self)),*], bits)
        }
    };
}

macro_rules! opcodes {
    ($e:ident; $(
        $(#[$doc:meta])*
        $variant:ident $name:ident($($operand:ident: $class:ident),*) -> $result:ident
        $([$property:ident])? = $formula:expr;
    )*) => {
        /// An arithmetic operation. It works on each component by itself, and never traps.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum AluOp {
            $(
                #[doc = concat!("`", stringify!($name($($operand),*) = $formula), "`\n\n")]
                $(#[$doc])*
                $variant,
            )*
        }

        impl AluOp {
            /// Every operation, in the order of their discriminants.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in text.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name),)* }
            }

            /// The operation with this name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $(stringify!($name) => Some(Self::$variant),)* _ => None }
            }

            /// What its operands are. There are three at most.
            #[inline]
            pub fn operands(self) -> &'static [Class] {
                match self { $(Self::$variant => &[$(Class::$class),*],)* }
            }

            /// What its result is.
            #[inline]
            pub fn result(self) -> Class {
                match self { $(Self::$variant => Class::$result,)* }
            }

            /// Whether its first two operands can be swapped.
            #[inline]
            pub fn is_commutative(self) -> bool {
                match self { $(Self::$variant => stringify!($($property)?) == "commutative",)* }
            }

            /// Computes one component. Operands and result are bit patterns, extended with zeros.
            #[inline(always)]
            #[allow(clippy::unnecessary_cast)]
            pub fn evaluate(self, $e: &Evaluation, operands: [u64; 3]) -> u64 {
                let raw = match self {
                    $(Self::$variant => {
                        let [$($operand,)* ..] = operands;
                        $(let $operand = read!($class, $e, $operand);)*
                        write!($result, $e, $formula)
                    })*
                };
                raw & float::mask($e.result_bits)
            }
        }

        impl Editor<'_> {
            $(emitter!($variant $name($($operand),*) -> $result);)*
        }
    };
}

opcodes! { e;
    Mov mov(a: Any) -> Any = a;
    Bcsel bcsel(condition: Truth, a: Any, b: Any) -> Any = if condition { a } else { b };

    FNeg fneg(a: Signed) -> Signed = a ^ float::sign_bit(e.bits);
    FAbs fabs(a: Signed) -> Signed = a & !float::sign_bit(e.bits);
    /// NaN and -0 become +0.
    FSat fsat(a: Float) -> Float = minimum(maximum(a, 0.0), 1.0);
    FFloor ffloor(a: Float) -> Float = a.floor();
    FCeil fceil(a: Float) -> Float = a.ceil();
    FTrunc ftrunc(a: Float) -> Float = a.trunc();
    FRoundEven fround_even(a: Float) -> Float = a.round_ties_even();
    FFract ffract(a: Float) -> Float = a - a.floor();
    FAdd fadd(a: Float, b: Float) -> Float [commutative] = a + b;
    FSub fsub(a: Float, b: Float) -> Float = a - b;
    FMul fmul(a: Float, b: Float) -> Float [commutative] = a * b;
    /// As [`Target::division`](crate::Target::division) says.
    FDiv fdiv(a: Float, b: Float) -> Float = e.divide(a, b);
    /// NaN loses, and -0 is below +0.
    FMin fmin(a: Float, b: Float) -> Float [commutative] = minimum(a, b);
    /// NaN loses, and +0 is above -0.
    FMax fmax(a: Float, b: Float) -> Float [commutative] = maximum(a, b);
    /// `a * b + c`, rounded once if the target has ffma at this size, and otherwise twice.
    FFma ffma(a: Float, b: Float, c: Float) -> Float [commutative] = e.multiply_add(a, b, c);
    /// GLSL's `mix`, by [`Target::exact_flrp`](crate::Target::exact_flrp).
    FLrp flrp(x: Float, y: Float, t: Float) -> Float = e.interpolate(x, y, t);
    FSqrt fsqrt(a: Float) -> Float = a.sqrt();
    FRcp frcp(a: Float) -> Float = e.reciprocal(a);
    FRsq frsq(a: Float) -> Float = e.inverse_root(a);
    /// This and the next four are computed as [`Target::functions`](crate::Target::functions) says.
    FSin fsin(a: Narrow) -> Narrow = e.function(Self::FSin, [a, a]);
    FCos fcos(a: Narrow) -> Narrow = e.function(Self::FCos, [a, a]);
    FExp2 fexp2(a: Narrow) -> Narrow = e.function(Self::FExp2, [a, a]);
    FLog2 flog2(a: Narrow) -> Narrow = e.function(Self::FLog2, [a, a]);
    FPow fpow(a: Narrow, b: Narrow) -> Narrow = e.function(Self::FPow, [a, b]);
    Ldexp ldexp(a: Float, exponent: Word) -> Float = float::ldexp(a, exponent);
    /// Zero, infinity and NaN stay as they are.
    FrexpSig frexp_sig(a: Float) -> Float = frexp(a).0;
    /// 0 for zero, infinity and NaN.
    FrexpExp frexp_exp(a: Float) -> Word = frexp(a).1;

    FLt flt(a: Float, b: Float) -> Truth = a < b;
    FGe fge(a: Float, b: Float) -> Truth = a >= b;
    FEq feq(a: Float, b: Float) -> Truth [commutative] = a == b;
    /// True if either is NaN.
    FNeu fneu(a: Float, b: Float) -> Truth [commutative] = a != b;
    ILt ilt(a: Int, b: Int) -> Truth = a < b;
    IGe ige(a: Int, b: Int) -> Truth = a >= b;
    ULt ult(a: Uint, b: Uint) -> Truth = a < b;
    UGe uge(a: Uint, b: Uint) -> Truth = a >= b;
    IEq ieq(a: Any, b: Any) -> Truth [commutative] = a == b;
    INe ine(a: Any, b: Any) -> Truth [commutative] = a != b;

    INeg ineg(a: Int) -> Int = a.wrapping_neg();
    IAbs iabs(a: Int) -> Int = a.wrapping_abs();
    IAdd iadd(a: Int, b: Int) -> Int [commutative] = a.wrapping_add(b);
    ISub isub(a: Int, b: Int) -> Int = a.wrapping_sub(b);
    IMul imul(a: Int, b: Int) -> Int [commutative] = a.wrapping_mul(b);
    IMulHigh imul_high(a: Int, b: Int) -> Int [commutative] = (i128::from(a) * i128::from(b)) >> e.bits;
    UMulHigh umul_high(a: Uint, b: Uint) -> Uint [commutative] = (u128::from(a) * u128::from(b)) >> e.bits;
    IDiv idiv(a: Int, b: Int) -> Int = if b == 0 { -1 } else { a.wrapping_div(b) };
    UDiv udiv(a: Uint, b: Uint) -> Uint = a.checked_div(b).unwrap_or(u64::MAX);
    /// It has the sign of `a`.
    IRem irem(a: Int, b: Int) -> Int = if b == 0 { a } else { a.wrapping_rem(b) };
    UMod umod(a: Uint, b: Uint) -> Uint = a.checked_rem(b).unwrap_or(a);
    IMin imin(a: Int, b: Int) -> Int [commutative] = a.min(b);
    IMax imax(a: Int, b: Int) -> Int [commutative] = a.max(b);
    UMin umin(a: Uint, b: Uint) -> Uint [commutative] = a.min(b);
    UMax umax(a: Uint, b: Uint) -> Uint [commutative] = a.max(b);

    INot inot(a: Any) -> Any = !a;
    IAnd iand(a: Any, b: Any) -> Any [commutative] = a & b;
    IOr ior(a: Any, b: Any) -> Any [commutative] = a | b;
    IXor ixor(a: Any, b: Any) -> Any [commutative] = a ^ b;
    /// Every shift takes its count modulo the size.
    IShl ishl(a: Int, count: Word) -> Int = a << e.shift(count);
    IShr ishr(a: Int, count: Word) -> Int = a >> e.shift(count);
    UShr ushr(a: Uint, count: Word) -> Uint = a >> e.shift(count);
    BitCount bit_count(a: Word) -> Word = a.count_ones();
    BitfieldReverse bitfield_reverse(a: Word) -> Word = a.reverse_bits();
    FindLsb find_lsb(a: Word) -> Word = if a == 0 { -1 } else { a.trailing_zeros() as i32 };
    UFindMsb ufind_msb(a: Word) -> Word = 31 - a.leading_zeros() as i32;
    IFindMsb ifind_msb(a: Word) -> Word = 31 - (a ^ (a >> 31)).leading_zeros() as i32;

    /// To nearest, ties to even.
    F2F f2f(a: Float) -> NewFloat = a;
    /// Towards zero. It saturates, and NaN becomes 0.
    F2I f2i(a: Float) -> NewInt = e.saturate_signed(a as i64);
    /// Towards zero. It saturates, and NaN becomes 0.
    F2U f2u(a: Float) -> NewInt = (a as u64).min(float::mask(e.result_bits));
    I2F i2f(a: Int) -> NewFloat = e.integer_to_float(a.into());
    U2F u2f(a: Uint) -> NewFloat = e.integer_to_float(a.into());
    I2I i2i(a: Int) -> NewInt = a;
    U2U u2u(a: Uint) -> NewInt = a;
    B2F b2f(a: Truth) -> NewFloat = f64::from(a);
    B2I b2i(a: Truth) -> NewInt = u64::from(a);
    Pack64 pack_64(low: Word, high: Word) -> Long = u64::from(low as u32) | (high as u64) << 32;
    Unpack64Low unpack_64_low(a: Long) -> Word = a;
    Unpack64High unpack_64_high(a: Long) -> Word = a >> 32;
}

impl AluOp {
    /// The operand whose size is the operation's main size.
    #[inline]
    pub fn sizing_operand(self) -> usize {
        usize::from(self == Self::Bcsel)
    }

    /// Whether it compares two operands.
    #[inline]
    pub fn is_comparison(self) -> bool {
        self.result() == Class::Truth
    }

    /// Whether it reads or writes a float, so that [`Freedoms`](crate::Freedoms) apply to it.
    #[inline]
    pub fn is_float(self) -> bool {
        self.result().is_float() || self.operands()[0].is_float()
    }
}

impl std::fmt::Display for AluOp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}
