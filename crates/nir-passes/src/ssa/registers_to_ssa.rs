//! Replaces registers with SSA values and phis.

use hashbrown::HashMap;
use nir_core::{Editor, Intrinsic, Op, Value};

use super::promote::{Access, Initially, promote};

/// Replaces every register.
pub fn registers_to_ssa(editor: &mut Editor) {
    let is_register = |&inst: &Value| editor[inst].op == Op::Intrinsic(Intrinsic::DeclareRegister);
    let registers: Vec<Value> = editor
        .insts(editor.entry_block())
        .filter(is_register)
        .collect();
    promote_registers(editor, &registers, Initially::Zero);
}

pub(super) fn promote_registers(editor: &mut Editor, registers: &[Value], initially: Initially) {
    if registers.is_empty() {
        return;
    }
    let first_slots: HashMap<Value, u32> =
        registers.iter().copied().zip((0..).step_by(4)).collect();
    let access = |inst: Value| {
        let is_store = match editor[inst].op {
            Op::Intrinsic(Intrinsic::LoadRegister) => false,
            Op::Intrinsic(Intrinsic::StoreRegister) => true,
            _ => return None,
        };
        let register = editor.argument(inst, 0);
        let store_mask = is_store.then(|| editor[register].shape.component_mask());
        Some((
            inst,
            Access {
                first_slot: *first_slots.get(&register)?,
                store_mask,
            },
        ))
    };
    let accesses: Vec<_> = editor.all_insts().filter_map(access).collect();
    promote(editor, 4 * registers.len() as u32, &accesses, initially);
    registers
        .iter()
        .for_each(|&register| editor.remove(register));
}
