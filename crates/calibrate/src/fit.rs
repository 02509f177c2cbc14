//! Chooses the value of each field of a profile that gives the recorded bits.

use std::collections::HashMap;

use driver::{Comparison, Origin, Profile};
use nir_core::{Division, FlrpFormula, Target};
use serde::Serialize;
use serde_json::{Value, json};

use crate::recording::{Entry, one_line};
use crate::{Device, Error, Output, Progress, Recording, Simulated};

/// Fields whose effects cannot be told apart, so that every combination of their values is tried.
const JOINT: &[&[&str]] = &[
    &["float32.ffma", "optimizer.fuse"],
    &["float32.native_flrp", "float32.always_precise_flrp"],
    &["float64.native_flrp", "float64.always_precise_flrp"],
    &["float16.native_flrp", "float16.always_precise_flrp"],
    &["functions.sin", "functions.steps"],
    &["functions.pow", "undefined.pow_of_negative"],
    &["raster.subpixels", "raster.interpolation"],
    &["sampling.filter", "sampling.unorm"],
];

/// A probe also depends on fields that are fitted after its own, so the fit is repeated.
const MAX_ROUNDS: usize = 4;

/// A count of results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Those that were compared: one for each channel of each pixel.
    pub results: u64,
    /// Those with the same bits.
    pub identical: u64,
}

/// What a recording says about a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "finding", rename_all = "snake_case")]
pub enum Finding {
    /// One value gives at least 99.9% of the recorded results, and no other as many.
    Fitted,
    /// Several values do. The profile has the first of them.
    Indifferent,
    /// No value does. The profile has the one that gives the most.
    Closest(Tally),
    /// The device has run no probe for it. The profile has the first value.
    Unrecorded {
        /// What the device has said.
        reason: String,
    },
}

/// A field of the fitted profile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Field {
    /// Its path.
    pub field: String,
    /// Its value.
    pub value: Value,
    /// How that came about.
    #[serde(flatten)]
    pub finding: Finding,
}

/// The fitted profile beside the device, on a shader that it was not fitted to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    /// The function or the kind of shader.
    pub name: String,
    /// It has no results if the device could not run it.
    #[serde(flatten)]
    pub tally: Tally,
}

/// A profile, with how well it fits.
#[derive(Clone, Debug)]
pub struct Fit {
    /// It is named `calibrated`.
    pub profile: Profile,
    /// Each field that there is a probe for.
    pub fields: Vec<Field>,
    /// The tests of the whole profile.
    pub checks: Vec<Check>,
}

impl Tally {
    fn of(entry: &Entry, drawn: &[u8]) -> Self {
        let output = entry.probe.output;
        let is_nan = |bytes: &[u8]| {
            bytes
                .try_into()
                .is_ok_and(|word| f32::from_le_bytes(word).is_nan())
        };
        let is_same = |(a, b): &(&[u8], &[u8])| {
            a == b || (output == Output::Floats && is_nan(a) && is_nan(b))
        };
        let [recorded, drawn] =
            [&entry.pixels, drawn].map(|all| all.chunks(output.channel_bytes()));
        Self {
            results: recorded.len() as u64,
            identical: recorded.zip(drawn).filter(is_same).count() as u64,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            results: self.results + other.results,
            identical: self.identical + other.identical,
        }
    }

    /// Whether at least 99.9% are identical.
    pub fn is_close(self) -> bool {
        self.identical * 1000 >= self.results * 999
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&Comparison::percentage(self.identical, self.results))
    }
}

/// The values that a field can have. The first wins a tie, and is mostly the default GPU's.
fn candidates(path: &str, standard: &Value) -> Vec<Value> {
    let choice = Target::IEEE
        .choices()
        .into_iter()
        .find(|choice| choice.path == path);
    let mut all: Vec<Value> = match choice {
        Some(choice) => choice.methods.into_iter().map(Value::from).collect(),
        None if path == "division" => Division::ALL.iter().map(|own| json!(own)).collect(),
        None if path.ends_with("native_flrp") => {
            FlrpFormula::ALL.iter().map(|own| json!(own)).collect()
        }
        None => vec![false.into(), true.into()],
    };
    // Nothing speaks for an ffma that has not shown itself.
    let first = if path.ends_with(".ffma") {
        &Value::Bool(false)
    } else {
        standard
    };
    all.retain(|value| value != first);
    all.insert(0, first.clone());
    all
}

/// Fields that are fitted together, with their probes.
struct Step<'a> {
    paths: Vec<&'a str>,
    /// Each combination of their values.
    options: Vec<Vec<Value>>,
    /// Indices of the recording's entries.
    entries: Vec<usize>,
}

