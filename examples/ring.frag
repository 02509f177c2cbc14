#version 330
in vec2 uv;
out vec4 color;

void main()
{
    float offset = length(uv - 0.5) - 0.3;
    float glow = exp(-200.0 * pow(offset, 2.0));
    color = vec4(glow * vec3(1.0, 0.6, 0.2), 1.0);
}
