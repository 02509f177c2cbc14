//! The dialect that a shader is written in, and the features that each dialect has.

use nir_core::{Position, Stage};

use crate::error::{Result, bail};
use crate::extension::Extensions;

/// What `#version` and `#extension` have chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Language {
    pub stage: Stage,
    pub version: u16,
    pub es: bool,
    /// The fixed-function built-ins exist.
    pub compatibility: bool,
    pub extensions: Extensions,
}

/// A part of the language: the first desktop and ES versions with it (0 for none), and the
/// extensions that each bring it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    desktop: u16,
    es: u16,
    extensions: Extensions,
}

/// The feature that came with these versions.
pub(crate) const fn since(desktop: u16, es: u16) -> Feature {
    Feature {
        desktop,
        es,
        extensions: Extensions::empty(),
    }
}

impl Feature {
    pub const fn or(self, extension: Extensions) -> Self {
        Self {
            extensions: self.extensions.union(extension),
            ..self
        }
    }
}

/// The features that several rules ask for.
pub(crate) mod feature {
    use super::{Extensions as X, Feature, since};

    pub const ALWAYS: Feature = since(110, 100);
    pub const NEVER: Feature = since(0, 0);
    pub const DESKTOP: Feature = since(110, 0);
    pub const V120: Feature = since(120, 300);
    pub const V130: Feature = since(130, 300);
    pub const ARRAYS_OF_ARRAYS: Feature = since(430, 310).or(X::ARRAYS_OF_ARRAYS);
    pub const ATOMIC_COUNTERS: Feature = since(420, 310).or(X::ATOMIC_COUNTERS);
    pub const COMPUTE: Feature = since(430, 310).or(X::COMPUTE_SHADER);
    pub const CUBE_ARRAYS: Feature = since(400, 320)
        .or(X::CUBE_MAP_ARRAY)
        .or(X::ES_CUBE_MAP_ARRAY);
    pub const CLIP_DISTANCE: Feature = since(130, 0).or(X::ES_CLIP_DISTANCE);
    pub const CULL_DISTANCE: Feature = since(450, 0).or(X::CULL_DISTANCE).or(X::ES_CLIP_DISTANCE);
    pub const GEOMETRY: Feature = since(150, 320).or(X::ES_GEOMETRY);
    pub const TESSELLATION: Feature = since(400, 320).or(X::TESSELLATION).or(X::ES_TESSELLATION);
    /// A geometry shader's `invocations`.
    pub const INVOCATIONS: Feature = since(400, 320).or(X::GPU_SHADER5).or(X::ES_GEOMETRY);
    /// The geometry and tessellation extensions of GLSL ES enable these too.
    pub const IO_BLOCKS: Feature = since(150, 320)
        .or(X::IO_BLOCKS)
        .or(X::ES_GEOMETRY)
        .or(X::ES_TESSELLATION);
    pub const VIEWPORTS: Feature = since(410, 0).or(X::VIEWPORT_ARRAY).or(X::ES_VIEWPORT_ARRAY);
    pub const SAMPLE_VARIABLES: Feature = since(400, 320)
        .or(X::SAMPLE_SHADING)
        .or(X::SAMPLE_VARIABLES);
    /// Locations of the variables between two stages.
    pub const VARYING_LOCATIONS: Feature = since(410, 310)
        .or(X::SEPARATE_OBJECTS)
        .or(X::ES_SEPARATE_OBJECTS)
        .or(X::VULKAN);
    pub const DOUBLES: Feature = since(400, 0)
        .or(X::FP64)
        .or(X::EXPLICIT_FLOAT64)
        .or(X::EXPLICIT_TYPES);
    pub const VULKAN: Feature = NEVER.or(X::VULKAN);
    pub const BYTES: Feature = NEVER
        .or(X::EXPLICIT_TYPES)
        .or(X::EXPLICIT_INT8)
        .or(X::STORAGE_8);
    pub const SHORTS: Feature = NEVER
        .or(X::EXPLICIT_TYPES)
        .or(X::EXPLICIT_INT16)
        .or(X::STORAGE_16);
    pub const LONGS: Feature = NEVER
        .or(X::EXPLICIT_TYPES)
        .or(X::EXPLICIT_INT64)
        .or(X::INT64);
    /// Any of the extensions that give types a size in their names.
    pub const SIZED_TYPES: Feature = NEVER
        .or(X::EXPLICIT_TYPES)
        .or(X::EXPLICIT_INT8)
        .or(X::EXPLICIT_INT16)
        .or(X::EXPLICIT_INT32)
        .or(X::EXPLICIT_INT64)
        .or(X::FLOAT16)
        .or(X::EXPLICIT_FLOAT32)
        .or(X::EXPLICIT_FLOAT64);
    /// Each of the other `GL_KHR_shader_subgroup` extensions enables the basic one.
    pub const SUBGROUPS: Feature = NEVER
        .or(X::SUBGROUP_BASIC)
        .or(X::SUBGROUP_VOTE)
        .or(X::SUBGROUP_ARITHMETIC)
        .or(X::SUBGROUP_BALLOT)
        .or(X::SUBGROUP_SHUFFLE)
        .or(X::SUBGROUP_RELATIVE)
        .or(X::SUBGROUP_CLUSTERED)
        .or(X::SUBGROUP_QUAD)
        .or(X::SUBGROUP_ROTATE);
    pub const RAY_QUERIES: Feature = NEVER.or(X::RAY_QUERY);
    pub const REFERENCES: Feature = NEVER
        .or(X::BUFFER_REFERENCE)
        .or(X::REFERENCE_ARITHMETIC)
        .or(X::REFERENCE_UVEC2);
    pub const MEMORY_SCOPES: Feature = NEVER.or(X::MEMORY_SCOPES);
    pub const ENHANCED_LAYOUTS: Feature = since(440, 0).or(X::ENHANCED_LAYOUTS);
    pub const GPU_SHADER5: Feature = since(400, 0).or(X::GPU_SHADER5);
    pub const HALVES: Feature = NEVER
        .or(X::HALF_FLOAT)
        .or(X::FLOAT16)
        .or(X::EXPLICIT_TYPES)
        .or(X::STORAGE_16);
    pub const IMAGES: Feature = since(420, 310).or(X::IMAGE_LOAD_STORE);
    pub const SAMPLE_COUNTS: Feature = since(450, 0).or(X::IMAGE_SAMPLES);
    pub const INT_TO_UINT: Feature = GPU_SHADER5
        .or(X::INTEGER_FUNCTIONS)
        .or(X::IMPLICIT_CONVERSIONS);
    pub const PACK_420: Feature = since(420, 0).or(X::PACK_420);
    /// `precise`, `fma`, gather offsets and dynamic indices of samplers and blocks.
    pub const PRECISE: Feature = since(400, 320).or(X::GPU_SHADER5).or(X::ES_GPU_SHADER5);
    /// `sample`, and the functions that interpolate.
    pub const SAMPLE_INTERPOLATION: Feature = since(400, 320)
        .or(X::GPU_SHADER5)
        .or(X::MULTISAMPLE_INTERPOLATION);
    /// Qualifiers in any order, and `layout(binding)`.
    pub const FREE_QUALIFIERS: Feature = since(420, 310).or(X::PACK_420);
    pub const STORAGE_BLOCKS: Feature = since(430, 310).or(X::STORAGE_BUFFER);
    pub const SUBROUTINES: Feature = since(400, 0).or(X::SUBROUTINE);
    pub const UNIFORM_BLOCKS: Feature = since(140, 300).or(X::UNIFORM_BUFFER);
}

