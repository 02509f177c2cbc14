//! Names and decorations.

use hashbrown::HashMap;
use nir_core::{Interpolation, Qualifiers};
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, Op};

use crate::read::{Id, Instruction};

/// What is said about one id or one member.
#[derive(Default)]
pub(crate) struct Facts<'i> {
    pub name: &'i str,
    /// What the IR's variables and fields record.
    pub qualifiers: Qualifiers,
    pub builtin: Option<BuiltIn>,
    pub specialization: Option<u32>,
    pub descriptor_set: u32,
    /// Of an array, or of a member's matrices.
    pub stride: Option<u32>,
    pub row_major: bool,
    pub is_block: bool,
    /// `BufferBlock`, which made a storage block before there was a storage class for them.
    pub is_buffer_block: bool,
    pub no_contraction: bool,
}

#[derive(Default)]
pub(crate) struct Annotations<'i> {
    facts: HashMap<(Id, Option<u32>), Facts<'i>>,
    nothing: Facts<'i>,
}

impl<'i> Annotations<'i> {
    pub fn new(declarations: &'i [Instruction]) -> Self {
        let mut annotations = Self::default();
        for instruction in declarations {
            let (target, member, rest) = match (instruction.op(), instruction.operands()) {
                (Op::Name | Op::Decorate, [Operand::IdRef(target), rest @ ..]) => {
                    (*target, None, rest)
                }
                (
                    Op::MemberName | Op::MemberDecorate,
                    [
                        Operand::IdRef(target),
                        Operand::LiteralBit32(member),
                        rest @ ..,
                    ],
                ) => (*target, Some(*member), rest),
                _ => continue,
            };
            annotations
                .facts
                .entry((target, member))
                .or_default()
                .record(rest);
        }
        annotations
    }

    pub fn of(&self, id: Id) -> &Facts<'i> {
        self.facts.get(&(id, None)).unwrap_or(&self.nothing)
    }

    pub fn of_member(&self, id: Id, member: u32) -> &Facts<'i> {
        self.facts.get(&(id, Some(member))).unwrap_or(&self.nothing)
    }

    pub fn has_specialization(&self, number: u32) -> bool {
        self.facts
            .values()
            .any(|facts| facts.specialization == Some(number))
    }
}

impl<'i> Facts<'i> {
    fn record(&mut self, operands: &'i [Operand]) {
        let (decoration, number) = match operands {
            [Operand::LiteralString(name)] => return self.name = name,
            [_, Operand::BuiltIn(builtin)] => return self.builtin = Some(*builtin),
            [
                Operand::Decoration(decoration),
                Operand::LiteralBit32(number),
            ] => (decoration, Some(*number)),
            [Operand::Decoration(decoration)] => (decoration, None),
            _ => return,
        };
        let qualifiers = &mut self.qualifiers;
        match decoration {
            Decoration::SpecId => self.specialization = number,
            Decoration::DescriptorSet => self.descriptor_set = number.unwrap_or(0),
            Decoration::ArrayStride | Decoration::MatrixStride => self.stride = number,
            Decoration::RowMajor => self.row_major = true,
            Decoration::Block => self.is_block = true,
            Decoration::BufferBlock => (self.is_block, self.is_buffer_block) = (true, true),
            Decoration::NoContraction => self.no_contraction = true,
            Decoration::Location => qualifiers.location = number,
            Decoration::Component => qualifiers.component = number,
            Decoration::Index => qualifiers.index = number,
            Decoration::Binding => qualifiers.binding = number,
            Decoration::Offset => qualifiers.offset = number,
            Decoration::Flat => qualifiers.interpolation = Some(Interpolation::Flat),
            Decoration::NoPerspective => {
                qualifiers.interpolation = Some(Interpolation::NoPerspective)
            }
            Decoration::Centroid => qualifiers.centroid = true,
            Decoration::Sample => qualifiers.sample = true,
            Decoration::Invariant => qualifiers.invariant = true,
            Decoration::NonWritable => qualifiers.readonly = true,
            Decoration::NonReadable => qualifiers.writeonly = true,
            Decoration::Coherent => qualifiers.coherent = true,
            Decoration::Volatile => qualifiers.volatile = true,
            Decoration::Restrict => qualifiers.restrict = true,
            _ => {}
        }
    }
}
