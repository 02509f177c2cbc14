//! From IR to machine code: selection, scheduling, flags, coalescing, allocation, and the check of them all.

mod allocate;
mod check;
mod coalesce;
mod flags;
mod liveness;
mod rewrite;
mod schedule;
mod select;

use std::sync::Arc;

use nir_core::{Position, Shader};
use sim_runtime::{Buffer, LANES};

use crate::isa::{Code, Operation, Program, Usage};
use crate::{MachineCode, Profile};

/// The most bytes of scratch memory and spill slots that the lanes of one workgroup may hold at once.
const MAX_PRIVATE_BYTES: u64 = 1 << 30;

/// Why a shader has no machine code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The IR holds what the GPU cannot do: a lowering was missed.
    #[error("the GPU `{gpu}` has no {what}, so it must be lowered first (line {})", position.line)]
    Unsupported {
        /// The profile's name.
        gpu: String,
        /// What it lacks.
        what: String,
        /// Where the shader needs it.
        position: Position,
    },
    /// The shader is past a limit.
    #[error(
        "the invocations that run together need {bytes} bytes for their local arrays, and the limit is {MAX_PRIVATE_BYTES}"
    )]
    TooLarge {
        /// What it needs.
        bytes: u64,
    },
    /// The checker found a fault in the register allocation.
    #[error("register allocation is wrong at `{instruction}` (line {}): {message}", position.line)]
    Allocation {
        /// The machine instruction, as text.
        instruction: String,
        /// Where it came from.
        position: Position,
        /// What is wrong.
        message: String,
    },
}

/// Compiles a valid shader's entry function, in which no call, return or deref may be left.
pub fn compile(shader: &Shader, profile: &Profile) -> Result<MachineCode, Error> {
    run(shader, profile, false)
}

/// Like [`compile`], and proves that every instruction finds its operands where it reads them.
pub fn compile_validated(shader: &Shader, profile: &Profile) -> Result<MachineCode, Error> {
    run(shader, profile, true)
}

fn run(shader: &Shader, profile: &Profile, validate: bool) -> Result<MachineCode, Error> {
    let mut target = profile.target;
    target.subgroup_size = shader.info.subgroup_size.unwrap_or(target.subgroup_size);
    let mut selected = select::select(shader.entry(), profile)?;
    schedule::schedule(&mut selected.code, profile.registers);
    let (mut code, usage, spills) = place(&selected, profile);
    if validate {
        check::check(&selected.code, &code, usage, profile)?;
    }
    code.drop_idle_instructions();

    let has_barrier = code
        .iter()
        .any(|instruction| instruction.operation == Operation::Barrier);
    let scratch_words = shader.info.scratch_bytes.div_ceil(4) as usize;
    let size = shader
        .info
        .workgroup_size
        .filter(|_| has_barrier)
        .unwrap_or([1; 3]);
    let lanes = size
        .into_iter()
        .fold(1, |lanes: u64, size| lanes.saturating_mul(size.into()));
    let bytes = lanes
        .max(LANES as u64)
        .saturating_mul(4 * (scratch_words as u64 + u64::from(usage.slots)));
    if bytes > MAX_PRIVATE_BYTES {
        return Err(Error::TooLarge { bytes });
    }
    let (input_rows, output_rows) = rows_named(&code);
    Ok(MachineCode(Arc::new(Program {
        step_costs: crate::isa::step_costs(&code, lanes.div_ceil(LANES as u64)),
        code,
        target,
        usage,
        spills,
        scratch_words,
        shared_bytes: shader.info.shared_bytes,
        constants: Buffer::from_words(&shader.info.constant_words),
        input_rows,
        output_rows,
        has_barrier,
    })))
}

/// Gives the code with places for its values, how many it uses, and how many values are spilled.
fn place(selected: &select::Selected, profile: &Profile) -> (Code, Usage, u32) {
    let flagged = flags::assign_flags(selected, profile.flags.clamp(1, Profile::MAX_FLAGS));
    let code = flagged.as_ref().unwrap_or(&selected.code);
    let groups = coalesce::coalesce(code, &liveness::live_ranges(code, &selected.values));
    let registers = profile
        .registers
        .clamp(Profile::MIN_REGISTERS, Profile::MAX_REGISTERS);
    let allocation = allocate::allocate(&groups, &selected.values, registers);
    let (code, usage) = rewrite::rewrite(code, &allocation);
    (code, usage, allocation.spills)
}

/// How many input rows and output rows the code reaches.
fn rows_named(code: &Code) -> (usize, usize) {
    code.iter().fold((0, 0), |(inputs, outputs), instruction| {
        match instruction.operation {
            Operation::LoadInput(word) => (
                inputs.max(usize::from(word) + instruction.results[0].word_count()),
                outputs,
            ),
            Operation::StoreOutput(word) => (
                inputs,
                outputs.max(usize::from(word) + instruction.sources[0].word_count()),
            ),
            _ => (inputs, outputs),
        }
    })
}
