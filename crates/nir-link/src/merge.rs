//! Finds the declarations in different stages that are the same uniform or block.

use hashbrown::HashMap;
use nir_core::{Mode, Placement, Shader, Type, Variable, VariableData};

use crate::types::{Match, field_precisions, same_type, type_name};
use crate::{Checked, ErrorKind, Stages};

/// One uniform or block of the program.
pub(crate) struct Global {
    /// What all its declarations say together.
    pub data: VariableData,
    /// The stages that use it.
    pub stages: Stages,
    /// Each declaration, with the index of its shader.
    pub declarations: Vec<(usize, Variable)>,
}

impl Global {
    pub fn is_used(&self) -> bool {
        self.stages != Stages::default()
    }

    pub fn set_placement(&self, shaders: &mut [Shader], placement: Placement) {
        for &(shader, variable) in &self.declarations {
            shaders[shader].variables[variable].qualifiers.placement = Some(placement);
        }
    }
}

/// What makes two declarations the same object.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Name(&'a str),
    Location(u32),
    Binding(u32),
    /// A Vulkan handle, with its binding.
    Handle(&'a str, Option<u32>),
    /// Push constants, of which each stage may declare its own part.
    Pushed(&'a str, &'a [u32]),
    /// Subroutine uniforms, and what has nothing to be known by.
    Alone(usize, Variable),
}

fn key<'a>(shader: &Shader, variable: &'a VariableData, alone: Key<'a>) -> Key<'a> {
    let qualifiers = &variable.qualifiers;
    let is_glsl = shader.info.version != 0;
    match (qualifiers.location, qualifiers.binding) {
        _ if !qualifiers.subroutines.is_empty() => alone,
        (Some(location), _) if !is_glsl => Key::Location(location),
        (_, Some(binding))
            if (!is_glsl || qualifiers.set.is_some()) && variable.mode != Mode::Uniform =>
        {
            Key::Binding(binding)
        }
        _ if variable.name.is_empty() => alone,
        _ if !qualifiers.push_offsets.is_empty() => {
            Key::Pushed(&variable.name, &qualifiers.push_offsets)
        }
        (_, binding) if qualifiers.set.is_some() => Key::Handle(&variable.name, binding),
        _ => Key::Name(&variable.name),
    }
}

/// The program's variables of one mode, in the order of their first declarations.
pub(crate) fn merge(shaders: &[Shader], mode: Mode) -> Checked<Vec<Global>> {
    let mut globals = Vec::<Global>::new();
    let mut indices = HashMap::<Key, usize>::new();
    for (index, shader) in shaders.iter().enumerate() {
        for (id, variable) in shader
            .variables
            .iter()
            .filter(|(_, v)| v.mode == mode && !v.qualifiers.view)
        {
            let mut key = key(shader, variable, Key::Alone(index, id));
            // SPIR-V may give one binding to several variables of a stage, each with its own type.
            if (indices.get(&key)).is_some_and(|&at| globals[at].declarations[0].0 == index) {
                key = Key::Alone(index, id);
            }
            let at = *indices.entry(key).or_insert(globals.len());
            match globals.get_mut(at) {
                Some(global) => combine(global, variable, shader)?,
                None => globals.push(Global {
                    data: variable.clone(),
                    stages: Stages::default(),
                    declarations: Vec::new(),
                }),
            }
            globals[at].declarations.push((index, id));
            if !variable.qualifiers.unused {
                globals[at].stages.insert(shader.stage);
            }
        }
    }
    if shaders.iter().all(|shader| shader.info.version != 0) && mode != Mode::Uniform {
        check_unqualified_names(&globals)?;
    }
    Ok(globals)
}

