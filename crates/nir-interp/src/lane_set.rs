//! Sets of invocations.

use sim_runtime::{LANES, Wave};
use smallvec::SmallVec;

/// One mask for each wave of a group. Lanes are numbered through all the waves.
#[derive(Clone, Debug, Default)]
pub struct LaneSet(SmallVec<[u64; 1]>);

impl LaneSet {
    pub fn active_in(waves: &[Wave]) -> Self {
        Self(waves.iter().map(|wave| wave.active).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&mask| mask == 0)
    }

    pub fn contains(&self, lane: usize) -> bool {
        self.0
            .get(lane / LANES)
            .is_some_and(|mask| mask >> (lane % LANES) & 1 == 1)
    }

    /// One more than its last lane.
    pub fn end(&self) -> usize {
        self.iter().last().map_or(0, |lane| lane + 1)
    }

    /// Each wave's number and mask.
    pub fn masks(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().copied().enumerate()
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.masks()
            .flat_map(|(wave, mask)| sim_runtime::lanes(mask).map(move |lane| wave * LANES + lane))
    }

    pub fn add(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        for (wave, mask) in other.masks() {
            self.0[wave] |= mask;
        }
    }

    /// The lanes that pass a test.
    pub fn filter(&self, mut test: impl FnMut(usize) -> bool) -> Self {
        let mut kept = self.clone();
        for lane in self.iter().filter(|&lane| !test(lane)) {
            kept.0[lane / LANES] &= !(1 << (lane % LANES));
        }
        kept
    }
}
