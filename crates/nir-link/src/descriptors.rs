//! Vulkan's descriptors and push constants.
//!
//! GL numbers each kind of resource in one sequence, with a binding for each element of an array.
//! A resource that has a descriptor set gets such a number too, so that either API can bind it.

use std::collections::BTreeMap;
use std::ops::Range;

use nir_core::limits::gl::*;
use nir_core::{Mode, Shader, Type, Variable, VariableData};

use crate::types::{element_count, strip_arrays};
use crate::{LinkOptions, Resources};

/// One element of a binding in a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
}

/// Where a running shader finds what a descriptor holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorUse {
    /// In this uniform slot.
    UniformBuffer(u32),
    /// In this storage slot.
    StorageBuffer(u32),
    /// Likewise.
    AccelerationStructure(u32),
    /// As the texture of this element of [`Resources::samplers`].
    Texture(u32),
    /// As its sampler state.
    Sampler(u32),
    /// As this element of [`Resources::images`].
    Image(u32),
}

/// One scalar of the push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushConstant {
    /// Its byte offset among the push constants.
    pub from: u32,
    /// Its byte offset in the default uniform block.
    pub to: u32,
    /// Its size.
    pub bytes: u32,
}

/// Each of these has a sequence of GL's bindings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sequence {
    UniformBuffers,
    StorageBuffers,
    Textures,
    Images,
}

impl Sequence {
    fn of(variable: &VariableData) -> Option<Self> {
        Some(match (variable.mode, strip_arrays(&variable.ty).0) {
            (Mode::UniformBlock, _) => Self::UniformBuffers,
            (Mode::StorageBlock, _) | (Mode::Uniform, Type::AccelerationStructure) => {
                Self::StorageBuffers
            }
            (Mode::Uniform, Type::Sampler(_) | Type::Texture(_)) => Self::Textures,
            (Mode::Uniform, Type::Image(_)) => Self::Images,
            _ => return None,
        })
    }

    fn limit(self) -> u32 {
        match self {
            Self::UniformBuffers => MAX_UNIFORM_BUFFER_BINDINGS,
            Self::StorageBuffers => MAX_SHADER_STORAGE_BUFFER_BINDINGS,
            Self::Textures => MAX_COMBINED_TEXTURE_IMAGE_UNITS,
            Self::Images => MAX_IMAGE_UNITS,
        }
    }
}

pub(crate) fn elements(variable: &VariableData) -> u32 {
    element_count(&strip_arrays(&variable.ty).1)
}

/// The variables that have descriptors, each with the index of its shader, its set and its binding.
pub(crate) struct Declared(Vec<(usize, Variable, (u32, u32))>);

impl Declared {
    /// Gives runtime arrays their lengths, and replaces each binding by GL's until [`Self::finish`].
    pub fn renumber(shaders: &mut [Shader], options: &LinkOptions) -> Self {
        let (mut declared, mut wanted) = (Vec::new(), BTreeMap::new());
        for (index, shader) in shaders.iter_mut().enumerate() {
            for (id, variable) in shader.variables.iter_mut() {
                let Some(set) = variable.qualifiers.set else {
                    continue;
                };
                let place = (set, variable.qualifiers.binding.unwrap_or(0));
                if let (true, Some(&count), Some(element)) = (
                    variable.qualifiers.runtime_sized,
                    options.descriptor_counts.get(&place),
                    variable.ty.element(),
                ) {
                    variable.ty = Type::array(element, Some(count.max(1)), None);
                }
                if let Some(sequence) = Sequence::of(variable) {
                    let count = wanted.entry((sequence, place)).or_insert(0);
                    *count = elements(variable).max(*count);
                }
                declared.push((index, id, place));
            }
        }
        let numbers = assign(&wanted);
        for &(index, id, place) in &declared {
            let variable = &mut shaders[index].variables[id];
            if let Some(sequence) = Sequence::of(variable) {
                variable.qualifiers.binding = Some(numbers[&(sequence, place)]);
            }
        }
        Self(declared)
    }

