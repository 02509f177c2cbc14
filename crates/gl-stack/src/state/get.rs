//! `glGet*`.

use smallvec::SmallVec;

use crate::error::{bad_enum, below};
use crate::gl::*;
use crate::objects::{COMPONENTS, Source, TEXTURE_TARGETS, bound_name, slot_index};
use crate::pixels::{InternalFormat, compressed_formats};
use crate::{Api, Context, Object, Result, limits};

/// The numbers that a query gives, which can be read as any type.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    numbers: SmallVec<[f64; 4]>,
    /// As integers, -1 to 1 spans the whole range.
    fractions: bool,
}

impl State {
    pub(crate) fn fractions<T: Into<f64>, const N: usize>(numbers: [T; N]) -> Self {
        Self {
            fractions: true,
            ..numbers.into()
        }
    }

    /// Its numbers as floats.
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    /// Its numbers as integers.
    pub fn integers(&self) -> impl Iterator<Item = i64> {
        self.numbers.iter().map(|&number| match self.fractions {
            true => (number.clamp(-1.0, 1.0) * f64::from(i32::MAX)) as i64,
            false => number.round() as i64,
        })
    }
}

impl<T: Into<f64>> FromIterator<T> for State {
    fn from_iter<I: IntoIterator<Item = T>>(numbers: I) -> Self {
        Self {
            numbers: numbers.into_iter().map(T::into).collect(),
            fractions: false,
        }
    }
}

impl<T: Into<f64>, const N: usize> From<[T; N]> for State {
    fn from(numbers: [T; N]) -> Self {
        numbers.into_iter().collect()
    }
}

macro_rules! from_number {
    ($($ty:ty),*) => {
        $(impl From<$ty> for State {
            fn from(number: $ty) -> Self {
                [number].into()
            }
        })*
    };
}
from_number!(bool, i32, u32, f32, f64);

/// Each buffer target, and the query for what is bound to it.
const BUFFER_QUERIES: [(u32, u32); 14] = [
    (QUERY_BUFFER, QUERY_BUFFER_BINDING),
    (ARRAY_BUFFER, ARRAY_BUFFER_BINDING),
    (ELEMENT_ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER_BINDING),
    (COPY_READ_BUFFER, COPY_READ_BUFFER_BINDING),
    (COPY_WRITE_BUFFER, COPY_WRITE_BUFFER_BINDING),
    (PIXEL_PACK_BUFFER, PIXEL_PACK_BUFFER_BINDING),
    (PIXEL_UNPACK_BUFFER, PIXEL_UNPACK_BUFFER_BINDING),
    (TEXTURE_BUFFER, TEXTURE_BUFFER_BINDING),
    (DRAW_INDIRECT_BUFFER, DRAW_INDIRECT_BUFFER_BINDING),
    (DISPATCH_INDIRECT_BUFFER, DISPATCH_INDIRECT_BUFFER_BINDING),
    (UNIFORM_BUFFER, UNIFORM_BUFFER_BINDING),
    (SHADER_STORAGE_BUFFER, SHADER_STORAGE_BUFFER_BINDING),
    (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_BINDING),
    (TRANSFORM_FEEDBACK_BUFFER, TRANSFORM_FEEDBACK_BUFFER_BINDING),
];

/// Each indexed buffer target, and the queries for a binding's buffer, offset and size.
const RANGE_QUERIES: [(u32, [u32; 3]); 4] = [
    (
        UNIFORM_BUFFER,
        [
            UNIFORM_BUFFER_BINDING,
            UNIFORM_BUFFER_START,
            UNIFORM_BUFFER_SIZE,
        ],
    ),
    (
        SHADER_STORAGE_BUFFER,
        [
            SHADER_STORAGE_BUFFER_BINDING,
            SHADER_STORAGE_BUFFER_START,
            SHADER_STORAGE_BUFFER_SIZE,
        ],
    ),
    (
        ATOMIC_COUNTER_BUFFER,
        [
            ATOMIC_COUNTER_BUFFER_BINDING,
            ATOMIC_COUNTER_BUFFER_START,
            ATOMIC_COUNTER_BUFFER_SIZE,
        ],
    ),
    (
        TRANSFORM_FEEDBACK_BUFFER,
        [
            TRANSFORM_FEEDBACK_BUFFER_BINDING,
            TRANSFORM_FEEDBACK_BUFFER_START,
            TRANSFORM_FEEDBACK_BUFFER_SIZE,
        ],
    ),
];

