//! What each stage of a linked program takes in and hands on.
//!
//! A *word* is the number of a 32-bit row among a wave's inputs or outputs.

use nir_core::{BuiltIn, Interpolation, PrimitiveLayout, Scalar, Stage, Type};

use crate::{Resources, SystemValue};

/// All that the API and the fixed-function stages need to know about a linked program.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The stages before the rasteriser, in the order in which they run.
    pub vertex_stages: Vec<VertexInterface>,
    /// The fragment stage, if there is one.
    pub fragment: Option<FragmentInterface>,
    /// The compute stage, if there is one.
    pub compute: Option<ComputeInterface>,
    /// The uniforms, blocks and opaque objects of all stages.
    pub resources: Resources,
}

impl Interface {
    /// One of the stages before the rasteriser.
    pub fn vertex_stage(&self, stage: Stage) -> Option<&VertexInterface> {
        self.vertex_stages.iter().find(|own| own.stage == stage)
    }

    /// The vertex shader's stage, which has the attributes.
    pub fn vertex(&self) -> Option<&VertexInterface> {
        self.vertex_stage(Stage::Vertex)
    }

    /// The stage whose outputs go to transform feedback and the rasteriser.
    pub fn last_vertex_stage(&self) -> Option<&VertexInterface> {
        self.vertex_stages.last()
    }
}

/// The size of a stage's waves, and where its system values lie.
#[derive(Clone, Debug, Default)]
pub struct WaveLayout {
    /// The number of input words.
    pub input_words: u16,
    /// The number of output words.
    pub output_words: u16,
    /// Each system value that the stage uses, and its first input word.
    pub system_values: Vec<(SystemValue, u16)>,
}

/// A vertex, tessellation or geometry stage.
#[derive(Clone, Debug)]
pub struct VertexInterface {
    /// Which it is.
    pub stage: Stage,
    /// What a geometry or tessellation stage declares.
    pub primitives: PrimitiveLayout,
    /// The inputs that an earlier stage feeds.
    pub inputs: Vec<Port>,
    /// The vertices that one run has room to write.
    pub output_vertices: u16,
    /// The first output word of a geometry stage's [`BuiltIn::EmitFlags`].
    pub emit_flags: Option<u16>,
    /// Its waves.
    pub layout: WaveLayout,
    /// The active attributes, built-in ones included.
    pub attributes: Vec<Attribute>,
    /// The outputs that are kept, built-in ones included.
    pub outputs: Vec<Port>,
}

impl VertexInterface {
    /// The output with this name.
    pub fn output(&self, name: &str) -> Option<&Port> {
        self.outputs.iter().find(|port| port.name == name)
    }

    /// One of the built-in outputs.
    pub fn built_in(&self, built_in: BuiltIn) -> Option<&Port> {
        self.output(built_in.name())
    }

    /// For each word of a vertex, the output word that holds it in a run's first vertex, and the
    /// distance from there to the next vertex.
    pub fn output_rows(&self) -> Vec<(u16, u16)> {
        self.outputs.iter().flat_map(Port::rows).collect()
    }

    /// The vertices of each point, line or triangle that it makes, unless it hands on what it gets.
    pub fn corners(&self) -> Option<u8> {
        self.primitives.corners(self.stage)
    }
}

/// Which vertex array feeds an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeSource {
    /// The one at this location, and one more for each further column or element.
    Generic(u32),
    /// `gl_Vertex`.
    Position,
    /// `gl_Normal`.
    Normal,
    /// `gl_Color`.
    Color,
    /// `gl_SecondaryColor`.
    SecondaryColor,
    /// `gl_FogCoord`.
    FogCoord,
    /// `gl_MultiTexCoord0` and so on.
    TexCoord(u32),
}

/// An input of the vertex stage that a vertex array feeds.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Its name, which SPIR-V may leave empty.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Where it comes from.
    pub source: AttributeSource,
    /// The first component of the array that it takes.
    pub component: u32,
    /// The vector that each of its locations holds.
    pub vector: (Scalar, u8),
    /// How many locations it has.
    pub locations: u32,
    /// Its first input word.
    pub word: u16,
}

