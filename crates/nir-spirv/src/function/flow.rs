//! Walks structured control flow.
//!
//! A loop's continue construct is translated anew at each branch to it, unless it may hold a subgroup
//! operation. All lanes must run that together, so the body then goes into a loop that runs once.

use nir_core::limits::{MAX_NESTING, recurse};
use nir_core::{Intrinsic, Jump, Shape, Variable};
use rspirv::spirv::Op;

use super::Translator;
use super::blocks::Block;
use crate::error::{Result, bail, ensure};
use crate::read::Id;

#[derive(Clone, Copy)]
pub(super) enum Enclosure {
    Loop {
        header: Id,
        continue_target: Id,
        merge: Id,
    },
    /// A branch of a selection, or a case. It ends at this block.
    Branch(Id),
    /// A switch inside a loop that runs once. The variables say that the `break` which left that
    /// stands for a `break`, or a `continue`, of the real loop around.
    WrappedSwitch { merge: Id, pending: [Variable; 2] },
    /// A loop's body inside a loop that runs once, with the same variables. It ends at this block.
    WrappedBody {
        continue_target: Id,
        pending: [Variable; 2],
    },
}

/// What a branch to a block means where it stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    /// The block comes next.
    Onward,
    /// The present branch of a selection is over.
    Merge,
    ToContinueTarget,
    Repeat,
    LeaveSwitch,
    LeaveLoop,
}

impl Translator<'_, '_> {
    fn edge(&self, to: Id) -> Edge {
        if matches!(self.enclosures.last(), Some(&Enclosure::Branch(end)) if end == to) {
            return Edge::Merge;
        }
        for enclosure in self.enclosures.iter().rev() {
            match *enclosure {
                Enclosure::WrappedSwitch { merge, .. } if merge == to => return Edge::LeaveSwitch,
                Enclosure::WrappedBody {
                    continue_target, ..
                } if continue_target == to => return Edge::Repeat,
                Enclosure::Loop { merge, .. } if merge == to => return Edge::LeaveLoop,
                Enclosure::Loop { header, .. } if header == to => return Edge::Repeat,
                Enclosure::Loop {
                    continue_target, ..
                } if continue_target == to => return Edge::ToContinueTarget,
                Enclosure::Loop { .. } => break,
                _ => {}
            }
        }
        Edge::Onward
    }

    /// Translates from a branch to this block until the innermost enclosure is left.
    pub(super) fn walk(&mut self, first: Id) -> Result<()> {
        // A loop with its exit takes two levels.
        ensure!(
            self.depth <= 2 * MAX_NESTING,
            "the nesting is deeper than the limit of {MAX_NESTING}"
        );
        self.depth += 1;
        let (mut next, mut steps) = (Some(first), 0);
        while let Some(label) = next.take() {
            ensure!(
                steps <= self.blocks.count(),
                "the control flow is not structured"
            );
            steps += 1;
            match self.edge(label) {
                Edge::Merge => {}
                Edge::LeaveSwitch => _ = self.b.jump(Jump::Break),
                Edge::LeaveLoop => self.leave_iteration(Jump::Break),
                Edge::Repeat => self.leave_iteration(Jump::Continue),
                Edge::Onward | Edge::ToContinueTarget => next = recurse(|| self.construct(label))?,
            }
        }
        self.depth -= 1;
        Ok(())
    }

    pub(super) fn walk_within(&mut self, enclosure: Enclosure, first: Id) -> Result<()> {
        self.enclosures.push(enclosure);
        self.walk(first)?;
        self.enclosures.pop();
        Ok(())
    }

    /// A `break` or `continue` of the innermost real loop, if there is one.
    pub(super) fn leave_iteration(&mut self, jump: Jump) {
        match self
            .enclosures
            .iter()
            .rfind(|enclosure| !matches!(enclosure, Enclosure::Branch(_)))
        {
            Some(
                &Enclosure::WrappedSwitch { pending, .. } | &Enclosure::WrappedBody { pending, .. },
            ) => {
                self.set_flag(pending[usize::from(jump == Jump::Continue)], true);
                self.b.jump(Jump::Break);
            }
            _ => _ = self.b.jump(jump),
        }
    }

    pub(super) fn set_flag(&mut self, flag: Variable, value: bool) {
        let (deref, value) = (self.b.deref(flag), self.b.boolean(value));
        self.b.store(deref, value);
    }

    /// Removes a jump to where control would go anyway.
    pub(super) fn drop_last_jump(&mut self, jump: Jump) {
        if let Some(last) = self.b.last_inst(self.b.current_block())
            && self.b[last].op == nir_core::Op::Jump(jump)
        {
            self.b.remove(last);
        }
    }

    /// Translates a block and the construct that it heads. Gives the block that comes next.
    fn construct(&mut self, header: Id) -> Result<Option<Id>> {
        let block = self.blocks.get(header)?;
        let Some((merge, continue_target)) = block.merge.zip(block.continue_target) else {
            return self.block(header, block);
        };
        let body = self.b.begin_loop();
        self.enclosures.push(Enclosure::Loop {
            header,
            continue_target,
            merge,
        });
        let next = match continue_target != header
            && self.may_converge(continue_target, [header, merge])?
        {
            true => self
                .wrapped_body(header, continue_target)
                .map(|()| Some(continue_target))?,
            false => self.block(header, block)?,
        };
        if let Some(next) = next {
            self.walk(next)?;
        }
        self.enclosures.pop();
        self.drop_last_jump(Jump::Continue);
        self.b.end(body);
        Ok(Some(merge))
    }

