//! The built-in variables, and the structs of the fixed-function state.

use nir_core::limits::gl::{MAX_CLIP_DISTANCES, MAX_DRAW_BUFFERS, MAX_LIGHTS, MAX_TEXTURE_COORDS};
use nir_core::{BuiltIn, Mode, Position, Precision, Stage, Type};

use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::feature::*;
use crate::language::{Feature, Language, since};
use crate::parse::syntax::Word;
use crate::types;

pub(crate) struct Row<'a> {
    /// The name in the IR, which has no extension's suffix.
    pub name: &'a str,
    pub mode: Mode,
    pub ty: &'static str,
    /// If it is an array, its length, which the shader may have to give.
    pub length: Option<Option<u32>>,
}

/// Which shaders have a variable.
enum Presence {
    With(Feature),
    /// The compatibility profile.
    FixedFunction,
    /// All but GLSL ES 3.00, core GLSL 4.20, and later ones.
    Deprecated,
}

impl Row<'_> {
    pub fn precision(&self, language: &Language) -> Option<Precision> {
        Some(match BuiltIn::from_name(self.name) {
            _ if !language.es || matches!(self.ty, "bool" | "gl_DepthRangeParameters") => {
                return None;
            }
            Some(
                BuiltIn::FragColor
                | BuiltIn::FragData
                | BuiltIn::LastFragData
                | BuiltIn::PointCoord
                | BuiltIn::SamplePosition,
            ) => Precision::Medium,
            Some(BuiltIn::SampleId) => Precision::Low,
            _ if self.name == "gl_NumSamples" => Precision::Low,
            Some(BuiltIn::FragCoord | BuiltIn::PointSize) if language.is_es_100() => {
                Precision::Medium
            }
            _ => Precision::High,
        })
    }

    pub fn is_per_vertex(&self) -> bool {
        self.mode == Mode::Output && is_per_vertex(self.name)
    }
}

/// Whether a name is that of a member of `gl_PerVertex`.
pub(crate) fn is_per_vertex(name: &str) -> bool {
    BuiltIn::from_name(name).is_some_and(|own| BuiltIn::PER_VERTEX.contains(&own))
}

/// GLSL ES has `gl_PointSize` after the vertex stage only with an extension.
fn point_size(stage: Stage) -> Feature {
    match stage {
        Stage::Vertex => ALWAYS,
        Stage::Geometry => DESKTOP.or(X::GEOMETRY_POINT_SIZE),
        _ => DESKTOP.or(X::TESSELLATION_POINT_SIZE),
    }
}

/// A member of `gl_in` or `gl_out`.
pub(crate) fn member<'a>(name: Word<'a>, language: &Language) -> Result<Row<'a>> {
    ensure!(
        is_per_vertex(name.text),
        name.at,
        "{name} is not a member of `gl_PerVertex`"
    );
    if name.text == BuiltIn::PointSize.name() {
        language.require(point_size(language.stage), name.at, name)?;
    }
    find(
        name,
        &Language {
            stage: Stage::Vertex,
            ..*language
        },
    )
}

