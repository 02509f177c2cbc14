//! Internal formats, and how each is stored.

use nir_core::Base;
use sim_runtime::{Channel, Encoding, Format};

use crate::Result;
use crate::error::{bad_enum, error};
use crate::gl::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InternalFormat {
    /// As the client gave it.
    pub name: u32,
    /// The components that it has, as in `GL_RGB`.
    pub base: u32,
    pub texels: Format,
}

/// Formats that are stored as the GPU's format of the same name.
macro_rules! same_name {
    ($value:expr, $($base:ident: $($name:ident)*;)*) => {
        match $value {
            $($($name => Some(($base, Format::$name)),)*)*
            _ => None,
        }
    };
}

fn storage(name: u32) -> Option<(u32, Format)> {
    let own = same_name! { name,
        RED: R8 R16 R8_SNORM R16_SNORM R16F R32F R8I R16I R32I R8UI R16UI R32UI;
        RG: RG8 RG16 RG8_SNORM RG16_SNORM RG16F RG32F RG8I RG16I RG32I RG8UI RG16UI RG32UI;
        RGB: RGB16 RGB8_SNORM RGB16_SNORM RGB16F RGB32F RGB8I RGB16I RGB32I RGB8UI RGB16UI RGB32UI
            SRGB8 RGB565 R3_G3_B2 R11F_G11F_B10F RGB9_E5;
        RGBA: RGBA8 RGBA16 RGBA8_SNORM RGBA16_SNORM RGBA16F RGBA32F RGBA8I RGBA16I RGBA32I RGBA8UI
            RGBA16UI RGBA32UI SRGB8_ALPHA8 RGBA4 RGB5_A1 RGB10_A2 RGB10_A2UI;
        DEPTH_COMPONENT: DEPTH_COMPONENT16 DEPTH_COMPONENT24 DEPTH_COMPONENT32 DEPTH_COMPONENT32F;
        DEPTH_STENCIL: DEPTH24_STENCIL8 DEPTH32F_STENCIL8;
        STENCIL_INDEX: STENCIL_INDEX8;
    };
    own.or_else(|| match name {
        RED | COMPRESSED_RED => storage(R8),
        RG | COMPRESSED_RG => storage(RG8),
        3 | RGB | RGB4 | RGB5 | RGB8 | COMPRESSED_RGB => Some((RGB, Format::RGBX8)),
        RGB10 | RGB12 => storage(RGB16),
        4 | RGBA | RGBA2 | COMPRESSED_RGBA => storage(RGBA8),
        RGBA12 => storage(RGBA16),
        SRGB | COMPRESSED_SRGB => storage(SRGB8),
        SRGB_ALPHA | COMPRESSED_SRGB_ALPHA => storage(SRGB8_ALPHA8),
        DEPTH_COMPONENT => storage(DEPTH_COMPONENT24),
        DEPTH_STENCIL => storage(DEPTH24_STENCIL8),
        STENCIL_INDEX | STENCIL_INDEX1 | STENCIL_INDEX4 | STENCIL_INDEX16 => {
            storage(STENCIL_INDEX8)
        }
        ALPHA | ALPHA8 => Some((ALPHA, Format::ALPHA8)),
        1 | LUMINANCE | LUMINANCE8 => Some((LUMINANCE, Format::R8)),
        2 | LUMINANCE_ALPHA | LUMINANCE8_ALPHA8 => {
            Some((LUMINANCE_ALPHA, Format::LUMINANCE8_ALPHA8))
        }
        LUMINANCE12 | LUMINANCE16 => Some((LUMINANCE, Format::R16)),
        INTENSITY | INTENSITY8 => Some((INTENSITY, Format::R8)),
        _ => None,
    })
}

impl InternalFormat {
    pub fn find(name: u32) -> Option<Self> {
        storage(name).map(|(base, texels)| Self { name, base, texels })
    }

    /// A format of `glTexStorage*`.
    pub fn sized(name: u32) -> Result<Self> {
        let sized = |format: &Self| name > 4 && name != format.base;
        Self::find(name)
            .filter(sized)
            .ok_or_else(|| bad_enum("a sized format", name))
    }

    pub fn for_image(name: u32) -> Result<Self> {
        let fits = |format: &Self| matches!(format.base, RED | RG | RGBA) || name == R11F_G11F_B10F;
        let format = Self::sized(name).ok().filter(fits);
        format.ok_or_else(|| error!(INVALID_VALUE, "{} is not an image format", name_of(name)))
    }

