//! Buffer objects: their contents and mappings.

use std::ops::Range;

use sim_device::{Command, Mapping};

use super::Object;
use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::{Context, Pointer, PointerMut, Result};

const READ_WRITE_BITS: u32 = MAP_READ_BIT | MAP_WRITE_BIT;
const MAPPING_FLAGS: u32 = READ_WRITE_BITS | MAP_PERSISTENT_BIT | MAP_COHERENT_BIT;

#[derive(Default)]
pub(crate) struct Buffer {
    /// New data replaces the store; writes go into it, so that a mapping never moves.
    pub store: sim_device::Buffer,
    usage: Option<u32>,
    /// The flags of immutable storage.
    storage_flags: Option<u32>,
    mapping: Option<(Range<usize>, u32)>,
}

impl Buffer {
    pub fn size(&self) -> usize {
        self.store.all().size
    }

    fn flags(&self) -> u32 {
        self.storage_flags
            .unwrap_or(READ_WRITE_BITS | DYNAMIC_STORAGE_BIT)
    }

    fn range(&self, offset: isize, size: isize) -> Result<Range<usize>> {
        let (offset, size) = (not_negative("offset", offset)?, not_negative("size", size)?);
        let length = self.size();
        let fits = offset + size <= length;
        ensure!(
            fits,
            INVALID_VALUE,
            "{size} bytes at {offset} do not fit in a buffer of {length}"
        );
        Ok(offset..offset + size)
    }

    /// The store, for GL itself to use, which a mapping forbids unless it is persistent.
    pub fn unmapped(&self) -> Result<sim_device::Buffer> {
        let blocks = |(_, access): &(_, u32)| access & MAP_PERSISTENT_BIT == 0;
        ensure!(
            !self.mapping.as_ref().is_some_and(blocks),
            INVALID_OPERATION,
            "a buffer is mapped"
        );
        Ok(self.store.clone())
    }

    /// Likewise for some of its bytes, which only a mapping of any of them forbids.
    fn unmapped_in(&self, range: &Range<usize>) -> Result<sim_device::Buffer> {
        let is_apart =
            |(own, _): &(Range<usize>, u32)| own.end <= range.start || range.end <= own.start;
        match self.mapping.as_ref().is_some_and(is_apart) {
            true => Ok(self.store.clone()),
            false => self.unmapped(),
        }
    }

    /// The store, for a command that takes `size` bytes at `offset`.
    pub fn holding(&self, offset: usize, size: usize) -> Result<sim_device::Buffer> {
        let length = self.size();
        ensure!(
            offset.saturating_add(size) <= length,
            INVALID_OPERATION,
            "{size} bytes at {offset} do not fit in the bound buffer of {length}"
        );
        self.unmapped()
    }

    fn mapped_address(&self) -> *mut u8 {
        let base = self
            .store
            .memory()
            .all()
            .words()
            .as_ptr()
            .cast::<u8>()
            .cast_mut();
        let mapping = self.mapping.as_ref();
        mapping.map_or(std::ptr::null_mut(), |(range, _)| {
            base.wrapping_add(range.start)
        })
    }
}

impl Context {
    fn allocate(&self, buffer: &mut Buffer, name: u32, size: isize, data: &dyn Pointer) -> Result {
        ensure!(
            buffer.storage_flags.is_none(),
            INVALID_OPERATION,
            "the buffer is immutable"
        );
        let size = not_negative("size", size)?;
        let store = self
            .device()
            .create_buffer(size, &format!("buffer {name}"))?;
        self.write_buffer(&store, 0, data.bytes(size).unwrap_or_default())?;
        (buffer.store, buffer.mapping) = (store, None);
        Ok(())
    }

    fn write_buffer(&self, store: &sim_device::Buffer, offset: usize, bytes: &[u8]) -> Result {
        if !bytes.is_empty() {
            let to = store.span(offset, bytes.len());
            self.queue.write(&Command::WriteBuffer(to), bytes)?;
        }
        Ok(())
    }

    /// Ends a buffer's mapping, and says whether it had one.
    pub(super) fn end_mapping(&self, buffer: &mut Buffer) -> bool {
        let unmap = Command::Unmap(buffer.store.all().buffer);
        buffer.mapping.take().is_some() && self.submit(unmap).is_ok()
    }

    /// Writes a result of GL's own, such as a query's, which immutable storage allows.
    pub fn store_in_buffer(&mut self, buffer: Object, offset: isize, bytes: &[u8]) -> Result {
        let offset = not_negative("offset", offset)?;
        let store = self.buffer(buffer)?.lock().holding(offset, bytes.len())?;
        self.write_buffer(&store, offset, bytes)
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
        let (number, mut buffer) = (buffer.name(), buffer.lock());
        self.allocate(&mut buffer, number, size, data)?;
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
        let (number, mut buffer) = (buffer.name(), buffer.lock());
        self.allocate(&mut buffer, number, size, data)?;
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
        let bytes = data.bytes(range.len()).unwrap_or_default();
        self.write_buffer(&buffer.unmapped_in(&range)?, range.start, bytes)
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
        let bytes = data.bytes_mut(range.len()).unwrap_or_default();
        let from = buffer.unmapped()?.span(range.start, bytes.len());
        Ok(self.queue.read(&Command::ReadBuffer(from), bytes)?)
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
        let source = source.lock().unmapped()?;
        let target = target.lock().unmapped()?;
        self.submit(Command::CopyBuffer {
            from: source.span(read.start, read.len()),
            to: target.span(written.start, written.len()),
        })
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
        let (offset, size) = range.unwrap_or((0, buffer.size() as isize));
        let range = buffer.range(offset, size)?;
        let aligned = range.start % texel.len() == 0 && range.len() % texel.len() == 0;
        ensure!(
            aligned,
            INVALID_VALUE,
            "the range does not hold whole texels"
        );
        self.submit(Command::FillBuffer {
            to: buffer.unmapped_in(&range)?.span(range.start, range.len()),
            pattern: texel,
        })
    }

    /// `glInvalidateBufferSubData` with an offset and a size, or `glInvalidateBufferData` without.
    /// Keeping the contents is one way to leave them undefined.
    pub fn invalidate_buffer(&self, name: u32, range: Option<(isize, isize)>) -> Result {
        let buffer = self.shared.buffers.find(name);
        let buffer = buffer.ok_or_else(|| error!(INVALID_VALUE, "{name} is not a buffer"))?;
        let buffer = buffer.lock();
        let (offset, size) = range.unwrap_or((0, buffer.size() as isize));
        buffer.unmapped_in(&buffer.range(offset, size)?).map(drop)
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
        self.submit(Command::Map(Mapping {
            span: buffer.store.span(range.start, range.len()),
            reads: access & MAP_READ_BIT != 0,
            writes: access & MAP_WRITE_BIT != 0,
            discards: access & (MAP_INVALIDATE_RANGE_BIT | MAP_INVALIDATE_BUFFER_BIT) != 0,
        }))?;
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
        ensure!(
            self.end_mapping(&mut self.buffer(buffer)?.lock()),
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
            BUFFER_SIZE => buffer.size() as i64,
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
