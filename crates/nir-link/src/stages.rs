//! The rules for which stages make a program, and each stage's inputs and outputs.

use hashbrown::HashSet;
use nir_core::limits::gl::*;
use nir_core::{
    BuiltIn, Function, Intrinsic, Mode, Op, Shader, Shape, Stage, Variable, VariableData,
    interpolant,
};

use crate::varyings::{check_ports, port};
use crate::{
    Checked, ComputeInterface, ErrorKind, FragmentInterface, LinkOptions, Port, Sampling,
    VertexInterface, attributes, check_limit, colors, words,
};

/// The outputs that clipping and rasterisation read.
const FIXED_FUNCTION_OUTPUTS: [BuiltIn; 5] = [
    BuiltIn::Position,
    BuiltIn::PointSize,
    BuiltIn::ClipVertex,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
];

pub(crate) fn check(shaders: &[Shader]) -> Checked {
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

/// `needed` holds the outputs that the fragment stage reads, if there is one.
pub(crate) fn place_vertex(
    shader: &mut Shader,
    needed: Option<&HashSet<Variable>>,
    options: &LinkOptions,
) -> Checked<VertexInterface> {
    let mut layout = words::place_system_values(shader)?;
    let attributes = attributes::place(shader, options, &mut layout.input_words)?;
    let mut outputs = Vec::new();
    for (id, variable) in shader.variables.iter_mut() {
        if variable.mode != Mode::Output {
            continue;
        }
        let mut port = port(variable);
        let wanted = needed.is_none_or(|needed| needed.contains(&id))
            || BuiltIn::named(&port.name).is_some_and(|own| FIXED_FUNCTION_OUTPUTS.contains(&own));
        let captured = port.feedback.is_some() || options.kept_outputs.contains(&port.name);
        if (wanted && !variable.qualifiers.unused) || captured {
            port.word = words::place(variable, &mut layout.output_words)?;
            outputs.push(port);
        }
    }
    check_ports("vertex output", &outputs)?;
    let interface = VertexInterface {
        layout,
        attributes,
        outputs,
    };
    check_fixed_function_outputs(shader, &interface)?;
    Ok(interface)
}

fn check_fixed_function_outputs(shader: &Shader, interface: &VertexInterface) -> Checked {
    let info = &shader.info;
    if !info.es
        && (1..140).contains(&info.version)
        && interface.built_in(BuiltIn::Position).is_none()
    {
        return Err(ErrorKind::Declaration
            .says("before GLSL 1.40, a vertex shader must write `gl_Position`"));
    }
    let size = |name| {
        interface
            .built_in(name)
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
    for variable in words::used(shader, Mode::Input) {
        if variable.qualifiers.placement.is_none() {
            let mut port = port(variable);
            port.word = words::place(variable, &mut interface.layout.input_words)?;
            match variable.qualifiers.interpolants {
                true => interface.interpolants.extend(interpolants(&port)),
                false => interface.inputs.push(port),
            }
        }
    }
    check_ports("fragment input", &interface.inputs)?;
    colors::place(shader, options, &mut interface)?;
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
