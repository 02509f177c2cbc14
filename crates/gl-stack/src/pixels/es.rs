//! What OpenGL ES allows of formats: far less than desktop GL, which converts anything.
//!
//! The tables are those of OpenGL ES 3.2, chapter 8, with the extensions that the context has.

use super::InternalFormat;
use super::compression::Compression;
use super::layout::texel_format;
use crate::Result;
use crate::error::ensure;
use crate::gl::*;

const FLOATS: &[u32] = &[FLOAT];
const HALVES: &[u32] = &[HALF_FLOAT, FLOAT, HALF_FLOAT_OES];
const BYTES: &[u32] = &[UNSIGNED_BYTE];
/// The types of an unsized format, which decide its precision.
const ANY_SIZE: &[u32] = &[UNSIGNED_BYTE, FLOAT, HALF_FLOAT_OES, HALF_FLOAT];

/// Each type, and the formats of one to four components that take it.
const REGULAR: [(&[u32], [u32; 4]); 6] = [
    (BYTES, [R8, RG8, RGB8, RGBA8]),
    (&[BYTE], [R8_SNORM, RG8_SNORM, RGB8_SNORM, RGBA8_SNORM]),
    (&[UNSIGNED_SHORT], [R16, RG16, RGB16, RGBA16]),
    (&[SHORT], [R16_SNORM, RG16_SNORM, RGB16_SNORM, RGBA16_SNORM]),
    (HALVES, [R16F, RG16F, RGB16F, RGBA16F]),
    (FLOATS, [R32F, RG32F, RGB32F, RGBA32F]),
];
const INTEGERS: [(&[u32], [u32; 4]); 6] = [
    (BYTES, [R8UI, RG8UI, RGB8UI, RGBA8UI]),
    (&[BYTE], [R8I, RG8I, RGB8I, RGBA8I]),
    (&[UNSIGNED_SHORT], [R16UI, RG16UI, RGB16UI, RGBA16UI]),
    (&[SHORT], [R16I, RG16I, RGB16I, RGBA16I]),
    (&[UNSIGNED_INT], [R32UI, RG32UI, RGB32UI, RGBA32UI]),
    (&[INT], [R32I, RG32I, RGB32I, RGBA32I]),
];