type Entry = (Mode, &'static str, Option<Option<u32>>, Presence);

/// The variable that a name means. `GL_ARB_shader_ballot` has spellings of its own.
pub(crate) fn built_in(name: &str) -> Option<BuiltIn> {
    match name
        .strip_prefix("gl_SubGroup")
        .map(|rest| rest.trim_end_matches("ARB"))
    {
        Some("Invocation") => Some(BuiltIn::SubgroupInvocationId),
        Some(rest) => BuiltIn::from_name(&format!("gl_Subgroup{rest}")),
        None => BuiltIn::named(name),
    }
}

/// The variables that are spelled with an extension's suffix.
fn with_suffix(name: &str, stage: Stage) -> Option<Entry> {
    use BuiltIn::*;
    let from = |extension| Presence::With(NEVER.or(extension));
    let (is_arb, is_ballot) = (
        name.ends_with("ARB"),
        name.starts_with("gl_SubGroup") && name.ends_with("ARB"),
    );
    Some(match (stage, built_in(name)?) {
        (Stage::Vertex, InstanceId) if is_arb => {
            (Mode::Input, "int", None, from(X::DRAW_INSTANCED))
        }
        (Stage::Vertex, BaseVertex | BaseInstance | DrawId) if is_arb => {
            (Mode::Input, "int", None, from(X::DRAW_PARAMETERS))
        }
        (Stage::TessControl, BoundingBox) if !is_arb => {
            (Mode::Output, "vec4", Some(Some(2)), from(X::BOUNDING_BOX))
        }
        (Stage::Fragment, FragDepth) if name.ends_with("EXT") => {
            (Mode::Output, "float", None, from(X::FRAG_DEPTH))
        }
        (_, SubgroupSize | SubgroupInvocationId) if is_ballot => {
            (Mode::Input, "uint", None, from(X::BALLOT))
        }
        (_, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)
            if is_ballot =>
        {
            (Mode::Input, "uint64_t", None, from(X::BALLOT))
        }
        _ => return None,
    })
}

fn of_stage(name: &str, language: &Language) -> Option<Entry> {
    use BuiltIn as B;
    use Mode::{Input, Output};
    use Presence::*;
    use Stage::*;
    let Some(variable) = BuiltIn::from_name(name) else {
        return with_suffix(name, language.stage);
    };
    let varying = if language.stage == Fragment {
        Input
    } else {
        Output
    };
    let (open, multisample) = (Some(None), With(SAMPLE_VARIABLES));
    let levels = if language.stage == TessControl {
        Output
    } else {
        Input
    };
    // These stages have the outputs of `gl_PerVertex` as plain variables.
    let makes_vertices = matches!(language.stage, Vertex | TessEvaluation | Geometry);
    let has_varyings = makes_vertices || language.stage == Fragment;
    Some(match (language.stage, variable) {
        (_, B::Position) if makes_vertices => (Output, "vec4", None, With(ALWAYS)),
        (stage, B::PointSize) if makes_vertices => (Output, "float", None, With(point_size(stage))),
        (TessControl | TessEvaluation, B::PatchVerticesIn | B::PrimitiveId)
        | (TessControl, B::InvocationId)
        | (Geometry, B::PrimitiveIdIn) => (Input, "int", None, With(ALWAYS)),
        (TessControl | TessEvaluation, B::TessLevelOuter) => {
            (levels, "float", Some(Some(4)), With(ALWAYS))
        }
        (TessControl | TessEvaluation, B::TessLevelInner) => {
            (levels, "float", Some(Some(2)), With(ALWAYS))
        }
        (TessControl, B::BoundingBox) => (Output, "vec4", Some(Some(2)), With(since(0, 320))),
        (TessEvaluation, B::TessCoord) => (Input, "vec3", None, With(ALWAYS)),
        (Geometry, B::InvocationId) => (Input, "int", None, With(INVOCATIONS)),
        (Geometry, B::PrimitiveId | B::Layer) => (Output, "int", None, With(ALWAYS)),
        (Geometry, B::ViewportIndex) => (Output, "int", None, With(VIEWPORTS)),
        (Vertex | TessEvaluation, B::Layer | B::ViewportIndex) => {
            (Output, "int", None, With(NEVER.or(X::VERTEX_LAYER)))
        }
        (_, B::VertexId | B::InstanceId | B::FragColor | B::FragData) if language.is_vulkan() => {
            return None;
        }
        (Vertex, B::VertexId) => (Input, "int", None, With(V130)),
        (Vertex, B::InstanceId) => (
            Input,
            "int",
            None,
            With(since(140, 300).or(X::DRAW_INSTANCED)),
        ),
        (Vertex, B::VertexIndex | B::InstanceIndex) => (Input, "int", None, With(VULKAN)),
        (Vertex, B::BaseVertex | B::BaseInstance | B::DrawId) => {
            (Input, "int", None, With(since(460, 0)))
        }
        (Vertex, B::Vertex) | (Vertex | Fragment, B::Color | B::SecondaryColor) => {
            (Input, "vec4", None, FixedFunction)
        }
        (Vertex, _) if variable.texture_coordinate_set().is_some() => {
            (Input, "vec4", None, FixedFunction)
        }
        (Vertex, B::Normal) => (Input, "vec3", None, FixedFunction),
        (Vertex, B::FogCoord) => (Input, "float", None, FixedFunction),
        (
            _,
            B::ClipVertex
            | B::FrontColor
            | B::BackColor
            | B::FrontSecondaryColor
            | B::BackSecondaryColor,
        ) if makes_vertices => (Output, "vec4", None, FixedFunction),
        (_, B::TexCoord) if has_varyings => (varying, "vec4", open, FixedFunction),
        (_, B::FogFragCoord) if has_varyings => (varying, "float", None, FixedFunction),
        (_, B::ClipDistance) if has_varyings => (varying, "float", open, With(CLIP_DISTANCE)),
        (_, B::CullDistance) if has_varyings => (varying, "float", open, With(CULL_DISTANCE)),
        (Fragment, B::FragCoord) => (Input, "vec4", None, With(ALWAYS)),
        (Fragment, B::FrontFacing) => (Input, "bool", None, With(ALWAYS)),
        (Fragment, B::PointCoord) => (Input, "vec2", None, With(ALWAYS)),
        (Fragment, B::PrimitiveId) => (Input, "int", None, With(GEOMETRY)),
        (Fragment, B::Layer) => (
            Input,
            "int",
            None,
            With(since(430, 320).or(X::FRAGMENT_LAYER).or(X::ES_GEOMETRY)),
        ),
        (Fragment, B::ViewportIndex) => (
            Input,
            "int",
            None,
            With(since(430, 0).or(X::FRAGMENT_LAYER).or(X::ES_VIEWPORT_ARRAY)),
        ),
        (Fragment, B::HelperInvocation) => (
            Input,
            "bool",
            None,
            With(since(450, 310).or(X::ES3_1_COMPATIBILITY).or(X::VULKAN)),
        ),
        (Fragment, B::SampleId) => (Input, "int", None, multisample),
        (Fragment, B::SamplePosition) => (Input, "vec2", None, multisample),
        (Fragment, B::SampleMask) => (Output, "int", Some(Some(1)), multisample),
        (Fragment, B::SampleMaskIn) => (
            Input,
            "int",
            Some(Some(1)),
            With(since(400, 320).or(X::GPU_SHADER5).or(X::SAMPLE_VARIABLES)),
        ),
        (Fragment, B::FragColor) => (Output, "vec4", None, Deprecated),
        (Fragment, B::FragData) => (Output, "vec4", Some(Some(MAX_DRAW_BUFFERS)), Deprecated),
        (Fragment, B::LastFragData) if language.extensions.contains(X::FRAMEBUFFER_FETCH) => {
            (Input, "vec4", Some(Some(MAX_DRAW_BUFFERS)), Deprecated)
        }
        (Fragment, B::FragDepth) => (Output, "float", None, With(since(110, 300))),
        (
            Compute,
            B::NumWorkGroups | B::WorkGroupId | B::LocalInvocationId | B::GlobalInvocationId,
        ) => (Input, "uvec3", None, With(ALWAYS)),
        (Compute, B::LocalInvocationIndex) => (Input, "uint", None, With(ALWAYS)),
        (_, B::SubgroupSize | B::SubgroupInvocationId)
        | (Compute, B::SubgroupId | B::NumSubgroups) => (Input, "uint", None, With(SUBGROUPS)),
        (
            _,
            B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask,
        ) => (Input, "uvec4", None, With(NEVER.or(X::SUBGROUP_BALLOT))),
        _ => return None,
    })
}

fn state(name: &str) -> Option<Entry> {
    let (units, lights) = (Some(MAX_TEXTURE_COORDS), Some(MAX_LIGHTS));
    let (ty, length) = match name {
        "DepthRange" => {
            return Some((
                Mode::Uniform,
                "gl_DepthRangeParameters",
                None,
                Presence::With(ALWAYS),
            ));
        }
        "NumSamples" => {
            return Some((Mode::Uniform, "int", None, Presence::With(SAMPLE_VARIABLES)));
        }
        "NormalMatrix" => ("mat3", None),
        "NormalScale" => ("float", None),
        "ClipPlane" => ("vec4", Some(MAX_CLIP_DISTANCES)),
        "Point" => ("gl_PointParameters", None),
        "FrontMaterial" | "BackMaterial" => ("gl_MaterialParameters", None),
        "LightSource" => ("gl_LightSourceParameters", lights),
        "LightModel" => ("gl_LightModelParameters", None),
        "FrontLightModelProduct" | "BackLightModelProduct" => ("gl_LightModelProducts", None),
        "FrontLightProduct" | "BackLightProduct" => ("gl_LightProducts", lights),
        "TextureEnvColor" => ("vec4", units),
        "Fog" => ("gl_FogParameters", None),
        _ if matches!(
            name.split_once("Plane"),
            Some(("Eye" | "Object", "S" | "T" | "R" | "Q"))
        ) =>
        {
            ("vec4", units)
        }
        _ => match name
            .split_once("Matrix")
            .filter(|(_, form)| matches!(*form, "" | "Inverse" | "Transpose" | "InverseTranspose"))?
            .0
        {
            "ModelView" | "Projection" | "ModelViewProjection" => ("mat4", None),
            "Texture" => ("mat4", units),
            _ => return None,
        },
    };
    Some((Mode::Uniform, ty, length.map(Some), Presence::FixedFunction))
}

pub(crate) fn find<'a>(name: Word<'a>, language: &Language) -> Result<Row<'a>> {
    let entry = of_stage(name.text, language).or_else(|| state(name.text.strip_prefix("gl_")?));
    let Some((mode, ty, length, presence)) = entry else {
        bail!(
            name.at,
            "{name} is not declared in a {} shader",
            language.stage.title()
        )
    };
    match presence {
        Presence::With(feature) => language.require(feature, name.at, name)?,
        Presence::Deprecated if !language.has(since(420, 300)) => {}
        _ if language.es => bail!(name.at, "{} does not have {name}", language.name()),
        _ => ensure!(
            language.compatibility,
            name.at,
            "only the compatibility profile has {name}"
        ),
    }
    Ok(Row {
        name: ["ARB", "EXT", "OES"]
            .into_iter()
            .fold(name.text, str::trim_end_matches),
        mode,
        ty,
        length,
    })
}

