//! Operations outside their defined domains, which may give any value.

use nir_builtins::{Formula, Term};
use nir_core::{AluOp, Base, float};

use super::operation::{Operation, What};
use super::rewriter::{Rewriter, filled, is_finite, is_nan};
use crate::Rule;

/// The rules that can make an operation undefined.
pub(super) fn rules(r: &Rewriter, operation: &Operation) -> &'static [Rule] {
    use Formula::*;
    let (version, es) = {
        let b = r.b();
        (b.info().version, b.info().es)
    };
    let has_infinities = version == 0 || version >= if es { 300 } else { 410 };
    match &operation.what {
        What::Call(call) => match call.formula {
            Asin | Acos => &[Rule::Arcsine],
            Atan2 => &[Rule::Arctangent],
            Acosh => &[Rule::Acosh],
            Atanh => &[Rule::Atanh],
            Tanh => &[Rule::TanhOverflow],
            Pow => &[Rule::PowNegative, Rule::PowZero],
            Log | Log2 => &[Rule::Logarithm],
            Sqrt => &[Rule::SquareRoot],
            InverseSqrt => &[Rule::InverseRoot],
            Clamp | NumberClamp => &[Rule::Clamp],
            SmoothStep => &[Rule::SmoothStep],
            Frexp => &[Rule::Frexp],
            Ldexp => &[Rule::Ldexp],
            AsFloat | PackDouble => &[Rule::NanBits],
            Normalize => &[Rule::Normalize],
            Inverse => &[Rule::Inverse],
            BitfieldExtract | BitfieldInsert => &[Rule::Bitfield],
            Component | WithComponent => &[Rule::Index],
            _ => &[],
        },
        What::Operator(op) => match op {
            AluOp::FDiv if operation.is_relaxed || !has_infinities => &[Rule::FloatDivision],
            AluOp::IDiv | AluOp::UDiv | AluOp::UMod => &[Rule::IntegerDivision],
            AluOp::IRem => &[Rule::IntegerDivision, Rule::Remainder],
            AluOp::IShl | AluOp::IShr | AluOp::UShr => &[Rule::Shift],
            AluOp::F2I | AluOp::F2U => &[Rule::Conversion],
            _ => &[],
        },
        What::Inner(_) => &[],
    }
}

fn below<'m>(x: Term<'m>, bound: f64) -> Term<'m> {
    x.less(x.like(bound))
}

fn above<'m>(x: Term<'m>, bound: f64) -> Term<'m> {
    x.like(bound).less(x)
}

fn at_most<'m>(x: Term<'m>, bound: f64) -> Term<'m> {
    x.like(bound).at_least(x)
}

fn is<'m>(x: Term<'m>, value: f64) -> Term<'m> {
    x.equals(x.like(value))
}

/// For each component of a result, or for all, whether one of the operation's rules applies.
pub(super) fn applies<'m>(
    r: &Rewriter,
    rule: Rule,
    operands: &[Term<'m>],
    result: Term<'m>,
) -> Term<'m> {
    let (x, y) = (operands[0], operands[operands.len().min(2) - 1]);
    let bits = f64::from(x.scalar.bits);
    match rule {
        Rule::Arcsine => above(x.abs(), 1.0),
        Rule::Arctangent => is(x, 0.0) & is(y, 0.0),
        Rule::Acosh => below(x, 1.0),
        Rule::Atanh => x.abs().at_least(x.like(1.0)),
        Rule::TanhOverflow => {
            let largest_exponent = f64::from(float::exponent_bias(x.scalar.bits) + 1);
            above(x.abs(), largest_exponent * std::f64::consts::LN_2)
        }
        Rule::PowNegative | Rule::SquareRoot => below(x, 0.0),
        Rule::PowZero => is(x, 0.0) & at_most(y, 0.0),
        Rule::Logarithm | Rule::InverseRoot => at_most(x, 0.0),
        Rule::Clamp => operands[2].less(y),
        Rule::SmoothStep => x.at_least(y),
        Rule::Frexp => !is_finite(x),
        Rule::Ldexp => {
            let largest_exponent = f64::from(float::exponent_bias(x.scalar.bits) + 1);
            above(y, largest_exponent) | (is_finite(x) & !is_finite(result))
        }
        Rule::NanBits => {
            let is_es = r.b().info().es;
            match is_es || result.scalar.bits == 64 {
                true => !is_finite(result),
                false => is_nan(result),
            }
        }
        Rule::Normalize => is(x, 0.0).reduce(|a, b| a & b),
        Rule::Inverse => is(Formula::Determinant.apply(&[operands])[0], 0.0),
        Rule::Bitfield => {
            let [offset, count] =
                [2, 1].map(|back| operands[operands.len() - back].read_as(Base::Uint));
            above(offset, bits) | above(count, bits) | above(offset + count, bits)
        }
        Rule::Index => !below(y.read_as(Base::Uint), x.count().into()),
        Rule::FloatDivision => is(y, 0.0),
        Rule::IntegerDivision if x.scalar.base == Base::Int => {
            is(y, 0.0) | (is(y, -1.0) & is(x, -(bits - 1.0).exp2()))
        }
        Rule::IntegerDivision => is(y, 0.0),
        Rule::Remainder => below(x, 0.0) | below(y, 0.0),
        Rule::Shift => !below(y.read_as(Base::Uint), bits),
        // The fraction is dropped first, so -0.5 fits an unsigned type. A NaN has a rule of its own.
        Rule::Conversion => {
            let is_signed = result.scalar.base == Base::Int;
            let end = f64::from(result.scalar.bits - u8::from(is_signed)).exp2();
            let is_low = if is_signed {
                below(x, -end)
            } else {
                at_most(x, -1.0)
            };
            is_low | x.at_least(x.like(end))
        }
        _ => unreachable!("{rule} is no rule of a domain"),
    }
}

pub(super) fn rewrite(r: &Rewriter, operation: &Operation) {
    for &rule in rules(r, operation) {
        if let Some(fill) = r.fill(rule, operation.inst) {
            operation.vary(r, rule, |operands, result| {
                applies(r, rule, operands, result).select(filled(result, fill), result)
            });
        }
    }
}
