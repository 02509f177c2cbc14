//! The reference interpreter: what the IR means, at any point of the pipeline.
//!
//! It walks the control-flow tree with a set of lanes, and computes each instruction for one lane
//! at a time from the opcode table. A workgroup runs in lockstep, so a barrier has nothing to do.

mod executed;
mod flow;
mod frame;
mod instruction;
mod lane_set;
mod memory;
mod subgroup;
mod trace;

use nir_core::{Shader, Stage, Target};
use sim_runtime::{Bindings, Executable, Fault, LANES, Wave, Workspace};

pub use executed::{Executed, Origin};
use frame::Frame;
use lane_set::LaneSet;
use memory::Memory;
pub use memory::reads_fixed_uniform;
use trace::Tracing;
pub use trace::{Access, Outcome, Output, Site, Tracer, Word, Written};

/// Runs a valid shader as a GPU with the given arithmetic would.
///
/// Inputs, outputs, uniforms and blocks are where their variables' placements say.
pub struct Interpreter {
    shader: Shader,
    target: Target,
}

/// Invocations that run together.
struct Group<'a> {
    shader: &'a Shader,
    target: &'a Target,
    bindings: &'a Bindings<'a>,
    waves: &'a mut [Wave],
    memory: Memory,
    discarded: LaneSet,
    steps: u64,
    tracing: Option<Tracing<'a>>,
}

impl Interpreter {
    /// An interpreter of this shader.
    pub fn new(shader: Shader, target: Target) -> Self {
        Self { shader, target }
    }
}

impl<'a> Group<'a> {
    fn new(
        shader: &'a Shader,
        target: &'a Target,
        waves: &'a mut [Wave],
        bindings: &'a Bindings<'a>,
    ) -> Self {
        Self {
            shader,
            target,
            bindings,
            memory: Memory::new(&shader.info, waves.len()),
            waves,
            discarded: LaneSet::default(),
            steps: 0,
            tracing: None,
        }
    }

    fn run(&mut self, frame: &mut Frame) -> Result<(), Fault> {
        let lanes = LaneSet::active_in(self.waves);
        self.run_function(frame, lanes.clone())?;
        self.write_output_variables(&lanes);
        Ok(())
    }
}

impl Executable for Interpreter {
    fn run(&self, waves: &mut [Wave], bindings: &Bindings, _: &mut Workspace) -> Result<(), Fault> {
        let Self { shader, target } = self;
        let together = if shader.stage == Stage::Compute {
            waves.len().max(1)
        } else {
            1
        };
        let mut frame = Frame::new(shader.entry(), together * LANES, false);
        waves
            .chunks_mut(together)
            .try_for_each(|waves| Group::new(shader, target, waves, bindings).run(&mut frame))
    }
}

/// Runs a valid shader in all the waves together, and lets a tracer do the arithmetic.
pub fn trace(
    shader: &Shader,
    target: &Target,
    waves: &mut [Wave],
    bindings: &Bindings,
    tracer: &mut dyn Tracer,
) -> Result<Outcome, Fault> {
    let mut frame = Frame::new(shader.entry(), LaneSet::active_in(waves).end(), true);
    let mut group = Group::new(shader, target, waves, bindings);
    group.tracing = Some(Tracing::new(tracer));
    group.run(&mut frame)?;
    let outcome = group
        .tracing
        .map(|tracing| tracing.outcome)
        .unwrap_or_default();
    Ok(Outcome {
        steps: group.steps,
        ..outcome
    })
}
