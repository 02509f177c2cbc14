//! The verdict on one change to a shader.

use std::fmt;

use nir_core::{Position, Shader, Space, Stage, Target, float};
use nir_interp::{Interpreter, Outcome, Output, Word, Written};
use sim_runtime::{Executable, LANES, Wave};

use crate::ideal::excuse;
use crate::rounded::Marks;
use crate::{Ideal, Run, Sample};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No bit has changed.
    Identical,
    /// Bits have changed as the language allows.
    Permitted,
    /// Bits have changed, and the method cannot tell whether they may.
    Inconclusive,
    /// The compiler is wrong.
    Miscompile,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Identical => "identical",
            Self::Permitted => "permitted",
            Self::Inconclusive => "inconclusive",
            Self::Miscompile => "miscompile",
        })
    }
}

/// One result, before and after a change.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// Which result it is.
    pub output: Output,
    /// Its bits before.
    pub before: u64,
    /// Its bits after.
    pub after: u64,
    /// Its size in bits.
    pub size: u8,
    /// The lane that wrote it.
    pub lane: usize,
    /// Where in the source it was written.
    pub position: Position,
}

/// The worst that a change has done to any result.
#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    /// The verdict.
    pub verdict: Verdict,
    /// Why.
    pub reason: &'static str,
    /// A result that has earned it.
    pub witness: Option<Difference>,
}

impl Judgement {
    const IDENTICAL: Self = Self {
        verdict: Verdict::Identical,
        reason: "no bit has changed",
        witness: None,
    };

    fn without_witness(verdict: Verdict, reason: &'static str) -> Self {
        Self {
            verdict,
            reason,
            witness: None,
        }
    }

    fn consider(&mut self, verdict: Verdict, reason: &'static str, pair: &Pair) {
        if verdict > self.verdict {
            *self = Self {
                verdict,
                reason,
                witness: Some(pair.difference()),
            };
        }
    }
}

/// A float's place in the row of all floats of its size. Differences of these are in ULP.
pub fn ordinal(bits: u64, size: u8) -> i128 {
    let magnitude = i128::from(bits & !float::sign_bit(size));
    if bits & float::sign_bit(size) == 0 {
        magnitude
    } else {
        -magnitude
    }
}

/// What two runs have left in one place. Nothing counts as zero.
struct Pair {
    output: Output,
    old: Word,
    new: Word,
    written: Written,
}

impl Pair {
    fn all<'a>(before: &'a Outcome, after: &'a Outcome) -> impl Iterator<Item = Self> + 'a {
        let only_after = after
            .outputs
            .iter()
            .filter(|(output, _)| !before.outputs.contains_key(output));
        before
            .outputs
            .iter()
            .chain(only_after)
            .map(move |(&output, &written)| {
                let [old, new] = [before, after].map(|run| {
                    run.outputs
                        .get(&output)
                        .map_or(Word::default(), |written| written.word)
                });
                Self {
                    output,
                    old,
                    new,
                    written,
                }
            })
    }

    /// A NaN that arithmetic has made is as good as any other.
    fn is_same(&self) -> bool {
        let size = self.written.size;
        let is_nan = |word: Word| size >= 16 && float::decode(word.bits, size).is_nan();
        self.old.bits == self.new.bits
            || ((Marks::of(self.old) | Marks::of(self.new)).contains(Marks::NAN)
                && is_nan(self.old)
                && is_nan(self.new))
    }

    fn difference(&self) -> Difference {
        let Written {
            size,
            lane,
            position,
            ..
        } = self.written;
        Difference {
            output: self.output,
            before: self.old.bits,
            after: self.new.bits,
            size,
            lane,
            position,
        }
    }
}

const UNSPECIFIED: &str = "the result depends on an undefined value, or on the bits of a NaN";

fn is_unspecified(run: &Run, word: Word) -> bool {
    Marks::from_bits_truncate(word.tag | run.marker.steering).contains(Marks::UNSPECIFIED)
}

