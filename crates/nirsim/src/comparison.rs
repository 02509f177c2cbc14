//! One test on several GPUs.

use blame::{Advice, Cause, Difference, Distance, Results};
use driver::Options;
use shader_test::Outcome;

use crate::prose;
use crate::record::Attempt;
use crate::subject::Subject;

/// GPUs that give the same bits.
pub struct Group {
    pub gpus: Vec<String>,
    /// Those of the first of them.
    pub results: Results,
    /// From the first group.
    pub distance: Distance,
}

pub struct Comparison {
    pub groups: Vec<Group>,
    /// Between the first group and each other one.
    pub differences: Vec<Difference>,
    /// The worst first.
    pub causes: Vec<Cause>,
    pub advice: Option<Advice>,
}

impl Comparison {
    pub fn new(subject: &Subject, gpus: &[Options]) -> Attempt<Self> {
        let test = &subject.trials[0].test;
        let (mut groups, mut differences) = (Vec::<Group>::new(), Vec::new());
        for (index, gpu) in gpus.iter().enumerate() {
            let (name, mut with_history) = (gpu.profile.name.clone(), gpu.clone());
            with_history.keep_history = true;
            let results = Results::new(test, &with_history).map_err(|outcome| match index {
                0 => outcome,
                _ => Outcome {
                    message: format!("{}\n(on {name})", outcome.message),
                    ..outcome
                },
            })?;
            if let Some(group) = groups
                .iter_mut()
                .find(|group| group.results.distance(&results).is_none())
            {
                group.gpus.push(name);
                continue;
            }
            let distance = groups
                .first()
                .map_or(&results, |first| &first.results)
                .distance(&results);
            if index > 0 {
                differences.extend(blame::differences(test, [&gpus[0], gpu])?);
            }
            groups.push(Group {
                gpus: vec![name],
                results,
                distance,
            });
        }
        let causes =
            prose::worst_first(differences.iter().flat_map(|difference| &difference.causes));
        let rebuild = |text| Some(subject.with_text(0, text).ok()?.trials.swap_remove(0).test);
        let advice = blame::advise(&subject.files[0], &rebuild, gpus, &causes);
        Ok(Self {
            groups,
            differences,
            causes,
            advice,
        })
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
