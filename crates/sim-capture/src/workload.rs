//! Work that can be run on any GPU, whatever made it.

use std::sync::Arc;

use driver::outline::Declared;
use driver::{Compiler, Program, Stage};
use sim_device::{Device, Listener};

use crate::{Output, Replay};

/// A test or a captured program: shaders, and commands that run them. Each run submits the same
/// commands to a new device, whose resources get the same ids.
pub trait Workload: Send + Sync {
    /// Compiles its shaders and carries out its commands.
    fn run(&self, compiler: &Compiler, options: &RunOptions) -> Report;

    /// Whether it has a shader for a stage, which is then expected to run.
    fn has_stage(&self, stage: Stage) -> bool;

    /// What it lacks of the program that it stands for.
    fn omissions(&self) -> Vec<String>;

    /// What its GLSL declares, at the lines of the user's files.
    fn declarations(&self) -> Vec<Declared> {
        Vec::new()
    }

    /// The replay that it is, if it is one.
    fn as_replay(&self) -> Option<&Replay> {
        None
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// Every check held.
    #[default]
    Pass,
    /// A check did not hold, or the compiler is at fault.
    Fail,
    /// It needs something that is not implemented.
    Skip,
    /// A shader or a command is wrong, or past a limit.
    Error,
}

/// A [`Status`] with its cause.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// Why. A pass has a message only for a `probe warn` that missed.
    pub message: String,
}

impl Outcome {
    /// An outcome with a message.
    pub fn new(status: Status, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
        }
    }
}

impl From<driver::Error> for Outcome {
    fn from(error: driver::Error) -> Self {
        let status = if matches!(error, driver::Error::Rejected(_)) {
            Status::Error
        } else {
            Status::Fail
        };
        Self::new(status, error)
    }
}

impl From<sim_device::Error> for Outcome {
    fn from(error: sim_device::Error) -> Self {
        Self::new(Status::Error, error)
    }
}

/// What a run is to keep.
#[derive(Clone, Default)]
pub struct RunOptions {
    /// Keep [`Report::picture`].
    pub picture: bool,
    /// Give the window 32-bit floats, so that its colours are neither clamped nor rounded. Probes
    /// see the same as without.
    pub float_colors: bool,
    /// Keep [`Report::buffers`].
    pub buffers: bool,
    /// Keep [`Report::outputs`].
    pub outputs: bool,
    /// Keep [`Report::digest`].
    pub digest: bool,
    /// It hears of every command.
    pub listener: Option<Arc<dyn Listener>>,
}

impl RunOptions {
    /// A new device for a run.
    pub fn device(&self, compiler: &Compiler) -> Device {
        Device::with_listeners(compiler.clone(), Vec::from_iter(self.listener.clone()))
    }
}

/// The colours of a framebuffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// Width and height.
    pub size: [u32; 2],
    /// Row by row, the bottom one first.
    pub colors: Vec<[f32; 4]>,
}

/// What a run gave. It goes on after a failed check, and stops at an error.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The first failure, if there was one.
    pub outcome: Outcome,
    /// The framebuffer that probes would read at the end, unless it holds integers.
    pub picture: Option<Picture>,
    /// The storage and atomic counter buffers at the end, named as in `ssbo 0`.
    pub buffers: Vec<(String, Vec<u8>)>,
    /// All that shaders can write, as it is at the end, and then what each probe has read.
    pub outputs: Vec<Output>,
    /// A hash of all that shaders can write, after every draw and dispatch. It can be compared
    /// among runs of one build.
    pub digest: Option<u64>,
    /// What was linked; with separate shader objects, the last stage.
    pub program: Option<Arc<Program>>,
}
