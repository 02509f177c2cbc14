#version 330
// Four tilted quads that cross each other, with mipmaps, a depth test and blending.
out vec2 position;
out vec4 tint;
const int VERTICES = 24;
void main() {
    int corner = gl_VertexID % 6;
    float layer = float(gl_VertexID / 6);
    vec2 p = vec2(corner & 1, int(corner >= 2 && corner <= 4)) * 2.0 - 1.0;
    float slope = dot(p, vec2(cos(layer * 1.6), sin(layer * 1.6)));
    position = p * (1.0 + layer);
    tint = vec4(1.0 - 0.2 * layer, 0.5 + 0.5 * p, 0.8);
    gl_Position = vec4(p * 1.4, 0.3 * slope - 0.1 * layer, 1.3 + 0.4 * slope);
}
