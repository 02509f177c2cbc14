//! What only a compatibility context has.

use gl_stack::AttributeClass::{Float, Normalized};
use gl_stack::VertexArraySlot::{
    self, Color, FogCoord, Normal, Position, SecondaryColor, TexCoord,
};
use gl_stack::gl::*;
use gl_stack::{AttributeFormat, Matrix, Result};

use super::Fraction;
use super::arrays::{CURRENT, format, set};
use crate::client::Client;
use crate::memory::In;
use crate::table::Table;

fn matrix<T: Into<f64> + Copy>(values: In<T>) -> Result<Matrix> {
    let values = values.array::<16>()?.map(T::into);
    Ok(Matrix(std::array::from_fn(|column| {
        values.as_chunks().0[column]
    })))
}

fn enable(client: &mut Client, array: u32, on: bool) -> Result {
    if matches!(array, INDEX_ARRAY | EDGE_FLAG_ARRAY) {
        return client.enable(array, None, on);
    }
    let slot = client.legacy_array(array)?;
    client.enable_array(CURRENT, slot, on)
}

fn pointer(
    client: &mut Client,
    array: u32,
    format: AttributeFormat,
    stride: i32,
    at: In<u8>,
) -> Result {
    let slot = client.legacy_array(array)?;
    client.attribute_pointer(slot, format, stride, at)
}

fn parameter<T: Into<f64> + Copy>(client: &mut Client, owner: u32, name: u32, value: T) -> Result {
    client.set_legacy_parameter(owner, name, &|_| value.into())
}

fn parameters(client: &mut Client, owner: u32, name: u32, values: In<f32>) -> Result {
    client.set_legacy_parameter(owner, name, &|index| {
        values.get(index).unwrap_or(0.0).into()
    })
}

fn fractions<T: Fraction, const N: usize>(
    client: &mut Client,
    slot: VertexArraySlot,
    values: [T; N],
) -> Result {
    set(client, slot, &values.map(T::fraction))
}

fn environment<T: Into<f64> + Copy>(
    client: &mut Client,
    target: u32,
    name: u32,
    values: In<T>,
) -> Result {
    let values = values.slice(if name == TEXTURE_ENV_COLOR { 4 } else { 1 })?;
    let values: Vec<_> = values.iter().map(|&value| value.into() as f32).collect();
    client.texture_environment(target, name, &values)
}

fn coordinates<T: Into<f64> + Copy, const N: usize>(
    client: &mut Client,
    unit: u32,
    values: In<T>,
) -> Result {
    set(client, coordinate_set(unit), &values.array::<N>()?)
}

fn coordinate_set(unit: u32) -> VertexArraySlot {
    TexCoord(unit.wrapping_sub(TEXTURE0))
}

fn rectangle<T: Into<f64> + Copy>(client: &mut Client, x0: T, y0: T, x1: T, y1: T) -> Result {
    client.begin(POLYGON)?;
    for corner in [[x0, y0], [x1, y0], [x1, y1], [x0, y1]] {
        set(client, Position, &corner)?;
    }
    client.end()
}

pub fn add(table: &mut Table) {
    table.glShadeModel(|c, model| c.shade_model(model));
    table.glAlphaFunc(|c, function, reference| c.alpha_func(function, reference));
    table.glClipPlane(|c, plane, equation| c.clip_plane(plane, equation.array()?));
    table.glTexEnvi(|c, target, name, value| c.texture_environment(target, name, &[value as f32]));
    table.glTexEnvf(|c, target, name, value| c.texture_environment(target, name, &[value]));
    table.glTexEnviv(environment);
    table.glTexEnvfv(environment);
    table.glLightModelf(|c, name, value| parameter(c, LIGHTING, name, value));
    table.glLightModeli(|c, name, value| parameter(c, LIGHTING, name, value));
    table.glLightf(parameter);
    table.glLighti(parameter);
    table.glLightfv(parameters);
    table.glMaterialf(parameter);
    table.glMateriali(parameter);
    table.glMaterialfv(parameters);
    table.glLightModelfv(|c, name, values| parameters(c, LIGHTING, name, values));
    table.glFogf(|c, name, value| parameter(c, FOG, name, value));
    table.glFogi(|c, name, value| parameter(c, FOG, name, value));
    table.glFogfv(|c, name, values| parameters(c, FOG, name, values));
    add_matrices(table);
    add_arrays(table);
    add_vertices(table);
    add_current_values(table);
    add_coordinate_sets(table);
}

