//! Tells keywords, type names and reserved words from names, in each version of the language.

use nir_core::{Base, Dimension, TextureKind, Type};

use crate::extension::Extensions as X;
use crate::language::feature::*;
use crate::language::{Feature, Language, since};
use crate::preprocess::Kind;
use crate::types;

const LAYOUT: Feature = UNIFORM_BLOCKS
    .or(X::ATTRIB_LOCATION)
    .or(X::UNIFORM_LOCATION)
    .or(X::COORD_CONVENTIONS)
    .or(X::CONSERVATIVE_DEPTH)
    .or(X::SEPARATE_OBJECTS)
    .or(X::ES_SEPARATE_OBJECTS)
    .or(X::FRAMEBUFFER_FETCH)
    .or(X::PACK_420)
    .or(X::COMPUTE_SHADER)
    .or(X::STORAGE_BUFFER)
    .or(X::ATOMIC_COUNTERS)
    .or(X::IMAGE_LOAD_STORE)
    .or(X::VULKAN);
const MEMORY: Feature = IMAGES.or(X::STORAGE_BUFFER);

/// When a word has its meaning, and when it is reserved without one.
fn keyword(word: &str) -> Option<(Feature, Feature)> {
    Some(match word {
        "const" | "uniform" | "in" | "out" | "inout" | "struct" | "if" | "else" | "for"
        | "while" | "do" | "break" | "continue" | "return" | "discard" | "true" | "false"
        | "attribute" | "varying" => (ALWAYS, ALWAYS),
        "centroid" => (V120, NEVER),
        "invariant" => (since(120, 100), NEVER),
        "lowp" | "mediump" | "highp" | "precision" => (since(130, 100), since(120, 0)),
        "switch" | "default" => (V130, ALWAYS),
        "case" | "smooth" => (V130, NEVER),
        "flat" => (V130, since(0, 100)),
        "noperspective" => (since(130, 0), V130),
        "layout" => (LAYOUT, NEVER),
        "precise" => (PRECISE.or(X::ES_TESSELLATION), since(0, 310)),
        "sample" => (SAMPLE_INTERPOLATION, since(0, 300)),
        "subroutine" => (SUBROUTINES, since(0, 300)),
        "buffer" => (STORAGE_BLOCKS, NEVER),
        "shared" => (COMPUTE, NEVER),
        "volatile" => (MEMORY, ALWAYS),
        "coherent" | "restrict" | "readonly" | "writeonly" => (MEMORY, since(0, 300)),
        "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto"
        | "inline" | "noinline" | "public" | "static" | "extern" | "external" | "interface"
        | "long" | "short" | "half" | "fixed" | "unsigned" | "input" | "output" | "hvec2"
        | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4" | "sampler3DRect" | "sizeof" | "cast"
        | "namespace" | "using" => (NEVER, ALWAYS),
        "nonuniformEXT" => (NEVER.or(X::NONUNIFORM), NEVER),
        "demote" => (NEVER.or(X::DEMOTE), NEVER),
        "terminateInvocation" => (NEVER.or(X::TERMINATE), NEVER),
        "devicecoherent"
        | "queuefamilycoherent"
        | "workgroupcoherent"
        | "subgroupcoherent"
        | "nonprivate" => (MEMORY_SCOPES, NEVER),
        "superp" => (NEVER, since(130, 100)),
        "common" | "partition" | "active" | "filter" => (NEVER, V130),
        "image1DShadow" | "image2DShadow" | "image1DArrayShadow" | "image2DArrayShadow" => {
            (NEVER, since(130, 0))
        }
        "patch" => (TESSELLATION, since(0, 300)),
        "resource" => (NEVER, since(420, 300)),
        _ => return None,
    })
}

