//! Pbuffers and windows.

use super::config::Config;
use super::display::{self, Display};
use super::enums::*;
use super::{Handle, Result, act, answer, attributes, call, require};
use crate::boundary::lock;
use crate::memory::{In, Out};
use crate::winsys::x11::{Id, Window};
use crate::winsys::{self, Drawable, Format, MAX_SIZE, SharedDrawable};

pub struct Surface {
    pub drawable: SharedDrawable,
    config: Config,
}

impl Display {
    pub fn surface(&self, surface: Handle) -> Result<&Surface> {
        self.surfaces.get(&surface).ok_or(BAD_SURFACE)
    }

    fn add_surface(&mut self, config: Config, drawable: Option<SharedDrawable>) -> Result<Handle> {
        let (drawable, handle) = (drawable.ok_or(BAD_ALLOC)?, display::new_handle());
        self.surfaces.insert(handle, Surface { drawable, config });
        Ok(handle)
    }

    fn create_window(
        &mut self,
        config: Handle,
        id: Id,
        list: impl Iterator<Item = (i32, i32)>,
    ) -> Result<Handle> {
        let config = Config::new(config)?;
        let connection = self.connection.as_ref().ok_or(BAD_MATCH)?;
        let mut format = config.format;
        format.is_double_buffered = true;
        for (name, value) in list {
            match (name, value) {
                (RENDER_BUFFER, BACK_BUFFER) => {}
                (RENDER_BUFFER, SINGLE_BUFFER) => format.is_double_buffered = false,
                _ => set_common_attribute(&mut format, name, value)?,
            }
        }
        let window = Window::find(connection, id).ok_or(BAD_NATIVE_WINDOW)?;
        let has_it = |other: &Surface| lock(&other.drawable).window.as_ref() == Some(&window);
        require(!self.surfaces.values().any(has_it), BAD_ALLOC)?;
        self.add_surface(config, Drawable::for_window(format, window))
    }
}

fn with_surface(display: Handle, surface: Handle, work: impl FnOnce(&Surface) -> Result) -> u32 {
    act(|| display::with(display, |display| work(display.surface(surface)?)))
}

/// The attributes that both kinds of surface take.
fn set_common_attribute(format: &mut Format, name: i32, value: i32) -> Result {
    match (name, value) {
        (GL_COLORSPACE, GL_COLORSPACE_LINEAR) => format.is_srgb = false,
        (GL_COLORSPACE, GL_COLORSPACE_SRGB) => format.is_srgb = true,
        (VG_COLORSPACE | VG_ALPHA_FORMAT, _) => {}
        _ => return Err(BAD_ATTRIBUTE),
    }
    Ok(())
}

pub extern "C" fn create_pbuffer(display: Handle, config: Handle, list: In<i32>) -> Handle {
    let create = |display: &mut Display| {
        let config = Config::new(config)?;
        let (mut size, mut format) = ([0; 2], config.format);
        for (name, value) in attributes(list) {
            match name {
                WIDTH => size[0] = value,
                HEIGHT => size[1] = value,
                TEXTURE_FORMAT | TEXTURE_TARGET => require(value == NO_TEXTURE, BAD_MATCH)?,
                LARGEST_PBUFFER | MIPMAP_TEXTURE => {}
                _ => set_common_attribute(&mut format, name, value)?,
            }
        }
        require(size[0].min(size[1]) >= 0, BAD_PARAMETER)?;
        require(size[0].max(size[1]) <= MAX_SIZE, BAD_ALLOC)?;
        display.add_surface(config, Drawable::pbuffer(format, size))
    };
    call(|| display::with(display, create))
}

pub extern "C" fn create_window(display: Handle, config: Handle, id: Id, list: In<i32>) -> Handle {
    let create = |display: &mut Display| display.create_window(config, id, attributes(list));
    call(|| display::with(display, create))
}

/// EGL 1.5 and its extension take a pointer to the window, and differ in the type of attributes.
pub extern "C" fn create_platform_window<T: Copy + PartialEq + From<i16> + TryInto<i32>>(
    display: Handle,
    config: Handle,
    id: In<Id>,
    list: In<T>,
) -> Handle {
    let narrow = |word: T| word.try_into().unwrap_or(NONE);
    let list = attributes(list).map(|(name, value)| (narrow(name), narrow(value)));
    let create = |display: &mut Display| {
        display.create_window(config, id.get(0).ok_or(BAD_NATIVE_WINDOW)?, list)
    };
    call(|| display::with(display, create))
}

/// No configuration is for pixmaps.
pub extern "C" fn create_pixmap(display: Handle, config: Handle, _: usize, _: In<i32>) -> Handle {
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
        let drawable = lock(&surface.drawable);
        let is_single = drawable.window.is_some() && !drawable.format.is_double_buffered;
        let found = match name {
            WIDTH => drawable.size()[0],
            HEIGHT => drawable.size()[1],
            CONFIG_ID => surface.config.id(),
            TEXTURE_FORMAT | TEXTURE_TARGET => NO_TEXTURE,
            LARGEST_PBUFFER | MIPMAP_TEXTURE | MIPMAP_LEVEL => 0,
            HORIZONTAL_RESOLUTION | VERTICAL_RESOLUTION | PIXEL_ASPECT_RATIO => -1,
            RENDER_BUFFER if is_single => SINGLE_BUFFER,
            RENDER_BUFFER => BACK_BUFFER,
            SWAP_BEHAVIOR => BUFFER_PRESERVED,
            MULTISAMPLE_RESOLVE => MULTISAMPLE_RESOLVE_DEFAULT,
            GL_COLORSPACE if drawable.format.is_srgb => GL_COLORSPACE_SRGB,
            GL_COLORSPACE => GL_COLORSPACE_LINEAR,
            _ => return Err(BAD_ATTRIBUTE),
        };
        answer(value, found)
    })
}

/// None of the attributes has an effect: no surface is a texture, and a swap preserves the colours.
pub extern "C" fn set_attribute(display: Handle, surface: Handle, name: i32, _value: i32) -> u32 {
    let known = matches!(name, MIPMAP_LEVEL | MULTISAMPLE_RESOLVE | SWAP_BEHAVIOR);
    with_surface(display, surface, |_| require(known, BAD_ATTRIBUTE))
}

pub extern "C" fn swap(display: Handle, surface: Handle) -> u32 {
    with_surface(display, surface, |surface| {
        require(winsys::swap(&surface.drawable), BAD_NATIVE_WINDOW)
    })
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
