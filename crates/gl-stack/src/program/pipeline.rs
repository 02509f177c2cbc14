//! Program pipelines, and which program each stage runs.

use std::sync::Arc;

use nir_core::Stage;

use super::{Linked, Program, stage_named};
use crate::error::{ensure, error};
use crate::gl::*;
use crate::objects::{Handle, bound_name};
use crate::{Context, Result};

#[derive(Default)]
pub(crate) struct Pipeline {
    /// By [`Stage`].
    stages: [Option<Handle<Program>>; 3],
    active: Option<Handle<Program>>,
}

impl Context {
    /// The program that has the code for a stage.
    pub(crate) fn stage_program(&self, stage: Stage) -> Option<Arc<Linked>> {
        let in_pipeline = || self.pipeline.as_ref()?.lock().stages[stage as usize].clone();
        let linked = self
            .program
            .clone()
            .or_else(in_pipeline)?
            .lock()
            .executable
            .clone();
        linked.filter(|linked| linked.code.stage(stage).is_some())
    }

    /// The program that `glUniform*` sets.
    pub(super) fn active_program(&self) -> Result<Arc<Linked>> {
        let program = self
            .program
            .clone()
            .or_else(|| self.pipeline.as_ref()?.lock().active.clone());
        let linked = program.and_then(|program| program.lock().executable.clone());
        linked.ok_or_else(|| error!(INVALID_OPERATION, "no program is in use"))
    }

    fn pipeline(&self, name: u32) -> Result<Handle<Pipeline>> {
        let pipeline = self.pipelines.for_binding(name, true, Pipeline::default)?;
        pipeline.ok_or_else(|| error!(INVALID_OPERATION, "0 is not a pipeline"))
    }

    fn linked_or_none(&self, program: u32) -> Result<Option<Handle<Program>>> {
        (program != 0)
            .then(|| {
                self.linked(program)
                    .and(self.shared.programs.program(program))
            })
            .transpose()
    }

    /// A change of the bound pipeline resets its subroutine uniforms, unless a program overrides it.
    fn forget_pipeline_subroutines(&mut self) {
        if self.program.is_none() {
            self.subroutines = Default::default();
        }
    }

    /// `glBindProgramPipeline`.
    pub fn bind_program_pipeline(&mut self, name: u32) -> Result {
        self.feedback.bound.lock().check_not_recording()?;
        self.pipeline = self.pipelines.for_binding(name, true, Pipeline::default)?;
        self.forget_pipeline_subroutines();
        Ok(())
    }

    /// `glUseProgramStages`.
    pub fn use_program_stages(&mut self, pipeline: u32, stages: u32, program: u32) -> Result {
        ensure!(
            stages == ALL_SHADER_BITS || stages < 0x40,
            INVALID_VALUE,
            "{stages:#x} has unknown stages"
        );
        let (program, pipeline) = (self.linked_or_none(program)?, self.pipeline(pipeline)?);
        let separable = program
            .as_ref()
            .is_none_or(|program| program.lock().separable);
        ensure!(separable, INVALID_OPERATION, "the program is not separable");
        let bits = [VERTEX_SHADER_BIT, FRAGMENT_SHADER_BIT, COMPUTE_SHADER_BIT];
        for (stage, _) in pipeline
            .lock()
            .stages
            .iter_mut()
            .zip(bits)
            .filter(|(_, bit)| stages & bit != 0)
        {
            stage.clone_from(&program);
        }
        if self.pipeline.as_ref() == Some(&pipeline) {
            self.forget_pipeline_subroutines();
        }
        Ok(())
    }

    /// `glActiveShaderProgram`.
    pub fn active_shader_program(&mut self, pipeline: u32, program: u32) -> Result {
        let program = self.linked_or_none(program)?;
        self.pipeline(pipeline)?.lock().active = program;
        Ok(())
    }

    /// `glGetProgramPipelineiv`. Any stages can be joined, so every pipeline is valid.
    pub fn pipeline_parameter(&self, pipeline: u32, name: u32) -> Result<u32> {
        let pipeline = self.pipeline(pipeline)?;
        let pipeline = pipeline.lock();
        Ok(match name {
            ACTIVE_PROGRAM => bound_name(&pipeline.active),
            VALIDATE_STATUS => TRUE,
            INFO_LOG_LENGTH | GEOMETRY_SHADER | TESS_CONTROL_SHADER | TESS_EVALUATION_SHADER => 0,
            _ => bound_name(&pipeline.stages[stage_named(name)? as usize]),
        })
    }
}
