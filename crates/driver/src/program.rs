//! Linked programs.

use nir_core::Stage;
use nir_link::Interface;

use crate::CompiledStage;

/// Stages that have been linked and compiled together.
#[derive(Debug)]
pub struct Program {
    pub(crate) interface: Interface,
    /// In the order in which they run.
    pub(crate) stages: Vec<CompiledStage>,
}

impl Program {
    /// Its attributes, uniforms, blocks and outputs, and where each lies.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Its stages, in the order in which they run.
    pub fn stages(&self) -> &[CompiledStage] {
        &self.stages
    }

    /// One of its stages.
    pub fn stage(&self, stage: Stage) -> Option<&CompiledStage> {
        self.stages
            .iter()
            .find(|compiled| compiled.stage() == stage)
    }
}
