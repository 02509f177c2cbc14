//! The library as libglvnd uses it: through `__egl_Main`, and C functions that are found by name.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex};

use gl_stack::gl::*;

use crate::egl::enums as egl;

thread_local! {
/// What `eglBindAPI` would have chosen.
static API: Cell<i32> = const { Cell::new(egl::OPENGL_API) };
}

/// The words of `__EGLapiImports`.
static IMPORTS: LazyLock<[usize; 11]> = LazyLock::new(|| {
    unsafe extern "C" {
        fn __egl_Main(
            version: u32,
            exports: *const usize,
            vendor: usize,
            imports: *mut usize,
        ) -> u32;
    }
    // Of libglvnd's functions, these tests need only the one for the current API.
    extern "C" fn current_api() -> i32 {
        API.get()
    }
    let (exports, mut imports) = ([current_api as *const () as usize; 12], [0; 11]);
    // SAFETY: both tables have the size that libglvnd gives them.
    assert_eq!(
        unsafe { __egl_Main(2, exports.as_ptr(), 1, imports.as_mut_ptr()) },
        1
    );
    imports
});

/// Calls an address. The arguments and the result must have the C function's types.
macro_rules! invoke {
    (@any $argument:expr) => { _ };
    ($address:expr $(, $argument:expr)* => $output:ty) => {{
        let address = std::ptr::with_exposed_provenance::<()>($address);
        // SAFETY: as the caller promises.
        let function: extern "C" fn($(invoke!(@any $argument)),*) -> $output =
            unsafe { std::mem::transmute(address) };
        function($($argument),*)
    }};
}

macro_rules! call {
    ($name:ident($($argument:expr),*)) => { call!($name($($argument),*) -> ()) };
    ($name:ident($($argument:expr),*) -> $output:ty) => {
        invoke!(address(stringify!($name)) $(, $argument)* => $output)
    };
}

// They use the macros above.
mod effects;
mod egl_1_5;
mod es;
mod extensions;
mod formats;
mod legacy;
mod objects;
mod render_mode;

fn address(name: &str) -> usize {
    let name = CString::new(name).unwrap();
    invoke!(IMPORTS[3], name.as_ptr() => usize)
}

fn display() -> usize {
    let display = invoke!(IMPORTS[0], egl::PLATFORM_SURFACELESS_MESA, 0usize, 0usize => usize);
    assert_eq!(call!(eglInitialize(display, 0usize, 0usize) -> u32), 1);
    display
}

fn create_context(attributes: &[i32]) -> usize {
    let list = [attributes, &[egl::NONE]].concat();
    call!(eglCreateContext(display(), 0usize, 0usize, list.as_ptr()) -> usize)
}

/// Makes a new debug context current, with a pbuffer of one pixel.
fn start() -> usize {
    start_with(1, &[egl::CONTEXT_OPENGL_DEBUG, 1])
}

/// Likewise for a square pbuffer, and a context with these attributes.
fn start_with(side: i32, attributes: &[i32]) -> usize {
    let (size, mut config, mut count) =
        ([egl::WIDTH, side, egl::HEIGHT, side, egl::NONE], 0usize, 0);
    let wanted = [egl::ALPHA_SIZE, 1, egl::STENCIL_SIZE, 1, egl::NONE];
    call!(eglChooseConfig(display(), wanted.as_ptr(), &raw mut config, 1, &raw mut count) -> u32);
    let surface = call!(eglCreatePbufferSurface(display(), config, size.as_ptr()) -> usize);
    let context = create_context(attributes);
    assert_eq!(
        call!(eglMakeCurrent(display(), surface, surface, context) -> u32),
        1
    );
    context
}

fn error() -> u32 {
    call!(glGetError() -> u32)
}

fn integer(name: u32) -> i32 {
    let mut value = 0;
    call!(glGetIntegerv(name, &raw mut value));
    value
}

fn new_texture(target: u32) -> u32 {
    let mut name = 0;
    call!(glGenTextures(1, &raw mut name));
    call!(glBindTexture(target, name));
    name
}

