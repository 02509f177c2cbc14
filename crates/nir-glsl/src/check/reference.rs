//! Buffer references (`GL_EXT_buffer_reference`): types whose values are addresses of blocks.

use nir_builtins::Formula;
use nir_core::{Field, Position, Qualifiers, Scalar, Type};
use smallvec::smallvec;

use super::Checker;
use super::qualifier::Declared;
use super::scope::Symbol;
use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::language::feature;
use crate::operator::Binary;
use crate::parse::syntax::Word;
use crate::tree::{ExpressionId, Kind, Operation, Pointee, Reference, Variable};
use crate::types::{self, Name};

const ADDRESS: Type = Type::Vector(Scalar::U64, 1);
const WORD_PAIR: Type = Type::Vector(Scalar::U32, 2);

impl<'a> Checker<'a> {
    fn reference_index(&self, ty: &Type) -> Option<usize> {
        (self.tree.references.iter()).position(|reference| types::same(&reference.ty, ty))
    }

    /// Declares the type, unless a forward declaration has, and gives its index.
    pub(super) fn declare_reference(&mut self, name: Word<'a>) -> Result<usize> {
        if let Some(Symbol::Struct(ty)) = self.scopes.get(name.text)
            && let Some(index) = self
                .reference_index(ty)
                .filter(|&index| self.tree.references[index].block.is_none())
        {
            return Ok(index);
        }
        let qualifiers = Qualifiers {
            address: true,
            ..Qualifiers::default()
        };
        let ty = self.make_struct(
            name,
            vec![Field {
                name: "address".to_owned(),
                ty: ADDRESS,
                qualifiers,
            }],
        )?;
        self.scopes.declare(name, Symbol::Struct(ty.clone()))?;
        self.tree.references.push(Reference { ty, block: None });
        Ok(self.tree.references.len() - 1)
    }

    pub(super) fn define_reference(
        &mut self,
        index: usize,
        block: &Variable,
        declared: &Declared,
    ) -> Result<()> {
        let align = declared.reference_align.unwrap_or(16);
        ensure!(
            align.is_power_of_two(),
            block.at,
            "`buffer_reference_align` must be a power of 2"
        );
        ensure!(
            !block.qualifiers.instanced,
            block.at,
            "a buffer reference has no instance name"
        );
        let explicit = self.layouts.explicit_type(block)?;
        self.tree.references[index].block = Some(Pointee {
            ty: block.ty.clone(),
            explicit,
            align,
        });
        Ok(())
    }

    fn pointee(&self, reference: ExpressionId, at: Position) -> Result<(usize, Pointee)> {
        let ty = self.type_of(reference);
        match self
            .reference_index(ty)
            .map(|index| (index, &self.tree.references[index].block))
        {
            Some((index, Some(block))) => Ok((index, block.clone())),
            _ => bail!(at, "the members of `{}` have not been declared", Name(ty)),
        }
    }

    fn address(&mut self, reference: ExpressionId, at: Position) -> ExpressionId {
        self.push(Kind::Field(reference, 0), ADDRESS, at, &[reference])
    }

    /// The block that a reference points at.
    pub(super) fn dereference(
        &mut self,
        reference: ExpressionId,
        at: Position,
    ) -> Result<ExpressionId> {
        let ((index, block), address) = (self.pointee(reference, at)?, self.address(reference, at));
        Ok(self.push(Kind::Dereference(address, index), block.ty, at, &[address]))
    }

    /// A constructor from or to a reference. A reference converts to and from `uint64_t` and `uvec2`.
    pub(super) fn convert_reference(
        &mut self,
        ty: Type,
        operand: ExpressionId,
        at: Position,
    ) -> Result<ExpressionId> {
        let given = self.type_of(operand).clone();
        let fits = |ty: &Type| types::is_reference(ty) || *ty == ADDRESS || *ty == WORD_PAIR;
        ensure!(
            fits(&ty) && fits(&given),
            at,
            "`{}` cannot be made from `{}`",
            Name(&ty),
            Name(&given)
        );
        let address = match given {
            Type::Struct(_) => self.address(operand, at),
            Type::Vector(_, 2) => self.pure(
                Operation::Formula(Formula::Join),
                smallvec![operand],
                ADDRESS,
                at,
            )?,
            _ => operand,
        };
        let operation = if ty == WORD_PAIR {
            Operation::Formula(Formula::Split32)
        } else {
            Operation::Construct
        };
        self.pure(operation, smallvec![address], ty, at)
    }

    /// `reference + count` or `reference - count`, in steps of the block's size.
    pub(super) fn advance_reference(
        &mut self,
        operator: Binary,
        [reference, count]: [ExpressionId; 2],
        at: Position,
    ) -> Result<ExpressionId> {
        self.language.require(
            feature::NEVER.or(X::REFERENCE_ARITHMETIC),
            at,
            "arithmetic on buffer references",
        )?;
        let (ty, (_, block)) = (
            self.type_of(reference).clone(),
            self.pointee(reference, at)?,
        );
        let is_count =
            types::is_integer(self.type_of(count)) && self.type_of(count).scalar_count() == 1;
        ensure!(
            is_count,
            at,
            "a buffer reference moves by an integer, not by `{}`",
            Name(self.type_of(count))
        );
        let last = types::part(&block.ty, types::part_count(&block.ty) - 1);
        ensure!(
            !types::is_unsized(&last),
            at,
            "`{}` ends in an array without a size, and so has no size",
            Name(&ty)
        );
        self.spend(block.ty.scalar_count() as usize, at)?;
        let stride = u64::from(nir_builtins::memory::extent(&block.explicit))
            .next_multiple_of(block.align.into());
        let (stride, count) = (
            self.constant(ADDRESS, [stride].into(), at),
            self.pure(Operation::Construct, smallvec![count], ADDRESS, at)?,
        );
        let bytes = self.binary(Binary::Multiply, [count, stride], at)?;
        let start = self.address(reference, at);
        let address = self.binary(operator, [start, bytes], at)?;
        self.pure(Operation::Construct, smallvec![address], ty, at)
    }
}
