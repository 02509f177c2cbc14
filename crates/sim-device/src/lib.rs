//! The simulated GPU as a device. It knows no graphics API.
//!
//! A [`Device`] holds buffers, images and programs, each under an id. A [`Command`] is plain data
//! that names them, with all the state that it needs, and a [`Queue`] executes it before it
//! returns. So whatever a front end does can be watched by a [`Listener`], stored and done again.
//!
//! ```
//! use sim_device::{Command, Device, Queue};
//!
//! let queue = Queue::new(Device::new(driver::Compiler::new(Default::default())));
//! let buffer = queue.device().create_buffer(4, "the flags")?;
//! let to = buffer.all();
//! queue.submit(&Command::FillBuffer { to, pattern: vec![1, 2] })?;
//! let mut bytes = [0; 4];
//! queue.read(&Command::ReadBuffer(to), &mut bytes)?;
//! assert_eq!(bytes, [1, 2, 1, 2]);
//! # Ok::<(), sim_device::Error>(())
//! ```
//!
//! A draw goes through `geometry` (fetch, assembly, all shaders before the rasteriser), `raster` (clipping, coverage,
//! interpolation), `fragment` (bands of waves) and `output` (depth, stencil, blending).

mod access;
mod bindings;
mod command;
mod compute;
mod device;
mod draw;
mod error;
mod fragment;
mod geometry;
pub mod limits;
pub mod memory;
mod output;
mod queue;
mod raster;
mod rasterizer;
mod resource;
mod sampled;
mod source;
mod state;
pub mod texels;
mod threads;
mod transfer;

pub use access::Access;
pub use command::*;
pub use device::{Buffer, Device, Image, Listener, Program};
pub use error::{Error, Result};
pub use queue::Queue;
pub use raster::sample_position;
pub use resource::*;
pub use source::*;
pub use state::*;
pub use texels::Rect;
