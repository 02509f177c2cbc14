//! Encodes and decodes 64 texels at a time. The results are those of [`Format::pack`] and
//! [`Format::unpack`]; the common channels are written so that they compile to vector code.

use sim_runtime::{Channel, Encoding, Format, LANES, Row, Simd};

/// A row for each of red, green, blue and alpha; or for each 32-bit word of a packed texel.
pub(crate) type Rows = [Row; 4];

/// Adding this to a float below it leaves the nearest integer in the low bits.
pub(crate) const ROUNDER: f32 = (1 << 23) as f32;

/// Calls a function that is generic in the bytes of a texel.
macro_rules! with_texel_size {
    ($bytes:expr, $function:ident($($argument:expr),*)) => {
        match $bytes {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            3 => $function::<3>($($argument),*),
            4 => $function::<4>($($argument),*),
            6 => $function::<6>($($argument),*),
            8 => $function::<8>($($argument),*),
            12 => $function::<12>($($argument),*),
            _ => $function::<16>($($argument),*),
        }
    };
}
pub(crate) use with_texel_size;

#[inline(always)]
pub(crate) fn words_of<const BYTES: usize>(texel: &[u8]) -> [u32; 4] {
    let mut all = [0; 16];
    all[..BYTES].copy_from_slice(&texel[..BYTES]);
    zerocopy::transmute!(all)
}

#[inline(always)]
fn load_lane<const BYTES: usize>(texel: &[u8], packed: &mut Rows, lane: usize) {
    let words = words_of::<BYTES>(texel);
    for word in 0..BYTES.div_ceil(4) {
        packed[word].0[lane] = words[word];
    }
}

#[inline(always)]
fn store_lane<const BYTES: usize>(packed: [&Row; 4], lane: usize, texel: &mut [u8]) {
    for word in 0..BYTES.div_ceil(4) {
        let length = (BYTES - 4 * word).min(4);
        texel[4 * word..][..length].copy_from_slice(&packed[word].0[lane].to_le_bytes()[..length]);
    }
}

/// Clamps to the range from `low` to 1. NaN becomes `low`.
#[inline(always)]
pub fn clamp(value: f32, low: f32) -> f32 {
    let floor = if value > low { value } else { low };
    if floor < 1.0 { floor } else { 1.0 }
}

#[inline(always)]
fn encode_channel(channel: Channel, values: &Row, word: &mut Row) {
    let shift = channel.offset % 32;
    let lanes = word.0.iter_mut().zip(&values.0);
    match (channel.encoding, channel.bits) {
        // With one bit, a half would round to even, and so down.
        (Encoding::Unorm, 2..=16) => {
            let largest = ((1u32 << channel.bits) - 1) as f32;
            for (word, &value) in lanes {
                let rounded = clamp(f32::from_bits(value), 0.0).mul_add(largest, ROUNDER);
                *word |= (rounded.to_bits() & 0xffff) << shift;
            }
        }
        (Encoding::Float | Encoding::Uint | Encoding::Sint, 32) => *word = *values,
        _ => {
            let lowest = Channel {
                offset: 0,
                ..channel
            };
            lanes.for_each(|(word, &value)| *word |= (lowest.encode(value) as u32) << shift);
        }
    }
}

/// Whether the words of a packed texel are its channels as they stand.
#[inline(always)]
pub(crate) fn is_plain(format: &Format) -> bool {
    let plain = |(index, channel): (usize, &Channel)| {
        let whole = channel.bits == 32 && usize::from(channel.offset) == 32 * index;
        whole && !matches!(channel.encoding, Encoding::Unorm | Encoding::Snorm)
    };
    format.bytes.is_multiple_of(4)
        && format.channels[..usize::from(format.bytes / 4)]
            .iter()
            .enumerate()
            .all(plain)
}

#[inline(always)]
pub(crate) fn encode(format: &Format, texels: [&Row; 4], packed: &mut Rows) {
    if format.channels[0].encoding == Encoding::SharedExponent {
        packed[0].0 = std::array::from_fn(|lane| format.pack(texels.map(|row| row.0[lane])) as u32);
        return;
    }
    packed[..usize::from(format.bytes).div_ceil(4)].fill(Row::ZERO);
    for (channel, values) in format.channels.iter().zip(texels) {
        if channel.bits > 0 {
            encode_channel(
                *channel,
                values,
                &mut packed[usize::from(channel.offset / 32)],
            );
        }
    }
}

