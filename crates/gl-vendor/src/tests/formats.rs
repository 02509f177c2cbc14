//! Compressed textures, and depth and stencil in images of their own.

use super::*;

fn texels() -> [[u8; 4]; 16] {
    let mut texels = [[0; 4]; 16];
    call!(glGetTexImage(
        TEXTURE_2D,
        0,
        RGBA,
        UNSIGNED_BYTE,
        texels.as_mut_ptr()
    ));
    assert_eq!(error(), NO_ERROR, "{}", next_message());
    texels
}

#[test]
fn a_ramp_survives_each_encoder() {
    start();
    new_texture(TEXTURE_2D);
    let ramp: [[u8; 4]; 16] =
        std::array::from_fn(|at| [40 + 4 * at as u8, 200 - 4 * at as u8, 0, 255]);
    for format in [
        COMPRESSED_RGB_S3TC_DXT1_EXT,
        COMPRESSED_RGBA_S3TC_DXT3_EXT,
        COMPRESSED_RGBA_S3TC_DXT5_EXT,
        COMPRESSED_RG_RGTC2,
        COMPRESSED_RGBA_BPTC_UNORM,
        COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT,
    ] {
        call!(glTexImage2D(
            TEXTURE_2D,
            0,
            format,
            4,
            4,
            0,
            RGBA,
            UNSIGNED_BYTE,
            ramp.as_ptr()
        ));
        let (mut block, mut size) = ([0u8; 16], 0);
        call!(glGetTexLevelParameteriv(
            TEXTURE_2D,
            0,
            TEXTURE_COMPRESSED_IMAGE_SIZE,
            &raw mut size
        ));
        call!(glGetCompressedTexImage(TEXTURE_2D, 0, block.as_mut_ptr()));
        call!(glCompressedTexImage2D(
            TEXTURE_2D,
            0,
            format,
            4,
            4,
            0,
            size,
            block.as_ptr()
        ));
        let worst = texels()
            .as_flattened()
            .iter()
            .zip(ramp.as_flattened())
            .map(|(a, b)| a.abs_diff(*b))
            .max();
        assert!(worst < Some(14), "{}: {worst:?}", name_of(format));
    }
}

#[test]
fn words_copied_into_a_compressed_texture_are_its_blocks() {
    start();
    let words = new_texture(TEXTURE_2D);
    call!(glTexStorage2D(TEXTURE_2D, 1, RG32UI, 1, 1));
    // The ends are red and blue, and only the second texel takes the second end.
    call!(glTexSubImage2D(
        TEXTURE_2D,
        0,
        0,
        0,
        1,
        1,
        RG_INTEGER,
        UNSIGNED_INT,
        [0x001f_f800u32, 4].as_ptr()
    ));
    let blocks = new_texture(TEXTURE_2D);
    call!(glTexStorage2D(
        TEXTURE_2D,
        1,
        COMPRESSED_RGB_S3TC_DXT1_EXT,
        4,
        4
    ));
    call!(glCopyImageSubData(
        words, TEXTURE_2D, 0, 0, 0, 0, blocks, TEXTURE_2D, 0, 0, 0, 0, 1, 1, 1
    ));
    assert_eq!(texels()[..2], [[255, 0, 0, 255], [0, 0, 255, 255]]);
}

#[test]
fn float_depths_are_clamped_on_the_way_in() {
    start();
    new_texture(TEXTURE_2D);
    let mut depths = [-1f32, 0.25, 7.0];
    call!(glTexImage2D(
        TEXTURE_2D,
        0,
        DEPTH_COMPONENT32F,
        3,
        1,
        0,
        DEPTH_COMPONENT,
        FLOAT,
        depths.as_ptr()
    ));
    call!(glGetTexImage(
        TEXTURE_2D,
        0,
        DEPTH_COMPONENT,
        FLOAT,
        depths.as_mut_ptr()
    ));
    assert_eq!(depths, [0.0, 0.25, 1.0]);
}

