//! Lends the memory of images as plain bytes.

use std::sync::Arc;

use sim_runtime::Image;
use smallvec::SmallVec;

use super::plane::Plane;
use crate::device::lock;
use crate::error::ensure;
use crate::threads::{HOST_CYCLE, Workers};
use crate::{Attachment, Device, ImageId, ImageShape, Layer, Region, Result, memory};

/// A copy of some bytes of an image that a draw or dispatch is using, in this queue or another.
///
/// Only the texels that change are written back, so that the shader's image stores are not lost.
struct WorkingCopy {
    image: Arc<Image>,
    start: usize,
    original: Vec<u8>,
    bytes: Vec<u8>,
}

impl WorkingCopy {
    fn new(image: &Arc<Image>, start: usize, length: usize) -> Result<Self> {
        let (mut original, mut bytes) = (memory::zeroed(length)?, memory::zeroed(length)?);
        image.buffer().all().read(start, &mut original);
        bytes.copy_from_slice(&original);
        Ok(Self {
            image: image.clone(),
            start,
            original,
            bytes,
        })
    }

    fn write_back(self) {
        let (memory, size) = (
            self.image.buffer().all(),
            usize::from(self.image.format().bytes),
        );
        let texels = self.original.chunks(size).zip(self.bytes.chunks(size));
        for (index, (old, new)) in texels.enumerate() {
            if old != new {
                memory.write(self.start + index * size, new);
            }
        }
    }
}

/// The first byte of a layer, and its length.
fn layer_bytes(shape: ImageShape, layer: Layer) -> Result<(usize, usize)> {
    let [width, height, depth] = shape.size;
    let (number, count, rows) = match layer {
        Layer::Plane(z) => (z, depth, height),
        Layer::Row(y) => (y, height, 1),
    };
    ensure!(number < count, Invalid, "the image has no layer {number}");
    let length = width as usize * rows as usize * shape.texel_bytes();
    Ok((number as usize * length, length))
}

/// Lends the pixels of distinct attachments to `work`, in the order given.
pub(crate) fn with_planes<R>(
    device: &Device,
    attachments: &[Attachment],
    work: impl FnOnce(&mut [Plane]) -> R,
) -> Result<R> {
    // Locking in the order of the ids keeps two queues from a deadlock.
    let mut ids = SmallVec::<[_; 4]>::new();
    for attachment in attachments {
        if let Err(index) = ids.binary_search(&attachment.image) {
            ids.insert(index, attachment.image);
        }
    }
    let mut cells = SmallVec::<[_; 4]>::new();
    for &id in &ids {
        cells.push(device.image_cell(id)?);
    }
    let (mut guards, mut copies) = (SmallVec::<[_; 4]>::new(), Vec::new());
    cells.iter().for_each(|(cell, _)| guards.push(lock(cell)));
    let mut planes = SmallVec::<[Plane; 3]>::new();
    attachments
        .iter()
        .for_each(|_| planes.push(Plane::default()));
    for ((&id, &(_, shape)), image) in ids.iter().zip(&cells).zip(&mut guards) {
        let mut parts = SmallVec::<[_; 2]>::new();
        for (index, attachment) in attachments.iter().enumerate() {
            if attachment.image == id {
                parts.push((layer_bytes(shape, attachment.layer)?, index));
                planes[index] = Plane {
                    bytes: &mut [],
                    format: shape.format,
                    samples: shape.samples as usize,
                    stride: shape.size[0] as usize * shape.texel_bytes(),
                };
            }
        }
        if Arc::strong_count(image) > 1 {
            for &((start, length), index) in &parts {
                copies.push((index, WorkingCopy::new(image, start, length)?));
            }
            continue;
        }
        parts.sort_unstable();
        let image = Arc::get_mut(image).expect("the image is locked");
        let (mut rest, mut end) = (image.bytes_mut(), 0);
        for &((start, length), index) in &parts {
            ensure!(start >= end, Invalid, "two attachments overlap");
            (planes[index].bytes, rest) = rest[start - end..].split_at_mut(length);
            end = start + length;
        }
    }
    for (index, copy) in &mut copies {
        planes[*index].bytes = &mut copy.bytes;
    }
    let result = work(&mut planes);
    drop(planes);
    copies.into_iter().for_each(|(_, copy)| copy.write_back());
    Ok(result)
}

/// Visits the bytes of each row of a box, with the row's y and z within the box.
pub(crate) fn for_each_row(
    device: &Device,
    image: ImageId,
    region: Region,
    mut visit: impl FnMut(&mut [u8], usize, usize),
) -> Result {
    let (cell, shape) = device.image_cell(image)?;
    ensure!(
        shape.contains(region),
        Invalid,
        "{region:?} does not fit in {:?}",
        shape.size
    );
    let (mut image, texel) = (lock(&cell), shape.texel_bytes());
    let [[width, height, _], [left, bottom, front]] =
        [shape.size, region.offset].map(|own| own.map(|n| n as usize));
    let length = region.size[0] as usize * texel;
    let (mut copy, mut original) = (Vec::new(), Vec::new());
    for (y, z) in region.rows() {
        let start = (((front + z) * height + bottom + y) * width + left) * texel;
        if let Some(image) = Arc::get_mut(&mut image) {
            visit(&mut image.bytes_mut()[start..][..length], y, z);
            continue;
        }
        // Another queue's draw may be storing to other texels.
        let memory = image.buffer().all();
        original.resize(length, 0);
        memory.read(start, &mut original);
        copy.clone_from(&original);
        visit(&mut copy, y, z);
        if copy != original {
            memory.write(start, &copy);
        }
    }
    Ok(())
}

/// Like [`for_each_row`] on several threads, with an item for each row. The host spends about
/// `cycles` on each sample.
pub(crate) fn share_rows<Item: Send>(
    (device, workers): (&Device, &mut Workers),
    (image, region): (ImageId, Region),
    (mut items, cycles): (impl Iterator<Item = Item>, u64),
    visit: impl Fn(&mut [u8], Item) + Sync,
) -> Result {
    let (cell, shape) = device.image_cell(image)?;
    if let Some(own) = Arc::get_mut(&mut lock(&cell))
        && shape.contains(region)
        && region.count() > 0
    {
        let [
            [width, height, _],
            [left, bottom, front],
            [columns, rows, layers],
        ] = [shape.size, region.offset, region.size].map(|own| own.map(|n| n as usize));
        let texel = shape.texel_bytes();
        let layers = own
            .bytes_mut()
            .chunks_mut(height * width * texel)
            .skip(front)
            .take(layers);
        let rows = layers.flat_map(|layer| layer.chunks_mut(width * texel).skip(bottom).take(rows));
        let work = region.count() as u64 * u64::from(shape.samples) * cycles * HOST_CYCLE;
        workers.for_each_row((work, bottom), rows.zip(items), |part| {
            part.for_each(|(row, item)| visit(&mut row[left * texel..][..columns * texel], item))
        });
        return Ok(());
    }
    for_each_row(device, image, region, |row, _, _| {
        items.next().into_iter().for_each(|item| visit(row, item))
    })
}
