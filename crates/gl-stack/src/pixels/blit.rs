//! `glBlitFramebuffer`.

use sim_device::{Aspect, Blit, BlitEnd, Command, Rect};
use sim_runtime::Filter;

use crate::error::{ensure, one_of};
use crate::gl::*;
use crate::objects::{DRAW_BUFFERS, Target};
use crate::{Api, Context, Object, Result};

fn between([x0, y0, x1, y1]: [i32; 4]) -> Rect {
    Rect {
        low: [x0.min(x1), y0.min(y1)],
        high: [x0.max(x1), y0.max(y1)],
    }
}

/// OpenGL ES resolves only in place and without conversion, and blits nothing to itself.
fn check_es_blit([(source, from), (target, to)]: [(&Target, [i32; 4]); 2]) -> Result {
    ensure!(
        source.first_layer() != target.first_layer(),
        INVALID_OPERATION,
        "in OpenGL ES, an image cannot be blitted to itself"
    );
    let is_alike = source.format.texels.linear() == target.format.texels.linear();
    ensure!(
        source.image.shape().samples == 1 || (from == to && is_alike),
        INVALID_OPERATION,
        "in OpenGL ES, a resolve needs the same area and format at both ends"
    );
    Ok(())
}

impl Context {
    /// `glBlitFramebuffer`. Each end is a framebuffer and two corners.
    pub fn blit_framebuffer(
        &mut self,
        from: (Object, [i32; 4]),
        to: (Object, [i32; 4]),
        buffers: u32,
        filter: u32,
    ) -> Result {
        let known = COLOR_BUFFER_BIT | DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT;
        ensure!(
            buffers & !known == 0,
            INVALID_VALUE,
            "{buffers:#x} has unknown buffers"
        );
        one_of("a filter", filter, &[NEAREST, LINEAR])?;
        ensure!(
            filter == NEAREST || buffers & !COLOR_BUFFER_BIT == 0,
            INVALID_OPERATION,
            "only colours can be filtered"
        );
        let (read, draw) = (self.complete(from.0)?, self.complete(to.0)?);
        let color = read
            .read_target()
            .filter(|_| buffers & COLOR_BUFFER_BIT != 0);
        let targets: Vec<_> = (0..DRAW_BUFFERS)
            .filter_map(|index| draw.draw_target(index))
            .collect();
        if let Some(format) = color.map(|color| color.format) {
            let fits = targets
                .iter()
                .all(|target| target.format.texels.base() == format.texels.base());
            let filterable = filter == NEAREST || !format.is_integer();
            ensure!(
                fits && filterable,
                INVALID_OPERATION,
                "integers cannot be converted or filtered"
            );
        }
        let pairs = [
            (DEPTH_BUFFER_BIT, read.depth().zip(draw.depth())),
            (STENCIL_BUFFER_BIT, read.stencil().zip(draw.stencil())),
        ];
        let pairs = pairs.map(|(bit, pair)| pair.filter(|_| buffers & bit != 0));
        for (channel, pair) in pairs.iter().enumerate() {
            let is_alike = |(a, b): (&Target, &Target)| {
                let [a, b] = [a, b].map(|own| {
                    own.format
                        .texels
                        .channels
                        .map(|own| (own.bits, own.encoding))
                });
                let in_both = |other: usize| a[other].0 > 0 && b[other].0 > 0;
                a[channel] == b[channel] && (!in_both(1 - channel) || a == b)
            };
            ensure!(
                pair.is_none_or(is_alike),
                INVALID_OPERATION,
                "the depth or stencil formats differ"
            );
        }
        let size = |[x0, y0, x1, y1]: [i32; 4]| [x0.abs_diff(x1), y0.abs_diff(y1)];
        ensure!(
            read.samples + draw.samples == 0 || size(from.1) == size(to.1),
            INVALID_OPERATION,
            "a blit with samples cannot scale"
        );
        if self.rules == Api::Es {
            let colors = targets.iter().filter_map(|&target| color.zip(Some(target)));
            for (source, target) in colors.chain(pairs.into_iter().flatten()) {
                check_es_blit([(source, from.1), (target, to.1)])?;
            }
            ensure!(
                draw.samples == 0,
                INVALID_OPERATION,
                "in OpenGL ES, a blit cannot write samples"
            );
        }
        if self.queries.discards() {
            return Ok(());
        }
        let end = |target: &Target, corners, inside: Rect| BlitEnd {
            attachment: target.first_layer(),
            corners,
            area: inside.intersect(between(corners)),
            format: self.written_format(target),
        };
        let filter = match filter {
            NEAREST => Filter::Nearest,
            _ => Filter::Linear,
        };
        let colors =
            (targets.iter()).map(|&target| (color.zip(Some(target)), Aspect::Color(filter)));
        for (pair, aspect) in colors.chain(pairs.into_iter().zip([Aspect::Depth, Aspect::Stencil]))
        {
            if let Some((source, target)) = pair {
                self.submit(Command::Blit(Blit {
                    from: end(source, from.1, Rect::of_size(read.size)),
                    to: end(target, to.1, self.state.writable(draw.size)),
                    aspect,
                }))?;
            }
        }
        Ok(())
    }
}
