//! `glPushAttrib` and `glPopAttrib`. The groups are those of OpenGL 2.1, section 6.2.

use super::{Attributes, Owner};
use crate::error::{ensure, error};
use crate::gl::*;
use crate::objects::{DRAW_BUFFERS, Framebuffer, Handle, SavedTextures};
use crate::state::RenderState;
use crate::{Context, Result, limits};

/// A push saves everything, and a pop takes from it what belongs to `groups`.
pub struct Saved {
    groups: u32,
    state: RenderState,
    attributes: Attributes,
    current: Vec<[f64; 4]>,
    textures: Option<SavedTextures>,
    draw_buffers: (Handle<Framebuffer>, [u32; DRAW_BUFFERS]),
    read_buffer: (Handle<Framebuffer>, u32),
}

/// The groups that hold a capability. Those of a texture unit have its number in their upper half.
fn groups_of_capability(key: u32) -> u32 {
    let own = match key & 0xffff {
        ALPHA_TEST | DITHER | COLOR_LOGIC_OP | INDEX_LOGIC_OP | FRAMEBUFFER_SRGB => {
            COLOR_BUFFER_BIT
        }
        DEPTH_TEST => DEPTH_BUFFER_BIT,
        STENCIL_TEST => STENCIL_BUFFER_BIT,

        FOG | COLOR_SUM => FOG_BIT,
        LIGHTING | COLOR_MATERIAL | LIGHT0..=LIGHT7 => LIGHTING_BIT,
        POINT_SPRITE | POINT_SMOOTH => POINT_BIT,
        LINE_SMOOTH | LINE_STIPPLE => LINE_BIT,
        AUTO_NORMAL | MAP1_COLOR_4..=MAP1_VERTEX_4 | MAP2_COLOR_4..=MAP2_VERTEX_4 => EVAL_BIT,
        CULL_FACE | POLYGON_STIPPLE | POLYGON_SMOOTH => POLYGON_BIT,
        POLYGON_OFFSET_FILL | POLYGON_OFFSET_LINE | POLYGON_OFFSET_POINT => POLYGON_BIT,
        MULTISAMPLE..=SAMPLE_COVERAGE | SAMPLE_SHADING => MULTISAMPLE_BIT,
        NORMALIZE | RESCALE_NORMAL | DEPTH_CLAMP | CLIP_PLANE0..=CLIP_DISTANCE7 => TRANSFORM_BIT,
        TEXTURE_1D | TEXTURE_2D | TEXTURE_3D | TEXTURE_CUBE_MAP | TEXTURE_RECTANGLE => TEXTURE_BIT,
        TEXTURE_GEN_S..=TEXTURE_GEN_Q => TEXTURE_BIT,
        PROGRAM_POINT_SIZE | VERTEX_PROGRAM_TWO_SIDE => 0,
        // Later versions have put their capabilities in no group.
        _ => return 0,
    };
    own | ENABLE_BIT
}

fn group_of_owner(owner: Owner) -> u32 {
    match owner {
        Owner::Light(_) | Owner::Material(_) | Owner::LightModel => LIGHTING_BIT,
        Owner::Fog => FOG_BIT,
        Owner::Point | Owner::TexEnv(_, POINT_SPRITE) => POINT_BIT,
        Owner::TexEnv(..) | Owner::TexGen(..) => TEXTURE_BIT,
        Owner::Pixels => PIXEL_MODE_BIT,
        Owner::ListBase => LIST_BIT,
    }
}

/// The group of state that nothing reads.
fn group_of_unused(name: u32) -> u32 {
    match name {
        PERSPECTIVE_CORRECTION_HINT..=FOG_HINT | TEXTURE_COMPRESSION_HINT => HINT_BIT,
        GENERATE_MIPMAP_HINT | FRAGMENT_SHADER_DERIVATIVE_HINT => HINT_BIT,
        INDEX_WRITEMASK | INDEX_CLEAR_VALUE => COLOR_BUFFER_BIT,
        _ => 0,
    }
}

/// Copies the fields of each group that a mask has.
macro_rules! restore {
    ($groups:expr, $from:expr => $to:expr; $($group:ident: $($field:ident),+;)+) => {
        $(if $groups & $group != 0 {
            $($to.$field = $from.$field;)+
        })+
    };
}

