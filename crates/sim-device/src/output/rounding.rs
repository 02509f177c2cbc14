//! Other GPUs' ways from a shader's colour to an unsigned normalized one.

use nir_core::Raster;
use nir_core::methods::{Blending, ColorRounding};
use sim_runtime::{Codec, Encoding, Format, Isa, Row, Vector};

use super::blend::{Blender, Sources};
use crate::texels::HALF;
use crate::texels::codec::{self, Rows};

#[derive(Clone, Copy)]
pub(super) struct Rounding {
    method: ColorRounding,
    blends_bytes: bool,
}

/// The product of a colour and a blend factor, each of which and the result is a byte.
fn byte_product(colour: f32, factor: f32) -> f32 {
    let [a, b] = [colour, factor.abs()].map(|value| (value * 255.0).round_ties_even() as u32);
    let product = (a * b + ((a * b) >> 8) + 128) >> 8;
    (product as f32 / 255.0).copysign(factor)
}

impl Rounding {
    /// `None` if the default GPU's way gives the same.
    pub fn new(raster: Raster, format: &Format) -> Option<Self> {
        let rounding = Self {
            method: raster.color_rounding,
            blends_bytes: raster.blending == Blending::Bytes && format.has_unorm_bytes(),
        };
        let departs = rounding.method != ColorRounding::Nearest || rounding.blends_bytes;
        (departs && format.channels[0].encoding == Encoding::Unorm).then_some(rounding)
    }

    /// Gives each channel a value that its format has exactly.
    fn round(self, format: &Format, rows: &mut Rows) {
        for (row, channel) in rows
            .iter_mut()
            .zip(format.channels)
            .filter(|(_, own)| own.bits > 0)
        {
            let largest = ((1u64 << channel.bits) - 1) as f32;
            for word in &mut row.0 {
                let value = codec::clamp(f32::from_bits(*word), 0.0);
                *word = match self.method {
                    ColorRounding::Nearest => *word,
                    ColorRounding::RoundedProduct => {
                        ((value * largest).round_ties_even() / largest).to_bits()
                    }
                    ColorRounding::ThroughHalf => HALF.decode(HALF.encode(*word)),
                };
            }
        }
    }

    /// Blends if there is a blender, with the texels that are stored, and packs the result.
    #[inline(never)]
    pub fn pack(
        self,
        (format, codec): (&Format, &Codec),
        sources: &Sources,
        blend: Option<(&Blender, &Rows)>,
        packed: &mut Rows,
    ) {
        let mut colours = sources[0].map(|row| *row);
        if let Some((blender, stored)) = blend {
            let mut destination = [Row::ZERO; 4];
            codec.unpack(stored, &mut destination);
            if self.blends_bytes {
                let mut rounded = sources.map(|source| source.map(|row| *row));
                (rounded.iter_mut()).for_each(|source| self.round(format, source));
                let (isa, sources) = (Isa::BASELINE, rounded.each_ref().map(|own| own.each_ref()));
                let product = |colours: Vector<false>, factors: Vector<false>| {
                    let [a, b] = [colours, factors].map(|own| own.to_array().map(f32::from_bits));
                    isa.floats(std::array::from_fn(|lane| byte_product(a[lane], b[lane])))
                };
                blender.blend_by(isa, (&sources, &destination), &mut colours, product);
            } else {
                blender.blend(sources, &destination, &mut colours);
            }
        }
        self.round(format, &mut colours);
        codec.pack(&colours.each_ref(), packed);
    }
}
