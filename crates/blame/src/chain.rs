//! Follows one result from the source to the machine code.

use driver::{CompiledStage, History};
use nir_core::{Position, Scalar, Shader, Target};
use nir_float_check::{Outcome, Output, Run, Sample, Tracer, Verdict, judge_engine};

use crate::bisect::{Step, largest_steps};
use crate::cause::Kind;
use crate::hybrid::{Arithmetic, Departure, END, Expansion, Mixes, Rounding, WRITTEN};
use crate::{Cause, Culprit, Value, method};

const ROUNDING: Kind = Kind::new(
    Culprit::Rounding,
    "the source asks for this operation, and its result is no float",
);
const MEDIUMP: Kind = Kind::new(Culprit::Mediump, "the GPU computes mediump at 16 bits");
const FLUSH: Kind = Kind::new(Culprit::Flush, "the GPU takes subnormal numbers for zero");
const SPLIT: Kind = Kind::new(
    Culprit::SplitFma,
    "the GPU has no ffma at this size, so fma rounds twice",
);
const DIVISION: Kind = Kind::new(
    Culprit::Division,
    "the GPU multiplies by a reciprocal, which rounds twice",
);

const NATIVE_MIX: &str = "the GPU has an instruction for mix, which computes it in this form";

/// One result of a sample.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub sample: &'a Sample<'a>,
    pub output: Output,
    pub scalar: Scalar,
}

impl Probe<'_> {
    /// What has not been written, or comes from a run that does not end, counts as zero.
    fn read(&self, outcome: Option<&Outcome>) -> Value {
        let written = outcome.and_then(|outcome| outcome.outputs.get(&self.output));
        Value {
            scalar: self.scalar,
            bits: written.map_or(0, |written| written.word.bits),
        }
    }

    pub fn run(&self, shader: &Shader, target: &Target) -> Value {
        let run = Run::new(shader, target, self.sample).ok();
        self.read(run.as_ref().map(|run| &run.outcome))
    }

    fn trace(&self, shader: &Shader, tracer: &mut dyn Tracer) -> Value {
        self.read(crate::scan::trace(self.sample, shader, &WRITTEN, tracer).as_ref())
    }
}

/// A stage on one GPU, and a result of it.
pub struct Chain<'a> {
    pub probe: Probe<'a>,
    pub stage: &'a CompiledStage,
    pub history: &'a History,
    /// The IR from the front end, without 16-bit `mediump`, and with departures marked.
    pub written: &'a Shader,
}

impl<'a> Chain<'a> {
    pub fn new(probe: Probe<'a>, stage: &'a CompiledStage, written: Option<&'a Shader>) -> Self {
        let history = crate::watch::history(stage);
        let written = written.unwrap_or(&history.original);
        Self {
            probe,
            stage,
            history,
            written,
        }
    }

    fn target(&self) -> &Target {
        &self.history.context.target
    }

    fn cause(&self, kind: Kind, position: Position, step: Step) -> Cause {
        Cause {
            origin: method::origin(self.stage.profile(), kind.culprit),
            ..Cause::new(kind, position, step, self.stage)
        }
    }

    pub fn as_written(&self) -> Value {
        self.probe.run(self.written, &WRITTEN)
    }

    pub fn result(&self) -> Value {
        self.probe.run(self.history.last(), self.target())
    }

    /// All that lies between the value as written and the result.
    pub fn moves(&self) -> Vec<Cause> {
        let by_passes = self.pass_moves();
        let (mut moves, expanded) = self.expansion_moves();
        moves.extend(self.mediump_moves(expanded));
        // Until it is lowered, a flrp has the exact form, which is no decision of its own.
        let is_overruled = |cause: &Cause| {
            cause.culprit == Culprit::Mix && by_passes.iter().any(|later| later.is_like(cause))
        };
        moves.extend(
            self.arithmetic_moves()
                .into_iter()
                .filter(|cause| !is_overruled(cause)),
        );
        moves.extend(by_passes);
        moves.extend(self.engine_fault());
        moves
    }

