//! On one GPU: how far results are from their exact values, and what has moved them.

use std::collections::BTreeMap;
use std::sync::Arc;

use driver::{Options, Program, names};
use nir_core::Stage;
use nir_float_check::{Ideal, Output, Run, Sample};
use serde::Serialize;
use sim_capture::{Outcome, Picture, Status, Workload};
use sim_runtime::{LANES, lanes};

use crate::chain::{Chain, Probe};
use crate::events::events;
use crate::hybrid::WRITTEN;
use crate::place::Pixels;
use crate::scan::{Census, Leaders, Rationing, Reading, pairs, trace};
use crate::value::Gap;
use crate::watch::{Counterpart, Unit, Visitor, watch};
use crate::{Cause, Event, Place, Selection, Value};

/// The most results of one stage that are followed.
const MAX_FINDINGS: usize = 4;

/// A rounding whose effect is less than this share of the largest one's is not listed.
const MINOR_ROUNDING: f64 = 0.1;

/// One result, and how it came about.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Which it is.
    #[serde(flatten)]
    pub place: Place,
    /// The invocation's inputs and uniforms, by name.
    pub inputs: BTreeMap<String, String>,
    /// What the source gives without rounding, to the precision of a double.
    pub exact: String,
    /// What it gives with each operation rounded as IEEE 754 says.
    pub written: Value,
    /// What the GPU gives.
    pub result: Value,
    /// How far the written value is from the float nearest to the exact one; `None` if one is NaN.
    pub written_ulp: Option<u64>,
    /// Likewise for the result.
    pub ulp: Option<u64>,
    /// What has moved it, the worst first.
    pub causes: Vec<Cause>,
    /// Where numbers have left the range of their type.
    pub events: Vec<Event>,
}

/// What [`explain`] has found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Explanation {
    /// How the test itself has ended.
    pub outcome: Outcome,
    /// Those of the last stage first, and within a stage the worst first.
    pub findings: Vec<Finding>,
    /// How many invocations were searched, and how many ran. A long test is sampled.
    pub coverage: [u64; 2],
    /// What was drawn, neither clamped nor rounded.
    pub picture: Option<Picture>,
    /// The error of each pixel that was searched: absolute up to 1, and relative above.
    pub errors: BTreeMap<[u32; 2], f64>,
    /// The program, with each stage's history.
    pub program: Option<Arc<Program>>,
}

/// What both runs need to read a unit.
#[derive(Clone)]
struct Reader {
    selection: Selection,
    written: Counterpart,
}

impl Reader {
    /// The selected results, each exact and as computed, and the former with more digits.
    fn read(&self, unit: &Unit, sample: &Sample) -> Option<(Vec<(Reading, f64)>, Run)> {
        let (history, stage, mut ideal) = (unit.history(), unit.stage.stage(), Ideal::default());
        let run = Run::new(history.last(), &history.context.target, sample).ok()?;
        let source = self.written.original(unit).unwrap_or(&history.original);
        let exact = trace(sample, source, &WRITTEN, &mut ideal)?;
        let (namer, pixels) = (unit.namer(), Pixels::of(unit.original()));
        let is_selected = |output, lane| match self.selection {
            Selection::Worst => true,
            Selection::Pixel(pixel) => pixels.at(unit.waves, lane) == Some(pixel),
            Selection::Word { binding, offset } => namer.word(output) == Some([binding, offset]),
        };
        let all = pairs([&exact, &run.outcome])
            .filter(|&(output, written, _)| is_selected(output, written.lane));
        let readings = all.map(|(output, written, bits)| {
            let word = exact
                .outputs
                .get(&output)
                .map(|exact| exact.word)
                .unwrap_or_default();
            let scalar = namer.scalar(output, written.size, ideal.is_float(word));
            let values = bits.map(|bits| Value { scalar, bits });
            let mut reading = Reading::new(stage, output, written, values);
            if !values[1].number().is_finite() {
                reading.gap = reading.gap.max(Gap::NOT_FINITE);
            }
            let precise = if ideal.is_float(word) {
                ideal.value(word, written.size)
            } else {
                values[0].number()
            };
            (reading, precise)
        });
        Some((readings.collect(), run))
    }
}

