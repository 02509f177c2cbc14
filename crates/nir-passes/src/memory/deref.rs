//! Makes a constant of each index that can have only one meaning.

use nir_core::{Editor, Mode, Op};

/// Outside buffers an index past the end means the last element, so any index into an array of one
/// element means that one.
pub fn opt_deref(editor: &mut Editor) {
    editor.for_each_inst(|b, inst| {
        if b[inst].op != Op::DerefIndex
            || b.variables()[b.deref_variable(inst)].mode != Mode::Private
        {
            return;
        }
        let length = b
            .deref_type(b.variables(), b.argument(inst, 0))
            .and_then(|ty| ty.length());
        let last = length.expect("a private array has a length") - 1;
        if b.splat_constant(b.argument(inst, 1))
            .map_or(last == 0, |index| index > last.into())
        {
            let last = b.word(last);
            b.set_value(b.operand(inst, 1), last);
        }
    });
}
