//! Whether a subject looks the same on every GPU, or on the named ones.

mod fixes;
mod profiles;
mod progress;
pub mod sarif;
pub mod text;

use driver::{Options, Stage};
use hazard::{Hazard, Kind, Line, Lines, Pictures, Study, Survey, Tolerance};
use nir_core::Position;
use serde::Serialize;

use crate::comparison::Comparison;
use crate::record::Attempt;
use crate::subject::{Subject, Trial};
pub use fixes::Tried;
use progress::Counted;
pub use progress::Progress;

/// Fixes are tried for this many hazards, the worst first.
const MAX_FIXED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Portable,
    Hazard,
    Inconclusive,
}

/// What `diff` is asked.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub gpus: &'a [Options],
    /// The user has named the GPUs, so no others count.
    pub names_gpus: bool,
    pub tolerance: Tolerance,
    /// The report shows what the passes did on the built-in GPUs.
    pub wants_causes: bool,
    pub wants_pictures: bool,
    pub tries_fixes: bool,
    pub progress: Option<&'a Progress>,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub hazard: Hazard,
    /// The point of a `--uniform` range at which it shows.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub inputs: String,
    pub tried: Option<Tried>,
    #[serde(skip)]
    pub pictures: Option<Pictures>,
}

pub struct Answer {
    pub findings: Vec<Finding>,
    pub accepted: Vec<Hazard>,
    /// Why no hazard would not mean portable.
    pub doubts: Vec<String>,
    /// There may be more hazards.
    pub is_cut: bool,
    /// How often the test ran on GPUs that were made for the search.
    pub runs: usize,
    /// Of the first trial in which the GPUs differ visibly, or else of the first.
    pub comparison: Comparison,
}

impl Lines for Subject {
    fn find(&self, stage: Stage, position: Position) -> Option<Line> {
        self.locate(stage, position).map(|line| Line {
            file: self.files[line.file].name.clone(),
            number: line.number,
            text: line.text.to_owned(),
        })
    }
}

fn key(hazard: &Hazard) -> (&Line, Kind) {
    (&hazard.line, hazard.kind)
}

impl<'a> Question<'a> {
    /// The GPUs as a verdict compares them. Unless they are named, all get the same rasteriser:
    /// coverage and blending are not the shader's doing, and the search varies interpolation itself.
    pub fn compared(gpus: &[Options], are_named: bool) -> Vec<Options> {
        let mut gpus = gpus.to_vec();
        for gpu in gpus.iter_mut().filter(|_| !are_named) {
            gpu.profile.target.raster = Default::default();
        }
        gpus
    }

    /// A question for the verdict alone.
    pub fn new(gpus: &'a [Options], names_gpus: bool) -> Self {
        Self {
            gpus,
            names_gpus,
            tolerance: Tolerance::default(),
            wants_causes: false,
            wants_pictures: false,
            tries_fixes: false,
            progress: None,
        }
    }

    fn study<'s>(&self, subject: &'s Subject, trial: &'s Trial) -> Attempt<Study<'s>> {
        Ok(Study::new(
            &*trial.workload,
            subject,
            &self.gpus[0],
            self.tolerance,
        )?)
    }

