//! Changes to operands, which keep the use lists right. Each costs O(1) for each use it touches.

use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::ir::uses::UseData;
use crate::{Block, Editor, Function, Inst, IntoSource, Swizzled, Use, User, Value};

impl Function {
    /// Adds a use at the head of its value's list.
    fn link(&mut self, operand: Use, value: Value) {
        let next = std::mem::replace(&mut self.insts[value].first_use, operand.into());
        let data = &mut self.uses[operand];
        (data.value, data.previous, data.next) = (value, None.into(), next);
        if let Some(next) = next.expand() {
            self.uses[next].previous = operand.into();
        }
    }

    pub(super) fn unlink(&mut self, operand: Use) {
        let UseData {
            value,
            previous,
            next,
            ..
        } = self.uses[operand];
        match previous.expand() {
            Some(previous) => self.uses[previous].next = next,
            None => self.insts[value].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.uses[next].previous = previous;
        }
    }

    pub(super) fn new_use(&mut self, user: User, value: Value, detail: [u8; 4]) -> Use {
        let data = UseData {
            value,
            user: user.into(),
            previous: None.into(),
            next: None.into(),
            detail,
        };
        let operand = self.uses.push(data);
        self.link(operand, value);
        operand
    }
}

impl Editor<'_> {
    pub(super) fn clear_operands(&mut self, inst: Inst) {
        let function = self.code();
        for operand in function.operands(inst) {
            function.unlink(operand);
        }
        function.insts[inst].operand_count = 0;
    }

    /// Gives an instruction that has no operands these ones.
    pub(super) fn give_operands(
        &mut self,
        inst: Inst,
        operands: impl IntoIterator<Item = (Value, [u8; 4])>,
    ) {
        let function = self.code();
        let first = function.uses.len() as u32;
        for (value, detail) in operands {
            function.new_use(User::Inst(inst), value, detail);
        }
        let data = &mut function.insts[inst];
        (data.first_operand, data.operand_count) = (first, function.uses.len() as u32 - first);
    }

    /// Replaces all of a phi's sources.
    pub fn set_phi_sources(&mut self, phi: Inst, sources: &[(Block, Value)]) {
        self.clear_operands(phi);
        let named =
            |&(block, value): &(Block, Value)| (value, self[block].exit.as_u32().to_ne_bytes());
        let operands: SmallVec<[_; 4]> = sources.iter().map(named).collect();
        self.give_operands(phi, operands);
    }

    /// Lets a use read another value, with the same swizzle.
    pub fn set_value(&mut self, operand: Use, value: Value) {
        if self.value(operand) != value {
            self.code().unlink(operand);
            self.function.link(operand, value);
        }
    }

    /// Lets an operand of an ALU or `vec` instruction read another view.
    pub fn set_source(&mut self, operand: Use, source: Swizzled) {
        if self.source(operand) != source {
            self.set_value(operand, source.value);
            self.code().uses[operand].detail = UseData::swizzle_detail(source);
        }
    }

    /// Whether a use may have a swizzle.
    pub fn takes_swizzle(&self, operand: Use) -> bool {
        matches!(self.user(operand), User::Inst(inst) if self[inst].op.takes_swizzles())
    }

    /// Visits each use that a value has now, unless an earlier visit has taken it away.
    /// The visitor may make any edit.
    pub fn for_each_use(&mut self, value: Value, mut visit: impl FnMut(&mut Self, Use)) {
        for operand in self.uses(value).collect::<SmallVec<[Use; 8]>>() {
            let listed = match self.function.uses[operand].previous.expand() {
                Some(previous) => self.function.uses[previous].next,
                None => self[value].first_use,
            };
            if self.value(operand) == value && listed == operand.into() {
                visit(self, operand);
            }
        }
    }

    /// Lets every use of `old` read `new`, `if` conditions included.
    pub fn rewrite_uses(&mut self, old: Value, new: Value) {
        while old != new
            && let Some(operand) = self[old].first_use.expand()
        {
            self.set_value(operand, new);
        }
    }

    /// Likewise, but not the uses up to and including `after`, which is later in `old`'s block.
    pub fn rewrite_uses_after(&mut self, old: Value, new: Value, after: Inst) {
        let earlier = std::iter::successors(Some(after), |&inst| self.previous_inst(inst));
        let kept: HashSet<Inst> = earlier.take_while(|&inst| inst != old).collect();
        self.for_each_use(old, |editor, operand| match editor.user(operand) {
            // A phi reads at the end of a predecessor, however early it stands.
            User::Inst(user) if kept.contains(&user) && editor[user].op != crate::Op::Phi => {}
            _ => editor.set_value(operand, new),
        });
    }

    /// Lets every use of `old` read `new`, and removes `old`. Uses that cannot take the swizzle
    /// share one `mov` in `old`'s place.
    pub fn replace(&mut self, old: Inst, new: impl IntoSource) {
        let new = new.into_source(self).broadcast(self[old].shape.components);
        if new.is_whole(self) {
            self.rewrite_uses(old, new.value);
        } else {
            self.for_each_use(old, |editor, operand| {
                if editor.takes_swizzle(operand) {
                    editor.set_source(operand, new.select(editor.source(operand).components()));
                }
            });
            if !self.is_unused(old) {
                let copy = self.at(self.after_definition(old), |b| b.mov(new));
                self.function.insts[copy].position = self[old].position;
                self.rewrite_uses(old, copy);
            }
        }
        self.remove(old);
    }
}
