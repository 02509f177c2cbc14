//! Sets of the samples of an 8x8 block, in the order of memory and in that of a wave's lanes.
//!
//! A *strip* is eight samples that follow each other in memory, and so one vector: 8 pixels, or 2
//! pixels of 4 samples. A *tile* is eight strips, and so 64 bits. Without multisampling it is the
//! whole block, row by row. With it, it is a row of four quads, each quad's lower strip first.
//!
//! Lane `n` of a block is the pixel whose x has the even bits of `n` and whose y has the odd ones.
//! So each four lanes are a quad, and each sixteen a square.

use std::array::from_fn;

use sim_runtime::LANES;

use super::primitive::{PIXEL, SAMPLE_OFFSETS};
use crate::texels::Rect;

/// The width and height of a block.
pub(crate) const BLOCK: i32 = 8;

/// The first sample of every pixel.
const FIRST_SAMPLES: u64 = u64::MAX / 15;

/// The x and the y of each lane in a block.
pub(crate) static LANE_POSITIONS: [[i32; LANES]; 2] = {
    let mut positions = [[0; LANES]; 2];
    let mut lane = 0;
    while lane < LANES {
        positions[0][lane] = (lane & 1 | lane >> 1 & 2 | lane >> 2 & 4) as i32;
        positions[1][lane] = (lane >> 1 & 1 | lane >> 2 & 2 | lane >> 3 & 4) as i32;
        lane += 1;
    }
    positions
};

/// The same as floats.
pub(crate) static LANE_DISTANCES: [[f32; LANES]; 2] = {
    let mut distances = [[0.0; LANES]; 2];
    let mut index = 0;
    while index < 2 * LANES {
        distances[index % 2][index / 2] = LANE_POSITIONS[index % 2][index / 2] as f32;
        index += 1;
    }
    distances
};

/// The lane of a pixel of a block.
#[inline(always)]
pub(crate) fn lane_at([x, y]: [usize; 2]) -> usize {
    let spread = |at: usize| at & 1 | (at & 2) << 1 | (at & 4) << 2;
    spread(x) | spread(y) << 1
}

/// The first pixel of a strip in its tile.
#[inline(always)]
pub(crate) const fn strip_position<const SAMPLES: usize>(strip: usize) -> [usize; 2] {
    match SAMPLES {
        1 => [0, strip],
        _ => [strip & 6, strip & 1],
    }
}

/// The samples of a tile that lie within the bounds along one axis, on which it begins at `start`.
#[inline(always)]
pub(crate) fn within<const SAMPLES: usize>(bounds: Rect, axis: usize, start: i32) -> u64 {
    let below: &[[u64; 9]; 2] = &const {
        let mut masks = [[0; 9]; 2];
        let mut index = 0;
        while index < 9 * 64 {
            let (limit, bit) = (index / 64, index % 64);
            let [x, y] = strip_position::<SAMPLES>(bit / 8);
            masks[0][limit] |= ((x + bit % 8 / SAMPLES < limit) as u64) << bit;
            masks[1][limit] |= ((y < limit) as u64) << bit;
            index += 1;
        }
        masks
    };
    let below = |limit: i32| below[axis][(limit - start).clamp(0, BLOCK) as usize];
    below(bounds.high[axis]) & !below(bounds.low[axis])
}

/// The x and the y of a strip's samples, from the centre of its first pixel.
pub(crate) struct Pattern {
    /// In signed eighths of a pixel.
    pub eighths: [[u32; 8]; 2],
    /// In pixels.
    pub distances: [[f32; 8]; 2],
}

impl Pattern {
    /// Without `multisample`, all samples are at the centre.
    pub fn new(samples: u32, multisample: bool) -> Self {
        let samples = samples as usize;
        let eighths: [[i32; 8]; 2] = from_fn(|axis| {
            from_fn(|index| {
                let offset =
                    SAMPLE_OFFSETS[index % 4][axis] * i32::from(multisample && samples > 1);
                8 * offset / PIXEL + 8 * i32::from(axis == 0) * (index / samples) as i32
            })
        });
        Self {
            eighths: zerocopy::transmute!(eighths),
            distances: eighths.map(|axis| axis.map(|own| own as f32 / 8.0)),
        }
    }
}

/// Samples of a block, in the order of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tiles<const SAMPLES: usize>(pub [u64; SAMPLES]);

