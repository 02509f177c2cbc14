//! GLSL's view of the IR's types: their names, shapes and identity.

use std::fmt;
use std::sync::Arc;

use nir_core::limits::recurse;
use nir_core::{Base, Dimension, MatrixType, Scalar, TextureKind, Type};

/// The type of no value. It never reaches the IR.
pub(crate) const VOID: Type = Type::Vector(Scalar::BOOL, 0);
pub(crate) const BOOL: Type = Type::Vector(Scalar::BOOL, 1);
pub(crate) const INT: Type = Type::Vector(Scalar::I32, 1);
pub(crate) const UINT: Type = Type::Vector(Scalar::U32, 1);
pub(crate) const FLOAT: Type = Type::Vector(Scalar::F32, 1);

/// Each scalar's name, and the prefix of its vectors and matrices.
const SCALARS: [(Scalar, &str, &str); 16] = [
    (Scalar::F32, "float", ""),
    (Scalar::I32, "int", "i"),
    (Scalar::U32, "uint", "u"),
    (Scalar::BOOL, "bool", "b"),
    (Scalar::F64, "double", "d"),
    (Scalar::F16, "float16_t", "f16"),
    (Scalar::I64, "int64_t", "i64"),
    (Scalar::U64, "uint64_t", "u64"),
    (Scalar::new(Base::Int, 16), "int16_t", "i16"),
    (Scalar::new(Base::Uint, 16), "uint16_t", "u16"),
    (Scalar::new(Base::Int, 8), "int8_t", "i8"),
    (Scalar::new(Base::Uint, 8), "uint8_t", "u8"),
    // Other names for types above.
    (Scalar::I32, "int32_t", "i32"),
    (Scalar::U32, "uint32_t", "u32"),
    (Scalar::F32, "float32_t", "f32"),
    (Scalar::F64, "float64_t", "f64"),
];

/// A longer name comes before the one that it begins with.
const DIMENSIONS: [(Dimension, &str); 7] = [
    (Dimension::Rect, "2DRect"),
    (Dimension::Multisample, "2DMS"),
    (Dimension::D2, "2D"),
    (Dimension::D1, "1D"),
    (Dimension::D3, "3D"),
    (Dimension::Cube, "Cube"),
    (Dimension::Buffer, "Buffer"),
];

pub(crate) fn matrix(scalar: Scalar, columns: u8, rows: u8) -> Type {
    Type::Matrix(MatrixType {
        scalar,
        columns,
        rows,
        stride: None,
        row_major: false,
    })
}

