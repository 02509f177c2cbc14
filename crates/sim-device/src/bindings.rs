//! Gathers the buffers, textures and images that a program's slots and handles mean.

use std::sync::Arc;

use driver::CompiledStage;
use nir_core::{Stage, TextureKind};
use sim_runtime::{Bindings, Buffer, BufferRange, Format, Image, ImageView, TextureUnit};

use crate::{
    BoundProgram, Device, Error, Layer, Result, Span, StorageImage, Texels, Texture, View,
};

struct HeldSpan(Arc<Buffer>, Span);

impl HeldSpan {
    fn new(device: &Device, span: Span) -> Result<Self> {
        Ok(Self(device.buffer(span.buffer)?, span))
    }

    fn words(&self) -> BufferRange<'_> {
        self.0.range(self.1.offset, self.1.size)
    }
}

enum HeldTexels {
    Image(Arc<Image>),
    Buffer(HeldSpan, Format),
}

impl HeldTexels {
    fn new(device: &Device, texels: Texels) -> Result<Self> {
        Ok(match texels {
            Texels::Image(image) => Self::Image(device.image(image)?),
            Texels::Buffer(span, format) => Self::Buffer(HeldSpan::new(device, span)?, format),
        })
    }

    fn view(&self, part: Option<View>) -> Option<ImageView<'_>> {
        let whole = match self {
            Self::Image(image) => image.view(),
            Self::Buffer(span, format) => ImageView::of_buffer(*format, span.words(), span.1.size),
        };
        let Some(part) = part else { return Some(whole) };
        let whole = whole.with_format(part.format)?;
        match (part.first, part.count) {
            (_, None) => Some(whole),
            (Layer::Row(y), Some(count)) => whole.layers(1, y, count),
            (Layer::Plane(z), Some(count)) => whole.layers(2, z, count),
        }
    }

    fn storage_view(&self, binding: &StorageImage) -> Option<ImageView<'_>> {
        let view = self.view(binding.view)?.with_format(binding.format)?;
        match binding.layer {
            Some(Layer::Row(y)) => view.row(y),
            Some(Layer::Plane(z)) => view.layer(z),
            None => Some(view),
        }
    }
}

/// Like collecting into a `Result`, which costs a small draw more than the work does.
#[inline(always)]
pub(crate) fn try_map<'a, T, U>(
    list: &'a [T],
    change: impl Fn(&'a T) -> Result<U>,
) -> Result<Vec<U>> {
    let mut changed = Vec::with_capacity(list.len());
    for own in list {
        changed.push(change(own)?);
    }
    Ok(changed)
}

/// Holds each entry of a list that is bound.
#[inline(always)]
fn hold_all<T: Copy, U>(
    list: &[Option<T>],
    hold: impl Fn(T) -> Result<U>,
) -> Result<Vec<Option<U>>> {
    try_map(list, |own| own.map(&hold).transpose())
}

struct HeldTexture<'a>(&'a Texture, Vec<Option<HeldTexels>>);

impl<'a> HeldTexture<'a> {
    fn new(device: &Device, texture: &'a Texture) -> Result<Self> {
        let levels = hold_all(&texture.levels, |own| HeldTexels::new(device, own))?;
        Ok(Self(texture, levels))
    }

    fn unit(&self, kind: TextureKind) -> TextureUnit<'_> {
        let Self(texture, levels) = self;
        let level = |number: u32| {
            let level = levels.get((number - texture.parameters.base_level) as usize)?;
            level.as_ref()?.view(texture.view)
        };
        TextureUnit::new(kind, level, &texture.parameters, &texture.sampler)
    }
}

impl Texture {
    /// Whether a sampler of a kind would read it.
    pub fn is_complete(&self, device: &Device, kind: TextureKind) -> bool {
        HeldTexture::new(device, self).is_ok_and(|held| held.unit(kind).is_complete())
    }

    /// The levels that lookups can reach.
    pub fn sampled_levels(&self) -> impl Iterator<Item = Texels> {
        let count = self.sampler.mip_filter.map_or(1, |_| usize::MAX);
        self.levels.iter().take(count).flatten().copied()
    }
}

/// Keeps all that a program uses alive, with nothing locked.
pub(crate) struct Held<'a> {
    bound: &'a BoundProgram,
    pub code: Arc<driver::Program>,
    uniforms: Buffer,
    uniform_buffers: Vec<Option<HeldSpan>>,
    storage_buffers: Vec<Option<HeldSpan>>,
    textures: Vec<HeldTexture<'a>>,
    images: Vec<Option<HeldTexels>>,
}

/// What [`Bindings`] borrows.
pub(crate) struct Views<'a> {
    uniform_buffers: Vec<BufferRange<'a>>,
    storage_buffers: Vec<BufferRange<'a>>,
    textures: Vec<TextureUnit<'a>>,
    images: Vec<Option<ImageView<'a>>>,
}

impl<'a> Held<'a> {
    #[inline(always)]
    pub fn new(device: &Device, bound: &'a BoundProgram) -> Result<Self> {
        let span = |span| HeldSpan::new(device, span);
        let texture = |texture| HeldTexture::new(device, texture);
        Ok(Self {
            bound,
            code: device.program(bound.program)?,
            uniforms: Buffer::from_words(&bound.uniforms),
            uniform_buffers: hold_all(&bound.uniform_buffers, span)?,
            storage_buffers: hold_all(&bound.storage_buffers, span)?,
            textures: try_map(&bound.textures, texture)?,
            images: hold_all(&bound.images, |own| HeldTexels::new(device, own.texels))?,
        })
    }

    /// A stage of the program, and the part of its interface that `part` picks.
    pub fn stage<T>(
        &self,
        stage: Stage,
        part: impl Fn(&nir_link::Interface) -> Option<&T>,
    ) -> Result<(&CompiledStage, &T)> {
        let both = (self.code.stage(stage)).zip(part(self.code.interface()));
        both.ok_or_else(|| Error::Invalid(format!("the program has no {stage} shader")))
    }

    #[inline(always)]
    pub fn views(&self) -> Views<'_> {
        fn words(span: &Option<HeldSpan>) -> BufferRange<'_> {
            span.as_ref().map(HeldSpan::words).unwrap_or_default()
        }
        let samplers = &self.code.interface().resources.samplers;
        let images = self.images.iter().zip(&self.bound.images);
        Views {
            uniform_buffers: [self.uniforms.all()]
                .into_iter()
                .chain(self.uniform_buffers.iter().map(words))
                .collect(),
            storage_buffers: self.storage_buffers.iter().map(words).collect(),
            textures: (self.textures.iter().zip(samplers))
                .map(|(texture, sampler)| texture.unit(sampler.kind))
                .collect(),
            images: images
                .map(|(texels, binding)| texels.as_ref()?.storage_view(binding.as_ref()?))
                .collect(),
        }
    }
}

impl Views<'_> {
    pub fn bindings(&self, stage: &CompiledStage) -> Bindings<'_> {
        Bindings {
            uniform_buffers: &self.uniform_buffers,
            storage_buffers: &self.storage_buffers,
            textures: &self.textures,
            images: &self.images,
            step_budget: stage.options().step_budget,
        }
    }
}
