//! What a search finds.

use nir_core::{Position, Stage};
use serde::Serialize;
use shader_test::Test;

use crate::plan::Plan;
use crate::{Evaluation, Kind, Origin, Rule, Sighting};

/// A line of the user's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Line {
    /// The name of its file.
    pub file: String,
    /// Its number there, or 0 if the shader has no lines.
    #[serde(rename = "line")]
    pub number: u32,
    /// Its text.
    #[serde(rename = "source")]
    pub text: String,
}

impl Line {
    /// Whether it has a comment that accepts hazards of a kind.
    pub fn accepts(&self, kind: Kind) -> bool {
        crate::accept::accepts(&self.text, kind)
    }
}

/// Tells the user's code from generated code, and gives its lines.
pub trait Lines {
    /// The line that a position in a stage's IR means, if the user wrote it.
    fn find(&self, stage: Stage, position: Position) -> Option<Line>;
}

/// For a test whose shaders include no files.
impl Lines for Test {
    fn find(&self, stage: Stage, position: Position) -> Option<Line> {
        let mut shaders = self.shaders().iter().filter(|own| own.stage == stage);
        let source = &shaders.nth(position.file.into())?.source;
        let index = position.line.checked_sub(source.first_line)?;
        Some(Line {
            file: source.name.clone(),
            number: position.line,
            text: source.text.lines().nth(index as usize)?.to_owned(),
        })
    }
}

/// Two conforming behaviours that were both executed, and how their results differ.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Witness {
    /// Each as words that can follow a value, such as `as written` or `with fusion`.
    pub behaviours: [String; 2],
    /// The largest difference. It is `None` if one of the two has a loop that does not end.
    #[serde(flatten)]
    pub sighting: Option<Sighting>,
    /// On how many other lines the behaviours differ too, since this one alone shows nothing.
    pub other_lines: usize,
}

impl Witness {
    /// The witness of two named GPUs.
    pub fn of_gpus(names: [&str; 2], sighting: Option<Sighting>) -> Self {
        Self {
            behaviours: names.map(|name| format!("on {name}")),
            sighting,
            other_lines: 0,
        }
    }
}

/// A line at which a result depends on the GPU.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hazard {
    /// What it depends on.
    pub kind: Kind,
    /// The line.
    #[serde(flatten)]
    pub line: Line,
    /// The stage that the line belongs to.
    pub stage: Stage,
    /// The rule that gives the GPU latitude.
    pub rule: Rule,
    /// What the rule says.
    pub statement: &'static str,
    /// Where it is written.
    pub section: &'static str,
    /// What usually helps.
    pub usual_fix: &'static str,
    /// In a capture, the draw at which it begins.
    #[serde(flatten)]
    pub origin: Option<Origin>,
    /// The operation, with its operands.
    pub evaluation: Option<Evaluation>,
    /// In a race, the other access.
    pub rival: Option<Line>,
    /// The proof.
    pub witness: Witness,
    /// It shows only while one of the other hazards is there.
    pub follows: bool,
    /// The mean difference over the output, from 0 to 1, by which hazards are ranked.
    pub score: f64,
    #[serde(skip)]
    pub(crate) plans: Option<[Plan; 2]>,
}

impl Hazard {
    /// A hazard that was found by other means than a search.
    pub fn new(rule: Rule, stage: Stage, line: Line, witness: Witness) -> Self {
        let share = |seen: &Sighting| seen.difference * seen.count as f64 / seen.total as f64;
        Self {
            kind: rule.kind(),
            line,
            stage,
            rule,
            statement: rule.statement(),
            section: rule.section(),
            usual_fix: rule.usual_fix(),
            origin: None,
            evaluation: None,
            rival: None,
            score: witness.sighting.as_ref().map_or(0.0, share),
            witness,
            follows: false,
            plans: None,
        }
    }
}

/// What a [`Fix`](crate::Fix) has left of a hazard.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Remainder {
    /// The largest difference that its rule still makes, as in [`Sighting::difference`].
    pub difference: f64,
    /// That is still a hazard.
    pub is_visible: bool,
}

/// The result of a search.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// Causes before their consequences, and otherwise the most visible first.
    pub hazards: Vec<Hazard>,
    /// Those that a comment on their line accepts.
    pub accepted: Vec<Hazard>,
    /// The search stopped at its limit, so there may be more.
    pub is_cut: bool,
}
