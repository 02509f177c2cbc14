//! The calls that set the fixed-function state.

use std::ops::Range;

use sim_device::BlendEquation;

use super::comparison;
use super::viewports::viewports;
use crate::draw::{BLEND_EQUATIONS, BLEND_FACTORS, STENCIL_OPERATIONS};
use crate::error::{bad_enum, below, ensure, one_of};
use crate::gl::*;
use crate::objects::meaning;
use crate::objects::{DRAW_BUFFERS, slot_index};
use crate::{Api, Context, Object, Owner, Result, State, Values, limits};

const CAPABILITIES: &[u32] = &[
    CULL_FACE,
    DEPTH_TEST,
    DEPTH_CLAMP,
    STENCIL_TEST,
    DITHER,
    MULTISAMPLE,
    POLYGON_OFFSET_FILL,
    POLYGON_OFFSET_LINE,
    POLYGON_OFFSET_POINT,
    PROGRAM_POINT_SIZE,
    PRIMITIVE_RESTART,
    PRIMITIVE_RESTART_FIXED_INDEX,
    RASTERIZER_DISCARD,
    FRAMEBUFFER_SRGB,
    TEXTURE_CUBE_MAP_SEAMLESS,
    SAMPLE_SHADING,
    SAMPLE_ALPHA_TO_COVERAGE,
    SAMPLE_ALPHA_TO_ONE,
    SAMPLE_COVERAGE,
    SAMPLE_MASK,
    COLOR_LOGIC_OP,
    LINE_SMOOTH,
    POLYGON_SMOOTH,
    BLEND_ADVANCED_COHERENT_KHR,
    DEBUG_OUTPUT,
    DEBUG_OUTPUT_SYNCHRONOUS,
];
const LEGACY_CAPABILITIES: &[u32] = &[
    ALPHA_TEST,
    VERTEX_PROGRAM_TWO_SIDE,
    POINT_SPRITE,
    LIGHTING,
    FOG,
    NORMALIZE,
    RESCALE_NORMAL,
    INDEX_LOGIC_OP,
    AUTO_NORMAL,
    COLOR_MATERIAL,
    COLOR_SUM,
    POLYGON_STIPPLE,
    LINE_STIPPLE,
    POINT_SMOOTH,
];

/// Whether a capability is one of `GL_ARB_imaging`. Programs that reset the GL disable those unasked.
fn is_for_imaging(capability: u32) -> bool {
    matches!(capability, COLOR_TABLE..=POST_COLOR_MATRIX_COLOR_TABLE | CONVOLUTION_1D..=SEPARABLE_2D | HISTOGRAM | MINMAX)
}

fn faces(face: u32) -> Result<Range<usize>> {
    match face {
        FRONT => Ok(0..1),
        BACK => Ok(1..2),
        FRONT_AND_BACK => Ok(0..2),
        _ => Err(bad_enum("a face", face)),
    }
}

/// One draw buffer, or all.
fn buffers(index: Option<u32>) -> Result<Range<usize>> {
    let Some(index) = index else {
        return Ok(0..DRAW_BUFFERS);
    };
    below("draw buffer", index, limits::MAX_DRAW_BUFFERS).map(|index| index..index + 1)
}

impl Context {
    /// What stands for a capability among the enabled ones. Texturing is for each unit.
    fn capability_key(&self, capability: u32) -> Result<u32> {
        let legacy = self.api == Api::Compatibility;
        match capability {
            TEXTURE_1D
            | TEXTURE_2D
            | TEXTURE_3D
            | TEXTURE_CUBE_MAP
            | TEXTURE_RECTANGLE
            | TEXTURE_GEN_S..=TEXTURE_GEN_Q
                if legacy =>
            {
                Ok(capability | self.textures.active_unit << 16)
            }
            CLIP_DISTANCE0..=CLIP_DISTANCE7 => Ok(capability),
            LIGHT0..=LIGHT7 | MAP1_COLOR_4..=MAP1_VERTEX_4 | MAP2_COLOR_4..=MAP2_VERTEX_4
                if legacy =>
            {
                Ok(capability)
            }
            _ if legacy && LEGACY_CAPABILITIES.contains(&capability) => Ok(capability),
            _ if legacy && is_for_imaging(capability) => Ok(capability),
            _ => one_of("a capability", capability, CAPABILITIES),
        }
    }

