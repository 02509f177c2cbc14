//! The implementation's limits: those that shaders can see, and the API's own.

pub(crate) use nir_core::limits::gl::*;

use crate::pixels::compressed_formats;
use crate::{State, gl};

/// The extent of a 1D, 2D, rectangle or cube texture, a renderbuffer or a viewport.
pub(crate) const MAX_TEXTURE_SIZE: u32 = 16384;
/// The extent of a 3D texture, and the layers of an array.
pub(crate) const MAX_LAYERS: u32 = 2048;
pub(crate) const MAX_TEXTURE_BUFFER_SIZE: u32 = 1 << 27;
/// The bytes of a buffer, or of one level of a texture.
pub(crate) const MAX_ALLOCATION: u64 = 1 << 30;
/// Vertices times instances, in one draw.
pub(crate) const MAX_DRAW_VERTICES: u64 = 1 << 27;
/// The pixels that the primitives of one draw cover, in all.
pub(crate) const MAX_DRAW_PIXELS: u64 = 1 << 32;
/// Workgroups times the waves of each, in one dispatch.
pub(crate) const MAX_DISPATCH_WAVES: u64 = 1 << 24;
pub(crate) const MAX_POINT_SIZE: f32 = 255.0;
pub(crate) const MAX_LINE_WIDTH: f32 = 255.0;
pub(crate) const MAX_VERTEX_STRIDE: u32 = 2048;
pub(crate) const MAX_MATRIX_STACK_DEPTH: u32 = 32;
/// What the offset of a uniform, storage or texture buffer must be a multiple of.
pub(crate) const BUFFER_OFFSET_ALIGNMENT: u32 = 16;
/// The bits after the point in a vertex's window position.
pub(crate) const SUBPIXEL_BITS: u32 = 8;

/// The answer to a query that no call can change.
pub(crate) fn query(name: u32) -> Option<State> {
    Some(match name {
        gl::MAX_VIEWPORT_DIMS => [MAX_TEXTURE_SIZE; 2].into(),
        gl::VIEWPORT_BOUNDS_RANGE => {
            let most = 2 * MAX_TEXTURE_SIZE as i32;
            [-most, most - 1].into()
        }
        gl::POINT_SIZE_GRANULARITY | gl::LINE_WIDTH_GRANULARITY => {
            0.5f32.powi(SUBPIXEL_BITS as i32).into()
        }
        gl::CONTEXT_RELEASE_BEHAVIOR => gl::CONTEXT_RELEASE_BEHAVIOR_FLUSH.into(),
        gl::LAYER_PROVOKING_VERTEX | gl::VIEWPORT_INDEX_PROVOKING_VERTEX => {
            gl::UNDEFINED_VERTEX.into()
        }
        gl::MIN_FRAGMENT_INTERPOLATION_OFFSET => (-0.5).into(),
        gl::MAX_FRAGMENT_INTERPOLATION_OFFSET => 0.5.into(),

        gl::COMPRESSED_TEXTURE_FORMATS => compressed_formats().collect(),
        gl::NUM_COMPRESSED_TEXTURE_FORMATS => (compressed_formats().len() as u32).into(),
        gl::PROGRAM_BINARY_FORMATS => [0; 0].into(),
        gl::POINT_SIZE_RANGE | gl::ALIASED_POINT_SIZE_RANGE => [1.0, MAX_POINT_SIZE].into(),
        gl::SMOOTH_LINE_WIDTH_RANGE | gl::ALIASED_LINE_WIDTH_RANGE => [1.0, MAX_LINE_WIDTH].into(),
        gl::MIN_PROGRAM_TEXEL_OFFSET | gl::MIN_PROGRAM_TEXTURE_GATHER_OFFSET => {
            MIN_PROGRAM_TEXEL_OFFSET.into()
        }
        gl::MAX_PROGRAM_TEXEL_OFFSET | gl::MAX_PROGRAM_TEXTURE_GATHER_OFFSET => {
            MAX_PROGRAM_TEXEL_OFFSET.into()
        }
        _ => count(name)?.into(),
    })
}

