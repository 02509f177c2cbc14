//! The embeddable compiler: source and a GPU profile in; code, statistics and diagnostics out.
//!
//! It opens no file and prints nothing. What the debug modes have to say goes to the `log` crate.

mod compiler;
mod error;
mod float_check;
mod history;
pub mod names;
mod options;
mod pipeline;
mod program;
mod runner;
mod spirv;
mod stage;

pub use backend_sim::{MachineCode, Profile, Stats};
pub use compiler::{Compiler, ShaderObject};
pub use error::Error;
pub use float_check::{FloatCheck, Tally};
pub use history::{History, Step};
pub use nir_core::{Diagnostic, Shader, Source, Stage};
pub use nir_glsl::{Api, EXTENSIONS, Options as GlslOptions};
pub use nir_link::{Interface, LinkOptions};
pub use nir_passes::{Note, PASSES, Pass};
pub use nir_spirv::{assemble as assemble_spirv, entry_points as spirv_entry_points};
pub use options::{Engine, Options};
pub use program::Program;
pub use stage::{CompiledStage, Observer};