    /// The roundings between the exact value and the one as written. That of a `mix` is the
    /// doing of the form that computes it.
    pub fn roundings(&self, exact: Value) -> Vec<Cause> {
        let (found, mixes) = self.rounding_steps(self.written, 64, exact);
        let cause = |(position, step)| {
            let mix = mixes.iter().find(|mix| mix.0 == position);
            self.cause(
                mix.map_or(ROUNDING, |mix| self.mix_kind(position, mix.1)),
                position,
                step,
            )
        };
        found.into_iter().map(cause).collect()
    }

    fn rounding_steps(
        &self,
        shader: &Shader,
        max_bits: u8,
        start: Value,
    ) -> (Vec<(Position, Step)>, Mixes) {
        let mut all = Rounding::new(END, max_bits);
        let end = self.probe.trace(shader, &mut all);
        let positions: Vec<Position> = all.seen.into_iter().collect();
        let partly = |index: usize| {
            self.probe
                .trace(shader, &mut Rounding::new(positions[index], max_bits))
        };
        let steps = largest_steps(positions.len(), [start, end], partly);
        let found = steps.into_iter().map(|step| (positions[step.index], step));
        (found.collect(), all.mixes)
    }

    /// Where the front end has emitted the GPU's own code, and the value with all of that.
    fn expansion_moves(&self) -> (Vec<Cause>, Value) {
        let start = self.as_written();
        if std::ptr::eq(self.written, &self.history.original) {
            return (Vec::new(), start);
        }
        let mut all = Expansion::new((END, 0));
        let end = self.probe.trace(self.written, &mut all);
        let (places, choices) = (Vec::from_iter(all.seen), self.target().choices());
        let partly = |index: usize| {
            self.probe
                .trace(self.written, &mut Expansion::new(places[index]))
        };
        let cause = |step: Step| {
            let (position, choice) = places[step.index];
            self.cause(method::kind(&choices[choice]), position, step)
        };
        let steps = largest_steps(places.len(), [start, end], partly);
        (steps.into_iter().map(cause).collect(), end)
    }

    fn mediump_moves(&self, start: Value) -> Vec<Cause> {
        if !self.target().mediump_is_16_bit || std::ptr::eq(self.written, &self.history.original) {
            return Vec::new();
        }
        let (found, _) = self.rounding_steps(&self.history.original, 16, start);
        let cause = |(position, step)| self.cause(MEDIUMP, position, step);
        found.into_iter().map(cause).collect()
    }

    fn arithmetic_moves(&self) -> Vec<Cause> {
        let (shader, mut all) = (&self.history.original, Arithmetic::new(self.target(), END));
        let ends = [
            self.probe.run(shader, &WRITTEN),
            self.probe.trace(shader, &mut all),
        ];
        let mut places: Vec<(Position, Departure)> = all.seen.into_iter().collect();
        places.dedup_by_key(|place| place.0);
        let partly = |index: usize| {
            self.probe
                .trace(shader, &mut Arithmetic::new(self.target(), places[index].0))
        };
        let cause = |step: Step| {
            let (position, departure) = places[step.index];
            let kind = match departure {
                Departure::Flush => FLUSH,
                Departure::Mix(bits) => self.mix_kind(position, bits),
                Departure::MultiplyAdd => SPLIT,
                Departure::Division => DIVISION,
                Departure::Function(op) => method::departure(self.target(), Some(op)),
                Departure::Lookup => method::departure(self.target(), None),
            };
            self.cause(kind, position, step)
        };
        largest_steps(places.len(), ends, partly)
            .into_iter()
            .map(cause)
            .collect()
    }

    /// What computes the `mix` at a place.
    fn mix_kind(&self, position: Position, bits: u8) -> Kind {
        let steps = self
            .history
            .steps
            .iter()
            .filter(|step| step.pass.name == Culprit::Mix.name());
        let note = steps
            .flat_map(|step| &step.notes)
            .find(|note| note.position == position);
        let formula = Some(self.target().exact_flrp(bits).name());
        let (choice, reason) = match note {
            Some(note) => (Some(note.choice), note.reason),
            None if self.target().float(bits).native_flrp.is_some() => (formula, NATIVE_MIX),
            None => (
                formula,
                "that is this GPU's form of an exact mix, in which constants are folded too",
            ),
        };
        Kind {
            culprit: Culprit::Mix,
            choice,
            reason,
        }
    }

