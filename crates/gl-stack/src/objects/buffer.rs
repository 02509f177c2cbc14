//! Buffer objects and their binding points.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use sim_runtime::BufferRange;

use super::{Handle, Object, Source, unbind};
use crate::error::{bad_enum, below, ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::{Api, Context, Pointer, PointerMut, Result, limits, memory};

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
const READ_WRITE_BITS: u32 = MAP_READ_BIT | MAP_WRITE_BIT;
const MAPPING_FLAGS: u32 = READ_WRITE_BITS | MAP_PERSISTENT_BIT | MAP_COHERENT_BIT;

#[derive(Default)]
pub(crate) struct Buffer {
    /// New data replaces the store; writes go into it, so that a mapping never moves.
    pub store: Arc<sim_runtime::Buffer>,
    usage: Option<u32>,
    /// The flags of immutable storage.
    storage_flags: Option<u32>,
    mapping: Option<(Range<usize>, u32)>,
}

impl Buffer {
    fn flags(&self) -> u32 {
        self.storage_flags
            .unwrap_or(READ_WRITE_BITS | DYNAMIC_STORAGE_BIT)
    }

    fn range(&self, offset: isize, size: isize) -> Result<Range<usize>> {
        let (offset, size) = (not_negative("offset", offset)?, not_negative("size", size)?);
        let length = self.store.len();
        let fits = offset + size <= length;
        ensure!(
            fits,
            INVALID_VALUE,
            "{size} bytes at {offset} do not fit in a buffer of {length}"
        );
        Ok(offset..offset + size)
    }

    /// The store, for GL itself to use, which a mapping forbids unless it is persistent.
    pub fn unmapped(&self) -> Result<Arc<sim_runtime::Buffer>> {
        let blocks = |(_, access): &(_, u32)| access & MAP_PERSISTENT_BIT == 0;
        ensure!(
            !self.mapping.as_ref().is_some_and(blocks),
            INVALID_OPERATION,
            "a buffer is mapped"
        );
        Ok(self.store.clone())
    }

    /// Likewise, for a command that takes `size` bytes at `offset`.
    pub fn holding(&self, offset: usize, size: usize) -> Result<Arc<sim_runtime::Buffer>> {
        let length = self.store.len();
        ensure!(
            offset.saturating_add(size) <= length,
            INVALID_OPERATION,
            "{size} bytes at {offset} do not fit in the bound buffer of {length}"
        );
        self.unmapped()
    }

    pub fn read(&self, offset: usize, size: usize) -> Result<Vec<u8>> {
        let store = self.holding(offset, size)?;
        let mut bytes = memory::zeroed(size)?;
        store.all().read(offset, &mut bytes);
        Ok(bytes)
    }

    fn allocate(&mut self, size: isize, data: &dyn Pointer) -> Result {
        ensure!(
            self.storage_flags.is_none(),
            INVALID_OPERATION,
            "the buffer is immutable"
        );
        let (size, limit) = (not_negative("size", size)?, limits::MAX_ALLOCATION);
        ensure!(
            size as u64 <= limit,
            OUT_OF_MEMORY,
            "{size} bytes are past a buffer's limit of {limit}"
        );
        let mut store = sim_runtime::Buffer::zeroed(size)?;
        let bytes = data.bytes(size).unwrap_or_default();
        store.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
        (self.store, self.mapping) = (Arc::new(store), None);
        Ok(())
    }

    fn mapped_address(&self) -> *mut u8 {
        let base = self.store.all().words().as_ptr().cast::<u8>().cast_mut();
        let mapping = self.mapping.as_ref();
        mapping.map_or(std::ptr::null_mut(), |(range, _)| {
            base.wrapping_add(range.start)
        })
    }
}

/// Part of a buffer, at an indexed binding point or in a buffer texture.
#[derive(Clone)]
pub(crate) struct BoundRange {
    pub buffer: Handle<Buffer>,
    pub offset: usize,
    /// `None` follows the buffer's size.
    pub size: Option<usize>,
}

impl BoundRange {
    pub fn hold(&self) -> Result<HeldRange> {
        let store = self.buffer.lock().unmapped()?;
        let rest = store.len().saturating_sub(self.offset);
        Ok(HeldRange {
            store,
            offset: self.offset,
            size: self.size.unwrap_or(rest).min(rest),
        })
    }
}

/// The bytes that a [`BoundRange`] has during one command.
pub(crate) struct HeldRange {
    pub store: Arc<sim_runtime::Buffer>,
    pub offset: usize,
    pub size: usize,
}

impl HeldRange {
    pub fn words(&self) -> BufferRange<'_> {
        self.store.range(self.offset, self.size)
    }
}

