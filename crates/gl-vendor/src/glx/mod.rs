//! GLX 1.4 with direct rendering, and libglvnd's way into it.
//!
//! The X server takes no part in it but to show finished pictures. libGLX itself asks the server
//! for the GLX extension, though.

mod config;
mod context;
mod drawable;

#[allow(dead_code, non_upper_case_globals)]
mod enums {
    include!(concat!(env!("OUT_DIR"), "/glx.rs"));
}

use std::ffi::c_char;
use std::ptr::null;

use crate::boundary::guard;
use crate::memory::{In, Out};
use crate::winsys::x11::{Connection, NativeDisplay};
use enums::*;

/// A configuration or a context. libglvnd needs each to be an address that is ours.
type Handle = usize;

/// The X errors that a call can raise.
#[derive(Clone, Copy)]
enum Error {
    Value,
    Window,
    Match,
    Access,
    Alloc,
    Context,
    Drawable,
    Pixmap,
    Config,
    Pbuffer,
    GlxWindow,
    Profile,
}

impl Error {
    /// From `X.h`, and after GLX's first error from `glxproto.h`.
    fn code(self, first: u8) -> u8 {
        match self {
            Self::Value => 2,
            Self::Window => 3,
            Self::Match => 8,
            Self::Access => 10,
            Self::Alloc => 11,
            Self::Context => first,
            Self::Drawable => first + 2,
            Self::Pixmap => first + 3,
            Self::Config => first + 9,
            Self::Pbuffer => first + 10,
            Self::GlxWindow => first + 12,
            Self::Profile => first + 13,
        }
    }
}

/// The minor opcodes of `glxproto.h`, by which an error names its call.
#[derive(Clone, Copy)]
enum Opcode {
    CreateContext = 3,
    DestroyContext = 4,
    MakeCurrent = 5,
    CopyContext = 10,
    SwapBuffers = 11,
    GetVisualConfigs = 14,
    VendorPrivate = 16,
    GetFbConfigs = 21,
    CreatePixmap = 22,
    DestroyPixmap = 23,
    CreateNewContext = 24,
    QueryContext = 25,
    CreatePbuffer = 27,
    DestroyPbuffer = 28,
    GetDrawableAttributes = 29,
    ChangeDrawableAttributes = 30,
    CreateWindow = 31,
    DestroyWindow = 32,
    CreateContextAttribs = 34,
}

type Result<T = ()> = std::result::Result<T, Error>;

/// Runs the body of a GLX call. If that fails, the call raises an X error and gives zero.
fn call<R: Default>(
    display: NativeDisplay,
    opcode: Opcode,
    body: impl FnOnce(&Connection) -> Result<R>,
) -> R {
    let Some(connection) = guard(|| Connection::of(display)).flatten() else {
        return R::default();
    };
    let result = guard(|| body(&connection)).unwrap_or(Err(Error::Alloc));
    // No lock is held here, as the client's handler may end the process.
    result.unwrap_or_else(|error| {
        if let Some((major, first_error)) = connection.glx_codes() {
            connection.raise_error(error.code(first_error), [major, opcode as u8]);
        }
        R::default()
    })
}

fn require(condition: bool, error: Error) -> Result {
    condition.then_some(()).ok_or(error)
}

fn attributes(list: In<i32>) -> impl Iterator<Item = (i32, i32)> {
    crate::winsys::attributes(list, 0)
}

/// The status of a query, which stores its value or does not know the attribute.
fn answer(place: Out<i32>, value: Option<i32>) -> i32 {
    value.map_or(BAD_ATTRIBUTE, |value| {
        place.store(value);
        0
    })
}

extern "C" fn client_string(_: NativeDisplay, name: i32) -> *const c_char {
    match name {
        VENDOR => c"nirsim".as_ptr(),
        VERSION => c"1.4".as_ptr(),
        EXTENSIONS => c"GLX_ARB_create_context GLX_ARB_create_context_profile \
            GLX_ARB_create_context_robustness GLX_ARB_framebuffer_sRGB GLX_ARB_get_proc_address \
            GLX_ARB_multisample GLX_EXT_create_context_es2_profile \
            GLX_EXT_create_context_es_profile GLX_EXT_framebuffer_sRGB GLX_EXT_swap_control \
            GLX_EXT_visual_info GLX_EXT_visual_rating GLX_MESA_swap_control GLX_SGI_swap_control"
            .as_ptr(),
        _ => null(),
    }
}

