//! One test on several GPU profiles.

use blame::{Advice, Cause, Difference, Distance, Results};
use driver::Options;
use hazard::{Origin, Pictures, Sighting, Study};
use rayon::prelude::*;
use shader_test::{Outcome, Workload};

use crate::prose;
use crate::record::Attempt;
use crate::subject::Subject;
use crate::verdict::Question;

/// GPUs that give the same bits.
pub struct Group {
    pub gpus: Vec<String>,
    /// The index of the first of them.
    first: usize,
    summary: Results,
    /// Its results. They have no outputs if no report will need those.
    pub results: Results,
    /// From the first group.
    pub distance: Distance,
}

/// The two groups whose results differ most visibly.
pub struct Rivals {
    pub groups: [usize; 2],
    pub sighting: Sighting,
    /// It is more than the few pixels that flip on an edge.
    is_wide: bool,
}

pub struct Comparison {
    pub groups: Vec<Group>,
    pub rivals: Option<Rivals>,
    is_exact: bool,
    /// The fields outside the shaders in which the groups' profiles differ.
    pub fixed_function: Vec<&'static str>,
    /// The rest is empty until [`Comparison::explain`] has run.
    pub differences: Vec<Difference>,
    /// The worst first.
    pub causes: Vec<Cause>,
    pub advice: Option<Advice>,
    /// In a capture, the draw at which the rivals part.
    pub origin: Option<Origin>,
}

impl Rivals {
    fn new(pair: [usize; 2], groups: &[Group], study: &Study) -> Option<Self> {
        let results = pair.map(|group| &groups[group].results);
        let sighting = study.sighting(results, false)?;
        let wide = study.sighting(results, true);
        Some(Self {
            groups: pair,
            is_wide: wide.is_some(),
            sighting: wide.unwrap_or(sighting),
        })
    }

    /// Of equals, the earlier groups come first.
    fn rank(&self) -> impl Ord + use<> {
        (
            self.is_wide,
            self.sighting.count,
            std::cmp::Reverse(self.groups),
        )
    }
}

/// Runs each GPU. Named ones are all compared with each other, and the built-in ones with the first.
fn groups(
    test: &dyn Workload,
    question: &Question,
    study: &Study,
) -> Attempt<(Vec<Group>, Option<Rivals>)> {
    let (mut groups, mut rivals) = (Vec::<Group>::new(), None::<Rivals>);
    let run = |gpu: &Options| {
        let mut options = gpu.clone();
        options.keep_history = question.wants_pictures;
        Results::run(test, &options, question.tolerance.is_exact())
    };
    let batches = question.gpus.chunks(study.runs_at_once());
    let all = batches.flat_map(|gpus| gpus.par_iter().map(run).collect::<Vec<_>>());
    for (index, (gpu, results)) in question.gpus.iter().zip(all).enumerate() {
        let name = gpu.profile.name.clone();
        let results = results.map_err(|outcome| Outcome {
            message: format!("{}\n(on {name})", outcome.message),
            ..outcome
        })?;
        let (summary, new) = (results.summary(), groups.len());
        if let Some(group) = groups.iter_mut().find(|own| own.summary.is_same(&summary)) {
            group.gpus.push(name);
            continue;
        }
        groups.push(Group {
            gpus: vec![name],
            first: index,
            summary,
            distance: (groups.first().map_or(&results, |first| &first.results)).distance(&results),
            results,
        });
        let firsts = 0..if question.names_gpus { new } else { new.min(1) };
        let found = firsts.filter_map(|first| Rivals::new([first, new], &groups, study));
        rivals = found.chain(rivals).max_by_key(Rivals::rank);
        if new > 0 && !question.names_gpus && !question.wants_pictures {
            groups[new].results.outputs = Vec::new();
        }
    }
    Ok((groups, rivals))
}

fn fixed_function(groups: &[Group], question: &Question) -> Vec<&'static str> {
    let of = |group: &Group| question.gpus[group.first].profile.target.choices();
    let all: Vec<_> = groups.iter().map(of).collect();
    let is_outside = |path: &str| path.starts_with("raster.") || path == "sampling.mipmaps";
    let differing = (all[0].iter())
        .filter(|own| is_outside(own.path) && !all.iter().all(|others| others.contains(own)));
    differing.map(|own| own.path).collect()
}

