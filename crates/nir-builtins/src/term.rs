//! Typed vectors with operators, so that formulas read as the specifications write them.

use std::ops;

use nir_core::AluOp::{self, *};
use nir_core::methods::Dot;
use nir_core::{Base, Scalar, Swizzled, Target, Undefined, float};
use smallvec::SmallVec;

use crate::{Machine, by_method, undefined};

/// One to four components in a [`Machine`]. Operators choose their opcode by the left operand's
/// type, and repeat a scalar to match a vector.
#[derive(Clone, Copy)]
pub struct Term<'m> {
    pub(crate) machine: &'m dyn Machine,
    /// The machine's name for the components.
    pub source: Swizzled,
    /// How their bits are read.
    pub scalar: Scalar,
}

/// The columns of a matrix, or several results.
pub type Terms<'m> = SmallVec<[Term<'m>; 4]>;

impl<'m> Term<'m> {
    /// Components that the machine already has.
    pub fn new(machine: &'m dyn Machine, source: Swizzled, scalar: Scalar) -> Self {
        Self {
            machine,
            source,
            scalar,
        }
    }

    /// A constant, from each component's bits.
    pub fn constant(machine: &'m dyn Machine, scalar: Scalar, components: &[u64]) -> Self {
        Self::new(machine, machine.constant(scalar.bits, components), scalar)
    }

    /// One vector of the components of all the parts, which have one type.
    pub fn gather(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Terms = parts.into_iter().collect();
        if let [whole] = parts[..] {
            return whole;
        }
        let sources: SmallVec<[_; 4]> = parts.iter().map(|part| part.source).collect();
        Self {
            source: parts[0].machine.gather(&sources),
            ..parts[0]
        }
    }

    /// A scalar constant of this term's type.
    pub fn like(self, value: f64) -> Self {
        let bits = match self.scalar.base {
            Base::Float => float::encode(value, self.scalar.bits),
            _ => value as i64 as u64,
        };
        Self::constant(self.machine, self.scalar, &[bits])
    }

    /// A constant `uint`.
    pub fn words(self, components: &[u64]) -> Self {
        Self::constant(self.machine, Scalar::U32, components)
    }

    /// The GPU that its machine works for.
    pub fn target(self) -> &'m Target {
        self.machine.target()
    }

    /// The machine that holds it.
    pub fn machine(self) -> &'m dyn Machine {
        self.machine
    }

    /// How many components it has.
    pub fn count(self) -> u8 {
        self.source.count()
    }

    /// Some of its components.
    pub fn swizzle(self, components: &[u8]) -> Self {
        Self {
            source: self.source.select(components),
            ..self
        }
    }

    /// One of its components.
    pub fn at(self, index: u8) -> Self {
        self.swizzle(&[index])
    }

    /// Each of its components.
    pub fn components(self) -> impl Iterator<Item = Self> {
        (0..self.count()).map(move |index| self.at(index))
    }

    /// A scalar repeated `count` times; a vector as it is.
    pub fn broadcast(self, count: u8) -> Self {
        Self {
            source: self.source.broadcast(count),
            ..self
        }
    }

    /// The same bits, read in another way.
    pub fn read_as(self, base: Base) -> Self {
        Self {
            scalar: Scalar {
                base,
                ..self.scalar
            },
            ..self
        }
    }

    /// An operation whose first operand is this term, and whose result has the given type.
    pub fn apply_to(self, op: AluOp, others: &[Self], scalar: Scalar) -> Self {
        let plain = self.plainly(op, others, scalar);
        if self.target().undefined == Undefined::STANDARD {
            return plain;
        }
        undefined::adjust(op, self, others, plain)
    }

    /// The same with the opcode's own result for what is undefined.
    pub(crate) fn plainly(self, op: AluOp, others: &[Self], scalar: Scalar) -> Self {
        let operands: SmallVec<[_; 3]> = std::iter::once(&self)
            .chain(others)
            .map(|term| term.source)
            .collect();
        Self::new(
            self.machine,
            self.machine.alu(op, &operands, scalar.bits),
            scalar,
        )
    }

    /// An operation whose first operand is this term, and whose result has its type.
    pub fn apply(self, op: AluOp, others: &[Self]) -> Self {
        self.apply_to(op, others, self.scalar)
    }

    /// The opcode for a float, a signed integer, or else.
    fn by_base(self, [float, signed, unsigned]: [AluOp; 3]) -> AluOp {
        match self.scalar.base {
            Base::Float => float,
            Base::Int => signed,
            Base::Uint | Base::Bool => unsigned,
        }
    }

    /// The same number in another type, as a constructor converts it.
    pub fn convert(self, to: Scalar) -> Self {
        let op = match (self.scalar.base, to.base) {
            _ if self.scalar == to => return self,
            (_, Base::Bool) => return self.differs(self.like(0.0)),
            (Base::Bool, Base::Float) => B2F,
            (Base::Bool, _) => B2I,
            (_, Base::Float) => self.by_base([F2F, I2F, U2F]),
            (Base::Float, Base::Int) => F2I,
            (Base::Float, _) => F2U,
            _ if self.scalar.bits == to.bits => return self.read_as(to.base),
            (Base::Int, _) => I2I,
            (Base::Uint, _) => U2U,
        };
        self.apply_to(op, &[], to)
    }

    /// `self ? chosen : otherwise`, by component.
    pub fn select(self, chosen: Self, otherwise: Self) -> Self {
        self.apply_to(Bcsel, &[chosen, otherwise], chosen.scalar)
    }

    /// The component with a number that is only known at run time. One past the end is the last.
    pub fn extract(self, index: Self) -> Self {
        let last = self.count() - 1;
        (0..last).rfold(self.at(last), |rest, own| {
            index
                .equals(index.like(own.into()))
                .select(self.at(own), rest)
        })
    }

    /// Combines all components, from the first on.
    pub fn reduce(self, combine: impl Fn(Self, Self) -> Self) -> Self {
        self.components().skip(1).fold(self.at(0), combine)
    }

    /// The sum of the components' products.
    pub fn dot(self, other: Self) -> Self {
        match self.scalar.bits {
            64 => by_method!(self, expansions.dot64, |method| self.dot_by(method, other)),
            _ => by_method!(self, expansions.dot, |method| self.dot_by(method, other)),
        }
    }

    pub(crate) fn dot_by(self, method: Dot, other: Self) -> Self {
        let fuse = |sum, index| self.at(index).apply(FFma, &[other.at(index), sum]);
        let (product, last) = (|index| self.at(index) * other.at(index), self.count() - 1);
        match method {
            Dot::Forward => (self * other).reduce(ops::Add::add),
            Dot::Backward => (self * other).sum_backward(),
            Dot::Fused => (1..=last).fold(product(0), fuse),
            Dot::FusedBackward => (0..last).rfold(product(last), fuse),
            Dot::Instruction => (self * other)
                .protected()
                .reduce(|a, b| (a + b).protected()),
        }
    }

    /// The sum of its components, from the last on.
    pub(crate) fn sum_backward(self) -> Self {
        self.swizzle(&[3, 2, 1, 0][4 - usize::from(self.count())..])
            .reduce(ops::Add::add)
    }

    /// Keeps passes from assuming that the operands of this result are finite.
    pub(crate) fn protected(self) -> Self {
        self.machine.protect(self.source);
        self
    }
}