fn count(name: u32) -> Option<u32> {
    Some(match name {
        gl::MAX_VERTEX_ATTRIBS | gl::MAX_VERTEX_ATTRIB_BINDINGS => MAX_VERTEX_ATTRIBS,
        gl::MAX_VERTEX_ATTRIB_STRIDE => MAX_VERTEX_STRIDE,
        gl::MAX_VERTEX_ATTRIB_RELATIVE_OFFSET => MAX_VERTEX_STRIDE - 1,
        gl::MAX_VARYING_COMPONENTS
        | gl::MAX_VERTEX_OUTPUT_COMPONENTS
        | gl::MAX_FRAGMENT_INPUT_COMPONENTS => MAX_VARYING_COMPONENTS,
        gl::MAX_DRAW_BUFFERS | gl::MAX_COLOR_ATTACHMENTS => MAX_DRAW_BUFFERS,
        gl::MAX_CLIP_DISTANCES
        | gl::MAX_CULL_DISTANCES
        | gl::MAX_COMBINED_CLIP_AND_CULL_DISTANCES => MAX_CLIP_DISTANCES,
        gl::MAX_TEXTURE_COORDS | gl::MAX_TEXTURE_UNITS => MAX_TEXTURE_COORDS,
        gl::MAX_SAMPLES
        | gl::MAX_COLOR_TEXTURE_SAMPLES
        | gl::MAX_DEPTH_TEXTURE_SAMPLES
        | gl::MAX_INTEGER_SAMPLES
        | gl::MAX_FRAMEBUFFER_SAMPLES => MAX_SAMPLES,
        gl::MAX_TEXTURE_IMAGE_UNITS
        | gl::MAX_VERTEX_TEXTURE_IMAGE_UNITS
        | gl::MAX_COMPUTE_TEXTURE_IMAGE_UNITS => MAX_TEXTURE_IMAGE_UNITS,
        gl::MAX_VERTEX_UNIFORM_VECTORS | gl::MAX_FRAGMENT_UNIFORM_VECTORS => MAX_UNIFORM_VECTORS,
        gl::MAX_COMBINED_VERTEX_UNIFORM_COMPONENTS
        | gl::MAX_COMBINED_FRAGMENT_UNIFORM_COMPONENTS
        | gl::MAX_COMBINED_COMPUTE_UNIFORM_COMPONENTS => {
            MAX_UNIFORM_COMPONENTS + MAX_UNIFORM_BLOCKS * MAX_UNIFORM_BLOCK_SIZE / 4
        }
        gl::MAX_COMBINED_ATOMIC_COUNTERS => MAX_ATOMIC_COUNTERS,
        gl::MAX_ATOMIC_COUNTER_BUFFER_BINDINGS => MAX_ATOMIC_COUNTER_BINDINGS,
        gl::MAX_COMBINED_SHADER_OUTPUT_RESOURCES => MAX_COMBINED_SHADER_OUTPUT_RESOURCES,
        gl::MAX_TRANSFORM_FEEDBACK_BUFFERS | gl::MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS => {
            MAX_TRANSFORM_FEEDBACK_BUFFERS
        }
        gl::MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS
        | gl::MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS => {
            MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS
        }
        gl::MAX_TEXTURE_SIZE
        | gl::MAX_CUBE_MAP_TEXTURE_SIZE
        | gl::MAX_RECTANGLE_TEXTURE_SIZE
        | gl::MAX_RENDERBUFFER_SIZE
        | gl::MAX_FRAMEBUFFER_WIDTH
        | gl::MAX_FRAMEBUFFER_HEIGHT => MAX_TEXTURE_SIZE,
        gl::MAX_3D_TEXTURE_SIZE | gl::MAX_ARRAY_TEXTURE_LAYERS | gl::MAX_FRAMEBUFFER_LAYERS => {
            MAX_LAYERS
        }
        gl::MAX_ELEMENTS_VERTICES | gl::MAX_ELEMENTS_INDICES => MAX_DRAW_VERTICES as u32,
        gl::MAX_ELEMENT_INDEX => u32::MAX,
        gl::MAX_MODELVIEW_STACK_DEPTH
        | gl::MAX_PROJECTION_STACK_DEPTH
        | gl::MAX_TEXTURE_STACK_DEPTH => MAX_MATRIX_STACK_DEPTH,
        gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT
        | gl::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT
        | gl::TEXTURE_BUFFER_OFFSET_ALIGNMENT => BUFFER_OFFSET_ALIGNMENT,
        gl::MAX_TEXTURE_LOD_BIAS => 16,
        gl::SHADER_COMPILER
        | gl::MAX_TEXTURE_MAX_ANISOTROPY
        | gl::MAX_SAMPLE_MASK_WORDS
        | gl::NUM_SHADER_BINARY_FORMATS
        | gl::QUADS_FOLLOW_PROVOKING_VERTEX_CONVENTION
        | gl::MAX_VERTEX_STREAMS => 1,
        gl::SHADER_BINARY_FORMATS => gl::SHADER_BINARY_FORMAT_SPIR_V,
        gl::NUM_PROGRAM_BINARY_FORMATS
        | gl::PRIMITIVE_RESTART_FOR_PATCHES_SUPPORTED
        | gl::NUM_SPIR_V_EXTENSIONS
        | gl::MAX_SERVER_WAIT_TIMEOUT
        | gl::DOUBLEBUFFER
        | gl::STEREO
        | gl::AUX_BUFFERS
        | gl::VIEWPORT_SUBPIXEL_BITS => 0,
        gl::MAX_PROGRAM_TEXTURE_GATHER_COMPONENTS_ARB => 4,
        gl::MAX_VARYING_VECTORS => MAX_VARYING_VECTORS,
        gl::MAX_DUAL_SOURCE_DRAW_BUFFERS => MAX_DUAL_SOURCE_DRAW_BUFFERS,
        gl::MAX_LIGHTS => MAX_LIGHTS,
        gl::MAX_VIEWPORTS => MAX_VIEWPORTS,
        gl::MAX_UNIFORM_LOCATIONS => MAX_UNIFORM_LOCATIONS,
        gl::MAX_SUBROUTINES => MAX_SUBROUTINES,
        gl::MAX_SUBROUTINE_UNIFORM_LOCATIONS => MAX_SUBROUTINE_UNIFORM_LOCATIONS,
        gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS => MAX_COMBINED_TEXTURE_IMAGE_UNITS,
        gl::MAX_IMAGE_UNITS => MAX_IMAGE_UNITS,
        gl::MAX_COMBINED_IMAGE_UNIFORMS => MAX_COMBINED_IMAGE_UNIFORMS,
        gl::MAX_IMAGE_SAMPLES => MAX_IMAGE_SAMPLES,
        gl::MAX_COMBINED_UNIFORM_BLOCKS => MAX_COMBINED_UNIFORM_BLOCKS,
        gl::MAX_UNIFORM_BUFFER_BINDINGS => MAX_UNIFORM_BUFFER_BINDINGS,
        gl::MAX_UNIFORM_BLOCK_SIZE => MAX_UNIFORM_BLOCK_SIZE,
        gl::MAX_COMBINED_SHADER_STORAGE_BLOCKS => MAX_COMBINED_SHADER_STORAGE_BLOCKS,
        gl::MAX_SHADER_STORAGE_BUFFER_BINDINGS => MAX_SHADER_STORAGE_BUFFER_BINDINGS,
        gl::MAX_SHADER_STORAGE_BLOCK_SIZE => MAX_SHADER_STORAGE_BLOCK_SIZE,
        gl::MAX_COMBINED_ATOMIC_COUNTER_BUFFERS => MAX_COMBINED_ATOMIC_COUNTER_BUFFERS,
        gl::MAX_ATOMIC_COUNTER_BUFFER_SIZE => MAX_ATOMIC_COUNTER_BUFFER_SIZE,
        gl::MAX_COMPUTE_WORK_GROUP_INVOCATIONS => MAX_COMPUTE_WORK_GROUP_INVOCATIONS,
        gl::MAX_COMPUTE_SHARED_MEMORY_SIZE => MAX_COMPUTE_SHARED_MEMORY_SIZE,
        gl::MAX_TEXTURE_BUFFER_SIZE => MAX_TEXTURE_BUFFER_SIZE,
        gl::MIN_MAP_BUFFER_ALIGNMENT => sim_runtime::Buffer::ALIGNMENT as u32,
        gl::SUBPIXEL_BITS | gl::FRAGMENT_INTERPOLATION_OFFSET_BITS => SUBPIXEL_BITS,
        gl::MAX_VERTEX_UNIFORM_COMPONENTS
        | gl::MAX_FRAGMENT_UNIFORM_COMPONENTS
        | gl::MAX_COMPUTE_UNIFORM_COMPONENTS => MAX_UNIFORM_COMPONENTS,
        gl::MAX_VERTEX_IMAGE_UNIFORMS
        | gl::MAX_FRAGMENT_IMAGE_UNIFORMS
        | gl::MAX_COMPUTE_IMAGE_UNIFORMS => MAX_IMAGE_UNIFORMS,
        gl::MAX_VERTEX_UNIFORM_BLOCKS
        | gl::MAX_FRAGMENT_UNIFORM_BLOCKS
        | gl::MAX_COMPUTE_UNIFORM_BLOCKS => MAX_UNIFORM_BLOCKS,
        gl::MAX_VERTEX_SHADER_STORAGE_BLOCKS
        | gl::MAX_FRAGMENT_SHADER_STORAGE_BLOCKS
        | gl::MAX_COMPUTE_SHADER_STORAGE_BLOCKS => MAX_SHADER_STORAGE_BLOCKS,
        gl::MAX_VERTEX_ATOMIC_COUNTERS
        | gl::MAX_FRAGMENT_ATOMIC_COUNTERS
        | gl::MAX_COMPUTE_ATOMIC_COUNTERS => MAX_ATOMIC_COUNTERS,
        gl::MAX_VERTEX_ATOMIC_COUNTER_BUFFERS
        | gl::MAX_FRAGMENT_ATOMIC_COUNTER_BUFFERS
        | gl::MAX_COMPUTE_ATOMIC_COUNTER_BUFFERS => MAX_ATOMIC_COUNTER_BUFFERS,
        _ if is_for_absent_stage(name) => 0,
        _ => return None,
    })
}

/// Clients of GL 3.2 and later ask about geometry and tessellation without checking for them.
fn is_for_absent_stage(name: u32) -> bool {
    let prefixes = [
        "MAX_GEOMETRY_",
        "MAX_COMBINED_GEOMETRY_",
        "MAX_TESS_",
        "MAX_COMBINED_TESS_",
        "MAX_PATCH_",
    ];
    prefixes
        .into_iter()
        .any(|prefix| gl::values_with_prefix(prefix).any(|value| value == name))
}