/// In the order of the probes. A field that this release lacks is left out.
fn steps(recording: &Recording) -> Vec<Step<'_>> {
    let standard: HashMap<String, Value> = Profile::default().fields().into_iter().collect();
    let mut steps: Vec<Step> = Vec::new();
    let named = recording.entries.iter().flat_map(|entry| &entry.probe.fits);
    for path in named
        .filter(|path| standard.contains_key(*path))
        .map(String::as_str)
    {
        if steps.iter().any(|step| step.paths.contains(&path)) {
            continue;
        }
        let paths = JOINT.iter().find(|joint| joint.contains(&path));
        let paths = paths.map_or(vec![path], |joint| joint.to_vec());
        let options = paths.iter().fold(vec![Vec::new()], |earlier, &path| {
            let values = candidates(path, &standard[path]);
            let extended = |start: Vec<Value>| {
                values
                    .iter()
                    .map(move |value| [&start[..], std::slice::from_ref(value)].concat())
            };
            earlier.into_iter().flat_map(extended).collect()
        });
        let informs = |&index: &usize| {
            (recording.entries[index].probe.fits.iter()).any(|own| paths.contains(&&**own))
        };
        let entries = (0..recording.entries.len()).filter(informs).collect();
        steps.push(Step {
            paths,
            options,
            entries,
        });
    }
    steps
}

fn compare(entry: &Entry, profile: &Profile) -> Result<Tally, Error> {
    if entry.refusal.is_some() {
        return Ok(Tally::default());
    }
    let drawn = Simulated(profile.clone()).draw(&entry.probe);
    let unsupported =
        |reason: String| Error::Unsupported(one_line(&entry.probe.name), one_line(&reason));
    Ok(Tally::of(entry, &drawn.map_err(unsupported)?))
}

impl Step<'_> {
    /// Gives the profile the best option.
    fn fit(&self, recording: &Recording, profile: &mut Profile) -> Result<Vec<Field>, Error> {
        let entries = || self.entries.iter().map(|&index| &recording.entries[index]);
        let mut tried = Vec::new();
        for option in &self.options {
            let variant =
                self.paths
                    .iter()
                    .zip(option)
                    .fold(profile.clone(), |profile, (path, value)| {
                        profile
                            .with_field(path, value.clone())
                            .expect("the field can have the value")
                    });
            let tally = entries().try_fold(Tally::default(), |sum, entry| {
                Ok(sum.plus(compare(entry, &variant)?))
            })?;
            tried.push((option, variant, tally));
        }
        let most = tried.iter().map(|(_, _, tally)| tally.identical).max();
        tried.retain(|(_, _, tally)| Some(tally.identical) == most);
        let (best, variant, tally) = &tried[0];
        *profile = variant.clone();
        let field = |(index, path): (usize, &&str)| Field {
            field: (*path).to_owned(),
            value: best[index].clone(),
            finding: match entries().find_map(|entry| entry.refusal.as_deref()) {
                Some(reason) if tally.results == 0 => Finding::Unrecorded {
                    reason: one_line(reason),
                },
                _ if !tally.is_close() => Finding::Closest(*tally),
                _ if tried.iter().any(|(other, ..)| other[index] != best[index]) => {
                    Finding::Indifferent
                }
                _ => Finding::Fitted,
            },
        };
        Ok(self.paths.iter().enumerate().map(field).collect())
    }
}

/// Fits a profile to the probes that name fields, and tests it on the others.
pub fn fit(recording: &Recording, progress: Progress) -> Result<Fit, Error> {
    if recording
        .entries
        .iter()
        .all(|entry| entry.refusal.is_some())
    {
        let reason = recording
            .entries
            .first()
            .and_then(|entry| entry.refusal.as_deref());
        return Err(Error::Empty(one_line(
            reason.unwrap_or("the recording has none"),
        )));
    }
    let (steps, mut profile, mut fields) = (steps(recording), Profile::default(), Vec::new());
    for round in 0..MAX_ROUNDS {
        let before = profile.clone();
        fields.clear();
        for (index, step) in steps.iter().enumerate() {
            progress(
                round * steps.len() + index,
                (round + 1).max(2) * steps.len(),
            );
            fields.extend(step.fit(recording, &mut profile)?);
        }
        if profile == before {
            break;
        }
    }

    let mut checks = Vec::new();
    for entry in recording
        .entries
        .iter()
        .filter(|entry| entry.probe.fits.is_empty())
    {
        checks.push(Check {
            name: one_line(&entry.probe.name),
            tally: compare(entry, &profile)?,
        });
    }
    let Tally { results, identical } = checks
        .iter()
        .fold(Tally::default(), |sum, check| sum.plus(check.tally));
    let device = one_line(&recording.device);
    (profile.name, profile.description) = ("calibrated".to_owned(), format!("fitted to {device}"));
    profile.evidence.compared = (results > 0).then_some(Comparison {
        device,
        results,
        identical,
    });
    for field in fields
        .iter()
        .filter(|field| field.finding == Finding::Fitted)
    {
        profile
            .evidence
            .sources
            .insert(field.field.clone(), Origin::Recorded);
    }
    Ok(Fit {
        profile,
        fields,
        checks,
    })
}
