//! Moves texels between memory and rows of 64, and converts them between formats.

pub(crate) use sim_runtime::Rows;
pub use sim_runtime::clamp;
use sim_runtime::{Channel, Codec, Encoding, Format, LANES, Row, VECTORS, with_isa};
use wide::u8x16;

use super::vectors;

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
pub(crate) fn load_lane<const BYTES: usize>(texel: &[u8], packed: &mut Rows, lane: usize) {
    let words = words_of::<BYTES>(texel);
    for word in 0..BYTES.div_ceil(4) {
        packed[word].0[lane] = words[word];
    }
}

#[inline(always)]
pub(crate) fn store_lane<const BYTES: usize>(packed: [&Row; 4], lane: usize, texel: &mut [u8]) {
    for word in 0..BYTES.div_ceil(4) {
        let length = (BYTES - 4 * word).min(4);
        texel[4 * word..][..length].copy_from_slice(&packed[word].0[lane].to_le_bytes()[..length]);
    }
}

/// The lanes for which a condition holds.
#[inline(always)]
pub(crate) fn lanes_where(condition: impl Fn(usize) -> bool) -> u64 {
    let mut bytes = [0; LANES];
    for (lane, byte) in bytes.iter_mut().enumerate() {
        *byte = u8::from(condition(lane)).wrapping_neg();
    }
    let bits = |&part: &[u8; 16]| u64::from(u8x16::from_array(part).to_bitmask());
    (bytes.as_chunks().0.iter()).rfold(0, |all, part| all << 16 | bits(part))
}

/// Turns 16-bit floats into 32-bit ones.
pub(crate) fn widen_halves(row: &mut Row) {
    with_isa!(|isa| for index in 0..VECTORS {
        isa.load(row, index).widen_half().store(row, index);
    })
}

