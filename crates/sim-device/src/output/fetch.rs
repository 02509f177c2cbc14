//! Gives a fragment shader the colours that the framebuffer holds.

use nir_link::ColorOutput;
use sim_runtime::{Codec, Row, Wave};

use super::color::{Source, channel_sources};
use crate::ColorTarget;
use crate::raster::Patch;
use crate::texels::Plane;
use crate::texels::codec::narrow_halves;

/// Reads one draw buffer into input words.
pub(crate) struct ColorFetch {
    words: [Source; 4],
    codec: Codec,
}

impl ColorFetch {
    /// `None` if the shader does not read this target.
    pub fn new(fetched: &[ColorOutput], target: &ColorTarget) -> Option<Self> {
        let words = channel_sources(fetched, target.location, 0);
        (words != [None; 4]).then_some(Self {
            words,
            codec: Codec::new(target.format),
        })
    }

    /// Each lane of a multisampled patch has one sample.
    pub fn fill(&self, plane: &mut Plane, patch: &Patch, wave: &mut Wave) {
        let (mut packed, mut colours) = ([Row::ZERO; 4], [Row::ZERO; 4]);
        super::quads::load(
            (plane, patch.footprint()),
            &mut { patch.covered },
            &mut packed,
        );
        self.codec.unpack(&packed, &mut colours);
        for (mut row, source) in colours.into_iter().zip(self.words) {
            let Some((word, is_half)) = source else {
                continue;
            };
            if is_half {
                narrow_halves(&mut row.0);
            }
            wave.inputs[word] = row;
        }
    }
}
