#version 430
// Each invocation sums the pull of 64 bodies, which it reads from a buffer.
layout(local_size_x = 256) in;
layout(std430, binding = 0) buffer Results { vec4 results[]; };
layout(std430, binding = 1) readonly buffer Bodies { vec4 bodies[]; };
uniform vec4 u; // (1/W, 1/H, 0.37, 0.61)
void main() {
    uint own = gl_GlobalInvocationID.x;
    vec3 position = vec3(vec2(own % 512u, own / 512u) * u.xy, u.z), pull = vec3(0.0);
    for (int i = 0; i < 64; i++) {
        vec3 way = bodies[i].xyz - position;
        float inverse = inversesqrt(dot(way, way) + 0.1);
        pull += way * (bodies[i].w * inverse * inverse * inverse);
    }
    results[own] = vec4(abs(pull) / 64.0, 1.0);
}
