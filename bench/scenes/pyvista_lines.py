"""pyvista/VTK: edges, wide lines, sphere points, translucency and axes."""

import os

import numpy as np
from timing import Picture, measure

os.environ["VTK_DEFAULT_OPENGL_WINDOW"] = "vtkEGLRenderWindow"
import pyvista as pv

plotter = pv.Plotter(off_screen=True, window_size=(640, 480))
plotter.add_mesh(pv.Sphere(), show_edges=True, color="tan")
plotter.add_mesh(pv.Cube(center=(1, 0, 0)), opacity=0.4, color="blue")
t = np.linspace(0, 12, 200)
plotter.add_mesh(
    pv.lines_from_points(np.c_[np.cos(t), np.sin(t), t / 12 - 0.5]), line_width=4, color="red"
)
plotter.add_points(
    np.random.default_rng(1).uniform(-1, 1, (100, 3)),
    render_points_as_spheres=True,
    point_size=12,
    color="green",
)
plotter.show_grid()
plotter.add_axes()


def frame(i: int) -> Picture:
    plotter.camera.azimuth = 3 * i
    if i:
        plotter.render()
    return plotter.screenshot(return_img=True)


def renderer() -> str:
    report = plotter.render_window.ReportCapabilities()
    return str(report.split("renderer string:")[1].splitlines()[0])


measure(frame, renderer)
