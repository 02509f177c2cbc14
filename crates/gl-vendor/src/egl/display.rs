//! The display and its device.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::sync::Mutex;

use driver::{Compiler, Options};

use super::context::Context;
use super::enums::*;
use super::surface::Pbuffer;
use super::{Handle, Result, act, answer, call, require};
use crate::boundary::lock;
use crate::memory::{In, Out};
use crate::messages;

/// An initialized display.
pub struct Display {
    pub compiler: Compiler,
    pub contexts: BTreeMap<Handle, Context>,
    pub surfaces: BTreeMap<Handle, Pbuffer>,
    pub fences: BTreeSet<Handle>,
    pub images: BTreeSet<Handle>,
}

static DISPLAY: Mutex<Option<Display>> = Mutex::new(None);

/// The handle of both the display and the device. An address cannot be another vendor's handle.
fn own_handle() -> Handle {
    (&raw const DISPLAY).addr()
}

/// A handle that has never been used.
pub fn new_handle() -> Handle {
    static LAST: Mutex<Handle> = Mutex::new(0);
    let mut last = lock(&LAST);
    *last += 1;
    *last
}

pub fn check(display: Handle) -> Result {
    require(display == own_handle(), BAD_DISPLAY)
}

pub fn with<R>(display: Handle, work: impl FnOnce(&mut Display) -> Result<R>) -> Result<R> {
    check(display)?;
    work(lock(&DISPLAY).as_mut().ok_or(NOT_INITIALIZED)?)
}

pub extern "C" fn for_platform(platform: i32, native: Handle, _attributes: In<isize>) -> Handle {
    call(|| match platform {
        NONE | PLATFORM_SURFACELESS_MESA if native == 0 => Ok(own_handle()),
        PLATFORM_DEVICE_EXT if native == own_handle() => Ok(own_handle()),
        _ => Err(BAD_PARAMETER),
    })
}

fn start() -> Result<Display> {
    messages::start_logging();
    let options = Options::from_env(|path| std::fs::read(path)).map_err(|cause| {
        messages::print_always(&cause.to_string());
        NOT_INITIALIZED
    })?;
    Ok(Display {
        compiler: Compiler::new(options),
        contexts: BTreeMap::new(),
        surfaces: BTreeMap::new(),
        fences: BTreeSet::new(),
        images: BTreeSet::new(),
    })
}

pub extern "C" fn initialize(display: Handle, major: Out<i32>, minor: Out<i32>) -> u32 {
    act(|| {
        check(display)?;
        let mut display = lock(&DISPLAY);
        if display.is_none() {
            *display = Some(start()?);
        }
        major.store(1);
        minor.store(5);
        Ok(())
    })
}

/// What is current to a thread lives on until it is released.
pub extern "C" fn terminate(display: Handle) -> u32 {
    act(|| check(display).map(|()| *lock(&DISPLAY) = None))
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
            EXTENSIONS => Ok(c"EGL_KHR_create_context EGL_KHR_get_all_proc_addresses \
                EGL_KHR_gl_colorspace EGL_KHR_no_config_context EGL_KHR_surfaceless_context"),
            _ => Err(BAD_PARAMETER),
        })
        .map(address)
    })
}

pub extern "C" fn attribute(display: Handle, name: i32, value: Out<Handle>) -> u32 {
    act(|| {
        with(display, |_| require(name == DEVICE_EXT, BAD_ATTRIBUTE))?;
        answer(value, own_handle())
    })
}

pub extern "C" fn devices(room: i32, devices: Out<Handle>, number: Out<i32>) -> u32 {
    act(|| {
        require(devices.is_null() || room > 0, BAD_PARAMETER)?;
        devices.store(own_handle());
        answer(number, 1)
    })
}

/// The device has no attributes.
pub extern "C" fn device_attribute(device: Handle, _name: i32, _value: Out<isize>) -> u32 {
    act(|| require(device == own_handle(), BAD_DEVICE_EXT).and(Err(BAD_ATTRIBUTE)))
}

pub extern "C" fn device_string(device: Handle, name: i32) -> usize {
    call(|| {
        require(device == own_handle(), BAD_DEVICE_EXT)?;
        require(name == EXTENSIONS, BAD_PARAMETER)?;
        Ok(address(c""))
    })
}
