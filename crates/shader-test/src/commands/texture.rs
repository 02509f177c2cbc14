//! Commands that make piglit's standard textures, and set their parameters.

use gl_stack::gl::*;
use gl_stack::{Kind, Object, Offset, Values};

use super::{Arguments, Form};
use crate::Role;
use crate::run::{Runner, Step, wrong};

pub(super) const FORMS: &[Form] = &[
    ("texture rgbw %3i %e", |r, a| quadrants(r, a, a.uint(3))),
    ("texture rgbw %3i", |r, a| quadrants(r, a, RGBA)),
    ("texture rgbw 1D %i", |r, a| {
        colors(r, a.uint(0), TEXTURE_1D, &[4], |[x, _, _]| WHEEL[x])
    }),
    ("texture rgbw 3D %i", |r, a| {
        colors(r, a.uint(0), TEXTURE_3D, &[2; 3], |[x, y, z]| {
            [WHEEL, MIXED][z][2 * y + x]
        })
    }),
    ("texture rgbw 1DArray %3i", |r, a| {
        colors(
            r,
            a.uint(0),
            TEXTURE_1D_ARRAY,
            &a.ints::<2>(1),
            |[_, y, _]| WHEEL[y % 4],
        )
    }),
    ("texture rgbw 2DArray %4i", |r, a| {
        colors(
            r,
            a.uint(0),
            TEXTURE_2D_ARRAY,
            &a.ints::<3>(1),
            |[_, _, z]| WHEEL[z % 4],
        )
    }),
    ("texture junk 2DArray %4i", |r, a| {
        make(r, a.uint(0), TEXTURE_2D_ARRAY, &a.ints::<3>(1))?;
        Ok(r.gl.tex_image(
            TEXTURE_2D_ARRAY,
            0,
            RGBA,
            &a.ints::<3>(1),
            (RGBA, FLOAT),
            &Offset(0),
        )?)
    }),
    ("texture miptree %i", miptree),
    ("texture checkerboard %4i %8f", |r, a| {
        squares(r, a, a.ints(2).map(|extent| extent / 2), [4, 8, 8, 4])
    }),
    ("texture quads %6i %16f", |r, a| {
        squares(r, a, a.ints(4), [6, 10, 14, 18])
    }),
    ("texture integer %5i %e", integers),
    ("texture shadow1D %2i", |r, a| {
        shadow(r, a.uint(0), TEXTURE_1D, &a.ints::<1>(1))
    }),
    ("texture shadow2D %3i", |r, a| {
        shadow(r, a.uint(0), TEXTURE_2D, &a.ints::<2>(1))
    }),
    ("texture shadowRect %3i", |r, a| {
        shadow(r, a.uint(0), TEXTURE_RECTANGLE, &a.ints::<2>(1))
    }),
    ("texture shadow1DArray %3i", |r, a| {
        shadow(r, a.uint(0), TEXTURE_1D_ARRAY, &a.ints::<2>(1))
    }),
    ("texture shadow2DArray %4i", |r, a| {
        shadow(r, a.uint(0), TEXTURE_2D_ARRAY, &a.ints::<3>(1))
    }),
    ("texture storage %i %w %e %4i", |r, a| {
        storage(r, a, &a.ints::<3>(3))
    }),
    ("texture storage %i %w %e %3i", |r, a| {
        storage(r, a, &a.ints::<2>(3))
    }),
    ("texture storage %i %w %e %2i", |r, a| {
        storage(r, a, &a.ints::<1>(3))
    }),
    ("image texture %i %e", |r, a| {
        let (texture, _) = r.writable_texture(a.uint(0), Role::Image)?;
        Ok(r.gl.bind_image_texture(a.uint(0), texture, 0, (false, 0), READ_WRITE, a.uint(1))?)
    }),
    ("image texture %i %e unit %i", |r, a| {
        let (texture, _) = r.writable_texture(a.uint(0), Role::Image)?;
        Ok(r.gl.bind_image_texture(a.uint(2), texture, 0, (true, 0), READ_WRITE, a.uint(1))?)
    }),
    ("texparameter %w border_color %4f", |r, a| {
        set(r, target(a)?, TEXTURE_BORDER_COLOR, &a.floats::<4>(0))
    }),
    ("texparameter %2w %f", |r, a| {
        set(r, target(a)?, parameter(&a.words[1])?, &a.floats::<1>(0))
    }),
    ("texparameter %3w", |r, a| {
        let value = value_of(&format!("GL_{}", a.words[2].to_uppercase()))
            .ok_or_else(|| wrong("unknown value"))?;
        set(r, target(a)?, parameter(&a.words[1])?, &[value as f32])
    }),
];

