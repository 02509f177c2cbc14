//! Buffers and transform feedback.

use gl_stack::Object::{Bound, Named};
use gl_stack::Result;
use gl_stack::gl::*;

use super::{Answer, BOUND, NAMED, answer, object};
use crate::client::{Client, bad_enum, count, one_of};
use crate::memory::{In, Out};
use crate::table::Table;

fn map<const FORM: bool>(client: &mut Client, buffer: u32, access: u32) -> Result<usize> {
    let access = match access {
        READ_ONLY => MAP_READ_BIT,
        WRITE_ONLY => MAP_WRITE_BIT,
        READ_WRITE => MAP_READ_BIT | MAP_WRITE_BIT,
        _ => return bad_enum("an access", access),
    };
    let size = client.buffer_parameter(object::<FORM>(buffer), BUFFER_SIZE)?;
    map_range::<FORM>(client, buffer, 0, size as isize, access)
}

fn map_range<const FORM: bool>(
    client: &mut Client,
    buffer: u32,
    offset: isize,
    size: isize,
    access: u32,
) -> Result<usize> {
    let mapping = client.map_buffer_range(object::<FORM>(buffer), offset, size, access)?;
    Ok(mapping.expose_provenance())
}

fn parameter<const FORM: bool, T: Answer>(
    client: &mut Client,
    buffer: u32,
    name: u32,
    value: Out<T>,
) -> Result {
    answer(
        value,
        client.buffer_parameter(object::<FORM>(buffer), name)? as f64,
    )
}

fn pointer<const FORM: bool>(
    client: &mut Client,
    buffer: u32,
    name: u32,
    value: Out<usize>,
) -> Result {
    one_of("a buffer's pointer", name, &[BUFFER_MAP_POINTER])?;
    value.put([client
        .buffer_pointer(object::<FORM>(buffer))?
        .expose_provenance()])
}

/// Like `glBindBufferRange` for each buffer, but the target's own binding stays.
fn bind_several(
    client: &mut Client,
    target: u32,
    first: u32,
    number: i32,
    buffers: In<u32>,
    range: &dyn Fn(usize) -> Option<(isize, isize)>,
) -> Result {
    super::each(count(number)?, |index| {
        let buffer = buffers.get(index).unwrap_or(0);
        let binding = first.saturating_add(index as u32);
        client.bind_indexed_buffer(target, binding, buffer, range(index))
    })
}

pub fn add(table: &mut Table) {
    table.glBindBuffer(|c, target, name| c.bind_buffer(target, name));
    table.glBindBufferBase(|c, target, index, name| c.bind_buffer_range(target, index, name, None));
    table.glBindBufferRange(|c, target, index, name, offset, size| {
        c.bind_buffer_range(target, index, name, Some((offset, size)))
    });
    table.glBindBuffersBase(|c, target, first, number, buffers| {
        bind_several(c, target, first, number, buffers, &|_| None)
    });
    table.glBindBuffersRange(|c, target, first, number, buffers, offsets, sizes| {
        let range = |index| {
            buffers
                .get(index)
                .and_then(|_| offsets.get(index).zip(sizes.get(index)))
        };
        bind_several(c, target, first, number, buffers, &range)
    });
    add_contents(table);
    add_mapping(table);
    add_feedback(table);
}

