"""Write seeded fragment shaders as people do: without `precise`, and now and then with a slip."""

import random

VERTEX = """in vec4 piglit_vertex;
out vec2 uv;
out float id;
void main() {
    uv = piglit_vertex.xy * 0.5 + 0.5;
    id = 7.0;
    gl_Position = piglit_vertex * (2.7 + piglit_vertex.x + 0.3 * piglit_vertex.y);
}
"""

# `{0}` is a float, `{i}` an integer and `{k}` a constant. Each float is roughly in [-2, 2].
TAME = [
    "({0} + {1}) * 0.5",
    "{0} * {k} - {1} * 0.25",
    "{0} * {1} * 0.5",
    "{0} / (1.5 + abs({1}))",
    "mix({0}, {1}, clamp({2}, 0.0, 1.0))",
    "sin({0} * 3.0)",
    "cos({0} + {k})",
    "tan(clamp({0}, -0.7, 0.7))",
    "atan({0})",
    "atan({0}, 0.5 + abs({1}))",
    "asin(clamp({0}, -0.9, 0.9))",
    "acos(clamp({0}, -0.9, 0.9)) * 0.5",
    "tanh({0})",
    "exp(-abs({0}))",
    "exp2(min({0}, 1.0))",
    "log(1.0 + abs({0}))",
    "pow(0.1 + abs({0}) * 0.4, 2.2)",
    "sqrt(0.05 + abs({0}))",
    "inversesqrt(1.0 + {0} * {0})",
    "length(vec2({0}, {1})) * 0.5",
    "normalize(vec3({0}, {1}, 1.0)).x",
    "dot(vec3({0}, {1}, {2}), vec3(0.3, 0.5, 0.2))",
    "reflect(vec2({0}, {1}), vec2(0.6, 0.8)).y * 0.5",
    "(mat2({0}, {k}, {k}, {1}) * vec2(0.3, 0.2)).x",
    "smoothstep(-1.0, 1.0, {0})",
    "min({0}, {1})",
    "max({0}, {1})",
    "float(({i} & 255) % 7) / 7.0",
    "float(({i} >> 2) & 15) / 15.0",
    "table[{i} & 3]",
    "texture(map, uv * {k}).r",
]
# These are well defined, but may magnify an error or flip on an edge.
SHARP = [
    "fract({0} * 4.0)",
    "floor({0} * 3.0) / 3.0",
    "step({0}, {1})",
    "mod(gl_FragCoord.x + 0.5, {n}) / {n}",
    "round({0} * 2.0) * 0.5",
    "fract(sin({0} * 12.9898) * 43758.5453)",
    "sin({0} + time)",
    "(({0} + time) - time)",
    "float(int(id) & 1)",
    "float({0} * {k} / {k} == {0})",
    "dFdx(uv.x * uv.y) * 30.0",
    "fract(texture(map, uv).g * 37.0)",
    "pow(abs({0}), 40.0)",
]
# These are undefined for some operands.
WILD = [
    "pow({0}, 2.0)",
    "pow({0}, 1.5)",
    "pow(max({0}, 0.0), max({1}, 0.0))",
    "sqrt({0})",
    "log({0})",
    "inversesqrt({0})",
    "asin({0} * 1.5)",
    "acos({0} * 1.5)",
    "atan(max({0}, 0.0), max({1}, 0.0))",
    "normalize(max(vec2({0}, {1}), 0.0)).x",
    "smoothstep(1.0, 0.0, {0})",
    "smoothstep({0}, {1}, {2})",
    "clamp({0}, {1}, {2})",
    "{0} / max({1}, 0.0)",
    "exp({0} * 90.0) * 0.0",
    "tanh({0} * 100.0)",
    "float(({i} - 9) % 4) / 4.0",
    "float(12 / ({i} & 3)) / 12.0",
    "float((1 << ({i} & 63)) & 255) / 255.0",
    "float(uint({0} * 4.0) & 7u) / 7.0",
    "float(int({0} * 3e9) & 255) / 255.0",
    "table[{i} & 7]",
    "texelFetch(map, ivec2({i} & 15, 2), 0).g",
    "unwritten",
]


class Writer:
    """The state of one shader."""

    def __init__(self, seed: int) -> None:
        """Decide how careless its author is."""
        self.dice = random.Random(seed)
        self.sharp, self.wild = self.dice.choice([(0, 0), (0.1, 0), (0, 0.1), (0.05, 0.05)])
        self.names = ["uv.x", "uv.y", "(uv.x - uv.y)", "(gl_FragCoord.x / 32.0 - 0.4)", "a", "b"]

    def integer(self) -> str:
        """Return an integer expression that is not negative."""
        return self.dice.choice(["int(gl_FragCoord.x)", "int(gl_FragCoord.y)", "(n * 3)"])

    def value(self, depth: int) -> str:
        """Return a float expression."""
        if depth == 0 or self.dice.random() < 0.15:
            return self.dice.choice(self.names)
        weights = [1 - self.sharp - self.wild, self.sharp, self.wild]
        form = self.dice.choice(self.dice.choices([TAME, SHARP, WILD], weights)[0])
        operands = [f"({self.value(depth - 1)})" for _ in range(3)]
        constant, whole = f"{self.dice.uniform(0.2, 1.7):.3f}", f"{self.dice.randint(2, 60)}.0"
        return form.format(*operands, i=self.integer(), k=constant, n=whole)

    def statement(self, name: str) -> str:
        """Return code that declares a float."""
        first, second = self.value(2), self.value(1)
        loop = f"for (int i = 0; i < n; i++) {name} = {name} * 0.5 + ({second}) * 0.25;"
        branch = f"if (uv.x + uv.y * 0.37 > 0.61) {name} = {second};"
        rest = self.dice.choice(["", "", loop, branch])
        self.names.append(name)
        return f"    float {name} = {first};\n    {rest}\n"


def shaders(seed: int) -> tuple[str, str]:
    """Return a vertex and a fragment shader. One pair in five is GLSL ES, in `mediump`."""
    writer = Writer(seed)
    is_es = seed % 5 == 4
    version = "#version 300 es\n" if is_es else "#version 330\n"
    body = "".join(writer.statement(f"v{index}") for index in range(writer.dice.randint(1, 4)))
    channels = ", ".join([writer.names[-1], writer.value(1), writer.value(1)])
    fragment = f"""{version}{"precision mediump float;" if is_es else ""}
uniform float a, b, time;
uniform int n;
uniform sampler2D map;
in vec2 uv;
in float id;
out vec4 color;
void main() {{
    float unwritten, table[4] = float[4](a, b, 0.75, -0.5);
{body}    color = vec4(0.5 + 0.4 * vec3({channels}), 1.0);
    if (float(n) + a + b + time < 0.0) color.a = 0.0;
}}
"""
    return version + VERTEX, fragment