    fn pass_moves(&self) -> Vec<Cause> {
        let (history, sample, mut moves) = (self.history, self.probe.sample, Vec::new());
        let Ok(mut run) = Run::new(&history.original, self.target(), sample) else {
            return moves;
        };
        for (before, step) in history.changes() {
            let (judgement, next) = history.judge_step((before, &run), step, sample);
            let ends =
                [Some(&run), next.as_ref()].map(|run| self.probe.read(run.map(|run| &run.outcome)));
            let positions = step.positions();
            let partly = |index: usize| {
                self.probe.run(
                    &history.replay(before, step, positions[index]),
                    self.target(),
                )
            };
            for found in largest_steps(positions.len().max(1), ends, partly) {
                let note = (positions.get(found.index))
                    .and_then(|&at| step.notes.iter().find(|note| note.position == at));
                let kind = Kind {
                    culprit: Culprit::of_pass(step.pass.name),
                    choice: note.map(|note| note.choice),
                    reason: note.map_or(judgement.reason, |note| note.reason),
                };
                let witness = judgement.witness.map(|witness| witness.position);
                let position = note
                    .map(|note| note.position)
                    .or(witness)
                    .unwrap_or_default();
                moves.push(Cause {
                    verdict: judgement.verdict.max(Verdict::Permitted),
                    ..self.cause(kind, position, found)
                });
            }
            let Some(next) = next else { break };
            run = next;
        }
        moves
    }

    /// The machine code should compute just what the last IR does.
    fn engine_fault(&self) -> Option<Cause> {
        let (shader, sample) = (self.history.last(), self.probe.sample);
        let run = Run::new(shader, self.target(), sample).ok()?;
        let judge = |engine| judge_engine((shader, &run), engine, self.target(), sample);
        let judgement = judge(self.stage.engine());
        let witness = judgement
            .witness
            .filter(|_| judgement.verdict == Verdict::Miscompile)?;
        let portable = self.stage.code().portable();
        let culprit = if judge(&*portable).verdict == Verdict::Miscompile {
            Culprit::Backend
        } else {
            Culprit::Jit
        };
        let [from, to] = [witness.before, witness.after].map(|bits| Value {
            scalar: self.probe.scalar,
            bits,
        });
        Some(Cause {
            verdict: Verdict::Miscompile,
            ..self.cause(
                Kind::new(culprit, judgement.reason),
                witness.position,
                Step { index: 0, from, to },
            )
        })
    }

    /// Whether this GPU does what has moved another one's result.
    pub fn shares(&self, cause: &Cause, other: &Target) -> bool {
        let own = self.target();
        let agree_on = |get: fn(&Target, u8) -> u8| {
            [16, 32, 64]
                .iter()
                .all(|&bits| get(own, bits) == get(other, bits))
        };
        let steps = self
            .history
            .steps
            .iter()
            .filter(|step| step.pass.name == cause.culprit.name());
        let mut notes = steps.flat_map(|step| &step.notes);
        match cause.culprit {
            Culprit::Field(path) => method::is_shared(path, [own, other]),
            Culprit::Mediump => own.mediump_is_16_bit,
            Culprit::Flush => agree_on(|target, bits| target.float(bits).flush_subnormals.into()),
            Culprit::SplitFma => agree_on(|target, bits| target.float(bits).ffma.into()),
            Culprit::Division => own.division == other.division,
            Culprit::Mix if cause.reason == NATIVE_MIX => {
                agree_on(|target, bits| target.exact_flrp(bits) as u8)
            }
            _ => notes
                .any(|note| note.position == cause.position && Some(note.choice) == cause.choice),
        }
    }
}