fn add_arrays(table: &mut Table) {
    table.glClientActiveTexture(|c, unit| c.client_active_texture(unit));
    table.glEnableClientState(|c, array| enable(c, array, true));
    table.glDisableClientState(|c, array| enable(c, array, false));
    table.glVertexPointer(|c, size, ty, stride, at| {
        pointer(c, VERTEX_ARRAY, format(size, ty, Float), stride, at)
    });
    table.glNormalPointer(|c, ty, stride, at| {
        pointer(c, NORMAL_ARRAY, format(3, ty, Normalized), stride, at)
    });
    table.glColorPointer(|c, size, ty, stride, at| {
        pointer(c, COLOR_ARRAY, format(size, ty, Normalized), stride, at)
    });
    table.glSecondaryColorPointer(|c, size, ty, stride, at| {
        pointer(
            c,
            SECONDARY_COLOR_ARRAY,
            format(size, ty, Normalized),
            stride,
            at,
        )
    });
    table.glFogCoordPointer(|c, ty, stride, at| {
        pointer(c, FOG_COORD_ARRAY, format(1, ty, Float), stride, at)
    });
    table.glTexCoordPointer(|c, size, ty, stride, at| {
        pointer(c, TEXTURE_COORD_ARRAY, format(size, ty, Float), stride, at)
    });
}

fn add_matrices(table: &mut Table) {
    table.glMatrixMode(|c, mode| c.matrix_mode(mode));
    table.glPushMatrix(|c| c.push_matrix());
    table.glPopMatrix(|c| c.pop_matrix());
    table.glLoadIdentity(|c| c.load_matrix(Matrix::IDENTITY));
    table.glOrtho(|c, left, right, bottom, top, near, far| {
        c.multiply_matrix(Matrix::ortho([left, right, bottom, top, near, far])?)
    });
    table.glFrustum(|c, left, right, bottom, top, near, far| {
        c.multiply_matrix(Matrix::frustum([left, right, bottom, top, near, far])?)
    });
    table.glLoadMatrixf(|c, values| c.load_matrix(matrix(values)?));
    table.glMultMatrixf(|c, values| c.multiply_matrix(matrix(values)?));
    table.glLoadTransposeMatrixf(|c, values| c.load_matrix(matrix(values)?.transpose()));
    table.glMultTransposeMatrixf(|c, values| c.multiply_matrix(matrix(values)?.transpose()));
    table.glTranslatef(|c, x, y, z| {
        c.multiply_matrix(Matrix::translation([x, y, z].map(f64::from)))
    });
    table.glScalef(|c, x, y, z| c.multiply_matrix(Matrix::scaling([x, y, z].map(f64::from))));
    table.glRotatef(|c, degrees, x, y, z| {
        c.multiply_matrix(Matrix::rotation(degrees.into(), [x, y, z].map(f64::from)))
    });
    table.glLoadMatrixd(|c, values| c.load_matrix(matrix(values)?));
    table.glMultMatrixd(|c, values| c.multiply_matrix(matrix(values)?));
    table.glLoadTransposeMatrixd(|c, values| c.load_matrix(matrix(values)?.transpose()));
    table.glMultTransposeMatrixd(|c, values| c.multiply_matrix(matrix(values)?.transpose()));
    table.glTranslated(|c, x, y, z| c.multiply_matrix(Matrix::translation([x, y, z])));
    table.glScaled(|c, x, y, z| c.multiply_matrix(Matrix::scaling([x, y, z])));
    table.glRotated(|c, degrees, x, y, z| c.multiply_matrix(Matrix::rotation(degrees, [x, y, z])));
}

