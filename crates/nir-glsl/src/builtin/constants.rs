//! The built-in constants, which state the implementation's limits.

use nir_core::limits::gl::*;
use smallvec::{SmallVec, smallvec};

use crate::extension::Extensions as X;
use crate::language::feature::*;
use crate::language::{Feature, Language, since};

/// The bits of each component of the `int` or `ivec3` with this name.
pub(crate) fn find(name: &str, language: &Language) -> Option<SmallVec<[u32; 3]>> {
    let fixed_function = if language.compatibility {
        DESKTOP
    } else {
        NEVER
    };
    let (vectors, images) = (since(410, 100), since(420, 0).or(X::IMAGE_LOAD_STORE));
    let (feature, value) = match name.strip_prefix("gl_Max").unwrap_or(name) {
        "ComputeWorkGroupCount" => {
            return language
                .has(COMPUTE)
                .then(|| MAX_COMPUTE_WORK_GROUP_COUNT.into());
        }
        "ComputeWorkGroupSize" => {
            return language
                .has(COMPUTE)
                .then(|| MAX_COMPUTE_WORK_GROUP_SIZE.into());
        }
        "VertexAttribs" => (ALWAYS, MAX_VERTEX_ATTRIBS),
        "TextureImageUnits" | "VertexTextureImageUnits" => (ALWAYS, MAX_TEXTURE_IMAGE_UNITS),
        "CombinedTextureImageUnits" => (ALWAYS, MAX_COMBINED_TEXTURE_IMAGE_UNITS),
        "DrawBuffers" => (ALWAYS, MAX_DRAW_BUFFERS),
        "Lights" => (fixed_function, MAX_LIGHTS),
        "ClipPlanes" => (fixed_function, MAX_CLIP_DISTANCES),
        "TextureUnits" | "TextureCoords" => (fixed_function, MAX_TEXTURE_COORDS),
        "VertexUniformComponents" | "FragmentUniformComponents" => {
            (DESKTOP, MAX_UNIFORM_COMPONENTS)
        }
        "VaryingFloats" => (DESKTOP, MAX_VARYING_COMPONENTS),
        "VaryingComponents" => (since(130, 0), MAX_VARYING_COMPONENTS),
        "VertexUniformVectors" | "FragmentUniformVectors" => (vectors, MAX_UNIFORM_VECTORS),
        "VaryingVectors" if !language.has(since(0, 300)) => (vectors, MAX_VARYING_VECTORS),
        "VertexOutputVectors" | "FragmentInputVectors" => (since(0, 300), MAX_VARYING_VECTORS),
        "VertexOutputComponents" | "FragmentInputComponents" => {
            (since(150, 0), MAX_VARYING_COMPONENTS)
        }
        "ClipDistances" => (CLIP_DISTANCE, MAX_CLIP_DISTANCES),
        "CullDistances" | "CombinedClipAndCullDistances" => (CULL_DISTANCE, MAX_CLIP_DISTANCES),
        "gl_MinProgramTexelOffset" => (V130.or(X::PACK_420), MIN_PROGRAM_TEXEL_OFFSET as u32),
        "ProgramTexelOffset" => (V130.or(X::PACK_420), MAX_PROGRAM_TEXEL_OFFSET as u32),
        "Viewports" => (VIEWPORTS, MAX_VIEWPORTS),
        "Samples" => (
            since(450, 320)
                .or(X::ES3_1_COMPATIBILITY)
                .or(X::SAMPLE_VARIABLES),
            MAX_SAMPLES,
        ),
        "VertexStreams" => (GPU_SHADER5, MAX_VERTEX_STREAMS),
        "VertexAtomicCounters" | "FragmentAtomicCounters" | "CombinedAtomicCounters" => {
            (ATOMIC_COUNTERS, MAX_ATOMIC_COUNTERS)
        }
        "VertexAtomicCounterBuffers" | "FragmentAtomicCounterBuffers" => {
            (since(420, 310), MAX_ATOMIC_COUNTER_BUFFERS)
        }
        "CombinedAtomicCounterBuffers" => (since(420, 310), MAX_COMBINED_ATOMIC_COUNTER_BUFFERS),
        "AtomicCounterBindings" => (ATOMIC_COUNTERS, MAX_ATOMIC_COUNTER_BINDINGS),
        "AtomicCounterBufferSize" => (since(420, 310), MAX_ATOMIC_COUNTER_BUFFER_SIZE),
        "ImageUnits" => (IMAGES, MAX_IMAGE_UNITS),
        "VertexImageUniforms" | "FragmentImageUniforms" => (IMAGES, MAX_IMAGE_UNIFORMS),
        "CombinedImageUniforms" => (IMAGES, MAX_COMBINED_IMAGE_UNIFORMS),
        "ImageSamples" => (images, MAX_IMAGE_SAMPLES),
        "CombinedImageUnitsAndFragmentOutputs" => (images, MAX_COMBINED_SHADER_OUTPUT_RESOURCES),
        "CombinedShaderOutputResources" => (since(430, 310), MAX_COMBINED_SHADER_OUTPUT_RESOURCES),
        "ComputeUniformComponents" => (COMPUTE, MAX_UNIFORM_COMPONENTS),
        "ComputeTextureImageUnits" => (COMPUTE, MAX_TEXTURE_IMAGE_UNITS),
        "ComputeImageUniforms" => (COMPUTE, MAX_IMAGE_UNIFORMS),
        "ComputeAtomicCounters" => (COMPUTE, MAX_ATOMIC_COUNTERS),
        "ComputeAtomicCounterBuffers" => (COMPUTE, MAX_ATOMIC_COUNTER_BUFFERS),
        "TransformFeedbackBuffers" => (ENHANCED_LAYOUTS, MAX_TRANSFORM_FEEDBACK_BUFFERS),
        "TransformFeedbackInterleavedComponents" => (
            ENHANCED_LAYOUTS,
            MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS,
        ),
        "GeometryVaryingComponents" => (since(150, 0), MAX_VARYING_COMPONENTS),
        "GeometryOutputVertices" => (GEOMETRY, MAX_GEOMETRY_OUTPUT_VERTICES),
        "GeometryTotalOutputComponents" => (GEOMETRY, MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS),
        "TessControlTotalOutputComponents" => {
            (TESSELLATION, MAX_TESS_CONTROL_TOTAL_OUTPUT_COMPONENTS)
        }
        "TessPatchComponents" => (TESSELLATION, MAX_TESS_PATCH_COMPONENTS),
        "PatchVertices" => (TESSELLATION, MAX_PATCH_VERTICES),
        "TessGenLevel" => (TESSELLATION, MAX_TESS_GEN_LEVEL),
        other => of_primitive_stage(other, language)?,
    };
    language.has(feature).then(|| smallvec![value])
}

