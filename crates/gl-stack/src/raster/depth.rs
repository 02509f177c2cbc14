//! The stencil and depth tests, a quad at a time.

use std::array::from_fn;

use sim_runtime::{Channel, Comparison, Encoding};

use super::primitive::Quad;
use crate::gl::*;
use crate::objects::Complete;
use crate::pixels::Plane;
use crate::pixels::codec::words_of;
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

fn apply(operation: u32, old: u8, reference: u8) -> u8 {
    match operation {
        ZERO => 0,
        REPLACE => reference,
        INCR => old.saturating_add(1),
        DECR => old.saturating_sub(1),
        INVERT => !old,
        INCR_WRAP => old.wrapping_add(1),
        DECR_WRAP => old.wrapping_sub(1),
        _ => old,
    }
}

impl Stencil {
    /// Whether a sample passes both tests, and its new stencil value.
    fn test(&self, old: u8, depth_passes: bool) -> (bool, u8) {
        let (reference, mask) = (self.reference.clamp(0, 255) as u8, self.value_mask as u8);
        let passes = self.function.passes(reference & mask, old & mask);
        let new = apply(
            self.operations[if passes {
                1 + usize::from(depth_passes)
            } else {
                0
            }],
            old,
            reference,
        );
        (
            passes && depth_passes,
            old & !self.write_mask as u8 | new & self.write_mask as u8,
        )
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

    /// Tests the samples of a quad that are in `mask`, writes the results, and gives those that pass.
    #[inline(always)]
    pub(super) fn test(
        &self,
        plane: &mut Plane,
        quad: Quad,
        sample: usize,
        depths: [f32; 4],
        mask: u8,
        front: bool,
    ) -> u8 {
        let (step, [low, high]) = (plane.samples * usize::from(plane.format.bytes), self.range);
        let start = usize::from(quad.y) * plane.stride
            + usize::from(quad.x) * step
            + sample * usize::from(plane.format.bytes);
        let places = [
            start,
            start + step,
            start + plane.stride,
            start + plane.stride + step,
        ];
        let largest = ((1u64 << self.channel.bits) - 1) as u32;
        // The bits of floats that are not negative have the same order as the floats.
        let new: [u32; 4] = from_fn(|lane| {
            let floor = if depths[lane] > low {
                depths[lane]
            } else {
                low
            };
            let depth = if floor < high { floor } else { high };
            match self.channel.encoding {
                Encoding::Float => depth.to_bits(),
                _ => f64::from(depth)
                    .mul_add(largest.into(), (1u64 << 52) as f64)
                    .to_bits() as u32,
            }
        });
        match plane.format.bytes {
            1 => self.test_texels::<1>(plane.bytes, places, new, largest, mask, front),
            2 => self.test_texels::<2>(plane.bytes, places, new, largest, mask, front),
            4 => self.test_texels::<4>(plane.bytes, places, new, largest, mask, front),
            _ => self.test_texels::<8>(plane.bytes, places, new, largest, mask, front),
        }
    }

    #[inline(always)]
    fn test_texels<const BYTES: usize>(
        &self,
        bytes: &mut [u8],
        places: [usize; 4],
        new: [u32; 4],
        largest: u32,
        mask: u8,
        front: bool,
    ) -> u8 {
        let (shift, mut passed) = (self.channel.offset, 0);
        for lane in (0..4).filter(|lane| mask >> lane & 1 != 0) {
            let texel = &mut bytes[places[lane]..][..BYTES];
            let [low, high, ..] = words_of::<BYTES>(texel);
            let (mut bits, old) = (
                u64::from(low) | u64::from(high) << 32,
                low >> shift & largest,
            );
            // A comparison's three bits say whether it passes for less, for equal and for greater.
            let order = u8::from(new[lane] >= old) + u8::from(new[lane] > old);
            let mut passes = self.function as u8 >> order & 1 != 0;
            if let Some((faces, offset)) = &self.stencil {
                let stencil;
                (passes, stencil) = faces[usize::from(!front)].test((bits >> offset) as u8, passes);
                bits = bits & !(0xff << offset) | u64::from(stencil) << offset;
            }
            let change = if passes && self.writes_depth {
                old ^ new[lane]
            } else {
                0
            };
            texel.copy_from_slice(&(bits ^ u64::from(change) << shift).to_le_bytes()[..BYTES]);
            passed |= u8::from(passes) << lane;
        }
        passed
    }
}
