//! Moves the bytes of buffers.

use crate::error::ensure;
use crate::{Device, Result, Span};

fn check_length(span: Span, length: usize) -> Result {
    ensure!(
        span.size == length,
        Invalid,
        "there are {length} bytes for {span:?}"
    );
    Ok(())
}

pub(crate) fn write_buffer(device: &Device, to: Span, bytes: &[u8]) -> Result {
    check_length(to, bytes.len())?;
    device.holding(to)?.all().write(to.offset, bytes);
    Ok(())
}

pub(crate) fn read_buffer(device: &Device, from: Span, bytes: &mut [u8]) -> Result {
    check_length(from, bytes.len())?;
    device.holding(from)?.all().read(from.offset, bytes);
    Ok(())
}

pub(crate) fn copy_buffer(device: &Device, from: Span, to: Span) -> Result {
    if from.buffer == to.buffer || !(from.offset | to.offset | from.size).is_multiple_of(4) {
        return write_buffer(device, to, &device.peek(from)?);
    }
    check_length(to, from.size)?;
    let (source, target) = (device.holding(from)?, device.holding(to)?);
    (target.range(to.offset, to.size)).copy_from(source.range(from.offset, from.size));
    Ok(())
}

pub(crate) fn fill_buffer(device: &Device, to: Span, pattern: &[u8]) -> Result {
    let (memory, run) = (device.holding(to)?, pattern.repeat(256));
    for start in to.range().step_by(run.len().max(1)) {
        let length = run.len().min(to.range().end - start);
        memory.all().write(start, &run[..length]);
    }
    Ok(())
}
