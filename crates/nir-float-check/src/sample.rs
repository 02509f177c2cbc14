//! Invocations that can be run again and again, as they leave no trace in the buffers.

use std::sync::atomic::Ordering::Relaxed;

use nir_core::{Shader, Stage, Target};
use nir_interp::{Outcome, Output, Tracer};
use sim_runtime::{Bindings, BufferRange, Executable, Fault, LANES, Row, Wave, Workspace};

/// Some invocations and their resources. No other thread may use those meanwhile.
pub struct Sample<'a> {
    /// The invocations.
    pub waves: Vec<Wave>,
    /// The resources.
    pub bindings: Bindings<'a>,
    /// Output words that do not count as results.
    pub unread_outputs: &'a [u16],
    /// Chooses the bits of undefined values, in a source language.
    pub seed: u64,
    /// Each piece of memory that a shader can write, with what it holds between runs.
    saved: Vec<(BufferRange<'a>, Vec<u32>)>,
}

fn contents(memory: BufferRange) -> Vec<u32> {
    memory
        .words()
        .iter()
        .map(|word| word.load(Relaxed))
        .collect()
}

impl<'a> Sample<'a> {
    /// These waves, with what the buffers and images hold now.
    pub fn new(mut waves: Vec<Wave>, bindings: &Bindings<'a>) -> Self {
        waves
            .iter_mut()
            .for_each(|wave| wave.outputs.fill(Row::ZERO));
        let images = bindings.images.iter().flatten().map(|image| image.memory());
        let writable = bindings
            .storage_buffers
            .iter()
            .copied()
            .chain(images)
            .filter(|memory| memory.size() > 0);
        Self {
            waves,
            bindings: *bindings,
            unread_outputs: &[],
            seed: 0,
            saved: writable.map(|memory| (memory, contents(memory))).collect(),
        }
    }

    /// All of a workgroup; otherwise one wave of at most this many quads, spread over them all.
    pub fn choose(stage: Stage, waves: &[Wave], quads: usize) -> Vec<Wave> {
        let Some(first) = waves.first().filter(|_| stage != Stage::Compute) else {
            return waves.to_vec();
        };
        let is_live =
            |&(wave, quad): &(&Wave, usize)| (wave.active & !wave.helpers) >> (4 * quad) & 15 != 0;
        let all: Vec<(&Wave, usize)> = waves
            .iter()
            .flat_map(|wave| (0..LANES / 4).map(move |quad| (wave, quad)))
            .filter(is_live)
            .collect();
        let count = quads.min(all.len()).min(LANES / 4);
        let mut chosen = Wave {
            active: 0,
            helpers: 0,
            ..first.clone()
        };
        for place in 0..count {
            let (wave, quad) = all[place * (all.len() - 1) / (count - 1).max(1)];
            for (to, from) in chosen.inputs.iter_mut().zip(&wave.inputs) {
                to.0[4 * place..][..4].copy_from_slice(&from.0[4 * quad..][..4]);
            }
            chosen.active |= (wave.active >> (4 * quad) & 15) << (4 * place);
            chosen.helpers |= (wave.helpers >> (4 * quad) & 15) << (4 * place);
        }
        vec![chosen]
    }

    /// How many words each run has to put back.
    pub fn saved_words(&self) -> usize {
        self.saved.iter().map(|(_, words)| words.len()).sum()
    }

    fn restore(&self) {
        for (memory, words) in &self.saved {
            memory
                .words()
                .iter()
                .zip(words)
                .for_each(|(word, &old)| word.store(old, Relaxed));
        }
    }

    /// Runs a valid shader in the interpreter. What helper lanes hand on is left out.
    pub fn trace(
        &self,
        shader: &Shader,
        target: &Target,
        tracer: &mut dyn Tracer,
    ) -> Result<Outcome, Fault> {
        self.trace_within(self.bindings.step_budget, shader, target, tracer)
    }

    /// Likewise, with a step budget of its own.
    pub fn trace_within(
        &self,
        step_budget: u64,
        shader: &Shader,
        target: &Target,
        tracer: &mut dyn Tracer,
    ) -> Result<Outcome, Fault> {
        let bindings = Bindings {
            step_budget,
            ..self.bindings
        };
        let mut waves = self.waves.clone();
        let outcome = nir_interp::trace(shader, target, &mut waves, &bindings, tracer);
        self.restore();
        let mut outcome = outcome?;
        let is_helper =
            |waves: &[Wave], lane: usize| waves[lane / LANES].helpers >> (lane % LANES) & 1 == 1;
        outcome.outputs.retain(|output, _| match *output {
            Output::Word { lane, word } => {
                !is_helper(&waves, lane) && !self.unread_outputs.contains(&word)
            }
            Output::Discard { lane } => !is_helper(&self.waves, lane),
            _ => true,
        });
        Ok(outcome)
    }

    /// Runs an engine, and lets `look` see the waves and the memory before that is put back.
    pub fn run<R>(
        &self,
        engine: &dyn Executable,
        look: impl FnOnce(&[Wave]) -> R,
    ) -> Result<R, Fault> {
        let mut waves = self.waves.clone();
        let result = engine
            .run(&mut waves, &self.bindings, &mut Workspace::default())
            .map(|()| look(&waves));
        self.restore();
        result
    }

    /// All that the memory holds now.
    pub fn memory(&self) -> Vec<Vec<u32>> {
        self.saved
            .iter()
            .map(|&(memory, _)| contents(memory))
            .collect()
    }
}
