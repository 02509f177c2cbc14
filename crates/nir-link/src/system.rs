//! The inputs that the fixed-function stages make up.

use nir_core::{BuiltIn, Stage};

/// A built-in input that no vertex array or vertex shader feeds. Each is named after its GLSL
/// variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SystemValue {
    VertexId,
    InstanceId,
    /// Vulkan's instance number, which includes the base instance.
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    DrawId,
    FragCoord,
    FrontFacing,
    PointCoord,
    PrimitiveId,
    SampleId,
    SamplePosition,
    SampleMaskIn,
    HelperInvocation,
    InvocationId,
    PatchVerticesIn,
    TessCoord,
    NumWorkGroups,
    WorkGroupSize,
    WorkGroupId,
    LocalInvocationId,
    GlobalInvocationId,
    LocalInvocationIndex,
}

impl SystemValue {
    pub(crate) fn of(stage: Stage, built_in: BuiltIn) -> Option<Self> {
        use Stage::{Compute, Fragment, Geometry, TessControl, TessEvaluation, Vertex};
        Some(match (stage, built_in) {
            (Vertex, BuiltIn::VertexId | BuiltIn::VertexIndex) => Self::VertexId,
            (Vertex, BuiltIn::InstanceId) => Self::InstanceId,
            (Vertex, BuiltIn::InstanceIndex) => Self::InstanceIndex,
            (Vertex, BuiltIn::BaseVertex) => Self::BaseVertex,
            (Vertex, BuiltIn::BaseInstance) => Self::BaseInstance,
            (Vertex, BuiltIn::DrawId) => Self::DrawId,
            (Fragment, BuiltIn::FragCoord) => Self::FragCoord,
            (Fragment, BuiltIn::FrontFacing) => Self::FrontFacing,
            (Fragment, BuiltIn::PointCoord) => Self::PointCoord,
            (Fragment | TessControl | TessEvaluation | Geometry, BuiltIn::PrimitiveId)
            | (Geometry, BuiltIn::PrimitiveIdIn) => Self::PrimitiveId,
            (TessControl | Geometry, BuiltIn::InvocationId) => Self::InvocationId,
            (TessControl | TessEvaluation, BuiltIn::PatchVerticesIn) => Self::PatchVerticesIn,
            (TessEvaluation, BuiltIn::TessCoord) => Self::TessCoord,
            (Fragment, BuiltIn::SampleId) => Self::SampleId,
            (Fragment, BuiltIn::SamplePosition) => Self::SamplePosition,
            (Fragment, BuiltIn::SampleMaskIn) => Self::SampleMaskIn,
            (Fragment, BuiltIn::HelperInvocation) => Self::HelperInvocation,

            (Compute, BuiltIn::NumWorkGroups) => Self::NumWorkGroups,
            (Compute, BuiltIn::WorkGroupSize) => Self::WorkGroupSize,
            (Compute, BuiltIn::WorkGroupId) => Self::WorkGroupId,
            (Compute, BuiltIn::LocalInvocationId) => Self::LocalInvocationId,
            (Compute, BuiltIn::GlobalInvocationId) => Self::GlobalInvocationId,
            (Compute, BuiltIn::LocalInvocationIndex) => Self::LocalInvocationIndex,
            _ => return None,
        })
    }
}
