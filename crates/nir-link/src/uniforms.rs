//! Lays out the default uniform block, and gives its members their locations and first values.

use hashbrown::HashSet;
use nir_core::limits::gl::*;
use nir_core::{Mode, Placement, Shader, Stage, Type};

use crate::descriptors;
use crate::flatten::Flattener;
use crate::locations::{Request, assign};
use crate::merge::{Global, merge};
use crate::types::{for_each_vector, strip_arrays};
use crate::{
    Block, Checked, ErrorKind, Member, Opaque, Resources, SubroutineUniform, check_limit,
    is_builtin,
};

/// Storage blocks must have their slots already: atomic counter buffers take the next ones.
pub(crate) fn place(shaders: &mut [Shader], resources: &mut Resources) -> Checked {
    let mut counter_words = HashSet::new();
    let globals = merge(shaders, Mode::Uniform)?;
    let is_sampler = |global: &&Global| {
        global.is_used() && matches!(strip_arrays(&global.data.ty).0, Type::SamplerState { .. })
    };
    let counts = globals
        .iter()
        .filter(is_sampler)
        .map(|global| descriptors::elements(&global.data));
    resources.separate_samplers = counts.fold(0, u32::saturating_add);
    check_limit(
        "separate samplers",
        resources.separate_samplers,
        MAX_TEXTURE_IMAGE_UNITS,
    )?;
    let mut samplers = 0;
    for global in globals {
        // An explicit location or an initializer stays visible to the API even if nothing uses it.
        let qualifiers = &global.data.qualifiers;
        if !global.is_used() && qualifiers.location.is_none() && qualifiers.initializer.is_none() {
            continue;
        }
        let offset = 4 * resources.initial_words.len() as u32;
        let words = offset.saturating_add(global.data.ty.packed_size()) / 4;
        check_limit("uniform components", words, 6 * MAX_UNIFORM_COMPONENTS)?;
        global.set_placement(shaders, Placement { slot: 0, offset });
        push_initial_words(&global, &mut resources.initial_words);
        let mut members = flatten(&global, offset)?;
        if global.data.qualifiers.subroutines.is_empty() {
            add_handles(
                &global,
                &members,
                resources,
                &mut counter_words,
                &mut samplers,
            )?;
            // GL knows a separate texture as a sampler, and the other two not at all.
            members.retain(|member| {
                !matches!(
                    member.ty,
                    Type::SamplerState { .. } | Type::AccelerationStructure
                )
            });
            for member in &mut members {
                if let Type::Texture(kind) = member.ty {
                    member.ty = Type::Sampler(kind);
                }
            }
            resources.uniforms.append(&mut members);
        } else {
            add_subroutine_uniforms(&global, members, shaders, resources);
        }
    }
    for shader in shaders.iter() {
        check_stage_limits(shader, resources)?;
        let own = (resources.subroutine_uniforms.iter_mut()).filter(|u| u.stage == shader.stage);
        let members = own.map(|uniform| &mut uniform.member).collect();
        assign_locations(
            "subroutine uniform",
            members,
            MAX_SUBROUTINE_UNIFORM_LOCATIONS,
        )?;
    }
    let settable = resources.uniforms.iter_mut().filter(|member| {
        member.block.is_none() && member.ty != Type::AtomicCounter && !is_builtin(&member.name)
    });
    assign_locations("uniform", settable.collect(), MAX_UNIFORM_LOCATIONS)?;
    index(resources);
    Ok(())
}

fn elements(member: &Member) -> u32 {
    member.array_length.unwrap_or(1)
}

/// The members of a uniform, with their locations if it has an explicit one.
fn flatten(global: &Global, offset: u32) -> Checked<Vec<Member>> {
    let mut members = Vec::new();
    let mut flattener = Flattener {
        members: &mut members,
        block: None,
        stages: global.stages,
        top_level_array: (1, 0),
    };
    flattener.add(global.data.name.clone(), &global.data.ty, offset)?;
    let mut location = global.data.qualifiers.location;
    for member in &mut members {
        member.location = location;
        location = location.map(|location| location.saturating_add(elements(member)));
    }
    Ok(members)
}

