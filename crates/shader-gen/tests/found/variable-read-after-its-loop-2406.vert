#version 450
layout(location = 0) in uvec4 a;
layout(location = 1) in ivec3 b;
layout(location = 2) in vec4 c;
layout(location = 0) uniform ivec2 d;
layout(location = 1) uniform vec3 e[3];
layout(std430, binding = 0) buffer Memory { precise uint words[]; };
layout(location = 0) precise out uvec4 results[4];
precise uint lane;
void main() {
    results = uvec4[4](a, uvec4(b, d.x), floatBitsToUint(c), floatBitsToUint(e[0].xyzz));
    vec4 v10 = (c.wzyx + 1u);
    uint[2][3] v13 = uint[2][3](uint[3](a.x, a.x, a.w), uint[3](a.x, a.z, a[a.w % 4u]));
    for (int i14 = 0; i14 < 2 && (bool(v13[1][results[0].x % 3u].x) || bool(v10[a.w % 4u])); i14++) {
        v13[1][uint(i14) % 3u] += (a.x - a.x);
    }
    if ((-v13[1u % 2u][a.x % 3u]) > 1u) {
    }
    else {
            precise uint v20 = uint(b.z); words[lane + a.y % 4u] = v20;
    }
}
