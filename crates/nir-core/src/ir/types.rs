//! The types of variables, and where their parts lie in memory.
//!
//! A type without offsets and strides is *packed*: its scalars follow each other with no padding,
//! matrices by column, in 4 bytes each (8 for 64-bit ones; narrower ones lie in the low bits).
//! Only uniform and storage blocks have *explicit* layouts, which the front end works out.
//! In memory a boolean is a 32-bit 0 or 1, and an opaque value is a 32-bit handle.

use std::sync::Arc;

use crate::keyword::keyword_enum;
use crate::limits::recurse;
use crate::{Qualifiers, RAY_QUERY_BYTES, Shape, TextureKind};

keyword_enum! {
    /// How the bits of a scalar are read.
    Base {
        Bool = "b",
        Int = "i",
        Uint = "u",
        Float = "f",
    }
}

/// A scalar type. Booleans have 1 bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// How the bits are read.
    pub base: Base,
    /// 1, 8, 16, 32 or 64.
    pub bits: u8,
}

impl Scalar {
    /// GLSL's `bool`.
    pub const BOOL: Self = Self {
        base: Base::Bool,
        bits: 1,
    };
    /// GLSL's `int`.
    pub const I32: Self = Self {
        base: Base::Int,
        bits: 32,
    };
    /// GLSL's `uint`.
    pub const U32: Self = Self {
        base: Base::Uint,
        bits: 32,
    };
    /// GLSL's `float16_t`.
    pub const F16: Self = Self {
        base: Base::Float,
        bits: 16,
    };
    /// GLSL's `float`.
    pub const F32: Self = Self {
        base: Base::Float,
        bits: 32,
    };
    /// GLSL's `double`.
    pub const F64: Self = Self {
        base: Base::Float,
        bits: 64,
    };

    /// GLSL's `int64_t`.
    pub const I64: Self = Self::new(Base::Int, 64);
    /// GLSL's `uint64_t`.
    pub const U64: Self = Self::new(Base::Uint, 64);

    /// A scalar type.
    pub const fn new(base: Base, bits: u8) -> Self {
        Self { base, bits }
    }

    /// The bytes that it takes in the packed layout.
    pub fn packed_size(self) -> u32 {
        if self.bits == 64 { 8 } else { 4 }
    }
}

/// The type of a variable or of a part of one. Cloning is cheap.
#[derive(Clone, Debug)]
pub enum Type {
    /// One to four scalars.
    Vector(Scalar, u8),
    /// Columns of floats.
    Matrix(MatrixType),
    /// Made by [`Type::array`].
    Array(Arc<ArrayType>),
    /// Made by [`Type::structure`].
    Struct(Arc<StructType>),
    /// A handle: the number of a texture unit.
    Sampler(TextureKind),
    /// A handle: the number of an image unit.
    Image(TextureKind),
    /// A handle: a storage buffer's slot in the top 8 bits, and a byte offset in the low 24.
    AtomicCounter,
    /// A handle of a texture without a sampler. By itself it serves for fetches and queries.
    Texture(TextureKind),
    /// A handle of a sampler without a texture. Its sum with a texture's handle names the pair.
    SamplerState {
        /// GLSL declares it as `samplerShadow`.
        shadow: bool,
    },
    /// A handle: the slot of the storage buffer that holds a scene for ray queries.
    AccelerationStructure,
    /// The state of a search along a ray. Only [`RayQuery`](crate::RayQuery) operations reach it.
    RayQuery,
}

/// Types may be deep, and may share parts many times over.
impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Vector(a, m), Self::Vector(b, n)) => (a, m) == (b, n),
            (Self::Matrix(a), Self::Matrix(b)) => a == b,
            (Self::Array(a), Self::Array(b)) => Arc::ptr_eq(a, b) || recurse(|| a == b),
            (Self::Struct(a), Self::Struct(b)) => Arc::ptr_eq(a, b) || recurse(|| a == b),
            (Self::Sampler(a), Self::Sampler(b))
            | (Self::Image(a), Self::Image(b))
            | (Self::Texture(a), Self::Texture(b)) => a == b,
            (Self::SamplerState { shadow: a }, Self::SamplerState { shadow: b }) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        }
    }
}

impl Drop for ArrayType {
    fn drop(&mut self) {
        recurse(|| self.element = Type::AtomicCounter);
    }
}

impl Drop for StructType {
    fn drop(&mut self) {
        recurse(|| self.fields.clear());
    }
}

/// See [`Type::Matrix`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixType {
    /// The type of each element.
    pub scalar: Scalar,
    /// 2 to 4.
    pub columns: u8,
    /// 2 to 4.
    pub rows: u8,
    /// In an explicit layout, the bytes between columns, or between rows if `row_major`.
    pub stride: Option<u32>,
    /// Only in an explicit layout.
    pub row_major: bool,
}

/// See [`Type::Array`].
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayType {
    /// The type of each element.
    pub element: Type,
    /// `None` for the last member of a storage block that is as long as its buffer allows.
    pub length: Option<u32>,
    /// In an explicit layout, the bytes between elements.
    pub stride: Option<u32>,
    size: Size,
}

/// See [`Type::Struct`].
#[derive(Clone, Debug, PartialEq)]
pub struct StructType {
    /// The name of the struct or block.
    pub name: String,
    /// The members, in order.
    pub fields: Vec<Field>,
    /// What lies before each field, and last the whole size.
    starts: Vec<Size>,
}

/// A member of a struct or block.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// `offset` is set in an explicit layout.
    pub qualifiers: Qualifiers,
}

/// Both counts saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Size {
    scalars: u32,
    bytes: u32,
}