fn next_message() -> String {
    let mut text = [0u8; 512];
    call!(glGetDebugMessageLog(1, 512, 0usize, 0usize, 0usize, 0usize, 0usize, text.as_mut_ptr()) -> u32);
    CStr::from_bytes_until_nul(&text)
        .unwrap()
        .to_str()
        .unwrap()
        .to_owned()
}

/// Draws with a fragment shader that has this body, and reads the pixel.
fn shade(body: &str) -> [u8; 4] {
    let source = CString::new(format!("uniform float zero; void main() {{ {body} }}")).unwrap();
    let program =
        call!(glCreateShaderProgramv(FRAGMENT_SHADER, 1, [source.as_ptr()].as_ptr()) -> u32);
    call!(glUseProgram(program));
    fill()
}

/// Covers the pixel, and reads it.
fn fill() -> [u8; 4] {
    call!(glRectf(-1f32, -1f32, 1f32, 1f32));
    pixel()
}

fn pixel() -> [u8; 4] {
    let mut pixel = [0; 4];
    call!(glReadPixels(
        0,
        0,
        1,
        1,
        RGBA,
        UNSIGNED_BYTE,
        pixel.as_mut_ptr()
    ));
    assert_eq!(error(), NO_ERROR, "{}", next_message());
    pixel
}

#[test]
fn the_first_error_is_kept_and_each_is_explained() {
    start();
    call!(glEnable(FLOAT));
    call!(glLineWidth(-1f32));
    assert_eq!([error(), error()], [INVALID_ENUM, NO_ERROR]);
    assert_eq!(
        next_message(),
        "glEnable: GL_INVALID_ENUM: GL_FLOAT is not a capability"
    );
    assert!(next_message().starts_with("glLineWidth: GL_INVALID_VALUE"));
    assert_eq!(call!(glGetUniformLocation(9, c"x".as_ptr()) -> i32), -1);
}

#[test]
fn a_call_that_is_not_implemented_is_named() {
    start();
    assert_eq!(call!(glIsProgramARB(0) -> u8), 0);
    call!(glNotInAnyRegistry());
    assert_eq!(error(), INVALID_OPERATION);
    for name in ["glIsProgramARB", "glNotInAnyRegistry"] {
        assert_eq!(
            next_message(),
            format!("{name}: GL_INVALID_OPERATION: the call is not implemented")
        );
    }
    assert_eq!(address("glBindBufferARB"), address("glBindBuffer"));
}

#[test]
fn a_panic_becomes_an_error_and_the_context_goes_on() {
    start();
    crate::client::call("glPlanted", &mut |_| panic!("planted"));
    assert_eq!(error(), OUT_OF_MEMORY);
    assert!(next_message().starts_with("glPlanted"));
    assert_eq!(shade("gl_FragColor = vec4(1);"), [255; 4]);
}

#[test]
fn the_callback_may_call_gl_and_groups_restore_the_filters() {
    static SEEN: Mutex<Vec<(u32, u32, usize)>> = Mutex::new(Vec::new());
    extern "C" fn callback(_: u32, kind: u32, _: u32, _: u32, _: i32, _: *const u8, own: usize) {
        SEEN.lock().unwrap().push((kind, error(), own));
    }
    start();
    call!(glDebugMessageCallback(callback as *const (), 7usize));
    call!(glPushDebugGroup(
        DEBUG_SOURCE_APPLICATION,
        1,
        -1,
        c"quiet".as_ptr()
    ));
    call!(glDebugMessageControl(
        DONT_CARE, DONT_CARE, DONT_CARE, 0, 0usize, 0u8
    ));
    call!(glEnable(FLOAT));
    call!(glPopDebugGroup());
    call!(glPopDebugGroup());
    let expected = [
        (DEBUG_TYPE_PUSH_GROUP, NO_ERROR, 7),
        (DEBUG_TYPE_POP_GROUP, INVALID_ENUM, 7),
        (DEBUG_TYPE_ERROR, STACK_UNDERFLOW, 7),
    ];
    assert_eq!(*SEEN.lock().unwrap(), expected);
}

