//! Places between instructions.

use crate::{Block, Function, Inst, Op};

/// A place where an instruction can be inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    /// Just before an instruction.
    Before(Inst),
    /// After all of a block's instructions.
    End(Block),
}

impl Function {
    /// The place just after an instruction.
    pub fn after(&self, inst: Inst) -> Cursor {
        self.next_inst(inst)
            .map_or(Cursor::End(self.block_of(inst)), Cursor::Before)
    }

    /// The first place after a value's definition where it can be used: for a phi, after all phis.
    pub fn after_definition(&self, inst: Inst) -> Cursor {
        if self[inst].op == Op::Phi {
            self.after_phis(self.block_of(inst))
        } else {
            self.after(inst)
        }
    }

    /// The place before all of a block's instructions.
    pub fn start(&self, block: Block) -> Cursor {
        self.first_inst(block)
            .map_or(Cursor::End(block), Cursor::Before)
    }

    /// The first place in a block for an instruction that is not a phi.
    pub fn after_phis(&self, block: Block) -> Cursor {
        self.insts(block)
            .find(|&inst| self[inst].op != Op::Phi)
            .map_or(Cursor::End(block), Cursor::Before)
    }

    /// The last place in a block that control reaches.
    pub fn before_jump(&self, block: Block) -> Cursor {
        self.last_inst(block)
            .filter(|_| self.jump_of(block).is_some())
            .map_or(Cursor::End(block), Cursor::Before)
    }

    /// The block that a cursor is in.
    pub fn block_at(&self, cursor: Cursor) -> Block {
        self.neighbours(cursor).0
    }

    /// A cursor's block, and the instructions on either side of it.
    pub(super) fn neighbours(&self, cursor: Cursor) -> (Block, Option<Inst>, Option<Inst>) {
        match cursor {
            Cursor::Before(inst) => (self.block_of(inst), self.previous_inst(inst), Some(inst)),
            Cursor::End(block) => (block, self.last_inst(block), None),
        }
    }
}
