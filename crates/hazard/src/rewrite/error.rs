//! Pushes results within their permitted error.
//!
//! A push depends only on the operands, so the GPU stays repeatable. It leaves room for the error
//! that the reference itself has, and leaves alone the results that GPUs get exactly.

use std::f64::consts::PI;

use nir_builtins::{Formula, Term};
use nir_core::{AluOp, Base, Scalar, float};

use super::narrow::LARGEST_HALF;
use super::operation::{Operation, What};
use super::rewriter::{Rewriter, is_nan};
use crate::Rule;
use crate::plan::{Push, Way};

/// 1 or -1, for each component of `x`, as a float of its size.
pub(super) fn direction<'m>(push: Push, x: Term<'m>, others: &[Term<'m>]) -> Term<'m> {
    let Push::Seeded(seed) = push else {
        return x.like(if push == Push::Up { 1.0 } else { -1.0 });
    };
    let mix = |hash: Term<'m>, operand: &Term<'m>| {
        let bits = operand.convert(Scalar::F32).read_as(Base::Uint);
        let product = (hash ^ bits) * f64::from(0x9e37_79b1_u32);
        product ^ (product >> 15.0)
    };
    let start = x.words(&[seed.wrapping_mul(0x632b_e5ab).into()]);
    let hash = [x].iter().chain(others).fold(start, mix) * f64::from(0x85eb_ca6b_u32);
    let hash = hash.read_as(Base::Int);
    hash.less(hash.like(0.0)).select(x.like(-1.0), x.like(1.0))
}

/// Moves a magnitude by between half of `ulps` and all of them.
pub(super) fn by_ulps<'m>(x: Term<'m>, ulps: Term<'m>) -> Term<'m> {
    let half_epsilon = float::power_of_two(-1 - float::mantissa_bits(x.scalar.bits) as i32);
    x * (1.0 + ulps * half_epsilon)
}

fn is_power_of_two(x: Term) -> Term {
    let shift = f64::from(x.scalar.bits) - f64::from(float::mantissa_bits(x.scalar.bits));
    let mantissa = x.read_as(Base::Uint) << x.words(&[shift as u64]);
    mantissa.equals(mantissa.like(0.0))
}

/// Whether `a * b` is exactly `product`.
fn is_product<'m>(a: Term<'m>, b: Term<'m>, product: Term<'m>) -> Term<'m> {
    a.apply(AluOp::FFma, &[b, -product]).equals(a.like(0.0))
}

fn exponential<'m>(x: Term<'m>, result: Term<'m>, sign: Term<'m>, exact: Term<'m>) -> Term<'m> {
    let ulps = 2.0 + 1.5 * x.abs().min(x.like(150.0));
    exact.select(result, by_ulps(result, sign * ulps))
}

fn logarithm<'m>(x: Term<'m>, result: Term<'m>, sign: Term<'m>, exact: Term<'m>) -> Term<'m> {
    let absolute = float::power_of_two(if x.scalar.bits == 16 { -8 } else { -22 });
    let is_near_one = x.at_least(x.like(0.5)) & x.like(2.0).at_least(x);
    let pushed = is_near_one.select(result + sign * absolute, by_ulps(result, sign * 2.0));
    exact.select(result, pushed)
}

fn exp2<'m>(x: Term<'m>, sign: Term<'m>) -> Term<'m> {
    exponential(x, x.exp2(), sign, x.floor().equals(x))
}

fn log2<'m>(x: Term<'m>, sign: Term<'m>) -> Term<'m> {
    logarithm(x, x.log2(), sign, is_power_of_two(x))
}

/// Past [-pi, pi], the argument is also off by what reducing it at its own size costs. The result
/// stays within [-1, 1], and the sine stays odd.
fn sine<'m>(op: AluOp, x: Term<'m>, sign: Term<'m>) -> Term<'m> {
    let bound = float::power_of_two(if x.scalar.bits == 16 { -7 } else { -11 });
    let argument = x.like(PI).less(x.abs()).select(by_ulps(x, sign * 2.0), x);
    let is_mirrored = x.less(x.like(if op == AluOp::FSin {
        0.0
    } else {
        f64::NEG_INFINITY
    }));
    let result = argument.apply(op, &[]);
    let pushed = result + is_mirrored.select(-sign, sign) * (0.99 * bound);
    let is_kept = x.equals(x.like(0.0)) | is_nan(result);
    is_kept.select(result, pushed.min(x.like(1.0)).max(x.like(-1.0)))
}

