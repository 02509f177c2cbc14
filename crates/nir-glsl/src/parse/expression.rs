//! Parses expressions, by precedence climbing.

use super::Parser;
use super::syntax::{Expression, ExpressionKind};
use crate::error::{Nesting, Result};
use crate::language::feature;
use crate::operator::{Binary, Unary};
use crate::preprocess::Kind;

fn step_operator(text: &str) -> Option<Binary> {
    match text {
        "++" => Some(Binary::Add),
        "--" => Some(Binary::Subtract),
        _ => None,
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn expression(&mut self) -> Result<Expression<'a>> {
        let mut left = self.assignment()?;
        while self.symbol() == "," {
            let at = self.advance().at;
            let kind = ExpressionKind::Sequence(self.arena.alloc([left, self.assignment()?]));
            left = Expression { kind, at };
        }
        Ok(left)
    }

    pub(super) fn initializer(&mut self) -> Result<Expression<'a>> {
        let at = self.peek().at;
        if !self.eat("{") {
            return self.assignment();
        }
        if self
            .language
            .extensions
            .contains(crate::extension::Extensions::NULL_INITIALIZER)
            && self.eat("}")
        {
            return Ok(Expression {
                kind: ExpressionKind::List(&[]),
                at,
            });
        }
        self.language
            .require(feature::PACK_420, at, "initializers in braces")?;
        let mut items = vec![self.nested(at, Self::initializer)?];
        while self.eat(",") && self.symbol() != "}" {
            items.push(self.nested(at, Self::initializer)?);
        }
        self.expect("}")?;
        Ok(Expression {
            kind: ExpressionKind::List(self.arena.alloc_slice_copy(&items)),
            at,
        })
    }

    pub(super) fn assignment(&mut self) -> Result<Expression<'a>> {
        let target = self.conditional()?;
        // The comparisons that end with `=` have been consumed by now.
        let Some(operator) = self.symbol().strip_suffix('=') else {
            return Ok(target);
        };
        let at = self.advance().at;
        let value = self.nested(at, Self::assignment)?;
        let kind = ExpressionKind::Assign(
            Binary::from_text(operator),
            self.arena.alloc([target, value]),
        );
        Ok(Expression { kind, at })
    }

    pub(super) fn conditional(&mut self) -> Result<Expression<'a>> {
        let condition = self.binary(0)?;
        let at = self.peek().at;
        if !self.eat("?") {
            return Ok(condition);
        }
        let chosen = self.nested(at, Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(at, Self::assignment)?;
        Ok(Expression {
            kind: ExpressionKind::Select(self.arena.alloc([condition, chosen, otherwise])),
            at,
        })
    }

    fn binary(&mut self, weakest: u8) -> Result<Expression<'a>> {
        let mut left = self.unary()?;
        while let Some(operator) = Binary::from_text(self.symbol())
            && operator.precedence() >= weakest
        {
            let at = self.advance().at;
            let right = self.binary(operator.precedence() + 1)?;
            left = Expression {
                kind: ExpressionKind::Binary(operator, self.arena.alloc([left, right])),
                at,
            };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<&'a Expression<'a>> {
        let at = self.advance().at;
        Ok(self.arena.alloc(self.nested(at, Self::unary)?))
    }

    fn unary(&mut self) -> Result<Expression<'a>> {
        let at = self.peek().at;
        let kind = match self.symbol() {
            "+" => ExpressionKind::Unary(Unary::Plus, self.operand()?),
            "-" => ExpressionKind::Unary(Unary::Negate, self.operand()?),
            "!" => ExpressionKind::Unary(Unary::Not, self.operand()?),
            "~" => ExpressionKind::Unary(Unary::Complement, self.operand()?),
            text => match step_operator(text) {
                Some(operator) => ExpressionKind::Step {
                    operator,
                    postfix: false,
                    target: self.operand()?,
                },
                None => return self.postfix(),
            },
        };
        Ok(Expression { kind, at })
    }

    fn postfix(&mut self) -> Result<Expression<'a>> {
        let (mut base, mut links) = (self.primary()?, 0);
        loop {
            let mut at = self.peek().at;
            self.check_depth(links, at)?;
            links += 1;
            let kind = if self.eat("[") {
                let index = if self.symbol() == "]" {
                    None
                } else {
                    Some(&*self.arena.alloc(self.nested(at, Self::expression)?))
                };
                self.expect("]")?;
                ExpressionKind::Index(self.arena.alloc(base), index)
            } else if self.eat(".") {
                let field = self.name()?;
                at = field.at;
                ExpressionKind::Field(self.arena.alloc(base), field.text)
            } else if self.eat("(") {
                at = base.at;
                ExpressionKind::Call(self.arena.alloc(base), self.nested(at, Self::arguments)?)
            } else if let Some(operator) = step_operator(self.symbol()) {
                self.advance();
                ExpressionKind::Step {
                    operator,
                    postfix: true,
                    target: self.arena.alloc(base),
                }
            } else {
                return Ok(base);
            };
            base = Expression { kind, at };
        }
    }

    fn arguments(&mut self) -> Result<&'a [Expression<'a>]> {
        if self.eat_empty_list() {
            return Ok(&[]);
        }
        let arguments = self.separated(Self::assignment)?;
        self.expect(")")?;
        Ok(arguments)
    }

    fn primary(&mut self) -> Result<Expression<'a>> {
        let token = self.peek();
        let kind = match (token.kind, token.text) {
            (Kind::Name, name) => ExpressionKind::Name(name),
            (Kind::TypeName, name) => ExpressionKind::TypeName(name),
            (Kind::Number, text) => ExpressionKind::Number(text),
            (_, "true" | "false") => ExpressionKind::Bool(token.text == "true"),
            (_, "(") => {
                self.advance();
                let inner = self.nested(token.at, Self::expression)?;
                self.expect(")")?;
                return Ok(inner);
            }
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(Expression { kind, at: token.at })
    }
}
