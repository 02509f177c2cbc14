//! Packs and unpacks 64 texels at a time, with the results of [`Format::pack`] and [`Format::unpack`]
//! but for the payloads of NaNs.

use super::channel::LEAST_SRGB;
use super::{Channel, Encoding, Format, SRGB, one};
use crate::{Isa, Row, VECTORS, Vector, with_isa};

/// A row for each of red, green, blue and alpha; or for each 32-bit word of a packed texel.
pub type Rows = [Row; 4];

/// The sequence of instructions that converts a channel.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It stands for this value.
    Absent(u32),
    /// The value is stored as it is.
    Word,
    Unorm,
    /// Of more than 16 bits.
    LongUnorm,
    Snorm,
    /// `Snorm` of two bits.
    Sign,
    Uint,
    Sint,
    Half,
    /// Of 10 or 11 bits, without a sign.
    SmallFloat,
    Srgb,
    /// It goes lane by lane.
    Rare,
}

#[derive(Clone, Copy)]
struct Coder {
    kind: Kind,
    channel: Channel,
    word: usize,
    shift: u32,
    /// It has the lowest bits of its word, and no earlier channel lies in that.
    starts_word: bool,
    largest: u32,
    /// The number that stands for 1 in fixed point, and [`Channel::reciprocal`].
    scale: f32,
    reciprocal: [f32; 2],
}

/// A format, prepared for rows of texels.
#[derive(Clone)]
pub struct Codec {
    format: Format,
    coders: [Coder; 4],
    /// If a texel is one word of `Unorm` channels, how many it has. They come first.
    unorm_channels: Option<usize>,
    /// A bit for each word of a texel that no channel starts, and that must be cleared first.
    cleared_words: u8,
}

/// Adding this to a float of less than 2^22 leaves the nearest integer in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

impl Coder {
    fn new(channel: Channel, absent: u32) -> Self {
        let kind = match (channel.encoding, channel.bits) {
            (_, 0) => Kind::Absent(absent),
            (Encoding::Float | Encoding::Uint | Encoding::Sint, 32) => Kind::Word,
            // With fewer bits, the tie at a half would round to even, and so down.
            (Encoding::Unorm, 2..=16) => Kind::Unorm,
            (Encoding::Unorm, 17..) => Kind::LongUnorm,
            (Encoding::Snorm, 3..=16) => Kind::Snorm,
            (Encoding::Snorm, 2) => Kind::Sign,
            (Encoding::Uint, _) => Kind::Uint,
            (Encoding::Sint, _) => Kind::Sint,
            (Encoding::Float, 16) => Kind::Half,
            (Encoding::Float, _) => Kind::SmallFloat,
            (Encoding::Srgb, _) => Kind::Srgb,
            (Encoding::Unorm | Encoding::Snorm | Encoding::SharedExponent, _) => Kind::Rare,
        };
        Self {
            kind,
            channel,
            word: usize::from(channel.offset / 32) % 4,
            shift: u32::from(channel.offset % 32),
            starts_word: false,
            largest: channel.largest(),
            scale: (channel.largest() >> u8::from(kind == Kind::Snorm)) as f32,
            reciprocal: channel.reciprocal().unwrap_or_default(),
        }
    }