/// An output or an input between two stages.
#[derive(Clone, Debug)]
pub struct Port {
    /// Its name; `Block.member` for a member of a block.
    pub name: String,
    /// Its type in one vertex.
    pub ty: Type,
    /// The length of the array that holds it for each vertex, if the stage has one.
    pub vertices: Option<u16>,
    /// If it is in a block without an instance name, the API knows it by the member's name alone.
    pub is_anonymous: bool,
    /// The dimensions of the array of blocks that it is a member of. They are the outermost of `ty`.
    pub block_dimensions: Vec<u32>,
    /// All the vertices of a patch share it.
    pub patch: bool,
    /// The vertex stream of an output.
    pub stream: u32,
    /// Its explicit location.
    pub location: Option<u32>,
    /// Its first component at that location.
    pub component: u32,
    /// As written.
    pub interpolation: Option<Interpolation>,
    /// Where in the pixel an input is interpolated.
    pub sampling: Sampling,
    /// Where the shader asks for an output to be captured.
    pub feedback: Option<FeedbackPlace>,
    /// Its first word within a vertex.
    pub word: u16,
    /// Its first word in a wave. In a vertex or fragment stage, that is the same.
    pub row: u16,
}

/// The outputs that clipping, rasterisation and the tessellator read.
const FIXED_FUNCTION_OUTPUTS: [BuiltIn; 10] = [
    BuiltIn::Position,
    BuiltIn::PointSize,
    BuiltIn::ClipVertex,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
    BuiltIn::PrimitiveId,
    BuiltIn::Layer,
    BuiltIn::ViewportIndex,
    BuiltIn::TessLevelOuter,
    BuiltIn::TessLevelInner,
];

impl Port {
    /// Whether the API may call it so.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name
            || (self.is_anonymous
                && self
                    .name
                    .split_once('.')
                    .is_some_and(|(_, member)| member == name))
    }

    /// Whether a fixed-function stage may read it.
    pub fn is_fixed_function(&self) -> bool {
        BuiltIn::named(&self.name).is_some_and(|own| FIXED_FUNCTION_OUTPUTS.contains(&own))
    }

    /// For each of its words, the wave's word in the first vertex and the distance to the next.
    pub fn rows(&self) -> impl Iterator<Item = (u16, u16)> + use<> {
        let size = (self.ty.packed_size() / 4) as u16;
        let stride = self.vertices.map_or(0, |_| size);
        (self.row..self.row + size).map(move |row| (row, stride))
    }
}

/// Where in its pixel a fragment input is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// At the centre, or at the sample if the shader runs for each.
    Centre,
    /// `centroid`.
    Centroid,
    /// `sample`.
    Sample,
    /// It is this element of the input's [`nir_core::interpolant`]s.
    Interpolant(u32),
}

/// What an output's `xfb_*` qualifiers say.
#[derive(Clone, Copy, Debug)]
pub struct FeedbackPlace {
    /// The transform feedback buffer.
    pub buffer: u32,
    /// In bytes.
    pub offset: u32,
    /// That of the buffer, if it is declared.
    pub stride: Option<u32>,
}

/// See [`Interface::fragment`].
#[derive(Clone, Debug, Default)]
pub struct FragmentInterface {
    /// Its waves.
    pub layout: WaveLayout,
    /// The inputs that come from vertices.
    pub inputs: Vec<Port>,
    /// Each interpolant of the inputs that `interpolateAt*` takes.
    pub interpolants: Vec<Port>,
    /// The colour outputs.
    pub colors: Vec<ColorOutput>,
    /// The colours that it reads from the framebuffer. Their words are input words.
    pub fetched: Vec<ColorOutput>,
    /// The output word of `gl_FragDepth`.
    pub depth: Option<u16>,
    /// The output word of `gl_SampleMask`.
    pub sample_mask: Option<u16>,
}

/// An output of the fragment stage that goes to draw buffers.
#[derive(Clone, Debug)]
pub struct ColorOutput {
    /// Its name, which SPIR-V may leave empty.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Its first draw buffer, or `None` for `gl_FragColor`, which goes to all of them.
    pub location: Option<u32>,
    /// 1 for the second source of blending, otherwise 0.
    pub index: u32,
    /// The first channel that it writes.
    pub component: u32,
    /// The vector that each of its locations holds.
    pub vector: (Scalar, u8),
    /// How many locations it has.
    pub locations: u32,
    /// Its first output word.
    pub word: u16,
}

/// See [`Interface::compute`].
#[derive(Clone, Debug, Default)]
pub struct ComputeInterface {
    /// Its waves.
    pub layout: WaveLayout,
    /// The local size.
    pub workgroup_size: [u32; 3],
}
