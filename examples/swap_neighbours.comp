#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { vec4 v[]; };
void main() {
    uint i = gl_SubgroupInvocationID; vec4 x = v[gl_LocalInvocationIndex];
    vec4 up = subgroupShuffle(x, i + 1u), down = subgroupShuffle(x, i - 1u);
    v[gl_LocalInvocationIndex] = (i & 1u) == 0u ? up : down;
}
