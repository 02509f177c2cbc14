//! Makes one texel of the four samples of each pixel.

use nir_core::Base;
use sim_runtime::{Format, Simd};
use wide::f32x4;
use zerocopy::IntoBytes;

use crate::texels::codec::{Converter, with_texel_size};

pub(super) enum Resolver {
    /// Of integers, depth and stencil, the first sample stands for all.
    First(Format),
    /// The mean of each byte. A tie goes to the even number.
    Bytes(Format),
    /// The mean as 32-bit floats.
    Floats(Converter),
}

fn first<const BYTES: usize>(row: &[u8], resolved: &mut [u8]) {
    let pixels = row.as_chunks::<BYTES>().0.as_chunks::<4>().0;
    for (texel, pixel) in resolved.as_chunks_mut().0.iter_mut().zip(pixels) {
        *texel = pixel[0];
    }
}

/// A quarter of each half of `sums`, as a byte. A tie goes to the even number.
#[inline(always)]
fn quarters(sums: u32) -> u32 {
    const ONES: u32 = 0x0001_0001;
    (sums + ONES + (sums >> 2 & ONES)) >> 2 & (255 * ONES)
}

/// The even bytes of a word in its halves.
const EVEN_BYTES: u32 = 0x00ff_00ff;

#[inline(always)]
fn mean_of_bytes(bytes: usize, row: &[u8], resolved: &mut [u8]) {
    let words = row.as_chunks::<4>().0;
    match bytes {
        1 => {
            for (texel, &pixel) in resolved.iter_mut().zip(words) {
                let word = u32::from_le_bytes(pixel);
                let pairs = (word & EVEN_BYTES) + (word >> 8 & EVEN_BYTES);
                *texel = quarters((pairs & 0xffff) + (pairs >> 16)) as u8;
            }
        }
        4 => {
            for (texel, pixel) in resolved
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(words.as_chunks::<4>().0)
            {
                let (mut even, mut odd) = (0, 0);
                for &sample in pixel {
                    even += u32::from_le_bytes(sample) & EVEN_BYTES;
                    odd += u32::from_le_bytes(sample) >> 8 & EVEN_BYTES;
                }
                *texel = (quarters(even) | quarters(odd) << 8).to_le_bytes();
            }
        }
        _ => {
            for (texel, pixel) in resolved
                .chunks_exact_mut(bytes)
                .zip(row.chunks_exact(4 * bytes))
            {
                for (index, byte) in texel.iter_mut().enumerate() {
                    let sum = (0..4)
                        .map(|sample| u32::from(pixel[sample * bytes + index]))
                        .sum();
                    *byte = quarters(sum) as u8;
                }
            }
        }
    }
}

fn mean_of_floats(converter: &Converter, row: &[u8], resolved: &mut [u8]) {
    const PIXELS: usize = 64;
    let (mut wide, pixel) = ([[[0f32; 4]; 4]; PIXELS], row.len() / (resolved.len() / 16));
    for (run, means) in row
        .chunks(PIXELS * pixel)
        .zip(resolved.chunks_mut(PIXELS * 16))
    {
        converter.convert(run, wide.as_mut_bytes());
        for (mean, samples) in means.as_chunks_mut::<16>().0.iter_mut().zip(&wide) {
            let sample = |index: usize| f32x4::from_array(samples[index]) * 0.25;
            *mean = zerocopy::transmute!(
                ((sample(0) + sample(1)) + (sample(2) + sample(3))).to_array()
            );
        }
    }
}

impl Resolver {
    /// With `is_final`, the result is stored in this same format.
    pub fn new(format: Format, is_final: bool) -> Self {
        if format.base() != Base::Float {
            Self::First(format)
        } else if is_final && format.has_unorm_bytes() {
            Self::Bytes(format)
        } else {
            Self::Floats(Converter::new(format, Format::RGBA32F))
        }
    }

    /// The format of the results.
    pub fn format(&self) -> Format {
        match *self {
            Self::First(format) | Self::Bytes(format) => format,
            Self::Floats(_) => Format::RGBA32F,
        }
    }

    pub fn resolve<'a>(&self, row: &[u8], resolved: &'a mut Vec<u8>) -> &'a [u8] {
        let length = match self {
            Self::Floats(converter) => converter.count(row) * 16,
            _ => row.len(),
        };
        resolved.resize(length / 4, 0);
        match self {
            Self::First(format) => with_texel_size!(format.bytes, first(row, resolved)),
            Self::Bytes(format) => Simd::preferred().run(
                #[inline(always)]
                || mean_of_bytes(format.bytes.into(), row, resolved),
            ),
            Self::Floats(converter) => mean_of_floats(converter, row, resolved),
        }
        resolved
    }
}
