//! Clips lines and triangles against planes in clip space.

use smallvec::SmallVec;

/// A vertex of a clipped primitive.
#[derive(Clone, Copy)]
pub(super) struct ClipVertex {
    pub position: [f64; 4],
    /// How much of each of the primitive's own vertices it is.
    pub weights: [f64; 3],
}

/// The side of a plane that is kept.
#[derive(Clone, Copy)]
pub(super) enum HalfSpace {
    /// Where the dot product with the position is not negative.
    Plane([f64; 4]),
    /// Where a distance, given at the primitive's own vertices, is not negative.
    Distances([f64; 3]),
}

impl HalfSpace {
    fn distance(&self, vertex: &ClipVertex) -> f64 {
        let dot = |a: &[f64], b: &[f64]| {
            a.iter()
                .zip(b)
                .filter(|(_, b)| **b != 0.0)
                .map(|(a, b)| a * b)
                .sum()
        };
        match self {
            Self::Plane(plane) => dot(&vertex.position, plane),
            Self::Distances(distances) => dot(distances, &vertex.weights),
        }
    }

    /// Always computed from the inside, so that two triangles cut their shared edge at one place.
    fn crossing(&self, inside: &ClipVertex, outside: &ClipVertex) -> ClipVertex {
        let near = self.distance(inside);
        let share = near / (near - self.distance(outside));
        let mix = |a: f64, b: f64| a + share * (b - a);
        ClipVertex {
            position: std::array::from_fn(|axis| {
                mix(inside.position[axis], outside.position[axis])
            }),
            weights: std::array::from_fn(|vertex| {
                mix(inside.weights[vertex], outside.weights[vertex])
            }),
        }
    }
}

pub(super) type Polygon = SmallVec<[ClipVertex; 8]>;

/// What is left of a convex polygon, or of a line if there are two vertices. It is empty if
/// anything in it is not a finite number.
pub(super) fn clip(mut polygon: Polygon, spaces: impl Iterator<Item = HalfSpace>) -> Polygon {
    let is_line = polygon.len() == 2;
    for space in spaces {
        let mut kept = Polygon::new();
        for (index, vertex) in polygon.iter().enumerate() {
            let next = &polygon[(index + 1) % polygon.len()];
            let [inside, next_inside] = [vertex, next].map(|vertex| space.distance(vertex) >= 0.0);
            kept.extend(inside.then_some(*vertex));
            if inside != next_inside && !(is_line && index == 1) {
                kept.push(if inside {
                    space.crossing(vertex, next)
                } else {
                    space.crossing(next, vertex)
                });
            }
        }
        polygon = kept;
    }
    let is_sound = |vertex: &ClipVertex| {
        vertex.position.iter().all(|part| part.is_finite()) && vertex.position[3] > 0.0
    };
    if polygon.iter().all(is_sound) {
        polygon
    } else {
        Polygon::new()
    }
}
