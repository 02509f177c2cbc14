use gl_stack::Object::Bound;
use gl_stack::{Offset, Values};

use super::*;

const TEXTURE: Object = Bound(TEXTURE_2D);
const BYTES: (u32, u32) = (RGBA, UNSIGNED_BYTE);

fn with_texture() -> Context {
    let mut context = context(Api::Core);
    let name = context.generate(Kind::Texture);
    context.bind_texture(TEXTURE_2D, name).unwrap();
    context
}

/// One texel, stored in a format and read back.
fn stored<T: Plain, U: Plain>(given: ((u32, u32), T), format: u32, wanted: (u32, u32)) -> U {
    let (mut context, mut texel) = (with_texture(), vec![U::default()]);
    context
        .tex_image(TEXTURE_2D, 0, format, &[1, 1], given.0, &vec![given.1])
        .unwrap();
    context
        .get_tex_image(TEXTURE, 0, wanted, &mut texel)
        .unwrap();
    texel[0]
}

#[test]
fn texels_are_converted_on_the_way_in_and_out() {
    let floats = ((RGBA, FLOAT), [2f32, 0.2, -1.0, f32::NAN]);
    assert_eq!(stored::<_, [u8; 4]>(floats, RGBA8, BYTES), [255, 51, 0, 0]);
    assert_eq!(
        stored::<_, [u8; 4]>(floats, RG16F, BYTES),
        [255, 51, 0, 255]
    );
    assert_eq!(
        stored::<_, [u16; 2]>(floats, RG32F, (RG, HALF_FLOAT)),
        [0x4000, 0x3266]
    );
    let reversed = ((BGRA, UNSIGNED_BYTE), [1u8, 2, 3, 4]);
    assert_eq!(
        stored::<_, [u8; 4]>(reversed, SRGB8_ALPHA8, BYTES),
        [3, 2, 1, 4]
    );
    let packed = ((RGB, UNSIGNED_SHORT_5_6_5), 0xf801u16);
    assert_eq!(stored::<_, [u8; 4]>(packed, RGB8, BYTES), [255, 0, 8, 255]);
}

#[test]
fn integers_are_clamped_to_the_type_that_takes_them() {
    let signed = ((RG_INTEGER, INT), [-5, 300]);
    assert_eq!(
        stored::<_, [u8; 2]>(signed, RG32I, (RG_INTEGER, UNSIGNED_BYTE)),
        [0, 255]
    );
    let unsigned = ((RG_INTEGER, UNSIGNED_INT), [u32::MAX, 7]);
    assert_eq!(
        stored::<_, [i16; 2]>(unsigned, RG32UI, (RG_INTEGER, SHORT)),
        [i16::MAX, 7]
    );
}

#[test]
fn the_pixel_store_places_the_rows() -> Result {
    let c = &mut with_texture();
    for (name, value) in [
        (UNPACK_ROW_LENGTH, 5),
        (UNPACK_SKIP_ROWS, 1),
        (UNPACK_SKIP_PIXELS, 2),
    ] {
        c.pixel_store(name, value)?;
    }
    c.tex_image(
        TEXTURE_2D,
        0,
        R8,
        &[2, 2],
        (RED, UNSIGNED_BYTE),
        &Vec::from_iter(0..20u8),
    )?;
    let mut texels = vec![99u8; 7];
    c.get_tex_image(TEXTURE, 0, (RED, UNSIGNED_BYTE), &mut texels)?;
    assert_eq!(texels, [10, 11, 99, 99, 18, 19, 99]);
    Ok(())
}

#[test]
fn a_mipmap_is_the_mean_and_a_box_can_be_cleared_and_read() -> Result {
    let c = &mut with_texture();
    let (name, layout) = (numbers(c, TEXTURE_BINDING_2D)[0] as u32, (RED, FLOAT));
    c.tex_image(
        TEXTURE_2D,
        0,
        R32F,
        &[2, 2],
        layout,
        &vec![1f32, 2.0, 3.0, 4.0],
    )?;
    c.clear_tex_image(name, 0, Some(([1, 0, 0], [1, 2, 1])), layout, &vec![8f32])?;
    c.generate_mipmap(TEXTURE)?;
    let (mut row, mut mean) = (vec![0f32; 2], vec![0f32]);
    c.get_tex_sub_image(name, 0, ([0, 1, 0], [2, 1, 1]), layout, &mut row)?;
    c.get_tex_image(TEXTURE, 1, layout, &mut mean)?;
    assert_eq!((row, mean), (vec![3.0, 8.0], vec![5.0]));
    Ok(())
}