#[test]
fn separate_depth_and_stencil_images_are_both_tested_and_written() {
    start();
    call!(glBindFramebuffer(FRAMEBUFFER, 1));
    for (format, place) in [
        (RGBA8, COLOR_ATTACHMENT0),
        (DEPTH_COMPONENT16, DEPTH_ATTACHMENT),
        (STENCIL_INDEX8, STENCIL_ATTACHMENT),
    ] {
        let texture = new_texture(TEXTURE_2D);
        call!(glTexStorage2D(TEXTURE_2D, 1, format, 1, 1));
        call!(glFramebufferTexture(FRAMEBUFFER, place, texture, 0));
    }
    call!(glClear(DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT));
    call!(glEnable(DEPTH_TEST));
    call!(glEnable(STENCIL_TEST));
    call!(glStencilOp(KEEP, INVERT, INCR));
    assert_eq!(shade("gl_FragColor = vec4(1);"), [255; 4]);
    assert_eq!(shade("gl_FragColor = vec4(0);"), [255; 4]);
    let mut stencil = [0u8; 4];
    call!(glReadPixels(
        0,
        0,
        1,
        1,
        STENCIL_INDEX,
        UNSIGNED_BYTE,
        stencil.as_mut_ptr()
    ));
    assert_eq!(stencil[0], !1);
}

#[test]
fn copies_count_the_layers_of_a_1d_array_along_z() {
    start();
    let rows: [[u8; 4]; 16] = std::array::from_fn(|at| [at as u8, 0, 0, 255]);
    let [array, square] =
        [(TEXTURE_1D_ARRAY, rows), (TEXTURE_2D, [[0; 4]; 16])].map(|(target, texels)| {
            let name = new_texture(target);
            call!(glTexParameteri(target, TEXTURE_MIN_FILTER, NEAREST));
            call!(glTexImage2D(
                target,
                0,
                RGBA8,
                4,
                4,
                0,
                RGBA,
                UNSIGNED_BYTE,
                texels.as_ptr()
            ));
            name
        });
    call!(glCopyImageSubData(
        array,
        TEXTURE_1D_ARRAY,
        0,
        1,
        0,
        2,
        square,
        TEXTURE_2D,
        0,
        0,
        3,
        0,
        2,
        1,
        1
    ));
    assert_eq!(texels()[12..15], [rows[9], rows[10], [0; 4]]);
    call!(glCopyImageSubData(
        array,
        TEXTURE_1D_ARRAY,
        0,
        0,
        0,
        0,
        square,
        TEXTURE_2D,
        0,
        0,
        0,
        0,
        1,
        2,
        1
    ));
    assert_eq!(error(), INVALID_VALUE);
}

#[test]
fn formats_without_a_size_are_stored_and_reported() {
    start();
    new_texture(TEXTURE_2D);
    for (format, reported, expected) in [
        (COMPRESSED_RGB, RGB, [255, 0, 255, 255]),
        (RG_SNORM, RG_SNORM, [255, 0, 0, 255]),
        (ALPHA_SNORM, ALPHA_SNORM, [0; 4]),
    ] {
        let (reversed, mut answer) = ([[0u8, 255, 0, 255]; 16], 0);
        call!(glTexImage2D(
            TEXTURE_2D,
            0,
            format,
            4,
            4,
            0,
            ABGR_EXT,
            UNSIGNED_BYTE,
            reversed.as_ptr()
        ));
        call!(glGetTexLevelParameteriv(
            TEXTURE_2D,
            0,
            TEXTURE_INTERNAL_FORMAT,
            &raw mut answer
        ));
        assert_eq!((answer, texels()[0]), (reported, expected));
    }
}

#[test]
fn a_fetch_decodes_srgb_even_if_the_sampler_would_not() {
    start();
    new_texture(TEXTURE_2D);
    call!(glTexParameteri(
        TEXTURE_2D,
        TEXTURE_SRGB_DECODE_EXT,
        SKIP_DECODE_EXT
    ));
    call!(glTexImage2D(
        TEXTURE_2D,
        0,
        SRGB8,
        1,
        1,
        0,
        RGBA,
        UNSIGNED_BYTE,
        [188u8; 4].as_ptr()
    ));
    for (lookup, red) in [
        ("texture(map, vec2(0))", 188),
        ("texelFetch(map, ivec2(0), 0)", 128),
    ] {
        let source = format!(
            "#version 130\nuniform sampler2D map; void main() {{ gl_FragColor = {lookup}; }}"
        );
        let source = CString::new(source).unwrap();
        call!(glUseProgram(
            call!(glCreateShaderProgramv(FRAGMENT_SHADER, 1, [source.as_ptr()].as_ptr()) -> u32)
        ));
        assert_eq!(fill()[0], red, "{lookup}");
    }
}
