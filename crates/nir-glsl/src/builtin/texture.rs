//! The texture functions. A name is read part by part, and the sampler's type gives the rest.

use nir_core::{Base, Dimension, Scalar, Stage, TextureKind, TextureOp, Type};

use super::{Action, Lookup, Offsets, Signature};
use crate::extension::Extensions as X;
use crate::language::feature::*;
use crate::language::{Feature, Language, since};
use crate::types::{self, FLOAT, INT, eat};

const GATHER: Feature = since(400, 310).or(X::TEXTURE_GATHER).or(X::GPU_SHADER5);
/// Gathers of a chosen component, with a comparison, or from a rectangle.
const FULL_GATHER: Feature = since(400, 310).or(X::GPU_SHADER5);

/// What a function's name says.
struct Name {
    lookup: Lookup,
    feature: Feature,
    /// The one sampler that a function of the kind of `texture2D` takes.
    legacy: Option<TextureKind>,
}

fn read_name(name: &str) -> Option<Name> {
    let (op, offsets, feature) = match name {
        "textureSize" => (TextureOp::Size, Offsets::None, V130),
        "textureSamples" => (TextureOp::Samples, Offsets::None, SAMPLE_COUNTS),
        "textureQueryLevels" => (
            TextureOp::Levels,
            Offsets::None,
            since(430, 0).or(X::QUERY_LEVELS),
        ),
        "textureQueryLod" => (
            TextureOp::QueryLod,
            Offsets::None,
            since(400, 0).or(X::QUERY_LOD),
        ),
        "textureQueryLOD" => (TextureOp::QueryLod, Offsets::None, NEVER.or(X::QUERY_LOD)),
        "texelFetch" => (TextureOp::Fetch, Offsets::None, V130),
        "texelFetchOffset" => (TextureOp::Fetch, Offsets::One, V130),
        "textureGather" => (TextureOp::Gather(0), Offsets::None, GATHER),
        "textureGatherOffset" => (TextureOp::Gather(0), Offsets::One, GATHER),
        "textureGatherOffsets" => (TextureOp::Gather(0), Offsets::Four, PRECISE),
        _ => return read_filtering_name(name),
    };
    Some(Name {
        lookup: Lookup {
            op,
            projective: false,
            offsets,
            trailing: false,
        },
        feature,
        legacy: None,
    })
}

/// Reads `texture` or `shadow`, a dimension, `Proj`, `Lod` or `Grad`, and a suffix.
fn read_filtering_name(mut name: &str) -> Option<Name> {
    let shadow = eat(&mut name, "shadow");
    if !shadow && !eat(&mut name, "texture") {
        return None;
    }
    let legacy = types::eat_dimension(&mut name).map(|(dimension, array)| TextureKind {
        dimension,
        array,
        shadow,
        texel: Base::Float,
    });
    let projective = eat(&mut name, "Proj");
    let op = match () {
        () if eat(&mut name, "Lod") => TextureOp::SampleLod,
        () if eat(&mut name, "Grad") => TextureOp::SampleGrad,
        () => TextureOp::Sample,
    };
    let feature = match (legacy.map(|kind| (kind.dimension, kind.array)), op, name) {
        (None, TextureOp::Sample | TextureOp::SampleLod, "") if !shadow && !projective => {
            V130.or(X::CUBE_MAP_ARRAY)
        }
        (None, _, "" | "Offset") if !shadow => V130,
        (None, ..)
        | (Some((Dimension::Buffer | Dimension::Multisample, _) | (Dimension::Cube, true)), ..) => {
            return None;
        }
        (Some((Dimension::Cube | Dimension::D3, _)), ..) if shadow => return None,
        (Some((_, false)), TextureOp::SampleGrad, "ARB") => NEVER.or(X::TEXTURE_LOD),
        (
            Some((Dimension::D2 | Dimension::Cube, false)),
            TextureOp::SampleLod | TextureOp::SampleGrad,
            "EXT",
        ) if !shadow => NEVER.or(X::ES_TEXTURE_LOD),
        (_, op, suffix) if op == TextureOp::SampleGrad || !suffix.is_empty() => return None,
        (Some((_, true)), ..) => NEVER.or(X::TEXTURE_ARRAY),
        (Some((Dimension::Rect, _)), ..) => since(140, 0).or(X::TEXTURE_RECTANGLE),
        (Some((Dimension::D3, _)), ..) => DESKTOP.or(X::TEXTURE_3D),
        (Some((Dimension::D2 | Dimension::Cube, _)), ..) if !shadow => ALWAYS,
        _ => DESKTOP,
    };
    let offsets = if name == "Offset" {
        Offsets::One
    } else {
        Offsets::None
    };
    Some(Name {
        lookup: Lookup {
            op,
            projective,
            offsets,
            trailing: false,
        },
        feature,
        legacy,
    })
}

impl Name {
    fn is_in(&self, language: &Language) -> bool {
        let (legacy, fragment) = (self.legacy.is_some(), language.stage == Stage::Fragment);
        let removed = legacy && !language.compatibility && language.has(since(420, 300));
        let in_stage = match self.lookup.op {
            TextureOp::QueryLod => fragment,
            TextureOp::SampleLod if legacy && fragment => {
                language.has(V130.or(X::TEXTURE_LOD).or(X::ES_TEXTURE_LOD))
            }
            _ => true,
        };
        language.has(self.feature) && !removed && in_stage
    }
}

pub(super) fn feature_of(name: &str) -> Option<Feature> {
    read_name(name).map(|name| name.feature)
}

