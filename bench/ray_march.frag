#version 330
// Sphere tracing: a loop that lanes leave at different times, with a distance function inlined.
uniform vec4 u; // (1/W, 1/H, 0.37, 0.61)
out vec4 o;
float box(vec3 p, vec3 half_size) {
    vec3 d = abs(p) - half_size;
    return length(max(d, 0.0)) + min(max(d.x, max(d.y, d.z)), 0.0);
}
float scene(vec3 p) {
    vec3 cell = vec3(mod(p.x, 2.0) - 1.0, p.y, mod(p.z, 2.0) - 1.0);
    return min(p.y + 0.5, max(box(cell, vec3(u.z)), 0.45 - length(cell)));
}
void main() {
    vec3 eye = vec3(0.3, 1.2, 0.0), ray = normalize(vec3(gl_FragCoord.xy * u.xy - vec2(0.5, 0.8), u.w));
    float t = 0.0;
    for (int i = 0; i < 64; i++) {
        float d = scene(eye + t * ray);
        if (d < 0.002 || t > 20.0) break;
        t += d;
    }
    vec3 p = eye + t * ray;
    vec2 e = vec2(0.002, 0.0);
    vec3 normal = normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p) + 1e-6);
    float light = clamp(dot(normal, vec3(0.6, 0.7, -0.4)), 0.1, 1.0);
    o = vec4(mix(vec3(0.6, 0.7, 0.9), light * vec3(0.9, 0.8, 0.6), exp(-0.01 * t * t)), 1.0);
}
