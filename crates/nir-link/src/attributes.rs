//! Gives vertex attributes their locations and words.

use std::cmp::Reverse;

use nir_core::limits::gl::MAX_VERTEX_ATTRIBS;
use nir_core::{BuiltIn, Mode, Shader};

use crate::locations::{Request, assign, component_mask};
use crate::types::as_locations;
use crate::{Attribute, AttributeSource, Checked, ErrorKind, LinkOptions, is_builtin, words};

fn builtin_source(name: &str) -> Option<AttributeSource> {
    Some(match BuiltIn::named(name)? {
        BuiltIn::Vertex => AttributeSource::Position,
        BuiltIn::Normal => AttributeSource::Normal,
        BuiltIn::Color => AttributeSource::Color,
        BuiltIn::SecondaryColor => AttributeSource::SecondaryColor,
        BuiltIn::FogCoord => AttributeSource::FogCoord,
        other => AttributeSource::TexCoord(other.texture_coordinate_set()?),
    })
}

/// Places the inputs that are not system values, which must have their places already.
pub(crate) fn place(
    shader: &mut Shader,
    options: &LinkOptions,
    input_words: &mut u16,
) -> Checked<Vec<Attribute>> {
    // Only GLSL ES 3.00 and later forbid two attributes at one location.
    let may_alias = !shader.info.es || shader.info.version < 300;
    if !may_alias {
        check_declared_locations(shader, options)?;
    }
    let mut attributes = Vec::new();
    let mut given = Vec::new();
    for variable in words::used(shader, Mode::Input) {
        if variable.qualifiers.placement.is_some() {
            continue;
        }
        let name = variable.name.clone();
        let source = if is_builtin(&name) {
            builtin_source(&name).ok_or_else(|| {
                ErrorKind::Declaration.of(&name, format!("`{name}` is not a vertex input"))
            })?
        } else {
            AttributeSource::Generic(0)
        };
        let (vector, locations) = as_locations(&variable.ty).ok_or_else(|| {
            ErrorKind::Declaration.of(
                &name,
                format!("attribute `{name}` is not made of vectors or matrices"),
            )
        })?;
        let bound = options.attribute_locations.get(&name).copied();
        given.push(variable.qualifiers.location.or(bound));
        attributes.push(Attribute {
            name,
            ty: variable.ty.clone(),
            source,
            component: variable.qualifiers.component.unwrap_or(0),
            vector,
            locations,
            word: words::place(variable, input_words)?,
        });
    }
    assign_locations(&mut attributes, &given, may_alias)?;
    Ok(attributes)
}

/// Two attributes overlap even if the shader reads neither.
fn check_declared_locations(shader: &Shader, options: &LinkOptions) -> Checked {
    let inputs = shader
        .variables
        .values()
        .filter(|own| own.mode == Mode::Input);
    let requests = inputs.filter_map(|variable| {
        let bound = options.attribute_locations.get(&variable.name).copied();
        Some(Request {
            name: &variable.name,
            count: as_locations(&variable.ty)?.1,
            location: Some(variable.qualifiers.location.or(bound)?),
            mask: 1,
        })
    });
    assign(
        "attribute",
        &requests.collect::<Vec<_>>(),
        MAX_VERTEX_ATTRIBS,
    )
    .map(drop)
}

fn assign_locations(
    attributes: &mut [Attribute],
    given: &[Option<u32>],
    may_alias: bool,
) -> Checked {
    let has_location = |&index: &usize| {
        let source = attributes[index].source;
        matches!(
            source,
            AttributeSource::Generic(_) | AttributeSource::Position
        )
    };
    // The widest go first, while long runs are still free.
    let mut order: Vec<usize> = (0..attributes.len()).filter(has_location).collect();
    order.sort_by_key(|&index| Reverse(attributes[index].locations));
    let request = |&index: &usize| {
        let attribute = &attributes[index];
        let mask = component_mask(attribute.component, attribute.vector.1);
        Request {
            name: &attribute.name,
            count: attribute.locations,
            location: match attribute.source {
                AttributeSource::Position => Some(0),
                _ => given[index],
            },
            mask: if may_alias { 0 } else { mask },
        }
    };
    let requests: Vec<_> = order.iter().map(request).collect();
    let locations = assign("attribute", &requests, MAX_VERTEX_ATTRIBS)?;
    for (index, location) in order.into_iter().zip(locations) {
        if let AttributeSource::Generic(first) = &mut attributes[index].source {
            *first = location;
        }
    }
    Ok(())
}
