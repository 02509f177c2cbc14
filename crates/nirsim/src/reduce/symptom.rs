//! What must stay wrong with a test while it shrinks.

use std::fmt;

use blame::{Cause, Results};
use driver::{Compiler, Options};
use hazard::{Rule, Study};
use shader_test::{Outcome, RunOptions, Status};

use super::Candidate;
use crate::prose;
use crate::record::{Attempt, Record};

/// An edit can make a loop endless, so candidates get the least of these step budgets that the
/// test itself gets by with.
const STEP_BUDGETS: [u64; 2] = [1 << 10, 1 << 16];

/// A window with a longer side than this makes the search for a symptom slow.
const LARGE_WINDOW: u32 = 256;

/// The GPUs to look on. Unless the user has named them, a hazard on any GPU counts too.
#[derive(Clone, Copy)]
pub struct Gpus<'a> {
    pub all: &'a [Options],
    pub are_named: bool,
}

pub struct Symptom {
    kind: Kind,
    /// The GPU that it shows on, or the two that disagree.
    gpus: Vec<Options>,
    /// The numbers that it must keep showing with.
    pinned: Option<Vec<String>>,
    /// The test reads an unwritten value already.
    may_read_unwritten: bool,
}

enum Kind {
    /// The validator or the float check blames a stage of the compiler, in these words.
    Fault(String),
    /// A probe fails, and holds without the optional passes.
    Optimized,
    /// Two GPUs give other bits, for this cause if one is known.
    Difference(Option<Cause>),
    /// The first of these rules has a hazard, and the others are those that may have one too.
    Hazard(Vec<Rule>),
}

fn run(test: &Candidate, options: &Options) -> Outcome {
    test.workload()
        .run(&Compiler::new(options.clone()), &RunOptions::default())
        .outcome
}

/// The words that name the guilty stage, without the place, which moves as the test shrinks.
fn fault(test: &Candidate, gpu: &Options) -> Option<String> {
    let mut checking = gpu.clone();
    checking.validate = true;
    checking.observer = Some(std::sync::Arc::new(driver::FloatCheck::default()));
    let report = test
        .workload()
        .run(&Compiler::new(checking), &RunOptions::default());
    let message = report.outcome.message.trim_start_matches("error: ");
    let is_fault = report.program.is_none() || message.starts_with("miscompile in ");
    let words = message
        .split([':', '\n'])
        .next()?
        .split(" at line ")
        .next()?
        .split(" of the ")
        .next()?;
    (report.outcome.status == Status::Fail && is_fault).then(|| words.to_owned())
}

fn needs_optimizer_to_fail(test: &Candidate, gpu: &Options) -> bool {
    let mut plain = gpu.clone();
    plain.skip_pass("all").is_ok()
        && run(test, gpu).status == Status::Fail
        && run(test, &plain).status == Status::Pass
}

/// The causes of the difference between two GPUs, the worst first; `None` if they agree.
fn causes(test: &Candidate, gpus: &[Options]) -> Option<Vec<Cause>> {
    let distance = Results::new(test.workload(), &gpus[0])
        .ok()?
        .distance(&Results::new(test.workload(), &gpus[1]).ok()?);
    let differences = (!distance.is_none())
        .then(|| blame::differences(test.workload(), [&gpus[0], &gpus[1]], None).ok())??;
    Some(prose::worst_first(
        differences.iter().flat_map(|difference| &difference.causes),
    ))
}

fn study<'a>(test: &'a Candidate, options: &Options) -> Option<Study<'a>> {
    Study::new(test.workload(), test, options, Default::default()).ok()
}

fn reads_unwritten(test: &Candidate, options: &Options) -> bool {
    let is_unwritten = |rule: Rule| rule.kind() == hazard::Kind::Uninitialized;
    study(test, options).is_some_and(|study| study.has_hazard(&is_unwritten))
}

/// The edits make variables that are never written, which must not take the hazard's place.
fn keeps_hazard(test: &Candidate, options: &Options, rules: &[Rule]) -> bool {
    let is_new = |rule: Rule| rule.kind() != hazard::Kind::Precision && !rules.contains(&rule);
    study(test, options).is_some_and(|study| {
        study.has_hazard(&|rule| rule == rules[0]) && !study.has_hazard(&is_new)
    })
}

