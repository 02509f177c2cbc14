//! The compressed formats, and what their blocks decode to.

mod astc;
mod encode;
mod etc;

use crate::Api;
use crate::gl::*;
use etc::Part;

/// How a block is coded. The flags say whether its values are signed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    Etc(&'static [Part]),
    /// With or without transparent texels.
    Bc1(bool),
    Bc2,
    Bc3,
    Bc4(bool),
    Bc5(bool),
    Bc6h(bool),
    Bc7,
    /// The size of a block, and whether it is decoded for the sRGB curve.
    Astc([u32; 2], bool),
}

#[derive(Clone, Copy)]
pub(crate) struct Compression {
    /// The internal format that holds its texels.
    pub decoded: u32,
    codec: Codec,
}

/// In the order of their enumerants.
const ASTC_BLOCKS: [[u32; 2]; 14] = [
    [4, 4],
    [5, 4],
    [5, 5],
    [6, 5],
    [6, 6],
    [8, 5],
    [8, 6],
    [8, 8],
    [10, 5],
    [10, 6],
    [10, 8],
    [10, 10],
    [12, 10],
    [12, 12],
];

/// `GL_COMPRESSED_TEXTURE_FORMATS`. Desktop GL lists only the formats for general use.
pub(crate) fn compressed_formats(api: Api) -> Vec<u32> {
    let mut all: Vec<u32> = (COMPRESSED_R11_EAC..=COMPRESSED_SRGB8_ALPHA8_ETC2_EAC).collect();
    all.push(COMPRESSED_RGB_S3TC_DXT1_EXT);
    all.extend(COMPRESSED_RGBA_S3TC_DXT3_EXT..=COMPRESSED_RGBA_S3TC_DXT5_EXT);
    if api == Api::Es {
        all.extend([ETC1_RGB8_OES, COMPRESSED_RGBA_S3TC_DXT1_EXT]);
        all.extend(COMPRESSED_SRGB_S3TC_DXT1_EXT..=COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT);
        all.extend(COMPRESSED_RED_RGTC1..=COMPRESSED_SIGNED_RG_RGTC2);
        all.extend(COMPRESSED_RGBA_BPTC_UNORM..=COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT);
        all.extend(COMPRESSED_RGBA_ASTC_4x4..=COMPRESSED_RGBA_ASTC_12x12);
        all.extend(COMPRESSED_SRGB8_ALPHA8_ASTC_4x4..=COMPRESSED_SRGB8_ALPHA8_ASTC_12x12);
    }
    all
}

impl Compression {
    pub fn of(format: u32) -> Option<Self> {
        use Codec::*;
        use Part::*;
        let astc = |first: u32, is_srgb| {
            Some(Astc(
                *ASTC_BLOCKS.get(format.checked_sub(first)? as usize)?,
                is_srgb,
            ))
        };
        let (decoded, codec) = match format {
            COMPRESSED_RGB8_ETC2 | ETC1_RGB8_OES => (RGB8, Etc(&[Etc2])),
            COMPRESSED_SRGB8_ETC2 => (SRGB8, Etc(&[Etc2])),
            COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2 => (RGBA8, Etc(&[PunchThrough])),
            COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2 => (SRGB8_ALPHA8, Etc(&[PunchThrough])),
            COMPRESSED_RGBA8_ETC2_EAC => (RGBA8, Etc(&[EacAlpha, Etc2])),
            COMPRESSED_SRGB8_ALPHA8_ETC2_EAC => (SRGB8_ALPHA8, Etc(&[EacAlpha, Etc2])),
            COMPRESSED_R11_EAC => (R16, Etc(&[Eac(0, false)])),
            COMPRESSED_SIGNED_R11_EAC => (R16_SNORM, Etc(&[Eac(0, true)])),
            COMPRESSED_RG11_EAC => (RG16, Etc(&[Eac(0, false), Eac(1, false)])),
            COMPRESSED_SIGNED_RG11_EAC => (RG16_SNORM, Etc(&[Eac(0, true), Eac(1, true)])),
            COMPRESSED_RGB_S3TC_DXT1_EXT => (RGB8, Bc1(false)),
            COMPRESSED_SRGB_S3TC_DXT1_EXT => (SRGB8, Bc1(false)),
            COMPRESSED_RGBA_S3TC_DXT1_EXT => (RGBA8, Bc1(true)),
            COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT => (SRGB8_ALPHA8, Bc1(true)),
            COMPRESSED_RGBA_S3TC_DXT3_EXT => (RGBA8, Bc2),
            COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT => (SRGB8_ALPHA8, Bc2),
            COMPRESSED_RGBA_S3TC_DXT5_EXT => (RGBA8, Bc3),
            COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT => (SRGB8_ALPHA8, Bc3),
            COMPRESSED_RED_RGTC1 => (R16, Bc4(false)),
            COMPRESSED_SIGNED_RED_RGTC1 => (R16_SNORM, Bc4(true)),
            COMPRESSED_RG_RGTC2 => (RG16, Bc5(false)),
            COMPRESSED_SIGNED_RG_RGTC2 => (RG16_SNORM, Bc5(true)),
            COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT => (RGB16F, Bc6h(false)),
            COMPRESSED_RGB_BPTC_SIGNED_FLOAT => (RGB16F, Bc6h(true)),
            COMPRESSED_RGBA_BPTC_UNORM => (RGBA8, Bc7),
            COMPRESSED_SRGB_ALPHA_BPTC_UNORM => (SRGB8_ALPHA8, Bc7),
            _ if let Some(codec) = astc(COMPRESSED_RGBA_ASTC_4x4, false) => (RGBA8, codec),
            _ => (SRGB8_ALPHA8, astc(COMPRESSED_SRGB8_ALPHA8_ASTC_4x4, true)?),
        };
        Some(Self { decoded, codec })
    }

