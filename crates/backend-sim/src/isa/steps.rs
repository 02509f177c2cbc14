//! What going round a loop takes from the step budget.
//!
//! The budget is to stop an endless loop within seconds, so a long body must cost more than a short one.

use super::stats::cycles;
use super::{Code, Operation};

/// The cycles of a body that one step pays for.
const CYCLES_IN_A_STEP: u64 = 128;

/// For each `EndLoop`, the steps that it takes. A loop with a barrier counts for all `waves` of
/// the workgroup, since they go round it in turns.
pub fn step_costs(code: &Code, waves: u64) -> Vec<u32> {
    let (mut spent, mut barriers, mut open) = (0, 0, Vec::new());
    let cost = |instruction: super::Instruction| {
        spent += cycles(instruction);
        match instruction.operation {
            Operation::Barrier => barriers += 1,
            Operation::Loop => open.push((spent, barriers)),
            Operation::EndLoop => {
                let (earlier, earlier_barriers) = open.pop().expect("regions nest");
                let turns = if barriers > earlier_barriers {
                    waves
                } else {
                    1
                };
                let steps = (spent - earlier)
                    .saturating_mul(turns)
                    .div_ceil(CYCLES_IN_A_STEP);
                // The JIT subtracts it as a signed word.
                return steps.min(i32::MAX as u64) as u32;
            }
            _ => {}
        }
        0
    };
    code.iter().map(cost).collect()
}
