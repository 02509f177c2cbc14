//! The state that is not in any object.

mod capabilities;
mod get;
mod legacy;
mod matrix;
mod multisample;
mod patches;
mod set;
mod strings;
mod uniforms;
mod unused;
mod viewports;

use std::collections::BTreeMap;

use capabilities::Capabilities;
use sim_device::Patches;
use sim_runtime::Comparison;

pub use get::State;
pub(crate) use legacy::{Legacy, MATERIALS, VertexSource};
pub use legacy::{MapAxis, Owner, map_components, parameter_count};
pub use matrix::Matrix;
pub(crate) use viewports::{Scissor, VIEWPORTS, Viewport};

use crate::Result;
use crate::error::bad_enum;
use crate::gl::*;
use crate::objects::DRAW_BUFFERS;

pub(crate) fn comparison(function: u32) -> Result<Comparison> {
    use Comparison::*;
    let all = [
        Never,
        Less,
        Equal,
        LessOrEqual,
        Greater,
        NotEqual,
        GreaterOrEqual,
        Always,
    ];
    let found = all.get(function.wrapping_sub(NEVER) as usize);
    found
        .copied()
        .ok_or_else(|| bad_enum("a comparison", function))
}

#[derive(Clone, Copy)]
pub(crate) struct Stencil {
    pub function: Comparison,
    pub reference: i32,
    pub value_mask: u32,
    pub write_mask: u32,
    /// When the stencil test fails, when the depth test fails, and when both pass.
    pub operations: [u32; 3],
}

/// How colours are written to one draw buffer. Each pair is for colour and for alpha.
#[derive(Clone, Copy)]
pub(crate) struct Blend {
    pub enabled: bool,
    pub equations: [u32; 2],
    pub sources: [u32; 2],
    pub destinations: [u32; 2],
    pub write_mask: [bool; 4],
}

/// What the fixed-function stages read. Each pair is for front faces and back faces.
#[derive(Clone)]
pub(crate) struct RenderState {
    enabled: Capabilities,
    pub viewports: [Viewport; VIEWPORTS],
    pub patches: Patches,
    bounding_box: [f32; 8],
    pub clip_origin: u32,
    pub clip_depth_mode: u32,
    pub scissors: [Scissor; VIEWPORTS],
    pub restart_index: u32,
    pub provoking_vertex: u32,
    pub shade_model: u32,
    pub clamp_vertex_color: bool,
    /// Each is `GL_TRUE`, `GL_FALSE` or `GL_FIXED_ONLY`.
    pub clamp_fragment_color: u32,
    pub clamp_read_color: u32,
    pub cull_face: u32,
    pub front_face: u32,
    pub polygon_modes: [u32; 2],
    /// The factor and the units.
    pub polygon_offset: [f32; 2],
    pub point_size: f32,
    pub point_origin: u32,
    pub line_width: f32,
    /// The pattern, and how often each of its bits is repeated.
    pub line_stipple: (u16, u16),
    pub alpha_test: (Comparison, f32),
    pub stencil: [Stencil; 2],
    pub depth_function: Comparison,
    pub depth_mask: bool,
    pub blend: [Blend; DRAW_BUFFERS],
    pub blend_color: [f32; 4],
    pub clear_color: [f32; 4],
    pub clear_depth: f64,
    pub clear_stencil: i32,
    pub logic_op: u32,
    /// The value, and whether it is inverted.
    sample_coverage: (f32, bool),
    sample_mask: u32,
    min_sample_shading: f32,
    /// What has been set of the state that nothing reads.
    unused: BTreeMap<u32, State>,
}

impl Default for RenderState {
    fn default() -> Self {
        let stencil = Stencil {
            function: Comparison::Always,
            reference: 0,
            value_mask: !0,
            write_mask: !0,
            operations: [KEEP; 3],
        };
        let blend = Blend {
            enabled: false,
            equations: [FUNC_ADD; 2],
            sources: [ONE; 2],
            destinations: [ZERO; 2],
            write_mask: [true; 4],
        };
        Self {
            enabled: Capabilities::from_iter([DITHER, MULTISAMPLE, BLEND_ADVANCED_COHERENT_KHR]),
            viewports: Default::default(),
            patches: Patches::default(),
            bounding_box: [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
            clip_origin: LOWER_LEFT,
            clip_depth_mode: NEGATIVE_ONE_TO_ONE,
            scissors: Default::default(),
            restart_index: 0,
            provoking_vertex: LAST_VERTEX_CONVENTION,
            shade_model: SMOOTH,
            clamp_vertex_color: true,
            clamp_fragment_color: FIXED_ONLY,
            clamp_read_color: FIXED_ONLY,
            cull_face: BACK,
            front_face: CCW,
            polygon_modes: [FILL; 2],
            polygon_offset: [0.0; 2],
            point_size: 1.0,
            point_origin: UPPER_LEFT,
            line_width: 1.0,
            line_stipple: (u16::MAX, 1),
            alpha_test: (Comparison::Always, 0.0),
            stencil: [stencil; 2],
            depth_function: Comparison::Less,
            depth_mask: true,
            blend: [blend; DRAW_BUFFERS],
            blend_color: [0.0; 4],
            clear_color: [0.0; 4],
            clear_depth: 1.0,
            clear_stencil: 0,
            logic_op: COPY,
            sample_coverage: (1.0, false),
            sample_mask: !0,
            min_sample_shading: 0.0,
            unused: BTreeMap::new(),
        }
    }
}

impl RenderState {
    pub fn new(api: crate::Api) -> Self {
        let mut state = Self::default();
        state.switch(FRAMEBUFFER_SRGB, api == crate::Api::Es);
        state
    }

    #[inline]
    pub fn is_on(&self, capability: u32) -> bool {
        self.enabled.contains(capability)
    }

    /// The same for a capability that each texture unit has.
    pub fn is_on_unit(&self, capability: u32, unit: u32) -> bool {
        self.is_on(capability | unit << 16)
    }

    pub fn switch(&mut self, capability: u32, on: bool) {
        let others = self.enabled.iter().filter(|&own| own != capability);
        self.enabled = others.chain(on.then_some(capability)).collect();
    }
}