/// Exchanges the bits of `mask` with those that lie `distance` higher.
#[inline(always)]
fn exchange(bits: u64, (mask, distance): (u64, u32)) -> u64 {
    let different = (bits >> distance ^ bits) & mask;
    bits ^ different ^ different << distance
}

/// The exchanges that take a block's pixels from the order of rows to that of lanes.
const ROWS_TO_LANES: [(u64, u32); 3] = [
    (0x0000_f0f0_0000_f0f0, 12),
    (0x00f0_00f0_00f0_00f0, 4),
    (0x0c0c_0c0c_0c0c_0c0c, 2),
];

/// Takes four rows of quads to four squares of them, and back.
#[inline(always)]
fn regroup([a, b, c, d]: [u64; 4]) -> [u64; 4] {
    const LOW: u64 = u32::MAX as u64;
    [
        a & LOW | b << 32,
        a >> 32 | b & !LOW,
        c & LOW | d << 32,
        c >> 32 | d & !LOW,
    ]
}

impl<const SAMPLES: usize> Tiles<SAMPLES> {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |all, tile| all | tile) == 0
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.0.iter().fold(u64::MAX, |all, tile| all & tile) == u64::MAX
    }

    #[inline(always)]
    pub fn count(self) -> u64 {
        self.0.iter().map(|tile| u64::from(tile.count_ones())).sum()
    }

    /// Those that `other` lacks.
    #[inline(always)]
    pub fn without(mut self, other: Self) -> Self {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own &= !other;
        }
        self
    }

    /// Those whose bits are in a mask for the samples of one pixel.
    #[inline(always)]
    pub fn of_samples(self, mask: u8) -> Self {
        let every_pixel = if SAMPLES > 1 { FIRST_SAMPLES } else { u64::MAX };
        self.without(Self(
            [every_pixel * u64::from(!mask & ((1 << SAMPLES) - 1)); SAMPLES],
        ))
    }

    /// The same samples in the order of lanes.
    #[inline(always)]
    pub fn covered(self) -> Covered {
        match self.0[..] {
            [a, b, c, d] => Samples(regroup([a, b, c, d])).into(),
            _ => Covered {
                lanes: ROWS_TO_LANES.iter().copied().fold(self.0[0], exchange),
                samples: Samples::NONE,
            },
        }
    }

    /// The inverse of [`Self::covered`].
    #[inline(always)]
    pub fn of(covered: Covered) -> Self {
        let mut tiles = [0; SAMPLES];
        match SAMPLES {
            1 => tiles[0] = ROWS_TO_LANES.iter().copied().rfold(covered.lanes, exchange),
            _ => tiles.copy_from_slice(&regroup(covered.samples.0)),
        }
        Self(tiles)
    }
}

/// Four bits for each lane of a wave, one for each sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Samples(pub [u64; 4]);

impl Samples {
    pub const NONE: Self = Self([0; 4]);

    /// The low four bits of each lane's word.
    #[inline(always)]
    pub fn from_fn(word: impl Fn(usize) -> u32) -> Self {
        let mut bytes = [0u8; LANES];
        for (lane, byte) in bytes.iter_mut().enumerate() {
            *byte = word(lane) as u8 & 15;
        }
        let (pairs, mut packed): ([u16; LANES / 2], _) =
            (zerocopy::transmute!(bytes), [0u8; LANES / 2]);
        for (byte, pair) in packed.iter_mut().zip(pairs) {
            *byte = (pair | pair >> 4) as u8;
        }
        Self(zerocopy::transmute!(packed))
    }

    /// All samples of some lanes.
    #[inline(always)]
    pub fn of_lanes(lanes: u64) -> Self {
        let spread = |square: u32| {
            let bits = lanes >> (16 * square) & 0xffff;
            let bits = (bits | bits << 24) & 0x0000_00ff_0000_00ff;
            let bits = (bits | bits << 12) & 0x000f_000f_000f_000f;
            let bits = (bits | bits << 6) & 0x0303_0303_0303_0303;
            15 * ((bits | bits << 3) & FIRST_SAMPLES)
        };
        Self([spread(0), spread(1), spread(2), spread(3)])
    }

