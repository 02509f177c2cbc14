use gl_stack::{Draw, UniformShape, Values};

use super::*;

const UNIFORMS: &str = "uniform vec2 pair[3]; uniform mat2x3 matrix; uniform bool flag;
    uniform sampler2D picture;
    layout(std140, binding = 2) uniform Block { float first; vec3 second[2]; };
    void main() {
        gl_FragColor = texture(picture, pair[int(first)]) + vec4(matrix * second[1].xy, flag);
    }";

fn shape(columns: u8, rows: u8, transpose: bool) -> UniformShape {
    UniformShape {
        columns,
        rows,
        transpose,
    }
}

fn location(c: &Context, program: u32, name: &str) -> i32 {
    let found = c.resource_location(program, UNIFORM, name).unwrap();
    found.map_or(-1, |location| location as i32)
}

#[test]
fn uniforms_are_set_by_element_and_read_back() -> Result {
    let c = &mut context(Api::Compatibility);
    let program = program(c, &[(FRAGMENT_SHADER, UNIFORMS)])?;
    let [second, last, matrix, flag, absent] =
        ["pair[1]", "pair[2]", "matrix", "flag", "pair[3]"].map(|name| location(c, program, name));
    let six = Values::Floats(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    c.set_uniform(None, matrix, shape(2, 3, true), six)?;
    c.set_uniform(None, flag, shape(1, 1, false), Values::Floats(&[0.5]))?;
    // What lies past the array's end is dropped, and the location -1 is ignored.
    c.set_uniform(None, second, shape(1, 2, false), six)?;
    c.set_uniform(None, absent, shape(1, 2, false), six)?;
    assert_eq!(absent, -1);
    assert_eq!(c.uniform(program, last)?.numbers(), [3.0, 4.0]);
    assert_eq!(
        c.uniform(program, matrix)?.numbers(),
        [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]
    );
    assert_eq!(c.uniform(program, flag)?.numbers(), [1.0]);
    Ok(())
}

#[test]
fn a_uniform_of_another_type_keeps_its_value() -> Result {
    let c = &mut context(Api::Compatibility);
    let program = program(c, &[(FRAGMENT_SHADER, UNIFORMS)])?;
    let cases = [
        (INVALID_OPERATION, "pair", 2, Values::Ints(&[1, 1])),
        (INVALID_OPERATION, "pair", 3, Values::Floats(&[1.0; 3])),
        (INVALID_OPERATION, "flag", 1, Values::Ints(&[1, 1])),
        (INVALID_OPERATION, "picture", 1, Values::Floats(&[1.0])),
        (INVALID_VALUE, "picture", 1, Values::Ints(&[9999])),
    ];
    for (code, name, rows, values) in cases {
        let at = location(c, program, name);
        refused(c, code, |c| {
            c.set_uniform(None, at, shape(1, rows, false), values)
        });
        assert_eq!(c.uniform(program, at)?.numbers()[0], 0.0);
    }
    Ok(())
}

#[test]
fn introspection_gives_names_types_and_layouts() -> Result {
    let c = &mut context(Api::Compatibility);
    let program = program(c, &[(FRAGMENT_SHADER, UNIFORMS)])?;
    let index = c.resource_index(program, UNIFORM, "second")?.unwrap();
    let second = c.resource(program, UNIFORM, index)?;
    let properties = [TYPE, ARRAY_SIZE, OFFSET, ARRAY_STRIDE, LOCATION]
        .map(|name| second.property(name).unwrap()[0]);
    assert_eq!(
        (&*second.name, properties),
        ("second[0]", [FLOAT_VEC3 as i32, 2, 16, 16, -1])
    );
    let block = |c: &Context, name| c.resource(program, UNIFORM_BLOCK, 0)?.property(name);
    assert_eq!(
        (block(c, BUFFER_DATA_SIZE)?, block(c, BUFFER_BINDING)?),
        (vec![48], vec![2])
    );
    c.set_block_binding(program, UNIFORM_BLOCK, 0, 5)?;
    assert_eq!(block(c, BUFFER_BINDING)?, [5]);
    refused(c, INVALID_VALUE, |c| c.resource(program, UNIFORM, 6));
    Ok(())
}

#[test]
fn a_failed_link_has_a_log_and_leaves_the_old_code_in_use() -> Result {
    let c = &mut context(Api::Compatibility);
    let program = program(
        c,
        &[(FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(0.2); }")],
    )?;
    let shader = c.attached_shaders(program)?[0];
    c.set_shader_source(shader, "void main() {\n  missing = 1;\n}".into())?;
    c.compile_shader(shader)?;
    let log = c.shader_log(shader)?;
    assert!(log.contains("`missing`") && log.contains(":2:3"), "{log}");
    c.link_program(program)?;
    assert_eq!(c.program_parameter(program, LINK_STATUS)?.numbers(), [0.0]);
    refused(c, INVALID_OPERATION, |c| c.use_program(program));
    cover(c, [1.0; 4], 0.0)?;
    assert_eq!(pixel(c, 0, 0)?, [51; 4]);
    Ok(())
}

#[test]
fn shaders_and_programs_outlive_their_deletion_while_in_use() -> Result {
    let c = &mut context(Api::Core);
    let program = program(c, &[(VERTEX_SHADER, "void main() {}")])?;
    let shader = c.attached_shaders(program)?[0];
    refused(c, INVALID_OPERATION, |c| c.use_program(shader));
    refused(c, INVALID_VALUE, |c| c.use_program(99));
    refused(c, INVALID_OPERATION, |c| c.attach_shader(program, shader));
    refused(c, INVALID_ENUM, |c| c.create_shader(PROGRAM));
    c.delete_shader(shader)?;
    c.delete_program(program)?;
    assert!(c.is_shader(shader) && c.is_program(program));
    c.use_program(0)?;
    assert!(!c.is_shader(shader) && !c.is_program(program));
    Ok(())
}

#[test]
fn feedback_records_the_parts_of_a_struct_but_not_the_whole() -> Result {
    let c = &mut context(Api::Core);
    let shader = "struct Part { float a; vec2 b[2]; }; out Part part;
        void main() { part = Part(1.0, vec2[](vec2(2, 3), vec2(4, 5))); }";
    let program = unlinked(c, &[(VERTEX_SHADER, shader)])?;
    for wrong in ["part", "part.c", "part.b[2]"] {
        c.transform_feedback_varyings(program, vec![wrong.into()], INTERLEAVED_ATTRIBS)?;
        c.link_program(program)?;
        assert!(c.program_log(program)?.contains(wrong));
    }
    c.transform_feedback_varyings(
        program,
        vec!["part.b[1]".into(), "part.a".into()],
        INTERLEAVED_ATTRIBS,
    )?;
    link_and_use(c, program)?;
    refused(c, INVALID_OPERATION, |c| c.begin_transform_feedback(POINTS));
    let record = buffer(c, TRANSFORM_FEEDBACK_BUFFER, &[0f32; 3]);
    c.bind_buffer_range(TRANSFORM_FEEDBACK_BUFFER, 0, record, None)?;
    c.begin_transform_feedback(POINTS)?;
    c.draw(&Draw::arrays(POINTS, 0, 1))?;
    refused(c, INVALID_OPERATION, |c| c.use_program(0));
    c.end_transform_feedback()?;
    assert_eq!(contents::<f32>(c, Object::Named(record))?, [4.0, 5.0, 1.0]);
    assert_eq!(c.recorded_vertices(0, 0)?, 1);
    Ok(())
}
