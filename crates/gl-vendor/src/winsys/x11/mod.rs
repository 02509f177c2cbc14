//! The part of Xlib that windows need. It is loaded on first use, so a headless host needs none.

#![allow(unsafe_code)]

mod font;
mod window;

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_ulong};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use x11_dl::xlib::{self, XExtCodes, XVisualInfo, Xlib};

pub use window::Window;

use crate::boundary::lock;

/// The id of a window, a visual or another resource of the server.
pub type Id = c_ulong;

/// A client's `Display *`. Only a C caller can make one, and it is null or open during the call.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct NativeDisplay(*mut xlib::Display);

// SAFETY: a client that uses GL on several threads must have made Xlib thread-safe.
unsafe impl Send for NativeDisplay {}
// SAFETY: likewise.
unsafe impl Sync for NativeDisplay {}

impl NativeDisplay {
    /// EGL passes devices in the same argument.
    pub fn address(self) -> usize {
        self.0.addr()
    }
}

/// A connection to an X server. Once the client has closed it, its windows count as gone.
#[derive(Clone)]
pub struct Connection {
    xlib: &'static Xlib,
    display: NativeDisplay,
    is_open: Arc<AtomicBool>,
}

impl PartialEq for Connection {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.is_open, &other.is_open)
    }
}

static XLIB: LazyLock<Option<Xlib>> = LazyLock::new(|| Xlib::open().ok());
static CONNECTIONS: Mutex<Vec<Connection>> = Mutex::new(Vec::new());

thread_local! {
    /// The resource whose errors are ours to handle, and so must not reach the client's handler.
    static TRAPPED: Cell<Option<Id>> = const { Cell::new(None) };
}

unsafe extern "C" fn on_close(display: *mut xlib::Display, _: *mut XExtCodes) -> c_int {
    for closed in lock(&CONNECTIONS).extract_if(.., |open| open.display.0 == display) {
        closed.is_open.store(false, Ordering::Relaxed);
    }
    0
}

unsafe extern "C" fn on_error(
    _: *mut xlib::Display,
    error: *mut xlib::xError,
    _: *mut XExtCodes,
    status: *mut c_int,
) -> c_int {
    // SAFETY: an error has 32 bytes, and its second word is the resource (X11 protocol, "Errors").
    let resource = unsafe { error.cast::<u32>().add(1).read_unaligned() };
    let is_ours = TRAPPED.get() == Some(resource.into());
    if is_ours {
        // SAFETY: Xlib passes the place for the failed request's result.
        unsafe { status.write(0) };
    }
    is_ours.into()
}

impl Connection {
    /// The client's own connection.
    pub fn of(display: NativeDisplay) -> Option<Self> {
        let xlib = XLIB.as_ref().filter(|_| !display.0.is_null())?;
        let mut known = lock(&CONNECTIONS);
        if let Some(found) = known.iter().find(|open| open.display == display) {
            return Some(found.clone());
        }
        // SAFETY: the display is open, and the library is never unloaded while it is.
        unsafe {
            let extension = (xlib.XAddExtension)(display.0).as_ref()?.extension;
            (xlib.XESetCloseDisplay)(display.0, extension, Some(on_close));
            (xlib.XESetError)(display.0, extension, Some(on_error));
        }
        known.push(Self {
            xlib,
            display,
            is_open: Arc::new(AtomicBool::new(true)),
        });
        known.last().cloned()
    }

