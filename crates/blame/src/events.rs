//! Where numbers have left the range of their type on the way to a result.

use nir_core::{AluOp, Evaluation, Position, Shader, Target, float};
use nir_float_check::{Site, Tracer, Word};
use serde::Serialize;

use crate::chain::Probe;
use crate::hybrid::{evaluate, without_flush};
use crate::scan::trace;

/// What has happened to a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EventKind {
    /// An operation on numbers gave NaN.
    Nan,
    /// An operation on finite numbers gave an infinity.
    Infinity,
    /// Likewise at 16 bits, where 65504 is the largest float.
    Overflow16,
    /// The GPU took a subnormal number for zero.
    Flush,
    /// An input, a uniform or a constant was NaN or infinite already.
    NotFiniteInput,
}

/// The first operation of its kind among those that a result depends on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// In the file as given.
    pub line: u32,
    /// The same, with its file.
    #[serde(skip)]
    pub position: Position,
    /// The operation with its operands and result, as in `fdiv(0.0, 0.0) = NaN`.
    pub operation: String,
}

/// For each kind, the earliest event, as an index. `u32::MAX` stands for none.
type Firsts = [u32; 5];

const NONE: Firsts = [u32::MAX; 5];

struct Recorder<'a> {
    target: &'a Target,
    events: Vec<Event>,
    /// What each tag stands for.
    tags: Vec<Firsts>,
    /// What has steered each lane.
    steered: Vec<Firsts>,
}

fn merge(a: Firsts, b: Firsts) -> Firsts {
    std::array::from_fn(|kind| a[kind].min(b[kind]))
}

impl Recorder<'_> {
    fn kind(
        &self,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
        bits: u64,
    ) -> Option<EventKind> {
        let floats = || {
            let words = op
                .operands()
                .iter()
                .zip(operands)
                .filter(|(class, _)| class.is_float());
            words.map(|(_, word)| (float::decode(word.bits, evaluation.bits), word.tag))
        };
        let result = op
            .result()
            .is_float()
            .then(|| float::decode(bits, evaluation.result_bits));
        if floats().any(|(value, tag)| !value.is_finite() && tag == 0) {
            Some(EventKind::NotFiniteInput)
        } else if result.is_some_and(f64::is_nan) {
            floats()
                .all(|(value, _)| !value.is_nan())
                .then_some(EventKind::Nan)
        } else if result.is_some_and(f64::is_infinite)
            && floats().all(|(value, _)| value.is_finite())
        {
            let is_overflow =
                evaluation.result_bits == 16 && floats().all(|(value, _)| value != 0.0);
            Some(if is_overflow {
                EventKind::Overflow16
            } else {
                EventKind::Infinity
            })
        } else {
            (bits != evaluate(op, &without_flush(*self.target), evaluation, operands))
                .then_some(EventKind::Flush)
        }
    }
}

fn describe(op: AluOp, evaluation: &Evaluation, operands: [Word; 3], bits: u64) -> String {
    let show = |is_float: bool, bits: u64, size: u8| match is_float {
        true => driver::names::literal(
            nir_core::Scalar {
                base: nir_core::Base::Float,
                bits: size,
            },
            bits,
        ),
        false => bits.to_string(),
    };
    let operands: Vec<String> = (op.operands().iter().zip(operands))
        .map(|(class, word)| show(class.is_float(), word.bits, evaluation.bits))
        .collect();
    format!(
        "{op}({}) = {}",
        operands.join(", "),
        show(op.result().is_float(), bits, evaluation.result_bits)
    )
}

impl Tracer for Recorder<'_> {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        mut operands: [Word; 3],
    ) -> Word {
        let bits = evaluate(op, self.target, evaluation, operands);
        if op == AluOp::Bcsel {
            let dropped = if operands[0].bits == 0 { 1 } else { 2 };
            operands[dropped].tag = 0;
        }
        let inherited = operands.iter().map(|word| self.tags[word.tag as usize]);
        let mut firsts = inherited.fold(NONE, merge);
        let kind = op
            .is_float()
            .then(|| self.kind(op, evaluation, operands, bits))
            .flatten();
        if let Some(kind) = kind.filter(|&kind| firsts[kind as usize] == u32::MAX) {
            firsts[kind as usize] = self.events.len() as u32;
            self.events.push(Event {
                kind,
                line: site.data.position.line,
                position: site.data.position,
                operation: describe(op, evaluation, operands, bits),
            });
        }
        let known = operands
            .iter()
            .find(|word| self.tags[word.tag as usize] == firsts);
        let tag = known.map(|word| word.tag).unwrap_or_else(|| {
            self.tags.push(firsts);
            self.tags.len() as u32 - 1
        });
        Word { bits, tag }
    }

    fn steer(&mut self, lane: usize, word: Word) {
        self.steered.resize(self.steered.len().max(lane + 1), NONE);
        self.steered[lane] = merge(self.steered[lane], self.tags[word.tag as usize]);
    }
}

fn record(probe: Probe, shader: &Shader, target: &Target) -> Vec<Event> {
    let mut recorder = Recorder {
        target,
        events: Vec::new(),
        tags: vec![NONE],
        steered: Vec::new(),
    };
    let outcome = trace(probe.sample, shader, target, &mut recorder).unwrap_or_default();
    let Some(written) = outcome.outputs.get(&probe.output) else {
        return Vec::new();
    };
    let steered = recorder.steered.get(written.lane).copied().unwrap_or(NONE);
    let mut firsts = merge(recorder.tags[written.word.tag as usize], steered);
    firsts.sort_unstable();
    (firsts
        .iter()
        .filter_map(|&index| recorder.events.get(index as usize)))
    .cloned()
    .collect()
}

/// The events of the last IR, each told by the first IR if it has one of the kind: there, no
/// operations have been fused, and no constant has been folded into a NaN or an infinity.
pub(crate) fn events(probe: Probe, history: &driver::History, has_flush: bool) -> Vec<Event> {
    let target = &history.context.target;
    let [mut events, mut last] =
        [&history.original, history.last()].map(|shader| record(probe, shader, target));
    let is_input = |event: &Event| event.kind == EventKind::NotFiniteInput;
    let is_folded =
        last.iter().any(is_input) || !probe.run(history.last(), target).number().is_finite();
    let has = |events: &[Event], kind| events.iter().any(|event| event.kind == kind);
    events.retain(|event| is_folded || has(&last, event.kind) || event.kind == EventKind::Flush);
    last.retain(|event| !has(&events, event.kind) && (events.is_empty() || !is_input(event)));
    events.append(&mut last);
    // A flush that leaves the result as it is has not mattered.
    let unflushed = probe.run(history.last(), &without_flush(*target));
    let flush_matters = has_flush || !unflushed.is_same(probe.run(history.last(), target));
    events.retain(|event| event.kind != EventKind::Flush || flush_matters);
    events
}
