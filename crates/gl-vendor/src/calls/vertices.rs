//! `glBegin`, and the calls that give a vertex its values.
//!
//! A family such as `glColor*` has a call for each size and type. The build script sends them all to
//! the function of the family's name here.

use gl_stack::VertexArraySlot::{
    self, Color, FogCoord, Normal, Position, SecondaryColor, TexCoord,
};
use gl_stack::{Result, gl};

use super::Fraction;
use super::arrays::{float_format, padded, set};
use crate::client::Client;
use crate::table::Table;

/// The components of a word of `glVertexP*` and its like.
fn unpacked<const N: usize>(ty: u32, is_fraction: bool, word: u32) -> Result<[f64; N]> {
    crate::client::one_of(
        "a packed type",
        ty,
        &[
            gl_stack::gl::INT_2_10_10_10_REV,
            gl_stack::gl::UNSIGNED_INT_2_10_10_10_REV,
        ],
    )?;
    let value = float_format(4, ty, is_fraction).unpack(word)?;
    Ok(std::array::from_fn(|component| value[component]))
}

include!(concat!(env!("OUT_DIR"), "/families.rs"));

fn fractions<T: Fraction, const N: usize>(
    client: &mut Client,
    slot: VertexArraySlot,
    values: [T; N],
) -> Result {
    set(client, slot, &values.map(T::fraction))
}

fn vertex<T: Fraction, const N: usize>(client: &mut Client, values: [T; N]) -> Result {
    set(client, Position, &values)
}

fn color<T: Fraction, const N: usize>(client: &mut Client, values: [T; N]) -> Result {
    fractions(client, Color, values)
}

fn secondary_color<T: Fraction>(client: &mut Client, values: [T; 3]) -> Result {
    fractions(client, SecondaryColor, values)
}

fn normal<T: Fraction>(client: &mut Client, values: [T; 3]) -> Result {
    fractions(client, Normal, values)
}

fn fog_coord<T: Fraction>(client: &mut Client, values: [T; 1]) -> Result {
    set(client, FogCoord, &values)
}

fn tex_coord<T: Fraction, const N: usize>(client: &mut Client, values: [T; N]) -> Result {
    set(client, TexCoord(0), &values)
}

fn multi_tex_coord<T: Fraction, const N: usize>(
    client: &mut Client,
    unit: u32,
    values: [T; N],
) -> Result {
    set(client, TexCoord(unit.wrapping_sub(gl::TEXTURE0)), &values)
}

fn color_index<T: Fraction>(client: &mut Client, values: [T; 1]) -> Result {
    set(client, VertexArraySlot::ColorIndex, &values)
}

fn eval_coord<T: Fraction, const N: usize>(client: &mut Client, values: [T; N]) -> Result {
    client.evaluate(&values.map(T::into))
}

fn raster_pos<T: Fraction, const N: usize>(client: &mut Client, values: [T; N]) -> Result {
    client.raster_position(padded(&values))
}

fn window_pos<T: Fraction, const N: usize>(client: &mut Client, values: [T; N]) -> Result {
    client.window_position(padded(&values))
}

fn rectangle<T: Fraction>(client: &mut Client, [x0, y0]: [T; 2], [x1, y1]: [T; 2]) -> Result {
    client.begin(gl::POLYGON)?;
    for corner in [[x0, y0], [x1, y0], [x1, y1], [x0, y1]] {
        vertex(client, corner)?;
    }
    client.end()
}

pub fn add(table: &mut Table) {
    table.glBegin(|c, mode| c.begin(mode));
    table.glEnd(|c| c.end());
    table.glEdgeFlag(|c, flag| set(c, VertexArraySlot::EdgeFlag, &[flag]));
    table.glEdgeFlagv(|c, flag| set(c, VertexArraySlot::EdgeFlag, &flag.array::<1>()?));
    table.glRectd(|c, x0, y0, x1, y1| rectangle(c, [x0, y0], [x1, y1]));
    table.glRectf(|c, x0, y0, x1, y1| rectangle(c, [x0, y0], [x1, y1]));
    table.glRecti(|c, x0, y0, x1, y1| rectangle(c, [x0, y0], [x1, y1]));
    table.glRects(|c, x0, y0, x1, y1| rectangle(c, [x0, y0], [x1, y1]));
    table.glRectdv(|c, low, high| rectangle(c, low.array()?, high.array()?));
    table.glRectfv(|c, low, high| rectangle(c, low.array()?, high.array()?));
    table.glRectiv(|c, low, high| rectangle(c, low.array()?, high.array()?));
    table.glRectsv(|c, low, high| rectangle(c, low.array()?, high.array()?));
    add_families(table);
}
