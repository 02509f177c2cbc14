//! Blends a wave's colours with those in a draw buffer.

use sim_runtime::{Format, Isa, Row, VECTORS, Vector, with_isa};

use crate::texels::codec::{ROUNDER, Rows};
use crate::{Blend, BlendEquation, BlendFactor, BlendOperand};

/// What a blend factor varies with, by channel.
#[derive(Clone, Copy)]
enum Operand {
    Nothing,
    /// Of the first or the second source.
    Source(usize, usize),
    Destination(usize),
    /// The least of the source's alpha and what the destination's lacks.
    Saturation,
}

/// `operand * scale + offset`, with the sign that the equation gives its term.
#[derive(Clone, Copy)]
struct Factor {
    operand: Operand,
    scale: f32,
    offset: f32,
}

impl Factor {
    fn new(factor: BlendFactor, channel: usize, constant: [f32; 4], sign: f32) -> Self {
        use Operand::*;
        let (BlendFactor::Of(given) | BlendFactor::OneMinus(given)) = factor;
        let (operand, fixed) = match given {
            BlendOperand::SourceColor => (Source(0, channel), 0.0),
            BlendOperand::SourceAlpha => (Source(0, 3), 0.0),
            BlendOperand::DestinationColor => (Destination(channel), 0.0),
            BlendOperand::DestinationAlpha => (Destination(3), 0.0),
            BlendOperand::SecondSourceColor => (Source(1, channel), 0.0),
            BlendOperand::SecondSourceAlpha => (Source(1, 3), 0.0),
            BlendOperand::ConstantColor => (Nothing, constant[channel]),
            BlendOperand::ConstantAlpha => (Nothing, constant[3]),
            BlendOperand::Saturation if channel < 3 => (Saturation, 0.0),
            BlendOperand::Saturation | BlendOperand::One => (Nothing, 1.0),
            BlendOperand::Zero => (Nothing, 0.0),
        };
        let (scale, offset) = match factor {
            BlendFactor::OneMinus(_) => (-1.0, 1.0 - fixed),
            BlendFactor::Of(_) => (1.0, fixed),
        };
        Self {
            operand,
            scale: sign * scale,
            offset: sign * offset,
        }
    }
}

#[derive(Clone, Copy)]
enum Equation {
    Least,
    Greatest,
    /// The factors of the source and of the destination.
    Sum(Factor, Factor),
    Advanced(nir_core::AdvancedBlend),
}

pub(super) struct Blender {
    /// For each channel that the format has.
    equations: [Option<Equation>; 4],
    /// The least value of a fixed-point format, to which the sources are clamped.
    least: Option<f32>,
}

/// The channels of the first source, and of the second.
pub(super) type Sources<'a> = [[&'a Row; 4]; 2];

impl Blender {
    pub fn new(
        parts: &[Blend; 2],
        constant: [f32; 4],
        (format, least): (&Format, Option<f32>),
    ) -> Self {
        let equation = |channel: usize| {
            let blend = parts[usize::from(channel == 3)];
            let signs = match blend.equation {
                BlendEquation::Min => return Equation::Least,
                BlendEquation::Max => return Equation::Greatest,
                BlendEquation::Advanced(mode) => return Equation::Advanced(mode),
                BlendEquation::Subtract => [1.0, -1.0],
                BlendEquation::ReverseSubtract => [-1.0, 1.0],
                BlendEquation::Add => [1.0; 2],
            };
            Equation::Sum(
                Factor::new(blend.source, channel, constant, signs[0]),
                Factor::new(blend.destination, channel, constant, signs[1]),
            )
        };
        let is_present = |channel: usize| format.channels[channel].bits > 0;
        Self {
            equations: std::array::from_fn(|channel| {
                is_present(channel).then(|| equation(channel))
            }),
            least,
        }
    }

    /// Whether an alpha of 1 gives the source a factor of 1, and the destination one of 0.
    pub fn is_over(&self) -> bool {
        let when_opaque = |factor: Factor| match factor.operand {
            Operand::Nothing => Some(factor.offset),
            Operand::Source(0, 3) => Some(factor.scale + factor.offset),
            _ => None,
        };
        self.equations
            .iter()
            .flatten()
            .all(|equation| match *equation {
                Equation::Sum(new, old) => [new, old].map(when_opaque) == [Some(1.0), Some(0.0)],
                Equation::Least | Equation::Greatest | Equation::Advanced(_) => false,
            })
    }

    pub fn blend(&self, sources: &Sources, destination: &Rows, result: &mut Rows) {
        with_isa!(|isa| self.blend_by(
            isa,
            (sources, destination),
            result,
            #[inline(always)]
            |colour, factor| colour.fmul(factor)
        ))
    }

