//! Makes a read-only table of a private variable that is filled with constants before it is read.
//!
//! All invocations then share one copy, and none has to fill it.

use nir_core::limits::MAX_VARIABLE_BYTES;
use nir_core::{Editor, Mode, VariableData};

use super::{Access, accesses_by_variable, redirect};
use crate::opt::copy_prop::look_through_copies;
use crate::variables::constant_part;

/// A variable that is never written becomes a table of zeros.
pub fn opt_constant_tables(editor: &mut Editor) {
    for (variable, accesses) in accesses_by_variable(editor) {
        let (stores, loads) = accesses.split_at(
            accesses
                .iter()
                .take_while(|access| access.store_mask.is_some())
                .count(),
        );
        let VariableData { name, ty, .. } = editor.variables()[variable].clone();
        let is_filled_first = |load: &Access| {
            load.store_mask.is_none()
                && stores.last().is_none_or(|store| {
                    editor
                        .dominance()
                        .dominates(editor.block_of(store.inst), editor.block_of(load.inst))
                })
        };
        if loads.is_empty()
            || ty.packed_size() > MAX_VARIABLE_BYTES
            || !loads.iter().all(is_filled_first)
        {
            continue;
        }
        let Some(scalars) = contents(editor, stores, ty.scalar_count()) else {
            continue;
        };
        let mut table = VariableData::new(name, Mode::Constant, ty);
        table.qualifiers.initializer = Some(scalars);
        let table = editor.add_variable(table);
        for store in stores {
            editor.remove(store.inst);
        }
        for load in loads {
            redirect(editor, load.inst, table, &load.path.steps);
        }
    }
}

/// What stores leave behind, if they are all in one block and write constants to fixed places.
fn contents(editor: &Editor, stores: &[Access], count: u32) -> Option<Vec<u64>> {
    let mut scalars = vec![0; count as usize];
    for store in stores {
        let value = editor.argument(store.inst, 1);
        let part = constant_part(editor, &store.path)
            .filter(|_| editor.block_of(store.inst) == editor.block_of(stores[0].inst))?;
        for component in (0..4).filter(|component| {
            store
                .store_mask
                .is_some_and(|mask| mask >> component & 1 == 1)
        }) {
            let view = look_through_copies(editor, value.component(component));
            scalars[(part.vector + part.component) as usize + usize::from(component)] =
                editor.splat_constant(view)?;
        }
    }
    Some(scalars)
}
