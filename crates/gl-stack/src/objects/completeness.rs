//! Whether a framebuffer is complete, and access to the pixels of one that is.

use std::sync::Arc;

use smallvec::SmallVec;

use super::*;
use crate::error::error;
use crate::gl::*;
use crate::pixels::{InternalFormat, Plane};

/// An attachment of a complete framebuffer.
#[derive(Clone)]
pub(crate) struct Target {
    pub attachment: Attachment,
    pub format: InternalFormat,
    /// How many are attached, from the attachment's own on.
    layers: u32,
}

/// A framebuffer that was found complete.
pub(crate) struct Complete {
    /// What all its attachments cover.
    pub size: [u32; 2],
    pub samples: u32,
    pub targets: [Option<Target>; DRAW_BUFFERS + 2],
    pub draw_buffers: [u32; DRAW_BUFFERS],
    pub read_buffer: u32,
}

impl Complete {
    pub fn draw_target(&self, index: usize) -> Option<&Target> {
        self.targets[color_point(self.draw_buffers[index])?].as_ref()
    }

    pub fn read_target(&self) -> Option<&Target> {
        self.targets[color_point(self.read_buffer)?].as_ref()
    }

    pub fn depth(&self) -> Option<&Target> {
        self.targets[DEPTH_POINT].as_ref()
    }

    pub fn stencil(&self) -> Option<&Target> {
        self.targets[STENCIL_POINT].as_ref()
    }
}

/// The width and height of each layer of a level, and the number of layers.
fn layers(target: u32, level: &Level) -> ([u32; 2], u32) {
    match level.image.size() {
        [width, layers, _] if target == TEXTURE_1D_ARRAY => ([width, 1], layers),
        [width, height, layers] => ([width, height], layers),
    }
}

/// The complete framebuffer, or the status that says why it is not.
fn check(handle: &Handle<Framebuffer>) -> std::result::Result<Complete, u32> {
    let framebuffer = handle.lock();
    let mut targets: [Option<Target>; DRAW_BUFFERS + 2] = Default::default();
    let mut common: Option<([u32; 2], u32)> = None;
    for (point, attachment) in framebuffer.attachments.iter().enumerate() {
        let Some(attachment) = attachment else {
            continue;
        };
        let texture = attachment.texture.lock();
        let level = texture
            .level(attachment.level)
            .ok_or(FRAMEBUFFER_INCOMPLETE_ATTACHMENT)?;
        let ((size, layers), format) = (layers(texture.target, level), level.format);
        let fits = match point {
            DEPTH_POINT => format.has_depth(),
            STENCIL_POINT => format.has_stencil(),
            _ => format.is_color() && format.is_renderable(),
        };
        if !fits || (size.contains(&0) && handle.name() != 0) || attachment.layer >= layers {
            return Err(FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
        }
        let (extent, samples) = common.get_or_insert((size, level.samples));
        *extent = [extent[0].min(size[0]), extent[1].min(size[1])];
        if *samples != level.samples {
            return Err(FRAMEBUFFER_INCOMPLETE_MULTISAMPLE);
        }
        // Depth and stencil must be one image, and no two colours may be.
        let same = |other: &Option<Target>| other.as_ref().map(|o| o.attachment == *attachment);
        let unsupported = match point {
            STENCIL_POINT => same(&targets[DEPTH_POINT]) == Some(false),
            _ => targets.iter().any(|other| same(other) == Some(true)),
        };
        if unsupported {
            return Err(FRAMEBUFFER_UNSUPPORTED);
        }
        targets[point] = Some(Target {
            attachment: attachment.clone(),
            format,
            layers: if framebuffer.layered[point] {
                layers
            } else {
                1
            },
        });
    }
    let (size, samples) = match common {
        Some(common) => common,
        None if handle.name() == 0 => return Err(FRAMEBUFFER_UNDEFINED),
        None if framebuffer.default_size.contains(&0) => {
            return Err(FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT);
        }
        None => (framebuffer.default_size, 0),
    };
    Ok(Complete {
        size,
        samples,
        targets,
        draw_buffers: framebuffer.draw_buffers,
        read_buffer: framebuffer.read_buffer,
    })
}

/// Lends the pixels of distinct attachments to `work`, in the order given.
pub(crate) fn with_planes<R>(attachments: &[&Attachment], work: impl FnOnce(Vec<Plane>) -> R) -> R {
    let mut textures: SmallVec<[_; 4]> = attachments.iter().map(|a| &a.texture).collect();
    textures.sort_by_key(|texture| texture.lock_order());
    textures.dedup();
    let mut guards: SmallVec<[_; 4]> = textures.iter().map(|texture| texture.lock()).collect();
    let mut planes: Vec<Plane> = attachments.iter().map(|_| Plane::default()).collect();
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
            let bytes = Arc::make_mut(&mut level.image).bytes_mut();
            for (layer, bytes) in (0..).zip(bytes.chunks_mut((stride * size[1] as usize).max(1))) {
                if let Some(index) = attachments.iter().position(|a| here(a) && a.layer == layer) {
                    planes[index] = Plane {
                        bytes,
                        format,
                        samples,
                        stride,
                    };
                }
            }
        }
    }
    work(planes)
}

impl Target {
    /// Lends the pixels of each attached layer to `work`.
    pub fn for_each_plane(&self, work: impl Fn(&mut Plane)) {
        for layer in (self.attachment.layer..).take(self.layers as usize) {
            let attachment = Attachment {
                layer,
                ..self.attachment.clone()
            };
            with_planes(&[&attachment], |mut planes| work(&mut planes[0]));
        }
    }

    /// Lends its pixels to `work`.
    pub fn with_plane<R>(&self, work: impl FnOnce(&mut Plane) -> R) -> R {
        with_planes(&[&self.attachment], |mut planes| work(&mut planes[0]))
    }
}

impl Context {
    pub(crate) fn complete(&self, framebuffer: Object) -> Result<Complete> {
        check(&self.framebuffer(framebuffer)?).map_err(|status| {
            error!(
                INVALID_FRAMEBUFFER_OPERATION,
                "the framebuffer's status is {}",
                crate::gl::name_of(status)
            )
        })
    }

    /// `glCheckFramebufferStatus`.
    pub fn framebuffer_status(&self, framebuffer: Object) -> Result<u32> {
        Ok(check(&self.framebuffer(framebuffer)?)
            .err()
            .unwrap_or(FRAMEBUFFER_COMPLETE))
    }
}
