//! Runs the vertex shader on a batch.

use driver::CompiledStage;
use nir_link::{SystemValue, VertexInterface};
use sim_runtime::{Bindings, Fault, LANES, Row, Rows, VECTORS, Vector, Wave, with_isa};

use super::fetch::Fetch;
use super::shaded::{Projected, Vertices};
use crate::error::ensure;
use crate::threads::{HOST_CYCLE, Workers, prepare};
use crate::{Device, Draw, Extent, Result};

/// The vertices that go to the shader in one call.
const PART: usize = 8 * LANES;
/// About what fetching and storing a vertex costs, in the cycles of a shader's statistics.
const FIXED_CYCLES: u64 = 40 * HOST_CYCLE;

/// Takes the vertices of some waves to the window. It also gets their words, and the stride of those.
pub(crate) type Projection<'a> = &'a (dyn Fn(&[Wave], (&[u32], usize), &mut [Projected]) + Sync);

pub(crate) struct VertexStage<'a> {
    shader: &'a CompiledStage,
    interface: &'a VertexInterface,
    bindings: &'a Bindings<'a>,
    fetches: Vec<Fetch>,
    base_vertex: u32,
    base_instance: u32,
    draw_number: u32,
}

/// Copies each lane's words to its vertex. The vertices come in eights, and their words in fours.
pub(super) fn transpose(rows: &[Row], vertices: &mut [u32], stride: usize) {
    let (vertices, stride) = (vertices.as_chunks_mut::<4>().0, stride / 4);
    with_isa!(|isa| for (first, rows) in rows.chunks(4).enumerate() {
        let (stride, mut rest) = (stride, &mut *vertices);
        let row = |word: usize| rows.get(word).unwrap_or(&Row::ZERO);
        let (a, b, c, d) = (row(0), row(1), row(2), row(3));
        for at in 0..VECTORS {
            let Some(eight) = rest.split_off_mut(..8 * stride) else {
                break;
            };
            let words = [
                isa.load(a, at),
                isa.load(b, at),
                isa.load(c, at),
                isa.load(d, at),
            ];
            for (lane, pair) in Vector::transpose_quads(words).iter().enumerate() {
                let [low, high]: [[u32; 4]; 2] = zerocopy::transmute!(pair.to_array());
                (
                    eight[lane * stride + first],
                    eight[(lane + 4) * stride + first],
                ) = (low, high);
            }
        }
    })
}

impl<'a> VertexStage<'a> {
    #[inline(always)]
    pub fn new(
        device: &Device,
        (shader, interface): (&'a CompiledStage, &'a VertexInterface),
        bindings: &'a Bindings<'a>,
        draw: &Draw,
        extent: Extent,
    ) -> Result<Self> {
        let columns = interface
            .attributes
            .iter()
            .map(|own| own.locations as usize);
        ensure!(
            columns.sum::<usize>() == draw.inputs.len(),
            Invalid,
            "the vertex inputs do not fit the program's attributes"
        );
        let mut fetches = Vec::with_capacity(draw.inputs.len());
        for attribute in &interface.attributes {
            for column in 0..attribute.locations as usize {
                let input = draw.inputs[fetches.len()];
                fetches.push(Fetch::new(device, attribute, column, input)?);
            }
        }
        Ok(Self {
            shader,
            interface,
            bindings,
            fetches,
            base_vertex: extent.base_vertex,
            base_instance: extent.base_instance,
            draw_number: draw.number,
        })
    }

    fn fill(&self, vertices: &[[u32; 2]], wave: &mut Wave, packed: &mut Rows) {
        (wave.active, wave.helpers) = (u64::MAX >> (LANES - vertices.len()), 0);
        for &(value, word) in &self.interface.layout.system_values {
            let lanes = wave.inputs[usize::from(word)].0.iter_mut().zip(vertices);
            // Each value is the vertex, the instance or neither, and a constant.
            let ([vertex_mask, instance_mask], constant) = match value {
                SystemValue::VertexId => ([u32::MAX, 0], 0),
                SystemValue::InstanceId => ([0, u32::MAX], 0),
                SystemValue::InstanceIndex => ([0, u32::MAX], self.base_instance),
                SystemValue::BaseVertex => ([0; 2], self.base_vertex),
                SystemValue::BaseInstance => ([0; 2], self.base_instance),
                _ => ([0; 2], self.draw_number),
            };
            for (target, &[vertex, instance]) in lanes {
                *target = (vertex & vertex_mask | instance & instance_mask).wrapping_add(constant);
            }
        }
        self.fetches
            .iter()
            .for_each(|fetch| fetch.fill((vertices, self.base_instance), &mut wave.inputs, packed));
    }

    /// Shades vertices, given as their numbers and instances.
    pub fn shade(
        &self,
        vertices: &[[u32; 2]],
        (shaded, project): (&mut Vertices, Option<Projection>),
        workers: &mut Workers,
    ) -> std::result::Result<(), Fault> {
        let layout = &self.interface.layout;
        let stride = usize::from(layout.output_words).max(1).next_multiple_of(4);
        shaded.stride = stride;
        shaded
            .words
            .resize(vertices.len().next_multiple_of(8) * stride, 0);
        let work = vertices.len() as u64 * (self.shader.stats().cycles + FIXED_CYCLES);
        let eights = project.map_or(0, |_| vertices.len().div_ceil(8));
        shaded.projected.resize(eights, Projected::default());
        let mut places = shaded.projected.chunks_mut(PART / 8);
        let parts = (vertices
            .chunks(PART)
            .zip(shaded.words.chunks_mut(PART * stride)))
        .map(|(vertices, words)| (vertices, words, places.next().unwrap_or_default()));
        workers.run((work, 0), parts, |worker, (vertices, words, projected)| {
            let count = vertices.len().div_ceil(LANES);
            let waves = prepare(&mut worker.vertex_waves, count, layout);
            waves
                .iter_mut()
                .zip(vertices.chunks(LANES))
                .for_each(|(wave, vertices)| self.fill(vertices, wave, &mut worker.texels.0[0]));
            self.shader
                .run_waves(waves, self.bindings, &mut worker.workspace)?;
            for (wave, words) in waves.iter().zip(words.chunks_mut(LANES * stride)) {
                transpose(&wave.outputs, words, stride);
            }
            if let Some(project) = project {
                project(waves, (words, stride), projected);
                // The lanes past the last vertex hold anything.
                if let (Some(eight), used @ 1..) = (projected.last_mut(), vertices.len() % 8) {
                    for (lane, outcode) in eight.outcodes.iter_mut().enumerate() {
                        *outcode |= u32::from(lane >= used).wrapping_neg();
                    }
                }
            }
            Ok(0)
        })?;
        Ok(())
    }
}
