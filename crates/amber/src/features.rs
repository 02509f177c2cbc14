//! The features, extensions and properties of Vulkan that a script may ask for.

/// Each name is without its struct, as in `shaderInt8` for `Float16Int8Features.shaderInt8`.
const FEATURES: &str = "
    robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend sampleRateShading dualSrcBlend
    depthClamp fillModeNonSolid wideLines largePoints vertexPipelineStoresAndAtomics fragmentStoresAndAtomics
    shaderImageGatherExtended shaderStorageImageExtendedFormats shaderStorageImageMultisample
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat
    shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing
    shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing
    shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderFloat16 shaderInt8
    variablePointers variablePointersStorageBuffer bufferDeviceAddress accelerationStructure rayQuery
    storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8
    storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16
    subgroupSizeControl computeFullSubgroups shaderSubgroupExtendedTypes indexTypeUint8
    basic vote arithmetic ballot shuffle shuffleRelative clustered quad vertex fragment compute
    shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 shaderSignedZeroInfNanPreserveFloat64
    shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 shaderDenormPreserveFloat64
    shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat64
    shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat64
    shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat64";

const EXTENSIONS: &str = "
    VK_EXT_descriptor_indexing VK_EXT_index_type_uint8 VK_EXT_scalar_block_layout
    VK_EXT_shader_demote_to_helper_invocation VK_EXT_shader_subgroup_ballot VK_EXT_shader_subgroup_vote
    VK_EXT_subgroup_size_control VK_KHR_16bit_storage VK_KHR_8bit_storage VK_KHR_acceleration_structure
    VK_KHR_buffer_device_address VK_KHR_deferred_host_operations VK_KHR_get_physical_device_properties2
    VK_KHR_ray_query VK_KHR_relaxed_block_layout VK_KHR_shader_atomic_int64 VK_KHR_shader_draw_parameters
    VK_KHR_shader_float16_int8 VK_KHR_shader_float_controls VK_KHR_shader_float_controls2
    VK_KHR_shader_maximal_reconvergence VK_KHR_shader_non_semantic_info VK_KHR_shader_subgroup_extended_types
    VK_KHR_shader_subgroup_rotate VK_KHR_shader_subgroup_uniform_control_flow VK_KHR_shader_terminate_invocation
    VK_KHR_spirv_1_4 VK_KHR_storage_buffer_storage_class VK_KHR_uniform_buffer_standard_layout
    VK_KHR_variable_pointers VK_KHR_vulkan_memory_model VK_KHR_workgroup_memory_explicit_layout
    VK_KHR_zero_initialize_workgroup_memory";

pub fn has_feature(name: &str) -> bool {
    let plain = name.split_once('.').map_or(name, |(_, plain)| plain);
    FEATURES.split_whitespace().any(|known| known == plain)
}

pub fn has_extension(name: &str) -> bool {
    EXTENSIONS.split_whitespace().any(|known| known == name)
}
