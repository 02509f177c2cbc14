//! Commands that set the state of rasterisation and of the per-fragment operations.

use gl_stack::gl;

use super::Form;

pub(super) const FORMS: &[Form] = &[
    ("blend color %4f", |r, a| {
        r.gl.blend_color(a.floats(0));
        Ok(())
    }),
    ("blend %i %6e", |r, a| {
        let (buffer, pair) = (Some(a.uint(0)), |at| [a.uint(at), a.uint(at + 3)]);
        r.gl.blend_equation(buffer, pair(1))?;
        r.gl.blend_func(buffer, pair(2), pair(3))?;
        Ok(r.gl.enable(gl::BLEND, buffer, true)?)
    }),
    ("color mask %5i", |r, a| {
        Ok(r.gl.color_mask(Some(a.uint(0)), a.ints(1).map(|on| on != 0))?)
    }),
    ("logic op %e", |r, a| Ok(r.gl.logic_op(a.uint(0))?)),
    ("alpha func %e %f", |r, a| {
        Ok(r.gl.alpha_func(a.uint(0), a.numbers[1] as f32)?)
    }),
    ("depth mask %i", |r, a| {
        r.gl.depth_mask(a.int(0) != 0);
        Ok(())
    }),
    ("depth range %2d", |r, a| {
        r.gl.depth_range(a.numbers[0], a.numbers[1]);
        Ok(())
    }),
    ("stencil %2e %3i %3e", |r, a| {
        r.gl.stencil_func(a.uint(0), a.uint(1), a.int(2), a.uint(3))?;
        r.gl.stencil_mask(a.uint(0), a.uint(4))?;
        Ok(r.gl.stencil_op(a.uint(0), [5, 6, 7].map(|at| a.uint(at)))?)
    }),
    ("scissor %4i", |r, a| Ok(r.gl.scissor(a.ints(0))?)),
    ("scissor indexed %5i", |r, a| {
        Ok(r.gl.scissor_array(a.uint(0), &[a.ints(1)])?)
    }),
    ("depth range indexed %i %2d", |r, a| {
        Ok(r.gl.depth_range_array(a.uint(0), &[a.doubles(1)])?)
    }),
    ("clip control %2e", |r, a| {
        Ok(r.gl.clip_control(a.uint(0), a.uint(1))?)
    }),
    ("cull face %e", |r, a| Ok(r.gl.cull_face(a.uint(0))?)),
    ("front face %e", |r, a| Ok(r.gl.front_face(a.uint(0))?)),
    ("polygon offset %2f", |r, a| {
        let [factor, units] = a.floats(0);
        r.gl.polygon_offset(factor, units);
        Ok(())
    }),
    ("point size %f", |r, a| {
        Ok(r.gl.point_size(a.numbers[0] as f32)?)
    }),
    ("point origin %e", |r, a| {
        Ok(r.gl.point_parameter(gl::POINT_SPRITE_COORD_ORIGIN, a.uint(0).into())?)
    }),
    ("line width %f", |r, a| {
        Ok(r.gl.line_width(a.numbers[0] as f32)?)
    }),
];
