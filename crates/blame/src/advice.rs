//! Tries one qualifier on one variable at a time, to see whether the GPUs then agree.

use std::sync::Arc;

use driver::outline::{Declared, Role};
use driver::{Options, Source};
use serde::Serialize;
use sim_capture::Workload;

use crate::declarations::{self, Declaration, PRECISE_EXTENSIONS};
use crate::{Cause, Culprit, Results};

/// The most variables that are tried.
const MAX_VARIABLES: usize = 10;

/// A change that makes no more GPUs agree must cut their largest difference to this share of it.
const HELPFUL_SHARE: f64 = 0.5;

/// A change to one declaration, which has been tried.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// `precise`, `highp` or `precise highp`.
    pub qualifier: &'static str,
    /// The variable, or `float` for the default precision.
    pub variable: String,
    /// The line of its declaration.
    pub line: u32,
    /// That line after the change.
    pub declaration: String,
    /// The extension that the shader must enable for it.
    pub extension: Option<&'static str>,
    /// The GPUs that then give the same bits. It is a cure only if these are all.
    pub agreeing: Vec<String>,
    /// The largest difference from the first GPU, without the change and with it.
    pub differences: [f64; 2],
}

fn line_of(source: &Source, own: &Declaration) -> u32 {
    source.first_line + source.text[..own.end].matches('\n').count() as u32
}

/// The whole file with a change, and the changed line.
fn change(
    source: &Source,
    own: &Declaration,
    qualifier: &str,
    extension: Option<&str>,
) -> Option<(String, String)> {
    let mut text = source.text.clone();
    if qualifier.ends_with("highp") {
        text.replace_range(own.precision.clone()?, "highp ");
    }
    if qualifier.starts_with("precise") {
        text.insert_str(own.start, "precise ");
    }
    let index = line_of(source, own) - source.first_line;
    let line = text.lines().nth(index as usize)?.trim().to_owned();
    if let Some(extension) = extension {
        let next = declarations::after_version(&text, own.start)?;
        text.insert_str(next, &format!("#extension {extension} : require\n"));
    }
    Some((text, line))
}

/// How near to each other some GPUs' results are.
struct Agreement {
    /// The largest set that give the same bits.
    gpus: Vec<String>,
    /// From the first GPU. A NaN on one side counts as the largest float.
    difference: f64,
}

impl Agreement {
    /// `None` if the test cannot run.
    fn of(test: &dyn Workload, gpus: &[Options]) -> Option<Self> {
        let results = gpus.iter().map(|gpu| Results::new(test, gpu).ok());
        let results: Vec<Results> = results.collect::<Option<_>>()?;
        let like = |one: &Results| -> Vec<String> {
            let same = gpus
                .iter()
                .zip(&results)
                .filter(|(_, other)| one.is_same(other));
            same.map(|(gpu, _)| gpu.profile.name.clone()).collect()
        };
        let difference = |other: &Results| match results[0].distance(other) {
            distance if distance.nan > 0 => f32::MAX.into(),
            distance => distance.max_difference,
        };
        Some(Self {
            gpus: results.iter().rev().map(like).max_by_key(Vec::len)?,
            difference: results[1..].iter().map(difference).fold(0.0, f64::max),
        })
    }

    fn is_better_than(&self, other: &Self) -> bool {
        let count = self.gpus.len().cmp(&other.gpus.len());
        count.is_gt() || (count.is_eq() && self.difference < HELPFUL_SHARE * other.difference)
    }
}

/// The variables nearest after the causes come first, then the outputs.
fn candidates<'a>(
    source: &Source,
    declared: &'a [Declared],
    causes: &[Cause],
) -> Vec<Declaration<'a>> {
    let lines: Vec<&str> = source.text.lines().collect();
    let text = |cause: &Cause| lines.get(cause.line.checked_sub(source.first_line)? as usize);
    let texts = causes.iter().filter_map(text);
    let names: Vec<&str> = texts
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .collect();
    let mut all = declarations::find(source, declared);
    all.retain(|own| own.can_be_precise());
    all.sort_by_cached_key(|own| {
        let (line, worst) = (line_of(source, own), causes[0].line);
        let is_near = causes.iter().any(|cause| cause.line == line)
            || (own.name != "float" && names.contains(&own.name));
        let is_output = own.has(&["out", "varying"]) || own.role == Role::DefaultPrecision;
        (
            line != worst,
            !is_near,
            !is_output,
            line.wrapping_sub(worst),
        )
    });
    all.truncate(MAX_VARIABLES);
    all
}

/// The change to one declaration that brings the `rivals` nearest together, if any helps, and what
/// it does for `all` GPUs. `rebuild` makes the test from a text of the file.
pub fn advise(
    source: &Source,
    rebuild: &dyn Fn(String) -> Option<Arc<dyn Workload>>,
    [rivals, all]: [&[Options]; 2],
    causes: &[Cause],
) -> Option<Advice> {
    causes.first()?;
    let has_mediump = causes.iter().any(|cause| cause.culprit == Culprit::Mediump);
    let qualifiers = if has_mediump {
        &["highp", "precise highp"][..]
    } else {
        &["precise"]
    };
    let original = rebuild(source.text.clone())?;
    let (before, declared) = (Agreement::of(&*original, rivals)?, original.declarations());
    let (unchanged, mut nearest, mut best) = (before.difference, before, None);
    let candidates = candidates(source, &declared, causes);
    let changes = candidates
        .iter()
        .flat_map(|own| qualifiers.iter().map(move |&qualifier| (own, qualifier)));
    for (own, qualifier) in changes {
        let mut extensions = [None].into_iter().chain(PRECISE_EXTENSIONS.map(Some));
        let tried = extensions.find_map(|extension| {
            let (text, declaration) = change(source, own, qualifier, extension)?;
            let test = rebuild(text)?;
            let agreement = Agreement::of(&*test, rivals)?;
            let advice = Advice {
                qualifier,
                variable: own.name.to_owned(),
                line: line_of(source, own),
                declaration,
                extension,
                agreeing: Vec::new(),
                differences: [unchanged, agreement.difference],
            };
            Some((agreement, advice, test))
        });
        if let Some((agreement, advice, test)) = tried.filter(|own| own.0.is_better_than(&nearest))
        {
            (nearest, best) = (agreement, Some((advice, test)));
        }
        if nearest.gpus.len() == rivals.len() {
            break;
        }
    }
    let (advice, test) = best?;
    Some(Advice {
        agreeing: Agreement::of(&*test, all)?.gpus,
        ..advice
    })
}
