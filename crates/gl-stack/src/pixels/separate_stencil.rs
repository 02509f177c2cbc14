//! Depth and stencil that are attached as two images. The device tests both in one, so a command
//! that needs both works on a joined copy.

use sim_device::{Aspect, Blit, BlitEnd, Command, ImageShape, Rect};
use sim_runtime::{Channel, Encoding};

use super::InternalFormat;
use crate::gl::*;
use crate::objects::{Complete, DEPTH_POINT, STENCIL_POINT, Target};
use crate::stamped::Stamped;
use crate::{Context, Result};

impl Context {
    /// Copies depth and stencil between a framebuffer's two images and a joined one.
    fn exchange(&self, framebuffer: &Complete, joined: &Target, joins: bool) -> Result {
        let area = Rect::of_size(framebuffer.size);
        let end = |target: &Target, layer| BlitEnd {
            attachment: target.layer(layer),
            corners: [area.low[0], area.low[1], area.high[0], area.high[1]],
            area,
            format: target.format.texels,
        };
        let parts = [
            (framebuffer.depth(), Aspect::Depth),
            (framebuffer.stencil(), Aspect::Stencil),
        ];
        for (own, aspect) in parts {
            let own = own.expect("it has both images");
            for layer in 0..joined.layers {
                let ends = (end(own, layer), end(joined, layer));
                let (from, to) = if joins { ends } else { (ends.1, ends.0) };
                self.submit(Command::Blit(Blit { from, to, aspect }))?;
            }
        }
        Ok(())
    }

    pub(super) fn joined_depth_stencil(&self, framebuffer: &Complete) -> Result<Target> {
        let both = framebuffer.depth().zip(framebuffer.stencil());
        let (depth, stencil) = both.expect("it has both images");
        let mut format = InternalFormat::sized(match depth.format.bits(DEPTH_COMPONENT) {
            32 => DEPTH32F_STENCIL8,
            _ => DEPTH24_STENCIL8,
        })?;
        let channel = depth.format.texels.channels[0];
        if channel != format.texels.channels[0] {
            let after = Channel::new(Encoding::Uint, channel.bits, 8);
            format.texels = format
                .texels
                .with_channel(0, channel)
                .with_channel(1, after);
        }
        let ([width, height], layers) = (framebuffer.size, depth.layers.min(stencil.layers));
        let shape = ImageShape {
            format: format.texels,
            size: [width, height, layers],
            samples: framebuffer.samples.max(1),
        };
        let joined = Target::of_image(
            self.device().create_image(shape, "depth with stencil")?,
            format,
        );
        self.exchange(framebuffer, &joined, true)?;
        Ok(joined)
    }

    /// Runs a draw on a framebuffer whose depth and stencil are one image, if it tests both.
    pub(crate) fn with_one_depth_stencil<R>(
        &mut self,
        framebuffer: Option<&Stamped<Complete>>,
        draw: impl FnOnce(&mut Self, Option<&Stamped<Complete>>) -> Result<R>,
    ) -> Result<R> {
        let tests_both = self.state.is_on(DEPTH_TEST) && self.state.is_on(STENCIL_TEST);
        let Some(own) = framebuffer.filter(|own| tests_both && own.has_separate_stencil()) else {
            return draw(self, framebuffer);
        };
        let (joined, mut other) = (
            self.joined_depth_stencil(own)?,
            Stamped::new(Complete::clone(own)),
        );
        other.targets[DEPTH_POINT..=STENCIL_POINT].fill(Some(joined.clone()));
        let result = draw(self, Some(&other));
        self.exchange(own, &joined, false)?;
        result
    }
}
