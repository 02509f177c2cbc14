#version 330
in vec2 offset;
out vec4 color;
void main() {
    float square = dot(offset, offset);
    color = vec4(square * inversesqrt(square));
}