    fn answer_trial(&self, subject: &Subject, index: usize, known: &[Finding]) -> Attempt<Answer> {
        let trial = &subject.trials[index];
        let workload = Counted(&*trial.workload, self.progress);
        let study = Study::new(&workload, subject, &self.gpus[0], self.tolerance)?;
        let mut comparison = Comparison::new(&workload, self, &study)?;
        let mut found = match self.names_gpus {
            true => profiles::undefined_causes(&study, &comparison),
            false => study.search(&|_| true),
        };
        // The profiles are a second opinion: a difference that the search has missed still counts.
        let is_decisive = self.names_gpus || found.hazards.is_empty();
        let samplers = profiles::samplers(self.gpus);
        let mut asked = *self;
        if is_decisive && !self.names_gpus && !found.accepted.is_empty() {
            // Accepted noise differs with any arithmetic, and would hide what the texture units do.
            asked.gpus = &samplers;
            comparison = Comparison::new(&workload, &asked, &study)?;
        }
        let wants_causes = self.wants_causes && subject.replay().is_none();
        if self.names_gpus || (comparison.differs() && (is_decisive || wants_causes)) {
            comparison.explain(subject, index, &asked)?;
        }
        if is_decisive && comparison.differs() {
            let hazards = profiles::hazards(subject, &comparison, !self.names_gpus).into_iter();
            let (accepted, others): (Vec<_>, Vec<_>) =
                hazards.partition(|own| own.line.accepts(own.kind));
            found.accepted.extend(accepted);
            found.hazards.extend(others);
        }
        let is_new = |hazard: &Hazard| known.iter().all(|own| key(&own.hazard) != key(hazard));
        let finding = |(rank, hazard): (usize, Hazard)| Finding {
            inputs: trial.label.clone(),
            tried: (self.tries_fixes && known.len() + rank < MAX_FIXED)
                .then(|| fixes::try_all(self, (subject, index), &study, &hazard))
                .flatten(),
            pictures: (self.wants_pictures)
                .then(|| {
                    study
                        .pictures(&hazard)
                        .or_else(|| comparison.pictures(&study))
                })
                .flatten(),
            hazard,
        };
        let findings = found.hazards.into_iter().filter(is_new).enumerate();
        let findings = findings.map(finding).collect();
        let mut doubts = study.doubts();
        if study.discards_all() && !subject.invented.is_empty() {
            doubts.push("with the invented inputs, every fragment is discarded".to_owned());
        }
        Ok(Answer {
            findings,
            accepted: found.accepted,
            doubts,
            is_cut: found.is_cut,
            runs: study.runs(),
            comparison,
        })
    }

    /// Of a capture, only the commands that reach an output run, and of a long one only those that
    /// reach the outputs in which a survey has seen GPUs differ.
    pub fn answer(&self, subject: &Subject) -> Attempt<Answer> {
        let Some(whole) = subject.replay() else {
            return self.answer_trials(subject);
        };
        let replay = whole
            .reaching(whole.reads())
            .map_err(shader_test::Outcome::from)?;
        let mut answer = if Survey::is_needed(&replay) {
            let (pairs, first) = (profiles::pairs(self), &self.gpus[0]);
            let survey = Survey::new(
                &replay,
                subject,
                (&pairs, !self.names_gpus),
                first,
                self.tolerance,
            )?;
            let mut answer = self.answer_trials(&subject.with_replay(survey.focus))?;
            answer.doubts = survey.doubts;
            (answer.is_cut, answer.runs) = (
                answer.is_cut || survey.leaves_out,
                answer.runs + survey.runs,
            );
            answer
        } else {
            self.answer_trials(&subject.with_replay(replay))?
        };
        answer.doubts.extend(subject.doubts.iter().cloned());
        Ok(answer)
    }

    /// A range is in doubt only if each of its points is.
    fn answer_trials(&self, subject: &Subject) -> Attempt<Answer> {
        let mut answer = self.answer_trial(subject, 0, &[])?;
        for index in 1..subject.trials.len() {
            let mut own = self.answer_trial(subject, index, &answer.findings)?;
            answer.findings.append(&mut own.findings);
            own.accepted
                .retain(|own| answer.accepted.iter().all(|known| key(known) != key(own)));
            answer.accepted.append(&mut own.accepted);
            if own.doubts.is_empty() {
                answer.doubts.clear();
            }
            (answer.is_cut, answer.runs) = (answer.is_cut || own.is_cut, answer.runs + own.runs);
            if own.comparison.differs() && !answer.comparison.differs() {
                answer.comparison = own.comparison;
            }
        }
        if subject.trials.len() > 1 {
            let rank = |own: &Finding| (!own.hazard.follows, own.hazard.score);
            (answer.findings)
                .sort_by(|a, b| rank(b).partial_cmp(&rank(a)).expect("no score is NaN"));
        }
        Ok(answer)
    }
}

impl Answer {
    pub fn verdict(&self) -> Verdict {
        match (self.findings.is_empty(), self.doubts.is_empty()) {
            (false, _) => Verdict::Hazard,
            (true, false) => Verdict::Inconclusive,
            (true, true) => Verdict::Portable,
        }
    }
}
