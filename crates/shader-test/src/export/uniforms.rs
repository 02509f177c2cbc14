//! The commands that set a program's uniforms and buffers.

use nir_core::{Scalar, Type};
use nir_link::{Member, Resources};
use sim_device::texels::decode_scalar;
use sim_device::{BoundProgram, Device, Result, Span};
use zerocopy::IntoBytes;

use super::script::{Script, shape, type_name, words};
use super::textures;
use crate::packed::pack;

fn element_name(member: &Member, element: u32) -> String {
    match member.array_length {
        Some(_) => format!("{}[{element}]", member.name),
        None => member.name.clone(),
    }
}

/// What lies at a binding. An unbound buffer has no bytes.
fn contents(device: &Device, span: Option<&Option<Span>>) -> Result<Vec<u8>> {
    let span = span.copied().flatten().filter(|span| span.size > 0);
    span.map_or(Ok(Vec::new()), |span| device.peek(span))
}

/// The command that sets one element of a member of the block with these bytes.
fn command(bytes: &[u8], member: &Member, element: u32) -> Option<String> {
    let (scalar, columns, rows) = shape(&member.ty)?;
    let size = scalar.packed_size();
    let (column_step, row_step) = match member.ty {
        Type::Matrix(matrix) if let Some(stride) = matrix.stride => match matrix.row_major {
            true => (size, stride),
            false => (stride, size),
        },
        _ => (u32::from(rows) * size, size),
    };
    let number = |index: u8| {
        let within = u32::from(index / rows) * column_step + u32::from(index % rows) * row_step;
        let start = (member.offset + element * member.array_stride + within) as usize;
        let own = bytes.get(start..start + size as usize)?.iter();
        let bits = own.rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(decode_scalar(scalar, bits))
    };
    let numbers: Vec<f64> = (0..columns * rows).map(number).collect::<Option<_>>()?;
    let (ty, name) = (
        type_name(scalar, columns, rows),
        element_name(member, element),
    );
    Some(format!("uniform {ty} {name}{}", words(scalar, &numbers)))
}

fn add_member(bytes: &[u8], member: &Member, script: &mut Script) {
    if shape(&member.ty).is_some_and(|(scalar, ..)| {
        scalar.bits != 32 && ![Scalar::F64, Scalar::BOOL].contains(&scalar)
    }) {
        return script.lacks(format!("{} is 0, as no command sets its type", member.name));
    }
    let elements = 0..member.array_length.unwrap_or(1);
    (elements.filter_map(|element| command(bytes, member, element)))
        .for_each(|own| script.add(own));
}

fn add_default_block(
    device: &Device,
    bound: &BoundProgram,
    resources: &Resources,
    script: &mut Script,
) -> Result {
    for member in resources.uniforms.iter().filter(|own| own.block.is_none()) {
        let handles = (0..member.array_length.unwrap_or(1)).filter_map(|element| {
            let word = resources
                .initial_words
                .get((member.offset / 4 + element) as usize)?;
            Some((element_name(member, element), *word as usize))
        });
        match member.ty {
            Type::Sampler(kind) => {
                for (name, handle) in handles {
                    let unit = textures::add_sampled(
                        device,
                        (&name, kind),
                        &bound.textures[handle],
                        script,
                    )?;
                    script.add(format_args!("uniform int {name} {unit}"));
                }
            }
            Type::Image(_) => {
                for (name, handle) in handles {
                    let (kind, image) = (resources.images[handle].kind, bound.images[handle]);
                    textures::add_image(device, (&name, kind), (handle, image), script)?;
                    script.add(format_args!("uniform int {name} {handle}"));
                }
            }
            _ if member.name.starts_with("gl_DepthRange") => {}
            _ if member.name.starts_with("gl_") => {
                script.lacks("built-in uniforms have their initial values");
            }
            _ => add_member(bound.uniforms.as_bytes(), member, script),
        }
    }
    if !resources.subroutine_uniforms.is_empty() {
        script.lacks("subroutine uniforms have their initial values");
    }
    Ok(())
}

fn add_uniform_blocks(
    device: &Device,
    bound: &BoundProgram,
    resources: &Resources,
    script: &mut Script,
) -> Result {
    let mut selected = 0;
    for (index, block) in (0..).zip(&resources.uniform_blocks) {
        let bytes = contents(device, bound.uniform_buffers.get(index as usize))?;
        for member in &resources.uniforms[block.members.clone()] {
            let within_array = index - member.block.unwrap_or(index);
            if std::mem::replace(&mut selected, within_array) != within_array {
                script.add(format_args!("ubo array index {within_array}"));
            }
            add_member(&bytes, member, script);
        }
    }
    Ok(())
}

fn add_storage(
    device: &Device,
    bound: &BoundProgram,
    resources: &Resources,
    script: &mut Script,
) -> Result {
    let blocks = &resources.storage_blocks;
    for (index, block) in blocks.iter().enumerate() {
        let span = |block: &nir_link::Block| bound.storage_buffers.get(block.slot as usize);
        let (binding, bytes) = (block.binding, contents(device, span(block))?);
        for other in &blocks[..index] {
            if (other.binding == binding) != (span(other) == span(block)) {
                script.lacks(format!(
                    "{} and {} are not bound as they were",
                    other.name, block.name
                ));
            }
        }
        script.add(format_args!("ssbo {binding} {}", bytes.len().max(4)));
        if bytes.len() >= 4 && bytes.iter().any(|&byte| byte != 0) {
            script.add(format_args!("ssbo {binding} data {}", pack(&bytes)));
        }
    }
    for block in &resources.counter_buffers {
        let bytes = contents(device, bound.storage_buffers.get(block.slot as usize))?;
        let (binding, count) = (block.binding, block.size / 4);
        script.add(format_args!("atomic counter buffer {binding} {count}"));
        let counters = (0..count).zip(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        for (index, value) in counters.filter(|&(_, value)| value != 0) {
            script.add(format_args!("atomic counter {binding} {index} {value}"));
        }
    }
    Ok(())
}

pub(super) fn add(
    device: &Device,
    bound: &BoundProgram,
    resources: &Resources,
    script: &mut Script,
) -> Result {
    add_default_block(device, bound, resources, script)?;
    add_uniform_blocks(device, bound, resources, script)?;
    add_storage(device, bound, resources, script)
}
