//! Moves boxes of texels.

use super::buffer::write_buffer;
use crate::error::ensure;
use crate::texels::{codec, for_each_row};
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

pub(crate) fn write_image(device: &Device, transfer: &Transfer, given: &[u8]) -> Result {
    if let Some(span) = transfer.span() {
        return write_image(device, &transfer.staged(), &device.peek(span)?);
    }
    transfer.check(given.len())?;
    let (rows, stored) = (transfer.rows, device.shape(transfer.image)?.format.linear());
    for_each_row(device, transfer.image, transfer.region, |row, y, z| {
        codec::convert(rows.format, &given[rows.at(y, z)], stored, row)
    })
}

pub(crate) fn read_image(device: &Device, transfer: &Transfer, read: &mut [u8]) -> Result {
    if let Some(span) = transfer.span() {
        let mut bytes = device.peek(span)?;
        read_image(device, &transfer.staged(), &mut bytes)?;
        return write_buffer(device, span, &bytes);
    }
    transfer.check(read.len())?;
    let (rows, stored) = (transfer.rows, device.shape(transfer.image)?.format.linear());
    for_each_row(device, transfer.image, transfer.region, |row, y, z| {
        codec::convert(stored, row, rows.format, &mut read[rows.at(y, z)])
    })
}

pub(crate) fn copy_image(device: &Device, copy: &CopyImage) -> Result {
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
    let mut bytes = memory::zeroed(copy.region.count() * to.texel_bytes())?;
    read_image(device, &transfer(copy.from, copy.region, taken), &mut bytes)?;
    let written = Region {
        offset: copy.offset,
        ..copy.region
    };
    write_image(device, &transfer(copy.to, written, stored), &bytes)
}

pub(crate) fn clear(device: &Device, clear: &Clear) -> Result {
    let shape = device.shape(clear.image)?;
    let count = clear.region.size[0].min(shape.size[0]) as usize * shape.samples as usize;
    let repeated = |bits: u128| bits.to_le_bytes()[..shape.format.bytes.into()].repeat(count);
    let [value, mask] = [clear.value, clear.mask].map(u128::from_le_bytes);
    let values = repeated(value & mask);
    let masks = (!clear.is_total(shape.format)).then(|| repeated(mask));
    for_each_row(
        device,
        clear.image,
        clear.region,
        |row, _, _| match &masks {
            None => row.copy_from_slice(&values),
            Some(masks) => (row.iter_mut().zip(values.iter().zip(masks)))
                .for_each(|(old, (new, mask))| *old = *old & !mask | new),
        },
    )
}
