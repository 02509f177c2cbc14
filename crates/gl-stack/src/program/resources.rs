//! Introspection, in the terms of `glGetProgramResource*`. The older queries are views of it.

use std::sync::Arc;

use nir_core::{Mode, Stage, Type};
use nir_link::{Block, Member, Stages, split_subscript};

use super::Linked;
use super::capture::{CaptureBuffer, Captured};
use super::types::type_enumerant;
use crate::error::{bad_enum, below, ensure, error};
use crate::gl::*;
use crate::objects::lock;
use crate::{Context, Result};

/// The subroutine and subroutine uniform interfaces of each stage.
const SUBROUTINE_INTERFACES: [(Stage, [u32; 2]); 6] = [
    (
        Stage::Vertex,
        [VERTEX_SUBROUTINE, VERTEX_SUBROUTINE_UNIFORM],
    ),
    (
        Stage::TessControl,
        [TESS_CONTROL_SUBROUTINE, TESS_CONTROL_SUBROUTINE_UNIFORM],
    ),
    (
        Stage::TessEvaluation,
        [
            TESS_EVALUATION_SUBROUTINE,
            TESS_EVALUATION_SUBROUTINE_UNIFORM,
        ],
    ),
    (
        Stage::Geometry,
        [GEOMETRY_SUBROUTINE, GEOMETRY_SUBROUTINE_UNIFORM],
    ),
    (
        Stage::Fragment,
        [FRAGMENT_SUBROUTINE, FRAGMENT_SUBROUTINE_UNIFORM],
    ),
    (
        Stage::Compute,
        [COMPUTE_SUBROUTINE, COMPUTE_SUBROUTINE_UNIFORM],
    ),
];

/// By [`Stage`].
const REFERENCES: [u32; 6] = [
    REFERENCED_BY_VERTEX_SHADER,
    REFERENCED_BY_TESS_CONTROL_SHADER,
    REFERENCED_BY_TESS_EVALUATION_SHADER,
    REFERENCED_BY_GEOMETRY_SHADER,
    REFERENCED_BY_FRAGMENT_SHADER,
    REFERENCED_BY_COMPUTE_SHADER,
];

fn is_interface(name: u32) -> bool {
    matches!(
        name,
        UNIFORM..=TRANSFORM_FEEDBACK_VARYING | ATOMIC_COUNTER_BUFFER | TRANSFORM_FEEDBACK_BUFFER
    ) && name != IS_PER_PATCH
}

fn is_subroutine_uniform(interface: u32) -> bool {
    (VERTEX_SUBROUTINE_UNIFORM..=COMPUTE_SUBROUTINE_UNIFORM).contains(&interface)
}

/// Whether the resources of an interface have names.
fn has_names(interface: u32) -> bool {
    !matches!(interface, ATOMIC_COUNTER_BUFFER | TRANSFORM_FEEDBACK_BUFFER)
}

fn is_property(name: u32) -> bool {
    matches!(name, NAME_LENGTH..=LOCATION_INDEX | IS_PER_PATCH | LOCATION_COMPONENT..=TRANSFORM_FEEDBACK_BUFFER_STRIDE | NUM_COMPATIBLE_SUBROUTINES | COMPATIBLE_SUBROUTINES)
}

/// An active uniform, block, input, output or subroutine of a program.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its name; that of an array ends in `[0]`.
    pub name: String,
    /// A property with several values has an entry for each.
    properties: Vec<(u32, i32)>,
    /// The locations that each element of an array takes.
    pub(super) element_locations: u32,
}

impl Resource {
    /// The values of a property, as in `GL_ARRAY_SIZE`.
    pub fn property(&self, name: u32) -> Result<Vec<i32>> {
        let values: Vec<_> = self.values(name).collect();
        let count = match name {
            ACTIVE_VARIABLES => NUM_ACTIVE_VARIABLES,
            COMPATIBLE_SUBROUTINES => NUM_COMPATIBLE_SUBROUTINES,
            _ => name,
        };
        match self.values(count).next() {
            Some(_) => Ok(values),
            None if !is_property(name) => Err(bad_enum("a property of a resource", name)),
            None => Err(error!(
                INVALID_OPERATION,
                "`{}` has no {}",
                self.name,
                name_of(name)
            )),
        }
    }

