//! Type declarations.

use nir_core::limits::{MAX_NESTING, MAX_VARIABLE_BYTES, recurse};
use nir_core::{Base, Dimension, Field, MatrixType, Qualifiers, Scalar, TextureKind, Type};
use rspirv::dr::Operand;
use rspirv::spirv::{Dim, ImageFormat, Op, StorageClass};

use super::Module;
use crate::error::{Result, bail, ensure};
use crate::read::{Id, Instruction};

pub(crate) enum Declared {
    /// `void`, or the type of a function.
    Nothing,
    Pointer(StorageClass, Id),
    Data(DataType),
}

#[derive(Clone)]
pub(crate) struct DataType {
    /// As values and most variables have it.
    pub packed: Type,
    /// With its offsets and strides, as a buffer has it.
    pub explicit: Type,
    /// The type that is left when all array dimensions are taken off.
    pub innermost: Id,
    pub format: Option<ImageFormat>,
    /// It holds an array that is as long as its buffer allows.
    pub is_open: bool,
    depth: usize,
}

/// Replaces what is left of a type when all its array dimensions are taken off.
pub(super) fn map_innermost(ty: &Type, change: &impl Fn(&Type) -> Type) -> Type {
    match ty {
        Type::Array(array) => Type::array(
            recurse(|| map_innermost(&array.element, change)),
            array.length,
            array.stride,
        ),
        _ => change(ty),
    }
}

