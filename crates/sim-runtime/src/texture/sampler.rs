//! The state that says how a texture is read.

use crate::Texel;

/// How texels, or levels, are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Filter {
    /// The nearest one.
    Nearest,
    /// The two nearest on each axis, with weights in 256ths.
    Linear,
}

/// What lies past a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Wrap {
    /// `GL_REPEAT`.
    Repeat,
    /// `GL_MIRRORED_REPEAT`.
    MirroredRepeat,
    /// `GL_CLAMP_TO_EDGE`.
    ClampToEdge,
    /// `GL_CLAMP_TO_BORDER`.
    ClampToBorder,
    /// `GL_MIRROR_CLAMP_TO_EDGE`.
    MirrorClampToEdge,
    /// `GL_CLAMP`: the coordinate is clamped, and a linear filter reaches the border.
    Clamp,
}

/// A test of a new value against a stored one, in the order of GL's enumerants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Comparison {
    /// False.
    Never,
    /// `<`.
    Less,
    /// `==`.
    Equal,
    /// `<=`.
    LessOrEqual,
    /// `>`.
    Greater,
    /// `!=`.
    NotEqual,
    /// `>=`.
    GreaterOrEqual,
    /// True.
    Always,
}

impl Comparison {
    /// Whether `new` passes against `stored`.
    #[inline]
    pub fn passes<T: PartialOrd>(self, new: T, stored: T) -> bool {
        match self {
            Self::Never => false,
            Self::Less => new < stored,
            Self::Equal => new == stored,
            Self::LessOrEqual => new <= stored,
            Self::Greater => new > stored,
            Self::NotEqual => new != stored,
            Self::GreaterOrEqual => new >= stored,
            Self::Always => true,
        }
    }
}

/// The state of a GL sampler object. The default is GL's.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sampler {
    /// Within a level, where the level of detail is above 0.
    pub min_filter: Filter,
    /// Within a level, elsewhere.
    pub mag_filter: Filter,
    /// Between levels. With none, only the base level is read.
    pub mip_filter: Option<Filter>,
    /// For s, t and r.
    pub wrap: [Wrap; 3],
    /// The border's colour, as floats or integers like the texture's channels.
    pub border: Texel,
    /// The lowest level of detail.
    pub min_lod: f32,
    /// The highest level of detail.
    pub max_lod: f32,
    /// Added to every level of detail.
    pub lod_bias: f32,
    /// The test of shadow lookups. With none, they give the depth itself.
    pub compare: Option<Comparison>,
    /// A cube's filters reach into the neighbouring faces.
    pub seamless: bool,
    /// The most taps that a minifying linear lookup in a 2D texture takes along its footprint.
    /// Below 2, the filter is isotropic.
    #[serde(default)]
    pub anisotropy: u8,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            min_filter: Filter::Nearest,
            mag_filter: Filter::Linear,
            mip_filter: Some(Filter::Linear),
            wrap: [Wrap::Repeat; 3],
            border: [0; 4],
            min_lod: -1000.0,
            max_lod: 1000.0,
            lod_bias: 0.0,
            compare: None,
            seamless: false,
            anisotropy: 0,
        }
    }
}

/// Where one channel of a lookup's result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Swizzle {
    /// The texel's first channel.
    Red,
    /// Its second.
    Green,
    /// Its third.
    Blue,
    /// Its fourth.
    Alpha,
    /// 0.
    Zero,
    /// 1.
    One,
}

/// The state that belongs to a texture object and not to a sampler. The default is GL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct TextureParameters {
    /// The first level that is read.
    pub base_level: u32,
    /// The last level that may be read.
    pub max_level: u32,
    /// The source of each channel of a result.
    pub swizzle: [Swizzle; 4],
    /// A texture that has stencil gives that in red, and not its depth.
    pub stencil: bool,
}

impl Default for TextureParameters {
    fn default() -> Self {
        Self {
            base_level: 0,
            max_level: 1000,
            swizzle: [Swizzle::Red, Swizzle::Green, Swizzle::Blue, Swizzle::Alpha],
            stencil: false,
        }
    }
}
