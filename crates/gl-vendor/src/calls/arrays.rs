//! Vertex arrays, and the current values of generic attributes.

use gl_stack::AttributeClass::{self, Double, Float, Integer, Normalized};
use gl_stack::Object::{self, Bound, Named};
use gl_stack::VertexArraySlot::{self, Generic};
use gl_stack::gl::*;
use gl_stack::{AttributeFormat, Result};

use super::{Answer, Fraction, answer, each};
use crate::client::{Client, count, one_of};
use crate::memory::{In, Out};
use crate::table::Table;

pub const CURRENT: Object = Bound(VERTEX_ARRAY);

pub fn format(size: i32, ty: u32, class: AttributeClass) -> AttributeFormat {
    AttributeFormat { size, ty, class }
}

pub fn float_format(size: i32, ty: u32, normalized: bool) -> AttributeFormat {
    format(size, ty, if normalized { Normalized } else { Float })
}

/// The components that are not given are those of (0, 0, 0, 1).
pub fn padded<T: Into<f64> + Copy>(given: &[T]) -> [f64; 4] {
    let mut value = [0.0, 0.0, 0.0, 1.0];
    for (component, &given) in value.iter_mut().zip(given) {
        *component = given.into();
    }
    value
}

/// Sets a current value.
pub fn set<T: Into<f64> + Copy>(client: &mut Client, slot: VertexArraySlot, given: &[T]) -> Result {
    client.set_current_attribute(slot, padded(given))
}

fn vector<T: Into<f64> + Copy, const N: usize>(
    client: &mut Client,
    index: u32,
    values: In<T>,
) -> Result {
    set(client, Generic(index), &values.array::<N>()?)
}

fn fractions<T: Fraction>(client: &mut Client, index: u32, values: In<T>) -> Result {
    set(
        client,
        Generic(index),
        &values.array::<4>()?.map(T::fraction),
    )
}

fn packed<const SIZE: i32>(
    client: &mut Client,
    index: u32,
    ty: u32,
    normalized: bool,
    word: u32,
) -> Result {
    let value = float_format(SIZE, ty, normalized).unpack(word)?;
    client.set_current_attribute(Generic(index), value)
}

fn packed_at<const SIZE: i32>(
    client: &mut Client,
    index: u32,
    ty: u32,
    normalized: bool,
    word: In<u32>,
) -> Result {
    packed::<SIZE>(client, index, ty, normalized, word.slice(1)?[0])
}

fn get<T: Answer>(client: &mut Client, index: u32, name: u32, values: Out<T>) -> Result {
    answer(values, client.attribute_parameter(CURRENT, index, name)?)
}

fn bind_buffers(
    client: &mut Client,
    array: Object,
    first: u32,
    number: i32,
    buffers: In<u32>,
    offsets: In<isize>,
    strides: In<i32>,
) -> Result {
    each(count(number)?, |index| {
        let given = || {
            Some((
                buffers.get(index)?,
                offsets.get(index)?,
                strides.get(index)?,
            ))
        };
        let (buffer, offset, stride) = given().unwrap_or((0, 0, 16));
        let binding = first.saturating_add(index as u32);
        client.bind_vertex_buffer(array, binding, buffer, offset, stride)
    })
}

pub fn add(table: &mut Table) {
    table.glBindVertexArray(|c, name| c.bind_vertex_array(name));
    table.glEnableVertexAttribArray(|c, index| c.enable_array(CURRENT, Generic(index), true));
    table.glDisableVertexAttribArray(|c, index| c.enable_array(CURRENT, Generic(index), false));
    table.glEnableVertexArrayAttrib(|c, name, index| {
        c.enable_array(Named(name), Generic(index), true)
    });
    table.glDisableVertexArrayAttrib(|c, name, index| {
        c.enable_array(Named(name), Generic(index), false)
    });
    table.glVertexAttribPointer(|c, index, size, ty, normalized, stride, at| {
        c.attribute_pointer(
            Generic(index),
            float_format(size, ty, normalized),
            stride,
            at,
        )
    });
    table.glVertexAttribIPointer(|c, index, size, ty, stride, at| {
        c.attribute_pointer(Generic(index), format(size, ty, Integer), stride, at)
    });
    table.glVertexAttribLPointer(|c, index, size, ty, stride, at| {
        c.attribute_pointer(Generic(index), format(size, ty, Double), stride, at)
    });
    table.glVertexAttribDivisor(|c, index, divisor| c.attribute_divisor(index, divisor));
    table.glVertexArrayElementBuffer(|c, name, buffer| c.element_buffer(Named(name), buffer));
    add_bindings(table);
    add_queries(table);
    add_current_values(table);
    table.glVertexAttribP1ui(packed::<1>);
    table.glVertexAttribP2ui(packed::<2>);
    table.glVertexAttribP3ui(packed::<3>);
    table.glVertexAttribP4ui(packed::<4>);
    table.glVertexAttribP1uiv(packed_at::<1>);
    table.glVertexAttribP2uiv(packed_at::<2>);
    table.glVertexAttribP3uiv(packed_at::<3>);
    table.glVertexAttribP4uiv(packed_at::<4>);
}

