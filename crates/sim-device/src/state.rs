//! The state of a draw or dispatch. Captures store it, as they store [commands](crate::Command).

use std::sync::Arc;

use nir_core::Primitive;
use serde::{Deserialize, Serialize};
use sim_runtime::{Channel, Comparison, Format, Sampler, TextureParameters};

use crate::{Attachment, BufferId, ImageId, Layer, ProgramId, Rect, Span};

/// A program, and what its slots and handles mean. `None` is unbound.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BoundProgram {
    /// The program.
    pub program: ProgramId,
    /// The default uniform block, which is slot 0.
    pub uniforms: Vec<u32>,
    /// From slot 1 on.
    pub uniform_buffers: Vec<Option<Span>>,
    /// By slot.
    pub storage_buffers: Vec<Option<Span>>,
    /// By a sampler's handle.
    pub textures: Vec<Arc<Texture>>,
    /// By an image's handle.
    pub images: Vec<Option<StorageImage>>,
}

/// Where texels are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Texels {
    /// In an image.
    Image(ImageId),
    /// In a buffer, as one row.
    Buffer(Span, Format),
}

/// Some of an image's layers, taken in a format with texels of the same size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    /// The format.
    pub format: Format,
    /// The first layer.
    pub first: Layer,
    /// How many layers there are. `None` for all, as in the levels of a 3D texture.
    pub count: Option<u32>,
}

/// What a sampler reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    /// From the base level on.
    pub levels: Vec<Option<Texels>>,
    /// What is seen of each, if not the whole.
    pub view: Option<View>,
    /// Its levels and swizzle.
    pub parameters: TextureParameters,
    /// Its filters and wrap modes.
    pub sampler: Sampler,
}

/// What an image variable reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StorageImage {
    /// The texels.
    pub texels: Texels,
    /// What is seen of them, if not the whole.
    pub view: Option<View>,
    /// The format that they are taken in.
    pub format: Format,
    /// `None` for all layers.
    pub layer: Option<Layer>,
}

/// How vertices make primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Topology {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
    Quads,
    QuadStrip,
    Polygon,
    LinesAdjacency,
    LineStripAdjacency,
    TrianglesAdjacency,
    TriangleStripAdjacency,
    Patches,
}

/// The size of a draw's patches, and their levels if there is no control shader.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Patches {
    pub vertices: u32,
    pub outer_levels: [f32; 4],
    pub inner_levels: [f32; 2],
}

impl Default for Patches {
    fn default() -> Self {
        Self {
            vertices: 3,
            outer_levels: [1.0; 4],
            inner_levels: [1.0; 2],
        }
    }
}

impl Topology {
    /// What a geometry shader gets, if one can take it.
    pub fn primitive(self) -> Option<Primitive> {
        use Topology::*;
        Some(match self {
            Points => Primitive::Points,
            Lines | LineLoop | LineStrip => Primitive::Lines,
            LinesAdjacency | LineStripAdjacency => Primitive::LinesAdjacency,
            Triangles | TriangleStrip | TriangleFan => Primitive::Triangles,
            TrianglesAdjacency | TriangleStripAdjacency => Primitive::TrianglesAdjacency,
            Quads | QuadStrip | Polygon | Patches => return None,
        })
    }

    /// The vertices of each point, line or triangle.
    pub fn corners(self) -> u8 {
        use Topology::*;
        match self {
            Points => 1,
            Lines | LineLoop | LineStrip | LinesAdjacency | LineStripAdjacency => 2,
            _ => 3,
        }
    }
}

/// What feeds one location of an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum VertexInput {
    /// One value for all vertices.
    Constant([f64; 4]),
    /// An array. What lies outside its buffer reads as zero.
    Array(VertexArray),
}

/// See [`VertexInput::Array`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VertexArray {
    /// The buffer.
    pub buffer: BufferId,
    /// The byte at which element 0 starts. It is negative if the buffer begins with a later one.
    pub offset: i64,
    /// The bytes from one element to the next.
    pub stride: u32,
    /// So many instances share an element. With 0, each vertex has its own.
    pub divisor: u32,
    /// How an element is stored.
    pub format: VertexFormat,
}

/// How an element of a vertex array is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum VertexFormat {
    /// Like a texel. Integers that feed a float keep their value.
    Texel(Format),
    /// So many doubles.
    Double(u8),
    /// So many signed numbers with 16 bits after the point.
    Fixed(u8),
}

impl VertexFormat {
    /// The size of an element.
    pub fn bytes(self) -> usize {
        match self {
            Self::Texel(format) => format.bytes.into(),
            Self::Double(count) => 8 * usize::from(count),
            Self::Fixed(count) => 4 * usize::from(count),
        }
    }
}

/// The indices of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indices {
    /// The buffer.
    pub buffer: BufferId,
    /// The byte at which index 0 lies.
    pub offset: usize,
    /// The size of each.
    pub size: IndexSize,
    /// The index that ends a strip.
    pub restart: Option<u32>,
}