impl Symptom {
    /// The symptom of a test, and a text that shows it. A large window is first tried smaller.
    pub fn find_quickly(test: &Candidate, text: &str, gpus: Gpus) -> Attempt<(Self, String)> {
        let is_large = super::layout::with_smaller_window(text, LARGE_WINDOW).is_some();
        let small = super::layout::with_smaller_window(text, 64).filter(|_| is_large);
        let found = small.and_then(|small| {
            let symptom = Self::find(&Candidate::parse("candidate", &small).ok()?, gpus).ok()?;
            // A probe may fail in a smaller window for no other reason.
            (!matches!(symptom.kind, Kind::Optimized)).then_some((symptom, small))
        });
        found.map_or_else(|| Ok((Self::find(test, gpus)?, text.to_owned())), Ok)
    }

    /// The gravest that a test shows on these GPUs.
    pub fn find(
        test: &Candidate,
        Gpus {
            all: gpus,
            are_named,
        }: Gpus,
    ) -> Attempt<Self> {
        let outcome = run(test, &gpus[0]);
        if matches!(outcome.status, Status::Error | Status::Skip) {
            return Err(outcome.into());
        }
        let alone = |kind, gpu: &Options| Self {
            kind,
            gpus: vec![gpu.clone()],
            pinned: None,
            may_read_unwritten: false,
        };
        let faults = gpus
            .iter()
            .find_map(|gpu| Some(alone(Kind::Fault(fault(test, gpu)?), gpu)));
        let hazard = || {
            let hazards = study(test, gpus.first().filter(|_| !are_named)?)?
                .search(&|_| true)
                .hazards;
            let rules: Vec<Rule> = hazards.iter().map(|hazard| hazard.rule).collect();
            (!rules.is_empty()).then(|| alone(Kind::Hazard(rules), &gpus[0]))
        };
        let difference = || {
            let pairs = gpus[1..]
                .iter()
                .map(|other| vec![gpus[0].clone(), other.clone()]);
            let found =
                pairs.filter_map(|gpus| Some((causes(test, &gpus)?.into_iter().next(), gpus)));
            let (cause, gpus) = found
                .min_by_key(|(cause, _)| (cause.is_none(), cause.as_ref().map(Cause::rank)))?;
            Some(Self {
                kind: Kind::Difference(cause),
                gpus,
                pinned: None,
                may_read_unwritten: false,
            })
        };
        let optimized = || {
            Some(alone(
                Kind::Optimized,
                gpus.iter().find(|gpu| needs_optimizer_to_fail(test, gpu))?,
            ))
        };
        let message = "there is nothing to reduce: the compiler is at no fault, and no two of these GPUs disagree";
        let mut symptom = faults
            .or_else(hazard)
            .or_else(difference)
            .or_else(optimized)
            .ok_or_else(|| Record::new(Status::Error, message))?;
        for gpu in &mut symptom.gpus {
            (gpu.jobs, gpu.observer, gpu.print_passes) = (1, None, false);
            let suffices = |&budget: &u64| {
                let mut tight = gpu.clone();
                tight.step_budget = budget;
                budget < gpu.step_budget && run(test, &tight).status != Status::Error
            };
            gpu.step_budget = STEP_BUDGETS
                .into_iter()
                .find(suffices)
                .unwrap_or(gpu.step_budget);
        }
        symptom.may_read_unwritten = reads_unwritten(test, &symptom.gpus[0]);
        Ok(symptom)
    }

    /// The operands of the hazard's operation, or else the two results that differ.
    fn numbers(&self, test: &Candidate) -> Option<Vec<String>> {
        let values = match &self.kind {
            Kind::Hazard(rules) => {
                let found = study(test, &self.gpus[0])?.search(&|rule| rule == rules[0]);
                let hazard = found.hazards.into_iter().next()?;
                match hazard.evaluation.filter(|own| !own.operands.is_empty()) {
                    Some(evaluation) => return Some(evaluation.operands),
                    None => hazard.witness.sighting?.values,
                }
            }
            Kind::Difference(_) => causes(test, &self.gpus)?
                .first()
                .map(|own| [own.from, own.to])?,
            Kind::Fault(_) | Kind::Optimized => return None,
        };
        Some(values.iter().map(ToString::to_string).collect())
    }