fn rule(what: &What) -> Option<Rule> {
    Some(match what {
        What::Operator(op) | What::Inner(op) => match op {
            AluOp::FDiv => Rule::Division,
            AluOp::FSqrt | AluOp::FRsq => Rule::Root,
            AluOp::FExp2 => Rule::Exponential,
            AluOp::FLog2 => Rule::LogError,
            AluOp::FPow => Rule::PowError,
            AluOp::FSin | AluOp::FCos => Rule::Sine,
            _ => return None,
        },
        What::Call(call) => match call.formula {
            Formula::Exp => Rule::Exponential,
            Formula::Log => Rule::LogError,
            Formula::Asin | Formula::Acos | Formula::Atan | Formula::Atan2 => Rule::ArcError,
            Formula::Round => Rule::Tie,
            _ => return None,
        },
    })
}

fn pushed<'m>(what: &What, push: Push, operands: &[Term<'m>], result: Term<'m>) -> Term<'m> {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    // An error of `exp(x)` says nothing about that of `exp(-x)`. The other functions are symmetric.
    let key = if rule(what) == Some(Rule::Exponential) {
        x
    } else {
        x.abs()
    };
    let sign = direction(push, key, &operands[1..]);
    let unless = |exact: Term<'m>, ulps: f64| exact.select(result, by_ulps(result, sign * ulps));
    match *what {
        What::Operator(op) | What::Inner(op) => match op {
            AluOp::FDiv => unless(is_product(result, y, x), 2.0),
            AluOp::FSqrt => unless(is_product(result, result, x), 2.0),
            AluOp::FRsq => unless(is_power_of_two(x) & is_power_of_two(result), 2.0),
            AluOp::FExp2 => exp2(x, sign),
            AluOp::FLog2 => log2(x, sign),
            AluOp::FPow => exp2(y * log2(x, sign), sign),
            _ => sine(op, x, sign),
        },
        What::Call(ref call) => match call.formula {
            Formula::Exp => exponential(x, result, sign, x.equals(x.like(0.0))),
            Formula::Log => logarithm(x, result, sign, x.equals(x.like(1.0))),
            Formula::Round => {
                let is_tie = (x - x.floor()).equals(x.like(0.5));
                is_tie.select(x + sign * 0.5, result)
            }
            _ => by_ulps(
                result,
                sign * if x.scalar.bits == 16 { 4.0 } else { 4080.0 },
            ),
        },
    }
}

pub(super) fn rewrite(r: &Rewriter, operation: &Operation) {
    let (what, inst) = (&operation.what, operation.inst);
    if let Some(rule) = rule(what)
        && let Some(Way::Push(push)) = r.way(rule, inst)
    {
        operation.vary(r, rule, |operands, result| {
            pushed(what, push, operands, result)
        });
    }
    let What::Call(call) = what else { return };
    match call.formula {
        Formula::PackHalves
            if call.operands[0].scalar == Scalar::F32
                && r.way(Rule::HalfRounding, inst).is_some() =>
        {
            operation.vary(r, Rule::HalfRounding, |operands, _| {
                // Past the largest half, a GPU that truncates may still give an infinity.
                let (x, mask) = (operands[0], f64::from(0xffff_e000_u32));
                let truncated = (x.read_as(Base::Uint) & mask).read_as(Base::Float);
                let is_in_range = x.abs().less(x.like(LARGEST_HALF));
                Formula::PackHalves.apply(&[&[is_in_range.select(truncated, x)]])[0]
            });
        }
        Formula::Fract | Formula::Mod if r.is_silenced(inst) => {
            operation.vary(r, Rule::Rewrite, |operands, result| {
                operands.get(1).copied().unwrap_or(result.like(1.0)) * 0.375
            });
        }
        _ => {}
    }
}
