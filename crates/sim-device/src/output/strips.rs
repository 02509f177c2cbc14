//! Reads and writes the depth or stencil of a block, a strip of eight samples at a time.

use sim_runtime::{Channel, Isa, Vector};

use crate::raster::primitive::Quad;
use crate::raster::tiles::{Tiles, strip_position};
use crate::texels::Plane;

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

/// A strip may reach into the next row, whose texels it keeps, and so past the last.
#[inline(always)]
fn read<const N: usize>(bytes: &[u8], start: usize) -> [u8; N] {
    #[cold]
    fn padded<const N: usize>(rest: &[u8]) -> [u8; N] {
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))
    }
    let rest = &bytes[start..];
    rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
}

#[inline(always)]
fn write<const N: usize>(bytes: &mut [u8], start: usize, new: [u8; N]) {
    #[cold]
    fn cut_short<const N: usize>(rest: &mut [u8], new: [u8; N]) {
        rest.copy_from_slice(&new[..rest.len()]);
    }
    let rest = &mut bytes[start..];
    match rest.first_chunk_mut() {
        Some(all) => *all = new,
        None => cut_short(rest, new),
    }
}

impl Field {
    /// Gives `change` the field's word for each strip that has a sample in `tiles`. It returns the
    /// words to store, if any, and the samples that pass, which are collected.
    #[inline(always)]
    pub fn visit<const AVX2: bool, const SAMPLES: usize>(
        self,
        isa: Isa<AVX2>,
        (plane, first): (&mut Plane, Quad),
        mut tiles: Tiles<SAMPLES>,
        mut change: impl FnMut(Strip, Vector<AVX2>) -> (Option<Vector<AVX2>>, u8),
    ) -> Tiles<SAMPLES> {
        let (size, stride) = (usize::from(plane.format.bytes), plane.stride);
        let origin = usize::from(first.y) * stride + usize::from(first.x) * SAMPLES * size;
        let bytes = &mut *plane.bytes;
        for (number, tile) in tiles.0.iter_mut().enumerate() {
            let mut rest = std::mem::take(tile);
            while rest != 0 {
                let bit = rest.trailing_zeros() & 56;
                let [x, y] = strip_position::<SAMPLES>(bit as usize / 8);
                let (at, live) = ([x, y + 2 * number], (rest >> bit) as u8);
                rest ^= u64::from(live) << bit;
                let start = origin + at[1] * stride + x * SAMPLES * size;
                let (mut old, mut other);
                other = isa.splat(0);
                match size {
                    4 => old = isa.words(zerocopy::transmute!(read::<32>(bytes, start))),
                    1 => old = isa.widen_bytes(read(bytes, start)),
                    2 => old = isa.widen_halves(zerocopy::transmute!(read::<16>(bytes, start))),
                    _ => {
                        let [low, high]: [[u32; 8]; 2] =
                            zerocopy::transmute!(read::<64>(bytes, start));
                        [old, other] = isa.words(low).unzip(isa.words(high));
                        if self.word > 0 {
                            (old, other) = (other, old);
                        }
                    }
                }
                let (new, passed) = change(Strip { at, live }, old);
                *tile |= u64::from(passed) << bit;
                let Some(new) = new else { continue };
                match size {
                    4 => write::<32>(bytes, start, zerocopy::transmute!(new.to_array())),
                    1 => write(bytes, start, new.low_bytes()),
                    2 => write::<16>(bytes, start, zerocopy::transmute!(new.low_halves())),
                    _ => {
                        let [low, high] = if self.word > 0 {
                            other.zip(new)
                        } else {
                            new.zip(other)
                        };
                        let words = [low.to_array(), high.to_array()];
                        write::<64>(bytes, start, zerocopy::transmute!(words));
                    }
                }
            }
        }
        tiles
    }
}

/// A comparison of unsigned numbers, as vectors.
#[derive(Clone, Copy)]
pub(super) struct Comparer<const AVX2: bool> {
    sign: Vector<AVX2>,
    /// The result for equal numbers, and whether that for a lesser or a greater one differs.
    equal: Vector<AVX2>,
    less: Vector<AVX2>,
    greater: Vector<AVX2>,
}

impl<const AVX2: bool> Comparer<AVX2> {
    #[inline(always)]
    pub fn new(isa: Isa<AVX2>, function: sim_runtime::Comparison) -> Self {
        // A comparison's three bits say whether it passes for less, for equal and for greater.
        let bit = |bit: u8| u32::from(function as u8 >> bit & 1).wrapping_neg();
        Self {
            sign: isa.splat(1 << 31),
            equal: isa.splat(bit(1)),
            less: isa.splat(bit(0) ^ bit(1)),
            greater: isa.splat(bit(2) ^ bit(1)),
        }
    }

    #[inline(always)]
    pub fn passes(self, new: Vector<AVX2>, old: Vector<AVX2>) -> Vector<AVX2> {
        let (new, old) = (new ^ self.sign, old ^ self.sign);
        (old.greater(new) & self.less | new.greater(old) & self.greater) ^ self.equal
    }
}
