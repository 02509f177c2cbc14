//! The format and type of a client's pixels, as a texel format.

use sim_device::texels::codec;
use sim_runtime::{Channel, Encoding, Format};

use super::InternalFormat;
use crate::error::{bad_enum, ensure, error};
use crate::gl::*;
use crate::{Pointer, Result};

/// The channels that a format lists, in order, and whether they are integers.
fn components(format: u32) -> Result<(&'static [usize], bool)> {
    let channels: &[usize] = match format {
        RED | RED_INTEGER | LUMINANCE | LUMINANCE_INTEGER_EXT | DEPTH_COMPONENT => &[0],
        GREEN | GREEN_INTEGER | STENCIL_INDEX | COLOR_INDEX => &[1],
        BLUE | BLUE_INTEGER => &[2],
        ALPHA | ALPHA_INTEGER => &[3],
        RG | RG_INTEGER | DEPTH_STENCIL => &[0, 1],
        LUMINANCE_ALPHA | LUMINANCE_ALPHA_INTEGER_EXT => &[0, 3],
        RGB | RGB_INTEGER => &[0, 1, 2],
        BGR | BGR_INTEGER => &[2, 1, 0],
        RGBA | RGBA_INTEGER => &[0, 1, 2, 3],
        BGRA | BGRA_INTEGER => &[2, 1, 0, 3],
        ABGR_EXT => &[3, 2, 1, 0],
        _ => return Err(bad_enum("a pixel format", format)),
    };
    Ok((
        channels,
        matches!(
            format,
            RED_INTEGER..=LUMINANCE_ALPHA_INTEGER_EXT | RG_INTEGER | STENCIL_INDEX | COLOR_INDEX
        ),
    ))
}

/// The widths of a packed type's components, and whether the first lies in the lowest bits.
fn packing(ty: u32) -> Option<(&'static [u8], bool)> {
    Some(match ty {
        UNSIGNED_BYTE_3_3_2 | UNSIGNED_BYTE_2_3_3_REV => (&[3, 3, 2], ty != UNSIGNED_BYTE_3_3_2),
        UNSIGNED_SHORT_5_6_5 | UNSIGNED_SHORT_5_6_5_REV => (&[5, 6, 5], ty != UNSIGNED_SHORT_5_6_5),
        UNSIGNED_SHORT_4_4_4_4 | UNSIGNED_SHORT_4_4_4_4_REV => {
            (&[4; 4], ty != UNSIGNED_SHORT_4_4_4_4)
        }
        UNSIGNED_SHORT_5_5_5_1 | UNSIGNED_SHORT_1_5_5_5_REV => {
            (&[5, 5, 5, 1], ty != UNSIGNED_SHORT_5_5_5_1)
        }
        UNSIGNED_INT_8_8_8_8 | UNSIGNED_INT_8_8_8_8_REV => (&[8; 4], ty != UNSIGNED_INT_8_8_8_8),
        UNSIGNED_INT_10_10_10_2 | UNSIGNED_INT_2_10_10_10_REV => {
            (&[10, 10, 10, 2], ty != UNSIGNED_INT_10_10_10_2)
        }
        _ => return None,
    })
}

