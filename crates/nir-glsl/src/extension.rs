//! The extensions that `#extension` can enable.

use crate::language::Language;

/// Each row gives the names of an extension, and the first desktop version and the first ES version
/// that has it, or 0.
macro_rules! extensions {
    ($($flag:ident = $($name:literal)|+, $desktop:literal, $es:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag,)* }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub(crate) struct Extensions: u128 {
                $(const $flag = 1 << Bit::$flag as u32;)*
            }
        }

        const EXTENSIONS: &[&[&str]] = &[$(&[$($name),+]),*];

        const FIRST_VERSIONS: &[(u16, u16)] = &[$(($desktop, $es)),*];
    };
}

extensions! {
    HALF_FLOAT = "GL_AMD_gpu_shader_half_float", 110, 0;
    TRINARY_MINMAX = "GL_AMD_shader_trinary_minmax", 110, 0;
    ES3_1_COMPATIBILITY = "GL_ARB_ES3_1_compatibility", 440, 0;
    ARRAYS_OF_ARRAYS = "GL_ARB_arrays_of_arrays", 110, 0;
    COMPATIBILITY = "GL_ARB_compatibility", 140, 0;
    COMPUTE_SHADER = "GL_ARB_compute_shader", 110, 0;
    CONSERVATIVE_DEPTH = "GL_ARB_conservative_depth" | "GL_AMD_conservative_depth", 110, 0;
    CULL_DISTANCE = "GL_ARB_cull_distance", 130, 0;
    DERIVATIVE_CONTROL = "GL_ARB_derivative_control", 110, 0;
    DRAW_BUFFERS = "GL_ARB_draw_buffers", 110, 0;
    DRAW_INSTANCED = "GL_ARB_draw_instanced", 110, 0;
    ENHANCED_LAYOUTS = "GL_ARB_enhanced_layouts", 140, 0;
    ATTRIB_LOCATION = "GL_ARB_explicit_attrib_location", 110, 0;
    UNIFORM_LOCATION = "GL_ARB_explicit_uniform_location", 110, 0;
    COORD_CONVENTIONS = "GL_ARB_fragment_coord_conventions", 110, 0;
    GPU_SHADER5 = "GL_ARB_gpu_shader5", 110, 0;
    FP64 = "GL_ARB_gpu_shader_fp64", 110, 0;
    SAMPLE_SHADING = "GL_ARB_sample_shading", 110, 0;
    SEPARATE_OBJECTS = "GL_ARB_separate_shader_objects", 110, 0;
    COUNTER_OPS = "GL_ARB_shader_atomic_counter_ops", 110, 0;
    ATOMIC_COUNTERS = "GL_ARB_shader_atomic_counters", 110, 0;
    BIT_ENCODING = "GL_ARB_shader_bit_encoding", 110, 0;
    IMAGE_LOAD_STORE = "GL_ARB_shader_image_load_store", 110, 0;
    IMAGE_SIZE = "GL_ARB_shader_image_size", 110, 0;
    SHADER_PRECISION = "GL_ARB_shader_precision", 110, 0;
    STORAGE_BUFFER = "GL_ARB_shader_storage_buffer_object", 110, 0;
    SUBROUTINE = "GL_ARB_shader_subroutine", 110, 0;
    IMAGE_SAMPLES = "GL_ARB_shader_texture_image_samples", 130, 0;
    TEXTURE_LOD = "GL_ARB_shader_texture_lod", 110, 0;
    PACK_420 = "GL_ARB_shading_language_420pack", 110, 0;
    PACKING = "GL_ARB_shading_language_packing", 110, 0;
    CUBE_MAP_ARRAY = "GL_ARB_texture_cube_map_array", 110, 0;
    TEXTURE_GATHER = "GL_ARB_texture_gather", 110, 0;
    MULTISAMPLE = "GL_ARB_texture_multisample", 110, 0;
    QUERY_LEVELS = "GL_ARB_texture_query_levels", 110, 0;
    QUERY_LOD = "GL_ARB_texture_query_lod", 110, 0;
    TEXTURE_RECTANGLE = "GL_ARB_texture_rectangle", 110, 0;
    UNIFORM_BUFFER = "GL_ARB_uniform_buffer_object", 110, 0;
    ATTRIB_64BIT = "GL_ARB_vertex_attrib_64bit", 110, 0;
    ES_DRAW_BUFFERS = "GL_EXT_draw_buffers", 0, 100;
    FRAG_DEPTH = "GL_EXT_frag_depth", 0, 100;
    ES_GPU_SHADER5 = "GL_EXT_gpu_shader5" | "GL_OES_gpu_shader5", 0, 310;
    FLOAT16 = "GL_EXT_shader_explicit_arithmetic_types_float16", 110, 300;
    INTEGER_MIX = "GL_EXT_shader_integer_mix", 110, 300;
    IO_BLOCKS = "GL_EXT_shader_io_blocks" | "GL_OES_shader_io_blocks", 0, 310;
    ES_TEXTURE_LOD = "GL_EXT_shader_texture_lod", 0, 100;
    TEXTURE_ARRAY = "GL_EXT_texture_array", 110, 0;
    INTEGER_FUNCTIONS = "GL_MESA_shader_integer_functions", 110, 300;
    IMAGE_ATOMIC = "GL_OES_shader_image_atomic", 0, 310;
    ES_GEOMETRY = "GL_EXT_geometry_shader" | "GL_OES_geometry_shader", 0, 310;
    GEOMETRY_POINT_SIZE = "GL_EXT_geometry_point_size" | "GL_OES_geometry_point_size", 0, 310;
    ES_TESSELLATION = "GL_EXT_tessellation_shader" | "GL_OES_tessellation_shader", 0, 310;
    TESSELLATION_POINT_SIZE = "GL_EXT_tessellation_point_size" | "GL_OES_tessellation_point_size", 0, 310;
    BOUNDING_BOX = "GL_EXT_primitive_bounding_box" | "GL_OES_primitive_bounding_box", 0, 310;
    ES_TEXTURE_BUFFER = "GL_EXT_texture_buffer" | "GL_OES_texture_buffer", 0, 310;
    ES_CUBE_MAP_ARRAY = "GL_EXT_texture_cube_map_array" | "GL_OES_texture_cube_map_array", 0, 310;
    MULTISAMPLE_ARRAY = "GL_OES_texture_storage_multisample_2d_array", 0, 310;
    SAMPLE_VARIABLES = "GL_OES_sample_variables", 0, 300;
    MULTISAMPLE_INTERPOLATION = "GL_OES_shader_multisample_interpolation", 0, 300;
    IMPLICIT_CONVERSIONS = "GL_EXT_shader_implicit_conversions", 0, 310;
    ES_CLIP_DISTANCE = "GL_EXT_clip_cull_distance", 0, 300;
    ES_SEPARATE_OBJECTS = "GL_EXT_separate_shader_objects", 0, 100;
    ES_VIEWPORT_ARRAY = "GL_OES_viewport_array", 0, 310;
    IMAGE_FORMATS = "GL_NV_image_formats", 0, 310;
    ANDROID_PACK = "GL_ANDROID_extension_pack_es31a", 0, 310;
    TESSELLATION = "GL_ARB_tessellation_shader", 150, 0;
    VIEWPORT_ARRAY = "GL_ARB_viewport_array", 150, 0;
    FRAGMENT_LAYER = "GL_ARB_fragment_layer_viewport", 130, 0;
    VERTEX_LAYER = "GL_ARB_shader_viewport_layer_array" | "GL_AMD_vertex_shader_layer" | "GL_AMD_vertex_shader_viewport_index", 130, 0;
    DRAW_PARAMETERS = "GL_ARB_shader_draw_parameters", 140, 0;
    DERIVATIVES =  "GL_OES_standard_derivatives", 0, 100;
    TEXTURE_3D = "GL_OES_texture_3D", 0, 100;
    ADVANCED_BLEND = "GL_KHR_blend_equation_advanced", 150, 300;
    FRAMEBUFFER_FETCH = "GL_EXT_shader_framebuffer_fetch" | "GL_EXT_shader_framebuffer_fetch_non_coherent", 110, 100;
    INT64 = "GL_ARB_gpu_shader_int64", 140, 0;
    BALLOT = "GL_ARB_shader_ballot", 140, 0;
    GROUP_VOTE = "GL_ARB_shader_group_vote", 110, 0;
    // From here on they are GLSL's alone, and GL's list of extensions does not name them.
    EXPLICIT_TYPES = "GL_EXT_shader_explicit_arithmetic_types", 140, 310;
    EXPLICIT_INT8 = "GL_EXT_shader_explicit_arithmetic_types_int8", 140, 310;
    EXPLICIT_INT16 = "GL_EXT_shader_explicit_arithmetic_types_int16", 140, 310;
    EXPLICIT_INT32 = "GL_EXT_shader_explicit_arithmetic_types_int32", 140, 310;
    EXPLICIT_INT64 = "GL_EXT_shader_explicit_arithmetic_types_int64", 140, 310;
    EXPLICIT_FLOAT32 = "GL_EXT_shader_explicit_arithmetic_types_float32", 140, 310;
    EXPLICIT_FLOAT64 = "GL_EXT_shader_explicit_arithmetic_types_float64", 140, 310;
    STORAGE_8 = "GL_EXT_shader_8bit_storage", 140, 310;
    STORAGE_16 = "GL_EXT_shader_16bit_storage", 140, 310;
    ATOMIC_INT64 = "GL_EXT_shader_atomic_int64", 140, 310;
    SUBGROUP_BASIC = "GL_KHR_shader_subgroup_basic", 140, 310;
    SUBGROUP_VOTE = "GL_KHR_shader_subgroup_vote", 140, 310;
    SUBGROUP_ARITHMETIC = "GL_KHR_shader_subgroup_arithmetic", 140, 310;
    SUBGROUP_BALLOT = "GL_KHR_shader_subgroup_ballot", 140, 310;
    SUBGROUP_SHUFFLE = "GL_KHR_shader_subgroup_shuffle", 140, 310;
    SUBGROUP_RELATIVE = "GL_KHR_shader_subgroup_shuffle_relative", 140, 310;
    SUBGROUP_CLUSTERED = "GL_KHR_shader_subgroup_clustered", 140, 310;
    SUBGROUP_QUAD = "GL_KHR_shader_subgroup_quad", 140, 310;
    SUBGROUP_ROTATE = "GL_KHR_shader_subgroup_rotate", 140, 310;
    SUBGROUP_INT8 = "GL_EXT_shader_subgroup_extended_types_int8", 140, 310;
    SUBGROUP_INT16 = "GL_EXT_shader_subgroup_extended_types_int16", 140, 310;
    SUBGROUP_INT64 = "GL_EXT_shader_subgroup_extended_types_int64", 140, 310;
    SUBGROUP_FLOAT16 = "GL_EXT_shader_subgroup_extended_types_float16", 140, 310;
    FLOW_ATTRIBUTES = "GL_EXT_control_flow_attributes", 140, 310;
    // From here on only Vulkan's GLSL has them. `#extension` cannot name the first.
    VULKAN = "Vulkan's GLSL", 140, 310;
    BUFFER_REFERENCE = "GL_EXT_buffer_reference", 450, 320;
    REFERENCE_ARITHMETIC = "GL_EXT_buffer_reference2", 450, 320;
    REFERENCE_UVEC2 = "GL_EXT_buffer_reference_uvec2", 450, 320;
    DEMOTE = "GL_EXT_demote_to_helper_invocation", 140, 310;
    MAXIMAL_RECONVERGENCE = "GL_EXT_maximal_reconvergence", 140, 310;
    NONUNIFORM = "GL_EXT_nonuniform_qualifier", 140, 310;
    NULL_INITIALIZER = "GL_EXT_null_initializer", 140, 310;
    RAY_QUERY = "GL_EXT_ray_query", 460, 0;
    PRIMITIVE_CULLING = "GL_EXT_ray_flags_primitive_culling", 460, 0;
    SAMPLERLESS = "GL_EXT_samplerless_texture_functions", 140, 310;
    SCALAR_LAYOUT = "GL_EXT_scalar_block_layout", 140, 310;
    LOAD_FORMATTED = "GL_EXT_shader_image_load_formatted", 140, 0;
    UNIFORM_CONTROL_FLOW = "GL_EXT_subgroup_uniform_control_flow", 140, 310;
    TERMINATE = "GL_EXT_terminate_invocation", 140, 310;
    MEMORY_SCOPES = "GL_KHR_memory_scope_semantics", 140, 310;
}

