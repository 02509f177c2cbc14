//! Varyings as software drivers interpolate them: each from a plane equation in the window, set up
//! and evaluated in that driver's order of operations. It replaces the barycentric values.

use nir_core::Interpolation;
use nir_core::methods::Interpolator as Method;
use sim_runtime::Wave;

use super::footprint::Footprint;
use super::input::{Input, Place};
use super::primitive::*;
use crate::geometry::Vertices;

#[derive(Clone, Copy)]
pub(crate) struct Planes {
    pub method: Method,
    /// The first output word of `gl_Position`.
    pub position: usize,
    /// The viewport's transformation of x and y.
    pub scale: [f32; 2],
    pub offset: [f32; 2],
}

/// A vertex in the window.
#[derive(Clone, Copy)]
struct Corner {
    vertex: u32,
    x: f32,
    y: f32,
    clip_y: f32,
    w: f32,
    reciprocal: f32,
}

impl Planes {
    fn corner(&self, vertex: u32, vertices: &Vertices) -> Corner {
        let words = &vertices.get(vertex)[self.position..];
        let clip = [0, 1, 3].map(|index| f32::from_bits(words[index]));
        let reciprocal = 1.0 / clip[2];
        let [x, y] = [0, 1].map(|axis| {
            let (divided, scale, offset) =
                (clip[axis] * reciprocal, self.scale[axis], self.offset[axis]);
            match self.method {
                Method::Llvmpipe => divided.mul_add(scale, offset),
                // Its pixel centres are whole numbers.
                Method::SwiftShader => {
                    (offset * 16.0 - 8.0 + divided * (scale * 16.0)).round_ties_even() / 16.0
                }
                Method::Softpipe | Method::Barycentric => divided * scale + offset,
            }
        });
        Corner {
            vertex,
            x,
            y,
            clip_y: clip[1],
            w: clip[2],
            reciprocal,
        }
    }

    /// The corners in the order that the driver takes them in.
    fn sorted(&self, mut corners: [Corner; 3]) -> [Corner; 3] {
        let [a, b, c] = corners;
        match self.method {
            Method::Llvmpipe if (a.x - b.x) * (c.y - a.y) < (c.x - a.x) * (a.y - b.y) => {
                corners.swap(0, 1)
            }
            Method::Softpipe => corners.sort_by(|a, b| a.y.total_cmp(&b.y)),
            Method::SwiftShader => {
                for key in [|own: Corner| own.clip_y, |own: Corner| -own.w] {
                    let keys = corners.map(key);
                    let least = keys[0].min(keys[1]).min(keys[2]);
                    corners.rotate_left(
                        (usize::from(keys[1] == least) + 2 * usize::from(keys[2] == least)) % 3,
                    );
                }
            }
            Method::Llvmpipe | Method::Barycentric => {}
        }
        corners
    }

    /// The values in a quad's lanes, from those at the corners.
    fn interpolate(
        &self,
        corners: &[Corner; 3],
        values: [f32; 3],
        perspective: bool,
        quad: [f32; 2],
    ) -> [f32; 4] {
        let weighed = |own: [f32; 3], weight: fn(&Corner) -> f32| {
            std::array::from_fn(|index| own[index] * weight(&corners[index]))
        };
        let plane = match self.method {
            Method::Llvmpipe => llvmpipe,
            Method::SwiftShader => swiftshader,
            Method::Softpipe | Method::Barycentric => softpipe,
        };
        // SwiftShader's planes divide by w themselves.
        let at = |values| {
            let values = match (self.method == Method::SwiftShader, perspective) {
                (true, false) => weighed(values, |corner| corner.w),
                (false, true) => weighed(values, |corner| corner.reciprocal),
                _ => values,
            };
            plane(corners, values, quad)
        };
        if !perspective {
            return at(values);
        }
        let (dividends, divisors) = (at(values), at([1.0; 3]));
        std::array::from_fn(|lane| match self.method {
            Method::Softpipe => dividends[lane] / divisors[lane],
            _ => dividends[lane] * (1.0 / divisors[lane]),
        })
    }

