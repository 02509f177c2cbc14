//! Splits a struct, or an array whose first index is always a constant, into its parts.
//!
//! One member that is indexed at run time then no longer keeps the others out of registers.

use std::collections::BTreeMap;

use nir_core::{Editor, Mode, Step, Type, VariableData};

use super::{Access, accesses_by_variable, redirect};

/// It takes one level off each variable.
pub fn split_vars(editor: &mut Editor) {
    for (variable, accesses) in accesses_by_variable(editor) {
        let VariableData { name, ty, .. } = editor.variables()[variable].clone();
        let part_of = |access: &Access| match (*access.path.steps.first()?, &ty) {
            (Step::Field(field), _) => Some(field),
            (Step::Index(_), Type::Vector(..)) => None,
            (Step::Index(index), _) => {
                Some((editor.splat_constant(index)? as u32).min(ty.length()? - 1))
            }
        };
        let Some(parts) = accesses.iter().map(part_of).collect::<Option<Vec<u32>>>() else {
            continue;
        };
        let mut pieces = BTreeMap::new();
        for (access, part) in accesses.iter().zip(parts) {
            let piece = *pieces.entry(part).or_insert_with(|| {
                let ty = ty
                    .field(part)
                    .cloned()
                    .or(ty.element())
                    .expect("the path is valid");
                editor.add_variable(VariableData::new(
                    format!("{name}_{part}"),
                    Mode::Private,
                    ty,
                ))
            });
            redirect(editor, access.inst, piece, &access.path.steps[1..]);
        }
    }
}