fn restore_render_state(state: &mut RenderState, saved: RenderState, groups: u32) {
    restore! { groups, saved => state;
        COLOR_BUFFER_BIT: alpha_test, blend, blend_color, clear_color, logic_op, clamp_fragment_color, clamp_read_color;
        DEPTH_BUFFER_BIT: depth_function, depth_mask, clear_depth;
        LIGHTING_BIT: shade_model, provoking_vertex, clamp_vertex_color;
        LINE_BIT: line_width, line_stipple;
        MULTISAMPLE_BIT: sample_coverage, min_sample_shading;
        POINT_BIT: point_size, point_origin;
        POLYGON_BIT: cull_face, front_face, polygon_modes, polygon_offset;
        SCISSOR_BIT: scissors;
        STENCIL_BUFFER_BIT: stencil, clear_stencil;
        TRANSFORM_BIT: clip_origin, clip_depth_mode;
        VIEWPORT_BIT: viewports;
    }
    if groups & ENABLE_BIT != 0 {
        for (blend, saved) in state.blend.iter_mut().zip(saved.blend) {
            blend.enabled = saved.enabled;
        }
        for (scissor, saved) in state.scissors.iter_mut().zip(saved.scissors) {
            scissor.enabled = saved.enabled;
        }
    }
    let is_restored = |key: &u32| groups & groups_of_capability(*key) != 0;
    let kept = state.enabled.iter().filter(|key| !is_restored(key));
    state.enabled = kept
        .chain(saved.enabled.iter().filter(is_restored))
        .collect();

    let is_restored = |name: u32| groups & group_of_unused(name) != 0;
    state.unused.retain(|&name, _| !is_restored(name));
    let unused = saved.unused.into_iter();
    (state.unused).extend(unused.filter(|(name, _)| is_restored(*name)));
}

impl Context {
    /// `glPushAttrib`.
    pub fn push_attributes(&mut self, groups: u32) -> Result {
        self.check_outside_begin()?;
        ensure!(
            self.legacy.saved.len() < limits::MAX_ATTRIB_STACK_DEPTH as usize,
            STACK_OVERFLOW,
            "the attribute stack is full"
        );
        let saved = self.save_attributes(groups);
        self.legacy.saved.push(saved);
        Ok(())
    }

    /// A copy of some groups of state.
    pub fn save_attributes(&self, groups: u32) -> Saved {
        let (draw, read) = (&self.framebuffers.draw, &self.framebuffers.read);
        let draw_buffers = (draw.clone(), draw.lock().draw_buffers);
        let read_buffer = (read.clone(), read.lock().read_buffer);
        Saved {
            groups,
            state: self.state.clone(),
            attributes: self.legacy.attributes.clone(),
            current: self.arrays.current.to_vec(),
            textures: (groups & TEXTURE_BIT != 0).then(|| self.textures.save()),
            draw_buffers,
            read_buffer,
        }
    }

    /// `glPopAttrib`.
    pub fn pop_attributes(&mut self) -> Result {
        self.check_outside_begin()?;
        let saved = self.legacy.saved.pop();
        let saved = saved.ok_or_else(|| error!(STACK_UNDERFLOW, "no attributes were pushed"))?;
        self.restore_attributes(saved)
    }

    /// `glXCopyContext`, with another context's state. What belongs to that one's objects is left out.
    pub fn adopt_attributes(&mut self, saved: Saved) -> Result {
        self.check_outside_begin()?;
        let Saved {
            draw_buffers,
            read_buffer,
            ..
        } = self.save_attributes(0);
        self.restore_attributes(Saved {
            textures: None,
            draw_buffers,
            read_buffer,
            ..saved
        })
    }

    fn restore_attributes(&mut self, saved: Saved) -> Result {
        let (groups, attributes) = (saved.groups, &mut self.legacy.attributes);
        restore_render_state(&mut self.state, saved.state, groups);
        restore! { groups, saved.attributes => attributes;
            ACCUM_BUFFER_BIT: clear_accumulation;
            CURRENT_BIT: raster_position;
            EVAL_BIT: grids;
            POLYGON_STIPPLE_BIT: stipple_holes;
            TRANSFORM_BIT: matrix_mode, clip_planes;
        }
        let is_restored = |owner| groups & group_of_owner(owner) != 0;
        (attributes.parameters).restore(saved.attributes.parameters, is_restored);
        if groups & CURRENT_BIT != 0 {
            self.arrays.current.copy_from_slice(&saved.current);
        }
        if groups & COLOR_BUFFER_BIT != 0 {
            saved.draw_buffers.0.lock().draw_buffers = saved.draw_buffers.1;
        }
        if groups & PIXEL_MODE_BIT != 0 {
            saved.read_buffer.0.lock().read_buffer = saved.read_buffer.1;
        }
        if let Some(textures) = saved.textures {
            self.textures.restore(textures, &self.shared.textures);
        }
        self.track_color()
    }
}
