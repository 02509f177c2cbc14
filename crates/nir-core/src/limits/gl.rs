//! The implementation limits that GLSL's `gl_Max*` constants, the linker and GL's queries share.
//!
//! A limit that GL states for each stage is the same in all of them.

/// Generic vertex attributes.
pub const MAX_VERTEX_ATTRIBS: u32 = 16;
/// Four-component slots between two stages.
pub const MAX_VARYING_VECTORS: u32 = 32;
/// Components between two stages.
pub const MAX_VARYING_COMPONENTS: u32 = 4 * MAX_VARYING_VECTORS;
/// Colour outputs, and a framebuffer's colour attachments.
pub const MAX_DRAW_BUFFERS: u32 = 8;
/// Colour outputs when blending reads two sources.
pub const MAX_DUAL_SOURCE_DRAW_BUFFERS: u32 = 1;
/// Clip distances and user clip planes; also cull distances, and both kinds together.
pub const MAX_CLIP_DISTANCES: u32 = 8;
/// Lights of the compatibility profile.
pub const MAX_LIGHTS: u32 = 8;
/// Texture coordinate sets and fixed-function texture units of the compatibility profile.
pub const MAX_TEXTURE_COORDS: u32 = 8;
/// Samples of a multisample texture.
pub const MAX_SAMPLES: u32 = 4;
/// Viewports.
pub const MAX_VIEWPORTS: u32 = 16;

/// Vertices of a patch.
pub const MAX_PATCH_VERTICES: u32 = 32;
/// The highest tessellation level.
pub const MAX_TESS_GEN_LEVEL: u32 = 64;
/// Components of the `patch` variables between the tessellation stages.
pub const MAX_TESS_PATCH_COMPONENTS: u32 = MAX_VARYING_COMPONENTS;
/// Components of all the vertices of a control shader's output patch.
pub const MAX_TESS_CONTROL_TOTAL_OUTPUT_COMPONENTS: u32 =
    MAX_PATCH_VERTICES * MAX_VARYING_COMPONENTS;
/// A geometry shader's `max_vertices`.
pub const MAX_GEOMETRY_OUTPUT_VERTICES: u32 = 256;
/// Components of all the vertices that a geometry shader emits. Like Mesa, the linker takes more.
pub const MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS: u32 = 1024;
/// A geometry shader's `invocations`.
pub const MAX_GEOMETRY_SHADER_INVOCATIONS: u32 = 32;
/// A geometry shader's vertex streams.
pub const MAX_VERTEX_STREAMS: u32 = 4;

/// Components of one stage's default uniform block.
pub const MAX_UNIFORM_COMPONENTS: u32 = 16384;
/// The same in vectors.
pub const MAX_UNIFORM_VECTORS: u32 = MAX_UNIFORM_COMPONENTS / 4;
/// Uniform locations of a program.
pub const MAX_UNIFORM_LOCATIONS: u32 = 4 * MAX_UNIFORM_COMPONENTS;
/// Subroutine functions of one stage.
pub const MAX_SUBROUTINES: u32 = 256;
/// Subroutine uniform locations of one stage.
pub const MAX_SUBROUTINE_UNIFORM_LOCATIONS: u32 = 1024;

/// Samplers of one stage.
pub const MAX_TEXTURE_IMAGE_UNITS: u32 = 32;
/// Texture units, and the samplers of all stages.
pub const MAX_COMBINED_TEXTURE_IMAGE_UNITS: u32 = 96;
/// The least texel offset of a lookup or gather.
pub const MIN_PROGRAM_TEXEL_OFFSET: i32 = -32;
/// The greatest texel offset of a lookup or gather.
pub const MAX_PROGRAM_TEXEL_OFFSET: i32 = 31;

/// Image units.
pub const MAX_IMAGE_UNITS: u32 = 32;
/// Images of one stage.
pub const MAX_IMAGE_UNIFORMS: u32 = 32;
/// Images of all stages.
pub const MAX_COMBINED_IMAGE_UNIFORMS: u32 = 96;
/// Samples of a multisample image.
pub const MAX_IMAGE_SAMPLES: u32 = MAX_SAMPLES;
/// Images, storage blocks and fragment outputs together.
pub const MAX_COMBINED_SHADER_OUTPUT_RESOURCES: u32 =
    MAX_COMBINED_IMAGE_UNIFORMS + MAX_COMBINED_SHADER_STORAGE_BLOCKS + MAX_DRAW_BUFFERS;

/// Uniform blocks of one stage.
pub const MAX_UNIFORM_BLOCKS: u32 = 15;
/// Uniform blocks of all stages.
pub const MAX_COMBINED_UNIFORM_BLOCKS: u32 = 90;
/// Uniform buffer binding points.
pub const MAX_UNIFORM_BUFFER_BINDINGS: u32 = 90;
/// Bytes of a uniform block.
pub const MAX_UNIFORM_BLOCK_SIZE: u32 = 65536;

/// Storage blocks of one stage.
pub const MAX_SHADER_STORAGE_BLOCKS: u32 = 16;
/// Storage blocks of all stages.
pub const MAX_COMBINED_SHADER_STORAGE_BLOCKS: u32 = 48;
/// Storage buffer binding points.
pub const MAX_SHADER_STORAGE_BUFFER_BINDINGS: u32 = 48;
/// Bytes of a storage block.
pub const MAX_SHADER_STORAGE_BLOCK_SIZE: u32 = 1 << 27;

/// Atomic counters of one stage, and of all stages.
pub const MAX_ATOMIC_COUNTERS: u32 = 4096;
/// Atomic counter buffers of one stage.
pub const MAX_ATOMIC_COUNTER_BUFFERS: u32 = 8;
/// Atomic counter buffers of all stages.
pub const MAX_COMBINED_ATOMIC_COUNTER_BUFFERS: u32 = 16;
/// Atomic counter buffer binding points.
pub const MAX_ATOMIC_COUNTER_BINDINGS: u32 = 16;
/// Bytes of an atomic counter buffer that counters can reach.
pub const MAX_ATOMIC_COUNTER_BUFFER_SIZE: u32 = 4 * MAX_ATOMIC_COUNTERS;

/// Workgroups of a dispatch, along each axis.
pub const MAX_COMPUTE_WORK_GROUP_COUNT: [u32; 3] = [65535; 3];
/// A workgroup's size along each axis.
pub const MAX_COMPUTE_WORK_GROUP_SIZE: [u32; 3] = [1024; 3];
/// Invocations of a workgroup.
pub const MAX_COMPUTE_WORK_GROUP_INVOCATIONS: u32 = 1024;
/// Bytes of a workgroup's shared variables.
pub const MAX_COMPUTE_SHARED_MEMORY_SIZE: u32 = 32768;

/// Transform feedback buffers.
pub const MAX_TRANSFORM_FEEDBACK_BUFFERS: u32 = 4;
/// Components that transform feedback can write to one buffer for each vertex.
pub const MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS: u32 = 128;
