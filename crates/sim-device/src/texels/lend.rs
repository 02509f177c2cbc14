//! Lends the memory of images as plain bytes.

use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};

use sim_runtime::Image;
use smallvec::SmallVec;

use super::{Plane, Stored};
use crate::device::{lock, missing};
use crate::error::ensure;
use crate::threads::{HOST_CYCLE, Workers};
use crate::{Attachment, Device, ImageId, ImageShape, Layer, Region, Resource, Result, memory};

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
    fn new(image: &Arc<Image>, part: &Range<usize>) -> Result<Self> {
        let (start, length) = (part.start, part.len());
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

    fn write_back(&self) {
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

fn layer_bytes(shape: ImageShape, layer: Layer) -> Result<Range<usize>> {
    let [width, height, depth] = shape.size;
    let (number, count, rows) = match layer {
        Layer::Plane(z) => (z, depth, height),
        Layer::Row(y) => (y, height, 1),
    };
    ensure!(number < count, Invalid, "the image has no layer {number}");
    let length = width as usize * rows as usize * shape.texel_bytes();
    Ok(number as usize * length..(number as usize + 1) * length)
}

/// The layers of one image that are lent.
struct Target {
    image: ImageId,
    /// It does not keep the image alive.
    cell: Weak<Mutex<Stored>>,
    /// The bytes of each layer, in order, with the index of its attachment.
    layers: Vec<(Range<usize>, usize)>,
}

/// Distinct attachments, found once for all the draws that use them.
#[derive(Default)]
pub(crate) struct Targets {
    /// Locking in the order of the ids keeps two queues from a deadlock.
    images: Vec<Target>,
    /// One without bytes for each attachment.
    planes: Vec<Plane<'static>>,
}

impl Targets {
    pub const NONE: &Self = &Self {
        images: Vec::new(),
        planes: Vec::new(),
    };

    pub fn new(device: &Device, attachments: &[Attachment]) -> Result<Self> {
        let mut targets = Self::default();
        for (index, &Attachment { image, layer }) in attachments.iter().enumerate() {
            let (cell, shape) = device.image_cell(image)?;
            let images = &mut targets.images;
            let place = images.partition_point(|own| own.image < image);
            if images.get(place).is_none_or(|own| own.image != image) {
                let (cell, layers) = (Arc::downgrade(&cell), Vec::new());
                images.insert(
                    place,
                    Target {
                        image,
                        cell,
                        layers,
                    },
                );
            }
            let (bytes, layers) = (layer_bytes(shape, layer)?, &mut images[place].layers);
            let overlaps =
                |own: &(Range<usize>, _)| own.0.start < bytes.end && bytes.start < own.0.end;
            ensure!(
                !layers.iter().any(overlaps),
                Invalid,
                "two attachments overlap"
            );
            layers.insert(
                layers.partition_point(|own| own.0.start < bytes.start),
                (bytes, index),
            );
            targets.planes.push(Plane {
                bytes: &mut [],
                format: shape.format,
                samples: shape.samples as usize,
                stride: shape.size[0] as usize * shape.texel_bytes(),
            });
        }
        Ok(targets)
    }

    /// Lends their pixels to `work`, in the order of the attachments.
    pub fn lend<R>(&self, work: impl FnOnce(&mut [Plane]) -> R) -> Result<R> {
        let mut cells = SmallVec::<[_; 4]>::new();
        for Target { image, cell, .. } in &self.images {
            cells.push((cell.upgrade()).ok_or_else(|| missing(Resource::Image(*image)))?);
        }
        let (mut guards, mut copies) = (SmallVec::<[_; 4]>::new(), Vec::new());
        cells.iter().for_each(|cell| guards.push(lock(cell)));
        let mut planes = SmallVec::<[Plane; 3]>::new();
        for &Plane {
            format,
            samples,
            stride,
            ..
        } in &self.planes
        {
            planes.push(Plane {
                bytes: &mut [],
                format,
                samples,
                stride,
            });
        }
        for (target, stored) in self.images.iter().zip(&mut guards) {
            if !stored.is_free() {
                for (bytes, index) in &target.layers {
                    copies.push((*index, WorkingCopy::new(stored.shared(), bytes)?));
                }
                continue;
            }
            let (mut rest, mut end) = (stored.bytes_mut().expect("the image is locked"), 0);
            for (bytes, index) in &target.layers {
                (planes[*index].bytes, rest) = rest[bytes.start - end..].split_at_mut(bytes.len());
                end = bytes.end;
            }
        }
        for (index, copy) in &mut copies {
            planes[*index].bytes = &mut copy.bytes;
        }
        let result = work(&mut planes);
        drop(planes);
        copies.iter().for_each(|(_, copy)| copy.write_back());
        Ok(result)
    }
}

/// Lends the pixels of distinct attachments to `work`, in the order given.
pub(crate) fn with_planes<R>(
    device: &Device,
    attachments: &[Attachment],
    work: impl FnOnce(&mut [Plane]) -> R,
) -> Result<R> {
    Targets::new(device, attachments)?.lend(work)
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
        if let Some(bytes) = image.bytes_mut() {
            visit(&mut bytes[start..][..length], y, z);
            continue;
        }
        // Another queue's draw may be storing to other texels.
        let memory = image.shared().buffer().all();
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
    if let Some(own) = lock(&cell).bytes_mut()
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