/// For front faces and for back faces.
const STENCIL_QUERIES: [[u32; 7]; 2] = [
    [
        STENCIL_FUNC,
        STENCIL_REF,
        STENCIL_VALUE_MASK,
        STENCIL_WRITEMASK,
        STENCIL_FAIL,
        STENCIL_PASS_DEPTH_FAIL,
        STENCIL_PASS_DEPTH_PASS,
    ],
    [
        STENCIL_BACK_FUNC,
        STENCIL_BACK_REF,
        STENCIL_BACK_VALUE_MASK,
        STENCIL_BACK_WRITEMASK,
        STENCIL_BACK_FAIL,
        STENCIL_BACK_PASS_DEPTH_FAIL,
        STENCIL_BACK_PASS_DEPTH_PASS,
    ],
];

impl Context {
    /// `glGetIntegerv`, `glGetFloatv` and their like.
    pub fn get(&self, name: u32) -> Result<State> {
        if let LAYER_PROVOKING_VERTEX | VIEWPORT_INDEX_PROVOKING_VERTEX = name {
            return Ok(self.state.provoking_vertex.into());
        }
        match name {
            // OpenGL ES takes no SPIR-V.
            NUM_SHADER_BINARY_FORMATS if self.rules == Api::Es => return Ok(0.into()),
            SHADER_BINARY_FORMATS if self.rules == Api::Es => return Ok([0u32; 0].into()),
            _ => {}
        }
        (limits::query(name))
            .or_else(|| self.binding(name).map(State::from))
            .or_else(|| self.render_state(name))
            .or_else(|| self.blend_state(name, 0))
            .or_else(|| self.patch_state(name))
            .or_else(|| self.framebuffer_state(name).map(State::from))
            .or_else(|| self.pixel_store_value(name).map(State::from))
            .or_else(|| self.legacy_state(name))
            .or_else(|| self.unused_state(name))
            .or_else(|| self.is_enabled(name, None).ok().map(State::from))
            .ok_or_else(|| bad_enum("state that can be queried", name))
    }

    /// `glGetIntegeri_v` and its like.
    pub fn get_indexed(&self, name: u32, index: u32) -> Result<State> {
        for (target, queries) in RANGE_QUERIES {
            if let Some(part) = queries.iter().position(|&query| query == name) {
                let parts = self.bound_range(target, index)?.map(|range| {
                    [
                        range.buffer.name() as usize,
                        range.offset,
                        range.size.unwrap_or(0),
                    ]
                });
                return Ok((parts.unwrap_or_default()[part] as f64).into());
            }
        }
        let image = || {
            below("image unit", index, limits::MAX_IMAGE_UNITS)
                .map(|_| self.textures.images.get(&index))
        };
        Ok(match name {
            MAX_COMPUTE_WORK_GROUP_COUNT => {
                limits::MAX_COMPUTE_WORK_GROUP_COUNT[below("axis", index, 3)?].into()
            }
            MAX_COMPUTE_WORK_GROUP_SIZE => {
                limits::MAX_COMPUTE_WORK_GROUP_SIZE[below("axis", index, 3)?].into()
            }
            IMAGE_BINDING_NAME => image()?.map_or(0, |image| image.texture.name()).into(),
            IMAGE_BINDING_LEVEL => image()?.map_or(0, |image| image.level).into(),
            IMAGE_BINDING_LAYERED => image()?.is_some_and(|image| image.layered).into(),
            IMAGE_BINDING_LAYER => image()?.map_or(0, |image| image.layer).into(),
            IMAGE_BINDING_ACCESS => image()?.map_or(READ_ONLY, |image| image.access).into(),
            IMAGE_BINDING_FORMAT => {
                let initial = if self.api == Api::Es { R32UI } else { R8 };
                image()?.map_or(initial, |image| image.format.name).into()
            }
            VERTEX_BINDING_OFFSET
            | VERTEX_BINDING_STRIDE
            | VERTEX_BINDING_DIVISOR
            | VERTEX_BINDING_BUFFER => {
                self.attribute_parameter(Object::Bound(VERTEX_ARRAY), index, name)?
            }
            SAMPLE_MASK_VALUE => {
                below("word", index, 1).map(|_| (self.state.sample_mask as i32).into())?
            }
            BLEND | SCISSOR_TEST => self.is_enabled(name, Some(index))?.into(),
            VIEWPORT | SCISSOR_BOX | DEPTH_RANGE => self
                .state
                .viewport_state(name, below("viewport", index, limits::MAX_VIEWPORTS)?),
            _ => (self.blend_state(name, below("index", index, limits::MAX_DRAW_BUFFERS)?))
                .ok_or_else(|| bad_enum("indexed state", name))?,
        })
    }

