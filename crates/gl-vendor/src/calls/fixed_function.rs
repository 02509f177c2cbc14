//! The parameters of lighting, fog and texturing, and the calls that draw rectangles of pixels.

use gl_stack::Owner::{self, Fog, Light, LightModel, Material, Pixels};
use gl_stack::gl::*;
use gl_stack::{Result, parameter_count};

use super::{Answer, Value, answer};
use crate::client::Client;
use crate::memory::{In, Out};
use crate::table::Table;

/// What a call names: an owner, or one of the active texture unit.
trait Named {
    fn owner(self, client: &Client) -> Owner;
}

impl Named for Owner {
    fn owner(self, _: &Client) -> Owner {
        self
    }
}

enum Unit {
    Environment(u32),
    Generation(u32),
}

impl Named for Unit {
    fn owner(self, client: &Client) -> Owner {
        match self {
            Self::Environment(target) => Owner::TexEnv(client.active_unit(), target),
            Self::Generation(coordinate) => Owner::TexGen(client.active_unit(), coordinate),
        }
    }
}

fn one<T: Value>(client: &mut Client, named: impl Named, name: u32, value: T) -> Result {
    let owner = named.owner(client);
    client.set_legacy_parameter(owner, name, T::values(&[value]))
}

fn all<T: Value>(client: &mut Client, named: impl Named, name: u32, values: In<T>) -> Result {
    let (owner, values) = (named.owner(client), values.slice(parameter_count(name))?);
    client.set_legacy_parameter(owner, name, T::values(&values))
}

fn get<T: Answer>(client: &mut Client, named: impl Named, name: u32, values: Out<T>) -> Result {
    answer(values, client.legacy_parameter(named.owner(client), name)?)
}

fn add_lighting(table: &mut Table) {
    table.glLightf(|c, light, name, value| one(c, Light(light), name, value));
    table.glLighti(|c, light, name, value| one(c, Light(light), name, value));
    table.glLightfv(|c, light, name, at| all(c, Light(light), name, at));
    table.glLightiv(|c, light, name, at| all(c, Light(light), name, at));
    table.glGetLightfv(|c, light, name, at| get(c, Light(light), name, at));
    table.glGetLightiv(|c, light, name, at| get(c, Light(light), name, at));
    table.glMaterialf(|c, face, name, value| one(c, Material(face), name, value));
    table.glMateriali(|c, face, name, value| one(c, Material(face), name, value));
    table.glMaterialfv(|c, face, name, at| all(c, Material(face), name, at));
    table.glMaterialiv(|c, face, name, at| all(c, Material(face), name, at));
    table.glGetMaterialfv(|c, face, name, at| get(c, Material(face), name, at));
    table.glGetMaterialiv(|c, face, name, at| get(c, Material(face), name, at));
    table.glLightModelf(|c, name, value| one(c, LightModel, name, value));
    table.glLightModeli(|c, name, value| one(c, LightModel, name, value));
    table.glLightModelfv(|c, name, at| all(c, LightModel, name, at));
    table.glLightModeliv(|c, name, at| all(c, LightModel, name, at));
    table.glColorMaterial(|c, face, parameter| c.color_material(face, parameter));
    table.glFogf(|c, name, value| one(c, Fog, name, value));
    table.glFogi(|c, name, value| one(c, Fog, name, value));
    table.glFogfv(|c, name, at| all(c, Fog, name, at));
    table.glFogiv(|c, name, at| all(c, Fog, name, at));
}

