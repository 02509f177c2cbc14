//! Blends a wave's colours with those in a draw buffer.

use sim_runtime::{LANES, Row};

use crate::gl::*;
use crate::pixels::codec::Rows;
use crate::state::Blend;

/// What a blend factor can be made of.
pub(super) struct Operands<'a> {
    pub source: &'a Rows,
    pub second_source: &'a Rows,
    pub destination: &'a Rows,
    pub constant: [f32; 4],
}

#[inline(always)]
fn floats(row: &Row) -> &[f32; LANES] {
    zerocopy::transmute_ref!(&row.0)
}

impl Operands<'_> {
    #[inline(always)]
    fn factor(&self, factor: u32, channel: usize) -> [f32; LANES] {
        let mut values = match factor {
            SRC_COLOR | ONE_MINUS_SRC_COLOR => *floats(&self.source[channel]),
            SRC_ALPHA | ONE_MINUS_SRC_ALPHA => *floats(&self.source[3]),
            DST_COLOR | ONE_MINUS_DST_COLOR => *floats(&self.destination[channel]),
            DST_ALPHA | ONE_MINUS_DST_ALPHA => *floats(&self.destination[3]),
            SRC1_COLOR | ONE_MINUS_SRC1_COLOR => *floats(&self.second_source[channel]),
            SRC1_ALPHA | ONE_MINUS_SRC1_ALPHA => *floats(&self.second_source[3]),
            CONSTANT_COLOR | ONE_MINUS_CONSTANT_COLOR => [self.constant[channel]; LANES],
            CONSTANT_ALPHA | ONE_MINUS_CONSTANT_ALPHA => [self.constant[3]; LANES],
            SRC_ALPHA_SATURATE if channel < 3 => std::array::from_fn(|lane| {
                floats(&self.source[3])[lane].min(1.0 - floats(&self.destination[3])[lane])
            }),
            ZERO => [0.0; LANES],
            _ => [1.0; LANES],
        };
        if matches!(
            factor,
            ONE_MINUS_SRC_COLOR
                | ONE_MINUS_SRC_ALPHA
                | ONE_MINUS_DST_COLOR
                | ONE_MINUS_DST_ALPHA
                | ONE_MINUS_SRC1_COLOR
                | ONE_MINUS_SRC1_ALPHA
                | ONE_MINUS_CONSTANT_COLOR
                | ONE_MINUS_CONSTANT_ALPHA
        ) {
            values.iter_mut().for_each(|value| *value = 1.0 - *value);
        }
        values
    }

    #[inline(always)]
    pub fn blend(&self, blend: &Blend, result: &mut Rows) {
        for (channel, result) in result.iter_mut().enumerate() {
            let (source, destination) = (
                floats(&self.source[channel]),
                floats(&self.destination[channel]),
            );
            let (part, results) = (usize::from(channel == 3), result.0.iter_mut().enumerate());
            let signs = match blend.equations[part] {
                MIN => {
                    results.for_each(|(lane, result)| {
                        *result = source[lane].min(destination[lane]).to_bits()
                    });
                    continue;
                }
                MAX => {
                    results.for_each(|(lane, result)| {
                        *result = source[lane].max(destination[lane]).to_bits()
                    });
                    continue;
                }
                FUNC_SUBTRACT => [1.0, -1.0],
                FUNC_REVERSE_SUBTRACT => [-1.0, 1.0],
                _ => [1.0f32; 2],
            };
            let (new, old) = (
                self.factor(blend.sources[part], channel),
                self.factor(blend.destinations[part], channel),
            );
            for (lane, result) in results {
                *result = (signs[0] * (source[lane] * new[lane])
                    + signs[1] * (destination[lane] * old[lane]))
                    .to_bits();
            }
        }
    }
}
