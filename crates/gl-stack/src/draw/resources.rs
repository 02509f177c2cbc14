//! Finds the buffers, textures and images that a program's units and binding points hold.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use nir_core::TextureKind;
use sim_device::{BoundProgram, BufferId, Layer, Span, StorageImage, Texels};
use sim_runtime::{BufferRange, Filter, Sampler};

use crate::gl::*;
use crate::objects::{ALL_FACES, BoundRange, Level, Texture, lock, target_of};
use crate::pixels::InternalFormat;
use crate::program::Linked;
use crate::stamped::{Memo, Stamp};
use crate::{Api, Context, Owner, Result};

/// Keeps what a command names alive until it has run, whatever other contexts delete meanwhile.
#[derive(Default)]
pub(super) struct Kept {
    buffers: Vec<sim_device::Buffer>,
    images: Vec<sim_device::Image>,
}

impl Kept {
    pub fn clear(&mut self) {
        self.buffers.clear();
        self.images.clear();
    }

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

/// All that decides what a sampler reads of a texture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sampling {
    texture: Stamp,
    /// The context's dialect, and that of its rules.
    apis: [Api; 2],
    sampler: Sampler,
    /// A lookup gives one depth or comparison.
    is_scalar: bool,
    decodes_srgb: bool,
}

/// What the latest draw has read of a texture, unless its texels must be found anew for each.
pub(crate) type KnownSampling = Memo<Sampling, Option<Arc<sim_device::Texture>>>;

impl Sampling {
    /// `texels` finds those of a level, by its number.
    fn apply(
        self,
        texture: &Texture,
        mut texels: impl FnMut(u32) -> Option<Texels>,
    ) -> Arc<sim_device::Texture> {
        let Self {
            sampler,
            apis: [api, rules],
            ..
        } = self;
        let parameters = texture.effective_parameters(api, self.is_scalar);
        let last = parameters
            .max_level
            .min(texture.levels.len() as u32)
            .max(parameters.base_level);
        let base = texture.level(parameters.base_level);
        let is_usable = |own: &Level| {
            let is_alike = base.is_some_and(|base| base.format == own.format);
            let is_filtered = own.samples == 0 && rules == Api::Es;
            is_alike && (!is_filtered || es_can_filter(own.format, &sampler, parameters.stencil))
        };
        let levels = (parameters.base_level..=last).map(|number| match texture.level(number) {
            Some(level) if !is_usable(level) => None,
            _ => texels(number),
        });
        Arc::new(sim_device::Texture {
            levels: levels.collect(),
            view: (base.filter(|own| !own.decodes_anew()))
                .and_then(|own| own.view(texture.target, self.decodes_srgb)),
            parameters,
            sampler,
        })
    }
}

impl Context {
    fn bound_texture(
        &self,
        (kind, unit): (TextureKind, u32),
        (version, is_fetched): (u32, impl Fn() -> bool),
        kept: &mut Kept,
    ) -> Arc<sim_device::Texture> {
        let texture = self.textures.at(unit, target_of(kind)).lock();
        let object = self.textures.samplers.get(&unit).and_then(Option::as_ref);
        let state = object.map_or(texture.sampler, |object| **object.lock());
        let mut sampler = state.sampler;
        sampler.seamless = self.api == Api::Es || self.state.is_on(TEXTURE_CUBE_MAP_SEAMLESS);
        let control = Owner::TexEnv(unit, TEXTURE_FILTER_CONTROL);
        sampler.lod_bias += self.legacy.parameter(control, TEXTURE_LOD_BIAS)[0] as f32;
        let sampling = Sampling {
            texture: texture.stamp(),
            apis: [self.api, self.rules],
            sampler,
            // Only the `shadow` functions, which GLSL 1.30 has replaced, give a vector.
            is_scalar: kind.shadow && !(110..130).contains(&version),
            // `GL_EXT_texture_sRGB_decode` cannot turn decoding off for `texelFetch`.
            decodes_srgb: state.decodes_srgb || is_fetched(),
        };
        let levels = || texture.levels.iter().flatten();
        let known = texture.sampled.get(sampling, || {
            let lasts = texture.buffer.is_none() && !levels().any(Level::decodes_anew);
            lasts.then(|| sampling.apply(&texture, |number| kept.texels(&texture, number)))
        });
        if let Some(known) = known {
            // Only another context could replace a level during the draw.
            if Arc::strong_count(&self.shared) > 1 {
                levels().for_each(|level| kept.images.push(level.image.clone()));
            }
            return known;
        }
        sampling.apply(&texture, |number| match texture.level(number) {
            Some(level) if level.decodes_anew() => {
                Some(kept.image(self.staged(level, level.window).ok()?.image))
            }
            _ => kept.texels(&texture, number),
        })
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

    /// Copies out the default uniform block, with this context's state in it.
    fn read_uniforms(&self, linked: &Linked, samples: u32, into: &mut Vec<u32>) {
        let mut read = |words: BufferRange| {
            into.extend(words.words().iter().map(|word| word.load(Relaxed)));
        };
        if linked.builtin_uniforms.is_empty() && linked.resources().subroutine_uniforms.is_empty() {
            return read(linked.words.all());
        }
        let words = linked.words.clone();
        self.fill_builtin_uniforms(linked, samples, words.all());
        self.fill_subroutine_uniforms(linked, words.all());
        read(words.all())
    }

    /// Fills in a program's resources. Of what `bound` held, only the memory is used.
    pub(super) fn bind_program(
        &self,
        (linked, samples): (&Linked, u32),
        bound: &mut BoundProgram,
        kept: &mut Kept,
    ) -> Result {
        let BoundProgram {
            program,
            uniforms,
            uniform_buffers,
            storage_buffers,
            textures,
            images,
        } = bound;
        *program = linked.program.id();
        uniforms.clear();
        self.read_uniforms(linked, samples, uniforms);
        let (resources, units) = (linked.resources(), lock(&linked.units));
        let mut span = |target, binding| {
            let range = self.bound_range(target, binding)?;
            range.map(|range| kept.range(&range)).transpose()
        };
        uniform_buffers.clear();
        for &binding in &units.uniform_blocks {
            uniform_buffers.push(span(UNIFORM_BUFFER, binding)?);
        }
        storage_buffers.clear();
        for &binding in &units.storage_blocks {
            storage_buffers.push(span(SHADER_STORAGE_BUFFER, binding)?);
        }
        for counters in &resources.counter_buffers {
            storage_buffers.push(span(ATOMIC_COUNTER_BUFFER, counters.binding)?);
        }
        textures.clear();
        let stages = linked.code.stages();
        for ((sampler, &unit), handle) in resources.samplers.iter().zip(&units.samplers).zip(0..) {
            let version = stages.last().map_or(0, |stage| stage.info().version);
            let is_fetched = || stages.iter().any(|own| own.fetches_through(handle));
            textures.push(self.bound_texture((sampler.kind, unit), (version, is_fetched), kept));
        }
        images.clear();
        for &unit in &units.images {
            images.push(self.bound_image(unit, kept));
        }
        Ok(())
    }
}