/// The size of an index. As a number, it counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum IndexSize {
    Byte = 1,
    Short = 2,
    Word = 4,
}

/// Where a draw records vertex outputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feedback {
    /// Each buffer, and the output words of one vertex in it. Gaps are `None`, and are not written.
    pub buffers: Vec<(Span, Vec<Option<u16>>)>,
    /// The vertices that the buffers of stream 0 hold already.
    pub vertices_written: usize,
    /// The vertex stream of each buffer. Where it is missing, it is 0.
    #[serde(default)]
    pub streams: Vec<u32>,
    /// The vertices that the buffers of streams 1, 2 and 3 hold already.
    #[serde(default)]
    pub written_in_later_streams: [usize; 3],
}

/// All that follows the last vertex stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FragmentState {
    /// From primitives to fragments.
    pub raster: RasterState,
    /// From fragments to pixels.
    pub output: OutputState,
    /// The layers that `gl_Layer` chooses among, from each attachment's own on.
    #[serde(default)]
    pub layers: u32,
    /// What `gl_ViewportIndex` chooses among. Without any, `raster` has the only one.
    #[serde(default)]
    pub viewports: Vec<Viewport>,
}

/// The fields of a [`RasterState`] that each viewport has its own of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Viewport {
    pub viewport: [i32; 4],
    pub depth_range: [f64; 2],
    pub scissor: Rect,
}

impl FragmentState {
    /// The same state with one of its viewports as the only one.
    pub(crate) fn through(
        &self,
        Viewport {
            viewport,
            depth_range,
            scissor,
        }: Viewport,
    ) -> Self {
        let raster = RasterState {
            viewport,
            depth_range,
            scissor,
            ..self.raster.clone()
        };
        Self {
            raster,
            output: self.output.clone(),
            layers: self.layers,
            viewports: Vec::new(),
        }
    }
}

/// How primitives become fragments. Each pair is for front faces and back faces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RasterState {
    /// The framebuffer's width and height.
    pub size: [u32; 2],
    /// The samples of each of its pixels, at least 1.
    pub samples: u32,
    /// Samples have positions of their own, and are not all at the centre.
    pub multisample: bool,
    /// The fragment shader runs for each sample.
    pub shades_each_sample: bool,
    /// How the framebuffer stores depth, which gives the unit of a polygon offset.
    pub depth_channel: Option<Channel>,
    /// A corner and a size.
    pub viewport: [i32; 4],
    /// The depths of the near and the far plane.
    pub depth_range: [f64; 2],
    /// The pixels that may be written.
    pub scissor: Rect,
    /// A clip position's y grows towards the low rows.
    pub flips_y: bool,
    /// Row 0 is the top one, as in Vulkan, so that an upper left origin flips nothing.
    #[serde(default)]
    pub first_row_is_top: bool,
    /// The near plane is at z = 0, not z = -w.
    pub near_is_zero: bool,
    /// Depths are clamped to their range, and the near and far planes do not clip.
    pub clamps_depth: bool,
    /// The clip distances that apply, each with the plane to use if the shader writes none.
    pub clip_planes: Vec<(u32, [f64; 4])>,
    /// Front faces turn counter-clockwise, before y is flipped.
    pub front_is_ccw: bool,
    /// Whether they are dropped.
    pub culled: [bool; 2],
    /// How they are drawn.
    pub polygon_modes: [PolygonMode; 2],
    /// The factor and the units of their offset in depth.
    pub polygon_offsets: [Option<[f32; 2]>; 2],
    /// The size of points, unless it comes from the shader.
    pub point_size: f32,
    /// It comes from the shader, if that writes one.
    pub program_point_size: bool,
    /// Point coordinates start at the high rows.
    pub point_origin_is_top: bool,
    /// A point is drawn as far as it lies in the viewport, wherever its centre is, as in OpenGL ES 3.2.
    #[serde(default)]
    pub crops_points: bool,
    /// In pixels.
    pub line_width: f32,
    /// Legacy colours with no qualifier are flat.
    pub flat_colors: bool,
    /// Back faces take the legacy back colours.
    pub two_sided_colors: bool,
    /// Legacy colours are clamped before they are interpolated.
    pub clamps_colors: bool,
    /// What only desktop OpenGL has.
    #[serde(default)]
    pub effects: RasterEffects,
}

/// Stipples, antialiasing and point sprites. The default has none of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RasterEffects {
    /// The pixels that filled polygons leave out, repeated: bit x of word y is for the pixel (x, y).
    pub polygon_holes: Option<Box<[u32; 32]>>,
    /// A bit for each run of a line's pixels, which is drawn if it is set, and the length of a run.
    pub line_stipple: Option<(u16, u16)>,
    /// Points are discs, whose alpha fades at the rim.
    pub smooth_points: bool,
    /// Lines have their exact width, and their alpha fades at the sides.
    pub smooth_lines: bool,
    /// A bit for each element of `gl_TexCoord` that holds the point coordinates in a point.
    pub sprite_coordinates: u8,
}

