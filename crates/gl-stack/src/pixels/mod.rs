//! Pixels outside draws: their formats, and the calls that upload, clear, copy and read them.

mod blit;
mod clear;
pub(crate) mod codec;
mod compressed_image;
mod compression;
mod copy;
mod formats;
mod layout;
mod level;
mod mipmap;
mod proxy;
mod store;
mod texture_image;

use std::ops::Range;

use nir_core::{Base, Scalar};
use sim_runtime::{Channel, Encoding, Format};

pub use clear::ClearValue;
pub(crate) use compression::compressed_formats;
pub(crate) use formats::InternalFormat;
pub(crate) use layout::buffer_texel;
pub(crate) use level::Shape;
pub(crate) use proxy::proxied;
pub(crate) use store::PixelStore;

pub(crate) const HALF: Channel = Channel::new(Encoding::Float, 0, 16);

/// The number that a scalar's bits stand for.
pub(crate) fn decode_scalar(scalar: Scalar, bits: u64) -> f64 {
    match (scalar.base, scalar.bits) {
        (Base::Float, 64) => f64::from_bits(bits),
        (Base::Float, 16) => f32::from_bits(HALF.decode(bits.into())).into(),
        (Base::Float, _) => f32::from_bits(bits as u32).into(),
        (Base::Int, _) => (bits as i32).into(),
        (Base::Uint | Base::Bool, _) => (bits as u32).into(),
    }
}

/// A number as a scalar's bits. Integers wrap.
pub(crate) fn encode_scalar(scalar: Scalar, number: f64) -> u64 {
    match (scalar.base, scalar.bits) {
        (Base::Float, 64) => number.to_bits(),
        (Base::Float, 16) => HALF.encode((number as f32).to_bits()) as u64,
        (Base::Float, _) => (number as f32).to_bits().into(),
        (Base::Bool, _) => (number != 0.0).into(),
        (Base::Int | Base::Uint, bits) => number as i64 as u64 & (u64::MAX >> (64 - bits)),
    }
}

/// The pixels from `low` up to, but without, `high`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rect {
    pub low: [i32; 2],
    pub high: [i32; 2],
}

impl Rect {
    /// From a corner and a size.
    pub fn from_box([x, y, width, height]: [i32; 4]) -> Self {
        Self {
            low: [x, y],
            high: [x.saturating_add(width), y.saturating_add(height)],
        }
    }

    pub fn of_size([width, height]: [u32; 2]) -> Self {
        Self::from_box([0, 0, width as i32, height as i32])
    }

    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        Self {
            low: [self.low[0].max(other.low[0]), self.low[1].max(other.low[1])],
            high: [
                self.high[0].min(other.high[0]),
                self.high[1].min(other.high[1]),
            ],
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.low[0] >= self.high[0] || self.low[1] >= self.high[1]
    }

    pub fn area(self) -> u64 {
        self.columns().len() as u64 * self.rows().len() as u64
    }

    pub fn columns(self) -> Range<i32> {
        if self.is_empty() {
            0..0
        } else {
            self.low[0]..self.high[0]
        }
    }

    pub fn rows(self) -> Range<i32> {
        if self.is_empty() {
            0..0
        } else {
            self.low[1]..self.high[1]
        }
    }
}

/// Rows of an attachment, borrowed for writing. The samples of a pixel follow each other.
pub(crate) struct Plane<'a> {
    pub bytes: &'a mut [u8],
    pub format: Format,
    pub samples: usize,
    /// The bytes of a row.
    pub stride: usize,
}

impl Default for Plane<'_> {
    fn default() -> Self {
        Self {
            bytes: &mut [],
            format: Format::RGBA8,
            samples: 1,
            stride: 0,
        }
    }
}

impl Plane<'_> {
    /// The bytes of some pixels of a row, which must lie inside.
    pub fn span(&mut self, columns: Range<i32>, y: i32) -> &mut [u8] {
        let pixel = self.samples * usize::from(self.format.bytes);
        &mut self.bytes[y as usize * self.stride + columns.start as usize * pixel..]
            [..columns.len() * pixel]
    }
}
