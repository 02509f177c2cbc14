//! Gathers the buffers, textures and images that a program's slots and handles mean.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use driver::CompiledStage;
use nir_core::Stage;
use sim_runtime::{Bindings, Buffer, BufferRange, Format, Image, ImageView, TextureUnit};
use smallvec::SmallVec;

use crate::sampled::Sampled;
use crate::{BoundProgram, Device, Error, Layer, Result, Span, StorageImage, Texels, View};

pub(crate) struct HeldSpan(Arc<Buffer>, Span);

impl HeldSpan {
    fn new(device: &Device, span: Span) -> Result<Self> {
        Ok(Self(device.buffer(span.buffer)?, span))
    }

    fn words(&self) -> BufferRange<'_> {
        self.0.range(self.1.offset, self.1.size)
    }
}

pub(crate) enum HeldTexels {
    Image(Arc<Image>),
    Buffer(HeldSpan, Format),
}

impl HeldTexels {
    pub fn new(device: &Device, texels: Texels) -> Result<Self> {
        Ok(match texels {
            Texels::Image(image) => Self::Image(device.image(image)?),
            Texels::Buffer(span, format) => Self::Buffer(HeldSpan::new(device, span)?, format),
        })
    }

    pub fn view(&self, part: Option<View>) -> Option<ImageView<'_>> {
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
pub(crate) fn hold_all<T: Copy, U>(
    list: &[Option<T>],
    hold: impl Fn(T) -> Result<U>,
) -> Result<Vec<Option<U>>> {
    if list.is_empty() {
        return Ok(Vec::new());
    }
    try_map(list, |own| own.map(&hold).transpose())
}

/// Keeps all that a program uses alive, with nothing locked.
pub(crate) struct Held<'a> {
    bound: &'a BoundProgram,
    pub code: Arc<driver::Program>,
    uniforms: Vec<AtomicU32>,
    uniform_buffers: Vec<Option<HeldSpan>>,
    storage_buffers: Vec<Option<HeldSpan>>,
    textures: Vec<Arc<Sampled>>,
    images: Vec<Option<HeldTexels>>,
}

/// What [`Bindings`] borrows.
pub(crate) struct Views<'a> {
    uniform_buffers: SmallVec<[BufferRange<'a>; 4]>,
    storage_buffers: Vec<BufferRange<'a>>,
    textures: Vec<TextureUnit<'a>>,
    images: Vec<Option<ImageView<'a>>>,
    step_budget: u64,
}

impl<'a> Held<'a> {
    #[inline(always)]
    pub fn new(device: &Device, bound: &'a BoundProgram) -> Result<Self> {
        let span = |span| HeldSpan::new(device, span);
        let code = device.program(bound.program)?;
        let mut textures = Vec::with_capacity(bound.textures.len());
        for (texture, sampler) in (bound.textures.iter()).zip(&code.interface().resources.samplers)
        {
            textures.push(Sampled::get(device, texture, sampler.kind)?);
        }
        Ok(Self {
            bound,
            code,
            uniforms: bound.uniforms.iter().map(|&word| word.into()).collect(),
            uniform_buffers: hold_all(&bound.uniform_buffers, span)?,
            storage_buffers: hold_all(&bound.storage_buffers, span)?,
            textures,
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
        let mut views = Views {
            uniform_buffers: SmallVec::new(),
            storage_buffers: Vec::new(),
            textures: Vec::with_capacity(self.textures.len()),
            images: Vec::new(),
            step_budget: (self.code.stages().first()).map_or(0, |own| own.options().step_budget),
        };
        (views.uniform_buffers).push(BufferRange::new(&self.uniforms));
        for span in &self.uniform_buffers {
            views.uniform_buffers.push(words(span));
        }
        for span in &self.storage_buffers {
            views.storage_buffers.push(words(span));
        }
        for texture in &self.textures {
            views.textures.push(texture.borrow_dependent().clone());
        }
        for (texels, binding) in self.images.iter().zip(&self.bound.images) {
            let both = texels.as_ref().zip(binding.as_ref());
            (views.images).push(both.and_then(|(texels, own)| texels.storage_view(own)));
        }
        views
    }
}

impl Views<'_> {
    pub fn bindings(&self) -> Bindings<'_> {
        Bindings {
            uniform_buffers: &self.uniform_buffers,
            storage_buffers: &self.storage_buffers,
            textures: &self.textures,
            images: &self.images,
            step_budget: self.step_budget,
        }
    }
}
