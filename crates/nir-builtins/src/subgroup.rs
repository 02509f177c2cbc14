//! The subgroup functions and variables of GLSL and SPIR-V, made from the IR's few scalar operations.

use nir_core::{
    Base, BuiltIn, Editor, IntoSource, Mode, Reduction, Scalar, Subgroup, Swizzled, Type, Value,
    Variable, VariableData,
};

use crate::{Annotator, Formula, Term};

/// How values are combined. Their type decides the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Combine {
    Add,
    Multiply,
    Min,
    Max,
    And,
    Or,
    Xor,
}

impl Combine {
    fn on(self, base: Base) -> Reduction {
        match (self, base) {
            (Self::Add, Base::Float) => Reduction::FAdd,
            (Self::Add, _) => Reduction::IAdd,
            (Self::Multiply, Base::Float) => Reduction::FMul,
            (Self::Multiply, _) => Reduction::IMul,
            (Self::Min, Base::Float) => Reduction::FMin,
            (Self::Min, Base::Int) => Reduction::IMin,
            (Self::Min, _) => Reduction::UMin,
            (Self::Max, Base::Float) => Reduction::FMax,
            (Self::Max, Base::Int) => Reduction::IMax,
            (Self::Max, _) => Reduction::UMax,
            (Self::And, _) => Reduction::And,
            (Self::Or, _) => Reduction::Or,
            (Self::Xor, _) => Reduction::Xor,
        }
    }
}

/// A subgroup function. A `mask` is four words, a `lane` or `distance` one word, and a `value` any
/// scalar or vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupFunction {
    /// `()`.
    Elect,
    /// `(condition)`.
    All,
    /// `(condition)`.
    Any,
    /// `(value)`.
    AllEqual,
    /// `(condition)`: gives a mask.
    Ballot,
    /// `(condition)`: gives 64 bits.
    LongBallot,
    /// `(mask)`: this lane's bit.
    InverseBallot,
    /// `(mask, lane)`.
    BitExtract,
    /// `(mask)`: this and the next four see only the bits of lanes that a subgroup has.
    BitCount,
    /// `(mask)`.
    InclusiveBitCount,
    /// `(mask)`.
    ExclusiveBitCount,
    /// `(mask)`.
    FindLsb,
    /// `(mask)`.
    FindMsb,
    /// `(value)`.
    BroadcastFirst,
    /// `(value, lane)`.
    Shuffle,
    /// `(value, bits to flip)`.
    ShuffleXor,
    /// `(value, distance)`.
    ShuffleUp,
    /// `(value, distance)`.
    ShuffleDown,
    /// `(value, distance)`, in each cluster.
    Rotate,
    /// `(value, lane of the quad)`.
    QuadBroadcast,
    /// `(value)`: from the lane whose number differs in these bits.
    QuadSwap(u32),
    /// `(value)`, in each cluster.
    Reduce(Combine),
    /// `(value)`.
    InclusiveScan(Combine),
    /// `(value)`.
    ExclusiveScan(Combine),
}

/// A scalar or a vector, and how its bits are read.
pub type Typed = (Swizzled, Scalar);

fn by_component(b: &mut Editor, op: Subgroup, value: Swizzled, lane: Option<Value>) -> Value {
    let part = |component| {
        let operands: Vec<Value> = std::iter::once(b.materialize(value.component(component)))
            .chain(lane)
            .collect();
        b.subgroup(op, &operands)
    };
    let parts: Vec<Value> = (0..value.count()).map(part).collect();
    b.vec(&parts)
}

fn ballot(b: &mut Editor, condition: impl IntoSource) -> Value {
    let condition = b.materialize(condition);
    b.subgroup(Subgroup::Ballot, &[condition])
}

fn all(b: &mut Editor, condition: impl IntoSource) -> Value {
    let fails = b.inot(condition);
    let (failing, none) = (ballot(b, fails), b.int(64, 0));
    b.ieq(failing, none)
}

