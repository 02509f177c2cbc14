//! Work for the simulated GPU that can be run again on any profile.
//!
//! A [`Recorder`] listens to a device, and stores its commands, resources and shader sources in a
//! file. A [`Capture`] is such a file, and a [`Replay`] runs it, or just the commands that reach
//! some of its outputs. A replay is one kind of [`Workload`]; a shader test is another.
//!
//! Neither recording nor replaying keeps commands or outputs of past frames in memory.

mod capture;
mod entry;
mod file;
mod frames;
mod listing;
mod output;
mod placements;
mod record;
mod replay;
mod workload;

pub use capture::{Capture, Read};
pub use file::{Error, Header};
pub use frames::{Frames, Moment};
pub use listing::Shader;
pub use output::{Block, Layout, Output, Role};
pub use record::{Destination, Recorder, process_path};
pub use replay::{Launch, Replay};
pub use workload::{Outcome, Picture, Report, RunOptions, Status, Workload};
