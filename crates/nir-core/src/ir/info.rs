//! Facts about a whole shader.

use crate::PrimitiveLayout;
use crate::ir::variable::facts;
use crate::keyword::keyword_enum;

keyword_enum! {
    /// A programmable stage. Those of a draw are in the order in which they run.
    #[non_exhaustive]
    Stage {
        Vertex = "vertex",
        TessControl = "tess_control",
        TessEvaluation = "tess_evaluation",
        Geometry = "geometry",
        Fragment = "fragment",
        Compute = "compute",
    }
}

impl Stage {
    /// Whether it runs in a draw, before the rasteriser.
    pub fn processes_vertices(self) -> bool {
        self < Self::Fragment
    }

    /// Whether it sees all the vertices of a primitive: it is a geometry or tessellation stage.
    pub fn sees_primitives(self) -> bool {
        matches!(
            self,
            Self::TessControl | Self::TessEvaluation | Self::Geometry
        )
    }

    /// Its name in prose, as in "tessellation control".
    pub fn title(self) -> &'static str {
        match self {
            Self::TessControl => "tessellation control",
            Self::TessEvaluation => "tessellation evaluation",
            _ => self.name(),
        }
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
        /// The layout of a geometry or tessellation stage.
        primitives: PrimitiveLayout,
        /// A geometry or control shader has been lowered, so that one run computes all its vertices:
        /// it has no `emit_vertex` or `barrier`, and each per-vertex output is an array.
        flattened: bool,
        /// The subgroup size that it must run with, whatever the GPU has otherwise.
        subgroup_size: Option<u8>,
        /// `layout(origin_upper_left)` on `gl_FragCoord`.
        origin_upper_left: bool,
        /// `layout(pixel_center_integer)` on `gl_FragCoord`.
        pixel_center_integer: bool,
        /// `layout(early_fragment_tests)`.
        early_fragment_tests: bool,
        /// `layout(blend_support_multiply)` and the like.
        blend_support: Vec<crate::AdvancedBlend>,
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
