//! Draws and dispatches.

use gl_stack::gl::*;
use gl_stack::{Draw, Result};

use crate::client::{Client, count, refuse};
use crate::memory::In;
use crate::table::Table;

fn elements(mode: u32, count: i32, ty: u32, indices: &In<u8>, base_vertex: i32) -> Draw<'_> {
    Draw {
        indices: Some((ty, indices)),
        ..Draw::arrays(mode, base_vertex, count)
    }
}

fn instanced(client: &mut Client, draw: Draw, instances: i32, base_instance: u32) -> Result {
    client.draw(&Draw {
        instances,
        base_instance,
        ..draw
    })
}

fn in_range(client: &mut Client, draw: Draw, start: u32, end: u32) -> Result {
    match start <= end {
        true => client.draw(&draw),
        false => refuse(INVALID_VALUE, "the range of indices ends before it starts"),
    }
}

fn recorded(client: &mut Client, mode: u32, name: u32, stream: u32, instances: i32) -> Result {
    let count = client.recorded_vertices(name, stream)?;
    instanced(client, Draw::arrays(mode, 0, count), instances, 0)
}

/// Draws nothing unless every count is valid.
fn several<'a>(client: &mut Client, counts: &[i32], draw: impl Fn(usize) -> Draw<'a>) -> Result {
    counts.iter().try_for_each(|&each| count(each).map(drop))?;
    (0..counts.len()).try_for_each(|index| {
        client.draw(&Draw {
            number: index as u32,
            ..draw(index)
        })
    })
}

pub fn add(table: &mut Table) {
    table.glDrawArrays(|c, mode, first, count| c.draw(&Draw::arrays(mode, first, count)));
    table.glDrawArraysInstanced(|c, mode, first, count, instances| {
        instanced(c, Draw::arrays(mode, first, count), instances, 0)
    });
    table.glDrawArraysInstancedBaseInstance(|c, mode, first, count, instances, base| {
        instanced(c, Draw::arrays(mode, first, count), instances, base)
    });
    table.glMultiDrawArrays(|c, mode, firsts, counts, number| {
        let (firsts, counts) = (firsts.slice(number)?, counts.slice(number)?);
        several(c, &counts, |index| {
            Draw::arrays(mode, firsts[index], counts[index])
        })
    });
    table.glDrawTransformFeedback(|c, mode, name| recorded(c, mode, name, 0, 1));
    table.glDrawTransformFeedbackInstanced(|c, mode, name, instances| {
        recorded(c, mode, name, 0, instances)
    });
    table.glDrawTransformFeedbackStream(|c, mode, name, stream| recorded(c, mode, name, stream, 1));
    table.glDrawTransformFeedbackStreamInstanced(recorded);
    table.glDispatchCompute(|c, x, y, z| c.dispatch([x, y, z]));
    add_indexed(table);
    add_indirect(table);
}

fn add_indexed(table: &mut Table) {
    table.glDrawElements(|c, mode, count, ty, at| c.draw(&elements(mode, count, ty, &at, 0)));
    table.glDrawElementsBaseVertex(|c, mode, count, ty, at, base| {
        c.draw(&elements(mode, count, ty, &at, base))
    });
    table.glDrawRangeElements(|c, mode, start, end, count, ty, at| {
        in_range(c, elements(mode, count, ty, &at, 0), start, end)
    });
    table.glDrawRangeElementsBaseVertex(|c, mode, start, end, count, ty, at, base| {
        in_range(c, elements(mode, count, ty, &at, base), start, end)
    });
    table.glDrawElementsInstanced(|c, mode, count, ty, at, instances| {
        instanced(c, elements(mode, count, ty, &at, 0), instances, 0)
    });
    table.glDrawElementsInstancedBaseVertex(|c, mode, count, ty, at, instances, base| {
        instanced(c, elements(mode, count, ty, &at, base), instances, 0)
    });
    table.glDrawElementsInstancedBaseInstance(|c, mode, count, ty, at, instances, first| {
        instanced(c, elements(mode, count, ty, &at, 0), instances, first)
    });
    table.glDrawElementsInstancedBaseVertexBaseInstance(
        |c, mode, count, ty, at, instances, base, first| {
            instanced(c, elements(mode, count, ty, &at, base), instances, first)
        },
    );
    table.glMultiDrawElements(|c, mode, counts, ty, places, number| {
        let (counts, places) = (counts.slice(number)?, places.slice(number)?);
        several(c, &counts, |index| {
            elements(mode, counts[index], ty, &places[index], 0)
        })
    });
    table.glMultiDrawElementsBaseVertex(|c, mode, counts, ty, places, number, bases| {
        let (counts, places, bases) = (
            counts.slice(number)?,
            places.slice(number)?,
            bases.slice(number)?,
        );
        several(c, &counts, |index| {
            elements(mode, counts[index], ty, &places[index], bases[index])
        })
    });
}

fn add_indirect(table: &mut Table) {
    table.glDrawArraysIndirect(|c, mode, at| c.draw_indirect(mode, None, at.address(), 1, 0));
    table.glDrawElementsIndirect(|c, mode, ty, at| {
        c.draw_indirect(mode, Some(ty), at.address(), 1, 0)
    });
    table.glMultiDrawArraysIndirect(|c, mode, at, number, stride| {
        c.draw_indirect(mode, None, at.address(), number, stride)
    });
    table.glMultiDrawElementsIndirect(|c, mode, ty, at, number, stride| {
        c.draw_indirect(mode, Some(ty), at.address(), number, stride)
    });
    table.glDispatchComputeIndirect(|c, offset| c.dispatch_indirect(offset));
}