macro_rules! unary_methods {
    ($($name:ident = $op:ident;)*) => {
        impl Term<'_> {$(
            #[doc = concat!("[`AluOp::", stringify!($op), "`], by component.")]
            pub fn $name(self) -> Self {
                self.apply($op, &[])
            }
        )*}
    };
}

unary_methods! {
    abs = FAbs;
    floor = FFloor;
    saturate = FSat;
    sqrt = FSqrt;
    exp2 = FExp2;
    log2 = FLog2;
}

macro_rules! binary_methods {
    ($($(#[$doc:meta])* $name:ident = $ops:expr, $result:expr;)*) => {
        impl Term<'_> {$(
            $(#[$doc])*
            pub fn $name(self, other: Self) -> Self {
                self.apply_to(self.by_base($ops), &[other], Option::unwrap_or($result, self.scalar))
            }
        )*}
    };
}

binary_methods! {
    /// `self < other`, by component.
    less = [FLt, ILt, ULt], Some(Scalar::BOOL);
    /// `self >= other`, by component.
    at_least = [FGe, IGe, UGe], Some(Scalar::BOOL);
    /// `self == other`, by component.
    equals = [FEq, IEq, IEq], Some(Scalar::BOOL);
    /// `self != other`, by component.
    differs = [FNeu, INe, INe], Some(Scalar::BOOL);
    /// The lesser, by component.
    min = [FMin, IMin, UMin], None;
    /// The greater, by component.
    max = [FMax, IMax, UMax], None;
}

/// A number on either side of an operator takes the term's type.
macro_rules! operators {
    ($($operator:ident $name:ident = $ops:expr;)*) => {$(
        impl ops::$operator for Term<'_> {
            type Output = Self;

            fn $name(self, other: Self) -> Self {
                self.apply(self.by_base($ops), &[other])
            }
        }

        impl ops::$operator<f64> for Term<'_> {
            type Output = Self;

            fn $name(self, other: f64) -> Self {
                ops::$operator::$name(self, self.like(other))
            }
        }

        impl<'m> ops::$operator<Term<'m>> for f64 {
            type Output = Term<'m>;

            fn $name(self, other: Term<'m>) -> Term<'m> {
                ops::$operator::$name(other.like(self), other)
            }
        }
    )*};
}

operators! {
    Add add = [FAdd, IAdd, IAdd];
    Sub sub = [FSub, ISub, ISub];
    Mul mul = [FMul, IMul, IMul];
    Div div = [FDiv, IDiv, UDiv];
    Rem rem = [IRem, IRem, UMod];
    BitAnd bitand = [IAnd; 3];
    BitOr bitor = [IOr; 3];
    BitXor bitxor = [IXor; 3];
    Shl shl = [IShl; 3];
    Shr shr = [UShr, IShr, UShr];
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(self.by_base([FNeg, INeg, INeg]), &[])
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.apply(INot, &[])
    }
}
