//! Commands that fill textures and buffers with varied data, and textures from PNG files.

use base64::Engine;
use gl_stack::gl::*;
use gl_stack::{Kind, Object, Offset};

use super::texture::{make, set_each, target, texels};
use super::{Arguments, Form};
use crate::run::{Runner, Step, wrong};

pub(super) const FORMS: &[Form] = &[
    ("texture pattern %i %w %e %3i", pattern),
    ("texture png %i %w", png),
];

/// A number from 0 to below 1 that looks random, and is the same on every host.
pub fn noise(seed: u64, index: u64) -> f64 {
    // The output function of SplitMix64.
    let mix = |mut bits: u64| {
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    };
    let step = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(seed).wrapping_add(step)) >> 11) as f64 / (1u64 << 53) as f64
}

/// A smooth colour with the period 1 on each axis. No channel is 0, and blue stays above one half,
/// so that it serves as a normal map too. Alpha is high enough to pass the usual alpha test.
fn color(unit: u32, [x, y, z]: [f32; 3]) -> [f32; 4] {
    let wave = |phase: f32, low: f32, high: f32| {
        let phase = phase + 0.37 * unit as f32;
        let ramp = (2.0 * (phase - phase.floor()) - 1.0).abs();
        low + (high - low) * ramp * ramp * (3.0 - 2.0 * ramp)
    };
    [
        wave(x + z, 0.1, 0.9),
        wave(y - z + 0.2, 0.1, 0.9),
        wave(x + y + 0.45, 0.6, 0.95),
        wave(x - y + 0.7, 0.6, 1.0),
    ]
}

/// Where a texel lies in the pattern. On a cube that follows its direction, so no seam shows.
fn position(target: u32, size: [i32; 3], texel: [usize; 3]) -> [f32; 3] {
    let shares = [0, 1, 2].map(|axis| (texel[axis] as f32 + 0.5) / size[axis] as f32);
    if !matches!(target, TEXTURE_CUBE_MAP | TEXTURE_CUBE_MAP_ARRAY) {
        return shares;
    }
    let [s, t] = [shares[0], shares[1]].map(|share| 2.0 * share - 1.0);
    let faces = [
        [1.0, -t, -s],
        [-1.0, -t, s],
        [s, 1.0, t],
        [s, -1.0, -t],
        [s, -t, 1.0],
        [-s, -t, -1.0],
    ];
    faces[texel[2] % 6].map(|own| 0.25 * own + 0.3 * (texel[2] / 6) as f32)
}

/// `texture pattern UNIT TARGET FORMAT (W, H, D)`.
fn pattern(runner: &mut Runner, arguments: &Arguments) -> Step {
    let (unit, target, format) = (arguments.uint(0), target(arguments)?, arguments.uint(1));
    let mut size = arguments.ints::<3>(2);
    let axes = match target {
        TEXTURE_1D | TEXTURE_BUFFER => 1,
        TEXTURE_3D | TEXTURE_2D_ARRAY | TEXTURE_CUBE_MAP_ARRAY | TEXTURE_2D_MULTISAMPLE_ARRAY => 3,
        _ => 2,
    };
    size[axes..].fill(1);
    make(runner, unit, target, &size[..axes])?;
    let name = name_of(format).to_string();
    let (is_integer, is_depth) = (name.ends_with('I'), name.contains("DEPTH"));
    let layout = match () {
        () if is_integer => (RGBA_INTEGER, UNSIGNED_INT),
        () if is_depth => (DEPTH_COMPONENT, FLOAT),
        () => (RGBA, FLOAT),
    };
    let texel = |size, at| {
        color(unit, position(target, size, at)).map(|channel| match is_integer {
            true => (channel * 4.0) as u32,
            false => channel.to_bits(),
        })
    };
    let (id, texture) = (runner.texture(unit)?.0, Object::Bound(target));
    if target == TEXTURE_BUFFER {
        return fill_buffer(runner, format, size[0], layout, |x| texel(size, [x, 0, 0]));
    } else if matches!(
        target,
        TEXTURE_2D_MULTISAMPLE | TEXTURE_2D_MULTISAMPLE_ARRAY
    ) {
        runner
            .gl
            .tex_multisample(texture, (4, true), format, &size[..axes], true)?;
        return Ok(runner
            .gl
            .clear_tex_image(id, 0, None, layout, &vec![texel([8; 3], [1; 3])])?);
    }
    let has_mipmaps = format == RGBA8 && target != TEXTURE_RECTANGLE;
    let levels = if has_mipmaps {
        size[0].max(1).ilog2() + 1
    } else {
        1
    };
    runner
        .gl
        .tex_storage(texture, levels as i32, format, &size[..axes])?;
    let axes = if target == TEXTURE_CUBE_MAP { 3 } else { axes };
    size[2] = if target == TEXTURE_CUBE_MAP {
        6
    } else {
        size[2]
    };
    let all = texels(&size, |at| texel(size, at));
    let channels = if is_depth { 1 } else { 4 };
    let words: Vec<u32> = all
        .iter()
        .flat_map(|texel| &texel[..channels])
        .copied()
        .collect();
    runner.gl.tex_sub_image(
        Object::Named(id),
        0,
        &[0; 3][..axes],
        &size[..axes],
        layout,
        &words,
    )?;
    if is_depth {
        set_each(
            runner,
            target,
            &[TEXTURE_COMPARE_MODE],
            COMPARE_REF_TO_TEXTURE,
        )?;
    }
    if has_mipmaps {
        return filter_smoothly(runner, target);
    }
    let filter = if is_integer { NEAREST } else { LINEAR };
    set_each(
        runner,
        target,
        &[TEXTURE_MIN_FILTER, TEXTURE_MAG_FILTER],
        filter,
    )
}

