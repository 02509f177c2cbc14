//! The texture and image units, and the calls that reach a texture through them.

use std::collections::BTreeMap;

use super::{
    BoundRange, Handle, Object, SamplerState, TEXTURE_TARGETS, Texture, check_target,
    checked_range, cube_face,
};
use crate::error::{bad_enum, below, ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::pixels::{InternalFormat, Shape, es, wrong_target};
use crate::{Api, Context, Result, Values, limits};

/// What an image unit holds.
#[derive(Clone)]
pub(crate) struct ImageBinding {
    pub texture: Handle<Texture>,
    pub level: u32,
    /// With this, all layers are bound.
    pub layered: bool,
    pub layer: u32,
    pub access: u32,
    pub format: InternalFormat,
}

pub(crate) struct TextureBindings {
    pub active_unit: u32,
    /// By unit and target.
    pub(super) bound: BTreeMap<(u32, u32), Handle<Texture>>,
    /// What the name 0 means, in the order of [`TEXTURE_TARGETS`].
    pub(super) defaults: [Handle<Texture>; TEXTURE_TARGETS.len()],
    pub samplers: BTreeMap<u32, Option<Handle<SamplerState>>>,
    pub images: BTreeMap<u32, ImageBinding>,
    /// By proxy target and level.
    pub proxies: BTreeMap<(u32, u32), Option<Shape>>,
}

impl Default for TextureBindings {
    fn default() -> Self {
        Self {
            active_unit: 0,
            bound: BTreeMap::new(),
            defaults: TEXTURE_TARGETS.map(|entry| Handle::new(0, Texture::new(entry.0))),
            samplers: BTreeMap::new(),
            images: BTreeMap::new(),
            proxies: BTreeMap::new(),
        }
    }
}

impl TextureBindings {
    pub fn at(&self, unit: u32, target: u32) -> &Handle<Texture> {
        let index = TEXTURE_TARGETS.iter().position(|entry| entry.0 == target);
        self.bound
            .get(&(unit, target))
            .unwrap_or(&self.defaults[index.unwrap_or(0)])
    }
}

impl Context {
    pub(crate) fn texture(&self, texture: Object) -> Result<Handle<Texture>> {
        match texture {
            Object::Named(name) => self.shared.textures.get("texture", name),
            Object::Bound(target) => {
                check_target(target)?;
                Ok(self.textures.at(self.textures.active_unit, target).clone())
            }
        }
    }

    /// Like [`Context::texture`], but a target may also be a face of the bound cube.
    pub(crate) fn texture_or_face(
        &self,
        texture: Object,
    ) -> Result<(Handle<Texture>, Option<u32>)> {
        match texture {
            Object::Bound(TEXTURE_CUBE_MAP) => Err(bad_enum("a face of a cube", TEXTURE_CUBE_MAP)),
            Object::Bound(target) if cube_face(target).is_some() => Ok((
                self.texture(Object::Bound(TEXTURE_CUBE_MAP))?,
                cube_face(target),
            )),
            _ => Ok((self.texture(texture)?, None)),
        }
    }

    pub(super) fn unbind_texture(&mut self, name: u32) {
        let Some(texture) = self.shared.textures.find(name) else {
            return;
        };
        self.textures.bound.retain(|_, bound| *bound != texture);
        self.textures
            .images
            .retain(|_, image| image.texture != texture);
        self.detach(&texture);
    }

    /// `glCreateTextures`.
    pub fn create_texture(&mut self, target: u32) -> Result<u32> {
        check_target(target)?;
        Ok(self.shared.textures.insert(Texture::new(target)))
    }

    /// `glActiveTexture`.
    pub fn active_texture(&mut self, unit: u32) -> Result {
        let number = unit
            .checked_sub(TEXTURE0)
            .filter(|&n| n < limits::MAX_COMBINED_TEXTURE_IMAGE_UNITS);
        self.textures.active_unit = number.ok_or_else(|| bad_enum("a texture unit", unit))?;
        Ok(())
    }

    /// `glBindTexture`.
    pub fn bind_texture(&mut self, target: u32, name: u32) -> Result {
        check_target(target)?;
        let key = (self.textures.active_unit, target);
        let make = || Texture::new(target);
        let Some(texture) = self
            .shared
            .textures
            .for_binding(name, self.api == Api::Core, make)?
        else {
            self.textures.bound.remove(&key);
            return Ok(());
        };
        let own = texture.lock().target;
        ensure!(
            own == target,
            INVALID_OPERATION,
            "texture {name} is a {}",
            name_of(own)
        );
        self.textures.bound.insert(key, texture);
        Ok(())
    }

    /// `glBindTextureUnit`.
    pub fn bind_texture_unit(&mut self, unit: u32, name: u32) -> Result {
        below(
            "texture unit",
            unit,
            limits::MAX_COMBINED_TEXTURE_IMAGE_UNITS,
        )?;
        if name == 0 {
            self.textures.bound.retain(|key, _| key.0 != unit);
            return Ok(());
        }
        let texture = self.texture(Object::Named(name))?;
        let target = texture.lock().target;
        self.textures.bound.insert((unit, target), texture);
        Ok(())
    }

    /// `glBindImageTexture`.
    pub fn bind_image_texture(
        &mut self,
        unit: u32,
        name: u32,
        level: i32,
        (layered, layer): (bool, i32),
        access: u32,
        format: u32,
    ) -> Result {
        below("image unit", unit, limits::MAX_IMAGE_UNITS)?;
        let level = not_negative("level", level)? as u32;
        let layer = not_negative("layer", layer)? as u32;
        one_of("an access", access, &[READ_ONLY, WRITE_ONLY, READ_WRITE])?;
        let (format, is_es) = (InternalFormat::for_image(format)?, self.rules == Api::Es);
        ensure!(
            !is_es || es::is_image_format(format),
            INVALID_VALUE,
            "{} is not an image format of OpenGL ES",
            name_of(format.name)
        );
        if name == 0 {
            self.textures.images.remove(&unit);
            return Ok(());
        }
        let texture = self.shared.textures.find(name);
        let texture = texture.ok_or_else(|| error!(INVALID_VALUE, "{name} is not a texture"))?;
        let is_fixed = |own: &Texture| own.immutable || own.target == TEXTURE_BUFFER;
        ensure!(
            !is_es || is_fixed(&texture.lock()),
            INVALID_OPERATION,
            "in OpenGL ES, an image needs immutable storage"
        );
        self.textures.images.insert(
            unit,
            ImageBinding {
                texture,
                level,
                layered,
                layer,
                access,
                format,
            },
        );
        Ok(())
    }

    pub(crate) fn buffer_texture_format(&self, name: u32) -> Result<InternalFormat> {
        let is_old = |own: &InternalFormat| own.is_legacy() && self.rules == Api::Compatibility;
        let legacy = InternalFormat::sized(name).ok().filter(is_old);
        legacy.map_or_else(|| InternalFormat::for_buffer(name), Ok)
    }

    /// `glTexBufferRange` with an offset and a size, or `glTexBuffer` without.
    pub fn tex_buffer(
        &mut self,
        texture: Object,
        format: u32,
        buffer: u32,
        range: Option<(isize, isize)>,
    ) -> Result {
        let (object, texture) = (texture, self.texture(texture)?);
        let target = texture.lock().target;
        if target != TEXTURE_BUFFER {
            return Err(wrong_target(object, target));
        }
        let format = self.buffer_texture_format(format)?;
        let (offset, size) = checked_range(
            range.filter(|_| buffer != 0),
            limits::BUFFER_OFFSET_ALIGNMENT,
        )?;
        let buffer = (buffer != 0)
            .then(|| self.buffer(Object::Named(buffer)))
            .transpose()?;
        let room = buffer.as_ref().map_or(0, |own| own.lock().size());
        ensure!(
            offset.saturating_add(size.unwrap_or(0)) <= room,
            INVALID_VALUE,
            "the range does not fit in a buffer of {room} bytes"
        );
        texture.lock().buffer = buffer.map(|buffer| {
            (
                BoundRange {
                    buffer,
                    offset,
                    size,
                },
                format,
            )
        });
        Ok(())
    }

    /// `glTexParameter*`. A border colour keeps the type of its values.
    pub fn set_tex_parameter(&mut self, texture: Object, name: u32, values: Values) -> Result {
        self.texture(texture)?
            .lock()
            .set((texture, self.rules), name, values)
    }
}