fn add_contents(table: &mut Table) {
    table.glBufferData(|c, target, size, data, usage| {
        c.buffer_data(Bound(target), size, &data, usage)
    });
    table.glNamedBufferData(|c, name, size, data, usage| {
        c.buffer_data(Named(name), size, &data, usage)
    });
    table.glBufferStorage(|c, target, size, data, flags| {
        c.buffer_storage(Bound(target), size, &data, flags)
    });
    table.glNamedBufferStorage(|c, name, size, data, flags| {
        c.buffer_storage(Named(name), size, &data, flags)
    });
    table.glBufferSubData(|c, target, offset, size, data| {
        c.buffer_sub_data(Bound(target), offset, size, &data)
    });
    table.glNamedBufferSubData(|c, name, offset, size, data| {
        c.buffer_sub_data(Named(name), offset, size, &data)
    });
    table.glGetBufferSubData(|c, target, offset, size, data| {
        c.get_buffer_sub_data(Bound(target), offset, size, &mut data.unbounded())
    });
    table.glGetNamedBufferSubData(|c, name, offset, size, data| {
        c.get_buffer_sub_data(Named(name), offset, size, &mut data.unbounded())
    });
    table.glCopyBufferSubData(|c, from, to, read, written, size| {
        c.copy_buffer_sub_data((Bound(from), read), (Bound(to), written), size)
    });
    table.glCopyNamedBufferSubData(|c, from, to, read, written, size| {
        c.copy_buffer_sub_data((Named(from), read), (Named(to), written), size)
    });
    table.glClearBufferData(|c, target, internal, format, ty, data| {
        c.clear_buffer_data(Bound(target), internal, None, (format, ty), &data)
    });
    table.glClearNamedBufferData(|c, name, internal, format, ty, data| {
        c.clear_buffer_data(Named(name), internal, None, (format, ty), &data)
    });
    table.glClearBufferSubData(|c, target, internal, offset, size, format, ty, data| {
        c.clear_buffer_data(
            Bound(target),
            internal,
            Some((offset, size)),
            (format, ty),
            &data,
        )
    });
    table.glClearNamedBufferSubData(|c, name, internal, offset, size, format, ty, data| {
        c.clear_buffer_data(
            Named(name),
            internal,
            Some((offset, size)),
            (format, ty),
            &data,
        )
    });
    table.glGetBufferParameteriv(parameter::<BOUND, _>);
    table.glGetNamedBufferParameteriv(parameter::<NAMED, _>);
    table.glGetBufferParameteri64v(parameter::<BOUND, _>);
    table.glGetNamedBufferParameteri64v(parameter::<NAMED, _>);
    table.glInvalidateBufferData(|c, name| c.invalidate_buffer(name, None));
    table.glInvalidateBufferSubData(|c, name, offset, size| {
        c.invalidate_buffer(name, Some((offset, size)))
    });
}

fn add_mapping(table: &mut Table) {
    table.glMapBuffer(map::<BOUND>);
    table.glMapNamedBuffer(map::<NAMED>);
    table.glMapBufferRange(map_range::<BOUND>);
    table.glMapNamedBufferRange(map_range::<NAMED>);
    table.glGetBufferPointerv(pointer::<BOUND>);
    table.glGetNamedBufferPointerv(pointer::<NAMED>);
    table.glFlushMappedBufferRange(|c, target, offset, size| {
        c.flush_mapped_buffer_range(Bound(target), offset, size)
    });
    table.glFlushMappedNamedBufferRange(|c, name, offset, size| {
        c.flush_mapped_buffer_range(Named(name), offset, size)
    });
    table.glUnmapBuffer(|c, target| c.unmap_buffer(Bound(target)).map(|()| true));
    table.glUnmapNamedBuffer(|c, name| c.unmap_buffer(Named(name)).map(|()| true));
}

fn add_feedback(table: &mut Table) {
    table.glBindTransformFeedback(|c, target, name| {
        one_of("a target", target, &[TRANSFORM_FEEDBACK])?;
        c.bind_transform_feedback(name)
    });
    table.glBeginTransformFeedback(|c, mode| c.begin_transform_feedback(mode));
    table.glPauseTransformFeedback(|c| c.pause_transform_feedback(true));
    table.glResumeTransformFeedback(|c| c.pause_transform_feedback(false));
    table.glGetTransformFeedbackiv(|c, feedback, name, value| {
        answer(value, c.feedback_parameter(feedback, name, None)?)
    });
    table.glGetTransformFeedbacki_v(|c, feedback, name, index, value| {
        answer(value, c.feedback_parameter(feedback, name, Some(index))?)
    });
    table.glGetTransformFeedbacki64_v(|c, feedback, name, index, value| {
        answer(value, c.feedback_parameter(feedback, name, Some(index))?)
    });
    table.glBindBufferOffsetEXT(|c, target, index, name, offset| {
        one_of("a target", target, &[TRANSFORM_FEEDBACK_BUFFER])?;
        // A range ends where its buffer does.
        c.bind_buffer_range(target, index, name, Some((offset, isize::MAX & !3)))
    });
    table.glEndTransformFeedback(|c| c.end_transform_feedback());
    table.glTransformFeedbackBufferBase(|c, feedback, index, buffer| {
        c.feedback_buffer(feedback, index, buffer, None)
    });
    table.glTransformFeedbackBufferRange(|c, feedback, index, buffer, offset, size| {
        c.feedback_buffer(feedback, index, buffer, Some((offset, size)))
    });
}
