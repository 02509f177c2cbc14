#version 400
uniform vec2 scroll;
out vec4 color;

void main()
{
    vec2 tile = floor(gl_FragCoord.xy / 16.0) + scroll;
    float angle = dot(tile, vec2(12.9898, 78.233));
    float shade = fract(sin(angle) * 43758.5453);
    color = vec4(shade * shade, shade, sqrt(shade), 1.0);
}
