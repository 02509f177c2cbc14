//! The state that geometry and tessellation shaders bring: patches, and arrays of viewports.

use gl_stack::Result;
use gl_stack::gl::*;

use crate::client::{Client, bad_enum, one_of};
use crate::memory::In;
use crate::table::Table;

/// The values of so many viewports. More than there are is refused before anything is read.
fn groups<T: Copy, const N: usize>(
    client: &Client,
    number: i32,
    values: In<T>,
) -> Result<Vec<[T; N]>> {
    client.check_viewport_count(number)?;
    Ok(values.slice(number * N as i32)?.as_chunks().0.to_vec())
}

pub fn add(table: &mut Table) {
    table.glPatchParameteri(|c, name, count| {
        one_of("a patch parameter", name, &[PATCH_VERTICES])?;
        c.patch_vertices(count)
    });
    table.glPatchParameterfv(|c, name, levels| match name {
        PATCH_DEFAULT_INNER_LEVEL => c.patch_levels(name, &levels.array::<2>()?),
        PATCH_DEFAULT_OUTER_LEVEL => c.patch_levels(name, &levels.array::<4>()?),
        _ => bad_enum("a patch parameter", name),
    });
    table.glPrimitiveBoundingBox(|c, x0, y0, z0, w0, x1, y1, z1, w1| {
        c.primitive_bounding_box([x0, y0, z0, w0, x1, y1, z1, w1]);
        Ok(())
    });
    add_viewports(table);
}

fn add_viewports(table: &mut Table) {
    table.glViewportIndexedf(|c, index, x, y, width, height| {
        c.viewport_array(index, &[[x, y, width, height]])
    });
    table.glViewportIndexedfv(|c, index, area| c.viewport_array(index, &[area.array()?]));
    table.glViewportArrayv(|c, first, number, areas| {
        let areas = groups(c, number, areas)?;
        c.viewport_array(first, &areas)
    });
    table.glScissorIndexed(|c, index, x, y, width, height| {
        c.scissor_array(index, &[[x, y, width, height]])
    });
    table.glScissorIndexedv(|c, index, area| c.scissor_array(index, &[area.array()?]));
    table.glScissorArrayv(|c, first, number, areas| {
        let areas = groups(c, number, areas)?;
        c.scissor_array(first, &areas)
    });
    table.glDepthRangeIndexed(|c, index, near, far| c.depth_range_array(index, &[[near, far]]));
    table.glDepthRangeIndexedfOES(|c, index, near, far| {
        c.depth_range_array(index, &[[near.into(), far.into()]])
    });
    table.glDepthRangeArrayv(|c, first, number, ranges| {
        let ranges = groups(c, number, ranges)?;
        c.depth_range_array(first, &ranges)
    });
    table.glDepthRangeArrayfvOES(|c, first, number, ranges| {
        let ranges = groups(c, number, ranges)?.into_iter();
        c.depth_range_array(
            first,
            &ranges.map(|own| own.map(f64::from)).collect::<Vec<_>>(),
        )
    });
}
