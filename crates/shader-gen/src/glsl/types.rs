//! The types that generated programs use.

use std::fmt;

use crate::dice::Dice;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Bool,
    Int,
    Uint,
    Half,
    Float,
    Double,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int64,
    Uint64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vector {
    pub kind: Kind,
    pub count: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Vector(Vector),
    Array(Vector, usize),
    /// An array of two arrays of three.
    Grid(Vector),
    Matrix(usize),
    /// The prologue's `S`.
    Struct,
}

/// A way to a vector: a name or a field, and then an index below each length.
#[derive(Clone)]
pub(super) struct Access {
    pub path: String,
    pub lengths: Vec<usize>,
    pub vector: Vector,
}

impl Kind {
    pub fn random(dice: &mut Dice) -> Self {
        use Kind::*;
        if dice.one_in(4) {
            return dice.pick(&[Int8, Uint8, Int16, Uint16, Int64, Uint64]);
        }
        dice.pick(&[
            Bool, Int, Int, Uint, Uint, Half, Float, Float, Float, Double,
        ])
    }

    pub fn float_bits(self) -> Option<u8> {
        match self {
            Self::Half => Some(16),
            Self::Float => Some(32),
            Self::Double => Some(64),
            _ => None,
        }
    }

    pub fn times(self, count: usize) -> Vector {
        Vector { kind: self, count }
    }
}

impl Vector {
    pub fn random(dice: &mut Dice) -> Self {
        Kind::random(dice).times(dice.pick(&[1, 1, 1, 2, 3, 4]))
    }
}

impl Type {
    pub fn random(dice: &mut Dice) -> Self {
        let vector = Vector::random(dice);
        match dice.below(16) {
            0 | 1 => Self::Array(vector, 1 + dice.below(5)),
            2 => Self::Array(vector.kind.times(1), dice.pick(&[9, 17, 40])),
            3 => Self::Grid(vector.kind.times(1)),
            4 => Self::Matrix(2 + dice.below(2)),
            5 => Self::Struct,
            _ => Self::Vector(vector),
        }
    }

    pub fn accesses(self, name: &str) -> Vec<Access> {
        let access = |field, lengths: &[usize], vector| Access {
            path: format!("{name}{field}"),
            lengths: lengths.to_vec(),
            vector,
        };
        match self {
            Self::Vector(vector) => vec![access("", &[], vector)],
            Self::Array(vector, length) => vec![access("", &[length], vector)],
            Self::Grid(vector) => vec![access("", &[2, 3], vector)],
            Self::Matrix(size) => vec![access("", &[size], Kind::Float.times(size))],
            Self::Struct => vec![
                access(".f", &[], Kind::Float.times(2)),
                access(".a", &[3], Kind::Int.times(1)),
                access(".u", &[], Kind::Uint.times(3)),
            ],
        }
    }

    /// A constructor whose vectors come from `part`.
    pub fn construct(self, part: &mut dyn FnMut(Vector) -> String) -> String {
        let parts = match self {
            Self::Vector(vector) => return part(vector),
            Self::Array(vector, length) => vec![Self::Vector(vector); length],
            Self::Grid(vector) => vec![Self::Array(vector, 3); 2],
            Self::Matrix(size) => vec![Self::Vector(Kind::Float.times(size)); size],
            Self::Struct => vec![
                Self::Vector(Kind::Float.times(2)),
                Self::Array(Kind::Int.times(1), 3),
                Self::Vector(Kind::Uint.times(3)),
            ],
        };
        format!(
            "{self}({})",
            parts
                .iter()
                .map(|ty| ty.construct(part))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scalar, prefix) = [
            ("bool", "b"),
            ("int", "i"),
            ("uint", "u"),
            ("float16_t", "f16"),
            ("float", ""),
            ("double", "d"),
            ("int8_t", "i8"),
            ("uint8_t", "u8"),
            ("int16_t", "i16"),
            ("uint16_t", "u16"),
            ("int64_t", "i64"),
            ("uint64_t", "u64"),
        ][self.kind as usize];
        if self.count == 1 {
            f.write_str(scalar)
        } else {
            write!(f, "{prefix}vec{}", self.count)
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(vector) => vector.fmt(f),
            Self::Array(vector, length) => write!(f, "{vector}[{length}]"),
            Self::Grid(vector) => write!(f, "{vector}[2][3]"),
            Self::Matrix(size) => write!(f, "mat{size}"),
            Self::Struct => f.write_str("S"),
        }
    }
}
