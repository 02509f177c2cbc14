//! Drops the primitives that `gl_CullDistance` rules out.

use std::borrow::Cow;
use std::ops::Range;

use nir_link::VertexInterface;

use super::shaded::{Assembled, Vertices};

/// The words of a vertex that hold the distances.
pub(crate) fn cull_distances(interface: &VertexInterface) -> Range<usize> {
    interface.output("gl_CullDistance").map_or(0..0, |port| {
        let first = usize::from(port.word);
        first..first + port.ty.scalar_count() as usize
    })
}

/// Those for which no one distance is negative at every vertex.
pub(crate) fn survivors<'a>(
    distances: Range<usize>,
    primitives: &'a [Assembled],
    vertices: &Vertices,
) -> Cow<'a, [Assembled]> {
    if distances.is_empty() {
        return primitives.into();
    }
    let is_culled = |primitive: &Assembled| {
        let is_negative = |vertex, word: usize| f32::from_bits(vertices.get(vertex)[word]) < 0.0;
        distances.clone().any(|word| {
            primitive
                .vertices
                .iter()
                .all(|&vertex| is_negative(vertex, word))
        })
    };
    primitives
        .iter()
        .filter(|primitive| !is_culled(primitive))
        .copied()
        .collect()
}