    fn check_indexed(&self, capability: u32, index: Option<u32>) -> Result {
        let Some(index) = index else { return Ok(()) };
        one_of("a capability with indices", capability, &[SCISSOR_TEST])?;
        below("viewport", index, 1).map(drop)
    }

    /// `glEnable` and `glDisable`, or with an index `glEnablei` and `glDisablei`.
    pub fn enable(&mut self, capability: u32, index: Option<u32>, on: bool) -> Result {
        if capability == BLEND {
            self.state.blend[buffers(index)?]
                .iter_mut()
                .for_each(|blend| blend.enabled = on);
            return Ok(());
        } else if capability == SCISSOR_TEST {
            self.state.scissors[viewports(index)?]
                .iter_mut()
                .for_each(|own| own.enabled = on);
            return Ok(());
        } else if let Some(slot) = self.client_array(capability) {
            // `EXT_vertex_array` enables arrays this way.
            return self.enable_array(Object::Bound(VERTEX_ARRAY), slot, on);
        }
        let key = self.capability_key(capability)?;
        self.check_indexed(capability, index)?;
        ensure!(
            !(on && is_for_imaging(capability)),
            INVALID_ENUM,
            "{} needs GL_ARB_imaging",
            name_of(capability)
        );
        self.state.switch(key, on);
        match capability {
            COLOR_MATERIAL => self.track_color(),
            _ => Ok(()),
        }
    }

    /// `glIsEnabled`, or with an index `glIsEnabledi`.
    pub fn is_enabled(&self, capability: u32, index: Option<u32>) -> Result<bool> {
        match capability {
            BLEND => Ok(self.state.blend[buffers(index)?.start].enabled),
            SCISSOR_TEST => Ok(self.state.scissors[viewports(index)?.start].enabled),
            _ if let Some(slot) = self.client_array(capability) => {
                Ok(self.arrays.bound.lock().attributes[slot_index(slot)?].enabled)
            }
            _ => {
                self.check_indexed(capability, index)?;
                Ok(self.state.is_on(self.capability_key(capability)?))
            }
        }
    }

    /// `glClipControl`.
    pub fn clip_control(&mut self, origin: u32, depth_mode: u32) -> Result {
        one_of("an origin", origin, &[LOWER_LEFT, UPPER_LEFT])?;
        one_of(
            "a depth mode",
            depth_mode,
            &[NEGATIVE_ONE_TO_ONE, ZERO_TO_ONE],
        )?;
        (self.state.clip_origin, self.state.clip_depth_mode) = (origin, depth_mode);
        Ok(())
    }

    /// `glPrimitiveRestartIndex`.
    pub fn primitive_restart_index(&mut self, index: u32) {
        self.state.restart_index = index;
    }

    /// `glProvokingVertex`.
    pub fn provoking_vertex(&mut self, mode: u32) -> Result {
        self.state.provoking_vertex = one_of(
            "a convention",
            mode,
            &[FIRST_VERTEX_CONVENTION, LAST_VERTEX_CONVENTION],
        )?;
        Ok(())
    }

    /// `glShadeModel`.
    pub fn shade_model(&mut self, model: u32) -> Result {
        self.check_legacy()?;
        self.state.shade_model = one_of("a shade model", model, &[FLAT, SMOOTH])?;
        Ok(())
    }

