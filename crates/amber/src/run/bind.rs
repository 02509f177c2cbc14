//! Fills a program's slots and handles from a pipeline's descriptors.

use std::sync::Arc;

use nir_core::FIRST_ADDRESSED_SLOT;
use nir_link::{Descriptor, DescriptorUse};
use sim_capture::{Block, Role};
use sim_device::{BoundProgram, Command, Queue, Span, StorageImage, Texels, Texture};
use sim_runtime::{Filter, Instance, Sampler, Scene};

use super::memory::Written;
use super::{Done, Runner, error};
use crate::model::{Bound, Model};

pub fn build_scene(
    queue: &Queue,
    model: &Model,
    instances: &[Instance],
) -> Done<sim_device::Buffer> {
    let words = Scene {
        models: model.models.clone(),
        instances: instances.to_vec(),
    }
    .build()
    .or_else(error)?;
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let buffer = queue
        .device()
        .create_buffer(bytes.len(), "an acceleration structure")?;
    queue.write(&Command::WriteBuffer(buffer.all()), &bytes)?;
    Ok(buffer)
}

/// What a texture without a sampler is fetched with. It reaches every level.
fn fetching() -> Texture {
    let sampler = Sampler {
        mag_filter: Filter::Nearest,
        mip_filter: Some(Filter::Nearest),
        ..Sampler::default()
    };
    Texture {
        view: None,
        levels: Vec::new(),
        parameters: Default::default(),
        sampler,
    }
}

impl Runner<'_> {
    pub(super) fn bind(&mut self, pipeline: usize) -> Done<BoundProgram> {
        let (code, program) = (
            self.programs[pipeline].0.clone(),
            self.programs[pipeline].1.id(),
        );
        let (resources, declared) = (&code.interface().resources, &self.model.pipelines[pipeline]);
        let mut bound = BoundProgram {
            program,
            uniforms: resources.initial_words.clone(),
            uniform_buffers: vec![None; resources.uniform_blocks.len()],
            storage_buffers: vec![None; resources.storage_blocks.len()],
            textures: resources
                .samplers
                .iter()
                .map(|_| fetching().into())
                .collect(),
            images: vec![None; resources.images.len()],
        };
        for (number, &buffer) in (1..).zip(&self.model.addressed) {
            bound
                .storage_buffers
                .resize(FIRST_ADDRESSED_SLOT as usize + number, None);
            bound
                .storage_buffers
                .push(Some(self.memory.as_buffer(buffer)?));
            self.memory.note_written(buffer, Written::Words(None));
        }
        for &(
            Descriptor {
                set,
                binding,
                element,
            },
            usage,
        ) in &resources.descriptors
        {
            // Vulkan asks only for what a shader reaches, and that may be a part of an array.
            let Some(all) = declared.descriptors.get(&(set, binding)) else {
                return error(format!(
                    "the pipeline binds nothing to binding {binding} of set {set}, which a shader uses"
                ));
            };
            if let Some(&given) = all.get(element as usize)
                && !self.fill(&mut bound, &code, usage, given)?
            {
                return error(format!(
                    "the pipeline and its shader disagree on the type of binding {binding} of set {set}"
                ));
            }
        }
        if let Some(buffer) = declared.push_constants {
            let span = self.memory.as_buffer(buffer)?;
            let bytes = self.memory.queue.device().peek(span)?;
            for constant in &resources.push_constants {
                let given = bytes
                    .iter()
                    .skip(constant.from as usize)
                    .take(constant.bytes as usize);
                for (place, &byte) in (constant.to as usize..).zip(given) {
                    bound.uniforms[place / 4] |= u32::from(byte) << (place % 4 * 8);
                }
            }
        }
        Ok(bound)
    }

    /// Tells whether what is given fits its use.
    fn fill(
        &mut self,
        bound: &mut BoundProgram,
        code: &std::sync::Arc<driver::Program>,
        usage: DescriptorUse,
        given: Bound,
    ) -> Done<bool> {
        match (usage, given) {
            (
                DescriptorUse::UniformBuffer(slot),
                Bound::Buffer {
                    buffer,
                    is_storage: false,
                    offset,
                    size,
                },
            ) => {
                bound.uniform_buffers[slot as usize - 1] = Some(self.part(buffer, offset, size)?);
            }
            (
                DescriptorUse::StorageBuffer(slot),
                Bound::Buffer {
                    buffer,
                    is_storage: true,
                    offset,
                    size,
                },
            ) => {
                bound.storage_buffers[slot as usize] = Some(self.part(buffer, offset, size)?);
                let binding = code.interface().resources.storage_blocks[slot as usize].binding;
                let block = (offset == 0).then(|| Block {
                    program: code.clone(),
                    slot,
                    binding,
                });
                self.memory.note_written(buffer, Written::Words(block));
            }
            (DescriptorUse::AccelerationStructure(slot), Bound::Scene(scene)) => {
                bound.storage_buffers[slot as usize] = Some(self.scenes[scene].all());
            }
            (
                DescriptorUse::Texture(handle),
                Bound::Texels {
                    buffer,
                    is_storage: false,
                    is_buffer,
                    level,
                    ..
                },
            ) => {
                let (levels, texture) = (
                    self.texels(buffer, is_buffer, level)?,
                    Arc::make_mut(&mut bound.textures[handle as usize]),
                );
                texture.parameters.max_level = levels.len() as u32 - 1;
                texture.levels = levels.into_iter().map(Some).collect();
            }
            (
                DescriptorUse::Sampler(handle),
                Bound::Sampler(sampler)
                | Bound::Texels {
                    sampler: Some(sampler),
                    ..
                },
            ) => {
                Arc::make_mut(&mut bound.textures[handle as usize]).sampler =
                    self.model.samplers[sampler];
            }
            (
                DescriptorUse::Sampler(_),
                Bound::Texels {
                    is_buffer: true, ..
                },
            ) => {}
            (
                DescriptorUse::Image(handle),
                Bound::Texels {
                    buffer,
                    is_storage: true,
                    is_buffer,
                    level,
                    ..
                },
            ) => {
                let (texels, format) = (
                    self.texels(buffer, is_buffer, level)?[0],
                    self.memory.format(buffer)?,
                );
                bound.images[handle as usize] = Some(StorageImage {
                    view: None,
                    texels,
                    format,
                    layer: None,
                });
                self.memory
                    .note_written(buffer, Written::Texels(Role::Image));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn part(&mut self, buffer: usize, offset: usize, size: Option<usize>) -> Done<Span> {
        let whole = self.memory.as_buffer(buffer)?;
        match whole
            .size
            .checked_sub(offset)
            .map(|rest| (rest, size.unwrap_or(rest)))
        {
            Some((rest, size)) if size <= rest => Ok(Span {
                offset,
                size,
                ..whole
            }),
            _ => error(format!(
                "a descriptor reaches past the end of `{}`",
                self.model.buffers[buffer].name
            )),
        }
    }

    /// An image's levels from one on, or a texel buffer.
    fn texels(&mut self, buffer: usize, is_buffer: bool, level: u32) -> Done<Vec<Texels>> {
        if is_buffer {
            return Ok(vec![Texels::Buffer(
                self.memory.as_buffer(buffer)?,
                self.memory.format(buffer)?,
            )]);
        }
        Ok(self
            .memory
            .as_image(buffer, level)?
            .iter()
            .map(|image| Texels::Image(image.id()))
            .collect())
    }
}