/// The reverse.
#[inline(always)]
pub(crate) fn narrow_halves(words: &mut [u32]) {
    for word in words {
        *word = super::HALF.field(*word);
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

#[inline(never)]
fn load_run<const BYTES: usize>(bytes: &[u8], packed: &mut Rows) {
    if vectors::has_vectors(BYTES) && bytes.len() == LANES * BYTES {
        return with_isa!(
            |isa| for (index, eight) in (0..VECTORS).zip(bytes.chunks_exact(8 * BYTES)) {
                let words = vectors::load(isa, BYTES, eight);
                for word in 0..BYTES.div_ceil(4) {
                    words[word].store(&mut packed[word], index);
                }
            }
        );
    }
    for (lane, texel) in (0..LANES).zip(bytes.as_chunks::<BYTES>().0) {
        load_lane::<BYTES>(texel, packed, lane);
    }
}

#[inline(never)]
fn store_run<const BYTES: usize>(packed: &Rows, bytes: &mut [u8]) {
    if vectors::has_vectors(BYTES) && bytes.len() == LANES * BYTES {
        let [a, b, c, d] = packed;
        return with_isa!(|isa| for (at, eight) in
            (0..VECTORS).zip(bytes.chunks_exact_mut(8 * BYTES))
        {
            vectors::store(
                [
                    isa.load(a, at),
                    isa.load(b, at),
                    isa.load(c, at),
                    isa.load(d, at),
                ],
                BYTES,
                eight,
            );
        });
    }
    let rows = packed.each_ref();
    for (lane, texel) in (0..LANES).zip(bytes.as_chunks_mut::<BYTES>().0) {
        store_lane::<BYTES>(rows, lane, texel);
    }
}

/// A conversion between texels of one word whose channels only change places.
struct Shuffle {
    /// For each channel, its lowest bit before and after, and its largest value.
    moves: [(u8, u8, u32); 4],
    /// The bits of channels that the source lacks.
    constant: u32,
}

impl Shuffle {
    fn new(from: &Format, to: &Format) -> Option<Self> {
        let mut moves = [(0, 0, 0); 4];
        for ((old, new), own) in from.channels.iter().zip(&to.channels).zip(&mut moves) {
            // Of the other encodings, two texels may stand for one number.
            let is_same = (old.encoding, old.bits) == (new.encoding, new.bits)
                && matches!(
                    old.encoding,
                    Encoding::Unorm | Encoding::Uint | Encoding::Srgb
                );
            match (old.bits, new.bits) {
                (0, _) | (_, 0) => {}
                _ if is_same => *own = (old.offset, new.offset, (old.mask() >> old.offset) as u32),
                _ => return None,
            }
        }
        let has_words = from.bytes.max(to.bytes) <= 4 && from.base() == to.base();
        has_words.then(|| Self {
            moves,
            constant: to.pack(from.unpack(0)) as u32,
        })
    }

    /// Between texels of four bytes, as far as they fill vectors. It gives the bytes that it has done.
    fn copy(&self, source: &[u8], target: &mut [u8]) -> usize {
        let pairs = source
            .as_chunks::<32>()
            .0
            .iter()
            .zip(target.as_chunks_mut::<32>().0);
        let length = 32 * pairs.len();
        with_isa!(|isa| {
            let mut moves = [[isa.splat(0); 3]; 4];
            for (own, &(from, to, largest)) in moves.iter_mut().zip(&self.moves) {
                *own = [
                    isa.splat(from.into()),
                    isa.splat(to.into()),
                    isa.splat(largest),
                ];
            }
            for (&source, target) in pairs {
                let (old, mut new) = (
                    isa.words(zerocopy::transmute!(source)),
                    isa.splat(self.constant),
                );
                for &[from, to, largest] in &moves {
                    new = new | (old >> from & largest) << to;
                }
                *target = zerocopy::transmute!(new.to_array());
            }
        });
        length
    }

    fn apply(&self, words: &mut Row) {
        with_isa!(|isa| {
            let mut result = [isa.splat(self.constant); VECTORS];
            for &(from, to, largest) in self.moves.iter().filter(|own| own.2 != 0) {
                let (from, to) = (isa.splat(from.into()), isa.splat(to.into()));
                for (index, new) in result.iter_mut().enumerate() {
                    *new = *new | (isa.load(words, index) >> from & isa.splat(largest)) << to;
                }
            }
            for (index, new) in result.iter().enumerate() {
                new.store(words, index);
            }
        })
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
    Converter::new(from, to).convert(source, target);
}

/// Converts runs of texels from one format to another.
pub(crate) struct Converter {
    from: Format,
    to: Format,
    method: Method,
}

enum Method {
    Copy,
    Shuffle(Shuffle),
    /// Through the values, with the codec of each format that is not plain, for so many channels.
    Recode(Box<[Option<Codec>; 2]>, usize),
}

impl Converter {
    pub fn new(from: Format, to: Format) -> Self {
        let method = if from == to {
            Method::Copy
        } else if let Some(shuffle) = Shuffle::new(&from, &to) {
            Method::Shuffle(shuffle)
        } else {
            let channels = to
                .channels
                .iter()
                .rposition(|own| own.bits > 0)
                .map_or(0, |last| last + 1);
            let has_all = |own: &Format| is_plain(own) && usize::from(own.bytes) >= 4 * channels;
            let codec = |own: Format| (!has_all(&own)).then(|| Codec::new(own));
            Method::Recode(Box::new([from, to].map(codec)), channels)
        };
        Self { from, to, method }
    }

    /// How many texels some bytes of the source hold.
    pub fn count(&self, source: &[u8]) -> usize {
        source.len() / usize::from(self.from.bytes)
    }

    /// About how many cycles the host spends on a texel.
    pub fn cycles(&self) -> u64 {
        if self.from == self.to { 1 } else { 4 }
    }

    /// Converts as many texels as both slices hold.
    pub fn convert(&self, source: &[u8], target: &mut [u8]) {
        let (from, to) = (self.from, self.to);
        if let Method::Copy = self.method {
            let length = source.len().min(target.len());
            return target[..length].copy_from_slice(&source[..length]);
        }
        let done = match &self.method {
            Method::Shuffle(shuffle) if (from.bytes, to.bytes) == (4, 4) => {
                shuffle.copy(source, target)
            }
            _ => 0,
        };
        let (source, target) = (&source[done..], &mut target[done..]);
        if source.is_empty() {
            return;
        }
        let signed = [from, to].map(|format| format.base() == nir_core::Base::Int);
        let sources = source.chunks(LANES * usize::from(from.bytes));
        let [first, second] = &mut [[Row::ZERO; 4]; 2];
        for (source, target) in sources.zip(target.chunks_mut(LANES * usize::from(to.bytes))) {
            let (mut rows, mut spare) = (&mut *first, &mut *second);
            with_texel_size!(from.bytes, load_run(source, rows));
            match &self.method {
                Method::Copy => {}
                Method::Shuffle(shuffle) => shuffle.apply(&mut rows[0]),
                Method::Recode(codecs, channels) => {
                    if let Some(codec) = &codecs[0] {
                        codec.unpack_channels(rows, 0, &mut spare[..*channels]);
                        std::mem::swap(&mut rows, &mut spare);
                    }
                    if signed[0] != signed[1] {
                        change_sign(rows, signed[1]);
                    }
                    if let Some(codec) = &codecs[1] {
                        codec.pack(&rows.each_ref(), spare);
                        rows = spare;
                    }
                }
            }
            with_texel_size!(to.bytes, store_run(rows, target));
        }
    }
}

/// The bits of a texel that belong to the chosen channels.
pub fn channel_bits(format: &Format, chosen: [bool; 4]) -> u128 {
    let channels = format.channels.iter().zip(chosen).filter(|(_, on)| *on);
    channels.fold(0, |bits, (channel, _)| bits | channel.mask())
}
