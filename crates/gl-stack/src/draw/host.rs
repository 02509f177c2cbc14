//! Takes a draw's primitives to the host and not to the rasteriser, for selection, feedback and
//! the raster position. The device records the shaded vertices, and the host clips them.

use std::array::from_fn;

use nir_link::VertexInterface;
use sim_device::{Command, Feedback, memory};
use zerocopy::IntoBytes;

use crate::gl::*;
use crate::{Context, Result, limits};

const SETS: usize = limits::MAX_TEXTURE_COORDS as usize;

/// The outputs that are read, and how many vectors each has.
const OUTPUTS: [(&str, usize); 7] = [
    ("gl_Position", 1),
    ("gl_ClipVertex", 1),
    ("gl_ClipDistance", 2),
    ("gl_FogFragCoord", 1),
    ("gl_FrontColor", 1),
    ("gl_FrontSecondaryColor", 1),
    ("gl_TexCoord", SETS),
];
const VECTORS: usize = 7 + SETS;

/// The values of [`OUTPUTS`]. After clipping, the position is in window coordinates, with the clip w.
#[derive(Clone, Copy)]
pub(crate) struct HostVertex([[f64; 4]; VECTORS]);

impl HostVertex {
    pub fn position(&self) -> [f64; 4] {
        self.0[0]
    }

    pub fn fog_coordinate(&self) -> f64 {
        self.0[4][0]
    }

    pub fn colors(&self) -> [[f64; 4]; 2] {
        [self.0[5], self.0[6]]
    }

    pub fn texture_coordinates(&self) -> [[f64; 4]; SETS] {
        from_fn(|set| self.0[7 + set])
    }
}

fn dot(a: [f64; 4], b: [f64; 4]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The part of a point, line or polygon at which a distance is not negative.
fn clipped(corners: &[HostVertex], distance: impl Fn(&HostVertex) -> f64) -> Vec<HostVertex> {
    let mut kept = Vec::new();
    for (index, from) in corners.iter().enumerate() {
        let to = &corners[(index + 1) % corners.len()];
        let (start, end) = (distance(from), distance(to));
        kept.extend((start >= 0.0).then_some(*from));
        if (start >= 0.0) != (end >= 0.0) && (index == 0 || corners.len() > 2) {
            let share = start / (start - end);
            let between =
                |at: usize| from_fn(|c| from.0[at][c] + share * (to.0[at][c] - from.0[at][c]));
            kept.push(HostVertex(from_fn(between)));
        }
    }
    kept
}

impl Context {
    fn clip(&self, mut corners: Vec<HostVertex>, has: impl Fn(&str) -> bool) -> Vec<HostVertex> {
        let state = &self.state;
        let near = f64::from(state.clip_depth_mode != ZERO_TO_ONE);
        let volume = [
            [1.0, 0.0, 0.0, 1.0],
            [-1.0, 0.0, 0.0, 1.0],
            [0.0, 1.0, 0.0, 1.0],
            [0.0, -1.0, 0.0, 1.0],
            [0.0, 0.0, 1.0, near],
            [0.0, 0.0, -1.0, 1.0],
        ];
        for plane in &volume[..if state.is_on(DEPTH_CLAMP) { 4 } else { 6 }] {
            corners = clipped(&corners, |own| dot(*plane, own.position()));
        }
        for (index, plane) in self.legacy.attributes.clip_planes.into_iter().enumerate() {
            if state.is_on(CLIP_DISTANCE0 + index as u32) {
                corners = clipped(&corners, |own| match has("gl_ClipDistance") {
                    true => own.0[2 + index / 4][index % 4],
                    false => dot(plane, own.0[usize::from(has("gl_ClipVertex"))]),
                });
            }
        }
        corners
    }

    fn project(&self, vertex: &mut HostVertex) {
        let ([x, y, z, w], own) = (vertex.position(), &self.state.viewports[0]);
        let ([left, bottom, width, height], [near, far]) =
            (own.area.map(f64::from), own.depth_range);
        let y = if self.state.clip_origin == LOWER_LEFT {
            y
        } else {
            -y
        };
        let [x, y, depth] = [x, y, z].map(|clip| (clip / w + 1.0) / 2.0);
        let depth = if self.state.clip_depth_mode == ZERO_TO_ONE {
            z / w
        } else {
            depth
        };
        let depth = near + depth.clamp(0.0, 1.0) * (far - near);
        vertex.0[0] = [left + x * width, bottom + y * height, depth, w];
        if self.state.clamp_vertex_color {
            (vertex.0[5..7].as_flattened_mut().iter_mut()).for_each(|c| *c = c.clamp(0.0, 1.0));
        }
    }

    /// What is left of each primitive, of so many corners, after clipping.
    pub(super) fn primitives_on_host(
        &self,
        mut draw: Box<sim_device::Draw>,
        (last, corners): (&VertexInterface, usize),
    ) -> Result<Vec<Vec<HostVertex>>> {
        let port = |name: &str| last.outputs.iter().find(|own| own.name == name);
        let words = OUTPUTS.into_iter().flat_map(|(name, vectors)| {
            let own = port(name).map(|own| (own.word, own.ty.packed_size() as usize / 4));
            (0..4 * vectors)
                .map(move |at| own.filter(|own| at < own.1).map(|own| own.0 + at as u16))
        });
        // The first run counts the primitives.
        draw.feedback = None;
        let count = self
            .queue
            .submit(&Command::Draw(draw.clone()))?
            .primitives_generated[0];
        let initial = [0.0, 0.0, 0.0, 1.0_f32];
        let mut values = memory::with_capacity(count as usize * corners)?;
        values.resize(count as usize * corners, [initial; VECTORS]);
        let buffer = self
            .device()
            .create_buffer(values.as_bytes().len(), "shaded vertices")?;
        self.queue
            .write(&Command::WriteBuffer(buffer.all()), values.as_bytes())?;
        draw.feedback = Some(Feedback {
            buffers: vec![(buffer.all(), words.collect())],
            vertices_written: 0,
            streams: Vec::new(),
            written_in_later_streams: [0; 3],
        });
        self.submit(Command::Draw(draw))?;
        self.queue
            .read(&Command::ReadBuffer(buffer.all()), values.as_mut_bytes())?;

        let widened =
            |own: &[[f32; 4]; VECTORS]| HostVertex(own.map(|vector| vector.map(f64::from)));
        let primitives = values.chunks(corners).map(|own| {
            let mut kept = self.clip(own.iter().map(widened).collect(), |name| {
                port(name).is_some()
            });
            kept.iter_mut().for_each(|vertex| self.project(vertex));
            kept
        });
        let is_left = |own: &Vec<HostVertex>| own.len() >= corners && own[0].position()[3] > 0.0;
        Ok(primitives.filter(is_left).collect())
    }
}