    /// Adds the bits of some values to the words that hold this channel, in each of several waves.
    #[inline(always)]
    fn pack<const AVX2: bool>(
        &self,
        isa: Isa<AVX2>,
        (texels, channel): (&[[&Row; 4]], usize),
        packed: &mut [Rows],
    ) {
        let (shift, largest) = (isa.splat(self.shift), isa.splat(self.largest));
        let (one, scale) = (isa.fsplat(1.0), isa.fsplat(self.scale));
        let waves = (texels.iter().zip(packed))
            .map(|(texels, packed)| (texels[channel % 4], &mut packed[self.word % 4]));
        macro_rules! each {
            (|$value:ident| $field:expr) => {
                for (values, words) in waves {
                    if self.starts_word {
                        for index in 0..VECTORS {
                            let $value = isa.load(values, index);
                            let field = $field;
                            field.store(words, index);
                        }
                        continue;
                    }
                    for index in 0..VECTORS {
                        let $value = isa.load(values, index);
                        (isa.load(words, index) | $field << shift).store(words, index);
                    }
                }
            };
        }
        let rounder = isa.fsplat(ROUNDER);
        match self.kind {
            Kind::Absent(_) => {}
            Kind::Word => each!(|value| value),
            Kind::Unorm => each!(|value| value.saturate().fma(scale, rounder) & largest),
            Kind::LongUnorm => {
                each!(|value| value.saturate().to_unorm(self.largest.into()))
            }
            Kind::Snorm => each!(|value| {
                let clamped = value.fmax(isa.fsplat(-1.0)).fmin(one) & value.fat_most(value);
                clamped.fma(scale, rounder) & largest
            }),
            Kind::Uint => each!(|value| value.min_unsigned(largest)),
            Kind::Sint => {
                let positive = isa.splat(self.largest / 2);
                each!(|value| value.max_signed(!positive).min_signed(positive) & largest)
            }
            Kind::Half => each!(|value| value.to_half()),
            Kind::SmallFloat => each!(|value| self.small_float(isa, value)),
            Kind::Srgb => {
                let (codes, least, half) = (&SRGB.codes, isa.splat(LEAST_SRGB), isa.splat(16));
                let mut bits = Row::ZERO;
                for (values, words) in waves {
                    for index in 0..VECTORS {
                        (isa.load(values, index).fmax(least).min_signed(one) - least)
                            .store(&mut bits, index);
                    }
                    // Loading the indices is cheaper than taking them out of vectors.
                    let halves: &[[[u16; 2]; 8]; VECTORS] =
                        zerocopy::transmute_ref!(&std::hint::black_box(&bits).0);
                    for (index, halves) in halves.iter().enumerate() {
                        let mut entries = [0; 8];
                        for (entry, &[_, high]) in entries.iter_mut().zip(halves) {
                            *entry = codes[usize::from(high) % codes.len()];
                        }
                        let code = (isa.words(entries)
                            + (isa.load(&bits, index) & isa.splat(0xffff)))
                            >> half;
                        let others = if self.starts_word {
                            isa.splat(0)
                        } else {
                            isa.load(words, index)
                        };
                        (others | code << shift).store(words, index);
                    }
                }
            }
            Kind::Sign | Kind::Rare => each!(|value| isa.words(self.rare_fields(value.to_array()))),
        }
    }

    #[inline(never)]
    fn rare_fields(&self, values: [u32; 8]) -> [u32; 8] {
        values.map(|value| self.channel.field(value))
    }

    #[inline(never)]
    fn rare_values(&self, words: &Row) -> Row {
        let value = |word: u32| self.channel.value(word >> self.shift & self.largest, word);
        Row(words.0.map(value))
    }

    #[inline(always)]
    fn small_float<const AVX2: bool>(&self, isa: Isa<AVX2>, value: Vector<AVX2>) -> Vector<AVX2> {
        let mantissa = u32::from(self.channel.bits) - 5;
        let (infinity, dropped) = (31 << mantissa, 23 - mantissa);
        let greatest = isa.splat(((infinity - 1) << dropped) + (112 << 23));
        let bits = value.fmax(isa.splat(0)).min_signed(greatest);
        // The last place of the rounder is that of the small float, so the sum holds its significand.
        let exponent = (bits & isa.splat(0xff << 23)).max_signed(isa.splat(113 << 23));
        let rounder = exponent + isa.splat(dropped << 23);
        let finite = bits.fadd(rounder) - rounder + (exponent >> isa.splat(dropped))
            - isa.splat(113 << mantissa);
        if value.fat_most(greatest).signs() == u8::MAX {
            return finite;
        }
        let number = finite - value.equal(isa.fsplat(f32::INFINITY));
        (value.fat_most(value)).select(number, isa.splat(infinity | 1 << (mantissa - 1)))
    }

