//! The calls that give a texture its images, and read them back.

use sim_device::{Clear, Command, Device, Region, Transfer};
use sim_runtime::Format;

use super::formats::es_format;
use super::layout::{client_format, converted_texel, source_format};
use super::level::level_name;
use super::{InternalFormat, Shape, proxied};
use crate::error::{bad_enum, below, ensure, error};
use crate::gl::*;
use crate::limits::MAX_TEXTURE_SIZE;
use crate::objects::{Level, Texture};
use crate::{Context, Object, Pointer, PointerMut, Result};

/// The number of a target's axes, and of those among them that shrink from level to level.
pub(super) fn axes(target: u32) -> (usize, usize) {
    match target {
        TEXTURE_1D => (1, 1),
        TEXTURE_1D_ARRAY => (2, 1),
        TEXTURE_2D | TEXTURE_CUBE_MAP => (2, 2),
        TEXTURE_2D_ARRAY | TEXTURE_CUBE_MAP_ARRAY => (3, 2),
        TEXTURE_3D => (3, 3),
        TEXTURE_2D_MULTISAMPLE_ARRAY => (3, 0),
        TEXTURE_BUFFER => (0, 0),
        _ => (2, 0),
    }
}

/// The sizes of a level and of all that can follow it.
pub(super) fn chain(target: u32, size: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    std::iter::successors(Some(size), move |&size| {
        let mut next = size;
        next[..axes(target).1]
            .iter_mut()
            .for_each(|extent| *extent = (*extent / 2).max(1));
        (next != size).then_some(next)
    })
}

fn is_multisample(target: u32) -> bool {
    matches!(
        target,
        TEXTURE_2D_MULTISAMPLE | TEXTURE_2D_MULTISAMPLE_ARRAY
    )
}

/// A size or offset of one to three numbers, filled up to three.
pub(super) fn padded(numbers: &[i32], rest: i32) -> [i32; 3] {
    std::array::from_fn(|axis| *numbers.get(axis).unwrap_or(&rest))
}

impl Texture {
    pub(super) fn level_mut(&mut self, number: i32) -> Result<&mut Level> {
        let number = self.check_level(number)?;
        let level = self
            .levels
            .get_mut(number as usize)
            .and_then(Option::as_mut);
        level.ok_or_else(|| error!(INVALID_OPERATION, "the texture has no level {number}"))
    }

    pub(super) fn check_level(&self, number: i32) -> Result<u32> {
        let levels = if axes(self.target).1 == 0 {
            1
        } else {
            MAX_TEXTURE_SIZE.ilog2() + 1
        };
        Ok(below("level", number as u32, levels)? as u32)
    }

    /// The level that `glTexImage*D` or `glCompressedTexImage*D` is about to fill, and the box that
    /// it fills.
    pub(super) fn new_level(
        &self,
        device: &Device,
        [name, number]: [u32; 2],
        face: Option<u32>,
        format: InternalFormat,
        size: &[i32],
    ) -> Result<(Level, Region)> {
        self.check_definable(size.len(), false)?;
        let shape = Shape::new(self.target, format, padded(size, 1), 0)?;
        let mut new = shape.allocate(device, &level_name(name, number))?;
        if let Some(face) = face {
            // The faces of a level are one image, so a face of another size or format drops the rest.
            let same = |old: &&Level| old.format == format && old.image.size() == new.image.size();
            new = self
                .level(number)
                .filter(same)
                .cloned()
                .unwrap_or(Level { faces: 0, ..new });
            new.faces |= 1 << face;
        }
        let region = new.region([0, 0, face.unwrap_or(0) as i32], padded(size, 1))?;
        Ok((new, region))
    }

    /// The level and the box that a `gl*SubImage*D` call means.
    pub(super) fn sub_image(
        &mut self,
        level: i32,
        face: Option<u32>,
        offset: &[i32],
        size: &[i32],
    ) -> Result<(&mut Level, Region)> {
        let whole_cube = self.target == TEXTURE_CUBE_MAP && face.is_none();
        if axes(self.target).0 + usize::from(whole_cube) != size.len()
            || is_multisample(self.target)
        {
            return Err(bad_enum("a target for this call", self.target));
        }
        let level = self.level_mut(level)?;
        let region = level.region(padded(offset, face.unwrap_or(0) as i32), padded(size, 1))?;
        Ok((level, region))
    }

