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

    #[inline(always)]
    pub(crate) fn largest(self) -> u32 {
        ((1u64 << self.bits) - 1) as u32
    }

    #[inline]
    pub(crate) fn unsigned(self, texel: u128) -> u32 {
        (texel >> self.offset) as u32 & self.largest()
    }

    /// What a shader reads from this channel of a texel. The channel must be present.
    #[inline]
    pub fn decode(self, texel: u128) -> u32 {
        self.value(self.unsigned(texel), texel as u32)
    }

    /// The bits for a shader's value, in their place in the texel. NaN becomes 0 in fixed point.
    /// A shared exponent needs all channels: see [`Format::pack`](crate::Format::pack).
    #[inline]
    pub fn encode(self, value: u32) -> u128 {
        u128::from(self.field(value)) << self.offset
    }

    /// What its bits stand for. `word` is the first of the texel.
    #[inline(always)]
    pub fn value(self, field: u32, word: u32) -> u32 {
        let unused = 32 - u32::from(self.bits);
        let (signed, largest) = ((field << unused) as i32 >> unused, self.largest());
        // Up to 24 bits, the operands are exact as floats, and a signed one converts faster.
        let float = match (self.encoding, self.bits) {
            (Encoding::Uint, _) | (Encoding::Float, 32) => return field,
            (Encoding::Sint, _) => return signed as u32,
            (Encoding::Unorm, ..=24) => field as i32 as f32 / largest as f32,
            (Encoding::Unorm, _) => field as f32 / largest as f32,
            (Encoding::Snorm, ..=24) => (signed as f32 / (largest / 2) as f32).max(-1.0),
            (Encoding::Snorm, _) => ((f64::from(signed) / f64::from(largest / 2)) as f32).max(-1.0),
            (Encoding::Float, bits) => half_to_float(field << 15u8.saturating_sub(bits)),
            (Encoding::Srgb, _) => SRGB.linear[field as usize % 256],
            (Encoding::SharedExponent, _) => {
                field as i32 as f32 * f32::from_bits(((word >> 27) + 127 - 24) << 23)
            }
        };
        float.to_bits()
    }

    /// The inverse of [`Self::value`], clamped and rounded to the nearest.
    #[inline(always)]
    pub fn field(self, value: u32) -> u32 {
        let float = f32::from_bits(value);
        let (largest, positive) = (self.largest(), (self.largest() / 2) as i32);
        let field = match (self.encoding, self.bits) {
            // The only tie is at a half, which goes up to an even number unless there is one bit.
            (Encoding::Unorm, 2..=16) => {
                (clamp(float, 0.0).mul_add(largest as f32, 8_388_608.0)).to_bits()
            }
            (Encoding::Unorm | Encoding::SharedExponent, _) => {
                truncate(f64::from(clamp(float, 0.0)) * f64::from(largest) + 0.5)
            }
            (Encoding::Snorm, _) => {
                let number = if float.is_nan() { 0.0 } else { float };
                let scaled = f64::from(clamp(number, -1.0)) * f64::from(positive);
                truncate(scaled + 0.5f64.copysign(scaled))
            }
            (Encoding::Uint, _) => value.min(largest),
            (Encoding::Sint, _) => (value as i32).max(!positive).min(positive) as u32,
            (Encoding::Float, 32) => value,
            (Encoding::Float, 16) => value >> 31 << 15 | small_float(float.abs(), 10),
            (Encoding::Float, bits) => unsigned_float(float, bits - 5),
            (Encoding::Srgb, _) => SRGB.code(float),
        };
        field & largest
    }
}

/// Clamps to the range from `low` to 1. NaN becomes `low`.
#[inline(always)]
pub fn clamp(value: f32, low: f32) -> f32 {
    let floor = if value > low { value } else { low };
    if floor < 1.0 { floor } else { 1.0 }
}

/// The low 32 bits of a number's whole part. Unlike `as`, it is cheap in a vector.
#[inline(always)]
fn truncate(number: f64) -> u32 {
    (number.trunc() + (3u64 << 51) as f64).to_bits() as u32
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
#[inline(always)]
fn small_float(magnitude: f32, mantissa: u8) -> u32 {
    let (infinity, dropped) = (31 << mantissa, 23 - u32::from(mantissa));
    let bits = magnitude.to_bits() & 0x7fff_ffff;
    // The last place of this float is that of the small subnormals.
    let rounder = (113 + dropped) << 23;
    let subnormal = (f32::from_bits(bits) + f32::from_bits(rounder)).to_bits();
    let half = (1 << (dropped - 1)) - 1 + (bits >> dropped & 1);
    let normal = (bits + half).wrapping_sub(112 << 23) >> dropped;
    match bits {
        0..0x3880_0000 => subnormal.wrapping_sub(rounder),
        0x3880_0000..=0x7f80_0000 => normal.min(infinity),
        _ => infinity | 1 << (mantissa - 1),
    }
}

/// Negative values become 0, and finite ones stay finite.
#[inline(always)]
fn unsigned_float(value: f32, mantissa: u8) -> u32 {
    let field = small_float(value, mantissa);
    if value <= 0.0 {
        0
    } else if value.is_finite() {
        field.min((31 << mantissa) - 1)
    } else {
        field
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

/// The bits of 2^-13, below which every value has the sRGB code 0.
pub(super) const LEAST_SRGB: u32 = (127 - 13) << 23;

pub(crate) struct SrgbTables {
    /// The value of each code.
    pub linear: [f32; 256],
    /// By the high 16 bits of a value, counted from [`LEAST_SRGB`]: the first such value's code in
    /// the high half. The low half carries into it where the next code begins.
    pub codes: [u32; 2048],
}

impl SrgbTables {
    #[inline(always)]
    pub fn code(&self, value: f32) -> u32 {
        let bits = clamp(value, f32::from_bits(LEAST_SRGB)).to_bits() - LEAST_SRGB;
        (self.codes[(bits >> 16) as usize % 2048] + (bits & 0xffff)) >> 16
    }
}

pub(crate) static SRGB: LazyLock<SrgbTables> = LazyLock::new(|| {
    // Each code gives way to the next at one of these. No two share their high 16 bits.
    let midpoints: [u32; 255] =
        std::array::from_fn(|code| srgb_to_linear((code as f64 + 0.5) / 255.0).to_bits());
    SrgbTables {
        linear: std::array::from_fn(|code| srgb_to_linear(code as f64 / 255.0)),
        codes: std::array::from_fn(|index| {
            let first = LEAST_SRGB + ((index as u32) << 16);
            let code = midpoints.partition_point(|&midpoint| midpoint <= first);
            let room = midpoints.get(code).map_or(u32::MAX, |next| next - first);
            (code as u32) << 16 | 0x1_0000u32.saturating_sub(room)
        }),
    }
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
