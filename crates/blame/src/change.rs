//! Walks the pixels, words and vertices in which two runs of a test differ.

use std::ops::Range;

use nir_core::Scalar;
use sim_capture::{Layout, Output};
use sim_runtime::Encoding;

use crate::Value;
use crate::place::Namer;

/// Where in an [`Output`] a value lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// A pixel or texel, by x, y and layer.
    Texel([u32; 3]),
    /// A byte offset in a buffer.
    Word(u32),
    /// A vertex, and the index of a scalar in its record.
    Vertex(u32, usize),
}

/// A pixel, a word or a scalar of a vertex whose bits differ between two runs.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    /// Where it is.
    pub spot: Spot,
    /// Its values in both runs: for a pixel, those of each channel of each sample.
    pub values: &'a [[Value; 2]],
}

fn value(scalar: Scalar, bytes: &[u8]) -> Value {
    let bits = (bytes.iter()).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Value { scalar, bits }
}

/// Visits the changes among some pixels of a picture.
pub(crate) fn texels(both: [&Output; 2], pixels: Range<usize>, visit: &mut dyn FnMut(Change)) {
    let Layout::Texels {
        format,
        size,
        origin,
        ..
    } = both[0].layout
    else {
        return;
    };
    let [first, second] = both.map(|own| &own.bytes);
    let [width, height, depth] = size.map(|extent| extent as usize);
    let stride = (first.len() / (width * height * depth).max(1)).max(1);
    let scalars = format.channels.map(|channel| match channel.encoding {
        Encoding::Uint => Scalar::U32,
        Encoding::Sint => Scalar::I32,
        _ => Scalar::F32,
    });
    let channels: Vec<usize> = (0..4).filter(|&c| format.channels[c].bits > 0).collect();
    let mut values = Vec::new();
    let pairs = first.chunks(stride).zip(second.chunks(stride));
    let pairs = pairs.enumerate().skip(pixels.start).take(pixels.len());
    for (index, (a, b)) in pairs.filter(|(_, (a, b))| a != b) {
        values.clear();
        let sample = usize::from(format.bytes);
        for (a, b) in a.chunks(sample).zip(b.chunks(sample)) {
            let both = [format.decode(a), format.decode(b)];
            values.extend(channels.iter().map(|&channel| {
                both.map(|texel| Value {
                    scalar: scalars[channel],
                    bits: texel[channel].into(),
                })
            }));
        }
        let [x, y, z] = [
            index % width,
            index / width % height,
            index / width / height,
        ];
        visit(Change {
            spot: Spot::Texel([origin[0] + x as u32, origin[1] + y as u32, z as u32]),
            values: &values,
        });
    }
}

/// Visits the scalars that differ. `describe` gives the type and the spot of the one at a byte.
fn scalars(
    [first, second]: [&[u8]; 2],
    mut describe: impl FnMut(usize, bool) -> (Scalar, Spot),
    visit: &mut dyn FnMut(Change),
) {
    let (mut start, length) = (0, first.len().min(second.len()));
    while start < length {
        let near = start..(start + 8).min(length);
        let (scalar, spot) = describe(start, first[near.clone()] != second[near]);
        let end = (start + usize::from(scalar.bits / 8).max(1)).min(length);
        if first[start..end] != second[start..end] {
            let values = [[first, second].map(|bytes| value(scalar, &bytes[start..end]))];
            visit(Change {
                spot,
                values: &values,
            });
        }
        start = end;
    }
}

/// Visits each change between two runs' versions of one output.
pub fn for_each_change([first, second]: [&Output; 2], visit: &mut dyn FnMut(Change)) {
    let bytes = [&first.bytes[..], &second.bytes[..]];
    match &first.layout {
        _ if bytes[0] == bytes[1] => {}
        Layout::Texels { .. } => texels([first, second], 0..usize::MAX, visit),
        Layout::Words { offset, block } => {
            let describe = |start: usize, differs: bool| {
                let at = offset + start as u32;
                let block = block.as_ref().filter(|_| differs);
                let scalar = block.and_then(|block| Namer::of(block).member_type(block.slot, at));
                let scalar = scalar.filter(|own| own.bits >= 16).unwrap_or(Scalar::U32);
                (scalar, Spot::Word(at))
            };
            scalars(bytes, describe, visit);
        }
        Layout::Vertices(record) => {
            let mut numbers = 0..;
            let describe = |_, _| {
                let number: usize = numbers.next().expect("the range has no end");
                let index = number % record.len();
                let scalar = Some(record[index].1).filter(|scalar| scalar.bits >= 32);
                let spot = Spot::Vertex((number / record.len()) as u32, index);
                (scalar.unwrap_or(Scalar::U32), spot)
            };
            scalars(bytes, describe, visit);
        }
    }
}
