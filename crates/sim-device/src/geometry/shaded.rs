//! Shaded vertices, and the primitives that refer to them.

/// The output words of shaded vertices, one vertex after another.
#[derive(Default)]
pub(crate) struct Vertices {
    pub words: Vec<u32>,
    /// At least 1.
    pub stride: usize,
    /// Their places in the window, if the vertex stage has found those on its way.
    pub projected: Vec<Projected>,
}

/// Eight vertices in the window.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Projected {
    /// The bits of their x, y, depth and 1 / w.
    pub corners: [[u32; 8]; 4],
    pub outcodes: [u32; 8],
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
    /// A line lacks the first bit if it goes on from the line before it.
    pub edges: u8,
    /// The vertex whose values flat inputs take.
    pub provoking: u32,
    pub id: u32,
}

impl Assembled {
    /// The same primitive, after its vertices have moved.
    pub fn renumbered(self, mut number: impl FnMut(u32) -> u32) -> Self {
        Self {
            vertices: self.vertices.map(&mut number),
            provoking: number(self.provoking),
            ..self
        }
    }
}

/// The vertex streams of a geometry shader.
pub(crate) const STREAMS: usize = nir_core::limits::gl::MAX_VERTEX_STREAMS as usize;

/// Primitives as a geometry or tessellation shader takes them, with all their vertices.
#[derive(Default)]
pub(crate) struct Groups {
    /// The vertices of each.
    pub size: usize,
    /// Indices into [`Vertices`], one primitive after another.
    pub corners: Vec<u32>,
    /// Each one's `gl_PrimitiveID`.
    pub ids: Vec<u32>,
}

impl Groups {
    pub fn clear(&mut self) {
        self.corners.clear();
        self.ids.clear();
    }

    /// The same as points, lines or triangles.
    pub fn assembled(&self, first_provokes: bool) -> Vec<Assembled> {
        let last = self.size - 1;
        let assemble = |(corners, &id): (&[u32], &u32)| Assembled {
            vertices: [0, 1, 2].map(|corner| corners[last.min(corner)]),
            count: self.size as u8,
            edges: 7,
            provoking: corners[if first_provokes { 0 } else { last }],
            id,
        };
        self.corners
            .chunks(self.size)
            .zip(&self.ids)
            .map(assemble)
            .collect()
    }
}
