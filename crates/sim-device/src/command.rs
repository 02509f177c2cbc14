//! What a device can be told to do.
//!
//! Captures store these types by the names of their fields and variants. So a new field needs
//! `#[serde(default)]`, and a new name or meaning needs a new version of the capture format.

use std::sync::Arc;

use nir_core::Stage;
use serde::{Deserialize, Serialize};
use sim_runtime::{Filter, Format};

use crate::{
    Attachment, BoundProgram, BufferId, Feedback, FragmentState, ImageId, ImageShape, Indices,
    Patches, Rect, Region, Resource, Span, Topology, VertexInput,
};

/// One piece of work. Bulk data is not a part of it: [`Queue::write`](crate::Queue::write) and
/// [`Queue::read`](crate::Queue::read) pass the host's bytes beside it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Draws primitives.
    Draw(Box<Draw>),
    /// Runs a compute shader.
    Dispatch(Box<Dispatch>),
    /// Copies the host's bytes in.
    WriteBuffer(Span),
    /// Copies bytes out to the host.
    ReadBuffer(Span),
    /// Repeats some bytes.
    FillBuffer {
        /// Where.
        to: Span,
        /// The bytes.
        pattern: Vec<u8>,
    },
    /// Copies between spans of one size.
    CopyBuffer {
        /// The source.
        from: Span,
        /// The destination.
        to: Span,
    },
    /// Converts texels from the host or a buffer, and stores them.
    WriteImage(Transfer),
    /// The reverse.
    ReadImage(Transfer),
    /// Sets the same bits in each sample of a box.
    Clear(Clear),
    /// Copies a box of texels.
    CopyImage(CopyImage),
    /// Scales, flips or resolves an area.
    Blit(Blit),
    /// Filters an image into the next level of its mipmap.
    Shrink {
        /// The larger one.
        from: ImageId,
        /// The smaller one.
        to: ImageId,
    },
    /// From here on the host uses some of a buffer's memory directly.
    Map(Mapping),
    /// It no longer does.
    Unmap(BufferId),
    /// The host waits for all earlier commands, and may then read what it has mapped.
    Finish,
    /// Shows an image in a window.
    Present(ImageId),
    /// The frame with this number begins.
    BeginFrame(u32),
    /// Changes what reports call a resource.
    Rename(Resource, String),
}

/// Which vertices and instances a draw takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// The first vertex, or the first index.
    pub first: u32,
    /// The number of vertices or indices.
    pub count: u32,
    /// What is added to each index.
    pub base_vertex: u32,
    /// The number of instances.
    pub instances: u32,
    /// Where the arrays that have a divisor start.
    pub base_instance: u32,
}

/// The counts of a draw or dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Counts<T> {
    /// They are these.
    Direct(T),
    /// They are words in a buffer, in the layout that OpenGL and Vulkan share.
    Indirect(Span),
}

/// See [`Command::Draw`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// In the order of their stages. The first has the vertex stage, and the last the fragment stage.
    pub programs: Vec<BoundProgram>,
    /// The stages between those two, in order, each with its index in `programs`.
    #[serde(default)]
    pub middle_stages: Vec<(Stage, usize)>,
    /// How vertices make primitives.
    pub topology: Topology,
    /// What only tessellation reads.
    #[serde(default)]
    pub patches: Patches,
    /// One for each location of each attribute, in the order of the program's interface.
    pub inputs: Vec<VertexInput>,
    /// For each vertex, whether the outline of a polygon has the edge that starts there.
    #[serde(default)]
    pub edge_flags: Option<VertexInput>,
    /// Without them, the vertices are taken in order.
    pub indices: Option<Indices>,
    /// How much is drawn.
    pub extent: Counts<Extent>,
    /// What the shader sees as the draw's index.
    pub number: u32,
    /// Flat varyings come from a primitive's first vertex, not its last.
    pub first_provokes: bool,
    /// Where vertex outputs are recorded.
    pub feedback: Option<Feedback>,
    /// Without it, nothing is rasterised. Draws that share one are cheaper.
    pub fragments: Option<Arc<FragmentState>>,
}

impl Draw {
    /// The program whose outputs go to transform feedback and the rasteriser.
    pub fn last_vertex_program(&self) -> Option<&BoundProgram> {
        self.programs
            .get(self.middle_stages.last().map_or(0, |own| own.1))
    }
}

/// See [`Command::Dispatch`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    /// The program.
    pub program: BoundProgram,
    /// The workgroups along each axis.
    pub groups: Counts<[u32; 3]>,
}

/// What a draw has counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// The samples that passed all tests.
    pub samples_passed: u64,
    /// For each vertex stream, the points, lines or triangles that left the last vertex stage.
    pub primitives_generated: [u64; 4],
    /// Those that were recorded.
    pub primitives_written: [u64; 4],
    /// Those that found no room in a transform feedback buffer.
    pub primitives_dropped: [u64; 4],
}

impl std::ops::AddAssign for Counters {
    fn add_assign(&mut self, more: Self) {
        let add = |own: &mut [u64; 4], more: [u64; 4]| {
            own.iter_mut()
                .zip(more)
                .for_each(|(own, more)| *own += more)
        };
        self.samples_passed += more.samples_passed;
        add(&mut self.primitives_generated, more.primitives_generated);
        add(&mut self.primitives_written, more.primitives_written);
        add(&mut self.primitives_dropped, more.primitives_dropped);
    }
}

