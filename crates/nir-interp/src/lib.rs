//! The reference interpreter: what the IR means, at any point of the pipeline.
//!
//! It walks the control-flow tree with a set of lanes, and computes each instruction for one lane
//! at a time from the opcode table. A workgroup runs in lockstep, so a barrier has nothing to do.

mod flow;
mod frame;
mod instruction;
mod lane_set;
mod memory;

use nir_core::{Shader, Stage, Target};
use sim_runtime::{Bindings, Executable, Fault, Wave, Workspace};

use frame::Frame;
use lane_set::LaneSet;
use memory::Memory;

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
}

impl Interpreter {
    /// An interpreter of this shader.
    pub fn new(shader: Shader, target: Target) -> Self {
        Self { shader, target }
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
        let mut frame = Frame::new(shader.entry(), together);
        for waves in waves.chunks_mut(together) {
            let lanes = LaneSet::active_in(waves);
            let mut group = Group {
                shader,
                target,
                bindings,
                memory: Memory::new(&shader.info, together),
                waves,
                discarded: LaneSet::default(),
                steps: 0,
            };
            group.run_function(&mut frame, lanes.clone())?;
            group.write_output_variables(&lanes);
        }
        Ok(())
    }
}