/// Each struct's name, and groups of members with their type first.
const STRUCTS: [(&str, &[&str]); 8] = [
    ("gl_DepthRangeParameters", &["float near far diff"]),
    (
        "gl_PointParameters",
        &[
            "float size sizeMin sizeMax fadeThresholdSize",
            "float distanceConstantAttenuation distanceLinearAttenuation distanceQuadraticAttenuation",
        ],
    ),
    (
        "gl_MaterialParameters",
        &["vec4 emission ambient diffuse specular", "float shininess"],
    ),
    (
        "gl_LightSourceParameters",
        &[
            "vec4 ambient diffuse specular position halfVector",
            "vec3 spotDirection",
            "float spotExponent spotCutoff spotCosCutoff",
            "float constantAttenuation linearAttenuation quadraticAttenuation",
        ],
    ),
    ("gl_LightModelParameters", &["vec4 ambient"]),
    ("gl_LightModelProducts", &["vec4 sceneColor"]),
    ("gl_LightProducts", &["vec4 ambient diffuse specular"]),
    (
        "gl_FogParameters",
        &["vec4 color", "float density start end scale"],
    ),
];

/// A built-in struct's name and members.
pub(crate) fn structure(
    name: &str,
    language: &Language,
) -> Option<(
    &'static str,
    impl Iterator<Item = (&'static str, Type)> + use<>,
)> {
    let present = if language.compatibility {
        &STRUCTS[..]
    } else {
        &STRUCTS[..1]
    };
    let &(name, groups) = present.iter().find(|(own, _)| *own == name)?;
    let members = groups.iter().filter_map(|group| group.split_once(' '));
    Some((
        name,
        members.flat_map(|(ty, names)| {
            names
                .split(' ')
                .filter_map(|name| Some((name, types::from_name(ty)?)))
        }),
    ))
}

/// Checks the length that a shader gives to a built-in array.
pub(crate) fn check_length(name: &str, length: u32, at: Position) -> Result<()> {
    let limit = match BuiltIn::from_name(name) {
        Some(BuiltIn::TexCoord) => MAX_TEXTURE_COORDS,
        Some(BuiltIn::ClipDistance | BuiltIn::CullDistance) => MAX_CLIP_DISTANCES,
        _ => return Ok(()),
    };
    ensure!(
        length <= limit,
        at,
        "`{name}` cannot have more than {limit} elements"
    );
    Ok(())
}
