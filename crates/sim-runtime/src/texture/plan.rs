//! What an engine must know to do a texture's lookups in code of its own, with the same bits.

use std::sync::atomic::AtomicU32;

use nir_core::Dimension;

use crate::{
    Channel, Comparison, Encoding, Filter, Format, ImageView, Sampler, Swizzle, TextureUnit, Wrap,
};

/// The state of a [`TextureUnit`] that decides which steps a lookup takes. Sizes are not part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LookupPlan {
    /// The format of every level.
    pub format: Format,
    /// The samples of each texel.
    pub samples: u32,
    /// As in [`Sampler`].
    pub min_filter: Filter,
    /// As in [`Sampler`].
    pub mag_filter: Filter,
    /// There is none unless a second level can be read.
    pub mip_filter: Option<Filter>,
    /// As in [`Sampler`].
    pub wrap: [Wrap; 3],
    /// As in [`Sampler`].
    pub compare: Option<Comparison>,
    /// As in [`Sampler`].
    pub seamless: bool,
    /// The most taps of a lookup with derivatives, if that is more than one.
    pub anisotropy: Option<u8>,
    /// The source of each channel of a result.
    pub swizzle: [Swizzle; 4],
}

impl LookupPlan {
    /// A texture with a plan has at most this many levels, and but for a buffer's is at most
    /// `2^(MAX_LEVELS - 1)` texels long on each axis.
    pub const MAX_LEVELS: usize = 15;

    /// The coefficients of `u` to `u^5` in a minimax fit to `log2(1 + u) / 2` from 0 to 1.
    pub const HALF_LOGARITHM: [f32; 5] = [
        0.720_958_53,
        -0.354_548_22,
        0.207_803,
        -0.096_787_82,
        0.022_574_512,
    ];
}

impl<'a> TextureUnit<'a> {
    /// For lookups of this dimension. There is none if the texture is incomplete, huge, of another
    /// dimension, or not laid out in aligned words.
    pub fn plan(&self, dimension: Dimension) -> Option<LookupPlan> {
        let base = self
            .levels
            .first()
            .filter(|_| self.dimension == Some(dimension))?;
        let Sampler {
            min_filter,
            mag_filter,
            mip_filter,
            wrap,
            compare,
            seamless,
            ..
        } = self.sampler;
        self.is_addressable.then_some(LookupPlan {
            format: base.format,
            samples: base.samples,
            min_filter,
            mag_filter,
            mip_filter: mip_filter.filter(|_| self.last_level() > 0),
            wrap,
            compare,
            seamless,
            anisotropy: self.anisotropy(),
            swizzle: self.parameters.swizzle,
        })
    }

    /// Whether some lookups may read the border.
    pub fn has_border(&self) -> bool {
        (self.sampler.wrap.iter()).any(|wrap| matches!(wrap, Wrap::ClampToBorder | Wrap::Clamp))
    }

    /// Its levels, from the base on. Each is half as long as the last on every axis but that of layers.
    #[inline]
    pub fn levels(&self) -> &[ImageView<'a>] {
        &self.levels
    }

    /// Its sampler.
    #[inline]
    pub fn sampler(&self) -> &Sampler {
        &self.sampler
    }

    /// The border's colour as filters weigh it: in the integers of a `Unorm` channel.
    pub fn weighed_border(&self) -> [f32; 4] {
        let (border, channels) = (self.border(), self.levels[0].format.channels);
        std::array::from_fn(
            |index| match (f32::from_bits(border[index]), channels[index]) {
                (value, channel) if channel.reciprocal().is_some() => {
                    value * channel.largest() as f32
                }
                (value, _) => value,
            },
        )
    }
}

impl<'a> ImageView<'a> {
    /// For loads and stores as an image of this dimension; see [`TextureUnit::plan`].
    pub fn plan(&self, dimension: Dimension) -> Option<LookupPlan> {
        self.is_addressable(dimension).then_some(LookupPlan {
            format: self.format,
            samples: self.samples,
            min_filter: Filter::Nearest,
            mag_filter: Filter::Nearest,
            mip_filter: None,
            wrap: [Wrap::ClampToEdge; 3],
            compare: None,
            seamless: false,
            anisotropy: None,
            swizzle: [Swizzle::Red, Swizzle::Green, Swizzle::Blue, Swizzle::Alpha],
        })
    }

    pub(super) fn is_addressable(&self, dimension: Dimension) -> bool {
        let longest = match dimension {
            Dimension::Buffer => u32::MAX,
            _ => 1 << (LookupPlan::MAX_LEVELS - 1),
        };
        let fits = |size| (1..=longest).contains(size);
        (self.samples == 1 || dimension == Dimension::Multisample)
            && self.size.iter().all(fits)
            && self.words().is_some()
    }

    /// The words from its first texel on. They hold all its texels if it has a plan.
    #[inline]
    pub fn words_onward(&self) -> &'a [AtomicU32] {
        (self.memory.words().get(self.start / 4..)).unwrap_or_default()
    }

    /// The words that hold its texels, if it begins with a word and has fewer than 2^31 bytes.
    fn words(&self) -> Option<&'a [AtomicU32]> {
        let bytes = self.size.iter().try_fold(
            u32::from(self.format.bytes) * self.samples,
            |bytes, &size| bytes.checked_mul(size),
        )?;
        let words = self
            .memory
            .words()
            .get(self.start / 4..)?
            .get(..bytes.div_ceil(4) as usize)?;
        (self.start.is_multiple_of(4) && bytes >> 31 == 0).then_some(words)
    }
}

impl Channel {
    /// Filters weigh the integers of a `Unorm` channel. `sum * high + sum * low`, with the first
    /// product fused, then divides by the largest of them. This gives `[high, low]`.
    pub fn reciprocal(self) -> Option<[f32; 2]> {
        (self.encoding == Encoding::Unorm && self.bits > 0).then(|| {
            let exact = 1.0 / f64::from(self.largest());
            [exact as f32, (exact - f64::from(exact as f32)) as f32]
        })
    }
}

/// The value of each code of an [`Encoding::Srgb`] channel.
pub fn srgb_values() -> &'static [f32; 256] {
    &crate::format::SRGB.linear
}
