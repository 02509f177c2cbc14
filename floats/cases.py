"""The shaders on which a fitted profile is compared with its driver.

None of them is a probe of `nirsim calibrate`.
"""

import re
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).parent.parent / "bench"
SIZE = 512
FULL_SCREEN = """#version 330
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3. : -1., gl_VertexID == 2 ? 3. : -1., 0, 1);
}"""
ES_HEADER = "#version 300 es\n" + "".join(
    f"precision highp {name};\n" for name in ("float", "int", "sampler2D")
)
# `a`, `b` and `c` run over about -1 to 1, and differ in every pixel.
EXACT = """%s
uniform vec4 u;
uniform sampler2D image;
%s out vec4 o;
void main() {
    vec2 p = gl_FragCoord.xy * u.xy * 4.0;
    vec4 a = fract(p.xyxy * vec4(0.99, 1.01, 3.3, 7.1) + p.yxyx * u.zwwz) * 2.0 - 1.0;
    vec4 b = fract(p.yxxy * vec4(2.7, 0.93, 5.9, 1.7) + p.xyyx * u.wzwz) * 2.0 - 1.0;
    vec4 c = fract(a.wzyx * 3.7 + b * u.w) * 2.0 - 1.0;
    mat2 m2 = mat2(a);
    mat3 m3 = mat3(a.xyz, b.xyz, c.xyz);
    mat4 m4 = mat4(a, b, c, a.yzwx * b.wzyx);
    %s;
}"""
FUNCTIONS = {
    "arithmetic": "o = a * b + c / (b + 2.0) - a / 3.0",
    "radians": "o = vec4(radians(a.xy * 200.0), degrees(b.xy))",
    "sin": "o = sin(a * vec4(1, 4, 50, 9000))",
    "cos": "o = cos(a * vec4(1, 4, 50, 9000))",
    "tan": "o = tan(a * vec4(1, 1.5, 4, 50))",
    "asin": "o = asin(a)",
    "acos": "o = acos(a)",
    "atan": "o = atan(a * vec4(1, 2, 9, 300))",
    "atan2": "o = atan(a, b)",
    "sinh": "o = sinh(a * 5.0)",
    "cosh": "o = cosh(a * 5.0)",
    "tanh": "o = tanh(a * vec4(1, 3, 9, 15))",
    "asinh": "o = asinh(a * 7.0)",
    "acosh": "o = acosh(abs(a) * 7.0 + 1.0)",
    "atanh": "o = atanh(a * 0.99)",
    "pow": "o = pow(abs(a) * 4.0 + 0.01, b * 5.0)",
    "pow-constant": "o = pow(abs(a) + 0.01, vec4(2.0, 2.2, 5.0, 0.5))",
    "exp": "o = exp(a * vec4(1, 3, 9, 60))",
    "log": "o = log(abs(a) * vec4(1, 3, 90, 1e9) + 0.001)",
    "exp2": "o = exp2(a * vec4(1, 3, 9, 100))",
    "log2": "o = log2(abs(a) * vec4(1, 3, 90, 1e9) + 0.001)",
    "sqrt": "o = sqrt(abs(a) * 9.0)",
    "inversesqrt": "o = inversesqrt(abs(a) * 9.0 + 0.001)",
    "rounding": "o = floor(a * 9.0) + ceil(b * 9.0) * 0.1 + round(c * 9.0) * 0.01"
    " + trunc(a * 5.0) * 0.003 + roundEven(b * 7.0) * 0.0007",
    "fract": "o = fract(a * vec4(1e-9, 0.01, 7, 900))",
    "mod": "o = mod(a * 30.0, b + 1.5) + mod(c * 9.0, 0.7)",
    "modf": "vec4 whole; o = modf(a * 9.0, whole); o += whole * b",
    "bounds": "o = min(a, b) * max(b, c) + clamp(a, -0.3, 0.4) * sign(c) + step(a, b)",
    "mix": "o = mix(a, b, c) + mix(vec4(0.2), vec4(0.9), a) * mix(b, c, 0.3)",
    "smoothstep": "o = smoothstep(a - 1.5, b + 1.5, c) + smoothstep(-0.3, 0.8, a)",
    "length": "o = vec4(length(a.x), length(a.xy), length(a.xyz), length(a))",
    "distance": "o = vec4(distance(a.x, b.x), distance(a.xy, b.xy),"
    " distance(a.xyz, b.xyz), distance(a, b))",
    "dot": "o = vec4(dot(a.x, b.x), dot(a.xy, b.xy), dot(a.xyz, b.xyz), dot(a, b))",
    "cross": "o = vec4(cross(a.xyz, b.xyz), 1)",
    "normalize": "o = normalize(a) + vec4(normalize(b.xyz), normalize(c.xy).x)",
    "reflect": "o = reflect(a, normalize(b)) + faceforward(a, b, c)",
    "refract": "o = vec4(refract(normalize(a.xyz), normalize(b.xyz), c.x * 0.5 + 0.9), 1)",
    "matrix-product": "o = m4 * c + a * m4 + vec4((m3 * mat3(c.wzy, a.wxz, b.wyx) * 0.7)[1], (m2 * b.xy).y)",
    "matrix-square": "o = (m3 * m3)[1].xyzx",
    "matrix-parts": "o = (transpose(m4) * outerProduct(a, b))[2] + matrixCompMult(m4, m4)[1]",
    "determinant": "o = vec4(determinant(m2), determinant(m3), determinant(m4), 1)",
    "inverse2": "o = vec4(inverse(m2))",
    "inverse3": "o = vec4(inverse(m3) * c.xyz, 1)",
    "inverse4": "o = inverse(m4) * c",
    "derivatives": "o = vec4(dFdx(a.x * b.y), dFdy(a.y * b.x), fwidth(c.xy * a.zw))",
    "constants": "o = a * sin(0.7) + b * log(3.0) + c * pow(1.3, 2.2) + normalize(vec4(1, 2, 3, 4))",
    "unrolled": "o = c; for (int i = 1; i < 5; i++) o += sin(float(i) * 1.3) * a + pow(1.7, float(i))",
    "texture": "o = texture(image, a.xy * 1.5)",
    "texelFetch": "o = texelFetch(image, ivec2(abs(a.xy) * 255.0), 0)",
}
# GLSL 3.30 lacks these.
PACKING = {
    "pack": "o = vec4(unpackUnorm2x16(packUnorm2x16(a.xy)), unpackSnorm2x16(packSnorm2x16(a.zw)))",
    "pack-half": "o = vec4(unpackHalf2x16(packHalf2x16(a.xy * 900.0)), b.xy)",
}
# GLSL ES 3.00 lacks these too.
RECENT = {
    "fma": "o = fma(a, b, c)",
    "frexp": "ivec4 e; o = frexp(a, e); o += ldexp(b, e + 3)",
    "pack-bytes": "o = unpackUnorm4x8(packUnorm4x8(a)) + unpackSnorm4x8(packSnorm4x8(b))",
    "double": "dvec4 d = dvec4(a) / dvec4(b + 2.0); o = vec4(fract(1e13lf * (d * dot(d, d)"
    " + sqrt(abs(d)) + inversesqrt(d * d + 1.0) + mix(d, dvec4(b), dvec4(c)))))",
}


