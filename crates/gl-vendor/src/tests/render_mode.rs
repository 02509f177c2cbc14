//! Selection and feedback.

use super::*;

/// `GL_2D`.
const TWO_D: u32 = 0x600;

fn point([x, y, z]: [f32; 3]) {
    call!(glBegin(POINTS));
    call!(glVertex3f(x, y, z));
    call!(glEnd());
}

#[test]
fn selection_records_the_names_and_depths_of_what_is_in_view() {
    start();
    let mut hits = [0u32; 8];
    call!(glSelectBuffer(8, hits.as_mut_ptr()));
    call!(glRenderMode(SELECT) -> i32);
    call!(glPushName(4));
    point([2.0, 0.0, 0.0]);
    call!(glPushName(5));
    point([0.0, 0.0, -1.0]);
    point([0.0, 0.0, 1.0]);
    assert_eq!(call!(glRenderMode(RENDER) -> i32), 1);
    assert_eq!(hits[..5], [2, 0, u32::MAX, 4, 5]);
    assert_eq!(pixel(), [0; 4]);
}

#[test]
fn feedback_gives_clipped_window_coordinates_or_says_that_they_do_not_fit() {
    start_with(4, &[]);
    let mut values = [0f32; 7];
    for (room, result) in [(7, 7), (6, -1)] {
        call!(glFeedbackBuffer(room, TWO_D, values.as_mut_ptr()));
        call!(glRenderMode(FEEDBACK) -> i32);
        call!(glPassThrough(9f32));
        call!(glBegin(LINES));
        call!(glVertex2f(0f32, 0f32));
        call!(glVertex2f(2f32, 1f32));
        call!(glEnd());
        assert_eq!(call!(glRenderMode(RENDER) -> i32), result);
        assert_eq!(
            values,
            [
                PASS_THROUGH_TOKEN as f32,
                9.0,
                LINE_RESET_TOKEN as f32,
                2.0,
                2.0,
                4.0,
                3.0
            ]
        );
    }
}

#[test]
fn only_the_calls_of_a_vertex_are_allowed_after_begin() {
    start();
    call!(glBegin(POINTS));
    call!(glLineWidth(3f32));
    call!(glEnd());
    assert_eq!((error(), integer(LINE_WIDTH)), (INVALID_OPERATION, 1));
}
