//! The instructions whose results depend only on their operands. They serve both for code and
//! for specialization constants.

mod composite;
mod controlled;
mod extended;
mod rounding;
mod table;

use std::rc::Rc;

use nir_builtins::{Machine, Term, Terms};
use nir_core::limits::recurse;
use nir_core::{Base, Scalar, Swizzled, Type};
use smallvec::SmallVec;

use crate::error::{Result, ensure};
use crate::read::Instruction;
pub(crate) use composite::part;
pub(crate) use controlled::{Controls, float_sizes};
pub(crate) use extended::extended;

/// A value, as its scalars in packed order.
#[derive(Clone)]
pub(crate) struct Data {
    pub ty: Type,
    pub scalars: Rc<[Swizzled]>,
}

/// The scalar type and the count of each vector that a type is made of.
pub(crate) fn vectors(ty: &Type) -> SmallVec<[(Scalar, u8); 4]> {
    fn collect(ty: &Type, all: &mut SmallVec<[(Scalar, u8); 4]>) {
        let count = match (ty, ty.as_vector()) {
            (_, Some(vector)) => return all.push(vector),
            (Type::Struct(members), _) => members.fields.len() as u32,
            _ => ty.length().unwrap_or(0),
        };
        (0..count)
            .flat_map(|index| part(ty, index))
            .for_each(|(part, _)| recurse(|| collect(&part, all)));
    }
    let mut all = SmallVec::new();
    collect(ty, &mut all);
    all
}

impl Data {
    /// The terms must have the sizes of the type's vectors.
    pub fn from_terms(ty: &Type, terms: &[Term]) -> Result<Self> {
        let wanted = vectors(ty)
            .into_iter()
            .map(|(scalar, count)| (scalar.bits, count));
        ensure!(
            terms
                .iter()
                .map(|term| (term.scalar.bits, term.count()))
                .eq(wanted),
            "the result cannot have the type {ty}"
        );
        Ok(Self {
            ty: ty.clone(),
            scalars: terms
                .iter()
                .flat_map(|term| term.components())
                .map(|term| term.source)
                .collect(),
        })
    }

    pub fn zero(machine: &dyn Machine, ty: &Type) -> Result<Self> {
        let zero =
            |(scalar, count): (Scalar, u8)| Term::constant(machine, scalar, &[0]).broadcast(count);
        Self::from_terms(ty, &vectors(ty).into_iter().map(zero).collect::<Terms>())
    }

    pub fn terms<'m>(&self, machine: &'m dyn Machine) -> Terms<'m> {
        let mut rest = self.scalars.iter();
        let term = |(scalar, count): (Scalar, u8)| {
            let own: SmallVec<[Swizzled; 4]> = rest.by_ref().take(count.into()).copied().collect();
            if own.iter().all(|part| part.value == own[0].value) {
                let swizzle: SmallVec<[u8; 4]> =
                    own.iter().map(|part| part.components()[0]).collect();
                return Term::new(machine, Swizzled::new(own[0].value, &swizzle), scalar);
            }
            Term::new(machine, machine.gather(&own), scalar)
        };
        vectors(&self.ty).into_iter().map(term).collect()
    }

    /// The one vector that it is.
    pub fn term<'m>(&self, machine: &'m dyn Machine) -> Result<Term<'m>> {
        ensure!(
            self.ty.as_vector().is_some(),
            "expected a scalar or a vector, found {}",
            self.ty
        );
        Ok(self.terms(machine)[0])
    }
}

/// Computes an instruction from the values of its ids.
fn compute(
    machine: &dyn Machine,
    instruction: &Instruction,
    ty: &Type,
    operands: &[Data],
) -> Result<Data> {
    match composite::rearrange(machine, instruction, ty, operands)? {
        Some(result) => Ok(result),
        None => Data::from_terms(ty, &table::apply(machine, instruction.op(), ty, operands)?),
    }
}

/// Checks operands against a pattern, which has one letter for each.
///
/// | letter | operand |
/// |---|---|
/// | `f`, `n` | floats; floats of 16 or 32 bits |
/// | `i`, `u` | integers, read as signed or as unsigned |
/// | `w`, `x` | the same, of 32 bits |
/// | `b` | booleans |
/// | `m` | a matrix |
/// | `s`, `v` | one float; a vector of floats of any length |
/// | `e` | one float of any size |
/// | `c`, `k` | integers of any size, made 32-bit; one such integer |
///
/// Unless this table says otherwise, each has the size and the length of the first.
fn checked<'m>(
    machine: &'m dyn Machine,
    pattern: &str,
    operands: &[Data],
) -> Result<SmallVec<[Terms<'m>; 3]>> {
    ensure!(
        operands.len() == pattern.len(),
        "it takes {} operands, not {}",
        pattern.len(),
        operands.len()
    );
    let mut all = SmallVec::<[Terms; 3]>::new();
    for (letter, operand) in pattern.chars().zip(operands) {
        let right_class = if letter == 'm' {
            matches!(operand.ty, Type::Matrix(_))
        } else {
            matches!(operand.ty, Type::Vector(..))
        };
        ensure!(
            right_class,
            "an operand cannot have the type {}",
            operand.ty
        );
        let mut terms = operand.terms(machine);
        let own = terms[0];
        let first = all.first().map_or(own, |first| first[0]);
        let (base, bits) = (own.scalar.base, own.scalar.bits);
        let is_integer = matches!(base, Base::Int | Base::Uint);
        let right_kind = match letter {
            'n' => base == Base::Float && bits < 64,
            'i' | 'u' | 'c' | 'k' => is_integer,
            'w' | 'x' => is_integer && bits == 32,
            'b' => base == Base::Bool,
            _ => base == Base::Float,
        };
        let right_length = match letter {
            's' | 'e' | 'k' => own.count() == 1,
            'm' | 'v' => true,
            _ => own.count() == first.count(),
        };
        ensure!(
            right_kind && right_length && (bits == first.scalar.bits || "eck".contains(letter)),
            "an operand cannot have the type {}",
            operand.ty
        );
        terms[0] = match letter {
            'i' | 'w' => own.read_as(Base::Int),
            'u' | 'x' => own.read_as(Base::Uint),
            'c' | 'k' if bits == 64 => {
                let signed = own.read_as(Base::Int);
                let [low, high] = [i32::MIN, i32::MAX].map(|bound| signed.like(bound.into()));
                signed.max(low).min(high).convert(Scalar::I32)
            }
            'c' | 'k' => own.read_as(Base::Int).convert(Scalar::I32),
            _ => own,
        };
        all.push(terms);
    }
    Ok(all)
}
