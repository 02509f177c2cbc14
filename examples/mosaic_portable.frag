#version 400
uniform vec2 scroll;
out vec4 color;

void main()
{
    uvec2 tile = uvec2(ivec2(floor(gl_FragCoord.xy / 16.0) + scroll));
    uint hash = (tile.x * 1597334677u ^ tile.y * 3812015801u) * 2654435761u;
    float shade = float(hash >> 24) / 255.0;
    color = vec4(shade * shade, shade, sqrt(shade), 1.0);
}
