//! Commands that check pixels, by piglit's rules.

use gl_stack::{Object, gl};

use super::Form;
use crate::run::{Runner, Step, Stop, failed, wrong};
use crate::{Outcome, Status};

pub(super) const FORMS: &[Form] = &[
    ("probe rgb %5f", |r, a| {
        pixel(r, a.ints(0), &a.floats::<3>(2))
    }),
    ("probe rgba %6f", |r, a| {
        pixel(r, a.ints(0), &a.floats::<4>(2))
    }),
    ("probe rect rgba %4i %4f", |r, a| {
        rect(r, a.ints(0), &a.floats::<4>(4))
    }),
    ("probe rect rgb %4i %3f", |r, a| {
        rect(r, a.ints(0), &a.floats::<3>(4))
    }),
    ("probe all rgba %4f", |r, a| {
        rect(r, scaled(r, ALL), &a.floats::<4>(0))
    }),
    ("probe all rgb %3f", |r, a| {
        rect(r, scaled(r, ALL), &a.floats::<3>(0))
    }),
    ("probe warn all rgba %4f", |r, a| {
        rect(r, scaled(r, ALL), &a.floats::<4>(0)).map_err(as_warning)
    }),
    ("probe depth %3f", |r, a| {
        depth(r, a.ints(0), a.numbers[2] as f32)
    }),
    ("relative probe rgba %6f", |r, a| {
        pixel(r, relative(r, a.floats(0)), &a.floats::<4>(2))
    }),
    ("relative probe rgb %5f", |r, a| {
        pixel(r, relative(r, a.floats(0)), &a.floats::<3>(2))
    }),
    ("relative probe rect rgba %8f", |r, a| {
        rect(r, scaled(r, a.floats(0)), &a.floats::<4>(4))
    }),
    ("relative probe rect rgb %7f", |r, a| {
        rect(r, scaled(r, a.floats(0)), &a.floats::<3>(4))
    }),
    ("relative probe rect rgba int %4f %4i", |r, a| {
        integers(r, scaled(r, a.floats(0)), a.ints(4))
    }),
    ("tolerance %4f", |r, a| {
        r.tolerance = a.floats(0);
        Ok(())
    }),
];

const ALL: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

fn as_warning(Stop(outcome): Stop) -> Stop {
    Stop(Outcome {
        status: if outcome.status == Status::Fail {
            Status::Pass
        } else {
            outcome.status
        },
        ..outcome
    })
}

fn scaled<const N: usize>(runner: &Runner, shares: [f32; N]) -> [i32; N] {
    std::array::from_fn(|index| (shares[index] * runner.read_size[index % 2] as f32) as i32)
}

fn relative(runner: &Runner, shares: [f32; 2]) -> [i32; 2] {
    let position = scaled(runner, shares);
    [0, 1].map(|axis| position[axis].min(runner.read_size[axis] - 1))
}

/// The number of pixels in a box, which must lie inside the framebuffer.
fn checked_area(runner: &Runner, [x, y, width, height]: [i32; 4]) -> Step<usize> {
    let [right, top] = runner.read_size;
    match x >= 0 && y >= 0 && (0..=right - x).contains(&width) && (0..=top - y).contains(&height) {
        true if width == 0 || height == 0 => Err(wrong("the probe covers no pixel")),
        true => Ok(width as usize * height as usize),
        false => Err(wrong(format!(
            "the probe is outside the framebuffer of {right} by {top} pixels"
        ))),
    }
}

/// Whether the colours that are read have at most 8 bits. The window counts as such in any case.
fn has_bytes(runner: &Runner) -> Step<bool> {
    if runner.gl.get(gl::READ_FRAMEBUFFER_BINDING)?.numbers() == [0.0] {
        return Ok(true);
    }
    let bits = runner.gl.attachment_parameter(
        Object::Bound(gl::READ_FRAMEBUFFER),
        gl::COLOR_ATTACHMENT0,
        gl::FRAMEBUFFER_ATTACHMENT_RED_SIZE,
    );
    Ok(bits? <= 8)
}

fn mismatch<T: std::fmt::Debug>(
    area: [i32; 4],
    index: usize,
    expected: &[T],
    observed: &[T],
) -> Stop {
    let (x, y) = (
        area[0] + index as i32 % area[2],
        area[1] + index as i32 / area[2],
    );
    failed(format!(
        "at ({x}, {y}) expected {expected:?}, observed {:?}",
        &observed[..expected.len()]
    ))
}

