//! What the IR says about variables: layouts, sizes and precisions.

use nir_core::{Shader, Source, Stage, Type};
use nir_glsl::{Options, compile, link_stage};

fn translate(stage: Stage, text: &str, mediump_is_16_bit: bool) -> Shader {
    let mut options = Options::default();
    options.mediump_is_16_bit = mediump_is_16_bit;
    link_stage(&[&compile(stage, &Source::new("test", text), &options).unwrap()]).unwrap()
}

/// Each member's offset, and the stride of its outermost array or of its matrix.
fn layout(packing: &str) -> Vec<(u32, Option<u32>)> {
    let members = "float a; vec3 b; bool c; vec2 d[2]; mat2x3 e; layout(row_major) mat2x3 f; S g; float h; dvec3 i; S j[];";
    let text = format!(
        "#version 430\nstruct S {{ float x; vec2 y; }}; layout({packing}) buffer B {{ {members} }}; void main() {{}}"
    );
    let shader = translate(Stage::Vertex, &text, false);
    let Type::Struct(block) = &shader.variables.values().next().unwrap().ty else {
        panic!("{shader}")
    };
    let stride = |ty: &Type| match ty {
        Type::Array(array) => array.stride,
        Type::Matrix(matrix) => matrix.stride,
        _ => None,
    };
    block
        .fields
        .iter()
        .map(|field| (field.qualifiers.offset.unwrap(), stride(&field.ty)))
        .collect()
}

#[test]
fn std140_rounds_arrays_and_structs_up_to_16_bytes() {
    let (offsets, strides): (Vec<_>, Vec<_>) = layout("std140").into_iter().unzip();
    assert_eq!(offsets, [0, 16, 28, 32, 64, 96, 144, 160, 192, 224]);
    assert_eq!(
        strides.into_iter().flatten().collect::<Vec<_>>(),
        [16, 16, 16, 16]
    );
}

#[test]
fn std430_does_not() {
    let (offsets, strides): (Vec<_>, Vec<_>) = layout("std430").into_iter().unzip();
    assert_eq!(offsets, [0, 16, 28, 32, 48, 80, 104, 120, 128, 152]);
    assert_eq!(
        strides.into_iter().flatten().collect::<Vec<_>>(),
        [8, 16, 8, 16]
    );
}

#[test]
fn an_array_without_a_size_gets_one_from_its_indices() {
    let shader = translate(
        Stage::Vertex,
        "void main() { gl_TexCoord[2] = gl_TexCoord[5]; }",
        false,
    );
    let variable = shader.variables.values().next().unwrap();
    assert_eq!(
        (variable.ty.length(), variable.qualifiers.implicit_size),
        (Some(6), true)
    );
}

#[test]
fn only_mediump_operations_are_narrowed() {
    let text = "#version 100
        uniform mediump float m; uniform highp float h;
        void main() { gl_FragColor = vec4(m * 3.0 + h); }";
    let sizes = |narrow| {
        let code = translate(Stage::Fragment, text, narrow).to_string();
        ["16 = fmul", "32 = fmul", "32 = fadd"].map(|operation| code.contains(operation))
    };
    assert_eq!(sizes(true), [true, false, true]);
    assert_eq!(sizes(false), [false, true, true]);
}
