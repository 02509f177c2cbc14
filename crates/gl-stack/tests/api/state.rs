use gl_stack::Matrix;

use super::*;

#[test]
fn the_initial_state_is_the_specifications() {
    let c = &context(Api::Core);
    let expected: [(u32, &[f64]); 8] = [
        (VIEWPORT, &[0.0, 0.0, 4.0, 4.0]),
        (DEPTH_RANGE, &[0.0, 1.0]),
        (DEPTH_FUNC, &[LESS.into()]),
        (COLOR_WRITEMASK, &[1.0; 4]),
        (UNPACK_ALIGNMENT, &[4.0]),
        (FRONT_FACE, &[CCW.into()]),
        (BLEND, &[0.0]),
        (STENCIL_BITS, &[8.0]),
    ];
    for (name, values) in expected {
        assert_eq!(numbers(c, name), values, "{}", name_of(name));
    }
}

#[test]
fn a_call_with_one_bad_argument_sets_none_of_the_others() {
    let c = &mut context(Api::Core);
    refused(c, INVALID_VALUE, |c| c.viewport([1, 1, 2, -1]));
    refused(c, INVALID_VALUE, |c| c.scissor([1, 1, -2, 1]));
    refused(c, INVALID_ENUM, |c| {
        c.blend_func(None, [ZERO; 2], [ONE, FLOAT])
    });
    refused(c, INVALID_VALUE, |c| {
        c.blend_func(Some(8), [ZERO; 2], [ONE; 2])
    });
    refused(c, INVALID_ENUM, |c| c.blend_equation(None, [MIN, FLOAT]));
    refused(c, INVALID_ENUM, |c| {
        c.stencil_op(FRONT, [ZERO, ZERO, FLOAT])
    });
    refused(c, INVALID_ENUM, |c| c.stencil_func(LEFT, NEVER, 1, 1));
    refused(c, INVALID_ENUM, |c| c.clip_control(UPPER_LEFT, FLOAT));
    refused(c, INVALID_VALUE, |c| c.line_width(0.0));
    refused(c, INVALID_VALUE, |c| c.pixel_store(PACK_ALIGNMENT, 3));
    refused(c, INVALID_VALUE, |c| c.clear(COLOR_BUFFER_BIT | 1));
    refused(c, INVALID_ENUM, |c| c.active_texture(TEXTURE0 - 1));
    refused(c, INVALID_ENUM, |c| c.get(FLOAT));
}

#[test]
fn a_core_context_has_no_legacy() {
    let c = &mut context(Api::Core);
    refused(c, INVALID_ENUM, |c| c.enable(LIGHTING, None, true));
    refused(c, INVALID_OPERATION, |c| c.push_matrix());
    refused(c, INVALID_OPERATION, |c| c.begin(POINTS));
    refused(c, INVALID_ENUM, |c| c.string(EXTENSIONS));
}

#[test]
fn matrices_stack_and_multiply_from_the_right() -> Result {
    let c = &mut context(Api::Compatibility);
    refused(c, STACK_UNDERFLOW, |c| c.pop_matrix());
    c.multiply_matrix(Matrix::scaling([2.0; 3]))?;
    c.push_matrix()?;
    c.multiply_matrix(Matrix::translation([1.0, 2.0, 3.0]))?;
    assert_eq!(numbers(c, MODELVIEW_MATRIX)[12..], [2.0, 4.0, 6.0, 1.0]);
    c.pop_matrix()?;
    assert_eq!(numbers(c, MODELVIEW_MATRIX)[12..], [0.0, 0.0, 0.0, 1.0]);
    Ok(())
}

#[test]
fn a_value_set_after_the_first_vertex_leaves_that_vertex_alone() -> Result {
    use gl_stack::VertexArraySlot::{Color, Position};
    let c = &mut context(Api::Compatibility);
    refused(c, INVALID_OPERATION, |c| c.end());
    c.begin(POINTS)?;
    c.set_current_attribute(Position, [-0.75, -0.75, 0.0, 1.0])?;
    c.set_current_attribute(Color, [0.0, 1.0, 0.0, 1.0])?;
    c.set_current_attribute(Position, [0.75, 0.75, 0.0, 1.0])?;
    c.end()?;
    assert_eq!(
        [pixel(c, 0, 0)?, pixel(c, 3, 3)?],
        [[255; 4], [0, 255, 0, 255]]
    );
    Ok(())
}

#[test]
fn clip_control_moves_the_near_plane_to_zero() -> Result {
    let c = &mut context(Api::Compatibility);
    c.clip_control(LOWER_LEFT, ZERO_TO_ONE)?;
    c.enable(DEPTH_TEST, None, true)?;
    c.depth_func(ALWAYS)?;
    cover(c, [1.0; 4], 0.25)?;
    cover(c, [0.0; 4], -0.25)?;
    let mut depth = vec![0u8];
    c.read_pixels([0, 0, 1, 1], (DEPTH_COMPONENT, UNSIGNED_BYTE), &mut depth)?;
    assert_eq!((pixel(c, 0, 0)?, depth[0]), ([255; 4], 64));
    Ok(())
}

#[test]
fn a_query_counts_samples_and_decides_what_is_rendered() -> Result {
    let c = &mut context(Api::Compatibility);
    let [seen, unseen] = [(); 2].map(|()| c.generate(Kind::Query));
    for (query, z) in [(seen, 0.0), (unseen, 2.0)] {
        c.begin_query(SAMPLES_PASSED, query)?;
        refused(c, INVALID_OPERATION, |c| {
            c.begin_query(ANY_SAMPLES_PASSED, 9)
        });
        refused(c, INVALID_OPERATION, |c| {
            c.query_parameter(query, QUERY_RESULT)
        });
        cover(c, [0.0; 4], z)?;
        c.end_query(SAMPLES_PASSED)?;
    }
    assert_eq!(c.query_parameter(seen, QUERY_RESULT)?, 16);
    for (query, color) in [(seen, [1.0; 4]), (unseen, [0.5; 4])] {
        c.begin_conditional_render(query, QUERY_WAIT)?;
        cover(c, color, 0.0)?;
        c.end_conditional_render()?;
    }
    assert_eq!(pixel(c, 1, 1)?, [255; 4]);
    Ok(())
}
