//! Removes the stores of output words that the next stage never reads.

use nir_core::{Editor, Intrinsic, Op};

/// A 64-bit store goes only if both its words are unread.
pub fn remove_dead_varyings(editor: &mut Editor, unread: &[u16]) {
    if unread.is_empty() {
        return;
    }
    editor.for_each_inst(|editor, inst| {
        if let Op::Intrinsic(Intrinsic::StoreOutput(word)) = editor[inst].op {
            let words = u16::from(editor.bits_of(editor.argument(inst, 0)).div_ceil(32));
            if (0..words).all(|half| unread.contains(&word.saturating_add(half))) {
                editor.remove(inst);
            }
        }
    });
}
