//! The built-in functions, variables and constants.
//!
//! Nothing is declared ahead: a name is looked up in a table when a shader uses it, and only the
//! overloads that could fit its arguments' shapes are made.

pub(crate) mod constants;
mod extended;
mod functions;
mod image;
mod texture;
pub(crate) mod variables;

use nir_builtins::{Formula, GroupFunction};
use nir_core::{AtomicOp, Derivative, RayField, RayQuery, TextureOp, Type};
use smallvec::SmallVec;

use crate::language::{Feature, Language};
use crate::tree::Direction;

pub(crate) type Parameter = (Type, Direction);

/// One overload of a built-in function.
pub(crate) struct Signature {
    pub result: Type,
    pub parameters: SmallVec<[Parameter; 4]>,
    pub action: Action,
    /// It works in high precision, whatever its arguments have.
    pub highp: bool,
}

/// What a call of a built-in function does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    Formula(Formula),
    /// `ftransform()`.
    Transform,
    /// Gives zero, as GLSL 4.40 defines it.
    Noise,
    Derivative(Derivative),
    /// The sum of the magnitudes of two derivatives.
    Width(Derivative, Derivative),
    /// `dFdx` or `dFdy`, which another GPU may take coarse.
    FreeDerivative(Derivative),
    /// `fwidth`, likewise.
    FreeWidth,
    /// At the centroid, a sample or an offset, as its second argument says.
    Interpolate,
    Texture(Lookup),
    Image(TextureOp),
    /// On a variable in memory.
    Atomic(AtomicOp),
    Counter(CounterOp),
    /// Its argument, if it has one, is the stream.
    EmitVertex,
    /// Likewise.
    EndPrimitive,
    Barrier,
    MemoryBarrier,
    /// Its first argument is the scope that waits.
    ControlBarrier,
    SubgroupBarrier,
    Group(GroupFunction),
    /// Its last argument is the size of a cluster.
    Clustered(GroupFunction),
    IsHelper,
    Ray(RayQuery),
    /// Gives these fields, as columns if there are several. A second argument chooses the committed hit.
    RayRead(&'static [RayField]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CounterOp {
    Read,
    Increment,
    /// The only one that gives the new value.
    Decrement,
    Subtract,
    Other(AtomicOp),
}

/// The form of a texture function, which says what its arguments are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lookup {
    pub op: TextureOp,
    pub projective: bool,
    pub offsets: Offsets,
    /// It ends with an optional argument: a bias, or the component to gather.
    pub trailing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Offsets {
    None,
    One,
    /// One for each texel that is gathered.
    Four,
}

impl Action {
    pub fn has_effects(self) -> bool {
        match self {
            Self::Image(op) => matches!(op, TextureOp::ImageStore | TextureOp::ImageAtomic(_)),
            Self::Atomic(_)
            | Self::Counter(_)
            | Self::EmitVertex
            | Self::EndPrimitive
            | Self::Barrier
            | Self::MemoryBarrier
            | Self::ControlBarrier
            | Self::Ray(_) => true,
            // So that it runs only in the lanes that the source says.
            _ => self.is_convergent(),
        }
    }

    /// Whether it is an operation of a subgroup.
    pub fn is_convergent(self) -> bool {
        matches!(
            self,
            Self::Group(_) | Self::Clustered(_) | Self::SubgroupBarrier
        )
    }
}

impl Signature {
    fn new(result: Type, inputs: impl IntoIterator<Item = Type>, action: Action) -> Self {
        let parameters = inputs.into_iter().map(|ty| (ty, Direction::In)).collect();
        Self {
            result,
            parameters,
            action,
            highp: false,
        }
    }
}

/// The overloads that arguments of these shapes might mean.
pub(crate) fn signatures(name: &str, arguments: &[Type], language: &Language) -> Vec<Signature> {
    let found = match arguments.first() {
        Some(&Type::Sampler(kind)) => texture::signatures(name, kind, language),
        Some(&Type::Texture(kind)) => without_sampler(name, kind, language),
        Some(&Type::Image(kind)) => image::signature(name, kind, language).map(|only| vec![only]),
        _ => Some(functions::signatures(name, arguments, language)),
    };
    found.unwrap_or_default()
}

/// The fetches and queries on a texture that has no sampler.
fn without_sampler(
    name: &str,
    kind: nir_core::TextureKind,
    language: &Language,
) -> Option<Vec<Signature>> {
    let is_allowed = kind.dimension == nir_core::Dimension::Buffer
        || language
            .extensions
            .contains(crate::extension::Extensions::SAMPLERLESS);
    let mut all = texture::signatures(name, kind, language).filter(|_| is_allowed)?;
    all.retain(|own| {
        matches!(
            own.action,
            Action::Texture(Lookup {
                op: TextureOp::Fetch | TextureOp::Size | TextureOp::Levels | TextureOp::Samples,
                ..
            })
        )
    });
    for signature in &mut all {
        signature.parameters[0].0 = Type::Texture(kind);
    }
    Some(all)
}

/// Whether any overload exists in this language and stage.
pub(crate) fn exists(name: &str, language: &Language) -> bool {
    functions::all_rows(name).any(|row| row.is_in(language))
        || texture::exists(name, language)
        || image::exists(name, language)
}

/// The feature that would bring a function of this name.
pub(crate) fn feature_of(name: &str) -> Option<Feature> {
    let plain = functions::all_rows(name).next().map(|row| row.feature);
    plain
        .or_else(|| texture::feature_of(name))
        .or_else(|| image::feature_of(name))
}
