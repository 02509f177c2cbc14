//! Spreads the parts of one command over threads.

mod helper;

use std::sync::Mutex;

use sim_runtime::{Fault, Row, Wave, Workspace};
use smallvec::SmallVec;

use crate::device::lock;
use crate::output::ColorScratch;
use helper::Helper;

/// Work is estimated in the lane-cycles of a shader's statistics. The host does about this many
/// in one cycle of its own.
pub(crate) const HOST_CYCLE: u64 = 16;

/// `n` threads get work of at least `n * n` times this, since each costs the caller a wake-up.
const WORK_FOR_A_THREAD: u64 = 8000 * HOST_CYCLE;

/// How many of the items of [`Workers::for_each`] a thread takes at a time.
const ITEMS_IN_A_PART: usize = 16;

/// Memory that one thread reuses from call to call.
#[derive(Default)]
pub(crate) struct Worker {
    pub waves: Vec<Wave>,
    pub workspace: Workspace,
    pub colors: Box<ColorScratch>,
}

impl Worker {
    /// Makes sure of `count` waves with at least the rows that a stage needs.
    pub fn prepare(&mut self, count: usize, layout: &nir_link::WaveLayout) {
        if self.waves.len() < count {
            self.waves.resize_with(count, Wave::default);
        }
        for wave in &mut self.waves[..count] {
            wave.inputs.resize(layout.input_words.into(), Row::ZERO);
            wave.outputs.resize(layout.output_words.into(), Row::ZERO);
        }
    }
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
        let missing = (threads - 1).saturating_sub(self.helpers.len());
        (self.helpers).extend(std::iter::from_fn(Helper::start).take(missing));
        (self.workers).resize_with(self.helpers.len() + 1, Worker::default);
        threads.min(self.workers.len())
    }

    /// Runs `task` on every part, and adds up what it counts. `work` estimates the lane-cycles of
    /// all parts. Parts start in order and the earliest fault wins, at any number of threads.
    pub fn run<Part: Send>(
        &mut self,
        work: u64,
        mut parts: impl Iterator<Item = Part> + Send,
        task: impl Fn(&mut Worker, Part) -> Result<u64, Fault> + Sync,
    ) -> Result<u64, Fault> {
        let most = parts.size_hint().1.unwrap_or(usize::MAX).min(self.jobs);
        let threads = ((work / WORK_FOR_A_THREAD).isqrt() as usize).min(most);
        if threads <= 1 {
            return parts.try_fold(0, |sum, part| Ok(sum + task(&mut self.workers[0], part)?));
        }
        let threads = self.start(threads);
        let (queue, total) = (Mutex::new(Some(parts.enumerate())), Mutex::new(Ok(0)));
        let next = || lock(&queue).as_mut()?.next();
        let drain = |worker: &mut Worker| {
            let mut sum = 0;
            while let Some((number, part)) = next() {
                sum += task(worker, part).map_err(|fault| {
                    *lock(&queue) = None;
                    (number, fault)
                })?;
            }
            Ok(sum)
        };
        let workers = Mutex::new(self.workers.iter_mut());
        helper::share(&mut self.helpers[..threads - 1], &|| {
            let worker = lock(&workers).next().expect("each thread has one");
            let result: Result<u64, (usize, Fault)> = drain(worker);
            match (&mut *lock(&total), result) {
                (Ok(sum), Ok(own)) => *sum += own,
                (Err(_), Ok(_)) => {}
                (Err((earliest, _)), Err((number, _))) if *earliest < number => {}
                (total, fault) => *total = fault,
            }
        });
        lock(&total).clone().map_err(|(_, fault)| fault)
    }

    /// Like [`Self::run`], for many small items and a task that cannot fail. Each call of `task`
    /// gets some items that follow each other.
    pub fn for_each<Item: Send>(
        &mut self,
        work: u64,
        mut items: impl Iterator<Item = Item> + Send,
        task: impl Fn(&mut dyn Iterator<Item = Item>) + Sync,
    ) {
        let parts = std::iter::from_fn(|| {
            let part: SmallVec<[_; ITEMS_IN_A_PART]> =
                items.by_ref().take(ITEMS_IN_A_PART).collect();
            (!part.is_empty()).then_some(part)
        });
        let result = self.run(work, parts, |_, part| {
            task(&mut part.into_iter());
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
        for _ in 0..200 {
            assert_eq!(workers.run(u64::MAX, 0..100, |_, part| Ok(part)), Ok(4950));
            let result = workers.run(u64::MAX, 0..100, |_, part| match part {
                ..40 => Ok(0),
                _ => Err(Fault::Miscompile(part.to_string())),
            });
            assert_eq!(result, Err(Fault::Miscompile("40".into())));
        }
    }

    #[test]
    fn a_panic_reaches_the_caller_and_leaves_the_helpers_usable() {
        let mut workers = Workers::new(3);
        let broken = std::panic::AssertUnwindSafe(|| {
            workers.for_each(u64::MAX, 0..1000, |items| {
                items.for_each(|item| assert_ne!(item, 500))
            })
        });
        assert!(std::panic::catch_unwind(broken).is_err());
        assert_eq!(workers.run(u64::MAX, 0..10, |_, _| Ok(1)), Ok(10));
    }
}
