//! `opt_if`: simplifies branches by what their conditions say, and by their shape.

mod alu_of_phi;
mod known;
mod shape;

use nir_core::{Editor, Target};

/// Runs all of this module's simplifications.
pub fn opt_if(editor: &mut Editor, target: &Target) {
    if editor.construct_after(editor.entry_block()).is_some() {
        shape::simplify_shapes(editor);
        known::use_known_conditions(editor);
        alu_of_phi::fold_into_phis(editor, target);
    }
}