    #[inline(always)]
    fn unpack<const AVX2: bool>(&self, isa: Isa<AVX2>, words: &Row, values: &mut Row) {
        let (shift, largest) = (isa.splat(self.shift), isa.splat(self.largest));
        macro_rules! each {
            (|$field:ident| $value:expr) => {
                for index in 0..VECTORS {
                    let $field = isa.load(words, index) >> shift & largest;
                    $value.store(values, index);
                }
            };
        }
        let (bits, [high, low]) = (u32::from(self.channel.bits), self.reciprocal);
        let (high, low, unused) = (isa.fsplat(high), isa.fsplat(low), isa.splat(32 - bits));
        match self.kind {
            Kind::Absent(value) => each!(|_field| isa.splat(value)),
            Kind::Word | Kind::Uint => each!(|field| field),
            Kind::Unorm => each!(|field| field.to_float().fma(high, field.to_float().fmul(low))),
            // The quotient is the next float above the field times 2^-24.
            Kind::LongUnorm if bits == 24 => {
                let (unit, last_place) = (0.5f32.powi(24), 0.5f32.powi(48).next_up());
                let (unit, last_place) = (isa.fsplat(unit), isa.fsplat(last_place));
                each!(|field| field
                    .to_float()
                    .fma(unit, field.to_float().fmul(last_place)))
            }
            Kind::LongUnorm => each!(|field| {
                let (upper, lower) = (field >> isa.splat(16), field & isa.splat(0xffff));
                let number = upper.to_float().fma(isa.fsplat(65536.0), lower.to_float());
                number.fdiv(isa.fsplat(self.scale))
            }),
            Kind::Snorm => each!(|field| {
                let number = (field << unused).shift_signed(unused).to_float();
                number.fdiv(isa.fsplat(self.scale)).fmax(isa.fsplat(-1.0))
            }),
            Kind::Sign => each!(|field| {
                ((field << unused).shift_signed(unused).to_float()).fmax(isa.fsplat(-1.0))
            }),
            Kind::Sint => each!(|field| (field << unused).shift_signed(unused)),
            Kind::Half => each!(|field| field.widen_half()),
            Kind::SmallFloat => each!(|field| (field << isa.splat(15 - bits)).widen_half()),
            Kind::Srgb => {
                let linear: &[u32; 256] = zerocopy::transmute_ref!(&SRGB.linear);
                each!(|field| field.look_up(linear))
            }
            Kind::Rare => *values = self.rare_values(words),
        }
    }
}

impl Codec {
    /// For a format none of whose channels lies in two words.
    pub fn new(format: Format) -> Self {
        let absent = [0, 0, 0, one(format.base())];
        let mut coders: [Coder; 4] =
            std::array::from_fn(|index| Coder::new(format.channels[index], absent[index]));
        let (mut cleared_words, mut used) = ((1u8 << format.bytes.div_ceil(4)) - 1, 0u8);
        for coder in coders.iter_mut().filter(|own| own.channel.bits > 0) {
            coder.starts_word = coder.shift == 0 && used >> coder.word & 1 == 0;
            cleared_words &= !(u8::from(coder.starts_word) << coder.word);
            used |= 1 << coder.word;
        }
        let count = coders
            .iter()
            .take_while(|own| own.kind == Kind::Unorm)
            .count();
        let has_others = coders[count..].iter().any(|own| own.channel.bits > 0);
        Self {
            format,
            coders,
            cleared_words,
            unorm_channels: (format.bytes <= 4 && count > 0 && !has_others).then_some(count),
        }
    }

    /// The commonest case in one loop, which keeps each word in a register.
    #[inline(always)]
    fn pack_unorms<const AVX2: bool, const COUNT: usize>(
        &self,
        isa: Isa<AVX2>,
        texels: &[[&Row; 4]],
        packed: &mut [Rows],
    ) {
        let (zero, rounder) = (isa.splat(0), isa.fsplat(ROUNDER));
        let (mut scales, mut shifts, mut rounders) = ([zero; COUNT], [zero; COUNT], 0u32);
        for (channel, coder) in self.coders[..COUNT].iter().enumerate() {
            (scales[channel], shifts[channel]) = (isa.fsplat(coder.scale), isa.splat(coder.shift));
            rounders = rounders.wrapping_add(ROUNDER.to_bits() << coder.shift);
        }
        // The fields are added up with the bits of their rounders, which are taken off beforehand.
        let start = isa.splat(rounders.wrapping_neg());
        for (&texels, packed) in texels.iter().zip(packed) {
            for index in 0..VECTORS {
                let mut word = start;
                for channel in 0..COUNT {
                    let value = isa.load(texels[channel], index).saturate();
                    word = word + (value.fma(scales[channel], rounder) << shifts[channel]);
                }
                word.store(&mut packed[0], index);
            }
        }
    }

