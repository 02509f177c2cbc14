//! Operations on memory, registers and the invocation itself.

use crate::keyword::keyword_enum;
use crate::methods::Derivatives;
use crate::{RayQuery, Shape, Subgroup, float};

/// The storage slot that the high word of a buffer address counts from. The low word is the byte
/// offset. This slot itself holds the null pointer, and stays unbound.
pub const FIRST_ADDRESSED_SLOT: u32 = 64;

keyword_enum! {
    /// Memory that is addressed in bytes. An address is rounded down to a multiple of the size
    /// moved (of 4, for 64 bits). Each word that lies out of range loads as 0, and ignores a store.
    Space {
        /// Uniform buffers, chosen by a slot operand.
        Uniform = "uniform",
        /// Storage buffers, chosen by a slot operand.
        Storage = "storage",
        /// The workgroup's memory.
        Shared = "shared",
        /// The invocation's own memory, for arrays that are indexed at run time.
        Scratch = "scratch",
        /// The shader's read-only tables.
        Constant = "constant",
    }
}

impl Space {
    /// Whether an access names a buffer's slot before the offset.
    pub fn has_slots(self) -> bool {
        matches!(self, Self::Uniform | Self::Storage)
    }

    /// Whether shaders cannot write it.
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Uniform | Self::Constant)
    }
}

keyword_enum! {
    /// A read-modify-write of one integer of 32 or 64 bits. It gives the old value.
    AtomicOp {
        Add = "add",
        IMin = "imin",
        UMin = "umin",
        IMax = "imax",
        UMax = "umax",
        And = "and",
        Or = "or",
        Xor = "xor",
        Exchange = "exchange",
        /// Takes one more operand, last: the word that must be there.
        CompareExchange = "compare_exchange",
    }
}

impl AtomicOp {
    /// The value that replaces `old`. All have `bits` bits, extended with zeros.
    #[inline]
    pub fn apply(self, bits: u8, old: u64, data: u64, expected: u64) -> u64 {
        let signed = |value: &u64| float::sign_extend(*value, bits);
        match self {
            Self::Add => old.wrapping_add(data) & float::mask(bits),
            Self::IMin => std::cmp::min_by_key(old, data, signed),
            Self::UMin => old.min(data),
            Self::IMax => std::cmp::max_by_key(old, data, signed),
            Self::UMax => old.max(data),
            Self::And => old & data,
            Self::Or => old | data,
            Self::Xor => old ^ data,
            Self::Exchange => data,
            Self::CompareExchange if old == expected => data,
            Self::CompareExchange => old,
        }
    }

    /// How many operands it takes after the address.
    pub fn operand_count(self) -> usize {
        1 + usize::from(self == Self::CompareExchange)
    }
}

keyword_enum! {
    /// A difference between two lanes of a 2x2 quad. It is +0 if either lane is not executing.
    Derivative {
        /// Right minus left, in the lane's own row.
        XFine = "x_fine",
        /// Upper minus lower, in the lane's own column.
        YFine = "y_fine",
        /// Right minus left, in the lower row.
        XCoarse = "x_coarse",
        /// Upper minus lower, in the left column.
        YCoarse = "y_coarse",
        /// Right minus left, in the upper row.
        XUpper = "x_upper",
    }
}

impl Derivative {
    /// The lanes whose values give `lane`'s result: the first minus the second.
    /// Bit 0 of a lane's number is its x in the quad, and bit 1 its y.
    pub fn lanes(self, lane: usize) -> (usize, usize) {
        let quad = lane & !3;
        match self {
            Self::XFine => (lane | 1, lane & !1),
            Self::YFine => (lane | 2, lane & !2),
            Self::XCoarse => (quad | 1, quad),
            Self::YCoarse => (quad | 2, quad),
            Self::XUpper => (quad | 3, quad | 2),
        }
    }

    /// The derivatives in x and in y that a method takes.
    pub fn pair(method: Derivatives) -> [Self; 2] {
        match method {
            Derivatives::Fine => [Self::XFine, Self::YFine],
            Derivatives::Coarse => [Self::XCoarse, Self::YCoarse],
            Derivatives::CoarseUpper => [Self::XUpper, Self::YCoarse],
        }
    }
}

