//! Evaluates the integer expressions of `#if` and `#line`.

use nir_core::Position;

use super::lexer::{Kind, Token};
use crate::error::{Nesting, Result, bail, ensure};
use crate::operator::Binary;
use crate::parse::integer_value;

pub(super) struct Evaluator<'a, 't> {
    tokens: &'t [Token<'a>],
    directive: Position,
    /// GLSL ES does not read an undefined name as 0.
    es: bool,
    depth: usize,
}

impl Nesting for Evaluator<'_, '_> {
    fn depth(&mut self) -> &mut usize {
        &mut self.depth
    }
}

/// `None` for a division by zero.
fn apply(operator: Binary, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        Binary::Divide | Binary::Remainder if b == 0 => return None,
        Binary::Divide => a.wrapping_div(b),
        Binary::Remainder => a.wrapping_rem(b),
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Add => a.wrapping_add(b),
        Binary::Subtract => a.wrapping_sub(b),
        Binary::ShiftLeft => a.wrapping_shl(b as u32),
        Binary::ShiftRight => a.wrapping_shr(b as u32),
        Binary::Less => (a < b).into(),
        Binary::Greater => (a > b).into(),
        Binary::LessEqual => (a <= b).into(),
        Binary::GreaterEqual => (a >= b).into(),
        Binary::Equal => (a == b).into(),
        Binary::NotEqual => (a != b).into(),
        Binary::BitAnd => a & b,
        Binary::BitXor => a ^ b,
        Binary::BitOr => a | b,
        Binary::And => (a != 0 && b != 0).into(),
        Binary::Xor => ((a != 0) != (b != 0)).into(),
        Binary::Or => (a != 0 || b != 0).into(),
    })
}

impl<'a, 't> Evaluator<'a, 't> {
    pub fn new(tokens: &'t [Token<'a>], directive: Position, es: bool) -> Self {
        Self {
            tokens,
            directive,
            es,
            depth: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn finish(&self) -> Result<()> {
        super::expect_end(self.tokens)
    }

    pub fn expression(&mut self) -> Result<i64> {
        self.binary(0, true)
    }

    /// An operand that short-circuiting skips is not `live`, and only its syntax counts.
    fn binary(&mut self, weakest: u8, live: bool) -> Result<i64> {
        let mut left = self.unary(live)?;
        while let [token, rest @ ..] = self.tokens
            && let Some(operator) = Binary::from_text(token.text)
            && operator != Binary::Xor
            && operator.precedence() >= weakest
        {
            self.tokens = rest;
            let skipped = matches!(
                (operator, left != 0),
                (Binary::And, false) | (Binary::Or, true)
            );
            let right = self.binary(operator.precedence() + 1, live && !skipped)?;
            let result = apply(operator, left, right);
            ensure!(
                result.is_some() || !live,
                token.at,
                "division by zero in a directive"
            );
            left = result.unwrap_or(0);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<i64> {
        let Some(token) = self.tokens.split_off_first() else {
            bail!(self.directive, "the directive's expression is incomplete")
        };
        self.nested(token.at, |this| match (token.kind, token.text) {
            (Kind::Number, text) => match integer_value(text.trim_end_matches(['u', 'U'])) {
                Some(value) => Ok(value as i64),
                None => bail!(token.at, "{token} is not an integer"),
            },
            (Kind::Name, _) if this.es && live => {
                bail!(token.at, "the macro {token} is not defined")
            }
            (Kind::Name, _) => Ok(0),
            (_, "+") => this.unary(live),
            (_, "-") => Ok(this.unary(live)?.wrapping_neg()),
            (_, "~") => Ok(!this.unary(live)?),
            (_, "!") => Ok((this.unary(live)? == 0).into()),
            (_, "(") => {
                let value = this.binary(0, live)?;
                let closed = this
                    .tokens
                    .split_off_first()
                    .is_some_and(|close| close.text == ")");
                ensure!(closed, token.at, "this parenthesis is not closed");
                Ok(value)
            }
            _ => bail!(token.at, "expected an integer expression, found {token}"),
        })
    }
}