    fn binding(&self, name: u32) -> Option<u32> {
        let unit = self.textures.active_unit;
        if let Some(&(target, _)) = BUFFER_QUERIES.iter().find(|entry| entry.1 == name) {
            return Some(bound_name(&self.bound_buffer(target)));
        } else if let Some(&(target, ..)) = TEXTURE_TARGETS.iter().find(|entry| entry.1 == name) {
            return Some(self.textures.at(unit, target).name());
        }
        let of_buffer_texture = |name| {
            self.tex_level_parameter(Object::Bound(TEXTURE_BUFFER), 0, name)
                .ok()
        };
        Some(match name {
            ACTIVE_TEXTURE => TEXTURE0 + unit,
            SAMPLER_BINDING => self.textures.samplers.get(&unit).map_or(0, bound_name),
            CURRENT_PROGRAM => bound_name(&self.program),
            PROGRAM_PIPELINE_BINDING => bound_name(&self.pipeline),
            VERTEX_ARRAY_BINDING => self.arrays.bound.name(),
            DRAW_FRAMEBUFFER_BINDING => self.framebuffers.draw.name(),
            READ_FRAMEBUFFER_BINDING => self.framebuffers.read.name(),
            RENDERBUFFER_BINDING => bound_name(&self.framebuffers.renderbuffer),
            TRANSFORM_FEEDBACK_BINDING => self.feedback.bound.name(),
            CLIENT_ACTIVE_TEXTURE => TEXTURE0 + self.legacy.client_texture_unit,
            INDEX_ARRAY_BUFFER_BINDING => self.legacy_array_buffer(INDEX_ARRAY)?,
            EDGE_FLAG_ARRAY_BUFFER_BINDING => self.legacy_array_buffer(EDGE_FLAG_ARRAY)?,
            VERTEX_ARRAY_BUFFER_BINDING => self.legacy_array_buffer(VERTEX_ARRAY)?,
            NORMAL_ARRAY_BUFFER_BINDING => self.legacy_array_buffer(NORMAL_ARRAY)?,
            COLOR_ARRAY_BUFFER_BINDING => self.legacy_array_buffer(COLOR_ARRAY)?,
            SECONDARY_COLOR_ARRAY_BUFFER_BINDING => {
                self.legacy_array_buffer(SECONDARY_COLOR_ARRAY)?
            }
            FOG_COORD_ARRAY_BUFFER_BINDING => self.legacy_array_buffer(FOG_COORD_ARRAY)?,
            TEXTURE_COORD_ARRAY_BUFFER_BINDING => self.legacy_array_buffer(TEXTURE_COORD_ARRAY)?,
            TEXTURE_BUFFER_DATA_STORE_BINDING => of_buffer_texture(name)?,
            TEXTURE_BUFFER_FORMAT_ARB => of_buffer_texture(TEXTURE_INTERNAL_FORMAT)?,
            _ => return None,
        })
    }

