//! The state of tessellation.

use crate::error::{bad_enum, ensure};
use crate::gl::*;
use crate::limits::MAX_PATCH_VERTICES;
use crate::{Context, Result, State};

impl Context {
    /// `glPatchParameteri`.
    pub fn patch_vertices(&mut self, count: i32) -> Result {
        let limit = MAX_PATCH_VERTICES;
        ensure!(
            (1..=limit).contains(&(count as u32)),
            INVALID_VALUE,
            "a patch has from 1 to {limit} vertices"
        );
        self.state.patches.vertices = count as u32;
        Ok(())
    }

    /// `glPatchParameterfv`.
    pub fn patch_levels(&mut self, name: u32, levels: &[f32]) -> Result {
        let own = match name {
            PATCH_DEFAULT_INNER_LEVEL => &mut self.state.patches.inner_levels[..],
            PATCH_DEFAULT_OUTER_LEVEL => &mut self.state.patches.outer_levels[..],
            _ => return Err(bad_enum("a default tessellation level", name)),
        };
        own.iter_mut()
            .zip(levels)
            .for_each(|(own, &level)| *own = level);
        Ok(())
    }

    /// `glPrimitiveBoundingBox`. It is a hint to tiled GPUs, and no draw reads it.
    pub fn primitive_bounding_box(&mut self, corners: [f32; 8]) {
        self.state.bounding_box = corners;
    }

    pub(super) fn patch_state(&self, name: u32) -> Option<State> {
        let patches = self.state.patches;
        Some(match name {
            PATCH_VERTICES => patches.vertices.into(),
            PATCH_DEFAULT_INNER_LEVEL => patches.inner_levels.into(),
            PATCH_DEFAULT_OUTER_LEVEL => patches.outer_levels.into(),
            PRIMITIVE_BOUNDING_BOX_ARB => self.state.bounding_box.into(),
            _ => return None,
        })
    }
}