    /// With another product of a colour and a factor.
    #[inline(always)]
    pub fn blend_by<const AVX2: bool>(
        &self,
        isa: Isa<AVX2>,
        (sources, destination): (&Sources, &Rows),
        result: &mut Rows,
        product: impl Fn(Vector<AVX2>, Vector<AVX2>) -> Vector<AVX2>,
    ) {
        if let Some(Equation::Advanced(mode)) = self.equations[0] {
            return super::advanced::blend(mode, (sources[0], self.least), destination, result);
        }
        let (least, one) = (isa.fsplat(self.least.unwrap_or(0.0)), isa.fsplat(1.0));
        let clamps = self.least.is_some();
        let load = std::convert::identity(
            #[inline(always)]
            move |row: &Row, index: usize| match clamps {
                true => isa.load(row, index).fmax(least).min_signed(one),
                false => isa.load(row, index),
            },
        );
        let mut saturation = None;
        let saturates = |factor: Factor| matches!(factor.operand, Operand::Saturation);
        if (self.equations.iter()).any(
            |own| matches!(*own, Some(Equation::Sum(new, old)) if saturates(new) || saturates(old)),
        ) {
            let row = saturation.insert(Row::ZERO);
            for index in 0..VECTORS {
                let lacking = isa.load(&destination[3], index).fma(isa.fsplat(-1.0), one);
                load(sources[0][3], index).fmin(lacking).store(row, index);
            }
        }
        let operand = |factor: Factor| match (factor.operand, &saturation) {
            (Operand::Source(index, channel), _) => sources[index % 2][channel % 4],
            (Operand::Destination(channel), _) => &destination[channel % 4],
            (Operand::Saturation, Some(row)) => row,
            _ => &Row::ZERO,
        };
        let choose = std::convert::identity(
            #[inline(always)]
            |(source, stored): (&Row, &Row), result: &mut Row, is_least: bool| {
                let extreme = |new: Vector<AVX2>, old| {
                    if is_least {
                        new.fmin(old)
                    } else {
                        new.fmax(old)
                    }
                };
                if clamps {
                    for at in 0..VECTORS {
                        extreme(load(source, at), isa.load(stored, at)).store(result, at);
                    }
                    return;
                }
                for at in 0..VECTORS {
                    let (new, old) = (load(source, at), isa.load(stored, at));
                    // Beside a NaN, the number wins.
                    (old.fat_most(old).select(extreme(new, old), new)).store(result, at);
                }
            },
        );
        for (channel, result) in result.iter_mut().enumerate() {
            let (source, stored) = (sources[0][channel], &destination[channel]);
            match &self.equations[channel] {
                None => {}
                Some(Equation::Sum(new, old)) => {
                    let operands = (operand(*new), operand(*old));
                    let scales = (isa.fsplat(new.scale), isa.fsplat(old.scale));
                    let offsets = (isa.fsplat(new.offset), isa.fsplat(old.offset));
                    for at in 0..VECTORS {
                        let own = product(
                            load(source, at),
                            load(operands.0, at).fma(scales.0, offsets.0),
                        );
                        let earlier = product(
                            isa.load(stored, at),
                            load(operands.1, at).fma(scales.1, offsets.1),
                        );
                        own.fadd(earlier).store(result, at);
                    }
                }
                Some(Equation::Least) => choose((source, stored), result, true),
                Some(_) => choose((source, stored), result, false),
            }
        }
    }
}

/// The commonest blending in one step from packed texels to packed texels: the format has a byte
/// for each channel, and each factor is fixed or goes with the source's alpha.
pub(super) struct ByteBlender {
    /// For each byte, the channel in it.
    channels: [usize; 4],
    /// For each byte, the scale and offset of alpha that give the source's factor and the stored one's.
    factors: [[[f32; 2]; 2]; 4],
}

impl ByteBlender {
    pub fn new(blender: &Blender, format: &Format) -> Option<Self> {
        let (mut channels, mut factors) = ([0; 4], [[[0.0; 2]; 2]; 4]);
        let by_alpha = |factor: Factor, unit: f32| match factor.operand {
            Operand::Nothing => Some([0.0, factor.offset * unit]),
            Operand::Source(0, 3) => Some([factor.scale * unit, factor.offset * unit]),
            _ => None,
        };
        for (index, channel) in format.channels.iter().enumerate() {
            let (Some(Equation::Sum(new, old)), 8, true) = (
                blender.equations[index],
                channel.bits,
                format.has_unorm_bytes(),
            ) else {
                return None;
            };
            let byte = usize::from(channel.offset / 8);
            (channels[byte], factors[byte]) = (index, [by_alpha(new, 255.0)?, by_alpha(old, 1.0)?]);
        }
        Some(Self { channels, factors })
    }

    /// The sums are formed in 255ths, so the stored bytes need no division. Without `stored`, the
    /// source is opaque and hides them.
    pub fn blend(&self, source: &[&Row; 4], stored: Option<&Row>, result: &mut Row) {
        with_isa!(|isa| {
            let (zero, rounder) = (isa.splat(0), isa.fsplat(ROUNDER));
            let (largest, byte_bits, last) = (isa.fsplat(255.0), isa.splat(8), isa.splat(24));
            let rows = [0, 1, 2, 3].map(|byte| source[self.channels[byte] % 4]);
            for index in 0..VECTORS {
                let mut word = zero;
                // The bits of the rounder are shifted out.
                if let Some(stored) = stored {
                    let alpha = isa.load(source[3], index).saturate();
                    let mut earlier = isa.load(stored, index);
                    for (row, [new, old]) in rows.iter().zip(&self.factors) {
                        let colour = isa.load(row, index).saturate();
                        let own = colour.fmul(alpha.fma(isa.fsplat(new[0]), isa.fsplat(new[1])));
                        let factor = alpha.fma(isa.fsplat(old[0]), isa.fsplat(old[1]));
                        let sum = (earlier & isa.splat(255)).to_float().fma(factor, own);
                        word = word >> byte_bits
                            | sum.fmax(zero).min_signed(largest).fadd(rounder) << last;
                        earlier = earlier >> byte_bits;
                    }
                } else {
                    for row in &rows {
                        let colour = isa.load(row, index).saturate();
                        word = word >> byte_bits | colour.fmul(largest).fadd(rounder) << last;
                    }
                }
                word.store(result, index);
            }
        })
    }
}
