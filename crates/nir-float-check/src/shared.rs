//! Finds the decisions, such as comparisons and `floor`, whose operands both versions compute alike.
//!
//! A version that keeps the operations behind a decision has left their permitted error to the
//! GPU. So that error is no excuse if it turns `a * b < c` into `a * b <= c`.

use std::collections::VecDeque;

use hashbrown::HashMap;
use nir_core::{AluOp, Evaluation, Inst};
use nir_interp::{Site, Tracer, Word};

use crate::stir;

/// A lane, and the operands of a decision in either order: each a hash of its expression, and its bits.
type Operands = (usize, [(u32, u64); 2]);

/// A tracer whose tags are hashes of expressions. A leaf is known by its bits.
#[derive(Default)]
pub(crate) struct Lineage {
    decisions: Vec<(Inst, Operands, u64)>,
    pub work: u64,
}

/// Whether the least change of a float operand may change the result by a whole step.
pub(crate) fn decides(op: AluOp) -> bool {
    use AluOp::*;
    matches!(
        op,
        FLt | FGe | FEq | FNeu | FFloor | FCeil | FTrunc | FRoundEven | FFract | F2I | F2U
    )
}

impl Tracer for Lineage {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        self.work += 1;
        match op {
            AluOp::Mov => return operands[0],
            AluOp::Bcsel => return operands[if operands[0].bits != 0 { 1 } else { 2 }],
            _ => {}
        }
        let bits = op.evaluate(evaluation, operands.map(|word| word.bits));
        let mut parts = operands.map(|word| (word.tag, word.bits));
        if op.is_commutative() || op.is_comparison() {
            parts[..2].sort_unstable();
        }
        if decides(op) {
            let operands = (site.lane, [parts[0], parts[1]]);
            self.decisions.push((site.inst, operands, bits));
        }
        let words = parts.into_iter().flat_map(|(tag, bits)| [tag.into(), bits]);
        let hash = words.fold(op as u64, stir);
        let tag = (hash >> 32) as u32;
        Word { bits, tag }
    }
}

/// For each lane, one version's decisions in order, with the results of the shared ones.
#[derive(Default)]
pub(crate) struct SharedDecisions(Vec<VecDeque<(Inst, Option<u64>)>>);

impl SharedDecisions {
    /// A pair of operands is shared only if both versions decide on it equally often. Otherwise one of
    /// those decisions may have been rewritten.
    pub fn between(runs: [&Lineage; 2]) -> [Self; 2] {
        let mut surplus = HashMap::<Operands, i64>::new();
        for (run, step) in runs.into_iter().zip([1, -1]) {
            for &(_, operands, _) in &run.decisions {
                *surplus.entry(operands).or_default() += step;
            }
        }
        runs.map(|run| {
            let mut lanes = Vec::new();
            for &(inst, operands @ (lane, _), bits) in &run.decisions {
                lanes.resize_with(lanes.len().max(lane + 1), VecDeque::new);
                lanes[lane].push_back((inst, (surplus[&operands] == 0).then_some(bits)));
            }
            Self(lanes)
        })
    }

    /// Whether no decision is shared.
    pub fn is_empty(&self) -> bool {
        self.0.iter().flatten().all(|(_, bits)| bits.is_none())
    }

    /// The result of a lane's next decision, if that is shared and the lane is on its recorded path.
    pub fn take(&mut self, site: Site) -> Option<u64> {
        let queue = self.0.get_mut(site.lane)?;
        let (inst, bits) = queue.pop_front()?;
        if inst != site.inst {
            queue.clear();
            return None;
        }
        bits
    }
}