#[derive(Default)]
pub(crate) struct BufferBindings {
    bound: BTreeMap<u32, Handle<Buffer>>,
    /// By target and index. Transform feedback keeps its own.
    indexed: BTreeMap<(u32, u32), BoundRange>,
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
        buffer.lock().mapping = None;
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
            (_, Some(buffer)) => drop(self.buffers.bound.insert(target, buffer)),
            (_, None) => drop(self.buffers.bound.remove(&target)),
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

    /// Writes a result of GL's own, such as a query's, which immutable storage allows.
    pub fn store_in_buffer(&mut self, buffer: Object, offset: isize, bytes: &[u8]) -> Result {
        let offset = not_negative("offset", offset)?;
        let store = self.buffer(buffer)?.lock().holding(offset, bytes.len())?;
        store.all().write(offset, bytes);
        Ok(())
    }

    /// `glBufferData`. Without data the buffer holds zeros.
    pub fn buffer_data(
        &mut self,
        buffer: Object,
        size: isize,
        data: &dyn Pointer,
        usage: u32,
    ) -> Result {
        if !(STREAM_DRAW..=DYNAMIC_COPY).contains(&usage) || usage % 4 == 3 {
            return Err(bad_enum("a buffer usage", usage));
        }
        let buffer = self.buffer(buffer)?;
        let mut buffer = buffer.lock();
        buffer.allocate(size, data)?;
        buffer.usage = Some(usage);
        Ok(())
    }

    /// `glBufferStorage`.
    pub fn buffer_storage(
        &mut self,
        buffer: Object,
        size: isize,
        data: &dyn Pointer,
        flags: u32,
    ) -> Result {
        let needs = |flag: u32, others: u32| flags & flag == 0 || flags & others != 0;
        let valid = flags & !(MAPPING_FLAGS | DYNAMIC_STORAGE_BIT | CLIENT_STORAGE_BIT) == 0
            && needs(MAP_PERSISTENT_BIT, READ_WRITE_BITS)
            && needs(MAP_COHERENT_BIT, MAP_PERSISTENT_BIT);
        ensure!(
            valid,
            INVALID_VALUE,
            "{flags:#x} is not a valid set of storage flags"
        );
        ensure!(size > 0, INVALID_VALUE, "the size is not positive");
        let buffer = self.buffer(buffer)?;
        let mut buffer = buffer.lock();
        buffer.allocate(size, data)?;
        (buffer.storage_flags, buffer.usage) = (Some(flags), Some(DYNAMIC_DRAW));
        Ok(())
    }

    /// `glBufferSubData`.
    pub fn buffer_sub_data(
        &mut self,
        buffer: Object,
        offset: isize,
        size: isize,
        data: &dyn Pointer,
    ) -> Result {
        let buffer = self.buffer(buffer)?;
        let buffer = buffer.lock();
        let range = buffer.range(offset, size)?;
        ensure!(
            buffer.flags() & DYNAMIC_STORAGE_BIT != 0,
            INVALID_OPERATION,
            "the buffer is not dynamic"
        );
        buffer
            .unmapped()?
            .all()
            .write(range.start, data.bytes(range.len()).unwrap_or_default());
        Ok(())
    }

    /// `glGetBufferSubData`.
    pub fn get_buffer_sub_data(
        &self,
        buffer: Object,
        offset: isize,
        size: isize,
        data: &mut dyn PointerMut,
    ) -> Result {
        let buffer = self.buffer(buffer)?;
        let buffer = buffer.lock();
        let range = buffer.range(offset, size)?;
        buffer
            .unmapped()?
            .all()
            .read(range.start, data.bytes_mut(range.len()).unwrap_or_default());
        Ok(())
    }

    /// `glCopyBufferSubData`, with an offset into each buffer.
    pub fn copy_buffer_sub_data(
        &mut self,
        from: (Object, isize),
        to: (Object, isize),
        size: isize,
    ) -> Result {
        let (source, target) = (self.buffer(from.0)?, self.buffer(to.0)?);
        let read = source.lock().range(from.1, size)?;
        let written = target.lock().range(to.1, size)?;
        let apart = source != target || read.end <= written.start || written.end <= read.start;
        ensure!(apart, INVALID_VALUE, "the ranges overlap");
        let bytes = source.lock().read(read.start, read.len())?;
        target.lock().unmapped()?.all().write(written.start, &bytes);
        Ok(())
    }

