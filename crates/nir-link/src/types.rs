//! Compares and describes the types of declarations.

use nir_core::limits::recurse;
use nir_core::{Base, Dimension, Field, Precision, Scalar, TextureKind, Type};

/// How strictly two declarations are compared.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Match {
    /// Only what lies in memory: SPIR-V's names mean nothing.
    Layout,
    /// The names of members too, as between an output and an input.
    Members,
    /// The names of structs too, as between uniforms.
    Names,
}

pub(crate) fn same_type(a: &Type, b: &Type, strictness: Match) -> bool {
    let same_field = |(a, b): (&Field, &Field)| {
        (strictness == Match::Layout || a.name == b.name)
            && a.qualifiers.offset == b.qualifiers.offset
            && same_type(&a.ty, &b.ty, strictness)
    };
    recurse(|| match (a, b) {
        (Type::Array(a), Type::Array(b)) => {
            (a.length, a.stride) == (b.length, b.stride)
                && same_type(&a.element, &b.element, strictness)
        }
        (Type::Struct(a), Type::Struct(b)) => {
            (strictness != Match::Names || a.name == b.name)
                && a.fields.len() == b.fields.len()
                && a.fields.iter().zip(&b.fields).all(same_field)
        }
        _ => a == b,
    })
}

/// Appends the precision of each member of each struct in a type.
pub(crate) fn field_precisions(ty: &Type, all: &mut Vec<Option<Precision>>) {
    if let Type::Struct(members) = strip_arrays(ty).0 {
        for field in &members.fields {
            all.push(field.qualifiers.precision);
            recurse(|| field_precisions(&field.ty, all));
        }
    }
}

/// A type without its array dimensions, and those dimensions, outermost first.
pub(crate) fn strip_arrays(mut ty: &Type) -> (&Type, Vec<u32>) {
    let mut dimensions = Vec::new();
    while let Type::Array(array) = ty {
        dimensions.push(array.length.unwrap_or(0));
        ty = &array.element;
    }
    (ty, dimensions)
}

/// The number of elements in an array of these dimensions, saturating.
pub(crate) fn element_count(dimensions: &[u32]) -> u32 {
    dimensions.iter().fold(1, |all, &n| all.saturating_mul(n))
}

/// The vector at each location of an attribute or colour output, and the number of locations.
pub(crate) fn as_locations(ty: &Type) -> Option<((Scalar, u8), u32)> {
    let (element, dimensions) = strip_arrays(ty);
    let count = element_count(&dimensions);
    match *element {
        Type::Vector(scalar, components) => Some(((scalar, components), count)),
        Type::Matrix(matrix) => Some((
            (matrix.scalar, matrix.rows),
            count.saturating_mul(matrix.columns.into()),
        )),
        _ => None,
    }
}

/// Visits the vectors and matrix columns of a type in packed order.
pub(crate) fn for_each_vector(ty: &Type, visit: &mut impl FnMut(Scalar, u8)) {
    recurse(|| match ty {
        Type::Matrix(matrix) => (0..matrix.columns).for_each(|_| visit(matrix.scalar, matrix.rows)),
        Type::Array(_) if ty.scalar_count() == 0 => {}
        Type::Array(array) => {
            (0..array.length.unwrap_or(0)).for_each(|_| for_each_vector(&array.element, visit));
        }
        Type::Struct(members) => {
            (members.fields.iter()).for_each(|field| for_each_vector(&field.ty, visit));
        }
        _ => {
            if let Some((scalar, count)) = ty.as_vector() {
                visit(scalar, count);
            }
        }
    })
}

/// A type as GLSL writes it.
pub fn type_name(ty: &Type) -> String {
    let (element, dimensions) = strip_arrays(ty);
    let name = match element {
        Type::Vector(scalar, 1) => scalar_names(*scalar).0,
        Type::Vector(scalar, count) => format!("{}vec{count}", scalar_names(*scalar).1),
        Type::Matrix(matrix) if matrix.columns == matrix.rows => {
            format!("{}mat{}", scalar_names(matrix.scalar).1, matrix.rows)
        }
        Type::Matrix(matrix) => {
            let prefix = scalar_names(matrix.scalar).1;
            format!("{prefix}mat{}x{}", matrix.columns, matrix.rows)
        }
        Type::Struct(members) => members.name.clone(),
        Type::Sampler(kind) => opaque_name("sampler", *kind),
        Type::Image(kind) => opaque_name("image", *kind),
        Type::AtomicCounter => "atomic_uint".to_owned(),
        Type::Texture(kind) => opaque_name("texture", *kind),
        Type::SamplerState { shadow: false } => "sampler".to_owned(),
        Type::SamplerState { shadow: true } => "samplerShadow".to_owned(),
        Type::AccelerationStructure => "accelerationStructureEXT".to_owned(),
        Type::RayQuery => "rayQueryEXT".to_owned(),
        Type::Array(_) => unreachable!("the arrays are stripped"),
    };
    (dimensions.iter()).fold(name, |name, length| format!("{name}[{length}]"))
}

/// A scalar's name, and the prefix of its vectors.
fn scalar_names(scalar: Scalar) -> (String, String) {
    let (name, prefix) = match (scalar.base, scalar.bits) {
        (Base::Bool, _) => ("bool", "b"),
        (Base::Float, 32) => ("float", ""),
        (Base::Float, 64) => ("double", "d"),
        (Base::Float, _) => ("float16_t", "f16"),
        (Base::Int, 32) => ("int", "i"),
        (Base::Uint, 32) => ("uint", "u"),
        (Base::Int, bits) => return (format!("int{bits}_t"), format!("i{bits}")),
        (Base::Uint, bits) => return (format!("uint{bits}_t"), format!("u{bits}")),
    };
    (name.to_owned(), prefix.to_owned())
}

fn opaque_name(class: &str, kind: TextureKind) -> String {
    let prefix = match kind.texel {
        Base::Int => "i",
        Base::Uint => "u",
        Base::Float | Base::Bool => "",
    };
    let dimension = match kind.dimension {
        Dimension::D1 => "1D",
        Dimension::D2 => "2D",
        Dimension::D3 => "3D",
        Dimension::Cube => "Cube",
        Dimension::Rect => "2DRect",
        Dimension::Buffer => "Buffer",
        Dimension::Multisample => "2DMS",
    };
    let array = if kind.array { "Array" } else { "" };
    let shadow = if kind.shadow { "Shadow" } else { "" };
    format!("{prefix}{class}{dimension}{array}{shadow}")
}
