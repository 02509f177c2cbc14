#version 330
// Cell noise from an integer hash: products, shifts and conversions.
uniform vec4 u; // (1/W, 1/H, 0.37, 0.61)
out vec4 o;
uint hash(uint x) {
    x = (x ^ (x >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}
void main() {
    vec2 p = gl_FragCoord.xy * u.xy * 24.0;
    float nearest = 8.0;
    uint winner = 0u;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            ivec2 cell = ivec2(p) + ivec2(x, y);
            uint h = hash(uint(cell.x) + hash(uint(cell.y)));
            vec2 d = vec2(cell) + vec2(h & 0xffffu, h >> 16u) / 65536.0 - p;
            if (dot(d, d) < nearest) {
                nearest = dot(d, d);
                winner = h;
            }
        }
    o = vec4(nearest, float(winner % 7u) / 7.0, u.zw);
}