fn as_mask(b: &mut Editor, bits: Value) -> Value {
    let zero = b.word(0);
    let words = [b.unpack_64_low(bits), b.unpack_64_high(bits), zero, zero];
    b.vec(&words)
}

/// One of the five masks around this lane, or else that of the whole subgroup, as 64 bits.
fn lane_mask(b: &mut Editor, which: Option<BuiltIn>) -> Value {
    let (lane, size) = (
        b.subgroup(Subgroup::Invocation, &[]),
        b.subgroup(Subgroup::Size, &[]),
    );
    let (one, ones, width) = (b.int(64, 1), b.int(64, -1), b.word(64));
    let unused = b.isub(width, size);
    let (whole, own) = (b.ushr(ones, unused), b.ishl(one, lane));
    let below = b.isub(own, one);
    let up_to = b.ior(own, below);
    match which {
        Some(BuiltIn::SubgroupEqMask) => own,
        Some(BuiltIn::SubgroupLtMask) => below,
        Some(BuiltIn::SubgroupLeMask) => up_to,
        Some(BuiltIn::SubgroupGeMask) => b.ixor(whole, below),
        Some(BuiltIn::SubgroupGtMask) => b.ixor(whole, up_to),
        _ => whole,
    }
}

/// A function of the bits of a mask that [`lane_mask`] lets through.
fn of_mask(b: &mut Editor, mask: Swizzled, which: Option<BuiltIn>, formula: Formula) -> Value {
    let (bits, kept) = (
        b.pack_64(mask.component(0), mask.component(1)),
        lane_mask(b, which),
    );
    let bits = b.iand(bits, kept).into_source(b);
    let result = Annotator::new(false).compute(b, |machine| {
        formula.apply(&[&[Term::new(machine, bits, Scalar::U64)]])[0].source
    });
    b.materialize(result)
}

fn bit_of(b: &mut Editor, mask: Swizzled, lane: impl IntoSource) -> Value {
    let (bits, one, zero) = (
        b.pack_64(mask.component(0), mask.component(1)),
        b.int(64, 1),
        b.int(64, 0),
    );
    let own = b.ishl(one, lane);
    let set = b.iand(bits, own);
    b.ine(set, zero)
}

impl GroupFunction {
    /// Emits it. `cluster` is a power of two, or `None` for the whole subgroup.
    ///
    /// # Panics
    /// The operands must be those that the variant's comment lists.
    pub fn emit(self, b: &mut Editor, operands: &[Typed], cluster: Option<u32>) -> Value {
        let Some(&(first, scalar)) = operands.first() else {
            return b.subgroup(Subgroup::Elect, &[]);
        };
        let cluster = cluster.unwrap_or(64).min(64);
        match self {
            Self::All => all(b, first),
            Self::Any => {
                let (votes, none) = (ballot(b, first), b.int(64, 0));
                b.ine(votes, none)
            }
            Self::AllEqual => {
                let other = by_component(b, Subgroup::ReadFirst, first, None);
                let equal = if scalar.base == Base::Float {
                    b.feq(first, other)
                } else {
                    b.ieq(first, other)
                };
                let every = (1..first.count()).fold(equal.component(0), |every, component| {
                    b.iand(every, equal.component(component)).component(0)
                });
                all(b, every)
            }
            Self::Ballot => {
                let votes = ballot(b, first);
                as_mask(b, votes)
            }
            Self::LongBallot => ballot(b, first),
            Self::InverseBallot => {
                let lane = b.subgroup(Subgroup::Invocation, &[]);
                bit_of(b, first, lane)
            }
            Self::BitExtract => bit_of(b, first, operands[1].0),
            Self::BitCount => of_mask(b, first, None, Formula::BitCount),
            Self::InclusiveBitCount => {
                of_mask(b, first, Some(BuiltIn::SubgroupLeMask), Formula::BitCount)
            }
            Self::ExclusiveBitCount => {
                of_mask(b, first, Some(BuiltIn::SubgroupLtMask), Formula::BitCount)
            }
            Self::FindLsb => of_mask(b, first, None, Formula::FindLsb),
            Self::FindMsb => of_mask(b, first, None, Formula::FindMsb),
            Self::BroadcastFirst => by_component(b, Subgroup::ReadFirst, first, None),
            Self::Reduce(op) => by_component(
                b,
                Subgroup::Reduce {
                    op: op.on(scalar.base),
                    cluster: cluster as u8,
                },
                first,
                None,
            ),
            Self::InclusiveScan(op) => {
                by_component(b, Subgroup::InclusiveScan(op.on(scalar.base)), first, None)
            }
            Self::ExclusiveScan(op) => {
                by_component(b, Subgroup::ExclusiveScan(op.on(scalar.base)), first, None)
            }
            _ => {
                let given = match self {
                    Self::QuadSwap(bits) => b.word(bits),
                    _ => b.materialize(operands[1].0),
                };
                let lane = self.source_lane(b, given, cluster);
                by_component(b, Subgroup::Shuffle, first, Some(lane))
            }
        }
    }

