//! Linear algebra. A matrix is the list of its columns.

use nir_core::methods::Matrices;
use smallvec::SmallVec;

use crate::{Term, Terms, by_method};

/// `matrix * vector`.
pub fn transform<'m>(matrix: &[Term<'m>], vector: Term<'m>) -> Term<'m> {
    let rest = matrix.iter().zip(vector.components()).skip(1);
    rest.fold(matrix[0] * vector.at(0), |sum, (&column, weight)| {
        sum + column * weight
    })
}

/// `vector * matrix`.
pub fn transform_row<'m>(vector: Term<'m>, matrix: &[Term<'m>]) -> Term<'m> {
    Term::gather(matrix.iter().map(|&column| match vector.scalar.bits {
        64 => vector.dot(column),
        _ => by_method!(vector, expansions.row_product, |method| {
            vector.dot_by(method, column)
        }),
    }))
}

/// `left * right`.
pub fn product<'m>(left: &[Term<'m>], right: &[Term<'m>]) -> Terms<'m> {
    right
        .iter()
        .map(|&column| transform(left, column))
        .collect()
}

pub(crate) fn transpose<'m>(matrix: &[Term<'m>]) -> Terms<'m> {
    (0..matrix[0].count())
        .map(|row| Term::gather(matrix.iter().map(|column| column.at(row))))
        .collect()
}

/// The determinant without one column and one row, with the sign of that place.
fn cofactor<'m>(method: Matrices, matrix: &[Term<'m>], column: u8, row: u8) -> Term<'m> {
    let rows: SmallVec<[u8; 4]> = (0..matrix[0].count()).filter(|&kept| kept != row).collect();
    let others = (0..).zip(matrix).filter(|&(kept, _)| kept != column);
    let minor = determinant_by(
        method,
        &others
            .map(|(_, kept)| kept.swizzle(&rows))
            .collect::<Terms>(),
    );
    if (column + row).is_multiple_of(2) {
        minor
    } else {
        -minor
    }
}

pub(crate) fn determinant<'m>(matrix: &[Term<'m>]) -> Term<'m> {
    by_method!(matrix[0], expansions.matrices, |method| determinant_by(
        method, matrix
    ))
}

fn determinant_by<'m>(method: Matrices, matrix: &[Term<'m>]) -> Term<'m> {
    match (method, matrix) {
        (_, &[element]) => element,
        (Matrices::Mesa, [first, _, _, _]) => first.dot(first_cofactors(matrix)),
        (Matrices::SwiftShader, &[a, b, c]) => {
            let diagonal = |[i, j, k]: [u8; 3]| a.at(i) * b.at(j) * c.at(k);
            diagonal([0, 1, 2]) + diagonal([1, 2, 0]) + diagonal([2, 0, 1])
                - diagonal([2, 1, 0])
                - diagonal([1, 0, 2])
                - diagonal([0, 2, 1])
        }
        _ => {
            let product = |row| matrix[0].at(row) * cofactor(method, matrix, 0, row);
            (1..matrix[0].count()).fold(product(0), |sum, row| sum + product(row))
        }
    }
}

fn first_cofactors<'m>(matrix: &[Term<'m>]) -> Term<'m> {
    Term::gather((0..matrix[0].count()).map(|row| cofactor(Matrices::Standard, matrix, 0, row)))
}

pub(crate) fn inverse<'m>(matrix: &[Term<'m>]) -> Terms<'m> {
    let size = matrix[0].count();
    by_method!(all matrix[0], expansions.matrices, |method| {
        let determinant = match method {
            Matrices::Mesa if size == 4 => (matrix[0] * first_cofactors(matrix)).sum_backward(),
            _ => determinant_by(method, matrix),
        };
        let cofactor = |column, row| cofactor(Matrices::Standard, matrix, column, row);
        let adjugate = (0..size).map(|row| Term::gather((0..size).map(|column| cofactor(column, row))));
        let scaled = |column| match method {
            Matrices::SwiftShader => column * (1.0 / determinant),
            _ => column / determinant,
        };
        adjugate.map(scaled).collect()
    })
}