    fn legacy_array_buffer(&self, array: u32) -> Option<u32> {
        let slot = self.legacy_array(array).and_then(slot_index).ok()?;
        Some(match &self.arrays.bound.lock().bindings[slot].source {
            Some(Source::Buffer(buffer)) => buffer.name(),
            _ => 0,
        })
    }

    fn render_state(&self, name: u32) -> Option<State> {
        let state = &self.state;
        for (stencil, queries) in state.stencil.iter().zip(STENCIL_QUERIES) {
            if let Some(index) = queries.iter().position(|&query| query == name) {
                let tests = [
                    NEVER + stencil.function as u32,
                    stencil.reference.clamp(0, 255) as u32,
                    stencil.value_mask,
                    stencil.write_mask,
                ];
                return Some([&tests[..], &stencil.operations].concat()[index].into());
            }
        }
        let matrix = |stack| self.legacy.matrix(stack).0.concat().into_iter().collect();
        Some(match name {
            MAJOR_VERSION => self.version()[0].into(),
            MINOR_VERSION => self.version()[1].into(),
            NUM_SHADING_LANGUAGE_VERSIONS => (self.language_versions().len() as u32).into(),
            COMPRESSED_TEXTURE_FORMATS => compressed_formats(self.api).into_iter().collect(),
            NUM_COMPRESSED_TEXTURE_FORMATS => (compressed_formats(self.api).len() as u32).into(),
            GPU_DISJOINT_EXT => false.into(),
            NUM_EXTENSIONS => (self.extensions().len() as u32).into(),
            CONTEXT_PROFILE_MASK if self.api == Api::Core => CONTEXT_CORE_PROFILE_BIT.into(),
            CONTEXT_PROFILE_MASK => CONTEXT_COMPATIBILITY_PROFILE_BIT.into(),
            TIMESTAMP => (self.queries.nanoseconds() as f64).into(),
            TRANSFORM_FEEDBACK_ACTIVE | TRANSFORM_FEEDBACK_PAUSED => {
                self.feedback.bound.lock().flag(name)?.into()
            }
            LOGIC_OP_MODE => state.logic_op.into(),
            SAMPLE_COVERAGE_VALUE => state.sample_coverage.0.into(),
            SAMPLE_COVERAGE_INVERT => state.sample_coverage.1.into(),
            MIN_SAMPLE_SHADING_VALUE => state.min_sample_shading.into(),
            CLAMP_VERTEX_COLOR => state.clamp_vertex_color.into(),
            CLAMP_FRAGMENT_COLOR => state.clamp_fragment_color.into(),
            CLAMP_READ_COLOR => state.clamp_read_color.into(),
            LINE_STIPPLE_PATTERN => u32::from(state.line_stipple.0).into(),
            LINE_STIPPLE_REPEAT => u32::from(state.line_stipple.1).into(),
            ALPHA_TEST_FUNC => (NEVER + state.alpha_test.0 as u32).into(),
            ALPHA_TEST_REF => State::fractions([state.alpha_test.1]),
            RGBA_SIGNED_COMPONENTS_EXT => {
                let draw = self.complete(Object::Bound(DRAW_FRAMEBUFFER)).ok();
                let format = draw.and_then(|draw| Some(draw.draw_target(0)?.format));
                let is_signed = |format: InternalFormat, component| {
                    format.name != R11F_G11F_B10F
                        && matches!(
                            format.component_type(component),
                            FLOAT | INT | SIGNED_NORMALIZED
                        )
                };
                [RED, GREEN, BLUE, ALPHA]
                    .map(|component| format.is_some_and(|format| is_signed(format, component)))
                    .into()
            }
            VIEWPORT | SCISSOR_BOX | DEPTH_RANGE => state.viewport_state(name, 0),
            CLIP_ORIGIN => state.clip_origin.into(),
            CLIP_DEPTH_MODE => state.clip_depth_mode.into(),
            PRIMITIVE_RESTART_INDEX => state.restart_index.into(),
            PROVOKING_VERTEX => state.provoking_vertex.into(),
            SHADE_MODEL => state.shade_model.into(),
            CULL_FACE_MODE => state.cull_face.into(),
            FRONT_FACE => state.front_face.into(),
            POLYGON_MODE => state.polygon_modes.into(),
            POLYGON_OFFSET_FACTOR => state.polygon_offset[0].into(),
            POLYGON_OFFSET_UNITS => state.polygon_offset[1].into(),
            POINT_SIZE => state.point_size.into(),
            POINT_SPRITE_COORD_ORIGIN => state.point_origin.into(),
            LINE_WIDTH => state.line_width.into(),
            DEPTH_FUNC => (NEVER + state.depth_function as u32).into(),
            DEPTH_WRITEMASK => state.depth_mask.into(),
            BLEND_COLOR => State::fractions(state.blend_color),
            COLOR_CLEAR_VALUE => State::fractions(state.clear_color),
            DEPTH_CLEAR_VALUE => State::fractions([state.clear_depth]),
            STENCIL_CLEAR_VALUE => state.clear_stencil.into(),
            MATRIX_MODE => self.legacy.matrix_mode().into(),
            MODELVIEW_MATRIX => matrix(MODELVIEW),
            PROJECTION_MATRIX => matrix(PROJECTION),
            TEXTURE_MATRIX => matrix(TEXTURE0 + self.textures.active_unit),
            _ => return None,
        })
    }

