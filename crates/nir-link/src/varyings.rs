//! Checks each stage's outputs against the next stage's inputs.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use nir_core::limits::gl::{MAX_VARYING_COMPONENTS, MAX_VARYING_VECTORS, MAX_VERTEX_STREAMS};
use nir_core::{BuiltIn, Interpolation, Mode, Shader, Stage, Variable, VariableData};

use crate::connect::{color_outputs, located_words};
use crate::locations::SharedLocations;
use crate::types::{Match, as_locations, field_precisions, same_type, type_name};
use crate::{Checked, ErrorKind, FeedbackPlace, Port, Sampling, check_limit, is_builtin};

/// What it takes to read a shader's inputs and outputs.
#[derive(Clone, Copy)]
pub(crate) struct Side {
    stage: Stage,
    flattened: bool,
}

impl Side {
    pub fn of(shader: &Shader) -> Self {
        Self {
            stage: shader.stage,
            flattened: shader.info.flattened,
        }
    }

    fn is_arrayed(self, variable: &VariableData) -> bool {
        let is_collected =
            self.flattened && (self.stage, variable.mode) == (Stage::Geometry, Mode::Output);
        is_collected || variable.is_per_vertex(self.stage)
    }

    /// The dimensions of the array of blocks that a variable is a member of, in one vertex.
    fn block_dimensions(self, variable: &VariableData) -> &[u32] {
        let all = variable
            .qualifiers
            .member_of
            .as_ref()
            .map_or(&[][..], |own| &own.dimensions);
        all.get(variable.is_per_vertex(self.stage).into()..)
            .unwrap_or_default()
    }

    /// A variable as a port, at word 0.
    pub fn port(self, variable: &VariableData) -> Checked<Port> {
        let (name, qualifiers) = (&variable.name, &variable.qualifiers);
        let (ty, vertices) = match variable.ty.element().zip(variable.ty.length()) {
            _ if !self.is_arrayed(variable) => (variable.ty.clone(), None),
            Some((element, length)) => (element, Some(u16::try_from(length).unwrap_or(u16::MAX))),
            None => {
                return Err(ErrorKind::Declaration.of(
                    name,
                    format!("`{name}` must be an array with an element for each vertex"),
                ));
            }
        };
        check_limit(
            "vertex streams",
            qualifiers.stream.saturating_add(1),
            MAX_VERTEX_STREAMS,
        )?;
        let block = qualifiers.member_of.as_ref().filter(|_| !is_builtin(name));
        // The elements of a member of an array of blocks lie apart, so it is matched by name.
        let scattered = !self.block_dimensions(variable).is_empty();
        let is_level = matches!(
            variable.built_in(),
            Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner)
        );
        Ok(Port {
            name: match block {
                Some(member) => format!("{}.{name}", member.block),
                None => name.clone(),
            },
            ty,
            vertices,
            is_anonymous: block.is_some() && !qualifiers.instanced,
            block_dimensions: self.block_dimensions(variable).to_vec(),
            patch: qualifiers.patch || is_level,
            stream: qualifiers.stream,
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
            row: 0,
        })
    }
}

/// Checks one stage's ports against the limits, and for overlapping locations.
pub(crate) fn check_ports(what: &str, ports: &[Port]) -> Checked {
    let (patch, per_vertex): (Vec<_>, Vec<_>) = ports.iter().partition(|port| port.patch);
    check_locations(what, &per_vertex)?;
    check_locations(&format!("per-patch {what}"), &patch)
}

fn check_locations(what: &str, ports: &[&Port]) -> Checked {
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

/// A declared input or output.
struct Declared<'a> {
    id: Variable,
    data: &'a VariableData,
    port: Port,
}

