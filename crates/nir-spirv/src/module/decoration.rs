//! Names and decorations.

use hashbrown::HashMap;
use nir_core::{Interpolation, Precision, Qualifiers};
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, FPFastMathMode, FPRoundingMode, Op};

use super::support::is_harmless;
use crate::error::{Result, bail};
use crate::read::{Id, Instruction};

/// What is said about one id or one member.
#[derive(Default)]
pub(crate) struct Facts<'i> {
    pub name: &'i str,
    /// What the IR's variables and fields record.
    pub qualifiers: Qualifiers,
    pub builtin: Option<BuiltIn>,
    pub specialization: Option<u32>,

    /// Of an array, or of a member's matrices.
    pub stride: Option<u32>,
    pub row_major: bool,
    pub is_block: bool,
    /// `BufferBlock`, which made a storage block before there was a storage class for them.
    pub is_buffer_block: bool,
    pub no_contraction: bool,
    pub is_relaxed: bool,
    pub rounding: Option<FPRoundingMode>,
    pub fast_math: Option<FPFastMathMode>,
}

#[derive(Default)]
pub(crate) struct Annotations<'i> {
    facts: HashMap<(Id, Option<u32>), Facts<'i>>,
    nothing: Facts<'i>,
}

impl<'i> Annotations<'i> {
    pub fn new(declarations: &'i [Instruction]) -> Result<Self> {
        let mut annotations = Self::default();
        for instruction in declarations {
            let (target, member, rest) = match (instruction.op(), instruction.operands()) {
                (
                    Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString,
                    [Operand::IdRef(target), rest @ ..],
                ) => (*target, None, rest),
                (
                    Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString,
                    [
                        Operand::IdRef(target),
                        Operand::LiteralBit32(member),
                        rest @ ..,
                    ],
                ) => (*target, Some(*member), rest),
                _ => continue,
            };
            let facts = annotations.facts.entry((target, member)).or_default();
            instruction.blame(facts.record(rest))?;
        }
        Ok(annotations)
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
    fn record(&mut self, operands: &'i [Operand]) -> Result<()> {
        match *operands {
            [Operand::LiteralString(ref name)] => self.name = name,
            [_, Operand::BuiltIn(builtin)] => self.builtin = Some(builtin),
            [_, Operand::FPRoundingMode(mode)] => self.rounding = Some(mode),
            [_, Operand::FPFastMathMode(flags)] => self.fast_math = Some(flags),
            [Operand::Decoration(own), Operand::LiteralBit32(number)] => {
                self.decorate(own, Some(number))?
            }
            [Operand::Decoration(own), ..] => self.decorate(own, None)?,
            _ => bail!("the operands are malformed"),
        }
        Ok(())
    }

    fn decorate(&mut self, decoration: Decoration, number: Option<u32>) -> Result<()> {
        let qualifiers = &mut self.qualifiers;
        match decoration {
            Decoration::SpecId => self.specialization = number,
            Decoration::DescriptorSet => qualifiers.set = number,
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
            Decoration::RelaxedPrecision => {
                (self.is_relaxed, qualifiers.precision) = (true, Some(Precision::Medium))
            }
            Decoration::XfbBuffer => qualifiers.xfb_buffer = number,
            Decoration::XfbStride => qualifiers.xfb_stride = number,
            Decoration::Patch => qualifiers.patch = true,
            Decoration::Stream => qualifiers.stream = number.unwrap_or(0),
            other if is_harmless(other) => {}
            other => bail!("the decoration {other:?} is not supported"),
        }
        Ok(())
    }
}
