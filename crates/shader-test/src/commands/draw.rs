//! Commands that draw and dispatch.

use gl_stack::{
    Api, AttributeClass, AttributeFormat, Draw, Kind, Object, Offset, VertexArraySlot, gl,
};

use super::{Arguments, Form};
use crate::line::integer;
use crate::program::RECT_ATTRIBUTES;
use crate::run::{Runner, Step, wrong};

pub(super) const FORMS: &[Form] = &[
    ("draw rect ortho %4f", |r, a| {
        rect(r, from_pixels(r, a.floats(0)), None, 1)
    }),
    ("draw rect ortho patch %4f", |r, a| {
        patch(r, from_pixels(r, a.floats(0)), 1)
    }),
    ("draw rect patch %4f", |r, a| patch(r, a.floats(0), 1)),
    ("draw instanced rect ortho patch %i %4f", |r, a| {
        patch(r, from_pixels(r, a.floats(1)), a.int(0))
    }),
    ("patch parameter vertices %i", |r, a| {
        Ok(r.gl.patch_vertices(a.int(0))?)
    }),
    ("patch parameter default level outer %4f", |r, a| {
        Ok(r.gl.patch_levels(gl::PATCH_DEFAULT_OUTER_LEVEL, &a.floats::<4>(0))?)
    }),
    ("patch parameter default level inner %2f", |r, a| {
        Ok(r.gl.patch_levels(gl::PATCH_DEFAULT_INNER_LEVEL, &a.floats::<2>(0))?)
    }),
    ("draw rect %4f", |r, a| rect(r, a.floats(0), None, 1)),
    ("draw rect tex %8f", |r, a| {
        rect(r, a.floats(0), Some(a.floats(4)), 1)
    }),
    ("draw arrays %e %2i", |r, a| {
        arrays(r, a.uint(0), a.ints(1), 1)
    }),
    ("draw arrays instanced %e %3i", |r, a| {
        arrays(r, a.uint(0), a.ints(1), a.int(3))
    }),
    ("draw elements %e %i %r", elements),
    ("draw instanced rect %i %4f", |r, a| {
        rect(r, a.floats(1), None, a.int(0))
    }),
    ("draw instanced rect ortho %i %4f", |r, a| {
        rect(r, from_pixels(r, a.floats(1)), None, a.int(0))
    }),
    ("compute %3i", |r, a| {
        r.program()?;
        r.gl.dispatch(a.ints(0).map(|count| count as u32))?;
        r.note_results()
    }),
];

/// A box in the window's pixels, in normalized device coordinates.
fn from_pixels(runner: &Runner, area: [f32; 4]) -> [f32; 4] {
    std::array::from_fn(|index| {
        let share = area[index] / runner.test.requirements.size[index % 2] as f32;
        (2.0 * f64::from(share) - f64::from(index < 2)) as f32
    })
}

pub(super) fn arrays(
    runner: &mut Runner,
    mode: u32,
    [first, count]: [i32; 2],
    instances: i32,
) -> Step {
    runner.program()?;
    if let Some(data) = &runner.test.vertex_data
        && i64::from(first) + i64::from(count) > data.rows as i64
    {
        return Err(wrong(format!("[vertex data] has only {} rows", data.rows)));
    }
    runner.gl.bind_vertex_array(runner.data_array)?;
    runner.draw(&Draw {
        instances,
        ..Draw::arrays(mode, first, count)
    })?;
    runner.note_results()
}

/// `draw elements MODE INSTANCES INDEX...`.
fn elements(runner: &mut Runner, arguments: &Arguments) -> Step {
    runner.program()?;
    let rows = runner.test.vertex_data.as_ref().map(|data| data.rows);
    let index = |word: &String| {
        let index = integer(word).and_then(|number| u32::try_from(number).ok());
        let is_row =
            |&index: &u32| index == u32::MAX || rows.is_none_or(|rows| (index as usize) < rows);
        (index.filter(is_row)).ok_or_else(|| wrong(format!("`{word}` is no row of [vertex data]")))
    };
    let indices = arguments
        .words
        .iter()
        .map(index)
        .collect::<Step<Vec<u32>>>()?;
    let (buffer, size) = (runner.gl.create(Kind::Buffer), 4 * indices.len() as isize);
    (runner.gl).buffer_data(Object::Named(buffer), size, &indices, gl::STATIC_DRAW)?;
    runner.gl.bind_vertex_array(runner.data_array)?;
    runner.gl.bind_buffer(gl::ELEMENT_ARRAY_BUFFER, buffer)?;
    runner.draw(&Draw {
        indices: Some((gl::UNSIGNED_INT, &Offset(0))),
        instances: arguments.int(1),
        ..Draw::arrays(arguments.uint(0), 0, indices.len() as i32)
    })?;
    runner.gl.delete(Kind::Buffer, buffer)?;
    runner.note_results()
}

