use gl_stack::ClearValue;
use gl_stack::Object::{Bound, Named};

use super::*;

const BOUND: Object = Bound(FRAMEBUFFER);

fn bind_new(c: &mut Context) -> Result<Object> {
    let name = c.generate(Kind::Framebuffer);
    c.bind_framebuffer(FRAMEBUFFER, name).map(|()| Named(name))
}

fn attach(c: &mut Context, point: u32, format: u32, samples: i32) -> Result<u32> {
    let name = c.create(Kind::Renderbuffer);
    c.renderbuffer_storage(Named(name), samples, format, [4, 4])?;
    c.framebuffer_renderbuffer(BOUND, point, name)
        .map(|()| name)
}

#[test]
fn the_status_names_what_is_wrong() -> Result {
    let c = &mut context(Api::Core);
    refused(c, INVALID_OPERATION, |c| {
        c.framebuffer_renderbuffer(BOUND, COLOR_ATTACHMENT0, 0)
    });
    bind_new(c)?;
    assert_eq!(
        c.framebuffer_status(BOUND)?,
        FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT
    );
    refused(c, INVALID_FRAMEBUFFER_OPERATION, |c| {
        c.clear(COLOR_BUFFER_BIT)
    });
    attach(c, COLOR_ATTACHMENT0, DEPTH_COMPONENT16, 0)?;
    assert_eq!(
        c.framebuffer_status(BOUND)?,
        FRAMEBUFFER_INCOMPLETE_ATTACHMENT
    );
    attach(c, COLOR_ATTACHMENT0, RGBA8, 0)?;
    let depth = attach(c, DEPTH_ATTACHMENT, DEPTH_COMPONENT16, 4)?;
    assert_eq!(
        c.framebuffer_status(BOUND)?,
        FRAMEBUFFER_INCOMPLETE_MULTISAMPLE
    );
    c.delete(Kind::Renderbuffer, depth)?;
    assert_eq!(c.framebuffer_status(BOUND)?, FRAMEBUFFER_COMPLETE);
    refused(c, INVALID_OPERATION, |c| {
        c.draw_buffers(BOUND, &[COLOR_ATTACHMENT1; 2])
    });
    refused(c, INVALID_OPERATION, |c| c.read_buffer(BOUND, BACK));
    refused(c, INVALID_OPERATION, |c| {
        c.read_pixels([0, 0, 1, 1], (DEPTH_COMPONENT, FLOAT), &mut vec![0f32])
    });
    Ok(())
}

#[test]
fn a_clear_obeys_the_scissor_and_the_masks() -> Result {
    let c = &mut context(Api::Core);
    c.scissor([1, 1, 2, 2])?;
    c.enable(SCISSOR_TEST, None, true)?;
    c.color_mask(None, [true, false, true, false])?;
    c.stencil_mask(FRONT, 0x0f)?;
    c.clear_color([1.0; 4]);
    c.clear_stencil(0x3c);
    c.clear(COLOR_BUFFER_BIT | STENCIL_BUFFER_BIT)?;
    assert_eq!(
        [pixel(c, 0, 1)?, pixel(c, 2, 2)?],
        [[0; 4], [255, 0, 255, 0]]
    );
    // The first pixel is outside the framebuffer.
    let mut stencil = vec![99u8; 4];
    c.read_pixels([-1, 1, 4, 1], (STENCIL_INDEX, UNSIGNED_BYTE), &mut stencil)?;
    assert_eq!(stencil, [99, 0, 0x0c, 0x0c]);
    Ok(())
}

#[test]
fn outputs_go_where_the_draw_buffers_say() -> Result {
    let c = &mut context(Api::Compatibility);
    bind_new(c)?;
    attach(c, COLOR_ATTACHMENT0, RGBA8, 0)?;
    attach(c, COLOR_ATTACHMENT2, RGBA16F, 0)?;
    c.draw_buffers(BOUND, &[COLOR_ATTACHMENT2, COLOR_ATTACHMENT0])?;
    let shader = "void main() { gl_FragData[0] = vec4(0.2); gl_FragData[1] = vec4(1); }";
    program(c, &[(FRAGMENT_SHADER, shader)])?;
    cover(c, [0.0; 4], 0.0)?;
    assert_eq!(pixel(c, 0, 0)?, [255; 4]);
    c.read_buffer(BOUND, COLOR_ATTACHMENT2)?;
    assert_eq!(pixel(c, 0, 0)?, [51; 4]);
    Ok(())
}

#[test]
fn a_blit_resolves_samples_and_can_mirror() -> Result {
    let c = &mut context(Api::Core);
    let source = bind_new(c)?;
    attach(c, COLOR_ATTACHMENT0, RGBA8, 4)?;
    c.enable(SCISSOR_TEST, None, true)?;
    c.scissor([0, 0, 1, 4])?;
    c.clear_buffer(source, ClearValue::Color(0, [1f32.to_bits(); 4]))?;
    c.enable(SCISSOR_TEST, None, false)?;
    refused(c, INVALID_OPERATION, |c| pixel(c, 0, 0));
    let (whole, plain) = ([0, 0, 4, 4], bind_new(c)?);
    attach(c, COLOR_ATTACHMENT0, RGBA8, 0)?;
    c.blit_framebuffer((source, whole), (plain, whole), COLOR_BUFFER_BIT, NEAREST)?;
    c.bind_framebuffer(FRAMEBUFFER, 0)?;
    refused(c, INVALID_OPERATION, |c| {
        c.blit_framebuffer((plain, whole), (BOUND, whole), DEPTH_BUFFER_BIT, LINEAR)
    });
    c.blit_framebuffer(
        (plain, whole),
        (BOUND, [4, 0, 0, 4]),
        COLOR_BUFFER_BIT,
        NEAREST,
    )?;
    assert_eq!([pixel(c, 0, 0)?, pixel(c, 3, 0)?], [[0; 4], [255; 4]]);
    Ok(())
}

#[test]
fn a_clear_reaches_the_layers_that_are_attached() -> Result {
    let c = &mut context(Api::Core);
    let texture = c.create_texture(TEXTURE_2D_ARRAY)?;
    c.tex_storage(Named(texture), 1, R32UI, &[1, 1, 3])?;
    bind_new(c)?;
    c.framebuffer_layers(BOUND, COLOR_ATTACHMENT0, texture, 0)?;
    c.clear_buffer(BOUND, ClearValue::Color(0, [7; 4]))?;
    c.framebuffer_texture(BOUND, COLOR_ATTACHMENT0, None, texture, 0, 1)?;
    c.clear_buffer(BOUND, ClearValue::Color(0, [8; 4]))?;
    let mut texels = vec![0u32; 3];
    c.get_tex_image(Named(texture), 0, (RED_INTEGER, UNSIGNED_INT), &mut texels)?;
    assert_eq!(texels, [7, 8, 7]);
    Ok(())
}
