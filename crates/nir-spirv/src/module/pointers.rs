//! Which pointers are values: buffer addresses, and variable pointers.

use nir_core::{Mode, Type};
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, StorageClass};

use super::{Declared, Module};
use crate::error::Result;
use crate::read::{Id, Instruction};

/// What a pointer that is a value points at.
pub(crate) struct Pointee {
    pub mode: Mode,
    /// The id of its type.
    pub id: Id,
    /// That type, with its explicit layout.
    pub ty: Type,
    /// The bytes between two of them.
    pub stride: u32,
}

pub(super) fn addressed_classes(declarations: &[Instruction]) -> Vec<StorageClass> {
    let mut classes = vec![StorageClass::PhysicalStorageBuffer];
    for instruction in declarations {
        classes.extend(match instruction.operands() {
            [Operand::Capability(Capability::VariablePointers)] => {
                &[StorageClass::StorageBuffer, StorageClass::Workgroup][..]
            }
            [Operand::Capability(Capability::VariablePointersStorageBuffer)] => {
                &[StorageClass::StorageBuffer]
            }
            _ => &[],
        });
    }
    classes
}

impl Module<'_> {
    /// Whether pointers of this class can be selected, stored and passed as 64-bit numbers.
    pub fn is_addressed(&self, class: StorageClass) -> bool {
        self.addressed.contains(&class)
    }

    /// Whether a type is that of such pointers.
    pub fn is_address(&self, ty: Id) -> bool {
        matches!(self.declared(ty), Ok(&Declared::Pointer(class, _)) if self.is_addressed(class))
    }

    /// What a result points at, if it is such a pointer.
    pub fn pointee(&self, result: Id) -> Result<Option<Pointee>> {
        let Some(&pointer) = self
            .result_types
            .get(&result)
            .filter(|&&ty| self.is_address(ty))
        else {
            return Ok(None);
        };
        let &Declared::Pointer(class, id) = self.declared(pointer)? else {
            return Ok(None);
        };
        let ty = self.data_type(id)?.explicit.clone();
        let mode = if class == StorageClass::Workgroup {
            Mode::Shared
        } else {
            Mode::StorageBlock
        };
        let stride = self
            .annotations
            .of(pointer)
            .stride
            .unwrap_or(ty.packed_size());
        Ok(Some(Pointee {
            mode,
            id,
            ty,
            stride,
        }))
    }
}
