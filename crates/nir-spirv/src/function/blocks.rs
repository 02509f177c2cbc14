//! Splits a function into blocks, and finds the values that leave theirs.

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::Op;

use crate::error::{Result, bail};
use crate::read::{Id, Instruction};

pub(super) struct Block<'i> {
    pub body: &'i [Instruction],
    pub terminator: &'i Instruction,
    /// Where the selection or loop that it heads ends.
    pub merge: Option<Id>,
    /// Present if it heads a loop.
    pub continue_target: Option<Id>,
}

#[derive(Default)]
pub(super) struct Blocks<'i> {
    pub first: Id,
    by_label: HashMap<Id, Block<'i>>,
    /// For each block, the phis of its successors and the value that it gives to each.
    feeds: HashMap<Id, Vec<(&'i Instruction, Id)>>,
    /// How many blocks branch to each.
    predecessors: HashMap<Id, usize>,
    escaping: HashSet<Id>,
}

impl Block<'_> {
    pub fn successors(&self) -> impl Iterator<Item = Id> {
        let skipped = match self.terminator.op() {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => usize::MAX,
        };
        self.terminator.ids().skip(skipped)
    }
}

/// A pointer is not a value: it is worked out anew wherever it is used.
pub(super) fn is_pointer(op: Op) -> bool {
    matches!(
        op,
        Op::AccessChain | Op::InBoundsAccessChain | Op::ImageTexelPointer | Op::CopyObject
    )
}

impl<'i> Blocks<'i> {
    pub fn new(code: &'i [Instruction]) -> Result<Self> {
        let mut blocks = Self::default();
        // Uses come after definitions, so going backwards meets each pointer's uses before it.
        let mut used_in = HashMap::new();
        for block in code
            .chunk_by(|_, next| next.op() != Op::Label)
            .skip(1)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let label = block[0].result();
            let end = block
                .iter()
                .rposition(|instruction| !matches!(instruction.op(), Op::Line | Op::NoLine));
            let [_, body @ .., terminator] = &block[..=end.unwrap_or(0)] else {
                bail!("the block %{label} has no end")
            };
            let header = body.iter().rfind(|instruction| {
                matches!(instruction.op(), Op::SelectionMerge | Op::LoopMerge)
            });
            let target = |index| header.and_then(|header| header.ids().nth(index));
            let own = Block {
                body,
                terminator,
                merge: target(0),
                continue_target: target(1),
            };
            for successor in own.successors().collect::<HashSet<_>>() {
                *blocks.predecessors.entry(successor).or_default() += 1;
            }
            for instruction in block.iter().rev() {
                blocks.note_uses(instruction, label, &mut used_in);
            }
            blocks.by_label.insert(label, own);
            blocks.first = label;
        }
        Ok(blocks)
    }

    fn note_uses(
        &mut self,
        instruction: &'i Instruction,
        label: Id,
        used_in: &mut HashMap<Id, Id>,
    ) {
        let result = instruction.result();
        if used_in.get(&result).is_some_and(|&user| user != label) {
            self.escaping.insert(result);
        }
        if instruction.op() == Op::Phi {
            for &[value, from] in instruction.ids().collect::<Vec<_>>().as_chunks().0 {
                self.feeds
                    .entry(from)
                    .or_default()
                    .push((instruction, value));
                self.escaping.insert(value);
            }
            return;
        }
        let travels = is_pointer(instruction.op()) && self.escapes(result);
        for id in instruction.ids() {
            if *used_in.entry(id).or_insert(label) != label || travels {
                self.escaping.insert(id);
            }
        }
    }

    pub fn get(&self, label: Id) -> Result<&Block<'i>> {
        let Some(block) = self.by_label.get(&label) else {
            bail!("%{label} is not a block of this function")
        };
        Ok(block)
    }

    pub fn count(&self) -> usize {
        self.by_label.len()
    }

    pub fn feeds(&self, label: Id) -> &[(&'i Instruction, Id)] {
        self.feeds.get(&label).map_or(&[], Vec::as_slice)
    }

    pub fn predecessor_count(&self, label: Id) -> usize {
        self.predecessors.get(&label).copied().unwrap_or(0)
    }

    pub fn escapes(&self, id: Id) -> bool {
        self.escaping.contains(&id)
    }
}
