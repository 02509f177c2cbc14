//! Computes a transcendental function by the method that a GPU has for it.

use super::{Direct, Machine, drivers, with_float};
use crate::methods::{Exponential, HalfFunctions, Power, Sine};
use crate::{AluOp, Functions, float};

/// `fsin`, `fcos`, `fexp2`, `flog2` or `fpow` of 32-bit operands, for a result of this size. There is
/// none if the method is not a sequence, but calls a library.
#[inline(always)]
pub fn sequence<M: Machine>(
    m: &mut M,
    op: AluOp,
    (functions, bits): (&Functions, u8),
    [x, y]: [M::Value; 2],
) -> Option<M::Value> {
    if bits == 16 && functions.float16 == HalfFunctions::Nearest {
        return None;
    }
    match op {
        AluOp::FSin | AluOp::FCos => sine(m, functions, x, op == AluOp::FCos),
        AluOp::FExp2 => exp2(m, functions, x),
        AluOp::FLog2 => log2(m, functions, x),
        _ => pow(m, functions, x, y),
    }
}

#[inline(always)]
fn sine<M: Machine>(
    m: &mut M,
    functions: &Functions,
    x: M::Value,
    is_cosine: bool,
) -> Option<M::Value> {
    let angle = match functions.sin {
        Sine::Standard => x,
        Sine::Turns => drivers::through_turns(m, x),
        Sine::Cephes => return Some(drivers::cephes_sine(m, functions.steps, x, is_cosine)),
        Sine::SwiftShader => {
            return Some(drivers::swiftshader_sine(m, functions.steps, x, is_cosine));
        }
        Sine::Nearest | Sine::CLibrary => return None,
    };
    Some(if is_cosine {
        super::cos(m, angle)
    } else {
        super::sin(m, angle)
    })
}

#[inline(always)]
fn exp2<M: Machine>(m: &mut M, functions: &Functions, x: M::Value) -> Option<M::Value> {
    match functions.exp2 {
        Exponential::Standard => Some(super::exp2(m, x)),
        Exponential::Llvmpipe => Some(drivers::llvmpipe_exp2(m, functions.steps, x)),
        Exponential::SwiftShader => Some(drivers::swiftshader_exp2(m, x)),
        Exponential::Nearest | Exponential::CLibrary => None,
    }
}

#[inline(always)]
fn log2<M: Machine>(m: &mut M, functions: &Functions, x: M::Value) -> Option<M::Value> {
    match functions.log2 {
        Exponential::Standard => Some(super::log2(m, x)),
        Exponential::Llvmpipe => Some(drivers::llvmpipe_log2(m, functions.steps, x)),
        Exponential::SwiftShader => Some(drivers::swiftshader_log2(m, functions.steps, x)),
        Exponential::Nearest | Exponential::CLibrary => None,
    }
}

#[inline(always)]
fn pow<M: Machine>(m: &mut M, functions: &Functions, x: M::Value, y: M::Value) -> Option<M::Value> {
    if matches!(functions.pow, Power::Nearest | Power::CLibrary) {
        return None;
    }
    let logarithm = log2(m, functions, x)?;
    let product = m.apply(AluOp::FMul, &[y, logarithm]);
    let power = exp2(m, functions, product)?;
    Some(with_special_bases(m, functions.pow, x, power))
}

#[inline(always)]
fn with_special_bases<M: Machine>(
    m: &mut M,
    method: Power,
    x: M::Value,
    power: M::Value,
) -> M::Value {
    if !matches!(method, Power::ZeroAtZero | Power::ZeroAtZeroOrNan) {
        return power;
    }
    let (is_zero, zero) = (with_float(m, AluOp::FEq, x, 0.0), m.constant(0));
    let power = m.apply(AluOp::Bcsel, &[is_zero, zero, power]);
    if method == Power::ZeroAtZero {
        return power;
    }
    let is_number = m.apply(AluOp::FEq, &[x, x]);
    m.apply(AluOp::Bcsel, &[is_number, power, zero])
}

/// The function's value, by any method. It is yet to be rounded to its size.
#[inline(never)]
pub(in crate::alu) fn compute(op: AluOp, how: (&Functions, u8), operands: [f64; 2]) -> f64 {
    let words = operands.map(|operand| (operand as f32).to_bits());
    match sequence(&mut Direct, op, how, words) {
        Some(word) => f32::from_bits(word).into(),
        None => by_library(op, how, operands),
    }
}

/// Only the methods named `c-library` use the host's library. `libm` gives the same bits everywhere.
fn by_library(op: AluOp, how @ (functions, bits): (&Functions, u8), [x, y]: [f64; 2]) -> f64 {
    let is_half = bits == 16 && functions.float16 == HalfFunctions::Nearest;
    let on_host = !is_half
        && match op {
            AluOp::FSin | AluOp::FCos => functions.sin == Sine::CLibrary,
            AluOp::FExp2 => functions.exp2 == Exponential::CLibrary,
            AluOp::FLog2 => functions.log2 == Exponential::CLibrary,
            _ => functions.pow == Power::CLibrary,
        };
    let single = x as f32;
    let value = match op {
        AluOp::FSin if on_host => single.sin(),
        AluOp::FCos if on_host => single.cos(),
        AluOp::FExp2 if on_host => single.exp2(),
        AluOp::FLog2 if on_host => single.ln() * std::f32::consts::LOG2_E,
        AluOp::FSin => libm::sin(x) as f32,
        AluOp::FCos => libm::cos(x) as f32,
        AluOp::FExp2 => libm::exp2(x) as f32,
        AluOp::FLog2 => libm::log2(x) as f32,
        _ if on_host => single.powf(y as f32),
        _ if !is_half && functions.pow == Power::Nearest => libm::pow(x, y) as f32,
        _ => {
            let size = if is_half { 16 } else { 32 };
            let round = |value| float::decode(float::encode(value, size), size);
            let logarithm = round(compute(AluOp::FLog2, how, [x; 2]));
            let power = compute(AluOp::FExp2, how, [round(y * logarithm); 2]) as f32;
            let (base, power) = (single.to_bits(), power.to_bits());
            f32::from_bits(with_special_bases(&mut Direct, functions.pow, base, power))
        }
    };
    value.into()
}
