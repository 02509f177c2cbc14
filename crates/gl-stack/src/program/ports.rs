//! The inputs of a program's first stage and the outputs of its last, as introspection lists them.

use driver::CompiledStage;
use nir_core::limits::recurse;
use nir_core::{BuiltIn, Mode, Stage, Type, VariableData};
use nir_link::AttributeSource;

use super::{Linked, Resource};
use crate::gl::*;

/// The locations that a type takes. A wide vector of doubles takes two, except as an attribute.
fn location_count(ty: &Type, is_attribute: bool) -> u32 {
    let of_vector = |bits: u8, count: u8| 1 + u32::from(bits == 64 && count > 2 && !is_attribute);
    recurse(|| match ty {
        Type::Array(array) => {
            location_count(&array.element, is_attribute).saturating_mul(array.length.unwrap_or(0))
        }
        Type::Struct(members) => members
            .fields
            .iter()
            .map(|own| location_count(&own.ty, is_attribute))
            .sum(),
        Type::Matrix(matrix) => {
            u32::from(matrix.columns) * of_vector(matrix.scalar.bits, matrix.rows)
        }
        _ => ty
            .as_vector()
            .map_or(1, |(scalar, count)| of_vector(scalar.bits, count)),
    })
}

/// One variable, on its way to becoming resources.
struct Lister<'a> {
    stage: Stage,
    variable: &'a VariableData,
    /// Which of a blend's sources a fragment output is.
    index: Option<u32>,
    list: &'a mut Vec<Resource>,
}

impl Lister<'_> {
    /// Only an innermost array of vectors or matrices is one resource. The elements of an array
    /// with one for each vertex share their locations.
    fn add(&mut self, name: &str, ty: &Type, mut location: Option<u32>, is_per_vertex: bool) {
        let is_attribute = (self.stage, self.variable.mode) == (Stage::Vertex, Mode::Input);
        let mut advance = |ty: &Type| {
            let step = if is_per_vertex {
                0
            } else {
                location_count(ty, is_attribute)
            };
            let own = location;
            location = own.map(|own| own.saturating_add(step));
            own
        };
        let (element, length) = match ty {
            Type::Struct(members) => {
                for field in &members.fields {
                    recurse(|| {
                        self.add(
                            &format!("{name}.{}", field.name),
                            &field.ty,
                            advance(&field.ty),
                            false,
                        )
                    });
                }
                return;
            }
            Type::Array(array) if matches!(array.element, Type::Array(_) | Type::Struct(_)) => {
                for index in 0..array.length.unwrap_or(0) {
                    recurse(|| {
                        self.add(
                            &format!("{name}[{index}]"),
                            &array.element,
                            advance(&array.element),
                            false,
                        )
                    });
                }
                return;
            }
            Type::Array(array) => (&array.element, array.length),
            _ => (ty, None),
        };
        let qualifiers = &self.variable.qualifiers;
        let mut resource = Resource::variable(name, element, length)
            .with(LOCATION, location)
            .with(LOCATION_COMPONENT, qualifiers.component.unwrap_or(0))
            .with(IS_PER_PATCH, u32::from(qualifiers.patch))
            .used_by(|other| other == self.stage);
        if self.variable.mode == Mode::Output {
            resource = resource.with(LOCATION_INDEX, self.index);
        }
        resource.element_locations = location_count(element, is_attribute);
        self.list.push(resource);
    }
}

/// The name that the API has for a variable, and its type without the dimensions of its block.
fn declaration(code: &CompiledStage, variable: &VariableData) -> (String, Type, bool) {
    let (name, qualifiers) = (&variable.name, &variable.qualifiers);
    let is_per_vertex = variable.is_per_vertex(code.stage());
    let (block, dimensions) = match &qualifiers.member_of {
        _ if is_per_vertex && variable.built_in().is_some() => (Some("gl_PerVertex"), 1),
        Some(member) => (
            qualifiers.instanced.then_some(member.block.as_str()),
            member.dimensions.len(),
        ),
        None => (None, 0),
    };
    let is_collected = (code.stage(), variable.mode) == (Stage::Geometry, Mode::Output);
    let mut levels = std::iter::successors(Some(variable.ty.clone()), Type::element);
    let ty = levels
        .nth(dimensions + usize::from(is_collected))
        .unwrap_or(variable.ty.clone());
    (
        block.map_or(name.clone(), |block| format!("{block}.{name}")),
        ty,
        is_per_vertex && dimensions == 0,
    )
}

impl Linked {
    /// The location and the blend index that the linker has given to an attribute or a colour.
    fn assigned(&self, stage: Stage, variable: &VariableData) -> (Option<u32>, Option<u32>) {
        let (interface, word) = (
            self.code.interface(),
            variable
                .qualifiers
                .placement
                .map(|own| (own.offset / 4) as u16),
        );
        match (stage, variable.mode) {
            _ if variable.name.starts_with("gl_") => (None, None),
            (Stage::Vertex, Mode::Input) => {
                let mut attributes = interface
                    .vertex()
                    .into_iter()
                    .flat_map(|own| &own.attributes);
                match attributes
                    .find(|own| Some(own.word) == word)
                    .map(|own| own.source)
                {
                    Some(AttributeSource::Generic(location)) => (Some(location), None),
                    _ => (None, None),
                }
            }
            (Stage::Fragment, Mode::Output) => {
                let mut colors = interface.fragment.iter().flat_map(|own| &own.colors);
                colors
                    .find(|own| Some(own.word) == word)
                    .map_or((None, None), |own| (own.location, Some(own.index)))
            }
            _ => (variable.qualifiers.location, None),
        }
    }

    /// The active inputs of the first stage, or the active outputs of the last.
    pub(super) fn ports(&self, mode: Mode) -> Vec<Resource> {
        let (stages, mut list) = (self.code.stages(), Vec::new());
        let Some(code) = (if mode == Mode::Input {
            stages.first()
        } else {
            stages.last()
        }) else {
            return list;
        };
        for variable in code.ir().variables.values().filter(|own| own.mode == mode) {
            let qualifiers = &variable.qualifiers;
            let is_internal = qualifiers.interpolants
                || qualifiers.fetched
                || variable.built_in() == Some(BuiltIn::EmitFlags);
            if qualifiers.placement.is_some() && !is_internal {
                let (name, ty, is_per_vertex) = declaration(code, variable);
                let (location, index) = self.assigned(code.stage(), variable);
                Lister {
                    stage: code.stage(),
                    variable,
                    index,
                    list: &mut list,
                }
                .add(&name, &ty, location, is_per_vertex);
            }
        }
        list
    }
}
