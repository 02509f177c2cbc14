//! The cost of a program on the simulated GPU.

use nir_core::{AluOp, RayQuery, Space, Subgroup};
use serde::{Deserialize, Serialize};

use super::{Instruction, Operation, Place, Program};

/// Static counts, in which every instruction counts once, however often it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// Machine instructions, moves and control flow included.
    pub instructions: u64,
    /// The sum of their costs.
    pub cycles: u64,
    /// The 32-bit registers that each lane needs.
    pub registers: u64,
    /// The values that found no register.
    pub spills: u64,
}

impl Program {
    pub fn stats(&self) -> Stats {
        Stats {
            instructions: self.code.len() as u64,
            cycles: self.code.iter().map(cycles).sum(),
            registers: self.usage.registers.into(),
            spills: self.spills.into(),
        }
    }
}

pub(super) fn cycles(instruction: Instruction) -> u64 {
    let own = match instruction.operation {
        Operation::Alu { op, .. } => {
            let wide = instruction.operands().any(|operand| operand.bits == 64);
            alu_cycles(op) << u8::from(wide)
        }
        Operation::Load(Space::Uniform | Space::Constant) | Operation::Derivative(_) => 2,
        Operation::Load(Space::Shared) | Operation::Store(Space::Shared) => 4,
        Operation::Load(_) | Operation::Store(_) | Operation::Barrier => 8,
        Operation::Atomic(..) | Operation::Texture(_) => 16,
        Operation::Subgroup(op) if op.reduction().is_some() => 8,
        Operation::Subgroup(Subgroup::Shuffle) => 4,
        Operation::RayQuery(RayQuery::Proceed) => 64,
        Operation::RayQuery(_) => 8,
        operation if operation.is_flow() => 2,
        _ => 1,
    };
    let slots = instruction
        .operands()
        .filter(|operand| matches!(operand.place, Place::Slot(_)));
    own + 4 * slots.count() as u64
}

fn alu_cycles(op: AluOp) -> u64 {
    use AluOp::*;
    match op {
        FLrp | IMul | IMulHigh | UMulHigh => 2,
        FSqrt | FRcp | FRsq | FSin | FCos | FExp2 | FLog2 => 4,
        FDiv | FPow => 8,
        IDiv | UDiv | IRem | UMod => 16,
        _ => 1,
    }
}
