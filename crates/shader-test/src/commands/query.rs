//! Commands that check introspection.

use gl_stack::gl;

use super::{Arguments, Form};
use crate::run::{Runner, Step, failed};

pub(super) const FORMS: &[Form] = &[
    ("active uniform %w %e %i", uniform),
    ("active uniform %w %2e", uniform),
    ("verify program_interface_query %e %w %e %i", |r, a| {
        resource(r, a.uint(0), &a.words[0], a.uint(1), a.int(2))
    }),
    ("verify program_interface_query %e %w %2e", |r, a| {
        resource(r, a.uint(0), &a.words[0], a.uint(1), a.int(2))
    }),
    ("verify program_query %e %i", program),
    ("verify program_query %2e", program),
];

fn check(observed: Option<i32>, expected: i32) -> Step {
    match observed {
        Some(value) if value == expected => Ok(()),
        Some(value) => Err(failed(format!("expected {expected}, observed {value}"))),
        None => Err(failed("the query has no value")),
    }
}

fn uniform(runner: &mut Runner, arguments: &Arguments) -> Step {
    let property = gl_stack::Resource::property_for(gl::UNIFORM, arguments.uint(0))?;
    resource(
        runner,
        gl::UNIFORM,
        &arguments.words[0],
        property,
        arguments.int(1),
    )
}

/// Without names, as in SPIR-V, a block is known by the binding that `block binding` gave.
fn resource(runner: &Runner, interface: u32, name: &str, property: u32, expected: i32) -> Step {
    let resources = runner.gl.resources(runner.program()?, interface)?;
    let binding = runner
        .block_place
        .binding
        .filter(|_| runner.test.requirements.spirv);
    let found = resources.iter().find(|resource| match binding {
        Some(binding) => resource.property(gl::BUFFER_BINDING) == Ok(vec![binding]),
        None => resource.name == name,
    });
    let found = found.ok_or_else(|| failed(format!("`{name}` is not active")))?;
    check(found.property(property)?.first().copied(), expected)
}

fn program(runner: &mut Runner, arguments: &Arguments) -> Step {
    let value = runner
        .gl
        .program_parameter(runner.program()?, arguments.uint(0))?;
    check(
        value.integers().next().map(|value| value as i32),
        arguments.int(1),
    )
}
