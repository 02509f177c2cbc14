//! EGL images. GL can use one only through an extension such as `OES_EGL_image`, which is not
//! advertised, so an image is a handle whose source was checked.

use gl_stack::Object::Named;
use gl_stack::{Context, gl};

use super::enums::*;
use super::{Handle, Result, act, attributes, call, display, require};
use crate::boundary::lock;
use crate::memory::In;

fn check_source(context: &Context, kind: i32, name: u32, list: In<isize>) -> Result {
    let (mut level, mut slice) = (0, 0);
    for (attribute, value) in attributes(list) {
        match attribute as i32 {
            GL_TEXTURE_LEVEL => level = value as i32,
            GL_TEXTURE_ZOFFSET if kind == GL_TEXTURE_3D => slice = value as u32,
            GL_TEXTURE_ZOFFSET | IMAGE_PRESERVED => {}
            _ => return Err(BAD_PARAMETER),
        }
    }
    let target = match kind {
        GL_RENDERBUFFER => {
            let samples = context.renderbuffer_parameter(Named(name), gl::RENDERBUFFER_SAMPLES);
            return require(samples == Ok(0), BAD_PARAMETER);
        }
        GL_TEXTURE_2D => gl::TEXTURE_2D,
        GL_TEXTURE_3D => gl::TEXTURE_3D,
        GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z => gl::TEXTURE_CUBE_MAP,
        _ => return Err(BAD_PARAMETER),
    };
    let own = context.tex_parameter(Named(name), gl::TEXTURE_TARGET);
    require(own == Ok(target.into()), BAD_PARAMETER)?;
    let depth = context
        .tex_level_parameter(Named(name), level, gl::TEXTURE_DEPTH)
        .or(Err(BAD_MATCH))?;
    require(depth > 0 || level == 0, BAD_MATCH)?;
    require(slice < depth, BAD_PARAMETER)
}

pub extern "C" fn create(
    display: Handle,
    context: Handle,
    kind: i32,
    name: usize,
    list: In<isize>,
) -> Handle {
    call(|| {
        display::with(display, |display| {
            check_source(
                &lock(&display.context(context)?.client),
                kind,
                name as u32,
                list,
            )?;
            let handle = display::new_handle();
            display.images.insert(handle);
            Ok(handle)
        })
    })
}

pub extern "C" fn destroy(display: Handle, image: Handle) -> u32 {
    act(|| {
        display::with(display, |display| {
            require(display.images.remove(&image), BAD_PARAMETER)
        })
    })
}