fn add_texturing(table: &mut Table) {
    table.glTexEnvf(|c, own, name, value| one(c, Unit::Environment(own), name, value));
    table.glTexEnvi(|c, own, name, value| one(c, Unit::Environment(own), name, value));
    table.glTexEnvfv(|c, own, name, at| all(c, Unit::Environment(own), name, at));
    table.glTexEnviv(|c, own, name, at| all(c, Unit::Environment(own), name, at));
    table.glGetTexEnvfv(|c, own, name, at| get(c, Unit::Environment(own), name, at));
    table.glGetTexEnviv(|c, own, name, at| get(c, Unit::Environment(own), name, at));
    table.glTexGend(|c, own, name, value| one(c, Unit::Generation(own), name, value));
    table.glTexGenf(|c, own, name, value| one(c, Unit::Generation(own), name, value));
    table.glTexGeni(|c, own, name, value| one(c, Unit::Generation(own), name, value));
    table.glTexGendv(|c, own, name, at| all(c, Unit::Generation(own), name, at));
    table.glTexGenfv(|c, own, name, at| all(c, Unit::Generation(own), name, at));
    table.glTexGeniv(|c, own, name, at| all(c, Unit::Generation(own), name, at));
    table.glGetTexGendv(|c, own, name, at| get(c, Unit::Generation(own), name, at));
    table.glGetTexGenfv(|c, own, name, at| get(c, Unit::Generation(own), name, at));
    table.glGetTexGeniv(|c, own, name, at| get(c, Unit::Generation(own), name, at));
}

fn add_rectangles(table: &mut Table) {
    table.glBitmap(|c, width, height, x, y, step_x, step_y, data| {
        c.bitmap([width, height], [[x, y], [step_x, step_y]], &data)
    });
    table.glDrawPixels(|c, width, height, format, ty, data| {
        c.draw_pixels([width, height], (format, ty), &data)
    });
    table.glCopyPixels(|c, x, y, width, height, kind| {
        c.copy_pixels_to_raster([x, y, width, height], kind)
    });
    table.glPixelZoom(|c, x, y| one(c, Pixels, ZOOM_X, x).and(one(c, Pixels, ZOOM_Y, y)));
    table.glPolygonStipple(|c, data| c.polygon_stipple(&data));
    table.glGetPolygonStipple(|c, data| c.read_polygon_stipple(&mut data.unbounded()));
    table.glGetnPolygonStipple(|c, room, data| c.read_polygon_stipple(&mut data.holding(room)));
    table.glAccum(|c, operation, value| c.accumulate(operation, value));
    table.glClearAccum(|c, r, g, b, a| c.clear_accumulation([r, g, b, a]));
}

fn pixel_transfer<T: Value>(client: &mut Client, name: u32, value: T) -> Result {
    match name {
        ZOOM_X | ZOOM_Y => crate::client::bad_enum("a pixel transfer parameter", name),
        _ => one(client, Pixels, name, value),
    }
}

fn read_map<T, const TYPE: u32>(
    client: &mut Client,
    name: u32,
    room: i32,
    values: Out<T>,
) -> Result {
    client.read_pixel_map(name, TYPE, &mut values.bytes().holding(room))
}

fn add_pixel_transfer(table: &mut Table) {
    table.glPixelTransferf(pixel_transfer);
    table.glPixelTransferi(pixel_transfer);
    table
        .glPixelMapfv(|c, name, count, at| c.set_pixel_map(name, (count, FLOAT), &at.cast::<u8>()));
    table.glPixelMapuiv(|c, name, count, at| {
        c.set_pixel_map(name, (count, UNSIGNED_INT), &at.cast::<u8>())
    });
    table.glPixelMapusv(|c, name, count, at| {
        c.set_pixel_map(name, (count, UNSIGNED_SHORT), &at.cast::<u8>())
    });
    table.glGetPixelMapfv(|c, name, at| read_map::<_, FLOAT>(c, name, i32::MAX, at));
    table.glGetPixelMapuiv(|c, name, at| read_map::<_, UNSIGNED_INT>(c, name, i32::MAX, at));
    table.glGetPixelMapusv(|c, name, at| read_map::<_, UNSIGNED_SHORT>(c, name, i32::MAX, at));
    table.glGetnPixelMapfv(read_map::<_, FLOAT>);
    table.glGetnPixelMapuiv(read_map::<_, UNSIGNED_INT>);
    table.glGetnPixelMapusv(read_map::<_, UNSIGNED_SHORT>);
}

pub fn add(table: &mut Table) {
    add_lighting(table);
    add_texturing(table);
    add_rectangles(table);
    add_pixel_transfer(table);
}