/// Red, green, blue and white.
const WHEEL: [[f32; 4]; 4] = [
    [1.0, 0.0, 0.0, 1.0],
    [0.0, 1.0, 0.0, 1.0],
    [0.0, 0.0, 1.0, 1.0],
    [1.0; 4],
];
/// Yellow, magenta, cyan and black.
const MIXED: [[f32; 4]; 4] = [
    [1.0, 1.0, 0.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
    [0.0, 1.0, 1.0, 1.0],
    [0.0, 0.0, 0.0, 1.0],
];

impl Runner<'_> {
    /// The name and the size of the texture that was made on a unit.
    pub(super) fn texture(&self, unit: u32) -> Step<(u32, [i32; 2])> {
        self.textures
            .get(&unit)
            .copied()
            .ok_or_else(|| wrong(format!("unit {unit} has no texture")))
    }

    /// The same, for a texture that shaders are about to write.
    pub(super) fn writable_texture(&mut self, unit: u32, role: Role) -> Step<(u32, [i32; 2])> {
        let (texture, size) = self.texture(unit)?;
        self.add_target(Kind::Texture, texture, format!("texture {unit}"), role);
        Ok((texture, size))
    }
}

pub(super) fn target(arguments: &Arguments) -> Step<u32> {
    Ok(match arguments.words[0].as_str() {
        "1D" => TEXTURE_1D,
        "2D" => TEXTURE_2D,
        "3D" => TEXTURE_3D,
        "Rect" => TEXTURE_RECTANGLE,
        "Cube" => TEXTURE_CUBE_MAP,
        "1DArray" => TEXTURE_1D_ARRAY,
        "2DArray" => TEXTURE_2D_ARRAY,
        "CubeArray" => TEXTURE_CUBE_MAP_ARRAY,
        "Buffer" => TEXTURE_BUFFER,
        "2DMS" => TEXTURE_2D_MULTISAMPLE,
        "2DMSArray" => TEXTURE_2D_MULTISAMPLE_ARRAY,
        other => return Err(wrong(format!("unknown texture target `{other}`"))),
    })
}

fn parameter(name: &str) -> Step<u32> {
    match name {
        "min" => Ok(TEXTURE_MIN_FILTER),
        "mag" => Ok(TEXTURE_MAG_FILTER),
        "depth_stencil_mode" => Ok(DEPTH_STENCIL_TEXTURE_MODE),
        "depth_mode" => Ok(DEPTH_TEXTURE_MODE),
        _ => value_of(&format!("GL_TEXTURE_{}", name.to_uppercase()))
            .ok_or_else(|| wrong(format!("unknown parameter `{name}`"))),
    }
}

fn set(runner: &mut Runner, target: u32, name: u32, values: &[f32]) -> Step {
    Ok(runner
        .gl
        .set_tex_parameter(Object::Bound(target), name, Values::Floats(values))?)
}

pub(super) fn set_each(runner: &mut Runner, target: u32, names: &[u32], value: u32) -> Step {
    names
        .iter()
        .try_for_each(|&name| set(runner, target, name, &[value as f32]))
}

/// Replaces a unit's texture with one that has no images, and leaves that unit active.
pub(super) fn make(runner: &mut Runner, unit: u32, target: u32, size: &[i32]) -> Step {
    let faces = (target == TEXTURE_CUBE_MAP).then_some(6);
    runner
        .budget
        .spend_texels("texture", &[size, faces.as_slice()].concat())?;
    runner.gl.active_texture(TEXTURE0.saturating_add(unit))?;
    let texture = runner.gl.create_texture(target)?;
    runner.gl.bind_texture(target, texture)?;
    let height = size.get(1).filter(|_| target != TEXTURE_1D_ARRAY);
    let old = runner
        .textures
        .insert(unit, (texture, [size[0], *height.unwrap_or(&1)]));
    Ok(runner
        .gl
        .delete(Kind::Texture, old.map_or(0, |old| old.0))?)
}

/// Likewise, with the nearest filter and clamped to its edges. It is enabled for fixed-function use.
fn make_plain(runner: &mut Runner, unit: u32, target: u32, size: &[i32]) -> Step {
    make(runner, unit, target, size)?;
    if target == TEXTURE_2D && runner.gl.api() == gl_stack::Api::Compatibility {
        runner.gl.enable(TEXTURE_2D, None, true)?;
    }
    set_each(
        runner,
        target,
        &[TEXTURE_MIN_FILTER, TEXTURE_MAG_FILTER],
        NEAREST,
    )?;
    set_each(
        runner,
        target,
        &[TEXTURE_WRAP_S, TEXTURE_WRAP_T, TEXTURE_WRAP_R],
        CLAMP_TO_EDGE,
    )
}

pub(super) fn texels<T>(size: &[i32], texel: impl Fn([usize; 3]) -> T) -> Vec<T> {
    let [width, height, depth] =
        std::array::from_fn(|axis| *size.get(axis).unwrap_or(&1).max(&0) as usize);
    let position = |index| {
        [
            index % width,
            index / width % height,
            index / width / height,
        ]
    };
    (0..width * height * depth)
        .map(position)
        .map(texel)
        .collect()
}

fn fill(
    runner: &mut Runner,
    target: u32,
    level: i32,
    format: u32,
    size: &[i32],
    color: impl Fn([usize; 3]) -> [f32; 4],
) -> Step {
    let format = if format == RGBA { RGBA8 } else { format };
    Ok(runner.gl.tex_image(
        target,
        level,
        format,
        size,
        (RGBA, FLOAT),
        &texels(size, color),
    )?)
}

