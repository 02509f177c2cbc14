//! Translates the state of rasterisation and of the per-fragment operations.

use nir_core::BuiltIn;
use nir_core::{AdvancedBlend, Stage};
use nir_link::VertexInterface;
use sim_device::BlendFactor::{Of, OneMinus};
use sim_device::BlendOperand::*;
use sim_device::*;

use crate::error::ensure;
use crate::gl::*;
use crate::objects::{Complete, DRAW_BUFFERS, meaning};
use crate::program::Linked;
use crate::state::{self, Stencil};
use crate::state::{Owner, VertexSource};
use crate::{Api, Context, Result, limits};

/// Each operation of `glStencilOp`.
pub const STENCIL_OPERATIONS: [(u32, StencilOp); 8] = [
    (KEEP, StencilOp::Keep),
    (ZERO, StencilOp::Zero),
    (REPLACE, StencilOp::Replace),
    (INCR, StencilOp::Increment),
    (DECR, StencilOp::Decrement),
    (INVERT, StencilOp::Invert),
    (INCR_WRAP, StencilOp::IncrementWrap),
    (DECR_WRAP, StencilOp::DecrementWrap),
];

/// Each mode of `glBlendEquation`.
pub const BLEND_EQUATIONS: [(u32, BlendEquation); 20] = [
    (FUNC_ADD, BlendEquation::Add),
    (FUNC_SUBTRACT, BlendEquation::Subtract),
    (FUNC_REVERSE_SUBTRACT, BlendEquation::ReverseSubtract),
    (MIN, BlendEquation::Min),
    (MAX, BlendEquation::Max),
    (MULTIPLY, BlendEquation::Advanced(AdvancedBlend::Multiply)),
    (SCREEN, BlendEquation::Advanced(AdvancedBlend::Screen)),
    (OVERLAY, BlendEquation::Advanced(AdvancedBlend::Overlay)),
    (DARKEN, BlendEquation::Advanced(AdvancedBlend::Darken)),
    (LIGHTEN, BlendEquation::Advanced(AdvancedBlend::Lighten)),
    (
        COLORDODGE,
        BlendEquation::Advanced(AdvancedBlend::ColorDodge),
    ),
    (COLORBURN, BlendEquation::Advanced(AdvancedBlend::ColorBurn)),
    (HARDLIGHT, BlendEquation::Advanced(AdvancedBlend::HardLight)),
    (SOFTLIGHT, BlendEquation::Advanced(AdvancedBlend::SoftLight)),
    (
        DIFFERENCE,
        BlendEquation::Advanced(AdvancedBlend::Difference),
    ),
    (EXCLUSION, BlendEquation::Advanced(AdvancedBlend::Exclusion)),
    (HSL_HUE, BlendEquation::Advanced(AdvancedBlend::Hue)),
    (
        HSL_SATURATION,
        BlendEquation::Advanced(AdvancedBlend::Saturation),
    ),
    (HSL_COLOR, BlendEquation::Advanced(AdvancedBlend::Color)),
    (
        HSL_LUMINOSITY,
        BlendEquation::Advanced(AdvancedBlend::Luminosity),
    ),
];

/// Each factor of `glBlendFunc`.
pub const BLEND_FACTORS: [(u32, BlendFactor); 19] = [
    (ZERO, Of(Zero)),
    (ONE, Of(One)),
    (SRC_ALPHA, Of(SourceAlpha)),
    (ONE_MINUS_SRC_ALPHA, OneMinus(SourceAlpha)),
    (SRC_COLOR, Of(SourceColor)),
    (ONE_MINUS_SRC_COLOR, OneMinus(SourceColor)),
    (DST_COLOR, Of(DestinationColor)),
    (ONE_MINUS_DST_COLOR, OneMinus(DestinationColor)),
    (DST_ALPHA, Of(DestinationAlpha)),
    (ONE_MINUS_DST_ALPHA, OneMinus(DestinationAlpha)),
    (SRC1_COLOR, Of(SecondSourceColor)),
    (ONE_MINUS_SRC1_COLOR, OneMinus(SecondSourceColor)),
    (SRC1_ALPHA, Of(SecondSourceAlpha)),
    (ONE_MINUS_SRC1_ALPHA, OneMinus(SecondSourceAlpha)),
    (CONSTANT_COLOR, Of(ConstantColor)),
    (ONE_MINUS_CONSTANT_COLOR, OneMinus(ConstantColor)),
    (CONSTANT_ALPHA, Of(ConstantAlpha)),
    (ONE_MINUS_CONSTANT_ALPHA, OneMinus(ConstantAlpha)),
    (SRC_ALPHA_SATURATE, Of(Saturation)),
];

