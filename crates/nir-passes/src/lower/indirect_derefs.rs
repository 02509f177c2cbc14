//! Replaces run-time indexing of small private variables by selects among constant indices, so
//! that the variables can live in registers.

use cranelift_entity::SecondaryMap;
use nir_core::{DerefPath, Editor, Intrinsic, Mode, Step, Type, Value, Variable};

use super::address::deref_access;
use crate::variables::follow;

/// The most places that one access may choose among. A select costs one instruction for each
/// place and component; an access to scratch memory costs about as much as eight.
const MAX_CHOICES: u32 = 8;

/// It lowers a variable only if it can lower all its accesses.
pub fn lower_indirect_derefs(editor: &mut Editor) {
    let mut most = SecondaryMap::<Variable, u32>::new();
    let mut indirect = Vec::new();
    for inst in editor.all_insts() {
        let Some((access, deref)) = deref_access(editor, inst) else {
            continue;
        };
        let path = editor.deref_path(deref);
        if editor.variables()[path.variable].mode == Mode::Private {
            let count = lengths(editor, &path)
                .into_iter()
                .flatten()
                .reduce(u32::saturating_mul);
            if let Some(count) = count {
                most[path.variable] = most[path.variable].max(count);
                indirect.push((inst, access, path.variable));
            }
        }
    }
    for (inst, access, variable) in indirect {
        if most[variable] > MAX_CHOICES {
            continue;
        }
        editor.stand_in_for(inst);
        let deref = editor.argument(inst, 0);
        let choices = choices(editor, &editor.deref_path(deref));
        if let Intrinsic::StoreDeref { mask } = access {
            let value = editor.argument(inst, 1);
            for (place, chosen) in choices {
                let old = editor.load(place);
                let new = editor.bcsel(chosen, value, old);
                editor.store_masked(place, new, mask);
            }
            editor.remove(inst);
        } else {
            let mut value = editor.load(choices[0].0);
            for &(place, chosen) in &choices[1..] {
                let other = editor.load(place);
                value = editor.bcsel(chosen, other, value);
            }
            editor.replace(inst, value);
        }
        editor.remove_if_unused(deref);
    }
}

/// For each step whose index is not a constant, how many elements it chooses among.
fn lengths(editor: &Editor, path: &DerefPath) -> Vec<Option<u32>> {
    let mut ty: Type = editor.variables()[path.variable].ty.clone();
    let length = |&step: &Step| {
        let (length, inner) = match step {
            Step::Field(field) => (None, ty.field(field).cloned()),
            Step::Index(index) => (
                ty.length().filter(|_| editor.constant(index).is_none()),
                ty.element(),
            ),
        };
        ty = inner.expect("the path is valid");
        length
    };
    path.steps.iter().map(length).collect()
}

/// Each place that a path may lead to, and the condition on which it does.
fn choices(b: &mut Editor, path: &DerefPath) -> Vec<(Value, Value)> {
    let mut choices = vec![(b.deref(path.variable), b.boolean(true))];
    for (&step, length) in path.steps.iter().zip(lengths(b, path)) {
        let (Step::Index(index), Some(length)) = (step, length) else {
            choices
                .iter_mut()
                .for_each(|(place, _)| *place = follow(b, *place, step));
            continue;
        };
        for (parent, reached) in std::mem::take(&mut choices) {
            for element in 0..length {
                let number = b.word(element);
                // An index past the end means the last element.
                let matches = if element + 1 == length {
                    b.uge(index, number)
                } else {
                    b.ieq(index, number)
                };
                choices.push((b.deref_index(parent, number), b.iand(reached, matches)));
            }
        }
    }
    choices
}
