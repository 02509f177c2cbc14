//! The instructions on subgroups.

use nir_builtins::{Combine, GroupFunction, Typed};
use nir_core::{Base, IntoSource, Scalar, Type, Value};
use rspirv::dr::Operand;
use rspirv::spirv::{GroupOperation, Op, Scope};

use super::Translator;
use crate::error::{Result, bail, ensure};
use crate::read::{Id, Instruction};

pub(crate) fn is_group_instruction(instruction: &Instruction) -> bool {
    let name = instruction.name();
    name.starts_with("GroupNonUniform") || name.starts_with("Subgroup")
}

/// How an arithmetic instruction combines values, and the letter of its operand.
fn arithmetic(op: Op) -> Option<(Combine, &'static str)> {
    use Combine::*;
    Some(match op {
        Op::GroupNonUniformIAdd => (Add, "u"),
        Op::GroupNonUniformFAdd => (Add, "f"),
        Op::GroupNonUniformIMul => (Multiply, "u"),
        Op::GroupNonUniformFMul => (Multiply, "f"),
        Op::GroupNonUniformSMin => (Min, "i"),
        Op::GroupNonUniformUMin => (Min, "u"),
        Op::GroupNonUniformFMin => (Min, "f"),
        Op::GroupNonUniformSMax => (Max, "i"),
        Op::GroupNonUniformUMax => (Max, "u"),
        Op::GroupNonUniformFMax => (Max, "f"),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => (And, "v"),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Or, "v"),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Xor, "v"),
        _ => return None,
    })
}

/// The function, and a letter for each operand: `v` for any scalar or vector, `f` for floats, `i` and
/// `u` for integers that are read as signed or unsigned, `b` for a boolean, `n` for one integer, and
/// `m` for a mask. A further operand is the size of a cluster.
fn function(instruction: &Instruction) -> Result<(GroupFunction, &'static str)> {
    use GroupFunction::*;
    use GroupOperation as Over;
    let over = instruction
        .operands()
        .iter()
        .find_map(|operand| match operand {
            Operand::GroupOperation(over) => Some(*over),
            _ => None,
        });
    Ok(match (instruction.op(), over) {
        (Op::GroupNonUniformElect, _) => (Elect, ""),
        (Op::GroupNonUniformAll | Op::SubgroupAllKHR, _) => (All, "b"),
        (Op::GroupNonUniformAny | Op::SubgroupAnyKHR, _) => (Any, "b"),
        (Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR, _) => (AllEqual, "v"),
        (
            Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformShuffle
            | Op::SubgroupReadInvocationKHR,
            _,
        ) => (Shuffle, "vn"),
        (Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR, _) => {
            (BroadcastFirst, "v")
        }
        (Op::GroupNonUniformBallot | Op::SubgroupBallotKHR, _) => (Ballot, "b"),
        (Op::GroupNonUniformInverseBallot, _) => (InverseBallot, "m"),
        (Op::GroupNonUniformBallotBitExtract, _) => (BitExtract, "mn"),
        (Op::GroupNonUniformBallotBitCount, Some(Over::Reduce)) => (BitCount, "m"),
        (Op::GroupNonUniformBallotBitCount, Some(Over::InclusiveScan)) => (InclusiveBitCount, "m"),
        (Op::GroupNonUniformBallotBitCount, Some(Over::ExclusiveScan)) => (ExclusiveBitCount, "m"),
        (Op::GroupNonUniformBallotFindLSB, _) => (FindLsb, "m"),
        (Op::GroupNonUniformBallotFindMSB, _) => (FindMsb, "m"),
        (Op::GroupNonUniformShuffleXor, _) => (ShuffleXor, "vn"),
        (Op::GroupNonUniformShuffleUp, _) => (ShuffleUp, "vn"),
        (Op::GroupNonUniformShuffleDown, _) => (ShuffleDown, "vn"),
        (Op::GroupNonUniformRotateKHR, _) => (Rotate, "vn"),
        (Op::GroupNonUniformQuadBroadcast, _) => (QuadBroadcast, "vn"),
        // The direction 0, 1 or 2 is one less than the bits to flip.
        (Op::GroupNonUniformQuadSwap, _) => (QuadSwap(0), "v"),
        (op, Some(over)) if let Some((combine, letter)) = arithmetic(op) => match over {
            Over::Reduce | Over::ClusteredReduce => (Reduce(combine), letter),
            Over::InclusiveScan => (InclusiveScan(combine), letter),
            Over::ExclusiveScan => (ExclusiveScan(combine), letter),
            _ => bail!("the group operation {over:?} is not supported"),
        },
        _ => bail!("this instruction is not supported"),
    })
}

impl Translator<'_, '_> {
    pub(super) fn group(&mut self, instruction: &Instruction) -> Result<Value> {
        let (mut function, letters) = function(instruction)?;
        let mut ids = instruction.ids();
        if instruction.name().starts_with("Group") {
            let scope = self.module.constant_word(ids.next().unwrap_or(0))?;
            ensure!(
                scope == Scope::Subgroup as u32,
                "the scope must be the subgroup"
            );
        }
        let operand = |letter| self.group_operand(ids.next().unwrap_or(0), letter);
        let operands = letters.chars().map(operand).collect::<Result<Vec<_>>>()?;
        let mut last = ids
            .next()
            .map(|id| self.module.constant_word(id))
            .transpose()?;
        if let GroupFunction::QuadSwap(bits) = &mut function {
            let Some(direction @ 0..=2) = last.take() else {
                bail!("the direction must be 0, 1 or 2")
            };
            *bits = direction + 1;
        }
        ensure!(
            last.is_none_or(u32::is_power_of_two),
            "the size of a cluster must be a power of 2"
        );
        Ok(function.emit(&mut self.b, &operands, last))
    }

    fn group_operand(&mut self, id: Id, letter: char) -> Result<Typed> {
        let (ty, value) = (self.value(id)?.ty, self.whole(id)?);
        let is_integer = |scalar: Scalar| matches!(scalar.base, Base::Int | Base::Uint);
        let (value, scalar) = match (letter, &ty) {
            ('v', &Type::Vector(scalar, _)) | ('b', &Type::Vector(scalar @ Scalar::BOOL, 1)) => {
                (value, scalar)
            }
            ('m', &Type::Vector(scalar @ (Scalar::U32 | Scalar::I32), 4)) => (value, scalar),
            ('f', &Type::Vector(scalar, _)) if scalar.base == Base::Float => (value, scalar),
            ('i', &Type::Vector(scalar, _)) if is_integer(scalar) => {
                (value, Scalar::new(Base::Int, scalar.bits))
            }
            ('u', &Type::Vector(scalar, _)) if is_integer(scalar) => {
                (value, Scalar::new(Base::Uint, scalar.bits))
            }
            ('n', &Type::Vector(scalar, 1)) if is_integer(scalar) => {
                (self.b.u2u(value, 32), Scalar::U32)
            }
            _ => bail!("an operand cannot have the type {ty}"),
        };
        Ok((value.into_source(&self.b), scalar))
    }
}