    /// A triangle that reaches behind the eye keeps its barycentric values.
    #[inline(never)]
    pub(super) fn fill(
        &self,
        inputs: &[Input],
        footprint: Footprint,
        vertices: &Vertices,
        place: &Place,
        wave: &mut Wave,
    ) {
        for index in 0..footprint.len() {
            let quad = footprint.quad(index);
            let Primitive { source, front, .. } = *quad.primitive;
            let corners = source.vertices.map(|vertex| self.corner(vertex, vertices));
            if source.count != 3 || !corners.iter().all(|corner| corner.w > 0.0) {
                continue;
            }
            let corners = self.sorted(corners);
            let at = [f32::from(quad.x), (i32::from(quad.y) + place.bottom) as f32];
            for input in inputs
                .iter()
                .filter(|own| own.interpolation != Interpolation::Flat && !own.is_half)
            {
                let Some(word) = input.sources[usize::from(!front)] else {
                    continue;
                };
                let values = corners
                    .map(|corner| f32::from_bits(input.at(vertices.get(corner.vertex), word)));
                let perspective = input.interpolation == Interpolation::Smooth;
                let lanes = self.interpolate(&corners, values, perspective, at);
                // A sliver may have no area in the driver's arithmetic.
                if lanes.iter().all(|value| value.is_finite()) {
                    wave.inputs[input.word].0.as_chunks_mut().0[index] = lanes.map(f32::to_bits);
                }
            }
        }
    }
}

fn in_lanes([x, y]: [f32; 2], value: impl Fn(f32, f32) -> f32) -> [f32; 4] {
    [
        value(x, y),
        value(x + 1.0, y),
        value(x, y + 1.0),
        value(x + 1.0, y + 1.0),
    ]
}

/// The value at the centre of pixel (0, 0), from that at a corner.
fn at_origin(corner: &Corner, value: f32, [dx, dy]: [f32; 2]) -> f32 {
    value - (dx * (corner.x - 0.5) + dy * (corner.y - 0.5))
}

fn llvmpipe([a, b, c]: &[Corner; 3], values: [f32; 3], quad: [f32; 2]) -> [f32; 4] {
    let (from_b, to_c) = ([a.x - b.x, a.y - b.y], [c.x - a.x, c.y - a.y]);
    let per_area = 1.0 / (from_b[0] * to_c[1] - from_b[1] * to_c[0]);
    let [from_b, to_c] = [from_b, to_c].map(|edge| edge.map(|length| length * per_area));
    let (fall, rise) = (values[0] - values[1], values[2] - values[0]);
    let slopes @ [dx, dy] = [
        fall * to_c[1] - rise * from_b[1],
        rise * from_b[0] - fall * to_c[0],
    ];
    let origin = at_origin(a, values[0], slopes);
    in_lanes(quad, |x, y| dy.mul_add(y, dx.mul_add(x, origin)))
}

fn softpipe([a, b, c]: &[Corner; 3], values: [f32; 3], [x, y]: [f32; 2]) -> [f32; 4] {
    let (to_b, to_c) = ([b.x - a.x, b.y - a.y], [c.x - a.x, c.y - a.y]);
    let per_area = 1.0 / (to_c[0] * to_b[1] - to_b[0] * to_c[1]);
    let (near, far) = (values[1] - values[0], values[2] - values[0]);
    let slopes @ [dx, dy] = [
        to_b[1] * far - near * to_c[1],
        to_c[0] * near - far * to_b[0],
    ]
    .map(|own| own * per_area);
    let first = at_origin(a, values[0], slopes) + dx * x + dy * y;
    [first, first + dx, first + dy, first + dx + dy]
}

fn swiftshader([a, b, c]: &[Corner; 3], values: [f32; 3], quad: [f32; 2]) -> [f32; 4] {
    let [[x1, y1], [x2, y2]] = [b, c].map(|own| [own.w * (own.x - a.x), own.w * (own.y - a.y)]);
    let per_area = 1.0 / (x1 * y2 - x2 * y1);
    let first = per_area * a.reciprocal;
    let sum =
        |shares: [f32; 3]| values[0] * shares[0] + values[1] * shares[1] + values[2] * shares[2];
    let dx = sum([(y1 * c.w - y2 * b.w) * first, y2 * per_area, -y1 * per_area]);
    let dy = sum([(x2 * b.w - x1 * c.w) * first, -x2 * per_area, x1 * per_area]);
    let origin = values[0] * a.reciprocal;
    in_lanes(quad, |x, y| (x - a.x) * dx + (origin + (y - a.y) * dy))
}