impl Size {
    fn times(self, count: u32) -> Self {
        Self {
            scalars: self.scalars.saturating_mul(count),
            bytes: self.bytes.saturating_mul(count),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            scalars: self.scalars.saturating_add(other.scalars),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}

impl StructType {
    /// The byte offset of a field, in the struct's own layout.
    pub fn field_offset(&self, field: usize) -> u32 {
        self.fields[field]
            .qualifiers
            .offset
            .unwrap_or(self.starts[field].bytes)
    }

    /// How many scalars come before a field.
    pub fn scalars_before(&self, field: usize) -> u32 {
        self.starts[field].scalars
    }
}

impl Type {
    /// An array type.
    pub fn array(element: Type, length: Option<u32>, stride: Option<u32>) -> Self {
        let size = element.size().times(length.unwrap_or(0));
        Self::Array(Arc::new(ArrayType {
            element,
            length,
            stride,
            size,
        }))
    }

    /// What its offset in a transform feedback buffer is a multiple of: 8 if it holds a 64-bit scalar.
    pub fn feedback_alignment(&self) -> u32 {
        if self.packed_size() / 4 > self.scalar_count() {
            8
        } else {
            4
        }
    }

    /// The bytes that it takes in a transform feedback buffer, where each part is aligned.
    pub fn feedback_size(&self) -> u32 {
        let aligned = |bytes: u32, ty: &Self| {
            bytes
                .checked_next_multiple_of(ty.feedback_alignment())
                .unwrap_or(u32::MAX)
        };
        recurse(|| match self {
            Self::Array(array) => array
                .element
                .feedback_size()
                .saturating_mul(array.length.unwrap_or(0)),
            Self::Struct(members) => {
                let append = |end, field: &Field| {
                    aligned(end, &field.ty).saturating_add(field.ty.feedback_size())
                };
                aligned(members.fields.iter().fold(0, append), self)
            }
            _ => self.packed_size(),
        })
    }

    /// A struct or block type.
    pub fn structure(name: impl Into<String>, fields: Vec<Field>) -> Self {
        let mut starts = vec![Size::default()];
        for field in &fields {
            starts.push(starts[starts.len() - 1].plus(field.ty.size()));
        }
        Self::Struct(Arc::new(StructType {
            name: name.into(),
            fields,
            starts,
        }))
    }

    fn size(&self) -> Size {
        let of = |scalar: Scalar, count: u8| {
            Size {
                scalars: 1,
                bytes: scalar.packed_size(),
            }
            .times(count.into())
        };
        match self {
            Self::Vector(scalar, count) => of(*scalar, *count),
            Self::Matrix(matrix) => of(matrix.scalar, matrix.columns * matrix.rows),
            Self::Array(array) => array.size,
            Self::Struct(members) => members.starts[members.fields.len()],
            Self::RayQuery => of(Scalar::U32, 1).times(RAY_QUERY_BYTES / 4),
            _ => of(Scalar::U32, 1),
        }
    }

    /// Whether it is a 32-bit handle of a resource.
    pub fn is_handle(&self) -> bool {
        matches!(
            self,
            Self::Sampler(_)
                | Self::Image(_)
                | Self::AtomicCounter
                | Self::Texture(_)
                | Self::SamplerState { .. }
                | Self::AccelerationStructure
        )
    }

    /// The bytes that it takes in the packed layout, saturating.
    pub fn packed_size(&self) -> u32 {
        self.size().bytes
    }

    /// The scalars and handles that it holds, saturating.
    pub fn scalar_count(&self) -> u32 {
        self.size().scalars
    }

    /// The scalar type and the count of what one load or store moves, if this type is that small.
    pub fn as_vector(&self) -> Option<(Scalar, u8)> {
        match self {
            Self::Vector(scalar, count) => Some((*scalar, *count)),
            _ => self.is_handle().then_some((Scalar::U32, 1)),
        }
    }

    /// The shape of the value that a load of this type gives.
    pub fn shape(&self) -> Option<Shape> {
        self.as_vector()
            .map(|(scalar, count)| Shape::new(scalar.bits, count))
    }

    /// What indexing gives: an element, a column or a component.
    pub fn element(&self) -> Option<Type> {
        match self {
            Self::Array(array) => Some(array.element.clone()),
            Self::Matrix(matrix) => Some(Self::Vector(matrix.scalar, matrix.rows)),
            Self::Vector(scalar, 2..) => Some(Self::Vector(*scalar, 1)),
            _ => None,
        }
    }

    /// How many elements, columns or components there are to index.
    pub fn length(&self) -> Option<u32> {
        match self {
            Self::Array(array) => array.length,
            Self::Matrix(matrix) => Some(matrix.columns.into()),
            Self::Vector(_, count @ 2..) => Some((*count).into()),
            _ => None,
        }
    }

    /// Visits each scalar that it holds, in packed order. A handle is a `u32`.
    pub fn for_each_scalar(&self, visit: &mut dyn FnMut(Scalar)) {
        recurse(|| match (self, self.as_vector(), self.element()) {
            (_, Some((scalar, count)), _) => (0..count).for_each(|_| visit(scalar)),
            (Self::Struct(members), ..) => members
                .fields
                .iter()
                .for_each(|field| field.ty.for_each_scalar(visit)),
            (_, _, Some(element)) => {
                (0..self.length().unwrap_or(0)).for_each(|_| element.for_each_scalar(visit))
            }
            (_, None, None) => {}
        });
    }

    /// The type of a struct's member.
    pub fn field(&self, index: u32) -> Option<&Type> {
        let Self::Struct(members) = self else {
            return None;
        };
        members.fields.get(index as usize).map(|field| &field.ty)
    }
}