    fn blend_state(&self, name: u32, buffer: usize) -> Option<State> {
        let blend = &self.state.blend[buffer];
        Some(match name {
            BLEND_EQUATION_RGB => blend.equations[0].into(),
            BLEND_EQUATION_ALPHA => blend.equations[1].into(),
            BLEND_SRC_RGB | BLEND_SRC => blend.sources[0].into(),
            BLEND_SRC_ALPHA => blend.sources[1].into(),
            BLEND_DST_RGB | BLEND_DST => blend.destinations[0].into(),
            BLEND_DST_ALPHA => blend.destinations[1].into(),
            COLOR_WRITEMASK => blend.write_mask.into(),
            _ => return None,
        })
    }

    fn framebuffer_state(&self, name: u32) -> Option<u32> {
        let draw = self.complete(Object::Bound(DRAW_FRAMEBUFFER)).ok();
        let samples = draw.as_ref().map_or(0, |draw| draw.samples);
        let buffer = |index: u32| {
            self.framebuffers
                .draw
                .lock()
                .draw_buffers
                .get(index as usize)
                .copied()
        };
        Some(match name {
            SAMPLES => samples,
            RGBA_INTEGER_MODE_EXT => draw
                .as_ref()
                .is_some_and(|draw| draw.draw_targets().any(|target| target.format.is_integer()))
                .into(),
            SAMPLE_BUFFERS => samples.min(1),
            DRAW_BUFFER => buffer(0)?,
            DRAW_BUFFER0..=DRAW_BUFFER15 => buffer(name - DRAW_BUFFER0)?,
            READ_BUFFER => self.framebuffers.read.lock().read_buffer,
            IMPLEMENTATION_COLOR_READ_FORMAT | IMPLEMENTATION_COLOR_READ_TYPE => self
                .framebuffer_parameter(Object::Bound(READ_FRAMEBUFFER), name)
                .ok()?,
            RED_BITS..=STENCIL_BITS => {
                let target = draw.as_ref().and_then(|draw| match name {
                    DEPTH_BITS => draw.depth(),
                    STENCIL_BITS => draw.stencil(),
                    _ => draw.draw_target(0),
                });
                target.map_or(0, |target| {
                    target.format.bits(COMPONENTS[(name - RED_BITS) as usize])
                })
            }
            _ => return None,
        })
    }
}
