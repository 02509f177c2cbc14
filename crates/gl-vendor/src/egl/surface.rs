//! Pbuffers, the only kind of surface.

use std::sync::Weak;

use gl_stack::{Surface, gl};

use super::config::{Config, MAX_SIZE};
use super::display::{self, Display};
use super::enums::*;
use super::{Handle, Result, act, answer, attributes, call, require};
use crate::memory::{In, Out};

pub struct Pbuffer {
    pub images: Surface,
    /// It is alive while a thread has this surface current.
    pub lease: Weak<()>,
    config: Config,
    colorspace: i32,
}

impl Display {
    pub fn surface(&self, surface: Handle) -> Result<&Pbuffer> {
        self.surfaces.get(&surface).ok_or(BAD_SURFACE)
    }
}

fn with_surface(display: Handle, surface: Handle, work: impl FnOnce(&Pbuffer) -> Result) -> u32 {
    act(|| display::with(display, |display| work(display.surface(surface)?)))
}

/// The size and the colour space that an attribute list asks for.
fn request(list: In<i32>) -> Result<([i32; 2], i32)> {
    let (mut size, mut colorspace) = ([0; 2], GL_COLORSPACE_LINEAR);
    for (name, value) in attributes(list) {
        match name {
            WIDTH => size[0] = value,
            HEIGHT => size[1] = value,
            TEXTURE_FORMAT | TEXTURE_TARGET => require(value == NO_TEXTURE, BAD_MATCH)?,
            GL_COLORSPACE if matches!(value, GL_COLORSPACE_LINEAR | GL_COLORSPACE_SRGB) => {
                colorspace = value
            }
            VG_COLORSPACE | VG_ALPHA_FORMAT => {}
            LARGEST_PBUFFER | MIPMAP_TEXTURE => {}
            _ => return Err(BAD_ATTRIBUTE),
        }
    }
    require(size[0].min(size[1]) >= 0, BAD_PARAMETER)?;
    require(size[0].max(size[1]) <= MAX_SIZE, BAD_ALLOC)?;
    Ok((size, colorspace))
}

pub extern "C" fn create(display: Handle, config: Handle, list: In<i32>) -> Handle {
    call(|| {
        display::with(display, |display| {
            let config = Config::new(config)?;
            let (color, depth) = config.formats();
            let (size, colorspace) = request(list)?;
            let color = match (colorspace, color) {
                (GL_COLORSPACE_SRGB, gl::RGB8) => gl::SRGB8,
                (GL_COLORSPACE_SRGB, _) => gl::SRGB8_ALPHA8,
                _ => color,
            };
            let images = Surface::new(size, color, depth).or(Err(BAD_ALLOC))?;
            let handle = display::new_handle();
            display.surfaces.insert(
                handle,
                Pbuffer {
                    images,
                    lease: Weak::new(),
                    config,
                    colorspace,
                },
            );
            Ok(handle)
        })
    })
}

/// No configuration is for windows or pixmaps.
pub extern "C" fn create_native(display: Handle, config: Handle, _: usize, _: In<i32>) -> Handle {
    call(|| display::with(display, |_| Config::new(config).and(Err(BAD_MATCH))))
}

/// Only OpenVG has such buffers.
pub extern "C" fn create_from_buffer(
    display: Handle,
    _: i32,
    _: usize,
    _: Handle,
    _: In<i32>,
) -> Handle {
    call(|| display::with(display, |_| Err(BAD_PARAMETER)))
}

/// A context that draws to it keeps its images.
pub extern "C" fn destroy(display: Handle, surface: Handle) -> u32 {
    let remove = |display: &mut Display| display.surfaces.remove(&surface).ok_or(BAD_SURFACE);
    act(|| display::with(display, remove).map(drop))
}

pub extern "C" fn query(display: Handle, surface: Handle, name: i32, value: Out<i32>) -> u32 {
    with_surface(display, surface, |surface| {
        let found = match name {
            WIDTH => surface.images.size()[0],
            HEIGHT => surface.images.size()[1],
            CONFIG_ID => surface.config.id(),
            TEXTURE_FORMAT | TEXTURE_TARGET => NO_TEXTURE,
            LARGEST_PBUFFER | MIPMAP_TEXTURE | MIPMAP_LEVEL => 0,
            HORIZONTAL_RESOLUTION | VERTICAL_RESOLUTION | PIXEL_ASPECT_RATIO => -1,
            RENDER_BUFFER => BACK_BUFFER,
            SWAP_BEHAVIOR => BUFFER_PRESERVED,
            MULTISAMPLE_RESOLVE => MULTISAMPLE_RESOLVE_DEFAULT,
            GL_COLORSPACE => surface.colorspace,
            _ => return Err(BAD_ATTRIBUTE),
        };
        answer(value, found)
    })
}

/// None of the attributes has an effect on a pbuffer that is no texture.
pub extern "C" fn set_attribute(display: Handle, surface: Handle, name: i32, _value: i32) -> u32 {
    let known = matches!(name, MIPMAP_LEVEL | MULTISAMPLE_RESOLVE | SWAP_BEHAVIOR);
    with_surface(display, surface, |_| require(known, BAD_ATTRIBUTE))
}

/// Swapping has no effect on a pbuffer.
pub extern "C" fn swap(display: Handle, surface: Handle) -> u32 {
    with_surface(display, surface, |_| Ok(()))
}

pub extern "C" fn swap_interval(display: Handle, _interval: i32) -> u32 {
    let has_context = crate::client::current().is_some();
    act(|| display::with(display, |_| require(has_context, BAD_CONTEXT)))
}

/// No configuration can be bound to a texture.
pub extern "C" fn bind_texture(display: Handle, surface: Handle, _buffer: i32) -> u32 {
    with_surface(display, surface, |_| Err(BAD_MATCH))
}

pub extern "C" fn copy_to_pixmap(display: Handle, surface: Handle, _pixmap: usize) -> u32 {
    with_surface(display, surface, |_| Err(BAD_NATIVE_PIXMAP))
}
