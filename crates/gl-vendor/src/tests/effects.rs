//! Results that llvmpipe cannot confirm, because GL leaves them open or a pbuffer of Mesa lacks them.

use super::*;

const SIDE: usize = 16;

fn picture() -> [[[u8; 4]; SIDE]; SIDE] {
    let (mut pixels, side) = ([[[0; 4]; SIDE]; SIDE], SIDE as i32);
    call!(glReadPixels(
        0,
        0,
        side,
        side,
        RGBA,
        UNSIGNED_BYTE,
        pixels.as_mut_ptr()
    ));
    assert_eq!(error(), NO_ERROR);
    pixels
}

/// The sum of the alphas that a smooth primitive leaves, whose corners are given in pixels.
fn coverage(mode: u32, corners: &[[f32; 2]]) -> f32 {
    call!(glClear(COLOR_BUFFER_BIT));
    call!(glBegin(mode));
    for corner in corners {
        call!(glVertex2fv(corner.map(|at| at / 8.0 - 1.0).as_ptr()));
    }
    call!(glEnd());
    picture()
        .as_flattened()
        .iter()
        .map(|pixel| f32::from(pixel[3]) / 255.0)
        .sum()
}

#[test]
fn smooth_points_and_lines_cover_their_area() {
    start_with(SIDE as i32, &[]);
    call!(glEnable(POINT_SMOOTH));
    call!(glEnable(LINE_SMOOTH));
    call!(glPointSize(9f32));
    call!(glLineWidth(2.5f32));
    let disc = coverage(POINTS, &[[8.2, 7.7]]);
    assert!(
        (disc - std::f32::consts::PI * 4.5 * 4.5).abs() < 0.6,
        "{disc}"
    );
    assert_eq!((picture()[7][8], picture()[3][4]), ([255; 4], [0; 4]));
    let line = coverage(LINES, &[[3.0, 4.0], [11.0, 10.0]]);
    assert!((line - 25.0).abs() < 1.5, "{line}");
    assert!(
        picture()
            .as_flattened()
            .iter()
            .any(|pixel| (50..200).contains(&pixel[3]))
    );
}

#[test]
fn the_line_stipple_runs_on_along_a_strip_and_starts_again_with_each_line() {
    start_with(SIDE as i32, &[]);
    call!(glEnable(LINE_STIPPLE));
    call!(glLineStipple(2, 0b1001_0110u16));
    for (mode, ends, wanted) in [
        (LINE_STRIP, &[0.0, 5.0, 16.0][..], "..####..##....##"),
        (LINES, &[0.0, 5.0, 5.0, 16.0], "..###..####..##."),
    ] {
        coverage(mode, &ends.iter().map(|&x| [x, 0.5]).collect::<Vec<_>>());
        let row = picture()[0].map(|pixel| if pixel[0] > 0 { '#' } else { '.' });
        assert_eq!(String::from_iter(row), wanted);
    }
}

#[test]
fn anisotropy_keeps_stripes_that_run_along_the_longer_step() {
    start();
    new_texture(TEXTURE_2D);
    let rows: [[u8; 16]; 16] = std::array::from_fn(|row| [255 * (row as u8 & 1); 16]);
    call!(glTexImage2D(
        TEXTURE_2D,
        0,
        R8,
        16,
        16,
        0,
        RED,
        UNSIGNED_BYTE,
        rows.as_ptr()
    ));
    call!(glGenerateMipmap(TEXTURE_2D));
    call!(glTexParameteri(
        TEXTURE_2D,
        TEXTURE_MIN_FILTER,
        LINEAR_MIPMAP_LINEAR
    ));
    let source = c"uniform sampler2D stripes; void main() {
        gl_FragColor = texture2D(stripes, (gl_FragCoord.xy * vec2(8, 1) + vec2(0, 1)) / 16.0); }";
    call!(glUseProgram(
        call!(glCreateShaderProgramv(FRAGMENT_SHADER, 1, [source.as_ptr()].as_ptr()) -> u32)
    ));
    assert!(fill()[0].abs_diff(128) <= 1);
    call!(glTexParameterf(TEXTURE_2D, TEXTURE_MAX_ANISOTROPY, 8f32));
    assert_eq!(fill()[0], 255);
}

