//! What operators and constructors compute, both for constants and as code.

use nir_builtins::{Machine, Term, Terms, matrix};
use nir_core::{MatrixType, Scalar, Type};
use smallvec::{SmallVec, smallvec};

use crate::operator::{Binary, Unary};
use crate::tree::Operation;
use crate::types;

/// A value as the vectors that it is made of.
pub(crate) struct Operand<'m> {
    pub is_matrix: bool,
    pub terms: Terms<'m>,
}

/// The vectors of a constant whose scalars are in packed order.
pub(crate) fn constant<'m>(machine: &'m dyn Machine, ty: &Type, mut scalars: &[u64]) -> Terms<'m> {
    let mut terms = Terms::new();
    types::for_each_vector(ty, &mut |scalar, count| {
        let (own, rest) = scalars.split_at(count.into());
        terms.push(Term::constant(machine, scalar, own));
        scalars = rest;
    });
    terms
}

pub(crate) fn apply<'m>(operation: Operation, ty: &Type, operands: &[Operand<'m>]) -> Terms<'m> {
    match operation {
        Operation::Unary(operator) => {
            let apply = |&term: &Term<'m>| match operator {
                Unary::Plus => term,
                Unary::Negate => -term,
                Unary::Not | Unary::Complement => !term,
            };
            operands[0].terms.iter().map(apply).collect()
        }
        Operation::Binary(operator) => binary(operator, &operands[0], &operands[1]),
        Operation::Construct => construct(ty, operands),
        Operation::Combine => smallvec![operands[0].terms[0] + operands[1].terms[0]],
        Operation::Formula(formula) => formula.apply(
            &operands
                .iter()
                .map(|operand| &operand.terms[..])
                .collect::<SmallVec<[_; 4]>>(),
        ),
    }
}

fn binary<'m>(operator: Binary, left: &Operand<'m>, right: &Operand<'m>) -> Terms<'m> {
    let (a, b) = (&left.terms[..], &right.terms[..]);
    // A scalar goes with each column of a matrix.
    let pairs = a
        .iter()
        .cycle()
        .zip(b.iter().cycle())
        .take(a.len().max(b.len()));
    let results = pairs.map(|(&a, &b)| by_component(operator, a, b));
    match (operator, left.is_matrix, right.is_matrix) {
        (Binary::Multiply, true, true) => matrix::product(a, b),
        (Binary::Multiply, true, false) if b[0].count() > 1 => {
            smallvec![matrix::transform(a, b[0])]
        }
        (Binary::Multiply, false, true) if a[0].count() > 1 => {
            smallvec![matrix::transform_row(a[0], b)]
        }
        (Binary::Equal, ..) => results
            .flat_map(Term::components)
            .reduce(|a, b| a & b)
            .into_iter()
            .collect(),
        (Binary::NotEqual, ..) => results
            .flat_map(Term::components)
            .reduce(|a, b| a | b)
            .into_iter()
            .collect(),
        _ => results.collect(),
    }
}

fn by_component<'m>(operator: Binary, a: Term<'m>, b: Term<'m>) -> Term<'m> {
    match operator {
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        Binary::Remainder => a.remainder(b),
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::ShiftLeft => a << b.convert(Scalar::new(b.scalar.base, 32)),
        Binary::ShiftRight => a >> b.convert(Scalar::new(b.scalar.base, 32)),
        Binary::Less => a.less(b),
        Binary::Greater => b.less(a),
        Binary::LessEqual => b.at_least(a),
        Binary::GreaterEqual => a.at_least(b),
        Binary::Equal => a.equals(b),
        Binary::NotEqual => a.differs(b),
        Binary::BitAnd | Binary::And => a & b,
        Binary::BitXor | Binary::Xor => a ^ b,
        Binary::BitOr | Binary::Or => a | b,
    }
}

fn construct<'m>(ty: &Type, operands: &[Operand<'m>]) -> Terms<'m> {
    let terms = operands
        .iter()
        .flat_map(|operand| operand.terms.iter().copied());
    let Some(scalar) = types::scalar(ty) else {
        return terms.collect();
    };
    let given: Terms = terms.map(|term| term.convert(scalar)).collect();
    let (first, is_scalar) = (given[0], given.len() == 1 && given[0].count() == 1);
    let mut components = given.iter().flat_map(|term| term.components());
    match *ty {
        Type::Matrix(MatrixType { columns, rows, .. }) => {
            let mut element = |column: u8, row: u8| match given.get(usize::from(column)) {
                _ if is_scalar => Some(if column == row {
                    first
                } else {
                    first.like(0.0)
                }),
                _ if !operands[0].is_matrix => components.next(),
                Some(own) if row < own.count() => Some(own.at(row)),
                _ => Some(first.like(f64::from(column == row))),
            };
            (0..columns)
                .map(|column| Term::gather((0..rows).filter_map(|row| element(column, row))))
                .collect()
        }
        _ => match ty.scalar_count() as u8 {
            count if is_scalar => smallvec![first.broadcast(count)],
            count if count <= first.count() => {
                smallvec![first.swizzle(&[0, 1, 2, 3][..count.into()])]
            }
            count => smallvec![Term::gather(components.take(count.into()))],
        },
    }
}