fn checked<T: Copy>(table: &[(u32, T)], value: u32) -> T {
    meaning("known", table, value).expect("the call that set it has checked it")
}

fn stencil_test(stencil: Stencil) -> StencilTest {
    StencilTest {
        function: stencil.function,
        reference: stencil.reference.clamp(0, 255) as u8,
        value_mask: stencil.value_mask as u8,
        write_mask: stencil.write_mask as u8,
        operations: (stencil.operations).map(|own| checked(&STENCIL_OPERATIONS, own)),
    }
}

fn blend_parts(blend: &state::Blend) -> [Blend; 2] {
    [0, 1].map(|part| Blend {
        equation: checked(&BLEND_EQUATIONS, blend.equations[part]),
        source: checked(&BLEND_FACTORS, blend.sources[part]),
        destination: checked(&BLEND_FACTORS, blend.destinations[part]),
    })
}

/// A mode of `glPolygonMode`, and the capability that gives it an offset.
fn polygon_mode(mode: u32) -> (PolygonMode, u32) {
    match mode {
        POINT => (PolygonMode::Point, POLYGON_OFFSET_POINT),
        LINE => (PolygonMode::Line, POLYGON_OFFSET_LINE),
        _ => (PolygonMode::Fill, POLYGON_OFFSET_FILL),
    }
}

impl Context {
    /// The size of points, whether the vertex stage sets it, and whether back faces have their own colours.
    fn vertex_stage_state(&self) -> (f32, bool, bool) {
        let state = &self.state;
        if self.vertex_program().is_some() {
            let sets_size = self.api == Api::Es || state.is_on(PROGRAM_POINT_SIZE);
            return (
                state.point_size,
                sets_size,
                state.is_on(VERTEX_PROGRAM_TWO_SIDE),
            );
        } else if matches!(self.legacy.vertex_source, VertexSource::Pixels) {
            return (1.0, false, false);
        }
        let bound = |name| self.legacy.parameter(Owner::Point, name)[0] as f32;
        let size = (state.point_size.max(bound(POINT_SIZE_MIN))).min(bound(POINT_SIZE_MAX));
        (size, self.attenuates_points(), self.lights_both_sides())
    }

    fn raster_state(&self, framebuffer: &Complete, multisample: bool) -> RasterState {
        let (state, modes) = (&self.state, self.state.polygon_modes.map(polygon_mode));
        let mut clip_planes = Vec::new();
        for index in (0..limits::MAX_CLIP_DISTANCES).filter(|own| state.is_on(CLIP_DISTANCE0 + own))
        {
            clip_planes.push((index, self.legacy.attributes.clip_planes[index as usize]));
        }
        let (point_size, program_point_size, two_sided_colors) = self.vertex_stage_state();
        let Viewport {
            viewport,
            depth_range,
            scissor,
        } = state.device_viewport(0, framebuffer.size);
        RasterState {
            size: framebuffer.size,
            samples: framebuffer.samples.max(1),
            multisample,
            shades_each_sample: state.shades_each_sample(),
            depth_channel: (framebuffer.depth()).map(|depth| depth.format.texels.channels[0]),
            viewport,
            depth_range,
            scissor,
            flips_y: state.clip_origin != LOWER_LEFT,
            first_row_is_top: false,
            near_is_zero: state.clip_depth_mode == ZERO_TO_ONE,
            clamps_depth: state.is_on(DEPTH_CLAMP),
            clip_planes,
            front_is_ccw: state.front_face == CCW,
            culled: [BACK, FRONT].map(|other| state.is_on(CULL_FACE) && state.cull_face != other),
            polygon_modes: modes.map(|mode| mode.0),
            polygon_offsets: modes.map(|mode| state.is_on(mode.1).then_some(state.polygon_offset)),
            point_size,
            program_point_size,
            point_origin_is_top: state.point_origin == UPPER_LEFT,
            crops_points: self.api == Api::Es,
            line_width: state.line_width,
            flat_colors: state.shade_model == FLAT,
            two_sided_colors,
            clamps_colors: state.clamp_vertex_color,
            effects: self.raster_effects(multisample),
        }
    }

