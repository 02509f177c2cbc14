#version 430
// A scan in shared memory, with barriers, and one result for each invocation.
layout(local_size_x = 256) in;
layout(std430, binding = 0) buffer Results { vec4 results[]; };
uniform vec4 u; // (1/W, 1/H, 0.37, 0.61)
shared float sums[256];
void main() {
    uint own = gl_LocalInvocationID.x;
    sums[own] = fract(float(gl_GlobalInvocationID.x % 4096u) * u.z) / 128.0;
    barrier();
    for (uint stride = 1u; stride < 256u; stride *= 2u) {
        float earlier = own >= stride ? sums[own - stride] : 0.0;
        barrier();
        sums[own] += earlier;
        barrier();
    }
    results[gl_GlobalInvocationID.x] = vec4(sums[own], u.yzw);
}
