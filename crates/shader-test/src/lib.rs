//! Parses and runs `.shader_test` files, the format of piglit's `shader_runner`.
//!
//! ```
//! use driver::{Compiler, Source};
//! use shader_test::{RunOptions, Status, Test};
//!
//! let text = "[require]\nGLSL >= 1.10\n[vertex shader passthrough]\n[fragment shader]
//! void main() { gl_FragColor = vec4(0, 1, 0, 1); }
//! [test]\ndraw rect -1 -1 2 2\nprobe all rgba 0 1 0 1";
//! let test = Test::parse(&Source::new("green.shader_test", text))?;
//! let report = test.run(&Compiler::new(Default::default()), &RunOptions::default());
//! assert_eq!(report.outcome.status, Status::Pass);
//! # Ok::<(), driver::Diagnostic>(())
//! ```

mod budget;
mod commands;
mod feedback;
mod line;
mod output;
mod program;
mod repeat;
mod require;
mod run;
mod sections;
mod shader;
mod vertex_data;

use std::sync::Arc;

use driver::{Program, Source};

pub use commands::noise;
pub use shader::ShaderSource;

pub use output::{Layout, Output, Role};

/// A parsed file.
pub struct Test {
    source: Source,
    /// The script is not the user's, so no message points into it.
    is_generated: bool,
    requirements: require::Requirements,
    shaders: Vec<ShaderSource>,
    /// Why it cannot run here, if it has a section for a stage that the GPU lacks.
    unsupported: Option<String>,
    vertex_data: Option<vertex_data::VertexData>,
    /// An error here counts only if the test is not skipped, as a feature that is absent may have
    /// commands of its own.
    commands: Result<Vec<commands::Command>, driver::Diagnostic>,
}

impl Test {
    /// A test whose shaders come from files of their own, and whose other sections are generated.
    pub fn around(shaders: Vec<ShaderSource>, script: &str) -> Result<Self, driver::Diagnostic> {
        let unplaced = |error: driver::Diagnostic| driver::Diagnostic::error(error.message);
        let mut test = Self::parse(&Source::new("the generated test", script)).map_err(unplaced)?;
        test.commands = test.commands.map_err(unplaced);
        test.shaders.splice(..0, shaders);
        test.is_generated = true;
        Ok(test)
    }

    /// The shaders that it links, in the order of the file.
    pub fn shaders(&self) -> &[ShaderSource] {
        &self.shaders
    }

    /// What its `INCOMPLETE` lines say is missing of the program that it was saved from.
    pub fn omissions(&self) -> &[String] {
        &self.requirements.omissions
    }
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Every check held.
    Pass,
    /// A check did not hold, or the compiler is at fault.
    Fail,
    /// It needs something that is not implemented.
    Skip,
    /// A shader or a command is wrong, or past a limit.
    Error,
}

/// A [`Status`] with its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// Why. A pass has a message only for a `probe warn` that missed.
    pub message: String,
}

impl Outcome {
    fn new(status: Status, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
        }
    }
}

/// What a run is to keep.
#[derive(Clone, Copy, Debug, Default)]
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
#[derive(Clone, Debug)]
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
