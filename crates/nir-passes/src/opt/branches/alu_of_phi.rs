//! Moves arithmetic on a phi into the phi's predecessors, where all copies but at most one fold.
//!
//! `phi(2, x) * 4` is `phi(8, x * 4)`: only the path that brings `x` still multiplies. At the head of a
//! loop this takes the first iteration's special case out of the loop.

use cranelift_entity::EntitySet;
use nir_core::{Alu, AluOp, Editor, Evaluation, Function, Op, Target, Value};

/// How many instructions the search for a cycle visits before it assumes one.
const MAX_SEARCH: usize = 256;

pub fn fold_into_phis(editor: &mut Editor, target: &Target) {
    let mut pending: Vec<Value> = editor
        .blocks()
        .flat_map(|block| editor.phis(block))
        .collect();
    while let Some(phi) = pending.pop() {
        let Some(alu) = splittable_user(editor, phi) else {
            continue;
        };
        editor.stand_in_for(alu.inst);
        let mut sources: Vec<_> = editor.phi_sources(phi).collect();
        for (block, value) in &mut sources {
            *value = editor.at(editor.before_jump(*block), |b| {
                apply(b, &alu, *value, target)
            });
        }
        let folded = editor.phi(editor.block_of(phi), alu.shape, &sources);
        editor.replace(alu.inst, folded);
        editor.remove(phi);
        pending.push(folded);
    }
}

/// The one use of a phi, if that is arithmetic on the phi and constants, and splitting it pays. With
/// another use the old phi would stay, and there would be more moves than before.
fn splittable_user(function: &Function, phi: Value) -> Option<Alu> {
    let (user, _) = function
        .inst_uses(phi)
        .next()
        .filter(|_| function.is_used_once(phi))?;
    let alu = function.as_alu(user)?;
    let is_constant = |value: Value| matches!(function[value].op, Op::Const(_));
    if alu.shape.components > 1
        || function[phi].shape.components > 1
        || !function
            .arguments(user)
            .all(|value| value == phi || is_constant(value))
    {
        return None;
    }
    let mut unknown = function.arguments(phi).filter(|&value| !is_constant(value));
    let pays = match (unknown.next(), unknown.next()) {
        (None, _) => true,
        (Some(value), None) => {
            function.operands(phi).len() > 1
                && function.block_of(user) == function.block_of(phi)
                && is_worth_moving(&alu)
                && !may_depend_on(function, value, user)
        }
        _ => false,
    };
    pays.then_some(alu)
}

/// A comparison would have to leave its flag, a modifier or a saturation is free where it stands,
/// and `opt_phi_precision` moves a widening the other way.
fn is_worth_moving(alu: &Alu) -> bool {
    use AluOp::*;
    let widens = matches!(alu.op, F2F | I2I | U2U) && alu.shape.bits > alu.bits;
    !alu.op.is_comparison() && !widens && !matches!(alu.op, Mov | FNeg | FAbs | FSat)
}

/// Around a cycle, splitting would move one instruction after another from the head of the loop to
/// its end, and never finish.
fn may_depend_on(function: &Function, value: Value, user: Value) -> bool {
    let graph = function.graph();
    let start = graph.number(function.block_of(user));
    let (mut seen, mut pending) = (EntitySet::new(), vec![value]);
    for _ in 0..MAX_SEARCH {
        match pending.pop() {
            None => return false,
            Some(next) if next == user => return true,
            Some(next) if graph.number(function.block_of(next)) >= start && seen.insert(next) => {
                pending.extend(function.arguments(next));
            }
            Some(_) => {}
        }
    }
    true
}

/// Emits the arithmetic with `value` in the place of the phi.
fn apply(b: &mut Editor, alu: &Alu, value: Value, target: &Target) -> Value {
    let known = |b: &Editor, source| b.splat_constant(source).or(b.splat_constant(value));
    let Some(constants) = alu
        .operands()
        .iter()
        .map(|&source| known(b, source))
        .collect::<Option<Vec<u64>>>()
    else {
        let operand = |&source| match known(b, source) {
            Some(bits) => b.constant_bits(b.bits_of(source), &[bits]),
            None => value,
        };
        let operands: Vec<Value> = alu.operands().iter().map(operand).collect();
        return b.alu_sized(alu.op, &operands, alu.shape.bits);
    };
    let evaluation = Evaluation {
        target,
        bits: alu.bits,
        result_bits: alu.shape.bits,
    };
    let operands = std::array::from_fn(|index| constants.get(index).copied().unwrap_or(0));
    b.constant_bits(alu.shape.bits, &[alu.op.evaluate(&evaluation, operands)])
}
