"""Skia's Ganesh on GL: paths, gradients and blurs. SKIA_ES=1 asks for OpenGL ES."""

import os

import numpy as np
from timing import Picture, measure

os.environ["PYOPENGL_PLATFORM"] = "egl"
os.environ.setdefault("EGL_PLATFORM", "surfaceless")
import ctypes

import skia
from OpenGL import EGL, GL

es = os.environ.get("SKIA_ES") == "1"


def ints(*values: int) -> object:
    return (EGL.EGLint * (len(values) + 1))(*values, EGL.EGL_NONE)


display = EGL.eglGetDisplay(EGL.EGL_DEFAULT_DISPLAY)
EGL.eglInitialize(display, None, None)
config, count = EGL.EGLConfig(), EGL.EGLint()
EGL.eglChooseConfig(
    display,
    ints(
        EGL.EGL_SURFACE_TYPE,
        EGL.EGL_PBUFFER_BIT,
        EGL.EGL_RENDERABLE_TYPE,
        EGL.EGL_OPENGL_ES2_BIT if es else EGL.EGL_OPENGL_BIT,
    ),
    ctypes.pointer(config),
    1,
    ctypes.pointer(count),
)
EGL.eglBindAPI(EGL.EGL_OPENGL_ES_API if es else EGL.EGL_OPENGL_API)
context = EGL.eglCreateContext(
    display, config, EGL.EGL_NO_CONTEXT, ints(EGL.EGL_CONTEXT_CLIENT_VERSION, 3) if es else None
)
EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
ganesh = skia.GrDirectContext.MakeGL(skia.GrGLInterface.MakeEGL())
assert ganesh, "Skia refuses this GL"
surface = skia.Surface.MakeRenderTarget(
    ganesh,
    skia.Budgeted.kNo,
    skia.ImageInfo.Make(640, 480, skia.kRGBA_8888_ColorType, skia.kPremul_AlphaType),
)
assert surface, "Skia cannot make a render target"


def frame(i: int) -> Picture:
    canvas, random = surface.getCanvas(), np.random.default_rng(1)
    canvas.drawPaint(
        skia.Paint(
            Shader=skia.GradientShader.MakeRadial(
                (320, 240), 400, [0xFFFFFFFF, 0xFF88AADD, 0xFF223355]
            )
        )
    )
    for k in range(60):
        x, y, colour = (
            random.uniform(0, 560) + i,
            random.uniform(0, 420),
            0xC0000000 | int(random.integers(1 << 24)),
        )
        paint = skia.Paint(AntiAlias=True, Color=colour)
        if k % 3 == 0:
            box = skia.RRect.MakeRectXY(skia.Rect.MakeXYWH(x, y, 90, 50), 10, 10)
            canvas.drawRRect(
                box.makeOffset(4, 4),
                skia.Paint(
                    Color=0x80000000, MaskFilter=skia.MaskFilter.MakeBlur(skia.kNormal_BlurStyle, 5)
                ),
            )
            canvas.drawRRect(box, paint)
        elif k % 3 == 1:
            canvas.drawCircle(x, y, 25, paint)
        else:
            path = (
                skia.Path()
                .moveTo(x, y)
                .cubicTo(x + 150, y - 60, x - 60, y + 120, x + 90, y + 60)
                .close()
            )
            canvas.drawPath(path, paint)
    canvas.drawRect(
        skia.Rect.MakeXYWH(220, 180, 200, 120),
        skia.Paint(Color=0xA0FF4000, ImageFilter=skia.ImageFilters.Blur(8, 8)),
    )
    return surface.toarray(colorType=skia.kRGBA_8888_ColorType)


def renderer() -> str:
    return str(GL.glGetString(GL.GL_RENDERER).decode())


measure(frame, renderer)
