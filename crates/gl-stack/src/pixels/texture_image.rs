//! The calls that give a texture its images.

use sim_device::{Device, Region, Transfer};

use super::layout::{source_format, texel_format};
use super::level::{check_level, level_name, size_limits};
use super::{InternalFormat, Shape, es, proxied};
use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::{ALL_FACES, Level, Texture, cube_face};
use crate::{Api, Context, Object, Pointer, Result};

/// The number of a target's axes, and of those among them that shrink from level to level.
pub(crate) fn axes(target: u32) -> (usize, usize) {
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
pub(crate) fn chain(target: u32, size: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    std::iter::successors(Some(size), move |&size| {
        let mut next = size;
        next[..axes(target).1]
            .iter_mut()
            .for_each(|extent| *extent = (*extent / 2).max(1));
        (next != size).then_some(next)
    })
}

pub(super) fn is_multisample(target: u32) -> bool {
    matches!(
        target,
        TEXTURE_2D_MULTISAMPLE | TEXTURE_2D_MULTISAMPLE_ARRAY
    )
}

/// A size or offset of one to three numbers, filled up to three.
pub(super) fn padded(numbers: &[i32], rest: i32) -> [i32; 3] {
    std::array::from_fn(|axis| *numbers.get(axis).unwrap_or(&rest))
}

impl Level {
    /// Checks that a face of a cube has been given, or without one that all have.
    pub(super) fn check_faces(&self, face: Option<u32>) -> Result {
        let needed = face.map_or(ALL_FACES, |face| 1 << face);
        ensure!(
            self.faces & needed == needed,
            INVALID_OPERATION,
            "the level lacks a face of its cube"
        );
        Ok(())
    }
}

/// The error for a texture whose target does not suit a call. Where the call takes the texture's
/// name, no enumerant is wrong.
pub(crate) fn wrong_target(texture: Object, target: u32) -> crate::Error {
    match texture {
        Object::Bound(_) => bad_enum("a target for this call", target),
        Object::Named(name) => error!(INVALID_OPERATION, "texture {name} is a {}", name_of(target)),
    }
}

impl Texture {
    pub(super) fn level_mut(&mut self, number: i32, face: Option<u32>) -> Result<&mut Level> {
        let number = self.check_level(number)?;
        if let Some(face) = face {
            self.choose_face(number, face);
        }
        let level = self
            .levels
            .get_mut(number as usize)
            .and_then(Option::as_mut);
        level.ok_or_else(|| error!(INVALID_OPERATION, "the texture has no level {number}"))
    }

    pub(super) fn check_level(&self, number: i32) -> Result<u32> {
        check_level(self.target, number)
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
        self.check_definable(Object::Bound(self.target), size.len(), false)?;
        let shape = Shape::new(self.target, format, padded(size, 1), 0)?;
        let largest = size_limits(self.target)[0] >> number;
        ensure!(
            shape.size[..axes(self.target).1]
                .iter()
                .all(|&side| side <= largest),
            INVALID_VALUE,
            "level {number} cannot be larger than {largest}"
        );
        let mut new = shape.allocate(device, &level_name(name, number))?;
        if let Some(face) = face {
            let same = |old: &&Level| old.format == format && old.size() == new.size();
            new = self
                .images_of(number)
                .find(same)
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
        (texture, face): (Object, Option<u32>),
        level: i32,
        offset: &[i32],
        size: &[i32],
    ) -> Result<(&mut Level, Region)> {
        let whole_cube = self.target == TEXTURE_CUBE_MAP && face.is_none();
        if axes(self.target).0 + usize::from(whole_cube) != size.len()
            || is_multisample(self.target)
        {
            return Err(wrong_target(texture, self.target));
        }
        for &side in size {
            not_negative("size", side)?;
        }
        let level = self.level_mut(level, face)?;
        level.check_faces(face)?;
        let region = level.region(padded(offset, face.unwrap_or(0) as i32), padded(size, 1))?;
        Ok((level, region))
    }

    /// Checks that a call for this many axes may give the texture new images.
    fn check_definable(&self, texture: Object, dimensions: usize, multisample: bool) -> Result {
        if axes(self.target).0 != dimensions || is_multisample(self.target) != multisample {
            return Err(wrong_target(texture, self.target));
        }
        ensure!(
            !self.immutable,
            INVALID_OPERATION,
            "the texture is immutable"
        );
        Ok(())
    }
}

fn check_storage(texture: u32, levels: i32, size: &[i32]) -> Result {
    ensure!(
        levels > 0 && size.iter().all(|&n| n > 0),
        INVALID_VALUE,
        "the size and the levels must be positive"
    );
    ensure!(
        texture != 0,
        INVALID_OPERATION,
        "a default texture cannot be immutable"
    );
    Ok(())
}

impl Context {
    fn upload(
        &self,
        (level, region): (&Level, Region),
        layout: (u32, u32),
        is_3d: bool,
        data: &dyn Pointer,
    ) -> Result {
        let given = source_format(layout, level.format)?;
        let (rows, total) = self.unpack.layout(region.size, given, is_3d)?;
        if data.bytes(0).is_none() && self.bound_buffer(PIXEL_UNPACK_BUFFER).is_none() {
            return Ok(());
        }
        self.write_texels((level, region), |level, region| {
            let transfer = Transfer {
                rows,
                ..level.raw_transfer(region)
            };
            // Only a float format could hold a depth that is not clamped.
            let needs_clamp = level.format.component_type(DEPTH_COMPONENT) == FLOAT;
            if !needs_clamp && !self.adjusts(layout) {
                return self.unpack((transfer, total), layout.1, data);
            }
            let texels = self.unpack_adjusted((region.size, is_3d), (layout, given), data)?;
            texels.map_or(Ok(()), |own| self.write_wide(&transfer, layout.0, &own))
        })
    }

    fn check_upload(&self, format: InternalFormat, layout: (u32, u32)) -> Result {
        source_format(layout, format)?;
        format.check_takes_texels()?;
        match self.rules {
            Api::Es => es::check_upload(format, layout),
            _ => Ok(()),
        }
    }

    /// An internal format that this context has.
    pub(crate) fn known_format(&self, name: u32) -> Option<InternalFormat> {
        InternalFormat::find(name).filter(|format| format.exists_in(self.rules))
    }

    /// The same, for a call that takes no unsized one.
    pub(crate) fn sized_format(&self, name: u32) -> Result<InternalFormat> {
        let format = self.known_format(name).filter(|format| format.is_sized());
        format.ok_or_else(|| bad_enum("a sized format", name))
    }

    /// The format that a level gets from pixels of a type.
    pub(super) fn internal_format(&self, name: u32, ty: u32) -> Result<InternalFormat> {
        let unknown = || error!(INVALID_VALUE, "{} is not an internal format", name_of(name));
        let format = self.known_format(name).ok_or_else(unknown)?;
        Ok(match self.api {
            Api::Es => es::with_precision(format, ty),
            _ => format,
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
        texture.set_faces(number, new);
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
        self.check_upload(format, layout)?;
        self.define_level(target, level, format, size, |context, new, region| {
            context.upload((new, region), layout, size.len() == 3, data)
        })?;
        self.after_level_changes(Object::Bound(target), level)
    }

    /// The same, if the picture has a border of one texel. The border is dropped, as in Mesa.
    pub fn tex_image_with_border(
        &mut self,
        (target, level): (u32, i32),
        format: u32,
        size: &[i32],
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result {
        let axes = self.bordered_axes(target)?;
        let mut inner = size.to_vec();
        (inner.iter_mut().take(axes)).for_each(|side| *side = side.saturating_sub(2));
        let store = self.unpack;
        self.unpack = store.within_border(size, axes);
        let result = self.tex_image(target, level, format, &inner, layout, data);
        self.unpack = store;
        result
    }

    /// The axes along which a target's levels can have a border.
    pub fn bordered_axes(&self, target: u32) -> Result<usize> {
        let axes = match cube_face(target) {
            Some(_) => 2,
            None => axes(proxied(target).unwrap_or(target)).1,
        };
        ensure!(
            self.rules == Api::Compatibility && axes > 0,
            INVALID_VALUE,
            "the texture cannot have a border"
        );
        Ok(axes)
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
        if let Err(
            cause @ crate::Error {
                code: INVALID_ENUM, ..
            },
        ) = texel_format(layout)
        {
            return Err(cause);
        }
        let (own, region) = locked.sub_image((texture, face), level, offset, size)?;
        self.check_upload(own.format, layout)?;
        self.upload((own, region), layout, size.len() == 3, data)?;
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
            return self.define_proxy(target, 0..levels, self.sized_format(format)?, size, 0);
        }
        let (object, handle) = (texture, self.texture(texture)?);
        let (name, mut texture) = (handle.name(), handle.lock());
        let (target, format) = (texture.target, self.sized_format(format)?);
        texture.check_definable(object, size.len(), false)?;
        check_storage(name, levels, size)?;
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
        texture.odd_faces.clear();
        Ok(())
    }

    /// `glTexImage*DMultisample`, or if `immutable`, `glTexStorage*DMultisample`.
    pub fn tex_multisample(
        &mut self,
        texture: Object,
        (samples, fixed_locations): (i32, bool),
        format: u32,
        size: &[i32],
        immutable: bool,
    ) -> Result {
        ensure!(
            samples > 0,
            INVALID_VALUE,
            "the number of samples is not positive"
        );
        let fits =
            |own: &InternalFormat| own.is_renderable(self.rules) && (own.is_sized() || !immutable);
        let known = self.known_format(format).filter(fits);
        let format = known.ok_or_else(|| bad_enum("a renderable format", format))?;
        if let Object::Bound(target) = texture
            && proxied(target).is_some()
        {
            return self.define_proxy(target, 0..1, format, size, samples);
        }
        let (object, handle) = (texture, self.texture(texture)?);
        let (name, mut texture) = (handle.name(), handle.lock());
        texture.check_definable(object, size.len(), true)?;
        if immutable {
            check_storage(name, 1, size)?;
        }
        let shape = Shape::new(texture.target, format, padded(size, 1), samples)?;
        texture.levels = vec![Some(shape.allocate(self.device(), &level_name(name, 0))?)];
        (texture.immutable, texture.fixed_locations) = (immutable, fixed_locations);
        Ok(())
    }
}
