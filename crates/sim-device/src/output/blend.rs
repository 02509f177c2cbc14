//! Blends a wave's colours with those in a draw buffer.

use sim_runtime::{Format, LANES, Row};

use crate::texels::codec::{ROUNDER, Rows, clamp};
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
}

/// The equation of each channel.
pub(super) struct Blender([Equation; 4]);

#[inline(always)]
fn floats(row: &Row) -> &[f32; LANES] {
    zerocopy::transmute_ref!(&row.0)
}

impl Blender {
    pub fn new(parts: &[Blend; 2], constant: [f32; 4]) -> Self {
        Self(std::array::from_fn(|channel| {
            let blend = parts[usize::from(channel == 3)];
            let signs = match blend.equation {
                BlendEquation::Min => return Equation::Least,
                BlendEquation::Max => return Equation::Greatest,
                BlendEquation::Subtract => [1.0, -1.0],
                BlendEquation::ReverseSubtract => [-1.0, 1.0],
                BlendEquation::Add => [1.0; 2],
            };
            Equation::Sum(
                Factor::new(blend.source, channel, constant, signs[0]),
                Factor::new(blend.destination, channel, constant, signs[1]),
            )
        }))
    }

    /// Whether an alpha of 1 gives the source a factor of 1, and the destination one of 0.
    pub fn is_over(&self) -> bool {
        let when_opaque = |factor: Factor| match factor.operand {
            Operand::Nothing => Some(factor.offset),
            Operand::Source(0, 3) => Some(factor.scale + factor.offset),
            _ => None,
        };
        self.0.iter().all(|equation| match *equation {
            Equation::Sum(new, old) => [new, old].map(when_opaque) == [Some(1.0), Some(0.0)],
            Equation::Least | Equation::Greatest => false,
        })
    }

    #[inline(always)]
    pub fn blend(
        &self,
        sources: &[Rows; 2],
        destination: &Rows,
        result: &mut Rows,
        product: impl Fn(f32, f32) -> f32,
    ) {
        let saturates = |factor: Factor| matches!(factor.operand, Operand::Saturation);
        let saturation =
            matches!(self.0[0], Equation::Sum(new, old) if saturates(new) || saturates(old)).then(
                || {
                    let (own, stored) = (floats(&sources[0][3]), floats(&destination[3]));
                    Row(std::array::from_fn(|lane| {
                        own[lane].min(1.0 - stored[lane]).to_bits()
                    }))
                },
            );
        let operand = |factor: Factor| match (factor.operand, &saturation) {
            (Operand::Source(index, channel), _) => floats(&sources[index][channel]),
            (Operand::Destination(channel), _) => floats(&destination[channel]),
            (Operand::Saturation, Some(row)) => floats(row),
            _ => floats(&Row::ZERO),
        };
        for (channel, result) in result.iter_mut().enumerate() {
            let (source, destination) =
                (floats(&sources[0][channel]), floats(&destination[channel]));
            let results = result.0.iter_mut().enumerate();
            match self.0[channel] {
                Equation::Least => results.for_each(|(lane, result)| {
                    *result = source[lane].min(destination[lane]).to_bits()
                }),
                Equation::Greatest => results.for_each(|(lane, result)| {
                    *result = source[lane].max(destination[lane]).to_bits()
                }),
                Equation::Sum(new, old) => {
                    let operands = (operand(new), operand(old));
                    for (lane, result) in results {
                        let own = product(
                            source[lane],
                            operands.0[lane].mul_add(new.scale, new.offset),
                        );
                        let stored = product(
                            destination[lane],
                            operands.1[lane].mul_add(old.scale, old.offset),
                        );
                        *result = (own + stored).to_bits();
                    }
                }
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
            let (Equation::Sum(new, old), 8, true) =
                (blender.0[index], channel.bits, format.has_unorm_bytes())
            else {
                return None;
            };
            let byte = usize::from(channel.offset / 8);
            (channels[byte], factors[byte]) = (index, [by_alpha(new, 255.0)?, by_alpha(old, 1.0)?]);
        }
        Some(Self { channels, factors })
    }

    /// The sums are formed in 255ths, so the stored bytes need no division.
    #[inline(always)]
    pub fn blend(&self, source: [&Row; 4], stored: &Row, result: &mut Row) {
        let (mut alphas, mut words) = (*floats(source[3]), [0; LANES]);
        alphas
            .iter_mut()
            .for_each(|alpha| *alpha = clamp(*alpha, 0.0));
        for (byte, [new, old]) in self.factors.into_iter().enumerate() {
            let row = floats(source[self.channels[byte] % 4]);
            for (lane, word) in words.iter_mut().enumerate() {
                let own = clamp(row[lane], 0.0) * alphas[lane].mul_add(new[0], new[1]);
                let earlier = (stored.0[lane] >> (8 * byte) & 255) as i32 as f32;
                let sum = earlier.mul_add(alphas[lane].mul_add(old[0], old[1]), own);
                let rounded = (clamp_to_byte(sum) + ROUNDER).to_bits();
                // The bits of the rounder are shifted out.
                *word = *word >> 8 | rounded << 24;
            }
        }
        result.0 = words;
    }
}

#[inline(always)]
fn clamp_to_byte(value: f32) -> f32 {
    let floor = if value > 0.0 { value } else { 0.0 };
    if floor < 255.0 { floor } else { 255.0 }
}
