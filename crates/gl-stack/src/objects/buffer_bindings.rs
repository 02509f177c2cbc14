//! The binding points of buffers.

use std::collections::BTreeMap;

use super::{Buffer, Handle, Object, Source, unbind};
use crate::error::{bad_enum, below, ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::{Api, Context, Result, limits};

const TARGETS: [u32; 14] = [
    ARRAY_BUFFER,
    ELEMENT_ARRAY_BUFFER,
    COPY_READ_BUFFER,
    COPY_WRITE_BUFFER,
    PIXEL_PACK_BUFFER,
    PIXEL_UNPACK_BUFFER,
    TEXTURE_BUFFER,
    DRAW_INDIRECT_BUFFER,
    DISPATCH_INDIRECT_BUFFER,
    QUERY_BUFFER,
    UNIFORM_BUFFER,
    SHADER_STORAGE_BUFFER,
    ATOMIC_COUNTER_BUFFER,
    TRANSFORM_FEEDBACK_BUFFER,
];

/// Part of a buffer, at an indexed binding point or in a buffer texture.
#[derive(Clone)]
pub(crate) struct BoundRange {
    pub buffer: Handle<Buffer>,
    pub offset: usize,
    /// `None` follows the buffer's size.
    pub size: Option<usize>,
}

#[derive(Default)]
pub(crate) struct BufferBindings {
    bound: BTreeMap<u32, Handle<Buffer>>,
    /// By target and index. Transform feedback keeps its own.
    indexed: BTreeMap<(u32, u32), BoundRange>,
}

impl BufferBindings {
    /// Exchanges the buffer of a target that has no indices and is not a vertex array's.
    pub fn replace(
        &mut self,
        target: u32,
        buffer: Option<Handle<Buffer>>,
    ) -> Option<Handle<Buffer>> {
        match buffer {
            Some(buffer) => self.bound.insert(target, buffer),
            None => self.bound.remove(&target),
        }
    }
}

/// The number of an indexed target's binding points, and the alignment of their offsets.
fn indexed_limits(target: u32) -> Result<(u32, u32)> {
    let alignment = limits::BUFFER_OFFSET_ALIGNMENT;
    Ok(match target {
        UNIFORM_BUFFER => (limits::MAX_UNIFORM_BUFFER_BINDINGS, alignment),
        SHADER_STORAGE_BUFFER => (limits::MAX_SHADER_STORAGE_BUFFER_BINDINGS, alignment),
        ATOMIC_COUNTER_BUFFER => (limits::MAX_ATOMIC_COUNTER_BINDINGS, 4),
        TRANSFORM_FEEDBACK_BUFFER => (limits::MAX_TRANSFORM_FEEDBACK_BUFFERS, 4),
        _ => return Err(bad_enum("an indexed buffer target", target)),
    })
}

/// Checks the offset and size of a range that is to be bound.
pub(crate) fn checked_range(
    range: Option<(isize, isize)>,
    alignment: u32,
) -> Result<(usize, Option<usize>)> {
    let Some((offset, size)) = range else {
        return Ok((0, None));
    };
    let offset = not_negative("offset", offset)?;
    ensure!(size > 0, INVALID_VALUE, "the size is not positive");
    let aligned = offset.is_multiple_of(alignment as usize);
    ensure!(
        aligned,
        INVALID_VALUE,
        "the offset {offset} is not a multiple of {alignment}"
    );
    Ok((offset, Some(size as usize)))
}

impl Context {
    pub(crate) fn bound_buffer(&self, target: u32) -> Option<Handle<Buffer>> {
        match target {
            ELEMENT_ARRAY_BUFFER => self.arrays.bound.lock().elements.clone(),
            _ => self.buffers.bound.get(&target).cloned(),
        }
    }

    pub(crate) fn bound_range(&self, target: u32, index: u32) -> Result<Option<BoundRange>> {
        let slot = below("binding", index, indexed_limits(target)?.0)?;
        Ok(match target {
            TRANSFORM_FEEDBACK_BUFFER => self.feedback.bound.lock().buffers[slot].clone(),
            _ => self.buffers.indexed.get(&(target, index)).cloned(),
        })
    }

    pub(crate) fn buffer(&self, buffer: Object) -> Result<Handle<Buffer>> {
        match buffer {
            Object::Named(name) => self.shared.buffers.get("buffer", name),
            Object::Bound(target) => {
                (self.bound_buffer(one_of("a buffer target", target, &TARGETS)?)).ok_or_else(|| {
                    error!(INVALID_OPERATION, "nothing is bound to {}", name_of(target))
                })
            }
        }
    }

    pub(crate) fn buffer_for_binding(&self, name: u32) -> Result<Option<Handle<Buffer>>> {
        self.shared
            .buffers
            .for_binding(name, self.api == Api::Core, Buffer::default)
    }

    pub(super) fn unbind_buffer(&mut self, name: u32) {
        let Some(buffer) = self.shared.buffers.find(name) else {
            return;
        };
        self.end_mapping(&mut buffer.lock());
        self.buffers.bound.retain(|_, bound| *bound != buffer);
        self.buffers
            .indexed
            .retain(|_, bound| bound.buffer != buffer);
        for range in &mut self.feedback.bound.lock().buffers {
            range.take_if(|range| range.buffer == buffer);
        }
        let mut array = self.arrays.bound.lock();
        unbind(&mut array.elements, Some(&buffer));
        for binding in &mut array.bindings {
            binding
                .source
                .take_if(|source| matches!(source, Source::Buffer(b) if *b == buffer));
        }
    }

    /// `glBindBuffer`.
    pub fn bind_buffer(&mut self, target: u32, name: u32) -> Result {
        one_of("a buffer target", target, &TARGETS)?;
        match (target, self.buffer_for_binding(name)?) {
            (ELEMENT_ARRAY_BUFFER, buffer) => self.arrays.bound.lock().elements = buffer,
            (_, buffer) => drop(self.buffers.replace(target, buffer)),
        }
        Ok(())
    }

    /// The range that is to be bound to an indexed binding point.
    pub(super) fn range_for_binding(
        &self,
        target: u32,
        index: u32,
        name: u32,
        range: Option<(isize, isize)>,
    ) -> Result<Option<BoundRange>> {
        let (bindings, alignment) = indexed_limits(target)?;
        below("binding", index, bindings)?;
        let (offset, size) = checked_range(range.filter(|_| name != 0), alignment)?;
        let whole_words = target != TRANSFORM_FEEDBACK_BUFFER || size.unwrap_or(0) % 4 == 0;
        ensure!(
            whole_words,
            INVALID_VALUE,
            "the size is not a multiple of 4"
        );
        let buffer = self.buffer_for_binding(name)?;
        Ok(buffer.map(|buffer| BoundRange {
            buffer,
            offset,
            size,
        }))
    }

    /// Binds a range, or without one a whole buffer, as `glBindBuffersRange` does for each.
    pub fn bind_indexed_buffer(
        &mut self,
        target: u32,
        index: u32,
        name: u32,
        range: Option<(isize, isize)>,
    ) -> Result {
        match (target, self.range_for_binding(target, index, name, range)?) {
            (TRANSFORM_FEEDBACK_BUFFER, range) => self.feedback.bound.lock().bind(index, range)?,
            (_, Some(range)) => drop(self.buffers.indexed.insert((target, index), range)),
            (_, None) => drop(self.buffers.indexed.remove(&(target, index))),
        }
        Ok(())
    }

    /// `glBindBufferRange` with an offset and a size, or `glBindBufferBase` without.
    pub fn bind_buffer_range(
        &mut self,
        target: u32,
        index: u32,
        name: u32,
        range: Option<(isize, isize)>,
    ) -> Result {
        self.bind_indexed_buffer(target, index, name, range)?;
        self.bind_buffer(target, name)
    }
}