@dataclass
class Case:
    """One draw or dispatch. A scene goes to 8-bit colours, with a depth test and blending."""

    name: str
    source: str
    vertex: str = FULL_SCREEN
    size: int = SIZE
    vertices: int = 3
    is_scene: bool = False
    is_compute: bool = False


def exact_cases(dialect: str) -> list[Case]:
    """Return a shader for each built-in function. Before GLSL 4, `invariant` stands for `precise`."""
    header, qualifier, bodies = {
        "430": ("#version 430", "precise", FUNCTIONS | PACKING | RECENT),
        "330": ("#version 330", "invariant", FUNCTIONS),
        "es": (ES_HEADER, "invariant", FUNCTIONS | PACKING),
    }[dialect]
    return [
        Case(name, EXACT % (header, qualifier, body), translate(FULL_SCREEN, dialect), SIZE // 4)
        for name, body in bodies.items()
    ]


def translate(source: str, dialect: str) -> str:
    """Return a shader of GLSL 3.30 with the header of a dialect."""
    return source.replace("#version 330\n", ES_HEADER) if dialect == "es" else source


def bench_cases(dialect: str) -> list[Case]:
    """Return the shaders of `bench/` that the dialect can run."""
    cases = []
    for path in sorted(BENCH.glob("*.frag")):
        partner = path.with_suffix(".vert")
        vertex = partner.read_text() if partner.exists() else FULL_SCREEN
        declared = re.search(r"VERTICES = (\d+)", vertex)
        cases.append(
            Case(
                path.stem,
                translate(path.read_text(), dialect),
                translate(vertex, dialect),
                vertices=int(declared[1]) if declared else 3,
                is_scene=partner.exists(),
            )
        )
    if dialect == "430":
        for path in sorted(BENCH.glob("*.comp")):
            cases.append(Case(path.stem, path.read_text(), is_compute=True))
    return cases
