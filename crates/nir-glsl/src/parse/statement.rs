//! Parses statements.

use super::Parser;
use super::syntax::*;
use crate::error::{Nesting, Result, ensure};

impl<'a> Parser<'a, '_> {
    pub(super) fn statement(&mut self) -> Result<Statement<'a>> {
        let at = self.peek().at;
        Ok(Statement {
            kind: self.nested(at, Self::statement_kind)?,
            at,
        })
    }

    /// The body of an `if` or a loop. Its braces are no further level of nesting.
    fn body(&mut self) -> Result<&'a Statement<'a>> {
        let at = self.peek().at;
        let statement = match self.symbol() {
            "{" => Statement {
                kind: self.statement_kind()?,
                at,
            },
            _ => self.statement()?,
        };
        Ok(self.arena.alloc(statement))
    }

    fn parenthesized(&mut self) -> Result<Expression<'a>> {
        self.expect("(")?;
        let expression = self.expression()?;
        self.expect(")")?;
        Ok(expression)
    }

    /// An expression or nothing, and then a closing token.
    fn optional_expression(&mut self, end: &str) -> Result<Option<Expression<'a>>> {
        let expression = if self.symbol() == end {
            None
        } else {
            Some(self.expression()?)
        };
        self.expect(end)?;
        Ok(expression)
    }

    fn statement_kind(&mut self) -> Result<StatementKind<'a>> {
        type Rest<'a, P> = fn(&mut P) -> Result<StatementKind<'a>>;
        let rest: Rest<'a, Self> = match self.symbol() {
            "{" => |this| {
                this.until_brace(Self::statement)
                    .map(StatementKind::Compound)
            },
            "if" => Self::if_statement,
            "switch" => Self::switch_statement,
            "for" => Self::for_statement,
            "while" => Self::while_statement,
            "do" => Self::do_statement,
            "case" => Self::case_label,
            "default" => |this| this.expect(":").map(|()| StatementKind::Label(None)),
            "break" => |this| this.expect(";").map(|()| StatementKind::Break),
            "continue" => |this| this.expect(";").map(|()| StatementKind::Continue),
            // A discarded lane goes on as a helper, as `demote` asks, and nothing that it does then shows.
            "discard" | "demote" | "terminateInvocation" => {
                |this| this.expect(";").map(|()| StatementKind::Discard)
            }
            "return" => |this| this.optional_expression(";").map(StatementKind::Return),
            _ => return self.simple_statement(),
        };
        self.advance();
        rest(self)
    }

    fn simple_statement(&mut self) -> Result<StatementKind<'a>> {
        if self.at_declaration() {
            return Ok(StatementKind::Declaration(
                self.arena.alloc(self.declaration()?),
            ));
        }
        Ok(self
            .optional_expression(";")?
            .map_or(StatementKind::Empty, StatementKind::Expression))
    }

    fn if_statement(&mut self) -> Result<StatementKind<'a>> {
        let (condition, then) = (self.parenthesized()?, self.body()?);
        let otherwise = if self.eat("else") {
            Some(self.body()?)
        } else {
            None
        };
        Ok(StatementKind::If(condition, then, otherwise))
    }

    fn switch_statement(&mut self) -> Result<StatementKind<'a>> {
        let selector = self.parenthesized()?;
        self.expect("{")?;
        Ok(StatementKind::Switch(
            selector,
            self.until_brace(Self::statement)?,
        ))
    }

    fn case_label(&mut self) -> Result<StatementKind<'a>> {
        let value = self.expression()?;
        self.expect(":")?;
        Ok(StatementKind::Label(Some(value)))
    }

    fn condition(&mut self) -> Result<Condition<'a>> {
        if !self.at_declaration() {
            return self.expression().map(Condition::Expression);
        }
        let (qualifiers, ty) = (self.qualifiers()?, self.type_specifier()?);
        let declarator = self.arena.alloc(self.initialized_declarator()?);
        ensure!(
            declarator.initializer.is_some(),
            declarator.name.at,
            "a variable in a condition needs an initializer"
        );
        Ok(Condition::Variable(Variables {
            qualifiers,
            ty,
            declarators: std::slice::from_ref(declarator),
        }))
    }

    fn for_statement(&mut self) -> Result<StatementKind<'a>> {
        self.expect("(")?;
        let at = self.peek().at;
        let start = Some(Statement {
            kind: self.simple_statement()?,
            at,
        });
        let condition = if self.symbol() == ";" {
            None
        } else {
            Some(self.condition()?)
        };
        self.expect(";")?;
        let (step, body) = (self.optional_expression(")")?, *self.body()?);
        Ok(StatementKind::Loop(self.arena.alloc(Loop {
            start,
            condition,
            step,
            body,
        })))
    }

    fn while_statement(&mut self) -> Result<StatementKind<'a>> {
        self.expect("(")?;
        let condition = Some(self.condition()?);
        self.expect(")")?;
        let body = *self.body()?;
        Ok(StatementKind::Loop(self.arena.alloc(Loop {
            start: None,
            condition,
            step: None,
            body,
        })))
    }

    fn do_statement(&mut self) -> Result<StatementKind<'a>> {
        let body = self.body()?;
        self.expect("while")?;
        let condition = self.parenthesized()?;
        self.expect(";")?;
        Ok(StatementKind::DoWhile(body, condition))
    }
}
