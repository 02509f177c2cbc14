//! Facts about a whole shader.

use crate::ir::variable::facts;
use crate::keyword::keyword_enum;

keyword_enum! {
    /// A programmable stage.
    #[non_exhaustive]
    Stage {
        Vertex = "vertex",
        Fragment = "fragment",
        Compute = "compute",
    }
}

facts! {
    /// What the linker, the engines and the rasteriser need to know beside the code.
    ShaderInfo {
        /// The names that [`Position::file`](crate::Position::file) indexes.
        files: Vec<String>,
        /// The GLSL version, as in 330, or 0 if the source is not GLSL.
        version: u32,
        /// The source is GLSL ES.
        es: bool,
        /// A compute shader's local size.
        workgroup_size: Option<[u32; 3]>,
        /// The subgroup size that it must run with, whatever the GPU has otherwise.
        subgroup_size: Option<u8>,
        /// `layout(origin_upper_left)` on `gl_FragCoord`.
        origin_upper_left: bool,
        /// `layout(pixel_center_integer)` on `gl_FragCoord`.
        pixel_center_integer: bool,
        /// `layout(early_fragment_tests)`.
        early_fragment_tests: bool,
        /// The float sizes whose subnormals are kept, whatever the GPU does otherwise.
        keep_subnormals: Vec<u8>,
        /// The float sizes whose subnormals are flushed, likewise.
        flush_subnormals: Vec<u8>,
        /// The names of the subroutine functions; a subroutine uniform holds an index into them.
        subroutines: Vec<String>,
        /// The bytes of [`Space::Scratch`](crate::Space::Scratch) that each invocation has.
        scratch_bytes: u32,
        /// The bytes of [`Space::Shared`](crate::Space::Shared) that each workgroup has.
        shared_bytes: u32,
        /// The contents of [`Space::Constant`](crate::Space::Constant).
        constant_words: Vec<u32>,
    }
}