/// Judges a change from one version of a shader to another, given the runs of both on a sample.
/// Unless it `may_round` otherwise, it must keep every bit.
pub fn judge(
    versions: [(&Shader, &Run); 2],
    may_round: bool,
    target: &Target,
    sample: &Sample,
) -> Judgement {
    let [(_, before), (_, after)] = versions;
    let mut judgement = Judgement::IDENTICAL;
    let same_path = before.marker.path == after.marker.path;
    let mut moved = None;
    for pair in Pair::all(&before.outcome, &after.outcome) {
        let is_exact = !Marks::of(pair.old).contains(Marks::FREE) && (same_path || !may_round);
        let (verdict, reason) = if is_unspecified(before, pair.old) {
            (
                if pair.is_same() {
                    Verdict::Identical
                } else {
                    Verdict::Permitted
                },
                UNSPECIFIED,
            )
        } else if is_exact && Marks::of(pair.new).contains(Marks::INEXACT) {
            (
                Verdict::Miscompile,
                "a result that was exact now comes from an operation that is not",
            )
        } else if pair.is_same() {
            continue;
        } else if !may_round {
            (Verdict::Miscompile, "the pass must keep every bit")
        } else if is_exact {
            (
                Verdict::Miscompile,
                "the result is exact, so its bits must not change",
            )
        } else {
            moved.get_or_insert(pair);
            continue;
        };
        judgement.consider(verdict, reason, &pair);
    }
    if may_round && judgement.verdict < Verdict::Miscompile {
        let unrounded = judge_unrounded(versions, target, sample);
        // A wrong rewrite may give the right bits by luck, but a doubt about equal bits is idle.
        match moved {
            _ if unrounded.verdict == Verdict::Miscompile => return unrounded,
            Some(pair) => judgement.consider(unrounded.verdict, unrounded.reason, &pair),
            None => {}
        }
    }
    judgement
}

fn judge_unrounded(versions: [(&Shader, &Run); 2], target: &Target, sample: &Sample) -> Judgement {
    // A loop that waits for rounding to end it may go on for ever without.
    let step_budget = 4 * versions[0].1.outcome.steps + 64;
    let [Some((before, old)), Some((after, new))] = versions.map(|(shader, _)| {
        let mut ideal = Ideal::default();
        let outcome = sample
            .trace_within(step_budget, shader, target, &mut ideal)
            .ok()?;
        Some((ideal, outcome))
    }) else {
        return Judgement::without_witness(
            Verdict::Inconclusive,
            "without rounding, a loop does not end",
        );
    };
    let mut judgement = Judgement::without_witness(
        Verdict::Permitted,
        "without rounding, both versions give the same",
    );
    for pair in Pair::all(&old, &new) {
        // The lanes of a workgroup can hand each other anything.
        let lane =
            (versions[0].0.stage != Stage::Compute && !old.has_race).then_some(pair.written.lane);
        let verdict = Ideal::compare((&before, pair.old), (&after, pair.new), pair.written.size);
        match excuse(
            verdict,
            before.doubts_about_lane(lane),
            after.doubts_about_lane(lane),
        ) {
            Verdict::Miscompile => judgement.consider(
                Verdict::Miscompile,
                "even without rounding, the result changes",
                &pair,
            ),
            verdict => {
                judgement.consider(verdict, "a decision falls within the error bounds", &pair)
            }
        }
    }
    judgement
}

/// Judges an engine by the IR that its code was made from, given the run of that on the sample.
pub fn judge_engine(
    (shader, run): (&Shader, &Run),
    engine: &dyn Executable,
    target: &Target,
    sample: &Sample,
) -> Judgement {
    let mut judgement = Judgement::IDENTICAL;
    let excused = |word| match (is_unspecified(run, word), run.outcome.has_race) {
        (true, _) => (Verdict::Permitted, UNSPECIFIED),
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
                let (verdict, reason) = excused(written.word);
                judgement.consider(verdict, reason, &pair);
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
