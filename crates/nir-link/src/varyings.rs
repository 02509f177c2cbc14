//! Checks the vertex stage's outputs against the fragment stage's inputs.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use nir_core::limits::gl::{MAX_VARYING_COMPONENTS, MAX_VARYING_VECTORS};
use nir_core::{BuiltIn, Interpolation, Mode, Shader, Variable, VariableData};

use crate::connect::{color_outputs, located_words};
use crate::locations::SharedLocations;
use crate::types::{Match, as_locations, same_type, type_name};
use crate::{Checked, ErrorKind, FeedbackPlace, Port, Sampling, check_limit, is_builtin};

/// A variable as a port, at word 0.
pub(crate) fn port(variable: &VariableData) -> Port {
    let qualifiers = &variable.qualifiers;
    let block = (qualifiers.member_of.as_ref()).filter(|_| !is_builtin(&variable.name));
    // The elements of a member of an array of blocks lie apart, so it is matched by name.
    let scattered = block.is_some_and(|member| !member.dimensions.is_empty());
    Port {
        name: match block {
            Some(member) => format!("{}.{}", member.block, variable.name),
            None => variable.name.clone(),
        },
        ty: variable.ty.clone(),
        location: qualifiers.location.filter(|_| !scattered),
        component: qualifiers.component.unwrap_or(0),
        interpolation: qualifiers.interpolation,
        sampling: match (qualifiers.sample, qualifiers.centroid) {
            (true, _) => Sampling::Sample,
            (_, true) => Sampling::Centroid,
            _ => Sampling::Centre,
        },
        feedback: qualifiers.xfb_offset.map(|offset| FeedbackPlace {
            buffer: qualifiers.xfb_buffer.unwrap_or(0),
            offset,
            stride: qualifiers.xfb_stride,
        }),
        word: 0,
    }
}

/// Checks one stage's ports against the limits, and for overlapping locations.
pub(crate) fn check_ports(what: &str, ports: &[Port]) -> Checked {
    let own = ports.iter().filter(|port| !is_builtin(&port.name));
    let components = own.map(|port| port.ty.packed_size() / 4).sum();
    check_limit(
        format_args!("{what} components"),
        components,
        MAX_VARYING_COMPONENTS,
    )?;
    let (mut taken, mut kinds) = (HashSet::new(), SharedLocations::default());
    for port in ports {
        // A struct has its locations to itself.
        let scalar = as_locations(&port.ty).map(|((scalar, _), _)| scalar);
        for slot in located_words(port) {
            let (name, location) = (&port.name, slot / 4);
            if location >= u64::from(MAX_VARYING_VECTORS) {
                return Err(ErrorKind::Limit.of(
                    name,
                    format!("{what} `{name}` is past the limit of {MAX_VARYING_VECTORS} locations"),
                ));
            } else if !taken.insert(slot) {
                return Err(ErrorKind::Overlap.of(
                    name,
                    format!("{what} `{name}` overlaps another at location {location}"),
                ));
            }
            scalar.map_or(Ok(()), |scalar| kinds.add(name, location, scalar))?;
        }
    }
    Ok(())
}

/// Checks the stages against each other, and gives the outputs that the fragment stage reads.
pub(crate) fn match_stages(vertex: &Shader, fragment: &Shader) -> Checked<HashSet<Variable>> {
    let mut by_name = HashMap::new();
    let mut by_location = HashMap::new();
    for (id, output) in declared(vertex, Mode::Output) {
        let port = port(output);
        by_location.extend(port.location.map(|at| ((at, port.component), id)));
        by_name.insert(port.name, id);
    }
    let rules = Rules {
        version: vertex.info.version.max(fragment.info.version),
        es: vertex.info.es,
    };
    let mut needed = HashSet::new();
    // SPIR-V matches component by component, and lets an input go without an output.
    let lenient = vertex.info.version == 0 || fragment.info.version == 0;
    if lenient {
        needed.extend(by_location.values().copied());
    } else {
        check_blocks(vertex, fragment)?;
    }
    for (_, input) in declared(fragment, Mode::Input) {
        let (port, used) = (port(input), !input.qualifiers.unused);
        let name = port.name.as_str();
        if is_builtin(name) {
            let colors = color_outputs(name);
            let names = colors
                .as_ref()
                .map_or(std::slice::from_ref(&name), |pair| pair);
            let sources = names.iter().filter_map(|&name| by_name.get(name).copied());
            for id in sources.filter(|_| used) {
                check_builtin(&vertex.variables[id], input)?;
                needed.insert(id);
            }
            rules.check_invariant_system_value(input, vertex)?;
            continue;
        }
        let output = match port.location {
            Some(location) => by_location.get(&(location, port.component)),
            None => by_name.get(name),
        };
        match output {
            Some(&id) if lenient => needed.extend([id]),
            Some(&id) => {
                rules.check_pair(name, &vertex.variables[id], input)?;
                needed.extend(used.then_some(id));
            }
            None if used && !lenient => {
                return Err(ErrorKind::Mismatch.of(
                    name,
                    format!("fragment input `{name}` has no matching vertex output"),
                ));
            }
            None => {}
        }
    }
    Ok(needed)
}

