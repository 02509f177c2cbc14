//! Framebuffer configurations, and the visuals that stand for them.

use std::cmp::Reverse;
use std::sync::LazyLock;

use x11_dl::xlib::XVisualInfo;

use super::enums::*;
use super::{Error, Handle, Opcode, Result, answer, attributes, call};
use crate::memory::{In, Out};
use crate::winsys::x11::{self, Connection, NativeDisplay};
use crate::winsys::{Format, MAX_SIZE};

/// The most screens that an X server has.
const SCREENS: usize = 16;

/// Format N has the screen's visual N. A server may have few, so the most useful come first.
static FORMATS: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (is_srgb, is_double_buffered) in
        [(false, true), (false, false), (true, true), (true, false)]
    {
        all.extend(Format::all().map(|plain| Format {
            is_srgb,
            is_double_buffered,
            ..plain
        }));
    }
    all.sort_by_key(|own| Reverse((!own.is_srgb, own.depth_bits, own.alpha_bits, -own.samples)));
    all
});

/// The address of each byte is the handle of one format on one screen.
static HANDLES: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; SCREENS * FORMATS.len()]);

#[derive(Clone, Copy)]
pub struct Config {
    pub screen: i32,
    index: usize,
}

impl Config {
    pub fn new(handle: Handle) -> Result<Self> {
        let number = handle.wrapping_sub(HANDLES.as_ptr().addr());
        HANDLES.get(number).ok_or(Error::Config)?;
        Ok(Self {
            screen: (number / FORMATS.len()) as i32,
            index: number % FORMATS.len(),
        })
    }

    pub fn of_visual(connection: &Connection, visual: In<XVisualInfo>) -> Option<Self> {
        let XVisualInfo {
            screen, visualid, ..
        } = visual.get(0)?;
        let visuals = connection.visuals(screen);
        let position = visuals.iter().position(|own| own.visualid == visualid);
        // Any other visual, such as one with alpha, can show our pictures too.
        let index = position.unwrap_or(0) % FORMATS.len();
        Some(Self { screen, index })
    }

    /// All of a screen, which has none unless it has a visual.
    fn all(screen: i32, visuals: &[XVisualInfo]) -> impl Iterator<Item = Self> + use<> {
        let is_usable = !visuals.is_empty() && (screen as usize) < SCREENS;
        (0..FORMATS.len() * usize::from(is_usable)).map(move |index| Self { screen, index })
    }

    fn handle(self) -> Handle {
        HANDLES.as_ptr().addr() + self.screen as usize * FORMATS.len() + self.index
    }

    pub fn id(self) -> i32 {
        self.index as i32 + 1
    }

    pub fn format(self) -> Format {
        FORMATS[self.index]
    }

    pub fn visual(self, visuals: &[XVisualInfo]) -> Option<XVisualInfo> {
        Some(visuals[self.index.checked_rem(visuals.len())?])
    }

    fn attribute(self, name: i32, visuals: &[XVisualInfo]) -> Option<i32> {
        let format = self.format();
        Some(match name {
            FBCONFIG_ID => self.id(),
            VISUAL_ID => self.visual(visuals)?.visualid as i32,
            SCREEN => self.screen,
            RED_SIZE | GREEN_SIZE | BLUE_SIZE => 8,
            ALPHA_SIZE => format.alpha_bits,
            BUFFER_SIZE => format.color_bits(),
            DEPTH_SIZE => format.depth_bits,
            STENCIL_SIZE => format.stencil_bits,
            SAMPLES => format.samples,
            SAMPLE_BUFFERS => format.samples.min(1),
            DOUBLEBUFFER => format.is_double_buffered.into(),
            FRAMEBUFFER_SRGB_CAPABLE_ARB => format.is_srgb.into(),
            USE_GL | RGBA | X_RENDERABLE => 1,
            RENDER_TYPE => RGBA_BIT,
            DRAWABLE_TYPE => WINDOW_BIT | PIXMAP_BIT | PBUFFER_BIT,
            X_VISUAL_TYPE => TRUE_COLOR,
            CONFIG_CAVEAT | TRANSPARENT_TYPE => NONE,
            MAX_PBUFFER_WIDTH | MAX_PBUFFER_HEIGHT => MAX_SIZE,
            MAX_PBUFFER_PIXELS => MAX_SIZE * MAX_SIZE,
            LEVEL | STEREO | AUX_BUFFERS => 0,
            ACCUM_RED_SIZE..=ACCUM_ALPHA_SIZE => gl_stack::ACCUMULATION_BITS as i32,
            TRANSPARENT_INDEX_VALUE..=TRANSPARENT_ALPHA_VALUE => 0,
            _ => return None,
        })
    }

