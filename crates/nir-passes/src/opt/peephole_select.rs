//! Replaces an `if` whose branches are short and harmless by both branches and selects.
//! A `discard` in a branch becomes a `discard_if`.

use nir_core::{AluOp, Construct, Cursor, Editor, Function, Inst, Intrinsic, Op, Region, Shape};

use crate::analysis::divergence::Divergence;
use crate::flow::{inner_first, is_free};

/// The most that both branches together may cost. Where lanes part, both run anyway.
const DIVERGENT_LIMIT: usize = 12;

/// Where all lanes agree, a branch that is not taken costs nothing.
const UNIFORM_LIMIT: usize = 6;

/// Inner `if`s go first, so that a whole nest can.
pub fn opt_peephole_select(editor: &mut Editor) {
    let constructs = inner_first(editor);
    if constructs
        .iter()
        .all(|&construct| cost(editor, construct).is_none())
    {
        return;
    }
    let divergence = Divergence::new(editor);
    for construct in constructs {
        let limit = if divergence.parts_lanes(construct) {
            DIVERGENT_LIMIT
        } else {
            UNIFORM_LIMIT
        };
        if cost(editor, construct).is_some_and(|cost| cost <= limit) {
            flatten(editor, construct);
        }
    }
}

/// What it costs to run both branches of an `if`; `None` if that is wrong or far too dear.
fn cost(function: &Function, construct: Construct) -> Option<usize> {
    function.condition(construct)?;
    if function.jump_of(function[construct].before).is_some() {
        return None;
    }
    let mut total = 0;
    for region in function.regions(construct) {
        let span = function.span(region);
        if span.first != span.last {
            return None;
        }
        for inst in function.insts(span.first) {
            total += speculation_cost(function[inst].op)?;
            if total > DIVERGENT_LIMIT {
                return None;
            }
        }
    }
    Some(total)
}

/// No load traps, so any that is pure can run where it was not asked for.
fn speculation_cost(op: Op) -> Option<usize> {
    use AluOp::*;
    match op {
        Op::Texture(_) => None,
        Op::Intrinsic(Intrinsic::Discard) => Some(1),
        Op::Intrinsic(Intrinsic::DiscardIf) => Some(2),
        _ if !op.is_pure() => None,
        _ if is_free(op) => Some(0),
        Op::Alu(FDiv | FPow | FSin | FCos | FExp2 | FLog2 | IDiv | UDiv | IRem | UMod) => Some(4),
        _ => Some(1),
    }
}

/// Replaces a discard by one at the cursor, for the lanes in which `condition` has this truth.
fn discard_where(b: &mut Editor, discard: Inst, mut condition: nir_core::Value, truth: bool) {
    b.position = b[discard].position;
    if b[condition].shape != Shape::BOOL {
        let zero = b.word(0);
        condition = b.ine(condition, zero);
    }
    if !truth {
        condition = b.inot(condition);
    }
    if b.operands(discard).len() == 1 {
        condition = b.iand(condition, b.argument(discard, 0));
    }
    b.intrinsic(Intrinsic::DiscardIf, &[condition], Shape::NONE);
    b.remove(discard);
}

fn flatten(editor: &mut Editor, construct: Construct) {
    let condition = editor.condition(construct).expect("it is an if");
    let branches =
        [Region::Then(construct), Region::Else(construct)].map(|region| editor.span(region).first);
    editor.cursor = Cursor::End(editor[construct].before);
    for (block, truth) in branches.into_iter().zip([true, false]) {
        for inst in editor.insts(block).collect::<Vec<Inst>>() {
            if editor[inst].op.has_effect() {
                discard_where(editor, inst, condition, truth);
            } else {
                editor.move_to(inst, editor.cursor);
            }
        }
    }
    editor.position = editor[construct].position;
    for phi in editor.phis(editor[construct].after).collect::<Vec<_>>() {
        let [then, otherwise] = branches.map(|block| {
            editor
                .phi_source(phi, block)
                .expect("both branches reach the phi")
        });
        let select = editor.bcsel(condition, then, otherwise);
        editor.replace(phi, select);
    }
    editor.delete_construct(construct);
}
