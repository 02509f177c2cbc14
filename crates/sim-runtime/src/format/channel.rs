//! The number that one channel's bits stand for.

use std::sync::LazyLock;

use crate::Texel;

/// How a channel's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Encoding {
    /// `n / (2^bits - 1)`.
    Unorm,
    /// `max(n / (2^(bits - 1) - 1), -1)`.
    Snorm,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// An IEEE float of 32 or 16 bits, or an unsigned one of 11 or 10.
    Float,
    /// 8 bits on the sRGB curve.
    Srgb,
    /// A 9-bit significand of `RGB9_E5`, whose exponent is in bits 27 to 31 of the texel.
    SharedExponent,
}

/// One channel of a [`Format`](crate::Format).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Channel {
    /// How it is read.
    pub encoding: Encoding,
    /// Its lowest bit in the texel.
    pub offset: u8,
    /// Its width, up to 32, or 0 if it is absent.
    pub bits: u8,
}

impl Channel {
    /// A channel that the format lacks.
    pub const ABSENT: Self = Self::new(Encoding::Unorm, 0, 0);

    /// A channel.
    pub const fn new(encoding: Encoding, offset: u8, bits: u8) -> Self {
        Self {
            encoding,
            offset,
            bits,
        }
    }

    /// Its bits in the texel.
    #[inline]
    pub fn mask(self) -> u128 {
        u128::from(self.largest()) << self.offset
    }

    #[inline]
    pub(crate) fn largest(self) -> u32 {
        ((1u64 << self.bits) - 1) as u32
    }

    #[inline]
    pub(crate) fn unsigned(self, texel: u128) -> u32 {
        (texel >> self.offset) as u32 & self.largest()
    }

    #[inline]
    fn signed(self, texel: u128) -> i32 {
        (self.unsigned(texel) << (32 - self.bits)) as i32 >> (32 - self.bits)
    }

    /// Its value in a texel, at double precision.
    #[inline]
    fn value(self, texel: u128) -> f64 {
        let field = self.unsigned(texel);
        match self.encoding {
            Encoding::Unorm => f64::from(field) / f64::from(self.largest()),
            Encoding::Snorm => {
                (f64::from(self.signed(texel)) / f64::from(self.largest() / 2)).max(-1.0)
            }
            Encoding::Uint => field.into(),
            Encoding::Sint => self.signed(texel).into(),
            Encoding::Float if self.bits == 32 => f32::from_bits(field).into(),
            Encoding::Float if self.bits == 16 => half_to_float(field).into(),
            Encoding::Float => half_to_float(field << (15 - self.bits)).into(),
            Encoding::Srgb => SRGB.linear[field as usize % 256].into(),
            Encoding::SharedExponent => {
                f64::from(field) * power_of_two((texel as u32 >> 27) as i32 - 24)
            }
        }
    }

    /// What a shader reads from this channel of a texel. The channel must be present.
    #[inline]
    pub fn decode(self, texel: u128) -> u32 {
        match (self.encoding, self.bits) {
            (Encoding::Uint, _) | (Encoding::Float, 32) => self.unsigned(texel),
            (Encoding::Sint, _) => self.signed(texel) as u32,
            _ => (self.value(texel) as f32).to_bits(),
        }
    }

