//! The verdict on one change to a shader, for one set of inputs.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use nir_core::{Mode, Precision, Shader, Stage, Target, float};
use nir_interp::{Outcome, Output, Tracer, Word, Written};

use crate::ball::{least_normal, unit};
use crate::bounded::{Bounded, Leeway, Rival};
use crate::pair::{Correspondence, Pair, SamePlaces};
use crate::shared::{Lineage, SharedDecisions};
use crate::{Dialect, Judgement, Marks, Run, Sample, Trail, Verdict, Version};

/// How far a change may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latitude {
    /// It must keep every bit.
    Bits,
    /// A pass that may round otherwise: results that no float freedom feeds keep their bits, and the
    /// others stay within the permitted error.
    Rounding,
    /// Another compiler: each result stays within the error that the specifications permit.
    Specification,
}

/// What a change has done to one result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// It is defined, and has kept its bits.
    Same,
    /// It is not defined, and happens to have kept its bits.
    SameButUndefined,
    /// It has changed within the permitted error.
    Within,
    /// It was undefined.
    Undefined,
    /// It came through an infinity or a NaN, or from a branch on an undefined value.
    Unconstrained,
    /// It has changed, and the permitted error may or may not cover that.
    Undecided,
    /// It has changed, and must not, for this reason.
    Wrong(&'static str),
}

impl Finding {
    pub(crate) fn verdict(self) -> (Verdict, &'static str) {
        match self {
            Self::Same | Self::SameButUndefined => (Verdict::Identical, "no bit has changed"),
            Self::Within => (
                Verdict::Permitted,
                "the change is within the permitted error",
            ),
            Self::Undefined => (
                Verdict::Permitted,
                "the result depends on an undefined value, or on the bits of a NaN",
            ),
            Self::Unconstrained => (
                Verdict::Permitted,
                "the result depends on an infinity, a NaN or a branch on an undefined value",
            ),
            Self::Undecided => (
                Verdict::Inconclusive,
                "a decision falls within the permitted error",
            ),
            Self::Wrong(reason) => (Verdict::Miscompile, reason),
        }
    }
}

/// One version, the inputs as it sees them, and its run on those.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// The version.
    pub version: Version<'a>,
    /// The inputs.
    pub sample: &'a Sample<'a>,
    /// The run.
    pub run: &'a Run,
}

/// Compares the runs of two versions.
pub struct Judge<'a> {
    /// The first version, and the second.
    pub sides: [Side<'a>; 2],
    /// How far the second may depart from the first.
    pub latitude: Latitude,
    /// The GPU.
    pub target: &'a Target,
    /// Which results belong together.
    pub correspondence: &'a dyn Correspondence,
    /// It is filled in when it is first needed, and holds for all inputs of these two versions.
    pub leeway: &'a OnceCell<Leeway>,
}

/// Judges a pass by the runs of the IR before and after it on one sample. Unless it `may_round`
/// otherwise, it must keep every bit.
pub fn judge(
    versions: [(&Shader, &Run); 2],
    may_round: bool,
    target: &Target,
    sample: &Sample,
) -> Judgement {
    let sides = versions.map(|(shader, run)| Side {
        version: Version::ir(shader),
        sample,
        run,
    });
    let latitude = match may_round {
        true => Latitude::Rounding,
        false => Latitude::Bits,
    };
    let judge = Judge {
        sides,
        latitude,
        target,
        correspondence: &SamePlaces,
        leeway: &OnceCell::new(),
    };
    judge.judge(&mut |_, _| {})
}

/// Both versions, run on balls.
struct Unrounded<'a> {
    tracers: [&'a Bounded<'a>; 2],
    pairs: BTreeMap<Output, Pair>,
}

/// The most drift that an undecided result counts for. Its decision may have turned by right.
const UNDECIDED_DRIFT: f64 = 0.125;

impl Unrounded<'_> {
    /// The share of its permitted error by which a float changes even without rounding.
    fn drift(&self, output: Output) -> Option<f64> {
        let ([before, after], pair) = (self.tracers, self.pairs.get(&output)?);
        let size = Some(pair.written.size).filter(|&size| size >= 16)?;
        let (old, new) = (before.ball(pair.old, size)?, after.ball(pair.new, size)?);
        let gap = (new.value - old.value).abs();
        (gap > 4.0 * (old.noise + new.noise)).then(|| gap / (old.radius + least_normal(size)))
    }
}

