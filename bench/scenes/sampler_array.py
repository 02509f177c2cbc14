"""A sampler array that a loop counter indexes, as pyrender's shadows do."""

import moderngl
import numpy as np
from timing import Picture, measure

gl = moderngl.create_context(standalone=True, backend="egl", require=400)  # type: ignore[arg-type]
target = gl.simple_framebuffer((256, 256))
target.use()
gl.texture((256, 256), 4, np.random.default_rng(1).bytes(256 * 256 * 4)).use()
program = gl.program(
    vertex_shader="#version 400\nout vec2 uv; void main() { uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.; gl_Position = vec4(uv * 2. - 1., 0, 1); }",
    fragment_shader="""#version 400
uniform sampler2D maps[2]; uniform int count; in vec2 uv; out vec4 colour;
void main() {
    colour = vec4(0);
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 8; k++) colour += texture(maps[i], uv + k * .003) / 8.;
}""",
)
program["count"] = 1
triangle = gl.vertex_array(program, [])


def frame(i: int) -> Picture:
    triangle.render(vertices=3)
    return np.frombuffer(target.read(), "u1").reshape(256, 256, 3)


measure(frame, lambda: str(gl.info["GL_RENDERER"]))
