//! Access to the pixels of attachments.

use std::sync::Arc;

use sim_runtime::Image;
use smallvec::SmallVec;

use super::{Attachment, Target, layers};
use crate::pixels::Plane;
use crate::{Result, memory};

/// A copy of some bytes of an image that a draw or dispatch is using, in this context or another.
///
/// Only the texels that change are written back, so that the shader's image stores are not lost.
pub(crate) struct WorkingCopy {
    image: Arc<Image>,
    start: usize,
    original: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl WorkingCopy {
    pub fn new(image: &Arc<Image>, start: usize, length: usize) -> Result<Self> {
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

    pub fn write_back(self) {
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

/// Lends the pixels of distinct attachments to `work`, in the order given.
pub(crate) fn with_planes<R>(
    attachments: &[&Attachment],
    work: impl FnOnce(Vec<Plane>) -> R,
) -> Result<R> {
    let mut textures: SmallVec<[_; 4]> = attachments.iter().map(|a| &a.texture).collect();
    textures.sort_by_key(|texture| texture.lock_order());
    textures.dedup();
    let mut guards: SmallVec<[_; 4]> = textures.iter().map(|texture| texture.lock()).collect();
    let mut planes: Vec<Plane> = attachments.iter().map(|_| Plane::default()).collect();
    let mut copies = Vec::new();
    for (handle, texture) in textures.iter().zip(&mut guards) {
        let target = texture.target;
        for (number, level) in (0..).zip(&mut texture.levels) {
            let here = |a: &Attachment| a.texture == **handle && a.level == number;
            let Some(level) = level
                .as_mut()
                .filter(|_| attachments.iter().any(|a| here(a)))
            else {
                continue;
            };
            let (size, _) = layers(target, level);
            let (format, samples) = (level.format.texels, level.samples.max(1) as usize);
            let stride = size[0] as usize * samples * usize::from(format.bytes);
            let length = stride * size[1] as usize;
            let attached = || (attachments.iter().enumerate()).filter(|(_, a)| here(a));
            for (index, _) in attached() {
                planes[index] = Plane {
                    bytes: &mut [],
                    format,
                    samples,
                    stride,
                };
            }
            if Arc::strong_count(&level.image) > 1 {
                for (index, attachment) in attached() {
                    let start = attachment.layer as usize * length;
                    copies.push((index, WorkingCopy::new(&level.image, start, length)?));
                }
                continue;
            }
            let image = Arc::get_mut(&mut level.image).expect("the texture is locked");
            for (layer, bytes) in (0..).zip(image.bytes_mut().chunks_mut(length.max(1))) {
                if let Some((index, _)) = attached().find(|(_, a)| a.layer == layer) {
                    planes[index].bytes = bytes;
                }
            }
        }
    }
    for (index, copy) in &mut copies {
        planes[*index].bytes = &mut copy.bytes;
    }
    let result = work(planes);
    copies.into_iter().for_each(|(_, copy)| copy.write_back());
    Ok(result)
}

impl Target {
    /// Lends the pixels of each attached layer to `work`.
    pub fn for_each_plane(&self, work: impl Fn(&mut Plane)) -> Result {
        for layer in (self.attachment.layer..).take(self.layers as usize) {
            let attachment = Attachment {
                layer,
                ..self.attachment.clone()
            };
            with_planes(&[&attachment], |mut planes| work(&mut planes[0]))?;
        }
        Ok(())
    }

    /// Lends its pixels to `work`.
    pub fn with_plane<R>(&self, work: impl FnOnce(&mut Plane) -> R) -> Result<R> {
        with_planes(&[&self.attachment], |mut planes| work(&mut planes[0]))
    }
}
