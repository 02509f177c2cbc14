//! The dispatchers of EGL's device queries.
//!
//! libglvnd leaves extension functions to its vendors. The client calls the dispatcher of whichever
//! vendor has one first, which must hand the call to the vendor that owns the device or display.

use std::sync::OnceLock;

use super::Handle;
use super::enums::*;
use crate::memory::{In, Out};

/// All the queries fit this signature: one for a string ignores the pointer.
type Query = extern "C" fn(Handle, i32, Out<isize>) -> usize;

/// The start of `__EGLapiExports` in `glvnd/libeglabi.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Exports {
    thread_init: extern "C" fn(),
    pub current_api: extern "C" fn() -> i32,
    /// The functions for the current vendor, context, display and surface.
    _current: [usize; 4],
    fetch_entry: extern "C" fn(Handle, i32) -> Option<Query>,
    set_error: extern "C" fn(i32),
    set_last_vendor: extern "C" fn(Handle) -> u32,
    vendor_of_display: extern "C" fn(Handle) -> Handle,
    vendor_of_device: extern "C" fn(Handle) -> Handle,
}

pub static EXPORTS: OnceLock<Exports> = OnceLock::new();

const QUERIES: [(&str, Query); 3] = [
    ("eglQueryDisplayAttribEXT", dispatch::<0>),
    ("eglQueryDeviceAttribEXT", dispatch::<1>),
    ("eglQueryDeviceStringEXT", dispatch::<2>),
];

/// Where libglvnd keeps each query in a vendor's table.
static INDICES: [OnceLock<i32>; QUERIES.len()] = [const { OnceLock::new() }; _];

extern "C" fn dispatch<const QUERY: usize>(owner: Handle, name: i32, value: Out<isize>) -> usize {
    let exports = EXPORTS.wait();
    (exports.thread_init)();
    let (vendor, error) = match QUERY {
        0 => ((exports.vendor_of_display)(owner), BAD_DISPLAY),
        _ => ((exports.vendor_of_device)(owner), BAD_DEVICE_EXT),
    };
    let index = INDICES[QUERY].get().filter(|_| vendor != 0);
    let Some(query) = index.and_then(|&index| (exports.fetch_entry)(vendor, index)) else {
        (exports.set_error)(error);
        return 0;
    };
    (exports.set_last_vendor)(vendor);
    query(owner, name, value)
}

fn position(name: In<u8>) -> Option<usize> {
    let name = name.string().ok()?;
    QUERIES.iter().position(|query| query.0 == name)
}

pub extern "C" fn address(name: In<u8>) -> usize {
    position(name).map_or(0, |query| QUERIES[query].1 as usize)
}

pub extern "C" fn set_index(name: In<u8>, index: i32) {
    if let Some(query) = position(name) {
        _ = INDICES[query].set(index);
    }
}
