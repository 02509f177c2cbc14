//! Internal formats, and how each is stored.

use nir_core::Base;
use sim_runtime::{Channel, Encoding, Format};

use super::compression::Compression;
use super::layout::HALF_FLOAT_OES;
use crate::Result;
use crate::error::{bad_enum, ensure, error};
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
        _ => legacy_storage(name).or_else(|| storage(Compression::of(name)?.decoded)),
    })
}

/// The formats with alpha alone, luminance or intensity.
fn legacy_storage(name: u32) -> Option<(u32, Format)> {
    let unorm = |bits| (Encoding::Unorm, bits);
    // These extensions number their formats in sixes: RGBA, RGB, and then the legacy ones.
    let in_sixes = |first: u32| {
        let place = (name - first) % 6;
        let channel = storage(name - place)?.1.channels[0];
        let base = [ALPHA, INTENSITY, LUMINANCE, LUMINANCE_ALPHA][place.checked_sub(2)? as usize];
        Some((base, (channel.encoding, channel.bits)))
    };
    let (base, (encoding, bits)) = match name {
        ALPHA | ALPHA4 | ALPHA8 | COMPRESSED_ALPHA => (ALPHA, unorm(8)),
        ALPHA12 | ALPHA16 => (ALPHA, unorm(16)),
        1 | LUMINANCE | LUMINANCE4 | LUMINANCE8 | COMPRESSED_LUMINANCE => (LUMINANCE, unorm(8)),
        LUMINANCE12 | LUMINANCE16 => (LUMINANCE, unorm(16)),
        2
        | LUMINANCE_ALPHA
        | LUMINANCE4_ALPHA4..=LUMINANCE8_ALPHA8
        | COMPRESSED_LUMINANCE_ALPHA => (LUMINANCE_ALPHA, unorm(8)),
        LUMINANCE12_ALPHA4..=LUMINANCE16_ALPHA16 => (LUMINANCE_ALPHA, unorm(16)),
        INTENSITY | INTENSITY4 | INTENSITY8 | COMPRESSED_INTENSITY => (INTENSITY, unorm(8)),
        INTENSITY12 | INTENSITY16 => (INTENSITY, unorm(16)),
        SLUMINANCE | SLUMINANCE8 | COMPRESSED_SLUMINANCE => (LUMINANCE, (Encoding::Srgb, 8)),
        SLUMINANCE_ALPHA | SLUMINANCE8_ALPHA8 | COMPRESSED_SLUMINANCE_ALPHA => {
            (LUMINANCE_ALPHA, (Encoding::Srgb, 8))
        }
        ALPHA32F_ARB..=LUMINANCE_ALPHA16F_ARB => in_sixes(RGBA32F)?,
        ALPHA32UI_EXT..=LUMINANCE_ALPHA8I_EXT => in_sixes(RGBA32UI)?,
        _ => return None,
    };
    let linear = if encoding == Encoding::Srgb {
        Encoding::Unorm
    } else {
        encoding
    };
    let with_alpha = |count: u8| {
        Format::array(encoding, bits, count)
            .with_channel(usize::from(count - 1), Channel::ABSENT)
            .with_channel(3, Channel::new(linear, (count - 1) * bits, bits))
    };
    Some((
        base,
        match base {
            ALPHA => with_alpha(1),
            LUMINANCE_ALPHA => with_alpha(2),
            _ => Format::array(encoding, bits, 1),
        },
    ))
}

/// The format that OpenGL ES means by an unsized one, whose precision comes from the pixels' type.
pub(super) fn es_format(format: u32, ty: u32) -> u32 {
    let (single, half) = match format {
        RED => (R32F, R16F),
        RG => (RG32F, RG16F),
        RGB => (RGB32F, RGB16F),
        RGBA => (RGBA32F, RGBA16F),
        ALPHA => (ALPHA32F_ARB, ALPHA16F_ARB),
        LUMINANCE => (LUMINANCE32F_ARB, LUMINANCE16F_ARB),
        LUMINANCE_ALPHA => (LUMINANCE_ALPHA32F_ARB, LUMINANCE_ALPHA16F_ARB),
        _ => return format,
    };
    match (ty, format) {
        (FLOAT, _) => single,
        (HALF_FLOAT | HALF_FLOAT_OES, _) => half,
        (UNSIGNED_INT_2_10_10_10_REV, RGBA) => RGB10_A2,
        (UNSIGNED_INT_10F_11F_11F_REV, RGB) => R11F_G11F_B10F,
        (UNSIGNED_INT_5_9_9_9_REV, RGB) => RGB9_E5,
        _ => format,
    }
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

    fn uncompressed(name: u32) -> Option<Self> {
        Self::sized(name)
            .ok()
            .filter(|format| !format.is_compressed())
    }

    pub fn for_image(name: u32) -> Result<Self> {
        let fits = |format: &Self| matches!(format.base, RED | RG | RGBA) || name == R11F_G11F_B10F;
        let format = Self::uncompressed(name).filter(fits);
        format.ok_or_else(|| error!(INVALID_VALUE, "{} is not an image format", name_of(name)))
    }

    pub fn for_buffer(name: u32) -> Result<Self> {
        let fits =
            |format: &Self| matches!(format.base, RED | RG | RGBA) || format.texels.bytes == 12;
        Self::uncompressed(name)
            .filter(fits)
            .ok_or_else(|| bad_enum("a format for a buffer", name))
    }

    /// Whether only a compatibility context or OpenGL ES has it.
    pub fn is_legacy(self) -> bool {
        matches!(self.base, ALPHA | LUMINANCE | LUMINANCE_ALPHA | INTENSITY)
    }

    pub fn is_compressed(self) -> bool {
        Compression::of(self.name).is_some()
    }

    /// For the calls that would have to compress texels.
    pub fn check_uncompressed(self) -> Result {
        ensure!(
            !self.is_compressed(),
            INVALID_OPERATION,
            "compressing texels to {} is not implemented",
            name_of(self.name)
        );
        Ok(())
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
        !matches!(self.base, LUMINANCE | LUMINANCE_ALPHA | INTENSITY)
            && self.name != RGB9_E5
            && !self.is_compressed()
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
