//! Resolves a multisample default framebuffer, which GL lets a client read as it is.

use sim_device::{Aspect, Attachment, Blit, BlitEnd, Command, Device, Image, Layer, Queue, Rect};
use sim_runtime::Filter;

use super::{InternalFormat, Shape};
use crate::Result;
use crate::gl::RENDERBUFFER;

/// An image of the same size and format, with one sample for each pixel.
pub(crate) fn single_sampled(
    device: &Device,
    image: &Image,
    format: InternalFormat,
) -> Result<Image> {
    let size = image.size().map(|side| side as i32);
    let shape = Shape::new(RENDERBUFFER, format, size, 0)?;
    Ok(shape.allocate(device, "the window")?.image)
}

/// Writes the mean colour of each pixel's samples, or the depth and stencil of the first.
pub(crate) fn resolve(queue: &Queue, [from, to]: [&Image; 2], format: InternalFormat) -> Result {
    let [width, height, _] = from.size();
    let end = |image: &Image| BlitEnd {
        attachment: Attachment {
            image: image.id(),
            layer: Layer::Plane(0),
        },
        corners: [0, 0, width as i32, height as i32],
        area: Rect::of_size([width, height]),
        format: format.texels,
    };
    let aspects = [
        (format.is_color(), Aspect::Color(Filter::Nearest)),
        (format.has_depth(), Aspect::Depth),
        (format.has_stencil(), Aspect::Stencil),
    ];
    for (_, aspect) in aspects.into_iter().filter(|(has_it, _)| *has_it) {
        let (from, to) = (end(from), end(to));
        queue.submit(&Command::Blit(Blit { from, to, aspect }))?;
    }
    Ok(())
}