    /// `glClearBufferSubData` with an offset and a size, or `glClearBufferData` without.
    pub fn clear_buffer_data(
        &mut self,
        buffer: Object,
        internal_format: u32,
        range: Option<(isize, isize)>,
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result {
        let texel = crate::pixels::buffer_texel(internal_format, layout, data)?;
        let buffer = self.buffer(buffer)?;
        let buffer = buffer.lock();
        let (offset, size) = range.unwrap_or((0, buffer.store.len() as isize));
        let range = buffer.range(offset, size)?;
        let aligned = range.start % texel.len() == 0 && range.len() % texel.len() == 0;
        ensure!(
            aligned,
            INVALID_VALUE,
            "the range does not hold whole texels"
        );
        let (store, run) = (buffer.unmapped()?, texel.repeat(256));
        for start in range.clone().step_by(run.len()) {
            store
                .all()
                .write(start, &run[..run.len().min(range.end - start)]);
        }
        Ok(())
    }

    /// `glMapBufferRange`. The address is good until the buffer is unmapped, resized or deleted.
    pub fn map_buffer_range(
        &mut self,
        buffer: Object,
        offset: isize,
        size: isize,
        access: u32,
    ) -> Result<*mut u8> {
        let buffer = self.buffer(buffer)?;
        let mut buffer = buffer.lock();
        let range = buffer.range(offset, size)?;
        ensure!(
            access <= 0xff,
            INVALID_VALUE,
            "{access:#x} has unknown access bits"
        );
        ensure!(size > 0, INVALID_OPERATION, "the range is empty");
        ensure!(
            buffer.mapping.is_none(),
            INVALID_OPERATION,
            "the buffer is mapped already"
        );
        let discards =
            MAP_INVALIDATE_RANGE_BIT | MAP_INVALIDATE_BUFFER_BIT | MAP_UNSYNCHRONIZED_BIT;
        let valid = access & READ_WRITE_BITS != 0
            && (access & MAP_READ_BIT == 0 || access & discards == 0)
            && (access & MAP_FLUSH_EXPLICIT_BIT == 0 || access & MAP_WRITE_BIT != 0)
            && access & MAPPING_FLAGS & !buffer.flags() == 0;
        ensure!(
            valid,
            INVALID_OPERATION,
            "the buffer cannot be mapped with the access {access:#x}"
        );
        buffer.mapping = Some((range, access));
        Ok(buffer.mapped_address())
    }

    /// `glGetBufferPointerv`.
    pub fn buffer_pointer(&self, buffer: Object) -> Result<*mut u8> {
        Ok(self.buffer(buffer)?.lock().mapped_address())
    }

    /// `glFlushMappedBufferRange`. A mapping is the store itself, so this only checks.
    pub fn flush_mapped_buffer_range(&self, buffer: Object, offset: isize, size: isize) -> Result {
        let end = not_negative("offset", offset)? + not_negative("size", size)?;
        let mapping = self.buffer(buffer)?.lock().mapping.clone();
        let (range, _) = (mapping.filter(|(_, access)| access & MAP_FLUSH_EXPLICIT_BIT != 0))
            .ok_or_else(|| {
                error!(
                    INVALID_OPERATION,
                    "the buffer is not mapped for explicit flushes"
                )
            })?;
        ensure!(
            end <= range.len(),
            INVALID_VALUE,
            "the range is outside the mapping"
        );
        Ok(())
    }

    /// `glUnmapBuffer`.
    pub fn unmap_buffer(&mut self, buffer: Object) -> Result {
        let mapping = self.buffer(buffer)?.lock().mapping.take();
        ensure!(
            mapping.is_some(),
            INVALID_OPERATION,
            "the buffer is not mapped"
        );
        Ok(())
    }

    /// `glGetBufferParameter*`.
    pub fn buffer_parameter(&self, buffer: Object, name: u32) -> Result<i64> {
        let buffer = self.buffer(buffer)?;
        let buffer = buffer.lock();
        let (range, access) = buffer.mapping.clone().unwrap_or_default();
        Ok(match name {
            BUFFER_SIZE => buffer.store.len() as i64,
            BUFFER_USAGE => buffer.usage.unwrap_or(STATIC_DRAW).into(),
            BUFFER_ACCESS if access & READ_WRITE_BITS == MAP_READ_BIT => READ_ONLY.into(),
            BUFFER_ACCESS if access & READ_WRITE_BITS == MAP_WRITE_BIT => WRITE_ONLY.into(),
            BUFFER_ACCESS => READ_WRITE.into(),
            BUFFER_ACCESS_FLAGS => access.into(),
            BUFFER_MAPPED => buffer.mapping.is_some().into(),
            BUFFER_MAP_OFFSET => range.start as i64,
            BUFFER_MAP_LENGTH => range.len() as i64,
            BUFFER_IMMUTABLE_STORAGE => buffer.storage_flags.is_some().into(),
            BUFFER_STORAGE_FLAGS => buffer.flags().into(),
            _ => return Err(bad_enum("a buffer parameter", name)),
        })
    }
}
