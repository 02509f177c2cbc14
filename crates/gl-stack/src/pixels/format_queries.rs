//! `glGetInternalformat*v`: what can be done with a format in a target.

use super::level::size_limits;
use super::texture_image::axes;
use super::{InternalFormat, Shape};
use crate::error::{bad_enum, one_of};
use crate::gl::*;
use crate::{Api, Context, Object, Result, limits};

/// `GL_SRGB_DECODE_ARB`, which the core lacks.
const SRGB_DECODE: u32 = 0x8299;

/// The class of each compressed format that desktop GL has a name for.
const COMPRESSED_CLASSES: [(u32, u32); 8] = [
    (COMPRESSED_RGB_S3TC_DXT1_EXT, VIEW_CLASS_S3TC_DXT1_RGB),
    (COMPRESSED_RGBA_S3TC_DXT1_EXT, VIEW_CLASS_S3TC_DXT1_RGBA),
    (COMPRESSED_RGBA_S3TC_DXT3_EXT, VIEW_CLASS_S3TC_DXT3_RGBA),
    (COMPRESSED_RGBA_S3TC_DXT5_EXT, VIEW_CLASS_S3TC_DXT5_RGBA),
    (COMPRESSED_RED_RGTC1, VIEW_CLASS_RGTC1_RED),
    (COMPRESSED_RG_RGTC2, VIEW_CLASS_RGTC2_RG),
    (COMPRESSED_RGBA_BPTC_UNORM, VIEW_CLASS_BPTC_UNORM),
    (COMPRESSED_RGB_BPTC_SIGNED_FLOAT, VIEW_CLASS_BPTC_FLOAT),
];

fn view_class(format: InternalFormat) -> u32 {
    let by_size = [128, 96, 64, 48, 32, 24, 16, 8].map(Some);
    let sized = (VIEW_CLASS_128_BITS..)
        .zip(by_size)
        .find(|own| own.1 == format.view_bits());
    let is_in = |own: &(u32, u32)| {
        InternalFormat::find(own.0).is_some_and(|own| own.is_in_class_of(format))
    };
    let compressed = || Some(COMPRESSED_CLASSES.into_iter().find(is_in)?.1);
    sized.map(|own| own.0).or_else(compressed).unwrap_or(NONE)
}

fn image_class(format: InternalFormat) -> u32 {
    let (bits, count) = (
        format.bits(RED),
        u32::from(format.texels.bytes) * 8 / format.bits(RED),
    );
    match bits {
        11 => IMAGE_CLASS_11_11_10,
        10 => IMAGE_CLASS_10_10_10_2,
        // From 4 components of 32 bits to 1 of 8.
        _ => IMAGE_CLASS_4_X_32 + 3 * (5 - bits.ilog2()) + 2 - count.ilog2(),
    }
}

fn is_multisampled(target: u32) -> bool {
    matches!(
        target,
        RENDERBUFFER | TEXTURE_2D_MULTISAMPLE | TEXTURE_2D_MULTISAMPLE_ARRAY
    )
}

/// The width, height, depth and layers that a target can have. It has 0 of what it lacks.
fn largest(target: u32) -> [u32; 4] {
    let [width, height, depth] = size_limits(target);
    match target {
        TEXTURE_BUFFER => [limits::MAX_TEXTURE_BUFFER_SIZE, 0, 0, 0],
        TEXTURE_1D => [width, 0, 0, 0],
        TEXTURE_1D_ARRAY => [width, height, 0, height],
        TEXTURE_3D => [width, height, depth, 0],
        _ if axes(target).0 == 3 => [width, height, depth, depth],
        _ => [width, height, 0, 0],
    }
}