    /// Checks that a call for this many axes may give the texture new images.
    fn check_definable(&self, dimensions: usize, multisample: bool) -> Result {
        if axes(self.target).0 != dimensions || is_multisample(self.target) != multisample {
            return Err(bad_enum("a target for this call", self.target));
        }
        ensure!(
            !self.immutable,
            INVALID_OPERATION,
            "the texture is immutable"
        );
        Ok(())
    }
}

impl Context {
    fn upload(
        &self,
        level: &Level,
        region: Region,
        given: Format,
        is_3d: bool,
        data: &dyn Pointer,
    ) -> Result {
        let (rows, total) = self.unpack.layout(region.size, given, is_3d)?;
        let transfer = Transfer {
            rows,
            ..level.raw_transfer(region)
        };
        self.unpack(level, (transfer, total), data)
    }

    /// The format that a level gets from pixels of a type.
    pub(super) fn internal_format(&self, format: u32, ty: u32) -> Result<InternalFormat> {
        let format = if self.api == crate::Api::Es {
            es_format(format, ty)
        } else {
            format
        };
        InternalFormat::find(format).ok_or_else(|| {
            error!(
                INVALID_VALUE,
                "{} is not an internal format",
                name_of(format)
            )
        })
    }

    /// Replaces a level, or a face of it, by one that `fill` has filled.
    pub(super) fn define_level(
        &mut self,
        target: u32,
        level: i32,
        format: InternalFormat,
        size: &[i32],
        fill: impl FnOnce(&Self, &Level, Region) -> Result,
    ) -> Result {
        if proxied(target).is_some() {
            return self.define_proxy(target, level..level.saturating_add(1), format, size, 0);
        }
        let (texture, face) = self.texture_or_face(Object::Bound(target))?;
        let (name, mut texture) = (texture.name(), texture.lock());
        let number = texture.check_level(level)?;
        let (new, region) = texture.new_level(self.device(), [name, number], face, format, size)?;
        fill(self, &new, region)?;
        texture.set_level(number, new);
        Ok(())
    }