/// The members of blocks without an instance name share one scope in all stages (GLSL 4.50, 4.3.9).
fn check_unqualified_names(blocks: &[Global]) -> Checked {
    let mut owners = HashMap::new();
    for block in blocks
        .iter()
        .map(|own| &own.data)
        .filter(|own| !own.qualifiers.instanced && own.qualifiers.set.is_none())
    {
        let Type::Struct(members) = &block.ty else {
            continue;
        };
        for name in members.fields.iter().map(|field| &field.name) {
            if let Some(other) = owners
                .insert(name, &block.name)
                .filter(|&other| *other != block.name)
            {
                let message = format!(
                    "`{name}` is a member of both `{other}` and `{}`",
                    block.name
                );
                return Err(ErrorKind::Mismatch.of(&block.name, message));
            }
        }
    }
    Ok(())
}

fn combine(global: &mut Global, other: &VariableData, shader: &Shader) -> Checked {
    let both_used = global.is_used() && !other.qualifiers.unused;
    let data = &mut global.data;
    let what = match data.mode {
        Mode::Uniform => "uniform",
        _ => "block",
    };
    let differs = |how: &str| {
        ErrorKind::Mismatch.of(
            &other.name,
            format!("{what} `{}` has different {how} in two stages", other.name),
        )
    };
    if (shader.info.version == 0 || other.qualifiers.set.is_some()) && data.mode != Mode::Uniform {
        // Each stage may declare only the members that it needs.
        if other.ty.packed_size() > data.ty.packed_size() {
            data.ty = other.ty.clone();
        }
        return Ok(());
    }
    let strictness = match shader.info.version {
        0 => Match::Layout,
        _ => Match::Names,
    };
    if holds_implicit_array(other, data) {
        data.ty = other.ty.clone();
        data.qualifiers.implicit_size = other.qualifiers.implicit_size;
    } else if !holds_implicit_array(data, other) && !same_type(&data.ty, &other.ty, strictness) {
        let (first, second) = (type_name(&data.ty), type_name(&other.ty));
        return Err(match first == second {
            true => differs("members"),
            false => differs(&format!("types, {first} and {second},")),
        });
    }
    let [our_fields, their_fields] = [&data.ty, &other.ty].map(|ty| {
        let mut all = Vec::new();
        // The members of a block need not agree.
        if other.mode == Mode::Uniform {
            field_precisions(ty, &mut all);
        }
        all
    });
    let (ours, theirs) = (&mut data.qualifiers, &other.qualifiers);
    // GLSL ES 1.00 was written so that only uniforms that both stages use need agree.
    let precision_matters = shader.info.es && (shader.info.version >= 300 || both_used);
    let agreements = [
        ("locations", unify(&mut ours.location, &theirs.location)),
        ("bindings", unify(&mut ours.binding, &theirs.binding)),
        ("offsets", unify(&mut ours.offset, &theirs.offset)),
        (
            "initializers",
            unify(&mut ours.initializer, &theirs.initializer),
        ),
        ("image formats", ours.format == theirs.format),
        ("layouts", ours.packing == theirs.packing),
        (
            "use of an instance name",
            ours.instanced == theirs.instanced,
        ),
        (
            "precisions",
            !precision_matters
                || (unify(&mut ours.precision, &theirs.precision) && our_fields == their_fields),
        ),
    ];
    match agreements.iter().find(|(_, agrees)| !agrees) {
        Some((how, _)) => Err(differs(how)),
        None => Ok(()),
    }
}

/// Whether `inner` is an array of implicit size that fits in the array `outer`.
fn holds_implicit_array(outer: &VariableData, inner: &VariableData) -> bool {
    let (Type::Array(large), Type::Array(small)) = (&outer.ty, &inner.ty) else {
        return false;
    };
    inner.qualifiers.implicit_size
        && small.length <= large.length
        && same_type(&large.element, &small.element, Match::Names)
}

/// Takes a fact that only the other declaration gives. False if the two contradict each other.
fn unify<T: Clone + PartialEq>(ours: &mut Option<T>, theirs: &Option<T>) -> bool {
    if ours.is_none() {
        ours.clone_from(theirs);
    }
    theirs.is_none() || ours == theirs
}
