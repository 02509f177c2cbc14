//! How the channels of a texel lie in its bytes.

mod channel;
mod rows;
mod table;

pub(crate) use channel::SRGB;
pub use channel::{Channel, Encoding, clamp};
use nir_core::Base;
pub use rows::{Codec, Rows};

/// Red, green, blue and alpha: the bits of floats, or integers, as [`Format::base`] says.
pub type Texel = [u32; 4];

/// The layout of a texel in memory, as a little-endian number of up to 16 bytes.
///
/// Depth is red and stencil is green. Luminance and intensity are red, spread by a swizzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Format {
    /// The size of a texel.
    pub bytes: u8,
    /// Red, green, blue and alpha.
    pub channels: [Channel; 4],
}

impl Format {
    /// Whether a texel is up to four bytes, each of which is a fraction of 255.
    pub fn has_unorm_bytes(&self) -> bool {
        let is_byte = |channel: &Channel| {
            channel.bits == 0
                || (channel.encoding == Encoding::Unorm
                    && channel.bits == 8
                    && channel.offset.is_multiple_of(8))
        };
        self.bytes <= 4 && self.channels.iter().all(is_byte)
    }

    /// The first `count` channels, each of `bits` bits, one after another.
    pub const fn array(encoding: Encoding, bits: u8, count: u8) -> Self {
        let mut channels = [Channel::ABSENT; 4];
        let mut index = 0;
        while index < count {
            channels[index as usize] = Channel::new(encoding, index * bits, bits);
            index += 1;
        }
        Self {
            bytes: bits / 8 * count,
            channels,
        }
    }

    /// Channels at the given `(lowest bit, bits)`. One of no bits is absent.
    pub const fn packed(encoding: Encoding, bytes: u8, fields: [(u8, u8); 4]) -> Self {
        let mut channels = [Channel::ABSENT; 4];
        let mut index = 0;
        while index < 4 {
            if fields[index].1 > 0 {
                channels[index] = Channel::new(encoding, fields[index].0, fields[index].1);
            }
            index += 1;
        }
        Self { bytes, channels }
    }

    /// This format with one channel replaced.
    pub const fn with_channel(mut self, index: usize, channel: Channel) -> Self {
        self.channels[index] = channel;
        self
    }

    /// This format with its sRGB channels read as they are stored.
    pub fn linear(mut self) -> Self {
        for channel in &mut self.channels {
            if channel.encoding == Encoding::Srgb {
                channel.encoding = Encoding::Unorm;
            }
        }
        self
    }

    /// What its first channel decodes to.
    pub fn base(&self) -> Base {
        let first = self.channels.iter().find(|channel| channel.bits > 0);
        match first.map(|channel| channel.encoding) {
            Some(Encoding::Uint) => Base::Uint,
            Some(Encoding::Sint) => Base::Int,
            _ => Base::Float,
        }
    }

    /// The texel in the first bytes of `bytes`. Absent channels are those of (0, 0, 0, 1).
    #[inline]
    pub fn decode(&self, bytes: &[u8]) -> Texel {
        let mut all = [0; 16];
        all[..self.bytes.into()].copy_from_slice(&bytes[..self.bytes.into()]);
        self.unpack(u128::from_le_bytes(all))
    }

    /// Writes a texel to the first bytes of `bytes`, each channel clamped to its range and rounded
    /// to the nearest.
    #[inline]
    pub fn encode(&self, texel: Texel, bytes: &mut [u8]) {
        let size = usize::from(self.bytes);
        bytes[..size].copy_from_slice(&self.pack(texel).to_le_bytes()[..size]);
    }

    /// Like [`Format::decode`], from the texel as a number.
    #[inline]
    pub fn unpack(&self, bits: u128) -> Texel {
        std::array::from_fn(|index| match self.channels[index] {
            Channel { bits: 0, .. } if index == 3 => one(self.base()),
            Channel { bits: 0, .. } => 0,
            channel => channel.decode(bits),
        })
    }

    /// Like [`Format::encode`], to the texel as a number.
    #[inline]
    pub fn pack(&self, texel: Texel) -> u128 {
        if self.channels[0].encoding == Encoding::SharedExponent {
            return channel::pack_shared_exponent(texel).into();
        }
        let present = self
            .channels
            .iter()
            .zip(texel)
            .filter(|(channel, _)| channel.bits > 0);
        present.fold(0, |bits, (channel, value)| bits | channel.encode(value))
    }
}

/// The bits of 1 in a texel.
pub(crate) fn one(base: Base) -> u32 {
    if base == Base::Float {
        1f32.to_bits()
    } else {
        1
    }
}
