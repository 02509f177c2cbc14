//! The verdict on machine code.

use nir_core::{Shader, Space, Target};
use nir_interp::{Interpreter, Output, Word};
use sim_runtime::{Executable, LANES, Wave};

use crate::pair::Pair;
use crate::{Finding, Judgement, Marks, Run, Sample, Verdict};

/// Judges an engine by the IR that its code was made from, given the run of that on the sample.
pub fn judge_engine(
    (shader, run): (&Shader, &Run),
    engine: &dyn Executable,
    target: &Target,
    sample: &Sample,
) -> Judgement {
    let mut judgement = Judgement::IDENTICAL;
    let is_unspecified =
        |word| (Marks::of(word) | run.trail.all_doubts()).contains(Marks::UNSPECIFIED);
    let excused = |word| match (is_unspecified(word), run.outcome.has_race) {
        (true, _) => Finding::Undefined.verdict(),
        (_, true) => (
            Verdict::Permitted,
            "lanes race for memory, so their order matters",
        ),
        _ => (
            Verdict::Miscompile,
            "the machine code must compute what the IR does",
        ),
    };
    let memory = sample.run(engine, |waves| {
        let row = |lane: usize, word: u16| {
            u64::from(waves[lane / LANES].outputs[usize::from(word)].0[lane % LANES])
        };
        let helpers =
            |waves: &[Wave], lane: usize| waves[lane / LANES].helpers >> (lane % LANES) & 1;
        for (&output, &written) in &run.outcome.outputs {
            let bits = match output {
                Output::Word { lane, .. } if helpers(waves, lane) == 1 => !written.word.bits,
                Output::Word { lane, word } if written.size == 64 => {
                    row(lane, word) | row(lane, word + 1) << 32
                }
                Output::Word { lane, word } => row(lane, word),
                Output::Storage { slot, offset } => sample
                    .bindings
                    .buffer(Space::Storage, slot)
                    .load(offset, written.size),
                Output::Discard { lane } => helpers(waves, lane),
                Output::Texel { .. } => continue,
            };
            let pair = Pair {
                output,
                old: written.word,
                new: Word { bits, tag: 0 },
                written,
            };
            if !pair.is_same() {
                judgement.raise(excused(written.word), &pair);
            }
        }
        sample.memory()
    });
    let Ok(memory) = memory else {
        return Judgement::without_witness(
            Verdict::Miscompile,
            "the machine code does not end, though the IR does",
        );
    };
    if memory.is_empty() {
        return judgement;
    }
    // Stores may overlap or be converted, so in memory only the whole counts.
    let expected = sample.run(&Interpreter::new(shader.clone(), *target), |_| {
        sample.memory()
    });
    let is_witness_in_buffer = judgement
        .witness
        .is_some_and(|witness| matches!(witness.output, Output::Storage { .. }));
    let marks = Marks::from_bits_truncate(
        run.outcome
            .outputs
            .values()
            .fold(0, |marks, written| marks | written.word.tag),
    );
    match (expected == Ok(memory), judgement.verdict) {
        (true, _) if is_witness_in_buffer => Judgement::IDENTICAL,
        (false, Verdict::Identical) if !marks.contains(Marks::NAN) => {
            let (verdict, reason) = excused(Word {
                bits: 0,
                tag: marks.bits(),
            });
            Judgement::without_witness(verdict, reason)
        }
        _ => judgement,
    }
}
