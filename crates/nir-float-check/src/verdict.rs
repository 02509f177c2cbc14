//! What a comparison of two versions comes to.

use std::fmt;

use nir_core::{Position, float};
use nir_interp::Output;

use crate::Finding;
use crate::pair::Pair;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No bit has changed.
    Identical,
    /// Bits have changed as the language allows.
    Permitted,
    /// Bits have changed, and the method cannot tell whether they may.
    Inconclusive,
    /// The compiler is wrong.
    Miscompile,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Identical => "identical",
            Self::Permitted => "permitted",
            Self::Inconclusive => "inconclusive",
            Self::Miscompile => "miscompile",
        })
    }
}

/// One result, before and after a change.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// Which result it is.
    pub output: Output,
    /// Its bits before.
    pub before: u64,
    /// Its bits after.
    pub after: u64,
    /// Its size in bits.
    pub size: u8,
    /// The lane that wrote it.
    pub lane: usize,
    /// Where in the source it was written.
    pub position: Position,
    /// The second version has not written it.
    pub is_unwritten: bool,
}

/// The worst that a change has done to any result.
#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    /// The verdict.
    pub verdict: Verdict,
    /// Why.
    pub reason: &'static str,
    /// A result that has earned it.
    pub witness: Option<Difference>,
    /// The operations that were run again to bound the error.
    pub work: u64,
    /// From 0 to 1: the share of the permitted error by which a result changes even without rounding.
    /// It is 0 for a rewrite that is an identity of the real numbers.
    pub drift: f64,
}

impl Judgement {
    pub(crate) const IDENTICAL: Self =
        Self::without_witness(Verdict::Identical, "no bit has changed");

    /// A verdict that no single result has earned.
    pub const fn without_witness(verdict: Verdict, reason: &'static str) -> Self {
        Self {
            verdict,
            reason,
            witness: None,
            work: 0,
            drift: 0.0,
        }
    }

    pub(crate) fn consider(&mut self, finding: Finding, pair: &Pair) {
        let (verdict, reason) = finding.verdict();
        self.raise((verdict, reason), pair);
    }

    pub(crate) fn raise(&mut self, (verdict, reason): (Verdict, &'static str), pair: &Pair) {
        if verdict > self.verdict {
            (self.verdict, self.reason) = (verdict, reason);
            self.witness = Some(pair.difference());
        }
    }
}

/// A float's place in the row of all floats of its size. Differences of these are in ULP.
pub fn ordinal(bits: u64, size: u8) -> i128 {
    let magnitude = i128::from(bits & !float::sign_bit(size));
    if bits & float::sign_bit(size) == 0 {
        magnitude
    } else {
        -magnitude
    }
}