fn declared(shader: &Shader, mode: Mode) -> impl Iterator<Item = (Variable, &VariableData)> {
    (shader.variables.iter())
        .filter(move |(_, variable)| variable.mode == mode && !variable.qualifiers.interpolants)
}

/// Blocks of the same name must have the same members in the same order, and the same dimensions.
fn check_blocks(vertex: &Shader, fragment: &Shader) -> Checked {
    let blocks = |shader, mode| {
        let mut blocks = BTreeMap::<&str, Vec<_>>::new();
        for (_, variable) in declared(shader, mode) {
            if let Some(member) = &variable.qualifiers.member_of
                && !is_builtin(&variable.name)
            {
                let entry = (member.index, &variable.name, &member.dimensions);
                blocks.entry(&member.block).or_default().push(entry);
            }
        }
        blocks.values_mut().for_each(|members| members.sort());
        blocks
    };
    let outputs = blocks(vertex, Mode::Output);
    for (name, members) in blocks(fragment, Mode::Input) {
        if outputs.get(name).is_some_and(|other| *other != members) {
            return Err(ErrorKind::Mismatch.of(
                name,
                format!(
                    "block `{name}` is declared differently in the vertex and fragment shaders"
                ),
            ));
        }
    }
    Ok(())
}

/// For a built-in colour no qualifier means the shade model, which is not the same as `smooth`.
fn check_builtin(output: &VariableData, input: &VariableData) -> Checked {
    let (a, b) = (&output.qualifiers, &input.qualifiers);
    if color_outputs(&input.name).is_some() && !a.unused && a.interpolation != b.interpolation {
        return Err(ErrorKind::Mismatch.of(
            &input.name,
            format!(
                "`{}` and `{}` have different interpolation qualifiers",
                output.name, input.name
            ),
        ));
    }
    Ok(())
}

/// The language version that decides what must match.
struct Rules {
    version: u32,
    es: bool,
}

impl Rules {
    fn before(&self, desktop: u32, es: u32) -> bool {
        self.version < if self.es { es } else { desktop }
    }

    fn check_pair(&self, name: &str, output: &VariableData, input: &VariableData) -> Checked {
        let (a, b) = (&output.qualifiers, &input.qualifiers);
        if !same_type(&output.ty, &input.ty, Match::Members) {
            return Err(ErrorKind::Mismatch.of(name, format!(
                "`{name}` is a {} in the vertex shader, but a different {} in the fragment shader",
                type_name(&output.ty),
                type_name(&input.ty)
            )));
        }
        if self.before(130, 0) && a.unused && !b.unused {
            return Err(ErrorKind::Mismatch.of(
                name,
                format!(
                    "the fragment shader reads `{name}`, which the vertex shader does not write"
                ),
            ));
        }
        let smooth = Interpolation::Smooth;
        let interpolation = a.interpolation.unwrap_or(smooth) != b.interpolation.unwrap_or(smooth);
        // `#pragma STDGL invariant(all)` makes outputs precise, and they then fit either input.
        let invariance = a.invariant != b.invariant && !(a.precise && b.invariant);
        let differences = [
            ("interpolation", interpolation && self.before(440, u32::MAX)),
            ("`sample`", a.sample != b.sample && self.before(430, 0)),
            ("`invariant`", invariance && self.before(420, 300)),
        ];
        match differences.iter().find(|(_, differs)| *differs) {
            Some((qualifier, _)) => Err(ErrorKind::Mismatch.of(name, format!(
                "`{name}` has different {qualifier} qualifiers in the vertex and fragment shaders"
            ))),
            None => Ok(()),
        }
    }

    /// In GLSL ES 1.00 a fragment's position can be invariant only if the vertex's is.
    fn check_invariant_system_value(&self, input: &VariableData, vertex: &Shader) -> Checked {
        let source = match input.built_in() {
            Some(BuiltIn::FragCoord) => BuiltIn::Position,
            Some(BuiltIn::PointCoord) => BuiltIn::PointSize,
            _ => return Ok(()),
        };
        let is_invariant_source = |(_, output): (_, &VariableData)| {
            output.built_in() == Some(source)
                && (output.qualifiers.invariant || output.qualifiers.precise)
        };
        if self.before(0, 300)
            && input.qualifiers.invariant
            && !declared(vertex, Mode::Output).any(is_invariant_source)
        {
            return Err(ErrorKind::Mismatch.of(
                &input.name,
                format!("`{}` is invariant, but `{source}` is not", input.name),
            ));
        }
        Ok(())
    }
}
