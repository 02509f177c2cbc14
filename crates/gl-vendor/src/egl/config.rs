//! The formats that a surface can have.

use super::enums::*;
use super::{Handle, Result, act, answer, attributes, display};
use crate::memory::{In, Out};
use crate::winsys::x11::Id;
use crate::winsys::{Format, MAX_SIZE};

#[derive(Clone, Copy)]
pub struct Config {
    handle: Handle,
    pub format: Format,
}

impl Config {
    fn all() -> impl Iterator<Item = Self> {
        let numbered = (1..).zip(Format::all());
        numbered.map(|(handle, format)| Self { handle, format })
    }

    pub fn new(handle: Handle) -> Result<Self> {
        let found = Self::all().find(|config| config.handle == handle);
        found.ok_or(BAD_CONFIG)
    }

    pub fn id(self) -> i32 {
        self.handle as i32
    }

    /// On a display with windows, every configuration has the screen's default visual.
    fn attribute(self, name: i32, visual: Option<Id>) -> Result<i32> {
        let format = self.format;
        Ok(match name {
            CONFIG_ID => self.id(),
            RED_SIZE | GREEN_SIZE | BLUE_SIZE => 8,
            ALPHA_SIZE => format.alpha_bits,
            BUFFER_SIZE => format.color_bits(),
            DEPTH_SIZE => format.depth_bits,
            STENCIL_SIZE => format.stencil_bits,
            SAMPLES => format.samples,
            SAMPLE_BUFFERS => format.samples.min(1),
            COLOR_BUFFER_TYPE => RGB_BUFFER,
            SURFACE_TYPE if visual.is_some() => {
                PBUFFER_BIT | WINDOW_BIT | SWAP_BEHAVIOR_PRESERVED_BIT
            }
            SURFACE_TYPE => PBUFFER_BIT,
            NATIVE_VISUAL_ID => visual.unwrap_or(0) as i32,
            NATIVE_VISUAL_TYPE => visual.map_or(NONE, |_| x11_dl::xlib::TrueColor),
            RENDERABLE_TYPE | CONFORMANT => OPENGL_BIT | OPENGL_ES2_BIT | OPENGL_ES3_BIT,
            MAX_PBUFFER_WIDTH | MAX_PBUFFER_HEIGHT => MAX_SIZE,
            MAX_PBUFFER_PIXELS => MAX_SIZE * MAX_SIZE,
            CONFIG_CAVEAT | TRANSPARENT_TYPE => NONE,
            MAX_SWAP_INTERVAL => 1,
            MIN_SWAP_INTERVAL | LUMINANCE_SIZE | ALPHA_MASK_SIZE | LEVEL => 0,
            BIND_TO_TEXTURE_RGB | BIND_TO_TEXTURE_RGBA | NATIVE_RENDERABLE => 0,
            TRANSPARENT_RED_VALUE | TRANSPARENT_GREEN_VALUE | TRANSPARENT_BLUE_VALUE => 0,
            _ => return Err(BAD_ATTRIBUTE),
        })
    }

    fn satisfies(self, name: i32, wanted: i32, visual: Option<Id>) -> Result<bool> {
        if name == MATCH_NATIVE_PIXMAP {
            return Ok(wanted == NONE);
        }
        let own = self.attribute(name, visual)?;
        Ok(match name {
            _ if wanted == DONT_CARE => true,
            BUFFER_SIZE..=STENCIL_SIZE | LUMINANCE_SIZE | ALPHA_MASK_SIZE => own >= wanted,
            SAMPLES | SAMPLE_BUFFERS => own >= wanted,
            SURFACE_TYPE | RENDERABLE_TYPE | CONFORMANT => own & wanted == wanted,
            MAX_PBUFFER_HEIGHT..=MAX_PBUFFER_WIDTH | NATIVE_VISUAL_ID | NATIVE_VISUAL_TYPE => true,
            TRANSPARENT_RED_VALUE | TRANSPARENT_GREEN_VALUE | TRANSPARENT_BLUE_VALUE => true,
            _ => own == wanted,
        })
    }
}

fn give(found: &[Config], handles: Out<Handle>, room: i32, number: Out<i32>) -> Result {
    let length = match handles.is_null() {
        true => found.len(),
        false => found.len().min(room.max(0) as usize),
    };
    answer(number, length as i32)?;
    for (index, config) in found[..length].iter().enumerate() {
        handles.at(index).store(config.handle);
    }
    Ok(())
}

pub extern "C" fn list(display: Handle, handles: Out<Handle>, room: i32, number: Out<i32>) -> u32 {
    act(|| {
        display::with(display, |_| {
            give(&Vec::from_iter(Config::all()), handles, room, number)
        })
    })
}

/// EGL's defaults ask for OpenGL ES 1, and so would match nothing. Here an
/// attribute that is left out matches anything.
pub extern "C" fn choose(
    display: Handle,
    list: In<i32>,
    handles: Out<Handle>,
    room: i32,
    number: Out<i32>,
) -> u32 {
    act(|| {
        let visual = display::with(display, |display| Ok(display.visual))?;
        let id = attributes(list).find(|&(name, id)| name == CONFIG_ID && id != DONT_CARE);
        let mut found = Vec::new();
        for config in Config::all() {
            let mut fits = true;
            for (name, wanted) in attributes(list) {
                fits &= config.satisfies(name, wanted, visual)?;
            }
            if id.map_or(fits, |(_, id)| id == config.id()) {
                found.push(config);
            }
        }
        // The order of EGL 1.5, table 3.4.
        found.sort_by_key(|config| (config.format.color_bits(), config.format.samples));
        give(&found, handles, room, number)
    })
}

pub extern "C" fn query(display: Handle, config: Handle, name: i32, value: Out<i32>) -> u32 {
    act(|| {
        display::with(display, |display| {
            answer(value, Config::new(config)?.attribute(name, display.visual)?)
        })
    })
}
