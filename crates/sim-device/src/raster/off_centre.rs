//! Fills the inputs that do not lie where their fragment is shaded: `centroid` inputs, and the
//! [`interpolant`]s from which a shader computes `interpolateAt*`. They are rare, so this goes lane
//! by lane.

use nir_core::{Interpolation, interpolant};
use sim_runtime::Wave;

use super::footprint::Footprint;
use super::input::{Input, Place};
use super::primitive::*;
use crate::geometry::Vertices;
use crate::texels::HALF;

pub(super) struct OffCentre {
    /// Each with the interpolant that it takes.
    pub inputs: Vec<(Input, u32)>,
    /// Without it, the centroid and every sample are at the centre.
    pub multisample: bool,
}

/// The offset of the centre if all of a pixel's samples are covered, or none. Otherwise that of the
/// first one that is.
fn centroid(primitive: &Primitive, pixel: [i32; 2]) -> [i32; 2] {
    let is_covered = |offset: &[i32; 2]| {
        let [x, y] = [0, 1].map(|axis| i64::from(pixel[axis] * PIXEL + PIXEL / 2 + offset[axis]));
        let is_inside = |edge: &Edge| i64::from(edge.a) * x + i64::from(edge.b) * y + edge.c >= 0;
        primitive.edges.iter().all(is_inside)
    };
    match SAMPLE_OFFSETS.iter().all(is_covered) {
        true => [0; 2],
        false => SAMPLE_OFFSETS
            .into_iter()
            .find(is_covered)
            .unwrap_or_default(),
    }
}

/// One interpolant of an input with these values at the vertices, at a distance from the low corner
/// of the primitive's bounds.
fn evaluate(
    primitive: &Primitive,
    interpolation: Interpolation,
    values: [f32; 3],
    element: u32,
    [x, y]: [f32; 2],
) -> f32 {
    let one = Gradient {
        origin: 1.0,
        ..Gradient::default()
    };
    let (divisor, scales) = match primitive.perspective {
        Some(w) if interpolation == Interpolation::NoPerspective => (one, w),
        Some(_) => (primitive.reciprocal, [1.0; 2]),
        None => (one, [1.0; 2]),
    };
    let w = 1.0 / divisor.at(x, y);
    let weight = |vertex: usize| primitive.weights[vertex].at(x, y) * scales[vertex] * w;
    let combine = |[s, t]: [f32; 2], start: f32| {
        s.mul_add(
            values[1] - values[0],
            t.mul_add(values[2] - values[0], start),
        )
    };
    let along = |gradient: Gradient, axis: usize| [gradient.dx, gradient.dy][axis];
    let axis_in = |pair: [u32; 2]| pair.iter().position(|&own| own == element);
    if let Some(axis) = axis_in(interpolant::PERSPECTIVE) {
        along(divisor, axis) * w
    } else if let Some(axis) = axis_in(interpolant::SLOPE) {
        // The quotient rule.
        let slope = |vertex: usize| {
            (along(primitive.weights[vertex], axis) * scales[vertex]
                - weight(vertex) * along(divisor, axis))
                * w
        };
        combine([slope(0), slope(1)], 0.0)
    } else {
        combine([weight(0), weight(1)], values[0])
    }
}

impl OffCentre {
    /// Where an interpolant lies, in pixels from the centre.
    fn shift(&self, element: u32, primitive: &Primitive, pixel: [i32; 2]) -> [f32; 2] {
        let offset = match element {
            _ if !self.multisample => [0; 2],
            interpolant::CENTROID => centroid(primitive, pixel),
            interpolant::FIRST_SAMPLE.. => {
                SAMPLE_OFFSETS[(element - interpolant::FIRST_SAMPLE) as usize]
            }
            _ => [0; 2],
        };
        offset.map(|offset| offset as f32 / PIXEL as f32)
    }

    fn word(
        &self,
        (input, element): &(Input, u32),
        primitive: &Primitive,
        vertices: &Vertices,
        pixel: [i32; 2],
    ) -> u32 {
        let Some(source) = input.sources[usize::from(!primitive.front)] else {
            return 0;
        };
        let at = |vertex| input.at(vertices.get(vertex), source);
        let bits = match input.interpolation {
            Interpolation::Flat => [at(primitive.source.provoking); 3],
            _ => primitive.source.vertices.map(at),
        };
        if bits == [bits[0]; 3] {
            let is_gradient = [interpolant::SLOPE, interpolant::PERSPECTIVE]
                .as_flattened()
                .contains(element);
            return if is_gradient { 0 } else { bits[0] };
        }
        let widen = |bits: u32| {
            f32::from_bits(if input.is_half {
                HALF.decode(bits.into())
            } else {
                bits
            })
        };
        let shift = self.shift(*element, primitive, pixel);
        let distance =
            [0, 1].map(|axis| (pixel[axis] - primitive.bounds.low[axis]) as f32 + shift[axis]);
        let value = evaluate(
            primitive,
            input.interpolation,
            bits.map(widen),
            *element,
            distance,
        )
        .to_bits();
        if input.is_half {
            HALF.encode(value) as u32
        } else {
            value
        }
    }

    #[inline(never)]
    pub fn fill(
        &self,
        footprint: Footprint,
        primitives: &[Primitive],
        vertices: &Vertices,
        place: &Place,
        wave: &mut Wave,
    ) {
        for lane in 0..4 * footprint.len() {
            let quad = footprint.quad(lane / 4);
            let pixel = [
                i32::from(quad.x) + (lane & 1) as i32,
                i32::from(quad.y) + place.bottom + (lane >> 1 & 1) as i32,
            ];
            let primitive = &primitives[quad.primitive as usize];
            for entry in &self.inputs {
                wave.inputs[entry.0.word].0[lane] = self.word(entry, primitive, vertices, pixel);
            }
        }
    }
}
