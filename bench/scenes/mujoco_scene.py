"""MuJoCo's own renderer: shadows, a reflecting floor, a skybox."""

import os

from timing import Picture, measure

os.environ["MUJOCO_GL"] = "egl"
import mujoco
from OpenGL import GL

bodies = "".join(
    f'<body pos="{i % 3 * 0.5 - 0.5} {i // 3 * 0.5 - 0.5} {0.3 + 0.05 * i}" euler="{20 * i} 30 0"><freejoint/>'
    f'<geom type="{["box", "sphere", "capsule"][i % 3]}" size=".12 .12 .12" rgba="{i / 9} .5 {1 - i / 9} 1"/></body>'
    for i in range(9)
)
model = mujoco.MjModel.from_xml_string(f"""<mujoco><asset>
<texture type="skybox" builtin="gradient" rgb1=".3 .5 .7" rgb2="0 0 0" width="64" height="64"/>
<texture name="grid" type="2d" builtin="checker" rgb1=".2 .3 .4" rgb2=".1 .2 .3" width="256" height="256"/>
<material name="grid" texture="grid" texrepeat="6 6" reflectance=".2"/></asset>
<worldbody><light pos="1 -1 3" dir="-.3 .3 -1"/><geom type="plane" size="2 2 .1" material="grid"/>{bodies}</worldbody></mujoco>""")
data = mujoco.MjData(model)
view = mujoco.Renderer(model, 480, 640)


def frame(i: int) -> Picture:
    mujoco.mj_step(model, data, 10)
    view.update_scene(data)
    return view.render()


def renderer() -> str:
    return str(GL.glGetString(GL.GL_RENDERER).decode())


measure(frame, renderer)
