//! Draws and clears, with Vulkan's conventions.

use nir_link::AttributeSource;
use sim_capture::Role;
use sim_device::*;
use sim_runtime::{Filter, Format};

use super::memory::Written;
use super::{Done, Runner, error};
use crate::model::{Drawing, Graphics, VertexData};

#[derive(Clone)]
pub struct ClearValues {
    pub color: [f32; 4],
    pub depth: f32,
    pub stencil: u32,
}

impl Default for ClearValues {
    fn default() -> Self {
        Self {
            color: [0.0; 4],
            depth: 1.0,
            stencil: 0,
        }
    }
}

/// Two triangles for each cell of a rectangle of pixels, as pairs of floats in clip space.
fn grid([x, y, width, height]: [f32; 4], [columns, rows]: [u32; 2], size: [u32; 2]) -> Vec<u8> {
    let corner = |column: u32, row: u32| {
        let pixel = [
            x + width * column as f32 / columns as f32,
            y + height * row as f32 / rows as f32,
        ];
        [0, 1].map(|axis| pixel[axis] / size[axis] as f32 * 2.0 - 1.0)
    };
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)));
    let corners = cells.flat_map(|(column, row)| {
        [(0, 1), (1, 1), (0, 0), (1, 1), (1, 0), (0, 0)]
            .map(|(right, down)| corner(column + right, row + down))
    });
    corners.flatten().flat_map(f32::to_le_bytes).collect()
}