/// The answer for a format that a target can have, unless there is no such question.
fn answer(target: u32, format: InternalFormat, name: u32, api: Api) -> Option<u64> {
    let support = |has_it: bool| if has_it { FULL_SUPPORT } else { NONE };
    let is_texture = target != RENDERBUFFER;
    let is_filtered = !is_multisampled(target) && target != TEXTURE_BUFFER;
    let has_mipmaps = axes(target).1 > 0;
    let is_renderable = format.is_renderable(api) && target != TEXTURE_BUFFER;
    let is_gathered = is_filtered && !matches!(target, TEXTURE_1D | TEXTURE_1D_ARRAY | TEXTURE_3D);
    let is_blended = !format.is_integer() && format.base != STENCIL_INDEX;
    let image = InternalFormat::for_image(format.name)
        .ok()
        .filter(|_| is_texture);
    let (layout, block) = (format.natural_layout(), format.compression());
    let component = |first: u32| {
        [RED, GREEN, BLUE, ALPHA, DEPTH_COMPONENT, STENCIL_INDEX][(name - first) as usize]
    };
    Some(u64::from(match name {
        SAMPLES => limits::MAX_SAMPLES,
        NUM_SAMPLE_COUNTS => (is_multisampled(target) && is_renderable).into(),
        INTERNALFORMAT_SUPPORTED => TRUE,
        INTERNALFORMAT_PREFERRED => format.name,
        INTERNALFORMAT_RED_SIZE..=INTERNALFORMAT_STENCIL_SIZE => {
            format.bits(component(INTERNALFORMAT_RED_SIZE))
        }
        INTERNALFORMAT_SHARED_SIZE => 5 * u32::from(format.name == RGB9_E5),
        INTERNALFORMAT_RED_TYPE..=INTERNALFORMAT_STENCIL_TYPE => {
            format.component_type(component(INTERNALFORMAT_RED_TYPE))
        }
        MAX_WIDTH..=MAX_LAYERS => largest(target)[(name - MAX_WIDTH) as usize],
        MAX_COMBINED_DIMENSIONS => {
            let sides = largest(target)
                .into_iter()
                .take(3)
                .map(|side| u64::from(side.max(1)));
            let faces = if target == TEXTURE_CUBE_MAP { 6 } else { 1 };
            let samples = if is_multisampled(target) {
                limits::MAX_SAMPLES
            } else {
                1
            };
            return Some(sides.product::<u64>() * faces * u64::from(samples));
        }
        COLOR_COMPONENTS => format.is_color().into(),
        DEPTH_COMPONENTS | DEPTH_RENDERABLE => format.has_depth().into(),
        STENCIL_COMPONENTS | STENCIL_RENDERABLE => format.has_stencil().into(),
        COLOR_RENDERABLE => (format.is_color() && is_renderable).into(),
        FRAMEBUFFER_RENDERABLE | READ_PIXELS => support(is_renderable),
        FRAMEBUFFER_RENDERABLE_LAYERED => support(
            is_renderable
                && (axes(target).0 == 3 || matches!(target, TEXTURE_1D_ARRAY | TEXTURE_CUBE_MAP)),
        ),
        FRAMEBUFFER_BLEND => support(is_renderable && format.is_color() && is_blended),
        READ_PIXELS_FORMAT | TEXTURE_IMAGE_FORMAT | GET_TEXTURE_IMAGE_FORMAT => layout.0,
        READ_PIXELS_TYPE | TEXTURE_IMAGE_TYPE | GET_TEXTURE_IMAGE_TYPE => layout.1,
        MIPMAP => has_mipmaps.into(),
        MANUAL_GENERATE_MIPMAP | AUTO_GENERATE_MIPMAP => {
            let has_call = name == MANUAL_GENERATE_MIPMAP || api == Api::Compatibility;
            support(
                has_call
                    && has_mipmaps
                    && is_blended
                    && !format.has_stencil()
                    && format.check_takes_texels().is_ok(),
            )
        }
        COLOR_ENCODING if format.is_srgb() => SRGB,
        COLOR_ENCODING => {
            if format.is_color() {
                LINEAR
            } else {
                NONE
            }
        }
        SRGB_READ => support(format.is_srgb()),
        SRGB_WRITE => support(format.is_srgb() && is_renderable),
        SRGB_DECODE => support(format.is_srgb() && is_texture),
        FILTER => support(is_filtered && is_blended),
        VERTEX_TEXTURE..=COMPUTE_TEXTURE => support(is_texture),
        TEXTURE_SHADOW => support(is_filtered && format.has_depth()),
        TEXTURE_GATHER => support(is_gathered),
        TEXTURE_GATHER_SHADOW => support(is_gathered && format.has_depth()),
        SHADER_IMAGE_LOAD | SHADER_IMAGE_STORE => support(image.is_some()),
        SHADER_IMAGE_ATOMIC => support(is_texture && matches!(format.name, R32I | R32UI)),
        IMAGE_TEXEL_SIZE => image.map_or(0, |own| 8 * u32::from(own.texels.bytes)),
        IMAGE_COMPATIBILITY_CLASS => image.map_or(NONE, image_class),
        IMAGE_PIXEL_FORMAT => image.map_or(NONE, |_| layout.0),
        IMAGE_PIXEL_TYPE => image.map_or(NONE, |_| layout.1),
        IMAGE_FORMAT_COMPATIBILITY_TYPE if is_texture => IMAGE_FORMAT_COMPATIBILITY_BY_SIZE,
        IMAGE_FORMAT_COMPATIBILITY_TYPE => NONE,
        SIMULTANEOUS_TEXTURE_AND_DEPTH_TEST => support(is_texture && format.has_depth()),
        SIMULTANEOUS_TEXTURE_AND_STENCIL_TEST => support(is_texture && format.has_stencil()),
        SIMULTANEOUS_TEXTURE_AND_DEPTH_WRITE | SIMULTANEOUS_TEXTURE_AND_STENCIL_WRITE => NONE,
        TEXTURE_COMPRESSED => block.is_some().into(),
        TEXTURE_COMPRESSED_BLOCK_WIDTH => block.map_or(0, |own| own.block_size()[0]),
        TEXTURE_COMPRESSED_BLOCK_HEIGHT => block.map_or(0, |own| own.block_size()[1]),
        TEXTURE_COMPRESSED_BLOCK_SIZE => block.map_or(0, |own| own.block_bytes() as u32),
        CLEAR_BUFFER => support(target == TEXTURE_BUFFER),
        CLEAR_TEXTURE => support(is_texture && target != TEXTURE_BUFFER && block.is_none()),
        TEXTURE_VIEW => support(is_texture && target != TEXTURE_BUFFER && format.is_sized()),
        VIEW_COMPATIBILITY_CLASS if is_texture && target != TEXTURE_BUFFER => view_class(format),
        VIEW_COMPATIBILITY_CLASS => NONE,
        _ => return None,
    }))
}

