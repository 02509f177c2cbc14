//! The common 32-bit operations over whole rows, in loops that the host's compiler vectorizes.
//! Each is still the opcode table's evaluator, with all but the operands known beforehand.

use nir_core::{AluOp, Class, Division, Evaluation, Functions, Target, float};
use sim_runtime::{LANES, Row};

use crate::units::{Arithmetic, Unit};

/// Computes every lane of `result`, or tells that the unit must go lane by lane.
#[inline(always)]
pub fn over_rows(unit: &Unit, target: &Target, sources: &mut [Row], result: &mut Row) -> bool {
    let &Unit::Alu(Arithmetic {
        op,
        bits,
        result_bits,
        saturate,
    }) = unit
    else {
        return false;
    };
    // A boolean is a whole word of ones, so logic on it is the 32-bit operation.
    if !bits
        .iter()
        .chain([&result_bits])
        .all(|bits| matches!(bits, 0 | 1 | 32))
    {
        return false;
    }
    if !has_standard_method(op, target) {
        return false;
    }
    let flushes = |class: Class| {
        target.float32.flush_subnormals && class.is_float() && class != Class::Signed
    };
    for (row, &class) in sources.iter_mut().zip(op.operands()) {
        if flushes(class) {
            flush(row);
        }
    }
    macro_rules! dispatch {
        ($($name:ident)*) => {
            match op {
                $(AluOp::$name => for lane in 0..LANES {
                    result.0[lane] = evaluate(AluOp::$name, [sources[0].0[lane], sources[1].0[lane], sources[2].0[lane]]);
                },)*
                _ => return false,
            }
        };
    }
    // None of these rounds twice, so flushing before and after is all that a target changes.
    dispatch!(
        Bcsel FNeg FAbs FSat FFloor FCeil FTrunc FRoundEven FFract FAdd FSub FMul FDiv FMin FMax FFma
        FSqrt FRcp FRsq FSin FCos FExp2 FLog2 FPow FLt FGe FEq FNeu ILt IGe ULt UGe IEq INe INeg IAbs
        IAdd ISub IMul IMin IMax UMin UMax INot IAnd IOr IXor IShl IShr UShr F2I F2U I2F U2F B2F B2I
    );
    if flushes(op.result()) {
        flush(result);
    }
    if saturate {
        for word in &mut result.0 {
            *word = evaluate(AluOp::FSat, [*word, 0, 0]);
        }
    }
    true
}

#[inline(always)]
fn has_standard_method(op: AluOp, target: &Target) -> bool {
    use AluOp::*;
    !matches!(op, FRcp | FRsq | FSin | FCos | FExp2 | FLog2 | FPow)
        || (target.functions == Functions::STANDARD && target.division != Division::Interpolated)
}

#[inline(always)]
fn evaluate(op: AluOp, [a, b, c]: [u32; 3]) -> u32 {
    let evaluation = Evaluation {
        target: &Target::IEEE,
        bits: 32,
        result_bits: 32,
    };
    op.evaluate(&evaluation, [a.into(), b.into(), c.into()]) as u32
}

#[inline(always)]
fn flush(row: &mut Row) {
    for word in &mut row.0 {
        *word = float::flush((*word).into(), 32) as u32;
    }
}
