#!/usr/bin/env python3
"""Render a textured, depth-tested, blended scene on whichever EGL driver is selected.

Usage: nirsim exec -- python3 scene.py scene.png    (needs `pip install moderngl pillow`)
"""

import math
import sys
from array import array

import moderngl
from PIL import Image

SIZE = (640, 400)
VERTEX_SHADER = """#version 330
uniform float aspect;
in vec3 position, normal;
in vec2 uv;
in vec4 place, size, tint;  // For each instance. place.w is a turn about the vertical.
out vec3 facing;
out vec2 at;
flat out vec4 paint;

mat2 turn(float angle) { return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)); }

void main() {
    vec3 point = position * size.xyz;
    facing = normal;
    point.xz = turn(place.w) * point.xz;
    facing.xz = turn(place.w) * facing.xz;
    vec3 eye = point + place.xyz - vec3(0.0, 3.0, 7.5);
    eye.yz = turn(0.33) * eye.yz;
    gl_Position = vec4(2.4 * eye.x / aspect, 2.4 * eye.y, -1.02 * eye.z - 1.01, -eye.z);
    at = uv * size.w;
    paint = tint;
}"""
FRAGMENT_SHADER = """#version 330
uniform sampler2D tiles;
in vec3 facing;
in vec2 at;
flat in vec4 paint;
out vec4 color;

void main() {
    float light = max(dot(normalize(facing), normalize(vec3(0.5, 0.8, 0.6))), 0.0);
    color = vec4(texture(tiles, at).rgb * mix(0.35, 1.0, light), 1.0) * paint;
}"""

# Each box has a centre and a turn, half its size and the texture's repeats, and a colour.
SOLID_BOXES = [
    (0.0, -0.2, -0.5, 0.35, 4.0, 0.2, 3.0, 3.0, 0.9, 0.9, 0.85, 1.0),
    (-1.5, 0.9, -0.6, 0.6, 0.9, 0.9, 0.9, 1.0, 1.0, 0.45, 0.3, 1.0),
    (-0.5, 0.55, 0.2, -0.3, 0.9, 0.55, 0.5, 1.0, 1.0, 0.85, 0.3, 1.0),
    (1.8, 1.2, -1.2, -0.5, 0.6, 1.2, 0.6, 1.0, 0.4, 0.85, 0.5, 1.0),
]
GLASS_BOXES = [
    (1.0, 0.8, 0.8, 0.5, 1.1, 0.78, 0.05, 0.0, 0.3, 0.6, 1.0, 0.55),
    (-0.2, 0.6, 2.0, -0.2, 0.9, 0.58, 0.05, 0.0, 1.0, 0.4, 0.9, 0.4),
]


def cube() -> tuple[bytes, bytes]:
    """Return a cube's vertices (position, normal, texture coordinates) and indices."""
    vertices, indices = array("f"), array("H")
    for face in range(6):
        axis, side = face // 2, face % 2 * 2 - 1
        for u, v in ((0, 0), (1, 0), (1, 1), (0, 1)):
            for vector in ([side, side * (2 * u - 1), 2 * v - 1], [side, 0, 0]):
                vertices.extend(vector[-axis:] + vector[:-axis])
            vertices.extend((u, v))
        indices.extend(4 * face + corner for corner in (0, 1, 2, 0, 2, 3))
    return vertices.tobytes(), indices.tobytes()


def tiles(context: moderngl.Context) -> moderngl.Texture:
    """Return a mipmapped texture of soft squares."""
    wave = [math.tanh(3 * math.sin(math.tau * (index + 0.5) / 32)) for index in range(64)]
    texels = bytes(round(205 + 50 * x * y) for y in wave for x in wave for _ in range(3))
    texture = context.texture((64, 64), 3, texels)
    texture.build_mipmaps()
    return texture


def render(context: moderngl.Context) -> Image.Image:
    """Draw the solid boxes, and then the glass ones from back to front."""
    target = context.framebuffer(context.renderbuffer(SIZE), context.depth_renderbuffer(SIZE))
    target.use()
    target.clear(0.08, 0.1, 0.18, 1.0)
    program = context.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    program["aspect"] = SIZE[0] / SIZE[1]
    tiles(context).use()
    vertices, indices = map(context.buffer, cube())
    context.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    for boxes in (SOLID_BOXES, GLASS_BOXES):
        instances = context.buffer(array("f", [number for box in boxes for number in box]))
        content = [
            (vertices, "3f 3f 2f", "position", "normal", "uv"),
            (instances, "4f 4f 4f/i", "place", "size", "tint"),
        ]
        mesh = context.vertex_array(program, content, index_buffer=indices, index_element_size=2)
        mesh.render(instances=len(boxes))
        context.enable(moderngl.BLEND)
    return Image.frombytes("RGB", SIZE, target.read()).transpose(Image.Transpose.FLIP_TOP_BOTTOM)


def main() -> None:
    """Write the picture to the file named on the command line."""
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    context = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
    render(context).save(sys.argv[1])
    print(f"{sys.argv[1]}: drawn by {context.info['GL_RENDERER']}")


if __name__ == "__main__":
    main()