fn add_vertices(table: &mut Table) {
    table.glBegin(|c, mode| c.begin(mode));
    table.glEnd(|c| c.end());
    table.glRectf(rectangle);
    table.glRectd(rectangle);
    table.glRecti(rectangle);
    table.glVertex2f(|c, x, y| set(c, Position, &[x, y]));
    table.glVertex2fv(|c, at| set(c, Position, &at.array::<2>()?));
    table.glVertex3f(|c, x, y, z| set(c, Position, &[x, y, z]));
    table.glVertex3fv(|c, at| set(c, Position, &at.array::<3>()?));
    table.glVertex4f(|c, x, y, z, w| set(c, Position, &[x, y, z, w]));
    table.glVertex4fv(|c, at| set(c, Position, &at.array::<4>()?));
    table.glVertex2d(|c, x, y| set(c, Position, &[x, y]));
    table.glVertex2dv(|c, at| set(c, Position, &at.array::<2>()?));
    table.glVertex3d(|c, x, y, z| set(c, Position, &[x, y, z]));
    table.glVertex3dv(|c, at| set(c, Position, &at.array::<3>()?));
    table.glVertex4d(|c, x, y, z, w| set(c, Position, &[x, y, z, w]));
    table.glVertex4dv(|c, at| set(c, Position, &at.array::<4>()?));
    table.glVertex2i(|c, x, y| set(c, Position, &[x, y]));
    table.glVertex2iv(|c, at| set(c, Position, &at.array::<2>()?));
    table.glVertex3i(|c, x, y, z| set(c, Position, &[x, y, z]));
    table.glVertex3iv(|c, at| set(c, Position, &at.array::<3>()?));
    table.glVertex4i(|c, x, y, z, w| set(c, Position, &[x, y, z, w]));
    table.glVertex4iv(|c, at| set(c, Position, &at.array::<4>()?));
}

fn add_current_values(table: &mut Table) {
    table.glColor3f(|c, r, g, b| fractions(c, Color, [r, g, b]));
    table.glColor3fv(|c, at| fractions(c, Color, at.array::<3>()?));
    table.glColor4f(|c, r, g, b, a| fractions(c, Color, [r, g, b, a]));
    table.glColor4fv(|c, at| fractions(c, Color, at.array::<4>()?));
    table.glColor3d(|c, r, g, b| fractions(c, Color, [r, g, b]));
    table.glColor3dv(|c, at| fractions(c, Color, at.array::<3>()?));
    table.glColor4d(|c, r, g, b, a| fractions(c, Color, [r, g, b, a]));
    table.glColor4dv(|c, at| fractions(c, Color, at.array::<4>()?));
    table.glColor3ub(|c, r, g, b| fractions(c, Color, [r, g, b]));
    table.glColor3ubv(|c, at| fractions(c, Color, at.array::<3>()?));
    table.glColor4ub(|c, r, g, b, a| fractions(c, Color, [r, g, b, a]));
    table.glColor4ubv(|c, at| fractions(c, Color, at.array::<4>()?));
    table.glSecondaryColor3f(|c, r, g, b| set(c, SecondaryColor, &[r, g, b]));
    table.glSecondaryColor3fv(|c, at| set(c, SecondaryColor, &at.array::<3>()?));
    table.glNormal3f(|c, x, y, z| set(c, Normal, &[x, y, z]));
    table.glNormal3fv(|c, at| set(c, Normal, &at.array::<3>()?));
    table.glNormal3d(|c, x, y, z| set(c, Normal, &[x, y, z]));
    table.glNormal3dv(|c, at| set(c, Normal, &at.array::<3>()?));
    table.glFogCoordf(|c, x| set(c, FogCoord, &[x]));
    table.glFogCoordfv(|c, at| set(c, FogCoord, &at.array::<1>()?));
    table.glTexCoord1f(|c, s| set(c, TexCoord(0), &[s]));
    table.glTexCoord1fv(|c, at| set(c, TexCoord(0), &at.array::<1>()?));
    table.glTexCoord2f(|c, s, t| set(c, TexCoord(0), &[s, t]));
    table.glTexCoord2fv(|c, at| set(c, TexCoord(0), &at.array::<2>()?));
    table.glTexCoord3f(|c, s, t, r| set(c, TexCoord(0), &[s, t, r]));
    table.glTexCoord3fv(|c, at| set(c, TexCoord(0), &at.array::<3>()?));
    table.glTexCoord4f(|c, s, t, r, q| set(c, TexCoord(0), &[s, t, r, q]));
    table.glTexCoord4fv(|c, at| set(c, TexCoord(0), &at.array::<4>()?));
    table.glTexCoord2d(|c, s, t| set(c, TexCoord(0), &[s, t]));
    table.glTexCoord2dv(|c, at| set(c, TexCoord(0), &at.array::<2>()?));
    table.glTexCoord2i(|c, s, t| set(c, TexCoord(0), &[s, t]));
    table.glTexCoord2iv(|c, at| set(c, TexCoord(0), &at.array::<2>()?));
}

