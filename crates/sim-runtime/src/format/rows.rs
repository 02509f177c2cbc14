//! Packs and unpacks 64 texels at a time, with the results of [`Format::pack`] and [`Format::unpack`].

use super::{Channel, Encoding, Format, SRGB, one};
use crate::{Row, Simd};

/// A row for each of red, green, blue and alpha; or for each 32-bit word of a packed texel.
pub type Rows = [Row; 4];

/// Evaluates an expression in a branch for each kind of channel, so that it compiles to vector code.
macro_rules! for_each_kind {
    ($channel:ident => $body:expr) => {
        for_each_kind!($channel => $body;
            Unorm 2..=16, Unorm 0..=24, Unorm _, Snorm 0..=24, Snorm _, Uint _, Sint _,
            Float 32, Float 16, Float _, Srgb _, SharedExponent _)
    };
    ($channel:ident => $body:expr; $($encoding:ident $bits:pat),*) => {
        match ($channel.encoding, $channel.bits) {
            $((Encoding::$encoding, $bits) => {
                let $channel = Channel { encoding: Encoding::$encoding, ..$channel };
                $body
            })*
        }
    };
}

impl Channel {
    /// Adds the bits of some values to the words that hold this channel.
    #[inline(always)]
    fn pack_row(self, values: &Row, words: &mut Row) {
        let (channel, shift) = (self, self.offset % 32);
        let lanes = words.0.iter_mut().zip(&values.0);
        if self.encoding == Encoding::Srgb {
            let tables = &*SRGB;
            for (word, &value) in lanes {
                *word |= tables.code(f32::from_bits(value)) << shift;
            }
            return;
        }
        for_each_kind!(channel => for (word, &value) in lanes {
            *word |= channel.field(value) << shift;
        })
    }

    #[inline(always)]
    fn unpack_row(self, words: &Row, values: &mut Row) {
        let (channel, shift, largest) = (self, self.offset % 32, self.largest());
        let lanes = values.0.iter_mut().zip(&words.0);
        if self.encoding == Encoding::Srgb {
            let linear = &SRGB.linear;
            for (value, &word) in lanes {
                *value = linear[usize::from((word >> shift) as u8)].to_bits();
            }
            return;
        }
        for_each_kind!(channel => for (value, &word) in lanes {
            *value = channel.value(word >> shift & largest, word);
        })
    }
}

impl Format {
    /// Packs a texel for each lane.
    pub fn pack_rows(&self, texels: [&Row; 4], packed: &mut Rows) {
        if self.channels[0].encoding == Encoding::SharedExponent {
            packed[0].0 =
                std::array::from_fn(|lane| self.pack(texels.map(|own| own.0[lane])) as u32);
            return;
        }
        Simd::preferred().run(
            #[inline(always)]
            move || {
                for (index, words) in packed.iter_mut().enumerate() {
                    if 4 * index >= self.bytes.into() {
                        break;
                    }
                    // A row of its own, which the compiler knows to be apart from the values.
                    let mut own = Row::ZERO;
                    for (channel, values) in self.channels.iter().zip(texels) {
                        if channel.bits > 0 && usize::from(channel.offset / 32) == index {
                            channel.pack_row(values, &mut own);
                        }
                    }
                    *words = own;
                }
            },
        )
    }

    /// Unpacks a texel for each lane.
    pub fn unpack_rows(&self, packed: &Rows, texels: &mut Rows) {
        Simd::preferred().run(
            #[inline(always)]
            move || {
                for (index, (channel, values)) in self.channels.iter().zip(texels).enumerate() {
                    match (channel.bits, index) {
                        (0, 3) => values.0.fill(one(self.base())),
                        (0, _) => *values = Row::ZERO,
                        _ => channel
                            .unpack_row(&packed[usize::from(channel.offset / 32) % 4], values),
                    }
                }
            },
        )
    }
}
