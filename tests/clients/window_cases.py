"""Windows through GLX, EGL, GLFW and SDL, checked by what the X server shows."""

import ctypes as c
import itertools
import os
import time
import unittest

from x11 import ID, POINTER, Server, X, function, ints

GL, EGL = c.CDLL("libGL.so.1"), c.CDLL("libEGL.so.1")
GLFW, SDL = c.CDLL("libglfw.so.3"), c.CDLL("libSDL2-2.0.so.0")
for library, names in [
    (GL, "glXChooseVisual glXCreateContext glXCreateNewContext glXGetProcAddress"),
    (EGL, "eglGetDisplay eglCreateContext eglCreateWindowSurface eglCreatePlatformWindowSurface"),
    (GLFW, "glfwCreateWindow glfwGetX11Window"),
    (SDL, "SDL_CreateWindow SDL_GL_CreateContext"),
]:
    for name in names.split():
        getattr(library, name).restype = type("Handle", (POINTER,), {})
GL.glXChooseFBConfig.restype = c.POINTER(POINTER)
GL.glGetString.restype = c.c_char_p

RED, BLUE = 0xFF0000, 0x0000FF
GLX_RGBA, GLX_DOUBLEBUFFER, GLX_DEPTH_SIZE, GLX_SAMPLES = 4, 5, 12, 100001
EGL_NONE, EGL_WIDTH = 0x3038, 0x3057


def clear(red, green, blue):
    GL.glClearColor(*map(c.c_float, (red, green, blue, 1)))
    GL.glClear(0x4000)


def draw_flag():
    """Blue, with the 8 bottom rows red."""
    clear(0, 0, 1)
    GL.glEnable(0xC11)
    GL.glScissor(0, 0, 1000, 8)
    clear(1, 0, 0)
    GL.glDisable(0xC11)


def corner():
    pixel = ints(0)
    GL.glReadPixels(0, 0, 1, 1, 0x80E1, 0x8367, pixel)
    return pixel[0] & 0xFFFFFF


class Case(unittest.TestCase):
    def setUp(self):
        self.server = Server()
        self.display = self.server.display

    def assert_flag(self, window, size=32):
        self.assertIn(os.environ["RENDERER"], GL.glGetString(0x1F01).decode())
        GL.glFinish()
        rows, flag = (0, size - 9, size - 8, size - 1), [BLUE, BLUE, RED, RED]
        # A driver that has a connection of its own need not wait for the server.
        for _ in range(100):
            found = [self.server.pixel(window, size - 1, y) for y in rows]
            if found == flag:
                break
            time.sleep(0.02)
        self.assertEqual(found, flag)

    def assert_follows_resize(self, window, swap):
        X.XResizeWindow(self.display, window, 64, 64)
        X.XSync(self.display, 0)
        swap()
        GL.glViewport(0, 0, 64, 64)
        draw_flag()
        swap()
        self.assert_flag(window, 64)


