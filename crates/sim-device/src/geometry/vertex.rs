//! Runs the vertex shader on a batch.

use driver::CompiledStage;
use nir_link::{SystemValue, VertexInterface};
use sim_runtime::{Bindings, Fault, LANES, Row, VECTORS, Vector, Wave, with_isa};

use super::fetch::Fetch;
use super::shaded::Vertices;
use crate::error::ensure;
use crate::threads::{HOST_CYCLE, Workers};
use crate::{Device, Draw, Extent, Result};

/// The vertices that go to the shader in one call.
const PART: usize = 4 * LANES;
/// About what fetching and storing a vertex costs, in the cycles of a shader's statistics.
const FIXED_CYCLES: u64 = 40 * HOST_CYCLE;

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
        let row = |word: usize| rows.get(word).unwrap_or(&Row::ZERO);
        let (a, b, c, d) = (row(0), row(1), row(2), row(3));
        for (at, eight) in (0..VECTORS).zip(vertices.chunks_exact_mut(8 * stride)) {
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
    pub fn new(
        device: &Device,
        (shader, interface): (&'a CompiledStage, &'a VertexInterface),
        bindings: &'a Bindings<'a>,
        draw: &Draw,
        extent: Extent,
    ) -> Result<Self> {
        let columns = || {
            let attributes = interface.attributes.iter();
            attributes.flat_map(|own| (0..own.locations as usize).map(move |column| (own, column)))
        };
        ensure!(
            columns().count() == draw.inputs.len(),
            Invalid,
            "the vertex inputs do not fit the program's attributes"
        );
        let fetches = (columns().zip(&draw.inputs))
            .map(|((attribute, column), &input)| Fetch::new(device, attribute, column, input));
        Ok(Self {
            shader,
            interface,
            bindings,
            fetches: fetches.collect::<Result<_>>()?,
            base_vertex: extent.base_vertex,
            base_instance: extent.base_instance,
            draw_number: draw.number,
        })
    }

    fn fill(&self, vertices: &[[u32; 2]], wave: &mut Wave) {
        (wave.active, wave.helpers) = (u64::MAX >> (LANES - vertices.len()), 0);
        for &(value, word) in &self.interface.layout.system_values {
            for (target, &[vertex, instance]) in
                wave.inputs[usize::from(word)].0.iter_mut().zip(vertices)
            {
                *target = match value {
                    SystemValue::VertexId => vertex,
                    SystemValue::InstanceId => instance,
                    SystemValue::InstanceIndex => instance.wrapping_add(self.base_instance),
                    SystemValue::BaseVertex => self.base_vertex,
                    SystemValue::BaseInstance => self.base_instance,
                    _ => self.draw_number,
                };
            }
        }
        self.fetches
            .iter()
            .for_each(|fetch| fetch.fill(vertices, self.base_instance, &mut wave.inputs));
    }

    /// Shades vertices, given as their numbers and instances.
    pub fn shade(
        &self,
        vertices: &[[u32; 2]],
        shaded: &mut Vertices,
        workers: &mut Workers,
    ) -> std::result::Result<(), Fault> {
        let layout = &self.interface.layout;
        let stride = usize::from(layout.output_words).max(1).next_multiple_of(4);
        shaded.stride = stride;
        shaded
            .words
            .resize(vertices.len().next_multiple_of(8) * stride, 0);
        let work = vertices.len() as u64 * (self.shader.stats().cycles + FIXED_CYCLES);
        let parts = vertices
            .chunks(PART)
            .zip(shaded.words.chunks_mut(PART * stride));
        workers.run(work, parts, |worker, (vertices, words)| {
            let count = vertices.len().div_ceil(LANES);
            worker.prepare(count, layout);
            let waves = &mut worker.waves[..count];
            waves
                .iter_mut()
                .zip(vertices.chunks(LANES))
                .for_each(|(wave, vertices)| self.fill(vertices, wave));
            self.shader
                .executable()
                .run(waves, self.bindings, &mut worker.workspace)?;
            for (wave, words) in waves.iter().zip(words.chunks_mut(LANES * stride)) {
                transpose(&wave.outputs, words, stride);
            }
            Ok(0)
        })?;
        Ok(())
    }
}
