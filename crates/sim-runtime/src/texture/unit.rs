//! A texture with its sampler, as a draw binds them.

use std::sync::Arc;

use nir_core::{Base, Dimension, TextureKind};

use super::level::clamp;
use crate::format::one;
use crate::{
    Channel, Encoding, Filter, Format, ImageView, Sampler, Swizzle, Texel, TextureParameters,
};

/// What a sampler's handle names. The default is unbound.
///
/// Lookups in an unbound or incomplete texture give (0, 0, 0, 1), and its sizes are 0.
#[derive(Clone, Debug, Default)]
pub struct TextureUnit<'a> {
    /// From the base level on. Empty if the texture is incomplete.
    pub(super) levels: Arc<[ImageView<'a>]>,
    pub(super) dimension: Option<Dimension>,
    /// Every level is fit for a [`LookupPlan`](crate::LookupPlan).
    pub(super) is_addressable: bool,
    pub(super) sampler: Sampler,
    pub(super) parameters: TextureParameters,
}

impl<'a> TextureUnit<'a> {
    /// Binds the texture whose images `level` gives by number, and tests it for completeness.
    /// Only the dimension of `kind` matters, and whether it is an array.
    pub fn new(
        kind: TextureKind,
        level: impl Fn(u32) -> Option<ImageView<'a>>,
        parameters: &TextureParameters,
        sampler: &Sampler,
    ) -> Self {
        let mut sampler = *sampler;
        let filtered = !matches!(kind.dimension, Dimension::Buffer | Dimension::Multisample);
        if !filtered || kind.dimension == Dimension::Rect {
            sampler.mip_filter = None;
        }
        let sampled = |number| {
            let image = level(number)?;
            image.with_format(sampled_format(image.format, parameters.stencil))
        };
        let (mut levels, whole) = mipmap_chain(kind, sampled, parameters);
        let blends = [
            Some(sampler.min_filter),
            Some(sampler.mag_filter),
            sampler.mip_filter,
        ]
        .contains(&Some(Filter::Linear));
        let complete = levels.first().is_some_and(|base| {
            let [width, height, depth] = base.size;
            !base.size.contains(&0)
                && (whole || sampler.mip_filter.is_none())
                && (kind.dimension != Dimension::Cube || (width == height && depth % 6 == 0))
                && !(filtered && blends && base.format.base() != Base::Float)
        });
        if !complete {
            levels.clear();
        }
        Self {
            is_addressable: levels.iter().all(|own| own.is_addressable(kind.dimension)),
            levels: levels.into(),
            dimension: Some(kind.dimension),
            sampler,
            parameters: *parameters,
        }
    }

    /// Whether lookups read the texture.
    pub fn is_complete(&self) -> bool {
        !self.levels.is_empty()
    }

    /// What its texels are, and whether lookups compare them; `None` if it is incomplete.
    /// Only a depth texture can be compared, and that has no blue channel.
    pub fn texel_type(&self) -> Option<(Base, bool)> {
        let format = self.levels.first()?.format;
        let compares = self.sampler.compare.is_some() && format.channels[2].bits == 0;
        Some((format.base(), compares))
    }

    /// The last level that filters may read, counted from the base.
    pub(super) fn last_level(&self) -> usize {
        self.sampler.mip_filter.map_or(0, |_| self.levels.len() - 1)
    }

    /// The most taps of a lookup with derivatives, if that is more than one.
    pub(super) fn anisotropy(&self) -> Option<u8> {
        let applies =
            self.dimension == Some(Dimension::D2) && self.sampler.min_filter == Filter::Linear;
        Some(self.sampler.anisotropy).filter(|&most| applies && most > 1)
    }

    pub(super) fn swizzle(&self, texel: Texel) -> Texel {
        self.parameters.swizzle.map(|source| match source {
            Swizzle::Zero => 0,
            Swizzle::One => one(self.levels[0].format.base()),
            channel => texel[channel as usize],
        })
    }

    /// The border's colour, as a texel of this texture could hold it.
    pub(super) fn border(&self) -> Texel {
        let format = self.levels[0].format;
        let absent = format.unpack(0);
        std::array::from_fn(|index| {
            let (channel, value) = (format.channels[index], self.sampler.border[index]);
            match channel.encoding {
                _ if channel.bits == 0 => absent[index],
                Encoding::Unorm | Encoding::Srgb => {
                    clamp(f32::from_bits(value), 0.0, 1.0).to_bits()
                }
                Encoding::Snorm => clamp(f32::from_bits(value), -1.0, 1.0).to_bits(),
                Encoding::Uint | Encoding::Sint => channel.decode(channel.encode(value)),
                Encoding::Float | Encoding::SharedExponent => value,
            }
        })
    }
}

/// Of a format with stencil, lookups see either the depth or the stencil, in red.
fn sampled_format(format: Format, stencil: bool) -> Format {
    let [red, green, ..] = format.channels;
    if green.encoding != Encoding::Uint || red.encoding == Encoding::Uint {
        return format;
    }
    let seen = if stencil || red.bits == 0 { green } else { red };
    format
        .with_channel(0, seen)
        .with_channel(1, Channel::ABSENT)
}

/// The levels from the base on that have the right size and format, and whether none is missing.
fn mipmap_chain<'a>(
    kind: TextureKind,
    level: impl Fn(u32) -> Option<ImageView<'a>>,
    parameters: &TextureParameters,
) -> (Vec<ImageView<'a>>, bool) {
    let Some(mut last) = level(parameters.base_level) else {
        return (Vec::new(), false);
    };
    let shrinking = match kind.dimension {
        Dimension::D1 => 1,
        Dimension::D2 | Dimension::Cube => 2,
        Dimension::D3 => 3,
        Dimension::Rect | Dimension::Buffer | Dimension::Multisample => 0,
    };
    let mut levels = vec![last];
    for number in parameters.base_level..parameters.max_level {
        let mut size = last.size;
        for extent in &mut size[..shrinking] {
            *extent = (*extent / 2).max(1);
        }
        if size == last.size {
            break;
        }
        match level(number + 1) {
            Some(next) if next.size == size && next.format == last.format => last = next,
            _ => return (levels, false),
        }
        levels.push(last);
    }
    (levels, parameters.base_level <= parameters.max_level)
}
