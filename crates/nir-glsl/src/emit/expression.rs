//! Expressions. Operands are evaluated from left to right.

use nir_core::limits::recurse;
use nir_core::{Intrinsic, Precision, Scalar, Shape, Type};
use smallvec::{SmallVec, smallvec};

use super::place::Access;
use super::variable::narrowed;
use super::{Emitter, Vector, Vectors};
use crate::error::Result;
use crate::operation::{self, Operand};
use crate::operator::Binary;
use crate::tree::{Assignment, Expression, ExpressionId, Kind, Operation};
use crate::types;

/// An operand that costs no more than this, and has no effect, is evaluated without a branch.
const SPECULATION_COST: u8 = 12;

impl Emitter<'_, '_> {
    pub(super) fn value(&mut self, id: ExpressionId) -> Result<Vectors> {
        // A chain such as `a + b + c` is as deep as it is long, so it is walked without recursion.
        let (mut chain, mut first) = (SmallVec::<[&Expression; 8]>::new(), id);
        while let Kind::Pure(Operation::Binary(_), operands) | Kind::Sequence(operands) =
            &self.node(first).kind
            && !self.is_folded_by_compiler(self.node(first))
        {
            chain.push(self.node(first));
            first = operands[0];
        }
        recurse(|| {
            let mut value = self.first_operand(first)?;
            for node in chain.into_iter().rev() {
                value = match node.kind {
                    Kind::Pure(Operation::Binary(operator), ref operands) => {
                        self.binary(node, operator, value, [operands[0], operands[1]])?
                    }
                    Kind::Sequence(ref operands) => self.value(operands[1])?,
                    _ => unreachable!("the chain holds nothing else"),
                };
            }
            Ok(value)
        })
    }

    fn first_operand(&mut self, id: ExpressionId) -> Result<Vectors> {
        let node = self.node(id);
        self.locate(node.at)?;
        match &node.kind {
            Kind::Constant => {
                let scalars = node.value.as_ref().expect("a constant has a value");
                Ok(self.compute(|machine| {
                    operation::constant(machine, &node.ty, scalars)
                        .into_iter()
                        .map(Vector::from)
                        .collect()
                }))
            }
            Kind::Pure(..)
                if self.is_folded_by_compiler(node) && !self.target().marks_departures =>
            {
                Ok(self.folded(node, None))
            }
            Kind::Pure(operation, operands) => {
                let mut values = SmallVec::<[_; 3]>::new();
                for &operand in operands {
                    values.push((&self.node(operand).ty, self.value(operand)?));
                }
                self.locate(node.at)?;
                let value = self.apply(*operation, &node.ty, node.precision, values);
                Ok(match self.is_folded_by_compiler(node) {
                    true => self.folded(node, Some(value)),
                    false => value,
                })
            }
            &Kind::Select([condition, chosen, otherwise]) => {
                self.select(node, condition, [chosen, otherwise])
            }
            &Kind::Assign(assignment) => self.assign(node, assignment),
            Kind::Call(callee, arguments) => self.call(node, *callee, arguments),
            &Kind::Length(array) => {
                let array = self.place(array)?;
                let length = match array.ty.length() {
                    Some(length) => self.b.word(length),
                    None => self
                        .b
                        .intrinsic(Intrinsic::ArrayLength, &[array.deref], Shape::WORD),
                };
                Ok(smallvec![self.whole(length, Scalar::I32)])
            }
            _ => {
                let value = match self.access(id)? {
                    Access::Place(place) => self.load(&place),
                    Access::Value(value) => value,
                };
                Ok(self.relax(value, node.precision))
            }
        }
    }

    pub(super) fn narrowed(&self, ty: &Type, precision: Option<Precision>) -> Type {
        narrowed(self.linked.units[self.unit], ty, precision)
    }

    /// An operation in this precision, on values with the types that the source gives them.
    pub(super) fn apply<'t>(
        &mut self,
        operation: Operation,
        ty: &Type,
        precision: Option<Precision>,
        values: impl IntoIterator<Item = (&'t Type, Vectors)>,
    ) -> Vectors {
        // The parts of an array or a struct keep their own precisions.
        let precision = precision.filter(|_| types::scalar(ty).is_some() || *ty == types::VOID);
        let mut conformed = SmallVec::<[_; 3]>::new();
        // A constructor converts each operand whole, and an `int` may become a wide float.
        let wrapping = precision.filter(|_| !matches!(operation, Operation::Construct));
        for (ty, mut value) in values {
            self.wrap_integers(&mut value, wrapping);
            let value = self.conform(value, &self.narrowed(ty, precision));
            conformed.push((matches!(ty, Type::Matrix(_)), self.relax(value, precision)));
        }
        let (ty, start) = (self.narrowed(ty, precision), self.b.inst_capacity());
        let (outer, has_matrix) = (self.b.freedoms, conformed.iter().any(|operand| operand.0));
        if has_matrix || matches!(operation, Operation::Formula(_)) {
            self.b.freedoms &= self.target().freedoms_in_builtins();
        }
        let mut result: Vectors = self.compute(|machine| {
            let operand = |(is_matrix, value): &(bool, Vectors)| Operand {
                is_matrix: *is_matrix,
                terms: value.iter().map(|vector| vector.term(machine)).collect(),
            };
            let operands: SmallVec<[_; 3]> = conformed.iter().map(operand).collect();
            operation::apply(operation, &ty, &operands)
                .into_iter()
                .map(Vector::from)
                .collect()
        });
        self.b.freedoms = outer;
        self.wrap_integers(&mut result, wrapping);
        self.relax_operation(start, result, precision)
    }

