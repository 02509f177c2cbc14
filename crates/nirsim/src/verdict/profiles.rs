//! The hazards that a difference between two GPU profiles proves.

use blame::{Cause, Culprit};
use driver::{Options, Stage};
use hazard::{Findings, Hazard, Kind, Line, Lines, Rule, Study, Witness};

use super::Question;
use crate::comparison::Comparison;
use crate::subject::Subject;

/// The most lines that are named.
const MAX_LINES: usize = 3;

/// The first GPU, and then the same with each other one's texture unit.
pub fn samplers(gpus: &[Options]) -> Vec<Options> {
    let mut all = vec![gpus[0].clone()];
    for own in gpus.iter().map(|gpu| &gpu.profile) {
        if all
            .iter()
            .all(|known| known.profile.target.sampling != own.target.sampling)
        {
            let mut gpu = gpus[0].clone();
            (gpu.profile.name, gpu.profile.target.sampling) =
                (own.name.clone(), own.target.sampling);
            all.push(gpu);
        }
    }
    all
}

/// The pairs of profiles whose difference can decide a verdict.
pub fn pairs(question: &Question) -> Vec<[Options; 2]> {
    let with_later =
        |all: &[Options]| Vec::from_iter(all[1..].iter().map(|own| [all[0].clone(), own.clone()]));
    let gpus = question.gpus;
    match question.names_gpus {
        true => (0..gpus.len())
            .flat_map(|first| with_later(&gpus[first..]))
            .collect(),
        false => [with_later(&samplers(gpus)), with_later(gpus)].concat(),
    }
}

/// The hazards other than permitted error that lie where the GPUs differ. One pixel is enough for
/// these, where permitted error needs more than an edge.
pub fn undefined_causes(study: &Study, comparison: &Comparison) -> Findings {
    let Some(rivals) = &comparison.rivals else {
        return Findings::default();
    };
    let mut found = study.search(&|rule| rule.kind() != Kind::Precision);
    let marks = comparison.pictures(study).map(|pictures| pictures.marks);
    let is_there = |hazard: &Hazard| {
        let seen = hazard.witness.sighting.as_ref();
        let overlaps = study
            .pictures(hazard)
            .zip(marks.as_ref())
            .is_none_or(|(own, marks)| {
                own.marks
                    .iter()
                    .any(|pixel| marks.binary_search(pixel).is_ok())
            });
        seen.is_some_and(|seen| seen.output == rivals.sighting.output) && overlaps
    };
    found.hazards.retain(is_there);
    found.accepted.retain(is_there);
    found
}

fn is_sampling(cause: &Cause) -> bool {
    matches!(cause.culprit, Culprit::Field(path) if path.starts_with("sampling."))
}

/// One for each line that has a cause, or one without a line if no cause was found. If a search has
/// found the arithmetic harmless, a cause in sampling outweighs the others.
pub fn hazards(subject: &Subject, comparison: &Comparison, was_searched: bool) -> Vec<Hazard> {
    let rivals = comparison.rivals.as_ref();
    let groups = rivals.map_or([0, 1], |rivals| rivals.groups);
    let names = groups.map(|group| comparison.groups[group].gpus[0].as_str());
    let witness = Witness::of_gpus(names, rivals.map(|rivals| rivals.sighting.clone()));
    let mut lines = Vec::<((Stage, Line), Rule)>::new();
    let only_sampling = was_searched && comparison.causes.iter().any(is_sampling);
    for cause in comparison
        .causes
        .iter()
        .filter(|own| !only_sampling || is_sampling(own))
    {
        let stage = comparison
            .witness(cause)
            .and_then(|own| Stage::from_name(&own.place.stage));
        let line = stage.and_then(|stage| Some((stage, subject.find(stage, cause.position())?)));
        let rule = match is_sampling(cause) {
            true => Rule::Sampling,
            false => Rule::Profile,
        };
        let is_new = |line: &(Stage, Line)| lines.iter().all(|(known, _)| known != line);
        lines.extend(line.filter(is_new).map(|line| (line, rule)));
    }
    lines.truncate(MAX_LINES);
    if lines.is_empty() {
        let has = |stage: &&Stage| subject.trials[0].workload.has_stage(**stage);
        let last = Stage::ALL.iter().rfind(has).copied();
        let line = Line {
            file: subject.files[0].name.clone(),
            ..Line::default()
        };
        lines.push(((last.unwrap_or(Stage::Fragment), line), Rule::Profile));
    }
    let hazard = |((stage, line), rule)| {
        let mut hazard = Hazard::new(rule, stage, line, witness.clone());
        hazard.origin.clone_from(&comparison.origin);
        hazard
    };
    lines.into_iter().map(hazard).collect()
}