class Glx(Case):
    def start(self, *attributes):
        visual = GL.glXChooseVisual(self.display, 0, ints(GLX_RGBA, *attributes, 0))
        context = GL.glXCreateContext(self.display, visual, None, 1)
        window = self.server.window(32, 32)
        self.assertTrue(GL.glXMakeCurrent(self.display, window, context))
        return window

    def config(self, *attributes):
        found = GL.glXChooseFBConfig(self.display, 0, ints(*attributes, 0), c.byref(c.c_int()))
        return POINTER(found[0]) if found else None

    def tearDown(self):
        GL.glXMakeCurrent(self.display, ID(0), None)
        self.server.close()
        self.assertEqual(self.server.errors, [])

    def test_a_double_buffered_window_changes_only_at_a_swap(self):
        window = self.start(GLX_DOUBLEBUFFER)
        draw_flag()
        GL.glFinish()
        self.assertEqual(self.server.pixel(window, 0, 0), 0)
        GL.glXSwapBuffers(self.display, window)
        self.assert_flag(window)
        self.assert_follows_resize(window, lambda: GL.glXSwapBuffers(self.display, window))

    def test_a_single_buffered_window_changes_at_a_flush(self):
        window = self.start()
        draw_flag()
        self.assert_flag(window)

    def test_the_front_buffer_shows_at_a_flush(self):
        window = self.start(GLX_DOUBLEBUFFER)
        GL.glDrawBuffer(0x404)
        draw_flag()
        GL.glDrawBuffer(0x405)
        clear(0, 1, 0)
        self.assert_flag(window)
        GL.glReadBuffer(0x404)
        self.assertEqual(corner(), RED)
        GL.glReadBuffer(0x405)
        self.assertEqual(corner(), 0x00FF00)

    def test_a_multisample_window_is_resolved_for_the_screen_and_for_reading(self):
        window = self.start(GLX_DOUBLEBUFFER, GLX_SAMPLES, 4)
        samples = ints(0)
        GL.glGetIntegerv(0x80A9, samples)
        draw_flag()
        self.assertEqual((samples[0], corner()), (4, RED))
        GL.glXSwapBuffers(self.display, window)
        self.assert_flag(window)

    def test_an_x_font_becomes_display_lists(self):
        window = self.start(GLX_DOUBLEBUFFER)
        font = ID(function(X, "XLoadFont", ID, POINTER, c.c_char_p)(self.display, b"fixed"))
        GL.glXUseXFont(font, 32, 96, 32)
        clear(0, 0, 0)
        GL.glWindowPos2i(1, 20)
        GL.glCallLists(2, 0x1401, b"LL")
        GL.glXSwapBuffers(self.display, window)
        pixels = itertools.product(range(16), repeat=2)
        lit = {(x, y) for x, y in pixels if self.server.pixel(window, x, y)}
        letter = {(1, y) for y in range(2, 11)} | {(x, 10) for x in range(1, 6)}
        self.assertEqual(lit, letter | {(x + 6, y) for x, y in letter})

    def test_a_pbuffer_has_its_size_and_its_depth_buffer(self):
        config = self.config(0x8010, 4, GLX_DEPTH_SIZE, 24)
        create = function(GL, "glXCreatePbuffer", ID, POINTER, POINTER, POINTER)
        pbuffer = ID(create(self.display, config, ints(0x8041, 5, 0x8040, 7, 0)))
        context = GL.glXCreateNewContext(self.display, config, 0x8014, None, 1)
        self.assertTrue(GL.glXMakeContextCurrent(self.display, pbuffer, pbuffer, context))
        viewport, depth_bits, width = ints(0, 0, 0, 0), ints(0), ints(0)
        GL.glGetIntegerv(0xBA2, viewport)
        GL.glGetIntegerv(0xD56, depth_bits)
        GL.glXQueryDrawable(self.display, pbuffer, 0x801D, width)
        self.assertEqual([*viewport, *width], [0, 0, 5, 7, 5])
        self.assertGreaterEqual(depth_bits[0], 24)
        GL.glXDestroyPbuffer(self.display, pbuffer)

    def test_a_pixmap_changes_at_a_flush(self):
        config = self.config(0x8010, 7, GLX_DOUBLEBUFFER, 0)
        create = function(X, "XCreatePixmap", ID, POINTER, ID, *[c.c_int] * 3)
        pixmap = ID(create(self.display, self.server.window(1, 1), 32, 32, 24))
        wrap = function(GL, "glXCreatePixmap", ID, POINTER, POINTER, ID, POINTER)
        drawable = ID(wrap(self.display, config, pixmap, None))
        context = GL.glXCreateNewContext(self.display, config, 0x8014, None, 1)
        self.assertTrue(GL.glXMakeCurrent(self.display, drawable, context))
        draw_flag()
        GL.glXWaitGL()
        self.assert_flag(pixmap)
        GL.glXDestroyPixmap(self.display, drawable)

    def test_what_no_configuration_has_matches_nothing(self):
        self.assertIsNone(self.config(GLX_DEPTH_SIZE, 64))
        self.assertFalse(GL.glXChooseVisual(self.display, 0, ints(GLX_RGBA, GLX_SAMPLES, 99, 0)))

    def test_a_version_that_never_was_raises_an_x_error(self):
        address = GL.glXGetProcAddress(b"glXCreateContextAttribsARB").value
        create = c.CFUNCTYPE(POINTER, POINTER, POINTER, POINTER, c.c_int, POINTER)(address)
        self.assertFalse(
            create(self.display, self.config(), None, 1, ints(0x2091, 3, 0x2092, 7, 0))
        )
        X.XSync(self.display, 0)
        self.assertEqual(len(self.server.errors), 1)
        self.server.errors.clear()


