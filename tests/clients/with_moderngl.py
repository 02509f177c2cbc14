"""What moderngl programs do. These hold on any driver."""

import struct
import unittest
from array import array
from concurrent.futures import ThreadPoolExecutor

import moderngl

COVER = """#version 430
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"""


def new_context():
    return moderngl.create_context(standalone=True, backend="egl", require=430)


def floats(data):
    return list(array("f", data))


def shade(context, declarations, value, size=(1, 1), **uniforms):
    """Return the floats that a fragment shader gives for each pixel."""
    source = f"#version 430\n{declarations}\nout vec4 color; void main() {{ color = {value}; }}"
    program = context.program(vertex_shader=COVER, fragment_shader=source)
    for name, given in uniforms.items():
        program[name] = given
    target = context.framebuffer(context.renderbuffer(size, dtype="f4"))
    target.use()
    context.vertex_array(program, []).render(vertices=3)
    return floats(target.read(components=4, dtype="f4"))


class Features(unittest.TestCase):
    def setUp(self):
        self.context = new_context()
        self.addCleanup(self.context.release)

    def tearDown(self):
        self.assertEqual(self.context.error, "GL_NO_ERROR")

    def test_textures_of_every_type_keep_their_bytes(self):
        for dtype in ["f1", "f2", "f4", "u1", "u2", "u4", "i1", "i2", "i4", "nu2"]:
            for components in range(1, 5):
                data = bytes(index % 59 + 1 for index in range(15 * components * int(dtype[-1])))
                texture = self.context.texture((5, 3), components, data, dtype=dtype)
                self.assertEqual(texture.read(), data, (dtype, components))

    def test_cubes_arrays_and_volumes_are_sampled(self):
        data = array("f", range(6))
        self.context.texture_cube((1, 1), 1, data, dtype="f4").use(0)
        self.context.texture_array((1, 1, 6), 1, data, dtype="f4").use(1)
        self.context.texture3d((1, 1, 6), 1, data, dtype="f4").use(2)
        declarations = "uniform samplerCube a; uniform sampler2DArray b; uniform sampler3D c;"
        value = """vec4(texture(a, vec3(0, -1, 0)).r, texture(b, vec3(0, 0, 4)).r,
            texture(c, vec3(0.5)).r, textureSize(b, 0).z)"""
        self.assertEqual(shade(self.context, declarations, value, b=1, c=2), [3, 4, 2.5, 6])

    def test_a_sampler_overrides_its_texture(self):
        texture = self.context.texture((2, 1), 1, array("f", [2, 4]), dtype="f4")
        texture.swizzle = "R01R"
        nearest = (moderngl.NEAREST, moderngl.NEAREST)
        self.context.sampler(repeat_x=False, filter=nearest, texture=texture).use()
        value = "texture(picture, vec2(1.1, 0.5))"
        self.assertEqual(shade(self.context, "uniform sampler2D picture;", value), [4, 0, 1, 4])

    def test_rendered_depth_is_a_shadow_map(self):
        depth = self.context.depth_texture((1, 1))
        self.context.framebuffer(depth_attachment=depth).clear(depth=0.5)
        depth.use()
        value = "vec4(texture(map, vec3(0.5, 0.5, 0.4)), texture(map, vec3(0.5, 0.5, 0.6)), 0, 0)"
        self.assertEqual(shade(self.context, "uniform sampler2DShadow map;", value), [1, 0, 0, 0])

    def test_a_uniform_block_reads_its_range(self):
        buffer = self.context.buffer(array("f", range(128)))
        buffer.bind_to_uniform_block(3, offset=256, size=16)
        declarations = "layout(std140, binding = 3) uniform Block { vec4 part; };"
        self.assertEqual(shade(self.context, declarations, "part"), [64, 65, 66, 67])

    def test_samples_are_resolved(self):
        source = """#version 430
            void main() {
                gl_Position = vec4(gl_VertexID == 1 ? -9 : 0, gl_VertexID * 9 - 9, 0, 1);
            }"""
        white = "#version 430\nout vec4 color; void main() { color = vec4(1); }"
        program = self.context.program(vertex_shader=source, fragment_shader=white)
        many, one = (
            self.context.framebuffer(self.context.renderbuffer((1, 1), samples=samples, dtype="f4"))
            for samples in (4, 0)
        )
        many.use()
        many.clear()
        self.context.vertex_array(program, []).render(vertices=3)
        self.context.copy_framebuffer(one, many)
        self.assertEqual(floats(one.read(components=1, dtype="f4")), [0.5])

    def test_feedback_records_instances_and_is_counted(self):
        source = "#version 330\nin float a; in uint b; out float sum; void main() { sum = a + b; }"
        program = self.context.program(vertex_shader=source, varyings=["sum"])
        halves, steps = self.context.buffer(struct.pack("2e", 1, 2)), self.context.buffer(b"\n\x14")
        mesh = self.context.vertex_array(program, [(halves, "f2", "a"), (steps, "u1/i", "b")])
        self.context.simple_framebuffer((1, 1)).use()
        output, query = self.context.buffer(reserve=16), self.context.query(primitives=True)
        with query:
            mesh.transform(output, instances=2)
        self.assertEqual((floats(output.read()), query.primitives), ([11, 12, 21, 22], 4))

    def test_compute_uses_shared_memory_atomics_and_images(self):
        shader = self.context.compute_shader("""#version 430
            layout(local_size_x = 128) in;
            layout(binding = 1) buffer Total { uint total; };
            layout(binding = 2, r32ui) uniform uimage2D picture;
            shared uint own[128];
            void main() {
                own[gl_LocalInvocationIndex] = gl_GlobalInvocationID.x;
                barrier();
                uint mirrored = own[127 - gl_LocalInvocationIndex];
                atomicAdd(total, mirrored);
                imageStore(picture, ivec2(gl_GlobalInvocationID), uvec4(mirrored));
            }""")
        total, picture = (
            self.context.buffer(bytes(4)),
            self.context.texture((256, 1), 1, dtype="u4"),
        )
        total.bind_to_storage_buffer(1)
        picture.bind_to_image(2)
        shader.run_indirect(self.context.buffer(array("I", [2, 1, 1])))
        self.context.memory_barrier()
        self.assertEqual(array("I", total.read())[0], sum(range(256)))
        self.assertEqual(list(array("I", picture.read())), [index ^ 127 for index in range(256)])

    def test_a_compile_error_names_its_cause(self):
        with self.assertRaisesRegex(moderngl.Error, "missing"):
            shade(self.context, "", "missing")

    def test_threads_have_contexts_of_their_own(self):
        def work(number):
            context = new_context()
            results = {
                shade(context, "uniform float n;", "vec4(n)", (64, 64), n=number)[-1]
                for _ in range(20)
            }
            context.release()
            return results

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(work, range(4))), [{0}, {1}, {2}, {3}])
