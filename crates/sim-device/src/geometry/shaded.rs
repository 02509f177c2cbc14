//! Shaded vertices, and the primitives that refer to them.

/// The output words of shaded vertices, one vertex after another.
#[derive(Default)]
pub(crate) struct Vertices {
    pub words: Vec<u32>,
    /// At least 1.
    pub stride: usize,
}

impl Vertices {
    #[inline(always)]
    pub fn get(&self, vertex: u32) -> &[u32] {
        &self.words[vertex as usize * self.stride..][..self.stride]
    }
}

/// A point, line or triangle, as indices into [`Vertices`].
#[derive(Clone, Copy)]
pub(crate) struct Assembled {
    /// The last is repeated if there are fewer than three.
    pub vertices: [u32; 3],
    pub count: u8,
    /// A bit for each edge, from the vertex of that number on, that is not a polygon's diagonal.
    pub edges: u8,
    /// The vertex whose values flat inputs take.
    pub provoking: u32,
    pub id: u32,
}
