//! What geometry and tessellation shaders declare about their primitives.

use crate::Stage;
use crate::ir::variable::facts;
use crate::keyword::keyword_enum;

keyword_enum! {
    /// A kind of primitive that a stage takes or makes.
    Primitive {
        Points = "points",
        Lines = "lines",
        LinesAdjacency = "lines_adjacency",
        Triangles = "triangles",
        TrianglesAdjacency = "triangles_adjacency",
        Quads = "quads",
        Isolines = "isolines",
        LineStrip = "line_strip",
        TriangleStrip = "triangle_strip",
    }
}

impl Primitive {
    /// How many vertices a geometry shader gets for one, if it can take them.
    pub fn input_vertices(self) -> Option<u32> {
        match self {
            Self::Points => Some(1),
            Self::Lines => Some(2),
            Self::Triangles => Some(3),
            Self::LinesAdjacency => Some(4),
            Self::TrianglesAdjacency => Some(6),
            Self::Quads | Self::Isolines | Self::LineStrip | Self::TriangleStrip => None,
        }
    }

    /// Whether a geometry shader can make them.
    pub fn is_output(self) -> bool {
        matches!(self, Self::Points | Self::LineStrip | Self::TriangleStrip)
    }

    /// Whether the tessellator can subdivide them.
    pub fn is_domain(self) -> bool {
        matches!(self, Self::Triangles | Self::Quads | Self::Isolines)
    }

    /// The vertices of each point, line or triangle that it is drawn as.
    pub fn corners(self) -> u8 {
        match self {
            Self::Points => 1,
            Self::Lines | Self::LinesAdjacency | Self::Isolines | Self::LineStrip => 2,
            Self::Triangles | Self::TrianglesAdjacency | Self::Quads | Self::TriangleStrip => 3,
        }
    }
}

keyword_enum! {
    /// How a tessellation level divides an edge.
    Spacing {
        Equal = "equal_spacing",
        FractionalEven = "fractional_even_spacing",
        FractionalOdd = "fractional_odd_spacing",
    }
}

keyword_enum! {
    /// Which way the tessellator's triangles turn, with u to the right and v upwards.
    Winding {
        Clockwise = "cw",
        CounterClockwise = "ccw",
    }
}

facts! {
    /// The layout qualifiers of a geometry or tessellation stage.
    PrimitiveLayout {
        /// What a geometry shader takes, or the domain of an evaluation shader.
        input: Option<Primitive>,
        /// What a geometry shader makes.
        output: Option<Primitive>,
        /// A geometry shader's `max_vertices`, or the size of a control shader's output patch.
        vertices: Option<u32>,
        /// How often a geometry shader runs for each primitive. The default is once.
        invocations: Option<u32>,
        /// The default is equal spacing.
        spacing: Option<Spacing>,
        /// The default is counter-clockwise.
        winding: Option<Winding>,
        /// The tessellator makes a point of each vertex.
        point_mode: bool,
    }
}

impl PrimitiveLayout {
    /// Adds what another declaration says. The error names what the two disagree on.
    pub fn merge(&mut self, other: &Self) -> Result<(), &'static str> {
        fn agree<T: Copy + PartialEq>(
            own: &mut Option<T>,
            other: Option<T>,
            what: &'static str,
        ) -> Result<(), &'static str> {
            let agrees = other.is_none_or(|other| *own.get_or_insert(other) == other);
            agrees.then_some(()).ok_or(what)
        }
        self.point_mode |= other.point_mode;
        agree(&mut self.input, other.input, "input primitive")?;
        agree(&mut self.output, other.output, "output primitive")?;
        agree(&mut self.vertices, other.vertices, "number of vertices")?;
        agree(
            &mut self.invocations,
            other.invocations,
            "number of invocations",
        )?;
        agree(&mut self.spacing, other.spacing, "spacing")?;
        agree(&mut self.winding, other.winding, "vertex order")
    }

    /// The vertices of each point, line or triangle that a stage makes, if it makes any.
    pub fn corners(&self, stage: Stage) -> Option<u8> {
        match stage {
            Stage::Geometry => self.output.map(Primitive::corners),
            Stage::TessEvaluation if self.point_mode => Some(1),
            Stage::TessEvaluation => self.input.map(Primitive::corners),
            _ => None,
        }
    }
}

/// The bits of an element of [`BuiltIn::EmitFlags`](crate::BuiltIn::EmitFlags).
pub mod emit_flags {
    /// The vertex was emitted. The elements after the last such vertex are 0.
    pub const EMITTED: u32 = 1;
    /// A strip ended just before the vertex.
    pub const STARTS_STRIP: u32 = 2;
    /// The number of the vertex's stream starts at this bit.
    pub const STREAM_SHIFT: u32 = 2;
}
