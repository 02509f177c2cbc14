//! The displays and their one device.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::sync::{Mutex, OnceLock};

use gl_stack::Device;

use super::context::Context;
use super::enums::*;
use super::surface::Surface;
use super::{Handle, Result, act, answer, attributes, call, require};
use crate::boundary::lock;
use crate::memory::{In, Out};
use crate::winsys::x11::{Connection, Id, NativeDisplay};
use crate::{messages, winsys};

/// An initialized display.
pub struct Display {
    pub device: &'static Device,
    /// A display with windows has both.
    pub connection: Option<Connection>,
    pub visual: Option<Id>,
    pub contexts: BTreeMap<Handle, Context>,
    pub surfaces: BTreeMap<Handle, Surface>,
    pub fences: BTreeSet<Handle>,
    pub images: BTreeSet<Handle>,
}

/// What a client has asked for a display of.
#[derive(PartialEq)]
enum Platform {
    Headless,
    /// The server that `DISPLAY` names, or no windows if there is none.
    Any,
    /// The client's connection or else that server, and a screen or else the default one.
    X11(Option<Connection>, Option<i32>),
}

/// A display's handle is the address of its slot, and so cannot be another vendor's.
struct Slot {
    platform: Platform,
    display: Mutex<Option<Display>>,
}

static SLOTS: Mutex<Vec<&'static Slot>> = Mutex::new(Vec::new());

impl Slot {
    fn handle(&'static self) -> Handle {
        std::ptr::from_ref(self).addr()
    }

    fn find(handle: Handle) -> Result<&'static Self> {
        let slots = lock(&SLOTS);
        let found = slots.iter().find(|slot| slot.handle() == handle);
        found.copied().ok_or(BAD_DISPLAY)
    }

    fn of(platform: Platform) -> &'static Self {
        let mut slots = lock(&SLOTS);
        if let Some(slot) = slots.iter().find(|slot| slot.platform == platform) {
            return slot;
        }
        let display = Mutex::new(None);
        let slot = &*Box::leak(Box::new(Self { platform, display }));
        slots.push(slot);
        slot
    }
}

fn device_handle() -> Handle {
    (&raw const SLOTS).addr()
}

/// A handle that has never been used.
pub fn new_handle() -> Handle {
    static LAST: Mutex<Handle> = Mutex::new(0);
    let mut last = lock(&LAST);
    *last += 1;
    *last
}

pub fn check(display: Handle) -> Result {
    Slot::find(display).map(drop)
}

pub fn with<R>(display: Handle, work: impl FnOnce(&mut Display) -> Result<R>) -> Result<R> {
    let mut display = lock(&Slot::find(display)?.display);
    work(display.as_mut().ok_or(NOT_INITIALIZED)?)
}

fn x11_platform(native: NativeDisplay, list: In<isize>) -> Result<Platform> {
    let mut screen = None;
    for (name, value) in attributes(list) {
        require(name == PLATFORM_X11_SCREEN_KHR as isize, BAD_ATTRIBUTE)?;
        screen = Some(value as i32);
    }
    Ok(Platform::X11(Connection::of(native), screen))
}

pub extern "C" fn for_platform(platform: i32, native: NativeDisplay, list: In<isize>) -> Handle {
    call(|| {
        let wants_none = || std::env::var("EGL_PLATFORM").is_ok_and(|name| name == "surfaceless");
        let platform = match (platform, native.address()) {
            (NONE, 0) if !wants_none() => Platform::Any,
            (NONE | PLATFORM_SURFACELESS_MESA, 0) => Platform::Headless,
            (PLATFORM_DEVICE_EXT, device) if device == device_handle() => Platform::Headless,
            (PLATFORM_X11_KHR, _) => x11_platform(native, list)?,
            _ => return Err(BAD_PARAMETER),
        };
        Ok(Slot::of(platform).handle())
    })
}