impl Module<'_> {
    pub fn declared(&self, id: Id) -> Result<&Declared> {
        let Some(declared) = self.types.get(&id) else {
            bail!("%{id} is not a type")
        };
        Ok(declared)
    }

    pub(super) fn data_type(&self, id: Id) -> Result<&DataType> {
        static ADDRESS: DataType = DataType {
            packed: Type::Vector(Scalar::U64, 1),
            explicit: Type::Vector(Scalar::U64, 1),
            innermost: 0,
            format: None,
            is_open: false,
            depth: 0,
        };
        if self.is_address(id) {
            return Ok(&ADDRESS);
        }
        let Declared::Data(data) = self.declared(id)? else {
            bail!("the type %{id} is not one of data")
        };
        Ok(data)
    }

    /// A type that a value or a variable outside a buffer may have.
    pub fn value_type(&self, id: Id) -> Result<&Type> {
        let data = self.data_type(id)?;
        ensure!(
            !data.is_open,
            "only a storage block can hold an array without a length"
        );
        ensure!(
            data.packed.packed_size() <= MAX_VARIABLE_BYTES,
            "the type %{id} passes the limit of {MAX_VARIABLE_BYTES} bytes"
        );
        Ok(&data.packed)
    }

    /// The IR's type of what a pointer of this class points at.
    pub fn stored_type(&self, class: StorageClass, id: Id) -> Result<Type> {
        Ok(match class {
            StorageClass::Uniform | StorageClass::StorageBuffer => {
                self.data_type(id)?.explicit.clone()
            }
            _ if self.is_addressed(class) => self.data_type(id)?.explicit.clone(),
            StorageClass::AtomicCounter => {
                map_innermost(self.value_type(id)?, &|_| Type::AtomicCounter)
            }
            _ => self.value_type(id)?.clone(),
        })
    }

    pub(super) fn declare_type(&self, instruction: &Instruction) -> Result<Declared> {
        let (op, number) = (instruction.op(), instruction.literal(0));
        let inner = || self.data_type(instruction.id(0)?);
        let scalar = |base| {
            Type::Vector(
                Scalar {
                    base,
                    bits: number as u8,
                },
                1,
            )
        };
        let plain = match (op, instruction.operands()) {
            (Op::TypeVoid | Op::TypeFunction, _) => return Ok(Declared::Nothing),
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(pointee)]) => {
                return Ok(Declared::Pointer(class, pointee));
            }
            (Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct, _) => {
                let aggregate = if op == Op::TypeStruct {
                    self.structure(instruction)?
                } else {
                    self.array(instruction)?
                };
                ensure!(
                    aggregate.depth <= MAX_NESTING,
                    "types are nested deeper than the limit of {MAX_NESTING}"
                );
                return Ok(Declared::Data(aggregate));
            }
            (Op::TypeBool, _) => Type::Vector(Scalar::BOOL, 1),
            (Op::TypeInt, _) if matches!(number, 8 | 16 | 32 | 64) => {
                scalar(if instruction.literal(1) == 0 {
                    Base::Uint
                } else {
                    Base::Int
                })
            }
            (Op::TypeFloat, [_]) if matches!(number, 16 | 32 | 64) => scalar(Base::Float),
            (Op::TypeVector, _)
                if let (Type::Vector(scalar, 1), 2..=4) = (&inner()?.packed, number) =>
            {
                Type::Vector(*scalar, number as u8)
            }
            (Op::TypeMatrix, _)
                if let (
                    &Type::Vector(
                        scalar @ Scalar {
                            base: Base::Float, ..
                        },
                        rows @ 2..,
                    ),
                    2..=4,
                ) = (&inner()?.packed, number) =>
            {
                Type::Matrix(MatrixType {
                    scalar,
                    columns: number as u8,
                    rows,
                    stride: None,
                    row_major: false,
                })
            }
            (Op::TypeImage, [_, Operand::Dim(dim), ..]) => {
                image(instruction, *dim, &inner()?.packed)?
            }
            (Op::TypeSampledImage, _)
                if let Type::Texture(kind) | Type::Image(kind) = inner()?.packed =>
            {
                Type::Sampler(kind)
            }
            (Op::TypeSampler, _) => Type::SamplerState { shadow: false },
            (Op::TypeAccelerationStructureKHR, _) => Type::AccelerationStructure,
            (Op::TypeRayQueryKHR, _) => Type::RayQuery,
            _ => bail!("this type is not supported"),
        };
        let format = instruction.operands().iter().find_map(|operand| {
            if let Operand::ImageFormat(format) = operand {
                Some(*format)
            } else {
                None
            }
        });
        Ok(Declared::Data(DataType {
            explicit: plain.clone(),
            packed: plain,
            innermost: instruction.result(),
            format,
            is_open: false,
            depth: 0,
        }))
    }

    fn array(&self, instruction: &Instruction) -> Result<DataType> {
        let element = self.data_type(instruction.id(0)?)?.clone();
        let length = instruction
            .ids()
            .nth(1)
            .map(|length| self.constant_word(length))
            .transpose()?;
        ensure!(
            length != Some(0),
            "an array's length must be greater than 0"
        );
        Ok(DataType {
            packed: Type::array(element.packed, length, None),
            explicit: Type::array(
                element.explicit,
                length,
                self.annotations.of(instruction.result()).stride,
            ),
            is_open: element.is_open || length.is_none(),
            depth: element.depth + 1,
            ..element
        })
    }

    fn structure(&self, instruction: &Instruction) -> Result<DataType> {
        let id = instruction.result();
        let (mut packed, mut explicit, mut is_open, mut depth) = (Vec::new(), Vec::new(), false, 0);
        for (index, member) in (0..).zip(instruction.ids()) {
            let (member, facts) = (
                self.data_type(member)?,
                self.annotations.of_member(id, index),
            );
            self.spend(member.depth as u32)?;
            // No other type has the id 0.
            let address = member.innermost == 0;
            let laid_out = |ty: &Type| match *ty {
                Type::Matrix(matrix) => Type::Matrix(MatrixType {
                    stride: facts.stride,
                    row_major: facts.row_major && facts.stride.is_some(),
                    ..matrix
                }),
                _ => ty.clone(),
            };
            let name = if facts.name.is_empty() {
                format!("_{index}")
            } else {
                facts.name.to_owned()
            };
            packed.push(Field {
                name: name.clone(),
                ty: member.packed.clone(),
                qualifiers: Qualifiers {
                    address,
                    ..Qualifiers::default()
                },
            });
            explicit.push(Field {
                name,
                ty: map_innermost(&member.explicit, &laid_out),
                qualifiers: Qualifiers {
                    address,
                    ..facts.qualifiers.clone()
                },
            });
            (is_open, depth) = (is_open || member.is_open, depth.max(member.depth + 1));
        }
        ensure!(!packed.is_empty(), "a struct needs a member");
        let name = self.annotations.of(id).name;
        Ok(DataType {
            packed: Type::structure(name, packed),
            explicit: Type::structure(name, explicit),
            innermost: id,
            format: None,
            is_open,
            depth,
        })
    }
}

fn image(instruction: &Instruction, dim: Dim, texel: &Type) -> Result<Type> {
    let [depth, arrayed, multisampled, sampled] =
        [0, 1, 2, 3].map(|index| instruction.literal(index));
    let dimension = match (dim, multisampled, arrayed) {
        (Dim::Dim2D, 1, _) => Dimension::Multisample,
        (Dim::Dim1D, 0, _) => Dimension::D1,
        (Dim::Dim2D, 0, _) => Dimension::D2,
        (Dim::DimCube, 0, _) => Dimension::Cube,
        (Dim::Dim3D, 0, 0) => Dimension::D3,
        (Dim::DimRect, 0, 0) => Dimension::Rect,
        (Dim::DimBuffer, 0, 0) => Dimension::Buffer,
        _ => bail!("this kind of image is not supported"),
    };
    let Type::Vector(Scalar { base, bits: 32 }, 1) = *texel else {
        bail!("texels of the type {texel} are not supported")
    };
    let kind = TextureKind {
        dimension,
        array: arrayed != 0,
        shadow: depth == 1 && sampled != 2,
        texel: base,
    };
    Ok(if sampled == 2 {
        Type::Image(kind)
    } else {
        Type::Texture(kind)
    })
}