#[test]
fn the_accumulation_buffer_averages_pictures() {
    start();
    for (red, operation) in [(1f32, LOAD), (0.2, ACCUM)] {
        call!(glClearColor(red, 0f32, 0f32, 1f32));
        call!(glClear(COLOR_BUFFER_BIT));
        call!(glAccum(operation, 0.5f32));
    }
    call!(glAccum(RETURN, 1f32));
    assert_eq!(pixel(), [153, 0, 0, 255]);
}

#[test]
fn one_unit_of_polygon_offset_always_shows() {
    start_with(SIDE as i32, &[]);
    call!(glBindFramebuffer(FRAMEBUFFER, 1));
    call!(glEnable(DEPTH_TEST));
    call!(glEnable(POLYGON_OFFSET_FILL));
    for (format, rise) in [
        (DEPTH_COMPONENT16, 0f32),
        (DEPTH_COMPONENT24, 0.0),
        (DEPTH_COMPONENT32F, 0.9),
    ] {
        for (format, place) in [(RGBA8, COLOR_ATTACHMENT0), (format, DEPTH_ATTACHMENT)] {
            let texture = new_texture(TEXTURE_2D);
            call!(glTexStorage2D(TEXTURE_2D, 1, format, 16, 16));
            call!(glFramebufferTexture(FRAMEBUFFER, place, texture, 0));
        }
        for (function, units, red) in [(ALWAYS, 1f32, 1f32), (LESS, 0.0, 0.0)] {
            call!(glDepthFunc(function));
            call!(glPolygonOffset(0f32, units));
            call!(glColor3f(red, 1f32, 0f32));
            call!(glBegin(TRIANGLES));
            for corner in [[1f32, -1.0, 0.0], [1.0, 1.0, -rise], [-1.0, 1.0, 0.0]] {
                call!(glVertex3fv(corner.as_ptr()));
            }
            call!(glEnd());
        }
        assert_eq!(picture()[15][15], [0, 255, 0, 255]);
        assert!(
            picture().as_flattened().iter().all(|pixel| pixel[0] == 0),
            "{}",
            name_of(format)
        );
    }
}

#[test]
fn stencil_values_are_drawn_and_copied() {
    start_with(2, &[]);
    call!(glPixelTransferi(INDEX_OFFSET, 1));
    call!(glDrawPixels(
        1,
        1,
        STENCIL_INDEX,
        UNSIGNED_BYTE,
        [7u8].as_ptr()
    ));
    call!(glWindowPos2i(1, 0));
    call!(glCopyPixels(0, 0, 1, 1, STENCIL));
    call!(glPixelTransferi(INDEX_OFFSET, 0));
    let mut values = [0u8; 4];
    call!(glReadPixels(
        0,
        0,
        2,
        1,
        STENCIL_INDEX,
        UNSIGNED_BYTE,
        values.as_mut_ptr()
    ));
    assert_eq!((error(), values), (NO_ERROR, [8, 9, 0, 0]));
}

#[test]
fn colours_for_a_float_buffer_are_clamped_on_request() {
    start();
    let texture = new_texture(TEXTURE_2D);
    call!(glTexStorage2D(TEXTURE_2D, 1, RGBA32F, 1, 1));
    call!(glBindFramebuffer(FRAMEBUFFER, 1));
    call!(glFramebufferTexture(
        FRAMEBUFFER,
        COLOR_ATTACHMENT0,
        texture,
        0
    ));
    for (fragments, reads, wanted) in [
        (FIXED_ONLY, FIXED_ONLY, [2f32, -1.0]),
        (TRUE, FALSE, [1.0, 0.0]),
        (FALSE, TRUE, [1.0, 0.0]),
    ] {
        call!(glClampColor(CLAMP_FRAGMENT_COLOR, fragments));
        call!(glClampColor(CLAMP_READ_COLOR, reads));
        shade("gl_FragColor = vec4(2, -1, 0, 1);");
        let mut found = [9f32; 2];
        call!(glReadPixels(0, 0, 1, 1, RG, FLOAT, found.as_mut_ptr()));
        assert_eq!(found, wanted);
    }
}

#[test]
fn an_advanced_equation_needs_the_shaders_consent() {
    start();
    call!(glBlendEquationSeparate(MULTIPLY, MULTIPLY));
    assert_eq!(error(), INVALID_ENUM);
    next_message();
    call!(glEnable(BLEND));
    call!(glBlendEquation(SCREEN));
    call!(glRectf(-1f32, -1f32, 1f32, 1f32));
    assert_eq!(error(), INVALID_OPERATION);
    assert!(next_message().contains("blend_support_screen"));
}
