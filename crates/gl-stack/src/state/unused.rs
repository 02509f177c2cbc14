//! State that no implemented stage reads. Setting it to its initial value is never an error.

use crate::error::{bad_enum, ensure};
use crate::gl::*;
use crate::{Context, Result, State};

/// The initial value of state that cannot change a result, whatever its value: the feature that
/// reads it is refused, or it is a hint.
fn harmless(name: u32) -> Option<State> {
    Some(match name {
        PERSPECTIVE_CORRECTION_HINT..=FOG_HINT
        | TEXTURE_COMPRESSION_HINT
        | GENERATE_MIPMAP_HINT
        | FRAGMENT_SHADER_DERIVATIVE_HINT => DONT_CARE.into(),

        // Only `GL_TRUE` would differ from this for the buffers that they apply to.
        CLAMP_FRAGMENT_COLOR | CLAMP_READ_COLOR => FIXED_ONLY.into(),
        LINE_STIPPLE_PATTERN => 0xffff.into(),
        LINE_STIPPLE_REPEAT => 1.into(),
        INDEX_WRITEMASK => (-1).into(),
        ACCUM_CLEAR_VALUE => [0; 4].into(),
        INDEX_CLEAR_VALUE => 0.into(),
        _ => return None,
    })
}

/// The only value that is implemented, of state whose other values would change results.
fn fixed(name: u32) -> Option<State> {
    Some(match name {
        MAP_COLOR | MAP_STENCIL | INDEX_SHIFT | INDEX_OFFSET | RED_BIAS | GREEN_BIAS
        | BLUE_BIAS | ALPHA_BIAS | DEPTH_BIAS => 0.into(),
        RED_SCALE
        | GREEN_SCALE
        | BLUE_SCALE
        | ALPHA_SCALE
        | DEPTH_SCALE
        | EDGE_FLAG
        | POINT_FADE_THRESHOLD_SIZE => 1.into(),
        RENDER_MODE => RENDER.into(),
        _ => return None,
    })
}

impl Context {
    /// Sets such state, by the name that `glGet*` has for it.
    pub fn set_unused_state(&mut self, name: u32, value: State) -> Result {
        if harmless(name).is_some() {
            self.state.unused.insert(name, value);
            return Ok(());
        }
        let only = fixed(name).ok_or_else(|| bad_enum("such a parameter", name))?;
        ensure!(
            value == only,
            INVALID_OPERATION,
            "changing {} is not implemented",
            name_of(name)
        );
        Ok(())
    }

    pub(super) fn unused_state(&self, name: u32) -> Option<State> {
        let set = self.state.unused.get(&name).cloned();
        set.or_else(|| harmless(name)).or_else(|| fixed(name))
    }
}