fn ports(shader: &Shader, mode: Mode) -> Checked<Vec<Declared<'_>>> {
    let is_port = |(_, data): &(_, &VariableData)| {
        data.built_in() != Some(BuiltIn::EmitFlags) && !data.qualifiers.fetched
    };
    let describe = |(id, data)| {
        Ok(Declared {
            id,
            data,
            port: Side::of(shader).port(data)?,
        })
    };
    declared(shader, mode)
        .filter(is_port)
        .map(describe)
        .collect()
}

/// The output that feeds an input: by location where the input has one, otherwise by name.
fn source<'a>(outputs: &'a [Declared], input: &Port) -> Option<&'a Declared<'a>> {
    let place = |port: &Port| (port.location, port.component, port.patch);
    outputs.iter().find(|output| match input.location {
        Some(_) => place(&output.port) == place(input),
        None => output.port.name == input.name,
    })
}

/// Checks two stages against each other, and gives the outputs that the second reads.
pub(crate) fn match_stages(from: &Shader, to: &Shader) -> Checked<HashSet<Variable>> {
    let (outputs, rules) = (ports(from, Mode::Output)?, Rules::between(from, to));
    let mut needed = HashSet::new();
    // SPIR-V matches component by component, and lets an input go without an output.
    let lenient = from.info.version == 0 || to.info.version == 0;
    if lenient {
        needed.extend(
            outputs
                .iter()
                .filter(|own| own.port.location.is_some())
                .map(|own| own.id),
        );
    } else {
        check_blocks(from, to)?;
    }
    for input in ports(to, Mode::Input)? {
        let (name, used) = (input.port.name.as_str(), !input.data.qualifiers.unused);
        if is_builtin(name) {
            let colors = color_outputs(name);
            let names = colors
                .as_ref()
                .map_or(std::slice::from_ref(&name), |pair| pair);
            for output in outputs
                .iter()
                .filter(|own| used && names.contains(&own.port.name.as_str()))
            {
                check_builtin(output.data, input.data)?;
                needed.insert(output.id);
            }
            rules.check_invariant_system_value(input.data, from)?;
            continue;
        }
        match source(&outputs, &input.port) {
            Some(output) if lenient => needed.extend([output.id]),
            Some(output) => {
                rules.check_pair(output, &input)?;
                needed.extend(used.then_some(output.id));
            }
            None if used && !lenient => return Err(rules.unmatched(name)),
            None => {}
        }
    }
    Ok(needed)
}

/// Checks that stages of two programs fit as OpenGL ES 3.2 demands in section 7.4.1: each output
/// has an input and each input an output, of one type and precision.
pub fn check_exact_match(from: &Shader, to: &Shader) -> Result<(), crate::Error> {
    let own = |shader, mode| -> Checked<Vec<Declared>> {
        let mut all = ports(shader, mode)?;
        all.retain(|own| !is_builtin(&own.port.name));
        Ok(all)
    };
    let (outputs, inputs) = (own(from, Mode::Output)?, own(to, Mode::Input)?);
    let rules = Rules::between(from, to);
    let mut unread: HashSet<Variable> = outputs.iter().map(|own| own.id).collect();
    for input in &inputs {
        let name = &input.port.name;
        let output = source(&outputs, &input.port)
            .filter(|output| output.port.location == input.port.location)
            .ok_or_else(|| rules.unmatched(name))?;
        rules.check_pair(output, input)?;
        if !same_type(&output.port.ty, &input.port.ty, Match::Names) {
            let Rules { from, to, .. } = rules;
            return Err(ErrorKind::Mismatch.of(
                name,
                format!(
                    "the struct of `{name}` has different names in the {from} and {to} shaders"
                ),
            ));
        }
        let precisions = |own: &Declared| {
            let mut all = vec![own.data.qualifiers.precision];
            field_precisions(&own.port.ty, &mut all);
            all
        };
        if precisions(output) != precisions(input) {
            return Err(rules.differs(name, "precision"));
        }
        unread.remove(&output.id);
    }
    check_blocks(from, to)?;
    match outputs.iter().find(|own| unread.contains(&own.id)) {
        None => Ok(()),
        Some(Declared {
            port: Port { name, .. },
            ..
        }) => Err(ErrorKind::Mismatch.of(
            name,
            format!(
                "{} output `{name}` has no matching {} input",
                rules.from, rules.to
            ),
        )),
    }
}