fn irregular(internal: u32) -> Option<(u32, &'static [u32])> {
    const TENS: u32 = UNSIGNED_INT_2_10_10_10_REV;
    Some(match internal {
        RED | RG | ALPHA | LUMINANCE | LUMINANCE_ALPHA => (internal, ANY_SIZE),
        RGB => (
            RGB,
            &[
                UNSIGNED_BYTE,
                UNSIGNED_SHORT_5_6_5,
                FLOAT,
                HALF_FLOAT_OES,
                HALF_FLOAT,
            ],
        ),
        RGBA => (
            RGBA,
            &[
                UNSIGNED_BYTE,
                UNSIGNED_SHORT_4_4_4_4,
                UNSIGNED_SHORT_5_5_5_1,
                FLOAT,
                HALF_FLOAT_OES,
                HALF_FLOAT,
            ],
        ),
        BGRA | BGRA8_EXT => (BGRA, BYTES),
        ALPHA8 => (ALPHA, BYTES),
        LUMINANCE8 => (LUMINANCE, BYTES),
        LUMINANCE8_ALPHA8 | LUMINANCE4_ALPHA4 => (LUMINANCE_ALPHA, BYTES),
        ALPHA16F_EXT => (ALPHA, HALVES),
        LUMINANCE16F_EXT => (LUMINANCE, HALVES),
        LUMINANCE_ALPHA16F_EXT => (LUMINANCE_ALPHA, HALVES),
        ALPHA32F_EXT => (ALPHA, FLOATS),
        LUMINANCE32F_EXT => (LUMINANCE, FLOATS),
        LUMINANCE_ALPHA32F_EXT => (LUMINANCE_ALPHA, FLOATS),
        SR8_EXT => (RED, BYTES),
        SRG8_EXT => (RG, BYTES),
        SRGB8 => (RGB, BYTES),
        SRGB8_ALPHA8 => (RGBA, BYTES),
        RGB565 => (RGB, &[UNSIGNED_SHORT_5_6_5, UNSIGNED_BYTE]),
        RGBA4 => (RGBA, &[UNSIGNED_SHORT_4_4_4_4, UNSIGNED_BYTE]),
        RGB5_A1 => (RGBA, &[UNSIGNED_SHORT_5_5_5_1, UNSIGNED_BYTE, TENS]),
        RGB10_A2 => (RGBA, &[TENS]),
        RGB10_A2UI => (RGBA_INTEGER, &[TENS]),
        R11F_G11F_B10F => (RGB, &[UNSIGNED_INT_10F_11F_11F_REV, HALF_FLOAT, FLOAT]),
        RGB9_E5 => (RGB, &[UNSIGNED_INT_5_9_9_9_REV, HALF_FLOAT, FLOAT]),
        DEPTH_COMPONENT | DEPTH_COMPONENT16 => (DEPTH_COMPONENT, &[UNSIGNED_SHORT, UNSIGNED_INT]),
        DEPTH_COMPONENT24 => (DEPTH_COMPONENT, &[UNSIGNED_INT]),
        DEPTH_COMPONENT32F => (DEPTH_COMPONENT, FLOATS),
        DEPTH_STENCIL | DEPTH24_STENCIL8 => (DEPTH_STENCIL, &[UNSIGNED_INT_24_8]),
        DEPTH32F_STENCIL8 => (DEPTH_STENCIL, &[FLOAT_32_UNSIGNED_INT_24_8_REV]),
        STENCIL_INDEX8 => (STENCIL_INDEX, BYTES),
        _ => return None,
    })
}