    /// Binds it to the numbers of a test, so that no edit puts others in the place of real inputs.
    pub fn pin(&mut self, test: &Candidate) {
        self.pinned = self.numbers(test);
    }

    pub fn persists(&self, text: &str) -> bool {
        Candidate::parse("candidate", text).is_ok_and(|test| {
            self.shows_in(&test)
                && (self.pinned.is_none() || self.numbers(&test) == self.pinned)
                && !self.adds_unwritten_read(&test)
        })
    }

    /// A report that reads an unwritten variable would be dismissed as the shader's own fault.
    fn adds_unwritten_read(&self, test: &Candidate) -> bool {
        // `keeps_hazard` has looked for that already.
        let is_known = self.may_read_unwritten || matches!(self.kind, Kind::Hazard(_));
        !is_known && reads_unwritten(test, &self.gpus[0])
    }

    fn shows_in(&self, test: &Candidate) -> bool {
        match &self.kind {
            Kind::Fault(words) => fault(test, &self.gpus[0]).as_ref() == Some(words),
            Kind::Optimized => needs_optimizer_to_fail(test, &self.gpus[0]),
            Kind::Hazard(rules) => keeps_hazard(test, &self.gpus[0], rules),
            Kind::Difference(wanted) => causes(test, &self.gpus).is_some_and(|causes| {
                let is_wanted =
                    |wanted: &Cause| causes.iter().any(|cause| cause.culprit == wanted.culprit);
                wanted.as_ref().is_none_or(is_wanted)
            }),
        }
    }

    /// The test with a first line that says how to see the symptom.
    pub fn finish(&self, text: &str) -> String {
        let command = match self.kind {
            Kind::Fault(_) => "run --validate --check-floats",
            Kind::Optimized => "run",
            Kind::Difference(_) => "diff --tolerance 0",
            Kind::Hazard(_) => return Candidate::file("nirsim diff", text),
        };
        let gpus: Vec<String> = self
            .gpus
            .iter()
            .map(|gpu| format!("--gpu {}", gpu.profile.name.escape_debug()))
            .collect();
        Candidate::file(&format!("nirsim {command} {}", gpus.join(" ")), text)
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gpus: Vec<&str> = self
            .gpus
            .iter()
            .map(|gpu| gpu.profile.name.as_str())
            .collect();
        match &self.kind {
            Kind::Fault(words) => write!(f, "{words} on {}", gpus[0]),
            Kind::Optimized => write!(f, "a probe fails on {} only with the optimizer", gpus[0]),
            Kind::Hazard(rules) => write!(f, "a hazard of the rule {}", rules[0]),
            Kind::Difference(None) => write!(f, "{} differ", gpus.join(" and ")),
            Kind::Difference(Some(cause)) => {
                write!(f, "{} differ by {}", gpus.join(" and "), cause.culprit)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its probe fails only where the product is fused.
    fn test_with(declaration: &str) -> String {
        format!(
            "[require]\nGLSL >= 4.30\n[compute shader]\nlayout(local_size_x = 1) in;\n\
             buffer B {{ float r, other; }};\nuniform float x, y;\n\
             void main() {{\n{declaration}\nother = z;\nr = x * x - y;\n}}\n\
             [test]\nssbo 0 8\nuniform float x 4097\nuniform float y 16785408\n\
             compute 1 1 1\nprobe ssbo float 0 0 == 0\n"
        )
    }

    #[test]
    fn an_edit_may_keep_a_read_of_an_unwritten_variable_but_not_add_one() {
        let [written, unwritten] = ["float z = 0.0;", "float z;"].map(test_with);
        let parse = |text: &str| Candidate::parse("test", text).unwrap();
        let gpus = Gpus {
            all: &[Options::default()],
            are_named: true,
        };
        let symptom = |text| Symptom::find(&parse(text), gpus).ok().unwrap();
        let clean = symptom(&written);
        assert!(clean.persists(&written));
        assert!(clean.shows_in(&parse(&unwritten)));
        assert!(!clean.persists(&unwritten));
        assert!(symptom(&unwritten).persists(&unwritten));
    }
}
