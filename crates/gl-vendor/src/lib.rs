//! An EGL and GLX vendor library for libglvnd: the C face of `gl-stack`.
//!
//! libglvnd calls `__egl_Main` (in `egl`) or `__glx_Main` (in `glx`), and asks for every other
//! function by name. Both stand on `winsys`. `calls`
//! gives each GL call its body. The signatures, and the C functions around the bodies, are
//! generated from the Khronos registry (`table`).
//!
//! Only `memory` and `winsys::x11` dereference a client's pointers, and every entry runs inside `boundary::guard`.

#![cfg(target_os = "linux")]
// libglvnd's libraries are called `libEGL_vendor.so`.
#![allow(non_snake_case)]

mod boundary;
mod calls;
mod capture;
mod capture_control;
mod client;
mod debug;
mod egl;
mod es;
mod glx;
mod lists;
mod memory;
mod messages;
mod missing;
mod save;
mod table;
#[cfg(test)]
mod tests;
mod winsys;