    fn values(&self, name: u32) -> impl Iterator<Item = i32> {
        self.properties
            .iter()
            .filter(move |entry| entry.0 == name)
            .map(|entry| entry.1)
    }

    fn new(name: String) -> Self {
        Self {
            properties: vec![(NAME_LENGTH, name.len() as i32 + 1)],
            name,
            element_locations: 1,
        }
    }

    /// Makes it one of those whose interface has no names.
    fn nameless(mut self) -> Self {
        self.properties.retain(|own| own.0 != NAME_LENGTH);
        self
    }

    pub(super) fn variable(name: &str, ty: &Type, length: Option<u32>) -> Self {
        Self::new(format!("{name}{}", length.map_or("", |_| "[0]")))
            .with(TYPE, type_enumerant(ty))
            .with(ARRAY_SIZE, length.unwrap_or(1))
    }

    /// A value that is absent is -1.
    pub(super) fn with(mut self, name: u32, value: impl Into<Option<u32>>) -> Self {
        self.properties
            .push((name, value.into().map_or(-1, |value| value as i32)));
        self
    }

    fn with_list(self, count_name: u32, name: u32, values: Vec<u32>) -> Self {
        let counted = self.with(count_name, values.len() as u32);
        values
            .into_iter()
            .fold(counted, |resource, value| resource.with(name, value))
    }

    pub(super) fn used_by(self, uses: impl Fn(Stage) -> bool) -> Self {
        let stages = Stage::ALL.iter().zip(REFERENCES);
        stages.fold(self, |resource, (&stage, name)| {
            resource.with(name, u32::from(uses(stage)))
        })
    }

    fn in_stages(self, stages: Stages) -> Self {
        self.used_by(|stage| stages.contains(stage))
    }

    fn is_named(&self, name: &str) -> bool {
        self.name == name || self.name.strip_suffix("[0]") == Some(name)
    }
}

impl Linked {
    /// The index of an atomic counter's buffer, and its offset there.
    fn counter_place(&self, member: &Member) -> Option<(u32, u32)> {
        let resources = self.resources();
        (member.ty == Type::AtomicCounter).then(|| {
            let handle = resources.initial_words[member.offset as usize / 4];
            (
                (handle >> 24) - resources.storage_blocks.len() as u32,
                handle & 0xff_ffff,
            )
        })
    }

    fn member(&self, member: &Member) -> Resource {
        let counter = self.counter_place(member);
        let in_buffer = member.block.is_some() || counter.is_some();
        let (matrix_stride, row_major) = match member.ty {
            Type::Matrix(matrix) => (matrix.stride.unwrap_or(0), matrix.row_major),
            _ => (0, false),
        };
        Resource::variable(&member.name, &member.ty, member.array_length)
            .with(
                OFFSET,
                counter
                    .map(|place| place.1)
                    .or(in_buffer.then_some(member.offset)),
            )
            .with(BLOCK_INDEX, member.block)
            .with(ARRAY_STRIDE, in_buffer.then_some(member.array_stride))
            .with(MATRIX_STRIDE, in_buffer.then_some(matrix_stride))
            .with(IS_ROW_MAJOR, u32::from(row_major))
            .in_stages(member.stages)
    }

    fn uniform(&self, member: &Member) -> Resource {
        let counter = self.counter_place(member).map(|place| place.0);
        self.member(member)
            .with(ATOMIC_COUNTER_BUFFER_INDEX, counter)
            .with(LOCATION, member.location)
    }

    fn buffer_variable(&self, member: &Member) -> Resource {
        let (size, stride) = member.top_level_array;
        self.member(member)
            .with(TOP_LEVEL_ARRAY_SIZE, size)
            .with(TOP_LEVEL_ARRAY_STRIDE, stride)
    }

    fn subroutine_resources(&self, interface: u32) -> Result<Vec<Resource>> {
        let entry = SUBROUTINE_INTERFACES
            .iter()
            .find(|entry| entry.1.contains(&interface));
        let &(stage, [functions, _]) =
            entry.ok_or_else(|| bad_enum("a program interface", interface))?;
        let Some(code) = self.code.stage(stage) else {
            return Ok(Vec::new());
        };
        if interface == functions {
            return Ok(code
                .info()
                .subroutines
                .iter()
                .cloned()
                .map(Resource::new)
                .collect());
        }
        let own = self
            .resources()
            .subroutine_uniforms
            .iter()
            .filter(|uniform| uniform.stage == code.stage());
        Ok(own
            .map(|uniform| {
                Resource::variable(
                    &uniform.member.name,
                    &uniform.member.ty,
                    uniform.member.array_length,
                )
                .with(LOCATION, uniform.member.location)
                .with_list(
                    NUM_COMPATIBLE_SUBROUTINES,
                    COMPATIBLE_SUBROUTINES,
                    uniform.compatible.clone(),
                )
            })
            .collect())
    }