fn fill_buffer(
    runner: &mut Runner,
    format: u32,
    length: i32,
    layout: (u32, u32),
    texel: impl Fn(usize) -> [u32; 4],
) -> Step {
    let (texture, name) = (
        Object::Bound(TEXTURE_BUFFER),
        runner.gl.create(Kind::Buffer),
    );
    let (buffer, length) = (Object::Named(name), length as isize);
    // The number of texels in 48 bytes tells their size.
    runner
        .gl
        .buffer_data(buffer, 48, &Offset(0), DYNAMIC_DRAW)?;
    runner.gl.tex_buffer(texture, format, name, None)?;
    let bytes = 48
        / runner
            .gl
            .tex_level_parameter(texture, 0, TEXTURE_WIDTH)?
            .max(1) as isize;
    runner
        .gl
        .buffer_data(buffer, length * bytes, &Offset(0), DYNAMIC_DRAW)?;
    (0..length).try_for_each(|x| {
        let (range, data) = (Some((x * bytes, bytes)), vec![texel(x as usize)]);
        Ok(runner
            .gl
            .clear_buffer_data(buffer, format, range, layout, &data)?)
    })
}

fn filter_smoothly(runner: &mut Runner, target: u32) -> Step {
    runner.gl.generate_mipmap(Object::Bound(target))?;
    set_each(runner, target, &[TEXTURE_MIN_FILTER], LINEAR_MIPMAP_LINEAR)
}

/// `texture png UNIT BASE64`. The file's top row lies at t = 1.
fn png(runner: &mut Runner, arguments: &Arguments) -> Step {
    let malformed = |error: &dyn std::fmt::Display| wrong(format!("the PNG is malformed: {error}"));
    let file = base64::prelude::BASE64_STANDARD.decode(&arguments.words[0]);
    let mut decoder = png::Decoder::new(std::io::Cursor::new(
        file.map_err(|error| malformed(&error))?,
    ));
    decoder.set_transformations(png::Transformations::EXPAND | png::Transformations::ALPHA);
    let mut reader = decoder.read_info().map_err(|error| malformed(&error))?;
    let size = <[u32; 2]>::from(reader.info().size()).map(|extent| extent as i32);
    make(runner, arguments.uint(0), TEXTURE_2D, &size)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader
        .next_frame(&mut bytes)
        .map_err(|error| malformed(&error))?;
    let is_wide = frame.bit_depth == png::BitDepth::Sixteen;
    let (channels, width) = (frame.color_type.samples(), 1 + usize::from(is_wide));
    let sample = |pixel: &[u8], channel: usize| match pixel[channel * width..][..width] {
        [high, low] => f32::from(u16::from_be_bytes([high, low])) / 65535.0,
        ref byte => f32::from(byte[0]) / 255.0,
    };
    let order = if channels == 2 {
        [0, 0, 0, 1]
    } else {
        [0, 1, 2, 3]
    };
    let rows = bytes[..frame.buffer_size()].chunks(frame.line_size).rev();
    let colors: Vec<[f32; 4]> = (rows.flat_map(|row| row.chunks(channels * width)))
        .map(|pixel| order.map(|channel| sample(pixel, channel)))
        .collect();
    let format = if is_wide { RGBA32F } else { RGBA8 };
    runner
        .gl
        .tex_image(TEXTURE_2D, 0, format, &size, (RGBA, FLOAT), &colors)?;
    filter_smoothly(runner, TEXTURE_2D)
}
