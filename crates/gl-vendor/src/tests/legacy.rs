//! Display lists, the fixed function and the attribute stacks.

use super::*;

fn in_list(name: u32, mode: u32, calls: impl FnOnce()) {
    call!(glNewList(name, mode));
    calls();
    call!(glEndList());
}

#[test]
fn a_list_keeps_copies_of_its_arguments_and_runs_only_when_called() {
    start();
    let (mut color, mut corners) = ([255u8, 51, 0], [-1f32, -1.0, 3.0, -1.0, -1.0, 3.0]);
    in_list(7, COMPILE, || {
        call!(glColor3ubv(color.as_ptr()));
        call!(glEnableClientState(VERTEX_ARRAY));
        call!(glVertexPointer(2, FLOAT, 0, corners.as_ptr()));
        call!(glDrawArrays(TRIANGLES, 0, 3));
        assert_eq!(integer(LIST_INDEX), 7);
    });
    color.fill(0);
    corners.fill(0.0);
    assert_eq!(pixel(), [0; 4]);
    call!(glCallList(7));
    assert_eq!(pixel(), [255, 51, 0, 255]);
}

#[test]
fn a_list_keeps_a_picture_as_it_was_unpacked() {
    start();
    call!(glPixelStorei(UNPACK_SKIP_PIXELS, 1));
    let pixels = [0u8, 0, 0, 0, 1, 2, 3, 4];
    in_list(1, COMPILE, || {
        call!(glDrawPixels(1, 1, RGBA, UNSIGNED_BYTE, pixels.as_ptr()))
    });
    call!(glPixelStorei(UNPACK_SKIP_PIXELS, 9));
    call!(glCallList(1));
    assert_eq!((pixel(), integer(UNPACK_SKIP_PIXELS)), ([1, 2, 3, 4], 9));
}

#[test]
fn an_error_in_a_list_comes_when_it_runs_and_stops_nothing() {
    start();
    in_list(1, COMPILE, || {
        call!(glEnable(FLOAT));
        call!(glLineWidth(3f32));
    });
    assert_eq!(error(), NO_ERROR);
    call!(glCallList(1));
    assert_eq!((error(), integer(LINE_WIDTH)), (INVALID_ENUM, 3));
    assert!(next_message().starts_with("glEnable"));
}

#[test]
fn a_list_that_calls_itself_stops_at_the_nesting_limit() {
    start();
    in_list(1, COMPILE_AND_EXECUTE, || {
        call!(glTranslatef(1f32, 0f32, 0f32));
        call!(glCallList(1));
    });
    call!(glCallList(1));
    let mut matrix = [0; 16];
    call!(glGetIntegerv(MODELVIEW_MATRIX, matrix.as_mut_ptr()));
    assert_eq!(matrix[12], 1 + integer(MAX_LIST_NESTING));
}

#[test]
fn names_of_lists_come_in_runs() {
    start();
    let generate = |range: i32| call!(glGenLists(range) -> u32);
    assert_eq!([generate(3), generate(2)], [1, 4]);
    call!(glDeleteLists(2, 2));
    assert_eq!([generate(3), generate(2), generate(0)], [6, 2, 0]);
    assert_eq!((generate(i32::MAX), error()), (0, OUT_OF_MEMORY));
    call!(glDeleteLists(3, i32::MAX));
    assert_eq!([2, 3].map(|name| call!(glIsList(name) -> u8)), [1, 0]);
}

#[test]
fn a_light_fog_and_the_raster_position_follow_their_equations() {
    start();
    call!(glEnable(LIGHTING));
    call!(glEnable(LIGHT0));
    call!(glMaterialfv(FRONT, DIFFUSE, [1f32, 0.5, 0.0, 1.0].as_ptr()));
    call!(glNormal3f(0.8f32, 0f32, 0.6f32));
    // The ambient light gives 0.2 * 0.2, and the light 0.6 times the diffuse colour.
    let lit = [163, 87, 10, 255];
    assert_eq!(fill(), lit);
    call!(glClear(COLOR_BUFFER_BIT));
    call!(glRasterPos2i(-1, -1));
    call!(glBitmap(1, 1, 0f32, 0f32, 0f32, 0f32, [0x80u8].as_ptr()));
    assert_eq!(pixel(), lit);
    call!(glEnable(FOG));
    call!(glFogi(FOG_MODE, LINEAR));
    call!(glTranslatef(0f32, 0f32, -0.75f32));
    assert_eq!(fill(), [41, 22, 3, 255]);
}

#[test]
fn a_bad_parameter_is_refused() {
    start();
    call!(glLightf(LIGHT0, SPOT_CUTOFF, 91f32));
    assert_eq!(error(), INVALID_VALUE);
    call!(glLightf(LIGHT0, DIFFUSE, 1f32));
    assert_eq!(error(), INVALID_ENUM);
    call!(glTexGeni(Q, TEXTURE_GEN_MODE, SPHERE_MAP));
    assert_eq!(error(), INVALID_ENUM);
}

#[test]
fn a_pop_restores_only_the_groups_that_were_pushed() {
    start();
    call!(glPushAttrib(LIGHTING_BIT | LINE_BIT));
    call!(glEnable(LIGHTING));
    call!(glEnable(FOG));
    call!(glLineWidth(5f32));
    call!(glPointSize(5f32));
    call!(glLightModeli(LIGHT_MODEL_TWO_SIDE, 1));
    call!(glPopAttrib());
    let names = [LIGHTING, FOG, LINE_WIDTH, POINT_SIZE, LIGHT_MODEL_TWO_SIDE];
    assert_eq!(names.map(integer), [0, 1, 1, 5, 0]);
    call!(glPopAttrib());
    assert_eq!(error(), STACK_UNDERFLOW);
}
