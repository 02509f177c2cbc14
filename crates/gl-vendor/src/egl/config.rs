//! The formats that a pbuffer can have.

use gl_stack::gl;

use super::enums::*;
use super::{Handle, Result, act, answer, attributes, display, require};
use crate::memory::{In, Out};

/// Internal formats with their bits of alpha, and of depth and stencil. Smaller ones come first,
/// which is the order that `eglChooseConfig` must keep.
const COLORS: [(u32, i32); 2] = [(gl::RGB8, 0), (gl::RGBA8, 8)];
const DEPTHS: [(Option<u32>, i32, i32); 3] = [
    (None, 0, 0),
    (Some(gl::DEPTH_COMPONENT16), 16, 0),
    (Some(gl::DEPTH24_STENCIL8), 24, 8),
];
const HANDLES: std::ops::RangeInclusive<Handle> = 1..=COLORS.len() * DEPTHS.len();

pub const MAX_SIZE: i32 = 16384;

#[derive(Clone, Copy)]
pub struct Config(Handle);

impl Config {
    pub fn new(handle: Handle) -> Result<Self> {
        require(HANDLES.contains(&handle), BAD_CONFIG).map(|()| Self(handle))
    }

    pub fn id(self) -> i32 {
        self.0 as i32
    }

    fn parts(self) -> ((u32, i32), (Option<u32>, i32, i32)) {
        let index = self.0 - 1;
        (COLORS[index / DEPTHS.len()], DEPTHS[index % DEPTHS.len()])
    }

    /// The internal formats of its colours, and of its depth and stencil.
    pub fn formats(self) -> (u32, Option<u32>) {
        let (color, depth) = self.parts();
        (color.0, depth.0)
    }

    fn attribute(self, name: i32) -> Result<i32> {
        let ((_, alpha), (_, depth, stencil)) = self.parts();
        Ok(match name {
            CONFIG_ID => self.id(),
            RED_SIZE | GREEN_SIZE | BLUE_SIZE => 8,
            ALPHA_SIZE => alpha,
            BUFFER_SIZE => 24 + alpha,
            DEPTH_SIZE => depth,
            STENCIL_SIZE => stencil,
            COLOR_BUFFER_TYPE => RGB_BUFFER,
            SURFACE_TYPE => PBUFFER_BIT,
            RENDERABLE_TYPE | CONFORMANT => OPENGL_BIT | OPENGL_ES2_BIT | OPENGL_ES3_BIT,
            MAX_PBUFFER_WIDTH | MAX_PBUFFER_HEIGHT => MAX_SIZE,
            MAX_PBUFFER_PIXELS => MAX_SIZE * MAX_SIZE,
            CONFIG_CAVEAT | NATIVE_VISUAL_TYPE | TRANSPARENT_TYPE => NONE,
            MIN_SWAP_INTERVAL | MAX_SWAP_INTERVAL => 1,
            LUMINANCE_SIZE | ALPHA_MASK_SIZE | SAMPLES | SAMPLE_BUFFERS | LEVEL => 0,
            BIND_TO_TEXTURE_RGB | BIND_TO_TEXTURE_RGBA | NATIVE_RENDERABLE | NATIVE_VISUAL_ID => 0,
            TRANSPARENT_RED_VALUE | TRANSPARENT_GREEN_VALUE | TRANSPARENT_BLUE_VALUE => 0,
            _ => return Err(BAD_ATTRIBUTE),
        })
    }

    fn satisfies(self, name: i32, wanted: i32) -> Result<bool> {
        if name == MATCH_NATIVE_PIXMAP {
            return Ok(wanted == NONE);
        }
        let own = self.attribute(name)?;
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

fn give(found: &[Handle], handles: Out<Handle>, room: i32, number: Out<i32>) -> Result {
    let length = match handles.is_null() {
        true => found.len(),
        false => found.len().min(room.max(0) as usize),
    };
    answer(number, length as i32)?;
    for (index, &handle) in found[..length].iter().enumerate() {
        handles.at(index).store(handle);
    }
    Ok(())
}

pub extern "C" fn list(display: Handle, handles: Out<Handle>, room: i32, number: Out<i32>) -> u32 {
    act(|| {
        display::with(display, |_| {
            give(&Vec::from_iter(HANDLES), handles, room, number)
        })
    })
}

/// EGL's defaults ask for a window and for OpenGL ES 1, and so would match nothing. Here an
/// attribute that is left out matches anything.
pub extern "C" fn choose(
    display: Handle,
    list: In<i32>,
    handles: Out<Handle>,
    room: i32,
    number: Out<i32>,
) -> u32 {
    act(|| {
        display::with(display, |_| Ok(()))?;
        let id = attributes(list).find(|&(name, id)| name == CONFIG_ID && id != DONT_CARE);
        let mut found = Vec::new();
        for handle in HANDLES {
            let mut fits = true;
            for (name, wanted) in attributes(list) {
                fits &= Config(handle).satisfies(name, wanted)?;
            }
            if id.map_or(fits, |(_, id)| id == Config(handle).id()) {
                found.push(handle);
            }
        }
        give(&found, handles, room, number)
    })
}

pub extern "C" fn query(display: Handle, config: Handle, name: i32, value: Out<i32>) -> u32 {
    act(|| {
        display::with(display, |_| {
            answer(value, Config::new(config)?.attribute(name)?)
        })
    })
}
