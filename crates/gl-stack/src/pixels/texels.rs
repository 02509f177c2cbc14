//! The calls that read a texture's texels back, and that clear them.

use sim_device::{Clear, Command, Region, Transfer};

use super::layout::{client_format, converted_texel, readable, texel_format};
use super::texture_image::{axes, is_multisample, wrong_target};
use crate::error::{ensure, error};
use crate::gl::*;
use crate::objects::Level;
use crate::{Context, Object, Pointer, PointerMut, Result};

impl Context {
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
        let wanted = client_format(readable(layout)?, level.format)?;
        let (rows, total) = self.pack.layout(region.size, wanted, is_3d)?;
        let (level, region) = self.readable(level, region)?;
        let transfer = Transfer {
            rows,
            ..level.raw_transfer(region)
        };
        self.pack((transfer, total), layout.1, data)
    }

    /// `glGetTexImage`.
    pub fn get_tex_image(
        &mut self,
        texture: Object,
        level: i32,
        layout: (u32, u32),
        data: &mut dyn PointerMut,
    ) -> Result {
        let (object, (texture, face)) = (texture, self.texture_or_face(texture)?);
        let mut texture = texture.lock();
        if is_multisample(texture.target) || texture.target == TEXTURE_BUFFER {
            return Err(wrong_target(object, texture.target));
        }
        texture.check_level(level)?;
        texel_format(layout)?;
        let is_3d = axes(texture.target).0 == 3;
        let Ok(level) = texture.level_mut(level, face) else {
            return Ok(());
        };
        if face.is_none() {
            level.check_faces(None)?;
        }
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
        let level = texture.level_mut(level, None)?;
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
        let level = texture.level_mut(level, None)?;
        ensure!(
            !level.format.is_compressed(),
            INVALID_OPERATION,
            "a compressed texture cannot be cleared"
        );
        let texel = converted_texel(level.format, layout, data)?;
        let (offset, size) = region.unwrap_or(([0; 3], level.size().map(|n| n as i32)));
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
