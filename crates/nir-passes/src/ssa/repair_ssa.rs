//! Restores dominance after control flow has changed.
//!
//! A value that no longer dominates a use reaches it through phis, and is undefined on the paths
//! that miss its definition.

use nir_core::{Cursor, Editor, Op, Use, User, Value};

use super::promote::Initially;
use super::registers_to_ssa::promote_registers;

/// No phi can carry a deref, so [`rematerialize_derefs`](super::rematerialize_derefs) comes first.
pub fn repair_ssa(editor: &mut Editor) {
    let is_stranded = |editor: &Editor, value: Value, operand: Use| {
        !editor
            .dominance()
            .dominates(editor.block_of(value), editor.use_block(operand))
    };
    let broken: Vec<Value> = editor
        .all_insts()
        .filter(|&value| {
            editor
                .uses(value)
                .any(|operand| is_stranded(editor, value, operand))
        })
        .collect();

    let mut registers = Vec::new();
    for value in broken {
        editor.position = editor[value].position;
        let register = editor.register(editor[value].shape);
        editor.for_each_use(value, |editor, operand| {
            if is_stranded(editor, value, operand) {
                let loaded =
                    editor.at(place_of_use(editor, operand), |b| b.load_register(register));
                editor.set_value(operand, loaded);
            }
        });
        editor.at(editor.after_definition(value), |b| {
            b.store_register(register, value)
        });
        registers.push(register);
    }
    promote_registers(editor, &registers, Initially::Undefined);
}

/// The last place where a value can be defined and still reach a use.
pub(crate) fn place_of_use(editor: &Editor, operand: Use) -> Cursor {
    match editor.user(operand) {
        User::Inst(inst) if editor[inst].op != Op::Phi => Cursor::Before(inst),
        _ => editor.before_jump(editor.use_block(operand)),
    }
}
