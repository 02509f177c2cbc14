//! The commands that set a draw's framebuffer and fixed-function state.

use gl_stack::gl;
use gl_stack::tables::{BLEND_EQUATIONS, BLEND_FACTORS, STENCIL_OPERATIONS};
use nir_core::BuiltIn;
use nir_core::Scalar;
use sim_device::Patches;
use sim_device::*;
use sim_runtime::Format;

use super::script::{Script, comparison_name, floats, name_in, words};
use super::textures;

/// The test's own window will do if nothing that the attachments hold can show.
fn fits_window(state: &FragmentState) -> bool {
    let is_plain = |color: &ColorTarget| {
        let is_bytes = [Format::RGBA8, Format::RGBX8].contains(&color.format);
        is_bytes && color.location == 0 && color.blend.is_none() && color.write_mask == [true; 4]
    };
    let output = &state.output;
    output.colors.iter().all(is_plain)
        && output.depth_stencil.is_none()
        && output.logic_op.is_none()
}

fn add_framebuffer(device: &Device, state: &FragmentState, script: &mut Script) -> Result {
    let ([width, height], output) = (state.raster.size, &state.output);
    if state.raster.samples > 1 {
        script.lacks("each pixel has one sample, not four");
    }
    if fits_window(state) {
        script.settings += &format!("SIZE {width} {height}\n");
        script.add("clear color 0 0 0 0\nclear");
        return Ok(());
    }
    script.settings += "SIZE 1 1\n";
    let mut units = Vec::new();
    for color in &output.colors {
        units.resize(color.location as usize, "-1".to_owned());
        units.push(textures::add_attachment(device, color.attachment, false, script)?.to_string());
    }
    if units.is_empty() {
        let unit = script.new_unit();
        script.add(format_args!(
            "texture storage {unit} 2D GL_R8 (1 {width} {height})"
        ));
        units.push(unit.to_string());
    }
    script.add(format_args!("fb tex 2d {}", units.join(" ")));
    if let Some(tests) = output.depth_stencil {
        let unit = textures::add_attachment(device, tests.attachment, true, script)?;
        tests
            .depth
            .inspect(|_| script.add(format_args!("fb depth {unit}")));
        tests
            .stencil
            .inspect(|_| script.add(format_args!("fb stencil {unit}")));
    }
    Ok(())
}

fn add_polygons(state: &RasterState, script: &mut Script) {
    let culled = match state.culled {
        [false, false] => None,
        [true, false] => Some("FRONT"),
        [false, true] => Some("BACK"),
        [true, true] => Some("FRONT_AND_BACK"),
    };
    culled.inspect(|face| script.add(format_args!("enable GL_CULL_FACE\ncull face GL_{face}")));
    if !state.front_is_ccw {
        script.add("front face GL_CW");
    }
    let faces = ["FRONT", "BACK"].into_iter().zip(state.polygon_modes);
    for ((face, mode), offset) in faces.zip(state.polygon_offsets) {
        let name = format!("{mode:?}").to_uppercase();
        if mode != PolygonMode::Fill {
            script.add(format_args!("polygon mode GL_{face} GL_{name}"));
        }
        if let Some(offset) = offset {
            script.add(format_args!(
                "enable GL_POLYGON_OFFSET_{name}\npolygon offset{}",
                floats(&offset)
            ));
        }
    }
}

/// Sets what differs from a new context.
/// The viewports, if a shader chooses among them.
fn add_viewports(state: &FragmentState, script: &mut Script) {
    for (index, own) in state.viewports.iter().enumerate() {
        let ([x, y, width, height], [near, far]) = (own.viewport, own.depth_range);
        let (low, [columns, rows]) = (
            own.scissor.low,
            [own.scissor.columns().len(), own.scissor.rows().len()],
        );
        script.add(format_args!(
            "viewport indexed {index} {x} {y} {width} {height}"
        ));
        script.add(format_args!("depth range indexed {index} {near:?} {far:?}"));
        script.add(format_args!(
            "scissor indexed {index} {} {} {columns} {rows}",
            low[0], low[1]
        ));
    }
    if !state.viewports.is_empty() {
        script.add("enable GL_SCISSOR_TEST");
    }
}

fn add_raster(state: &RasterState, corners: u8, needs_viewport: bool, script: &mut Script) {
    let (initial, Rect { low, high }) = (RasterState::new(state.size), state.scissor);
    let ([x, y, width, height], is_points) = (
        state.viewport,
        corners == 1 || state.polygon_modes.contains(&PolygonMode::Point),
    );
    let origin = if state.flips_y { "UPPER" } else { "LOWER" };
    let near = if state.near_is_zero {
        "ZERO"
    } else {
        "NEGATIVE_ONE"
    };
    let [columns, rows] = [0, 1].map(|axis| (high[axis] - low[axis]).max(0));
    let commands = [
        (
            needs_viewport || state.viewport != initial.viewport,
            format!("viewport indexed 0 {x} {y} {width} {height}"),
        ),
        (
            state.scissor != initial.scissor,
            format!(
                "enable GL_SCISSOR_TEST\nscissor {} {} {columns} {rows}",
                low[0], low[1]
            ),
        ),
        (
            state.depth_range != initial.depth_range,
            format!("depth range{}", words(Scalar::F64, &state.depth_range)),
        ),
        (
            state.flips_y || state.near_is_zero,
            format!("clip control GL_{origin}_LEFT GL_{near}_TO_ONE"),
        ),
        (state.clamps_depth, "enable GL_DEPTH_CLAMP".to_owned()),
        (
            is_points && state.program_point_size,
            "enable GL_PROGRAM_POINT_SIZE".to_owned(),
        ),
        (
            is_points && state.point_size != 1.0,
            format!("point size{}", floats(&[state.point_size])),
        ),
        (
            is_points && !state.point_origin_is_top,
            "point origin GL_LOWER_LEFT".to_owned(),
        ),
        (
            state.line_width != 1.0,
            format!("line width{}", floats(&[state.line_width])),
        ),
        (state.flat_colors, "shade model flat".to_owned()),
        (
            state.two_sided_colors,
            "enable GL_VERTEX_PROGRAM_TWO_SIDE".to_owned(),
        ),
    ];
    for (_, command) in commands.into_iter().filter(|own| own.0) {
        script.add(command);
    }
    for (index, plane) in &state.clip_planes {
        script.add(format_args!("enable GL_CLIP_DISTANCE{index}"));
        if *plane != [0.0; 4] {
            script.add(format_args!(
                "clip plane {index}{}",
                words(Scalar::F64, plane)
            ));
        }
    }
    if !state.clamps_colors {
        script.lacks("the legacy vertex colours are clamped");
    }
    if state.effects != initial.effects {
        script.lacks("there are no stipples, no smoothing and no replaced texture coordinates");
    }
    add_polygons(state, script);
}