fn version_name(version: u16, es: bool) -> String {
    format!(
        "GLSL {}{}.{:02}",
        if es { "ES " } else { "" },
        version / 100,
        version % 100
    )
}

impl Language {
    fn first_version(&self, feature: Feature) -> u16 {
        if self.es { feature.es } else { feature.desktop }
    }

    pub fn has(&self, feature: Feature) -> bool {
        let first = self.first_version(feature);
        (first != 0 && self.version >= first) || self.extensions.intersects(feature.extensions)
    }

    pub fn is_vulkan(&self) -> bool {
        self.extensions.contains(Extensions::VULKAN)
    }

    pub fn is_es_100(&self) -> bool {
        self.es && self.version == 100
    }

    pub fn name(&self) -> String {
        version_name(self.version, self.es)
    }

    /// Fails, saying what would help, unless the language has the feature.
    pub fn require(
        &self,
        feature: Feature,
        at: Position,
        what: impl std::fmt::Display,
    ) -> Result<()> {
        if self.has(feature) {
            return Ok(());
        }
        let first = self.first_version(feature);
        let extensions = feature.extensions & Extensions::of_version(self.version, self.es);
        let version = (first != 0).then(|| version_name(first, self.es));
        let remedies: Vec<_> = version
            .into_iter()
            .chain(extensions.names().map(String::from))
            .collect();
        if remedies.is_empty() {
            bail!(at, "{} does not have {what}", self.name());
        }
        bail!(
            at,
            "{} does not have {what}; use {}",
            self.name(),
            remedies.join(" or ")
        )
    }
}
