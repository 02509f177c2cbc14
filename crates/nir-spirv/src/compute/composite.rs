//! The instructions that only move scalars about.

use nir_builtins::{Machine, Term, Terms};
use nir_core::{Scalar, Swizzled, Type};
use rspirv::spirv::Op;

use super::{Data, vectors};
use crate::error::{Result, bail, ensure};
use crate::read::Instruction;

/// The type of a field, element, column or component, and how many scalars come before it.
pub(crate) fn part(ty: &Type, index: u32) -> Result<(Type, u32)> {
    match (ty, ty.element()) {
        (Type::Struct(members), _) if let Some(field) = ty.field(index) => {
            Ok((field.clone(), members.scalars_before(index as usize)))
        }
        (_, Some(element)) if Some(index) < ty.length() => Ok((
            element.clone(),
            index.saturating_mul(element.scalar_count()),
        )),
        _ => bail!("the index {index} is out of range"),
    }
}

/// The scalars that a path of literal indices leads to.
fn locate(whole: &Data, instruction: &Instruction) -> Result<(Type, std::ops::Range<usize>)> {
    let (mut ty, mut start) = (whole.ty.clone(), 0);
    for index in instruction.literals() {
        let (inner, offset) = part(&ty, index as u32)?;
        (ty, start) = (inner, start + offset as usize);
    }
    let end = start + ty.scalar_count() as usize;
    Ok((ty, start..end))
}

fn sizes(ty: &Type) -> impl Iterator<Item = u8> + use<> {
    vectors(ty)
        .into_iter()
        .flat_map(|(scalar, count)| std::iter::repeat_n(scalar.bits, count.into()))
}

/// Gives `None` for an instruction of another kind.
pub(super) fn rearrange(
    machine: &dyn Machine,
    instruction: &Instruction,
    ty: &Type,
    operands: &[Data],
) -> Result<Option<Data>> {
    let fits = |given: &Type, wanted: &Type| sizes(given).eq(sizes(wanted));
    let all = || {
        operands
            .iter()
            .flat_map(|operand| operand.scalars.iter().copied())
    };
    let (fitting, scalars): (bool, Vec<Swizzled>) = match (instruction.op(), operands) {
        (
            Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::CopyObject
            | Op::CopyLogical,
            _,
        ) => (
            operands
                .iter()
                .flat_map(|operand| sizes(&operand.ty))
                .eq(sizes(ty)),
            all().collect(),
        ),
        (Op::CompositeExtract, [whole]) => {
            let (own, range) = locate(whole, instruction)?;
            (fits(&own, ty), whole.scalars[range].to_vec())
        }
        (Op::CompositeInsert, [new, whole]) => {
            let (own, range) = locate(whole, instruction)?;
            let scalars = [
                &whole.scalars[..range.start],
                &new.scalars,
                &whole.scalars[range.end..],
            ]
            .concat();
            (fits(&own, &new.ty) && fits(&whole.ty, ty), scalars)
        }
        (Op::VectorShuffle, [first, second]) => {
            let (first, second) = (first.term(machine)?, second.term(machine)?);
            let both: Terms = first.components().chain(second.components()).collect();
            // An undefined component may be any.
            let picked = instruction
                .literals()
                .map(|index| both.get(index as usize).unwrap_or(&both[0]));
            let picked: Terms = picked.copied().collect();
            (
                picked.iter().map(|term| term.scalar.bits).eq(sizes(ty)),
                picked.iter().map(|term| term.source).collect(),
            )
        }
        (Op::Select, [condition, chosen, otherwise]) => {
            let condition = condition.term(machine)?;
            let by_component = ty
                .as_vector()
                .is_some_and(|(_, count)| count == condition.count());
            let right_condition =
                condition.scalar == Scalar::BOOL && (condition.count() == 1 || by_component);
            let shapes = |ty| {
                vectors(ty)
                    .into_iter()
                    .map(|(scalar, count)| (scalar.bits, count))
            };
            ensure!(
                right_condition
                    && shapes(&chosen.ty).eq(shapes(&otherwise.ty))
                    && fits(&chosen.ty, ty),
                "the operands' types do not fit"
            );
            let pairs = chosen
                .terms(machine)
                .into_iter()
                .zip(otherwise.terms(machine));
            let terms: Vec<Term> = pairs
                .map(|(chosen, otherwise)| condition.select(chosen, otherwise))
                .collect();
            return Data::from_terms(ty, &terms).map(Some);
        }
        _ => return Ok(None),
    };
    ensure!(fitting, "the operands do not make a value of the type {ty}");
    Ok(Some(Data {
        ty: ty.clone(),
        scalars: scalars.into(),
    }))
}
