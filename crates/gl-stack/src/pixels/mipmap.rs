//! `glGenerateMipmap`.

use sim_device::Command;

use super::Shape;
use super::level::level_name;
use super::texture_image::{axes, chain};
use crate::error::{bad_enum, ensure};
use crate::gl::TEXTURE_CUBE_MAP;
use crate::objects::{ALL_FACES, Level, cube_face};
use crate::{Context, Object, Result};

impl Context {
    /// Applies `GL_GENERATE_MIPMAP` after a level of a texture or of a face has changed.
    pub(super) fn after_level_changes(&mut self, texture: Object, level: i32) -> Result {
        let whole = match texture {
            Object::Bound(face) if cube_face(face).is_some() => Object::Bound(TEXTURE_CUBE_MAP),
            _ => texture,
        };
        let is_due = self.texture(whole).is_ok_and(|texture| {
            let own = texture.lock();
            let is_whole = (own.level(level as u32)).is_some_and(|base| base.faces == ALL_FACES);
            own.generates_mipmaps && own.parameters.base_level == level as u32 && is_whole
        });
        if is_due {
            self.generate_mipmap(whole)
        } else {
            Ok(())
        }
    }

    /// `glGenerateMipmap`.
    pub fn generate_mipmap(&mut self, texture: Object) -> Result {
        let texture = self.texture(texture)?;
        let (name, mut texture) = (texture.name(), texture.lock());
        let (target, parameters) = (
            texture.target,
            texture.effective_parameters(self.api, false),
        );
        if axes(target).1 == 0 {
            return Err(bad_enum("a target with mipmaps", target));
        }
        let Some(base) = texture.level(parameters.base_level) else {
            return Ok(());
        };
        let (format, mut source) = (base.format, base.image.clone());
        let filterable = !format.is_integer() && !format.has_stencil();
        ensure!(
            filterable && base.faces == ALL_FACES,
            INVALID_OPERATION,
            "the base level cannot be filtered"
        );
        format.check_uncompressed()?;
        if source.size().contains(&0) {
            return Ok(());
        }
        for (number, size) in (parameters.base_level + 1..=parameters.max_level)
            .zip(chain(target, source.size()).skip(1))
        {
            let fits = |old: &Level| old.format == format && old.image.size() == size;
            if !texture.level(number).is_some_and(fits) {
                let shape = Shape::new(target, format, size.map(|n| n as i32), 0)?;
                let level = shape.allocate(self.device(), &level_name(name, number))?;
                texture.set_level(number, level);
            }
            let level = texture.levels[number as usize]
                .as_mut()
                .expect("it was just made");
            level.faces = ALL_FACES;
            let (from, to) = (source.id(), level.image.id());
            self.submit(Command::Shrink { from, to })?;
            source = level.image.clone();
        }
        Ok(())
    }
}
