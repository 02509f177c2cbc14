//! Decodes ASTC with low dynamic range (Khronos Data Format Specification 1.3, chapter 23).
//!
//! The crates for it that need no C++ compiler lack the rounding of the sRGB formats, which is
//! exactly specified, and either misread some legal blocks or panic on illegal ones.

mod endpoints;
mod integers;

use std::array::from_fn;

use endpoints::{endpoints, partitioner};
use integers::{LEVELS, Range, field};

/// That of an illegal block, and of a partition with high dynamic range, in 16 bits.
const ERROR_COLOUR: [u32; 4] = [0xffff, 0, 0xffff, 0xffff];

/// The weights of a block.
struct Grid {
    size: [u32; 2],
    /// With two, one channel has weights of its own.
    planes: u32,
    /// The bits that they take, at the top of the block.
    length: u32,
    /// From 0 to 64. A row of zeros after them saves a test at the edge.
    weights: [u32; 96],
}

impl Grid {
    fn read(block: u128) -> Option<Self> {
        let part = |start, count| field(block, start, count);
        let (a, b, mut is_fine, mut planes) = (part(5, 2), part(7, 2), part(9, 1), 1 + part(10, 1));
        let size = match (part(0, 2), part(2, 2), b) {
            (0, 0, _) => return None,
            (0, _, 0) => [12, a + 2],
            (0, _, 1) => [a + 2, 12],
            (0, _, 2) => {
                (is_fine, planes) = (0, 1);
                [a + 6, part(9, 2) + 6]
            }
            (0, ..) => *[[6, 10], [10, 6]].get(a as usize)?,
            (_, 0, _) => [b + 4, a + 2],
            (_, 1, _) => [b + 8, a + 2],
            (_, 2, _) => [a + 2, b + 8],
            (.., 0 | 1) => [a + 2, b + 6],
            _ => [b, a + 2],
        };
        let precision = if part(0, 2) == 0 {
            part(2, 2)
        } else {
            part(0, 2)
        };
        let range = Range::of(LEVELS[(6 * is_fine + 2 * precision + part(4, 1) - 2) as usize]);
        let count = size[0] * size[1] * planes;
        let (length, mut weights) = (range.length(count), [0; 96]);
        if count > 64 || !(24..=96).contains(&length) {
            return None;
        }
        range.read(block.reverse_bits(), 6, &mut weights[..count as usize]);
        let weights = weights.map(|own| own + u32::from(own > 32));
        Some(Self {
            size,
            planes,
            length,
            weights,
        })
    }

    /// The weight of a texel of a block of this size, filtered from the four around it.
    fn weight(&self, texel: [u32; 2], block: [u32; 2], plane: u32) -> u32 {
        let [x, y] = from_fn(|axis| {
            let step = (1024 + block[axis] / 2) / (block[axis] - 1);
            (step * texel[axis] * (self.size[axis] - 1) + 32) >> 6
        });
        let (across, up, first) = (x % 16, y % 16, x / 16 + y / 16 * self.size[0]);
        let far = (across * up + 8) >> 4;
        let shares = [
            (0, 16 + far - across - up),
            (1, across - far),
            (self.size[0], up - far),
            (self.size[0] + 1, far),
        ];
        let weighed = shares.map(|(way, share)| {
            share * self.weights[((first + way) * self.planes + plane) as usize]
        });
        (weighed.iter().sum::<u32>() + 8) >> 4
    }
}

/// Gives `store` the number and the 16-bit channels of each texel, unless the block is illegal.
fn interpolate(
    block: u128,
    size: [u32; 2],
    is_srgb: bool,
    mut store: impl FnMut(usize, [u32; 4]),
) -> Option<()> {
    let part = |start, count| field(block, start, count);
    let grid = Grid::read(block).filter(|own| own.size[0] <= size[0] && own.size[1] <= size[1])?;
    let partitions = part(11, 2) + 1;
    // The endpoints lie between the fields at the bottom of the block and those below the weights.
    let (start, mut end) = (if partitions == 1 { 17 } else { 29 }, 128 - grid.length);
    let modes: [u32; 4] = match (partitions, part(23, 2)) {
        (1, _) => [part(13, 4); 4],
        (_, 0) => [part(25, 4); 4],
        (_, class) => {
            end -= 3 * partitions - 4;
            let bits = part(25, 4) | part(end, 3 * partitions - 4) << 4;
            from_fn(|own| {
                4 * (class - 1 + (bits >> own & 1)) + (bits >> partitions >> (2 * own) & 3)
            })
        }
    };
    end -= 2 * (grid.planes - 1);
    let own_plane = (grid.planes == 2).then(|| part(end, 2) as usize);
    let counts = modes.map(|mode| 2 + mode as usize / 4 * 2);
    let (total, mut values) = (counts[..partitions as usize].iter().sum::<usize>(), [0; 18]);
    if partitions * grid.planes > 6 {
        return None;
    }
    let mut ranges = LEVELS[4..].iter().map(|&levels| Range::of(levels));
    let range = ranges.rfind(|own| start + own.length(total as u32) <= end)?;
    range.read(block >> start, 8, values.get_mut(..total)?);
    let mut rest = &values[..total];
    let ends: [_; 4] = from_fn(|own| endpoints(modes[own], rest.split_off(..counts[own])?));

    let (partition, scale) = (
        partitioner(part(13, 10), partitions),
        1 + u32::from(size[0] * size[1] < 31),
    );
    let widened = |own: i32| (own as u32) << 8 | if is_srgb { 0x80 } else { own as u32 };
    for number in 0..size[0] * size[1] {
        let texel = [number % size[0], number / size[0]];
        let weights = [0, grid.planes - 1].map(|plane| grid.weight(texel, size, plane));
        let colour =
            ends[partition(texel.map(|at| at * scale))].map_or(ERROR_COLOUR, |[first, second]| {
                from_fn(|channel| {
                    let weight = weights[usize::from(own_plane == Some(channel))];
                    (widened(first[channel]) * (64 - weight)
                        + widened(second[channel]) * weight
                        + 32)
                        >> 6
                })
            });
        store(number as usize, colour);
    }
    Some(())
}

/// The colour of a block that has only one. It also tells how far that colour goes on.
fn constant(block: u128) -> Option<[u32; 4]> {
    let extent: [u32; 4] = from_fn(|own| field(block, 12 + 13 * own as u32, 13));
    let is_legal = extent == [0x1fff; 4] || (extent[0] < extent[1] && extent[2] < extent[3]);
    (is_legal && field(block, 9, 1) == 0)
        .then(|| from_fn(|own| field(block, 64 + 16 * own as u32, 16)))
}

/// Fills `texels`, row by row.
pub(super) fn decode(block: &[u8], size: [u32; 2], is_srgb: bool, texels: &mut [[f32; 4]]) {
    let block = u128::from_le_bytes(block.try_into().expect("a block has 16 bytes"));
    let number = |own: u32| match is_srgb || own == 0xffff {
        true => (own >> 8) as f32 / 255.0,
        false => own as f32 / 65536.0,
    };
    if field(block, 0, 9) == 0x1fc {
        texels.fill(constant(block).unwrap_or(ERROR_COLOUR).map(number));
    } else if interpolate(block, size, is_srgb, |at, colour| {
        texels[at] = colour.map(number)
    })
    .is_none()
    {
        texels.fill(ERROR_COLOUR.map(number));
    }
}
