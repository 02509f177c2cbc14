#version 450
layout(location = 0) in uvec4 a;
layout(location = 2) in vec4 c;
layout(location = 1) uniform vec3 e[3];
layout(location = 0) precise out uvec4 results[4];
void main() {
    vec4 v4 = vec4(5.875, -0.5, 1.0, 2.0);
    mat2 v5 = mat2(v4.xy, e[1].zz);
    uint v6 = 1u;
        int i7 = 0;
        while (i7++ < 3) {
            if (bool(c.x)) {
                    if (uint(v5[a.x % 2u].y) >= 1u) {
                        return;
                    }
                        v6 ++ ;
            }
        }
    results[0].w = results[0].w * 31u + uint(v6);
}