    /// Puts the declared bindings back, and lists the descriptors and the push constants.
    pub fn finish(self, shaders: &mut [Shader], resources: &mut Resources) {
        let mut textures = Vec::new();
        let mut samplers = Vec::new();
        for (index, id, (set, binding)) in self.0 {
            let variable = &mut shaders[index].variables[id];
            variable.qualifiers.binding = Some(binding);
            let Some(placement) = variable
                .qualifiers
                .placement
                .filter(|_| !variable.qualifiers.unused)
            else {
                continue;
            };
            for element in 0..elements(variable) {
                let descriptor = Descriptor {
                    set,
                    binding,
                    element,
                };
                let handle = || resources.initial_words[(placement.offset / 4 + element) as usize];
                let uses = match (variable.mode, strip_arrays(&variable.ty).0) {
                    (Mode::UniformBlock, _) => {
                        vec![DescriptorUse::UniformBuffer(placement.slot + element)]
                    }
                    (Mode::StorageBlock, _) => {
                        vec![DescriptorUse::StorageBuffer(placement.slot + element)]
                    }
                    (_, Type::AccelerationStructure) => {
                        vec![DescriptorUse::AccelerationStructure(handle())]
                    }
                    (_, Type::Image(_)) => vec![DescriptorUse::Image(handle())],
                    (_, Type::Sampler(_)) => vec![
                        DescriptorUse::Texture(handle()),
                        DescriptorUse::Sampler(handle()),
                    ],
                    (_, Type::Texture(_)) => {
                        textures.push(handle());
                        (0..=resources.separate_samplers)
                            .map(|pair| DescriptorUse::Texture(handle() + pair))
                            .collect()
                    }
                    (_, Type::SamplerState { .. }) => {
                        samplers.push((descriptor, handle()));
                        continue;
                    }
                    // GL's SPIR-V may give any uniform a set.
                    _ => continue,
                };
                resources
                    .descriptors
                    .extend(uses.into_iter().map(|own| (descriptor, own)));
            }
        }
        for (descriptor, handle) in samplers {
            let pairs = textures
                .iter()
                .map(|texture| (descriptor, DescriptorUse::Sampler(texture + handle)));
            resources.descriptors.extend(pairs);
        }
        for variable in shaders.iter().flat_map(|shader| shader.variables.values()) {
            add_push_constants(variable, &mut resources.push_constants);
        }
    }
}

/// A binding keeps its number where that is free, and otherwise gets the first that is.
fn assign(wanted: &BTreeMap<(Sequence, (u32, u32)), u32>) -> BTreeMap<(Sequence, (u32, u32)), u32> {
    let mut taken = Vec::<(Sequence, Range<u32>)>::new();
    let mut numbers = BTreeMap::new();
    for may_move in [false, true] {
        for (&key @ (sequence, (_, binding)), &count) in wanted {
            let is_free = |&first: &u32| {
                let end = first.saturating_add(count);
                let overlaps = |(own, range): &(Sequence, Range<u32>)| {
                    *own == sequence && first < range.end && range.start < end
                };
                end <= sequence.limit() && !taken.iter().any(overlaps)
            };
            // Where none is free, the check of the limit refuses the program.
            let first = match may_move {
                false => Some(binding).filter(is_free),
                true => (0..sequence.limit())
                    .find(is_free)
                    .or(Some(sequence.limit())),
            };
            if let Some(first) = first.filter(|_| !numbers.contains_key(&key)) {
                taken.push((sequence, first..first.saturating_add(count)));
                numbers.insert(key, first);
            }
        }
    }
    numbers
}

fn add_push_constants(variable: &VariableData, all: &mut Vec<PushConstant>) {
    let (Some(placement), Mode::Uniform) = (variable.qualifiers.placement, variable.mode) else {
        return;
    };
    let (mut offsets, mut to) = (variable.qualifiers.push_offsets.iter(), placement.offset);
    variable.ty.for_each_scalar(&mut |scalar| {
        let bytes = if scalar.bits == 1 {
            4
        } else {
            u32::from(scalar.bits / 8)
        };
        all.extend(offsets.next().map(|&from| PushConstant { from, to, bytes }));
        to += scalar.packed_size();
    });
}
