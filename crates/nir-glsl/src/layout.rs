//! The std140, std430 and scalar rules for where the members of a block lie.

use std::sync::Arc;

use hashbrown::HashMap;
use nir_core::limits::gl::MAX_SHADER_STORAGE_BLOCK_SIZE;
use nir_core::limits::recurse;
use nir_core::{Field, MatrixType, Mode, Packing, Scalar, StructType, Type};

use crate::error::{Result, ensure};
use crate::tree::{MemberLayout, Role, Variable};
use crate::types;

/// Sizes stop growing here, far above any block's limit.
const HUGE: u64 = 1 << 30;

/// A type with explicit offsets and strides.
#[derive(Clone)]
struct Placed {
    ty: Type,
    align: u64,
    size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Rule {
    packing: Packing,
    row_major: bool,
}

/// What arrays and structs are aligned to at least.
fn least_align(packing: Packing) -> u64 {
    if matches!(packing, Packing::Std430 | Packing::Scalar) {
        1
    } else {
        16
    }
}

/// The size of an array or a struct whose last part ends at `end`. The scalar layout adds no padding.
fn padded(packing: Packing, end: u64, align: u64) -> u64 {
    if packing == Packing::Scalar {
        end
    } else {
        end.next_multiple_of(align)
    }
}

/// Lays each struct out once for each rule. The structs must outlive it.
#[derive(Default)]
pub(crate) struct Layouts {
    structs: HashMap<(*const StructType, Rule), Placed>,
}

/// A vector's alignment and size. Outside the scalar layout, three components are aligned like four.
fn vector(packing: Packing, scalar: Scalar, count: u8) -> (u64, u64) {
    let bytes = if scalar == Scalar::BOOL {
        4
    } else {
        u64::from(scalar.bits / 8)
    };
    (
        bytes
            * if packing == Packing::Scalar {
                1
            } else {
                count.next_power_of_two().into()
            },
        bytes * u64::from(count),
    )
}

impl Layouts {
    fn place(&mut self, rule: Rule, ty: &Type) -> Placed {
        match ty {
            Type::Matrix(matrix) => {
                let (length, count) = if rule.row_major {
                    (matrix.columns, matrix.rows)
                } else {
                    (matrix.rows, matrix.columns)
                };
                let (align, size) = vector(rule.packing, matrix.scalar, length);
                let align = align.max(least_align(rule.packing));
                let stride = size.next_multiple_of(align);
                let ty = Type::Matrix(MatrixType {
                    stride: Some(stride as u32),
                    row_major: rule.row_major,
                    ..*matrix
                });
                Placed {
                    ty,
                    align,
                    size: stride * u64::from(count),
                }
            }
            Type::Array(array) => {
                let element = recurse(|| self.place(rule, &array.element));
                let align = element.align.max(least_align(rule.packing));
                let stride = element.size.next_multiple_of(align);
                let end = array
                    .length
                    .map_or(0, |length| stride * u64::from(length - 1) + element.size);
                let size = padded(rule.packing, end, align).min(HUGE);
                Placed {
                    ty: Type::array(element.ty, array.length, Some(stride as u32)),
                    align,
                    size,
                }
            }
            _ if types::is_reference(ty) => Placed {
                ty: ty.clone(),
                align: 8,
                size: 8,
            },
            Type::Struct(members) => {
                let key = (Arc::as_ptr(members), rule);
                if !self.structs.contains_key(&key) {
                    let inherited = MemberLayout {
                        row_major: rule.row_major,
                        ..MemberLayout::default()
                    };
                    let (placed, _) = recurse(|| {
                        self.members(rule.packing, &members.name, &members.fields, |_| inherited)
                    });
                    self.structs.insert(key, placed);
                }
                self.structs[&key].clone()
            }
            _ => {
                let (align, size) = ty.as_vector().map_or((4, 4), |(scalar, count)| {
                    vector(rule.packing, scalar, count)
                });
                Placed {
                    ty: ty.clone(),
                    align,
                    size,
                }
            }
        }
    }

    /// Also gives the first member whose `offset` qualifier is misaligned or overlaps.
    fn members<'f>(
        &mut self,
        packing: Packing,
        name: &str,
        members: &'f [Field],
        layout: impl Fn(usize) -> MemberLayout,
    ) -> (Placed, Option<&'f Field>) {
        let (mut fields, mut end, mut align, mut misplaced) =
            (Vec::new(), 0, least_align(packing), None);
        for (index, field) in members.iter().enumerate() {
            let layout = layout(index);
            let placed = self.place(
                Rule {
                    packing,
                    row_major: layout.row_major,
                },
                &field.ty,
            );
            let wanted = field.qualifiers.offset.map(u64::from);
            if wanted.is_some_and(|offset| offset < end || !offset.is_multiple_of(placed.align)) {
                misplaced = misplaced.or(Some(field));
            }
            let own_align = placed.align.max(layout.align.map_or(1, u64::from));
            let offset = wanted.unwrap_or(end).next_multiple_of(own_align).min(HUGE);
            (end, align) = ((offset + placed.size).min(HUGE), align.max(placed.align));
            let mut field = Field {
                ty: placed.ty,
                ..field.clone()
            };
            field.qualifiers.offset = Some(offset as u32);
            fields.push(field);
        }
        (
            Placed {
                ty: Type::structure(name, fields),
                align,
                size: padded(packing, end, align),
            },
            misplaced,
        )
    }

    /// A variable's type in the IR, which for a uniform or storage block has an explicit layout.
    pub fn explicit_type(&mut self, block: &Variable) -> Result<Type> {
        let (Role::Buffer(layouts), Type::Struct(members)) =
            (&block.role, types::innermost(&block.ty))
        else {
            return Ok(block.ty.clone());
        };
        let mut fields = members.fields.clone();
        for (field, layout) in fields.iter_mut().zip(layouts) {
            field.qualifiers.precise |= layout.precise;
        }
        // The last member of a storage block is as long as its buffer allows.
        let bounded = fields.len() - usize::from(block.mode == Mode::StorageBlock);
        for (field, layout) in fields[..bounded].iter_mut().zip(layouts) {
            if types::is_unsized(&field.ty) {
                field.ty = Type::array(
                    types::part(&field.ty, 0),
                    Some(layout.least_length.max(1)),
                    None,
                );
                field.qualifiers.implicit_size = true;
            }
        }
        let packing = block.qualifiers.packing.unwrap_or(Packing::Std140);
        let (placed, misplaced) =
            self.members(packing, &members.name, &fields, |index| layouts[index]);
        let misplaced = misplaced.map(|field| &field.name[..]).unwrap_or_default();
        ensure!(
            misplaced.is_empty(),
            block.at,
            "the offset of `{misplaced}` is misaligned, or lies within the member before"
        );
        let limit = MAX_SHADER_STORAGE_BLOCK_SIZE;
        ensure!(
            placed.size <= limit.into(),
            block.at,
            "the block is larger than the limit of {limit} bytes"
        );
        Ok(types::with_dimensions(
            placed.ty,
            types::dimensions(&block.ty),
        ))
    }
}
