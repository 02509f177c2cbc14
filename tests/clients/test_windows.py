"""Programs with windows under `nirsim exec`, each on an Xvfb of its own."""

import sys
import unittest

from running import NIRSIM, XVFB, client, on_llvmpipe, on_nirsim, run


def with_windows(*command, **environment):
    return run(*XVFB, NIRSIM, "exec", "--validate", "--", *command, **environment)


class Windows(unittest.TestCase):
    def test_the_server_shows_what_was_drawn(self):
        result = with_windows(*client("window_cases.py"), RENDERER="nirsim")
        self.assertNotIn("nirsim]", result.stdout + result.stderr)

    def test_llvmpipe_agrees_on_those_cases(self):
        on_llvmpipe(*XVFB, *client("window_cases.py"), RENDERER="llvmpipe")

    def test_wflinfo_gets_each_kind_of_context(self):
        for platform in ("glx", "x11_egl"):
            for api in ("gl", "gl --version 3.3 --profile core", "gles2"):
                result = with_windows(*f"wflinfo --platform {platform} --api {api}".split())
                self.assertIn("renderer string: nirsim", result.stdout)
                self.assertNotIn("made no OpenGL context", result.stdout + result.stderr)

    def test_glxgears_draws_its_three_gears(self):
        result = with_windows(*client("watch_gears.py"))
        self.assertIn("GL_RENDERER   = nirsim", result.stdout)
        self.assertNotIn("nirsim]", result.stdout + result.stderr)

    def test_a_headless_program_does_not_load_xlib(self):
        script = """import ctypes
egl = ctypes.CDLL("libEGL.so.1")
egl.eglGetDisplay.restype = ctypes.c_void_p
assert egl.eglInitialize(ctypes.c_void_p(egl.eglGetDisplay(None)), None, None)
maps = open("/proc/self/maps").read()
print("libnirsim" in maps, "libX11" in maps)"""
        self.assertEqual(on_nirsim(sys.executable, "-c", script, DISPLAY="").stdout, "True False\n")
