//! State that can be set and queried, and that changes no result.

use crate::error::bad_enum;
use crate::gl::*;
use crate::{Context, Result, State};

fn initial(name: u32) -> Option<State> {
    Some(match name {
        PERSPECTIVE_CORRECTION_HINT..=FOG_HINT
        | TEXTURE_COMPRESSION_HINT
        | GENERATE_MIPMAP_HINT
        | FRAGMENT_SHADER_DERIVATIVE_HINT => DONT_CARE.into(),
        // GL allows a multisampled point not to fade.
        POINT_FADE_THRESHOLD_SIZE => 1.into(),
        // No framebuffer holds colour indices.
        INDEX_WRITEMASK => (-1).into(),
        INDEX_CLEAR_VALUE => 0.into(),
        _ => return None,
    })
}

impl Context {
    /// Sets such state, by the name that `glGet*` has for it.
    pub fn set_unused_state(&mut self, name: u32, value: State) -> Result {
        initial(name).ok_or_else(|| bad_enum("such a parameter", name))?;
        self.state.unused.insert(name, value);
        Ok(())
    }

    pub(super) fn unused_state(&self, name: u32) -> Option<State> {
        self.state
            .unused
            .get(&name)
            .cloned()
            .or_else(|| initial(name))
    }
}
