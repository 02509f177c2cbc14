//! The table of built-in functions whose results depend only on their operands.

use std::f64::consts::PI;

use nir_core::AluOp::{self, *};
use nir_core::methods::{self, Degrees, Grouping, Modulo};
use nir_core::{Base, Scalar, float};

use crate::departure::Outcome;
use crate::trigonometry::{self, exp, log};
use crate::undefined::{argument, extremum};
use crate::{Term, Terms, bits, by_method, matrix};

/// An operand in brackets is a matrix, and any other a vector.
macro_rules! operand {
    ([$name:ident], $terms:expr) => {
        let $name = $terms;
    };
    ($name:ident, $terms:expr) => {
        let $name = $terms[0];
    };
}

macro_rules! formulas {
    ($($variant:ident($($operand:tt),*) = $body:expr;)*) => {
        /// A built-in function. It works on whichever scalar types make sense for it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Formula {
            $(#[doc = concat!("`", stringify!($variant($($operand),*)), "`")] $variant,)*
        }

        impl Formula {
            /// Gives the result's vectors, and then those of the output parameters.
            ///
            /// # Panics
            /// The operands must have types that the shading language allows for this function.
            pub fn apply<'m>(self, operands: &[&[Term<'m>]]) -> Terms<'m> {
                operands[0][0].machine.call(self, operands)
            }

            pub(crate) fn expand<'m>(self, operands: &[&[Term<'m>]]) -> Terms<'m> {
                let mut operands = operands.iter().copied();
                match self {
                    $(Self::$variant => {
                        $(operand!($operand, operands.next().expect("each operand is given"));)*
                        Outcome::into_terms($body)
                    })*
                }
            }
        }
    };
}

