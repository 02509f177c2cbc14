//! Finds the outputs of a long capture that are worth a [`Study`].
//!
//! A study keeps all the outputs of several runs, and so needs few of them. A survey keeps none: it
//! runs each pair of GPUs side by side through the whole capture, and notes where they differ.

use std::sync::mpsc;
use std::thread;

use driver::{Compiler, Options};
use sim_capture::{Outcome, Output, Read, Replay, RunOptions};

use crate::gpu::Gpu;
use crate::visible::Viewer;
use crate::{Lines, Study, Tolerance};

/// A study takes at most so many reads, and beyond the first, so many bytes.
const MAX_READS: usize = 12;
const MAX_BYTES: usize = 24 << 20;

/// So many GPUs run beside the one that they are compared with.
const RIVALS_AT_ONCE: usize = 3;

/// What a survey has found.
#[non_exhaustive]
pub struct Survey {
    /// The reads in which GPUs differ most, first and last, and the commands that reach them.
    pub focus: Replay,
    /// GPUs differ visibly in other reads too.
    pub leaves_out: bool,
    /// Why finding no hazard would not mean that there is none.
    pub doubts: Vec<String>,
    /// How many times the capture has run on GPUs that were made for the search.
    pub runs: usize,
}

/// A GPU that is compared with another, and where it has differed visibly.
struct Rival {
    options: Options,
    ignores_edges: bool,
    /// Its hazards are accepted, so they are the last to get room in the focus.
    is_accepted: bool,
    worst: Option<(f64, Read)>,
    ends: Option<[Read; 2]>,
    /// In how many outputs.
    count: usize,
}

impl Rival {
    fn new(options: Options, ignores_edges: bool, is_accepted: bool) -> Self {
        Self {
            options,
            ignores_edges,
            is_accepted,
            worst: None,
            ends: None,
            count: 0,
        }
    }

    fn compare(&mut self, viewer: &Viewer, outputs: [&Output; 2]) {
        let effect = viewer.look_at(outputs, 0, self.ignores_edges);
        if let Some(read) = outputs[0].read.filter(|_| effect.is_visible()) {
            if self.worst.is_none_or(|(score, _)| effect.score > score) {
                self.worst = Some((effect.score, read));
            }
            self.count += usize::from(self.ends.is_none_or(|[_, last]| last != read));
            self.ends = Some([self.ends.map_or(read, |[first, _]| first), read]);
        }
    }
}

/// Runs a GPU and its rivals, each on a thread, none more than an output ahead. It gives the
/// messages of those that could not finish.
fn race(replay: &Replay, viewer: &Viewer, base: &Options, rivals: &mut [Rival]) -> Vec<String> {
    thread::scope(|scope| {
        let start = |options: &Options| {
            let ((sender, receiver), mut options) = (mpsc::sync_channel(0), options.clone());
            options.jobs = 1;
            let run = move || {
                let (compiler, sink) = (Compiler::new(options), &mut |own| _ = sender.send(own));
                replay.stream(
                    ([&compiler; 2], &|_| false),
                    &RunOptions::default(),
                    Some(sink),
                )
            };
            (receiver, scope.spawn(run))
        };
        let gpus = [base]
            .into_iter()
            .chain(rivals.iter().map(|own| &own.options));
        let (receivers, threads): (Vec<_>, Vec<_>) = gpus.map(start).unzip();
        for output in &receivers[0] {
            for (rival, receiver) in rivals.iter_mut().zip(&receivers[1..]) {
                (receiver.recv().iter()).for_each(|own| rival.compare(viewer, [&output, own]));
            }
        }
        drop(receivers);
        let results = threads.into_iter().map(|own| own.join());
        let results =
            results.map(|own| own.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        results.filter_map(|own| Some(own.err()?.message)).collect()
    })
}

/// The first of some reads that a study has room for, in the order of the capture.
fn within_room(wanted: impl Iterator<Item = Read>) -> Vec<Read> {
    let (mut reads, mut bytes) = (Vec::<Read>::new(), 0);
    for read in wanted {
        let fits = reads.len() < MAX_READS && bytes + read.bytes <= MAX_BYTES;
        if reads.is_empty() || (fits && !reads.contains(&read)) {
            bytes += read.bytes;
            reads.push(read);
        }
    }
    reads.sort_by_key(|read| read.entry);
    reads
}

impl Survey {
    /// Whether a replay has more outputs than a study takes.
    pub fn is_needed(replay: &Replay) -> bool {
        within_room(replay.reads().iter().copied()).len() < replay.reads().len()
    }

    /// Compares pairs of profiles, and with `searches` the conforming GPUs of a study too.
    pub fn new(
        replay: &Replay,
        lines: &dyn Lines,
        (pairs, searches): (&[[Options; 2]], bool),
        options: &Options,
        tolerance: Tolerance,
    ) -> Result<Self, Outcome> {
        let unread = replay.without_outputs();
        let study = Study::new(&unread, lines, options, tolerance)?;
        let mut groups = Vec::<(Options, Vec<Rival>)>::new();
        let mut plans = Vec::new();
        for is_accepted in [false, true].into_iter().filter(|_| searches) {
            for trial in study.trials(is_accepted, &|_| true) {
                let [base, own] = trial.plans(&trial.sites);
                let gpu = |plan| study.bench.options_for(Gpu::new(plan, None)).0;
                if !plans.contains(&base) {
                    groups.push((gpu(&base), Vec::new()));
                    plans.push(base.clone());
                }
                let group = plans
                    .iter()
                    .position(|known| *known == base)
                    .expect("it was added");
                (groups[group].1).push(Rival::new(gpu(&own), trial.is_about_error(), is_accepted));
            }
        }
        let runs = 1 + groups
            .iter()
            .map(|(_, rivals)| rivals.len() + rivals.len().div_ceil(RIVALS_AT_ONCE))
            .sum::<usize>();
        for pairs in pairs.chunk_by(|a, b| a[0].profile == b[0].profile) {
            let rivals = pairs
                .iter()
                .map(|pair| Rival::new(pair[1].clone(), true, false));
            groups.push((pairs[0][0].clone(), rivals.collect()));
        }
        let mut doubts = study.doubts();
        for (base, rivals) in &mut groups {
            for rivals in rivals.chunks_mut(RIVALS_AT_ONCE) {
                let failures = race(replay, &study.viewer, base, rivals).into_iter();
                doubts.extend(
                    failures.map(|own| format!("a variant of the shader could not run: {own}")),
                );
            }
        }
        doubts.dedup();
        let mut rivals: Vec<&Rival> = groups.iter().flat_map(|(_, rivals)| rivals).collect();
        rivals.sort_by_key(|rival| rival.is_accepted);
        let worst = rivals.iter().filter_map(|rival| Some(rival.worst?.1));
        let ends = rivals.iter().filter_map(|rival| rival.ends).flatten();
        let reads = within_room(worst.chain(ends).chain(replay.reads().last().copied()));
        let is_left_out = |rival: &&Rival| {
            let seen = (rival.ends.into_iter().flatten()).chain(rival.worst.map(|own| own.1));
            let taken = reads
                .iter()
                .filter(|read| seen.clone().any(|own| own == **read));
            !rival.is_accepted && rival.count > taken.count()
        };
        Ok(Self {
            focus: replay.reaching(&reads)?,
            leaves_out: rivals.iter().any(is_left_out),
            doubts,
            runs,
        })
    }
}
