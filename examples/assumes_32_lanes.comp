#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Sums { uint sums[2]; };
void main() {
    uint sum = subgroupAdd(gl_LocalInvocationIndex);
    if (gl_LocalInvocationIndex % 32u == 0u) sums[gl_LocalInvocationIndex / 32u] = sum;
}
