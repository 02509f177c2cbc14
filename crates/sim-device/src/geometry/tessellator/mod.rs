//! The fixed-function tessellator (OpenGL 4.5, section 11.2.2).
//!
//! The specification leaves open where the short segments of a fractional level lie, and how rings
//! are joined. Those choices follow Direct3D 11, which desktop GPUs are built to.

mod edge;
mod stitch;

use nir_core::{Primitive, PrimitiveLayout, Spacing, Winding};

use edge::{Edge, ONE, level};

/// The levels of a patch, as its control shader wrote them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Levels {
    pub outer: [f32; 4],
    pub inner: [f32; 2],
}

/// The points and primitives of one patch.
#[derive(Default)]
pub(crate) struct Mesh {
    /// Each one's u and v, in fixed point.
    points: Vec<[u32; 2]>,
    /// Indices into `points`: one, two or three for each primitive.
    pub corners: Vec<u32>,
    is_triangle: bool,
}

/// The indices of the points along each side of a ring, counter-clockwise and with both ends.
type Ring = Vec<Vec<u32>>;

impl Mesh {
    pub fn new(layout: &PrimitiveLayout, levels: Levels) -> Self {
        let spacing = layout.spacing.unwrap_or(Spacing::Equal);
        let (outer, inner) = match layout.input {
            Some(Primitive::Triangles) => (&levels.outer[..3], &levels.inner[..1]),
            Some(Primitive::Quads) => (&levels.outer[..], &levels.inner[..]),
            _ => (&levels.outer[..2], &[][..]),
        };
        let mut mesh = Self {
            is_triangle: outer.len() == 3,
            ..Self::default()
        };
        // A level that is not positive, or is NaN, discards the patch.
        if !outer.iter().all(|&level| level > 0.0) {
            return mesh;
        }
        match *outer {
            [lines, segments] => mesh.isolines(lines, segments, spacing),
            _ => mesh.area(outer, inner, spacing),
        }
        if layout.point_mode {
            mesh.corners = (0..mesh.points.len() as u32).collect();
        } else if layout.winding == Some(Winding::Clockwise) && !inner.is_empty() {
            mesh.corners
                .chunks_mut(3)
                .for_each(|triangle| triangle.swap(1, 2));
        }
        mesh
    }

    /// The bits of each point's `gl_TessCoord`.
    pub fn coordinates(&self) -> impl Iterator<Item = [u32; 3]> {
        self.points.iter().map(|&[u, v]| {
            let w = if self.is_triangle { ONE - u - v } else { 0 };
            [u, v, w].map(|part| (part as f32 / ONE as f32).to_bits())
        })
    }

    fn add(&mut self, point: [u32; 2]) -> u32 {
        self.points.push(point);
        self.points.len() as u32 - 1
    }

    fn isolines(&mut self, lines: f32, segments: f32, spacing: Spacing) {
        let across = Edge::outer(level(lines, Spacing::Equal), Spacing::Equal);
        let along = Edge::outer(level(segments, spacing), spacing);
        for &v in &across.0[..across.segments()] {
            let first = self.points.len() as u32;
            self.points.extend(along.0.iter().map(|&u| [u, v]));
            let starts = first..first + along.segments() as u32;
            self.corners
                .extend(starts.flat_map(|start| [start, start + 1]));
        }
    }

    /// Adds a ring, whose sides have so many segments. `point` gives a side's point at an index.
    fn ring(&mut self, segments: &[usize], point: impl Fn(usize, usize) -> [u32; 2]) -> Ring {
        let first = self.points.len() as u32;
        let total = segments.iter().sum::<usize>() as u32;
        let side = |(side, &count): (usize, &usize)| {
            let mut row: Vec<u32> = (0..count)
                .map(|index| self.add(point(side, index)))
                .collect();
            row.push(first + (self.points.len() as u32 - first) % total);
            row
        };
        segments.iter().enumerate().map(side).collect()
    }