    /// The bits for a shader's value, in their place in the texel. NaN becomes 0 in fixed point.
    /// A shared exponent needs all channels: see [`Format::pack`](crate::Format::pack).
    #[inline]
    pub fn encode(self, value: u32) -> u128 {
        let float = f32::from_bits(value);
        let (largest, positive) = (self.largest(), (self.largest() / 2) as i32);
        let field = match self.encoding {
            Encoding::Unorm | Encoding::SharedExponent => {
                (f64::from(float.clamp(0.0, 1.0)) * f64::from(largest) + 0.5) as u32
            }
            Encoding::Snorm => {
                let scaled = f64::from(float.clamp(-1.0, 1.0)) * f64::from(positive);
                (scaled + 0.5f64.copysign(scaled)) as i32 as u32
            }
            Encoding::Uint => value.min(largest),
            Encoding::Sint => (value as i32).clamp(!positive, positive) as u32,
            Encoding::Float if self.bits == 32 => value,
            Encoding::Float if self.bits == 16 => value >> 31 << 15 | small_float(float.abs(), 10),
            Encoding::Float => unsigned_float(float, self.bits - 5),
            Encoding::Srgb => {
                SRGB.midpoints
                    .partition_point(|&midpoint| midpoint <= float) as u32
            }
        };
        u128::from(field & largest) << self.offset
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The value of a 16-bit float. It has no branch that a compiler could not make a select of.
#[inline(always)]
pub(crate) fn half_to_float(half: u32) -> f32 {
    let magnitude = half & 0x7fff;
    let bits = match magnitude {
        0..0x400 => (magnitude as i32 as f32 / 16_777_216.0).to_bits(),
        0x400..0x7c00 => (magnitude << 13) + (112 << 23),
        _ => magnitude << 13 | 0x7f80_0000,
    };
    f32::from_bits(bits | (half & 0x8000) << 16)
}

/// A magnitude with 5 bits of exponent and `mantissa` bits of fraction, rounded to the nearest even.
fn small_float(magnitude: f32, mantissa: u8) -> u32 {
    let infinity = 31 << mantissa;
    if magnitude.is_nan() {
        return infinity | 1 << (mantissa - 1);
    }
    let exponent = ((magnitude.to_bits() >> 23) as i32 - 127).clamp(-14, 16);
    let steps = f64::from(magnitude) * power_of_two(i32::from(mantissa) - exponent);
    // The leading 1 of `steps` carries into the exponent field.
    let field = ((exponent + 14) as u32) << mantissa;
    field
        .saturating_add(steps.round_ties_even() as u32)
        .min(infinity)
}

/// Negative values become 0, and finite ones stay finite.
fn unsigned_float(value: f32, mantissa: u8) -> u32 {
    if value <= 0.0 {
        0
    } else if value.is_finite() {
        small_float(value, mantissa).min((31 << mantissa) - 1)
    } else {
        small_float(value, mantissa)
    }
}

pub(super) fn pack_shared_exponent(texel: Texel) -> u32 {
    let colour = [0, 1, 2].map(|index| {
        let value = f32::from_bits(texel[index]);
        if value > 0.0 { value.min(65408.0) } else { 0.0 }
    });
    let largest = colour.into_iter().fold(0.0, f32::max);
    let steps =
        |value: f32, exponent: i32| (f64::from(value) * power_of_two(24 - exponent) + 0.5) as u32;
    let mut exponent = ((largest.to_bits() >> 23) as i32 - 127).max(-16) + 16;
    exponent += i32::from(steps(largest, exponent) == 512);
    let [red, green, blue] = colour.map(|value| steps(value, exponent));
    red | green << 9 | blue << 18 | (exponent as u32) << 27
}

pub(crate) struct SrgbTables {
    /// The value of each code.
    pub linear: [f32; 256],
    /// The value at which each code gives way to the next.
    midpoints: [f32; 255],
}

pub(crate) static SRGB: LazyLock<SrgbTables> = LazyLock::new(|| SrgbTables {
    linear: std::array::from_fn(|code| srgb_to_linear(code as f64 / 255.0)),
    midpoints: std::array::from_fn(|code| srgb_to_linear((code as f64 + 0.5) / 255.0)),
});

fn srgb_to_linear(encoded: f64) -> f32 {
    if encoded <= 0.04045 {
        return (encoded / 12.92) as f32;
    }
    // x^2.4 = x^2 * (x^2)^(1/5). Newton's method gives the same root on every host; `powf` may not.
    let base = (encoded + 0.055) / 1.055;
    let square = base * base;
    let root = (0..16).fold(1.0, |root: f64, _| {
        (4.0 * root + square / (root * root * root * root)) / 5.0
    });
    (square * root) as f32
}
