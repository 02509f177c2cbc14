//! Constructors.

use nir_core::{Position, Type};

use super::Checker;
use super::specifier::{Contents, check_size};
use crate::error::{Result, ensure};
use crate::language::{feature, since};
use crate::tree::*;
use crate::types::{self, Name, VOID};

impl Checker<'_> {
    pub(super) fn construct(
        &mut self,
        mut ty: Type,
        mut operands: Operands,
        at: Position,
    ) -> Result<ExpressionId> {
        if let (&Type::Sampler(kind), true) = (&ty, self.language.is_vulkan()) {
            return self.combine(kind, operands, at);
        } else if let [only] = operands[..]
            && (types::is_reference(&ty)
                || (types::is_reference(self.type_of(only)) && types::scalar(&ty).is_some()))
        {
            return self.convert_reference(ty, only, at);
        }
        ensure!(
            *types::innermost(&ty) != VOID && !self.holds(&ty, Contents::OPAQUE),
            at,
            "`{}` has no constructor",
            Name(&ty)
        );
        ensure!(!operands.is_empty(), at, "a constructor needs an argument");
        if types::scalar(&ty).is_some() {
            self.check_components(&ty, &operands, at)?;
            return self.pure(Operation::Construct, operands, ty, at);
        }
        if types::is_array(&ty) {
            self.language
                .require(feature::V120, at, "array constructors")?;
            let given = std::iter::once(Some(operands.len() as u32))
                .chain(types::dimensions(self.type_of(operands[0])));
            let lengths = types::dimensions(&ty)
                .zip(given.chain(std::iter::repeat(None)))
                .map(|(own, given)| own.or(given));
            ty = types::with_dimensions(types::innermost(&ty).clone(), lengths);
            check_size(&ty, at)?;
        }
        let count = types::part_count(&ty);
        ensure!(
            count as usize == operands.len(),
            at,
            "`{}` takes {count} arguments, not {}",
            Name(&ty),
            operands.len()
        );
        for (index, operand) in (0..).zip(&mut operands) {
            *operand = self.convert(*operand, &types::part(&ty, index), "this argument")?;
        }
        self.pure(Operation::Construct, operands, ty, at)
    }

    /// The rules for the arguments of a scalar, vector or matrix.
    fn check_components(&self, ty: &Type, operands: &[ExpressionId], at: Position) -> Result<()> {
        let (wanted, mut given) = (ty.scalar_count(), 0);
        for operand in operands.iter().map(|&id| self.node(id)) {
            ensure!(
                types::scalar(&operand.ty).is_some(),
                operand.at,
                "`{}` cannot be made from `{}`",
                Name(ty),
                Name(&operand.ty)
            );
            ensure!(
                given < wanted,
                operand.at,
                "`{}` has no room for this argument",
                Name(ty)
            );
            if let (Type::Matrix(_), Type::Matrix(_)) = (ty, &operand.ty) {
                ensure!(
                    operands.len() == 1,
                    operand.at,
                    "a matrix that is made from a matrix takes no other argument"
                );
                return self.language.require(
                    since(120, 100),
                    at,
                    "constructors of a matrix from a matrix",
                );
            }
            given += operand.ty.scalar_count();
        }
        ensure!(
            given == 1 || given >= wanted,
            at,
            "`{}` needs {wanted} components, but is given {given}",
            Name(ty)
        );
        Ok(())
    }
}
