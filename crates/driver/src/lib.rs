//! The embeddable compiler: source and a GPU profile in; code, statistics and diagnostics out.
//!
//! It opens no file and prints nothing. What the debug modes have to say goes to the `log` crate.
//!
//! ```
//! use driver::{Compiler, GlslOptions, LinkOptions, Options, Source, Stage};
//!
//! let compiler = Compiler::new(Options::default());
//! let source = Source::new("tint.frag", "uniform vec4 a, b, c; void main() { gl_FragColor = a * b + c; }");
//! let shader = compiler.compile(Stage::Fragment, &source, &GlslOptions::default())?;
//! let program = compiler.link(&[&shader], &LinkOptions::default())?;
//! let stage = &program.stages()[0];
//! assert_eq!(stage.code().to_string().matches("ffma").count(), 4);
//! println!("{} cycles", stage.stats().cycles);
//! # Ok::<(), driver::Error>(())
//! ```
//!
//! [`Compiler::run_passes`] runs chosen passes on IR, and [`FloatCheck`] judges what they did.
//! A [`Pipeline`] and [`Rules`] add to the optimizer, and a [`Verifier`] checks any compiler's output.

mod compiler;
mod error;
mod float_check;
mod history;
mod instrument;
mod options;
mod pipeline;
mod program;
mod rules;
mod runner;
mod spirv;
mod stage;
mod varyings;
mod verify;

pub use backend_sim::{Comparison, Evidence, MachineCode, Origin, Profile, Stats};
pub use compiler::{Compiler, ShaderObject};
pub use error::Error;
pub use float_check::{FloatCheck, Tally};
pub use history::{History, Step};
pub use nir_core::{Diagnostic, Location, Severity, Shader, Source, Stage};
pub use nir_float_check::Verdict;
pub use nir_glsl::{Api, Includer, Options as GlslOptions};
pub use nir_link::LinkOptions;
pub use nir_passes::{Context, Note, PASSES, Pass};
pub use nir_spirv::entry_points as spirv_entry_points;
pub use nir_verify::{Branch, Counterexample, Input, Report, RuleStanding, Solver};
pub use options::{Engine, Options};
pub use pipeline::{Phase, Pipeline};
pub use program::Program;
pub use rules::{RuleUse, Rules};
pub use sim_runtime::Fault;
pub use stage::CompiledStage;
pub use verify::{Verification, Verifier};

// What only nirsim's own crates need.
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod verification {
    pub use nir_float_check::{Difference, Output};
    pub use nir_verify::{Class, Handle, Interface, Number, Port, Texels, Trial};
    pub use sim_runtime::{Filter, Format, Wrap};
}
#[doc(hidden)]
pub use {
    instrument::{Instrument, Launch},
    nir_glsl::declarations,
    nir_glsl::expand as expand_glsl,
    nir_glsl::extension_names,
    nir_glsl::outline,
    nir_link::Interface,
    nir_spirv::assemble as assemble_spirv,
    nir_spirv::debug_files as spirv_debug_files,
    nir_spirv::disassemble as disassemble_spirv,
    nir_spirv::specialization as spirv_specialization,
    stage::Observer,
};