fn push_initial_words(global: &Global, words: &mut Vec<u32>) {
    let Some(initializer) = &global.data.qualifiers.initializer else {
        words.resize(words.len() + global.data.ty.packed_size() as usize / 4, 0);
        return;
    };
    let mut scalars = initializer.iter().copied();
    for_each_vector(&global.data.ty, &mut |scalar, count| {
        for _ in 0..count {
            let bits = scalars.next().unwrap_or(0);
            words.push(bits as u32);
            words.extend((scalar.bits == 64).then_some((bits >> 32) as u32));
        }
    });
}

/// Stores a handle in each sampler, image and atomic counter of a uniform.
fn add_handles(
    global: &Global,
    members: &[Member],
    resources: &mut Resources,
    counter_words: &mut HashSet<u32>,
    separate_samplers: &mut u32,
) -> Checked {
    let (name, binding) = (&global.data.name, global.data.qualifiers.binding);
    let opaque = |member: &&Member| !matches!(member.ty, Type::Vector(..) | Type::Matrix(_));
    let handles = (members.iter().filter(opaque))
        .flat_map(|member| (0..elements(member)).map(move |element| (member, element)));
    for (number, (member, element)) in (0..).zip(handles) {
        let unit = binding.map_or(0, |binding| binding.saturating_add(number));
        let add = |list: &mut Vec<Opaque>, kind, limit| {
            if unit >= limit {
                return Err(ErrorKind::Limit.of(
                    name,
                    format!("`{name}` is bound past the limit of {limit} units"),
                ));
            }
            list.push(Opaque { kind, unit });
            Ok(list.len() as u32 - 1)
        };
        let handle = match member.ty {
            Type::Sampler(kind) => add(
                &mut resources.samplers,
                kind,
                MAX_COMBINED_TEXTURE_IMAGE_UNITS,
            )?,
            Type::Texture(kind) => {
                let alone = add(
                    &mut resources.samplers,
                    kind,
                    MAX_COMBINED_TEXTURE_IMAGE_UNITS,
                )?;
                let pairs = std::iter::repeat_n(
                    Opaque { kind, unit },
                    resources.separate_samplers as usize,
                );
                resources.samplers.extend(pairs);
                alone
            }
            Type::SamplerState { .. } => {
                *separate_samplers += 1;
                *separate_samplers
            }
            Type::AccelerationStructure => add_scene(global, unit, resources)?,
            Type::Image(kind) => add(&mut resources.images, kind, MAX_IMAGE_UNITS)?,
            _ => {
                let handle = add_counter(global, number, resources)?;
                if !counter_words.insert(handle) {
                    return Err(ErrorKind::Overlap
                        .of(name, format!("atomic counter `{name}` overlaps another")));
                }
                handle
            }
        };
        resources.initial_words[(member.offset / 4 + element) as usize] = handle;
    }
    Ok(())
}

/// An acceleration structure is a storage block without members.
fn add_scene(global: &Global, binding: u32, resources: &mut Resources) -> Checked<u32> {
    let slot = resources.storage_blocks.len() as u32;
    check_limit(
        "atomic counter buffers beside an acceleration structure",
        resources.counter_buffers.len() as u32,
        0,
    )?;
    check_limit(
        "storage blocks and acceleration structures",
        slot.max(binding).saturating_add(1),
        MAX_COMBINED_SHADER_STORAGE_BLOCKS,
    )?;
    resources.storage_blocks.push(Block {
        name: global.data.name.clone(),
        binding,
        slot,
        size: 0,
        members: 0..0,
        stages: global.stages,
    });
    Ok(slot)
}

