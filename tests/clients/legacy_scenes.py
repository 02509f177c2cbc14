"""Draws a small picture with each feature of the fixed function, and saves them all by name.

Usage: legacy_scenes.py OUT.npz
"""

import itertools
import math
import sys

import numpy as np
from gl_helpers import (
    GL,
    Api,
    expect_no_error,
    fresh_context,
    new_framebuffer,
    new_texture,
)

SIDE = 48
RANDOM = np.random.default_rng(1)
TEXELS = RANDOM.integers(0, 256, (4, 4, 4), dtype=np.uint8)
BITS = RANDOM.integers(0, 256, 128, dtype=np.uint8)


def enable(*capabilities):
    for capability in capabilities:
        GL.glEnable(capability)


def dome(material=None):
    """A bulging sheet in perspective. Its upper half faces away."""
    steps = np.linspace(-1, 1, 9)
    GL.glBegin(GL.GL_TRIANGLES)
    for i, j in itertools.product(range(8), repeat=2):
        corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i + 1, j + 1), (i, j + 1), (i, j)]
        for x, y in ((steps[a], steps[b]) for a, b in corners[:: 1 if j < 4 else -1]):
            z = math.sqrt(3 - x * x - y * y)
            color = (0.5 + x / 2, 0.5 + y / 2, 0.6, 0.7)
            if material:
                GL.glMaterialfv(GL.GL_FRONT, material, color)
            GL.glColor4f(*color)
            GL.glSecondaryColor3f(0.1, 0.3 + x / 4, 0)
            GL.glFogCoordf(2 + x)
            GL.glNormal3f(x / 1.7, y / 1.7, z / 1.7)
            GL.glTexCoord2f(x, y)
            GL.glMultiTexCoord2f(GL.GL_TEXTURE1, y / 2, x / 2)
            GL.glVertex3f(x, y, z - 1)
    GL.glEnd()


def lights(*capabilities, model=None, material=None):
    enable(GL.GL_LIGHTING, GL.GL_LIGHT0, GL.GL_LIGHT3, *capabilities)
    GL.glLightfv(GL.GL_LIGHT0, GL.GL_POSITION, (1, 0.5, 0.4, 0))
    GL.glLightfv(GL.GL_LIGHT0, GL.GL_DIFFUSE, (0.6, 0.3, 0.2, 1))
    for name, value in [
        (GL.GL_POSITION, (-1, 0, 2.5, 1)),
        (GL.GL_AMBIENT, (0.1, 0.2, 0, 1)),
        (GL.GL_DIFFUSE, (0, 0.5, 1, 1)),
        (GL.GL_SPECULAR, (1, 1, 0, 1)),
        (GL.GL_SPOT_DIRECTION, (0.4, 0, -1)),
        (GL.GL_SPOT_CUTOFF, (31,)),
        (GL.GL_SPOT_EXPONENT, (3,)),
        (GL.GL_QUADRATIC_ATTENUATION, (0.1,)),
    ]:
        GL.glLightfv(GL.GL_LIGHT3, name, value)
    GL.glMaterialfv(GL.GL_FRONT, GL.GL_SPECULAR, (0.5, 0.5, 0.5, 1))
    GL.glMaterialfv(GL.GL_BACK, GL.GL_EMISSION, (0.4, 0, 0.2, 1))
    GL.glMaterialf(GL.GL_FRONT_AND_BACK, GL.GL_SHININESS, 9)
    if model:
        GL.glLightModeli(*model)
    GL.glScalef(0.9, 0.9, 0.9)
    dome(material)


def fog(mode, source=GL.GL_FRAGMENT_DEPTH):
    enable(GL.GL_FOG)
    GL.glFogfv(GL.GL_FOG_COLOR, (1, 1, 0, 1))
    for name, value in [(GL.GL_FOG_MODE, mode), (GL.GL_FOG_COORD_SRC, source)]:
        GL.glFogi(name, value)
    for name, value in [(GL.GL_FOG_DENSITY, 0.3), (GL.GL_FOG_START, 1.5), (GL.GL_FOG_END, 4)]:
        GL.glFogf(name, value)
    dome()


