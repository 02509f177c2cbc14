"""Draw with many kinds of input, and print the probes that the picture would pass."""

from array import array

import moderngl

VERTEX = """#version 330
uniform mat2x3 spread;
in vec2 position; in ivec2 steps; in mat2 turn;
out vec3 shade;
void main() {
    shade = spread * (turn * vec2(steps));
    gl_Position = vec4(position, 0, 1);
}"""
FRAGMENT = """#version 330
struct Light { bool on; float levels[2]; };
uniform Light lights[2];
layout(std140) uniform Block { uint count; layout(row_major) mat2 weights; };
in vec3 shade;
out vec4 color;
void main() {
    float level = lights[1].on ? lights[1].levels
[1] : 0.0;
    color = vec4(shade + level, weights[1][0] / float(count));
}"""

context = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
target = context.simple_framebuffer((3, 2))
target.use()
program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
program["spread"] = (0.01, 0.02, 0.03, 0.06, 0.05, 0.04)
program["lights[1].on"] = True
program["lights[1].levels"] = (0.5, 0.125)
block = array("I", [4, 0, 0, 0]).tobytes() + array("f", [1, 2, 0, 0, 3, 4, 0, 0]).tobytes()
context.buffer(block).bind_to_uniform_block(0)
content = [
    (context.buffer(array("f", [-1, -1, 1, -1, -1, 1, 1, 1])), "2f", "position"),
    (context.buffer(array("h", [0, 1, 5, 2, 3, 7, 4, -1])), "2i2", "steps"),
    (context.buffer(array("f", [1, 0.5, 0, 1])), "4f/i", "turn"),
]
indices = context.buffer(array("I", [0, 1, 2, 3, 2, 1]))
context.vertex_array(program, content, indices).render()
pixels = target.read(components=4)
for index in range(6):
    print("probe rgba", index % 3, index // 3, *(byte / 255 for byte in pixels[4 * index :][:4]))
