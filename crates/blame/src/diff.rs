//! Between two GPUs: the results that differ most, and why.

use driver::{CompiledStage, Options};
use nir_core::Stage;
use nir_float_check::{Ideal, Output, Run, Sample};
use serde::Serialize;
use sim_capture::{Outcome, Workload};
use sim_runtime::lanes;

use crate::chain::{Chain, Probe};
use crate::hybrid::WRITTEN;
use crate::scan::{Census, Leaders, Rationing, Reading, pairs, trace};
use crate::value::Gap;
use crate::watch::{Counterpart, Unit, Visitor, history, watch};
use crate::{Cause, Place, Value};

/// The most results of one stage that are followed.
const MAX_DIFFERENCES: usize = 6;

/// A result on which two GPUs disagree, given the same inputs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Which it is.
    #[serde(flatten)]
    pub place: Place,
    /// The two GPUs.
    pub gpus: [String; 2],
    /// What each gives.
    pub values: [Value; 2],
    /// How far apart those are; `None` if one is NaN.
    pub ulp: Option<u64>,
    /// What one GPU does to it and the other does not, the worst first.
    #[serde(skip)]
    pub causes: Vec<Cause>,
}

/// The output words that the code of either GPU leaves out.
fn unread(stages: [&CompiledStage; 2]) -> Vec<u16> {
    let histories = stages.into_iter().map(history);
    histories
        .flat_map(|history| history.context.unread_outputs.clone())
        .collect()
}

/// Whether the machine code of two stages gives any other bit. That is far cheaper than a trace.
fn engines_disagree(stages: [&CompiledStage; 2], sample: &Sample) -> bool {
    let [first, second] = stages.map(|stage| {
        sample.run(stage.engine(), |waves| {
            let mut words = Vec::new();
            for wave in waves {
                let rows = (0..)
                    .zip(&wave.outputs)
                    .filter(|(word, _)| !sample.unread_outputs.contains(word));
                words.extend(rows.flat_map(|(_, row)| {
                    lanes(wave.active & !wave.helpers).map(|lane| u64::from(row.0[lane]))
                }));
                words.push(wave.helpers);
            }
            (words, sample.memory())
        })
    });
    first != second
}

/// The second GPU's stages run on the inputs that those of the first are given.
struct Search {
    other: Counterpart,
    /// `None` while the units that differ are only counted.
    rationing: Option<Rationing>,
    census: Census,
    leaders: Leaders,
}

impl Visitor for Search {
    fn visit(&mut self, unit: Unit) {
        let Some(other) = self.other.stage(&unit) else {
            return;
        };
        let (stages, unread) = ([unit.stage, other], unread([unit.stage, other]));
        let mut sample = unit.sample();
        sample.unread_outputs = &unread;
        if !engines_disagree(stages, &sample) {
            return;
        }
        self.census.visit(unit);
        let Some(rationing) = &mut self.rationing else {
            return;
        };
        if !rationing.admits(&unit) {
            return;
        }
        let [Ok(first), Ok(second)] =
            stages.map(|stage| Run::new(stage.ir(), &history(stage).context.target, &sample))
        else {
            return;
        };
        rationing.charge(&unit, &sample, &first.outcome);
        let namer = unit.namer();
        for (output, written, bits) in
            pairs([&first.outcome, &second.outcome]).filter(|pair| pair.2[0] != pair.2[1])
        {
            let scalar = namer.scalar(output, written.size, false);
            let reading = Reading::new(
                other.stage(),
                output,
                written,
                bits.map(|bits| Value { scalar, bits }),
            );
            if reading.gap > Gap::NONE {
                self.leaders.offer(&unit, reading);
            }
        }
    }
}

struct Study {
    other: Counterpart,
    /// The program as written, for each GPU whose `mediump` makes its own another one.
    written: [Counterpart; 2],
    targets: Vec<(u64, Reading)>,
    differences: Vec<Option<Difference>>,
}

impl Visitor for Study {
    fn visit(&mut self, unit: Unit) {
        for index in (0..self.targets.len()).filter(|&index| self.targets[index].0 == unit.number) {
            self.differences[index] = self.follow(&unit, self.targets[index].1);
        }
    }
}

impl Study {
    fn follow(
        &self,
        unit: &Unit,
        Reading {
            output, written, ..
        }: Reading,
    ) -> Option<Difference> {
        let stages = [unit.stage, self.other.stage(unit)?];
        let (unread, mut sample) = (unread(stages), unit.sample_around(written.lane));
        sample.unread_outputs = &unread;
        let namer = unit.namer();
        let scalar = namer.scalar(
            output,
            written.size,
            is_computed_as_float(unit, &sample, output),
        );
        let probe = Probe {
            sample: &sample,
            output,
            scalar,
        };
        let chains =
            [0, 1].map(|side| Chain::new(probe, stages[side], self.written[side].original(unit)));
        let values = chains.each_ref().map(Chain::result);
        if values[0].is_same(values[1]) {
            return None;
        }
        let (mut own, mut shared) = (Vec::new(), Vec::new());
        for side in [0, 1] {
            for cause in chains[side].moves() {
                let is_shared =
                    chains[1 - side].shares(&cause, &chains[side].history.context.target);
                if is_shared { &mut shared } else { &mut own }.push(cause);
            }
        }
        // The same rewrite can have another effect on each GPU.
        let mut causes = if own.is_empty() { shared } else { own };
        causes.sort_by_key(Cause::rank);
        Some(Difference {
            place: namer.place(output, &written, unit.waves),
            gpus: stages.map(|stage| stage.profile().name.clone()),
            values,
            ulp: values[0].ulp(values[1]),
            causes,
        })
    }
}

fn is_computed_as_float(unit: &Unit, sample: &Sample, output: Output) -> bool {
    let mut ideal = Ideal::default();
    let outcome = trace(sample, unit.original(), &WRITTEN, &mut ideal).unwrap_or_default();
    (outcome.outputs.get(&output)).is_some_and(|written| ideal.is_float(written.word))
}

/// The results on which two GPUs are furthest apart: those of the last stage first, and within a
/// stage the worst first. An error is why the test could not run. With `only`, just the
/// draw or dispatch with that index is looked at.
pub fn differences(
    test: &dyn Workload,
    gpus: [&Options; 2],
    only: Option<usize>,
) -> Result<Vec<Difference>, Outcome> {
    let other = Counterpart::new(test, gpus[1])?;
    let search = |rationing| {
        let (other, census, leaders) = (other.clone(), Census::default(), Leaders::default());
        watch(
            test,
            gpus[0],
            only,
            Search {
                other,
                rationing,
                census,
                leaders,
            },
        )
        .map(|(_, search)| search)
    };
    let leaders = search(Some(Rationing::new(search(None)?.census)))?.leaders;
    let worst = |stage| leaders.of(stage).into_iter().take(MAX_DIFFERENCES);
    let targets: Vec<_> = Stage::ALL.iter().rev().copied().flat_map(worst).collect();
    let study = Study {
        other,
        written: gpus.map(|options| Counterpart::written(test, options)),
        differences: vec![None; targets.len()],
        targets,
    };
    let (_, study) = watch(test, gpus[0], only, study)?;
    Ok(study.differences.into_iter().flatten().collect())
}
