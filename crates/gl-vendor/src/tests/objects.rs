//! What objects keep, and what they refuse, in their less usual states.

use super::*;

fn define_face(face: u32, side: i32, color: [u8; 4]) {
    let texels = [color; 4];
    call!(glTexImage2D(
        TEXTURE_CUBE_MAP_POSITIVE_X + face,
        0,
        RGBA8,
        side,
        side,
        0,
        RGBA,
        UNSIGNED_BYTE,
        texels.as_ptr()
    ));
}

#[test]
fn a_face_of_another_size_leaves_the_other_faces() {
    start();
    let cube = new_texture(TEXTURE_CUBE_MAP);
    (0..6).for_each(|face| define_face(face, 1, [face as u8; 4]));
    define_face(2, 2, [9; 4]);
    let widths = [0, 2, 5].map(|face| {
        let mut width = 0;
        call!(glGetTexLevelParameteriv(
            TEXTURE_CUBE_MAP_POSITIVE_X + face,
            0,
            TEXTURE_WIDTH,
            &raw mut width
        ));
        width
    });
    assert_eq!(widths, [1, 2, 1]);
    call!(glTexSubImage2D(
        TEXTURE_CUBE_MAP_NEGATIVE_Z,
        0,
        0,
        0,
        1,
        1,
        RGBA,
        UNSIGNED_BYTE,
        [8u8; 4].as_ptr()
    ));
    define_face(2, 1, [7; 4]);
    let mut reds = [0u8; 6];
    call!(glPixelStorei(PACK_ALIGNMENT, 1));
    call!(glGetTextureImage(
        cube,
        0,
        RED,
        UNSIGNED_BYTE,
        6,
        reds.as_mut_ptr()
    ));
    assert_eq!((error(), reds), (NO_ERROR, [0, 1, 7, 3, 4, 8]));
}

#[test]
fn a_mapping_forbids_only_its_own_bytes() {
    start();
    call!(glBindBuffer(ARRAY_BUFFER, 1));
    call!(glBufferData(ARRAY_BUFFER, 16isize, 0usize, STATIC_DRAW));
    call!(glMapBufferRange(ARRAY_BUFFER, 4isize, 4isize, MAP_WRITE_BIT) -> usize);
    let ones = [1u8; 4];
    for (offset, code) in [
        (0isize, NO_ERROR),
        (2, INVALID_OPERATION),
        (7, INVALID_OPERATION),
        (8, NO_ERROR),
    ] {
        call!(glBufferSubData(ARRAY_BUFFER, offset, 4isize, ones.as_ptr()));
        assert_eq!(error(), code, "a write at {offset}");
        call!(glClearBufferSubData(
            ARRAY_BUFFER,
            R8,
            offset,
            4isize,
            RED,
            UNSIGNED_BYTE,
            ones.as_ptr()
        ));
        assert_eq!(error(), code, "a clear at {offset}");
        call!(glInvalidateBufferSubData(1, offset, 4isize));
        assert_eq!(error(), code, "an invalidation at {offset}");
    }
}

/// Binds a framebuffer of one pixel, with a draw buffer of each format.
fn draw_to(samples: i32, formats: &[u32]) {
    call!(glBindFramebuffer(FRAMEBUFFER, 1));
    let points: Vec<u32> = (COLOR_ATTACHMENT0..).take(formats.len()).collect();
    for (&point, &format) in points.iter().zip(formats) {
        call!(glBindRenderbuffer(RENDERBUFFER, point));
        call!(glRenderbufferStorageMultisample(
            RENDERBUFFER,
            samples,
            format,
            1,
            1
        ));
        call!(glFramebufferRenderbuffer(
            FRAMEBUFFER,
            point,
            RENDERBUFFER,
            point
        ));
    }
    call!(glDrawBuffers(points.len() as i32, points.as_ptr()));
    assert_eq!(error(), NO_ERROR, "{}", next_message());
}

#[test]
fn a_second_source_needs_a_single_draw_buffer() {
    start();
    call!(glEnable(BLEND));
    call!(glBlendFunc(ONE, SRC1_ALPHA));
    for (count, code) in [(1, NO_ERROR), (2, INVALID_OPERATION)] {
        draw_to(0, &[RGBA8; 2][..count]);
        call!(glRectf(-1f32, -1f32, 1f32, 1f32));
        assert_eq!(error(), code);
    }
}

#[test]
fn alpha_stays_if_the_first_draw_buffer_holds_integers() {
    start();
    call!(glEnable(SAMPLE_ALPHA_TO_ONE));
    call!(glColor4f(0f32, 0f32, 0f32, 0.2f32));
    for (first, alpha) in [(RGBA8, 255), (RGBA8UI, 51)] {
        draw_to(4, &[first, RGBA8]);
        call!(glRectf(-1f32, -1f32, 1f32, 1f32));
        call!(glReadBuffer(COLOR_ATTACHMENT1));
        call!(glBindFramebuffer(DRAW_FRAMEBUFFER, 0));
        call!(glBlitFramebuffer(
            0,
            0,
            1,
            1,
            0,
            0,
            1,
            1,
            COLOR_BUFFER_BIT,
            NEAREST
        ));
        call!(glBindFramebuffer(FRAMEBUFFER, 0));
        assert_eq!(pixel()[3], alpha);
    }
}

#[test]
fn an_attachment_of_alpha_alone_has_a_type() {
    start();
    draw_to(0, &[ALPHA8]);
    let mut ty = 0;
    call!(glGetFramebufferAttachmentParameteriv(
        FRAMEBUFFER,
        COLOR_ATTACHMENT0,
        FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE,
        &raw mut ty
    ));
    assert_eq!(ty as u32, UNSIGNED_NORMALIZED);
}

#[test]
fn built_in_uniforms_show_the_fade_size_and_an_endless_fog_scale() {
    start();
    call!(glPointParameterf(POINT_FADE_THRESHOLD_SIZE, 0.2f32));
    call!(glFogf(FOG_END, 0f32));
    let body = "gl_FragColor = vec4(gl_Point.fadeThresholdSize, gl_Fog.scale * 1e-9, 0, 0);";
    assert_eq!(shade(body), [51, 255, 0, 0]);
}

#[test]
fn a_display_list_has_its_label_until_it_is_deleted() {
    start();
    let define = || {
        call!(glNewList(5, COMPILE));
        call!(glEndList());
    };
    let label_length = || {
        let mut length = -1;
        call!(glGetObjectLabel(
            DISPLAY_LIST,
            5,
            0,
            &raw mut length,
            0usize
        ));
        length
    };
    define();
    call!(glObjectLabel(DISPLAY_LIST, 5, -1, c"gear".as_ptr()));
    assert_eq!(label_length(), 4);
    call!(glDeleteLists(5, 1));
    define();
    assert_eq!(label_length(), 0);
}

#[test]
fn floats_without_red_are_read_unclamped() {
    start();
    for (format, read) in [
        (LUMINANCE32F_ARB, LUMINANCE),
        (INTENSITY32F_ARB, RED),
        (ALPHA32F_ARB, ALPHA),
    ] {
        draw_to(0, &[format]);
        call!(glClearBufferfv(COLOR, 0, [-2f32; 4].as_ptr()));
        let mut value = 0f32;
        call!(glReadPixels(0, 0, 1, 1, read, FLOAT, &raw mut value));
        assert_eq!((error(), value), (NO_ERROR, -2.0), "{}", name_of(format));
    }
}
