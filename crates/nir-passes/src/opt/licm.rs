//! Hoists arithmetic that is the same in every iteration out of its loop.

use cranelift_entity::EntitySet;
use nir_core::limits::recurse;
use nir_core::{Construct, Cursor, Editor, Inst, Op, Region};

use crate::flow::{inner_first, is_free};

/// Each hoisted result may hold a register through the whole loop.
const MAX_HOISTED: usize = 24;

/// It takes only from the top level of a loop, as a branch may never run. A load or a constant
/// moves only with the arithmetic that needs it, and a comparison stays to spare the flags.
pub fn opt_licm(editor: &mut Editor) {
    for construct in inner_first(editor) {
        let body = editor.span(Region::Loop(construct));
        let repeats = || editor.graph().predecessors(body.first).len() > 1;
        if editor.condition(construct).is_none()
            && repeats()
            && editor.jump_of(editor[construct].before).is_none()
        {
            hoist_from(editor, construct);
        }
    }
}

fn is_inside(editor: &Editor, construct: Construct, inst: Inst) -> bool {
    editor.graph().number(editor.block_of(inst)) > editor.graph().number(editor[construct].before)
}

fn hoist_from(editor: &mut Editor, construct: Construct) {
    let blocks = editor.siblings_from(editor.span(Region::Loop(construct)).first);

    let mut invariant = EntitySet::new();
    let mut worthwhile = Vec::new();
    for inst in blocks.flat_map(|block| editor.insts(block)) {
        let op = editor[inst].op;
        if op.is_pure()
            && !op.is_deref()
            && editor
                .arguments(inst)
                .all(|value| invariant.contains(value) || !is_inside(editor, construct, value))
        {
            invariant.insert(inst);
            if matches!(op, Op::Alu(alu) if !alu.is_comparison() && !is_free(op))
                || matches!(op, Op::Texture(_))
            {
                worthwhile.push(inst);
            }
        }
    }
    // What only other invariants use needs no register in the loop, and moves with them.
    worthwhile.retain(|&inst| {
        editor.used_by_if(inst)
            || editor.inst_uses(inst).any(|(user, _)| {
                !invariant.contains(user)
                    || is_free(editor[user].op)
                    || matches!(editor[user].op, Op::Alu(op) if op.is_comparison())
            })
    });
    worthwhile
        .into_iter()
        .take(MAX_HOISTED)
        .for_each(|inst| hoist(editor, construct, inst));
}

fn hoist(editor: &mut Editor, construct: Construct, inst: Inst) {
    if is_inside(editor, construct, inst) {
        for operand in editor.operands(inst) {
            recurse(|| hoist(editor, construct, editor.value(operand)));
        }
        editor.move_to(inst, Cursor::End(editor[construct].before));
    }
}
