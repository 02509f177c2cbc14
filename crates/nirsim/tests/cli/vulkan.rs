//! AmberScript, and bare shaders in Vulkan's GLSL.

use crate::support::Folder;

const UNDEFINED: &str = "#!amber
SHADER compute main GLSL
#version 450
layout(set = 1, binding = 0) buffer B { float x; float y; float spare; };
void main() {
    spare = 3.0;
    y = asin(x);
}
END
BUFFER b DATA_TYPE float DATA 2 0 0 END
BUFFER unused DATA_TYPE float DATA 1 END
PIPELINE compute p
  ATTACH main
  BIND BUFFER b AS storage DESCRIPTOR_SET 1 BINDING 0
END
RUN p 1 1 1
";

#[test]
fn every_command_takes_a_script() {
    let folder = Folder::new();
    folder.write("a.amber", UNDEFINED);
    folder.nirsim("run a.amber").expect(0, &["pass a.amber"]);
    folder
        .nirsim("compile a.amber --emit stats")
        .expect(0, &["compute:"]);
    folder
        .nirsim("diff a.amber")
        .expect(1, &["asin-domain", "a.amber:7"]);
    folder.nirsim("explain a.amber").expect(0, &[]);
    folder
        .nirsim("reduce a.amber -o b.amber")
        .expect(0, &["asin-domain"]);
    let small = folder.read("b.amber");
    assert!(
        !small.contains("unused") && !small.contains("3.0"),
        "{small}"
    );
    folder.nirsim("diff b.amber").expect(1, &["asin-domain"]);
}

#[test]
fn a_bare_shader_gets_its_resources() {
    let folder = Folder::new();
    folder.write(
        "a.frag",
        "#version 460
#extension GL_EXT_ray_query : require
layout(push_constant) uniform Push { float scale; };
layout(set = 0, binding = 0) uniform accelerationStructureEXT scene;
layout(set = 1, binding = 0) uniform texture2D picture;
layout(set = 1, binding = 1) uniform sampler state;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0u, 255u, vec3(0), 0.0, vec3(uv, 1), 100.0);
    rayQueryProceedEXT(query);
    color = texelFetch(sampler2D(picture, state), ivec2(1), 0);
    color.r = asin(scale * rayQueryGetIntersectionTEXT(query, true));
}",
    );
    let flags = "a.frag --size 4x4 --uniform scale";
    folder.nirsim(&format!("diff {flags}=0.01")).expect(0, &[]);
    folder
        .nirsim(&format!("diff {flags}=1"))
        .expect(1, &["asin-domain", "octahedron"]);
}

#[test]
fn a_bare_shader_is_reduced_to_a_test() {
    let folder = Folder::new();
    folder
        .nirsim("reduce examples/assumes_32_lanes.comp -o small.shader_test")
        .expect(0, &["subgroup-size"]);
    assert!(
        folder
            .read("small.shader_test")
            .contains("[vulkan compute shader]")
    );
    folder
        .nirsim("diff small.shader_test")
        .expect(1, &["subgroup-size"]);
}

#[test]
fn errors_are_those_of_the_dialect_that_is_meant() {
    let folder = Folder::new();
    folder.write(
        "a.comp",
        "#version 450\nlayout(push_constant) uniform P { int n; };\nvoid main() { missing = n; }",
    );
    folder.nirsim("compile a.comp").expect(2, &["`missing`"]);
}
