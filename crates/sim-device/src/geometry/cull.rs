//! Drops the primitives that `gl_CullDistance` rules out.

use std::borrow::Cow;

use nir_link::VertexInterface;

use super::shaded::{Assembled, Vertices};

/// Those for which no one distance is negative at every vertex.
pub(crate) fn survivors<'a>(
    interface: &VertexInterface,
    primitives: &'a [Assembled],
    vertices: &Vertices,
) -> Cow<'a, [Assembled]> {
    let Some(port) = interface.output("gl_CullDistance") else {
        return primitives.into();
    };
    let first = usize::from(port.word);
    let is_culled = |primitive: &Assembled| {
        let is_negative = |vertex, word: usize| f32::from_bits(vertices.get(vertex)[word]) < 0.0;
        (first..first + port.ty.scalar_count() as usize).any(|word| {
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
