//! Statements.

use hashbrown::HashSet;
use nir_core::limits::recurse;
use nir_core::{Position, Stage};

use super::Checker;
use crate::error::{Result, bail, ensure};
use crate::language::feature;
use crate::parse::syntax::{self, Condition, StatementKind};
use crate::tree::*;
use crate::types::{self, BOOL, INT, Name, UINT, VOID};

impl<'a> Checker<'a> {
    fn compound(&mut self, statements: Vec<StatementId>) -> StatementId {
        self.tree.statements.push(Statement::Compound(statements))
    }

    /// Checks statements in the present scope, and goes on after each error.
    pub(super) fn statements(&mut self, statements: &[syntax::Statement<'a>]) -> StatementId {
        let mut checked = Vec::with_capacity(statements.len());
        for statement in statements {
            let result = recurse(|| self.statement(statement, &mut checked));
            self.recover(result);
        }
        self.compound(checked)
    }

    /// The body of an `if` or a loop, whose braces open no scope of their own.
    fn body(&mut self, body: &syntax::Statement<'a>) -> StatementId {
        self.context.branches += 1;
        let checked = match body.kind {
            StatementKind::Compound(statements) => self.statements(statements),
            _ => self.statements(std::slice::from_ref(body)),
        };
        self.context.branches -= 1;
        checked
    }

    /// The side of an `if` that runs when its condition is `taken_on`.
    fn branch(
        &mut self,
        body: &syntax::Statement<'a>,
        condition: ExpressionId,
        taken_on: bool,
    ) -> StatementId {
        let (outer, value) = (self.context.is_dead, self.node(condition).value.as_ref());
        self.context.is_dead |= value.is_some_and(|value| (value[0] != 0) != taken_on);
        let checked = self.scoped(|this| this.body(body));
        self.context.is_dead = outer;
        checked
    }

    fn loop_body(&mut self, body: &syntax::Statement<'a>) -> StatementId {
        self.context.loops += 1;
        let checked = self.body(body);
        self.context.loops -= 1;
        checked
    }

    fn statement(
        &mut self,
        statement: &syntax::Statement<'a>,
        output: &mut Vec<StatementId>,
    ) -> Result<()> {
        let (at, context) = (statement.at, &self.context);
        let checked = match &statement.kind {
            StatementKind::Empty => return Ok(()),
            StatementKind::Declaration(declaration) => {
                return self.declaration(declaration, output);
            }
            StatementKind::Compound(statements) => {
                output.push(self.scoped(|this| this.statements(statements)));
                return Ok(());
            }
            StatementKind::Expression(expression) => {
                Statement::Evaluate(self.expression(expression)?)
            }
            StatementKind::If(condition, then, otherwise) => {
                let condition = self.condition(condition)?;
                Statement::If(
                    condition,
                    self.branch(then, condition, true),
                    otherwise.map(|otherwise| self.branch(otherwise, condition, false)),
                )
            }
            StatementKind::Switch(selector, body) => {
                self.scoped(|this| this.switch(selector, body))?
            }
            StatementKind::Label(_) => bail!(at, "a label must stand directly in a `switch`"),
            StatementKind::Loop(parts) => self.scoped(|this| this.leading_loop(parts, at))?,
            StatementKind::DoWhile(body, condition) => {
                let body = self.scoped(|this| this.loop_body(body));
                let condition = Some(self.condition(condition)?);
                Statement::Loop(Loop {
                    at,
                    declaration: None,
                    condition,
                    tests_last: true,
                    step: None,
                    body,
                })
            }
            StatementKind::Break if context.loops + context.switches == 0 => {
                bail!(at, "`break` must be in a loop or a `switch`")
            }
            StatementKind::Break => Statement::Break(at),
            StatementKind::Continue if context.loops == 0 => {
                bail!(at, "`continue` must be in a loop")
            }
            StatementKind::Continue => Statement::Continue(at),
            StatementKind::Discard if self.language.stage != Stage::Fragment => {
                bail!(at, "only a fragment shader can `discard`")
            }
            StatementKind::Discard => Statement::Discard(at),
            StatementKind::Return(value) => {
                Statement::Return(at, self.returned(value.as_ref(), at)?)
            }
        };
        output.push(self.tree.statements.push(checked));
        Ok(())
    }

    pub(super) fn condition(&mut self, condition: &syntax::Expression<'a>) -> Result<ExpressionId> {
        let id = self.value(condition)?;
        self.convert(id, &BOOL, "the condition")
    }

    fn leading_loop(&mut self, parts: &syntax::Loop<'a>, at: Position) -> Result<Statement> {
        let mut statements = Vec::new();
        parts
            .start
            .iter()
            .try_for_each(|start| self.statement(start, &mut statements))?;
        let mut declarations = Vec::new();
        let condition = match &parts.condition {
            None => None,
            Some(Condition::Expression(condition)) => Some(self.condition(condition)?),
            Some(Condition::Variable(variables)) => {
                self.variables(variables, &mut declarations)?;
                let name = variables.declarators[0].name;
                Some(self.condition(&syntax::Expression {
                    kind: syntax::ExpressionKind::Name(name.text),
                    at: name.at,
                })?)
            }
        };
        let step = parts
            .step
            .as_ref()
            .map(|step| self.expression(step))
            .transpose()?;
        let body = self.loop_body(&parts.body);
        let checked = Loop {
            at,
            declaration: declarations.pop(),
            condition,
            tests_last: false,
            step,
            body,
        };
        statements.push(self.tree.statements.push(Statement::Loop(checked)));
        Ok(Statement::Compound(statements))
    }

    fn returned(
        &mut self,
        value: Option<&syntax::Expression<'a>>,
        at: Position,
    ) -> Result<Option<ExpressionId>> {
        self.context.has_return = true;
        let result = self.context.function.map_or(VOID, |function| {
            self.tree.functions[function].result.clone()
        });
        let Some(value) = value else {
            ensure!(
                result == VOID,
                at,
                "this function must return `{}`",
                Name(&result)
            );
            return Ok(None);
        };
        ensure!(
            result != VOID,
            at,
            "a `void` function cannot return a value"
        );
        let value = self.value(value)?;
        let given = self.type_of(value);
        let may_convert = self.language.has(feature::PACK_420) || types::same(given, &result);
        ensure!(
            may_convert,
            at,
            "this function must return `{}`, not `{}`",
            Name(&result),
            Name(given)
        );
        self.convert(value, &result, "the result").map(Some)
    }

    fn switch(
        &mut self,
        selector: &syntax::Expression<'a>,
        body: &[syntax::Statement<'a>],
    ) -> Result<Statement> {
        let at = selector.at;
        let mut selector = self.value(selector)?;
        if types::scalar(self.type_of(selector)).is_some_and(|scalar| scalar.bits < 32) {
            selector = self.as_word(selector)?;
        }
        let ty = self.type_of(selector).clone();
        ensure!(
            ty == INT || ty == UINT,
            at,
            "a `switch` needs an integer, not `{}`",
            Name(&ty)
        );
        let (mut cases, mut seen, mut after_label) = (Vec::<Case>::new(), HashSet::new(), false);
        for statement in body {
            let at = statement.at;
            if let StatementKind::Label(label) = &statement.kind {
                let value = label
                    .as_ref()
                    .map(|label| self.case_value(label, &ty))
                    .transpose()?;
                ensure!(
                    seen.insert(value),
                    at,
                    "this label is already in the `switch`"
                );
                let mut case = cases.pop_if(|_| after_label).unwrap_or_default();
                case.values.extend(value);
                case.is_default |= value.is_none();
                cases.push(case);
                after_label = true;
                continue;
            }
            let Some(case) = cases.last_mut() else {
                bail!(at, "a statement in a `switch` must follow a label")
            };
            self.context.switches += 1;
            self.context.branches += 1;
            let result = recurse(|| self.statement(statement, &mut case.body));
            self.context.switches -= 1;
            self.context.branches -= 1;
            self.recover(result);
            after_label = false;
        }
        if let Some(last) = body.last().filter(|_| after_label) {
            bail!(last.at, "the last label of a `switch` needs a statement");
        }
        // A later case sees these variables without running their declarations.
        for &statement in cases.iter().flat_map(|case| &case.body) {
            if let Statement::Declare(variable, _) = self.tree.statements[statement] {
                self.tree.variables[variable].written = true;
            }
        }
        Ok(Statement::Switch(selector, cases))
    }

    fn case_value(
        &mut self,
        label: &syntax::Expression<'a>,
        selector: &nir_core::Type,
    ) -> Result<u32> {
        let id = self.value(label)?;
        let value = self.integer_value(id, "a case label")?;
        let fits = self.type_of(id) == selector || self.language.has(feature::INT_TO_UINT);
        ensure!(
            fits,
            label.at,
            "the label must have the type `{}`",
            Name(selector)
        );
        Ok(value as u32)
    }
}