    /// A second source or an advanced equation needs the first draw buffer to be the only one, and
    /// the equation needs the shader's consent.
    pub(super) fn check_blending(&self, linked: &Linked, framebuffer: &Complete) -> Result {
        let is_drawn = |index: usize| framebuffer.draw_buffers[index] != NONE;
        for (index, blend) in self
            .state
            .blend
            .iter()
            .enumerate()
            .filter(|own| own.1.enabled && is_drawn(own.0))
        {
            let is_alone = || index == 0 && !(1..DRAW_BUFFERS).any(is_drawn);
            let is_second = |factor: &u32| {
                matches!(
                    *factor,
                    SRC1_COLOR | SRC1_ALPHA | ONE_MINUS_SRC1_COLOR | ONE_MINUS_SRC1_ALPHA
                )
            };
            ensure!(
                !blend
                    .sources
                    .iter()
                    .chain(&blend.destinations)
                    .any(is_second)
                    || is_alone(),
                INVALID_OPERATION,
                "blending with a second source allows only the first draw buffer"
            );
            let BlendEquation::Advanced(mode) = checked(&BLEND_EQUATIONS, blend.equations[0])
            else {
                continue;
            };
            ensure!(
                is_alone(),
                INVALID_OPERATION,
                "an advanced blend equation allows only the first draw buffer"
            );
            let mut stages = linked.code.stages().iter();
            ensure!(
                stages.any(|own| own.stage() == Stage::Fragment
                    && own.info().blend_support.contains(&mode)),
                INVALID_OPERATION,
                "the fragment shader lacks `layout(blend_support_{mode}) out;`"
            );
        }
        Ok(())
    }

    fn depth_stencil(&self, framebuffer: &Complete) -> Option<DepthStencil> {
        let state = &self.state;
        let depth = framebuffer.depth().filter(|_| state.is_on(DEPTH_TEST));
        let stencil = framebuffer.stencil().filter(|_| state.is_on(STENCIL_TEST));
        Some(DepthStencil {
            attachment: depth.or(stencil)?.first_layer(),
            depth: depth.map(|_| DepthTest {
                function: state.depth_function,
                writes: state.depth_mask,
            }),
            stencil: stencil.map(|_| state.stencil.map(stencil_test)),
        })
    }

    /// `last` is the stage before the rasteriser.
    pub(super) fn fragment_state(
        &self,
        framebuffer: &Complete,
        last: Option<&VertexInterface>,
    ) -> FragmentState {
        let state = &self.state;
        let multisample = framebuffer.samples > 0 && state.is_on(MULTISAMPLE);
        let color = |index: usize| {
            let (target, blend) = (framebuffer.draw_target(index)?, &state.blend[index]);
            Some(ColorTarget {
                location: if framebuffer.draws_twice {
                    0
                } else {
                    index as u32
                },
                attachment: target.first_layer(),
                format: self.written_format(target),
                blend: blend.enabled.then(|| blend_parts(blend)),
                write_mask: blend.write_mask,
            })
        };
        let mut colors = Vec::with_capacity(1);
        for index in (0..DRAW_BUFFERS).filter(|&index| framebuffer.draw_buffers[index] != NONE) {
            colors.extend(color(index));
        }
        let first = framebuffer.draw_target(0);
        let uses_alpha = multisample && !first.is_some_and(|own| own.format.is_integer());
        let output = OutputState {
            alpha_test: state.is_on(ALPHA_TEST).then_some(state.alpha_test),
            alpha_to_coverage: uses_alpha && state.is_on(SAMPLE_ALPHA_TO_COVERAGE),
            alpha_to_one: uses_alpha && state.is_on(SAMPLE_ALPHA_TO_ONE),
            masked_samples: if multisample {
                !state.covered_samples()
            } else {
                0
            },
            depth_stencil: self.depth_stencil(framebuffer),
            colors,
            blend_color: state.blend_color,
            clamps_colors: self.clamps_fragment_colors(framebuffer),
            // The low bits of each operation's enumerant are its truth table.
            logic_op: (state.is_on(COLOR_LOGIC_OP)).then_some(state.logic_op as u8 & 15),
        };
        let chooses = last.is_some_and(|own| own.built_in(BuiltIn::ViewportIndex).is_some());
        let viewports = 0..if chooses { state::VIEWPORTS } else { 0 };
        FragmentState {
            raster: self.raster_state(framebuffer, multisample),
            output,
            layers: framebuffer.layers,
            viewports: viewports
                .map(|index| state.device_viewport(index, framebuffer.size))
                .collect(),
        }
    }
}
