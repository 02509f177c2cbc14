//! What several passes need to know about, or do to, variables.

use nir_core::limits::recurse;
use nir_core::{DerefPath, Editor, Step, Type, Value};

/// A fixed place in a variable.
#[derive(Clone, Copy)]
pub struct Part {
    /// How many of the variable's scalars come before the vector that the place is in.
    pub vector: u32,
    /// Where in that vector it starts.
    pub component: u32,
}

/// Where a path leads, if all its indices are constants.
pub fn constant_part(editor: &Editor, path: &DerefPath) -> Option<Part> {
    let mut ty = editor.variables()[path.variable].ty.clone();
    let mut part = Part {
        vector: 0,
        component: 0,
    };
    for &step in &path.steps {
        ty = match (step, &ty) {
            (Step::Field(field), Type::Struct(members)) => {
                part.vector = part
                    .vector
                    .checked_add(members.scalars_before(field as usize))?;
                members.fields[field as usize].ty.clone()
            }
            (Step::Field(_), _) => return None,
            (Step::Index(index), _) => {
                let (element, index) = (
                    ty.element()?,
                    (editor.splat_constant(index)? as u32).min(ty.length()?.checked_sub(1)?),
                );
                match ty {
                    Type::Vector(..) => part.component = index,
                    _ => {
                        part.vector = part
                            .vector
                            .checked_add(index.checked_mul(element.scalar_count())?)?
                    }
                }
                element
            }
        };
    }
    Some(part)
}

/// Emits one more link of a deref chain.
pub fn follow(b: &mut Editor, deref: Value, step: Step) -> Value {
    match step {
        Step::Index(index) => b.deref_index(deref, index),
        Step::Field(field) => b.deref_field(deref, field),
    }
}

/// Emits a load and a store for each vector of a type.
pub fn copy(b: &mut Editor, ty: &Type, to: Value, from: Value) {
    if ty.as_vector().is_some() {
        let value = b.load(from);
        b.store(to, value);
        return;
    }
    let count = if let Type::Struct(members) = ty {
        members.fields.len() as u32
    } else {
        ty.length().unwrap_or(0)
    };
    for index in 0..count {
        let (step, inner) = match ty.field(index) {
            Some(field) => (Step::Field(index), field.clone()),
            None => (
                Step::Index(b.word(index)),
                ty.element().expect("it has a length"),
            ),
        };
        let (to, from) = (follow(b, to, step), follow(b, from, step));
        recurse(|| copy(b, &inner, to, from));
    }
}
