"""A test suite that draws with moderngl. Run it with `pytest --nirsim examples/test_ring.py`."""

from collections.abc import Iterator

import moderngl
import pytest

SIDE = 64
VERTEX_SHADER = """#version 330
out vec2 uv;
void main() {
    uv = 2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2.0 * uv - 1.0, 0.0, 1.0);
}"""
FRAGMENT_SHADER = """#version 330
uniform float radius;
in vec2 uv;
out vec4 color;
void main() {
    float offset = length(uv - 0.5) - radius;
    color = vec4(exp(-200.0 * offset * offset));
}"""


@pytest.fixture(scope="session")
def context() -> Iterator[moderngl.Context]:
    context = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
    yield context
    context.release()


def middle_row(context: moderngl.Context, radius: float) -> bytes:
    """Draws the ring, and gives the red of the row through its centre."""
    target = context.simple_framebuffer((SIDE, SIDE))
    target.use()
    program = context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    program["radius"] = radius
    context.vertex_array(program, []).render(vertices=3)
    return target.read(components=1)[SIDE * SIDE // 2 :][:SIDE]


def test_the_edge_is_dark(context: moderngl.Context) -> None:
    assert middle_row(context, 0.1)[0] == 0


@pytest.mark.nirsim_portable
@pytest.mark.parametrize("radius", [0.2, 0.4])
def test_the_ring_is_bright_at_its_radius(context: moderngl.Context, radius: float) -> None:
    assert middle_row(context, radius)[round(SIDE * (0.5 + radius))] > 240
