//! What has moved a result.

use std::cmp::Reverse;
use std::fmt;

use driver::Origin;
use nir_core::{Position, Stage};
use nir_float_check::Verdict;
use serde::Serialize;

use crate::Value;
use crate::bisect::Step;

/// What kind of thing has moved a result. It is shown and stored as its [name](Self::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum Culprit {
    /// An operation that the source asks for.
    Rounding,
    /// The GPU's 16-bit `mediump`.
    Mediump,
    /// The GPU's flushing of subnormal numbers.
    Flush,
    /// The two roundings of an `fma` on a GPU that has none.
    SplitFma,
    /// The GPU's division.
    Division,
    /// The form in which a `mix` is computed.
    Mix,
    /// A method of the GPU, by the path of its field in the profile, such as `functions.sin`.
    Field(&'static str),
    /// Any other pass, by its name.
    Pass(&'static str),
    /// A fault in code generation.
    Backend,
    /// A fault in the JIT.
    Jit,
}

impl Culprit {
    /// A pass that carries out a trait of the GPU is that trait.
    pub fn of_pass(name: &'static str) -> Self {
        let mut traits = [Self::SplitFma, Self::Division, Self::Mix].into_iter();
        (traits.find(|own| own.name() == name)).unwrap_or(Self::Pass(name))
    }

    /// The name of its pass or field, if it has one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rounding => "rounding",
            Self::Mediump => "mediump",
            Self::Flush => "flush_subnormals",
            Self::SplitFma => "split_ffma",
            Self::Division => "lower_fdiv",
            Self::Mix => "lower_flrp",
            Self::Field(name) | Self::Pass(name) => name,
            Self::Backend => "backend",
            Self::Jit => "jit",
        }
    }
}

impl From<Culprit> for &'static str {
    fn from(culprit: Culprit) -> Self {
        culprit.name()
    }
}

impl fmt::Display for Culprit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One decision of the compiler, or one trait of the GPU, at one place in the source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// What has done it.
    #[serde(rename = "pass")]
    pub culprit: Culprit,
    /// The form or the rule that the pass chose.
    pub choice: Option<&'static str>,
    /// Why it came about.
    pub reason: &'static str,
    /// In the file as given, or 0 if the shader has no lines.
    pub line: u32,
    /// In that line.
    pub column: u16,
    /// Whether the language allows it.
    pub verdict: Verdict,
    /// The GPU that it happens on.
    pub gpu: String,
    /// If it is a field of a profile that models a real GPU: where the field's value comes from.
    pub origin: Option<Origin>,
    /// The result without it.
    pub from: Value,
    /// The result with it.
    pub to: Value,
    /// How far apart those are; `None` if one is NaN.
    pub ulp: Option<u64>,
    /// The stage whose files its position counts in.
    #[serde(skip)]
    pub stage: Stage,
    #[serde(skip)]
    pub(crate) position: Position,
}

/// What a cause is, apart from its effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kind {
    pub culprit: Culprit,
    pub choice: Option<&'static str>,
    pub reason: &'static str,
}

impl Kind {
    pub const fn new(culprit: Culprit, reason: &'static str) -> Self {
        Self {
            culprit,
            choice: None,
            reason,
        }
    }
}

impl Cause {
    pub(crate) fn new(
        kind: Kind,
        position: Position,
        Step { from, to, .. }: Step,
        stage: &driver::CompiledStage,
    ) -> Self {
        Self {
            culprit: kind.culprit,
            choice: kind.choice,
            reason: kind.reason,
            line: position.line,
            column: position.column,
            verdict: Verdict::Permitted,
            gpu: stage.profile().name.clone(),
            stage: stage.stage(),
            origin: None,
            from,
            to,
            ulp: from.ulp(to),
            position,
        }
    }

    /// Where in the source it is.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Whether both are the same decision at the same place, whatever their effect.
    pub fn is_like(&self, other: &Self) -> bool {
        let key = |own: &Self| (own.culprit, own.choice, own.stage, own.position);
        key(self) == key(other)
    }

    /// Sorts the worst first: a miscompile, or else the largest change. Rounding, which the source
    /// itself asks for, comes after all that the compiler and the GPU have done.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_wrong = self.verdict == Verdict::Miscompile;
        Reverse((
            is_wrong,
            self.culprit != Culprit::Rounding,
            self.from.gap(self.to, 0.0),
        ))
    }
}