    /// A new connection to the server that `DISPLAY` names, if there is one.
    pub fn open() -> Option<Self> {
        std::env::var_os("DISPLAY").filter(|name| !name.is_empty())?;
        // SAFETY: a null name stands for `DISPLAY`.
        let display = unsafe { (XLIB.as_ref()?.XOpenDisplay)(null()) };
        Self::of(NativeDisplay(display))
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    /// Runs Xlib calls, unless the connection is closed.
    fn with<R>(&self, work: impl FnOnce(&Xlib, *mut xlib::Display) -> Option<R>) -> Option<R> {
        self.is_open().then(|| work(self.xlib, self.display.0))?
    }

    /// The same for calls on a resource that may not exist. They must end in a round trip.
    fn trapping<R>(
        &self,
        resource: Id,
        work: impl FnOnce(&Xlib, *mut xlib::Display) -> Option<R>,
    ) -> Option<R> {
        TRAPPED.set(Some(resource));
        let result = self.with(work);
        TRAPPED.set(None);
        result
    }

    pub fn has_server_of(&self, other: &Self) -> bool {
        // SAFETY: the display is open, and its name ends at a zero.
        let name = |x: &Xlib, display| {
            Some(unsafe { CStr::from_ptr((x.XDisplayString)(display)) }.to_owned())
        };
        self.with(name)
            .is_some_and(|own| Some(own) == other.with(name))
    }

    pub fn default_screen(&self) -> i32 {
        // SAFETY: the display is open.
        let screen = self.with(|x, display| Some(unsafe { (x.XDefaultScreen)(display) }));
        screen.unwrap_or(0)
    }

    /// The TrueColor visuals of a screen's default depth, with the default visual first.
    pub fn visuals(&self, screen: i32) -> Vec<XVisualInfo> {
        // SAFETY: the display is open and has the screen. Xlib gives `count` values, or null.
        let find = |x: &Xlib, display| unsafe {
            (0..(x.XScreenCount)(display))
                .contains(&screen)
                .then_some(())?;
            let mut wanted = XVisualInfo {
                screen,
                depth: (x.XDefaultDepth)(display, screen),
                class: xlib::TrueColor,
                ..std::mem::zeroed()
            };
            let mask = xlib::VisualScreenMask | xlib::VisualDepthMask | xlib::VisualClassMask;
            let mut count = 0;
            let found = (x.XGetVisualInfo)(display, mask, &mut wanted, &mut count);
            found.as_ref()?;
            let mut visuals = std::slice::from_raw_parts(found, count as usize).to_vec();
            (x.XFree)(found.cast());
            let default = (x.XDefaultVisual)(display, screen);
            visuals.sort_by_key(|info| info.visual != default);
            Some(visuals)
        };
        self.with(find).unwrap_or_default()
    }

    /// Waits until the server has carried out all requests.
    pub fn sync(&self) {
        // SAFETY: the display is open.
        self.with(|x, display| Some(unsafe { (x.XSync)(display, xlib::False) }));
    }

    /// An id that no other resource has. A pixmap holds it until [`Self::free_id`].
    pub fn new_id(&self) -> Option<Id> {
        // SAFETY: the display is open, and every screen has pixmaps of depth 1.
        self.with(|x, display| unsafe {
            let root = (x.XDefaultRootWindow)(display);
            Some((x.XCreatePixmap)(display, root, 1, 1, 1))
        })
    }

    pub fn free_id(&self, id: Id) {
        // SAFETY: the display is open.
        self.with(|x, display| Some(unsafe { (x.XFreePixmap)(display, id) }));
    }

    /// GLX's major opcode and the code of its first error.
    pub fn glx_codes(&self) -> Option<(u8, u8)> {
        let (mut opcode, mut event, mut error) = (0, 0, 0);
        // SAFETY: the display is open.
        let is_there = self.with(|x, display| unsafe {
            let name = c"GLX".as_ptr();
            Some((x.XQueryExtension)(display, name, &mut opcode, &mut event, &mut error) != 0)
        })?;
        is_there.then_some((opcode as u8, error as u8))
    }

    /// Calls the client's error handler, as if the server had refused a request.
    pub fn raise_error(&self, code: u8, [major, minor]: [u8; 2]) {
        // SAFETY: the display is open. Xlib tells the handler only in exchange for another.
        self.with(|x, display| unsafe {
            let handler = (x.XSetErrorHandler)(None);
            (x.XSetErrorHandler)(handler);
            let mut event = xlib::XErrorEvent {
                type_: 0,
                display,
                resourceid: 0,
                serial: (x.XNextRequest)(display).wrapping_sub(1),
                error_code: code,
                request_code: major,
                minor_code: minor,
            };
            Some(handler?(display, &mut event))
        });
    }
}

/// A copy of values that the client frees with `XFree`. It is null if there are none.
pub fn allocate<T: Copy>(values: &[T]) -> *mut T {
    unsafe extern "C" {
        safe fn malloc(size: usize) -> *mut std::ffi::c_void;
    }
    if values.is_empty() {
        return null_mut();
    }
    let copy = malloc(size_of_val(values)).cast::<T>();
    if !copy.is_null() {
        // SAFETY: the memory is new, large enough and aligned for any C type.
        unsafe { copy.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    }
    copy
}
