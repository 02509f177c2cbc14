//! Commands that set fixed-function state, clear, and check the link.

use gl_stack::{Matrix, Owner, Values, VertexArraySlot, gl, parameter_count};

use super::Form;
use crate::run::{Runner, Step, failed};

pub(super) const FORMS: &[Form] = &[
    ("link success", |r, _| r.program().map(drop)),
    ("link error", |r, _| {
        r.link_error_expected = true;
        r.program.as_ref().map_or(Ok(()), |_| {
            Err(failed("the shaders link, though they should not"))
        })
    }),
    ("clear color %4f", |r, a| {
        r.gl.clear_color(a.floats(0));
        r.clear_bits |= gl::COLOR_BUFFER_BIT;
        Ok(())
    }),
    ("clear depth %f", |r, a| {
        r.gl.clear_depth(a.numbers[0]);
        r.clear_bits |= gl::DEPTH_BUFFER_BIT;
        Ok(())
    }),
    ("clear", |r, _| Ok(r.gl.clear(r.clear_bits)?)),
    ("enable %e", |r, a| {
        Ok(r.gl.enable(a.uint(0), None, true)?)
    }),
    ("disable %e", |r, a| {
        Ok(r.gl.enable(a.uint(0), None, false)?)
    }),
    ("depthfunc %e", |r, a| Ok(r.gl.depth_func(a.uint(0))?)),
    ("hint %2e", |r, a| Ok(r.gl.hint(a.uint(0), a.uint(1))?)),
    ("polygon mode %2e", |r, a| {
        Ok(r.gl.polygon_mode(a.uint(0), a.uint(1))?)
    }),
    ("provoking vertex first", |r, _| {
        Ok(r.gl.provoking_vertex(gl::FIRST_VERTEX_CONVENTION)?)
    }),
    ("provoking vertex last", |r, _| {
        Ok(r.gl.provoking_vertex(gl::LAST_VERTEX_CONVENTION)?)
    }),
    ("shade model flat", |r, _| Ok(r.gl.shade_model(gl::FLAT)?)),
    ("shade model smooth", |r, _| {
        Ok(r.gl.shade_model(gl::SMOOTH)?)
    }),
    ("viewport indexed %i %4f", |r, a| {
        Ok(r.gl.viewport_array(a.uint(0), &[a.floats(1)])?)
    }),
    ("clip plane %i %4d", |r, a| {
        Ok(r.gl.clip_plane(gl::CLIP_PLANE0.saturating_add(a.uint(0)), a.doubles(1))?)
    }),
    ("color %4f", |r, a| {
        Ok(r.gl.set_current_attribute(VertexArraySlot::Color, a.doubles(0))?)
    }),
    ("texcoord %i %4f", |r, a| {
        Ok(r.gl.set_current_attribute(VertexArraySlot::TexCoord(a.uint(0)), a.doubles(1))?)
    }),
    ("light %i %e float %4f", |r, a| {
        let (light, name) = (
            Owner::Light(gl::LIGHT0.saturating_add(a.uint(0))),
            a.uint(1),
        );
        let values = &a.numbers[2..][..parameter_count(name) as usize];
        Ok(r.gl.set_legacy_parameter(light, name, Values::Doubles(values))?)
    }),
    ("frustum %6f", |r, a| {
        project(r, Matrix::frustum(a.doubles(0))?)
    }),
    ("ortho %4f", |r, a| ortho(r, a.doubles(0))),
    ("ortho", |r, _| {
        ortho(r, [0, r.draw_size[0], 0, r.draw_size[1]].map(f64::from))
    }),
    // Every command is complete before the next begins.
    ("memory barrier %w", |_, _| Ok(())),
    ("fbfetch barrier", |_, _| Ok(())),
    ("blend barrier", |_, _| Ok(())),
];

fn ortho(runner: &mut Runner, [left, right, bottom, top]: [f64; 4]) -> Step {
    project(
        runner,
        Matrix::ortho([left, right, bottom, top, -1.0, 1.0])?,
    )
}

fn project(runner: &mut Runner, projection: Matrix) -> Step {
    runner.gl.matrix_mode(gl::PROJECTION)?;
    runner.gl.load_matrix(projection)?;
    Ok(runner.gl.matrix_mode(gl::MODELVIEW)?)
}