    /// The lane that one of the shuffles reads.
    fn source_lane(self, b: &mut Editor, given: Value, cluster: u32) -> Value {
        if self == Self::Shuffle {
            return given;
        }
        let own = b.subgroup(Subgroup::Invocation, &[]);
        match self {
            Self::ShuffleUp => b.isub(own, given),
            Self::ShuffleDown => b.iadd(own, given),
            Self::QuadBroadcast => {
                let quads = b.word(!3);
                let start = b.iand(own, quads);
                b.iadd(start, given)
            }
            // The low bits come from the sum, and the others from this lane.
            Self::Rotate => {
                let (size, cluster, one) =
                    (b.subgroup(Subgroup::Size, &[]), b.word(cluster), b.word(1));
                let (span, sum) = (b.umin(size, cluster), b.iadd(own, given));
                let (low, changed) = (b.isub(span, one), b.ixor(own, sum));
                let flipped = b.iand(changed, low);
                b.ixor(own, flipped)
            }
            _ => b.ixor(own, given),
        }
    }
}

/// Whether a built-in variable is a private one, which [`initialize_subgroup_variable`] fills.
pub fn is_subgroup_variable(built_in: BuiltIn) -> bool {
    (BuiltIn::SubgroupSize..=BuiltIn::SubgroupLtMask).contains(&built_in)
}

/// Emits the store that gives one its value. A mask may be 64 bits or four words.
pub fn initialize_subgroup_variable(b: &mut Editor, built_in: BuiltIn, variable: Variable) {
    let size = b.subgroup(Subgroup::Size, &[]);
    let value = match built_in {
        BuiltIn::SubgroupSize => size,
        BuiltIn::SubgroupInvocationId => b.subgroup(Subgroup::Invocation, &[]),
        BuiltIn::SubgroupId => {
            let index = VariableData::new(
                BuiltIn::LocalInvocationIndex.name(),
                Mode::Input,
                Type::Vector(Scalar::U32, 1),
            );
            let index = b.add_variable(index);
            let index = b.deref(index);
            let index = b.load(index);
            b.udiv(index, size)
        }
        // It is 1 + (invocations - 1) / size.
        BuiltIn::NumSubgroups => {
            let invocations = b
                .info()
                .workgroup_size
                .into_iter()
                .flatten()
                .fold(1, u32::saturating_mul);
            let (last, one) = (b.word(invocations.saturating_sub(1)), b.word(1));
            let before = b.udiv(last, size);
            b.iadd(before, one)
        }
        mask => {
            let bits = lane_mask(b, Some(mask));
            if b.variables()[variable].ty.scalar_count() == 1 {
                bits
            } else {
                as_mask(b, bits)
            }
        }
    };
    let deref = b.deref(variable);
    b.store(deref, value);
}
