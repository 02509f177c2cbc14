//! The typing rules of operators.

use nir_core::{Base, Position, Scalar, Type};
use smallvec::smallvec;

use super::Checker;
use super::specifier::Contents;
use crate::error::{Result, bail, ensure};
use crate::language::feature;
use crate::operator::{Binary, Unary};
use crate::parse::syntax;
use crate::tree::*;
use crate::types::{self, BOOL, Name, VOID};

fn is_number(ty: &Type) -> bool {
    types::base(ty).is_some_and(|base| base != Base::Bool)
}

/// The type of an operation by component, in which a scalar goes with any shape.
fn by_component(a: &Type, b: &Type) -> Option<Type> {
    match (a, b) {
        _ if types::scalar(a) != types::scalar(b) => None,
        (Type::Vector(_, 1), other) | (other, Type::Vector(_, 1)) => Some(other.clone()),
        _ => (a == b).then(|| a.clone()),
    }
}

fn product(a: &Type, b: &Type) -> Option<Type> {
    let scalar = types::scalar(a).filter(|&scalar| Some(scalar) == types::scalar(b))?;
    match (a, b) {
        (Type::Matrix(a), Type::Matrix(b)) => {
            (a.columns == b.rows).then(|| types::matrix(scalar, b.columns, a.rows))
        }
        (Type::Matrix(a), Type::Vector(_, count @ 2..)) => {
            (a.columns == *count).then_some(Type::Vector(scalar, a.rows))
        }
        (Type::Vector(_, count @ 2..), Type::Matrix(b)) => {
            (b.rows == *count).then_some(Type::Vector(scalar, b.columns))
        }
        _ => by_component(a, b),
    }
}

