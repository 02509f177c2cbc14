//! Results at the ends of the float range: NaNs, infinities and subnormals.
//!
//! A NaN or an infinity is varied only where it arises, so that this line is the one named.

use nir_builtins::{Formula, Term};
use nir_core::{AluOp, Base, Value, float};

use super::domain;
use super::operation::{Operation, What};
use super::rewriter::{Rewriter, any, filled, is_finite, is_nan};
use crate::Rule;

/// Whether a float result can be anything but one of the operands, or a number that is near one.
fn computes(what: &What) -> bool {
    use Formula::*;
    match what {
        What::Operator(op) => matches!(
            op,
            AluOp::FAdd | AluOp::FSub | AluOp::FMul | AluOp::FDiv | AluOp::F2F
        ),
        What::Inner(_) => false,
        What::Call(call) => {
            let chooses = matches!(
                call.formula,
                Min | Max | Min3 | Max3 | Mid3 | Clamp | Choose | Component | FaceForward
            );
            let chooses = chooses
                || matches!(
                    call.formula,
                    NumberMin | NumberMax | NumberClamp | WithComponent
                );
            let is_simple = matches!(
                call.formula,
                Abs | Sign | Floor | Ceil | Trunc | Round | RoundEven | Step | Transpose | Frexp
            );
            call.results[0].scalar.base == Base::Float && !chooses && !is_simple
        }
    }
}

/// For each component of a result, whether it has `property` and no operand has passed that on.
fn arises<'m>(
    r: &Rewriter,
    operation: &Operation,
    (operands, result): (&[Term<'m>], Term<'m>),
    property: impl Fn(Term<'m>) -> Term<'m>,
) -> Term<'m> {
    let mixes_components = matches!(&operation.what, What::Call(call)
        if matches!(call.formula, Formula::Normalize | Formula::Cross | Formula::Reflect
            | Formula::Refract | Formula::Inverse | Formula::OuterProduct));
    let floats = operands.iter().filter(|own| own.scalar.base == Base::Float);
    let inherited = floats.map(|&operand| match operand.count() == result.count() {
        true if !mixes_components => property(operand),
        _ => any(property(operand)),
    });
    let rules = domain::rules(r, operation).iter();
    let undefined = rules.map(|&rule| domain::applies(r, rule, operands, result));
    let excuses: Vec<Term> = inherited.chain(undefined).collect();
    (excuses.into_iter()).fold(property(result), |arises, excuse| arises & !excuse)
}

pub(super) fn largest(x: Term) -> f64 {
    float::decode(float::exponent_mask(x.scalar.bits) - 1, x.scalar.bits)
}

/// Magnitudes below `least` become zeros of the same sign.
pub(super) fn flushed_below(x: Term, least: f64) -> Term {
    x.abs().less(x.like(least)).select(x * 0.0, x)
}

/// Whether the shader has left it to the GPU what the subnormals of a value's size do.
pub(super) fn may_flush(r: &Rewriter, value: Value) -> bool {
    let b = r.b();
    !b.info().keep_subnormals.contains(&b[value].shape.bits)
}

pub(super) fn flushed(x: Term) -> Term {
    let bits = x.scalar.bits;
    flushed_below(x, float::decode(1 << float::mantissa_bits(bits), bits))
}

pub(super) fn rewrite(r: &Rewriter, operation: &Operation) {
    let is_inner_product = matches!(operation.what, What::Inner(AluOp::FMul));
    if !computes(&operation.what) && !is_inner_product {
        return;
    }
    if may_flush(r, operation.inst) && r.way(Rule::Subnormal, operation.inst).is_some() {
        operation.vary(r, Rule::Subnormal, |_, result| flushed(result));
    }
    // SPIR-V can demand IEEE 754's NaNs, which `precise` does not.
    let is_spirv = r.b().info().version == 0;
    if is_inner_product || (is_spirv && !operation.assumes_finite) {
        return;
    }
    if let Some(fill) = r.fill(Rule::Nan, operation.inst) {
        operation.vary(r, Rule::Nan, |operands, result| {
            arises(r, operation, (operands, result), is_nan).select(filled(result, fill), result)
        });
    }
    let is_cast =
        matches!(&operation.what, What::Call(call) if call.operands[0].scalar.base != Base::Float);
    if operation.assumes_finite && !is_cast && r.fill(Rule::Infinity, operation.inst).is_some() {
        operation.vary(r, Rule::Infinity, |operands, result| {
            let overflows = arises(r, operation, (operands, result), |x| !is_finite(x));
            let bound = result.like(largest(result));
            (overflows & !is_nan(result)).select(result.min(bound).max(-bound), result)
        });
    }
}