impl Judge<'_> {
    /// Gives the worst that has happened to any result, and shows `see` what has to each.
    pub fn judge(&self, see: &mut dyn FnMut(Output, Finding)) -> Judgement {
        let [before, after] = self.sides;
        let mut judgement = Judgement::IDENTICAL;
        let mut moved = Vec::new();
        for mut pair in self.pairs([&before.run.outcome, &after.run.outcome]) {
            match self.by_bits(&mut pair) {
                Some(finding) => {
                    see(pair.output, finding);
                    judgement.consider(finding, &pair);
                }
                None => moved.push(pair),
            }
        }
        if judgement.verdict < Verdict::Miscompile && !moved.is_empty() {
            let (mut findings, has_close_call) =
                self.by_errors(&moved, Default::default(), &mut judgement);
            let is_wrong = |finding: &Finding| matches!(finding, Finding::Wrong(_));
            if has_close_call
                && !findings.iter().any(is_wrong)
                && let Some(shared) = self.shared_decisions(&mut judgement.work)
            {
                findings = self.by_errors(&moved, shared, &mut judgement).0;
            }
            for (pair, finding) in moved.iter().zip(findings) {
                see(pair.output, finding);
                judgement.consider(finding, pair);
            }
        }
        if judgement.verdict < Verdict::Miscompile && self.adds_race() {
            let reason = "invocations now race for memory, as no barrier stands between them";
            return Judgement::without_witness(Verdict::Miscompile, reason);
        }
        judgement
    }

    /// Whether the first version's own run is so sure that the second may not go another way.
    pub fn is_path_certain(&self) -> bool {
        let is_certain = |trail: &Trail| {
            !(trail.all_doubts()).intersects(Marks::UNCONSTRAINED | Marks::UNDECIDED)
        };
        let before = self.sides[0];
        let (leeway, calls) = Default::default();
        let mut tracer = self.bounded(0, Some((&leeway, &calls)));
        is_certain(&before.run.trail)
            && (self.latitude == Latitude::Bits
                || (self.trace(0, &mut tracer).is_some() && is_certain(&tracer.marker.trail)))
    }

    fn adds_race(&self) -> bool {
        let [before, after] = self.sides.map(|side| &side.run.trail);
        self.latitude == Latitude::Specification
            && self.sides[0].version.shader.stage == Stage::Compute
            && before.race.is_none()
            && after.race.is_some()
            && self.is_path_certain()
    }

    fn pairs(&self, outcomes: [&Outcome; 2]) -> Vec<Pair> {
        Pair::all(outcomes, self.correspondence, self.sides[0].sample)
    }

    /// Why a result of the first version binds nobody, if it does not. A pass that has left every
    /// operation on an infinity or a NaN alone has not used its freedom to disregard those.
    fn excuse(&self, word: Word, lane: usize, trail: &Trail) -> Option<Finding> {
        let [before, after] = self.sides.map(|side| &side.run.trail);
        let excusing = match self.latitude {
            Latitude::Rounding if before.treats_nonfinite_like(after) => Marks::UNSPECIFIED,
            _ => Marks::UNCONSTRAINED,
        };
        let marks = Marks::of(word);
        if marks.intersects(Marks::UNSPECIFIED | Marks::UNWRITTEN) {
            Some(Finding::Undefined)
        } else if (marks | trail.doubts(lane)).intersects(excusing) {
            Some(Finding::Unconstrained)
        } else {
            None
        }
    }

    /// What can be said without bounds on the error.
    fn by_bits(&self, pair: &mut Pair) -> Option<Finding> {
        let [before, after] = self.sides.map(|side| &side.run.trail);
        let (old, new) = (Marks::of(pair.old), Marks::of(pair.new));
        let (lane, is_strict) = (pair.written.lane, self.latitude == Latitude::Bits);
        let excuse = self.excuse(pair.old, lane, before);
        let is_free = old.contains(Marks::FREE)
            || (!is_strict
                && before.path != after.path
                && before.doubts(lane).contains(Marks::FREE));
        let must_keep_bits = match self.latitude {
            Latitude::Bits => true,
            Latitude::Rounding => !is_free,
            Latitude::Specification => false,
        };
        // A pass that keeps all bits keeps those of infinities too.
        let binds = excuse.is_none()
            || (is_strict
                && !(old | before.doubts(lane)).intersects(Marks::UNSPECIFIED | Marks::UNWRITTEN));
        Some(match excuse {
            Some(excuse) if !binds && !pair.is_same() => excuse,
            Some(_) if !binds => Finding::SameButUndefined,
            _ if new.contains(Marks::UNWRITTEN) && must_keep_bits => Finding::Wrong(UNWRITTEN),
            _ if new.contains(Marks::UNWRITTEN) => return None,
            _ if must_keep_bits && !is_free && new.contains(Marks::INEXACT) => {
                Finding::Wrong("a result that was exact now comes from an operation that is not")
            }
            _ if let Some(reason) = self.loses_guarantee(pair) => Finding::Wrong(reason),
            Some(_) if pair.is_same() => Finding::SameButUndefined,
            _ if pair.is_same() => Finding::Same,
            _ if is_strict => Finding::Wrong("the pass must keep every bit"),
            _ if must_keep_bits => {
                Finding::Wrong("the result is exact, so its bits must not change")
            }
            _ => return None,
        })
    }

    /// Why the second version lets a GPU do what the first did not, even if the bits are the same.
    fn loses_guarantee(&self, pair: &mut Pair) -> Option<&'static str> {
        if self.latitude != Latitude::Specification {
            return None;
        }
        let (old, new, before) = (Marks::of(pair.old), Marks::of(pair.new), self.sides[0]);
        let arithmetic = Marks::PRECISE | Marks::INEXACT;
        if old & arithmetic == Marks::PRECISE
            && new & (arithmetic | Marks::CHAINED) == Marks::INEXACT | Marks::CHAINED
        {
            return Some("the result was `precise`, and may now be fused or regrouped");
        }
        let has_narrow_output = || {
            let mut variables = before.version.shader.variables.values();
            variables.any(|data| {
                let precision = data.qualifiers.precision;
                data.mode == Mode::Output && precision.is_some_and(|own| own != Precision::High)
            })
        };
        if (new - old).contains(Marks::RELAXED)
            && before.version.dialect != Dialect::Ir
            && pair.written.size == 32
            && self.correspondence.is_float(pair.output)
            && !has_narrow_output()
        {
            let half = float::encode(float::decode(pair.new.bits, 32), 16);
            let narrowed = float::encode(float::decode(half, 16), 32);
            if narrowed.abs_diff(pair.old.bits) > 1 << 10 {
                pair.new.bits = narrowed;
                return Some("the result had 32 bits of precision, and may now have 16");
            }
        }
        None
    }

    fn bounded<'b>(&'b self, side: usize, rival: Option<Rival<'b>>) -> Bounded<'b> {
        let Side {
            version, sample, ..
        } = self.sides[side];
        Bounded::new(version.dialect, (sample, self.target.sampling), rival)
    }

    fn trace(&self, side: usize, tracer: &mut dyn Tracer) -> Option<Outcome> {
        let Side {
            version,
            sample,
            run,
        } = self.sides[side];
        // A loop that waits for rounding to end it may go on for ever without.
        let step_budget = 4 * run.outcome.steps + 64;
        (sample.trace_within(step_budget, version.shader, self.target, tracer)).ok()
    }

    /// The decisions that both versions make on the same expressions, if there are any.
    fn shared_decisions(&self, work: &mut u64) -> Option<[SharedDecisions; 2]> {
        let mut runs = [Lineage::default(), Lineage::default()];
        for (side, run) in runs.iter_mut().enumerate() {
            self.trace(side, run)?;
            *work += run.work;
        }
        Some(SharedDecisions::between(runs.each_ref())).filter(|[own, _]| !own.is_empty())
    }

    /// Runs both versions on balls, and judges the results whose bits have changed. It also says
    /// whether a decision fell within the error. The work and the drift go into `judgement`.
    fn by_errors(
        &self,
        moved: &[Pair],
        [old_shared, new_shared]: [SharedDecisions; 2],
        judgement: &mut Judgement,
    ) -> (Vec<Finding>, bool) {
        let [first, second] = self.sides.map(|side| side.version);
        let leeway = self.leeway.get_or_init(|| Leeway::between(first, second));
        let mut after = self.bounded(1, None);
        after.shared = new_shared;
        let new = self.trace(1, &mut after);
        let mut before = self.bounded(0, Some((leeway, &after.calls)));
        before.shared = old_shared;
        let old = self.trace(0, &mut before);
        judgement.work += before.marker.trail.work + after.marker.trail.work;
        let Some((old, new)) = old.zip(new) else {
            return (vec![Finding::Undecided; moved.len()], before.has_close_call);
        };
        let pairs = self.pairs([&old, &new]).into_iter();
        let unrounded = Unrounded {
            tracers: [&before, &after],
            pairs: pairs.map(|pair| (pair.output, pair)).collect(),
        };
        judgement.drift = 0.0;
        let judge = |pair: &Pair| {
            let finding = self.by_error(pair, &unrounded);
            let most = match finding {
                Finding::Within => 1.0,
                Finding::Undecided => UNDECIDED_DRIFT,
                _ => 0.0,
            };
            let drift = unrounded.drift(pair.output).unwrap_or(0.0);
            judgement.drift = judgement.drift.max(drift.min(most));
            finding
        };
        (moved.iter().map(judge).collect(), before.has_close_call)
    }

    /// Judges a result whose bits have changed.
    fn by_error(&self, rounded: &Pair, unrounded: &Unrounded) -> Finding {
        let [before, after] = unrounded.tracers;
        let Written { lane, size, .. } = rounded.written;
        let Some(pair) = unrounded.pairs.get(&rounded.output) else {
            // Without rounding, neither version writes it.
            return Finding::Within;
        };
        let trail = &before.marker.trail;
        let is_undecided = (Marks::of(pair.old) | trail.doubts(lane)).contains(Marks::UNDECIDED)
            || (trail.race.is_some() && self.latitude == Latitude::Specification);
        let is_unwritten = Marks::of(pair.new).contains(Marks::UNWRITTEN);
        let wrong = |reason| match self.excuse(pair.old, lane, trail) {
            Some(excuse) => excuse,
            None if is_undecided => Finding::Undecided,
            None => Finding::Wrong(reason),
        };
        let is_float = size >= 16
            && (self.correspondence.is_float(pair.output)
                || before
                    .own_ball(pair.old)
                    .or(after.own_ball(pair.new))
                    .is_some());
        let reason = match Marks::of(rounded.new) {
            _ if is_unwritten => return wrong(UNWRITTEN),
            marks if marks.contains(Marks::UNSPECIFIED) => "a defined result has become undefined",
            _ if is_float && !float::decode(rounded.new.bits, size).is_finite() => {
                "a finite result has become an infinity or a NaN"
            }
            _ if is_float => "the result changes by more than the permitted error",
            _ => "the result changes",
        };
        let old = match is_float.then(|| before.ball(pair.old, size)) {
            Some(Some(old)) => old,
            Some(None)
                if self.latitude == Latitude::Specification
                    && !Marks::of(pair.old).contains(Marks::PRECISE) =>
            {
                return Finding::Unconstrained;
            }
            _ if pair.is_same() => return Finding::Within,
            _ => return wrong(reason),
        };
        let computed = float::decode(rounded.new.bits, size);
        let slack = old.radius + old.noise + least_normal(size);
        let gap = (computed - old.value).abs();
        let Some(new) = after.ball(pair.new, size) else {
            return if gap <= slack {
                Finding::Within
            } else {
                wrong(reason)
            };
        };
        let (ideal_gap, noise) = ((new.value - old.value).abs(), 4.0 * (old.noise + new.noise));
        if gap > slack && ideal_gap > slack + noise {
            return wrong(reason);
        }
        let is_stable = gap <= 4096.0 * (slack + unit(size) * old.value.abs().max(1.0));
        let may_cancel = !after.is_tame
            || (Marks::of(pair.new) | after.marker.trail.doubts(lane)).contains(Marks::UNDECIDED);
        match is_undecided && ideal_gap > noise {
            _ if !is_stable && !may_cancel && !is_undecided => {
                wrong("the formula is the same without rounding, but now loses most of its digits")
            }
            // A ball that is as wide as its value would hold a wrong result too.
            false if ideal_gap <= noise || old.radius <= 0.05 * old.value.abs().max(1.0) => {
                Finding::Within
            }
            _ => Finding::Undecided,
        }
    }
}

const UNWRITTEN: &str = "an output is no longer written";