fn to_float(pixel: [u8; 4]) -> [f32; 4] {
    pixel.map(|byte| f32::from(byte) / 255.0)
}

/// Reads a box into [`Runner::pixels`].
fn read_bytes(runner: &mut Runner, area: [i32; 4]) -> Step {
    let count = checked_area(runner, area)?;
    runner.pixels.resize(count, [0; 4]);
    Ok(runner
        .gl
        .read_pixels(area, (gl::RGBA, gl::UNSIGNED_BYTE), &mut runner.pixels)?)
}

fn floats(runner: &mut Runner, area: [i32; 4], expected: &[f32]) -> Step {
    let mut colors = vec![[0f32; 4]; checked_area(runner, area)?];
    if has_bytes(runner)? {
        read_bytes(runner, area)?;
        colors
            .iter_mut()
            .zip(&runner.pixels)
            .for_each(|(color, &pixel)| *color = to_float(pixel));
    } else {
        runner
            .gl
            .read_pixels(area, (gl::RGBA, gl::FLOAT), &mut colors)?;
    }
    let is_near = |color: &[f32; 4], c: usize| {
        color[c] == expected[c] || (color[c] - expected[c]).abs() <= runner.tolerance[c]
    };
    match colors
        .iter()
        .position(|color| !(0..expected.len()).all(|channel| is_near(color, channel)))
    {
        Some(index) => Err(mismatch(area, index, expected, &colors[index])),
        None => Ok(()),
    }
}

fn keep(runner: &mut Runner, area: [i32; 4], layout: u32) -> Step {
    checked_area(runner, area)?;
    runner.keep_pixels(area, layout)
}

fn pixel(runner: &mut Runner, [x, y]: [i32; 2], expected: &[f32]) -> Step {
    keep(runner, [x, y, 1, 1], gl::RGBA)?;
    floats(runner, [x, y, 1, 1], expected)
}

/// At 8 bits, the expected colour is rounded down and the tolerance up.
fn rect(runner: &mut Runner, area: [i32; 4], expected: &[f32]) -> Step {
    keep(runner, area, gl::RGBA)?;
    if !has_bytes(runner)? || expected.iter().any(|channel| channel.is_nan()) {
        return floats(runner, area, expected);
    }
    read_bytes(runner, area)?;
    let is_near = |pixel: &[u8; 4], c: usize| {
        pixel[c].abs_diff((expected[c] * 255.0) as u8) <= (runner.tolerance[c] * 255.0).ceil() as u8
    };
    let pixels = &runner.pixels[..];
    let all_equal =
        pixels.len() > 1 && pixels[1..].as_flattened() == pixels[..pixels.len() - 1].as_flattened();
    let distinct = if all_equal { &pixels[..1] } else { pixels };
    match distinct
        .iter()
        .position(|pixel| !(0..expected.len()).all(|channel| is_near(pixel, channel)))
    {
        Some(index) => Err(mismatch(area, index, expected, &to_float(pixels[index]))),
        None => Ok(()),
    }
}

fn integers(runner: &mut Runner, area: [i32; 4], expected: [i32; 4]) -> Step {
    keep(runner, area, gl::RGBA_INTEGER)?;
    let mut colors = vec![[0i32; 4]; checked_area(runner, area)?];
    runner
        .gl
        .read_pixels(area, (gl::RGBA_INTEGER, gl::INT), &mut colors)?;
    let index = colors.iter().position(|color| *color != expected);
    index.map_or(Ok(()), |index| {
        Err(mismatch(area, index, &expected, &colors[index]))
    })
}

fn depth(runner: &mut Runner, [x, y]: [i32; 2], expected: f32) -> Step {
    keep(runner, [x, y, 1, 1], gl::DEPTH_COMPONENT)?;
    let mut depth = vec![0f32; checked_area(runner, [x, y, 1, 1])?];
    runner
        .gl
        .read_pixels([x, y, 1, 1], (gl::DEPTH_COMPONENT, gl::FLOAT), &mut depth)?;
    if (depth[0] - expected).abs() < 0.01 {
        Ok(())
    } else {
        Err(mismatch([x, y, 1, 1], 0, &[expected], &depth))
    }
}