def texture(unit=0, base=GL.GL_RGBA, **environment):
    GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
    enable(GL.GL_TEXTURE_2D)
    new_texture()
    for name in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
        GL.glTexParameteri(GL.GL_TEXTURE_2D, name, GL.GL_LINEAR)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, base, 4, 4, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, TEXELS)
    GL.glTexEnvfv(GL.GL_TEXTURE_ENV, GL.GL_TEXTURE_ENV_COLOR, (0.9, 0.1, 0.4, 0.3))
    for name, value in environment.items():
        GL.glTexEnvi(GL.GL_TEXTURE_ENV, getattr(GL, f"GL_{name}"), value)


def environment(mode, base):
    texture(base=base, TEXTURE_ENV_MODE=mode)
    dome()


def combiner(function):
    texture(0)
    texture(
        1,
        TEXTURE_ENV_MODE=GL.GL_COMBINE,
        COMBINE_RGB=function,
        COMBINE_ALPHA=GL.GL_INTERPOLATE,
        SRC1_RGB=GL.GL_TEXTURE0,
        SRC2_RGB=GL.GL_PRIMARY_COLOR,
        OPERAND1_RGB=GL.GL_ONE_MINUS_SRC_COLOR,
        OPERAND0_ALPHA=GL.GL_ONE_MINUS_SRC_ALPHA,
        ALPHA_SCALE=2,
    )
    dome()


def generation(mode):
    texture()
    enable(GL.GL_TEXTURE_GEN_S, GL.GL_TEXTURE_GEN_T)
    GL.glTexGenfv(GL.GL_S, GL.GL_EYE_PLANE, (0.5, 0.2, 0.3, 0))
    GL.glTexGenfv(GL.GL_T, GL.GL_OBJECT_PLANE, (0.1, 0.7, 0.3, 0.2))
    for coordinate in (GL.GL_S, GL.GL_T):
        GL.glTexGeni(coordinate, GL.GL_TEXTURE_GEN_MODE, mode)
    GL.glRotatef(20, 0, 1, 0)
    dome()


def color_sum():
    enable(GL.GL_COLOR_SUM)
    dome()


def stipple():
    enable(GL.GL_POLYGON_STIPPLE)
    GL.glPolygonStipple(BITS)
    dome()


def sprites():
    texture()
    enable(GL.GL_POINT_SPRITE)
    GL.glTexEnvi(GL.GL_POINT_SPRITE, GL.GL_COORD_REPLACE, 1)
    GL.glPointSize(48)
    GL.glPointParameterfv(GL.GL_POINT_DISTANCE_ATTENUATION, (0, 0, 1))
    GL.glBegin(GL.GL_POINTS)
    GL.glVertex3f(0, 0, 0)
    GL.glEnd()


def rectangles():
    lights()
    GL.glRasterPos3f(-0.51, 0.1, 0.9)
    for _ in range(2):
        GL.glBitmap(11, 9, 2, 1, 12, -3, BITS)
    GL.glWindowPos2i(30, 3)
    GL.glPixelZoom(-3, 2)
    GL.glDrawPixels(4, 4, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, TEXELS)
    GL.glWindowPos2i(40, 30)
    GL.glCopyPixels(20, 2, 6, 5, GL.GL_COLOR)


def display_list():
    """What the calls point at changes before the list runs."""
    vertices = RANDOM.uniform(-1, 1, (9, 8)).astype(np.float32)
    color = np.array([1, 0.5, 0, 1], np.float32)
    first = GL.glGenLists(2)
    GL.glNewList(first + 1, GL.GL_COMPILE)
    texture()
    enable(GL.GL_LIGHTING, GL.GL_LIGHT0)
    GL.glMaterialfv(GL.GL_FRONT, GL.GL_EMISSION, color)
    GL.glInterleavedArrays(GL.GL_T2F_N3F_V3F, 0, vertices)
    GL.glDrawElements(GL.GL_TRIANGLES, 9, GL.GL_UNSIGNED_BYTE, bytes(range(9)))
    GL.glEndList()
    vertices[:], color[:] = 0, 0
    GL.glListBase(first)
    GL.glCallLists(b"\x01")