formulas! {
    Radians(x) = x * (PI / 180.0);
    Degrees(x) = degrees(x);
    Sin(x) = x.apply(FSin, &[]);
    Cos(x) = x.apply(FCos, &[]);
    Tan(x) = x.apply(FSin, &[]) / x.apply(FCos, &[]);
    Asin(x) = trigonometry::asin(x);
    Acos(x) = trigonometry::acos(x);
    Atan(x) = trigonometry::atan(x);
    Atan2(y, x) = trigonometry::atan2(y, x);
    Sinh(x) = trigonometry::hyperbolic(x, |_, x| (exp(x) - exp(-x)) * 0.5);
    Cosh(x) = trigonometry::hyperbolic(x, |_, x| (exp(x) + exp(-x)) * 0.5);
    Tanh(x) = trigonometry::hyperbolic(x, trigonometry::tanh);
    Asinh(x) = trigonometry::hyperbolic(x, trigonometry::asinh);
    Acosh(x) = trigonometry::hyperbolic(x, trigonometry::acosh);
    Atanh(x) = trigonometry::hyperbolic(x, |_, x| log((1.0 + x) / (1.0 - x)) * 0.5);

    Pow(x, y) = by_method!(x, undefined.pow_of_negative, |method| argument(method, x)).apply(FPow, &[y]);
    Exp(x) = exp(x);
    Log(x) = log(x);
    Exp2(x) = x.exp2();
    Log2(x) = x.log2();
    Sqrt(x) = radicand(x).sqrt();
    InverseSqrt(x) = radicand(x).apply(FRsq, &[]);

    Abs(x) = x.apply(if x.scalar.base == Base::Float { FAbs } else { IAbs }, &[]);
    Sign(x) = sign(x);
    Floor(x) = x.floor();
    Ceil(x) = x.apply(FCeil, &[]);
    Trunc(x) = x.apply(FTrunc, &[]);
    Round(x) = x.apply(FRoundEven, &[]);
    RoundEven(x) = x.apply(FRoundEven, &[]);
    Fract(x) = fract(x);
    Mod(x, y) = modulo(x, y);
    Modf(x) = modf(x);
    Min(x, y) = extremum(x, y, false);
    Max(x, y) = extremum(x, y, true);
    NumberMin(x, y) = x.min(y).protected();
    NumberMax(x, y) = x.max(y).protected();
    NumberClamp(x, low, high) = x.max(low).protected().min(high).protected();
    Min3(x, y, z) = x.min(y).min(z);
    Max3(x, y, z) = x.max(y).max(z);
    Mid3(x, y, z) = x.min(y).max(x.max(y).min(z));
    Clamp(x, low, high) = extremum(extremum(x, low, true), high, false);
    Mix(x, y, t) = x.apply(FLrp, &[y, t]);
    Choose(x, y, second) = second.select(y, x);
    Step(edge, x) = x.at_least(edge).convert(x.scalar);
    SmoothStep(from, to, x) = smooth_step(((x - from) / (to - from)).saturate());
    IsNan(x) = x.differs(x).protected();
    IsInf(x) = x.abs().protected().equals(x.like(f64::INFINITY)).protected();
    Fma(a, b, c) = a.apply(FFma, &[b, c]);
    Frexp(x) = [x.apply(FrexpSig, &[]), x.apply_to(FrexpExp, &[], Scalar::I32)];
    Ldexp(x, exponent) = ldexp(x, exponent.convert(Scalar::I32));

    AsInt(x) = x.read_as(Base::Int);
    AsUint(x) = x.read_as(Base::Uint);
    AsFloat(x) = x.read_as(Base::Float);
    PackUnorm(x) = bits::pack_unsigned(x);
    PackSnorm(x) = bits::pack_signed(x);
    PackHalves(x) = bits::pack_halves(x);
    PackDouble(x) = x.at(0).apply_to(Pack64, &[x.at(1)], Scalar::F64);
    UnpackUnorm2(x) = bits::unpack_unsigned(x, 2);
    UnpackUnorm4(x) = bits::unpack_unsigned(x, 4);
    UnpackSnorm2(x) = bits::unpack_signed(x, 2);
    UnpackSnorm4(x) = bits::unpack_signed(x, 4);
    UnpackHalves(x) = bits::unpack_halves(x);
    UnpackHalvesWide(x) = bits::unpack_halves(x).convert(Scalar::F32);
    UnpackDouble(x) = Term::gather([Unpack64Low, Unpack64High].map(|op| x.apply_to(op, &[], Scalar::U32)));

    Length(x) = length(x);
    Distance(x, y) = length(x - y);
    Dot(x, y) = x.dot(y);
    Cross(x, y) = x.swizzle(&[1, 2, 0]) * y.swizzle(&[2, 0, 1]) - y.swizzle(&[1, 2, 0]) * x.swizzle(&[2, 0, 1]);
    Normalize(x) = if x.count() == 1 { sign(x) } else { normalize(x) };
    FaceForward(normal, incident, reference) = reference.dot(incident).less(normal.like(0.0)).select(normal, -normal);
    Reflect(incident, normal) = incident - 2.0 * normal.dot(incident) * normal;
    Refract(incident, normal, eta) = refract(incident, normal, eta.convert(normal.scalar));

    ComponentProduct([x], [y]) = x.iter().zip(y).map(|(&x, &y)| x * y).collect::<Terms>();
    OuterProduct(column, row) = row.components().map(|weight| column * weight).collect::<Terms>();
    Transpose([x]) = matrix::transpose(x);
    Determinant([x]) = matrix::determinant(x);
    Inverse([x]) = matrix::inverse(x);

    Component(x, index) = x.extract(index);
    WithComponent(x, index, new) = index.equals(index.words(&[0, 1, 2, 3][..x.count().into()])).select(new, x);
    Less(x, y) = x.less(y);
    LessEqual(x, y) = y.at_least(x);
    Greater(x, y) = y.less(x);
    GreaterEqual(x, y) = x.at_least(y);
    Equal(x, y) = x.equals(y);
    NotEqual(x, y) = x.differs(y);
    Any(x) = x.reduce(|a, b| a | b);
    All(x) = x.reduce(|a, b| a & b);
    Not(x) = !x;

    AddCarry(x, y) = { let sum = x + y; [sum, sum.less(x).convert(x.scalar)] };
    SubtractBorrow(x, y) = [x - y, x.less(y).convert(x.scalar)];
    MultiplyExtended(x, y) = [x.apply(if x.scalar.base == Base::Int { IMulHigh } else { UMulHigh }, &[y]), x * y];
    BitfieldExtract(x, offset, count) = bits::extract(x, offset, count);
    BitfieldInsert(base, field, offset, count) = bits::insert(base, field, offset, count);
    BitfieldReverse(x) = x.apply(AluOp::BitfieldReverse, &[]);
    BitCount(x) = bits::count(x);
    FindLsb(x) = bits::lowest(x);
    FindMsb(x) = bits::highest(x);
    Join(x) = bits::concatenate(x);
    Split8(x) = bits::split(x, 8);
    Split16(x) = bits::split(x, 16);
    Split32(x) = bits::split(x, 32);
}