#[test]
fn strings_are_cut_to_their_room_and_null_pointers_do_no_harm() {
    start();
    let shader = call!(glCreateShader(VERTEX_SHADER) -> u32);
    let parts = [c"abc!".as_ptr(), c"def".as_ptr()];
    call!(glShaderSource(shader, 2, parts.as_ptr(), [3, -1].as_ptr()));
    let (mut text, mut length) = (*b"......", 0);
    call!(glGetShaderSource(
        shader,
        5,
        &raw mut length,
        text.as_mut_ptr()
    ));
    assert_eq!((&text, length), (b"abcd\0.", 4));
    call!(glGetIntegerv(VIEWPORT, null_mut::<i32>()));
    call!(glShaderSource(
        shader,
        1,
        [null::<c_char>()].as_ptr(),
        0usize
    ));
    assert_eq!(error(), INVALID_VALUE);
    call!(glDeleteBuffers(-1, 0usize));
    assert_eq!(error(), INVALID_VALUE);
}

#[test]
fn small_threads_compile_deep_shaders_in_contexts_of_their_own() {
    let spawn = |level: u8| {
        let work = move || {
            start();
            let (open, close) = ("(zero + ".repeat(500), ")".repeat(500));
            shade(&format!(
                "gl_FragColor = vec4({open}{level}.0 / 255.0{close});"
            ))
        };
        std::thread::Builder::new()
            .stack_size(48 << 10)
            .spawn(work)
            .unwrap()
    };
    let pixels = [1, 2, 3].map(spawn).map(|thread| thread.join().unwrap());
    assert_eq!(pixels, [[1; 4], [2; 4], [3; 4]]);
}

#[test]
fn a_context_is_current_to_one_thread_at_a_time() {
    let context = start();
    let take = move || {
        call!(eglMakeCurrent(display(), 0usize, 0usize, context) -> u32);
        call!(eglGetError() -> i32)
    };
    assert_eq!(std::thread::spawn(take).join().unwrap(), egl::BAD_ACCESS);
    call!(eglReleaseThread() -> u32);
    assert_eq!(std::thread::spawn(take).join().unwrap(), egl::SUCCESS);
}

#[test]
fn a_destroyed_context_works_until_it_is_released() {
    let context = start();
    assert_eq!(call!(eglDestroyContext(display(), context) -> u32), 1);
    assert_eq!(shade("gl_FragColor = vec4(0.2);"), [51; 4]);
    assert_eq!(call!(eglDestroyContext(display(), context) -> u32), 0);
    assert_eq!(call!(eglGetError() -> i32), egl::BAD_CONTEXT);
}

#[test]
fn a_version_that_is_too_late_or_never_was_is_refused() {
    for (major, minor) in [(4, 6), (3, 4), (0, 0), (-1, 0)] {
        let version = [
            egl::CONTEXT_MAJOR_VERSION,
            major,
            egl::CONTEXT_MINOR_VERSION,
            minor,
        ];
        assert_eq!(create_context(&version), 0);
        assert_eq!(call!(eglGetError() -> i32), egl::BAD_MATCH);
    }
}

#[test]
fn counts_and_lengths_that_no_host_could_hold_are_refused() {
    start();
    call!(glGenBuffers(i32::MAX, 0usize));
    assert_eq!(error(), OUT_OF_MEMORY);
    let part = CString::new(" ".repeat(1 << 20)).unwrap();
    let parts = vec![part.as_ptr(); 1 << 20];
    let shader = call!(glCreateShader(VERTEX_SHADER) -> u32);
    call!(glShaderSource(shader, 1 << 20, parts.as_ptr(), 0usize));
    assert_eq!(error(), OUT_OF_MEMORY);
    call!(glCreateShaderProgramv(VERTEX_SHADER, 1 << 20, parts.as_ptr()) -> u32);
    assert_eq!(error(), OUT_OF_MEMORY);
}