struct Search {
    reader: Reader,
    rationing: Rationing,
    /// By their distance from the exact value, and from the value as written.
    leaders: [Leaders; 2],
    searched: u64,
    errors: BTreeMap<[u32; 2], f64>,
}

impl Visitor for Search {
    fn visit(&mut self, unit: Unit) {
        let pixels = Pixels::of(unit.original());
        let is_wanted = match self.reader.selection {
            Selection::Worst => self.rationing.admits(&unit),
            Selection::Pixel(pixel) => {
                lanes(unit.waves[0].active).any(|lane| pixels.at(unit.waves, lane) == Some(pixel))
            }
            Selection::Word { binding, offset } => {
                self.changes(&unit, [binding, offset]) || self.rationing.admits(&unit)
            }
        };
        if !is_wanted {
            return;
        }
        let sample = unit.sample();
        let Some((readings, run)) = self.reader.read(&unit, &sample) else {
            return;
        };
        self.rationing.charge(&unit, &sample, &run.outcome);
        self.searched += unit.invocations();
        let stage = unit.stage.stage();
        let source = self
            .reader
            .written
            .original(&unit)
            .unwrap_or(unit.original());
        let as_written = Run::new(source, &WRITTEN, &sample)
            .map(|run| run.outcome)
            .unwrap_or_default();
        for (reading, _) in readings {
            let Reading {
                output,
                values: [_, result],
                ..
            } = reading;
            if let Some(&written) = as_written.outputs.get(&output) {
                let before = Value {
                    bits: written.word.bits,
                    ..result
                };
                self.leaders[1].offer(
                    &unit,
                    Reading::new(stage, output, written, [before, result]),
                );
            }
            self.leaders[0].offer(&unit, reading);
            if let Some(pixel) = pixels.at(unit.waves, reading.written.lane) {
                let error = self.errors.entry(pixel).or_default();
                *error = error.max(reading.gap.0);
            }
        }
    }
}

impl Search {
    /// Whether a unit gives a word of a buffer other bits than it has.
    fn changes(&self, unit: &Unit, [binding, offset]: [u32; 2]) -> bool {
        let namer = unit.namer();
        let mut slots = 0..unit.bindings.storage_buffers.len() as u32;
        let slot = slots
            .find(|&slot| namer.word(Output::Storage { slot, offset }) == Some([binding, offset]));
        slot.is_some_and(|slot| {
            let load = || {
                unit.bindings
                    .buffer(nir_core::Space::Storage, slot)
                    .load(offset, 32)
            };
            unit.sample().run(unit.stage.engine(), |_| load()) != Ok(load())
        })
    }
}

struct Study {
    reader: Reader,
    /// Each with its unit's number.
    targets: Vec<(u64, Reading)>,
    /// For each target.
    findings: Vec<Vec<Finding>>,
}

impl Visitor for Study {
    fn visit(&mut self, unit: Unit) {
        for index in (0..self.targets.len()).filter(|&index| self.targets[index].0 == unit.number) {
            let target = self.targets[index].1;
            let sample = unit.sample_around(target.written.lane);
            let (mut readings, _) = self
                .reader
                .read(&unit, &sample)
                .expect("it has been read before");
            // A pixel is shown with its other channels.
            let is_pixel = unit.stage.stage() == Stage::Fragment
                && matches!(target.output, Output::Word { .. });
            readings.retain(|(reading, _)| {
                reading.output == target.output
                    || (is_pixel
                        && reading.written.lane == target.written.lane
                        && (reading.gap > Gap::NONE || self.reader.selection != Selection::Worst))
            });
            readings.sort_by_key(|(reading, _)| std::cmp::Reverse(reading.gap));
            let follow = |&(reading, exact): &(Reading, f64)| {
                follow(&self.reader, &unit, &sample, reading, exact)
            };
            self.findings[index] = readings.iter().take(MAX_FINDINGS).map(follow).collect();
        }
    }
}

