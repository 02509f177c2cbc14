//! The execution modes of geometry and tessellation stages.

use nir_core::{Primitive, PrimitiveLayout, Spacing, Winding};
use rspirv::spirv::ExecutionMode as Mode;

/// What a mode with this operand says, if it is one of them.
pub(super) fn layout(mode: Mode, operand: u32) -> Option<PrimitiveLayout> {
    let mut layout = PrimitiveLayout::default();
    match mode {
        Mode::InputPoints => layout.input = Some(Primitive::Points),
        Mode::InputLines => layout.input = Some(Primitive::Lines),
        Mode::InputLinesAdjacency => layout.input = Some(Primitive::LinesAdjacency),
        Mode::Triangles => layout.input = Some(Primitive::Triangles),
        Mode::InputTrianglesAdjacency => layout.input = Some(Primitive::TrianglesAdjacency),
        Mode::Quads => layout.input = Some(Primitive::Quads),
        Mode::Isolines => layout.input = Some(Primitive::Isolines),
        Mode::OutputPoints => layout.output = Some(Primitive::Points),
        Mode::OutputLineStrip => layout.output = Some(Primitive::LineStrip),
        Mode::OutputTriangleStrip => layout.output = Some(Primitive::TriangleStrip),
        Mode::OutputVertices => layout.vertices = Some(operand),
        Mode::Invocations => layout.invocations = Some(operand.max(1)),
        Mode::SpacingEqual => layout.spacing = Some(Spacing::Equal),
        Mode::SpacingFractionalEven => layout.spacing = Some(Spacing::FractionalEven),
        Mode::SpacingFractionalOdd => layout.spacing = Some(Spacing::FractionalOdd),
        Mode::VertexOrderCw => layout.winding = Some(Winding::Clockwise),
        Mode::VertexOrderCcw => layout.winding = Some(Winding::CounterClockwise),
        Mode::PointMode => layout.point_mode = true,
        _ => return None,
    }
    Some(layout)
}
