//! EGL 1.5 with one device, pbuffers and X11 windows, and libglvnd's way into it.

mod config;
mod context;
mod dispatch;
mod display;
mod fence;
mod image;
mod surface;

#[allow(dead_code, non_upper_case_globals)]
pub mod enums {
    include!(concat!(env!("OUT_DIR"), "/egl.rs"));
    pub const DONT_CARE: i32 = -1;
}

use std::cell::Cell;

use crate::boundary::guard;
use crate::memory::{In, Out};
use crate::winsys::x11::NativeDisplay;
use dispatch::{EXPORTS, Exports};
use enums::*;

/// A display, device, configuration, context or surface. Each is a number, and 0 is none.
type Handle = usize;

/// The error is what `eglGetError` gives.
type Result<T = ()> = std::result::Result<T, i32>;

thread_local!(static ERROR: Cell<i32> = const { Cell::new(SUCCESS) });

/// Runs the body of an EGL call, which gives zero if it fails.
fn call<R: Default>(body: impl FnOnce() -> Result<R>) -> R {
    let result = guard(body).unwrap_or(Err(BAD_ALLOC));
    ERROR.set(*result.as_ref().err().unwrap_or(&SUCCESS));
    result.unwrap_or_default()
}

/// The same for a call that gives an `EGLBoolean`.
fn act(body: impl FnOnce() -> Result) -> u32 {
    call(|| body().map(|()| 1))
}

fn require(condition: bool, error: i32) -> Result {
    condition.then_some(()).ok_or(error)
}

/// The names and values of an attribute list.
fn attributes<T: Copy + PartialEq + From<i16>>(list: In<T>) -> impl Iterator<Item = (T, T)> {
    crate::winsys::attributes(list, T::from(NONE as i16))
}

fn answer<T>(place: Out<T>, value: T) -> Result {
    place.store(value);
    require(!place.is_null(), BAD_PARAMETER)
}

extern "C" fn get_error() -> i32 {
    ERROR.replace(SUCCESS)
}

fn egl_function(name: &str) -> *const () {
    match name {
        "eglBindTexImage" | "eglReleaseTexImage" => surface::bind_texture as _,
        "eglChooseConfig" => config::choose as _,
        "eglCopyBuffers" => surface::copy_to_pixmap as _,
        "eglClientWaitSync" => fence::client_wait as _,
        "eglCreateSync" => fence::create as _,
        "eglDestroySync" => fence::destroy as _,
        "eglGetSyncAttrib" => fence::query as _,
        "eglWaitSync" => fence::wait as _,
        "eglCreateImage" => image::create as _,
        "eglDestroyImage" => image::destroy as _,
        "eglCreateContext" => context::create as _,
        "eglCreatePbufferFromClientBuffer" => surface::create_from_buffer as _,
        "eglCreatePbufferSurface" => surface::create_pbuffer as _,
        "eglCreatePixmapSurface"
        | "eglCreatePlatformPixmapSurface"
        | "eglCreatePlatformPixmapSurfaceEXT" => surface::create_pixmap as _,
        "eglCreateWindowSurface" => surface::create_window as _,
        "eglCreatePlatformWindowSurface" => surface::create_platform_window::<isize> as _,
        "eglCreatePlatformWindowSurfaceEXT" => surface::create_platform_window::<i32> as _,
        "eglDestroyContext" => context::destroy as _,
        "eglDestroySurface" => surface::destroy as _,
        "eglGetConfigAttrib" => config::query as _,
        "eglGetConfigs" => config::list as _,
        "eglGetError" => get_error as _,
        "eglInitialize" => display::initialize as _,
        "eglMakeCurrent" => context::make_current as _,
        "eglQueryContext" => context::query as _,
        "eglQueryDeviceAttribEXT" => display::device_attribute as _,
        "eglQueryDeviceStringEXT" => display::device_string as _,
        "eglQueryDevicesEXT" => display::devices as _,
        "eglQueryDisplayAttribEXT" => display::attribute as _,
        "eglQueryString" => display::string as _,
        "eglQuerySurface" => surface::query as _,
        "eglReleaseThread" => context::release_thread as _,
        "eglSurfaceAttrib" => surface::set_attribute as _,
        "eglSwapBuffers" => surface::swap as _,
        "eglSwapInterval" => surface::swap_interval as _,
        "eglTerminate" => display::terminate as _,
        "eglWaitClient" | "eglWaitGL" | "eglWaitNative" => context::wait as _,
        _ => std::ptr::null(),
    }
}

extern "C" fn address_of(name: In<u8>) -> usize {
    crate::table::address_of(name, egl_function)
}

extern "C" fn supports_api(api: i32) -> u32 {
    matches!(api, OPENGL_API | OPENGL_ES_API).into()
}

/// libglvnd asks for only one string, the platforms.
extern "C" fn vendor_string(name: i32) -> *const std::ffi::c_char {
    match name {
        0 => c"EGL_EXT_platform_device EGL_EXT_platform_x11 EGL_KHR_platform_x11 \
            EGL_MESA_platform_surfaceless"
            .as_ptr(),
        _ => std::ptr::null(),
    }
}

/// The start of `__EGLapiImports`. The rest is optional, and libglvnd has zeroed it.
#[repr(C)]
struct Imports {
    platform_display: extern "C" fn(i32, NativeDisplay, In<isize>) -> Handle,
    supports_api: extern "C" fn(i32) -> u32,
    vendor_string: extern "C" fn(i32) -> *const std::ffi::c_char,
    address_of: extern "C" fn(In<u8>) -> usize,
    dispatch_address: extern "C" fn(In<u8>) -> usize,
    set_dispatch_index: extern "C" fn(In<u8>, i32),
}

/// The handshake with libglvnd, whose major version is the upper half of `version`.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn __egl_Main(
    version: u32,
    exports: In<Exports>,
    _vendor: Handle,
    imports: Out<Imports>,
) -> u32 {
    let Some(exports) = exports.get(0).filter(|_| version >> 16 == 0) else {
        return 0;
    };
    _ = EXPORTS.set(exports);
    imports.store(Imports {
        platform_display: display::for_platform,
        supports_api,
        vendor_string,
        address_of,
        dispatch_address: dispatch::address,
        set_dispatch_index: dispatch::set_index,
    });
    1
}
