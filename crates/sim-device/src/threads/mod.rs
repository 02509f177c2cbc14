//! Spreads the parts of one command over threads.

mod helper;

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use sim_runtime::{Fault, Row, Rows, Wave, Workspace};
use smallvec::SmallVec;

use crate::device::lock;
use crate::output::ColorScratch;
use crate::raster::BlockSteps;
use helper::Helper;

/// Work is estimated in the lane-cycles of a shader's statistics. The host does about this many
/// in one cycle of its own.
pub(crate) const HOST_CYCLE: u64 = 16;

/// `n` threads get work of at least `n * n` times this, since each costs the caller a wake-up.
const WORK_FOR_A_THREAD: u64 = 2000 * HOST_CYCLE;

/// Whether a second thread would get some of this work.
pub(crate) fn is_worth_sharing(work: u64) -> bool {
    work >= 4 * WORK_FOR_A_THREAD
}

/// The rows of an image that a thread takes at a time: a multiple of those of a block.
pub(crate) const BAND_ROWS: usize = 16;

/// Memory that one thread reuses from call to call.
#[derive(Default)]
pub(crate) struct Worker {
    pub waves: Vec<Wave>,
    /// Those of the vertex shader, so that a small draw need not resize any.
    pub vertex_waves: Vec<Wave>,
    pub workspace: Workspace,
    pub colors: Box<ColorScratch>,
    pub texels: Box<Texels>,
    pub steps: BlockSteps,
}

/// The most waves of fragments that go to a shader in one call.
pub(crate) const MAX_WAVES: usize = 16;

/// Packed texels for each wave of a call.
pub(crate) struct Texels(pub [Rows; MAX_WAVES + 1]);

impl Default for Texels {
    fn default() -> Self {
        Self([[Row::ZERO; 4]; _])
    }
}

/// Gives the first `count` waves the rows that a stage needs.
#[inline]
pub(crate) fn prepare<'a>(
    waves: &'a mut Vec<Wave>,
    count: usize,
    layout: &nir_link::WaveLayout,
) -> &'a mut [Wave] {
    if waves.len() < count {
        waves.resize_with(count, Wave::default);
    }
    let lengths @ [inputs, outputs] = [layout.input_words.into(), layout.output_words.into()];
    for wave in &mut waves[..count] {
        if [wave.inputs.len(), wave.outputs.len()] != lengths {
            wave.inputs.resize(inputs, Row::ZERO);
            wave.outputs.resize(outputs, Row::ZERO);
        }
    }
    &mut waves[..count]
}

/// The workers of a queue.
pub(crate) struct Workers {
    workers: Vec<Worker>,
    helpers: Vec<Helper>,
    /// The process that has started the helpers.
    process: u32,
    jobs: usize,
}

impl Workers {
    pub fn new(jobs: usize) -> Self {
        Self {
            workers: vec![Worker::default()],
            helpers: Vec::new(),
            process: 0,
            jobs: jobs.max(1),
        }
    }

    /// Makes sure of so many threads in all, as far as the host allows, and tells how many it did.
    fn start(&mut self, threads: usize) -> usize {
        let process = std::process::id();
        if std::mem::replace(&mut self.process, process) != process {
            self.helpers.clear();
        }
        let missing = self.helpers.len() + 1..threads;
        (self.helpers).extend(missing.map_while(Helper::start));
        (self.workers).resize_with(self.helpers.len() + 1, Worker::default);
        threads.min(self.workers.len())
    }

    /// The caller's own worker, if no other thread would take any of so many parts. `work` is an
    /// estimate of their lane-cycles.
    #[inline]
    pub fn alone(&mut self, work: u64, parts: usize) -> Option<&mut Worker> {
        (parts.min(self.jobs) <= 1 || !is_worth_sharing(work)).then(|| &mut self.workers[0])
    }

    /// How many threads there are for some work.
    #[inline]
    fn threads_for(&mut self, work: u64, parts: &impl Iterator) -> usize {
        let most = parts.size_hint().1.unwrap_or(usize::MAX).min(self.jobs);
        match self.alone(work, most) {
            Some(_) => 1,
            None => self.start(((work / WORK_FOR_A_THREAD).isqrt() as usize).min(most)),
        }
    }

    /// Each thread runs the numbered parts that `take` gives it, until `end` falls to an earlier
    /// part's fault.
    fn share<Part, Taken: Iterator<Item = (usize, Part)>>(
        &mut self,
        (threads, end): (usize, &AtomicUsize),
        take: impl Fn(usize) -> Taken + Sync,
        task: impl Fn(&mut Worker, Part) -> Result<u64, Fault> + Sync,
    ) -> Result<u64, Fault> {
        let (total, fault) = (AtomicU64::new(0), Mutex::new(None));
        let workers: SmallVec<[_; 8]> = self.workers.iter_mut().map(Mutex::new).collect();
        helper::share(&mut self.helpers[..threads - 1], &|thread| {
            let (mut worker, mut sum) = (lock(&workers[thread]), 0);
            for (number, part) in take(thread).filter(|own| own.0 < end.load(Relaxed)) {
                match task(&mut worker, part) {
                    Ok(count) => sum += count,
                    Err(own) => {
                        let mut earliest = lock(&fault);
                        if end.fetch_min(number, Relaxed) > number {
                            *earliest = Some(own);
                        }
                    }
                }
            }
            total.fetch_add(sum, Relaxed);
        });
        lock(&fault).take().map_or(Ok(total.load(Relaxed)), Err)
    }

