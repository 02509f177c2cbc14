"""pyvista/VTK: a smooth-shaded surface of 180k triangles with a scalar bar."""

import os

import numpy as np
from timing import Picture, measure

os.environ["VTK_DEFAULT_OPENGL_WINDOW"] = "vtkEGLRenderWindow"
import pyvista as pv

plotter = pv.Plotter(off_screen=True, window_size=(640, 480))
x, y = np.meshgrid(np.linspace(-8, 8, 300), np.linspace(-8, 8, 300))
z = 2 * np.sin(np.hypot(x, y))
grid = pv.StructuredGrid(x, y, z)
grid["height"] = z.ravel(order="F")
plotter.add_mesh(grid, smooth_shading=True, specular=0.5)


def frame(i: int) -> Picture:
    plotter.camera.azimuth = 3 * i
    if i:
        plotter.render()
    return plotter.screenshot(return_img=True)


def renderer() -> str:
    report = plotter.render_window.ReportCapabilities()
    return str(report.split("renderer string:")[1].splitlines()[0])


measure(frame, renderer)
