//! Instructions.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use crate::keyword::keyword_enum;
use crate::{AluOp, Block, FunctionId, Intrinsic, Position, Shape, Texture, Use, Variable};

/// An instruction of a [`Function`](crate::Function).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// An SSA value. An instruction defines at most one, and so names it.
pub type Value = Inst;

keyword_enum! {
    /// A way to leave a block. A jump is its block's last instruction.
    Jump {
        /// To the block after the innermost loop.
        Break = "break",
        /// To the start of the innermost loop.
        Continue = "continue",
        /// Out of the function.
        Return = "return",
        /// Ends the invocation.
        Halt = "halt",
    }
}

/// Where a constant's components are kept; read them with [`Function::constant`](crate::Function::constant).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstantIndex(pub(crate) u32);

/// What an instruction does. Only the operands of `Alu` and `Vec` have swizzles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant.
    Const(ConstantIndex),
    /// A value that passes may replace by any other. Engines read it as zero.
    Undef,
    /// One operand for each predecessor of its block. Phis come first in a block.
    Phi,
    /// A vector of its operands, which are two to four single components.
    Vec,
    /// Arithmetic.
    Alu(AluOp),
    /// Points at a variable.
    DerefVariable(Variable),
    /// `(deref, index)`: points at an element, column or component. Outside buffer blocks, an
    /// index past the end (as an unsigned number) means the last one.
    DerefIndex,
    /// `(deref)`: points at a member of a struct.
    DerefField(u32),
    /// An operation on memory, registers or the invocation.
    Intrinsic(Intrinsic),
    /// An operation on a texture or image.
    Texture(Texture),
    /// One deref for each of the callee's parameters. It gives no value.
    Call(FunctionId),
    /// Leaves the block.
    Jump(Jump),
}

impl Op {
    /// Whether it points into a variable.
    pub fn is_deref(self) -> bool {
        matches!(
            self,
            Self::DerefVariable(_) | Self::DerefIndex | Self::DerefField(_)
        )
    }

    /// Whether its operands have swizzles.
    pub fn takes_swizzles(self) -> bool {
        matches!(self, Self::Alu(_) | Self::Vec)
    }

    /// Whether it must run even if nothing uses its value.
    #[inline]
    pub fn has_effect(self) -> bool {
        match self {
            Self::Intrinsic(intrinsic) => intrinsic.has_effect(),
            Self::Texture(texture) => texture.has_effect(),
            Self::Call(_) | Self::Jump(_) => true,
            _ => false,
        }
    }

    /// Whether it depends on which lanes execute it together. No pass may move it into or out of a
    /// branch or a loop, or merge it with one in another block. It is never pure.
    #[inline]
    pub fn is_convergent(self) -> bool {
        match self {
            Self::Intrinsic(intrinsic) => intrinsic.is_convergent(),
            Self::Texture(texture) => texture.takes_derivatives(),
            _ => false,
        }
    }

    /// Whether its value depends on nothing but its operands, so that it may be moved or merged.
    #[inline]
    pub fn is_pure(self) -> bool {
        match self {
            Self::Intrinsic(intrinsic) => intrinsic.is_pure(),
            Self::Texture(texture) => texture.is_pure(),
            Self::Phi | Self::Call(_) | Self::Jump(_) => false,
            _ => true,
        }
    }
}

bitflags::bitflags! {
    /// What a pass may do to a float operation. The strictest of two sets is their intersection.
    /// Instructions that are not float arithmetic have them all.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Freedoms: u8 {
        /// Fuse a product into a sum, or split them.
        const CONTRACT = 1;
        /// Regroup sums and products.
        const REASSOCIATE = 2;
        /// Use any other identity of the real numbers.
        const REWRITE = 4;
        /// Change the sign of a zero.
        const SIGNED_ZERO = 8;
        /// Assume that no operand or result is infinite.
        const INFINITY = 16;
        /// Assume that no operand or result is NaN. Comparisons keep their IEEE meaning regardless.
        const NAN = 32;
    }
}

impl Freedoms {
    /// The freedoms that change how a result is rounded.
    pub const INEXACT: Self = Self::CONTRACT.union(Self::REASSOCIATE).union(Self::REWRITE);

    /// Whether the operation must round just as it is written.
    pub fn is_exact(self) -> bool {
        !self.intersects(Self::INEXACT)
    }
}

/// An instruction's record, as `function[inst]` gives it.
#[derive(Clone, Debug)]
pub struct InstData {
    /// What it does.
    pub op: Op,
    /// The shape of its value.
    pub shape: Shape,
    /// What passes may do to it.
    pub freedoms: Freedoms,
    /// Where in the source it came from.
    pub position: Position,
    pub(crate) block: PackedOption<Block>,
    pub(crate) previous: PackedOption<Inst>,
    pub(crate) next: PackedOption<Inst>,
    pub(crate) first_use: PackedOption<Use>,
    /// The operands are consecutive uses.
    pub(crate) first_operand: u32,
    pub(crate) operand_count: u32,
}
