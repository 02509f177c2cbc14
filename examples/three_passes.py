#!/usr/bin/env python3
"""A program of three passes, whose first has a fault that shows only in the last frame.

Usage: nirsim diff -- python3 three_passes.py [FRAMES] [--fixed]    (needs `pip install moderngl`)
"""

import math
import sys

import moderngl

SIZE = 64
COVER = """#version 330
void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}"""
GLOW = """#version 330
uniform sampler2D heights;
uniform float sea_level;
out vec4 glow;
void main() {
    float height = texelFetch(heights, ivec2(gl_FragCoord.xy), 0).r - sea_level;
    glow = vec4(pow(height, 1.5));
}"""
BLUR = """#version 330
uniform sampler2D glow;
out vec4 blurred;
void main() {
    blurred = vec4(0.0);
    for (int x = -1; x <= 1; x++) {
        ivec2 texel = clamp(ivec2(gl_FragCoord.xy) + ivec2(x, 0), 0, 63);
        blurred += texelFetch(glow, texel, 0) / 3.0;
    }
}"""
TINT = """#version 330
uniform sampler2D blurred;
out vec4 color;
void main() {
    float light = texelFetch(blurred, ivec2(gl_FragCoord.xy), 0).r;
    color = vec4(light * vec3(1.0, 0.8, 0.3) + vec3(0.0, 0.0, 0.2), 1.0);
}"""


def height(x: int, y: int) -> int:
    return round(150 + 100 * math.sin(x / 7) * math.cos(y / 9))


def main() -> None:
    frames = next((int(word) for word in sys.argv[1:] if word.isdigit()), 3)
    glow = GLOW.replace("pow(height", "pow(max(height, 0.0)") if "--fixed" in sys.argv else GLOW
    context = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
    heights = bytes(height(x, y) for y in range(SIZE) for x in range(SIZE))
    textures = [context.texture((SIZE, SIZE), 1, heights)]
    textures += [context.texture((SIZE, SIZE), 4) for _ in range(3)]
    passes = []
    for name, source, target in zip(("glow", "blur", "tint"), (glow, BLUR, TINT), textures[1:]):
        program = context.program(vertex_shader=COVER, fragment_shader=source)
        program.label = name
        passes.append((context.vertex_array(program, []), context.framebuffer([target])))
    for frame in range(frames):
        # In the last frame the sea rises above the deepest valleys.
        passes[0][0].program["sea_level"] = 0.25 if frame == frames - 1 else 0.1
        for (triangle, framebuffer), texture in zip(passes, textures):
            framebuffer.use()
            framebuffer.clear()
            texture.use()
            triangle.render(vertices=3)
        passes[-1][1].read()


if __name__ == "__main__":
    main()
