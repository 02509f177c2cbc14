//! What has moved a result.

use std::cmp::Reverse;

use driver::Origin;
use nir_core::{Position, Stage};
use nir_float_check::Verdict;
use serde::Serialize;

use crate::Value;
use crate::bisect::Step;

/// One decision of the compiler, or one trait of the GPU, at one place in the source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// A pass's name, the path of a profile's field such as `functions.sin`, or `rounding`,
    /// `mediump`, `flush_subnormals`, `backend` or `jit`.
    pub pass: &'static str,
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
    pub pass: &'static str,
    pub choice: Option<&'static str>,
    pub reason: &'static str,
}

impl Kind {
    pub const fn new(pass: &'static str, reason: &'static str) -> Self {
        Self {
            pass,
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
            pass: kind.pass,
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
        let key = |own: &Self| (own.pass, own.choice, own.stage, own.position);
        key(self) == key(other)
    }

    /// Sorts the worst first: a miscompile, or else the largest change. Rounding, which the source
    /// itself asks for, comes after all that the compiler and the GPU have done.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_wrong = self.verdict == Verdict::Miscompile;
        Reverse((
            is_wrong,
            self.pass != "rounding",
            self.from.gap(self.to, 0.0),
        ))
    }
}
