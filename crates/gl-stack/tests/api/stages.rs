use gl_stack::Draw;

use super::*;

const ORIGIN: (u32, &str) = (
    VERTEX_SHADER,
    "void main() { gl_Position = vec4(0, 0, 0, 1); }",
);
const GREEN: (u32, &str) = (
    FRAGMENT_SHADER,
    "out vec4 c; void main() { c = vec4(0, 1, 0, 1); }",
);
const COVER: (u32, &str) = (
    GEOMETRY_SHADER,
    "layout(points) in; layout(triangle_strip, max_vertices = 4) out;
    void main() {
        for (int i = 0; i < 4; i++) {
            gl_Position = vec4(i % 2 * 2 - 1, i / 2 * 2 - 1, 0, 1);
            EmitVertex();
        }
    }",
);

#[test]
fn a_draw_must_give_the_primitives_that_its_program_takes() -> Result {
    let c = &mut context(Api::Core);
    let program = program(c, &[ORIGIN, COVER, GREEN])?;
    assert_eq!(
        c.program_parameter(program, GEOMETRY_VERTICES_OUT)?
            .numbers()
            .to_vec(),
        [4.0]
    );
    for mode in [LINES, PATCHES] {
        refused(c, INVALID_OPERATION, |c| c.draw(&Draw::arrays(mode, 0, 6)));
    }
    let query = c.create_query(PRIMITIVES_GENERATED)?;
    c.begin_query(PRIMITIVES_GENERATED, query)?;
    c.draw(&Draw::arrays(POINTS, 0, 100))?;
    c.end_query(PRIMITIVES_GENERATED)?;
    assert_eq!(c.query_parameter(query, QUERY_RESULT)?, 200);
    assert_eq!(pixel(c, 3, 3)?, [0, 255, 0, 255]);
    assert_eq!(
        numbers(c, LAYER_PROVOKING_VERTEX),
        [f64::from(LAST_VERTEX_CONVENTION)]
    );
    Ok(())
}

#[test]
fn a_binary_restores_its_program_unless_it_is_damaged() -> Result {
    let c = &mut context(Api::Core);
    let original = program(c, &[ORIGIN, COVER, GREEN])?;
    let ((format, mut bytes), copy) = (c.program_binary(original)?, c.create_program());
    c.set_program_binary(copy, format, &bytes)?;
    c.use_program(copy)?;
    c.draw(&Draw::arrays(POINTS, 0, 1))?;
    assert_eq!(pixel(c, 0, 0)?, [0, 255, 0, 255]);
    *bytes.last_mut().unwrap() ^= 1;
    c.set_program_binary(copy, format, &bytes)?;
    assert!(c.program_log(copy)?.contains("damaged"));
    Ok(())
}

#[test]
fn a_pipeline_cannot_split_a_program() -> Result {
    let c = &mut context(Api::Core);
    let pipeline = c.generate(Kind::Pipeline);
    c.bind_program_pipeline(pipeline)?;
    for shaders in [&[ORIGIN, GREEN][..], &[COVER]] {
        let program = unlinked(c, shaders)?;
        c.set_program_parameter(program, PROGRAM_SEPARABLE, 1)?;
        c.link_program(program)?;
        let stages = if shaders == [COVER] {
            GEOMETRY_SHADER_BIT
        } else {
            ALL_SHADER_BITS
        };
        c.use_program_stages(pipeline, stages, program)?;
    }
    refused(c, INVALID_OPERATION, |c| {
        c.draw(&Draw::arrays(POINTS, 0, 1))
    });
    c.validate_pipeline(pipeline)?;
    assert_ne!(c.pipeline_log(pipeline)?, "");
    Ok(())
}

#[test]
fn a_full_feedback_buffer_takes_whole_primitives_and_reports_overflow() -> Result {
    let c = &mut context(Api::Core);
    let program = unlinked(c, &[ORIGIN, COVER, GREEN])?;
    c.transform_feedback_varyings(program, vec!["gl_Position".to_owned()], INTERLEAVED_ATTRIBS)?;
    link_and_use(c, program)?;
    let name = buffer(c, TRANSFORM_FEEDBACK_BUFFER, &[[7f32; 4]; 5]);
    c.feedback_buffer(0, 0, name, None)?;
    let query = c.create_query(TRANSFORM_FEEDBACK_OVERFLOW)?;
    c.begin_query(TRANSFORM_FEEDBACK_OVERFLOW, query)?;
    c.begin_transform_feedback(TRIANGLES)?;
    c.draw(&Draw::arrays(POINTS, 0, 1))?;
    c.end_transform_feedback()?;
    c.end_query(TRANSFORM_FEEDBACK_OVERFLOW)?;
    assert_eq!(c.query_parameter(query, QUERY_RESULT)?, 1);
    assert_eq!(c.recorded_vertices(0, 0)?, 3);
    let recorded = contents::<[f32; 4]>(c, Object::Named(name))?;
    assert_eq!(recorded[2..4], [[-1.0, 1.0, 0.0, 1.0], [7.0; 4]]);
    Ok(())
}
