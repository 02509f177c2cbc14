//! Implicit conversions, and how they rank overloads.

use nir_core::{Base, Scalar, Type};
use smallvec::smallvec;

use super::Checker;
use crate::builtin::Parameter;
use crate::error::{Result, ensure};
use crate::extension::Extensions as X;
use crate::language::{feature, since};
use crate::tree::*;
use crate::types::{self, Name};

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Conversion {
    Exact,
    /// To 32 bits, from a narrower number of the same kind.
    Promotion,
    ToDouble,
    IntegerToFloat,
    /// To another wider integer, which can hold every value.
    Widening,
    IntegerToDouble,
    /// It is neither better nor worse than another conversion of an integer.
    IntToUint,
}

impl Conversion {
    fn is_better(self, other: Self) -> bool {
        self < other && !(other == Self::IntToUint && self >= Self::IntegerToFloat)
    }
}

/// What came of matching arguments against overloads.
pub(super) enum Choice {
    Exact(usize),
    Converted(usize),
    Ambiguous,
    None,
}

impl Checker<'_> {
    pub(super) fn scalar_conversion(&self, from: Scalar, to: Scalar) -> Option<Conversion> {
        let (conversion, needed) = match (from.base, to) {
            _ if from == to => return Some(Conversion::Exact),
            (Base::Bool, _) => return None,
            _ if to.bits < from.bits => return None,
            (Base::Int | Base::Uint, Scalar::I32) if from.bits < 32 => {
                (Conversion::Promotion, feature::ALWAYS)
            }
            (Base::Int, Scalar::U32) if from.bits == 32 => (
                Conversion::IntToUint,
                feature::INT_TO_UINT.or(X::EXPLICIT_TYPES),
            ),
            (Base::Int, _) if to.base == Base::Uint => (Conversion::IntToUint, feature::ALWAYS),
            (Base::Int | Base::Uint, _) if to.base == from.base => {
                (Conversion::Widening, feature::ALWAYS)
            }
            (Base::Uint, _) if to.base == Base::Int && to.bits > from.bits => {
                (Conversion::Widening, feature::SIZED_TYPES)
            }
            (Base::Int | Base::Uint, Scalar::F32 | Scalar::F16) if from.bits < 32 => {
                (Conversion::IntegerToFloat, feature::ALWAYS)
            }
            (Base::Int | Base::Uint, Scalar::F32) => (
                Conversion::IntegerToFloat,
                since(120, 0).or(X::IMPLICIT_CONVERSIONS),
            ),
            (Base::Int | Base::Uint, Scalar::F64) => {
                (Conversion::IntegerToDouble, feature::DOUBLES)
            }
            (Base::Float, Scalar::F64) => (Conversion::ToDouble, feature::DOUBLES),
            (Base::Float, Scalar::F32) if from.bits == 16 => {
                (Conversion::Promotion, feature::HALVES)
            }
            _ => return None,
        };
        self.language.has(needed).then_some(conversion)
    }

    fn conversion(&self, from: &Type, to: &Type) -> Option<Conversion> {
        match (types::scalar(from), types::scalar(to)) {
            (Some(given), Some(wanted)) if types::with_scalar(from, wanted) == *to => {
                self.scalar_conversion(given, wanted)
            }
            _ => types::same(from, to).then_some(Conversion::Exact),
        }
    }

    /// Converts implicitly, or says that `what` has the wrong type.
    pub(super) fn convert(
        &mut self,
        id: ExpressionId,
        to: &Type,
        what: impl std::fmt::Display,
    ) -> Result<ExpressionId> {
        let Expression { ty, at, .. } = self.node(id);
        let conversion = self.conversion(ty, to);
        ensure!(
            conversion.is_some(),
            *at,
            "{what} must have the type `{}`, not `{}`",
            Name(to),
            Name(ty)
        );
        if conversion == Some(Conversion::Exact) {
            Ok(id)
        } else {
            self.pure(Operation::Construct, smallvec![id], to.clone(), *at)
        }
    }

    /// An index or a selector of another size than 32 bits becomes one of that size.
    pub(super) fn as_word(&mut self, id: ExpressionId) -> Result<ExpressionId> {
        match *self.type_of(id) {
            Type::Vector(
                Scalar {
                    base: base @ (Base::Int | Base::Uint),
                    bits,
                },
                1,
            ) if bits != 32 => self.pure(
                Operation::Construct,
                smallvec![id],
                Type::Vector(Scalar::new(base, 32), 1),
                self.node(id).at,
            ),
            _ => Ok(id),
        }
    }

    /// Converts whichever of two operands can take the other's scalar type.
    pub(super) fn unify(&mut self, operands: [ExpressionId; 2]) -> Result<[ExpressionId; 2]> {
        let [Some(a), Some(b)] = operands.map(|id| types::scalar(self.type_of(id))) else {
            return Ok(operands);
        };
        let (index, scalar) = match (self.scalar_conversion(a, b), self.scalar_conversion(b, a)) {
            (Some(_), None) => (0, b),
            (None, Some(_)) => (1, a),
            _ => return Ok(operands),
        };
        let mut unified = operands;
        unified[index] = self.convert(
            operands[index],
            &types::with_scalar(self.type_of(operands[index]), scalar),
            "the operand",
        )?;
        Ok(unified)
    }

    /// With `ranked`, the best of several inexact matches wins; without, they are ambiguous.
    pub(super) fn choose<'p>(
        &self,
        candidates: impl Iterator<Item = &'p [Parameter]>,
        arguments: &[Type],
        ranked: bool,
    ) -> Choice {
        let conversion = |((ty, direction), argument): (&Parameter, &Type)| match direction {
            Direction::In => self.conversion(argument, ty),
            Direction::Out => self.conversion(ty, argument),
            Direction::InOut => self
                .conversion(ty, argument)
                .filter(|&conversion| conversion == Conversion::Exact),
        };
        let mut matches = Vec::new();
        for (index, parameters) in candidates
            .enumerate()
            .filter(|(_, parameters)| parameters.len() == arguments.len())
        {
            let conversions: Option<smallvec::SmallVec<[_; 8]>> =
                parameters.iter().zip(arguments).map(conversion).collect();
            match conversions {
                Some(all)
                    if all
                        .iter()
                        .all(|&conversion| conversion == Conversion::Exact) =>
                {
                    return Choice::Exact(index);
                }
                Some(all) => matches.push((index, all)),
                None => {}
            }
        }
        let improves =
            |a: &[Conversion], b: &[Conversion]| a.iter().zip(b).any(|(a, b)| a.is_better(*b));
        let wins = |(index, own): &&(usize, smallvec::SmallVec<_>)| {
            matches.iter().all(|(other, theirs)| {
                other == index || (ranked && improves(own, theirs) && !improves(theirs, own))
            })
        };
        match matches.iter().find(wins) {
            Some(&(index, _)) => Choice::Converted(index),
            None if matches.is_empty() => Choice::None,
            None => Choice::Ambiguous,
        }
    }
}