fn follow(reader: &Reader, unit: &Unit, sample: &Sample, reading: Reading, exact: f64) -> Finding {
    let (
        Reading {
            output,
            written,
            values: [nearest, result],
            ..
        },
        stage,
    ) = (reading, unit.stage);
    let probe = Probe {
        sample,
        output,
        scalar: result.scalar,
    };
    let chain = Chain::new(probe, stage, reader.written.original(unit));
    let mut causes = chain.moves();
    if !result.is_same(nearest) {
        let mut roundings = chain.roundings(nearest);
        roundings.retain(|rounding| {
            causes
                .iter()
                .all(|cause| cause.position != rounding.position)
        });
        let largest = roundings
            .first()
            .map_or(0.0, |first| first.from.gap(first.to, 0.0).0);
        causes.extend(
            roundings
                .into_iter()
                .filter(|own| own.from.gap(own.to, 0.0).0 >= largest * MINOR_ROUNDING),
        );
    }
    causes.sort_by_key(Cause::rank);
    let has_flush = causes
        .iter()
        .any(|cause| cause.culprit == crate::Culprit::Flush);
    let (wave, as_written) = (&unit.waves[written.lane / LANES], chain.as_written());
    Finding {
        place: unit.namer().place(output, &written, unit.waves),
        inputs: names::inputs(unit.original(), wave, written.lane % LANES, unit.bindings)
            .into_iter()
            .collect(),
        exact: if result.scalar.base == nir_core::Base::Float {
            format!("{exact:?}")
        } else {
            nearest.to_string()
        },
        written: as_written,
        result,
        written_ulp: nearest.ulp(as_written),
        ulp: nearest.ulp(result),
        events: events(probe, chain.history, has_flush),
        causes,
    }
}

/// Of each stage, the results that are furthest from their exact values, and those that the
/// compiler and the GPU have moved most. If all are right, one of the last stage.
fn choose(leaders: &[Leaders; 2]) -> Vec<(u64, Reading)> {
    let mut targets: Vec<(u64, Reading)> = Vec::new();
    for &stage in Stage::ALL.iter().rev() {
        let count = if stage == Stage::Compute {
            MAX_FINDINGS
        } else {
            1
        };
        for (unit, reading) in leaders
            .iter()
            .flat_map(|own| own.of(stage).into_iter().take(count))
        {
            let is_known = |(other_unit, other): &(u64, Reading)| {
                let is_same_pixel =
                    stage == Stage::Fragment && other.written.lane == reading.written.lane;
                *other_unit == unit && (other.output == reading.output || is_same_pixel)
            };
            if targets.is_empty() || (reading.gap > Gap::NONE && !targets.iter().any(is_known)) {
                targets.push((unit, reading));
            }
        }
    }
    targets
}

/// Runs a test, and follows the selected results. An error is why the test could not run, or has
/// no such result. With `only`, just the draw or dispatch with that index is looked at.
pub fn explain(
    test: &dyn Workload,
    options: &Options,
    selection: &Selection,
    only: Option<usize>,
) -> Result<Explanation, Outcome> {
    let (report, census) = watch(test, options, only, Census::default())?;
    let reader = Reader {
        selection: selection.clone(),
        written: Counterpart::written(test, options),
    };
    let search = Search {
        reader: reader.clone(),
        rationing: Rationing::new(census),
        leaders: Default::default(),
        searched: 0,
        errors: BTreeMap::new(),
    };
    let (_, search) = watch(test, options, only, search)?;
    let targets = choose(&search.leaders);
    if targets.is_empty() {
        let message = match selection {
            Selection::Worst => {
                "no shader of the test writes a result that can be followed".to_owned()
            }
            Selection::Pixel([x, y]) => format!("no fragment shader runs for pixel {x},{y}"),
            Selection::Word { binding, offset } => {
                format!("no shader writes a value at byte {offset} of buffer {binding}")
            }
        };
        return Err(Outcome {
            status: Status::Error,
            message,
        });
    }
    let findings = vec![Vec::new(); targets.len()];
    let (_, study) = watch(
        test,
        options,
        only,
        Study {
            reader,
            targets,
            findings,
        },
    )?;
    Ok(Explanation {
        outcome: report.outcome,
        findings: study.findings.concat(),
        coverage: [search.searched, census.invocations.iter().sum()],
        picture: report.picture,
        errors: search.errors,
        program: report.program,
    })
}
