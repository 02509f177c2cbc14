//! The built-in inputs and outputs.

use crate::keyword::keyword_enum;

keyword_enum! {
    /// A built-in input or output. A variable is one if it has its name, which is GLSL's.
    #[non_exhaustive]
    BuiltIn {
        Position = "gl_Position",
        PointSize = "gl_PointSize",
        ClipVertex = "gl_ClipVertex",
        ClipDistance = "gl_ClipDistance",
        CullDistance = "gl_CullDistance",
        VertexId = "gl_VertexID",
        VertexIndex = "gl_VertexIndex",
        InstanceId = "gl_InstanceID",
        InstanceIndex = "gl_InstanceIndex",
        BaseVertex = "gl_BaseVertex",
        BaseInstance = "gl_BaseInstance",
        DrawId = "gl_DrawID",
        Vertex = "gl_Vertex",
        Normal = "gl_Normal",
        Color = "gl_Color",
        SecondaryColor = "gl_SecondaryColor",
        FogCoord = "gl_FogCoord",
        MultiTexCoord0 = "gl_MultiTexCoord0",
        MultiTexCoord1 = "gl_MultiTexCoord1",
        MultiTexCoord2 = "gl_MultiTexCoord2",
        MultiTexCoord3 = "gl_MultiTexCoord3",
        MultiTexCoord4 = "gl_MultiTexCoord4",
        MultiTexCoord5 = "gl_MultiTexCoord5",
        MultiTexCoord6 = "gl_MultiTexCoord6",
        MultiTexCoord7 = "gl_MultiTexCoord7",
        FrontColor = "gl_FrontColor",
        BackColor = "gl_BackColor",
        FrontSecondaryColor = "gl_FrontSecondaryColor",
        BackSecondaryColor = "gl_BackSecondaryColor",
        TexCoord = "gl_TexCoord",
        FogFragCoord = "gl_FogFragCoord",
        InvocationId = "gl_InvocationID",
        PrimitiveIdIn = "gl_PrimitiveIDIn",
        PatchVerticesIn = "gl_PatchVerticesIn",
        TessCoord = "gl_TessCoord",
        TessLevelOuter = "gl_TessLevelOuter",
        TessLevelInner = "gl_TessLevelInner",
        BoundingBox = "gl_BoundingBox",
        /// An output that the linker gives a geometry shader: a word of
        /// [`emit_flags`](crate::emit_flags) for each vertex. No source language has it.
        EmitFlags = "gl_EmitFlags",
        FragCoord = "gl_FragCoord",
        FrontFacing = "gl_FrontFacing",
        PointCoord = "gl_PointCoord",
        PrimitiveId = "gl_PrimitiveID",
        Layer = "gl_Layer",
        ViewportIndex = "gl_ViewportIndex",
        HelperInvocation = "gl_HelperInvocation",
        SampleId = "gl_SampleID",
        SamplePosition = "gl_SamplePosition",
        SampleMask = "gl_SampleMask",
        SampleMaskIn = "gl_SampleMaskIn",
        FragColor = "gl_FragColor",
        FragData = "gl_FragData",
        FragDepth = "gl_FragDepth",
        LastFragData = "gl_LastFragData",
        NumWorkGroups = "gl_NumWorkGroups",
        WorkGroupSize = "gl_WorkGroupSize",
        WorkGroupId = "gl_WorkGroupID",
        LocalInvocationId = "gl_LocalInvocationID",
        GlobalInvocationId = "gl_GlobalInvocationID",
        LocalInvocationIndex = "gl_LocalInvocationIndex",
        /// The front ends compute this and the following from [`Subgroup`](crate::Subgroup) operations.
        SubgroupSize = "gl_SubgroupSize",
        SubgroupInvocationId = "gl_SubgroupInvocationID",
        SubgroupId = "gl_SubgroupID",
        NumSubgroups = "gl_NumSubgroups",
        SubgroupEqMask = "gl_SubgroupEqMask",
        SubgroupGeMask = "gl_SubgroupGeMask",
        SubgroupGtMask = "gl_SubgroupGtMask",
        SubgroupLeMask = "gl_SubgroupLeMask",
        SubgroupLtMask = "gl_SubgroupLtMask",
    }
}

impl BuiltIn {
    /// The members of GLSL's block `gl_PerVertex`.
    pub const PER_VERTEX: [Self; 11] = [
        Self::Position,
        Self::PointSize,
        Self::ClipDistance,
        Self::CullDistance,
        Self::ClipVertex,
        Self::FrontColor,
        Self::BackColor,
        Self::FrontSecondaryColor,
        Self::BackSecondaryColor,
        Self::TexCoord,
        Self::FogFragCoord,
    ];

    /// The variable with this name, which may have an extension's suffix.
    pub fn named(name: &str) -> Option<Self> {
        let plain = ["ARB", "EXT", "OES"]
            .into_iter()
            .find_map(|suffix| name.strip_suffix(suffix));
        Self::from_name(plain.unwrap_or(name))
    }

    /// Which set of texture coordinates it is, if it is a `gl_MultiTexCoord`.
    pub fn texture_coordinate_set(self) -> Option<u32> {
        let sets = Self::MultiTexCoord0..=Self::MultiTexCoord7;
        sets.contains(&self)
            .then(|| self as u32 - Self::MultiTexCoord0 as u32)
    }
}
