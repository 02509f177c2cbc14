#version 330
// A rippled grid of 128 by 128 cells, so each triangle covers about 8 pixels.
uniform vec4 u; // (1/W, 1/H, 0.37, 0.61)
out vec3 normal;
const int VERTICES = 98304;
void main() {
    int cell = gl_VertexID / 6, corner = gl_VertexID % 6;
    vec2 p = vec2(cell % 128 + (corner & 1), cell / 128 + int(corner >= 2 && corner <= 4)) / 64.0 - 1.0;
    normal = vec3(sin(p * 9.0) * u.z, 1.0);
    gl_Position = vec4(p + 0.02 * normal.yx, 0.5 * normal.x, 1.0 + 0.05 * p.y);
}