    fn list(&self, interface: u32) -> Result<Vec<Resource>> {
        let resources = self.resources();
        let blocks = |blocks: &[Block], bindings: &[u32]| {
            let members = |block: &Block| block.members.clone().map(|index| index as u32).collect();
            blocks
                .iter()
                .zip(bindings)
                .map(|(block, &binding)| buffer(block, binding, members(block)))
                .collect()
        };
        let counters = |(index, block): (u32, &Block)| {
            let inside = |(_, member): &(u32, &Member)| {
                self.counter_place(member)
                    .is_some_and(|place| place.0 == index)
            };
            buffer(
                block,
                block.binding,
                (0..)
                    .zip(&resources.uniforms)
                    .filter(inside)
                    .map(|entry| entry.0)
                    .collect(),
            )
            .nameless()
        };
        let recorded = |captured: &Captured| {
            let length = match &captured.ty {
                Some(Type::Array(array)) => array.length,
                Some(_) => Some(1),
                None => Some(captured.words.len() as u32),
            };
            let is_output = captured.ty.is_some();
            let mut used = self.capture.used_buffers();
            let buffer = used.position(|(buffer, _)| buffer as u32 == captured.buffer);
            Resource::new(captured.name.clone())
                .with(TYPE, captured.ty.as_ref().map_or(NONE, type_enumerant))
                .with(ARRAY_SIZE, length)
                .with(OFFSET, is_output.then_some(4 * captured.words.start))
                .with(
                    TRANSFORM_FEEDBACK_BUFFER_INDEX,
                    buffer.filter(|_| is_output).map(|index| index as u32),
                )
        };
        let feedback_buffer = |(buffer, CaptureBuffer { words, .. }): (usize, &CaptureBuffer)| {
            let inside = (0..).zip(&self.capture.varyings).filter(|(_, captured)| {
                captured.buffer as usize == buffer && captured.ty.is_some()
            });
            Resource::new(String::new())
                .nameless()
                .with(BUFFER_BINDING, buffer as u32)
                .with(TRANSFORM_FEEDBACK_BUFFER_STRIDE, 4 * words.len() as u32)
                .with_list(
                    NUM_ACTIVE_VARIABLES,
                    ACTIVE_VARIABLES,
                    inside.map(|entry| entry.0).collect(),
                )
        };
        Ok(match interface {
            UNIFORM => resources
                .uniforms
                .iter()
                .map(|member| self.uniform(member))
                .collect(),
            BUFFER_VARIABLE => resources
                .buffer_variables
                .iter()
                .map(|member| self.buffer_variable(member))
                .collect(),
            UNIFORM_BLOCK => blocks(&resources.uniform_blocks, &lock(&self.units).uniform_blocks),
            SHADER_STORAGE_BLOCK => {
                blocks(&resources.storage_blocks, &lock(&self.units).storage_blocks)
            }
            ATOMIC_COUNTER_BUFFER => (0..)
                .zip(&resources.counter_buffers)
                .map(counters)
                .collect(),
            PROGRAM_INPUT => self.ports(Mode::Input),
            PROGRAM_OUTPUT => self.ports(Mode::Output),
            TRANSFORM_FEEDBACK_VARYING => self.capture.varyings.iter().map(recorded).collect(),
            TRANSFORM_FEEDBACK_BUFFER => self.capture.used_buffers().map(feedback_buffer).collect(),
            _ => self.subroutine_resources(interface)?,
        })
    }
}

fn buffer(block: &Block, binding: u32, members: Vec<u32>) -> Resource {
    Resource::new(block.name.clone())
        .with(BUFFER_BINDING, binding)
        .with(BUFFER_DATA_SIZE, block.size)
        .with_list(NUM_ACTIVE_VARIABLES, ACTIVE_VARIABLES, members)
        .in_stages(block.stages)
}

