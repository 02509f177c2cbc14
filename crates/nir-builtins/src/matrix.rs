//! Linear algebra. A matrix is the list of its columns.

use smallvec::SmallVec;

use crate::{Term, Terms};

/// `matrix * vector`.
pub fn transform<'m>(matrix: &[Term<'m>], vector: Term<'m>) -> Term<'m> {
    let rest = matrix.iter().zip(vector.components()).skip(1);
    rest.fold(matrix[0] * vector.at(0), |sum, (&column, weight)| {
        sum + column * weight
    })
}

/// `vector * matrix`.
pub fn transform_row<'m>(vector: Term<'m>, matrix: &[Term<'m>]) -> Term<'m> {
    Term::gather(matrix.iter().map(|&column| vector.dot(column)))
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
fn cofactor<'m>(matrix: &[Term<'m>], column: u8, row: u8) -> Term<'m> {
    let rows: SmallVec<[u8; 4]> = (0..matrix[0].count()).filter(|&kept| kept != row).collect();
    let others = (0..).zip(matrix).filter(|&(kept, _)| kept != column);
    let minor = determinant(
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
    if let [element] = matrix {
        return *element;
    }
    let product = |row| matrix[0].at(row) * cofactor(matrix, 0, row);
    (1..matrix[0].count()).fold(product(0), |sum, row| sum + product(row))
}

pub(crate) fn inverse<'m>(matrix: &[Term<'m>]) -> Terms<'m> {
    let (size, determinant) = (matrix[0].count(), determinant(matrix));
    let adjugate =
        (0..size).map(|row| Term::gather((0..size).map(|column| cofactor(matrix, column, row))));
    adjugate.map(|column| column / determinant).collect()
}
