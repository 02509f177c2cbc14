//! The rules for which stages make a program, and each stage's inputs and outputs.

use hashbrown::HashSet;
use nir_core::limits::gl::*;
use nir_core::{
    BuiltIn, Function, Intrinsic, Mode, Op, Shader, Shape, Stage, Variable, VariableData,
    interpolant,
};

use crate::varyings::{Side, check_ports};
use crate::{
    Checked, ComputeInterface, ErrorKind, FragmentInterface, LinkOptions, Port, Sampling,
    VertexInterface, attributes, check_limit, colors, primitives, words,
};

/// The stage that another cannot run without (OpenGL 4.5 and OpenGL ES 3.2, section 7.3).
fn check_whole(shaders: &[Shader]) -> Checked {
    let has = |stage| shaders.iter().any(|own| own.stage == stage);
    for shader in shaders {
        let needed: &[Stage] = match shader.stage {
            Stage::TessControl => &[Stage::Vertex, Stage::TessEvaluation],
            Stage::TessEvaluation if shader.info.es => &[Stage::Vertex, Stage::TessControl],
            Stage::TessEvaluation | Stage::Geometry => &[Stage::Vertex],
            _ => &[],
        };
        if let Some(missing) = needed.iter().find(|&&stage| !has(stage)) {
            let (stage, missing) = (shader.stage.title(), missing.title());
            return Err(ErrorKind::Stages.says(format!(
                "a program with a {stage} shader needs a {missing} shader"
            )));
        }
    }
    Ok(())
}

pub(crate) fn check(shaders: &[Shader], options: &LinkOptions) -> Checked {
    if options.is_whole {
        check_whole(shaders)?;
    }
    if shaders.is_empty() {
        return Err(ErrorKind::Stages.says("the program has no shaders"));
    }
    for (index, shader) in shaders.iter().enumerate() {
        for other in &shaders[..index] {
            let (a, b) = (&shader.info, &other.info);
            if shader.stage == other.stage {
                return Err(
                    ErrorKind::Stages.says(format!("the program has two {} stages", shader.stage))
                );
            } else if shader.stage == Stage::Compute || other.stage == Stage::Compute {
                return Err(
                    ErrorKind::Stages.says("a compute shader cannot be linked with another stage")
                );
            } else if a.version == 0 || b.version == 0 {
                continue;
            } else if a.es != b.es {
                return Err(ErrorKind::Stages.says("GLSL ES cannot be linked with desktop GLSL"));
            } else if a.es && a.version != b.version {
                return Err(ErrorKind::Stages.says("the stages have different versions of GLSL ES"));
            }
        }
    }
    Ok(())
}

/// Places a stage before the rasteriser. `needed` holds the outputs that the next stage reads, if
/// there is one.
pub(crate) fn place_vertex(
    shader: &mut Shader,
    (needed, is_last): (Option<&HashSet<Variable>>, bool),
    options: &LinkOptions,
) -> Checked<VertexInterface> {
    let (stage, side) = (shader.stage, Side::of(shader));
    let output_vertices = primitives::output_vertices(shader)?;
    let mut layout = words::place_system_values(shader)?;
    let (mut attributes, mut inputs) = (Vec::new(), Vec::new());
    if stage == Stage::Vertex {
        attributes = attributes::place(shader, options, &mut layout.input_words)?;
    } else {
        inputs = place_inputs(shader, &mut layout.input_words)?;
    }
    let (mut outputs, mut word) = (Vec::new(), 0);
    for (id, variable) in shader.variables.iter_mut() {
        if variable.mode != Mode::Output || variable.built_in() == Some(BuiltIn::EmitFlags) {
            continue;
        }
        let mut port = side.port(variable)?;
        let is_level = port.patch && port.is_fixed_function();
        let wanted = needed.is_none_or(|needed| needed.contains(&id))
            || (is_last && port.is_fixed_function())
            || is_level;
        port.feedback.take_if(|_| !is_last);
        let captured = port.feedback.is_some()
            || (is_last && options.kept_outputs.iter().any(|name| port.is_named(name)));
        if (wanted && !variable.qualifiers.unused) || captured {
            if port.vertices.is_some_and(|count| count != output_vertices) {
                return Err(ErrorKind::Declaration.of(
                    &port.name,
                    format!("`{}` must have {output_vertices} elements", port.name),
                ));
            }
            if stage == Stage::Geometry {
                port.vertices = Some(output_vertices);
            }
            let size = port.ty.packed_size() / 4;
            let room = size.saturating_mul(port.vertices.unwrap_or(1).into());
            port.row = words::place_sized(variable, room, &mut layout.output_words)?;
            (port.word, word) = (word, word + size as u16);
            outputs.push(port);
        }
    }
    check_ports(&format!("{} output", stage.title()), &outputs)?;
    let emit_flags = (stage == Stage::Geometry)
        .then(|| primitives::place_emit_flags(shader, output_vertices, &mut layout))
        .transpose()?;
    let interface = VertexInterface {
        stage,
        primitives: shader.info.primitives.clone(),
        inputs,
        output_vertices,
        emit_flags,
        layout,
        attributes,
        outputs,
    };
    check_fixed_function_outputs(shader, &interface, is_last)?;
    Ok(interface)
}

/// Places the inputs that an earlier stage feeds, and their interpolants.
fn place_inputs(shader: &mut Shader, input_words: &mut u16) -> Checked<Vec<Port>> {
    let (side, what) = (Side::of(shader), format!("{} input", shader.stage.title()));
    let (mut inputs, mut arrays) = (Vec::new(), Vec::new());
    for variable in words::used(shader, Mode::Input) {
        if variable.qualifiers.placement.is_none() && !variable.qualifiers.fetched {
            let mut port = side.port(variable)?;
            port.row = words::place(variable, input_words)?;
            port.word = port.row;
            match variable.qualifiers.interpolants {
                true => arrays.extend(interpolants(&port)),
                false => inputs.push(port),
            }
        }
    }
    check_ports(&what, &inputs)?;
    Ok([inputs, arrays].concat())
}

