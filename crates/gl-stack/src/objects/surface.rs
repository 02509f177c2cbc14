//! The images of a default framebuffer, which the window system owns.

use std::sync::Arc;

use sim_device::{Command, CopyImage, Device, Image, Queue, Region};

use super::{
    Attachment, DEPTH_POINT, DRAW_BUFFERS, Handle, STENCIL_POINT, Texture, renderbuffer_shape,
};
use crate::pixels::{Accumulation, InternalFormat, resolve, single_sampled};
use crate::{Api, Result};

/// The attachment point of the front buffer, if a surface has two. The back buffer is at 0.
pub(crate) const FRONT_POINT: usize = 1;

/// What a surface is made of.
#[derive(Clone, Copy)]
pub struct SurfaceFormat {
    /// An internal format.
    pub color: u32,
    /// Another, if it has depth or stencil.
    pub depth_stencil: Option<u32>,
    /// 0 if it is not multisampled.
    pub samples: i32,
    /// Without this, the front and the back buffer are one image.
    pub is_double_buffered: bool,
}

/// A window or a pbuffer.
#[derive(Clone)]
pub struct Surface {
    pub(crate) attachments: [Option<Attachment>; DRAW_BUFFERS + 2],
    pub(crate) accumulation: Arc<Accumulation>,
    size: [i32; 2],
    device: Device,
    format: InternalFormat,
    back: Image,
    front: Image,
    /// The front buffer, with one sample for each pixel.
    shown: Image,
}

impl Surface {
    /// A single-buffered surface of zeros, with these internal formats.
    pub fn new(
        device: &Device,
        size: [i32; 2],
        color: u32,
        depth_stencil: Option<u32>,
    ) -> Result<Self> {
        let format = SurfaceFormat {
            color,
            depth_stencil,
            samples: 0,
            is_double_buffered: false,
        };
        Self::with_format(device, size, format)
    }

    /// A surface of zeros.
    pub fn with_format(device: &Device, size: [i32; 2], wanted: SurfaceFormat) -> Result<Self> {
        let mut attachments: [_; DRAW_BUFFERS + 2] = Default::default();
        let mut attach = |format: u32, color_point: usize, name: &str| -> Result<_> {
            let level = renderbuffer_shape((format, Api::Compatibility), size, wanted.samples)?
                .allocate(device, name)?;
            let (image, format) = (level.image.clone(), level.format);
            let mut texture = Texture::renderbuffer();
            texture.set_level(0, level);
            let attachment = Attachment {
                texture: Handle::new(0, texture),
                level: 0,
                layer: 0,
            };
            let points = [
                (color_point, format.is_color()),
                (DEPTH_POINT, format.has_depth()),
                (STENCIL_POINT, format.has_stencil()),
            ];
            for (point, _) in points.into_iter().filter(|(_, fits)| *fits) {
                attachments[point] = Some(attachment.clone());
            }
            Ok((image, format))
        };
        let (back, format) = attach(wanted.color, 0, "the window")?;
        if let Some(depth) = wanted.depth_stencil {
            attach(depth, 0, "the depth buffer")?;
        }
        let front = match wanted.is_double_buffered {
            true => attach(wanted.color, FRONT_POINT, "the window")?.0,
            false => back.clone(),
        };
        let shown = match wanted.samples {
            0 => front.clone(),
            _ => single_sampled(device, &front, format)?,
        };
        Ok(Self {
            attachments,
            accumulation: Arc::default(),
            size,
            device: device.clone(),
            format,
            back,
            front,
            shown,
        })
    }

    /// The device that has its images.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Copies the back buffer to the front one, and leaves it as it is.
    pub fn swap(&self) {
        let (from, to) = (self.back.id(), self.front.id());
        let copy = Command::CopyImage(CopyImage {
            from,
            region: Region {
                offset: [0; 3],
                size: self.back.size(),
            },
            to,
            offset: [0; 3],
            converts: false,
        });
        if from != to {
            let result = Queue::new(self.device.clone()).submit(&copy);
            result.expect("the images have one size and format");
        }
    }

    /// Tells the device that the window system shows the front buffer, which ends a frame. It gives
    /// the image to show, which has one sample for each pixel.
    pub fn present(&self) -> &Image {
        let queue = Queue::new(self.device.clone());
        if self.front.id() != self.shown.id() {
            resolve(&queue, [&self.front, &self.shown], self.format).expect("the images match");
        }
        let result = queue.submit(&Command::Present(self.shown.id()));
        result.expect("presenting cannot fail");
        &self.shown
    }

    /// Width and height.
    pub fn size(&self) -> [i32; 2] {
        self.size
    }
}
