//! Internal formats, and how each is stored.

use nir_core::Base;
use sim_runtime::{Channel, Encoding, Format};

use super::compression::Compression;
use crate::error::{bad_enum, ensure, error};
use crate::gl::*;
use crate::{Api, Result};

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
        RGB: RGB8 RGB16 RGB8_SNORM RGB16_SNORM RGB16F RGB32F RGB8I RGB16I RGB32I RGB8UI RGB16UI
            RGB32UI SRGB8 RGB565 R3_G3_B2 R11F_G11F_B10F RGB9_E5;
        RGBA: RGBA8 RGBA16 RGBA8_SNORM RGBA16_SNORM RGBA16F RGBA32F RGBA8I RGBA16I RGBA32I RGBA8UI
            RGBA16UI RGBA32UI SRGB8_ALPHA8 RGBA4 RGB5_A1 RGB10_A2 RGB10_A2UI;
        DEPTH_COMPONENT: DEPTH_COMPONENT16 DEPTH_COMPONENT24 DEPTH_COMPONENT32 DEPTH_COMPONENT32F;
        DEPTH_STENCIL: DEPTH24_STENCIL8 DEPTH32F_STENCIL8;
        STENCIL_INDEX: STENCIL_INDEX8;
    };
    // Texels of three bytes get a fourth, as on a GPU.
    let padded = |(base, texels): (u32, Format)| match texels.bytes {
        3 => (base, Format { bytes: 4, ..texels }),
        _ => (base, texels),
    };
    own.map(padded).or_else(|| match name {
        SR8_EXT => Some((RED, Format::array(Encoding::Srgb, 8, 1))),
        SRG8_EXT => Some((RG, Format::array(Encoding::Srgb, 8, 2))),
        RED | COMPRESSED_RED => storage(R8),
        RG | COMPRESSED_RG => storage(RG8),
        3 | RGB | RGB4 | RGB5 | COMPRESSED_RGB => storage(RGB8),
        RGB10 | RGB12 => storage(RGB16),
        4 | RGBA | RGBA2 | COMPRESSED_RGBA | BGRA | BGRA8_EXT => storage(RGBA8),
        RGBA12 => storage(RGBA16),
        RED_SNORM..=RGBA_SNORM => storage(name - RED_SNORM + R8_SNORM),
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
        ALPHA_SNORM..=INTENSITY16_SNORM => {
            let base = [ALPHA, LUMINANCE, LUMINANCE_ALPHA, INTENSITY][name as usize % 4];
            let bits = if name < ALPHA16_SNORM { 8 } else { 16 };
            (base, (Encoding::Snorm, bits))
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

impl InternalFormat {
    pub fn find(name: u32) -> Option<Self> {
        storage(name).map(|(base, texels)| Self { name, base, texels })
    }

    /// A format of `glTexStorage*`.
    pub fn sized(name: u32) -> Result<Self> {
        (Self::find(name).filter(|format| format.is_sized()))
            .ok_or_else(|| bad_enum("a sized format", name))
    }

    pub fn is_sized(self) -> bool {
        let is_generic = matches!(
            self.name,
            1..=4
                | SRGB
                | SRGB_ALPHA
                | SLUMINANCE
                | SLUMINANCE_ALPHA
                | RED_SNORM..=RGBA_SNORM
                | ALPHA_SNORM..=INTENSITY_SNORM
        );
        !is_generic && self.name != self.base && self.reported_name() == self.name
    }

    /// A generic compressed format is not compressed here, and so gives way to a plain one.
    pub fn reported_name(self) -> u32 {
        match self.name {
            COMPRESSED_RED | COMPRESSED_RG | COMPRESSED_ALPHA..=COMPRESSED_RGBA => self.base,
            COMPRESSED_SRGB => SRGB,
            COMPRESSED_SRGB_ALPHA => SRGB_ALPHA,
            COMPRESSED_SLUMINANCE => SLUMINANCE,
            COMPRESSED_SLUMINANCE_ALPHA => SLUMINANCE_ALPHA,
            name => name,
        }
    }

    /// Whether it is one of R, RG and RGBA with 8, 16 or 32 bits for each component.
    fn is_regular(self) -> bool {
        let is_own_name = |&(name, texels): &(&str, Format)| {
            texels == self.texels && crate::gl::value_of(&format!("GL_{name}")) == Some(self.name)
        };
        let is_even = self.texels.channels[0].bits.is_multiple_of(8);
        matches!(self.base, RED | RG | RGBA)
            && is_even
            && !self.is_srgb()
            && Format::NAMED.iter().any(is_own_name)
    }

    pub fn for_image(name: u32) -> Result<Self> {
        let is_packed = matches!(name, R11F_G11F_B10F | RGB10_A2 | RGB10_A2UI);
        let format = Self::find(name).filter(|format| is_packed || format.is_regular());
        format.ok_or_else(|| error!(INVALID_VALUE, "{} is not an image format", name_of(name)))
    }

    pub fn for_buffer(name: u32) -> Result<Self> {
        let fits = |format: &Self| {
            let is_signed = format.component_type(RED) == SIGNED_NORMALIZED;
            (format.is_regular() && !is_signed) || matches!(name, RGB32F | RGB32I | RGB32UI)
        };
        (Self::find(name).filter(fits)).ok_or_else(|| bad_enum("a format for a buffer", name))
    }

    /// Whether only a compatibility context or OpenGL ES has it.
    pub fn is_legacy(self) -> bool {
        matches!(self.base, ALPHA | LUMINANCE | LUMINANCE_ALPHA | INTENSITY)
    }

    pub fn compression(self) -> Option<Compression> {
        Compression::of(self.name)
    }

    pub fn is_compressed(self) -> bool {
        self.compression().is_some()
    }

    /// For the calls that give it texels, and not blocks.
    pub fn check_takes_texels(self) -> Result {
        ensure!(
            self.compression().is_none_or(Compression::has_encoder),
            INVALID_OPERATION,
            "{} takes only compressed blocks",
            name_of(self.name)
        );
        Ok(())
    }

    pub fn is_srgb(self) -> bool {
        self.texels != self.texels.linear()
    }

    /// The bits of a texel, if it is in a class of formats that views and copies can exchange.
    pub fn view_bits(self) -> Option<u32> {
        let is_apart = matches!(
            self.name,
            R3_G3_B2 | RGB4 | RGB5 | RGB10 | RGB12 | RGB565 | RGBA2 | RGBA4 | RGB5_A1 | RGBA12
        );
        let is_plain = self.is_color() && !self.is_legacy() && !self.is_compressed();
        let bits = self.texels.channels.iter().map(|own| u32::from(own.bits));
        (is_plain && !is_apart).then(|| bits.sum::<u32>().next_multiple_of(8))
    }

    /// Whether a view of a texture of this format can have another (OpenGL 4.5, table 8.22).
    pub fn is_in_class_of(self, other: Self) -> bool {
        match (self.compression(), other.compression()) {
            _ if self.name == other.name => true,
            (Some(own), Some(other)) => own.is_in_class_of(other),
            _ => self.view_bits().is_some() && self.view_bits() == other.view_bits(),
        }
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

    pub fn is_renderable(self, api: Api) -> bool {
        match api {
            Api::Es => super::es::is_renderable(self),
            _ => self.name != RGB9_E5 && !self.is_compressed(),
        }
    }

    /// Whether a context of a kind has it.
    pub fn exists_in(self, api: Api) -> bool {
        let is_for_es = matches!(self.name, BGRA | BGRA8_EXT | ETC1_RGB8_OES);
        match api {
            Api::Es => self.is_compressed() || super::es::layouts(self.name).next().is_some(),
            Api::Core => !is_for_es && !self.is_legacy() && self.name > 4,
            _ => !is_for_es,
        }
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

    /// The type that its colour components share.
    pub fn color_type(self) -> u32 {
        let types = [RED, ALPHA, LUMINANCE, INTENSITY].map(|own| self.component_type(own));
        types.into_iter().fold(NONE, u32::max)
    }

    /// The format and type of pixels that are most like its texels.
    pub fn natural_layout(self) -> (u32, u32) {
        let decoded = self.compression().map_or(self.name, |own| own.decoded);
        let is_alike = |layout: &(u32, u32)| {
            let given = super::layout::texel_format(*layout);
            given.is_ok_and(|given| given.channels[0].bits == self.texels.channels[0].bits)
        };
        let found = super::es::layouts(decoded).find(is_alike);
        found.unwrap_or(match self.color_type() {
            _ if !self.is_color() => (self.base, UNSIGNED_INT),
            ty @ (INT | UNSIGNED_INT) => (RGBA_INTEGER, ty),
            FLOAT => (RGBA, FLOAT),
            _ => (RGBA, UNSIGNED_BYTE),
        })
    }
}