    /// Whether the blocks from one up to any of `ends` may hold a subgroup operation.
    fn may_converge(&self, first: Id, ends: [Id; 2]) -> Result<bool> {
        let (mut seen, mut pending) = (hashbrown::HashSet::<Id>::from(ends), vec![first]);
        while let Some(label) = pending.pop().filter(|_| self.module.has_subgroups) {
            if seen.insert(label) {
                let block = self.blocks.get(label)?;
                self.module.spend(1 + block.body.len() as u32)?;
                if (block.body.iter()).any(|own| {
                    own.op() == Op::FunctionCall || super::group::is_group_instruction(own)
                }) {
                    return Ok(true);
                }
                pending.extend(block.successors());
            }
        }
        Ok(false)
    }

    /// Translates a loop up to its continue target, at which all lanes that go on then meet.
    fn wrapped_body(&mut self, header: Id, continue_target: Id) -> Result<()> {
        let pending = ["breaks", "continues"]
            .map(|name| self.temporary(name, nir_core::Type::Vector(nir_core::Scalar::BOOL, 1)));
        self.set_flag(pending[0], false);
        let once = self.b.begin_loop();
        self.enclosures.push(Enclosure::WrappedBody {
            continue_target,
            pending,
        });
        if let Some(next) = self.block(header, self.blocks.get(header)?)? {
            self.walk(next)?;
        }
        self.enclosures.pop();
        if !self.b.follows_jump() {
            self.b.jump(Jump::Break);
        }
        self.b.end(once);
        let breaks = self.b.deref(pending[0]);
        let breaks = self.b.load(breaks);
        let test = self.b.begin_if(breaks);
        self.b.jump(Jump::Break);
        self.b.end(test);
        Ok(())
    }

    fn block(&mut self, label: Id, block: &Block) -> Result<Option<Id>> {
        self.values = Default::default();
        self.module
            .spend(1 + block.body.len() as u32 + self.enclosures.len() as u32 / 16)?;
        for instruction in self.blocks.get(label)?.body {
            instruction.blame(self.instruction(instruction))?;
        }
        // It does no harm to feed the phis of a successor that is not taken.
        for &(phi, value) in self.blocks.feeds(label) {
            let result = self.incoming(phi).and_then(|pointer| {
                self.value(value)
                    .and_then(|value| self.store(&pointer, &value))
            });
            phi.blame(result)?;
        }
        block.terminator.blame(self.terminator(block))
    }

    fn terminator(&mut self, block: &Block) -> Result<Option<Id>> {
        let (terminator, merge) = (
            block.terminator,
            block.merge.filter(|_| block.continue_target.is_none()),
        );
        match (terminator.op(), merge) {
            (Op::Branch, _) => return terminator.id(0).map(Some),
            (Op::BranchConditional, _) => {
                return self.conditional(
                    terminator.id(0)?,
                    [terminator.id(1)?, terminator.id(2)?],
                    merge,
                );
            }
            (Op::Switch, Some(merge)) => {
                return self.switch(terminator, merge).map(|()| Some(merge));
            }
            (Op::Return | Op::ReturnValue, _) => {
                if let Some((result, value)) = self.result.zip(terminator.ids().next()) {
                    let value = self.value(value)?;
                    self.store(&self.pointer_to(result), &value)?;
                }
                self.b.jump(Jump::Return);
            }
            // The lane goes on as a helper, whose values matter only to derivatives.
            (Op::Kill | Op::TerminateInvocation, _) => {
                _ = self.b.intrinsic(Intrinsic::Discard, &[], Shape::NONE)
            }
            (Op::Unreachable, _) => {}
            _ => bail!("a block cannot end with this instruction"),
        }
        Ok(None)
    }

    fn conditional(
        &mut self,
        condition: Id,
        targets: [Id; 2],
        merge: Option<Id>,
    ) -> Result<Option<Id>> {
        let condition = self.whole(condition)?;
        if targets[0] == targets[1] && merge.is_none() {
            return Ok(Some(targets[0]));
        }
        // Without a merge block one target is an exit, and the other goes on after the `if`.
        let [first, second] = targets.map(|target| self.edge(target));
        let onward = (merge.is_none() && first.max(second) > Edge::Merge)
            .then(|| targets[usize::from(first >= second)]);
        let test = self.b.begin_if(condition);
        for (index, target) in targets.into_iter().enumerate() {
            if index == 1 {
                self.b.begin_else(test);
            }
            match merge {
                Some(merge) => self.walk_within(Enclosure::Branch(merge), target)?,
                None if onward != Some(target) => self.walk(target)?,
                None => {}
            }
        }
        self.b.end(test);
        Ok(merge.or(onward))
    }
}
