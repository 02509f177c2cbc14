//! Gathers the buffers, textures and images that a program's slots and handles mean.

use std::sync::Arc;

use driver::Compiler;
use nir_core::TextureKind;
use sim_runtime::{
    Bindings, Buffer, BufferRange, Format, Image, ImageView, Sampler, TextureParameters,
    TextureUnit,
};

use crate::gl::*;
use crate::objects::{ALL_FACES, Complete, HeldRange, Texture, lock, target_of};
use crate::program::Linked;
use crate::{Api, Context, Result};

/// The texels of one level, or of a buffer texture.
enum Texels {
    Image(Arc<Image>),
    Buffer(HeldRange, Format),
}

impl Texels {
    fn of(texture: &Texture, level: u32) -> Option<Self> {
        match &texture.buffer {
            Some((range, format)) => Some(Self::Buffer(range.hold().ok()?, format.texels)),
            None => texture
                .level(level)
                .filter(|level| level.faces == ALL_FACES)
                .map(|level| Self::Image(level.image.clone())),
        }
    }

    fn view(&self) -> ImageView<'_> {
        match self {
            Self::Image(image) => image.view(),
            Self::Buffer(range, format) => ImageView::of_buffer(*format, range.words(), range.size),
        }
    }
}

struct HeldTexture {
    kind: TextureKind,
    /// From the base level on.
    levels: Vec<Option<Texels>>,
    parameters: TextureParameters,
    sampler: Sampler,
}

impl HeldTexture {
    fn unit(&self) -> TextureUnit<'_> {
        let level = |number: u32| {
            self.levels
                .get((number - self.parameters.base_level) as usize)?
                .as_ref()
                .map(Texels::view)
        };
        TextureUnit::new(self.kind, level, &self.parameters, &self.sampler)
    }
}

struct HeldImage {
    texels: Texels,
    format: Format,
    target: u32,
    layer: Option<u32>,
}

impl HeldImage {
    fn view(&self) -> Option<ImageView<'_>> {
        let view = self.texels.view().with_format(self.format)?;
        match (self.layer, self.target) {
            (Some(layer), TEXTURE_1D_ARRAY) => view.row(layer),
            (None, _)
            | (
                _,
                TEXTURE_1D
                | TEXTURE_2D
                | TEXTURE_RECTANGLE
                | TEXTURE_BUFFER
                | TEXTURE_2D_MULTISAMPLE,
            ) => Some(view),
            (Some(layer), _) => view.layer(layer),
        }
    }
}

/// Keeps all that a command uses alive, with no object locked.
pub(super) struct Held<'a> {
    linked: &'a Linked,
    /// The default uniform block with this context's state in it, if the program reads any.
    own_words: Option<Buffer>,
    uniform_buffers: Vec<Option<HeldRange>>,
    storage_buffers: Vec<Option<HeldRange>>,
    textures: Vec<HeldTexture>,
    images: Vec<Option<HeldImage>>,
}

/// What [`Bindings`] borrows.
pub(super) struct Views<'a> {
    uniform_buffers: Vec<BufferRange<'a>>,
    storage_buffers: Vec<BufferRange<'a>>,
    textures: Vec<TextureUnit<'a>>,
    images: Vec<Option<ImageView<'a>>>,
}

impl Held<'_> {
    /// The handles of the samplers that can read one of a framebuffer's attachments.
    pub fn sampled_targets(&self, framebuffer: &Complete) -> Vec<u32> {
        let is_attached = |texels: &Texels| {
            framebuffer.targets.iter().flatten().any(|target| {
                let texture = target.attachment.texture.lock();
                let level = texture.level(target.attachment.level);
                matches!((texels, level), (Texels::Image(image), Some(level)) if Arc::ptr_eq(image, &level.image))
            })
        };
        let reads_one = |texture: &HeldTexture| {
            let count = texture.sampler.mip_filter.map_or(1, |_| usize::MAX);
            texture.levels.iter().take(count).flatten().any(is_attached)
        };
        let handles = (0..).zip(&self.textures).filter(|(_, own)| reads_one(own));
        handles.map(|(handle, _)| handle).collect()
    }

    pub fn views(&self) -> Views<'_> {
        fn words(range: &Option<HeldRange>) -> BufferRange<'_> {
            range.as_ref().map(HeldRange::words).unwrap_or_default()
        }
        Views {
            uniform_buffers: [self.own_words.as_ref().unwrap_or(&self.linked.words).all()]
                .into_iter()
                .chain(self.uniform_buffers.iter().map(words))
                .collect(),
            storage_buffers: self.storage_buffers.iter().map(words).collect(),
            textures: self.textures.iter().map(HeldTexture::unit).collect(),
            images: self
                .images
                .iter()
                .map(|image| image.as_ref()?.view())
                .collect(),
        }
    }
}