    /// Annotated code runs just what the source runs, so that no hazard is found in a dead operand.
    fn may_speculate(&self, id: ExpressionId) -> bool {
        let node = self.node(id);
        !node.has_effects && node.cost <= SPECULATION_COST && !self.annotator.is_on()
    }

    fn binary(
        &mut self,
        node: &Expression,
        operator: Binary,
        left: Vectors,
        operands: [ExpressionId; 2],
    ) -> Result<Vectors> {
        if matches!(operator, Binary::And | Binary::Or) && !self.may_speculate(operands[1]) {
            self.locate(node.at)?;
            let settled = self.b.boolean(operator == Binary::Or);
            let test = self.b.begin_if(left[0].source);
            if operator == Binary::Or {
                self.b.begin_else(test);
            }
            let right = self.value(operands[1])?[0];
            let right = self.b.materialize(right.source);
            self.b.end(test);
            let (then, otherwise) = if operator == Binary::Or {
                (settled, right)
            } else {
                (right, settled)
            };
            let result = self.b.merge_branches(test, then, otherwise);
            return Ok(smallvec![self.whole(result, Scalar::BOOL)]);
        }
        let values = [
            (&self.node(operands[0]).ty, left),
            (&self.node(operands[1]).ty, self.value(operands[1])?),
        ];
        self.locate(node.at)?;
        Ok(self.apply(
            Operation::Binary(operator),
            &node.ty,
            node.precision,
            values,
        ))
    }

    fn select(
        &mut self,
        node: &Expression,
        condition: ExpressionId,
        arms: [ExpressionId; 2],
    ) -> Result<Vectors> {
        let (condition, ty) = (
            self.value(condition)?[0],
            self.narrowed(&node.ty, node.precision),
        );
        let arm = |this: &mut Self, id| this.value(id).map(|value| this.conform(value, &ty));
        if arms.iter().all(|&id| self.may_speculate(id)) {
            let (chosen, otherwise) = (arm(self, arms[0])?, arm(self, arms[1])?);
            self.locate(node.at)?;
            let pairs = chosen.iter().zip(&otherwise);
            return Ok(self.compute(|machine| {
                pairs
                    .map(|(a, b)| {
                        condition
                            .term(machine)
                            .select(a.term(machine), b.term(machine))
                            .into()
                    })
                    .collect()
            }));
        }
        let whole_arm = |this: &mut Self, id| -> Result<Vec<_>> {
            Ok(arm(this, id)?
                .iter()
                .map(|vector| (this.b.materialize(vector.source), vector.scalar))
                .collect())
        };
        self.locate(node.at)?;
        let test = self.b.begin_if(condition.source);
        let chosen = whole_arm(self, arms[0])?;
        self.b.begin_else(test);
        let otherwise = whole_arm(self, arms[1])?;
        self.b.end(test);
        self.locate(node.at)?;
        let merge = |((a, scalar), (b, _))| {
            let phi = self.b.merge_branches(test, a, b);
            self.whole(phi, scalar)
        };
        Ok(chosen.into_iter().zip(otherwise).map(merge).collect())
    }

    fn assign(
        &mut self,
        node: &Expression,
        Assignment {
            target,
            operator,
            value,
            postfix,
        }: Assignment,
    ) -> Result<Vectors> {
        let (place, operand) = (self.place(target)?, self.node(value));
        let mut value = self.value(value)?;
        self.locate(node.at)?;
        let mut old = None;
        if let Some(operator) = operator {
            let values = [
                (&node.ty, old.insert(self.load(&place)).clone()),
                (&operand.ty, value),
            ];
            value = self.apply(
                Operation::Binary(operator),
                &node.ty,
                node.precision.max(operand.precision),
                values,
            );
        }
        let value = self.relax(value, node.precision);
        self.store(&place, &value);
        Ok(old.filter(|_| postfix).unwrap_or(value))
    }
}
