//! Constant expressions.
//!
//! Each has its value worked out at once, since the language may ask for it. Only one that every
//! GPU computes alike is replaced by that value; the others stay code, for the target to fold.

use std::fmt::Display;

use nir_builtins::Folder;

use nir_core::{Base, Position, Target, Type, float};

use super::Checker;
use crate::error::{Result, bail};
use crate::operation::{self, Operand};
use crate::operator::Binary;
use crate::parse::syntax;
use crate::tree::*;
use crate::types::{self, Name};

impl<'a> Checker<'a> {
    pub(super) fn constant(&mut self, ty: Type, value: Scalars, at: Position) -> ExpressionId {
        let id = self.push(Kind::Constant, ty, at, &[]);
        self.tree.expressions[id].value = Some(value);
        id
    }

    /// If all operands are constant, gives a node the value that `compute` makes of theirs.
    pub(super) fn fold(
        &mut self,
        id: ExpressionId,
        operands: &[ExpressionId],
        exact: bool,
        compute: impl FnOnce(&Type, &[(&Type, &Scalars)]) -> Scalars,
    ) -> Result<ExpressionId> {
        if operands
            .iter()
            .any(|&operand| self.node(operand).value.is_none())
        {
            return Ok(id);
        }
        let Expression { ty, at, .. } = self.node(id).clone();
        // A comparison reads more than it gives.
        let is_comparison = matches!(self.node(id).kind, Kind::Pure(Operation::Binary(_), _));
        let read = if is_comparison {
            self.type_of(operands[0]).scalar_count()
        } else {
            0
        };
        self.spend(ty.scalar_count().max(read) as usize, at)?;
        let nodes = || {
            operands
                .iter()
                .map(|&operand| &self.tree.expressions[operand])
        };
        let values: Vec<_> = nodes()
            .filter_map(|node| Some((&node.ty, node.value.as_ref()?)))
            .collect();
        let value = compute(&ty, &values);

        let settled = exact && nodes().all(|node| matches!(node.kind, Kind::Constant));
        let node = &mut self.tree.expressions[id];
        node.value = Some(value);
        if settled {
            (node.kind, node.cost) = (Kind::Constant, 0);
        }
        Ok(id)
    }

    pub(super) fn pure(
        &mut self,
        operation: Operation,
        operands: Operands,
        ty: Type,
        at: Position,
    ) -> Result<ExpressionId> {
        let float_bits = |ty: &Type| {
            types::scalar(ty)
                .filter(|scalar| scalar.base == Base::Float)
                .map(|scalar| scalar.bits)
        };
        let mut sizes = operands
            .iter()
            .filter_map(|&id| float_bits(self.type_of(id)));
        let exact = match operation {
            Operation::Unary(_) => true,
            Operation::Construct => {
                types::scalar(&ty).is_none()
                    || sizes.all(|bits| float_bits(&ty).is_none_or(|own| own == bits))
            }
            _ => {
                float_bits(&ty).is_none()
                    && sizes.next().is_none()
                    && !self.holds(
                        self.type_of(operands[0]),
                        super::Contents::ARRAY | super::Contents::STRUCT,
                    )
            }
        };
        let exact = exact && !self.is_undefined(operation, &operands, &ty);
        let id = self.push(Kind::Pure(operation, operands.clone()), ty, at, &operands);
        let target = self.target;
        self.fold(id, &operands, exact, |ty, values| {
            evaluate(target, operation, ty, values)
        })
    }

    /// Whether GLSL leaves an integer result of constants undefined, so that the GPU decides it.
    fn is_undefined(&self, operation: Operation, operands: &[ExpressionId], ty: &Type) -> bool {
        let any = |id: ExpressionId, test: &dyn Fn(f64) -> bool| {
            let node = self.node(id);
            let (Some(scalar), Some(value)) = (types::scalar(&node.ty), &node.value) else {
                return false;
            };
            value.iter().any(|&bits| {
                test(match scalar.base {
                    Base::Float => float::decode(bits, scalar.bits),
                    Base::Int => float::sign_extend(bits, scalar.bits) as f64,
                    Base::Uint | Base::Bool => bits as f64,
                })
            })
        };
        let floats_outside = |low: f64, high: f64| {
            let is_float =
                |&&id: &&ExpressionId| types::base(self.type_of(id)) == Some(Base::Float);
            (operands.iter().filter(is_float)).any(|&id| any(id, &|x| !(low < x && x < high)))
        };
        match (operation, types::base(ty)) {
            (Operation::Binary(Binary::Divide), _) => any(operands[1], &|x| x == 0.0),
            (Operation::Binary(Binary::Remainder), _) => {
                any(operands[0], &|x| x < 0.0) || any(operands[1], &|x| x <= 0.0)
            }
            (Operation::Binary(Binary::ShiftLeft | Binary::ShiftRight), _) => {
                any(operands[1], &|count| !(0.0..32.0).contains(&count))
            }
            (Operation::Construct, Some(Base::Int)) => floats_outside(-2147483649.0, 2147483648.0),
            (Operation::Construct, Some(Base::Uint)) => floats_outside(-1.0, 4294967296.0),
            _ => false,
        }
    }

    pub(super) fn integer_value(&self, id: ExpressionId, what: impl Display) -> Result<i64> {
        let node = self.node(id);
        match node.value.as_deref() {
            _ if !crate::types::is_integer(&node.ty) || node.ty.scalar_count() != 1 => bail!(
                node.at,
                "{what} must be an integer, not `{}`",
                Name(&node.ty)
            ),
            Some(&[bits]) if !node.has_sequence || self.language.is_es_100() => Ok(match node.ty {
                Type::Vector(scalar, _) if scalar.base == nir_core::Base::Int => {
                    nir_core::float::sign_extend(bits, scalar.bits)
                }
                _ => bits.min(i64::MAX as u64) as i64,
            }),
            _ => bail!(node.at, "{what} must be a constant expression"),
        }
    }

    pub(super) fn constant_integer(
        &mut self,
        expression: &syntax::Expression<'a>,
        what: impl Display,
    ) -> Result<i64> {
        let id = self.value(expression)?;
        self.integer_value(id, what)
    }
}

fn evaluate(
    target: &Target,
    operation: Operation,
    ty: &Type,
    values: &[(&Type, &Scalars)],
) -> Scalars {
    let gathers = types::scalar(ty).is_none()
        || (values.iter().all(|(own, _)| {
            matches!(own, Type::Vector(..)) && types::scalar(own) == types::scalar(ty)
        }) && values
            .iter()
            .map(|(own, _)| own.scalar_count())
            .sum::<u32>()
            == ty.scalar_count());
    if matches!(operation, Operation::Construct) && gathers {
        return values
            .iter()
            .flat_map(|(_, scalars)| scalars.iter().copied())
            .collect();
    }
    let folder = Folder::for_compiler(target);
    let operand = |&(ty, scalars): &(&Type, &Scalars)| Operand {
        is_matrix: matches!(ty, Type::Matrix(_)),
        terms: operation::constant(&folder, ty, scalars),
    };
    let operands: Vec<_> = values.iter().map(operand).collect();
    operation::apply(operation, ty, &operands)
        .into_iter()
        .flat_map(|term| folder.components(term))
        .collect()
}
