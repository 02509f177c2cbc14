//! Where the lanes of a wave lie in a plane, and how their texels are read and written.

use sim_runtime::Row;
use wide::u32x4;

use super::primitive::{QUADS, Quad};
use super::tiles::{Covered, LANE_POSITIONS};
use crate::texels::Plane;
use crate::texels::codec::words_of;

/// The first lane of every quad.
const FIRST_LANES: u64 = u64::MAX / 15;

/// Each word of a texel, for the four lanes of a quad.
pub(crate) type QuadWords = [u32x4; 4];

/// The quads of a wave.
#[derive(Clone, Copy)]
pub(crate) enum Footprint<'a> {
    /// Those of an 8x8 block of one primitive, given by the first.
    Block(Quad<'a>),
    /// In the order of their primitives. They may overlap.
    Quads(&'a [Quad<'a>]),
}

/// The numbers of the quads that have a lane in `mask`.
#[inline(always)]
pub(crate) fn live_quads(mask: u64) -> impl Iterator<Item = usize> {
    sim_runtime::lanes(first_lanes(mask)).map(|lane| lane / 4 % QUADS)
}

/// Whether every quad has a lane in `mask`.
#[inline(always)]
pub(crate) fn touches_every_quad(mask: u64) -> bool {
    first_lanes(mask) == FIRST_LANES
}

#[inline(always)]
fn first_lanes(mask: u64) -> u64 {
    let pairs = mask | mask >> 2;
    (pairs | pairs >> 1) & FIRST_LANES
}

/// The four bits of a quad.
#[inline(always)]
pub(crate) fn quad_bits(mask: u64, index: usize) -> u8 {
    (mask >> (4 * index) & 15) as u8
}

/// All ones in each lane of a quad that is in `mask`.
#[inline(always)]
fn quad_mask(mask: u64, index: usize) -> u32x4 {
    let own = u32x4::from_array([1, 2, 4, 8]);
    (u32x4::splat((mask >> (4 * index)) as u32) & own).simd_eq(own)
}

/// The words of a quad's lanes.
#[inline(always)]
pub(crate) fn quad_of(row: &Row, index: usize) -> u32x4 {
    u32x4::from_array(row.0.as_chunks().0[index])
}

#[inline(always)]
fn to_words<const BYTES: usize>(texels: [[u8; BYTES]; 4]) -> QuadWords {
    if BYTES == 4 {
        let words = u32x4::from_array(words_of::<16>(texels.as_flattened()));
        return [words, u32x4::ZERO, u32x4::ZERO, u32x4::ZERO];
    }
    let texel = |lane: usize| u32x4::from_array(words_of::<BYTES>(&texels[lane]));
    u32x4::transpose([texel(0), texel(1), texel(2), texel(3)])
}

#[inline(always)]
fn to_texels<const BYTES: usize>(words: QuadWords) -> [[u8; BYTES]; 4] {
    let mut texels = [[0; BYTES]; 4];
    let bytes = |words: u32x4| -> [u8; 16] { zerocopy::transmute!(words.to_array()) };
    if BYTES == 4 {
        texels.as_flattened_mut().copy_from_slice(&bytes(words[0]));
        return texels;
    }
    for (texel, words) in texels.iter_mut().zip(u32x4::transpose(words)) {
        texel.copy_from_slice(&bytes(words)[..BYTES]);
    }
    texels
}

/// Gives `change` a quad whose rows are these pairs of texels.
#[inline(always)]
fn change_pairs<const BYTES: usize>(
    [lower, upper]: [&mut [u8]; 2],
    change: impl FnOnce(QuadWords) -> Option<QuadWords>,
) {
    let mut old = [[0; BYTES]; 4];
    old[..2].as_flattened_mut().copy_from_slice(lower);
    old[2..].as_flattened_mut().copy_from_slice(upper);
    if let Some(new) = change(to_words(old)).map(to_texels::<BYTES>) {
        lower.copy_from_slice(new[..2].as_flattened());
        upper.copy_from_slice(new[2..].as_flattened());
    }
}

impl<'a> Footprint<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Block(_) => QUADS,
            Self::Quads(quads) => quads.len(),
        }
    }

    #[inline(always)]
    pub fn quad(self, index: usize) -> Quad<'a> {
        match self {
            Self::Block(first) => Quad {
                x: first.x + LANE_POSITIONS[0][4 * index] as u16,
                y: first.y + LANE_POSITIONS[1][4 * index] as u16,
                ..first
            },
            Self::Quads(quads) => quads[index],
        }
    }

    /// The first covered lanes, as far as no two of them can have the same sample.
    pub fn apart(self, covered: &Covered) -> u64 {
        let mask = covered.lanes;
        match self {
            Self::Quads(quads @ [first, .., last]) if !first.has_primitive_of(*last) => {
                // Distant quads may share an entry, which only ends the run early.
                let mut taken = [0; 256];
                for index in live_quads(mask) {
                    let Quad { x, y, .. } = quads[index];
                    let own = match covered.samples.quad(index) {
                        0 => quad_bits(mask, index).into(),
                        samples => samples,
                    };
                    let entry = &mut taken[usize::from((x * 4 + y / 2) as u8)];
                    if *entry & own != 0 {
                        return mask & !(u64::MAX << (4 * index));
                    }
                    *entry |= own;
                }
                mask
            }
            _ => mask,
        }
    }

    /// Gives `change` the number, the live lanes and the texels of each quad that has a lane in `mask`, and stores
    /// what it returns. It must keep the texels of the other lanes, which may hold anything.
    /// The plane has one sample for each pixel.
    #[inline(always)]
    pub fn visit<const BYTES: usize>(
        self,
        plane: &mut Plane,
        mask: u64,
        mut change: impl FnMut(usize, u32x4, QuadWords) -> Option<QuadWords>,
    ) {
        // With a stride of 32 bits, the compiler sees that no offset overflows.
        let (bytes, stride) = (&mut *plane.bytes, plane.stride as u32 as usize);
        let start_of = |quad: Quad| usize::from(quad.y) * stride + usize::from(quad.x) * BYTES;
        for index in live_quads(mask) {
            let quad = self.quad(index);
            let (left, row) = (usize::from(quad.x) * BYTES, usize::from(quad.y) * stride);
            // A quad that lies wholly in the plane is two pairs of texels.
            if left + 2 * BYTES <= stride
                && let Some(span) = bytes.get_mut(row + left..row + left + stride + 2 * BYTES)
            {
                let (lower, upper) = span.split_at_mut(stride);
                change_pairs::<BYTES>(
                    [&mut lower[..2 * BYTES], &mut upper[..2 * BYTES]],
                    #[inline(always)]
                    |words| change(index, quad_mask(mask, index), words),
                );
                continue;
            }
            let start = start_of(quad);
            let places = [0, BYTES, stride, stride + BYTES].map(|way| start + way);
            let live = || sim_runtime::lanes(quad_bits(mask, index).into());
            let mut old = [[0; BYTES]; 4];
            for lane in live() {
                old[lane].copy_from_slice(&bytes[places[lane]..][..BYTES]);
            }
            if let Some(new) =
                change(index, quad_mask(mask, index), to_words(old)).map(to_texels::<BYTES>)
            {
                for lane in live() {
                    bytes[places[lane]..][..BYTES].copy_from_slice(&new[lane]);
                }
            }
        }
    }
}