pub(super) fn texel_format((format, ty): (u32, u32)) -> Result<Format> {
    let (order, integer) = components(format)?;
    let mismatch = || {
        error!(
            INVALID_OPERATION,
            "{} does not go with {}",
            name_of(ty),
            name_of(format)
        )
    };
    let (unsigned, signed) = if integer {
        (Encoding::Uint, Encoding::Sint)
    } else {
        (Encoding::Unorm, Encoding::Snorm)
    };
    let each = |encoding, bits| (encoding, vec![bits; order.len()], true);
    let only_with = |needed, texels| {
        if format == needed {
            Ok(texels)
        } else {
            Err(mismatch())
        }
    };
    let (encoding, widths, lowest_first) = match ty {
        UNSIGNED_INT_24_8 => return only_with(DEPTH_STENCIL, Format::DEPTH24_STENCIL8),
        FLOAT_32_UNSIGNED_INT_24_8_REV => {
            return only_with(DEPTH_STENCIL, Format::DEPTH32F_STENCIL8);
        }
        UNSIGNED_INT_10F_11F_11F_REV => return only_with(RGB, Format::R11F_G11F_B10F),
        UNSIGNED_INT_5_9_9_9_REV => return only_with(RGB, Format::RGB9_E5),
        BITMAP if matches!(format, STENCIL_INDEX | COLOR_INDEX) => each(unsigned, 8),
        UNSIGNED_BYTE => each(unsigned, 8),
        BYTE => each(signed, 8),
        UNSIGNED_SHORT => each(unsigned, 16),
        SHORT => each(signed, 16),
        UNSIGNED_INT => each(unsigned, 32),
        INT => each(signed, 32),
        HALF_FLOAT | HALF_FLOAT_OES => each(Encoding::Float, 16),
        FLOAT => each(Encoding::Float, 32),
        _ => {
            let (widths, lowest_first) = packing(ty).ok_or_else(|| bad_enum("a pixel type", ty))?;
            (unsigned, widths.to_vec(), lowest_first)
        }
    };
    if format == DEPTH_STENCIL {
        return Err(bad_enum("a type for depth with stencil", ty));
    } else if widths.len() != order.len()
        || (matches!(format, BGR | BGR_INTEGER) && packing(ty).is_some())
        || (integer
            && encoding == Encoding::Float
            && !matches!(format, STENCIL_INDEX | COLOR_INDEX))
    {
        return Err(mismatch());
    }
    let (total, mut before): (u8, u8) = (widths.iter().sum(), 0);
    let mut channels = [Channel::ABSENT; 4];
    for (&channel, bits) in order.iter().zip(widths) {
        let offset = if lowest_first {
            before
        } else {
            total - before - bits
        };
        channels[channel] = Channel::new(encoding, offset, bits);
        before += bits;
    }
    Ok(Format {
        bytes: total / 8,
        channels,
    })
}

/// The size of the numbers that pixels of a type are made of.
pub(super) fn unit_bytes(ty: u32) -> usize {
    match ty {
        BYTE | UNSIGNED_BYTE | BITMAP => 1,
        SHORT | UNSIGNED_SHORT | HALF_FLOAT | HALF_FLOAT_OES => 2,
        _ => packing(ty).map_or(4, |(widths, _)| usize::from(widths.iter().sum::<u8>() / 8)),
    }
}

/// The texel format of a client's pixels, if they can be converted to and from an internal format.
pub(super) fn client_format(layout: (u32, u32), internal: InternalFormat) -> Result<Format> {
    let texels = texel_format(layout)?;
    let fits = match layout.0 {
        DEPTH_COMPONENT => internal.has_depth(),
        STENCIL_INDEX => internal.has_stencil(),
        DEPTH_STENCIL => internal.base == DEPTH_STENCIL,
        COLOR_INDEX => internal.is_color() && !internal.is_integer(),
        format => internal.is_color() && components(format)?.1 == internal.is_integer(),
    };
    ensure!(
        fits,
        INVALID_OPERATION,
        "{} pixels do not go with {}",
        name_of(layout.0),
        name_of(internal.name)
    );
    Ok(texels)
}

/// Refuses colour indices, which no image holds, and bitmaps.
pub(super) fn readable(layout: (u32, u32)) -> Result<(u32, u32)> {
    ensure!(
        layout.0 != COLOR_INDEX && layout.1 != BITMAP,
        INVALID_OPERATION,
        "an image cannot be read as colour indices or as a bitmap"
    );
    Ok(layout)
}

/// The same for pixels that are read from the client: luminance spreads to all three colours.
pub(super) fn source_format(layout: (u32, u32), internal: InternalFormat) -> Result<Format> {
    let mut texels = client_format(layout, internal)?;
    if matches!(
        layout.0,
        LUMINANCE | LUMINANCE_ALPHA | LUMINANCE_INTEGER_EXT | LUMINANCE_ALPHA_INTEGER_EXT
    ) {
        let luminance = texels.channels[0];
        texels.channels[..3].fill(luminance);
    }
    Ok(texels)
}

/// One texel to fill a buffer with. A null pointer gives zeros.
pub(crate) fn buffer_texel(
    internal: u32,
    layout: (u32, u32),
    data: &dyn Pointer,
) -> Result<Vec<u8>> {
    converted_texel(InternalFormat::for_buffer(internal)?, layout, data)
}

/// One texel of the client's, as it is stored. A null pointer gives zeros.
pub(super) fn converted_texel(
    internal: InternalFormat,
    layout: (u32, u32),
    data: &dyn Pointer,
) -> Result<Vec<u8>> {
    let given = source_format(layout, internal)?;
    let mut texel = vec![0; internal.texels.bytes.into()];
    if let Some(bytes) = data.bytes(given.bytes.into()) {
        codec::convert(given, bytes, internal.texels.linear(), &mut texel);
    }
    Ok(texel)
}
