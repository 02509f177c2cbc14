//! Statements.

use nir_core::limits::recurse;
use nir_core::{Intrinsic, Jump, Shape, Variable};

use super::Emitter;
use crate::error::Result;
use crate::tree::{ExpressionId, Loop, Statement, StatementId};

/// Each nests the rest of its loop's body one level deeper.
const MAX_CONTINUES_AS_BRANCHES: u32 = 8;

/// What `break` and `continue` refer to.
#[derive(Clone, Copy)]
pub(super) enum Enclosure {
    Loop(Loop),
    /// A switch in which each `break` ends its case, and so does nothing.
    FlatSwitch,
    /// A switch inside a loop that runs once. The variable is set by a `continue` that leaves it.
    WrappedSwitch(Variable),
}

impl Emitter<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[StatementId]) -> Result<()> {
        statements
            .iter()
            .try_for_each(|&statement| self.statement(statement))
    }

    pub(super) fn statement(&mut self, id: StatementId) -> Result<()> {
        if self.b.follows_jump() {
            return Ok(());
        }
        match self.tree.statements[id] {
            Statement::Evaluate(expression) => self.discarded(expression)?,
            Statement::Declare(variable, None) => self.annotate_declaration(variable)?,
            Statement::Declare(variable, Some(initializer)) => {
                self.declare(variable, initializer)?
            }
            Statement::Compound(ref statements) => recurse(|| self.statements(statements))?,
            Statement::If(condition, then, otherwise) => {
                self.branch(condition, [&[then], otherwise.as_slice()], Self::statements)?
            }
            Statement::Switch(selector, ref cases) => recurse(|| self.switch(selector, cases))?,
            Statement::Loop(parts) => self.repeat(parts)?,
            Statement::Break(at) => {
                self.locate(at)?;
                if !matches!(self.enclosures.last(), Some(Enclosure::FlatSwitch)) {
                    self.b.jump(Jump::Break);
                }
            }
            Statement::Continue(at) => {
                self.locate(at)?;
                self.next_iteration()?;
            }
            Statement::Discard(at) => {
                self.locate(at)?;
                self.b.intrinsic(Intrinsic::Discard, &[], Shape::NONE);
            }
            Statement::Return(at, value) => {
                let value = value.map(|value| self.value(value)).transpose()?;
                self.locate(at)?;
                if let Some((result, value)) = self.result.zip(value) {
                    self.store_variable(result, &value);
                }
                self.b.jump(Jump::Return);
            }
        }
        Ok(())
    }

    /// Evaluates an expression for its effects alone.
    fn discarded(&mut self, id: ExpressionId) -> Result<()> {
        if self.node(id).has_effects {
            self.access(id).map(drop)
        } else {
            Ok(())
        }
    }

    /// Opens a loop. If what comes between two iterations holds a subgroup operation, all lanes must run
    /// that together, and not each at its own `continue`. It then moves from `parts` to the loop's start.
    fn begin_loop(&mut self, parts: &mut Loop) -> Result<nir_core::Construct> {
        let between = [parts.step, parts.condition.filter(|_| parts.tests_last)];
        if !between
            .into_iter()
            .flatten()
            .any(|id| self.node(id).is_convergent)
        {
            return Ok(self.b.begin_loop());
        }
        let repeats = self.temporary("repeats", crate::types::BOOL);
        self.set_flag(repeats, false);
        let body = self.b.begin_loop();
        let flag = self.b.deref(repeats);
        let flag = self.b.load(flag);
        let test = self.b.begin_if(flag);
        self.end_iteration(*parts)?;
        self.b.end(test);
        self.set_flag(repeats, true);
        (parts.step, parts.condition) = (None, parts.condition.filter(|_| !parts.tests_last));
        Ok(body)
    }

    fn repeat(&mut self, mut parts: Loop) -> Result<()> {
        self.locate(parts.at)?;
        let body = self.begin_loop(&mut parts)?;
        self.statements(parts.declaration.as_slice())?;
        if !parts.tests_last {
            self.leave_unless(parts.condition)?;
        }
        self.enclosures.push(Enclosure::Loop(parts));
        self.rest_of_iteration(&[parts.body], MAX_CONTINUES_AS_BRANCHES)?;
        self.enclosures.pop();
        if !self.b.follows_jump() {
            self.end_iteration(parts)?;
        }
        self.b.end(body);
        Ok(())
    }

    /// The last statements of a loop's body. `if (c) { a; continue; } b` becomes `if (c) a else b`,
    /// so that the loop has one step, and its counter can be analysed and stays uniform.
    fn rest_of_iteration(&mut self, statements: &[StatementId], budget: u32) -> Result<()> {
        for (index, &id) in statements.iter().enumerate() {
            let rest = &statements[index + 1..];
            match self.tree.statements[id] {
                _ if self.b.follows_jump() => break,
                Statement::Continue(_) => break,
                Statement::Compound(ref inner) if rest.is_empty() => {
                    return recurse(|| self.rest_of_iteration(inner, budget));
                }
                Statement::If(condition, then, otherwise)
                    if budget > 0
                        && (rest.is_empty()
                            || (otherwise.is_none() && self.ends_in_continue(then))) =>
                {
                    let otherwise = if rest.is_empty() {
                        otherwise.as_slice()
                    } else {
                        rest
                    };
                    return self.branch(condition, [&[then], otherwise], |this, branch| {
                        this.rest_of_iteration(branch, budget - 1)
                    });
                }
                _ => self.statement(id)?,
            }
        }
        Ok(())
    }

    fn ends_in_continue(&self, mut id: StatementId) -> bool {
        while let Statement::Compound(inner) = &self.tree.statements[id]
            && let Some(&last) = inner.last()
        {
            id = last;
        }
        matches!(self.tree.statements[id], Statement::Continue(_))
    }

    fn branch(
        &mut self,
        condition: ExpressionId,
        [then, otherwise]: [&[StatementId]; 2],
        emit: impl Fn(&mut Self, &[StatementId]) -> Result<()>,
    ) -> Result<()> {
        let test = self.value(condition)?[0];
        self.locate(self.node(condition).at)?;
        let test = self.b.begin_if(test.source);
        emit(self, then)?;
        self.b.begin_else(test);
        emit(self, otherwise)?;
        self.b.end(test);
        Ok(())
    }

    fn leave_unless(&mut self, condition: Option<ExpressionId>) -> Result<()> {
        let Some(condition) = condition else {
            return Ok(());
        };
        let holds = self.value(condition)?[0];
        let test = self.b.begin_if(holds.source);
        self.b.begin_else(test);
        self.b.jump(Jump::Break);
        self.b.end(test);
        Ok(())
    }

    /// What comes between two iterations. It is repeated at each `continue`.
    fn end_iteration(&mut self, parts: Loop) -> Result<()> {
        parts.step.map_or(Ok(()), |step| self.discarded(step))?;
        self.leave_unless(parts.condition.filter(|_| parts.tests_last))
    }

    pub(super) fn next_iteration(&mut self) -> Result<()> {
        match self
            .enclosures
            .iter()
            .rfind(|enclosure| !matches!(enclosure, Enclosure::FlatSwitch))
        {
            Some(&Enclosure::Loop(parts)) => {
                self.end_iteration(parts)?;
                self.b.jump(Jump::Continue);
            }
            Some(&Enclosure::WrappedSwitch(continues)) => {
                self.set_flag(continues, true);
                self.b.jump(Jump::Break);
            }
            _ => unreachable!("`continue` is in a loop"),
        }
        Ok(())
    }

    pub(super) fn set_flag(&mut self, flag: Variable, value: bool) {
        let (deref, value) = (self.b.deref(flag), self.b.boolean(value));
        self.b.store(deref, value);
    }
}
