//! The stencil and depth tests.

use sim_runtime::{Channel, Comparison, Encoding, Format, Row, Simd};
use wide::u32x4;

use crate::raster::coverage::{BITS_BY_ROWS, DISTANCES_BY_ROWS};
use crate::raster::footprint::{Footprint, QuadWords, quad_of};
use crate::raster::primitive::Quad;
use crate::texels::Plane;
use crate::{DepthStencil, RasterState, StencilOp, StencilTest};

/// Turns depths into the bits that a texel's first word holds.
#[derive(Clone, Copy)]
pub(crate) struct Encoder {
    range: [f32; 2],
    /// The number that stands for 1, unless floats are stored.
    largest: Option<f64>,
    offset: u32,
}

impl Encoder {
    #[inline(always)]
    pub fn encode<const N: usize>(self, depth: impl Fn(usize) -> f32) -> [u32; N] {
        let ([low, high], mut words) = (self.range, [0; N]);
        let clamped = |lane: usize| {
            let floor = if depth(lane) > low { depth(lane) } else { low };
            if floor < high { floor } else { high }
        };
        if let Some(largest) = self.largest {
            for (lane, word) in words.iter_mut().enumerate() {
                let rounded = f64::from(clamped(lane)).mul_add(largest, (1u64 << 52) as f64);
                *word = (rounded.to_bits() as u32) << self.offset;
            }
        } else {
            // The bits of floats that are not negative have the same order as the floats.
            for (lane, word) in words.iter_mut().enumerate() {
                *word = clamped(lane).to_bits();
            }
        }
        words
    }
}

pub(crate) struct DepthStage {
    pub(crate) encoder: Encoder,
    /// The bits of a texel's first word that hold depth, if that is tested.
    field: u32,
    function: Comparison,
    writes_depth: bool,
    /// For front and back faces, and the first bit of stencil in a texel.
    stencil: Option<([StencilTest; 2], u8)>,
}

#[inline(always)]
fn apply(operation: StencilOp, old: u32x4, reference: u32x4) -> u32x4 {
    // A lane of a comparison's result is -1 where it holds.
    match operation {
        StencilOp::Zero => u32x4::ZERO,
        StencilOp::Replace => reference,
        StencilOp::Increment => old - old.simd_ne(u32x4::splat(255)),
        StencilOp::Decrement => old + old.simd_ne(u32x4::ZERO),
        StencilOp::Invert => !old,
        StencilOp::IncrementWrap => old + u32x4::ONE,
        StencilOp::DecrementWrap => old - u32x4::ONE,
        StencilOp::Keep => old,
    }
}

#[inline(always)]
fn passes(function: Comparison, new: u32x4, old: u32x4) -> u32x4 {
    // A comparison's three bits say whether it passes for less, for equal and for greater.
    let bit = |bit: u8| u32x4::splat(u32::from(function as u8 >> bit & 1).wrapping_neg());
    let (less, equal, greater) = (bit(0), bit(1), bit(2));
    (new.simd_lt(old) & (less ^ equal) | new.simd_gt(old) & (greater ^ equal)) ^ equal
}

impl StencilTest {
    /// The samples that pass both tests, and the bits of their stencil values that change.
    #[inline(always)]
    fn test(&self, old: u32x4, depth_passes: u32x4) -> (u32x4, u32x4) {
        let [reference, mask, written] =
            [self.reference, self.value_mask, self.write_mask].map(|own| u32x4::splat(own.into()));
        let own = passes(self.function, reference & mask, old & mask);
        let [failed, hidden, passed] = self.operations;
        let new = own.bitselect(
            depth_passes.bitselect(apply(passed, old, reference), apply(hidden, old, reference)),
            apply(failed, old, reference),
        );
        (own & depth_passes, (old ^ new) & written)
    }
}

impl DepthStage {
    /// `format` is that of the attachment.
    pub fn new(state: &DepthStencil, format: Format, raster: &RasterState) -> Self {
        let [near, far] = raster.depth_range.map(|depth| depth as f32);
        let channel = state.depth.map_or(Channel::ABSENT, |_| format.channels[0]);
        let largest = ((1u64 << channel.bits) - 1) as u32;
        Self {
            encoder: Encoder {
                range: if raster.clamps_depth {
                    [near.min(far), near.max(far)]
                } else {
                    [0.0, 1.0]
                },
                largest: (channel.encoding != Encoding::Float).then_some(largest.into()),
                offset: channel.offset.into(),
            },
            field: largest << channel.offset,
            function: state.depth.map_or(Comparison::Always, |own| own.function),
            writes_depth: state.depth.is_some_and(|own| own.writes),
            stencil: (state.stencil).map(|faces| (faces, format.channels[1].offset)),
        }
    }

    /// Whether [`Self::test_plain`] applies: there is only a depth test, on texels of one word.
    #[inline(always)]
    pub(crate) fn is_plain(&self, plane: &Plane) -> bool {
        plane.format.bytes == 4 && self.stencil.is_none()
    }

