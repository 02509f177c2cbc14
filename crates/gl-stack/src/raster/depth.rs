//! The stencil and depth tests, a quad at a time.

use sim_runtime::{Channel, Comparison, Encoding, LANES, Row, Simd};
use wide::u32x4;

use super::footprint::{Footprint, QuadWords, quad_of};
use crate::gl::*;
use crate::objects::Complete;
use crate::pixels::Plane;
use crate::state::{RenderState, Stencil};

pub(crate) struct DepthStage {
    /// Absent if depth is not tested.
    channel: Channel,
    function: Comparison,
    writes_depth: bool,
    range: [f32; 2],
    /// For front and back faces, and the first bit of stencil in a texel.
    stencil: Option<([Stencil; 2], u8)>,
}

#[inline(always)]
fn apply(operation: u32, old: u32x4, reference: u32x4) -> u32x4 {
    // A lane of a comparison's result is -1 where it holds.
    match operation {
        ZERO => u32x4::ZERO,
        REPLACE => reference,
        INCR => old - old.simd_ne(u32x4::splat(255)),
        DECR => old + old.simd_ne(u32x4::ZERO),
        INVERT => !old,
        INCR_WRAP => old + u32x4::ONE,
        DECR_WRAP => old - u32x4::ONE,
        _ => old,
    }
}

#[inline(always)]
fn passes(function: Comparison, new: u32x4, old: u32x4) -> u32x4 {
    // A comparison's three bits say whether it passes for less, for equal and for greater.
    let bit = |bit: u8| u32x4::splat(u32::from(function as u8 >> bit & 1).wrapping_neg());
    let (less, equal, greater) = (bit(0), bit(1), bit(2));
    (new.simd_lt(old) & (less ^ equal) | new.simd_gt(old) & (greater ^ equal)) ^ equal
}

impl Stencil {
    /// The samples that pass both tests, and the bits of their stencil values that change.
    #[inline(always)]
    fn test(&self, old: u32x4, depth_passes: u32x4) -> (u32x4, u32x4) {
        let [reference, mask, written] = [
            self.reference.clamp(0, 255) as u32,
            self.value_mask,
            self.write_mask & 255,
        ]
        .map(u32x4::splat);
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
    /// `None` if neither test applies.
    pub fn new(state: &RenderState, framebuffer: &Complete) -> Option<Self> {
        let depth = framebuffer.depth().filter(|_| state.is_on(DEPTH_TEST));
        let stencil = framebuffer.stencil().filter(|_| state.is_on(STENCIL_TEST));
        let [near, far] = state.depth_range.map(|depth| depth as f32);
        depth.or(stencil).map(|_| Self {
            channel: depth.map_or(Channel::ABSENT, |depth| depth.format.texels.channels[0]),
            function: depth.map_or(Comparison::Always, |_| state.depth_function),
            writes_depth: depth.is_some() && state.depth_mask,
            range: if state.is_on(DEPTH_CLAMP) {
                [near.min(far), near.max(far)]
            } else {
                [0.0, 1.0]
            },
            stencil: stencil
                .map(|stencil| (state.stencil, stencil.format.texels.channels[1].offset)),
        })
    }

    fn largest(&self) -> u32 {
        ((1u64 << self.channel.bits) - 1) as u32
    }

    /// Each lane's depth, in the bits of the first word of a texel where it is stored.
    #[inline(always)]
    pub(super) fn encode(&self, depth: impl Fn(usize) -> f32) -> Row {
        let ([low, high], mut row) = (self.range, Row::ZERO);
        let clamped = |lane: usize| {
            let floor = if depth(lane) > low { depth(lane) } else { low };
            if floor < high { floor } else { high }
        };
        if self.channel.encoding == Encoding::Float {
            // The bits of floats that are not negative have the same order as the floats.
            for lane in 0..LANES {
                row.0[lane] = clamped(lane).to_bits();
            }
        } else {
            let (largest, rounder) = (f64::from(self.largest()), (1u64 << 52) as f64);
            for lane in 0..LANES {
                let rounded = f64::from(clamped(lane)).mul_add(largest, rounder);
                row.0[lane] = (rounded.to_bits() as u32) << self.channel.offset;
            }
        }
        row
    }

    /// Tests the samples of `mask`, writes the results, and gives those that pass. `backs` has a bit
    /// for each quad of a back face.
    pub(super) fn test(
        &self,
        plane: &mut Plane,
        footprint: Footprint,
        sample: usize,
        (depths, backs): (&Row, u16),
        mask: u64,
    ) -> u64 {
        let given = (depths, backs);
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
        (depths, backs): (&Row, u16),
        mask: u64,
    ) -> u64 {
        let field = u32x4::splat(self.largest() << self.channel.offset);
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
                let new = quad_of(depths, index);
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
