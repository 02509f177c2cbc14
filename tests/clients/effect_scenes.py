"""Like legacy_scenes.py, for the rarer state of the rasteriser, of blending and of pixel transfers.

Usage: effect_scenes.py OUT.npz
"""

import sys

import numpy as np
from gl_helpers import GL, new_texture
from legacy_scenes import BITS, SIDE, TEXELS, dome, draw, enable, lights, texture
from OpenGL.GL.KHR import blend_equation_advanced
from OpenGL.GL.shaders import compileProgram, compileShader

RANDOM = np.random.default_rng(2)
EQUATIONS = """MULTIPLY SCREEN OVERLAY DARKEN LIGHTEN COLORDODGE COLORBURN HARDLIGHT SOFTLIGHT
    DIFFERENCE EXCLUSION HSL_HUE HSL_SATURATION HSL_COLOR HSL_LUMINOSITY"""


def use(source, stage=GL.GL_FRAGMENT_SHADER):
    GL.glUseProgram(compileProgram(compileShader("#version 150 compatibility\n" + source, stage)))


def in_pixels():
    """Whole coordinates are then the centres of pixels."""
    GL.glLoadIdentity()
    GL.glMatrixMode(GL.GL_PROJECTION)
    GL.glLoadIdentity()
    GL.glOrtho(-0.5, SIDE - 0.5, -0.5, SIDE - 0.5, -1, 1)


def shape(mode, corners, flags=None):
    GL.glBegin(mode)
    for number, corner in enumerate(corners):
        if flags:
            GL.glEdgeFlag(flags[number])
        GL.glColor3fv(RANDOM.uniform(0.2, 1, 3))
        GL.glVertex2f(*corner)
    GL.glEnd()


def edge_flags():
    in_pixels()
    GL.glPolygonMode(GL.GL_FRONT_AND_BACK, GL.GL_LINE)
    shape(GL.GL_QUADS, [(2, 2), (20, 2), (20, 40), (2, 40)], [1, 0, 1, 1])
    shape(GL.GL_POLYGON, [(24, 2), (44, 2), (44, 40), (24, 40)], [0, 1, 0, 1])


def stipple_with_shader():
    use("void main() { gl_FragColor = gl_Color.gbra; }")
    enable(GL.GL_POLYGON_STIPPLE)
    GL.glPolygonStipple(BITS)
    dome()


def sprite_with_shader():
    use("void main() { gl_FragColor = gl_TexCoord[1] + 0.5 * gl_TexCoord[0].zxyw; }")
    enable(GL.GL_POINT_SPRITE)
    GL.glTexCoord3f(0.1, 0.9, 0.3)
    GL.glActiveTexture(GL.GL_TEXTURE1)
    GL.glTexEnvi(GL.GL_POINT_SPRITE, GL.GL_COORD_REPLACE, 1)
    GL.glPointSize(40)
    shape(GL.GL_POINTS, [(0, 0)])


def surface():
    points = [[(x - 1, y - 1, RANDOM.uniform(-0.5, 0.5)) for x in range(3)] for y in range(3)]
    GL.glMap2f(GL.GL_MAP2_VERTEX_3, 0, 2, 0, 1, points)
    GL.glMap2f(GL.GL_MAP2_TEXTURE_COORD_2, 0, 2, 0, 1, [[(0, 0), (0, 1)], [(1, 0), (1, 1)]])
    texture()
    enable(GL.GL_MAP2_VERTEX_3, GL.GL_MAP2_TEXTURE_COORD_2, GL.GL_AUTO_NORMAL)
    enable(GL.GL_LIGHTING, GL.GL_LIGHT0)
    GL.glLightfv(GL.GL_LIGHT0, GL.GL_POSITION, (0.3, 0.2, -1, 0))
    GL.glMapGrid2f(7, 0, 2, 5, 0, 1)
    GL.glEvalMesh2(GL.GL_FILL, 0, 7, 0, 5)


def transfers():
    GL.glPixelZoom(5, 5)
    GL.glPixelTransferf(GL.GL_RED_SCALE, 0.5)
    GL.glPixelTransferf(GL.GL_GREEN_BIAS, 0.25)
    GL.glDrawPixels(4, 4, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, TEXELS)
    for first in (GL.GL_PIXEL_MAP_R_TO_R, GL.GL_PIXEL_MAP_I_TO_R):
        for channel in range(4):
            GL.glPixelMapfv(first + channel, 8, RANDOM.uniform(0, 1, 8).astype(np.float32))
    # GL applies no scale or bias to a colour index, but Mesa does.
    GL.glPixelTransferf(GL.GL_RED_SCALE, 1)
    GL.glPixelTransferf(GL.GL_GREEN_BIAS, 0)
    GL.glWindowPos2i(24, 24)
    GL.glDrawPixels(4, 4, GL.GL_COLOR_INDEX, GL.GL_UNSIGNED_BYTE, BITS)


def raster_position_from_shader():
    lights()
    body = "gl_Position = gl_Vertex.yxzw; gl_FrontColor = vec4(1, 0.5, 0, 1);"
    use(f"void main() {{ {body} }}", GL.GL_VERTEX_SHADER)
    GL.glRasterPos2f(-0.51, 0.26)
    GL.glUseProgram(0)
    GL.glBitmap(11, 9, 0, 0, 0, 0, BITS)


def blend(name):
    """Both layers have premultiplied alpha."""
    head = "#extension GL_KHR_blend_equation_advanced : require\n"
    body = "gl_FragColor = vec4(gl_Color.rgb, 1) * gl_Color.a;"
    use(head + f"layout(blend_support_all_equations) out; void main() {{ {body} }}")
    dome()
    enable(GL.GL_BLEND)
    GL.glBlendEquation(getattr(blend_equation_advanced, f"GL_{name}_KHR"))
    GL.glRotatef(90, 0, 0, 1)
    GL.glScalef(1.02, 1.02, 1)
    blend_equation_advanced.glBlendBarrierKHR()
    dome()


def fetch():
    """The squares of one draw overlap, and each sees the ones before it."""
    head = "#extension GL_EXT_shader_framebuffer_fetch : require\n"
    use(head + "inout vec4 color; void main() { color = color.gbra * 0.6 + gl_Color * 0.4; }")
    in_pixels()
    steps = [(0, 0), (11, 0), (11, 11), (0, 11)]
    corners = RANDOM.integers(0, SIDE - 8, (60, 1, 2)) + 0.5 + np.array(steps)
    shape(GL.GL_QUADS, corners.reshape(-1, 2))


def view():
    texture()
    stored, target = new_texture(GL.GL_TEXTURE_2D_ARRAY), GL.GL_TEXTURE_2D_ARRAY
    GL.glTexStorage3D(target, 2, GL.GL_R32UI, 8, 8, 3)
    seen = GL.glGenTextures(1)
    GL.glTextureView(seen, GL.GL_TEXTURE_2D, stored, GL.GL_RGBA8, 1, 1, 2, 1)
    GL.glTexSubImage3D(target, 1, 0, 0, 2, 4, 4, 1, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, TEXELS.view(np.uint32))
    GL.glBindTexture(GL.GL_TEXTURE_2D, seen)
    dome()


def scenes():
    for name in EQUATIONS.split():
        yield name, lambda name=name: blend(name)
    rasteriser = (edge_flags, stipple_with_shader, sprite_with_shader)
    for own in (*rasteriser, surface, transfers, raster_position_from_shader, fetch, view):
        yield own.__name__, own


if __name__ == "__main__":
    np.savez(sys.argv[1], **{name: draw(name, scene) for name, scene in scenes()})