fn sampler(kind: TextureKind) -> (Feature, Feature) {
    let float = kind.texel == Base::Float;
    match (kind.dimension, kind.array) {
        (Dimension::Multisample, false) => (since(150, 310).or(X::MULTISAMPLE), since(0, 300)),
        (Dimension::Multisample, true) => (
            since(150, 320).or(X::MULTISAMPLE).or(X::MULTISAMPLE_ARRAY),
            since(0, 300),
        ),
        (Dimension::Buffer, _) => (
            since(140, 320).or(X::ES_TEXTURE_BUFFER),
            since(if float { 130 } else { 140 }, 300),
        ),
        (Dimension::Rect, _) if float => (since(140, 0).or(X::TEXTURE_RECTANGLE), ALWAYS),
        (Dimension::Rect, _) => (since(140, 0), since(0, 300)),
        (Dimension::Cube, true) => (CUBE_ARRAYS, since(0, 310)),
        (Dimension::D1, false) if float => (DESKTOP, ALWAYS),
        (Dimension::D1, true) if float => (since(130, 0).or(X::TEXTURE_ARRAY), V130),
        (Dimension::D1, _) => (since(130, 0), V130),
        (_, true) if float => (V130.or(X::TEXTURE_ARRAY), NEVER),
        _ if !float => (V130, NEVER),
        (Dimension::Cube, _) if kind.shadow => (V130, NEVER),
        (Dimension::D3, _) => (since(110, 300).or(X::TEXTURE_3D), ALWAYS),
        _ if kind.shadow => (since(110, 300), ALWAYS),
        _ => (ALWAYS, ALWAYS),
    }
}

fn image(kind: TextureKind) -> (Feature, Feature) {
    let desktop = since(420, 0).or(X::IMAGE_LOAD_STORE);
    match (kind.dimension, kind.array) {
        (Dimension::D2, _) | (Dimension::D3 | Dimension::Cube, false) => (IMAGES, V130),
        (Dimension::D1, _) => (desktop, V130),
        (Dimension::Buffer, _) => (
            since(420, 320)
                .or(X::IMAGE_LOAD_STORE)
                .or(X::ES_TEXTURE_BUFFER),
            V130,
        ),
        (Dimension::Cube, _) => (
            since(420, 320)
                .or(X::IMAGE_LOAD_STORE)
                .or(X::ES_CUBE_MAP_ARRAY),
            V130,
        ),
        _ => (desktop, since(0, 300)),
    }
}

/// Like [`keyword`], for the name of a built-in type.
fn type_name(word: &str) -> Option<(Feature, Feature)> {
    let ty = types::from_name(word)?;
    Some(
        match (
            &ty,
            types::scalar(&ty).map(|scalar| (scalar.base, scalar.bits)),
        ) {
            (Type::Sampler(kind), _) => sampler(*kind),
            (Type::Image(kind), _) => image(*kind),
            (Type::AtomicCounter, _) => (ATOMIC_COUNTERS, since(0, 300)),
            (Type::Texture(_) | Type::SamplerState { .. }, _) => (VULKAN, NEVER),
            (Type::AccelerationStructure | Type::RayQuery, _) => (RAY_QUERIES, NEVER),
            (_, Some((Base::Int | Base::Uint, 8))) => (BYTES, NEVER),
            (_, Some((Base::Int | Base::Uint, 16))) => (SHORTS, NEVER),
            (_, Some((Base::Int | Base::Uint, 64))) => (LONGS, NEVER),
            _ if word.contains("32") || word.contains("64") => (SIZED_TYPES, NEVER),
            (_, Some((_, 16))) => (HALVES, NEVER),
            (Type::Matrix(_), Some((_, 64))) => (DOUBLES, NEVER),
            (_, Some((_, 64))) => (DOUBLES, ALWAYS),
            (_, Some((Base::Uint, _))) => (V130, NEVER),
            (Type::Matrix(_), _) if word.contains('x') => (V120, NEVER),
            _ => (ALWAYS, ALWAYS),
        },
    )
}

/// The feature that would give a word its meaning.
pub(crate) fn feature_of(word: &str) -> Option<Feature> {
    keyword(word)
        .or_else(|| type_name(word))
        .map(|(meaningful, _)| meaningful)
}

pub(super) fn classify(word: &str, language: &Language) -> Kind {
    let (kind, (meaningful, reserved)) = match word {
        "attribute" | "varying" if language.has(since(0, 300)) => return Kind::Reserved,
        // These two were reserved until they became layout qualifiers.
        "packed" if !language.has(UNIFORM_BLOCKS) => return Kind::Reserved,
        "row_major" if language.has(V130) && !language.has(UNIFORM_BLOCKS) => {
            return Kind::Reserved;
        }
        _ if let Some(features) = keyword(word) => (Kind::Keyword, features),
        _ if let Some(features) = type_name(word) => (Kind::TypeName, features),
        _ => return Kind::Name,
    };
    if language.has(meaningful) {
        kind
    } else if language.has(reserved) {
        Kind::Reserved
    } else {
        Kind::Name
    }
}
