//! `glGenerateMipmap`.

use sim_device::Command;

use super::level::level_name;
use super::texture_image::{axes, chain, wrong_target};
use super::{Shape, es};
use crate::error::ensure;
use crate::gl::TEXTURE_CUBE_MAP;
use crate::objects::{ALL_FACES, Level, cube_face};
use crate::{Api, Context, Object, Result};

impl Level {
    /// Whether it is neither compressed, nor a view that differs from its image.
    fn is_all_its_image(&self) -> bool {
        self.blocks.is_none() && self.format == self.stored && self.size() == self.image.size()
    }
}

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
        let (object, texture) = (texture, self.texture(texture)?);
        let (name, mut texture) = (texture.name(), texture.lock());
        let (target, parameters) = (
            texture.target,
            texture.effective_parameters(self.api, false),
        );
        if axes(target).1 == 0 {
            return Err(wrong_target(object, target));
        }
        let Some(base) = texture.level(parameters.base_level) else {
            ensure!(
                target != TEXTURE_CUBE_MAP,
                INVALID_OPERATION,
                "the cube has no faces"
            );
            return Ok(());
        };
        let (format, mut source) = (base.format, base.clone());
        let filterable = !format.is_integer()
            && !format.has_stencil()
            && (self.rules != Api::Es || es::has_generated_mipmaps(format));
        ensure!(
            filterable && base.faces == ALL_FACES,
            INVALID_OPERATION,
            "the base level cannot be filtered"
        );
        format.check_takes_texels()?;
        if source.size().contains(&0) {
            return Ok(());
        } else if !source.is_all_its_image() {
            source = self.staged(&source, source.window)?;
        }
        for (number, size) in (parameters.base_level + 1..=parameters.max_level)
            .zip(chain(target, source.size()).skip(1))
        {
            let fits = |old: &Level| old.format == format && old.size() == size;
            if !texture.level(number).is_some_and(fits) {
                let shape = Shape::new(target, format, size.map(|n| n as i32), 0)?;
                let level = shape.allocate(self.device(), &level_name(name, number))?;
                texture.set_level(number, level);
            }
            let level = texture.levels[number as usize]
                .as_mut()
                .expect("it was just made");
            level.faces = ALL_FACES;
            let mut shrink = |smaller: &Level| {
                let larger = std::mem::replace(&mut source, smaller.clone());
                let (from, to) = (larger.image.id(), smaller.image.id());
                self.submit(Command::Shrink { from, to })
            };
            match level.is_all_its_image() {
                true => shrink(level)?,
                false => self.write_staged((level, level.window), shrink)?,
            }
        }
        Ok(())
    }
}
