#version 330
// Each lookup moves the coordinates of the next, so neighbouring pixels read distant texels.
uniform vec4 u; // (1/W, 1/H, 0.37, 0.61)
uniform int n;  // 5 lookups
uniform sampler2D image;
out vec4 o;
void main() {
    vec2 p = gl_FragCoord.xy * u.xy;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < n; i++) {
        vec4 texel = textureLod(image, p, 0.0);
        p += (texel.xy - 0.5) * u.z;
        sum += texel;
    }
    o = sum / float(n);
}
