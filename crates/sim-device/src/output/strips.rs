//! Reads and writes the depth or stencil of a block, a strip of eight samples at a time.

use sim_runtime::{Channel, Isa, Vector, prefetch};

use crate::raster::primitive::Quad;
use crate::raster::tiles::{Tiles, strip_position};
use crate::texels::{Plane, vectors};

/// Where a channel lies in a texel.
#[derive(Clone, Copy)]
pub(super) struct Field {
    /// The number of its word.
    word: usize,
    /// Its lowest bit in that.
    pub shift: u32,
    /// Its bits in that.
    pub mask: u32,
}

impl Field {
    pub fn of(channel: Channel) -> Self {
        let word = usize::from(channel.offset / 32);
        Self {
            word,
            shift: u32::from(channel.offset % 32),
            mask: (channel.mask() >> (32 * word)) as u32,
        }
    }
}

/// Eight samples of a block.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    /// The first pixel, counted in the block.
    pub at: [usize; 2],
    /// The samples that take part.
    pub live: u8,
}

/// How far ahead of a tile that is wholly covered its rows are prefetched.
const LOOKAHEAD: usize = 512;

/// A strip may reach into the next row, whose texels it keeps, and so past the last.
#[cold]
fn copy_start(from: &[u8], to: &mut [u8]) {
    let length = from.len().min(to.len());
    to[..length].copy_from_slice(&from[..length]);
}

impl Field {
    /// Gives `change` the field's word for each strip that has a sample in `tiles`. It returns the
    /// words to store, if any, and the samples that pass, which are collected.
    #[inline(always)]
    pub fn visit<const AVX2: bool, const SAMPLES: usize>(
        self,
        isa: Isa<AVX2>,
        (plane, first): (&mut Plane, &Quad),
        tiles: Tiles<SAMPLES>,
        change: impl Fn(Strip, Vector<AVX2>) -> (Option<Vector<AVX2>>, u8),
    ) -> Tiles<SAMPLES> {
        let size = usize::from(plane.format.bytes).min(8);
        let origin = usize::from(first.y) * plane.stride + usize::from(first.x) * SAMPLES * size;
        let block = (&mut plane.bytes[origin..], plane.stride as u32 as usize);
        match size {
            1 if AVX2 => self.visit_sized(isa, (block, 1), tiles, change),
            4 if AVX2 => self.visit_sized(isa, (block, 4), tiles, change),
            8 if AVX2 => self.visit_sized(isa, (block, 8), tiles, change),
            _ => self.visit_sized(isa, (block, size), tiles, change),
        }
    }

    #[inline(always)]
    fn visit_sized<const AVX2: bool, const SAMPLES: usize>(
        self,
        isa: Isa<AVX2>,
        ((bytes, stride), size): ((&mut [u8], usize), usize),
        mut tiles: Tiles<SAMPLES>,
        change: impl Fn(Strip, Vector<AVX2>) -> (Option<Vector<AVX2>>, u8),
    ) -> Tiles<SAMPLES> {
        let is_second = size == 8 && self.word > 0;
        let step = std::convert::identity(
            #[inline(always)]
            |texels: &mut [u8], strip: Strip| {
                let mut words = vectors::load(isa, size, texels);
                let (new, passed) = change(strip, if is_second { words[1] } else { words[0] });
                if let Some(new) = new {
                    [words[0], words[1]] = if is_second {
                        [words[0], new]
                    } else {
                        [new, words[1]]
                    };
                    vectors::store(words, size, texels);
                }
                u64::from(passed)
            },
        );
        for (number, tile) in tiles.0.iter_mut().enumerate() {
            let place = |strip: usize| {
                let [x, y] = strip_position::<SAMPLES>(strip);
                (
                    [x, y + 2 * number],
                    (y + 2 * number) * stride + x * SAMPLES * size,
                )
            };
            let (mut rest, mut passed) = (*tile, 0);
            if AVX2 && rest == u64::MAX {
                for strip in 0..8 {
                    let (at, start) = place(strip);
                    prefetch(bytes.as_ptr().wrapping_add(start + LOOKAHEAD));
                    passed |= step(&mut bytes[start..start + 8 * size], Strip { at, live: 255 })
                        << (8 * strip);
                }
                rest = 0;
            }
            while rest != 0 {
                let bit = rest.trailing_zeros() & 56;
                let ((at, start), live) = (place(bit as usize / 8), (rest >> bit) as u8);
                rest ^= u64::from(live) << bit;
                let mut spare = None;
                let texels = match bytes.get_mut(start..start + 8 * size) {
                    Some(texels) => texels,
                    None => {
                        let padded = spare.insert([0; 64]);
                        copy_start(&bytes[start..], padded);
                        &mut padded[..8 * size]
                    }
                };
                passed |= step(texels, Strip { at, live }) << bit;
                if let Some(padded) = &spare {
                    copy_start(padded, &mut bytes[start..]);
                }
            }
            *tile = passed;
        }
        tiles
    }
}

/// A comparison of unsigned numbers, as vectors.
#[derive(Clone, Copy)]
pub(super) struct Comparer<const AVX2: bool> {
    /// It makes the numbers signed, and may reverse their order.
    flip: Vector<AVX2>,
    /// The results for a lesser and a greater number differ.
    pub is_ordered: bool,
    /// If not, whether they differ from that for an equal one.
    differs: Vector<AVX2>,
    /// The result for equal numbers.
    equal: Vector<AVX2>,
}

impl<const AVX2: bool> Comparer<AVX2> {
    #[inline(always)]
    pub fn new(isa: Isa<AVX2>, function: sim_runtime::Comparison) -> Self {
        // A comparison's three bits say whether it passes for less, for equal and for greater.
        let bit = |bit: u8| u32::from(function as u8 >> bit & 1).wrapping_neg();
        Self {
            flip: isa.splat(bit(2) ^ bit(1) ^ 1 << 31),
            differs: isa.splat(bit(0) ^ bit(1)),
            is_ordered: bit(0) != bit(2),
            equal: isa.splat(bit(1)),
        }
    }

    #[inline(always)]
    pub fn passes(self, new: Vector<AVX2>, old: Vector<AVX2>) -> Vector<AVX2> {
        self.equal
            ^ match self.is_ordered {
                true => (old ^ self.flip).greater(new ^ self.flip),
                false => !new.equal(old) & self.differs,
            }
    }
}
