//! Operations on memory, registers and the invocation itself.

use crate::keyword::keyword_enum;
use crate::methods::Derivatives;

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
    /// A read-modify-write of one 32-bit word. It gives the old word.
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
    /// The word that replaces `old`.
    pub fn apply(self, old: u32, data: u32, expected: u32) -> u32 {
        match self {
            Self::Add => old.wrapping_add(data),
            Self::IMin => (old as i32).min(data as i32) as u32,
            Self::UMin => old.min(data),
            Self::IMax => (old as i32).max(data as i32) as u32,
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
    /// `(deref, data...)`, on a 32-bit integer in shared memory or a storage block.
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
    /// `()`: waits for the whole workgroup.
    Barrier,
    /// `()`: no memory access moves across it.
    MemoryBarrier,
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
            | Self::MemoryBarrier => 0,
            Self::LoadDeref { .. }
            | Self::ArrayLength
            | Self::LoadRegister
            | Self::StoreOutput(_)
            | Self::BufferSize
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
        !self.has_effect() || matches!(self, Self::AtomicDeref(_) | Self::Atomic(..))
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
        )
    }

    /// Whether its value depends on nothing but its operands, wherever it stands.
    pub fn is_pure(self) -> bool {
        match self {
            Self::LoadDeref { reorder } => reorder,
            Self::Load { space, reorder } => reorder || space.is_read_only(),
            Self::ArrayLength | Self::LoadInput(_) | Self::BufferSize => true,
            _ => false,
        }
    }
}