pub(super) fn exists(name: &str, language: &Language) -> bool {
    read_name(name).is_some_and(|name| name.is_in(language))
}

fn has_levels(kind: TextureKind) -> bool {
    !matches!(
        kind.dimension,
        Dimension::Rect | Dimension::Buffer | Dimension::Multisample
    )
}

/// Whether the language has this form for this sampler.
fn takes(
    Lookup {
        op,
        projective,
        offsets,
        ..
    }: Lookup,
    kind: TextureKind,
    language: &Language,
) -> bool {
    let (cube, filters) = (
        kind.dimension == Dimension::Cube,
        !matches!(kind.dimension, Dimension::Buffer | Dimension::Multisample),
    );
    let fits = match op {
        TextureOp::Size => true,
        TextureOp::Samples => kind.dimension == Dimension::Multisample,
        TextureOp::Levels | TextureOp::QueryLod => has_levels(kind),
        TextureOp::Fetch => !cube && !kind.shadow,
        TextureOp::Gather(_) if kind.shadow || kind.dimension == Dimension::Rect => {
            kind.axes() > 1 && language.has(FULL_GATHER)
        }
        TextureOp::Gather(_) => cube || kind.dimension == Dimension::D2,
        TextureOp::SampleLod => {
            has_levels(kind) && !(kind.shadow && kind.axes() + u8::from(kind.array) > 2)
        }
        TextureOp::SampleGrad => filters && !(kind.shadow && cube && kind.array),
        _ => filters && !(language.es && kind.shadow && kind.array && offsets != Offsets::None),
    };
    fits && (offsets == Offsets::None || (filters && !cube))
        && !(projective && (cube || kind.array))
}

pub(super) fn signatures(
    name: &str,
    kind: TextureKind,
    language: &Language,
) -> Option<Vec<Signature>> {
    let Name { lookup, legacy, .. } = read_name(name).filter(|name| name.is_in(language))?;
    // Before GLSL 1.30, only a cube array has the functions whose names have no dimension.
    let is_cube_array = kind.dimension == Dimension::Cube && kind.array;
    let is_early = legacy.is_none()
        && matches!(lookup.op, TextureOp::Sample | TextureOp::SampleLod)
        && !language.has(V130)
        && !is_cube_array;
    if is_early || legacy.is_some_and(|only| only != kind) || !takes(lookup, kind, language) {
        return None;
    }
    let (floats, integers) = (
        |count| Type::Vector(Scalar::F32, count),
        |count| Type::Vector(Scalar::I32, count),
    );
    let (axes, coordinates) = (kind.axes(), kind.axes() + u8::from(kind.array));
    let texel = Type::Vector(
        Scalar {
            base: kind.texel,
            bits: 32,
        },
        4,
    );
    let offset = match lookup.offsets {
        Offsets::None => None,
        Offsets::One => Some(integers(axes)),
        Offsets::Four => Some(Type::array(integers(axes), Some(4), None)),
    };
    let mut found = Vec::new();
    let mut add = |result: &Type, inputs: &[Option<Type>], lookup: Lookup| {
        let inputs = std::iter::once(Type::Sampler(kind)).chain(inputs.iter().flatten().cloned());
        found.push(Signature {
            highp: lookup.op == TextureOp::Size,
            ..Signature::new(result.clone(), inputs, Action::Texture(lookup))
        });
    };
    match lookup.op {
        TextureOp::Size => add(
            &integers(kind.size_components()),
            &[has_levels(kind).then_some(INT)],
            lookup,
        ),
        TextureOp::Samples | TextureOp::Levels => add(&INT, &[], lookup),
        TextureOp::QueryLod => add(&floats(2), &[Some(floats(axes))], lookup),
        TextureOp::Fetch => {
            let level = has_levels(kind) || kind.dimension == Dimension::Multisample;
            add(
                &texel,
                &[Some(integers(coordinates)), level.then_some(INT), offset],
                lookup,
            );
        }
        TextureOp::Gather(_) => {
            let inputs = [
                Some(floats(coordinates)),
                kind.shadow.then_some(FLOAT),
                offset,
                Some(INT),
            ];
            add(&texel, &inputs[..3], lookup);
            if !kind.shadow && language.has(FULL_GATHER) {
                add(
                    &texel,
                    &inputs,
                    Lookup {
                        trailing: true,
                        ..lookup
                    },
                );
            }
        }
        op => {
            let result = if kind.shadow && legacy.is_none() {
                FLOAT
            } else {
                texel
            };
            // The reference value is the third component at least, and the divisor comes last.
            let needed = if kind.shadow {
                coordinates.max(2) + 1
            } else {
                coordinates
            } + u8::from(lookup.projective);
            let may_bias = op == TextureOp::Sample
                && language.stage == Stage::Fragment
                && has_levels(kind)
                && !(kind.shadow && kind.array && axes > 1);
            let gradient = (op == TextureOp::SampleGrad).then(|| floats(axes));
            for count in
                (1..=4).filter(|&count| count == needed.min(4) || (lookup.projective && count == 4))
            {
                let scalar = (needed > 4 || op == TextureOp::SampleLod).then_some(FLOAT);
                let inputs = [
                    Some(floats(count)),
                    scalar,
                    gradient.clone(),
                    gradient.clone(),
                    offset.clone(),
                    Some(FLOAT),
                ];
                add(&result, &inputs[..5], lookup);
                if may_bias {
                    add(
                        &result,
                        &inputs,
                        Lookup {
                            op: TextureOp::SampleBias,
                            trailing: true,
                            ..lookup
                        },
                    );
                }
            }
        }
    }
    Some(found)
}
