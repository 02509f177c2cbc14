//! Repeats a comparison in each block that branches or selects on it.
//!
//! A comparison writes one of a few flag registers. To live across blocks its result must be saved
//! in a general register and tested again, which costs more than comparing again. No CSE may run
//! after this pass, as it would undo it.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use nir_core::{AluOp, Block, Cursor, Editor, Function, Inst, Op, Use, User, Value};

fn is_condition(function: &Function, operand: Use) -> bool {
    match function.user(operand) {
        User::If(_) => true,
        User::Inst(user) => {
            function[user].op == Op::Alu(AluOp::Bcsel) && function.operand(user, 0) == operand
        }
    }
}

/// Each other block gets one copy, before its first use there.
pub fn opt_rematerialize_compares(editor: &mut Editor) {
    let is_compare = |inst: Inst| matches!(editor[inst].op, Op::Alu(op) if op.is_comparison());
    let compares: Vec<Inst> = editor
        .all_insts()
        .filter(|&inst| {
            is_compare(inst)
                && editor
                    .uses(inst)
                    .all(|operand| is_condition(editor, operand))
        })
        .collect();
    if compares.is_empty() {
        return;
    }
    let mut is_candidate = SecondaryMap::new();
    compares
        .iter()
        .for_each(|&compare| is_candidate[compare] = true);

    let mut copies = HashMap::<(Block, Value), Value>::new();
    let mut localize = |editor: &mut Editor, operand: Use, cursor: Cursor| {
        let (compare, block) = (editor.value(operand), editor.block_at(cursor));
        if is_candidate[compare] && editor.block_of(compare) != block {
            let copy = *copies
                .entry((block, compare))
                .or_insert_with(|| editor.at(cursor, |b| b.duplicate(compare)));
            editor.set_value(operand, copy);
            if editor.is_unused(compare) {
                editor.remove(compare);
            }
        }
    };
    editor.for_each_inst(|editor, inst| {
        if editor[inst].op == Op::Alu(AluOp::Bcsel) {
            localize(editor, editor.operand(inst, 0), Cursor::Before(inst));
        }
    });
    for construct in editor.constructs().collect::<Vec<_>>() {
        if let nir_core::ConstructKind::If { condition, .. } = editor[construct].kind {
            localize(
                editor,
                condition,
                editor.before_jump(editor[construct].before),
            );
        }
    }
}
