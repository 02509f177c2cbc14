//! The lengths of the arrays that have an element for each vertex of a primitive.

use nir_core::limits::gl::MAX_PATCH_VERTICES;
use nir_core::{Mode, PrimitiveLayout, Stage, Type};

use crate::error::{Result, ensure};
use crate::tree::Variable;
use crate::types;

/// The length of a stage's per-vertex inputs or outputs, if its layout says so far.
pub(crate) fn count(stage: Stage, mode: Mode, layout: &PrimitiveLayout) -> Option<u32> {
    match (stage, mode) {
        (Stage::Geometry, _) => layout.input?.input_vertices(),
        (_, Mode::Input) => Some(MAX_PATCH_VERTICES),
        _ => layout.vertices,
    }
}

/// Gives a per-vertex array the length that the layout says, or checks the one that it has.
pub(crate) fn fit(variable: &mut Variable, stage: Stage, layout: &PrimitiveLayout) -> Result<()> {
    let (Some(least), Some(count)) = (variable.least_vertices, count(stage, variable.mode, layout))
    else {
        return Ok(());
    };
    let (name, at) = (&variable.name, variable.at);
    ensure!(
        variable.ty.length().is_none_or(|length| length == count),
        at,
        "`{name}` must have {count} elements, one for each vertex"
    );
    ensure!(
        least <= count,
        at,
        "`{name}` is indexed past its {count} vertices"
    );
    variable.ty = Type::array(types::part(&variable.ty, 0), Some(count), None);
    if let Some(member) = &mut variable.qualifiers.member_of {
        member.dimensions[0] = count;
    }
    Ok(())
}