    /// `glClampColor`.
    pub fn clamp_color(&mut self, target: u32, clamp: u32) -> Result {
        one_of("a clamp", clamp, &[TRUE, FALSE, FIXED_ONLY])?;
        match one_of(
            "a colour to clamp",
            target,
            &[CLAMP_VERTEX_COLOR, CLAMP_FRAGMENT_COLOR, CLAMP_READ_COLOR],
        )? {
            CLAMP_VERTEX_COLOR => self.state.clamp_vertex_color = clamp != FALSE,
            CLAMP_FRAGMENT_COLOR => self.state.clamp_fragment_color = clamp,
            _ => self.state.clamp_read_color = clamp,
        }
        Ok(())
    }

    /// `glCullFace`.
    pub fn cull_face(&mut self, face: u32) -> Result {
        faces(face).map(|_| self.state.cull_face = face)
    }

    /// `glFrontFace`.
    pub fn front_face(&mut self, winding: u32) -> Result {
        self.state.front_face = one_of("a winding", winding, &[CW, CCW])?;
        Ok(())
    }

    /// `glPolygonMode`.
    pub fn polygon_mode(&mut self, face: u32, mode: u32) -> Result {
        one_of("a polygon mode", mode, &[POINT, LINE, FILL])?;
        if self.rules == Api::Core {
            one_of("a face of the core profile", face, &[FRONT_AND_BACK])?;
        }
        self.state.polygon_modes[faces(face)?].fill(mode);
        Ok(())
    }

    /// `glPolygonOffset`.
    pub fn polygon_offset(&mut self, factor: f32, units: f32) {
        self.state.polygon_offset = [factor, units];
    }

    /// `glPointSize`.
    pub fn point_size(&mut self, size: f32) -> Result {
        ensure!(size > 0.0, INVALID_VALUE, "the size is not positive");
        self.state.point_size = size;
        Ok(())
    }

    /// `glPointParameter*`.
    pub fn point_parameter(&mut self, name: u32, value: State) -> Result {
        if name == POINT_FADE_THRESHOLD_SIZE {
            return self.set_unused_state(name, value);
        } else if (POINT_SIZE_MIN..=POINT_DISTANCE_ATTENUATION).contains(&name) {
            return self.set_legacy_parameter(Owner::Point, name, Values::Doubles(value.numbers()));
        }
        one_of("a point parameter", name, &[POINT_SPRITE_COORD_ORIGIN])?;
        let origin = value.integers().next().unwrap_or(0) as u32;
        self.state.point_origin = one_of("an origin", origin, &[LOWER_LEFT, UPPER_LEFT])?;
        Ok(())
    }

    /// `glLineWidth`.
    pub fn line_width(&mut self, width: f32) -> Result {
        ensure!(width > 0.0, INVALID_VALUE, "the width is not positive");
        self.state.line_width = width;
        Ok(())
    }

    /// `glLineStipple`.
    pub fn line_stipple(&mut self, factor: i32, pattern: u16) -> Result {
        self.check_legacy()?;
        self.state.line_stipple = (pattern, factor.clamp(1, 256) as u16);
        Ok(())
    }

    /// `glHint`. No hint changes a result.
    pub fn hint(&mut self, target: u32, mode: u32) -> Result {
        if !(PERSPECTIVE_CORRECTION_HINT..=FOG_HINT).contains(&target) {
            one_of(
                "a hint",
                target,
                &[
                    TEXTURE_COMPRESSION_HINT,
                    GENERATE_MIPMAP_HINT,
                    FRAGMENT_SHADER_DERIVATIVE_HINT,
                ],
            )?;
        }
        one_of("a hint's mode", mode, &[FASTEST, NICEST, DONT_CARE])?;
        self.set_unused_state(target, mode.into())
    }

    /// `glAlphaFunc`.
    pub fn alpha_func(&mut self, function: u32, reference: f32) -> Result {
        self.check_legacy()?;
        self.state.alpha_test = (comparison(function)?, reference);
        Ok(())
    }

    /// `glStencilFuncSeparate`.
    pub fn stencil_func(&mut self, face: u32, function: u32, reference: i32, mask: u32) -> Result {
        let function = comparison(function)?;
        for stencil in &mut self.state.stencil[faces(face)?] {
            (stencil.function, stencil.reference, stencil.value_mask) = (function, reference, mask);
        }
        Ok(())
    }

