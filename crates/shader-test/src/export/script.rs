//! A test in the making.

use std::collections::BTreeSet;

use gl_stack::gl;
use nir_core::{Base, Scalar};

/// What a file says besides its shaders.
#[derive(Default)]
pub(super) struct Script {
    /// Why it does not do all that the program did.
    pub missing: BTreeSet<String>,
    /// Lines of `[require]`.
    pub settings: String,
    pub vertex_data: String,
    pub commands: String,
    /// The texture units that are taken.
    units: u32,
}

impl Script {
    pub fn lacks(&mut self, reason: impl Into<String>) {
        self.missing.insert(reason.into());
    }

    pub fn add(&mut self, command: impl std::fmt::Display) {
        self.commands += &format!("{command}\n");
    }

    pub fn new_unit(&mut self) -> u32 {
        self.units += 1;
        self.units - 1
    }
}

/// The name of the enumerant that has a meaning in a table.
pub(super) fn name_in<T: PartialEq>(table: &[(u32, T)], meaning: T) -> String {
    let found = table.iter().find(|entry| entry.1 == meaning);
    match found.map_or(gl::NONE, |entry| entry.0) {
        gl::ZERO => "GL_ZERO".to_owned(),
        gl::ONE => "GL_ONE".to_owned(),
        other => gl::name_of(other),
    }
}

pub(super) fn comparison_name(function: sim_runtime::Comparison) -> String {
    gl::name_of(gl::NEVER + function as u32)
}

/// The type that commands have for a scalar, and the prefix of its vectors.
pub(super) fn scalar_names(scalar: Scalar) -> (&'static str, &'static str) {
    match scalar.base {
        Base::Float if scalar.bits == 64 => ("double", "d"),
        Base::Float => ("float", ""),
        Base::Uint => ("uint", "u"),
        Base::Int | Base::Bool => ("int", "i"),
    }
}

pub(super) fn type_name(scalar: Scalar, columns: u8, rows: u8) -> String {
    match (scalar_names(scalar), columns, rows) {
        ((name, _), 1, 1) => name.to_owned(),
        ((_, prefix), 1, _) => format!("{prefix}vec{rows}"),
        ((_, prefix), ..) => format!("{prefix}mat{columns}x{rows}"),
    }
}

/// Each number after a space, with just the digits that give its bits back.
pub(super) fn words(scalar: Scalar, numbers: &[f64]) -> String {
    let word = |&number: &f64| match scalar_names(scalar).0 {
        "double" if number.is_finite() => format!(" {number:?}"),
        "double" => format!(" {:#x}", number.to_bits()),
        "float" if number.is_finite() => format!(" {:?}", number as f32),
        "float" => format!(" {:#x}", (number as f32).to_bits()),
        _ => format!(" {number}"),
    };
    numbers.iter().map(word).collect()
}

pub(super) fn floats(numbers: &[f32]) -> String {
    words(
        Scalar::F32,
        &Vec::from_iter(numbers.iter().map(|&own| own.into())),
    )
}

/// The scalar, columns and rows of a vector or a matrix.
pub(super) fn shape(ty: &nir_core::Type) -> Option<(Scalar, u8, u8)> {
    match *ty {
        nir_core::Type::Vector(scalar, rows) => Some((scalar, 1, rows)),
        nir_core::Type::Matrix(matrix) => Some((matrix.scalar, matrix.columns, matrix.rows)),
        _ => None,
    }
}