fn check_fixed_function_outputs(
    shader: &Shader,
    interface: &VertexInterface,
    is_last: bool,
) -> Checked {
    let info = &shader.info;
    if !info.es
        && is_last
        && (1..140).contains(&info.version)
        && interface.built_in(BuiltIn::Position).is_none()
    {
        return Err(ErrorKind::Declaration
            .says("before GLSL 1.40, a vertex shader must write `gl_Position`"));
    }
    let side = Side::of(shader);
    let written = shader
        .variables
        .values()
        .filter(|own| own.mode == Mode::Output && !own.qualifiers.unused);
    let written = written
        .map(|own| side.port(own))
        .collect::<Checked<Vec<Port>>>()?;
    let size = |name: BuiltIn| {
        let mut ports = written.iter().chain(&interface.outputs);
        ports
            .find(|port| port.name == name.name())
            .map_or(0, |port| port.ty.scalar_count())
    };
    let distances = size(BuiltIn::ClipDistance) + size(BuiltIn::CullDistance);
    if distances > 0 && size(BuiltIn::ClipVertex) > 0 {
        return Err(ErrorKind::Declaration
            .says("a shader cannot write both `gl_ClipVertex` and clip distances"));
    }
    for (name, components) in [
        (BuiltIn::Position, 4),
        (BuiltIn::ClipVertex, 4),
        (BuiltIn::PointSize, 1),
        (BuiltIn::PrimitiveId, 1),
        (BuiltIn::Layer, 1),
        (BuiltIn::ViewportIndex, 1),
        (BuiltIn::TessLevelOuter, 4),
        (BuiltIn::TessLevelInner, 2),
    ] {
        if interface.built_in(name).is_some() && size(name) != components {
            return Err(ErrorKind::Declaration.of(
                name.name(),
                format!("`{name}` must have {components} components"),
            ));
        }
    }
    check_limit("clip and cull distances", distances, MAX_CLIP_DISTANCES)
}

/// A port for each element of an array of interpolants.
fn interpolants(array: &Port) -> Vec<Port> {
    let (Some(ty), Some(length)) = (array.ty.element(), array.ty.length()) else {
        return Vec::new();
    };
    let element = |index: u32| Port {
        ty: ty.clone(),
        sampling: Sampling::Interpolant(index),
        word: array.word + (index * ty.packed_size() / 4) as u16,
        ..array.clone()
    };
    (0..length.min(interpolant::COUNT)).map(element).collect()
}

/// `gl_HelperInvocation` becomes true when its invocation is demoted, which an input cannot.
fn follow_demotion(shader: &mut Shader) {
    let demotes = |own: &Function| {
        own.all_insts()
            .any(|inst| own[inst].op == Op::Intrinsic(Intrinsic::Discard))
    };
    let is_input = |&variable: &Variable| {
        shader.variables[variable].built_in() == Some(BuiltIn::HelperInvocation)
    };
    let input = shader.variables.keys().find(is_input);
    let Some(input) = input.filter(|_| shader.functions().values().any(demotes)) else {
        return;
    };
    shader.edit_each(|editor| {
        editor.for_each_inst(|b, inst| {
            let is_load = matches!(b[inst].op, Op::Intrinsic(Intrinsic::LoadDeref { .. }));
            if is_load && b.deref_path(b.argument(inst, 0)).variable == input {
                let now = b.intrinsic(Intrinsic::IsHelper, &[], Shape::BOOL);
                b.rewrite_uses(inst, now);
            }
        })
    });
}

pub(crate) fn place_fragment(
    shader: &mut Shader,
    options: &LinkOptions,
) -> Checked<FragmentInterface> {
    follow_demotion(shader);
    let mut interface = FragmentInterface {
        layout: words::place_system_values(shader)?,
        ..FragmentInterface::default()
    };
    let inputs = place_inputs(shader, &mut interface.layout.input_words)?.into_iter();
    (interface.interpolants, interface.inputs) =
        inputs.partition(|port| matches!(port.sampling, Sampling::Interpolant(_)));
    colors::place(shader, options, &mut interface)?;
    colors::place_fetched(shader, &mut interface)?;
    Ok(interface)
}

pub(crate) fn place_compute(shader: &mut Shader) -> Checked<ComputeInterface> {
    let workgroup_size = (shader.info.workgroup_size)
        .filter(|size| !size.contains(&0))
        .ok_or_else(|| {
            ErrorKind::Declaration.says("a compute shader must declare its local size")
        })?;
    for (size, limit) in workgroup_size.into_iter().zip(MAX_COMPUTE_WORK_GROUP_SIZE) {
        check_limit("invocations along one axis of a workgroup", size, limit)?;
    }
    check_limit(
        "invocations in a workgroup",
        workgroup_size.iter().product(),
        MAX_COMPUTE_WORK_GROUP_INVOCATIONS,
    )?;
    let viewed = shader.info.shared_bytes;
    let add = |sum: u32, shared: &mut VariableData| sum.saturating_add(shared.ty.packed_size());
    check_limit(
        "bytes of shared variables",
        words::used(shader, Mode::Shared)
            .filter(|own| !own.qualifiers.view)
            .fold(viewed, add),
        MAX_COMPUTE_SHARED_MEMORY_SIZE,
    )?;
    Ok(ComputeInterface {
        layout: words::place_system_values(shader)?,
        workgroup_size,
    })
}
