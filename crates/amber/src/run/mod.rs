//! Carries out a script's commands on a device.

mod bind;
mod draw;
mod expect;
mod memory;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use driver::{Compiler, Program};
use nir_link::LinkOptions;
use sim_capture::{Outcome, Report, RunOptions, Status};
use sim_device::{Code, Counts, Dispatch, ProgramSource, Queue, ShaderSource};

use crate::Script;
use crate::model::{Command, Model, Pipeline, Step};
use draw::ClearValues;
use memory::Memory;

/// A run goes on after a failed check, and stops at this.
type Done<T = ()> = Result<T, Outcome>;

fn error<T>(message: impl ToString) -> Done<T> {
    Err(Outcome::new(Status::Error, message))
}

/// Compiles a pipeline's shaders.
pub(crate) fn link(
    model: &Model,
    pipeline: &Pipeline,
    compiler: &Compiler,
) -> Done<(Program, ProgramSource)> {
    let (mut sources, mut objects) = (Vec::new(), Vec::new());
    for attached in &pipeline.shaders {
        let (shader, specializations) = (
            &model.shaders[attached.shader],
            attached.specializations.clone(),
        );
        let code = match &shader.glsl {
            Some(source) => Code::VulkanGlsl {
                text: source.text.clone(),
                specializations,
            },
            None => Code::Spirv {
                module: shader.spirv.clone(),
                entry: attached.entry.clone(),
                specializations,
            },
        };
        let source = ShaderSource {
            stage: attached.stage,
            code,
            is_generated: shader.is_generated,
        };
        let place = shader
            .glsl
            .as_ref()
            .map_or((&*shader.name, 1), |own| (&own.name, own.first_line));
        objects.push(source.compile(compiler, place)?);
        sources.push(source);
    }
    let mut options = LinkOptions::default();
    options.subgroup_size = pipeline.subgroup_size;
    options.descriptor_counts = (pipeline.descriptors.iter())
        .map(|(&place, all)| (place, all.len() as u32))
        .collect();
    let program = compiler.link(&Vec::from_iter(&objects), &options)?;
    Ok((program, ProgramSource::new(sources, &options)))
}

struct Runner<'a> {
    script: &'a Script,
    model: &'a Model,
    options: &'a RunOptions,
    report: &'a mut Report,
    memory: Memory<'a>,
    /// For each pipeline.
    programs: Vec<(Arc<Program>, sim_device::Program)>,
    clear_values: Vec<ClearValues>,
    scenes: Vec<sim_device::Buffer>,
    digest: Option<DefaultHasher>,
    /// The buffers that have been checked since the last draw or dispatch.
    probed: std::collections::BTreeSet<usize>,
}

pub(crate) fn run(
    script: &Script,
    compiler: &Compiler,
    options: &RunOptions,
    report: &mut Report,
) -> Done {
    let (model, queue) = (&script.model, Queue::new(options.device(compiler)));
    let mut programs = Vec::new();
    for pipeline in &model.pipelines {
        let (code, source) = link(model, pipeline, compiler)?;
        let code = report.program.insert(Arc::new(code)).clone();
        let name = format!("pipeline {}", pipeline.name);
        programs.push((
            code.clone(),
            queue
                .device()
                .create_program(code, Some(Arc::new(source)), &name),
        ));
    }
    let mut runner = Runner {
        script,
        model,
        options,
        report,
        scenes: (model.scenes.iter())
            .map(|instances| bind::build_scene(&queue, model, instances))
            .collect::<Done<_>>()?,
        memory: Memory::new(model, &queue),
        programs,
        clear_values: vec![ClearValues::default(); model.pipelines.len()],
        probed: Default::default(),
        digest: options.digest.then(DefaultHasher::new),
    };
    runner.steps(&model.commands)?;
    runner.finish()
}

impl Runner<'_> {
    fn steps(&mut self, steps: &[Step]) -> Done {
        for step in steps {
            self.step(step).map_err(|outcome| match step.command {
                Command::Repeat(..) => outcome,
                _ => Outcome::new(
                    outcome.status,
                    self.script.source.error_at(step.at, outcome.message),
                ),
            })?;
        }
        Ok(())
    }

    fn step(&mut self, &Step { at, ref command }: &Step) -> Done {
        match *command {
            Command::Dispatch(pipeline, groups) => {
                let dispatch = Dispatch {
                    program: self.bind(pipeline)?,
                    groups: Counts::Direct(groups),
                };
                self.shade(sim_device::Command::Dispatch(Box::new(dispatch)))?;
            }
            Command::Draw(pipeline, ref drawing) => self.draw(pipeline, drawing)?,
            Command::ClearColor(pipeline, color) => self.clear_values[pipeline].color = color,
            Command::ClearDepth(pipeline, depth) => self.clear_values[pipeline].depth = depth,
            Command::ClearStencil(pipeline, stencil) => {
                self.clear_values[pipeline].stencil = stencil
            }
            Command::Clear(pipeline) => self.clear(pipeline)?,
            Command::Copy { from, to } => self.memory.copy(from, to)?,
            Command::Expect(buffer, ref expectation) => self.expect(at, buffer, expectation)?,
            Command::Repeat(count, ref steps) => (0..count).try_for_each(|_| self.steps(steps))?,
        }
        Ok(())
    }

    /// Submits a draw or a dispatch.
    fn shade(&mut self, command: sim_device::Command) -> Done {
        self.memory.queue.submit(&command)?;
        self.probed.clear();
        if let Some(digest) = &mut self.digest {
            self.memory.outputs()?.hash(digest);
        }
        Ok(())
    }

    fn finish(self) -> Done {
        let RunOptions {
            picture,
            buffers,
            outputs,
            ..
        } = *self.options;
        self.report.digest = self.digest.map(|digest| digest.finish());
        let last = self
            .model
            .pipelines
            .iter()
            .rev()
            .find_map(|own| own.graphics.colors.values().next());
        if let Some(&(buffer, _)) = last.filter(|_| picture) {
            self.report.picture = self.memory.picture(buffer)?;
        }
        let all = if buffers || outputs {
            self.memory.outputs()?
        } else {
            Vec::new()
        };
        let plain = all.iter().filter(|own| buffers && own.size().is_none());
        self.report.buffers = plain
            .map(|own| (own.name.clone(), own.bytes.clone()))
            .collect();
        if outputs {
            self.report.outputs.splice(..0, all);
        }
        Ok(())
    }
}
