//! Groups a draw's vertices into primitives, and those into batches.

use sim_runtime::prefetch_to_write;

use super::elements::Elements;
use super::shaded::{Assembled, Groups};
use crate::Topology::{self, *};
use crate::{Draw, Extent, Result};

/// A batch is drawn when it has this many vertices or primitives.
const BATCH_SIZE: usize = 8192;
/// The entries of the cache that finds vertices which a batch has already.
const CACHE_SIZE: usize = 2048;
/// How many vertices and primitives are prefetched.
const AHEAD: usize = 96;

/// How many points, lines or triangles a run of vertices makes.
pub(super) fn primitive_count(mode: Topology, vertices: usize) -> usize {
    match mode {
        Patches => 0,
        Points => vertices,
        Lines => vertices / 2,
        LineLoop if vertices > 1 => vertices,
        LineLoop | LineStrip => vertices.saturating_sub(1),
        LinesAdjacency => vertices / 4,
        LineStripAdjacency => vertices.saturating_sub(3),
        Triangles => vertices / 3,
        TrianglesAdjacency => vertices / 6,
        TriangleStripAdjacency => vertices.saturating_sub(4) / 2,
        Quads => vertices / 4 * 2,
        QuadStrip => vertices.saturating_sub(2) / 2 * 2,
        TriangleStrip | TriangleFan | Polygon => vertices.saturating_sub(2),
    }
}

/// The places in its run of primitive `n`'s vertices, those of its provoking vertex by the first
/// and the last convention, and its [`Assembled::edges`].
#[inline(always)]
pub(super) fn primitive(mode: Topology, n: usize, vertices: usize) -> ([usize; 3], [usize; 2], u8) {
    let plain = |places: [usize; 3]| (places, [places[0], places[2]], 7);
    let line = |start, end| plain([start, end, end]);
    let strip = |(places, provoking, _)| (places, provoking, u8::from(n == 0));
    let quad = |[a, b, c, d]: [usize; 4], last| match n % 2 {
        0 => ([a, b, d], [a, last], 0b101),
        _ => ([b, c, d], [a, last], 0b011),
    };
    let odd = n % 2;
    match mode {
        Points | Patches => plain([n; 3]),
        Lines => line(2 * n, 2 * n + 1),
        LineStrip | LineLoop => strip(line(n, (n + 1) % vertices)),
        LinesAdjacency => line(4 * n + 1, 4 * n + 2),
        LineStripAdjacency => strip(line(n + 1, n + 2)),
        Triangles => plain([3 * n, 3 * n + 1, 3 * n + 2]),
        TrianglesAdjacency => plain([6 * n, 6 * n + 2, 6 * n + 4]),
        TriangleStrip => ([n + odd, n + 1 - odd, n + 2], [n, n + 2], 7),
        TriangleStripAdjacency => (
            [2 * (n + odd), 2 * (n + 1 - odd), 2 * n + 4],
            [2 * n, 2 * n + 4],
            7,
        ),
        TriangleFan => ([0, n + 1, n + 2], [n + 1, n + 2], 7),
        Quads => quad([0, 1, 2, 3].map(|corner| n / 2 * 4 + corner), n / 2 * 4 + 3),
        QuadStrip => quad([0, 1, 3, 2].map(|corner| n - odd + corner), n - odd + 3),
        Polygon => (
            [0, n + 1, n + 2],
            [0; 2],
            u8::from(n == 0) | 2 | u8::from(n + 3 == vertices) << 2,
        ),
    }
}

/// The place in its run of one of the `size` vertices that a shader gets for primitive `n` of
/// `total` (OpenGL 4.5, section 10.1).
fn group_corner(
    mode: Topology,
    [n, total]: [usize; 2],
    [corner, size]: [usize; 2],
    first_provokes: bool,
) -> usize {
    let is_odd = n % 2 == 1;
    match mode {
        LineLoop => (n + corner) % total,
        LineStrip | LineStripAdjacency => n + corner,
        // A triangle is turned so that its provoking vertex comes first or last.
        TriangleStrip if is_odd && first_provokes => n + [0, 2, 1][corner],
        TriangleFan if first_provokes => [n + 1, n + 2, 0][corner],
        TriangleStrip | TriangleFan => primitive(mode, n, total + 2).0[corner],
        TriangleStripAdjacency => {
            let first = 2 * n;
            let before = first.checked_sub(2).unwrap_or(1);
            let after = first + if n + 1 == total { 5 } else { 6 };
            let places = match is_odd {
                false => [first, before, first + 2, after, first + 4, first + 3],
                true => [first + 2, before, first, first + 3, first + 4, after],
            };
            places[(corner + 2 * usize::from(is_odd && first_provokes)) % 6]
        }
        _ => n * size + corner,
    }
}