    /// `glStencilOpSeparate`.
    pub fn stencil_op(&mut self, face: u32, operations: [u32; 3]) -> Result {
        for operation in operations {
            meaning("a stencil operation", &STENCIL_OPERATIONS, operation)?;
        }
        self.state.stencil[faces(face)?]
            .iter_mut()
            .for_each(|stencil| stencil.operations = operations);
        Ok(())
    }

    /// `glStencilMaskSeparate`.
    pub fn stencil_mask(&mut self, face: u32, mask: u32) -> Result {
        self.state.stencil[faces(face)?]
            .iter_mut()
            .for_each(|stencil| stencil.write_mask = mask);
        Ok(())
    }

    /// `glDepthFunc`.
    pub fn depth_func(&mut self, function: u32) -> Result {
        comparison(function).map(|function| self.state.depth_function = function)
    }

    /// `glDepthMask`.
    pub fn depth_mask(&mut self, writable: bool) {
        self.state.depth_mask = writable;
    }

    /// `glBlendEquationSeparate`, which takes no advanced equation.
    pub fn blend_equation_separate(&mut self, buffer: Option<u32>, equations: [u32; 2]) -> Result {
        for equation in equations {
            if let BlendEquation::Advanced(_) =
                meaning("a blend equation", &BLEND_EQUATIONS, equation)?
            {
                return Err(bad_enum("an equation for colour or alpha alone", equation));
            }
        }
        self.blend_equation(buffer, equations)
    }

    /// The equations of colour and of alpha, for one draw buffer or all.
    pub fn blend_equation(&mut self, buffer: Option<u32>, equations: [u32; 2]) -> Result {
        for equation in equations {
            meaning("a blend equation", &BLEND_EQUATIONS, equation)?;
        }
        self.state.blend[buffers(buffer)?]
            .iter_mut()
            .for_each(|blend| blend.equations = equations);
        Ok(())
    }

    /// `glBlendFuncSeparate`, for one draw buffer or all. Each pair is for colour and for alpha.
    pub fn blend_func(
        &mut self,
        buffer: Option<u32>,
        sources: [u32; 2],
        destinations: [u32; 2],
    ) -> Result {
        for factor in sources.into_iter().chain(destinations) {
            meaning("a blend factor", &BLEND_FACTORS, factor)?;
        }
        for blend in &mut self.state.blend[buffers(buffer)?] {
            (blend.sources, blend.destinations) = (sources, destinations);
        }
        Ok(())
    }

    /// `glLogicOp`.
    pub fn logic_op(&mut self, operation: u32) -> Result {
        if !(CLEAR..=SET).contains(&operation) {
            return Err(bad_enum("a logic operation", operation));
        }
        self.state.logic_op = operation;
        Ok(())
    }

    /// `glBlendColor`.
    pub fn blend_color(&mut self, color: [f32; 4]) {
        self.state.blend_color = color;
    }

    /// `glColorMask`, for one draw buffer or all.
    pub fn color_mask(&mut self, buffer: Option<u32>, mask: [bool; 4]) -> Result {
        self.state.blend[buffers(buffer)?]
            .iter_mut()
            .for_each(|blend| blend.write_mask = mask);
        Ok(())
    }

    /// `glClearColor`.
    pub fn clear_color(&mut self, color: [f32; 4]) {
        self.state.clear_color = color;
    }

    /// `glClearDepth`.
    pub fn clear_depth(&mut self, depth: f64) {
        self.state.clear_depth = fraction(depth);
    }

    /// `glClearStencil`.
    pub fn clear_stencil(&mut self, value: i32) {
        self.state.clear_stencil = value;
    }
}

/// Clamps to the range from 0 to 1. NaN becomes 0.
pub(super) fn fraction(value: f64) -> f64 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}