extern "C" fn server_string(display: NativeDisplay, _screen: i32, name: i32) -> *const c_char {
    client_string(display, name)
}

extern "C" fn extensions(display: NativeDisplay, _screen: i32) -> *const c_char {
    client_string(display, EXTENSIONS)
}

/// The functions that libGLX leaves to its vendors to dispatch. They need no dispatcher, as
/// `__GLX_VENDOR_LIBRARY_NAME` makes this library the vendor of every screen.
fn extension_function(name: &str) -> *const () {
    match name {
        "glXSwapIntervalEXT" => drawable::set_swap_interval as _,
        "glXSwapIntervalMESA" => drawable::set_current_interval::<0> as _,
        "glXSwapIntervalSGI" => drawable::set_current_interval::<1> as _,
        "glXGetSwapIntervalMESA" => drawable::current_interval as _,
        _ => null(),
    }
}

fn glx_function(name: &str) -> *const () {
    match name {
        "glXChooseFBConfig" => config::choose as _,
        "glXChooseVisual" => config::choose_visual as _,
        "glXCopyContext" => context::copy as _,
        "glXCreateContext" => context::create_for_visual as _,
        "glXCreateContextAttribsARB" => context::create_with_attributes as _,
        "glXCreateGLXPixmap" => drawable::create_visual_pixmap as _,
        "glXCreateNewContext" => context::create_for_config as _,
        "glXCreatePbuffer" => drawable::create_pbuffer as _,
        "glXCreatePixmap" => drawable::create_pixmap as _,
        "glXCreateWindow" => drawable::create_window as _,
        "glXDestroyContext" => context::destroy as _,
        "glXDestroyGLXPixmap" | "glXDestroyPixmap" => drawable::destroy_pixmap as _,
        "glXDestroyPbuffer" => drawable::destroy_pbuffer as _,
        "glXDestroyWindow" => drawable::destroy_window as _,
        "glXGetClientString" => client_string as _,
        "glXGetConfig" => config::query_visual as _,
        "glXGetFBConfigAttrib" => config::query as _,
        "glXGetFBConfigs" => config::list as _,
        "glXGetSelectedEvent" => drawable::selected_events as _,
        "glXGetVisualFromFBConfig" => config::visual as _,
        "glXIsDirect" => context::is_direct as _,
        "glXMakeContextCurrent" => context::make_current_for_two as _,
        "glXMakeCurrent" => context::make_current as _,
        "glXQueryContext" => context::query as _,
        "glXQueryDrawable" => drawable::query as _,
        "glXQueryExtensionsString" => extensions as _,
        "glXQueryServerString" => server_string as _,
        "glXSelectEvent" => drawable::select_events as _,
        "glXSwapBuffers" => drawable::swap as _,
        "glXUseXFont" => context::use_font as _,
        "glXWaitGL" => context::wait_for_gl as _,
        "glXWaitX" => context::wait_for_x as _,
        _ => extension_function(name),
    }
}

extern "C" fn address_of(name: In<u8>) -> usize {
    crate::table::address_of(name, glx_function)
}

extern "C" fn dispatch_address(name: In<u8>) -> usize {
    let function = name.string().map(|name| extension_function(&name));
    function.map_or(0, |function| function.expose_provenance())
}

extern "C" fn set_dispatch_index(_: In<u8>, _: i32) {}

extern "C" fn supports_screen(_: NativeDisplay, _screen: i32) -> i32 {
    1
}

/// The start of `__GLXapiImports`. The rest is optional, and libglvnd has zeroed it.
#[repr(C)]
struct Imports {
    supports_screen: extern "C" fn(NativeDisplay, i32) -> i32,
    address_of: extern "C" fn(In<u8>) -> usize,
    dispatch_address: extern "C" fn(In<u8>) -> usize,
    set_dispatch_index: extern "C" fn(In<u8>, i32),
}

/// The handshake with libglvnd, whose major version is the upper half of `version`.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn __glx_Main(version: u32, _exports: usize, _: Handle, imports: Out<Imports>) -> i32 {
    let is_known = version >> 16 == 1;
    if is_known {
        imports.store(Imports {
            supports_screen,
            address_of,
            dispatch_address,
            set_dispatch_index,
        });
    }
    is_known.into()
}
