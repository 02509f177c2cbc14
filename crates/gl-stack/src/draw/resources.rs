//! Finds the buffers, textures and images that a program's units and binding points hold.

use nir_core::TextureKind;
use sim_device::{BoundProgram, BufferId, Layer, Span, StorageImage, Texels};
use sim_runtime::{BufferRange, Filter, Sampler};
use smallvec::SmallVec;

use crate::gl::*;
use crate::objects::{ALL_FACES, BoundRange, Level, Texture, lock, target_of};
use crate::pixels::InternalFormat;
use crate::program::Linked;
use crate::{Api, Context, Owner, Result};

/// Keeps what a command names alive until it has run, whatever other contexts delete meanwhile.
#[derive(Default)]
pub(super) struct Kept {
    buffers: SmallVec<[sim_device::Buffer; 8]>,
    images: SmallVec<[sim_device::Image; 4]>,
}

impl Kept {
    pub fn buffer(&mut self, buffer: sim_device::Buffer) -> BufferId {
        let id = buffer.all().buffer;
        self.buffers.push(buffer);
        id
    }

    /// The bytes that a range has now.
    pub fn range(&mut self, range: &BoundRange) -> Result<Span> {
        let store = range.buffer.lock().unmapped()?;
        let rest = store.all().size.saturating_sub(range.offset);
        let span = store.span(range.offset, range.size.unwrap_or(rest).min(rest));
        self.buffers.push(store);
        Ok(span)
    }

    /// The texels of one level, or of a buffer texture.
    fn texels(&mut self, texture: &Texture, level: u32) -> Option<Texels> {
        if let Some((range, format)) = &texture.buffer {
            return Some(Texels::Buffer(self.range(range).ok()?, format.texels));
        }
        let level = texture.level(level).filter(|own| own.faces == ALL_FACES)?;
        Some(self.image(level.image.clone()))
    }

    fn image(&mut self, image: sim_device::Image) -> Texels {
        let id = image.id();
        self.images.push(image);
        Texels::Image(id)
    }
}

/// In OpenGL ES, a sized depth texture is incomplete if its depths would be blended.
fn es_can_filter(format: InternalFormat, sampler: &Sampler, reads_stencil: bool) -> bool {
    let filters = [
        Some(sampler.min_filter),
        Some(sampler.mag_filter),
        sampler.mip_filter,
    ];
    !(format.has_depth() && format.is_sized())
        || reads_stencil
        || sampler.compare.is_some()
        || !filters.contains(&Some(Filter::Linear))
}

impl Context {
    fn bound_texture(
        &self,
        (kind, unit): (TextureKind, u32),
        (version, is_fetched): (u32, impl Fn() -> bool),
        kept: &mut Kept,
    ) -> sim_device::Texture {
        let texture = self.textures.at(unit, target_of(kind)).lock();
        let object = self.textures.samplers.get(&unit).and_then(Option::as_ref);
        let state = object.map_or(texture.sampler, |object| *object.lock());
        let mut sampler = state.sampler;
        sampler.seamless = self.api == Api::Es || self.state.is_on(TEXTURE_CUBE_MAP_SEAMLESS);
        let control = Owner::TexEnv(unit, TEXTURE_FILTER_CONTROL);
        sampler.lod_bias += self.legacy.parameter(control, TEXTURE_LOD_BIAS)[0] as f32;
        // Only the `shadow` functions, which GLSL 1.30 has replaced, give a vector.
        let scalar = kind.shadow && !(110..130).contains(&version);
        let parameters = texture.effective_parameters(self.api, scalar);
        let last = parameters
            .max_level
            .min(texture.levels.len() as u32)
            .max(parameters.base_level);
        let base = texture.level(parameters.base_level);
        let is_usable = |own: &Level| {
            let is_alike = base.is_some_and(|base| base.format == own.format);
            let is_filtered = own.samples == 0 && self.rules == Api::Es;
            is_alike && (!is_filtered || es_can_filter(own.format, &sampler, parameters.stencil))
        };
        let levels = (parameters.base_level..=last).map(|number| match texture.level(number) {
            Some(level) if !is_usable(level) => None,
            Some(level) if level.decodes_anew() => {
                Some(kept.image(self.staged(level, level.window).ok()?.image))
            }
            _ => kept.texels(&texture, number),
        });
        sim_device::Texture {
            levels: levels.collect(),
            // `GL_EXT_texture_sRGB_decode` cannot turn decoding off for `texelFetch`.
            view: (base.filter(|own| !own.decodes_anew()))
                .and_then(|own| own.view(texture.target, state.decodes_srgb || is_fetched())),
            parameters,
            sampler,
        }
    }

