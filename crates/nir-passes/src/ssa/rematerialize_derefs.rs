//! Rebuilds each chain of derefs in the blocks that use it.

use hashbrown::HashMap;
use nir_core::limits::recurse;
use nir_core::{Block, Editor, Value};

/// Afterwards no deref is used outside its own block. Each block gets one copy of a chain.
pub fn rematerialize_derefs(editor: &mut Editor) {
    let mut copies = HashMap::new();
    editor.for_each_inst(|editor, inst| {
        for operand in editor.operands(inst) {
            let deref = editor.value(operand);
            if editor[deref].op.is_deref() {
                let local = in_current_block(editor, deref, &mut copies);
                editor.set_value(operand, local);
            }
        }
    });
    let mut originals: Vec<Value> = copies.into_keys().map(|(_, deref)| deref).collect();
    originals.sort_unstable();
    originals
        .into_iter()
        .for_each(|deref| editor.remove_if_unused(deref));
}

pub(super) fn in_current_block(
    editor: &mut Editor,
    deref: Value,
    copies: &mut HashMap<(Block, Value), Value>,
) -> Value {
    let block = editor.current_block();
    if editor.block_of(deref) == block {
        return deref;
    }
    if let Some(&copy) = copies.get(&(block, deref)) {
        return copy;
    }
    let parent = editor.arguments(deref).next();
    let parent = parent.map(|parent| recurse(|| in_current_block(editor, parent, copies)));
    let copy = editor.duplicate(deref);
    if let Some(parent) = parent {
        editor.set_value(editor.operand(copy, 0), parent);
    }
    copies.insert((block, deref), copy);
    copy
}
