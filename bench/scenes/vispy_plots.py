"""VisPy: a ray-cast volume, 20,000 markers and a long line."""

import os

import numpy as np
from timing import Picture, measure

os.environ["PYOPENGL_PLATFORM"] = "egl"
os.environ.setdefault("EGL_PLATFORM", "surfaceless")
from vispy import app, gloo, scene

app.use_app("egl")
canvas = scene.SceneCanvas(size=(640, 480), bgcolor="#202030")
view = canvas.central_widget.add_view()
random = np.random.default_rng(1)
x, y, z = np.mgrid[:48, :48, :48] / 8
scene.visuals.Volume((np.sin(x) * np.cos(y) + np.sin(z)).astype("f4"), parent=view.scene)
markers = scene.visuals.Markers(parent=view.scene)
markers.set_data(random.normal(24, 22, (20_000, 3)), face_color=random.random((20_000, 3)), size=5)
t = np.linspace(0, 60, 20_000)
scene.visuals.Line(
    np.c_[24 + t * np.cos(t), 24 + t * np.sin(t), t], color="white", parent=view.scene
)
view.camera = scene.TurntableCamera(fov=45, distance=170, center=(24, 24, 24))


def frame(i: int) -> Picture:
    view.camera.azimuth = 3 * i
    return canvas.render()


measure(frame, lambda: str(gloo.gl.glGetParameter(gloo.gl.GL_RENDERER)))
