//! Primitives, sorted into the bands of rows that they touch.

use std::ops::Range;

use sim_runtime::{prefetch, prefetch_to_write};

use super::primitive::Primitive;
use crate::threads::BAND_ROWS;

/// How many primitives are prefetched. One thread writes them, and any may read them.
const AHEAD: usize = 6;

/// The primitives that one thread has set up. No two share a cache line.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Bins {
    primitives: Vec<Primitive>,
    /// For each band, indices into `primitives`.
    bands: Vec<Vec<u32>>,
    /// The bands that may have some.
    used: Range<usize>,
    pixels: u64,
}

impl Bins {
    pub(super) fn clear(&mut self) {
        for primitive in self.primitives.iter().take(AHEAD) {
            prefetch_to_write(primitive);
        }
        self.primitives.clear();
        (self.bands[std::mem::take(&mut self.used)].iter_mut()).for_each(Vec::clear);
        self.pixels = 0;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, primitive: Primitive) {
        let (bounds, index) = (primitive.bounds, self.primitives.len() as u32);
        prefetch_to_write(
            self.primitives
                .as_ptr()
                .wrapping_add(index as usize + AHEAD),
        );
        let bands =
            bounds.low[1] as usize / BAND_ROWS..(bounds.high[1] - 1) as usize / BAND_ROWS + 1;
        if self.bands.len() < bands.end {
            self.bands.resize_with(bands.end, Vec::new);
        }
        self.used = union(self.used.clone(), bands.clone());
        for band in &mut self.bands[bands] {
            band.push(index);
        }
        self.pixels += primitive.pixels();
        self.primitives.push(primitive);
    }
}

#[inline(always)]
fn union(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b,
        (_, true) => a,
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

/// All that a batch draws, in order.
#[derive(Clone, Copy)]
pub(crate) struct Binned<'a>(pub(super) &'a [Bins]);

impl<'a> Binned<'a> {
    /// How many primitives there are.
    pub fn count(self) -> u64 {
        self.0.iter().map(|bins| bins.primitives.len() as u64).sum()
    }

    /// About how many pixels they cover.
    pub fn pixels(self) -> u64 {
        self.0.iter().map(|bins| bins.pixels).sum()
    }

    /// The bands from the first that has a primitive to the last.
    pub fn bands(self) -> Range<usize> {
        (self.0.iter().map(|bins| bins.used.clone())).fold(0..0, union)
    }

    /// The primitives that touch a band.
    #[inline(always)]
    pub fn in_band(self, band: usize) -> InBand<'a> {
        InBand {
            later: self.0.iter(),
            band,
            primitives: &[],
            indices: &[],
        }
    }
}

pub(crate) struct InBand<'a> {
    later: std::slice::Iter<'a, Bins>,
    band: usize,
    /// Those of the present bins, and the indices of those that are still to come.
    primitives: &'a [Primitive],
    indices: &'a [u32],
}

impl<'a> Iterator for InBand<'a> {
    type Item = &'a Primitive;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let mut wanted = AHEAD..AHEAD + 1;
        while self.indices.is_empty() {
            let bins = self.later.find(|bins| bins.used.contains(&self.band))?;
            (self.primitives, self.indices) = (&bins.primitives, &bins.bands[self.band]);
            wanted.start = 1;
        }
        for &index in wanted.map_while(|place| self.indices.get(place)) {
            prefetch(self.primitives.as_ptr().wrapping_add(index as usize));
        }
        Some(&self.primitives[*self.indices.split_off_first()? as usize])
    }
}
