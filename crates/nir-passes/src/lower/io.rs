//! Replaces derefs of inputs, outputs, uniforms, blocks and shared variables by addresses.

use hashbrown::HashMap;
use nir_core::{Editor, Inst, Intrinsic, Mode, Placement, Shape, Space, Value};

use super::address::{Address, deref_access, lower_access, split_load, split_store};
use crate::variables::constant_part;

/// It goes by the placements that the linker set, and lays out shared memory itself. What
/// `lower_io_to_temporaries` has not dealt with stays: reading an output, and indexing an input or
/// output at run time.
pub fn lower_io(editor: &mut Editor) {
    let mut shared = HashMap::new();
    let outputs_are_simple = editor
        .all_insts()
        .filter_map(|inst| deref_access(editor, inst))
        .all(|(access, deref)| {
            let is_output = editor.variables()[editor.deref_variable(deref)].mode == Mode::Output;
            !is_output
                || (matches!(access, Intrinsic::StoreDeref { .. }) && is_direct(editor, deref))
        });
    editor.for_each_inst(|b, inst| {
        let Some((access, deref)) = deref_access(b, inst) else {
            return;
        };
        let variable = b.deref_variable(deref);
        let data = &b.variables()[variable];
        match (data.mode, data.qualifiers.placement) {
            (Mode::Private | Mode::Parameter | Mode::Constant, _) => {}
            (Mode::Output, _) if !outputs_are_simple => {}
            (Mode::Shared, _) if data.qualifiers.view => {
                lower_access(b, inst, Space::Shared, Placement::default())
            }
            (Mode::Shared, _) => {
                let size = data.ty.packed_size();
                let offset = *shared.entry(variable).or_insert_with(|| {
                    let offset = b.info().shared_bytes;
                    b.info_mut().shared_bytes = offset.saturating_add(size);
                    offset
                });
                lower_access(b, inst, Space::Shared, Placement { slot: 0, offset });
            }
            (_, None) => drop_access(b, inst, deref),
            (Mode::Input | Mode::Output, Some(base)) => {
                lower_fixed_words(b, inst, access, deref, base)
            }
            (Mode::Uniform | Mode::UniformBlock, Some(base)) => {
                lower_access(b, inst, Space::Uniform, base)
            }
            (Mode::StorageBlock, Some(base)) => lower_access(b, inst, Space::Storage, base),
        }
    });
}

fn is_direct(editor: &Editor, deref: Value) -> bool {
    constant_part(editor, &editor.deref_path(deref)).is_some()
}

/// A variable without a placement reads as zero, and nobody sees what is written to it.
fn drop_access(b: &mut Editor, inst: Inst, deref: Value) {
    if b[inst].shape != Shape::NONE {
        let zero = b.zero(b[inst].shape);
        b.rewrite_uses(inst, zero);
    }
    b.remove(inst);
    b.remove_if_unused(deref);
}

fn lower_fixed_words(b: &mut Editor, inst: Inst, access: Intrinsic, deref: Value, base: Placement) {
    if !is_direct(b, deref) {
        return;
    }
    let address = Address::of(b, deref, base);
    let word = |component: u8| {
        (address
            .offset
            .constant
            .wrapping_add(u32::from(component) * address.place.component_stride())
            / 4) as u16
    };
    match access {
        Intrinsic::StoreDeref { mask } => split_store(b, inst, mask, |b, component, value| {
            b.intrinsic(
                Intrinsic::StoreOutput(word(component)),
                &[value],
                Shape::NONE,
            );
        }),
        _ => split_load(b, inst, |b, component, shape| {
            b.intrinsic(Intrinsic::LoadInput(word(component)), &[], shape)
        }),
    }
    b.remove_if_unused(deref);
}
