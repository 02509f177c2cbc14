//! The built-in variables, and the structs of the fixed-function state.

use nir_core::limits::gl::{MAX_CLIP_DISTANCES, MAX_LIGHTS, MAX_TEXTURE_COORDS};
use nir_core::{Mode, Position, Precision, Stage, Type};

use super::constants::draw_buffers;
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
        Some(match self.name {
            _ if !language.es || matches!(self.ty, "bool" | "gl_DepthRangeParameters") => {
                return None;
            }
            "gl_FragColor" | "gl_FragData" | "gl_PointCoord" => Precision::Medium,
            "gl_FragCoord" | "gl_PointSize" if language.is_es_100() => Precision::Medium,
            _ => Precision::High,
        })
    }

    pub fn is_per_vertex(&self, stage: Stage) -> bool {
        stage == Stage::Vertex && self.mode == Mode::Output
    }
}

type Entry = (Mode, &'static str, Option<Option<u32>>, Presence);

fn of_stage(name: &str, language: &Language) -> Option<Entry> {
    use Mode::{Input, Output};
    use Presence::*;
    use Stage::*;
    let varying = if language.stage == Vertex {
        Output
    } else {
        Input
    };
    let (open, multisample) = (Some(None), With(since(400, 320).or(X::SAMPLE_SHADING)));
    Some(match (language.stage, name) {
        (Vertex, "Position") => (Output, "vec4", None, With(ALWAYS)),
        (Vertex, "PointSize") => (Output, "float", None, With(ALWAYS)),
        (Vertex, "VertexID") => (Input, "int", None, With(V130)),
        (Vertex, "InstanceID") => (
            Input,
            "int",
            None,
            With(since(140, 300).or(X::DRAW_INSTANCED)),
        ),
        (Vertex, "InstanceIDARB") => (Input, "int", None, With(NEVER.or(X::DRAW_INSTANCED))),
        (Vertex, "BaseVertex" | "BaseInstance" | "DrawID") => {
            (Input, "int", None, With(since(460, 0)))
        }
        (Vertex, "Vertex") | (Vertex | Fragment, "Color" | "SecondaryColor") => {
            (Input, "vec4", None, FixedFunction)
        }
        (Vertex, _)
            if matches!(
                name.strip_prefix("MultiTexCoord").map(str::as_bytes),
                Some([b'0'..=b'7'])
            ) =>
        {
            (Input, "vec4", None, FixedFunction)
        }
        (Vertex, "Normal") => (Input, "vec3", None, FixedFunction),
        (Vertex, "FogCoord") => (Input, "float", None, FixedFunction),
        (
            Vertex,
            "ClipVertex"
            | "FrontColor"
            | "BackColor"
            | "FrontSecondaryColor"
            | "BackSecondaryColor",
        ) => (Output, "vec4", None, FixedFunction),
        (Vertex | Fragment, "TexCoord") => (varying, "vec4", open, FixedFunction),
        (Vertex | Fragment, "FogFragCoord") => (varying, "float", None, FixedFunction),
        (Vertex | Fragment, "ClipDistance") => (varying, "float", open, With(since(130, 0))),
        (Vertex | Fragment, "CullDistance") => (varying, "float", open, With(CULL_DISTANCE)),
        (Fragment, "FragCoord") => (Input, "vec4", None, With(ALWAYS)),
        (Fragment, "FrontFacing") => (Input, "bool", None, With(ALWAYS)),
        (Fragment, "PointCoord") => (Input, "vec2", None, With(ALWAYS)),
        (Fragment, "PrimitiveID") => (Input, "int", None, With(since(150, 320))),
        (Fragment, "Layer" | "ViewportIndex") => (Input, "int", None, With(since(430, 0))),
        (Fragment, "HelperInvocation") => (
            Input,
            "bool",
            None,
            With(since(450, 310).or(X::ES3_1_COMPATIBILITY)),
        ),
        (Fragment, "SampleID") => (Input, "int", None, multisample),
        (Fragment, "SamplePosition") => (Input, "vec2", None, multisample),
        (Fragment, "SampleMask") => (Output, "int", Some(Some(1)), multisample),
        (Fragment, "SampleMaskIn") => (Input, "int", Some(Some(1)), With(SAMPLE_INTERPOLATION)),
        (Fragment, "FragColor") => (Output, "vec4", None, Deprecated),
        (Fragment, "FragData") => (
            Output,
            "vec4",
            Some(Some(draw_buffers(language))),
            Deprecated,
        ),
        (Fragment, "FragDepth") => (Output, "float", None, With(since(110, 300))),
        (Fragment, "FragDepthEXT") => (Output, "float", None, With(NEVER.or(X::FRAG_DEPTH))),
        (Compute, "NumWorkGroups" | "WorkGroupID" | "LocalInvocationID" | "GlobalInvocationID") => {
            (Input, "uvec3", None, With(ALWAYS))
        }
        (Compute, "LocalInvocationIndex") => (Input, "uint", None, With(ALWAYS)),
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
            return Some((
                Mode::Uniform,
                "int",
                None,
                Presence::With(since(400, 320).or(X::SAMPLE_SHADING)),
            ));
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
    let entry = name
        .text
        .strip_prefix("gl_")
        .and_then(|short| of_stage(short, language).or_else(|| state(short)));
    let Some((mode, ty, length, presence)) = entry else {
        bail!(
            name.at,
            "{name} is not declared in a {} shader",
            language.stage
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
        name: name.text.trim_end_matches("ARB").trim_end_matches("EXT"),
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
    let limit = match name {
        "gl_TexCoord" => MAX_TEXTURE_COORDS,
        "gl_ClipDistance" | "gl_CullDistance" => MAX_CLIP_DISTANCES,
        _ => return Ok(()),
    };
    ensure!(
        length <= limit,
        at,
        "`{name}` cannot have more than {limit} elements"
    );
    Ok(())
}
