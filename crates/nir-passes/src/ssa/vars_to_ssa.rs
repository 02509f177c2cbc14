//! Replaces each private variable that is indexed only by constants with SSA values.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use nir_core::{Editor, Intrinsic, Mode, Op, Variable};

use super::promote::{Access, Initially, promote};
use crate::variables::constant_part;

/// A variable is zero before its first store.
pub fn vars_to_ssa(editor: &mut Editor) {
    let mut stays = SecondaryMap::<Variable, bool>::new();
    let mut found = Vec::new();
    for inst in editor.all_insts() {
        let store_mask = match editor[inst].op {
            Op::Intrinsic(Intrinsic::LoadDeref { .. }) => None,
            Op::Intrinsic(Intrinsic::StoreDeref { mask }) => Some(mask),
            _ => continue,
        };
        let path = editor.deref_path(editor.argument(inst, 0));
        if editor.variables()[path.variable].mode == Mode::Private {
            match constant_part(editor, &path) {
                Some(part) => found.push((inst, path.variable, part, store_mask)),
                None => stays[path.variable] = true,
            }
        }
    }

    // Slots go only to the vectors that are touched, so a huge array with few accesses is cheap.
    let mut firsts = HashMap::new();
    let mut accesses = Vec::with_capacity(found.len());
    for (inst, variable, part, store_mask) in found {
        if !stays[variable] {
            let next = 4 * firsts.len() as u32;
            let first = *firsts.entry((variable, part.vector)).or_insert(next);
            accesses.push((
                inst,
                Access {
                    first_slot: first + part.component,
                    store_mask,
                },
            ));
        }
    }
    promote(editor, 4 * firsts.len() as u32, &accesses, Initially::Zero);
}
