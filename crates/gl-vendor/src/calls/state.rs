//! The state of the fixed-function stages.

use gl_stack::Result;
use gl_stack::gl::*;

use crate::client::Client;
use crate::memory::In;
use crate::table::Table;

fn point_parameters<T: Copy + Into<f64>>(client: &mut Client, name: u32, values: In<T>) -> Result {
    let values = values.slice(gl_stack::parameter_count(name))?;
    client.point_parameter(name, values.iter().copied().collect())
}

pub fn add(table: &mut Table) {
    table.glEnable(|c, capability| c.enable(capability, None, true));
    table.glDisable(|c, capability| c.enable(capability, None, false));
    table.glEnablei(|c, capability, index| c.enable(capability, Some(index), true));
    table.glDisablei(|c, capability, index| c.enable(capability, Some(index), false));
    table.glHint(|c, target, mode| c.hint(target, mode));
    table.glPixelStorei(|c, name, value| c.pixel_store(name, value));
    table.glPixelStoref(|c, name, value| c.pixel_store(name, value.round() as i32));
    add_rasterization(table);

    add_multisampling(table);
    add_tests(table);
    add_output(table);
}

fn add_rasterization(table: &mut Table) {
    table.glViewport(|c, x, y, width, height| {
        // A client calls this when it learns that its window has a new size.
        if [x, y] == [0, 0] && c.get(DRAW_FRAMEBUFFER_BINDING) == Ok(0.into()) {
            crate::winsys::follow_windows(c);
        }
        c.viewport([x, y, width, height])
    });
    table.glScissor(|c, x, y, width, height| c.scissor([x, y, width, height]));
    table.glDepthRange(|c, near, far| {
        c.depth_range(near, far);
        Ok(())
    });
    table.glDepthRangef(|c, near, far| {
        c.depth_range(near.into(), far.into());
        Ok(())
    });
    table.glClipControl(|c, origin, depth| c.clip_control(origin, depth));
    table.glPrimitiveRestartIndex(|c, index| {
        c.primitive_restart_index(index);
        Ok(())
    });
    table.glProvokingVertex(|c, mode| c.provoking_vertex(mode));
    table.glCullFace(|c, face| c.cull_face(face));
    table.glFrontFace(|c, winding| c.front_face(winding));
    table.glPolygonMode(|c, face, mode| c.polygon_mode(face, mode));
    table.glPolygonOffset(|c, factor, units| {
        c.polygon_offset(factor, units);
        Ok(())
    });
    table.glLineWidth(|c, width| c.line_width(width));
    table.glPointSize(|c, size| c.point_size(size));
    table.glPointParameteri(|c, name, value| c.point_parameter(name, value.into()));
    table.glPointParameterf(|c, name, value| c.point_parameter(name, value.into()));
    table.glPointParameteriv(point_parameters);
    table.glPointParameterfv(point_parameters);
}

fn add_multisampling(table: &mut Table) {
    table.glSampleCoverage(|c, value, inverted| {
        c.sample_coverage(value, inverted);
        Ok(())
    });
    table.glMinSampleShading(|c, share| {
        c.min_sample_shading(share);
        Ok(())
    });
    table.glSampleMaski(|c, word, mask| c.sample_mask(word, mask));
    table.glGetMultisamplefv(|c, name, sample, position| {
        position.put(c.sample_position(name, sample)?)
    });
}

fn add_tests(table: &mut Table) {
    table.glDepthFunc(|c, function| c.depth_func(function));
    table.glDepthMask(|c, writable| {
        c.depth_mask(writable);
        Ok(())
    });
    table.glStencilFunc(|c, function, reference, mask| {
        c.stencil_func(FRONT_AND_BACK, function, reference, mask)
    });
    table.glStencilFuncSeparate(|c, face, function, reference, mask| {
        c.stencil_func(face, function, reference, mask)
    });
    table.glStencilOp(|c, fail, depth_fail, pass| {
        c.stencil_op(FRONT_AND_BACK, [fail, depth_fail, pass])
    });
    table.glStencilOpSeparate(|c, face, fail, depth_fail, pass| {
        c.stencil_op(face, [fail, depth_fail, pass])
    });
    table.glStencilMask(|c, mask| c.stencil_mask(FRONT_AND_BACK, mask));
    table.glStencilMaskSeparate(|c, face, mask| c.stencil_mask(face, mask));
}

fn add_output(table: &mut Table) {
    table.glBlendColor(|c, red, green, blue, alpha| {
        c.blend_color([red, green, blue, alpha]);
        Ok(())
    });
    table.glBlendEquation(|c, equation| c.blend_equation(None, [equation; 2]));
    table.glBlendEquationi(|c, buffer, equation| c.blend_equation(Some(buffer), [equation; 2]));
    table
        .glBlendEquationSeparate(|c, color, alpha| c.blend_equation_separate(None, [color, alpha]));
    table.glBlendEquationSeparatei(|c, buffer, color, alpha| {
        c.blend_equation_separate(Some(buffer), [color, alpha])
    });
    // Fragments are always blended and fetched in order.
    table.glBlendBarrier(|_| Ok(()));
    table.glFramebufferFetchBarrierEXT(|_| Ok(()));
    table.glLineStipple(|c, factor, pattern| c.line_stipple(factor, pattern));
    table.glBlendFunc(|c, new, old| c.blend_func(None, [new; 2], [old; 2]));
    table.glBlendFunci(|c, buffer, new, old| c.blend_func(Some(buffer), [new; 2], [old; 2]));
    table.glBlendFuncSeparate(|c, new, old, new_alpha, old_alpha| {
        c.blend_func(None, [new, new_alpha], [old, old_alpha])
    });
    table.glBlendFuncSeparatei(|c, buffer, new, old, new_alpha, old_alpha| {
        c.blend_func(Some(buffer), [new, new_alpha], [old, old_alpha])
    });
    table.glColorMask(|c, red, green, blue, alpha| c.color_mask(None, [red, green, blue, alpha]));
    table.glColorMaski(|c, buffer, red, green, blue, alpha| {
        c.color_mask(Some(buffer), [red, green, blue, alpha])
    });
    table.glClampColor(|c, target, clamp| c.clamp_color(target, clamp));
    table.glClearColor(|c, red, green, blue, alpha| {
        c.clear_color([red, green, blue, alpha]);
        Ok(())
    });
    table.glLogicOp(|c, operation| c.logic_op(operation));
    // An integer buffer is cleared to the bits of the clear colour.
    table.glClearColorIuiEXT(|c, r, g, b, a| {
        c.clear_color([r, g, b, a].map(f32::from_bits));
        Ok(())
    });
    table.glClearColorIiEXT(|c, r, g, b, a| {
        c.clear_color([r, g, b, a].map(|value| f32::from_bits(value as u32)));
        Ok(())
    });
    table.glClearDepth(|c, depth| {
        c.clear_depth(depth);
        Ok(())
    });
    table.glClearDepthf(|c, depth| {
        c.clear_depth(depth.into());
        Ok(())
    });
    table.glClearStencil(|c, value| {
        c.clear_stencil(value);
        Ok(())
    });
}