/// Primitives, and the vertices that must be shaded for them.
pub(crate) struct Batch {
    /// Each one's number and instance.
    pub vertices: Vec<[u32; 2]>,
    pub primitives: Vec<Assembled>,
    /// In place of `primitives`, if a geometry or tessellation shader takes them.
    pub groups: Groups,
    /// Indices into `vertices`, which may be stale, so that it never needs clearing.
    cache: Box<[u16; CACHE_SIZE]>,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            vertices: Vec::new(),
            primitives: Vec::new(),
            groups: Groups::default(),
            cache: Box::new([0; CACHE_SIZE]),
        }
    }
}

impl Batch {
    #[inline(always)]
    fn slot(&mut self, vertex: [u32; 2]) -> u32 {
        let entry = &mut self.cache[vertex[0] as usize % CACHE_SIZE];
        if self.vertices.get(usize::from(*entry)) != Some(&vertex) {
            *entry = self.vertices.len() as u16;
            self.vertices.push(vertex);
        }
        (*entry).into()
    }

    /// Asks for the memory of later primitives, which other threads have read for the last batch.
    #[inline(always)]
    fn prefetch(&self) {
        prefetch_to_write(self.vertices.as_ptr_range().end.wrapping_add(AHEAD));
        prefetch_to_write(self.primitives.as_ptr_range().end.wrapping_add(AHEAD));
    }

    fn clear(&mut self) {
        self.vertices.clear();
        self.primitives.clear();
        self.groups.clear();
    }

    #[inline(always)]
    fn flush_if_full(&mut self, flush: &mut dyn FnMut(&Self) -> Result) -> Result {
        if self.vertices.len().max(self.primitives.len()) >= BATCH_SIZE {
            flush(self)?;
            self.clear();
        }
        Ok(())
    }

    /// Adds triangles that share no vertex, and so need no cache.
    fn separate_triangles(
        &mut self,
        [first, instance]: [u32; 2],
        count: usize,
        first_provokes: bool,
        flush: &mut dyn FnMut(&Self) -> Result,
    ) -> Result {
        let (mut done, provoking) = (0, if first_provokes { 0 } else { 2 });
        while done < count as u32 {
            let (slot, start) = (self.vertices.len() as u32, first.wrapping_add(3 * done));
            let taken = (count as u32 - done).min((BATCH_SIZE as u32 - slot).div_ceil(3));
            (self.vertices).extend((0..3 * taken).map(|at| [start.wrapping_add(at), instance]));
            self.primitives.extend((0..taken).map(|number| {
                let own = slot + 3 * number;
                Assembled {
                    vertices: [own, own + 1, own + 2],
                    count: 3,
                    edges: 7,
                    provoking: own + provoking,
                    id: done + number,
                }
            }));
            done += taken;
            self.flush_if_full(flush)?;
        }
        Ok(())
    }

    /// Adds points, a strip or a fan, whose vertices follow each other and so need no cache.
    fn whole_run(&mut self, draw: &Draw, [first, instance]: [u32; 2], length: usize) {
        let (mode, slot) = (draw.topology, self.vertices.len());
        let total = primitive_count(mode, length);
        for at in 0..if total > 0 { length as u32 } else { 0 } {
            self.vertices.push([first.wrapping_add(at), instance]);
        }
        for number in 0..total {
            let ([a, b, c], provoking, edges) = primitive(mode, number, length);
            self.primitives.push(Assembled {
                vertices: [(slot + a) as u32, (slot + b) as u32, (slot + c) as u32],
                count: mode.corners(),
                edges,
                provoking: (slot + provoking[usize::from(!draw.first_provokes)]) as u32,
                id: number as u32,
            });
        }
    }

