//! A small OpenGL implementation on the simulated GPU, in safe Rust. It has the names, the binding
//! points and the validation, and turns calls into the commands of a [`Device`].
//!
//! A [`Context`] has a method for each family of GL calls, which takes GL's own enumerants
//! ([`gl`]). A call that fails returns the [`Error`] that the specification names, and changes no
//! state. Every call is complete when it returns.
//!
//! ```
//! use gl_stack::{Api, Context, Device, Surface, gl};
//!
//! let device = Device::new(driver::Compiler::new(Default::default()));
//! let mut context = Context::new(&device, Api::Core);
//! let window = Surface::new(&device, [4, 4], gl::RGBA8, None)?;
//! context.set_surfaces(Some(&window), Some(&window));
//! context.clear_color([0.0, 1.0, 0.0, 1.0]);
//! context.clear(gl::COLOR_BUFFER_BIT)?;
//! let mut pixel = vec![0u8; 4];
//! context.read_pixels([2, 2, 1, 1], (gl::RGBA, gl::UNSIGNED_BYTE), &mut pixel)?;
//! assert_eq!(pixel, [0, 255, 0, 255]);
//! # Ok::<(), gl_stack::Error>(())
//! ```

mod context;
mod draw;
mod error;
pub mod gl;
mod inspect;
mod limits;
mod objects;
mod pixels;
mod pointer;
mod program;
mod stamped;
mod state;
pub mod tables;

pub use context::Context;
pub use draw::{Draw, Vertices};
pub use driver::Api;
pub use error::{Error, Result};
pub use objects::{
    AttributeClass, AttributeFormat, Kind, Object, Surface, SurfaceFormat, VertexArraySlot,
};
pub use pixels::{ACCUMULATION_BITS, ClearValue, KeptPixels, is_proxy};
pub use pointer::{Offset, Pointer, PointerMut};
pub use program::{Resource, UniformShape, Values};
pub use sim_device::Device;
pub use state::{MapAxis, Matrix, Owner, State, map_components, parameter_count};
