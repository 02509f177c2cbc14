//! The capabilities, execution modes and decorations that a module may have. Each is either
//! honoured or cannot change a result. Any other is refused by name.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, Decoration, ExecutionMode};

use crate::error::{Result, bail};
use crate::read::{Id, Instruction};

/// A capability only permits instructions, types and built-in variables, each of which is checked
/// where it is used. These are the ones whose features are implemented.
fn is_implemented(capability: Capability) -> bool {
    use Capability::*;
    matches!(
        capability,
        Matrix | Shader | Float16 | Float64 | Int8 | Int16 | Int64
            | AtomicStorage | AtomicStorageOps | ClipDistance | CullDistance | DrawParameters
            | SampleRateShading | InterpolationFunction | DerivativeControl | DemoteToHelperInvocation
            | TransformFeedback
            | Sampled1D | SampledRect | SampledBuffer | SampledCubeArray
            | Image1D | ImageRect | ImageBuffer | ImageCubeArray | ImageMSArray | ImageQuery | ImageGatherExtended
            | StorageImageMultisample | StorageImageExtendedFormats
            | StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat
            | StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess | StoragePushConstant16 | StorageInputOutput16
            | StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8
            | DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve
            | RoundingModeRTE | RoundingModeRTZ | FloatControls2
            // Any index may differ between invocations.
            | UniformBufferArrayDynamicIndexing | SampledImageArrayDynamicIndexing
            | StorageBufferArrayDynamicIndexing | StorageImageArrayDynamicIndexing
            | UniformTexelBufferArrayDynamicIndexing | StorageTexelBufferArrayDynamicIndexing
            | ShaderNonUniform | UniformBufferArrayNonUniformIndexing | SampledImageArrayNonUniformIndexing
            | StorageBufferArrayNonUniformIndexing | StorageImageArrayNonUniformIndexing
            | UniformTexelBufferArrayNonUniformIndexing | StorageTexelBufferArrayNonUniformIndexing
            | RuntimeDescriptorArray | Int64Atomics | WorkgroupMemoryExplicitLayoutKHR
            | WorkgroupMemoryExplicitLayout8BitAccessKHR | WorkgroupMemoryExplicitLayout16BitAccessKHR
            | VariablePointers | VariablePointersStorageBuffer | PhysicalStorageBufferAddresses
            | GroupNonUniform | GroupNonUniformVote | GroupNonUniformArithmetic | GroupNonUniformBallot
            | GroupNonUniformShuffle | GroupNonUniformShuffleRelative | GroupNonUniformClustered
            | GroupNonUniformQuad | GroupNonUniformRotateKHR | SubgroupBallotKHR | SubgroupVoteKHR
            | RayQueryKHR | RayTraversalPrimitiveCullingKHR
            // All memory is coherent.
            | VulkanMemoryModel | VulkanMemoryModelDeviceScope
            | MultiViewport | ShaderLayer | ShaderViewportIndex | ShaderViewportIndexLayerEXT | GeometryStreams | Geometry | GeometryPointSize | Tessellation | TessellationPointSize
    )
}

fn is_known_mode(mode: ExecutionMode) -> bool {
    use ExecutionMode::*;
    let is_honoured = matches!(
        mode,
        OriginUpperLeft
            | OriginLowerLeft
            | PixelCenterInteger
            | EarlyFragmentTests
            | LocalSize
            | LocalSizeId
            | DenormPreserve
            | DenormFlushToZero
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | RoundingModeRTZ
            | FPFastMathDefault
            | SubgroupUniformControlFlowKHR
            | MaximallyReconvergesKHR
    );
    // These only repeat or promise what the code and its decorations do.
    is_honoured
        || super::primitives::layout(mode, 0).is_some()
        || matches!(
            mode,
            DepthReplacing | DepthGreater | DepthLess | DepthUnchanged | Xfb
        )
}

/// Those that [`Facts`](super::decoration::Facts) does not record: defaults, hints, promises about
/// the code, and notes for tools.
pub(super) fn is_harmless(decoration: Decoration) -> bool {
    use Decoration::*;
    matches!(
        decoration,
        ColMajor
            | GLSLShared
            | GLSLPacked
            | Aliased
            | AliasedPointer
            | RestrictPointer
            | Alignment
            | Uniform
            | UniformId
            | NonUniform
            | NoSignedWrap
            | NoUnsignedWrap
            | UserSemantic
            | UserTypeGOOGLE
            | CounterBuffer
    )
}

/// Refuses the declaration of a capability, or of a mode of this entry point, that is not known.
pub(super) fn check(instruction: &Instruction, entry: Id) -> Result<()> {
    match *instruction.operands() {
        [Operand::Capability(capability)] if !is_implemented(capability) => {
            bail!("the capability {capability:?} is not supported")
        }
        [Operand::IdRef(own), Operand::ExecutionMode(mode), ..]
            if own == entry && !is_known_mode(mode) =>
        {
            bail!("the execution mode {mode:?} is not supported")
        }
        _ => Ok(()),
    }
}
