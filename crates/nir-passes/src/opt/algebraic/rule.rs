//! What a rule is made of. `docs/passes.md` gives the syntax.

use nir_core::{AluOp, Freedoms, float};

use super::condition::Condition;

/// The most nodes in a pattern.
pub const MAX_NODES: usize = 16;

/// A number whose size the place where it stands decides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Float(f64),
    /// It is cut to size, so -1 is all ones.
    Integer(i64),
    Boolean(bool),
}

impl Literal {
    /// Its bits, if it can have this size.
    pub fn at(self, bits: u8) -> Option<u64> {
        match self {
            Self::Float(value) => (bits >= 16).then(|| float::encode(value, bits)),
            Self::Integer(value) => Some(value as u64 & float::mask(bits)),
            Self::Boolean(value) => (bits == 1).then_some(value.into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `operands` are the indices of its operands' nodes.
    Operation {
        op: AluOp,
        operands: [u8; 3],
        used_once: bool,
    },
    /// A variable, where the pattern first names it.
    Variable {
        is_constant: bool,
    },
    /// A variable that the pattern has named at the node with this index.
    Known(u8),
    Literal(Literal),
}

/// What a rule says about the bit size of a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Free,
    Bits(u8),
    /// That of the pattern's node with this index.
    Like(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub kind: Kind,
    pub size: Size,
}

/// Both trees list their nodes with each operation before its operands.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: &'static str,
    /// All but the name, as written.
    pub text: &'static str,
    pub pattern: Vec<Node>,
    pub replacement: Vec<Node>,
    /// Each with the pattern's nodes that it is about.
    pub conditions: Vec<(Condition, [u8; 2])>,
    /// The freedoms that every matched operation must have.
    pub needs: Freedoms,
    /// The replacement may let a subnormal through that the pattern would flush. On a GPU that
    /// flushes, it therefore needs [`Freedoms::REWRITE`].
    pub skips_flush: bool,
    /// It takes `frsq` for the reciprocal of `fsqrt`. On a GPU that has another method for it, it
    /// therefore needs [`Freedoms::REWRITE`].
    pub makes_root: bool,
}

impl Rule {
    pub fn root(&self) -> AluOp {
        match self.pattern[0].kind {
            Kind::Operation { op, .. } => op,
            _ => unreachable!("the parser takes only an operation as a pattern"),
        }
    }
}