/// What `GL_ANDROID_extension_pack_es31a` stands for in a shader.
const ANDROID_PACK: [&str; 12] = [
    "GL_KHR_blend_equation_advanced",
    "GL_OES_sample_variables",
    "GL_OES_shader_image_atomic",
    "GL_OES_shader_multisample_interpolation",
    "GL_OES_texture_storage_multisample_2d_array",
    "GL_EXT_geometry_shader",
    "GL_EXT_gpu_shader5",
    "GL_EXT_primitive_bounding_box",
    "GL_EXT_shader_io_blocks",
    "GL_EXT_tessellation_shader",
    "GL_EXT_texture_buffer",
    "GL_EXT_texture_cube_map_array",
];

impl Extensions {
    /// These extensions, and those that `#extension` switches along with them.
    pub fn with_implied(self, language: &Language) -> Self {
        let pack = ANDROID_PACK
            .iter()
            .filter(|_| self.contains(Self::ANDROID_PACK));
        self | pack.filter_map(|name| Self::find(name, language)).collect()
    }

    /// The extension with this name, if the language has it.
    pub fn find(name: &str, language: &Language) -> Option<Self> {
        let index = EXTENSIONS.iter().position(|known| known.contains(&name))?;
        Some(Self::from_bits_retain(1 << index))
            .filter(|&flag| Self::available(language).contains(flag))
    }

    /// All that `#extension` can enable in a language.
    pub fn available(language: &Language) -> Self {
        let all = Self::of_version(language.version, language.es) - Self::VULKAN;
        if language.is_vulkan() {
            all
        } else {
            all & Self::VULKAN.earlier()
        }
    }

    /// Those that stand before this one in the table.
    fn earlier(self) -> Self {
        Self::from_bits_retain(self.bits() - 1)
    }

    /// All that a version has, in either API.
    pub fn of_version(version: u16, es: bool) -> Self {
        let firsts = FIRST_VERSIONS
            .iter()
            .map(|first| if es { first.1 } else { first.0 });
        let present = firsts
            .enumerate()
            .filter(|&(_, first)| first != 0 && first <= version);
        present
            .map(|(index, _)| Self::from_bits_retain(1 << index))
            .collect()
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.iter()
            .flat_map(|flag| EXTENSIONS[flag.bits().trailing_zeros() as usize])
            .copied()
    }
}

/// The extensions of GL that `#extension` can enable in a version of GLSL, or of GLSL ES.
pub fn extension_names(version: u16, es: bool) -> impl Iterator<Item = &'static str> {
    (Extensions::of_version(version, es) & Extensions::EXPLICIT_TYPES.earlier()).names()
}
