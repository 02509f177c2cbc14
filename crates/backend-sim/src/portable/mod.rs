//! The portable engine: an interpreter that runs each instruction over a whole wave.

mod alu;
mod flow;

use std::sync::Arc;

use sim_runtime::{Bindings, Executable, Fault, LANES, Row, Simd, Wave, Workspace};
use smallvec::SmallVec;

use crate::isa::{Instruction, Operand, Operation, Place, Program};
use crate::units::{MAX_RESULT_ROWS, MAX_SOURCE_ROWS, Resources, Scratch, Unit};
use flow::Flow;

pub struct Portable {
    program: Arc<Program>,
    simd: Simd,
    region_ends: Vec<u32>,
    /// What computes each instruction's results from its sources.
    units: Vec<Option<Unit>>,
}

impl Portable {
    pub fn new(program: Arc<Program>, simd: Simd) -> Self {
        let units = program.code.iter().map(Unit::of).collect();
        Self {
            region_ends: program.code.region_ends(),
            units,
            program,
            simd,
        }
    }

    /// Runs a wave to its end or to a barrier, and tells whether it has ended.
    fn resume(&self, context: &mut Context, flow: &mut Flow) -> Result<bool, Fault> {
        let code = &self.program.code;
        while flow.next < code.len() {
            let (index, instruction) = (flow.next, code.get(flow.next));
            flow.next += 1;
            match instruction.operation {
                Operation::Barrier => return Ok(false),
                Operation::Discard => {
                    let chosen = (instruction.sources.first())
                        .map_or(u64::MAX, |&flag| context.true_lanes(flag));
                    flow.discard(flow.executing & chosen);
                    context.wave.helpers |= flow.executing & chosen;
                }
                operation if operation.is_flow() => {
                    let condition = instruction
                        .sources
                        .first()
                        .map_or(0, |&flag| context.true_lanes(flag));
                    let (end, cost) = (self.region_ends[index], self.program.step_costs[index]);
                    flow.step(operation, condition, end as usize, cost.into())
                        .ok_or(Fault::StepBudget {
                            position: instruction.position,
                            budget: context.resources.bindings.step_budget,
                        })?;
                }
                _ => self.simd.run(
                    #[inline(always)]
                    || context.execute(instruction, self.units[index].as_ref(), flow.executing),
                ),
            }
        }
        Ok(true)
    }
}

impl Executable for Portable {
    fn run(
        &self,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        let program = &*self.program;
        // Without barriers each wave ends before the next begins, so they share their rows.
        let together = if program.has_barrier {
            waves.len().max(1)
        } else {
            1
        };
        let own = program.usage.words() + program.scratch_words;
        let (rows, shared) = workspace.borrow(
            MAX_SOURCE_ROWS + MAX_RESULT_ROWS + own * together,
            program.shared_bytes,
        );
        let (sources, rows) = rows.split_at_mut(MAX_SOURCE_ROWS);
        let (results, rows) = rows.split_at_mut(MAX_RESULT_ROWS);
        let resources = Resources {
            program,
            bindings,
            shared,
        };
        for group in waves.chunks_mut(together) {
            let mut flows: SmallVec<[Flow; 1]> = group
                .iter()
                .map(|wave| Flow::new(wave.active, bindings.step_budget))
                .collect();
            let mut running = true;
            while std::mem::take(&mut running) {
                for (index, (wave, flow)) in group.iter_mut().zip(&mut flows).enumerate() {
                    let (words, scratch) =
                        rows[index * own..][..own].split_at_mut(program.usage.words());
                    if flow.next == 0 {
                        program.check_rows(wave);
                        scratch.fill(Row::ZERO);
                    }
                    let mut context = Context {
                        resources: &resources,
                        wave,
                        words,
                        scratch,
                        sources,
                        results,
                    };
                    running |= !self.resume(&mut context, flow)?;
                }
            }
        }
        Ok(())
    }
}

/// All that one wave's instructions read and write.
struct Context<'a> {
    resources: &'a Resources<'a>,
    wave: &'a mut Wave,
    /// Registers, flags and spill slots.
    words: &'a mut [Row],
    scratch: &'a mut [Row],
    /// The words of the present instruction's operands.
    sources: &'a mut [Row],
    results: &'a mut [Row],
}

impl Context<'_> {
    fn true_lanes(&self, flag: Operand) -> u64 {
        let row = &self.words[self.resources.program.usage.index(flag.place)];
        row.0
            .iter()
            .enumerate()
            .fold(0, |mask, (lane, &word)| mask | u64::from(word & 1) << lane)
    }

    #[inline(always)]
    fn execute(&mut self, instruction: Instruction, unit: Option<&Unit>, executing: u64) {
        let program = self.resources.program;
        let mut count = 0;
        for &source in instruction.sources {
            for word in 0..source.word_count() {
                let (row, (clear, flip)) =
                    (&mut self.sources[count].0, source.modifier_masks(word));
                match source.word(word) {
                    Place::Immediate([value, _]) => row.fill(value & !clear ^ flip),
                    place => {
                        for (to, from) in row
                            .iter_mut()
                            .zip(&self.words[program.usage.index(place)].0)
                        {
                            *to = from & !clear ^ flip;
                        }
                    }
                }
                count += 1;
            }
        }
        let rows: &[Row] = match (instruction.operation, unit) {
            (Operation::LoadInput(word), _) => {
                let result = instruction.results[0];
                let kept = nir_core::float::mask(result.bits) as u32;
                for (to, from) in self
                    .results
                    .iter_mut()
                    .zip(&self.wave.inputs[word.into()..][..result.word_count()])
                {
                    for (to, from) in to.0.iter_mut().zip(&from.0) {
                        *to = from & kept;
                    }
                }
                self.results
            }
            (Operation::StoreOutput(word), _) => {
                for (to, from) in self.wave.outputs[word.into()..]
                    .iter_mut()
                    .zip(&self.sources[..count])
                {
                    write_lanes(to, from, executing);
                }
                return;
            }
            (_, Some(unit)) => {
                if !alu::over_rows(unit, &program.target, self.sources, &mut self.results[0]) {
                    let scratch = Scratch::of_rows(self.scratch);
                    unit.execute(
                        self.resources,
                        self.sources,
                        self.results,
                        scratch,
                        executing,
                        self.wave.helpers,
                    );
                }
                self.results
            }
            (_, None) => self.sources,
        };
        let places = instruction
            .results
            .iter()
            .flat_map(|result| (0..result.word_count()).map(|word| result.word(word)));
        for (place, row) in places.zip(rows) {
            write_lanes(&mut self.words[program.usage.index(place)], row, executing);
        }
    }
}

#[inline(always)]
fn write_lanes(to: &mut Row, from: &Row, mask: u64) {
    if mask == u64::MAX {
        *to = *from;
        return;
    }
    for (half, bits) in [mask as u32, (mask >> 32) as u32].into_iter().enumerate() {
        for bit in 0..LANES / 2 {
            let (lane, chosen) = (half * 32 + bit, (bits >> bit & 1).wrapping_neg());
            to.0[lane] = from.0[lane] & chosen | to.0[lane] & !chosen;
        }
    }
}
