//! Gives the fragment stage's outputs their draw buffers and words.

use nir_core::limits::gl::{MAX_DRAW_BUFFERS, MAX_DUAL_SOURCE_DRAW_BUFFERS};
use nir_core::{BuiltIn, Mode, Shader};

use crate::locations::{Request, SharedLocations, assign, component_mask};
use crate::types::as_locations;
use crate::{Checked, ColorOutput, ErrorKind, FragmentInterface, LinkOptions, is_builtin, words};

pub(crate) fn place(
    shader: &mut Shader,
    options: &LinkOptions,
    interface: &mut FragmentInterface,
) -> Checked {
    for variable in words::used(shader, Mode::Output) {
        let word = words::place(variable, &mut interface.layout.output_words)?;
        let (name, qualifiers) = (variable.name.as_str(), &variable.qualifiers);
        let (location, index) = match variable.built_in() {
            Some(BuiltIn::FragDepth) => {
                interface.depth = Some(word);
                continue;
            }
            Some(BuiltIn::SampleMask) => {
                interface.sample_mask = Some(word);
                continue;
            }
            Some(BuiltIn::FragColor) => (None, 0),
            Some(BuiltIn::FragData) => (Some(0), 0),
            _ if is_builtin(name) => {
                return Err(
                    ErrorKind::Declaration.of(name, format!("`{name}` is not a fragment output"))
                );
            }
            _ => match (qualifiers.location, options.output_locations.get(name)) {
                (None, Some(&(location, index))) => (Some(location), index),
                (location, _) => (location, qualifiers.index.unwrap_or(0)),
            },
        };
        let (vector, locations) = as_locations(&variable.ty)
            .filter(|((scalar, _), _)| scalar.bits <= 32)
            .ok_or_else(|| {
                ErrorKind::Declaration.of(
                    name,
                    format!("output `{name}` has a type that no draw buffer takes"),
                )
            })?;
        let component = qualifiers.component.unwrap_or(0);
        if index > 1 || component.saturating_add(vector.1.into()) > 4 {
            return Err(ErrorKind::Declaration.of(
                name,
                format!("output `{name}` has an index or component out of range"),
            ));
        }
        interface.colors.push(ColorOutput {
            name: name.to_owned(),
            ty: variable.ty.clone(),
            location,
            index,
            component,
            vector,
            locations,
            word,
        });
    }
    assign_locations(&mut interface.colors, 0, MAX_DRAW_BUFFERS)?;
    assign_locations(&mut interface.colors, 1, MAX_DUAL_SOURCE_DRAW_BUFFERS)?;
    let mut kinds = SharedLocations::default();
    for color in &interface.colors {
        for location in color
            .location
            .into_iter()
            .flat_map(|first| first..first + color.locations)
        {
            kinds.add(
                &color.name,
                (color.index * MAX_DRAW_BUFFERS + location).into(),
                color.vector.0,
            )?;
        }
    }
    Ok(())
}

fn assign_locations(colors: &mut [ColorOutput], index: u32, limit: u32) -> Checked {
    let chosen =
        |color: &ColorOutput| color.index == index && color.name != BuiltIn::FragColor.name();
    let requests: Vec<_> = (colors.iter().filter(|color| chosen(color)))
        .map(|color| Request {
            name: &color.name,
            count: color.locations,
            location: color.location,
            mask: component_mask(color.component, color.vector.1),
        })
        .collect();
    let locations = assign("fragment output", &requests, limit)?;
    for (color, location) in colors.iter_mut().filter(|c| chosen(c)).zip(locations) {
        color.location = Some(location);
    }
    Ok(())
}

/// Places the inputs that read the framebuffer, once the outputs have their draw buffers.
pub(crate) fn place_fetched(shader: &mut Shader, interface: &mut FragmentInterface) -> Checked {
    for variable in words::used(shader, Mode::Input).filter(|own| own.qualifiers.fetched) {
        let word = words::place(variable, &mut interface.layout.input_words)?;
        let (name, ty) = (variable.name.clone(), variable.ty.clone());
        let output = interface
            .colors
            .iter()
            .find(|own| own.name == name && own.ty == ty);
        interface.fetched.push(match (output, as_locations(&ty)) {
            (Some(output), _) => ColorOutput {
                word,
                ..output.clone()
            },
            (None, Some((vector, locations)))
                if variable.built_in() == Some(BuiltIn::LastFragData) && vector.0.bits <= 32 =>
            {
                ColorOutput {
                    name,
                    ty,
                    location: Some(0),
                    index: 0,
                    component: 0,
                    vector,
                    locations,
                    word,
                }
            }
            _ => {
                return Err(ErrorKind::Declaration.of(
                    &name,
                    format!("no output is like the fetched input `{name}`"),
                ));
            }
        });
    }
    Ok(())
}
