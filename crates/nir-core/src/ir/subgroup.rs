//! Operations among the lanes of a subgroup.

use crate::keyword::keyword_enum;
use crate::{AluOp, float};

/// The subgroup sizes that a GPU may have.
pub const SUBGROUP_SIZES: [u8; 5] = [4, 8, 16, 32, 64];

keyword_enum! {
    /// How a reduction or a scan combines two values.
    Reduction {
        IAdd = "iadd",
        IMul = "imul",
        IMin = "imin",
        UMin = "umin",
        IMax = "imax",
        UMax = "umax",
        FAdd = "fadd",
        FMul = "fmul",
        FMin = "fmin",
        FMax = "fmax",
        And = "iand",
        Or = "ior",
        Xor = "ixor",
    }
}

impl Reduction {
    /// The arithmetic of each step.
    pub fn alu(self) -> AluOp {
        match self {
            Self::IAdd => AluOp::IAdd,
            Self::IMul => AluOp::IMul,
            Self::IMin => AluOp::IMin,
            Self::UMin => AluOp::UMin,
            Self::IMax => AluOp::IMax,
            Self::UMax => AluOp::UMax,
            Self::FAdd => AluOp::FAdd,
            Self::FMul => AluOp::FMul,
            Self::FMin => AluOp::FMin,
            Self::FMax => AluOp::FMax,
            Self::And => AluOp::IAnd,
            Self::Or => AluOp::IOr,
            Self::Xor => AluOp::IXor,
        }
    }

    /// The bits of the result over no lanes, at this size.
    pub fn identity(self, bits: u8) -> u64 {
        match self {
            Self::IAdd | Self::UMax | Self::FAdd | Self::Or | Self::Xor => 0,
            Self::IMul => 1,
            Self::IMin => float::mask(bits) >> 1,
            Self::IMax => float::sign_bit(bits),
            Self::UMin | Self::And => float::mask(bits),
            Self::FMul => float::encode(1.0, bits),
            Self::FMin => float::encode(f64::INFINITY, bits),
            Self::FMax => float::encode(f64::NEG_INFINITY, bits),
        }
    }
}

/// An operation on a subgroup: a run of [`Target::subgroup_size`](crate::Target::subgroup_size)
/// lanes that starts at a multiple of that size. All operands and results are scalars.
///
/// The *participants* are the executing lanes that are not helpers. Where only helpers execute,
/// they participate, so that a loop which waits for its own turn ends. Values are combined from the
/// lowest participant to the highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subgroup {
    /// `()`: the number of lanes.
    Size,
    /// `()`: this lane's number.
    Invocation,
    /// `()`: whether this lane is the lowest participant.
    Elect,
    /// `(condition)`: 64 bits, one for each participant whose condition is true.
    Ballot,
    /// `(value)`: the lowest participant's value.
    ReadFirst,
    /// `(value, lane)`: the value in that lane, modulo the size. It is 0 if the lane is not
    /// executing. Helpers can be read.
    Shuffle,
    /// `(value)`: the combination of all participants in this lane's cluster.
    Reduce {
        /// How values are combined.
        op: Reduction,
        /// A power of two up to 64. A cluster is never larger than the subgroup.
        cluster: u8,
    },
    /// `(value)`: the combination of the participants up to and including this lane.
    InclusiveScan(Reduction),
    /// `(value)`: the combination of the participants below this lane.
    ExclusiveScan(Reduction),
    /// `()`: each lane's earlier accesses to memory come before every lane's later ones.
    Barrier,
}

impl Subgroup {
    /// A reduction over the whole subgroup.
    pub fn reduce(op: Reduction) -> Self {
        Self::Reduce { op, cluster: 64 }
    }

    /// How many operands it takes.
    pub fn operand_count(self) -> usize {
        match self {
            Self::Size | Self::Invocation | Self::Elect | Self::Barrier => 0,
            Self::Shuffle => 2,
            _ => 1,
        }
    }

    /// How it combines values, if it does.
    pub fn reduction(self) -> Option<Reduction> {
        match self {
            Self::Reduce { op, .. } | Self::InclusiveScan(op) | Self::ExclusiveScan(op) => Some(op),
            _ => None,
        }
    }

    /// Whether it depends on which lanes execute it together.
    pub fn is_convergent(self) -> bool {
        !matches!(self, Self::Size | Self::Invocation)
    }
}
