//! One input that both shaders get, and the values that it can have.

use nir_core::{Base, Interpolation, Scalar, Shader, Stage, TextureKind, float};
use sim_runtime::Format;

use super::ports::{Class, Handle, Port};

/// The invocations of a trial that is not a dispatch.
pub const QUAD: usize = 4;

/// The largest pixel coordinate, and the largest number of a workgroup or a vertex.
const MAX_PIXEL: f64 = 16383.0;
const MAX_WORKGROUP: u64 = 65534;
const MAX_INDEX: u64 = (1 << 30) - 1;

/// An input that follows from others. The number is an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    LocalId(usize),
    LocalIndex,
    GlobalId(usize),
    WorkgroupId(usize),
    WorkgroupCount(usize),
    WorkgroupSize(usize),
    IsHelper,
}

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Any value of its type.
    Free,
    /// An integer from 0 to this.
    AtMost(u64),
    /// A float between these.
    Between(f64, f64),
    /// `gl_FragCoord` along this axis, with this offset of a pixel's centre.
    Pixel(usize, f64),
    /// A texture, or with a format an image. Its cells are a seed and one for each channel.
    Texture(TextureKind, Option<Format>),
    /// This word on each side. It has no cell.
    Fixed([u32; 2]),
    /// It has no cell.
    System(System),
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub class: Class,
    pub scalar: Scalar,
    pub role: Role,
    /// It has a cell for each lane.
    pub is_per_lane: bool,
    /// Its first cell.
    pub first: usize,
    /// For a texture, its handle.
    pub handle: u32,
    /// The side and the index of the port that it is named after.
    pub port: (usize, usize),
    pub places: [Option<(u32, u32)>; 2],
}

fn built_in_role(shader: &Shader, port: &Port) -> Role {
    let axis = usize::from(port.part);
    let centre = if shader.info.pixel_center_integer {
        0.0
    } else {
        0.5
    };
    match (&*port.name, axis) {
        ("gl_FragCoord", 0 | 1) => Role::Pixel(axis, centre),
        ("gl_FragCoord", 3) => Role::Between(1e-6, 1e6),
        ("gl_FragCoord" | "gl_PointCoord" | "gl_SamplePosition", _) => Role::Between(0.0, 1.0),
        ("gl_SampleID" | "gl_ViewportIndex", _) => Role::AtMost(15),
        ("gl_VertexID" | "gl_InstanceID" | "gl_PrimitiveID" | "gl_Layer", _)
        | ("gl_BaseInstance" | "gl_DrawID", _) => Role::AtMost(MAX_INDEX),
        ("gl_HelperInvocation", _) => Role::System(System::IsHelper),
        ("gl_LocalInvocationID", _) => Role::System(System::LocalId(axis)),
        ("gl_LocalInvocationIndex", _) => Role::System(System::LocalIndex),
        ("gl_GlobalInvocationID", _) => Role::System(System::GlobalId(axis)),
        ("gl_WorkGroupID", _) => Role::System(System::WorkgroupId(axis)),
        ("gl_NumWorkGroups", _) => Role::System(System::WorkgroupCount(axis)),
        ("gl_WorkGroupSize", _) => Role::System(System::WorkgroupSize(axis)),
        _ => Role::Free,
    }
}

impl Slot {
    pub fn of_port(shader: &Shader, port: &Port, has_quads: bool) -> Self {
        let qualifiers = port
            .variable
            .map(|variable| &shader.variables[variable].qualifiers);
        let role = match port.handle {
            Some(Handle::Sampler(kind)) => Role::Texture(kind, None),
            Some(Handle::Image(kind, format)) => Role::Texture(kind, Some(format)),
            Some(Handle::Fixed(word)) => Role::Fixed([word; 2]),
            None if port.scalar.base == Base::Bool && !port.name.starts_with("gl_Helper") => {
                Role::AtMost(1)
            }
            None if port.class == Class::Input => built_in_role(shader, port),
            None if qualifiers.is_some_and(|own| !own.subroutines.is_empty()) => {
                Role::AtMost(shader.info.subroutines.len().saturating_sub(1) as u64)
            }
            None => Role::Free,
        };
        // A quad lies in one primitive. That matters only if its lanes see each other.
        let is_flat = port.scalar.base != Base::Float
            || qualifiers.is_some_and(|own| own.interpolation == Some(Interpolation::Flat));
        let is_shared = has_quads && is_flat && shader.stage == Stage::Fragment;
        Self {
            class: port.class,
            scalar: port.scalar,
            role,
            is_per_lane: port.class == Class::Input && shader.stage != Stage::Compute && !is_shared,
            ..Self::of_dispatch(false)
        }
    }

    /// One axis of the workgroup's number, or of the count of workgroups.
    pub fn of_dispatch(is_count: bool) -> Self {
        Self {
            class: Class::Input,
            scalar: Scalar::U32,
            role: Role::AtMost(MAX_WORKGROUP + u64::from(is_count)),
            is_per_lane: false,
            first: 0,
            handle: 0,
            port: (0, usize::MAX),
            places: [None; 2],
        }
    }

    pub fn cell_count(&self) -> usize {
        match self.role {
            Role::Fixed(_) | Role::System(_) => 0,
            Role::Texture(..) => 5,
            _ if self.is_per_lane => QUAD,
            _ => 1,
        }
    }

    pub fn cells(&self) -> std::ops::Range<usize> {
        self.first..self.first + self.cell_count()
    }

    /// The cell that a lane reads.
    pub fn cell(&self, lane: usize) -> usize {
        self.first + if self.is_per_lane { lane % QUAD } else { 0 }
    }

    pub fn is_float(&self) -> bool {
        match self.role {
            Role::Texture(kind, _) => kind.texel == Base::Float,
            _ => self.scalar.base == Base::Float,
        }
    }

    /// Gives one of its cells the nearest value that it can have.
    pub fn set(&self, cells: &mut [u64], cell: usize, bits: u64) {
        let size = self.scalar.bits;
        let clamped = |low: f64, high: f64| float::decode(bits, size).max(low).min(high);
        cells[cell] = match self.role {
            Role::Texture(kind, _) if kind.shadow && cell > self.first && bits != super::NOISE => {
                float::encode(clamped(0.0, 1.0), 32)
            }
            Role::Texture(..) => bits,
            Role::AtMost(most) => (bits & float::mask(size.max(8))) % (most + 1),
            Role::Between(low, high) => float::encode(clamped(low, high) + 0.0, size),
            Role::Pixel(axis, centre) => {
                let corner = (clamped(0.0, MAX_PIXEL) / 2.0).floor() * 2.0;
                for (lane, own) in cells[self.cells()].iter_mut().enumerate() {
                    *own = float::encode(corner + (lane >> axis & 1) as f64 + centre, size);
                }
                return;
            }
            _ => bits & float::mask(size),
        };
    }
}
