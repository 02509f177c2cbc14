//! The hook through which the portability verdict makes the GPU behave in another permitted way.

use std::fmt;

use nir_builtins::Annotations;
use nir_core::{Diagnostic, Shader};
use nir_link::Interface;
use sim_runtime::{Bindings, Fault, Wave, Workspace};

use crate::CompiledStage;

/// What the shaders of a draw or dispatch cannot see for themselves.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The handles of the samplers that can read a level which the draw writes.
    pub sampled_targets: Vec<u32>,
    /// It draws points.
    pub draws_points: bool,
}

/// Changes shaders as they are compiled, and runs them; see [`Options::instrument`](crate::Options).
pub trait Instrument: fmt::Debug + Send + Sync {
    /// Edits a linked shader before the first pass.
    fn rewrite(
        &self,
        shader: &mut Shader,
        annotations: &Annotations,
        interface: &Interface,
    ) -> Result<(), Diagnostic>;

    /// Is called before each draw and dispatch.
    fn begin(&self, launch: Launch);

    /// Whether a dispatch is to take its workgroups from the last to the first.
    fn reverses_workgroups(&self) -> bool;

    /// Runs waves, in place of the stage's own engine.
    fn run(
        &self,
        stage: &CompiledStage,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<(), Fault>;
}
