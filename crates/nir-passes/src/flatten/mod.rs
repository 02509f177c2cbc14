//! Makes a geometry or tessellation control shader a plain function from the inputs of one
//! primitive to all its outputs.
//!
//! A lane then stands for a whole primitive, and a wave shades 64 of them. The passes, the
//! engines and the checkers need to know no more about these stages than about a vertex shader.

mod control;
mod geometry;

use nir_core::{Diagnostic, Shader, Stage};

/// It runs once, between linking and the first pass. Other stages stay as they are.
pub fn flatten(shader: &mut Shader) -> Result<(), Diagnostic> {
    match shader.stage {
        _ if shader.info.flattened => return Ok(()),
        Stage::Geometry => geometry::collect_vertices(shader),
        Stage::TessControl => control::run_invocations_in_turn(shader)?,
        _ => return Ok(()),
    }
    shader.info.flattened = true;
    Ok(())
}
