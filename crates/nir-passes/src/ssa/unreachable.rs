//! Makes each block that nothing reaches stand on its own.
//!
//! Every block dominates such a block, so it may use any earlier value, even one of a sibling
//! branch. A pass that moved or reordered it would then break dominance. Once it uses only its own
//! values and the entry block's, it is valid wherever it goes, and no pass has to think of it.

use hashbrown::HashMap;
use nir_core::{Block, ConstructKind, Editor, Use};

use super::rematerialize_derefs::in_current_block;
use super::repair_ssa::place_of_use;

/// A value from another block becomes undefined, and a deref is built again.
pub(crate) fn isolate_unreachable_blocks(editor: &mut Editor) {
    if editor.construct_after(editor.entry_block()).is_none() || editor.dominance().reaches_all() {
        return;
    }
    let blocks = editor.blocks();
    let unreachable: Vec<Block> = blocks
        .filter(|&block| !editor.dominance().is_reachable(block))
        .collect();
    for block in unreachable {
        let mut copies = HashMap::new();
        for operand in foreign_reads(editor, block) {
            let value = editor.value(operand);
            if editor[value].op.is_deref() {
                let cursor = place_of_use(editor, operand);
                let local = editor.at(cursor, |b| in_current_block(b, value, &mut copies));
                editor.set_value(operand, local);
            }
        }
        // The copies' indices are among these.
        for operand in foreign_reads(editor, block) {
            let undefined = editor.undef(editor[editor.value(operand)].shape);
            editor.set_value(operand, undefined);
        }
    }
}

/// What is read in a block or at its end, and defined neither there nor in the entry block.
fn foreign_reads(editor: &Editor, block: Block) -> Vec<Use> {
    let phis = editor
        .graph()
        .successors(block)
        .flat_map(|next| editor.phis(next));
    let condition =
        editor
            .construct_after(block)
            .and_then(|construct| match editor[construct].kind {
                ConstructKind::If { condition, .. } => Some(condition),
                ConstructKind::Loop { .. } => None,
            });
    let operands = editor
        .insts(block)
        .chain(phis)
        .flat_map(|inst| editor.operands(inst));
    operands
        .chain(condition)
        .filter(|&operand| {
            let home = editor.block_of(editor.value(operand));
            editor.use_block(operand) == block && home != block && home != editor.entry_block()
        })
        .collect()
}
