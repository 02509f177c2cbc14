//! The cases that the shading languages leave undefined. Each opcode has one meaning for them, so a
//! GPU that gives another result gets a test for the case beside the opcode.

use nir_core::AluOp::{self, *};
use nir_core::methods::{
    ByZero, Extremum, FloatToInt, FloatToUint, LongShift, Negative, Remainder,
};
use nir_core::{Base, Scalar, Undefined};

use crate::{Term, by_method};

/// The result of `op` on the GPU, given the one that the opcode has.
pub(crate) fn adjust<'m>(op: AluOp, a: Term<'m>, others: &[Term<'m>], plain: Term<'m>) -> Term<'m> {
    macro_rules! by_zero {
        ($key:ident) => {
            by_method!(a, undefined.$key, |method| {
                if method == Undefined::STANDARD.$key {
                    plain
                } else {
                    divided_by_zero(method, a, others[0], plain)
                }
            })
        };
    }
    match op {
        IDiv => by_zero!(int_quotient_by_zero),
        UDiv => by_zero!(uint_quotient_by_zero),
        IRem => by_zero!(int_remainder_by_zero),
        UMod => by_zero!(uint_remainder_by_zero),
        IShl | IShr | UShr => by_method!(a, undefined.long_shift, |method| match method {
            LongShift::Modulo => plain,
            LongShift::Saturate => shifted_out(op, a, others[0].read_as(Base::Uint), plain),
        }),
        F2I if plain.scalar.bits == 32 => {
            by_method!(a, undefined.float_to_int, |method| match method {
                FloatToInt::Saturate => plain,
                FloatToInt::Lowest => or_lowest(a, TWO_TO_31, plain),
            })
        }
        F2U if plain.scalar.bits == 32 => {
            by_method!(a, undefined.float_to_uint, |method| unsigned(
                method, a, plain
            ))
        }
        _ => plain,
    }
}

fn divided_by_zero<'m>(method: ByZero, a: Term<'m>, b: Term<'m>, plain: Term<'m>) -> Term<'m> {
    let result = match method {
        ByZero::AllOnes => a.like(-1.0),
        ByZero::Dividend => a,
        ByZero::Negated => -a,
        ByZero::Zero => a.like(0.0),
    };
    b.equals(b.like(0.0)).select(result, plain)
}

fn shifted_out<'m>(op: AluOp, a: Term<'m>, count: Term<'m>, plain: Term<'m>) -> Term<'m> {
    let size = f64::from(a.scalar.bits);
    let rest = match op {
        IShr => a.plainly(IShr, &[count.like(size - 1.0)], a.scalar),
        _ => a.like(0.0),
    };
    count.less(count.like(size)).select(plain, rest)
}

const TWO_TO_31: f64 = 2_147_483_648.0;

/// `whole` if `x` is below the limit, and otherwise the sign bit.
fn or_lowest<'m>(x: Term<'m>, limit: f64, whole: Term<'m>) -> Term<'m> {
    let fits = x.less(x.like(limit)).protected();
    fits.select(whole, whole.like(-TWO_TO_31))
}

fn unsigned<'m>(method: FloatToUint, x: Term<'m>, plain: Term<'m>) -> Term<'m> {
    if method == FloatToUint::Saturate {
        return plain;
    }
    let too_large = || x.at_least(x.like(2.0 * TWO_TO_31)).protected();
    let signed = || {
        let negative = x.plainly(F2I, &[], Scalar::I32).read_as(Base::Uint);
        or_lowest(
            x,
            2.0 * TWO_TO_31,
            x.less(x.like(0.0)).select(negative, plain),
        )
    };
    match method {
        FloatToUint::Signed => signed(),
        FloatToUint::SignedOrZero => too_large().select(plain.like(0.0), signed()),
        FloatToUint::Zero | FloatToUint::Saturate => too_large().select(plain.like(0.0), plain),
    }
}

/// GLSL's `min`, or with `is_maximum` its `max`.
pub(crate) fn extremum<'m>(x: Term<'m>, y: Term<'m>, is_maximum: bool) -> Term<'m> {
    let plain = || if is_maximum { x.max(y) } else { x.min(y) };
    if x.scalar.base != Base::Float {
        return plain();
    }
    let beats = |a: Term<'m>, b: Term<'m>| if is_maximum { b.less(a) } else { a.less(b) };
    let either = |a: Term<'m>, b| beats(a, b).protected().select(a, b);
    by_method!(x, undefined.min_max_of_nan, |method| match method {
        Extremum::Number => plain(),
        Extremum::First => either(y, x),
        Extremum::Second => either(x, y),
        Extremum::Nan => x.differs(x).protected().select(x, either(x, y)),
    })
}

/// The argument as a function that is not defined below 0 takes it.
pub(crate) fn argument(method: Negative, x: Term) -> Term {
    match method {
        Negative::Kept => x,
        Negative::Absolute => x.abs(),
    }
}

impl Term<'_> {
    /// GLSL's `%`. SPIR-V says which sign it wants.
    pub fn remainder(self, divisor: Self) -> Self {
        if self.scalar.base != Base::Int {
            return self % divisor;
        }
        by_method!(self, undefined.negative_remainder, |method| match method {
            Remainder::DividendSign => self % divisor,
            Remainder::DivisorSign => (self % divisor).with_sign_of_divisor(divisor),
            Remainder::Unsigned => {
                let plain = self.plainly(UMod, &[divisor], self.scalar);
                adjust(IRem, self, &[divisor], plain)
            }
        })
    }

    /// Makes a remainder with the dividend's sign into one with the divisor's.
    pub fn with_sign_of_divisor(self, divisor: Self) -> Self {
        let zero = divisor.like(0.0);
        (self.differs(zero) & (self ^ divisor).less(zero)).select(self + divisor, self)
    }
}
