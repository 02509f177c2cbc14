#version 450
#extension GL_AMD_gpu_shader_half_float : require
layout(location = 0) in uvec4 a;
layout(location = 2) in vec4 c;
layout(location = 0) uniform ivec2 d;
layout(location = 0) precise out uvec4 results[4];
float16_t g2 = float16_t(1.0hf);
void main() {
    int v3 = bitCount(d.y);
    int v4 = v3;
    v4 ++ ;
            g2 *= ((v4.x >= v3) ? (g2 - g2) : (g2.x * g2));
    switch (int(bool(g2.x)) & 3) {
        case 3: case 0: {
            bool v6 = (float16_t(5616.0hf) < ceil(g2));
            g2 = ((a.w == 1u) ? (g2 * g2.x) : ((v6 || v6.x) ? float16_t(3.576171875hf) : float16_t(-6.125hf)));
        }
        case 2: {
            if (bool(c[a.w % 4u]) ^^ true) {
                break;
            }
        }
    }
    results[2].w = results[2].w * 31u + floatBitsToUint(float(g2));
}