    /// GLX 1.4, table 3.4. An attribute of an extension that we lack has the value 0.
    fn satisfies(self, (name, wanted): (i32, i32), visuals: &[XVisualInfo]) -> bool {
        let own = self.attribute(name, visuals).unwrap_or(0);
        match name {
            _ if wanted == DONT_CARE => true,
            BUFFER_SIZE | AUX_BUFFERS..=ACCUM_ALPHA_SIZE | SAMPLES | SAMPLE_BUFFERS => {
                own >= wanted
            }
            DRAWABLE_TYPE | RENDER_TYPE => own & wanted == wanted,
            MAX_PBUFFER_WIDTH..=MAX_PBUFFER_PIXELS | VISUAL_ID => true,
            TRANSPARENT_INDEX_VALUE..=TRANSPARENT_ALPHA_VALUE => true,
            _ => own == wanted,
        }
    }
}

/// The configurations that satisfy a request, in the order of GLX 1.4, table 3.4.
fn matching(screen: i32, visuals: &[XVisualInfo], request: &[(i32, i32)]) -> Vec<Config> {
    let id = request
        .iter()
        .find(|&&(name, id)| name == FBCONFIG_ID && id != DONT_CARE);
    let request = id.map_or(request, std::slice::from_ref);
    let fits = |config: &Config| request.iter().all(|&pair| config.satisfies(pair, visuals));
    let mut found: Vec<Config> = Config::all(screen, visuals).filter(fits).collect();
    found.sort_by_key(|config| {
        let own = config.format();
        let depth = (own.depth_bits > 0, -own.depth_bits);
        (own.alpha_bits, own.is_double_buffered, own.samples, depth)
    });
    found
}

fn give(found: impl IntoIterator<Item = Config>, number: Out<i32>) -> Result<*mut Handle> {
    let handles: Vec<Handle> = found.into_iter().map(Config::handle).collect();
    number.store(handles.len() as i32);
    Ok(x11::allocate(&handles))
}

pub extern "C" fn list(display: NativeDisplay, screen: i32, number: Out<i32>) -> *mut Handle {
    call(display, Opcode::GetFbConfigs, |connection| {
        give(Config::all(screen, &connection.visuals(screen)), number)
    })
}

pub extern "C" fn choose(
    display: NativeDisplay,
    screen: i32,
    list: In<i32>,
    number: Out<i32>,
) -> *mut Handle {
    call(display, Opcode::GetFbConfigs, |connection| {
        let (request, visuals) = (Vec::from_iter(attributes(list)), connection.visuals(screen));
        give(matching(screen, &visuals, &request), number)
    })
}

/// The attributes of `glXChooseVisual`, where a boolean has no value, and is false if left out.
fn visual_request(list: In<i32>) -> Vec<(i32, i32)> {
    let mut words = (0..).map_while(|index| list.get(index));
    let mut request = Vec::new();
    while let Some(name) = words.next().filter(|&name| name != 0) {
        let value = match name {
            USE_GL | RGBA | DOUBLEBUFFER | STEREO => Some(1),
            _ => words.next(),
        };
        request.extend(value.map(|value| (name, value)));
    }
    for name in [RGBA, DOUBLEBUFFER] {
        if !request.contains(&(name, 1)) {
            request.push((name, 0));
        }
    }
    request
}

pub extern "C" fn choose_visual(
    display: NativeDisplay,
    screen: i32,
    list: In<i32>,
) -> *mut XVisualInfo {
    call(display, Opcode::GetVisualConfigs, |connection| {
        let visuals = connection.visuals(screen);
        let found = matching(screen, &visuals, &visual_request(list));
        let visual = found.iter().find_map(|config| visuals.get(config.index));
        Ok(x11::allocate(visual.copied().as_slice()))
    })
}

pub extern "C" fn visual(display: NativeDisplay, config: Handle) -> *mut XVisualInfo {
    call(display, Opcode::GetFbConfigs, |connection| {
        let config = Config::new(config)?;
        let visual = config.visual(&connection.visuals(config.screen));
        Ok(x11::allocate(visual.as_slice()))
    })
}

pub extern "C" fn query(display: NativeDisplay, config: Handle, name: i32, value: Out<i32>) -> i32 {
    call(display, Opcode::GetFbConfigs, |connection| {
        let config = Config::new(config)?;
        let visuals = connection.visuals(config.screen);
        Ok(answer(value, config.attribute(name, &visuals)))
    })
}

pub extern "C" fn query_visual(
    display: NativeDisplay,
    visual: In<XVisualInfo>,
    name: i32,
    value: Out<i32>,
) -> i32 {
    call(display, Opcode::GetVisualConfigs, |connection| {
        let Some(config) = Config::of_visual(connection, visual) else {
            return Ok(BAD_VISUAL);
        };
        let visuals = connection.visuals(config.screen);
        Ok(answer(value, config.attribute(name, &visuals)))
    })
}