fn colors(
    runner: &mut Runner,
    unit: u32,
    target: u32,
    size: &[i32],
    color: impl Fn([usize; 3]) -> [f32; 4],
) -> Step {
    make_plain(runner, unit, target, size)?;
    fill(runner, target, 0, RGBA, size, color)
}

fn quadrants(runner: &mut Runner, arguments: &Arguments, format: u32) -> Step {
    let size = arguments.ints::<2>(1);
    make_plain(runner, arguments.uint(0), TEXTURE_2D, &size)?;
    let past_middle = |at: usize, axis: usize| usize::from(at as i32 >= size[axis] / 2);
    fill(runner, TEXTURE_2D, 0, format, &size, |[x, y, _]| {
        WHEEL[past_middle(x, 0) + 2 * past_middle(y, 1)]
    })
}

fn miptree(runner: &mut Runner, arguments: &Arguments) -> Step {
    make_plain(runner, arguments.uint(0), TEXTURE_2D, &[8; 2])?;
    set_each(
        runner,
        TEXTURE_2D,
        &[TEXTURE_MIN_FILTER],
        NEAREST_MIPMAP_NEAREST,
    )?;
    (0..4).try_for_each(|level| {
        fill(runner, TEXTURE_2D, level, RGBA, &[8 >> level; 2], |_| {
            WHEEL[level as usize]
        })
    })
}

/// Squares of four colours, which start at these arguments, within a red border.
fn squares(
    runner: &mut Runner,
    arguments: &Arguments,
    square: [i32; 2],
    colors: [usize; 4],
) -> Step {
    let (size, [width, height]) = (
        arguments.ints::<2>(2),
        square.map(|extent| extent.max(1) as usize),
    );
    make_plain(runner, arguments.uint(0), TEXTURE_2D, &size)?;
    if runner.gl.api() != gl_stack::Api::Es {
        set_each(
            runner,
            TEXTURE_2D,
            &[TEXTURE_WRAP_S, TEXTURE_WRAP_T],
            CLAMP_TO_BORDER,
        )?;
        set(runner, TEXTURE_2D, TEXTURE_BORDER_COLOR, &WHEEL[0])?;
    }
    fill(
        runner,
        TEXTURE_2D,
        arguments.int(1),
        RGBA,
        &size,
        |[x, y, _]| arguments.floats(colors[x / width % 2 + y / height % 2 * 2]),
    )
}

/// A texel holds its position and two given numbers, folded into as many channels as there are.
fn integers(runner: &mut Runner, arguments: &Arguments) -> Step {
    let (size, [b, a], texture) = (
        arguments.ints::<2>(1),
        arguments.ints(3),
        Object::Bound(TEXTURE_2D),
    );
    make_plain(runner, arguments.uint(0), TEXTURE_2D, &size)?;
    runner
        .gl
        .tex_storage(texture, 1, arguments.uint(5), &size)?;
    let has = |name: &u32| runner.gl.tex_level_parameter(texture, 0, *name) != Ok(0);
    let channels = (TEXTURE_RED_SIZE..=TEXTURE_ALPHA_SIZE).filter(has).count();
    let data = texels(&size, |position| {
        match (position.map(|at| at as i32), channels) {
            ([x, y, _], 1) => [x.wrapping_add(y.wrapping_mul(b)).wrapping_add(a), 0, 0, 0],
            ([x, y, _], 2) => [x.wrapping_add(b), y.wrapping_add(a), 0, 0],
            ([x, y, _], 3) => [x, y, b.wrapping_add(a), 0],
            ([x, y, _], _) => [x, y, b, a],
        }
    });
    Ok(runner
        .gl
        .tex_sub_image(texture, 0, &[0; 2], &size, (RGBA_INTEGER, INT), &data)?)
}

/// Depth rises from 0 at the left to 1 at the right.
fn shadow(runner: &mut Runner, unit: u32, target: u32, size: &[i32]) -> Step {
    make_plain(runner, unit, target, size)?;
    set_each(
        runner,
        target,
        &[TEXTURE_COMPARE_MODE],
        COMPARE_REF_TO_TEXTURE,
    )?;
    set_each(runner, target, &[TEXTURE_COMPARE_FUNC], GREATER)?;
    let depths = texels(size, |[x, _, _]| x as f32 / (size[0] - 1) as f32);
    Ok(runner.gl.tex_image(
        target,
        0,
        DEPTH_COMPONENT,
        size,
        (DEPTH_COMPONENT, FLOAT),
        &depths,
    )?)
}

fn storage(runner: &mut Runner, arguments: &Arguments, size: &[i32]) -> Step {
    let target = target(arguments)?;
    make(runner, arguments.uint(0), target, size)?;
    Ok(runner.gl.tex_storage(
        Object::Bound(target),
        arguments.int(2),
        arguments.uint(1),
        size,
    )?)
}