impl Views<'_> {
    pub fn bindings(&self, compiler: &Compiler) -> Bindings<'_> {
        Bindings {
            uniform_buffers: &self.uniform_buffers,
            storage_buffers: &self.storage_buffers,
            textures: &self.textures,
            images: &self.images,
            step_budget: compiler.options().step_budget,
        }
    }
}

impl Context {
    fn hold_texture(&self, kind: TextureKind, unit: u32, version: u32) -> HeldTexture {
        let texture = self.textures.at(unit, target_of(kind)).lock();
        let object = self.textures.samplers.get(&unit).and_then(Option::as_ref);
        let mut sampler = object.map_or(texture.sampler.sampler, |object| object.lock().sampler);
        sampler.seamless = self.api == Api::Es || self.state.is_on(TEXTURE_CUBE_MAP_SEAMLESS);
        // Only the `shadow` functions, which GLSL 1.30 has replaced, give a vector.
        let scalar = kind.shadow && !(110..130).contains(&version);
        let parameters = texture.effective_parameters(self.api, scalar);
        let last = parameters
            .max_level
            .min(texture.levels.len() as u32)
            .max(parameters.base_level);
        let levels = (parameters.base_level..=last)
            .map(|level| Texels::of(&texture, level))
            .collect();
        HeldTexture {
            kind,
            levels,
            parameters,
            sampler,
        }
    }

    fn hold_image(&self, unit: u32) -> Option<HeldImage> {
        let binding = self.textures.images.get(&unit)?;
        let texture = binding.texture.lock();
        let texels = Texels::of(&texture, binding.level)?;
        Some(HeldImage {
            texels,
            format: binding.format.texels,
            target: texture.target,
            layer: binding.layer,
        })
    }

    /// Whether lookups would read the texture of a unit.
    pub(crate) fn is_texture_complete(&self, kind: TextureKind, unit: u32) -> bool {
        self.hold_texture(kind, unit, 0).unit().is_complete()
    }

    pub(super) fn hold_resources<'a>(&self, linked: &'a Linked, samples: u32) -> Result<Held<'a>> {
        let reads_context = !(linked.builtin_uniforms.is_empty()
            && linked.resources().subroutine_uniforms.is_empty());
        let own_words = reads_context.then(|| linked.words.clone());
        if let Some(words) = &own_words {
            self.fill_builtin_uniforms(linked, samples, words.all());
            self.fill_subroutine_uniforms(linked, words.all());
        }
        let (resources, units) = (linked.resources(), lock(&linked.units));
        let hold = |target, binding| {
            self.bound_range(target, binding)?
                .map(|range| range.hold())
                .transpose()
        };
        let storage = units
            .storage_blocks
            .iter()
            .map(|&binding| hold(SHADER_STORAGE_BUFFER, binding));
        let counters = resources
            .counter_buffers
            .iter()
            .map(|block| hold(ATOMIC_COUNTER_BUFFER, block.binding));
        let samplers = resources.samplers.iter().zip(&units.samplers);
        let version = linked
            .code
            .stages()
            .last()
            .map_or(0, |stage| stage.info().version);
        Ok(Held {
            linked,
            own_words,
            uniform_buffers: units
                .uniform_blocks
                .iter()
                .map(|&binding| hold(UNIFORM_BUFFER, binding))
                .collect::<Result<_>>()?,
            storage_buffers: storage.chain(counters).collect::<Result<_>>()?,
            textures: samplers
                .map(|(sampler, &unit)| self.hold_texture(sampler.kind, unit, version))
                .collect(),
            images: units
                .images
                .iter()
                .map(|&unit| self.hold_image(unit))
                .collect(),
        })
    }
}