impl Context {
    /// The active resources of one interface, as in `GL_UNIFORM`. An unlinked program has none.
    pub fn resources(&self, program: u32, interface: u32) -> Result<Arc<[Resource]>> {
        let program = self.shared.programs.program(program)?;
        if !is_interface(interface) {
            return Err(bad_enum("a program interface", interface));
        }
        let Ok(linked) = program.lock().linked() else {
            return Ok(Arc::default());
        };
        let mut listed = lock(&linked.listed);
        if let Some(list) = listed.get(&interface) {
            return Ok(list.clone());
        }
        Ok(listed
            .entry(interface)
            .insert_entry(linked.list(interface)?.into())
            .get()
            .clone())
    }

    /// One of those resources.
    pub fn resource(&self, program: u32, interface: u32, index: u32) -> Result<Resource> {
        let resources = self.resources(program, interface)?;
        Ok(resources[below("resource", index, resources.len() as u32)?].clone())
    }

    /// `glGetProgramInterfaceiv`.
    pub fn interface_parameter(&self, program: u32, interface: u32, name: u32) -> Result<u32> {
        let resources = self.resources(program, interface)?;
        let is_buffer =
            !has_names(interface) || matches!(interface, UNIFORM_BLOCK | SHADER_STORAGE_BLOCK);
        let (property, exists) = match name {
            ACTIVE_RESOURCES => return Ok(resources.len() as u32),
            MAX_NAME_LENGTH => (NAME_LENGTH, has_names(interface)),
            MAX_NUM_ACTIVE_VARIABLES => (NUM_ACTIVE_VARIABLES, is_buffer),
            MAX_NUM_COMPATIBLE_SUBROUTINES => {
                (NUM_COMPATIBLE_SUBROUTINES, is_subroutine_uniform(interface))
            }
            _ => return Err(bad_enum("an interface parameter", name)),
        };
        ensure!(
            exists,
            INVALID_OPERATION,
            "{} has no {}",
            name_of(interface),
            name_of(name)
        );
        Ok(resources
            .iter()
            .flat_map(|resource| resource.values(property))
            .max()
            .unwrap_or(0) as u32)
    }

    /// The resources of an interface that has names.
    fn named_resources(&self, program: u32, interface: u32) -> Result<Arc<[Resource]>> {
        let resources = self.resources(program, interface)?;
        has_names(interface)
            .then_some(resources)
            .ok_or_else(|| bad_enum("an interface with names", interface))
    }

    /// `glGetProgramResourceName`.
    pub fn resource_name(&self, program: u32, interface: u32, index: u32) -> Result<String> {
        self.named_resources(program, interface)?;
        Ok(self.resource(program, interface, index)?.name)
    }

    /// `glGetProgramResourceIndex`.
    pub fn resource_index(&self, program: u32, interface: u32, name: &str) -> Result<Option<u32>> {
        // `gl_NextBuffer` and `gl_SkipComponents*` are listed, but cannot be looked up.
        let is_it = |own: &Resource| own.is_named(name) && !own.values(TYPE).eq([NONE as i32]);
        let index = self
            .named_resources(program, interface)?
            .iter()
            .position(is_it);
        Ok(index.map(|index| index as u32))
    }

    /// `glGetProgramResourceLocation`, and `glGetUniformLocation` and its like.
    pub fn resource_location(
        &self,
        program: u32,
        interface: u32,
        name: &str,
    ) -> Result<Option<u32>> {
        let linked = self.linked(program)?;
        if !matches!(interface, UNIFORM | PROGRAM_INPUT | PROGRAM_OUTPUT)
            && !is_subroutine_uniform(interface)
        {
            return Err(bad_enum("an interface with locations", interface));
        }
        if interface == UNIFORM {
            let resources = linked.resources();
            let found = resources.find_uniform(name);
            return Ok(found
                .and_then(|(index, element)| Some(resources.uniforms[index].location? + element)));
        }
        let location = |resource: &Resource| {
            let element = match split_subscript(name) {
                _ if resource.is_named(name) => 0,
                Some((array, element)) if resource.name.strip_suffix("[0]") == Some(array) => {
                    element
                }
                _ => return None,
            };
            let first = u32::try_from(resource.values(LOCATION).next()?).ok()?;
            (element < resource.values(ARRAY_SIZE).next()? as u32)
                .then(|| first + element * resource.element_locations)
        };
        Ok(self
            .resources(program, interface)?
            .iter()
            .find_map(location))
    }
}