/// Removes a prefix, and says whether it was there.
pub(crate) fn eat(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// Reads what stands between `sampler` and `Shadow`, as in `2DArray`.
pub(crate) fn eat_dimension(text: &mut &str) -> Option<(Dimension, bool)> {
    let &(dimension, _) = DIMENSIONS.iter().find(|(_, name)| eat(text, name))?;
    let layered = !matches!(
        dimension,
        Dimension::D3 | Dimension::Rect | Dimension::Buffer
    );
    Some((dimension, layered && eat(text, "Array")))
}

/// `is_short` says that the prefix has no size, as those of opaque types do not.
fn prefixed(scalar: Scalar, mut rest: &str, is_short: bool) -> Option<Type> {
    match rest.as_bytes() {
        [b'v', b'e', b'c', count @ b'2'..=b'4'] => Some(Type::Vector(scalar, count - b'0')),
        [
            b'm',
            b'a',
            b't',
            columns @ b'2'..=b'4',
            b'x',
            rows @ b'2'..=b'4',
        ]
        | [b'm', b'a', b't', columns @ rows @ b'2'..=b'4'] => {
            (scalar.base == Base::Float).then(|| matrix(scalar, columns - b'0', rows - b'0'))
        }
        _ if is_short && scalar.bits == 32 => {
            let class = ["image", "sampler", "texture"]
                .into_iter()
                .find(|class| eat(&mut rest, class))?;
            let (dimension, array) = eat_dimension(&mut rest)?;
            let compares = !matches!(
                dimension,
                Dimension::D3 | Dimension::Buffer | Dimension::Multisample
            );
            let shadow =
                class == "sampler" && compares && scalar == Scalar::F32 && eat(&mut rest, "Shadow");
            let kind = TextureKind {
                dimension,
                array,
                shadow,
                texel: scalar.base,
            };
            rest.is_empty().then_some(match class {
                "image" => Type::Image(kind),
                "sampler" => Type::Sampler(kind),
                _ => Type::Texture(kind),
            })
        }
        _ => None,
    }
}

/// The built-in type with this name, in any version.
pub(crate) fn from_name(name: &str) -> Option<Type> {
    match name {
        "void" => Some(VOID),
        "atomic_uint" => Some(Type::AtomicCounter),
        "sampler" => Some(Type::SamplerState { shadow: false }),
        "samplerShadow" => Some(Type::SamplerState { shadow: true }),
        "accelerationStructureEXT" => Some(Type::AccelerationStructure),
        "rayQueryEXT" => Some(Type::RayQuery),
        _ => SCALARS
            .iter()
            .find_map(|&(scalar, own, prefix)| match name == own {
                true => Some(Type::Vector(scalar, 1)),
                false => prefixed(scalar, name.strip_prefix(prefix)?, prefix.len() < 2),
            }),
    }
}

/// Displays a type as GLSL writes it.
pub(crate) struct Name<'a>(pub &'a Type);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |scalar: Scalar| {
            SCALARS
                .iter()
                .find(|row| row.0 == scalar)
                .map_or(("", ""), |row| (row.1, row.2))
        };
        match innermost(self.0) {
            Type::Vector(_, 0) => write!(f, "void")?,
            Type::Vector(scalar, 1) => write!(f, "{}", names(*scalar).0)?,
            Type::Vector(scalar, count) => write!(f, "{}vec{count}", names(*scalar).1)?,
            Type::Matrix(m) if m.columns == m.rows => {
                write!(f, "{}mat{}", names(m.scalar).1, m.rows)?
            }
            Type::Matrix(m) => write!(f, "{}mat{}x{}", names(m.scalar).1, m.columns, m.rows)?,
            Type::Struct(members) if members.name.is_empty() => write!(f, "struct")?,
            Type::Struct(members) => write!(f, "{}", members.name)?,
            opaque @ (Type::Sampler(kind) | Type::Image(kind) | Type::Texture(kind)) => {
                let prefix = names(Scalar {
                    base: kind.texel,
                    bits: 32,
                })
                .1;
                let class = match opaque {
                    Type::Image(_) => "image",
                    Type::Texture(_) => "texture",
                    _ => "sampler",
                };
                let dimension = DIMENSIONS
                    .iter()
                    .find(|row| row.0 == kind.dimension)
                    .map_or("", |row| row.1);
                let array = if kind.array { "Array" } else { "" };
                write!(
                    f,
                    "{prefix}{class}{dimension}{array}{}",
                    if kind.shadow { "Shadow" } else { "" }
                )?;
            }
            Type::SamplerState { shadow: false } => write!(f, "sampler")?,
            Type::SamplerState { shadow: true } => write!(f, "samplerShadow")?,
            Type::AccelerationStructure => write!(f, "accelerationStructureEXT")?,
            Type::RayQuery => write!(f, "rayQueryEXT")?,
            Type::AtomicCounter | Type::Array(_) => write!(f, "atomic_uint")?,
        }
        dimensions(self.0).try_for_each(|length| match length {
            Some(length) => write!(f, "[{length}]"),
            None => write!(f, "[]"),
        })
    }
}

/// The type with all array dimensions taken off.
pub(crate) fn innermost(mut ty: &Type) -> &Type {
    while let Type::Array(array) = ty {
        ty = &array.element;
    }
    ty
}

