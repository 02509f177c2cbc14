//! Spreads the parts of one draw or dispatch over threads.
//!
//! Threads live for one call. That costs some tens of microseconds each, so light work stays on the
//! caller's thread; in return a client may fork, and no pool outlives its queue.

use std::sync::Mutex;

use sim_runtime::{Fault, Row, Wave, Workspace};

use crate::device::lock;

/// The lane-cycles that repay starting a thread.
const WORK_FOR_A_THREAD: u64 = 4 << 20;

/// Memory that one thread reuses from call to call.
#[derive(Default)]
pub(crate) struct Worker {
    pub waves: Vec<Wave>,
    pub workspace: Workspace,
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
    jobs: usize,
}

impl Workers {
    pub fn new(jobs: usize) -> Self {
        Self {
            workers: vec![Worker::default()],
            jobs: jobs.max(1),
        }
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
        let threads = ((work / WORK_FOR_A_THREAD) as usize).min(most);
        if threads <= 1 {
            return parts.try_fold(0, |sum, part| Ok(sum + task(&mut self.workers[0], part)?));
        }
        if self.workers.len() < threads {
            self.workers.resize_with(threads, Worker::default);
        }
        let queue = Mutex::new(Some(parts.enumerate()));
        let next = || lock(&queue).as_mut()?.next();
        let drain = |worker: &mut Worker| {
            let (mut sum, _mode) = (0, nir_core::FloatMode::standard());
            while let Some((number, part)) = next() {
                sum += task(worker, part).map_err(|fault| {
                    *lock(&queue) = None;
                    (number, fault)
                })?;
            }
            Ok(sum)
        };
        let (own, others) = self.workers[..threads].split_at_mut(1);
        let mut results: Vec<Result<u64, (usize, Fault)>> = std::thread::scope(|scope| {
            // If the host refuses a thread, the others take its share.
            let start = |worker| std::thread::Builder::new().spawn_scoped(scope, || drain(worker));
            let started: Vec<_> = others.iter_mut().flat_map(start).collect();
            let own = drain(&mut own[0]);
            let joined = started.into_iter().map(|thread| thread.join());
            let joined = joined.map(|r| r.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.chain([own]).collect()
        });
        results.sort_by_key(|result| result.as_ref().err().map(|fault| fault.0));
        results
            .into_iter()
            .sum::<Result<u64, _>>()
            .map_err(|(_, fault)| fault)
    }
}