    fn area(&mut self, outer: &[f32], inner: &[f32], spacing: Spacing) {
        let edges = |levels: &[f32], edge: fn(u32, Spacing) -> Edge| -> Vec<Edge> {
            levels
                .iter()
                .map(|&own| edge(level(own, spacing), spacing))
                .collect()
        };
        let sides = edges(outer, Edge::outer);
        let segments: Vec<usize> = sides.iter().map(Edge::segments).collect();
        let mut ring = self.ring(&segments, |side, index| {
            let (forth, back) = (sides[side].0[index], ONE - sides[side].0[index]);
            match (side, sides.len()) {
                (0, _) => [0, back],
                (1, _) => [forth, 0],
                (_, 3) => [back, forth],
                (2, _) => [ONE, forth],
                _ => [back, ONE],
            }
        });
        if outer
            .iter()
            .chain(inner)
            .all(|&own| level(own, spacing) == ONE)
        {
            let whole = [0, 1, 2, 0, 2, 3];
            return self.corners.extend(if self.is_triangle {
                &[0, 1, 2]
            } else {
                &whole[..]
            });
        }
        let inside = match &edges(inner, Edge::inner)[..] {
            [across, up] => self.quad_rings(across, up),
            only => self.triangle_rings(&only[0]),
        };
        for (depth, next) in inside.into_iter().enumerate() {
            let join = if depth == 0 {
                stitch::transition
            } else {
                stitch::regular
            };
            ring.iter()
                .zip(&next)
                .for_each(|(outer, inner)| join(outer, inner, &mut self.corners));
            ring = next;
        }
        self.fill_centre(&ring);
    }

    /// Each ring's corners lie where the perpendiculars through the level's points meet.
    fn triangle_rings(&mut self, edge: &Edge) -> Vec<Ring> {
        let count = edge.segments();
        let ring = |depth: usize| {
            if 2 * depth == count {
                return vec![vec![self.add([ONE / 3; 2])]; 3];
            }
            let inset = (edge.0[depth] * (2 * ONE / 3) + edge::HALF) >> 16;
            self.ring(&[count - 2 * depth; 3], |side, index| {
                let along = |index: usize| edge.0[index] - inset.div_ceil(2);
                let (forth, back) = (along(depth + index), along(count - depth - index));
                match side {
                    0 => [inset, back],
                    1 => [forth, inset],
                    _ => [back, ONE - back - inset],
                }
            })
        };
        (1..=count / 2).map(ring).collect()
    }

    /// The inner points of a quad are a grid. Its last ring may be a line or a point.
    fn quad_rings(&mut self, across: &Edge, up: &Edge) -> Vec<Ring> {
        let (width, height, first) = (across.segments(), up.segments(), self.points.len());
        for &v in &up.0[1..height] {
            self.points
                .extend(across.0[1..width].iter().map(|&u| [u, v]));
        }
        let at = |x: usize, y: usize| (first + (y - 1) * (width - 1) + x - 1) as u32;
        let ring = |depth: usize| {
            let (right, top) = (width - depth, height - depth);
            vec![
                (depth..=top).rev().map(|y| at(depth, y)).collect(),
                (depth..=right).map(|x| at(x, depth)).collect(),
                (depth..=top).map(|y| at(right, y)).collect(),
                (depth..=right).rev().map(|x| at(x, top)).collect(),
            ]
        };
        (1..=width.min(height) / 2).map(ring).collect()
    }

    /// An odd level leaves a triangle, or a row of cells, inside the last ring.
    fn fill_centre(&mut self, ring: &Ring) {
        let reversed = |row: &[u32]| row.iter().rev().copied().collect::<Vec<_>>();
        match &ring[..] {
            _ if ring.iter().any(|side| side.len() == 1) => {}
            [left, bottom, _, top] if bottom.len() > left.len() => {
                stitch::strip(bottom, &reversed(top), None, &mut self.corners)
            }
            [left, _, right, _] => {
                let middle = left.len().is_multiple_of(2).then(|| left.len() / 2 - 1);
                stitch::strip(left, &reversed(right), middle, &mut self.corners);
            }
            sides => self.corners.extend(sides.iter().map(|side| side[0])),
        }
    }
}

#[cfg(test)]
mod tests;