#[test]
fn a_bad_image_leaves_the_old_one() -> Result {
    let c = &mut with_texture();
    c.tex_image(TEXTURE_2D, 0, RGBA8, &[2, 2], BYTES, &vec![7u8; 16])?;
    let cases = [
        (INVALID_ENUM, TEXTURE_3D, 0, RGBA8, 1, BYTES),
        (INVALID_VALUE, TEXTURE_2D, -1, RGBA8, 1, BYTES),
        (INVALID_VALUE, TEXTURE_2D, 0, FLOAT, 1, BYTES),
        (INVALID_VALUE, TEXTURE_2D, 0, RGBA8, -1, BYTES),
        (INVALID_VALUE, TEXTURE_2D, 0, RGBA8, 1 << 20, BYTES),
        (OUT_OF_MEMORY, TEXTURE_2D, 0, RGBA32F, 1 << 14, BYTES),
        (INVALID_ENUM, TEXTURE_2D, 0, RGBA8, 1, (RGBA, RGBA)),
        (INVALID_OPERATION, TEXTURE_2D, 0, RGBA8UI, 1, BYTES),
        (
            INVALID_OPERATION,
            TEXTURE_2D,
            0,
            DEPTH_COMPONENT16,
            1,
            BYTES,
        ),
        (
            INVALID_OPERATION,
            TEXTURE_2D,
            0,
            RGBA8,
            1,
            (RGBA, UNSIGNED_SHORT_5_6_5),
        ),
    ];
    for (code, target, level, format, extent, layout) in cases {
        refused(c, code, |c| {
            c.tex_image(target, level, format, &[extent; 2], layout, &Offset(0))
        });
    }
    let data = vec![0u8; 16];
    for offset in [1, -1, i32::MAX] {
        refused(c, INVALID_VALUE, |c| {
            c.tex_sub_image(TEXTURE, 0, &[offset, 0], &[2, 2], BYTES, &data)
        });
    }
    refused(c, INVALID_OPERATION, |c| {
        c.tex_sub_image(TEXTURE, 1, &[0, 0], &[1, 1], BYTES, &data)
    });
    Ok(())
}

#[test]
fn storage_and_targets_are_for_good() -> Result {
    let c = &mut with_texture();
    refused(c, INVALID_ENUM, |c| {
        c.tex_storage(TEXTURE, 1, RGBA, &[4, 4])
    });
    refused(c, INVALID_OPERATION, |c| {
        c.tex_storage(TEXTURE, 4, RGBA8, &[4, 4])
    });
    c.tex_storage(TEXTURE, 3, RGBA8, &[4, 2])?;
    assert_eq!(c.tex_level_parameter(TEXTURE, 2, TEXTURE_HEIGHT)?, 1);
    refused(c, INVALID_OPERATION, |c| {
        c.tex_image(TEXTURE_2D, 0, RGBA8, &[1, 1], BYTES, &Offset(0))
    });
    let name = numbers(c, TEXTURE_BINDING_2D)[0] as u32;
    refused(c, INVALID_OPERATION, |c| c.bind_texture(TEXTURE_3D, name));
    Ok(())
}

#[test]
fn bad_parameters_are_refused() {
    let c = &mut with_texture();
    let cases: [(u32, u32, &[u32]); 4] = [
        (INVALID_ENUM, TEXTURE_MIN_FILTER, &[REPEAT]),
        (INVALID_ENUM, TEXTURE_WRAP_S, &[LINEAR]),
        (INVALID_ENUM, TEXTURE_SWIZZLE_RGBA, &[ONE, ONE, ONE, FLOAT]),
        (INVALID_ENUM, TEXTURE_BORDER_COLOR, &[0]),
    ];
    for (code, name, values) in cases {
        refused(c, code, |c| {
            c.set_tex_parameter(TEXTURE, name, Values::Uints(values))
        });
    }
    refused(c, INVALID_VALUE, |c| {
        c.set_tex_parameter(TEXTURE, TEXTURE_BASE_LEVEL, Values::Ints(&[-1]))
    });
}
