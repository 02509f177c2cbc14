//! The rules for the layout qualifiers of geometry and tessellation stages.

use nir_core::limits::gl::*;
use nir_core::{
    BuiltIn, Intrinsic, Mode, Op, Primitive, Scalar, Shader, Stage, Type, VariableData,
};

use crate::{Checked, ErrorKind, WaveLayout, check_limit, words};

/// SPIR-V lets either tessellation stage declare what concerns the other.
pub(crate) fn share_tessellation_layout(shaders: &mut [&mut Shader]) -> Checked {
    let index = shaders
        .iter()
        .position(|own| own.stage == Stage::TessControl);
    let Some([control, evaluation, ..]) = index.map(|index| &mut shaders[index..]) else {
        return Ok(());
    };
    if evaluation.stage == Stage::TessEvaluation && control.info.version == 0 {
        let shared = &mut control.info.primitives;
        shared.merge(&evaluation.info.primitives).map_err(|what| {
            ErrorKind::Mismatch.says(format!("the tessellation stages disagree on the {what}"))
        })?;
        evaluation.info.primitives = shared.clone();
    }
    Ok(())
}

/// In desktop GLSL, `gl_in` must be redeclared if the block that feeds it is, and a separable
/// program must redeclare both (GLSL 4.50, section 7.1).
pub(crate) fn check_built_in_blocks(from: &Shader, to: &Shader, is_separable: bool) -> Checked {
    if !to.stage.sees_primitives() || to.info.es || from.info.version == 0 || to.info.version == 0 {
        return Ok(());
    }
    let members = |shader: &Shader, mode, is_redeclared: bool| {
        shader.variables.values().any(|own| {
            own.mode == mode
                && own
                    .built_in()
                    .is_some_and(|own| BuiltIn::PER_VERTEX.contains(&own))
                && own.qualifiers.member_of.is_some() == is_redeclared
                && (is_redeclared || !own.qualifiers.unused)
        })
    };
    let lacking = if is_separable && members(from, Mode::Output, false) {
        from
    } else if (is_separable || members(from, Mode::Output, true)) && members(to, Mode::Input, false)
    {
        to
    } else {
        return Ok(());
    };
    let reason = if is_separable {
        "the program is separable"
    } else {
        "the stage before it does"
    };
    Err(ErrorKind::Declaration.says(format!(
        "the {} shader must redeclare `gl_PerVertex`, as {reason}",
        lacking.stage.title()
    )))
}

/// Checks a stage's layout, and gives the number of vertices that one run has room to write.
pub(crate) fn output_vertices(shader: &Shader) -> Checked<u16> {
    let (layout, stage) = (&shader.info.primitives, shader.stage.title());
    let missing =
        |what: &str| ErrorKind::Declaration.says(format!("a {stage} shader must declare {what}"));
    let vertices = match shader.stage {
        Stage::TessControl => {
            let vertices = layout
                .vertices
                .filter(|&count| count > 0)
                .ok_or_else(|| missing("its number of output vertices"))?;
            check_limit("vertices in a patch", vertices, MAX_PATCH_VERTICES)?;
            vertices
        }
        Stage::TessEvaluation => {
            layout
                .input
                .filter(|own| own.is_domain())
                .ok_or_else(|| missing("`triangles`, `quads` or `isolines`"))?;
            1
        }
        Stage::Geometry => {
            layout
                .input
                .and_then(Primitive::input_vertices)
                .ok_or_else(|| missing("its input primitive"))?;
            let output = layout
                .output
                .filter(|own| own.is_output())
                .ok_or_else(|| missing("its output primitive"))?;
            let vertices = layout.vertices.ok_or_else(|| missing("`max_vertices`"))?;
            check_limit("output vertices", vertices, MAX_GEOMETRY_OUTPUT_VERTICES)?;
            check_limit(
                "invocations",
                layout.invocations.unwrap_or(1),
                MAX_GEOMETRY_SHADER_INVOCATIONS,
            )?;
            if output != Primitive::Points && uses_later_streams(shader) {
                return Err(ErrorKind::Declaration.says(
                    "only a geometry shader that makes points can use streams other than 0",
                ));
            }
            vertices.max(1)
        }
        _ => 1,
    };
    Ok(vertices as u16)
}

fn uses_later_streams(shader: &Shader) -> bool {
    shader.functions().values().any(|function| {
        let mut operations = function.all_insts().map(|inst| function[inst].op);
        operations.any(|op| {
            matches!(
                op,
                Op::Intrinsic(Intrinsic::EmitVertex(1..) | Intrinsic::EndPrimitive(1..))
            )
        })
    })
}

/// Declares a geometry shader's [`BuiltIn::EmitFlags`] if need be, and gives its first word.
pub(crate) fn place_emit_flags(
    shader: &mut Shader,
    vertices: u16,
    layout: &mut WaveLayout,
) -> Checked<u16> {
    let variables = &mut shader.variables;
    let declared = variables
        .keys()
        .find(|&own| variables[own].built_in() == Some(BuiltIn::EmitFlags));
    let flags = declared.unwrap_or_else(|| {
        let ty = Type::array(Type::Vector(Scalar::U32, 1), Some(vertices.into()), None);
        variables.push(VariableData::new(
            BuiltIn::EmitFlags.name(),
            Mode::Output,
            ty,
        ))
    });
    if variables[flags].ty.packed_size() != 4 * u32::from(vertices) {
        return Err(ErrorKind::Declaration.says("`gl_EmitFlags` must have a word for each vertex"));
    }
    words::place(&mut variables[flags], &mut layout.output_words)
}
