//! The matrices, arrays and attribute stacks that only a compatibility context has.

use gl_stack::AttributeClass::{Float, Normalized};
use gl_stack::gl::*;
use gl_stack::{AttributeFormat, Matrix, Result};

use super::arrays::{CURRENT, format};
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

pub fn add(table: &mut Table) {
    table.glShadeModel(|c, model| c.shade_model(model));
    table.glAlphaFunc(|c, function, reference| c.alpha_func(function, reference));
    table.glClipPlane(|c, plane, equation| c.clip_plane(plane, equation.array()?));
    table.glGetClipPlane(|c, plane, equation| equation.put(c.clip_plane_equation(plane)?));
    table.glPushAttrib(|c, groups| c.push_attributes(groups));
    table.glPopAttrib(|c| c.pop_attributes());
    table.glPushClientAttrib(|c, groups| c.push_client_attributes(groups));
    table.glPopClientAttrib(|c| c.pop_client_attributes());
    add_matrices(table);
    add_arrays(table);
}

fn add_arrays(table: &mut Table) {
    table.glClientActiveTexture(|c, unit| c.client_active_texture(unit));
    table.glEnableClientState(|c, array| enable(c, array, true));
    table.glDisableClientState(|c, array| enable(c, array, false));
    table.glInterleavedArrays(|c, layout, stride, at| {
        c.interleaved_arrays(layout, stride, |bytes| at.after(bytes))
    });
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
    table.glIndexPointer(|c, ty, stride, at| {
        pointer(c, INDEX_ARRAY, format(1, ty, Float), stride, at)
    });
    table.glEdgeFlagPointer(|c, stride, at| {
        pointer(
            c,
            EDGE_FLAG_ARRAY,
            format(1, UNSIGNED_BYTE, Float),
            stride,
            at,
        )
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
