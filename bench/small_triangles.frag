#version 330
in vec3 normal;
out vec4 o;
void main() { o = vec4(vec3(0.9, 0.6, 0.4) * max(dot(normalize(normal), vec3(0.6, 0.0, 0.8)), 0.0), 1.0); }