fn add_queries(table: &mut Table) {
    table.glGetVertexAttribfv(get);
    table.glGetVertexAttribdv(get);
    table.glGetVertexAttribiv(get);
    table.glGetVertexAttribIiv(get);
    table.glGetVertexAttribIuiv(get);
    table.glGetVertexAttribLdv(get);
    table.glGetVertexAttribPointerv(|c, index, name, value| {
        one_of(
            "an attribute's pointer",
            name,
            &[VERTEX_ATTRIB_ARRAY_POINTER],
        )?;
        value.put([c.attribute_parameter(CURRENT, index, name)?.numbers()[0] as usize])
    });
    table.glGetVertexArrayiv(|c, array, name, value| {
        one_of(
            "a parameter of a vertex array",
            name,
            &[ELEMENT_ARRAY_BUFFER_BINDING],
        )?;
        answer(value, c.attribute_parameter(Named(array), 0, name)?)
    });
    table.glGetVertexArrayIndexediv(|c, array, index, name, value| {
        answer(value, c.attribute_parameter(Named(array), index, name)?)
    });
    table.glGetVertexArrayIndexed64iv(|c, array, index, name, value| {
        answer(value, c.attribute_parameter(Named(array), index, name)?)
    });
}

fn add_bindings(table: &mut Table) {
    table.glVertexAttribFormat(|c, index, size, ty, normalized, offset| {
        c.attribute_format(CURRENT, index, float_format(size, ty, normalized), offset)
    });
    table.glVertexAttribIFormat(|c, index, size, ty, offset| {
        c.attribute_format(CURRENT, index, format(size, ty, Integer), offset)
    });
    table.glVertexAttribLFormat(|c, index, size, ty, offset| {
        c.attribute_format(CURRENT, index, format(size, ty, Double), offset)
    });
    table.glVertexAttribBinding(|c, index, binding| c.attribute_binding(CURRENT, index, binding));
    table
        .glVertexBindingDivisor(|c, binding, divisor| c.binding_divisor(CURRENT, binding, divisor));
    table.glBindVertexBuffer(|c, binding, buffer, offset, stride| {
        c.bind_vertex_buffer(CURRENT, binding, buffer, offset, stride)
    });
    table.glBindVertexBuffers(|c, first, number, buffers, offsets, strides| {
        bind_buffers(c, CURRENT, first, number, buffers, offsets, strides)
    });

    table.glVertexArrayAttribFormat(|c, name, index, size, ty, normalized, offset| {
        c.attribute_format(
            Named(name),
            index,
            float_format(size, ty, normalized),
            offset,
        )
    });
    table.glVertexArrayAttribIFormat(|c, name, index, size, ty, offset| {
        c.attribute_format(Named(name), index, format(size, ty, Integer), offset)
    });
    table.glVertexArrayAttribLFormat(|c, name, index, size, ty, offset| {
        c.attribute_format(Named(name), index, format(size, ty, Double), offset)
    });
    table.glVertexArrayAttribBinding(|c, name, index, binding| {
        c.attribute_binding(Named(name), index, binding)
    });
    table.glVertexArrayBindingDivisor(|c, name, binding, divisor| {
        c.binding_divisor(Named(name), binding, divisor)
    });
    table.glVertexArrayVertexBuffer(|c, name, binding, buffer, offset, stride| {
        c.bind_vertex_buffer(Named(name), binding, buffer, offset, stride)
    });
    table.glVertexArrayVertexBuffers(|c, name, first, number, buffers, offsets, strides| {
        bind_buffers(c, Named(name), first, number, buffers, offsets, strides)
    });
}