/// Makes room for the counter with this number in a uniform, and gives its handle.
fn add_counter(global: &Global, number: u32, resources: &mut Resources) -> Checked<u32> {
    let qualifiers = &global.data.qualifiers;
    let binding = qualifiers.binding.unwrap_or(0);
    let offset = qualifiers.offset.unwrap_or(0).saturating_add(4 * number);
    let end = offset.saturating_add(4);
    let bindings = binding.saturating_add(1);
    check_limit(
        "atomic counter bindings",
        bindings,
        MAX_ATOMIC_COUNTER_BINDINGS,
    )?;
    check_limit(
        "bytes of atomic counters",
        end,
        MAX_ATOMIC_COUNTER_BUFFER_SIZE,
    )?;
    let buffers = &mut resources.counter_buffers;
    let index = buffers.iter().position(|buffer| buffer.binding == binding);
    let index = index.unwrap_or_else(|| {
        buffers.push(Block {
            name: String::new(),
            binding,
            slot: (resources.storage_blocks.len() + buffers.len()) as u32,
            size: 0,
            members: 0..0,
            stages: global.stages,
        });
        buffers.len() - 1
    });
    let buffer = &mut buffers[index];
    buffer.size = buffer.size.max(end);
    for &stage in Stage::ALL.iter().filter(|&&s| global.stages.contains(s)) {
        buffer.stages.insert(stage);
    }
    Ok(buffer.slot << 24 | offset)
}

fn add_subroutine_uniforms(
    global: &Global,
    members: Vec<Member>,
    shaders: &[Shader],
    resources: &mut Resources,
) {
    let shader = &shaders[global.declarations[0].0];
    let compatible: Vec<u32> = ((0..).zip(&shader.info.subroutines))
        .filter(|(_, name)| global.data.qualifiers.subroutines.contains(name))
        .map(|(index, _)| index)
        .collect();
    for member in members {
        let words = &mut resources.initial_words[member.offset as usize / 4..];
        words[..elements(&member) as usize].fill(compatible.first().copied().unwrap_or(0));
        resources.subroutine_uniforms.push(SubroutineUniform {
            stage: shader.stage,
            member,
            compatible: compatible.clone(),
        });
    }
}

fn check_stage_limits(shader: &Shader, resources: &Resources) -> Checked {
    let stage = shader.stage;
    let (mut components, mut samplers, mut images, mut counters) = (0, 0, 0, 0);
    for member in &resources.uniforms {
        if member.block.is_none() && member.stages.contains(stage) {
            let count = match member.ty {
                Type::Sampler(_) => &mut samplers,
                Type::Image(_) => &mut images,
                Type::AtomicCounter => &mut counters,
                _ => &mut components,
            };
            *count += member.ty.packed_size() / 4 * elements(member);
        }
    }
    let buffers = resources.counter_buffers.iter();
    let buffers = buffers
        .filter(|buffer| buffer.stages.contains(stage))
        .count() as u32;
    let limits = [
        ("uniform components", components, MAX_UNIFORM_COMPONENTS),
        ("samplers", samplers, MAX_TEXTURE_IMAGE_UNITS),
        ("images", images, MAX_IMAGE_UNIFORMS),
        ("atomic counters", counters, MAX_ATOMIC_COUNTERS),
        (
            "atomic counter buffers",
            buffers,
            MAX_ATOMIC_COUNTER_BUFFERS,
        ),
        (
            "subroutines",
            shader.info.subroutines.len() as u32,
            MAX_SUBROUTINES,
        ),
    ];
    limits.into_iter().try_for_each(|(what, count, limit)| {
        check_limit(format_args!("{what} in the {stage} shader"), count, limit)
    })
}

fn assign_locations(what: &str, members: Vec<&mut Member>, limit: u32) -> Checked {
    let requests: Vec<_> = (members.iter())
        .map(|member| Request {
            name: &member.name,
            count: elements(member),
            location: member.location,
            mask: 1,
        })
        .collect();
    let locations = assign(what, &requests, limit)?;
    for (member, location) in members.into_iter().zip(locations) {
        member.location = Some(location);
    }
    Ok(())
}

/// Fills the tables that find a uniform by its name or its location.
fn index(resources: &mut Resources) {
    for (index, member) in resources.uniforms.iter().enumerate() {
        resources.uniform_indices.insert(member.name.clone(), index);
        let Some(first) = member.location else {
            continue;
        };
        let locations = &mut resources.locations;
        locations.resize(
            locations.len().max((first + elements(member)) as usize),
            None,
        );
        for element in 0..elements(member) {
            locations[(first + element) as usize] = Some((index as u32, element));
        }
    }
}
