//! Invented textures and images.

use nir_core::{Base, Dimension, TextureKind};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use sim_runtime::{
    Comparison, Filter, Format, Image, Sampler, TextureParameters, TextureUnit, Wrap,
};

/// A channel's cell holds this if its texels are noise, and otherwise the word that all of them hold.
pub const NOISE: u64 = u64::MAX;

/// The format that holds any texel of a kind.
pub fn widest_format(kind: TextureKind) -> Format {
    match kind.texel {
        _ if kind.shadow => Format::DEPTH_COMPONENT32F,
        Base::Int => Format::RGBA32I,
        Base::Uint => Format::RGBA32UI,
        _ => Format::RGBA32F,
    }
}

/// A texture or image with its sampler.
#[derive(Debug)]
pub struct Texels {
    /// What it is.
    pub kind: TextureKind,
    /// Its mipmaps; an image has just one.
    pub levels: Vec<Image>,
    /// How it is filtered.
    pub sampler: Sampler,
}

/// No two sides are alike, so that an exchange of axes shows.
fn base_size(kind: TextureKind, is_image: bool, random: &mut SmallRng) -> [u32; 3] {
    let [width, height] = match is_image {
        true => [18, 10],
        false => *[[8, 4], [4, 8], [8, 8], [6, 5]]
            .choose(random)
            .expect("there are some"),
    };
    let layers = if kind.array { 3 } else { 1 };
    match kind.dimension {
        Dimension::Cube => [4, 4, if kind.array { 12 } else { 6 }],
        Dimension::D1 => [2 * width, layers, 1],
        Dimension::Buffer => [72, 1, 1],
        Dimension::D3 => [width, height, 2],
        _ => [width, height, layers],
    }
}

fn some_sampler(kind: TextureKind, random: &mut SmallRng) -> Sampler {
    let blends = kind.texel == Base::Float && random.random_ratio(3, 4);
    let filter = if blends {
        Filter::Linear
    } else {
        Filter::Nearest
    };
    let repeats = kind.dimension != Dimension::Rect && random.random_ratio(3, 4);
    Sampler {
        min_filter: filter,
        mag_filter: filter,
        mip_filter: Some(filter),
        wrap: [if repeats {
            Wrap::Repeat
        } else {
            Wrap::ClampToEdge
        }; 3],
        compare: kind.shadow.then_some(Comparison::LessOrEqual),
        ..Sampler::default()
    }
}

impl Texels {
    /// `cells` are a seed and then one for each channel. An image has a format.
    pub(crate) fn new(kind: TextureKind, image: Option<Format>, cells: &[u64]) -> Self {
        let mut random = SmallRng::seed_from_u64(cells[0]);
        let mut size = base_size(kind, image.is_some(), &mut random);
        let sampler = some_sampler(kind, &mut random);
        let style = random.random_range(0..4);
        let mut noise = || match (kind.texel, style, random.random::<u32>()) {
            (Base::Float, 0, bits) if !kind.shadow => {
                (((bits % 96) as f32 - 32.0) / 32.0).to_bits()
            }
            (Base::Float, 1, bits) => ((bits % 9) as f32 / 8.0).to_bits(),
            (Base::Float, _, bits) => ((bits % 257) as f32 / 256.0).to_bits(),
            (_, 0, bits) => bits,
            (_, 1, bits) => bits % 4,
            (_, _, bits) => bits % 256,
        };
        let (shrinking, samples) = match kind.dimension {
            Dimension::Multisample => (0, 4),
            Dimension::Rect | Dimension::Buffer => (0, 1),
            _ if image.is_some() => (0, 1),
            Dimension::D1 => (1, 1),
            Dimension::D3 => (3, 1),
            _ => (2, 1),
        };
        let (format, mut levels) = (image.unwrap_or(widest_format(kind)), Vec::new());
        loop {
            let mut level = Image::multisampled(format, size, samples).expect("it is tiny");
            let mut texel =
                || [1, 2, 3, 4].map(|cell| u32::try_from(cells[cell]).unwrap_or_else(|_| noise()));
            if image.is_some() {
                let texels = level.bytes_mut().chunks_mut(format.bytes.into());
                texels.for_each(|bytes| format.encode(texel(), bytes));
            } else {
                let texels = level.words_mut().chunks_mut(usize::from(format.bytes / 4));
                texels.for_each(|words| words.copy_from_slice(&texel()[..words.len()]));
            }
            levels.push(level);
            if size[..shrinking].iter().all(|&side| side == 1) {
                return Self {
                    kind,
                    levels,
                    sampler,
                };
            }
            (size[..shrinking].iter_mut()).for_each(|side| *side = (*side / 2).max(1));
        }
    }

    pub(crate) fn unit(&self) -> TextureUnit<'_> {
        let level = |number: u32| Some(self.levels.get(number as usize)?.view());
        TextureUnit::new(
            self.kind,
            level,
            &TextureParameters::default(),
            &self.sampler,
        )
    }
}