/// The array lengths, outermost first.
pub(crate) fn dimensions(mut ty: &Type) -> impl Iterator<Item = Option<u32>> {
    std::iter::from_fn(move || {
        let Type::Array(array) = ty else { return None };
        ty = &array.element;
        Some(array.length)
    })
}

/// Puts array dimensions, outermost first, around a type.
pub(crate) fn with_dimensions(
    element: Type,
    lengths: impl IntoIterator<Item = Option<u32>>,
) -> Type {
    let lengths: Vec<_> = lengths.into_iter().collect();
    lengths.into_iter().rfold(element, |element, length| {
        Type::array(element, length, None)
    })
}

/// A buffer reference is a struct whose one member, which the source cannot name, is the address.
pub(crate) fn is_reference(ty: &Type) -> bool {
    matches!(ty, Type::Struct(members) if matches!(&members.fields[..], [only] if only.qualifiers.address))
}

pub(crate) fn is_array(ty: &Type) -> bool {
    matches!(ty, Type::Array(_))
}

pub(crate) fn is_unsized(ty: &Type) -> bool {
    dimensions(ty).any(|length| length.is_none())
}

/// The scalar of a scalar, vector or matrix.
pub(crate) fn scalar(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Vector(scalar, 1..) | Type::Matrix(MatrixType { scalar, .. }) => Some(*scalar),
        _ => None,
    }
}

pub(crate) fn base(ty: &Type) -> Option<Base> {
    scalar(ty).map(|scalar| scalar.base)
}

pub(crate) fn is_integer(ty: &Type) -> bool {
    matches!(base(ty), Some(Base::Int | Base::Uint))
}

/// A vector or matrix of the same shape with another scalar.
pub(crate) fn with_scalar(ty: &Type, scalar: Scalar) -> Type {
    match ty {
        Type::Vector(_, count) => Type::Vector(scalar, *count),
        Type::Matrix(m) => matrix(scalar, m.columns, m.rows),
        other => other.clone(),
    }
}

/// Within one shader, each struct declaration makes a type of its own.
pub(crate) fn same(a: &Type, b: &Type) -> bool {
    let same_elements = match (innermost(a), innermost(b)) {
        (Type::Struct(a), Type::Struct(b)) => Arc::ptr_eq(a, b),
        (a, b) => a == b,
    };
    same_elements && dimensions(a).eq(dimensions(b))
}

/// Between shaders, structs match if their names and members do.
pub(crate) fn matches(a: &Type, b: &Type) -> bool {
    let same_elements = match (innermost(a), innermost(b)) {
        (Type::Struct(a), Type::Struct(b)) => {
            let mut pairs = a.fields.iter().zip(&b.fields);
            a.name == b.name
                && a.fields.len() == b.fields.len()
                && pairs.all(|(a, b)| a.name == b.name && recurse(|| matches(&a.ty, &b.ty)))
        }
        (a, b) => a == b,
    };
    same_elements && dimensions(a).eq(dimensions(b))
}

/// The type of an element, column or field.
pub(crate) fn part(ty: &Type, index: u32) -> Type {
    ty.field(index)
        .cloned()
        .or_else(|| ty.element())
        .unwrap_or(VOID)
}

/// How many elements, columns or fields an aggregate has.
pub(crate) fn part_count(ty: &Type) -> u32 {
    match ty {
        Type::Struct(members) => members.fields.len() as u32,
        _ => ty.length().unwrap_or(0),
    }
}

/// Visits, in order, the vectors that a value is made of.
pub(crate) fn for_each_vector(ty: &Type, visit: &mut impl FnMut(Scalar, u8)) {
    match ty.as_vector() {
        Some((scalar, count)) => visit(scalar, count),
        None => recurse(|| {
            (0..part_count(ty)).for_each(|index| for_each_vector(&part(ty, index), visit))
        }),
    }
}
