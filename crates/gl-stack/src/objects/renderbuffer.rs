//! Renderbuffers, which are kept as textures of one level.

use super::{COMPONENTS, Handle, Level, Object, Texture, unbind};
use crate::error::{bad_enum, error, one_of};
use crate::gl::*;
use crate::pixels::{InternalFormat, Shape};
use crate::{Api, Context, Result};

pub(super) fn renderbuffer_shape(
    (format, api): (u32, Api),
    [width, height]: [i32; 2],
    samples: i32,
) -> Result<Shape> {
    let fits = |own: &InternalFormat| {
        own.exists_in(api) && own.is_renderable(api) && (own.is_sized() || api != Api::Es)
    };
    let known = InternalFormat::find(format).filter(fits);
    let format = known.ok_or_else(|| bad_enum("a renderable format", format))?;
    Shape::new(RENDERBUFFER, format, [width, height, 1], samples)
}

impl Context {
    pub(super) fn renderbuffer(&self, renderbuffer: Object) -> Result<Handle<Texture>> {
        match renderbuffer {
            Object::Named(name) => self.shared.renderbuffers.get("renderbuffer", name),
            Object::Bound(RENDERBUFFER) => (self.framebuffers.renderbuffer.clone())
                .ok_or_else(|| error!(INVALID_OPERATION, "no renderbuffer is bound")),
            Object::Bound(target) => Err(bad_enum("a renderbuffer target", target)),
        }
    }

    pub(super) fn unbind_renderbuffer(&mut self, name: u32) {
        if let Some(renderbuffer) = self.shared.renderbuffers.find(name) {
            unbind(&mut self.framebuffers.renderbuffer, Some(&renderbuffer));
            self.detach(&renderbuffer);
        }
    }

    /// `glBindRenderbuffer`.
    pub fn bind_renderbuffer(&mut self, target: u32, name: u32) -> Result {
        one_of("a renderbuffer target", target, &[RENDERBUFFER])?;
        let names = &self.shared.renderbuffers;
        self.framebuffers.renderbuffer =
            names.for_binding(name, self.api == Api::Core, Texture::renderbuffer)?;
        Ok(())
    }

    /// `glRenderbufferStorageMultisample`, or with 0 samples `glRenderbufferStorage`.
    pub fn renderbuffer_storage(
        &mut self,
        renderbuffer: Object,
        samples: i32,
        format: u32,
        size: [i32; 2],
    ) -> Result {
        let renderbuffer = self.renderbuffer(renderbuffer)?;
        let name = format!("renderbuffer {}", renderbuffer.name());
        let level = renderbuffer_shape((format, self.rules), size, samples)?
            .allocate(self.device(), &name)?;
        renderbuffer.lock().set_level(0, level);
        Ok(())
    }

    /// `glGetRenderbufferParameteriv`.
    pub fn renderbuffer_parameter(&self, renderbuffer: Object, name: u32) -> Result<u32> {
        let level = self.renderbuffer(renderbuffer)?.lock().level(0).cloned();
        let read = |get: &dyn Fn(&Level) -> u32| level.as_ref().map_or(0, get);
        Ok(match name {
            RENDERBUFFER_WIDTH => read(&|level| level.size()[0]),
            RENDERBUFFER_HEIGHT => read(&|level| level.size()[1]),
            RENDERBUFFER_SAMPLES => read(&|level| level.samples),
            RENDERBUFFER_INTERNAL_FORMAT => match &level {
                Some(level) => level.format.name,
                None if self.api == Api::Es => RGBA4,
                None => RGBA,
            },
            RENDERBUFFER_RED_SIZE..=RENDERBUFFER_STENCIL_SIZE => read(&|level| {
                level
                    .format
                    .bits(COMPONENTS[(name - RENDERBUFFER_RED_SIZE) as usize])
            }),
            _ => return Err(bad_enum("a renderbuffer parameter", name)),
        })
    }
}