class Egl(Case):
    def start(self, native):
        self.egl, self.config = EGL.eglGetDisplay(native), POINTER()
        self.assertTrue(EGL.eglInitialize(self.egl, None, None))
        wanted = ints(0x3033, 4, 0x3040, 4, 0x3024, 8, EGL_NONE)
        EGL.eglChooseConfig(self.egl, wanted, c.byref(self.config), 1, ints(0))
        EGL.eglBindAPI(0x30A0)
        self.context = EGL.eglCreateContext(self.egl, self.config, None, ints(0x3098, 2, EGL_NONE))
        return self.server.window(32, 32)

    def show(self, surface, window):
        self.assertTrue(EGL.eglMakeCurrent(self.egl, surface, surface, self.context))
        draw_flag()
        self.assertTrue(EGL.eglSwapBuffers(self.egl, surface))
        self.assert_flag(window)

    def tearDown(self):
        EGL.eglReleaseThread()
        EGL.eglTerminate(self.egl)
        self.server.close()
        self.assertEqual(self.server.errors, [])

    def test_a_window_on_the_clients_connection_follows_a_resize(self):
        window = self.start(self.display)
        surface = EGL.eglCreatePlatformWindowSurface(self.egl, self.config, c.byref(window), None)
        self.show(surface, window)
        self.assert_follows_resize(window, lambda: EGL.eglSwapBuffers(self.egl, surface))
        width = ints(0)
        EGL.eglQuerySurface(self.egl, surface, EGL_WIDTH, width)
        self.assertEqual(width[0], 64)

    def test_the_default_display_has_windows(self):
        window = self.start(None)
        self.show(EGL.eglCreateWindowSurface(self.egl, self.config, window, None), window)

    @unittest.skipIf(os.environ["RENDERER"] == "llvmpipe", "Mesa 22.3 crashes here")
    def test_a_destroyed_window_is_an_egl_error_and_no_x_error(self):
        window = self.start(self.display)
        X.XDestroyWindow(self.display, window)
        self.assertFalse(EGL.eglCreateWindowSurface(self.egl, self.config, window, None))
        self.assertEqual(EGL.eglGetError(), 0x300B)


class Toolkits(Case):
    def test_glfw_through_glx_and_egl(self):
        self.assertTrue(GLFW.glfwInit())
        for creation_api in (0x36001, 0x36002):
            for hint in [(0x2200B, creation_api), (0x22002, 3), (0x22003, 3), (0x22008, 0x32001)]:
                GLFW.glfwWindowHint(*hint)
            window = GLFW.glfwCreateWindow(32, 32, b"", None, None)
            GLFW.glfwMakeContextCurrent(window)
            GLFW.glfwSwapInterval(0)
            draw_flag()
            GLFW.glfwSwapBuffers(window)
            self.assert_flag(GLFW.glfwGetX11Window(window).value)
            GLFW.glfwDestroyWindow(window)
        GLFW.glfwTerminate()

    def test_sdl_through_glx_and_egl(self):
        for uses_egl in (b"0", b"1"):
            SDL.SDL_SetHint(b"SDL_VIDEO_X11_FORCE_EGL", uses_egl)
            self.assertEqual(SDL.SDL_VideoInit(b"x11"), 0)
            window = SDL.SDL_CreateWindow(b"", 0, 0, 32, 32, 2)
            context = SDL.SDL_GL_CreateContext(window)
            draw_flag()
            SDL.SDL_GL_SwapWindow(window)
            # A `SDL_SysWMinfo` of version 2.0, whose third word is the X window.
            info = (ID * 16)(2)
            SDL.SDL_GetWindowWMInfo(window, info)
            self.assert_flag(info[2])
            SDL.SDL_GL_DeleteContext(context)
            SDL.SDL_DestroyWindow(window)
            SDL.SDL_VideoQuit()


if __name__ == "__main__":
    unittest.main()