    /// The columns and rows of a block.
    pub fn block_size(self) -> [u32; 2] {
        match self.codec {
            Codec::Astc(size, _) => size,
            _ => [4; 2],
        }
    }

    pub fn block_bytes(self) -> usize {
        match self.codec {
            Codec::Etc(parts) => 8 * parts.len(),
            Codec::Bc1(_) | Codec::Bc4(_) => 8,
            _ => 16,
        }
    }

    /// Whether a 3D texture can have it, a slice at a time.
    pub fn has_slices(self) -> bool {
        matches!(self.codec, Codec::Bc6h(_) | Codec::Bc7 | Codec::Astc(..))
    }

    /// Whether GL compresses texels to it. ETC and ASTC take only blocks.
    pub fn has_encoder(self) -> bool {
        !matches!(self.codec, Codec::Etc(_) | Codec::Astc(..))
    }

    /// Whether the same blocks give the same numbers in both, before the sRGB curve.
    pub fn decodes_like(self, other: Self) -> bool {
        self.codec == other.codec
    }

    /// Whether they differ at most in their sign and the sRGB curve.
    pub fn is_in_class_of(self, other: Self) -> bool {
        use Codec::*;
        match (self.codec, other.codec) {
            (Bc4(_), Bc4(_)) | (Bc5(_), Bc5(_)) | (Bc6h(_), Bc6h(_)) => true,
            (Etc(own @ [Part::Eac(..), ..]), Etc(other @ [Part::Eac(..), ..])) => {
                own.len() == other.len()
            }
            (Astc(own, _), Astc(other, _)) => own == other,
            (own, other) => own == other,
        }
    }

    /// Fills `texels`, row by row, from one block.
    pub fn decode(self, block: &[u8], texels: &mut [[f32; 4]]) {
        let from_bytes = |decode: fn(&[u8], &mut [u8], usize), texels: &mut [[f32; 4]]| {
            let mut bytes = [0; 64];
            decode(block, &mut bytes, 16);
            for (value, byte) in texels.as_flattened_mut().iter_mut().zip(bytes) {
                *value = f32::from(byte) / 255.0;
            }
        };
        type FloatDecoder = fn(&[u8], &mut [f32], usize, bool);
        let from_floats = |decode: FloatDecoder, count: usize, signed, texels: &mut [[f32; 4]]| {
            let mut values = [0.0; 48];
            decode(block, &mut values, 4 * count, signed);
            for (texel, own) in texels.iter_mut().zip(values.chunks(count)) {
                texel[..count].copy_from_slice(own);
            }
        };
        match self.codec {
            Codec::Etc(parts) => {
                for (index, texel) in (0..).zip(texels) {
                    *texel = etc::texel(parts, block, [index % 4, index / 4]);
                }
            }
            Codec::Bc1(_) => from_bytes(bcdec_rs::bc1, texels),
            Codec::Bc2 => from_bytes(bcdec_rs::bc2, texels),
            Codec::Bc3 => from_bytes(bcdec_rs::bc3, texels),
            Codec::Bc7 => from_bytes(bcdec_rs::bc7, texels),
            Codec::Bc4(signed) => from_floats(bcdec_rs::bc4_float, 1, signed, texels),
            Codec::Bc5(signed) => from_floats(bcdec_rs::bc5_float, 2, signed, texels),
            Codec::Bc6h(signed) => from_floats(bcdec_rs::bc6h_float, 3, signed, texels),
            Codec::Astc(size, is_srgb) => astc::decode(block, size, is_srgb, texels),
        }
    }
}