/// An operation that is not arithmetic. Each variant's comment lists its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    /// `(deref)`: loads a scalar, a vector or a handle.
    LoadDeref {
        /// Nothing writes this memory while the shader runs.
        reorder: bool,
    },
    /// `(deref, value)`: the value has the deref's whole shape.
    StoreDeref {
        /// The components that are written.
        mask: u8,
    },
    /// `(deref, data...)`, on an integer of 32 or 64 bits in shared memory or a storage block.
    AtomicDeref(AtomicOp),
    /// `(deref)`: the length of an array that is as long as its buffer allows.
    ArrayLength,
    /// `()`: declares a register of the instruction's shape, zero at first. The uses of this value
    /// are the register's loads and stores. It stands in the function's first block.
    DeclareRegister,
    /// `(register)`.
    LoadRegister,
    /// `(register, value)`.
    StoreRegister,
    /// `()`: one scalar of 16, 32 or 64 bits, from the input word with this number and onwards.
    LoadInput(u16),
    /// `(value)`: likewise, to an output word. A 16-bit value is extended with zeros.
    StoreOutput(u16),
    /// `([slot,] offset)`: one scalar of 8 to 64 bits.
    Load {
        /// The memory that is read.
        space: Space,
        /// Nothing writes this memory while the shader runs.
        reorder: bool,
    },
    /// `([slot,] offset, value)`: one scalar of 8 to 64 bits.
    Store(Space),
    /// `([slot,] offset, data...)`, in storage or shared memory.
    Atomic(Space, AtomicOp),
    /// `(slot)`: a storage buffer's size in bytes.
    BufferSize,
    /// `(value)`: of floats, by component.
    Derivative(Derivative),
    /// `()`: the fragment is dropped. Its lane goes on as a helper, so that its neighbours keep
    /// their derivatives, and halts when it would begin a loop's next iteration.
    Discard,
    /// `()`: waits for the whole workgroup, or for all the invocations of a patch.
    Barrier,
    /// `()`: no memory access moves across it.
    MemoryBarrier,
    /// `(condition)`: a [`Discard`](Self::Discard) in the lanes where the condition is true.
    DiscardIf,
    /// `()`: whether the lane is a helper by now.
    IsHelper,
    /// `(deref)`: where a part of a storage block or of a view lies, as its slot and its byte offset.
    AddressOf,
    /// An operation among the lanes of a subgroup.
    Subgroup(Subgroup),
    /// An operation on a ray query.
    RayQuery(RayQuery),
    /// `()`: a geometry shader appends its outputs to this stream, as one vertex.
    EmitVertex(u8),
    /// `()`: it ends the strip of this stream.
    EndPrimitive(u8),
}

impl Intrinsic {
    /// How many operands it takes.
    pub fn operand_count(self) -> usize {
        let address = |space: Space| 1 + usize::from(space.has_slots());
        match self {
            Self::DeclareRegister
            | Self::LoadInput(_)
            | Self::Discard
            | Self::Barrier
            | Self::MemoryBarrier
            | Self::EmitVertex(_)
            | Self::EndPrimitive(_)
            | Self::IsHelper => 0,
            Self::Subgroup(op) => op.operand_count(),
            Self::RayQuery(op) => 1 + op.operands().len(),
            Self::LoadDeref { .. }
            | Self::ArrayLength
            | Self::LoadRegister
            | Self::StoreOutput(_)
            | Self::BufferSize
            | Self::DiscardIf
            | Self::AddressOf
            | Self::Derivative(_) => 1,
            Self::StoreDeref { .. } | Self::StoreRegister => 2,
            Self::AtomicDeref(op) => 1 + op.operand_count(),
            Self::Load { space, .. } => address(space),
            Self::Store(space) => address(space) + 1,
            Self::Atomic(space, op) => address(space) + op.operand_count(),
        }
    }

    /// Whether it gives a value.
    pub fn has_result(self) -> bool {
        match self {
            Self::AtomicDeref(_) | Self::Atomic(..) => true,
            Self::RayQuery(op) => op.result() != Shape::NONE,
            _ => !self.has_effect(),
        }
    }

    /// Whether it must run even if nothing uses its value.
    pub fn has_effect(self) -> bool {
        matches!(
            self,
            Self::StoreDeref { .. }
                | Self::AtomicDeref(_)
                | Self::StoreRegister
                | Self::StoreOutput(_)
                | Self::Store(_)
                | Self::Atomic(..)
                | Self::Discard
                | Self::Barrier
                | Self::MemoryBarrier
                | Self::DiscardIf
                | Self::EmitVertex(_)
                | Self::EndPrimitive(_)
                | Self::Subgroup(Subgroup::Barrier)
        ) || matches!(self, Self::RayQuery(op) if !matches!(op, RayQuery::Read { .. }))
    }

    /// Whether it depends on which lanes execute it together.
    pub fn is_convergent(self) -> bool {
        match self {
            Self::Subgroup(op) => op.is_convergent(),
            Self::Derivative(_) | Self::Barrier => true,
            _ => false,
        }
    }

    /// Whether its value depends on nothing but its operands, wherever it stands.
    pub fn is_pure(self) -> bool {
        match self {
            Self::LoadDeref { reorder } => reorder,
            Self::Load { space, reorder } => reorder || space.is_read_only(),
            Self::ArrayLength | Self::LoadInput(_) | Self::BufferSize | Self::AddressOf => true,
            Self::Subgroup(op) => !op.is_convergent(),
            _ => false,
        }
    }
}
