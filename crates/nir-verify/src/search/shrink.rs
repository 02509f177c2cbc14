//! Makes a counterexample easier to read, and to reproduce with a draw call.

use nir_core::float;
use nir_float_check::Verdict;

use super::runner::{Outcome, Runner};
use crate::interface::{NOISE, Role, Slot, Trial};

/// The operations that shrinking may take.
const BUDGET: u64 = 3_000_000;

struct Shrinker<'r, 'a> {
    runner: &'r mut Runner<'a>,
    best: Outcome,
    end: u64,
}

impl Shrinker<'_, '_> {
    fn lane(&self) -> usize {
        self.best
            .judgement
            .witness
            .map_or(0, |witness| witness.lane)
    }

    /// Keeps a change if the same kind of miscompile is still there.
    fn keep(&mut self, change: impl FnOnce(&mut Trial)) -> bool {
        let mut trial = self.best.trial.clone();
        change(&mut trial);
        if trial == self.best.trial || self.runner.work > self.end {
            return trial == self.best.trial;
        }
        let outcome = self.runner.attempt(trial).filter(|outcome| {
            outcome.judgement.verdict == Verdict::Miscompile
                && outcome.judgement.reason == self.best.judgement.reason
        });
        outcome.map(|outcome| self.best = outcome).is_some()
    }

    fn simplify(&mut self, slot: &Slot) {
        let present = self.best.trial.cells[slot.cell(self.lane())];
        let (size, value) = (
            slot.scalar.bits,
            float::decode(present, slot.scalar.bits.max(16)),
        );
        let candidates = match slot.role {
            Role::Texture(..) => {
                self.keep(|trial| trial.cells[slot.cells()][1..].fill(NOISE));
                return;
            }
            _ if slot.is_float() => {
                let rounded = |scale: f64| (value * scale).round() / scale + 0.0;
                [0.0, 1.0, 0.5, rounded(1.0), rounded(4.0), rounded(100.0)]
                    .map(|own| float::encode(own, size))
            }
            _ => [
                0,
                1,
                float::mask(size),
                present & 0xff,
                present & 0xffff,
                present & float::sign_bit(size),
            ],
        };
        for bits in candidates {
            if self.keep(|trial| {
                slot.cells()
                    .for_each(|cell| slot.set(&mut trial.cells, cell, bits))
            }) {
                return;
            }
        }
    }
}

pub fn shrink(runner: &mut Runner, outcome: Outcome) -> Outcome {
    let interface = runner.interface();
    // Each trial of an endless loop takes long.
    if outcome.runs.is_none() {
        return outcome;
    }
    let mut shrinker = Shrinker {
        end: runner.work + BUDGET,
        runner,
        best: outcome,
    };
    let lane = shrinker.lane();
    shrinker.keep(|trial| interface.flatten(trial, lane));
    for slot in &interface.slots[interface.workgroup..] {
        shrinker.simplify(slot);
    }
    let read = shrinker.best.cells_read(interface, None);
    let is_unread = |slot: &&Slot| read.binary_search(&(slot.first as u32)).is_err();
    let zero = |trial: &mut Trial, slot: &Slot| {
        if !matches!(slot.role, Role::Texture(..)) {
            slot.cells()
                .for_each(|cell| slot.set(&mut trial.cells, cell, 0));
        }
    };
    shrinker.keep(|trial| {
        interface
            .slots
            .iter()
            .filter(is_unread)
            .for_each(|slot| zero(trial, slot))
    });
    // Most inputs of a large shader do not matter, so they are cleared in runs first.
    for length in [64, 8]
        .into_iter()
        .filter(|&length| read.len() > 2 * length)
    {
        for cells in read.chunks(length) {
            shrinker.keep(|trial| {
                cells
                    .iter()
                    .for_each(|&cell| zero(trial, interface.slot_of(cell as usize)))
            });
        }
    }
    for &cell in &read {
        shrinker.simplify(interface.slot_of(cell as usize));
    }
    shrinker.best
}
