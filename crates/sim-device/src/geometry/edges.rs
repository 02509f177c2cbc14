//! Edge flags, which hide some edges of polygons that are drawn as lines or points.

use std::borrow::Cow;

use super::{Assembled, Batch};
use crate::{Device, Draw, Result, VertexInput};

/// A batch's primitives, without the edges that start at a vertex whose flag is 0.
#[inline]
pub(crate) fn flagged<'a>(
    device: &Device,
    draw: &Draw,
    batch: &'a Batch,
) -> Result<Cow<'a, [Assembled]>> {
    let flags: Vec<bool> = match draw.edge_flags {
        None => return Ok(Cow::Borrowed(&batch.primitives)),
        Some(VertexInput::Constant(value)) => vec![value[0] != 0.0; batch.vertices.len()],
        Some(VertexInput::Array(array)) => {
            let memory = device.buffer(array.buffer)?;
            batch
                .vertices
                .iter()
                .map(|&[vertex, _]| array.element(&memory, vertex)[0] != 0.0)
                .collect()
        }
    };
    let hide = |own: &Assembled| {
        let shown = (0..3).map(|edge| u8::from(flags[own.vertices[edge] as usize]) << edge);
        Assembled {
            edges: own.edges & shown.sum::<u8>(),
            ..*own
        }
    };
    Ok(batch.primitives.iter().map(hide).collect())
}
