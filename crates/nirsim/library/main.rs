//! The GL library, which the build script links as a shared object.
//!
//! This crate must hold no code. rustc compiles a program's own code with a model of thread-local
//! storage that a shared object cannot use, while that of its dependencies suits both.

#![cfg_attr(shared_library, no_main)]

#[cfg(shared_library)]
use EGL_nirsim as _;

#[cfg(not(shared_library))]
fn main() {
    eprintln!("nirsim's GL library needs Linux and dynamic linking");
    std::process::exit(2);
}
