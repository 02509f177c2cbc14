#version 330
in vec2 offset;
out vec4 color;
void main() {
    color = vec4(sqrt(dot(offset, offset)));
}