impl Runner<'_> {
    fn target(
        &mut self,
        buffer: usize,
        level: u32,
        role: Role,
        size: [u32; 2],
    ) -> Done<(Attachment, ImageShape)> {
        let image = &self.memory.as_image(buffer, level)?[0];
        let (attachment, shape) = (
            Attachment {
                image: image.id(),
                layer: Layer::Plane(0),
            },
            image.shape(),
        );
        if shape.size[..2] != size {
            return error(format!(
                "`{}` does not have the framebuffer's size",
                self.model.buffers[buffer].name
            ));
        }
        self.memory.note_written(buffer, Written::Texels(role));
        Ok((attachment, shape))
    }

    fn fragment_state(&mut self, state: &Graphics) -> Done<FragmentState> {
        let (mut raster, mut output) = (RasterState::new(state.size), OutputState::default());
        for (&location, &(buffer, level)) in &state.colors {
            let (attachment, shape) = self.target(buffer, level, Role::Color, state.size)?;
            raster.samples = shape.samples;
            output.colors.push(ColorTarget {
                location,
                attachment,
                format: shape.format,
                blend: state.blend,
                write_mask: [true; 4],
            });
        }
        if let Some(buffer) = state.depth_stencil {
            let (attachment, shape) = self.target(buffer, 0, Role::Depth, state.size)?;
            let [depth, stencil, ..] = shape.format.channels;
            raster.depth_channel = Some(depth).filter(|depth| depth.bits > 0);
            let (depth, stencil) = (
                state.depth.filter(|_| depth.bits > 0),
                state.stencil.filter(|_| stencil.bits > 0),
            );
            output.depth_stencil = (depth.is_some() || stencil.is_some()).then_some(DepthStencil {
                attachment,
                depth,
                stencil,
            });
        }
        if let Some((viewport, depths)) = state.viewport {
            (raster.viewport, raster.depth_range) = (viewport, depths);
        }
        let raster = RasterState {
            multisample: raster.samples > 1,
            first_row_is_top: true,
            near_is_zero: true,
            // With y downwards, Vulkan's counter-clockwise is the device's clockwise.
            front_is_ccw: false,
            point_origin_is_top: false,
            clamps_depth: state.clamps_depth,
            polygon_modes: [state.polygon_mode; 2],
            polygon_offsets: [state.depth_bias; 2],
            ..raster
        };
        Ok(FragmentState {
            raster,
            output,
            layers: 0,
            viewports: Vec::new(),
        })
    }

    fn vertex_array(&mut self, data: &VertexData) -> Done<VertexArray> {
        let declared = &self.model.buffers[data.buffer];
        let format = match data.format.or(declared.element.format) {
            Some(format) => VertexFormat::Texel(format),
            None if declared.element.scalar == nir_core::Scalar::F64 => {
                VertexFormat::Double(declared.element.offsets.len().min(4) as u8)
            }
            None => {
                return error(format!(
                    "the type of `{}` is not a vertex format",
                    declared.name
                ));
            }
        };
        Ok(VertexArray {
            buffer: self.memory.as_buffer(data.buffer)?.buffer,
            offset: data.offset.into(),
            stride: data.stride.unwrap_or(declared.element.bytes as u32),
            divisor: data.is_per_instance.into(),
            format,
        })
    }

    /// `positions` takes the place of all vertex data.
    fn inputs(
        &mut self,
        pipeline: usize,
        positions: Option<VertexArray>,
    ) -> Done<Vec<VertexInput>> {
        let (code, given) = (
            self.programs[pipeline].0.clone(),
            &self.model.pipelines[pipeline].graphics.vertices,
        );
        let mut inputs = Vec::new();
        for attribute in code
            .interface()
            .vertex()
            .into_iter()
            .flat_map(|stage| &stage.attributes)
        {
            let AttributeSource::Generic(first) = attribute.source else {
                unreachable!("Vulkan has no built-in attributes")
            };
            for location in first..first + attribute.locations {
                inputs.push(match (positions, given.get(&location)) {
                    (Some(array), _) if location == 0 => VertexInput::Array(array),
                    (None, Some(data)) => VertexInput::Array(self.vertex_array(data)?),
                    _ => return error(format!("the vertex shader reads location {location}, and the draw has no data for it")),
                });
            }
        }
        Ok(inputs)
    }

    fn indices(&mut self, state: &Graphics) -> Done<(Indices, usize)> {
        let Some(buffer) = state.indices else {
            return error("an indexed draw needs `INDEX_DATA`");
        };
        let size = match self.model.buffers[buffer].element.scalar.bits {
            8 => IndexSize::Byte,
            16 => IndexSize::Short,
            _ => IndexSize::Word,
        };
        let span = self.memory.as_buffer(buffer)?;
        Ok((
            Indices {
                buffer: span.buffer,
                offset: 0,
                size,
                restart: None,
            },
            span.size / size as usize,
        ))
    }

    pub(super) fn draw(&mut self, pipeline: usize, drawing: &Drawing) -> Done {
        let (state, queue) = (&self.model.pipelines[pipeline].graphics, self.memory.queue);
        let mut extent = Extent {
            first: 0,
            count: 0,
            base_vertex: 0,
            instances: 1,
            base_instance: 0,
        };
        let (mut indices, mut positions, corners);
        (indices, positions) = (None, None);
        let topology = match *drawing {
            Drawing::Grid(area, cells) => {
                let bytes = grid(area, cells, state.size);
                corners = queue
                    .device()
                    .create_buffer(bytes.len(), "the corners of a rectangle")?;
                queue.write(&Command::WriteBuffer(corners.all()), &bytes)?;
                let format = VertexFormat::Texel(Format::RG32F);
                positions = Some(VertexArray {
                    buffer: corners.all().buffer,
                    offset: 0,
                    stride: 8,
                    divisor: 0,
                    format,
                });
                extent.count = bytes.len() as u32 / 8;
                Topology::Triangles
            }
            Drawing::Array {
                topology,
                is_indexed,
                first,
                count,
                first_instance,
                instances,
            } => {
                let elements = |data: &VertexData| {
                    self.model.buffers[data.buffer].len()
                        / data
                            .stride
                            .map_or(self.model.buffers[data.buffer].element.bytes, |stride| {
                                stride.max(1) as usize
                            })
                };
                let mut available = state
                    .vertices
                    .values()
                    .find(|data| !data.is_per_instance)
                    .map_or(0, elements);
                if is_indexed {
                    let (own, count) = self.indices(state)?;
                    (indices, available) = (Some(own), count);
                }
                let count = count.unwrap_or((available as u32).saturating_sub(first));
                extent = Extent {
                    first,
                    count,
                    instances,
                    base_instance: first_instance,
                    ..extent
                };
                topology
            }
        };
        let draw = Draw {
            programs: vec![self.bind(pipeline)?],
            middle_stages: Vec::new(),
            topology,
            patches: Default::default(),
            inputs: self.inputs(pipeline, positions)?,
            edge_flags: None,
            indices,
            extent: Counts::Direct(extent),
            number: 0,
            first_provokes: true,
            feedback: None,
            fragments: (self.model.pipelines[pipeline].shaders.len() > 1)
                .then(|| self.fragment_state(state).map(Into::into))
                .transpose()?,
        };
        self.shade(Command::Draw(Box::new(draw)))?;
        self.resolve(state)
    }

    fn resolve(&mut self, state: &Graphics) -> Done {
        for (&(from, level), &to) in state.colors.values().zip(&state.resolves) {
            let mut end = |buffer, level| -> Done<BlitEnd> {
                let (attachment, shape) = self.target(buffer, level, Role::Color, state.size)?;
                let corners = [0, 0, state.size[0] as i32, state.size[1] as i32];
                Ok(BlitEnd {
                    attachment,
                    corners,
                    area: Rect::of_size(state.size),
                    format: shape.format,
                })
            };
            let blit = Blit {
                from: end(from, level)?,
                to: end(to, 0)?,
                aspect: Aspect::Color(Filter::Nearest),
            };
            self.memory.queue.submit(&Command::Blit(blit))?;
        }
        Ok(())
    }

    pub(super) fn clear(&mut self, pipeline: usize) -> Done {
        let (state, values) = (
            &self.model.pipelines[pipeline].graphics,
            self.clear_values[pipeline].clone(),
        );
        let colors = state
            .colors
            .values()
            .map(|&(buffer, level)| (buffer, level, Role::Color, values.color.map(f32::to_bits)));
        let depth = state.depth_stencil.map(|buffer| {
            (
                buffer,
                0,
                Role::Depth,
                [values.depth.to_bits(), values.stencil, 0, 0],
            )
        });
        for (buffer, level, role, texel) in colors.chain(depth) {
            let (attachment, shape) = self.target(buffer, level, role, state.size)?;
            let value = shape.format.pack(texel).to_le_bytes();
            self.memory.queue.submit(&Command::Clear(Clear {
                image: attachment.image,
                region: shape.whole(),
                value,
                mask: [!0; 16],
            }))?;
        }
        self.resolve(state)
    }
}
