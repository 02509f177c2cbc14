//! Lets a load take its value from an earlier load or store of the same place in the same block,
//! and removes the stores to variables that are never read.

use hashbrown::HashMap;
use nir_core::{Editor, Step, Type, Value, Variable};
use smallvec::SmallVec;

use super::{accesses_by_variable, private_access};

/// How many places of one variable are remembered. Each store is compared with them all.
const REMEMBERED: usize = 16;

/// What a place is known to hold.
struct Content {
    steps: SmallVec<[Step; 4]>,
    value: Value,
}

/// Only private variables take part, as no other invocation can touch them.
pub fn opt_copy_prop_vars(editor: &mut Editor) {
    let variables = accesses_by_variable(editor);
    if variables.is_empty() {
        return;
    }
    for accesses in variables.values() {
        if accesses.iter().all(|access| access.store_mask.is_some()) {
            accesses.iter().for_each(|store| editor.remove(store.inst));
        }
    }
    for block in editor.blocks().collect::<Vec<_>>() {
        let mut known = HashMap::<Variable, Vec<Content>>::new();
        for inst in editor.insts(block).collect::<Vec<_>>() {
            let Some(access) = private_access(editor, inst) else {
                continue;
            };
            let (contents, steps) = (
                known.entry(access.path.variable).or_default(),
                access.path.steps,
            );
            let value = match access.store_mask {
                Some(mask) => {
                    let ty = &editor.variables()[access.path.variable].ty;
                    contents.retain(|content| are_apart(editor, ty, &content.steps, &steps));
                    Some(editor.argument(inst, 1))
                        .filter(|&value| mask == editor[value].shape.component_mask())
                }
                None => match contents.iter().find(|content| content.steps == steps) {
                    Some(content) => {
                        editor.replace(inst, content.value);
                        None
                    }
                    None => Some(inst),
                },
            };
            contents.extend(value.map(|value| Content { steps, value }));
            if contents.len() > REMEMBERED {
                contents.remove(0);
            }
        }
    }
}

/// Whether two paths into a type surely lead to different scalars.
fn are_apart(editor: &Editor, ty: &Type, first: &[Step], second: &[Step]) -> bool {
    let mut ty = ty.clone();
    for pair in first.iter().zip(second) {
        let inner = match pair {
            (Step::Field(a), Step::Field(b)) if a != b => return true,
            (Step::Field(field), _) => ty.field(*field).cloned(),
            (Step::Index(a), Step::Index(b)) => {
                let element = |&index: &Value| {
                    Some((editor.splat_constant(index)? as u32).min(ty.length()? - 1))
                };
                if element(a).zip(element(b)).is_some_and(|(a, b)| a != b) {
                    return true;
                }
                ty.element()
            }
            _ => None,
        };
        ty = inner.expect("both paths are valid");
    }
    false
}