    /// The lanes that have a sample.
    #[inline(always)]
    pub fn lanes(self) -> u64 {
        let mut lanes = 0;
        for (square, &bits) in self.0.iter().enumerate() {
            let pairs = bits | bits >> 2;
            let bits = (pairs | pairs >> 1) & FIRST_SAMPLES;
            let bits = (bits | bits >> 3) & 0x0303_0303_0303_0303;
            let bits = (bits | bits >> 6) & 0x000f_000f_000f_000f;
            lanes |= bits.wrapping_mul(0x0001_0010_0100_1000) >> 48 << (16 * square);
        }
        lanes
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> u8 {
        (self.0[lane / 16 % 4] >> (lane % 16 * 4) & 15) as u8
    }

    #[inline(always)]
    pub fn quad(&self, index: usize) -> u16 {
        (self.0[index / 4 % 4] >> (index % 4 * 16)) as u16
    }

    #[inline(always)]
    pub fn add_quad(&mut self, index: usize, samples: u16) {
        self.0[index / 4 % 4] |= u64::from(samples) << (index % 4 * 16);
    }

    /// Those that `other` has too.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        Self([a & e, b & f, c & g, d & h])
    }

    /// Those that `other` lacks.
    #[inline(always)]
    pub fn without(self, Self([a, b, c, d]): Self) -> Self {
        self.and(Self([!a, !b, !c, !d]))
    }
}

/// What the lanes of a wave cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Covered {
    /// Those with a sample.
    pub lanes: u64,
    /// None, unless pixels have four.
    pub samples: Samples,
}

impl From<Samples> for Covered {
    #[inline(always)]
    fn from(samples: Samples) -> Self {
        Self {
            lanes: samples.lanes(),
            samples,
        }
    }
}

impl Covered {
    pub const NONE: Self = Self {
        lanes: 0,
        samples: Samples::NONE,
    };

    /// The whole of a block.
    #[inline(always)]
    pub fn all<const SAMPLES: usize>() -> Self {
        Self {
            lanes: u64::MAX,
            samples: Samples([if SAMPLES > 1 { u64::MAX } else { 0 }; 4]),
        }
    }

    /// How many samples there are.
    #[inline(always)]
    pub fn count(&self) -> u64 {
        Tiles(self.samples.0)
            .count()
            .max(self.lanes.count_ones().into())
    }

    #[inline(always)]
    pub fn keep_lanes(&mut self, lanes: u64) {
        if self.lanes & !lanes != 0 {
            self.lanes &= lanes;
            self.samples = self.samples.and(Samples::of_lanes(lanes));
        }
    }

    /// Where pixels have one sample, it is the first.
    #[inline(always)]
    pub fn keep_samples(&mut self, samples: Samples) {
        match self.samples {
            Samples::NONE => self.lanes &= samples.and(Samples([FIRST_SAMPLES; 4])).lanes(),
            own => *self = own.and(samples).into(),
        }
    }

    /// Adds one quad of `other`, under a number of its own.
    #[inline(always)]
    pub fn add_quad<const SAMPLES: usize>(&mut self, index: usize, other: &Self, from: usize) {
        self.lanes |= (other.lanes >> (4 * from) & 15) << (4 * index);
        if SAMPLES > 1 {
            self.samples.add_quad(index, other.samples.quad(from));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<const SAMPLES: usize>() {
        for bit in 0..64 * SAMPLES {
            let (tile, strip, index) = (bit / 64, bit / 8 % 8, bit % 8);
            let tiles = Tiles::<SAMPLES>(from_fn(|own| u64::from(own == tile) << (bit % 64)));
            let [x, y] = strip_position::<SAMPLES>(strip);
            let (lane, covered) = (
                lane_at([x + index / SAMPLES, y + 2 * tile]),
                tiles.covered(),
            );
            assert_eq!(covered.lanes, 1 << lane);
            assert_eq!(
                covered.samples.lane(lane),
                u8::from(SAMPLES > 1) << (index % 4)
            );
            assert_eq!(Tiles::of(covered), tiles);
            assert_eq!(Samples::of_lanes(1 << lane).lane(lane), 15);
        }
        assert_eq!(
            Tiles([u64::MAX; SAMPLES]).covered(),
            Covered::all::<SAMPLES>()
        );
    }

    #[test]
    fn each_sample_has_its_lane() {
        check::<1>();
        check::<4>();
    }
}
