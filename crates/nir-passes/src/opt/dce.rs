//! Removes the instructions that no effect and no branch depends on, cycles of phis included.

use cranelift_entity::EntitySet;
use nir_core::{Editor, Inst};

/// Marks what is needed, and removes the rest.
pub fn opt_dce(editor: &mut Editor) {
    let mut insts: Vec<Inst> = Vec::with_capacity(editor.inst_capacity());
    editor.all_insts().for_each(|inst| insts.push(inst));
    let mut pending: Vec<Inst> = insts
        .iter()
        .copied()
        .filter(|&inst| editor[inst].op.has_effect())
        .collect();
    pending.extend(
        editor
            .constructs()
            .filter_map(|construct| editor.condition(construct)),
    );
    let mut needed = EntitySet::with_capacity(editor.inst_capacity());
    while let Some(inst) = pending.pop() {
        if needed.insert(inst) {
            pending.extend(editor.arguments(inst));
        }
    }
    insts
        .into_iter()
        .filter(|&inst| !needed.contains(inst))
        .for_each(|inst| editor.remove(inst));
}
