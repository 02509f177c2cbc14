#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(std430, binding = 0) buffer Memory { precise uint words[]; };
layout(location = 0) precise out uvec4 results[4];
precise uint lane;
void main() {
    uint v13 = 1u;
    bool[1] v15 = bool[1](bool(false));
    if (v15[results[0].x % 1u]) {
        for (int i20 = 0; i20 < 1u; i20++) {
                return;
        }
    }
    precise uint v21 = subgroupInclusiveMax(v13); v21 = atomicMax(words[lane + 0u], v21);
}