fn result_type(operator: Binary, a: &Type, b: &Type) -> Option<Type> {
    use Binary::*;
    let integers = types::is_integer(a) && types::is_integer(b);
    match operator {
        Multiply if is_number(a) => product(a, b),
        Add | Subtract | Divide if is_number(a) => by_component(a, b),
        Remainder | BitAnd | BitOr | BitXor if integers => by_component(a, b),
        ShiftLeft | ShiftRight if integers && [1, a.scalar_count()].contains(&b.scalar_count()) => {
            Some(a.clone())
        }
        Less | Greater | LessEqual | GreaterEqual
            if is_number(a) && a == b && a.scalar_count() == 1 =>
        {
            Some(BOOL)
        }
        Equal | NotEqual if types::same(a, b) => Some(BOOL),
        And | Or | Xor if *a == BOOL && *b == BOOL => Some(BOOL),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn unary(
        &mut self,
        operator: Unary,
        operand: &syntax::Expression<'a>,
        at: Position,
    ) -> Result<ExpressionId> {
        let operand = self.value(operand)?;
        let ty = self.type_of(operand).clone();
        let fits = match operator {
            Unary::Plus | Unary::Negate => is_number(&ty),
            Unary::Not => ty == BOOL,
            Unary::Complement => {
                self.language
                    .require(feature::V130, at, "the operator `~`")?;
                types::is_integer(&ty)
            }
        };
        ensure!(fits, at, "this operator does not take `{}`", Name(&ty));
        self.pure(Operation::Unary(operator), smallvec![operand], ty, at)
    }

    /// Checks that a value of this type may be assigned, compared or selected as a whole.
    fn check_copyable(&self, ty: &Type, at: Position) -> Result<()> {
        ensure!(
            !self.holds(ty, Contents::OPAQUE),
            at,
            "`{}` is opaque, and no operand of this operator",
            Name(ty)
        );
        if types::is_array(ty) || (self.language.es && self.holds(ty, Contents::ARRAY)) {
            self.language
                .require(feature::V120, at, "operations on whole arrays")?;
        }
        Ok(())
    }

    /// Converts the operands, and gives the result's type.
    fn operands(
        &mut self,
        operator: Binary,
        operands: [ExpressionId; 2],
        at: Position,
    ) -> Result<([ExpressionId; 2], Type)> {
        use Binary::*;
        if matches!(
            operator,
            Remainder | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight
        ) {
            self.language.require(
                feature::V130,
                at,
                format_args!("the operator `{}`", operator.text()),
            )?;
        }
        let converted = if matches!(operator, ShiftLeft | ShiftRight) {
            operands
        } else {
            self.unify(operands)?
        };
        let Some(ty) = result_type(
            operator,
            self.type_of(converted[0]),
            self.type_of(converted[1]),
        ) else {
            let [a, b] = operands.map(|id| Name(self.type_of(id)));
            bail!(at, "`{}` does not take `{a}` and `{b}`", operator.text());
        };
        self.check_copyable(self.type_of(operands[0]), at)?;
        Ok((converted, ty))
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        operands: [ExpressionId; 2],
        at: Position,
    ) -> Result<ExpressionId> {
        operands
            .iter()
            .try_for_each(|&operand| self.check_readable(operand))?;
        if matches!(operator, Binary::Add | Binary::Subtract)
            && types::is_reference(self.type_of(operands[0]))
        {
            return self.advance_reference(operator, operands, at);
        }
        let (operands, ty) = self.operands(operator, operands, at)?;
        self.pure(
            Operation::Binary(operator),
            Operands::from_slice(&operands),
            ty,
            at,
        )
    }

    pub(super) fn assign(
        &mut self,
        operator: Option<Binary>,
        [target, value]: &[syntax::Expression<'a>; 2],
        at: Position,
    ) -> Result<ExpressionId> {
        let (target, value) = (self.expression(target)?, self.value(value)?);
        self.assignment(
            Assignment {
                target,
                operator,
                value,
                postfix: false,
            },
            at,
        )
    }

    pub(super) fn step(
        &mut self,
        operator: Binary,
        postfix: bool,
        target: &syntax::Expression<'a>,
        at: Position,
    ) -> Result<ExpressionId> {
        let target = self.expression(target)?;
        let ty = self.type_of(target);
        let Some(scalar) = types::scalar(ty).filter(|&scalar| scalar != Scalar::BOOL) else {
            bail!(
                at,
                "`{0}{0}` does not take `{1}`",
                operator.text(),
                Name(ty)
            );
        };
        let one = if scalar.base == Base::Float {
            nir_core::float::encode(1.0, scalar.bits)
        } else {
            1
        };
        let value = self.constant(Type::Vector(scalar, 1), [one].into(), at);
        self.assignment(
            Assignment {
                target,
                operator: Some(operator),
                value,
                postfix,
            },
            at,
        )
    }

    fn assignment(&mut self, mut assignment: Assignment, at: Position) -> Result<ExpressionId> {
        let target = assignment.target;
        self.mark_written(target)?;
        let ty = self.type_of(target).clone();
        self.check_copyable(&ty, at)?;
        assignment.value = match assignment.operator {
            None => self.convert(assignment.value, &ty, "the assigned value")?,
            Some(operator) => {
                self.check_readable(target)?;
                let ([_, value], result) =
                    self.operands(operator, [target, assignment.value], at)?;
                ensure!(
                    result == ty,
                    at,
                    "the result is `{}`, and cannot be assigned to `{}`",
                    Name(&result),
                    Name(&ty)
                );
                value
            }
        };
        let id = self.push(
            Kind::Assign(assignment),
            ty,
            at,
            &[target, assignment.value],
        );
        Ok(self.with_precision(id, self.node(target).precision))
    }

    pub(super) fn select(
        &mut self,
        [condition, a, b]: &[syntax::Expression<'a>; 3],
        at: Position,
    ) -> Result<ExpressionId> {
        let (condition, arms) = (
            self.condition(condition)?,
            [self.expression(a)?, self.expression(b)?],
        );
        let [a, b] = self.unify(arms)?;
        let (ty, other) = (self.type_of(a).clone(), self.type_of(b));
        ensure!(
            types::same(&ty, other),
            at,
            "`?:` cannot choose between `{}` and `{}`",
            Name(&ty),
            Name(other)
        );
        if ty != VOID {
            self.check_readable(a)?;
            self.check_readable(b)?;
            self.check_copyable(&ty, at)?;
        }
        let operands = [condition, a, b];
        let id = self.push(Kind::Select(operands), ty, at, &operands);
        self.fold(id, &operands, true, |_, values| {
            values[if values[0].1[0] != 0 { 1 } else { 2 }].1.clone()
        })
    }
}