    /// Packs a texel for each lane.
    #[inline]
    pub fn pack(&self, texels: &[&Row; 4], packed: &mut Rows) {
        self.pack_each(std::slice::from_ref(texels), std::slice::from_mut(packed));
    }

    /// The same for several waves, which costs less than a call for each.
    pub fn pack_each(&self, texels: &[[&Row; 4]], packed: &mut [Rows]) {
        if let Some(count) = self.unorm_channels {
            return with_isa!(|isa| match count {
                1 => self.pack_unorms::<_, 1>(isa, texels, packed),
                2 => self.pack_unorms::<_, 2>(isa, texels, packed),
                3 => self.pack_unorms::<_, 3>(isa, texels, packed),
                _ => self.pack_unorms::<_, 4>(isa, texels, packed),
            });
        } else if self.format.channels[0].encoding == Encoding::SharedExponent {
            for (texels, packed) in texels.iter().zip(packed) {
                let pack = |lane: usize| self.format.pack(texels.map(|own| own.0[lane])) as u32;
                packed[0].0 = std::array::from_fn(pack);
            }
            return;
        }
        with_isa!(|isa| {
            for word in crate::lanes(self.cleared_words.into()) {
                (packed.iter_mut().take(texels.len())).for_each(|own| own[word] = Row::ZERO);
            }
            for (channel, coder) in self.coders.iter().enumerate() {
                coder.pack(isa, (texels, channel), packed);
            }
        })
    }

    /// Unpacks some channels, from `first` on, as many as there are rows for.
    pub fn unpack_channels(&self, packed: &Rows, first: usize, texels: &mut [Row]) {
        with_isa!(|isa| {
            for (coder, values) in self.coders[first..].iter().zip(texels) {
                coder.unpack(isa, &packed[coder.word % 4], values);
            }
        })
    }

    /// Unpacks a texel for each lane.
    #[inline]
    pub fn unpack(&self, packed: &Rows, texels: &mut Rows) {
        self.unpack_channels(packed, 0, texels);
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    /// All NaNs are one.
    fn canonical(format: Format, texel: [u32; 4]) -> [u32; 4] {
        let is_nan = |word| format.base() == nir_core::Base::Float && f32::from_bits(word).is_nan();
        texel.map(|word| if is_nan(word) { u32::MAX } else { word })
    }

    #[test]
    fn depths_of_24_bits_are_their_quotients() {
        // At a power of two, the quotient is just past a tie.
        let field = |lane: usize| ((1u32 << (lane / 2 % 25)) - lane as u32 % 2).min(0xff_ffff);
        let mut depths = [Row::ZERO; 4];
        let packed = [Row(from_fn(|lane| field(lane) << 8)); 4];
        Codec::new(Format::DEPTH_COMPONENT24).unpack(&packed, &mut depths);
        let quotient = |lane| (field(lane) as f32 / 16_777_215.0).to_bits();
        assert_eq!(depths[0].0, from_fn(quotient));
    }

    #[test]
    fn rows_agree_with_single_texels() {
        let edges = [
            0.0,
            -0.0,
            0.5,
            -0.5,
            1.0,
            -1.0,
            6e-8,
            65519.9,
            65520.0,
            f32::INFINITY,
            f32::NAN,
        ];
        let mut state = 1u64;
        let mut next = |_| {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            match state >> 62 {
                0 => edges[(state >> 32) as usize % edges.len()].to_bits(),
                1 => ((state >> 30) as i32 as f32 / 2e9).to_bits(),
                _ => (state >> 30) as u32,
            }
        };
        for &(name, format) in Format::NAMED.iter().flat_map(|own| [own; 8]) {
            let (codec, given): (_, Rows) =
                (Codec::new(format), from_fn(|_| Row(from_fn(&mut next))));
            let [mut packed, mut unpacked] = [[Row::ZERO; 4]; 2];
            codec.pack(&given.each_ref(), &mut packed);
            codec.unpack(&given, &mut unpacked);
            for lane in 0..64 {
                let words = |rows: &Rows| rows.map(|row| row.0[lane]);
                let read = |bits: u128| canonical(format, format.unpack(bits));
                let texel = |rows| read(zerocopy::transmute!(words(rows)));
                assert_eq!(texel(&packed), read(format.pack(words(&given))), "{name}");
                assert_eq!(canonical(format, words(&unpacked)), texel(&given), "{name}");
            }
        }
    }
}