fn declared(shader: &Shader, mode: Mode) -> impl Iterator<Item = (Variable, &VariableData)> {
    (shader.variables.iter())
        .filter(move |(_, variable)| variable.mode == mode && !variable.qualifiers.interpolants)
}

/// Blocks of the same name must have the same members in the same order, and the same dimensions.
fn check_blocks(from: &Shader, to: &Shader) -> Checked {
    let blocks = |shader, mode| {
        let mut blocks = BTreeMap::<&str, Vec<_>>::new();
        for (_, variable) in declared(shader, mode) {
            if let Some(member) = &variable.qualifiers.member_of {
                // The members of `gl_PerVertex` may be redeclared in any order.
                let index = if is_builtin(&variable.name) {
                    0
                } else {
                    member.index
                };
                let entry = (
                    index,
                    &variable.name,
                    Side::of(shader).block_dimensions(variable),
                );
                blocks.entry(&member.block).or_default().push(entry);
            }
        }
        blocks.values_mut().for_each(|members| members.sort());
        blocks
    };
    let outputs = blocks(from, Mode::Output);
    for (name, members) in blocks(to, Mode::Input) {
        if outputs.get(name).is_some_and(|other| *other != members) {
            let (from, to) = (from.stage.title(), to.stage.title());
            return Err(ErrorKind::Mismatch.of(
                name,
                format!("block `{name}` is declared differently in the {from} and {to} shaders"),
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
    /// The titles of the two stages.
    from: &'static str,
    to: &'static str,
    is_rasterised: bool,
}

impl Rules {
    fn between(from: &Shader, to: &Shader) -> Self {
        Self {
            version: from.info.version.max(to.info.version),
            es: from.info.es,
            from: from.stage.title(),
            to: to.stage.title(),
            is_rasterised: to.stage == Stage::Fragment,
        }
    }

    fn unmatched(&self, name: &str) -> crate::Error {
        let Self { from, to, .. } = self;
        ErrorKind::Mismatch.of(
            name,
            format!("{to} input `{name}` has no matching {from} output"),
        )
    }

    fn differs(&self, name: &str, qualifier: &str) -> crate::Error {
        let Self { from, to, .. } = self;
        ErrorKind::Mismatch.of(
            name,
            format!("`{name}` has different {qualifier} qualifiers in the {from} and {to} shaders"),
        )
    }

    fn before(&self, desktop: u32, es: u32) -> bool {
        self.version < if self.es { es } else { desktop }
    }

    fn check_pair(&self, output: &Declared, input: &Declared) -> Checked {
        let (a, b) = (&output.data.qualifiers, &input.data.qualifiers);
        let (name, Self { from, to, .. }) = (&input.port.name, self);
        if !same_type(&output.port.ty, &input.port.ty, Match::Members) {
            let [first, second] = [output, input].map(|own| type_name(&own.port.ty));
            return Err(ErrorKind::Mismatch.of(name, format!("`{name}` is a {first} in the {from} shader, but a different {second} in the {to} shader")));
        }
        if a.stream != 0 && self.is_rasterised {
            return Err(ErrorKind::Mismatch.of(
                name,
                format!(
                    "`{name}` is in stream {}, and only stream 0 is rasterised",
                    a.stream
                ),
            ));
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
            ("`patch`", a.patch != b.patch),
            ("`sample`", a.sample != b.sample && self.before(430, 0)),
            ("`invariant`", invariance && self.before(420, 300)),
        ];
        match differences.iter().find(|(_, differs)| *differs) {
            Some((qualifier, _)) => Err(self.differs(name, qualifier)),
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