fn add_tests(tests: &DepthStencil, script: &mut Script) {
    if let Some(DepthTest { function, writes }) = tests.depth {
        script.add(format_args!(
            "enable GL_DEPTH_TEST\ndepthfunc {}",
            comparison_name(function)
        ));
        script.add(format_args!("depth mask {}", u8::from(writes)));
    }
    tests
        .stencil
        .inspect(|_| script.add("enable GL_STENCIL_TEST"));
    for (face, test) in ["FRONT", "BACK"]
        .into_iter()
        .zip(tests.stencil.iter().flatten())
    {
        let operations = test.operations.map(|own| name_in(&STENCIL_OPERATIONS, own));
        script.add(format_args!(
            "stencil GL_{face} {} {} {} {} {}",
            comparison_name(test.function),
            test.reference,
            test.value_mask,
            test.write_mask,
            operations.join(" ")
        ));
    }
}

fn add_output(state: &OutputState, script: &mut Script) {
    state
        .depth_stencil
        .inspect(|tests| add_tests(tests, script));
    if let Some((function, reference)) = state.alpha_test {
        let (function, reference) = (comparison_name(function), floats(&[reference]));
        script.add(format_args!(
            "enable GL_ALPHA_TEST\nalpha func {function}{reference}"
        ));
    }
    if state.clamps_colors {
        script.lacks("the fragment colours are not clamped");
    }
    if let Some(table) = state.logic_op {
        let name = gl::name_of(gl::CLEAR + u32::from(table));
        script.add(format_args!("enable GL_COLOR_LOGIC_OP\nlogic op {name}"));
    }
    if state.blend_color != [0.0; 4] {
        script.add(format_args!("blend color{}", floats(&state.blend_color)));
    }
    for color in &state.colors {
        let part = |blend: Blend| {
            let [source, destination] =
                [blend.source, blend.destination].map(|own| name_in(&BLEND_FACTORS, own));
            format!(
                "{} {source} {destination}",
                name_in(&BLEND_EQUATIONS, blend.equation)
            )
        };
        if let Some(parts) = color.blend {
            script.add(format_args!(
                "blend {} {}",
                color.location,
                parts.map(part).join(" ")
            ));
        }
        if color.write_mask != [true; 4] {
            let [red, green, blue, alpha] = color.write_mask.map(u8::from);
            script.add(format_args!(
                "color mask {} {red} {green} {blue} {alpha}",
                color.location
            ));
        }
        if color.format != color.format.linear() {
            script.add("enable GL_FRAMEBUFFER_SRGB");
        }
    }
}

pub(super) fn add(device: &Device, draw: &Draw, script: &mut Script) -> Result {
    if draw.edge_flags.is_some() {
        script.lacks("there are no edge flags");
    }
    if draw.first_provokes {
        script.add("provoking vertex first");
    }
    if draw.topology == Topology::Patches {
        let Patches {
            vertices,
            outer_levels,
            inner_levels,
        } = draw.patches;
        script.add(format_args!("patch parameter vertices {vertices}"));
        for (name, levels) in [("outer", &outer_levels[..]), ("inner", &inner_levels)] {
            if levels.iter().any(|&level| level != 1.0) {
                script.add(format_args!(
                    "patch parameter default level {name} {}",
                    floats(levels).trim()
                ));
            }
        }
    }
    let program = draw
        .last_vertex_program()
        .unwrap_or(&draw.programs[0])
        .program;
    let code = device.program(program)?;
    let last = code.interface().last_vertex_stage();
    if draw.feedback.is_some() {
        let kept = device
            .source(program)
            .unwrap_or_default()
            .kept_outputs
            .clone();
        let ports = last.iter().flat_map(|own| &own.outputs);
        for port in ports.filter(|port| port.feedback.is_some() || kept.contains(&port.name)) {
            script.settings += &format!("FEEDBACK {}\n", port.name);
        }
    }
    let Some(state) = &draw.fragments else {
        script.add("enable GL_RASTERIZER_DISCARD");
        return Ok(());
    };
    add_framebuffer(device, state, script)?;
    let corners = last
        .and_then(|own| own.corners())
        .unwrap_or(draw.topology.corners());
    add_raster(&state.raster, corners, !fits_window(state), script);
    add_viewports(state, script);
    if state.layers > 1 && last.is_some_and(|own| own.built_in(BuiltIn::Layer).is_some()) {
        script.lacks("all the layers of the framebuffer are drawn to one");
    }
    add_output(&state.output, script);
    Ok(())
}
