//! The inputs that the fixed-function stages make up.

use nir_core::Stage;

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
    Layer,
    ViewportIndex,
    NumWorkGroups,
    WorkGroupSize,
    WorkGroupId,
    LocalInvocationId,
    GlobalInvocationId,
    LocalInvocationIndex,
}

impl SystemValue {
    pub(crate) fn from_name(stage: Stage, name: &str) -> Option<Self> {
        use Stage::{Compute, Fragment, Vertex};
        Some(match (stage, name.strip_suffix("ARB").unwrap_or(name)) {
            (Vertex, "gl_VertexID" | "gl_VertexIndex") => Self::VertexId,
            (Vertex, "gl_InstanceID") => Self::InstanceId,
            (Vertex, "gl_InstanceIndex") => Self::InstanceIndex,
            (Vertex, "gl_BaseVertex") => Self::BaseVertex,
            (Vertex, "gl_BaseInstance") => Self::BaseInstance,
            (Vertex, "gl_DrawID") => Self::DrawId,
            (Fragment, "gl_FragCoord") => Self::FragCoord,
            (Fragment, "gl_FrontFacing") => Self::FrontFacing,
            (Fragment, "gl_PointCoord") => Self::PointCoord,
            (Fragment, "gl_PrimitiveID") => Self::PrimitiveId,
            (Fragment, "gl_SampleID") => Self::SampleId,
            (Fragment, "gl_SamplePosition") => Self::SamplePosition,
            (Fragment, "gl_SampleMaskIn") => Self::SampleMaskIn,
            (Fragment, "gl_HelperInvocation") => Self::HelperInvocation,
            (Fragment, "gl_Layer") => Self::Layer,
            (Fragment, "gl_ViewportIndex") => Self::ViewportIndex,
            (Compute, "gl_NumWorkGroups") => Self::NumWorkGroups,
            (Compute, "gl_WorkGroupSize") => Self::WorkGroupSize,
            (Compute, "gl_WorkGroupID") => Self::WorkGroupId,
            (Compute, "gl_LocalInvocationID") => Self::LocalInvocationId,
            (Compute, "gl_GlobalInvocationID") => Self::GlobalInvocationId,
            (Compute, "gl_LocalInvocationIndex") => Self::LocalInvocationIndex,
            _ => return None,
        })
    }
}
