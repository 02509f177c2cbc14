#version 330
uniform sampler2D mipmapped;
in vec2 position;
in vec4 tint;
out vec4 o;
void main() { o = tint * texture(mipmapped, position); }
