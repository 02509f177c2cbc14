//! Draws and dispatches.

mod assemble;
mod compute;
mod cull;
mod fetch;
mod record;
mod resources;
mod vertex;

use std::borrow::Cow;
use std::sync::Arc;

use nir_core::Stage;
use sim_runtime::{Bindings, Comparison};

use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::{Complete, DRAW_BUFFERS, Target, with_planes};
use crate::pixels::Plane;
use crate::program::Linked;
use crate::raster::*;
use crate::{Api, Context, Object, Offset, Pointer, Result, limits, memory};
use assemble::{Batch, Elements};
pub(crate) use fetch::texel_format;
use record::Recorder;
use vertex::VertexStage;

/// One draw: the arguments of `glDrawArrays`, `glDrawElements` and all their variants.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    /// The kind of primitive.
    pub mode: u32,
    /// The first vertex; with indices, the base vertex that is added to each.
    pub first: i32,
    /// The number of vertices or indices.
    pub count: i32,
    /// The type of the indices, and where they are.
    pub indices: Option<(u32, &'a dyn Pointer)>,
    /// The number of instances.
    pub instances: i32,
    /// Where the arrays that have a divisor start.
    pub base_instance: u32,
    /// Its number within a multiple draw.
    pub number: u32,
}

impl Draw<'_> {
    /// What `glDrawArrays` draws.
    pub fn arrays(mode: u32, first: i32, count: i32) -> Self {
        Self {
            mode,
            first,
            count,
            indices: None,
            instances: 1,
            base_instance: 0,
            number: 0,
        }
    }
}

/// Memory that a context's draws reuse.
#[derive(Default)]
pub(crate) struct Scratch {
    batch: Batch,
    vertices: Vertices,
    primitives: Vec<Primitive>,
}

fn index_size(ty: u32) -> Result<usize> {
    match ty {
        UNSIGNED_BYTE => Ok(1),
        UNSIGNED_SHORT => Ok(2),
        UNSIGNED_INT => Ok(4),
        _ => Err(bad_enum("a type of index", ty)),
    }
}

