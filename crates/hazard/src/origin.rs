//! Finds the draw at which a difference between two GPUs begins.
//!
//! The capture is replayed with the second GPU's programs in only the first few of the draws in
//! question. Bisection finds the draw with which the difference reaches the output.

use blame::for_each_change;
use driver::{Compiler, Options};
use serde::Serialize;
use sim_capture::{Launch, Output, Replay, RunOptions};

use crate::{Sighting, Tolerance};

/// A draw counts as the beginning once the draws up to it make this share of the whole difference.
const DECISIVE_SHARE: f64 = 0.5;

/// Where in a captured program a difference begins.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// The draw or dispatch.
    #[serde(flatten)]
    pub launch: Launch,
    /// The images and buffers that take its result to the output.
    pub route: Vec<String>,
    /// The commands that reach that output.
    #[serde(skip)]
    pub replay: Replay,
    /// How many of their draws and dispatches run before this one.
    #[serde(skip)]
    pub index: usize,
}

impl std::fmt::Debug for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.launch.fmt(f)
    }
}

/// What a replay gives if the draws for whose entries `takes_second` holds run on the second GPU.
pub(crate) fn run_mixed(
    replay: &Replay,
    gpus: [Options; 2],
    takes_second: &dyn Fn(usize) -> bool,
) -> Option<Vec<Output>> {
    let compilers = gpus.map(|mut options| {
        // The order of atomics depends on the threads.
        options.jobs = 1;
        Compiler::new(options)
    });
    let mut outputs = Vec::new();
    let (gpus, sink) = ((compilers.each_ref(), takes_second), &mut |own| {
        outputs.push(own)
    });
    replay
        .stream(gpus, &RunOptions::default(), Some(sink))
        .ok()?;
    Some(outputs)
}

/// How far apart two runs are where a difference was seen. A run that has not ended is far from any.
fn gap(runs: [&Option<Vec<Output>>; 2], sighting: Option<&Sighting>) -> f64 {
    let ([Some(first), Some(second)], Some(sighting)) = (runs, sighting) else {
        return f64::from(runs[0].is_some() != runs[1].is_some());
    };
    let mut largest = 0.0;
    for (first, second) in first.iter().zip(second) {
        for_each_change([first, second], &mut |change| {
            if change.spot == sighting.spot {
                let (_, gap, _) = Tolerance::default().worst(first, change);
                largest = gap.max(f64::MIN_POSITIVE).max(largest);
            }
        });
    }
    largest
}

impl Origin {
    /// The beginning of what was sighted between the two GPUs that `gpus` makes anew for each run.
    /// Only the draws that use one of `shaders` are in question, or all if there are none. With no
    /// sighting, the difference is that one GPU does not finish.
    pub fn find(
        replay: &Replay,
        gpus: &dyn Fn() -> [Options; 2],
        shaders: &[usize],
        sighting: Option<&Sighting>,
    ) -> Option<Self> {
        let replay = match sighting.and_then(|own| own.read) {
            Some(read) => replay.reaching(&[read]).ok()?,
            None => replay.clone(),
        };
        let (mut suspects, mut count) = (Vec::new(), 0);
        let collect = |launch: Launch| {
            let uses_one = launch.shaders.iter().any(|own| shaders.contains(own));
            suspects.extend((uses_one || shaders.is_empty()).then_some((launch.entry, count)));
            count += 1;
        };
        replay.for_each_launch(None, collect).ok()?;
        let run = |taken: usize| {
            let is_spared = |entry| {
                suspects[taken..]
                    .binary_search_by_key(&entry, |own| own.0)
                    .is_ok()
            };
            run_mixed(&replay, gpus(), &|entry| !is_spared(entry))
        };
        // The first `low` suspects do not make the difference, and the first `high` do.
        let (mut low, mut high) = (0, suspects.len());
        if high > 1 {
            let none = run(0);
            let whole = Some(gap([&none, &run(high)], sighting)).filter(|&whole| whole > 0.0)?;
            while high - low > 1 {
                let middle = low.midpoint(high);
                match gap([&none, &run(middle)], sighting) >= DECISIVE_SHARE * whole {
                    true => high = middle,
                    false => low = middle,
                }
            }
        }
        let (&(entry, index), mut found) = (suspects.get(low)?, None);
        let keep =
            |launch: Launch| found = found.take().or((launch.entry == entry).then_some(launch));
        replay
            .for_each_launch(shaders.first().copied(), keep)
            .ok()?;
        let launch = found?;
        Some(Self {
            route: replay.route(&launch).ok()?,
            launch,
            replay,
            index,
        })
    }
}
