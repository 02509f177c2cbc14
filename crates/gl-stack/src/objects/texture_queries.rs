//! The queries of a texture's parameters, and of its levels.

use super::texture::SWIZZLES;
use super::{BoundRange, Level, Object, enumerant};
use crate::error::{bad_enum, error};
use crate::gl::*;
use crate::pixels::{Shape, check_level, proxied, wrong_target};
use crate::{Api, Context, Result, State};

impl Context {
    /// `glGetTexParameter*`.
    pub fn tex_parameter(&self, texture: Object, name: u32) -> Result<State> {
        let (object, texture) = (texture, self.texture(texture)?);
        let texture = texture.lock();
        if texture.target == TEXTURE_BUFFER {
            return Err(wrong_target(object, texture.target));
        }
        let levels = texture.levels.len() as u32 * u32::from(texture.immutable);
        let [first_level, all_levels] = texture.viewed_levels.unwrap_or([0, levels]);
        let first = texture.level(0).filter(|_| texture.immutable);
        let layers = first.map_or(0..0, |level| level.layers(texture.target));
        let parameters = &texture.parameters;
        let swizzle = parameters
            .swizzle
            .map(|source| enumerant(&SWIZZLES, source));
        Ok(match name {
            TEXTURE_TARGET => texture.target.into(),
            TEXTURE_BASE_LEVEL => parameters.base_level.into(),
            TEXTURE_MAX_LEVEL => parameters.max_level.into(),
            TEXTURE_SWIZZLE_R..=TEXTURE_SWIZZLE_A => {
                swizzle[(name - TEXTURE_SWIZZLE_R) as usize].into()
            }
            TEXTURE_SWIZZLE_RGBA => swizzle.into(),
            DEPTH_STENCIL_TEXTURE_MODE if parameters.stencil => STENCIL_INDEX.into(),
            DEPTH_STENCIL_TEXTURE_MODE => DEPTH_COMPONENT.into(),
            DEPTH_TEXTURE_MODE => texture.depth_mode.unwrap_or(LUMINANCE).into(),
            IMAGE_FORMAT_COMPATIBILITY_TYPE => IMAGE_FORMAT_COMPATIBILITY_BY_SIZE.into(),
            TEXTURE_PRIORITY => texture.priority.into(),
            TEXTURE_RESIDENT => true.into(),
            GENERATE_MIPMAP => texture.generates_mipmaps.into(),
            TEXTURE_IMMUTABLE_FORMAT => texture.immutable.into(),
            TEXTURE_IMMUTABLE_LEVELS => all_levels.into(),
            TEXTURE_VIEW_MIN_LEVEL => first_level.into(),
            TEXTURE_VIEW_NUM_LEVELS => levels.into(),
            TEXTURE_VIEW_MIN_LAYER => layers.start.into(),
            TEXTURE_VIEW_NUM_LAYERS => (layers.len() as u32).into(),
            _ => texture.sampler.get(name)?,
        })
    }

    /// `glGetTexLevelParameter*`.
    pub fn tex_level_parameter(&self, texture: Object, level: i32, name: u32) -> Result<u32> {
        let mut fixed_locations = true;
        let (target, level, buffer) = match texture {
            Object::Bound(proxy) if let Some(target) = proxied(proxy) => (
                target,
                self.textures
                    .proxies
                    .get(&(proxy, check_level(target, level)?))
                    .copied()
                    .flatten(),
                None,
            ),
            _ => {
                let (texture, face) = self.texture_or_face(texture)?;
                let texture = texture.lock();
                let level = texture.face(check_level(texture.target, level)?, face);
                fixed_locations = texture.fixed_locations;
                (
                    texture.target,
                    level.map(Level::shape),
                    texture.buffer.clone(),
                )
            }
        };
        let mut size = level.map_or([0; 3], |level| level.size);
        if target == TEXTURE_CUBE_MAP {
            size[2] = size[2].min(1);
        }
        let blocks = level.and_then(|level| Shape { size, ..level }.blocks());
        let (range, buffer_format) = buffer.unzip();
        let rest = |range: &BoundRange| range.buffer.lock().size().saturating_sub(range.offset);
        let bytes = range
            .as_ref()
            .map_or(0, |range| range.size.unwrap_or(rest(range)) as u32);
        let format = level.map(|level| level.format).or(buffer_format);
        let bits = |component| format.map_or(0, |format| format.bits(component));
        let kind = |component| format.map_or(NONE, |format| format.component_type(component));
        Ok(match name {
            TEXTURE_WIDTH => {
                buffer_format.map_or(size[0], |format| bytes / u32::from(format.texels.bytes))
            }
            TEXTURE_BUFFER_DATA_STORE_BINDING => range.map_or(0, |range| range.buffer.name()),
            TEXTURE_BUFFER_OFFSET => range.map_or(0, |range| range.offset as u32),
            TEXTURE_BUFFER_SIZE => bytes,
            TEXTURE_SHARED_SIZE => {
                5 * u32::from(format.is_some_and(|format| format.name == RGB9_E5))
            }
            TEXTURE_LUMINANCE_TYPE => kind(LUMINANCE),
            TEXTURE_INTENSITY_TYPE => kind(INTENSITY),
            TEXTURE_HEIGHT | TEXTURE_DEPTH if range.is_some() => 1,
            TEXTURE_HEIGHT => size[1],
            TEXTURE_DEPTH => size[2],
            TEXTURE_INTERNAL_FORMAT if target == TEXTURE_BUFFER => {
                format.map_or(R8, |own| own.name)
            }
            TEXTURE_INTERNAL_FORMAT => format.map_or(RGBA, |format| format.reported_name()),
            TEXTURE_SAMPLES => level.map_or(0, |level| level.samples),
            TEXTURE_FIXED_SAMPLE_LOCATIONS => fixed_locations.into(),
            TEXTURE_BORDER if self.api == Api::Compatibility => 0,
            TEXTURE_COMPRESSED => blocks.is_some().into(),
            TEXTURE_COMPRESSED_IMAGE_SIZE => {
                let blocks = blocks
                    .ok_or_else(|| error!(INVALID_OPERATION, "the texture is not compressed"))?;
                blocks.size.iter().product::<u32>() * u32::from(blocks.format.texels.bytes)
            }
            TEXTURE_RED_SIZE..=TEXTURE_ALPHA_SIZE => bits(RED + name - TEXTURE_RED_SIZE),
            TEXTURE_LUMINANCE_SIZE => bits(LUMINANCE),
            TEXTURE_INTENSITY_SIZE => bits(INTENSITY),
            TEXTURE_DEPTH_SIZE => bits(DEPTH_COMPONENT),
            TEXTURE_STENCIL_SIZE => bits(STENCIL_INDEX),
            TEXTURE_RED_TYPE..=TEXTURE_ALPHA_TYPE => kind(RED + name - TEXTURE_RED_TYPE),
            TEXTURE_DEPTH_TYPE => kind(DEPTH_COMPONENT),
            _ => return Err(bad_enum("a parameter of a level", name)),
        })
    }
}