/// The formats and types of the pixels that an internal format takes. It has none if ES lacks it.
pub(super) fn layouts(internal: u32) -> impl Iterator<Item = (u32, u32)> {
    let find = |table: [(&'static [u32], [u32; 4]); 6], formats: [u32; 4]| {
        table.into_iter().find_map(|(types, names)| {
            Some((
                formats[names.iter().position(|&own| own == internal)?],
                types,
            ))
        })
    };
    let (format, types) = find(REGULAR, [RED, RG, RGB, RGBA])
        .or_else(|| {
            find(
                INTEGERS,
                [RED_INTEGER, RG_INTEGER, RGB_INTEGER, RGBA_INTEGER],
            )
        })
        .or_else(|| irregular(internal))
        .unwrap_or_default();
    types.iter().map(move |&ty| (format, ty))
}

pub(super) fn check_upload(internal: InternalFormat, layout: (u32, u32)) -> Result {
    // The extensions for the BC formats let a texture be given bytes or floats to compress.
    let is_decoded = |own: Compression| {
        let ty = match internal.color_type() {
            FLOAT => FLOAT,
            SIGNED_NORMALIZED => BYTE,
            _ => UNSIGNED_BYTE,
        };
        own.has_encoder() && layout == (internal.base, ty)
    };
    ensure!(
        layouts(internal.name).any(|own| own == layout)
            || internal.compression().is_some_and(is_decoded),
        INVALID_OPERATION,
        "in OpenGL ES, {} does not take {} pixels of {}",
        name_of(internal.name),
        name_of(layout.0),
        name_of(layout.1)
    );
    Ok(())
}

/// An unsized format has the precision of the type of its first pixels.
pub(super) fn with_precision(format: InternalFormat, ty: u32) -> InternalFormat {
    let (single, half) = match format.name {
        RED => (R32F, R16F),
        RG => (RG32F, RG16F),
        RGB => (RGB32F, RGB16F),
        RGBA => (RGBA32F, RGBA16F),
        ALPHA => (ALPHA32F_EXT, ALPHA16F_EXT),
        LUMINANCE => (LUMINANCE32F_EXT, LUMINANCE16F_EXT),
        LUMINANCE_ALPHA => (LUMINANCE_ALPHA32F_EXT, LUMINANCE_ALPHA16F_EXT),
        _ => return format,
    };
    let sized = match ty {
        FLOAT => single,
        HALF_FLOAT | HALF_FLOAT_OES => half,
        UNSIGNED_INT_2_10_10_10_REV => RGB10_A2,
        _ => return format,
    };
    let texels = InternalFormat::find(sized).map_or(format.texels, |own| own.texels);
    InternalFormat { texels, ..format }
}

pub(super) fn is_renderable(format: InternalFormat) -> bool {
    match format.name {
        _ if format.is_legacy() || layouts(format.name).next().is_none() => false,
        RED | RG | RGB | RGBA => format.bits(RED) < 32,
        RGB8 | RGB565 | RGB16F | R11F_G11F_B10F => true,
        SR8_EXT | SRG8_EXT => false,
        _ => format.base != RGB,
    }
}

/// Whether `glGenerateMipmap` takes it.
pub(super) fn has_generated_mipmaps(format: InternalFormat) -> bool {
    format.is_color() && (!format.is_sized() || format.is_legacy() || is_renderable(format))
}

pub(crate) fn is_image_format(format: InternalFormat) -> bool {
    let is_float = format.component_type(RED) == FLOAT;
    match format.base {
        RED => format.bits(RED) == 32,
        RGBA => {
            format.bits(RED) != 10 && (format.bits(RED) == 8 || is_float || format.is_integer())
        }
        _ => false,
    }
}

/// `glReadPixels` takes one layout for each kind of buffer, and one more that the driver chooses.
pub(super) fn check_read(source: InternalFormat, layout: (u32, u32)) -> Result {
    texel_format(layout)?;
    let usual: &[_] = match source.component_type(RED) {
        _ if !source.is_color() => &[],
        INT => &[(RGBA_INTEGER, INT)],
        UNSIGNED_INT => &[(RGBA_INTEGER, UNSIGNED_INT)],
        FLOAT => &[(RGBA, FLOAT)],
        SIGNED_NORMALIZED if source.bits(RED) == 16 => &[(RGBA, SHORT)],
        SIGNED_NORMALIZED => &[(RGBA, BYTE)],
        _ if source.bits(RED) == 16 => &[(RGBA, UNSIGNED_BYTE), (RGBA, UNSIGNED_SHORT)],
        _ => &[(RGBA, UNSIGNED_BYTE), (BGRA, UNSIGNED_BYTE)],
    };
    ensure!(
        usual.contains(&layout) || (source.is_color() && layout == source.natural_layout()),
        INVALID_OPERATION,
        "in OpenGL ES, {} cannot be read as {} pixels of {}",
        name_of(source.name),
        name_of(layout.0),
        name_of(layout.1)
    );
    Ok(())
}

/// `glCopyTex*Image*` can drop components, but neither adds nor converts any. A new level of a
/// sized format must have the source's sizes too.
pub(super) fn check_copy(source: InternalFormat, target: InternalFormat, is_new: bool) -> Result {
    let origin = |component| {
        if component == LUMINANCE {
            RED
        } else {
            component
        }
    };
    let fits = |component: u32| {
        let (own, given) = (target.bits(component), source.bits(origin(component)));
        let is_alike = target.component_type(component) == source.component_type(origin(component));
        own == 0 || (is_alike && (!is_new || !target.is_sized() || own == given))
    };
    ensure!(
        target.is_color()
            && !target.is_compressed()
            && target.name != RGB9_E5
            && source.is_srgb() == target.is_srgb()
            && (target.is_sized() || !is_new || source.name != RGB10_A2)
            && [RED, GREEN, BLUE, ALPHA, LUMINANCE].into_iter().all(fits),
        INVALID_OPERATION,
        "in OpenGL ES, {} cannot be copied to {}",
        name_of(source.name),
        name_of(target.name)
    );
    Ok(())
}