fn add_current_values(table: &mut Table) {
    table.glVertexAttrib1f(|c, index, x| set(c, Generic(index), &[x]));
    table.glVertexAttrib2f(|c, index, x, y| set(c, Generic(index), &[x, y]));
    table.glVertexAttrib3f(|c, index, x, y, z| set(c, Generic(index), &[x, y, z]));
    table.glVertexAttrib4f(|c, index, x, y, z, w| set(c, Generic(index), &[x, y, z, w]));
    table.glVertexAttrib1fv(vector::<_, 1>);
    table.glVertexAttrib2fv(vector::<_, 2>);
    table.glVertexAttrib3fv(vector::<_, 3>);
    table.glVertexAttrib4fv(vector::<_, 4>);
    table.glVertexAttrib1d(|c, index, x| set(c, Generic(index), &[x]));
    table.glVertexAttrib2d(|c, index, x, y| set(c, Generic(index), &[x, y]));
    table.glVertexAttrib3d(|c, index, x, y, z| set(c, Generic(index), &[x, y, z]));
    table.glVertexAttrib4d(|c, index, x, y, z, w| set(c, Generic(index), &[x, y, z, w]));
    table.glVertexAttrib1dv(vector::<_, 1>);
    table.glVertexAttrib2dv(vector::<_, 2>);
    table.glVertexAttrib3dv(vector::<_, 3>);
    table.glVertexAttrib4dv(vector::<_, 4>);
    table.glVertexAttrib1s(|c, index, x| set(c, Generic(index), &[x]));
    table.glVertexAttrib2s(|c, index, x, y| set(c, Generic(index), &[x, y]));
    table.glVertexAttrib3s(|c, index, x, y, z| set(c, Generic(index), &[x, y, z]));
    table.glVertexAttrib4s(|c, index, x, y, z, w| set(c, Generic(index), &[x, y, z, w]));
    table.glVertexAttrib1sv(vector::<_, 1>);
    table.glVertexAttrib2sv(vector::<_, 2>);
    table.glVertexAttrib3sv(vector::<_, 3>);
    table.glVertexAttrib4sv(vector::<_, 4>);
    table.glVertexAttribI1i(|c, index, x| set(c, Generic(index), &[x]));
    table.glVertexAttribI2i(|c, index, x, y| set(c, Generic(index), &[x, y]));
    table.glVertexAttribI3i(|c, index, x, y, z| set(c, Generic(index), &[x, y, z]));
    table.glVertexAttribI4i(|c, index, x, y, z, w| set(c, Generic(index), &[x, y, z, w]));
    table.glVertexAttribI1iv(vector::<_, 1>);
    table.glVertexAttribI2iv(vector::<_, 2>);
    table.glVertexAttribI3iv(vector::<_, 3>);
    table.glVertexAttribI4iv(vector::<_, 4>);
    table.glVertexAttribI1ui(|c, index, x| set(c, Generic(index), &[x]));
    table.glVertexAttribI2ui(|c, index, x, y| set(c, Generic(index), &[x, y]));
    table.glVertexAttribI3ui(|c, index, x, y, z| set(c, Generic(index), &[x, y, z]));
    table.glVertexAttribI4ui(|c, index, x, y, z, w| set(c, Generic(index), &[x, y, z, w]));
    table.glVertexAttribI1uiv(vector::<_, 1>);
    table.glVertexAttribI2uiv(vector::<_, 2>);
    table.glVertexAttribI3uiv(vector::<_, 3>);
    table.glVertexAttribI4uiv(vector::<_, 4>);
    table.glVertexAttribL1d(|c, index, x| set(c, Generic(index), &[x]));
    table.glVertexAttribL2d(|c, index, x, y| set(c, Generic(index), &[x, y]));
    table.glVertexAttribL3d(|c, index, x, y, z| set(c, Generic(index), &[x, y, z]));
    table.glVertexAttribL4d(|c, index, x, y, z, w| set(c, Generic(index), &[x, y, z, w]));
    table.glVertexAttribL1dv(vector::<_, 1>);
    table.glVertexAttribL2dv(vector::<_, 2>);
    table.glVertexAttribL3dv(vector::<_, 3>);
    table.glVertexAttribL4dv(vector::<_, 4>);
    table.glVertexAttrib4bv(vector::<_, 4>);
    table.glVertexAttrib4iv(vector::<_, 4>);
    table.glVertexAttrib4ubv(vector::<_, 4>);
    table.glVertexAttrib4usv(vector::<_, 4>);
    table.glVertexAttrib4uiv(vector::<_, 4>);
    table.glVertexAttribI4bv(vector::<_, 4>);
    table.glVertexAttribI4sv(vector::<_, 4>);
    table.glVertexAttribI4ubv(vector::<_, 4>);
    table.glVertexAttribI4usv(vector::<_, 4>);
    table.glVertexAttrib4Nbv(fractions);
    table.glVertexAttrib4Nsv(fractions);
    table.glVertexAttrib4Niv(fractions);
    table.glVertexAttrib4Nubv(fractions);
    table.glVertexAttrib4Nusv(fractions);
    table.glVertexAttrib4Nuiv(fractions);
    table.glVertexAttrib4Nub(|c, index, x, y, z, w| {
        set(c, Generic(index), &[x, y, z, w].map(u8::fraction))
    });
}
