//! Program pipelines, and which program each stage runs.

use std::sync::Arc;

use nir_core::Stage;
use sim_device::ProgramId;

use super::validate::{check_pipeline, check_units};
use super::{Linked, Program, STAGE_COUNT, reported_length, stage_named};
use crate::error::{ensure, error};
use crate::gl::*;
use crate::objects::{Handle, bound_name};
use crate::{Context, Result};

#[derive(Default)]
pub(crate) struct Pipeline {
    /// By [`Stage`].
    stages: [Option<Handle<Program>>; STAGE_COUNT],
    active: Option<Handle<Program>>,
    validate_status: bool,
    log: String,
    /// The code of each stage when it last passed validation, which a draw then need not repeat.
    known_to_fit: Option<Vec<(Stage, ProgramId)>>,
}

/// By [`Stage`].
const STAGE_BITS: [u32; STAGE_COUNT] = [
    VERTEX_SHADER_BIT,
    TESS_CONTROL_SHADER_BIT,
    TESS_EVALUATION_SHADER_BIT,
    GEOMETRY_SHADER_BIT,
    FRAGMENT_SHADER_BIT,
    COMPUTE_SHADER_BIT,
];

/// A program's code, if that has a stage.
fn code_for(program: &Handle<Program>, stage: Stage) -> Option<Arc<Linked>> {
    let program = program.lock();
    program
        .executable
        .as_ref()
        .filter(|linked| linked.code.stage(stage).is_some())
        .cloned()
}

impl Pipeline {
    fn programs(&self) -> Vec<(Stage, Arc<Linked>)> {
        let stages = Stage::ALL.iter().zip(&self.stages);
        stages
            .filter_map(|(&stage, program)| Some((stage, code_for(program.as_ref()?, stage)?)))
            .collect()
    }
}

impl Context {
    /// The program that has the code for a stage.
    pub(crate) fn stage_program(&self, stage: Stage) -> Option<Arc<Linked>> {
        match &self.program {
            Some(program) => code_for(program, stage),
            None => code_for(
                self.pipeline.as_ref()?.lock().stages[stage as usize].as_ref()?,
                stage,
            ),
        }
    }

    /// The programs that have the vertex and the fragment stage of a draw, and whether there may be
    /// stages between those.
    pub(crate) fn outer_programs(&self) -> Result<([Option<Arc<Linked>>; 2], bool)> {
        let Some(program) = &self.program else {
            let outer = [Stage::Vertex, Stage::Fragment].map(|stage| self.stage_program(stage));
            return Ok((outer, self.pipeline.is_some()));
        };
        let (mut outer, mut has_middle) = ([None, None], false);
        if let Some(linked) = &program.lock().executable {
            for own in linked.code.stages() {
                match own.stage() {
                    Stage::Vertex => outer[0] = Some(linked.clone()),
                    Stage::Fragment => outer[1] = Some(linked.clone()),
                    Stage::Compute => {
                        return Err(error!(
                            INVALID_OPERATION,
                            "the program in use is for compute"
                        ));
                    }
                    _ => has_middle = true,
                }
            }
        }
        Ok((outer, has_middle))
    }

    /// The program whose outputs go to transform feedback and the rasteriser.
    pub(crate) fn last_vertex_program(&self) -> Option<Arc<Linked>> {
        let mut stages = Stage::ALL
            .iter()
            .rev()
            .filter(|stage| stage.processes_vertices());
        stages.find_map(|&stage| self.stage_program(stage))
    }

    /// Refuses a draw or dispatch with a pipeline whose programs do not fit together.
    pub(crate) fn check_pipeline_in_use(&self) -> Result {
        let Some(pipeline) = self.pipeline.as_ref().filter(|_| self.program.is_none()) else {
            return Ok(());
        };
        let mut pipeline = pipeline.lock();
        let programs = pipeline.programs();
        let ids = Some(
            programs
                .iter()
                .map(|(stage, own)| (*stage, own.program.id()))
                .collect(),
        );
        // An empty pipeline leaves a draw to the fixed function.
        if pipeline.known_to_fit != ids && !programs.is_empty() {
            check_pipeline(&programs, self.api)
                .map_err(|log| error!(INVALID_OPERATION, "{log}"))?;
            pipeline.known_to_fit = ids;
        }
        Ok(())
    }

    /// `glValidateProgramPipeline`.
    pub fn validate_pipeline(&mut self, name: u32) -> Result {
        let pipeline = self.pipeline(name)?;
        let mut pipeline = pipeline.lock();
        let programs = pipeline.programs();
        let result = check_pipeline(&programs, self.api)
            .and_then(|()| check_units(programs.iter().map(|own| &*own.1)));
        (pipeline.validate_status, pipeline.log) =
            (result.is_ok(), result.err().unwrap_or_default());
        Ok(())
    }

    /// `glGetProgramPipelineInfoLog`.
    pub fn pipeline_log(&self, name: u32) -> Result<String> {
        let pipeline = self
            .pipeline(name)
            .map_err(|cause| error!(INVALID_VALUE, "{}", cause.message))?;
        Ok(pipeline.lock().log.clone())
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
        let is_separable =
            |program: &Handle<Program>| program.lock().linked().is_ok_and(|own| own.is_separable);
        ensure!(
            program.as_ref().is_none_or(is_separable),
            INVALID_OPERATION,
            "the program is not separable"
        );
        let is_bound = self.pipeline.as_ref() == Some(&pipeline);
        if is_bound {
            self.feedback.bound.lock().check_not_recording()?;
        }
        for (&stage, _) in Stage::ALL
            .iter()
            .zip(STAGE_BITS)
            .filter(|(_, bit)| stages & bit != 0)
        {
            pipeline.lock().stages[stage as usize] =
                program.clone().filter(|own| code_for(own, stage).is_some());
        }
        if is_bound {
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

    /// `glGetProgramPipelineiv`.
    pub fn pipeline_parameter(&self, pipeline: u32, name: u32) -> Result<u32> {
        let pipeline = self.pipeline(pipeline)?;
        let pipeline = pipeline.lock();
        Ok(match name {
            ACTIVE_PROGRAM => bound_name(&pipeline.active),
            VALIDATE_STATUS => pipeline.validate_status.into(),
            INFO_LOG_LENGTH => reported_length(&pipeline.log),
            _ => bound_name(&pipeline.stages[stage_named(name)? as usize]),
        })
    }
}