/// A limit that the geometry stage and each tessellation stage has. Desktop GLSL gives the limits
/// of counters and images with those features, whichever stages it has.
fn of_primitive_stage(name: &str, language: &Language) -> Option<(Feature, u32)> {
    let stages = [
        ("Geometry", GEOMETRY),
        ("TessControl", TESSELLATION),
        ("TessEvaluation", TESSELLATION),
    ];
    let (limit, stage) = stages
        .into_iter()
        .find_map(|(prefix, stage)| Some((name.strip_prefix(prefix)?, stage)))?;
    let or_stage = |feature| if language.es { stage } else { feature };
    Some(match limit {
        "InputComponents" | "OutputComponents" => (stage, MAX_VARYING_COMPONENTS),
        "TextureImageUnits" => (stage, MAX_TEXTURE_IMAGE_UNITS),
        "UniformComponents" => (stage, MAX_UNIFORM_COMPONENTS),
        "AtomicCounters" => (or_stage(ATOMIC_COUNTERS), MAX_ATOMIC_COUNTERS),
        "AtomicCounterBuffers" => (or_stage(since(420, 0)), MAX_ATOMIC_COUNTER_BUFFERS),
        "ImageUniforms" => (or_stage(IMAGES), MAX_IMAGE_UNIFORMS),
        _ => return None,
    })
}

/// The type and the value of a constant that is an operand of some built-in function.
pub(crate) fn enumerant(name: &str, language: &Language) -> Option<(nir_core::Scalar, u32)> {
    let name = name.strip_prefix("gl_")?;
    if let Some(name) = name
        .strip_suffix("EXT")
        .filter(|_| language.has(RAY_QUERIES))
    {
        let value = match name {
            "RayFlagsNone"
            | "RayQueryCommittedIntersectionNone"
            | "RayQueryCandidateIntersectionTriangle" => 0,
            "RayFlagsOpaque"
            | "RayQueryCommittedIntersectionTriangle"
            | "RayQueryCandidateIntersectionAABB" => 1,
            "RayFlagsNoOpaque" | "RayQueryCommittedIntersectionGenerated" => 2,
            "RayFlagsTerminateOnFirstHit" => 4,
            "RayFlagsSkipClosestHitShader" => 8,
            "RayFlagsCullBackFacingTriangles" => 0x10,
            "RayFlagsCullFrontFacingTriangles" => 0x20,
            "RayFlagsCullOpaque" => 0x40,
            "RayFlagsCullNoOpaque" => 0x80,
            "RayFlagsSkipTriangles" => 0x100,
            "RayFlagsSkipAABB" => 0x200,
            _ => return None,
        };
        return Some((nir_core::Scalar::U32, value));
    }
    let value = match name {
        "SemanticsRelaxed" | "StorageSemanticsNone" => 0,
        "ScopeDevice" => 1,
        "ScopeWorkgroup" | "SemanticsAcquire" => 2,
        "ScopeSubgroup" => 3,
        "ScopeInvocation" | "SemanticsRelease" => 4,
        "ScopeQueueFamily" => 5,
        "SemanticsAcquireRelease" => 8,
        "StorageSemanticsBuffer" => 0x40,
        "StorageSemanticsShared" => 0x100,
        "StorageSemanticsImage" => 0x800,
        "StorageSemanticsOutput" => 0x1000,
        "SemanticsMakeAvailable" => 0x2000,
        "SemanticsMakeVisible" => 0x4000,
        "SemanticsVolatile" => 0x8000,
        _ => return None,
    };
    language
        .has(MEMORY_SCOPES)
        .then_some((nir_core::Scalar::I32, value))
}
