//! Compresses texels to S3TC, RGTC and BPTC. GL leaves the quality open.
//!
//! Each block gets one line through its texels, between the two that lie farthest apart. So a
//! block of one or two colours keeps them, to the precision of the format's endpoints.

use std::array::from_fn;

use sim_runtime::Format;

use super::{Codec, Compression};

type Block<const N: usize> = [[f32; N]; 16];

fn squared_distance<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Two texels that are about as far apart as any.
fn endpoints<const N: usize>(texels: &Block<N>) -> [[f32; N]; 2] {
    let farthest = |from| {
        let distance = |texel: &[f32; N]| squared_distance(*texel, from);
        let found = (texels.iter()).max_by(|a, b| distance(a).total_cmp(&distance(b)));
        *found.expect("a block has texels")
    };
    let end = farthest(texels[0]);
    [farthest(end), end]
}

/// For each texel, which of `steps + 1` even points from one end to the other is nearest.
fn positions<const N: usize>(
    texels: &Block<N>,
    [start, end]: [[f32; N]; 2],
    steps: u8,
) -> [u8; 16] {
    let length = squared_distance(start, end).max(f32::MIN_POSITIVE);
    texels.map(|texel| {
        let along: f32 = (0..N)
            .map(|c| (texel[c] - start[c]) * (end[c] - start[c]))
            .sum();
        ((along / length * f32::from(steps)).round() as u8).min(steps)
    })
}

/// Joins fields, each a value and its width, from the lowest bit on.
fn joined(fields: impl IntoIterator<Item = (u32, u32)>) -> u128 {
    let append = |(bits, used): (u128, u32), (value, width): (u32, u32)| {
        (
            bits | (u128::from(value) & ((1 << width) - 1)) << used,
            used + width,
        )
    };
    fields.into_iter().fold((0, 0), append).0
}

/// The order of the two endpoints chooses between four colours, and three with transparency.
fn bc1(texels: &Block<4>, has_holes: bool) -> u128 {
    let is_hole = texels.map(|texel| has_holes && texel[3] < 0.5);
    let opaque = is_hole.iter().position(|hole| !hole).unwrap_or(0);
    let colors: Block<3> =
        from_fn(|at| from_fn(|c| texels[if is_hole[at] { opaque } else { at }][c]));
    let packed = |[r, g, b]: [f32; 3]| Format::RGB565.pack([r, g, b, 1.0].map(f32::to_bits)) as u32;
    let (mut ends, needs_holes) = (endpoints(&colors), is_hole.contains(&true));
    if (packed(ends[0]) > packed(ends[1])) == needs_holes {
        ends.reverse();
    }
    let codes: &[u32] = match packed(ends[0]) > packed(ends[1]) {
        true => &[0, 2, 3, 1],
        false => &[0, 2, 1],
    };
    let positions = positions(&colors, ends, codes.len() as u8 - 1).into_iter();
    let code = |(position, hole)| {
        (
            if hole {
                3
            } else {
                codes[usize::from(position)]
            },
            2,
        )
    };
    joined((ends.map(|end| (packed(end), 16)).into_iter()).chain(positions.zip(is_hole).map(code)))
}

fn bc4(texels: &Block<4>, channel: usize, signed: bool) -> u128 {
    let one = if signed { 127.0 } else { 255.0 };
    let values = texels.map(|texel| [(texel[channel] * one).round()]);
    let mut ends = endpoints(&values);
    ends.sort_by(|a, b| b[0].total_cmp(&a[0]));
    let codes =
        positions(&values, ends, 7).map(|at| ([0, 2, 3, 4, 5, 6, 7, 1][usize::from(at)], 3));
    joined((ends.map(|[end]| (end as i32 as u32, 8)).into_iter()).chain(codes))
}

/// BPTC's indices of 4 bits. The first has 3, so its texel must be nearer to the start.
fn anchored<const N: usize>(texels: &Block<N>) -> ([[f32; N]; 2], [(u32, u32); 16]) {
    let mut ends = endpoints(texels);
    if positions(texels, ends, 15)[0] > 7 {
        ends.reverse();
    }
    let mut indices = positions(texels, ends, 15).map(|at| (u32::from(at), 4));
    indices[0] = (indices[0].0.min(7), 3);
    (ends, indices)
}

/// Mode 3, with endpoints of 10 bits. It interpolates the bits of 16-bit floats.
fn bc6h(texels: &Block<4>, signed: bool) -> u128 {
    let scaled = |value: f32| {
        let magnitude = (Format::R16F.pack([value.abs().to_bits(); 4]) as f32).min(31743.0);
        match signed {
            true => (magnitude / 62.0).copysign(value),
            false => f32::from(value > 0.0) * magnitude / 31.0,
        }
    };
    let (ends, indices) = anchored::<3>(&texels.map(|texel| from_fn(|c| scaled(texel[c]))));
    let ends = ends
        .as_flattened()
        .iter()
        .map(|&end| (end as i32 as u32, 10));
    joined([(3, 5)].into_iter().chain(ends).chain(indices))
}

/// Mode 6, with endpoints of 7 bits, and one lowest bit that an endpoint's channels share.
fn bc7(texels: &Block<4>) -> u128 {
    let (ends, indices) = anchored(&texels.map(|texel| texel.map(|value| (value * 255.0).round())));
    // Alpha chooses the shared bit, so that opaque texels stay so.
    let low = ends.map(|end| end[3] as u32 & 1);
    let high = (0..8).map(|at| (ends[at % 2][at / 2] as u32 >> 1, 7));
    let fields = [(1 << 6, 7)].into_iter().chain(high);
    joined(fields.chain(low.map(|bit| (bit, 1))).chain(indices))
}

impl Compression {
    /// The block for 16 texels, row by row, in the lowest [`Self::block_bytes`] bytes.
    pub fn encode(self, texels: &Block<4>) -> u128 {
        match self.codec {
            Codec::Bc1(has_holes) => bc1(texels, has_holes),
            Codec::Bc2 => {
                let alphas = texels.map(|texel| ((texel[3] * 15.0).round() as u32, 4));
                joined(alphas) | bc1(texels, false) << 64
            }
            Codec::Bc3 => bc4(texels, 3, false) | bc1(texels, false) << 64,
            Codec::Bc4(signed) => bc4(texels, 0, signed),
            Codec::Bc5(signed) => bc4(texels, 0, signed) | bc4(texels, 1, signed) << 64,
            Codec::Bc6h(signed) => bc6h(texels, signed),
            Codec::Bc7 => bc7(texels),
            Codec::Etc(_) | Codec::Astc(..) => unreachable!("the caller checks for an encoder"),
        }
    }
}