def attribute_stack():
    texture()
    GL.glPushAttrib(GL.GL_ALL_ATTRIB_BITS & ~GL.GL_FOG_BIT & ~GL.GL_ENABLE_BIT)
    texture(TEXTURE_ENV_MODE=GL.GL_ADD)
    enable(GL.GL_LIGHTING, GL.GL_SCISSOR_TEST, GL.GL_CULL_FACE, GL.GL_FOG)
    GL.glFogf(GL.GL_FOG_DENSITY, 0.2)
    GL.glViewport(3, 3, 9, 9)
    GL.glPopAttrib()
    dome()


def scenes():
    separate = (GL.GL_LIGHT_MODEL_COLOR_CONTROL, GL.GL_SEPARATE_SPECULAR_COLOR)
    yield "lights", lights
    yield "two sides", lambda: lights(model=(GL.GL_LIGHT_MODEL_TWO_SIDE, 1))
    yield "local viewer", lambda: lights(model=(GL.GL_LIGHT_MODEL_LOCAL_VIEWER, 1))
    yield "separate specular", lambda: (texture(), lights(model=separate))
    yield "materials of vertices", lambda: lights(material=GL.GL_AMBIENT_AND_DIFFUSE)
    for own in (GL.GL_COLOR_MATERIAL, GL.GL_NORMALIZE, GL.GL_RESCALE_NORMAL):
        yield own.name, lambda own=own: lights(own)
    for own in (GL.GL_LINEAR, GL.GL_EXP, GL.GL_EXP2):
        yield f"fog {own.name}", lambda own=own: fog(own)
    yield "fog coordinates", lambda: fog(GL.GL_LINEAR, GL.GL_FOG_COORD)
    bases = (GL.GL_ALPHA, GL.GL_LUMINANCE_ALPHA, GL.GL_INTENSITY, GL.GL_RGB, GL.GL_RGBA)
    pairs = [*itertools.product((GL.GL_REPLACE, GL.GL_MODULATE, GL.GL_BLEND, GL.GL_ADD), bases)]
    for pair in [*pairs, (GL.GL_DECAL, GL.GL_RGB), (GL.GL_DECAL, GL.GL_RGBA)]:
        yield f"{pair[0].name} {pair[1].name}", lambda pair=pair: environment(*pair)
    for own in (GL.GL_ADD_SIGNED, GL.GL_INTERPOLATE, GL.GL_SUBTRACT, GL.GL_DOT3_RGBA):
        yield own.name, lambda own=own: combiner(own)
    maps = (GL.GL_SPHERE_MAP, GL.GL_NORMAL_MAP, GL.GL_REFLECTION_MAP)
    for own in (GL.GL_OBJECT_LINEAR, GL.GL_EYE_LINEAR, *maps):
        yield own.name, lambda own=own: generation(own)
    for own in (color_sum, stipple, sprites, rectangles, display_list, attribute_stack):
        yield own.__name__, own


def draw(name, scene):
    with fresh_context(Api.COMPATIBILITY):
        GL.glBindVertexArray(0)
        new_framebuffer()
        target = GL.GL_RENDERBUFFER
        GL.glBindRenderbuffer(target, GL.glGenRenderbuffers(1))
        GL.glRenderbufferStorage(target, GL.GL_RGBA8, SIDE, SIDE)
        GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, target, 1)
        GL.glViewport(0, 0, SIDE, SIDE)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glMatrixMode(GL.GL_PROJECTION)
        GL.glFrustum(-0.4, 0.4, -0.4, 0.4, 1, 9)
        GL.glMatrixMode(GL.GL_MODELVIEW)
        GL.glTranslatef(0, 0, -3)
        scene()
        pixels = GL.glReadPixels(0, 0, SIDE, SIDE, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        expect_no_error(name)
        return np.frombuffer(pixels, np.uint8).reshape(SIDE, SIDE, 4)


if __name__ == "__main__":
    np.savez(sys.argv[1], **{name: draw(name, scene) for name, scene in scenes()})