impl Context {
    fn elements(&self, draw: &Draw) -> Result<Elements> {
        let count = not_negative("count", draw.count)?;
        let (total, limit) = (
            count as u64 * not_negative("number of instances", draw.instances)? as u64,
            limits::MAX_DRAW_VERTICES,
        );
        ensure!(
            total.max(count as u64) <= limit,
            OUT_OF_MEMORY,
            "{total} vertices are past a draw's limit of {limit}"
        );
        let Some((ty, pointer)) = draw.indices else {
            return Ok(Elements::Range(
                not_negative("first vertex", draw.first)? as u32,
                count,
            ));
        };
        let size = index_size(ty)?;
        let bytes: Cow<[u8]> = match self.bound_buffer(ELEMENT_ARRAY_BUFFER) {
            Some(buffer) => buffer.lock().read(pointer.offset(), count * size)?.into(),
            None => pointer
                .bytes(count * size)
                .filter(|_| self.api != Api::Core)
                .unwrap_or_default()
                .into(),
        };
        ensure!(
            bytes.len() == count * size,
            INVALID_OPERATION,
            "there are not {count} indices"
        );
        let mut indices: Vec<u32> = memory::with_capacity(count)?;
        match size {
            1 => indices.extend(bytes.iter().copied().map(u32::from)),
            2 => indices.extend(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&index| u32::from(u16::from_le_bytes(index))),
            ),
            _ => indices.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)),
        }
        let restart = match self.state.is_on(PRIMITIVE_RESTART_FIXED_INDEX) {
            true => Some(u32::MAX >> (32 - 8 * size)),
            false => self
                .state
                .is_on(PRIMITIVE_RESTART)
                .then_some(self.state.restart_index),
        };
        Ok(Elements::Indices {
            indices,
            base: draw.first as u32,
            restart,
        })
    }

    /// What a draw feeds an attribute from a generic array: a value for each vertex of the first
    /// instance, up to the first restart.
    pub fn attribute_values(
        &self,
        attribute: &nir_link::Attribute,
        location: u32,
        draw: &Draw,
    ) -> Result<Vec<[f64; 4]>> {
        let slot = crate::objects::slot_index(crate::VertexArraySlot::Generic(location))?;
        let (array, current) = (&self.arrays.bound, self.arrays.current[slot]);
        let fetch = fetch::Fetch::new(attribute, 0, slot, &array.lock(), current)?;
        let value = |vertex| fetch.value([vertex, 0], draw.base_instance);
        Ok(match self.elements(draw)? {
            Elements::Range(first, count) => (first..).take(count).map(value).collect(),
            Elements::Indices {
                indices,
                base,
                restart,
            } => {
                let run = indices.iter().take_while(|&&index| Some(index) != restart);
                run.map(|index| value(index.wrapping_add(base))).collect()
            }
        })
    }

    /// The programs of the two stages. No fragment stage means that nothing is rasterised.
    fn draw_programs(&mut self, has_samples: bool) -> Result<(Arc<Linked>, Option<Arc<Linked>>)> {
        let only_computes = self.program.is_some() && self.stage_program(Stage::Compute).is_some();
        ensure!(
            !only_computes,
            INVALID_OPERATION,
            "the program in use is for compute"
        );
        let fragment = match self.stage_program(Stage::Fragment) {
            _ if !has_samples || self.state.is_on(RASTERIZER_DISCARD) => None,
            None => Some(self.fixed_fragment_stage()?),
            own => own,
        };
        let vertex = match self.stage_program(Stage::Vertex) {
            Some(own) => own,
            None if self.api == Api::Compatibility => self.fixed_vertex_stage(
                fragment
                    .as_ref()
                    .and_then(|linked| linked.code.interface().fragment.as_ref()),
            )?,
            None => return Err(error!(INVALID_OPERATION, "no vertex shader is in use")),
        };
        Ok((vertex, fragment))
    }

    /// The stages that follow the rasteriser, and the attachments that they write, in order.
    fn fragment_pipeline<'a>(
        &self,
        vertex: &nir_link::VertexInterface,
        linked: &'a Linked,
        bindings: &'a Bindings<'a>,
        framebuffer: &'a Complete,
    ) -> Option<(FragmentPipeline<'a>, Vec<&'a Target>)> {
        let (shader, interface) = (
            linked.code.stage(Stage::Fragment)?,
            linked.code.interface().fragment.as_ref()?,
        );
        let state = &self.state;
        let multisample = framebuffer.samples > 0 && state.is_on(MULTISAMPLE);
        let (mut colors, mut targets) = (Vec::new(), Vec::<&Target>::new());
        for index in 0..DRAW_BUFFERS {
            // Of two draw buffers that are one image, GL does not say which is written last.
            let is_new = |target: &&Target| {
                targets
                    .iter()
                    .all(|other| other.attachment != target.attachment)
            };
            if let Some(target) = framebuffer.draw_target(index).filter(is_new)
                && let Some(stage) = ColorStage::new(
                    &interface.colors,
                    index as u32,
                    self.written_format(target),
                    state,
                    multisample,
                    shader.profile().target.raster,
                )
            {
                colors.push(stage);
                targets.push(target);
            }
        }
        let depth = DepthStage::new(state, framebuffer);
        targets.extend(
            depth
                .as_ref()
                .and(framebuffer.depth().or(framebuffer.stencil())),
        );
        let (function, reference) = state.alpha_test;
        let is_integer = framebuffer
            .draw_target(0)
            .is_some_and(|target| target.format.is_integer());
        let alpha = channel_sources(&interface.colors, 0, 0)[3].filter(|_| !is_integer);
        let tests_alpha = state.is_on(ALPHA_TEST) && function != Comparison::Always;
        let varyings = nir_link::connect(vertex, interface);
        let pipeline = FragmentPipeline {
            shader,
            layout: &interface.layout,
            bindings,
            interpolator: Interpolator::new(
                shader,
                &interface.layout,
                &varyings,
                state,
                framebuffer.size[1],
                multisample,
            ),
            depth_output: interface.depth,
            mask_output: interface.sample_mask.filter(|_| multisample),
            alpha_test: alpha
                .filter(|_| tests_alpha)
                .map(|alpha| (function, reference.clamp(0.0, 1.0), alpha)),
            coverage_alpha: alpha.filter(|_| multisample && state.is_on(SAMPLE_ALPHA_TO_COVERAGE)),
            sample_mask: if multisample {
                state.covered_samples()
            } else {
                !0
            },
            depth,
            colors,
            samples: framebuffer.samples,
            multisample,
        };
        Some((pipeline, targets))
    }

    /// `glDrawArrays`, `glDrawElements` and their variants. What lies outside a vertex buffer
    /// reads as zero. A shader that spends its step budget ends the draw with an error.
    pub fn draw(&mut self, draw: &Draw) -> Result {
        let corners = assemble::corners(draw.mode)
            .filter(|_| self.api == Api::Compatibility || !(QUADS..=POLYGON).contains(&draw.mode));
        let corners = corners.ok_or_else(|| bad_enum("a primitive of this context", draw.mode))?;
        let elements = self.elements(draw)?;
        if self.queries.discards() {
            return Ok(());
        }
        let array = self.vertex_array(Object::Bound(0))?;
        // Without a surface, a draw still runs its vertex shader, for transform feedback.
        let framebuffer = match self.framebuffer_status(Object::Bound(DRAW_FRAMEBUFFER))? {
            FRAMEBUFFER_UNDEFINED if self.state.is_on(RASTERIZER_DISCARD) => None,
            _ => Some(self.complete(Object::Bound(DRAW_FRAMEBUFFER))?),
        };
        let (vertex, fragment) = self.draw_programs(framebuffer.is_some())?;
        let samples = framebuffer
            .as_ref()
            .map_or(0, |framebuffer| framebuffer.samples);
        let held = self.hold_resources(&vertex, samples)?;
        let other = fragment
            .as_ref()
            .filter(|fragment| !Arc::ptr_eq(fragment, &vertex));
        let other = other
            .map(|fragment| self.hold_resources(fragment, samples))
            .transpose()?;
        if let Some(instrument) = &self.compiler.options().instrument {
            let sampled =
                |framebuffer| other.as_ref().unwrap_or(&held).sampled_targets(framebuffer);
            instrument.begin(driver::Launch {
                sampled_targets: framebuffer.as_ref().map(sampled).unwrap_or_default(),
                draws_points: corners == 1,
            });
        }
        let (views, other_views) = (held.views(), other.as_ref().map(resources::Held::views));
        let bindings = [&views, other_views.as_ref().unwrap_or(&views)]
            .map(|views| views.bindings(&self.compiler));
        let stage = VertexStage::new(
            &vertex,
            &bindings[0],
            draw,
            &array.lock(),
            &self.arrays.current,
        )?;
        let rasterised = fragment.as_ref().zip(framebuffer.as_ref());
        let pipeline = rasterised.and_then(|(linked, framebuffer)| {
            self.fragment_pipeline(stage.interface, linked, &bindings[1], framebuffer)
        });
        let setup = framebuffer.as_ref().map(|framebuffer| {
            Setup::new(
                &self.state,
                &self.legacy,
                self.api,
                stage.interface,
                framebuffer,
                self.compiler.options().profile.target.raster,
            )
        });
        let pipeline = pipeline.map(|(mut pipeline, targets)| {
            let planes = setup.as_ref().and_then(Setup::planes);
            pipeline.interpolator = pipeline.interpolator.with_planes(planes);
            (pipeline, targets)
        });
        let mut feedback = self.feedback.bound.lock();
        let mut recorder = Recorder::new(&mut feedback, corners)?;
        let targets = pipeline.iter().flat_map(|(_, targets)| targets);
        let Scratch {
            batch,
            vertices,
            primitives,
        } = &mut self.scratch;
        let (workers, queries) = (&mut self.workers, &mut self.queries);
        let (mut pixels, limit) = (0, limits::MAX_DRAW_PIXELS);
        let mut draw_batch = |batch: &Batch, planes: &mut [Plane]| {
            stage.shade(&batch.vertices, vertices, workers)?;
            queries.primitives_generated += batch.primitives.len() as u64;
            queries.primitives_written += recorder
                .as_mut()
                .map_or(0, |recorder| recorder.record(&batch.primitives, vertices));
            if let Some(((pipeline, _), setup)) = pipeline.as_ref().zip(setup.as_ref()) {
                primitives.clear();
                let survivors = cull::survivors(stage.interface, &batch.primitives, vertices);
                setup.run(&survivors, vertices, primitives);
                pixels += primitives.iter().map(Primitive::pixels).sum::<u64>();
                ensure!(
                    pixels <= limit,
                    OUT_OF_MEMORY,
                    "the primitives cover more pixels than a draw's limit of {limit}"
                );
                queries.samples_passed += pipeline.draw(primitives, vertices, planes, workers)?;
            }
            Ok(())
        };
        let first_provokes = self.state.provoking_vertex == FIRST_VERTEX_CONVENTION;
        with_planes(
            &targets.map(|target| &target.attachment).collect::<Vec<_>>(),
            |mut planes| {
                batch.assemble(draw, &elements, first_provokes, &mut |batch| {
                    draw_batch(batch, &mut planes)
                })
            },
        )?
    }

    /// The words of a command in the buffer that is bound to a target.
    fn indirect_command<const N: usize>(&self, target: u32, offset: usize) -> Result<[u32; N]> {
        ensure!(
            offset.is_multiple_of(4),
            INVALID_VALUE,
            "the offset {offset} is not a multiple of 4"
        );
        let store = self
            .buffer(Object::Bound(target))?
            .lock()
            .holding(offset, 4 * N)?;
        Ok(std::array::from_fn(|index| {
            store.all().word(offset / 4 + index)
        }))
    }

    /// `glMultiDrawElementsIndirect` with a type of index, or `glMultiDrawArraysIndirect` without.
    pub fn draw_indirect(
        &mut self,
        mode: u32,
        index_type: Option<u32>,
        offset: usize,
        count: i32,
        stride: i32,
    ) -> Result {
        let tight = if index_type.is_some() { 20 } else { 16 };
        let stride = if stride == 0 {
            tight
        } else {
            not_negative("stride", stride)?
        };
        for number in 0..not_negative("count", count)? {
            let at = offset.saturating_add(number * stride);
            let [count, instances, first, last] =
                self.indirect_command(DRAW_INDIRECT_BUFFER, at)?;
            let signed = |count: u32| count.min(i32::MAX as u32) as i32;
            let draw = Draw {
                instances: signed(instances),
                base_instance: last,
                number: number as u32,
                ..Draw::arrays(mode, first as i32, signed(count))
            };
            let Some(ty) = index_type else {
                self.draw(&draw)?;
                continue;
            };
            let [base_instance] = self.indirect_command(DRAW_INDIRECT_BUFFER, at + 16)?;
            let start = Offset(first as usize * index_size(ty)?);
            self.draw(&Draw {
                first: last as i32,
                indices: Some((ty, &start)),
                base_instance,
                ..draw
            })?;
        }
        Ok(())
    }
}
