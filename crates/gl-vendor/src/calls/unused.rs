//! The calls that set state of features that are not implemented. Clients make them to reset GL.

use gl_stack::gl::*;
use gl_stack::{Result, State};

use crate::client::{Client, bad_enum};
use crate::table::Table;

fn legacy(client: &mut Client, name: u32, value: impl Into<State>) -> Result {
    client.check_legacy()?;
    client.set_unused_state(name, value.into())
}

fn pixel_transfer<T: Into<State>>(client: &mut Client, name: u32, value: T) -> Result {
    match name {
        MAP_COLOR..=RED_BIAS | GREEN_SCALE..=DEPTH_BIAS => legacy(client, name, value),
        _ => bad_enum("a pixel transfer parameter", name),
    }
}

pub fn add(table: &mut Table) {
    table.glLineStipple(|c, repeat, pattern| {
        legacy(c, LINE_STIPPLE_REPEAT, repeat.clamp(1, 256))?;
        legacy(c, LINE_STIPPLE_PATTERN, u32::from(pattern))
    });
    table.glPixelTransferf(pixel_transfer);
    table.glPixelTransferi(pixel_transfer);
    table.glIndexMask(|c, mask| legacy(c, INDEX_WRITEMASK, mask as i32));
    table.glClearIndex(|c, index| legacy(c, INDEX_CLEAR_VALUE, index));
    table.glClearAccum(|c, r, g, b, a| legacy(c, ACCUM_CLEAR_VALUE, [r, g, b, a]));
    table.glEdgeFlagv(|c, flag| legacy(c, EDGE_FLAG, flag.array::<1>()? != [0]));
    table.glEdgeFlag(|c, flag| legacy(c, EDGE_FLAG, flag));
    table.glRenderMode(|c, mode| legacy(c, RENDER_MODE, mode).map(|()| 0));
}