    pub fn for_buffer(name: u32) -> Result<Self> {
        let fits =
            |format: &Self| matches!(format.base, RED | RG | RGBA) || format.texels.bytes == 12;
        Self::sized(name)
            .ok()
            .filter(fits)
            .ok_or_else(|| bad_enum("a format for a buffer", name))
    }

    pub fn has_depth(self) -> bool {
        matches!(self.base, DEPTH_COMPONENT | DEPTH_STENCIL)
    }

    pub fn has_stencil(self) -> bool {
        matches!(self.base, STENCIL_INDEX | DEPTH_STENCIL)
    }

    pub fn is_color(self) -> bool {
        !self.has_depth() && !self.has_stencil()
    }

    pub fn is_integer(self) -> bool {
        self.is_color() && self.texels.base() != Base::Float
    }

    pub fn is_renderable(self) -> bool {
        !matches!(self.base, LUMINANCE | LUMINANCE_ALPHA | INTENSITY) && self.name != RGB9_E5
    }

    fn channel(self, component: u32) -> Channel {
        let index = match (component, self.base) {
            (RED..=BLUE, RED | RG | RGB | RGBA) => component - RED,
            (ALPHA, _) => 3,
            (LUMINANCE, LUMINANCE | LUMINANCE_ALPHA) | (INTENSITY, INTENSITY) => 0,
            (DEPTH_COMPONENT, DEPTH_COMPONENT | DEPTH_STENCIL) => 0,
            (STENCIL_INDEX, STENCIL_INDEX | DEPTH_STENCIL) => 1,
            _ => return Channel::ABSENT,
        };
        self.texels.channels[index as usize]
    }

    /// The size of a component, as in `GL_RED` or `GL_DEPTH_COMPONENT`.
    pub fn bits(self, component: u32) -> u32 {
        self.channel(component).bits.into()
    }

    pub fn component_type(self, component: u32) -> u32 {
        match self.channel(component).encoding {
            _ if self.bits(component) == 0 => NONE,
            Encoding::Unorm | Encoding::Srgb => UNSIGNED_NORMALIZED,
            Encoding::Snorm => SIGNED_NORMALIZED,
            Encoding::Uint => UNSIGNED_INT,
            Encoding::Sint => INT,
            Encoding::Float | Encoding::SharedExponent => FLOAT,
        }
    }

    /// A format and type that `glReadPixels` takes for it.
    pub fn read_layout(self) -> (u32, u32) {
        match self.component_type(RED) {
            ty @ (INT | UNSIGNED_INT) => (RGBA_INTEGER, ty),
            FLOAT => (RGBA, FLOAT),
            _ => (RGBA, UNSIGNED_BYTE),
        }
    }
}

impl crate::Context {
    /// `glGetInternalformat*v`. A format that cannot be multisampled has no list of sample counts.
    pub fn format_parameter(&self, target: u32, format: u32, name: u32) -> Result<Option<u32>> {
        let multisampled = matches!(
            target,
            RENDERBUFFER | TEXTURE_2D_MULTISAMPLE | TEXTURE_2D_MULTISAMPLE_ARRAY
        );
        if !multisampled {
            self.texture(crate::Object::Bound(target))?;
        }
        let found = InternalFormat::find(format);
        let renderable = found.is_some_and(InternalFormat::is_renderable);
        Ok(Some(match name {
            SAMPLES => {
                return Ok((multisampled && renderable).then_some(crate::limits::MAX_SAMPLES));
            }
            NUM_SAMPLE_COUNTS => (multisampled && renderable).into(),
            INTERNALFORMAT_SUPPORTED => found.is_some().into(),
            INTERNALFORMAT_PREFERRED => found.map_or(NONE, |_| format),
            COLOR_RENDERABLE => (renderable && found.is_some_and(InternalFormat::is_color)).into(),
            DEPTH_RENDERABLE => found.is_some_and(InternalFormat::has_depth).into(),
            STENCIL_RENDERABLE => found.is_some_and(InternalFormat::has_stencil).into(),
            _ => {
                return Err(bad_enum(
                    "a parameter of a format that is implemented",
                    name,
                ));
            }
        }))
    }
}
