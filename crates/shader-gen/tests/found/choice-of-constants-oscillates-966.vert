#version 450
struct S { vec2 f; int a[3]; uvec3 u; };
layout(location = 0) in uvec4 a;
layout(location = 1) in ivec3 b;
layout(location = 2) in vec4 c;
layout(location = 0) uniform ivec2 d;
layout(location = 1) uniform vec3 e[3];
float f2(in float[9] p3, in S p4) {
    return (1u + (1u - (bool(e[1u % 3u].z) ? float(-0.5) : 1u)));
}
void main() {
    mat3 v15 = mat3(c.xxw, c.wxx, c.yww);
    S v16 = S(v15[a.x % 3u].yy, int[3](1, b.y, d.y), a.zwx);
    float v17 = f2(float[9](1u, c.z, c.y, v15[a.x % 3u].y, v16.f[a.w % 2u], v15[0].y, v16.f.y, v15[2].z, c.x), v16);
}