/// The connection and the visual that a platform's windows would have.
fn windows_of(platform: &Platform) -> Option<(Connection, Id)> {
    static DEFAULT: OnceLock<Connection> = OnceLock::new();
    let (own, screen) = match platform {
        Platform::Headless => return None,
        Platform::Any => (None, None),
        Platform::X11(own, screen) => (own.as_ref(), *screen),
    };
    let connection = match own.or(DEFAULT.get()) {
        Some(connection) => connection,
        None => Connection::open().map(|new| DEFAULT.get_or_init(|| new))?,
    };
    let visuals = connection.visuals(screen.unwrap_or(connection.default_screen()));
    Some((connection.clone(), visuals.first()?.visualid))
}

fn start(platform: &Platform) -> Result<Display> {
    let (connection, visual) = windows_of(platform).unzip();
    if connection.is_none() && matches!(platform, Platform::X11(..)) {
        messages::print_always("eglInitialize: there is no X server with a TrueColor screen");
        return Err(NOT_INITIALIZED);
    }
    Ok(Display {
        device: winsys::device().ok_or(NOT_INITIALIZED)?,
        connection,
        visual,
        contexts: BTreeMap::new(),
        surfaces: BTreeMap::new(),
        fences: BTreeSet::new(),
        images: BTreeSet::new(),
    })
}

pub extern "C" fn initialize(display: Handle, major: Out<i32>, minor: Out<i32>) -> u32 {
    act(|| {
        let slot = Slot::find(display)?;
        let mut display = lock(&slot.display);
        if display.is_none() {
            *display = Some(start(&slot.platform)?);
        }
        major.store(1);
        minor.store(5);
        Ok(())
    })
}

/// What is current to a thread lives on until it is released.
pub extern "C" fn terminate(display: Handle) -> u32 {
    act(|| Slot::find(display).map(|slot| *lock(&slot.display) = None))
}

fn address(text: &'static CStr) -> usize {
    text.as_ptr().expose_provenance()
}

pub extern "C" fn string(display: Handle, name: i32) -> usize {
    call(|| {
        if display == 0 && name == EXTENSIONS {
            return Ok(address(
                c"EGL_EXT_client_extensions EGL_EXT_device_base EGL_EXT_device_enumeration \
                EGL_EXT_device_query EGL_EXT_platform_base EGL_KHR_client_get_all_proc_addresses",
            ));
        }
        with(display, |_| match name {
            CLIENT_APIS => Ok(c"OpenGL OpenGL_ES"),
            VENDOR => Ok(c"nirsim"),
            VERSION => Ok(c"1.5 nirsim"),
            EXTENSIONS => Ok(c"EGL_EXT_create_context_robustness EGL_KHR_create_context \
                EGL_KHR_get_all_proc_addresses \
                EGL_KHR_gl_colorspace EGL_KHR_no_config_context EGL_KHR_surfaceless_context"),
            _ => Err(BAD_PARAMETER),
        })
        .map(address)
    })
}

pub extern "C" fn attribute(display: Handle, name: i32, value: Out<Handle>) -> u32 {
    act(|| {
        with(display, |_| require(name == DEVICE_EXT, BAD_ATTRIBUTE))?;
        answer(value, device_handle())
    })
}

pub extern "C" fn devices(room: i32, devices: Out<Handle>, number: Out<i32>) -> u32 {
    act(|| {
        require(devices.is_null() || room > 0, BAD_PARAMETER)?;
        devices.store(device_handle());
        answer(number, 1)
    })
}

/// The device has no attributes.
pub extern "C" fn device_attribute(device: Handle, _name: i32, _value: Out<isize>) -> u32 {
    act(|| require(device == device_handle(), BAD_DEVICE_EXT).and(Err(BAD_ATTRIBUTE)))
}

pub extern "C" fn device_string(device: Handle, name: i32) -> usize {
    call(|| {
        require(device == device_handle(), BAD_DEVICE_EXT)?;
        require(name == EXTENSIONS, BAD_PARAMETER)?;
        Ok(address(c""))
    })
}
