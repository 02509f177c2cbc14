//! The extensions that `#extension` can enable.

/// Each row gives the first desktop version and the first ES version that has the extension, or 0.
macro_rules! extensions {
    ($($flag:ident = $name:literal, $desktop:literal, $es:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag,)* }

        bitflags::bitflags! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub(crate) struct Extensions: u64 {
                $(const $flag = 1 << Bit::$flag as u64;)*
            }
        }

        const EXTENSIONS: &[&str] = &[$($name),*];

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
    CONSERVATIVE_DEPTH = "GL_ARB_conservative_depth", 110, 0;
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
    IMAGE_SAMPLES = "GL_ARB_shader_texture_image_samples", 150, 0;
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
    ES_GPU_SHADER5 = "GL_EXT_gpu_shader5", 0, 310;
    FLOAT16 = "GL_EXT_shader_explicit_arithmetic_types_float16", 110, 300;
    INTEGER_MIX = "GL_EXT_shader_integer_mix", 110, 300;
    IO_BLOCKS = "GL_EXT_shader_io_blocks", 0, 310;
    ES_TEXTURE_LOD = "GL_EXT_shader_texture_lod", 0, 100;
    TEXTURE_ARRAY = "GL_EXT_texture_array", 110, 0;
    INTEGER_FUNCTIONS = "GL_MESA_shader_integer_functions", 110, 300;
    IMAGE_ATOMIC = "GL_OES_shader_image_atomic", 0, 310;
    OES_IO_BLOCKS = "GL_OES_shader_io_blocks", 0, 310;
    DERIVATIVES =  "GL_OES_standard_derivatives", 0, 100;
    TEXTURE_3D = "GL_OES_texture_3D", 0, 100;
}

impl Extensions {
    /// The extension with this name, if the given version of the language has it.
    pub fn find(name: &str, version: u16, es: bool) -> Option<Self> {
        let index = EXTENSIONS.iter().position(|known| *known == name)?;
        Some(Self::from_bits_retain(1 << index))
            .filter(|&flag| Self::available(version, es).contains(flag))
    }

    /// All that a version of the language has.
    pub fn available(version: u16, es: bool) -> Self {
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
            .map(|flag| EXTENSIONS[flag.bits().trailing_zeros() as usize])
    }
}

/// The extensions that `#extension` can enable in a version of GLSL, or of GLSL ES.
pub fn extension_names(version: u16, es: bool) -> impl Iterator<Item = &'static str> {
    Extensions::available(version, es).names()
}
