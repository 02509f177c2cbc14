#version 330
// Next to no arithmetic: the cost is that of the rasteriser and the output stage.
uniform vec4 u; // (1/W, 1/H, 0.37, 0.61)
out vec4 o;
void main() { o = vec4(gl_FragCoord.xy * u.xy, u.zw); }
