//! The maps and grids of evaluators.

use gl_stack::gl::*;
use gl_stack::{MapAxis, Result, map_components};

use super::{Answer, answer};
use crate::client::{Client, refuse};
use crate::lists::compile;
use crate::memory::{In, Out};
use crate::table::Table;

fn axis<T: Into<f64>>(start: T, end: T, count: i32) -> MapAxis {
    MapAxis {
        domain: [start.into(), end.into()],
        count,
    }
}

/// Each axis comes with the stride of its control points. A display list keeps the points.
fn define<T: Into<f64> + Copy, const N: usize>(
    client: &mut Client,
    target: u32,
    given: [(MapAxis, i32); N],
    points: In<T>,
) -> Result {
    let axes = given.map(|own| own.0);
    let (components, mut starts) = (map_components(target, &axes)?, vec![0]);
    for (axis, stride) in given {
        if stride < components as i32 {
            return refuse(
                INVALID_VALUE,
                format!("a control point has {components} numbers"),
            );
        }
        let along =
            |start: usize| (0..axis.count as usize).map(move |step| start + step * stride as usize);
        starts = starts.into_iter().flat_map(along).collect();
    }
    let mut numbers = Vec::new();
    for start in starts {
        numbers.extend(
            points
                .after(start)
                .elements(1, components)?
                .iter()
                .map(|&own| own.into()),
        );
    }
    compile(
        client,
        "glMap",
        Box::new(move |own| own.set_map(target, &axes, &numbers)),
    )
}

fn get<T: Answer>(
    client: &mut Client,
    target: u32,
    name: u32,
    room: i32,
    values: Out<T>,
) -> Result {
    let state = client.map_state(target, name)?;
    match state.numbers().len() * size_of::<T>() <= room.max(0) as usize {
        true => answer(values, state),
        false => refuse(
            INVALID_OPERATION,
            format!("the answer does not fit in {room} bytes"),
        ),
    }
}

pub fn add(table: &mut Table) {
    table.glMap1f(|c, target, u1, u2, stride, order, at| {
        define(c, target, [(axis(u1, u2, order), stride)], at)
    });
    table.glMap1d(|c, target, u1, u2, stride, order, at| {
        define(c, target, [(axis(u1, u2, order), stride)], at)
    });
    table.glMap2f(
        |c, target, u1, u2, u_stride, us, v1, v2, v_stride, vs, at| {
            define(
                c,
                target,
                [(axis(u1, u2, us), u_stride), (axis(v1, v2, vs), v_stride)],
                at,
            )
        },
    );
    table.glMap2d(
        |c, target, u1, u2, u_stride, us, v1, v2, v_stride, vs, at| {
            define(
                c,
                target,
                [(axis(u1, u2, us), u_stride), (axis(v1, v2, vs), v_stride)],
                at,
            )
        },
    );
    table.glMapGrid1f(|c, steps, u1, u2| c.set_grid(&[axis(u1, u2, steps)]));
    table.glMapGrid1d(|c, steps, u1, u2| c.set_grid(&[axis(u1, u2, steps)]));
    table
        .glMapGrid2f(|c, us, u1, u2, vs, v1, v2| c.set_grid(&[axis(u1, u2, us), axis(v1, v2, vs)]));
    table
        .glMapGrid2d(|c, us, u1, u2, vs, v1, v2| c.set_grid(&[axis(u1, u2, us), axis(v1, v2, vs)]));
    table.glEvalPoint1(|c, u| c.evaluate_grid_point(&[u]));
    table.glEvalPoint2(|c, u, v| c.evaluate_grid_point(&[u, v]));
    table.glEvalMesh1(|c, mode, u1, u2| c.evaluate_mesh(mode, &[[u1, u2]]));
    table.glEvalMesh2(|c, mode, u1, u2, v1, v2| c.evaluate_mesh(mode, &[[u1, u2], [v1, v2]]));
    table.glGetMapfv(|c, target, name, at| get(c, target, name, i32::MAX, at));
    table.glGetMapdv(|c, target, name, at| get(c, target, name, i32::MAX, at));
    table.glGetMapiv(|c, target, name, at| get(c, target, name, i32::MAX, at));
    table.glGetnMapfv(get);
    table.glGetnMapdv(get);
    table.glGetnMapiv(get);
}