impl RasterState {
    /// That of the rectangle around a smooth line, whose alpha fades over one pixel at each side.
    pub(crate) fn smooth_line_width(&self) -> f32 {
        self.line_width.clamp(1.0, crate::limits::MAX_LINE_WIDTH) + 1.0
    }

    /// Filled polygons over all of a framebuffer of this size, with no samples and no depth.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            samples: 1,
            multisample: false,
            shades_each_sample: false,
            depth_channel: None,
            viewport: [0, 0, size[0] as i32, size[1] as i32],
            depth_range: [0.0, 1.0],
            scissor: Rect::of_size(size),
            flips_y: false,
            first_row_is_top: false,
            near_is_zero: false,
            clamps_depth: false,
            clip_planes: Vec::new(),
            front_is_ccw: true,
            culled: [false; 2],
            polygon_modes: [PolygonMode::Fill; 2],
            polygon_offsets: [None; 2],
            point_size: 1.0,
            program_point_size: true,
            point_origin_is_top: true,
            crops_points: false,
            line_width: 1.0,
            flat_colors: false,
            two_sided_colors: false,
            clamps_colors: true,
            effects: RasterEffects::default(),
        }
    }
}

/// How a polygon is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum PolygonMode {
    Point,
    Line,
    Fill,
}

/// How fragments become pixels. The default writes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutputState {
    /// The test of the first colour's alpha, and its reference.
    pub alpha_test: Option<(Comparison, f32)>,
    /// That alpha decides how many samples are covered.
    pub alpha_to_coverage: bool,
    /// Each alpha is then replaced by 1.
    pub alpha_to_one: bool,
    /// A bit for each sample that is never covered.
    pub masked_samples: u32,
    /// `None` if neither is tested.
    pub depth_stencil: Option<DepthStencil>,
    /// The colours that are written.
    pub colors: Vec<ColorTarget>,
    /// The constant of blending.
    pub blend_color: [f32; 4],
    /// A logic operation, in place of blending. From the lowest, its bits are the results for a
    /// new and an old bit of 11, 10, 01 and 00.
    pub logic_op: Option<u8>,
    /// The shader's float colours are clamped to the range from 0 to 1, whatever their targets.
    #[serde(default)]
    pub clamps_colors: bool,
}

impl OutputState {
    /// The layers that may be written: the colours, and then depth and stencil.
    pub fn attachments(&self) -> impl Iterator<Item = Attachment> {
        let colors = self.colors.iter().map(|color| color.attachment);
        colors.chain(self.depth_stencil.map(|own| own.attachment))
    }
}

/// The depth and stencil tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DepthStencil {
    /// The layer that holds both.
    pub attachment: Attachment,
    /// `None` if depth is not tested.
    pub depth: Option<DepthTest>,
    /// For front faces and back faces.
    pub stencil: Option<[StencilTest; 2]>,
}

/// See [`DepthStencil::depth`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DepthTest {
    /// Of the new depth against the stored one.
    pub function: Comparison,
    /// A depth that passes is stored.
    pub writes: bool,
}

/// See [`DepthStencil::stencil`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StencilTest {
    /// Of the reference against the stored value.
    pub function: Comparison,
    /// The reference.
    pub reference: u8,
    /// The bits that are compared.
    pub value_mask: u8,
    /// The bits that are written.
    pub write_mask: u8,
    /// When the stencil test fails, when the depth test fails, and when both pass.
    pub operations: [StencilOp; 3],
}

/// What becomes of a stored stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    Increment,
    Decrement,
    Invert,
    IncrementWrap,
    DecrementWrap,
}

/// Where one of the fragment shader's colours goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColorTarget {
    /// The location of the shader's output.
    pub location: u32,
    /// The layer.
    pub attachment: Attachment,
    /// The image's format, with or without its sRGB curve.
    pub format: Format,
    /// For red, green and blue, and for alpha.
    pub blend: Option<[Blend; 2]>,
    /// The channels that are written.
    pub write_mask: [bool; 4],
}

/// How a new value is combined with a stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blend {
    /// The operation.
    pub equation: BlendEquation,
    /// What the new value is multiplied by.
    pub source: BlendFactor,
    /// What the stored one is multiplied by.
    pub destination: BlendFactor,
}

/// See [`Blend::equation`]. From `Min` on, they have no factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum BlendEquation {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
    /// That of red, green and blue serves alpha too.
    Advanced(nir_core::AdvancedBlend),
}

/// A factor of blending.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlendFactor {
    /// The operand.
    Of(BlendOperand),
    /// 1 less the operand.
    OneMinus(BlendOperand),
}

/// What a [`BlendFactor`] is made from. The second source is a fragment shader's output of index 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum BlendOperand {
    Zero,
    One,
    SourceColor,
    SourceAlpha,
    SecondSourceColor,
    SecondSourceAlpha,
    DestinationColor,
    DestinationAlpha,
    ConstantColor,
    ConstantAlpha,
    /// The least of the source's alpha and what the destination's lacks; for alpha itself, 1.
    Saturation,
}