impl Context {
    /// A format that a target can have.
    fn supported_format(&self, target: u32, format: u32) -> Option<InternalFormat> {
        if target == TEXTURE_BUFFER {
            return self.buffer_texture_format(format).ok();
        }
        let format = self.known_format(format)?;
        let fits = Shape::new(target, format, [1, 1, 6], 0).is_ok()
            && (!is_multisampled(target) || format.is_renderable(self.rules));
        fits.then_some(format)
    }

    /// `glGetInternalformat*v`. A format that cannot be multisampled has no list of sample counts.
    pub fn format_parameter(&self, target: u32, format: u32, name: u32) -> Result<Option<u64>> {
        if target != RENDERBUFFER {
            self.texture(Object::Bound(target))?;
        }
        let found = self.supported_format(target, format);
        if self.rules == Api::Es {
            one_of(
                "a parameter of a format",
                name,
                &[SAMPLES, NUM_SAMPLE_COUNTS],
            )?;
            if !is_multisampled(target) {
                return Err(bad_enum("a target with samples", target));
            }
            found.ok_or_else(|| bad_enum("a renderable format", format))?;
        }
        let asked = found.map_or(InternalFormat::sized(RGBA8), Ok)?;
        let value = answer(target, asked, name, self.rules);
        let value = value.ok_or_else(|| bad_enum("a parameter of a format", name))?;
        Ok(match name {
            SAMPLES => found.filter(|_| is_multisampled(target)).map(|_| value),
            // For a format that is not supported, every answer is 0, `GL_FALSE` or `GL_NONE`.
            _ => Some(found.map_or(0, |_| value)),
        })
    }
}