    /// Adds a list of triangles without restarts, which most meshes are.
    fn indexed_triangles(
        &mut self,
        [base, instance]: [u32; 2],
        indices: &[u32],
        first_provokes: bool,
        flush: &mut dyn FnMut(&Self) -> Result,
    ) -> Result {
        for (id, &[a, b, c]) in (0..).zip(indices.as_chunks().0) {
            let mut slot = |index: u32| self.slot([base.wrapping_add(index), instance]);
            let vertices = [slot(a), slot(b), slot(c)];
            self.prefetch();
            self.primitives.push(Assembled {
                vertices,
                count: 3,
                edges: 7,
                provoking: vertices[if first_provokes { 0 } else { 2 }],
                id,
            });
            self.flush_if_full(flush)?;
        }
        Ok(())
    }

    /// Like [`Self::assemble`], into groups of `size` vertices.
    pub fn group(
        &mut self,
        draw: &Draw,
        (extent, elements): (Extent, &Elements),
        size: usize,
        flush: &mut dyn FnMut(&Self) -> Result,
    ) -> Result {
        let (base, indices, restart, range_length) = elements.parts();
        self.clear();
        self.groups.size = size;
        for instance in (0..extent.instances).take_while(|_| extent.count > 0) {
            let mut ids = 0..;
            for indices in indices.split(|&index| restart == Some(index)) {
                let length = range_length.unwrap_or(indices.len());
                let total = match draw.topology {
                    Patches => length / size,
                    mode => primitive_count(mode, length),
                };
                for (number, id) in (0..total).zip(&mut ids) {
                    for corner in 0..size {
                        let place = group_corner(
                            draw.topology,
                            [number, total],
                            [corner, size],
                            draw.first_provokes,
                        );
                        let index = indices.get(place).copied().unwrap_or(place as u32);
                        let slot = self.slot([base.wrapping_add(index), instance]);
                        self.groups.corners.push(slot);
                    }
                    self.groups.ids.push(id);
                    if self.groups.corners.len() >= BATCH_SIZE {
                        flush(self)?;
                        self.clear();
                    }
                }
            }
        }
        if self.groups.ids.is_empty() {
            Ok(())
        } else {
            flush(self)
        }
    }

    /// Hands all of a draw to `flush`, a batch at a time.
    pub fn assemble(
        &mut self,
        draw: &Draw,
        extent: Extent,
        elements: &Elements,
        flush: &mut dyn FnMut(&Self) -> Result,
    ) -> Result {
        let (mode, first_provokes) = (draw.topology, draw.first_provokes);
        let count = mode.corners();
        let (base, indices, restart, range_length) = elements.parts();
        let is_list = mode == Triangles && restart.is_none_or(|own| !indices.contains(&own));
        self.clear();
        for instance in (0..extent.instances).take_while(|_| extent.count > 0) {
            if let (Triangles, &Elements::Range(first, length)) = (mode, elements) {
                self.separate_triangles([first, instance], length / 3, first_provokes, flush)?;
                continue;
            } else if is_list {
                self.indexed_triangles([base, instance], indices, first_provokes, flush)?;
                continue;
            }
            if let (
                Points | LineStrip | TriangleStrip | TriangleFan,
                &Elements::Range(first, length),
            ) = (mode, elements)
                && self.vertices.len() + length <= BATCH_SIZE
            {
                self.whole_run(draw, [first, instance], length);
                self.flush_if_full(flush)?;
                continue;
            }
            let mut id = 0;
            // A range is one run, without indices.
            for indices in indices.split(|&index| restart == Some(index)) {
                let length = range_length.unwrap_or(indices.len());
                let vertex = |place: usize| {
                    [
                        base.wrapping_add(*indices.get(place).unwrap_or(&(place as u32))),
                        instance,
                    ]
                };
                let total = primitive_count(mode, length);
                for number in 0..total {
                    let (places, provoking, edges) = primitive(mode, number, length);
                    let vertices = [
                        self.slot(vertex(places[0])),
                        self.slot(vertex(places[1])),
                        self.slot(vertex(places[2])),
                    ];
                    self.prefetch();
                    let provoking = self.slot(vertex(provoking[usize::from(!first_provokes)]));
                    self.primitives.push(Assembled {
                        vertices,
                        count,
                        edges,
                        provoking,
                        id,
                    });
                    // The triangles of one quad or polygon have one number.
                    id += u32::from(match mode {
                        Quads | QuadStrip => number % 2 == 1,
                        Polygon => number + 1 == total,
                        _ => true,
                    });
                    self.flush_if_full(flush)?;
                }
            }
        }
        if self.primitives.is_empty() {
            Ok(())
        } else {
            flush(self)
        }
    }
}
