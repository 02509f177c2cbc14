"""pygfx on wgpu's GL back end: a lit torus knot."""

import os

import numpy as np
from timing import Picture, measure

os.environ["WGPU_BACKEND_TYPE"] = "OpenGL"
os.environ.setdefault("EGL_PLATFORM", "surfaceless")
import pygfx as gfx
from rendercanvas.offscreen import RenderCanvas

gfx.renderers.wgpu.enable_wgpu_features("!float32-filterable")  # neither software GL has it
canvas = RenderCanvas(size=(640, 480), pixel_ratio=1)
painter = gfx.renderers.WgpuRenderer(canvas)
scene = gfx.Scene()
knot = gfx.Mesh(
    gfx.torus_knot_geometry(1, 0.3, 256, 32), gfx.MeshStandardMaterial(color="#d83", roughness=0.4)
)
scene.add(gfx.Background.from_color("#223", "#556"), knot, gfx.AmbientLight(intensity=0.3))
camera = gfx.PerspectiveCamera(50, 4 / 3)
camera.local.z = 5
scene.add(camera.add(gfx.DirectionalLight(intensity=3)))
canvas.request_draw(lambda: painter.render(scene, camera))


def frame(i: int) -> Picture:
    knot.local.euler_y = 0.05 * i
    return np.asarray(canvas.draw())


def renderer() -> str:
    return str(painter.device.adapter.info["device"])


measure(frame, renderer)
