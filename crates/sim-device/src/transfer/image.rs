//! Moves boxes of texels.

use super::buffer::write_buffer;
use crate::error::ensure;
use crate::texels::codec::Converter;
use crate::texels::vectors;
use crate::texels::{for_each_row, share_rows};
use crate::threads::Workers;
use crate::{Clear, CopyImage, Device, Region, Result, Rows, Transfer, memory};

impl Transfer {
    /// The same for a copy of just the bytes of [`Self::span`].
    fn staged(&self) -> Self {
        Self {
            buffer: None,
            rows: Rows {
                start: 0,
                ..self.rows
            },
            ..*self
        }
    }

    fn check(&self, length: usize) -> Result {
        let end = self.extent().end;
        ensure!(
            end <= length,
            Invalid,
            "the picture needs {end} bytes, and has {length}"
        );
        Ok(())
    }
}

pub(crate) fn write_image(
    device: &Device,
    transfer: &Transfer,
    given: &[u8],
    workers: &mut Workers,
) -> Result {
    if let Some(span) = transfer.span() {
        return write_image(device, &transfer.staged(), &device.peek(span)?, workers);
    }
    transfer.check(given.len())?;
    let (rows, stored) = (transfer.rows, device.shape(transfer.image)?.format.linear());
    let converter = Converter::new(rows.format, stored);
    let sources = (transfer.region.rows()).map(|(y, z)| &given[rows.at(y, z)]);
    let (target, items) = (
        (transfer.image, transfer.region),
        (sources, converter.cycles()),
    );
    share_rows((device, workers), target, items, |row, source| {
        converter.convert(source, row)
    })
}

pub(crate) fn read_image(
    device: &Device,
    transfer: &Transfer,
    read: &mut [u8],
    workers: &mut Workers,
) -> Result {
    if let Some(span) = transfer.span() {
        let mut bytes = device.peek(span)?;
        read_image(device, &transfer.staged(), &mut bytes, workers)?;
        return write_buffer(device, span, &bytes);
    }
    transfer.check(read.len())?;
    let (rows, stored) = (transfer.rows, device.shape(transfer.image)?.format.linear());
    let (converter, [_, height, depth]) =
        (Converter::new(stored, rows.format), transfer.region.size);
    // The client's rows may overlap, and then the last one wins.
    if depth != 1 || height == 0 || !(1..=rows.row_stride).contains(&rows.length) {
        return for_each_row(device, transfer.image, transfer.region, |row, y, z| {
            converter.convert(row, &mut read[rows.at(y, z)])
        });
    }
    let targets = read[transfer.extent()].chunks_mut(rows.row_stride);
    let (source, items) = (
        (transfer.image, transfer.region),
        (targets, converter.cycles()),
    );
    share_rows((device, workers), source, items, |row, target| {
        converter.convert(row, &mut target[..rows.length])
    })
}

pub(crate) fn copy_image(device: &Device, copy: &CopyImage, workers: &mut Workers) -> Result {
    let (from, to) = (device.shape(copy.from)?, device.shape(copy.to)?);
    let is_alike = copy.converts || from.format.bytes == to.format.bytes;
    ensure!(
        is_alike && from.samples == to.samples && from.contains(copy.region),
        Invalid,
        "{:?} of {from:?} cannot be copied to {to:?}",
        copy.region
    );
    let transfer = |image, region: Region, format| Transfer {
        image,
        region,
        buffer: None,
        rows: Rows::tight(format, region.size, from.samples),
    };
    let stored = to.format.linear();
    let taken = if copy.converts {
        stored
    } else {
        from.format.linear()
    };
    let written = Region {
        offset: copy.offset,
        ..copy.region
    };
    if copy.from != copy.to && taken == from.format.linear() {
        let source = device.image(copy.from)?;
        let rows = Rows::tight(from.format, from.size, from.samples);
        let [x, y, z] = copy.region.offset.map(|at| at as usize);
        let starts = (copy.region.rows())
            .map(|(up, deep)| rows.at(y + up, z + deep).start + x * from.texel_bytes());
        return share_rows(
            (device, workers),
            (copy.to, written),
            (starts, 1),
            |row, start| source.buffer().all().read(start, row),
        );
    }
    let mut bytes = memory::zeroed(copy.region.count() * to.texel_bytes())?;
    read_image(
        device,
        &transfer(copy.from, copy.region, taken),
        &mut bytes,
        workers,
    )?;
    write_image(device, &transfer(copy.to, written, stored), &bytes, workers)
}

pub(crate) fn clear(device: &Device, clear: &Clear, workers: &mut Workers) -> Result {
    let shape = device.shape(clear.image)?;
    let count = clear.region.size[0].min(shape.size[0]) as usize * shape.samples as usize;
    let repeated = |bits: u128| bits.to_le_bytes()[..shape.format.bytes.into()].repeat(count);
    let [value, mask] = [clear.value, clear.mask].map(u128::from_le_bytes);
    let values = repeated(value & mask);
    let masks = (!clear.is_total(shape.format)).then(|| repeated(mask));
    let (target, items) = ((clear.image, clear.region), (std::iter::repeat(()), 1));
    share_rows((device, workers), target, items, |row, ()| match &masks {
        None => row.copy_from_slice(&values),
        Some(masks) => merge(row, &values, masks),
    })
}

/// Replaces the bits of `masks`.
pub(super) fn merge(old: &mut [u8], new: &[u8], masks: &[u8]) {
    /// The hardware's own prefetching stops at the end of each page.
    const LOOKAHEAD: usize = 4096;
    let length = old.len().min(new.len()).min(masks.len());
    let ((lines, rest), whole) = (old[..length].as_chunks_mut::<64>(), length / 64 * 64);
    for (old, (&new, &mask)) in rest
        .iter_mut()
        .zip(new[whole..].iter().zip(&masks[whole..]))
    {
        *old = *old & !mask | new & mask;
    }
    let given = new
        .as_chunks::<64>()
        .0
        .iter()
        .zip(masks.as_chunks::<64>().0);
    sim_runtime::with_isa!(
        |isa| for (line, (new, masks)) in lines.iter_mut().zip(given) {
            sim_runtime::prefetch(line.as_ptr().wrapping_add(LOOKAHEAD));
            for half in 0..2 {
                let (old, mask) = (
                    vectors::vector(isa, line, half),
                    vectors::vector(isa, masks, half),
                );
                let words = old ^ (old ^ vectors::vector(isa, new, half)) & mask;
                vectors::store([words; 4], 4, &mut line[32 * half..]);
            }
        }
    )
}
