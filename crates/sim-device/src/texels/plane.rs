//! Areas of pixels, and the rows that hold them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sim_runtime::Format;

/// The pixels from `low` up to, but without, `high`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    /// The lowest x and y.
    pub low: [i32; 2],
    /// The x and y past the highest.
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

    /// All of a picture.
    pub fn of_size([width, height]: [u32; 2]) -> Self {
        Self::from_box([0, 0, width as i32, height as i32])
    }

    /// The pixels that lie in both.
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

    /// The least that holds the pixels of both.
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self {
                low: [0, 1].map(|axis| self.low[axis].min(other.low[axis])),
                high: [0, 1].map(|axis| self.high[axis].max(other.high[axis])),
            },
        }
    }

    /// Whether it has no pixel.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.low[0] >= self.high[0] || self.low[1] >= self.high[1]
    }

    /// How many pixels it has.
    pub fn area(self) -> u64 {
        self.columns().len() as u64 * self.rows().len() as u64
    }

    /// The x of its pixels.
    pub fn columns(self) -> Range<i32> {
        if self.is_empty() {
            0..0
        } else {
            self.low[0]..self.high[0]
        }
    }

    /// Their y.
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
    /// One band of so many rows, by its number.
    #[inline]
    pub fn band(&mut self, rows: usize, number: usize) -> Plane<'_> {
        let (length, rest) = (
            rows * self.stride,
            (self.bytes.get_mut(number * rows * self.stride..)).unwrap_or_default(),
        );
        let length = length.min(rest.len());
        Plane {
            bytes: &mut rest[..length],
            format: self.format,
            samples: self.samples,
            stride: self.stride,
        }
    }

    /// Cuts it into bands of so many rows, from the band with the number `first` on.
    pub fn bands(&mut self, rows: usize, first: usize) -> impl Iterator<Item = Plane<'_>> {
        let (format, samples, stride) = (self.format, self.samples, self.stride);
        let bands = self.bytes.chunks_mut((stride * rows).max(1)).skip(first);
        bands.map(move |bytes| Plane {
            bytes,
            format,
            samples,
            stride,
        })
    }
}