impl Comparison {
    pub fn new(test: &dyn Workload, question: &Question, study: &Study) -> Attempt<Self> {
        let (groups, rivals) = groups(test, question, study)?;
        Ok(Self {
            fixed_function: fixed_function(&groups, question),
            groups,
            rivals,
            is_exact: question.tolerance.is_exact(),
            differences: Vec::new(),
            causes: Vec::new(),
            advice: None,
            origin: None,
        })
    }

    /// Whether the GPUs differ by more than the tolerance.
    pub fn differs(&self) -> bool {
        let is_wide = self.rivals.as_ref().is_some_and(|rivals| rivals.is_wide);
        is_wide || (self.is_exact && self.groups.len() > 1)
    }

    /// Finds the causes and the advice: between the first group and each other one if the GPUs are
    /// named or any bit counts, and otherwise between the rivals.
    pub fn explain(&mut self, subject: &Subject, trial: usize, question: &Question) -> Attempt<()> {
        let is_pair = subject.replay().is_some() || (!question.names_gpus && !self.is_exact);
        let chosen: Vec<usize> = match &self.rivals {
            Some(rivals) if is_pair => rivals.groups.to_vec(),
            _ => (0..self.groups.len()).collect(),
        };
        let gpu = |&group: &usize| question.gpus[self.groups[group].first].clone();
        let gpus: Vec<Options> = chosen.iter().map(gpu).collect();
        if let Some((replay, rivals)) = subject.replay().zip(self.rivals.as_ref()) {
            let pair = || [gpus[0].clone(), gpus[1].clone()];
            self.origin = Origin::find(replay, &pair, &[], Some(&rivals.sighting));
        }
        let (workload, only): (&dyn Workload, _) = match &self.origin {
            Some(origin) => (&origin.replay, Some(origin.index)),
            // A difference that has reached no output has no cause to name.
            None if subject.replay().is_some() => return Ok(()),
            None => (&*subject.trials[trial].workload, None),
        };
        for other in &gpus[1..] {
            (self.differences).extend(blame::differences(workload, [&gpus[0], other], only)?);
        }
        for difference in &mut self.differences {
            let causes = difference.causes.iter_mut().map(|cause| &mut cause.line);
            subject.renumber(causes.chain([&mut difference.place.line]));
        }
        self.causes = prose::worst_first(self.differences.iter().flat_map(|own| &own.causes));
        let worst = (self.causes.first()).and_then(|own| subject.locate(own.stage, own.position()));
        let file = worst.filter(|_| only.is_some()).map_or(0, |line| line.file);
        let rebuild = |text| {
            Some(
                subject
                    .with_text(file, text)
                    .ok()?
                    .trials
                    .swap_remove(trial)
                    .workload,
            )
        };
        if question.tries_fixes {
            self.advice = blame::advise(
                &subject.files[file],
                &rebuild,
                [&gpus, question.gpus],
                &self.causes,
            );
        }
        Ok(())
    }

    /// Those of the rivals.
    pub fn pictures(&self, study: &Study) -> Option<Pictures> {
        let rivals = self.rivals.as_ref()?;
        study.pictures_of(
            rivals.groups.map(|group| &self.groups[group].results),
            &rivals.sighting,
        )
    }

    pub fn gpu_count(&self) -> usize {
        self.groups.iter().map(|group| group.gpus.len()).sum()
    }

    /// Where a cause does its worst.
    pub fn witness(&self, cause: &Cause) -> Option<&Difference> {
        let is_it =
            |own: &Cause| own.is_like(cause) && (own.from, own.to) == (cause.from, cause.to);
        self.differences
            .iter()
            .find(|difference| difference.causes.iter().any(is_it))
    }

    /// The GPUs on which a cause has been seen at work.
    pub fn gpus_with(&self, cause: &Cause) -> Vec<&str> {
        let all = self
            .differences
            .iter()
            .flat_map(|difference| &difference.causes);
        let has_it = |group: &&Group| {
            all.clone()
                .any(|own| own.is_like(cause) && own.gpu == group.gpus[0])
        };
        self.groups
            .iter()
            .filter(has_it)
            .map(|group| group.gpus[0].as_str())
            .collect()
    }
}
