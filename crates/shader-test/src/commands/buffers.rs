//! Commands for storage buffers and atomic counters.

use gl_stack::Object;
use gl_stack::gl::{
    ATOMIC_COUNTER_BUFFER as COUNTERS, BUFFER_SIZE, SHADER_STORAGE_BUFFER as STORAGE,
};

use super::{Arguments, Form};
use crate::run::{Runner, Step, failed, wrong};

pub(super) const FORMS: &[Form] = &[
    ("ssbo %2i", |r, a| make(r, STORAGE, a.uint(0), a.numbers[1])),
    ("ssbo %i subdata int %2i", |r, a| {
        write(r, STORAGE, a.uint(0), a.numbers[1], &a.int(2).to_le_bytes())
    }),
    ("ssbo %i subdata uint %2i", |r, a| {
        write(r, STORAGE, a.uint(0), a.numbers[1], &a.int(2).to_le_bytes())
    }),
    ("ssbo %i subdata float %i %f", |r, a| {
        write(
            r,
            STORAGE,
            a.uint(0),
            a.numbers[1],
            &(a.numbers[2] as f32).to_le_bytes(),
        )
    }),
    ("ssbo %i subdata double %i %d", |r, a| {
        write(
            r,
            STORAGE,
            a.uint(0),
            a.numbers[1],
            &a.numbers[2].to_le_bytes(),
        )
    }),
    ("ssbo %i random %w %3i %2d %i", random),
    ("atomic counters %i", |r, a| {
        make(r, COUNTERS, 0, 4.0 * a.numbers[0])
    }),
    ("atomic counter buffer %2i", |r, a| {
        make(r, COUNTERS, a.uint(0), 4.0 * a.numbers[1])
    }),
    ("atomic counter %3i", |r, a| {
        write(
            r,
            COUNTERS,
            a.uint(0),
            4.0 * a.numbers[1],
            &a.int(2).to_le_bytes(),
        )
    }),
    ("probe ssbo uint %2i %c %i", |r, a| {
        compare(
            a,
            u32::from_le_bytes(read(r, STORAGE, a.uint(0), a.numbers[1])?),
            a.uint(2),
        )
    }),
    ("probe ssbo int %2i %c %i", |r, a| {
        compare(
            a,
            i32::from_le_bytes(read(r, STORAGE, a.uint(0), a.numbers[1])?),
            a.int(2),
        )
    }),
    ("probe ssbo float %2i %c %f", |r, a| {
        compare(
            a,
            f32::from_le_bytes(read(r, STORAGE, a.uint(0), a.numbers[1])?),
            a.numbers[2] as f32,
        )
    }),
    ("probe ssbo double %2i %c %d", |r, a| {
        compare(
            a,
            f64::from_le_bytes(read(r, STORAGE, a.uint(0), a.numbers[1])?),
            a.numbers[2],
        )
    }),
    ("probe atomic counter %i %c %i", |r, a| {
        compare(
            a,
            u32::from_le_bytes(read(r, COUNTERS, 0, 4.0 * a.numbers[0])?),
            a.uint(1),
        )
    }),
    ("probe atomic counter buffer %2i %c %i", |r, a| {
        compare(
            a,
            u32::from_le_bytes(read(r, COUNTERS, a.uint(0), a.numbers[1])?),
            a.uint(2),
        )
    }),
];

pub(super) fn make(runner: &mut Runner, target: u32, binding: u32, bytes: f64) -> Step {
    let buffer = runner.make_buffer(target, binding, bytes as isize)?;
    let old = runner.buffers.insert((target, binding), buffer);
    Ok(runner.gl.delete(gl_stack::Kind::Buffer, old.unwrap_or(0))?)
}

fn find(runner: &Runner, target: u32, binding: u32) -> Step<Object> {
    let buffer = runner.buffers.get(&(target, binding));
    buffer
        .map(|&name| Object::Named(name))
        .ok_or_else(|| wrong(format!("buffer {binding} has not been made")))
}

fn write(runner: &mut Runner, target: u32, binding: u32, offset: f64, bytes: &[u8]) -> Step {
    Ok(runner.gl.buffer_sub_data(
        find(runner, target, binding)?,
        offset as isize,
        bytes.len() as isize,
        &bytes.to_vec(),
    )?)
}

/// `ssbo BINDING random TYPE OFFSET STRIDE COUNT LOW HIGH SEED`.
fn random(runner: &mut Runner, arguments: &Arguments) -> Step {
    let [_, offset, stride, count, low, high, seed] = arguments.doubles(0);
    let size = match arguments.words[0].as_str() {
        "int8" => 8,
        "half" | "int16" => 16,
        "float" | "int" => 32,
        "double" | "int64" => 64,
        _ => {
            return Err(wrong(
                "expected `int`, `int8`, `int16`, `int64`, `half`, `float` or `double`",
            ));
        }
    };
    if count > 1.0 && stride < f64::from(size / 8) {
        return Err(wrong("the stride is less than a number's size"));
    }
    // The words between the numbers stay as they are.
    let (binding, width) = (arguments.uint(0), usize::from(size / 8));
    let buffer = find(runner, STORAGE, binding)?;
    let length = if count < 1.0 {
        0.0
    } else {
        stride * (count - 1.0) + width as f64
    };
    if offset + length > runner.gl.buffer_parameter(buffer, BUFFER_SIZE)? as f64 {
        return Err(wrong(format!("the numbers do not fit in buffer {binding}")));
    }
    let mut bytes = vec![0u8; length as usize];
    (runner.gl).get_buffer_sub_data(buffer, offset as isize, length as isize, &mut bytes)?;
    let is_integer = arguments.words[0].starts_with("int");
    for (index, place) in (0..).zip(bytes.chunks_mut(width.max(stride as usize))) {
        let share = super::noise(seed as u64, index);
        let bits = match is_integer {
            true => (low + (high + 1.0 - low) * share).floor() as i64 as u64,
            false => nir_core::float::encode(low + (high - low) * share, size),
        };
        place[..width].copy_from_slice(&bits.to_le_bytes()[..width]);
    }
    write(runner, STORAGE, binding, offset, &bytes)
}

pub(super) fn read<const N: usize>(
    runner: &mut Runner,
    target: u32,
    binding: u32,
    offset: f64,
) -> Step<[u8; N]> {
    let mut bytes = vec![[0; N]];
    runner.gl.get_buffer_sub_data(
        find(runner, target, binding)?,
        offset as isize,
        N as isize,
        &mut bytes,
    )?;
    runner.keep_bytes(target, binding, offset as u32, &bytes[0]);
    Ok(bytes[0])
}

fn compare<T: Into<f64> + Copy + std::fmt::Debug>(
    arguments: &Arguments,
    observed: T,
    reference: T,
) -> Step {
    match arguments.relation {
        Some(relation) if !relation.holds(observed.into(), reference.into()) => {
            Err(failed(format!(
                "expected a value {} {reference:?}, observed {observed:?}",
                relation.0
            )))
        }
        _ => Ok(()),
    }
}