    /// Runs `task` on every part, and adds up what it counts. `work` estimates the lane-cycles of
    /// all parts. The earliest fault wins, at any number of threads.
    ///
    /// The parts are numbered from `first`, and a thread prefers those of the same numbers in every
    /// call, since its caches have their memory.
    pub fn run<Part: Send>(
        &mut self,
        (work, first): (u64, usize),
        parts: impl Iterator<Item = Part>,
        task: impl Fn(&mut Worker, Part) -> Result<u64, Fault> + Sync,
    ) -> Result<u64, Fault> {
        self.run_in_groups((work, first, 1), parts, task)
    }

    /// Like [`Self::run`], where each number is that of a group of `size` parts.
    #[inline]
    pub fn run_in_groups<Part: Send>(
        &mut self,
        (work, first, size): (u64, usize, usize),
        mut parts: impl Iterator<Item = Part>,
        task: impl Fn(&mut Worker, Part) -> Result<u64, Fault> + Sync,
    ) -> Result<u64, Fault> {
        let threads = self.threads_for(work, &parts);
        if threads == 1 {
            return parts.try_fold(0, |sum, part| Ok(sum + task(&mut self.workers[0], part)?));
        }
        let parts: Vec<_> = parts.map(|part| Mutex::new(Some(part))).collect();
        let take = |thread: usize| {
            let own =
                (0..parts.len()).filter(move |index| (first + index / size) % threads == thread);
            // A part that is locked is being taken.
            let take = |number: usize| Some((number, parts[number].try_lock().ok()?.take()?));
            own.chain((0..parts.len()).rev()).filter_map(take)
        };
        self.share((threads, &AtomicUsize::new(usize::MAX)), take, task)
    }

    /// Like [`Self::run`], for any number of parts, which start in order.
    pub fn run_in_order<Part: Send>(
        &mut self,
        work: u64,
        mut parts: impl Iterator<Item = Part> + Send,
        task: impl Fn(&mut Worker, Part) -> Result<u64, Fault> + Sync,
    ) -> Result<u64, Fault> {
        let threads = self.threads_for(work, &parts);
        if threads == 1 {
            return parts.try_fold(0, |sum, part| Ok(sum + task(&mut self.workers[0], part)?));
        }
        let (queue, end) = (Mutex::new(parts.enumerate()), AtomicUsize::new(usize::MAX));
        let next = || lock(&queue).next().filter(|own| own.0 < end.load(Relaxed));
        self.share((threads, &end), |_| std::iter::from_fn(next), task)
    }

    /// Like [`Self::run`], for the rows of an image from the row `first` on, and a task that cannot
    /// fail. Each call of `task` gets some rows that follow each other.
    pub fn for_each_row<Item: Send>(
        &mut self,
        (work, first): (u64, usize),
        mut rows: impl Iterator<Item = Item>,
        task: impl Fn(&mut dyn Iterator<Item = Item>) + Sync,
    ) {
        let bands = std::iter::from_fn(|| {
            let band: SmallVec<[_; BAND_ROWS]> = rows.by_ref().take(BAND_ROWS).collect();
            (!band.is_empty()).then_some(band)
        });
        let result = self.run((work, first / BAND_ROWS), bands, |_, band| {
            task(&mut band.into_iter());
            Ok(0)
        });
        result.expect("the task has no faults");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_runs_once_and_the_earliest_fault_wins() {
        let mut workers = Workers::new(4);
        for first in 0..100 {
            for (sound, expected) in [(100, Ok(4950)), (41, Err(Fault::Miscompile("41".into())))] {
                let task = |_: &mut Worker, part: u64| match part < sound {
                    true => Ok(part),
                    false => Err(Fault::Miscompile(part.to_string())),
                };
                assert_eq!(workers.run((u64::MAX, first), 0..100, task), expected);
                assert_eq!(workers.run_in_order(u64::MAX, 0..100, task), expected);
            }
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_and_leaves_the_helpers_usable() {
        let mut workers = Workers::new(3);
        let broken = std::panic::AssertUnwindSafe(|| {
            workers.for_each_row((u64::MAX, 0), 0..1000, |items| {
                items.for_each(|item| assert_ne!(item, 500))
            })
        });
        assert!(std::panic::catch_unwind(broken).is_err());
        assert_eq!(workers.run((u64::MAX, 0), 0..10, |_, _| Ok(1)), Ok(10));
    }
}
