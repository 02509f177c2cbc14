//! What a script declares and commands. Things refer to each other by their indices here.

use std::collections::BTreeMap;

use driver::{Source, Stage};
use sim_device::{Blend, DepthTest, PolygonMode, StencilTest, Topology};
use sim_runtime::{Format, Geometry, Instance, Sampler};

use crate::element::{Element, Number};

/// The most bytes of all buffers and images together.
pub const MAX_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct Model {
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub samplers: Vec<Sampler>,
    pub models: Vec<Vec<Geometry>>,
    pub scenes: Vec<Vec<Instance>>,
    pub pipelines: Vec<Pipeline>,
    pub commands: Vec<Step>,
    /// The buffers whose addresses are taken. The high word of an address is 1 more than its index here.
    pub addressed: Vec<usize>,
}

/// A shader of a script.
pub struct Shader {
    /// Its name in the script.
    pub name: String,
    /// There is none if its module has several entry points.
    pub stage: Option<Stage>,
    /// Its GLSL, with its place in the file, unless it is SPIR-V.
    pub glsl: Option<Source>,
    pub spirv: Vec<u8>,
    /// The script only names it.
    pub is_generated: bool,
}

/// A buffer or an image. Amber lets one serve as either.
pub struct Buffer {
    pub name: String,
    pub element: Element,
    /// What it starts with. Zeros follow.
    pub bytes: Vec<u8>,
    /// As an image: its size, from its declaration or else from a framebuffer.
    pub size: Option<[u32; 3]>,
    pub samples: u32,
    pub levels: u32,
}

impl Buffer {
    pub fn new(name: &str, element: Element) -> Self {
        Self {
            name: name.to_owned(),
            element,
            bytes: Vec::new(),
            size: None,
            samples: 1,
            levels: 1,
        }
    }

    /// The bytes of its first level, saturating.
    pub fn len(&self) -> usize {
        let counts = self
            .size
            .unwrap_or_default()
            .into_iter()
            .chain([self.samples]);
        (counts.fold(self.element.bytes, |bytes, count| {
            bytes.saturating_mul(count as usize)
        }))
        .max(self.bytes.len())
    }
}

#[derive(Clone)]
pub struct Attached {
    pub shader: usize,
    pub stage: Stage,
    pub entry: String,
    pub specializations: Vec<(u32, u64)>,
}

/// What one element of a descriptor binding holds.
#[derive(Clone, Copy)]
pub enum Bound {
    Buffer {
        buffer: usize,
        is_storage: bool,
        offset: usize,
        size: Option<usize>,
    },
    Texels {
        buffer: usize,
        is_storage: bool,
        is_buffer: bool,
        level: u32,
        sampler: Option<usize>,
    },
    Sampler(usize),
    Scene(usize),
}

#[derive(Clone, Copy)]
pub struct VertexData {
    pub buffer: usize,
    pub offset: u32,
    pub stride: Option<u32>,
    pub format: Option<Format>,
    pub is_per_instance: bool,
}

#[derive(Clone, Default)]
pub struct Pipeline {
    pub name: String,
    pub is_compute: bool,
    pub shaders: Vec<Attached>,
    /// The size that it demands, if any.
    pub subgroup_size: Option<u8>,
    /// By set and binding.
    pub descriptors: BTreeMap<(u32, u32), Vec<Bound>>,
    pub push_constants: Option<usize>,
    pub graphics: Graphics,
}

#[derive(Clone)]
pub struct Graphics {
    pub size: [u32; 2],
    /// By location: the buffer and its level.
    pub colors: BTreeMap<u32, (usize, u32)>,
    pub resolves: Vec<usize>,
    pub depth_stencil: Option<usize>,
    /// By location.
    pub vertices: BTreeMap<u32, VertexData>,
    pub indices: Option<usize>,
    pub viewport: Option<([i32; 4], [f64; 2])>,
    pub polygon_mode: PolygonMode,
    pub depth: Option<DepthTest>,
    pub clamps_depth: bool,
    /// The slope's factor, and the units.
    pub depth_bias: Option<[f32; 2]>,
    pub stencil: Option<[StencilTest; 2]>,
    pub blend: Option<[Blend; 2]>,
}

impl Default for Graphics {
    fn default() -> Self {
        Self {
            size: [250; 2],
            colors: BTreeMap::new(),
            resolves: Vec::new(),
            depth_stencil: None,
            vertices: BTreeMap::new(),
            indices: None,
            viewport: None,
            polygon_mode: PolygonMode::Fill,
            depth: None,
            clamps_depth: false,
            depth_bias: None,
            stencil: None,
            blend: None,
        }
    }
}

/// A command, and the byte of the script at which it stands.
pub struct Step {
    pub at: usize,
    pub command: Command,
}

/// The first number of each is a pipeline's index, or else a buffer's.
pub enum Command {
    Dispatch(usize, [u32; 3]),
    Draw(usize, Drawing),
    ClearColor(usize, [f32; 4]),
    ClearDepth(usize, f32),
    ClearStencil(usize, u32),
    Clear(usize),
    Copy { from: usize, to: usize },
    Expect(usize, Expectation),
    Repeat(u32, Vec<Step>),
}

pub enum Drawing {
    /// A corner and a size, in pixels, and the cells that it is cut into.
    Grid([f32; 4], [u32; 2]),
    Array {
        topology: Topology,
        is_indexed: bool,
        first: u32,
        count: Option<u32>,
        first_instance: u32,
        instances: u32,
    },
}

#[derive(Clone, Copy)]
pub enum Tolerance {
    Absolute(f64),
    Percent(f64),
}

pub enum Expectation {
    /// From this byte on, with a tolerance for each component if they are to be equal.
    Numbers {
        offset: usize,
        comparison: sim_runtime::Comparison,
        tolerances: Vec<Tolerance>,
        numbers: Vec<Number>,
    },
    /// In a rectangle, three or four channels.
    Color {
        area: [u32; 4],
        color: Vec<f64>,
        tolerances: Vec<Tolerance>,
    },
    SameAs(usize),
    /// The root mean square of the differences from another buffer is at most this.
    CloseTo(usize, f64),
}
