"""What PyOpenGL programs do, with EGL's own calls. These hold on any driver."""

import ctypes
import os
import unittest

os.environ["PYOPENGL_PLATFORM"] = "egl"

from OpenGL import EGL, GL
from OpenGL.EGL.EXT.device_base import egl_get_devices
from OpenGL.EGL.EXT.device_query import eglQueryDeviceStringEXT
from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT


def attributes(*words):
    return (EGL.EGLint * (len(words) + 1))(*words, EGL.EGL_NONE)


def row():
    return bytes(GL.glReadPixels(0, 0, 4, 1, GL.GL_RED, GL.GL_UNSIGNED_BYTE))


class Features(unittest.TestCase):
    def setUp(self):
        self.device = egl_get_devices()[-1]
        display = self.display = eglGetPlatformDisplayEXT(
            EGL_PLATFORM_DEVICE_EXT, self.device, None
        )
        EGL.eglInitialize(display, None, None)
        wanted = attributes(
            *(EGL.EGL_SURFACE_TYPE, EGL.EGL_PBUFFER_BIT, EGL.EGL_STENCIL_SIZE, 8),
            *(EGL.EGL_RENDERABLE_TYPE, EGL.EGL_OPENGL_BIT, EGL.EGL_RED_SIZE, 8),
        )
        self.config = EGL.EGLConfig()
        EGL.eglChooseConfig(display, wanted, ctypes.byref(self.config), 1, ctypes.c_int())
        size = attributes(EGL.EGL_WIDTH, 4, EGL.EGL_HEIGHT, 1)
        self.surface = EGL.eglCreatePbufferSurface(display, self.config, size)
        EGL.eglBindAPI(EGL.EGL_OPENGL_API)
        self.context = self.make_current(EGL.EGL_NO_CONTEXT)
        self.addCleanup(EGL.eglReleaseThread)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT)

    def make_current(self, shared):
        context = EGL.eglCreateContext(self.display, self.config, shared, None)
        EGL.eglMakeCurrent(self.display, self.surface, self.surface, context)
        return context

    def test_the_device_answers_queries(self):
        self.assertIsNotNone(eglQueryDeviceStringEXT(self.device, EGL.EGL_EXTENSIONS))
        with self.assertRaises(EGL.EGLError):
            eglQueryDeviceStringEXT(self.device, EGL.EGL_WIDTH)

    def test_stencil_and_scissor_cut_a_rectangle(self):
        GL.glEnable(GL.GL_STENCIL_TEST)
        GL.glStencilFunc(GL.GL_NEVER, 1, 255)
        GL.glStencilOp(GL.GL_REPLACE, GL.GL_KEEP, GL.GL_KEEP)
        GL.glRectf(-1, -1, 0.5, 1)
        GL.glStencilFunc(GL.GL_EQUAL, 1, 255)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glScissor(1, 0, 3, 1)
        GL.glRectf(-1, -1, 1, 1)
        self.assertEqual(row(), bytes([0, 255, 255, 0]))

    def test_a_texture_replaces_the_colour_of_client_arrays(self):
        GL.glTexImage2D(
            GL.GL_TEXTURE_2D,
            0,
            GL.GL_LUMINANCE,
            4,
            1,
            0,
            GL.GL_LUMINANCE,
            GL.GL_UNSIGNED_BYTE,
            b"wxyz",
        )
        for name in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, name, GL.GL_NEAREST)
        GL.glEnable(GL.GL_TEXTURE_2D)
        GL.glTexEnvi(GL.GL_TEXTURE_ENV, GL.GL_TEXTURE_ENV_MODE, GL.GL_REPLACE)
        GL.glColor3f(0.5, 0.5, 0.5)
        GL.glOrtho(1, 0, 0, 1, -1, 1)
        corners = (ctypes.c_float * 8)(0, 0, 1, 0, 1, 1, 0, 1)
        GL.glVertexPointer(2, GL.GL_FLOAT, 0, corners)
        GL.glTexCoordPointer(2, GL.GL_FLOAT, 0, corners)
        GL.glEnableClientState(GL.GL_VERTEX_ARRAY)
        GL.glEnableClientState(GL.GL_TEXTURE_COORD_ARRAY)
        GL.glDrawElements(GL.GL_QUADS, 4, GL.GL_UNSIGNED_BYTE, bytes(range(4)))
        self.assertEqual(row(), b"zyxw")

    def test_pixels_reach_a_sharing_context_through_a_mapped_buffer(self):
        GL.glClearColor(0.2, 0, 0, 0)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        buffer = GL.glGenBuffers(1)
        GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, buffer)
        GL.glBufferData(GL.GL_PIXEL_PACK_BUFFER, 6, b"......", GL.GL_STREAM_READ)
        GL.glReadPixels(0, 0, 4, 1, GL.GL_RED, GL.GL_UNSIGNED_BYTE, ctypes.c_void_p(1))
        fence = GL.glFenceSync(GL.GL_SYNC_GPU_COMMANDS_COMPLETE, 0)
        self.make_current(self.context)
        self.assertNotEqual(GL.glClientWaitSync(fence, 0, 10**9), GL.GL_TIMEOUT_EXPIRED)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
        mapping = GL.glMapBuffer(GL.GL_ARRAY_BUFFER, GL.GL_READ_ONLY)
        self.assertEqual(ctypes.string_at(mapping, 6), b".3333.")
