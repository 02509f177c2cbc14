//! Draws and dispatches never read or write outside a buffer.

use gl_stack::Object::{Bound, Named};
use gl_stack::VertexArraySlot::Generic;
use gl_stack::{AttributeClass, AttributeFormat, Draw, Offset};

use super::*;

/// Sets up a program that records the attribute of each point, which is fed from these floats.
fn recorder(c: &mut Context, data: &[f32], ty: u32, offset: usize) -> Result<Object> {
    let shader =
        "layout(location = 0) in float given; out float seen; void main() { seen = given; }";
    let program = unlinked(c, &[(VERTEX_SHADER, shader)])?;
    c.transform_feedback_varyings(program, vec!["seen".into()], INTERLEAVED_ATTRIBS)?;
    link_and_use(c, program)?;
    buffer(c, ARRAY_BUFFER, data);
    let format = AttributeFormat {
        size: 1,
        ty,
        class: AttributeClass::Float,
    };
    c.attribute_pointer(Generic(0), format, 0, Offset(offset))?;
    c.enable_array(Bound(0), Generic(0), true)?;
    let record = buffer(c, TRANSFORM_FEEDBACK_BUFFER, &[-1f32; 6]);
    c.bind_buffer_range(TRANSFORM_FEEDBACK_BUFFER, 0, record, Some((4, 16)))?;
    c.enable(RASTERIZER_DISCARD, None, true)?;
    c.begin_transform_feedback(POINTS).map(|()| Named(record))
}

#[test]
fn vertices_past_the_end_are_zero_and_feedback_stops_at_its_range() -> Result {
    let c = &mut context(Api::Core);
    let record = recorder(c, &[1.0, 2.0], FLOAT, 0)?;
    c.draw(&Draw::arrays(POINTS, 0, 1000))?;
    assert_eq!(
        contents::<f32>(c, record)?,
        [-1.0, 1.0, 2.0, 0.0, 0.0, -1.0]
    );
    Ok(())
}

#[test]
fn wild_indices_and_offsets_read_zero() -> Result {
    for (ty, offset, first) in [
        (FLOAT, 0, 2.0),
        (FLOAT, usize::MAX - 3, 0.0),
        (SHORT, usize::MAX, 0.0),
    ] {
        let c = &mut context(Api::Core);
        let record = recorder(c, &[1.0, 2.0], ty, offset)?;
        buffer(c, ELEMENT_ARRAY_BUFFER, &[1, 2, 1 << 30, u32::MAX]);
        c.draw(&Draw {
            indices: Some((UNSIGNED_INT, &Offset(0))),
            ..Draw::arrays(POINTS, 0, 4)
        })?;
        assert_eq!(contents::<f32>(c, record)?[1..5], [first, 0.0, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn indices_and_commands_must_lie_in_their_buffers() -> Result {
    let c = &mut context(Api::Core);
    recorder(c, &[1.0], FLOAT, 0)?;
    buffer(c, ELEMENT_ARRAY_BUFFER, &[0u16; 3]);
    buffer(c, DRAW_INDIRECT_BUFFER, &[1u32, 1, 0, 0]);
    for offset in [4, usize::MAX - 3] {
        let draw = Draw {
            indices: Some((UNSIGNED_SHORT, &Offset(offset))),
            ..Draw::arrays(POINTS, 0, 2)
        };
        refused(c, INVALID_OPERATION, |c| c.draw(&draw));
        refused(c, INVALID_OPERATION, |c| {
            c.draw_indirect(POINTS, None, offset, 1, 0)
        });
    }
    refused(c, INVALID_VALUE, |c| c.draw(&Draw::arrays(POINTS, 0, -1)));
    refused(c, INVALID_ENUM, |c| c.draw(&Draw::arrays(QUADS, 0, 4)));
    refused(c, OUT_OF_MEMORY, |c| {
        c.draw(&Draw::arrays(POINTS, 0, i32::MAX))
    });
    Ok(())
}

#[test]
fn a_shader_stays_within_the_bound_range() -> Result {
    let c = &mut context(Api::Core);
    let shader = "layout(local_size_x = 64) in;
        layout(std430, binding = 0) buffer Data { int data[]; };
        void main() { data[int(gl_LocalInvocationIndex) - 32] += 1; }";
    program(c, &[(COMPUTE_SHADER, shader)])?;
    let name = buffer(c, SHADER_STORAGE_BUFFER, &[5; 8]);
    c.bind_buffer_range(SHADER_STORAGE_BUFFER, 0, name, Some((16, 8)))?;
    c.dispatch([1; 3])?;
    assert_eq!(contents::<i32>(c, Named(name))?, [5, 5, 5, 5, 6, 6, 5, 5]);
    // The range outlasts the store that it was bound in.
    c.buffer_data(Named(name), 20, &vec![5; 5], STATIC_DRAW)?;
    c.dispatch([1; 3])?;
    assert_eq!(contents::<i32>(c, Named(name))?, [5, 5, 5, 5, 6]);
    Ok(())
}

#[test]
fn pixel_transfers_must_fit_their_buffers() -> Result {
    let c = &mut context(Api::Core);
    let name = buffer(c, ARRAY_BUFFER, &[3u8; 63]);
    let layout = (RGBA, UNSIGNED_BYTE);
    refused(c, INVALID_OPERATION, |c| {
        c.read_pixels([0, 0, 4, 4], layout, &mut vec![0u8; 63])
    });
    c.bind_buffer(PIXEL_PACK_BUFFER, name)?;
    c.bind_buffer(PIXEL_UNPACK_BUFFER, name)?;
    refused(c, INVALID_OPERATION, |c| {
        c.read_pixels([0, 0, 4, 4], layout, &mut Offset(0))
    });
    refused(c, INVALID_OPERATION, |c| {
        c.tex_image(TEXTURE_2D, 0, RGBA8, &[1, 1], layout, &Offset(60))
    });
    Ok(())
}
