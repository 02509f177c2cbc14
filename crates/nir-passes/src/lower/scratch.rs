//! Puts the private variables and tables that are still indexed at run time into memory.

use hashbrown::HashMap;
use nir_core::limits::MAX_VARIABLE_BYTES;
use nir_core::{Diagnostic, Editor, Intrinsic, Mode, Op, Placement, Space};

use super::address::{Address, deref_access, lower_access};

/// It refuses more than [`MAX_VARIABLE_BYTES`].
pub fn lower_scratch(editor: &mut Editor) -> Result<(), Diagnostic> {
    let mut homes = HashMap::new();
    for inst in editor.all_insts().collect::<Vec<_>>() {
        let is_query = matches!(editor[inst].op, Op::Intrinsic(Intrinsic::RayQuery(_)));
        let deref = match deref_access(editor, inst) {
            Some((_, deref)) => deref,
            None if is_query && editor[editor.argument(inst, 0)].op.is_deref() => {
                editor.argument(inst, 0)
            }
            None => continue,
        };
        let variable = editor.deref_variable(deref);
        let data = &editor.variables()[variable];
        let (space, used) = match data.mode {
            Mode::Private => (Space::Scratch, editor.info().scratch_bytes),
            Mode::Constant => (
                Space::Constant,
                4 * editor.info().constant_words.len() as u32,
            ),
            _ => continue,
        };
        if !homes.contains_key(&variable) {
            let end = used.saturating_add(data.ty.packed_size());
            if end > MAX_VARIABLE_BYTES {
                let (name, limit) = (&data.name, MAX_VARIABLE_BYTES >> 20);
                return Err(Diagnostic::error(format!(
                    "with `{name}`, the arrays that are indexed at run time pass the limit of {limit} MiB"
                )));
            }
            if space == Space::Constant {
                let words = data.initial_words();
                editor.info_mut().constant_words.extend(words);
            } else {
                editor.info_mut().scratch_bytes = end;
            }
            homes.insert(variable, used);
        }
        editor.stand_in_for(inst);
        let base = Placement {
            slot: 0,
            offset: homes[&variable],
        };
        if is_query {
            let offset = Address::of(editor, deref, base).offset.emit(editor, 0);
            editor.set_value(editor.operand(inst, 0), offset);
            editor.remove_if_unused(deref);
        } else {
            lower_access(editor, inst, space, base);
        }
    }
    // The GPU has no derefs, so those that nothing used cannot wait for an optional pass.
    editor.for_each_inst(|b, inst| {
        if b[inst].op.is_deref() {
            b.remove_if_unused(inst);
        }
    });
    Ok(())
}