    fn bound_image(&self, unit: u32, kept: &mut Kept) -> Option<StorageImage> {
        let binding = self.textures.images.get(&unit)?;
        let texture = binding.texture.lock();
        let layer = (!binding.layered)
            .then_some(binding.layer)
            .and_then(|layer| match texture.target {
                TEXTURE_1D_ARRAY => Some(Layer::Row(layer)),
                TEXTURE_1D | TEXTURE_2D | TEXTURE_RECTANGLE => None,
                TEXTURE_BUFFER | TEXTURE_2D_MULTISAMPLE => None,
                _ => Some(Layer::Plane(layer)),
            });
        Some(StorageImage {
            texels: kept.texels(&texture, binding.level)?,
            view: (texture.level(binding.level)).and_then(|own| own.view(texture.target, true)),
            format: binding.format.texels,
            layer,
        })
    }

    /// Whether lookups would read the texture of a unit.
    pub(crate) fn is_texture_complete(&self, kind: TextureKind, unit: u32) -> bool {
        let mut kept = Kept::default();
        (self.bound_texture((kind, unit), (0, || false), &mut kept))
            .is_complete(self.device(), kind)
    }

    /// The default uniform block, with this context's state in it.
    fn uniform_words(&self, linked: &Linked, samples: u32) -> Vec<u32> {
        let read = |words: BufferRange| (0..words.words().len()).map(|at| words.word(at)).collect();
        if linked.builtin_uniforms.is_empty() && linked.resources().subroutine_uniforms.is_empty() {
            return read(linked.words.all());
        }
        let words = linked.words.clone();
        self.fill_builtin_uniforms(linked, samples, words.all());
        self.fill_subroutine_uniforms(linked, words.all());
        read(words.all())
    }

    pub(super) fn bound_program(
        &self,
        linked: &Linked,
        samples: u32,
        kept: &mut Kept,
    ) -> Result<BoundProgram> {
        let uniforms = self.uniform_words(linked, samples);
        let (resources, units) = (linked.resources(), lock(&linked.units));
        let mut span = |target, binding| {
            let range = self.bound_range(target, binding)?;
            range.map(|range| kept.range(&range)).transpose()
        };
        let (mut uniform_buffers, mut storage_buffers) = (Vec::new(), Vec::new());
        for &binding in &units.uniform_blocks {
            uniform_buffers.push(span(UNIFORM_BUFFER, binding)?);
        }
        for &binding in &units.storage_blocks {
            storage_buffers.push(span(SHADER_STORAGE_BUFFER, binding)?);
        }
        for counters in &resources.counter_buffers {
            storage_buffers.push(span(ATOMIC_COUNTER_BUFFER, counters.binding)?);
        }
        let samplers = resources.samplers.iter().zip(&units.samplers);
        let version = (linked.code.stages().last()).map_or(0, |stage| stage.info().version);
        Ok(BoundProgram {
            program: linked.program.id(),
            uniforms,
            uniform_buffers,
            storage_buffers,
            textures: (samplers.zip(0..))
                .map(|((sampler, &unit), handle)| {
                    let is_fetched = || {
                        linked
                            .code
                            .stages()
                            .iter()
                            .any(|own| own.fetches_through(handle))
                    };
                    self.bound_texture((sampler.kind, unit), (version, is_fetched), kept)
                })
                .collect(),
            images: (units.images.iter())
                .map(|&unit| self.bound_image(unit, kept))
                .collect(),
        })
    }
}
