//! The 4x4 matrices of the legacy transformation state.

use std::array::from_fn;
use std::ops::Mul;

use crate::Result;
use crate::error::ensure;

/// Four columns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matrix(pub [[f64; 4]; 4]);

impl Matrix {
    /// Changes nothing.
    pub const IDENTITY: Self = Self::scaling([1.0; 3]);

    /// What `glScale` multiplies by.
    pub const fn scaling([x, y, z]: [f64; 3]) -> Self {
        Self([
            [x, 0.0, 0.0, 0.0],
            [0.0, y, 0.0, 0.0],
            [0.0, 0.0, z, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ])
    }

    /// What `glTranslate` multiplies by.
    pub fn translation([x, y, z]: [f64; 3]) -> Self {
        let mut matrix = Self::IDENTITY;
        matrix.0[3] = [x, y, z, 1.0];
        matrix
    }

    /// What `glRotate` multiplies by.
    pub fn rotation(degrees: f64, axis: [f64; 3]) -> Self {
        let length = axis.iter().map(|a| a * a).sum::<f64>().sqrt();
        let mut matrix = Self::IDENTITY;
        if length > 0.0 {
            let (axis, (sine, cosine)) = (axis.map(|a| a / length), degrees.to_radians().sin_cos());
            let [x, y, z] = axis.map(|a| a * sine);
            let turn = [[cosine, z, -y], [-z, cosine, x], [y, -x, cosine]];
            for (column, row) in (0..9).map(|index| (index / 3, index % 3)) {
                matrix.0[column][row] =
                    turn[column][row] + axis[column] * axis[row] * (1.0 - cosine);
            }
        }
        matrix
    }

    /// What `glOrtho` multiplies by.
    pub fn ortho([left, right, bottom, top, near, far]: [f64; 6]) -> Result<Self> {
        ensure!(
            left != right && bottom != top && near != far,
            INVALID_VALUE,
            "the view volume is empty"
        );
        let scale = [
            2.0 / (right - left),
            2.0 / (top - bottom),
            -2.0 / (far - near),
        ];
        Ok(Self::scaling(scale)
            * Self::translation([
                -(left + right) / 2.0,
                -(bottom + top) / 2.0,
                (near + far) / 2.0,
            ]))
    }

    /// What `glFrustum` multiplies by.
    pub fn frustum([left, right, bottom, top, near, far]: [f64; 6]) -> Result<Self> {
        let (width, height, depth) = (right - left, top - bottom, far - near);
        let valid = width != 0.0 && height != 0.0 && depth != 0.0 && near > 0.0 && far > 0.0;
        ensure!(
            valid,
            INVALID_VALUE,
            "the view volume is empty, or not in front of the eye"
        );
        Ok(Self([
            [2.0 * near / width, 0.0, 0.0, 0.0],
            [0.0, 2.0 * near / height, 0.0, 0.0],
            [
                (right + left) / width,
                (top + bottom) / height,
                -(far + near) / depth,
                -1.0,
            ],
            [0.0, 0.0, -2.0 * far * near / depth, 0.0],
        ]))
    }

    /// Its rows as columns.
    pub fn transpose(self) -> Self {
        Self(from_fn(|column| from_fn(|row| self.0[row][column])))
    }

    pub(crate) fn apply(self, vector: [f64; 4]) -> [f64; 4] {
        from_fn(|row| {
            (0..4)
                .map(|column| self.0[column][row] * vector[column])
                .sum()
        })
    }

    /// The plane whose distances, after this transformation, are those of `plane` before it.
    pub(crate) fn apply_to_plane(self, plane: [f64; 4]) -> [f64; 4] {
        self.inverse().transpose().apply(plane)
    }

    /// By cofactors. A singular matrix gives the identity.
    pub(crate) fn inverse(self) -> Self {
        let cofactor = |column: usize, row: usize| {
            let at = |c: usize, r: usize| self.0[(column + 1 + c % 3) % 4][(row + 1 + r % 3) % 4];
            let term = |c| at(c, 0) * (at(c + 1, 1) * at(c + 2, 2) - at(c + 2, 1) * at(c + 1, 2));
            let minor: f64 = (0..3).map(term).sum();
            if (column + row).is_multiple_of(2) {
                minor
            } else {
                -minor
            }
        };
        let determinant: f64 = (0..4).map(|row| self.0[0][row] * cofactor(0, row)).sum();
        if determinant == 0.0 {
            return Self::IDENTITY;
        }
        Self(from_fn(|column| {
            from_fn(|row| cofactor(row, column) / determinant)
        }))
    }
}

impl Mul for Matrix {
    type Output = Self;

    fn mul(self, right: Self) -> Self {
        Self(right.0.map(|column| self.apply(column)))
    }
}