    /// Like [`Self::test`], but in line, and it asks only for the depths of quads that it tests.
    #[inline(always)]
    pub(crate) fn test_plain(
        &self,
        plane: &mut Plane,
        footprint: Footprint,
        sample: usize,
        depths: impl Fn(usize) -> u32x4,
        mask: u64,
    ) -> u64 {
        self.test_texels::<4, false>(plane, footprint, sample, (depths, 0), mask)
    }

    /// Like [`Self::test_plain`] for a block, by its rows of pixels, which suit wide vectors better
    /// than quads do. It declines a block that does not lie wholly in a plane without samples.
    #[inline(always)]
    pub(crate) fn test_rows(
        &self,
        plane: &mut Plane,
        first: Quad,
        depth: impl Fn(f32, f32) -> f32,
        mask: u64,
    ) -> Option<u64> {
        let (left, stride) = (4 * usize::from(first.x), plane.stride as u32 as usize);
        let start = usize::from(first.y) * stride + left;
        let is_dense = plane.samples == 1 && left + 32 <= stride;
        let block = (plane.bytes.get_mut(start..start + 7 * stride + 32)).filter(|_| is_dense)?;
        let bit = |bit: u8| u32::from(self.function as u8 >> bit & 1).wrapping_neg();
        let (less, equal, greater, field) = (bit(0), bit(1), bit(2), self.field);
        let (written, mut all) = (if self.writes_depth { field } else { 0 }, 0);
        for half in 0..2 {
            let (live, mut passed) = ((mask >> (32 * half)) as u32, 0);
            let new = self.encoder.encode::<32>(|index| {
                let [x, y] = &DISTANCES_BY_ROWS;
                depth(x[index], y[index] + (4 * half) as f32)
            });
            let row_at = |row: usize| (4 * half + row) * stride;
            let mut rows = [[0u8; 32]; 4];
            for (index, row) in rows.iter_mut().enumerate() {
                row.copy_from_slice(&block[row_at(index)..][..32]);
            }
            let mut words: [u32; 32] = zerocopy::transmute!(rows);
            for index in 0..32 {
                let (new, old) = (new[index], words[index] & field);
                let unequal = if new < old { less } else { greater };
                let own = if new == old { equal } else { unequal } & live & BITS_BY_ROWS[index];
                words[index] ^= (old ^ new) & if own != 0 { written } else { 0 };
                passed |= own;
            }
            let rows: [[u8; 32]; 4] = zerocopy::transmute!(words);
            for (index, row) in rows.iter().enumerate() {
                block[row_at(index)..][..32].copy_from_slice(row);
            }
            all |= u64::from(passed) << (32 * half);
        }
        Some(all)
    }

    /// Tests the samples of `mask`, writes the results, and gives those that pass. `backs` has a bit
    /// for each quad of a back face.
    pub(crate) fn test(
        &self,
        plane: &mut Plane,
        footprint: Footprint,
        sample: usize,
        (depths, backs): (&Row, u16),
        mask: u64,
    ) -> u64 {
        let given = (|index| quad_of(depths, index), backs);
        match (plane.format.bytes, self.stencil.is_some()) {
            (4, false) => Simd::preferred().run(
                #[inline(always)]
                || self.test_texels::<4, false>(plane, footprint, sample, given, mask),
            ),
            (1, _) => self.test_texels::<1, true>(plane, footprint, sample, given, mask),
            (2, _) => self.test_texels::<2, false>(plane, footprint, sample, given, mask),
            (4, true) => self.test_texels::<4, true>(plane, footprint, sample, given, mask),
            _ => self.test_texels::<8, true>(plane, footprint, sample, given, mask),
        }
    }

    #[inline(always)]
    fn test_texels<const BYTES: usize, const MAY_HAVE_STENCIL: bool>(
        &self,
        plane: &mut Plane,
        footprint: Footprint,
        sample: usize,
        (depths, backs): (impl Fn(usize) -> u32x4, u16),
        mask: u64,
    ) -> u64 {
        let field = u32x4::splat(self.field);
        let written = if self.writes_depth {
            field
        } else {
            u32x4::ZERO
        };
        let (function, mut all) = (self.function, 0);
        let passed = &mut all;
        footprint.visit::<BYTES>(
            plane,
            sample,
            mask,
            #[inline(always)]
            move |index, live, mut words: QuadWords| {
                let new = depths(index);
                let mut survivors = live & passes(function, new, words[0] & field);
                if let Some((faces, offset)) = self.stencil.as_ref().filter(|_| MAY_HAVE_STENCIL) {
                    let (word, shift) = (&mut words[BYTES / 8], u32::from(offset % 32));
                    let old = (*word >> shift) & u32x4::splat(255);
                    let change;
                    (survivors, change) =
                        faces[usize::from(backs >> index & 1)].test(old, survivors);
                    *word ^= (change & live) << shift;
                }
                words[0] ^= (words[0] ^ new) & survivors & written;
                *passed |= u64::from(survivors.to_bitmask()) << (4 * index);
                Some(words)
            },
        );
        all
    }
}