    /// `glTexImage*D`, for as many axes as `size` has. Without data the image holds zeros.
    pub fn tex_image(
        &mut self,
        target: u32,
        level: i32,
        format: u32,
        size: &[i32],
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result {
        let format = self.internal_format(format, layout.1)?;
        let given = source_format(layout, format)?;
        self.define_level(target, level, format, size, |context, new, region| {
            context.upload(new, region, given, size.len() == 3, data)
        })?;
        self.after_level_changes(Object::Bound(target), level)
    }

    /// `glTexSubImage*D`, for as many axes as `size` has.
    pub fn tex_sub_image(
        &mut self,
        texture: Object,
        level: i32,
        offset: &[i32],
        size: &[i32],
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result {
        let (handle, face) = self.texture_or_face(texture)?;
        let mut locked = handle.lock();
        let (own, region) = locked.sub_image(level, face, offset, size)?;
        let given = source_format(layout, own.format)?;
        self.upload(own, region, given, size.len() == 3, data)?;
        drop(locked);
        self.after_level_changes(texture, level)
    }

    /// `glTexStorage*D`, for as many axes as `size` has.
    pub fn tex_storage(
        &mut self,
        texture: Object,
        levels: i32,
        format: u32,
        size: &[i32],
    ) -> Result {
        if let Object::Bound(target) = texture
            && proxied(target).is_some()
        {
            return self.define_proxy(target, 0..levels, InternalFormat::sized(format)?, size, 0);
        }
        let texture = self.texture(texture)?;
        ensure!(
            texture.name() != 0,
            INVALID_OPERATION,
            "a default texture cannot be immutable"
        );
        let (name, mut texture) = (texture.name(), texture.lock());
        let (target, format) = (texture.target, InternalFormat::sized(format)?);
        texture.check_definable(size.len(), false)?;
        ensure!(
            levels > 0 && size.iter().all(|&n| n > 0),
            INVALID_VALUE,
            "the size and the levels must be positive"
        );
        let sizes = chain(target, padded(size, 1).map(|n| n as u32)).take(levels as usize);
        let made = sizes.zip(0..).map(|(size, number)| {
            let shape = Shape::new(target, format, size.map(|n| n as i32), 0)?;
            (shape.allocate(self.device(), &level_name(name, number))).map(Some)
        });
        let made = made.collect::<Result<Vec<_>>>()?;
        ensure!(
            made.len() == levels as usize,
            INVALID_OPERATION,
            "this size has only {} levels",
            made.len()
        );
        (texture.levels, texture.immutable) = (made, true);
        Ok(())
    }

    /// `glTexImage*DMultisample`, or if `immutable`, `glTexStorage*DMultisample`.
    pub fn tex_multisample(
        &mut self,
        texture: Object,
        samples: i32,
        format: u32,
        size: &[i32],
        immutable: bool,
    ) -> Result {
        ensure!(
            samples > 0,
            INVALID_VALUE,
            "the number of samples is not positive"
        );
        let known = InternalFormat::find(format).filter(|format| format.is_renderable());
        let format = known.ok_or_else(|| bad_enum("a renderable format", format))?;
        if let Object::Bound(target) = texture
            && proxied(target).is_some()
        {
            return self.define_proxy(target, 0..1, format, size, samples);
        }
        let texture = self.texture(texture)?;
        let (name, mut texture) = (texture.name(), texture.lock());
        texture.check_definable(size.len(), true)?;
        let shape = Shape::new(texture.target, format, padded(size, 1), samples)?;
        texture.levels = vec![Some(shape.allocate(self.device(), &level_name(name, 0))?)];
        texture.immutable = immutable;
        Ok(())
    }

    fn download(
        &self,
        level: &Level,
        region: Region,
        layout: (u32, u32),
        is_3d: bool,
        data: &mut dyn PointerMut,
    ) -> Result {
        ensure!(
            level.samples == 0,
            INVALID_OPERATION,
            "a multisample texture cannot be read back"
        );
        let wanted = client_format(layout, level.format)?;
        let (rows, total) = self.pack.layout(region.size, wanted, is_3d)?;
        let transfer = Transfer {
            rows,
            ..level.raw_transfer(region)
        };
        self.pack((transfer, total), data)
    }

    /// `glGetTexImage`.
    pub fn get_tex_image(
        &mut self,
        texture: Object,
        level: i32,
        layout: (u32, u32),
        data: &mut dyn PointerMut,
    ) -> Result {
        let (texture, face) = self.texture_or_face(texture)?;
        let mut texture = texture.lock();
        texture.check_level(level)?;
        let is_3d = axes(texture.target).0 == 3;
        let Ok(level) = texture.level_mut(level) else {
            return Ok(());
        };
        let region = level.whole(face);
        self.download(level, region, layout, is_3d || region.size[2] > 1, data)
    }

    /// `glGetTextureSubImage`, for an offset and a size.
    pub fn get_tex_sub_image(
        &mut self,
        name: u32,
        level: i32,
        (offset, size): ([i32; 3], [i32; 3]),
        layout: (u32, u32),
        data: &mut dyn PointerMut,
    ) -> Result {
        let texture = self.texture(Object::Named(name))?;
        let mut texture = texture.lock();
        let is_3d = axes(texture.target).0 == 3 || texture.target == TEXTURE_CUBE_MAP;
        let level = texture.level_mut(level)?;
        self.download(level, level.region(offset, size)?, layout, is_3d, data)
    }

    /// `glClearTexSubImage` with an offset and a size, or `glClearTexImage` without.
    pub fn clear_tex_image(
        &mut self,
        name: u32,
        level: i32,
        region: Option<([i32; 3], [i32; 3])>,
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result {
        let texture = self.texture(Object::Named(name))?;
        let mut texture = texture.lock();
        let level = texture.level_mut(level)?;
        level.format.check_uncompressed()?;
        let texel = converted_texel(level.format, layout, data)?;
        let (offset, size) = region.unwrap_or(([0; 3], level.image.size().map(|n| n as i32)));
        let region = level
            .region(offset, size)
            .map_err(|cause| error!(INVALID_OPERATION, "{}", cause.message))?;
        let mut value = [0; 16];
        value[..texel.len()].copy_from_slice(&texel);
        self.submit(Command::Clear(Clear {
            image: level.image.id(),
            region,
            value,
            mask: [!0; 16],
        }))
    }
}
