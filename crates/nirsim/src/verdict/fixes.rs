//! Tries the mechanical fixes of a hazard, and says what each did.

use hazard::{Fix, Hazard, Line, Study};
use serde::Serialize;

use super::Question;
use crate::subject::Subject;

/// A fix must cut a difference to this share of it to count as help.
const HELPFUL_SHARE: f64 = 0.75;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The verdict is then `portable`.
    Clears,
    /// This hazard is gone, and others are not.
    Removes,
    Shrinks,
    Fails,
}

#[derive(Serialize)]
pub struct Tried {
    pub change: String,
    pub lines: Vec<Line>,
    pub outcome: Outcome,
    /// The largest difference that the hazard makes without the fix, and with it.
    pub before: f64,
    pub after: f64,
    /// The other hazards have been looked for again. In a capture that would take too long.
    #[serde(skip)]
    pub is_rechecked: bool,
}

/// `None` if the changed shader does not run, or draws something else.
fn try_one(
    question: &Question,
    (subject, trial): (&Subject, usize),
    (study, hazard): (&Study, &Hazard),
    fix: Fix,
) -> Option<Tried> {
    let mut fixed = None::<Subject>;
    for (file, text) in fix.texts {
        fixed = Some(
            fixed
                .as_ref()
                .unwrap_or(subject)
                .with_text(file, text)
                .ok()?,
        );
    }
    let fixed = &fixed?;
    let own = question.study(fixed, fixed.trials.get(trial)?).ok()?;
    let rest = study.remainder(hazard, &own)?;
    let before = hazard
        .witness
        .sighting
        .as_ref()
        .map_or(1.0, |seen| seen.difference);
    let is_clear = |study: &Study| !study.has_hazard(&|_| true) && study.doubts().is_empty();
    let mut others = fixed
        .trials
        .iter()
        .enumerate()
        .filter(|&(index, _)| index != trial);
    let is_rechecked = subject.replay().is_none();
    let outcome = if rest.is_visible {
        let is_smaller = rest.difference < HELPFUL_SHARE * before;
        if is_smaller {
            Outcome::Shrinks
        } else {
            Outcome::Fails
        }
    } else if is_rechecked
        && is_clear(&own)
        && others.all(|(_, other)| question.study(fixed, other).is_ok_and(|own| is_clear(&own)))
    {
        Outcome::Clears
    } else {
        Outcome::Removes
    };
    Some(Tried {
        change: fix.change,
        lines: fix.lines,
        outcome,
        before,
        after: rest.difference,
        is_rechecked,
    })
}

/// The smallest fix that removes the hazard, or else the one that leaves least of it.
pub fn try_all(
    question: &Question,
    subject: (&Subject, usize),
    study: &Study,
    hazard: &Hazard,
) -> Option<Tried> {
    let mut best = None::<Tried>;
    let declared = subject.0.trials[subject.1].workload.declarations();
    for fix in hazard.fixes(&subject.0.files, &declared) {
        let Some(tried) = try_one(question, subject, (study, hazard), fix) else {
            continue;
        };
        if tried.outcome <= Outcome::Removes {
            return Some(tried);
        } else if best
            .as_ref()
            .is_none_or(|best| tried.after < HELPFUL_SHARE * best.after)
        {
            best = Some(tried);
        }
    }
    best
}