fn degrees(x: Term) -> Term {
    by_method!(x, expansions.degrees, |method| match method {
        Degrees::Nearest => x * (180.0 / PI),
        Degrees::RoundedPi => x * (180.0 / f64::from(std::f32::consts::PI)),
    })
}

/// Both parts have the sign of `x`, even a fraction of zero. That of an infinity is zero.
fn modf(x: Term) -> [Term; 2] {
    let (whole, bits) = (x.apply(FTrunc, &[]), x.read_as(Base::Uint));
    let magnitude = x.equals(whole).select(x.like(0.0), (x - whole).abs());
    let sign = bits & Term::constant(x.machine, bits.scalar, &[float::sign_bit(x.scalar.bits)]);
    [
        (magnitude.read_as(Base::Uint) | sign).read_as(Base::Float),
        whole,
    ]
}

fn radicand(x: Term) -> Term {
    by_method!(x, undefined.root_of_negative, |method| argument(method, x))
}

fn fract(x: Term) -> Term {
    let (part, bits) = (x.apply(FFract, &[]), x.scalar.bits);
    by_method!(x, expansions.fract, |method| match method {
        methods::Fract::Difference => part,
        methods::Fract::BelowOne => {
            let below_one = x.like(float::decode(float::encode(1.0, bits) - 1, bits));
            part.at_least(below_one).protected().select(below_one, part)
        }
    })
}

fn modulo<'m>(x: Term<'m>, y: Term<'m>) -> Term<'m> {
    by_method!(x, expansions.modulo, |method| match method {
        Modulo::Floor => x - y * (x / y).floor(),
        Modulo::Fract => y * fract(x / y),
    })
}

/// `a * a * b`.
fn square_times<'m>(grouping: Grouping, a: Term<'m>, b: impl Fn() -> Term<'m>) -> Term<'m> {
    match grouping {
        Grouping::Left => a * a * b(),
        Grouping::Right => a * (a * b()),
    }
}

fn smooth_step(t: Term) -> Term {
    by_method!(t, expansions.smoothstep, |grouping| square_times(
        grouping,
        t,
        || 3.0 - 2.0 * t
    ))
}

fn normalize(x: Term) -> Term {
    by_method!(x, expansions.normalize, |method| match method {
        methods::Normalize::InverseRoot => x * x.dot(x).apply(FRsq, &[]),
        methods::Normalize::Divide => x / length(x),
    })
}

pub(crate) fn sign(x: Term) -> Term {
    let zero = x.like(0.0);
    match x.scalar.base {
        Base::Float => zero.less(x).convert(x.scalar) - x.less(zero).convert(x.scalar),
        _ => x.max(x.like(-1.0)).min(x.like(1.0)),
    }
}

/// GLSL lets a 32-bit result that is subnormal become zero, and programs count on GPUs doing so.
fn ldexp<'m>(x: Term<'m>, exponent: Term<'m>) -> Term<'m> {
    let scaled = x.apply(AluOp::Ldexp, &[exponent]);
    if x.scalar.bits != 32 {
        return scaled;
    }
    let is_normal = scaled.abs().at_least(x.like(f32::MIN_POSITIVE.into()));
    (scaled * is_normal.convert(x.scalar)).protected()
}

fn length(x: Term) -> Term {
    if x.count() == 1 {
        x.abs()
    } else {
        x.dot(x).sqrt()
    }
}

fn refract<'m>(incident: Term<'m>, normal: Term<'m>, eta: Term<'m>) -> Term<'m> {
    let (cosine, zero) = (normal.dot(incident), eta.like(0.0));
    let k = 1.0
        - by_method!(eta, expansions.refract, |grouping| square_times(
            grouping,
            eta,
            || 1.0 - cosine * cosine
        ));
    k.less(zero)
        .select(zero, eta * incident - (eta * cosine + k.sqrt()) * normal)
}