/// Where a rectangle's texture coordinates go: to `piglit_texcoord`, or else the legacy array.
fn texture_slot(runner: &Runner) -> Step<VertexArraySlot> {
    let vertex = runner.vertex_program()?;
    let named = vertex != 0
        && runner
            .gl
            .resource_index(vertex, gl::PROGRAM_INPUT, RECT_ATTRIBUTES[1])?
            .is_some();
    Ok(if named || runner.gl.api() != Api::Compatibility {
        VertexArraySlot::Generic(1)
    } else {
        VertexArraySlot::TexCoord(0)
    })
}

fn make_rect_array(runner: &mut Runner) -> Step<(u32, u32)> {
    let (array, buffer) = (
        runner.gl.create(Kind::VertexArray),
        runner.gl.create(Kind::Buffer),
    );
    runner.gl.bind_vertex_array(array)?;
    runner.gl.bind_buffer(gl::ARRAY_BUFFER, buffer)?;
    runner
        .gl
        .buffer_data(Object::Named(buffer), 64, &Offset(0), gl::DYNAMIC_DRAW)?;
    let format = AttributeFormat {
        size: 2,
        ty: gl::FLOAT,
        class: AttributeClass::Float,
    };
    for (slot, offset) in [
        (VertexArraySlot::Generic(0), 0),
        (VertexArraySlot::Generic(1), 32),
        (VertexArraySlot::TexCoord(0), 32),
    ] {
        runner
            .gl
            .attribute_pointer(slot, format, 0, Offset(offset))?;
    }
    runner
        .gl
        .enable_array(Object::Named(array), VertexArraySlot::Generic(0), true)?;
    Ok(*runner.rect_array.insert((array, buffer)))
}

/// A rectangle as one patch of four vertices.
fn patch(runner: &mut Runner, area: [f32; 4], instances: i32) -> Step {
    let size = runner.gl.get(gl::PATCH_VERTICES)?.numbers()[0] as i32;
    runner.gl.patch_vertices(4)?;
    corners(runner, (gl::PATCHES, instances), area, None)?;
    Ok(runner.gl.patch_vertices(size)?)
}

fn rect(runner: &mut Runner, area: [f32; 4], texture: Option<[f32; 4]>, instances: i32) -> Step {
    corners(runner, (gl::TRIANGLE_STRIP, instances), area, texture)
}

fn corners(
    runner: &mut Runner,
    (mode, instances): (u32, i32),
    area: [f32; 4],
    texture: Option<[f32; 4]>,
) -> Step {
    runner.program()?;
    let (array, buffer) = runner
        .rect_array
        .map_or_else(|| make_rect_array(runner), Ok)?;
    let corners = |[x, y, width, height]: [f32; 4]| {
        [x, y, x + width, y, x, y + height, x + width, y + height]
    };
    runner.gl.buffer_sub_data(
        Object::Named(buffer),
        0,
        64,
        &vec![corners(area), corners(texture.unwrap_or_default())],
    )?;
    runner.gl.bind_vertex_array(array)?;
    let slot = texture.map(|_| texture_slot(runner)).transpose()?;
    slot.map_or(Ok(()), |slot| {
        runner.gl.enable_array(Object::Named(array), slot, true)
    })?;
    runner.draw(&Draw {
        instances,
        ..Draw::arrays(mode, 0, 4)
    })?;
    slot.map_or(Ok(()), |slot| {
        runner.gl.enable_array(Object::Named(array), slot, false)
    })?;
    runner.note_results()
}