#[inline(always)]
pub(crate) fn decode(format: &Format, packed: &Rows, texels: &mut Rows) {
    for (index, (channel, values)) in format.channels.iter().zip(texels).enumerate() {
        let (word, shift) = (
            &packed[usize::from(channel.offset / 32)],
            channel.offset % 32,
        );
        let lanes = values.0.iter_mut().zip(&word.0);
        match (channel.encoding, channel.bits) {
            (_, 0) if index < 3 => *values = Row::ZERO,
            (_, 0) if format.base() == nir_core::Base::Float => values.0.fill(1f32.to_bits()),
            (_, 0) => values.0.fill(1),
            (Encoding::Unorm, ..=24) => {
                let largest = (1u32 << channel.bits) - 1;
                for (value, &word) in lanes {
                    *value = ((word >> shift & largest) as i32 as f32 / largest as f32).to_bits();
                }
            }
            (Encoding::Float | Encoding::Uint | Encoding::Sint, 32) => *values = *word,
            _ => {
                let in_word = Channel {
                    offset: shift,
                    ..*channel
                };
                lanes.for_each(|(value, &word)| *value = in_word.decode(word.into()));
            }
        }
    }
}

#[inline(always)]
fn load_run<const BYTES: usize>(bytes: &[u8], packed: &mut Rows) {
    for (lane, texel) in (0..LANES).zip(bytes.as_chunks::<BYTES>().0) {
        load_lane::<BYTES>(texel, packed, lane);
    }
}

#[inline(always)]
fn store_run<const BYTES: usize>(packed: &Rows, bytes: &mut [u8]) {
    for (lane, texel) in (0..LANES).zip(bytes.as_chunks_mut::<BYTES>().0) {
        store_lane::<BYTES>(packed.each_ref(), lane, texel);
    }
}

/// Clamps integers to the range that the signed and the unsigned ones have in common.
fn change_sign(texels: &mut Rows, to_signed: bool) {
    let nearest = if to_signed { i32::MAX as u32 } else { 0 };
    for value in texels.iter_mut().flat_map(|row| &mut row.0) {
        if *value > i32::MAX as u32 {
            *value = nearest;
        }
    }
}

/// Converts as many texels as both slices hold.
pub fn convert(from: Format, source: &[u8], to: Format, target: &mut [u8]) {
    if from == to {
        let length = source.len().min(target.len());
        return target[..length].copy_from_slice(&source[..length]);
    }
    let signed = [from, to].map(|format| format.base() == nir_core::Base::Int);
    let sources = source.chunks(LANES * usize::from(from.bytes));
    let runs = sources.zip(target.chunks_mut(LANES * usize::from(to.bytes)));
    Simd::preferred().run(
        #[inline(always)]
        || {
            let (mut packed, mut texels) = ([Row::ZERO; 4], [Row::ZERO; 4]);
            for (source, target) in runs {
                with_texel_size!(from.bytes, load_run(source, &mut packed));
                decode(&from, &packed, &mut texels);
                if signed[0] != signed[1] {
                    change_sign(&mut texels, signed[1]);
                }
                encode(&to, texels.each_ref(), &mut packed);
                with_texel_size!(to.bytes, store_run(&packed, target));
            }
        },
    );
}

/// A format that holds what a shader would read from this one.
pub(crate) fn widened(format: Format) -> Format {
    match format.base() {
        nir_core::Base::Int => Format::RGBA32I,
        nir_core::Base::Uint => Format::RGBA32UI,
        _ => Format::RGBA32F,
    }
}

/// The bits of a texel that belong to the chosen channels.
pub fn channel_bits(format: &Format, chosen: [bool; 4]) -> u128 {
    let channels = format.channels.iter().zip(chosen).filter(|(_, on)| *on);
    channels.fold(0, |bits, (channel, _)| bits | channel.mask())
}
