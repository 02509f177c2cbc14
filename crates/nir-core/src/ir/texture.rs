//! Operations on textures and images.

use smallvec::SmallVec;

use crate::keyword::keyword_enum;
use crate::{AtomicOp, Base, Shape};

keyword_enum! {
    /// How a texture is addressed.
    Dimension {
        D1 = "1d",
        D2 = "2d",
        D3 = "3d",
        Cube = "cube",
        Rect = "rect",
        Buffer = "buffer",
        Multisample = "multisample",
    }
}

/// What a sampler's or image's type says about its texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureKind {
    /// How it is addressed.
    pub dimension: Dimension,
    /// It has layers, chosen by a last coordinate.
    pub array: bool,
    /// Lookups compare with a reference value.
    pub shadow: bool,
    /// What the 32-bit channels of a result are.
    pub texel: Base,
}

impl TextureKind {
    /// The components of a direction or position, without the layer.
    pub fn axes(self) -> u8 {
        match self.dimension {
            Dimension::D1 | Dimension::Buffer => 1,
            Dimension::D2 | Dimension::Rect | Dimension::Multisample => 2,
            Dimension::D3 | Dimension::Cube => 3,
        }
    }

    /// The components of its size, the number of layers included.
    pub fn size_components(self) -> u8 {
        self.axes() - u8::from(self.dimension == Dimension::Cube) + u8::from(self.array)
    }
}

/// What a [`Texture`] instruction does. Front ends divide projective coordinates themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureOp {
    /// Filters at the level that the coordinates' fine derivatives give. Fragment shaders only.
    Sample,
    /// Likewise, with a bias on the level.
    SampleBias,
    /// Filters at a given level.
    SampleLod,
    /// Filters at the level that given derivatives give.
    SampleGrad,
    /// This channel of the four texels that a linear filter would read.
    Gather(u8),
    /// One texel at integer coordinates. `Lod` is the level or the sample, and 0 if there is neither.
    Fetch,
    /// The size of a level.
    Size,
    /// The number of levels.
    Levels,
    /// The level that would be read and the computed level of detail.
    QueryLod,
    /// One texel of an image.
    ImageLoad,
    /// Writes one texel of an image.
    ImageStore,
    /// Changes one texel of a 32-bit image.
    ImageAtomic(AtomicOp),
    /// The size of an image.
    ImageSize,
    /// The number of samples of a multisample texture.
    Samples,
    /// The number of samples of a multisample image.
    ImageSamples,
}

/// What an operand of a [`Texture`] instruction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The number of the texture unit or image unit.
    Handle,
    /// The position, and then the layer. A cube image has x, y and the layer-face.
    Coordinate,
    /// The reference value of a shadow lookup.
    Reference,
    /// The bias, level or sample.
    Lod,
    /// The coordinates' derivatives in x.
    GradientX,
    /// The coordinates' derivatives in y.
    GradientY,
    /// Integer texel offsets.
    Offset,
    /// What is stored, or the operand of an atomic.
    Data,
    /// The word that a compare-exchange expects.
    Expected,
}

/// A texture or image instruction. All its operands and results have 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    /// What it does.
    pub op: TextureOp,
    /// What it does it to.
    pub kind: TextureKind,
    /// It has a [`Role::Offset`] operand.
    pub offset: bool,
}

impl Texture {
    /// Each operand's role and component count, in order.
    pub fn operands(self) -> SmallVec<[(Role, u8); 8]> {
        use TextureOp::*;
        let Self { op, kind, offset } = self;
        let image = matches!(op, ImageLoad | ImageStore | ImageAtomic(_));
        let filtered = matches!(op, Sample | SampleBias | SampleLod | SampleGrad | Gather(_));
        let axes = kind.axes();
        let coordinates = match op {
            Size | Levels | Samples | ImageSize | ImageSamples => 0,
            QueryLod => axes,
            _ if image && kind.dimension == Dimension::Cube => 3,
            _ => axes + u8::from(kind.array),
        };
        let lod = matches!(op, SampleBias | SampleLod | Fetch | Size)
            || (image && kind.dimension == Dimension::Multisample);
        let gradient = if op == SampleGrad { axes } else { 0 };
        let data = match op {
            ImageStore => 4,
            ImageAtomic(_) => 1,
            _ => 0,
        };
        let all = [
            (Role::Handle, 1),
            (Role::Coordinate, coordinates),
            (Role::Reference, u8::from(filtered && kind.shadow)),
            (Role::Lod, u8::from(lod)),
            (Role::GradientX, gradient),
            (Role::GradientY, gradient),
            (Role::Offset, if offset { axes } else { 0 }),
            (Role::Data, data),
            (
                Role::Expected,
                u8::from(op == ImageAtomic(AtomicOp::CompareExchange)),
            ),
        ];
        all.into_iter()
            .filter(|&(_, components)| components > 0)
            .collect()
    }

    /// The shape of the result. A shadow lookup gives four channels too, after the texture's swizzle.
    pub fn result(self) -> Shape {
        match self.op {
            TextureOp::ImageStore => Shape::NONE,
            TextureOp::Levels
            | TextureOp::Samples
            | TextureOp::ImageSamples
            | TextureOp::ImageAtomic(_) => Shape::WORD,
            TextureOp::Size | TextureOp::ImageSize => Shape::new(32, self.kind.size_components()),
            TextureOp::QueryLod => Shape::new(32, 2),
            _ => Shape::new(32, 4),
        }
    }

    /// Whether it writes to the image.
    pub fn has_effect(self) -> bool {
        matches!(self.op, TextureOp::ImageStore | TextureOp::ImageAtomic(_))
    }

    /// Whether it reads the other lanes of its quad.
    pub fn takes_derivatives(self) -> bool {
        matches!(
            self.op,
            TextureOp::Sample | TextureOp::SampleBias | TextureOp::QueryLod
        )
    }

    /// Whether its value depends on nothing but its operands, wherever it stands.
    pub fn is_pure(self) -> bool {
        !self.has_effect() && !self.takes_derivatives() && self.op != TextureOp::ImageLoad
    }
}