/// A box of an image, and its texels as rows in linear memory. The sRGB curve is not applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// The image.
    pub image: ImageId,
    /// The box.
    pub region: Region,
    /// The buffer that has the rows, if the host does not.
    pub buffer: Option<BufferId>,
    /// How they lie there.
    pub rows: Rows,
}

/// How rows of texels lie in linear memory. Distances are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rows {
    /// The format of the texels.
    pub format: Format,
    /// Where the first row starts.
    pub start: usize,
    /// The length of a row.
    pub length: usize,
    /// From one row to the next.
    pub row_stride: usize,
    /// From one layer to the next.
    pub layer_stride: usize,
}

impl Rows {
    /// Rows without gaps, for a box of this size with so many samples in a texel.
    pub fn tight(format: Format, [width, height, _]: [u32; 3], samples: u32) -> Self {
        let length = width as usize * samples as usize * usize::from(format.bytes);
        Self {
            format,
            start: 0,
            length,
            row_stride: length,
            layer_stride: length * height as usize,
        }
    }

    /// The bytes of the row at a y and z within the box.
    pub fn at(self, y: usize, z: usize) -> std::ops::Range<usize> {
        let start = self.start + z * self.layer_stride + y * self.row_stride;
        start..start + self.length
    }
}

impl Transfer {
    /// A box of an image as the host's bytes, tightly packed and as they are stored.
    pub fn raw(image: ImageId, shape: ImageShape, region: Region) -> Self {
        Self {
            image,
            region,
            buffer: None,
            rows: Rows::tight(shape.format.linear(), region.size, shape.samples),
        }
    }

    /// The bytes from the start of the first row to the end of the last.
    pub fn extent(&self) -> std::ops::Range<usize> {
        let (rows, [_, height, depth]) = (self.rows, self.region.size.map(|n| n as usize));
        if self.region.count() == 0 {
            return 0..0;
        }
        let parts = [
            rows.layer_stride.saturating_mul(depth - 1),
            rows.row_stride.saturating_mul(height - 1),
            rows.length,
        ];
        rows.start..parts.into_iter().fold(rows.start, usize::saturating_add)
    }

    /// The same bytes of its buffer, if it has one.
    pub fn span(&self) -> Option<Span> {
        self.buffer.map(|buffer| Span {
            buffer,
            offset: self.extent().start,
            size: self.extent().len(),
        })
    }
}

/// See [`Command::Clear`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clear {
    /// The image.
    pub image: ImageId,
    /// The box.
    pub region: Region,
    /// A texel as it is stored.
    pub value: [u8; 16],
    /// The bits of it that are written.
    pub mask: [u8; 16],
}

impl Clear {
    /// Whether it writes every channel of a format.
    pub fn is_total(&self, format: Format) -> bool {
        let all = crate::texels::codec::channel_bits(&format, [true; 4]);
        u128::from_le_bytes(self.mask) & all == all
    }
}

/// See [`Command::CopyImage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CopyImage {
    /// The source.
    pub from: ImageId,
    /// The box that is read.
    pub region: Region,
    /// The destination.
    pub to: ImageId,
    /// The lowest corner of the box that is written.
    pub offset: [u32; 3],
    /// Values are converted. Otherwise bits are copied, between texels of one size.
    pub converts: bool,
}

/// See [`Command::Blit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blit {
    /// The source.
    pub from: BlitEnd,
    /// The destination.
    pub to: BlitEnd,
    /// What is copied.
    pub aspect: Aspect,
}

/// One end of a [`Blit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlitEnd {
    /// The layer.
    pub attachment: Attachment,
    /// Two corners, which map to those of the other end: x0, y0, x1, y1.
    pub corners: [i32; 4],
    /// The pixels between them that take part.
    pub area: Rect,
    /// The format that its texels are taken in.
    pub format: Format,
}

/// What a [`Blit`] copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aspect {
    /// Colours, through a filter.
    Color(Filter),
    /// The bits of depth.
    Depth,
    /// The bits of stencil.
    Stencil,
}

/// See [`Command::Map`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mapping {
    /// The bytes.
    pub span: Span,
    /// The host may read them.
    pub reads: bool,
    /// The host may write them.
    pub writes: bool,
    /// What they held before no longer matters.
    pub discards: bool,
}

impl Command {
    /// The programs that it runs.
    pub fn programs(&self) -> &[BoundProgram] {
        match self {
            Self::Draw(draw) => &draw.programs,
            Self::Dispatch(dispatch) => std::slice::from_ref(&dispatch.program),
            _ => &[],
        }
    }

    /// Whether it is a draw or a dispatch.
    pub fn runs_shaders(&self) -> bool {
        matches!(self, Self::Draw(_) | Self::Dispatch(_))
    }

    /// Whether its result leaves the device.
    pub fn is_output(&self) -> bool {
        match self {
            Self::ReadImage(transfer) => transfer.buffer.is_none(),
            _ => matches!(self, Self::ReadBuffer(_) | Self::Present(_)),
        }
    }
}
