"""pyrender: PBR with two shadow maps, 165k triangles."""

import os
from collections.abc import Sequence

import numpy as np
from timing import Picture, measure

os.environ["PYOPENGL_PLATFORM"] = "egl"
if not hasattr(np, "infty"):
    vars(np)["infty"] = np.inf  # pyrender 0.1.45 predates numpy 2
import pyrender
import trimesh
from OpenGL import GL


def pose(eye: Sequence[float], at: Sequence[float] = (0, 0, 0)) -> object:
    z = np.subtract(eye, at) / np.linalg.norm(np.subtract(eye, at))
    x = np.cross([0, 0, 1], z)
    x /= np.linalg.norm(x)
    m = np.eye(4)
    m[:3, 0], m[:3, 1], m[:3, 2], m[:3, 3] = x, np.cross(z, x), z, eye
    return m


scene = pyrender.Scene(ambient_light=[0.05] * 3, bg_color=[0.1, 0.1, 0.15, 1])
ball = trimesh.creation.icosphere(6, 0.6)
v = ball.vertices
ball = trimesh.Trimesh(v * (1 + 0.08 * np.sin(14 * v).prod(1))[:, None], ball.faces)
for x, colour, metal in (-0.7, [0.9, 0.6, 0.2, 1], 0.8), (0.7, [0.2, 0.4, 0.9, 1], 0.0):
    material = pyrender.MetallicRoughnessMaterial(
        baseColorFactor=colour, metallicFactor=metal, roughnessFactor=0.35
    )
    scene.add(
        pyrender.Mesh.from_trimesh(ball, material=material),
        pose=trimesh.transformations.translation_matrix([x, 0, 0.65]),
    )
y, x = np.mgrid[:256, :256]
checks = np.repeat((90 + 120 * ((x // 16 + y // 16) % 2)).astype("u1")[..., None], 3, 2)
floor = pyrender.Primitive(
    positions=[[-3, -3, 0], [3, -3, 0], [3, 3, 0], [-3, 3, 0]],
    normals=[[0, 0, 1]] * 4,
    texcoord_0=[[0, 0], [1, 0], [1, 1], [0, 1]],
    indices=[[0, 1, 2], [0, 2, 3]],
    material=pyrender.MetallicRoughnessMaterial(
        baseColorTexture=checks, metallicFactor=0.0, roughnessFactor=0.8
    ),
)
scene.add(pyrender.Mesh([floor]))
scene.add(pyrender.DirectionalLight(intensity=3), pose=pose([2, -1, 3]))
scene.add(
    pyrender.SpotLight(intensity=25, innerConeAngle=0.3, outerConeAngle=0.7), pose=pose([-2, -2, 3])
)
camera = scene.add(pyrender.PerspectiveCamera(yfov=0.8, znear=0.1, zfar=30))
offscreen = pyrender.OffscreenRenderer(640, 480)


def frame(i: int) -> Picture:
    scene.set_pose(camera, pose([3.5 * np.sin(0.05 * i), -3.5 * np.cos(0.05 * i), 2], [0, 0, 0.4]))
    return offscreen.render(
        scene, flags=pyrender.RenderFlags.SHADOWS_DIRECTIONAL | pyrender.RenderFlags.SHADOWS_SPOT
    )[0]


def renderer() -> str:
    offscreen._platform.make_current()
    return str(GL.glGetString(GL.GL_RENDERER).decode())


measure(frame, renderer)
