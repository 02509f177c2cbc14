//! The enumerants of GLSL's types.

use nir_core::{Base, Dimension, Scalar, TextureKind, Type};

use crate::gl;

/// Spells the enumerant's name, which follows from the type's parts. 16-bit floats count as floats.
pub(super) fn type_enumerant(ty: &Type) -> u32 {
    let name = match *ty {
        Type::Vector(scalar, 1) => scalar_name(scalar).to_owned(),
        Type::Vector(scalar, count) => format!("{}_VEC{count}", scalar_name(scalar)),
        Type::Matrix(matrix) if matrix.rows == matrix.columns => {
            format!("{}_MAT{}", scalar_name(matrix.scalar), matrix.rows)
        }
        Type::Matrix(matrix) => format!(
            "{}_MAT{}x{}",
            scalar_name(matrix.scalar),
            matrix.columns,
            matrix.rows
        ),
        Type::Sampler(kind) => opaque_name("SAMPLER", kind),
        Type::Image(kind) => opaque_name("IMAGE", kind),
        Type::AtomicCounter => "UNSIGNED_INT_ATOMIC_COUNTER".to_owned(),
        Type::Array(ref array) => return type_enumerant(&array.element),
        _ => return gl::NONE,
    };
    let ending = if name.contains("INT64") { "_ARB" } else { "" };
    gl::value_of(&format!("GL_{name}{ending}")).unwrap_or(gl::NONE)
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar.base {
        Base::Bool => "BOOL",
        Base::Int if scalar.bits == 64 => "INT64",
        Base::Uint if scalar.bits == 64 => "UNSIGNED_INT64",
        Base::Int => "INT",
        Base::Uint => "UNSIGNED_INT",
        Base::Float if scalar.bits == 64 => "DOUBLE",
        Base::Float => "FLOAT",
    }
}

fn opaque_name(class: &str, kind: TextureKind) -> String {
    let prefix = match kind.texel {
        Base::Int => "INT_",
        Base::Uint => "UNSIGNED_INT_",
        Base::Float | Base::Bool => "",
    };
    let dimension = match kind.dimension {
        Dimension::D1 => "1D",
        Dimension::D2 => "2D",
        Dimension::D3 => "3D",
        Dimension::Cube if kind.array => "CUBE_MAP",
        Dimension::Cube => "CUBE",
        Dimension::Rect => "2D_RECT",
        Dimension::Buffer => "BUFFER",
        Dimension::Multisample => "2D_MULTISAMPLE",
    };
    let array = if kind.array { "_ARRAY" } else { "" };
    let shadow = if kind.shadow { "_SHADOW" } else { "" };
    format!("{prefix}{class}_{dimension}{array}{shadow}")
}