fn add_coordinate_sets(table: &mut Table) {
    table.glMultiTexCoord1f(|c, unit, s| set(c, coordinate_set(unit), &[s]));
    table.glMultiTexCoord2f(|c, unit, s, t| set(c, coordinate_set(unit), &[s, t]));
    table.glMultiTexCoord3f(|c, unit, s, t, r| set(c, coordinate_set(unit), &[s, t, r]));
    table.glMultiTexCoord4f(|c, unit, s, t, r, q| set(c, coordinate_set(unit), &[s, t, r, q]));
    table.glMultiTexCoord1fv(coordinates::<_, 1>);
    table.glMultiTexCoord2fv(coordinates::<_, 2>);
    table.glMultiTexCoord3fv(coordinates::<_, 3>);
    table.glMultiTexCoord4fv(coordinates::<_, 4>);
    table.glMultiTexCoord1d(|c, unit, s| set(c, coordinate_set(unit), &[s]));
    table.glMultiTexCoord2d(|c, unit, s, t| set(c, coordinate_set(unit), &[s, t]));
    table.glMultiTexCoord3d(|c, unit, s, t, r| set(c, coordinate_set(unit), &[s, t, r]));
    table.glMultiTexCoord4d(|c, unit, s, t, r, q| set(c, coordinate_set(unit), &[s, t, r, q]));
    table.glMultiTexCoord1dv(coordinates::<_, 1>);
    table.glMultiTexCoord2dv(coordinates::<_, 2>);
    table.glMultiTexCoord3dv(coordinates::<_, 3>);
    table.glMultiTexCoord4dv(coordinates::<_, 4>);
    table.glMultiTexCoord1i(|c, unit, s| set(c, coordinate_set(unit), &[s]));
    table.glMultiTexCoord2i(|c, unit, s, t| set(c, coordinate_set(unit), &[s, t]));
    table.glMultiTexCoord3i(|c, unit, s, t, r| set(c, coordinate_set(unit), &[s, t, r]));
    table.glMultiTexCoord4i(|c, unit, s, t, r, q| set(c, coordinate_set(unit), &[s, t, r, q]));
    table.glMultiTexCoord1iv(coordinates::<_, 1>);
    table.glMultiTexCoord2iv(coordinates::<_, 2>);
    table.glMultiTexCoord3iv(coordinates::<_, 3>);
    table.glMultiTexCoord4iv(coordinates::<_, 4>);
    table.glMultiTexCoord1s(|c, unit, s| set(c, coordinate_set(unit), &[s]));
    table.glMultiTexCoord2s(|c, unit, s, t| set(c, coordinate_set(unit), &[s, t]));
    table.glMultiTexCoord3s(|c, unit, s, t, r| set(c, coordinate_set(unit), &[s, t, r]));
    table.glMultiTexCoord4s(|c, unit, s, t, r, q| set(c, coordinate_set(unit), &[s, t, r, q]));
    table.glMultiTexCoord1sv(coordinates::<_, 1>);
    table.glMultiTexCoord2sv(coordinates::<_, 2>);
    table.glMultiTexCoord3sv(coordinates::<_, 3>);
    table.glMultiTexCoord4sv(coordinates::<_, 4>);
}
