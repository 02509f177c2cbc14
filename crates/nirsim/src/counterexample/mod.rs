//! Writes a counterexample of `verify` as a `.shader_test`: the second shader, the inputs, and a
//! probe for what the first shader gives.

mod draw;
mod resources;

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Context, ensure};
use driver::verification::{Class, Difference, Port};
use driver::{
    Compiler, Counterexample, LinkOptions, Options, Program, Source, Stage, Verification,
};
use shader_test::{RunOptions, ShaderSource, Status, Test};

use crate::subject::feed::Version;

/// The sections of a test, as they are written.
struct Writer<'a> {
    verification: &'a Verification,
    example: &'a Counterexample,
    difference: Difference,
    /// The second shader, linked as the test will link it.
    program: &'a Program,
    /// The index of each of its ports, by its place.
    ports: HashMap<(Class, u32, u32), usize>,
    requirements: String,
    /// Those beside the shader's own.
    sections: String,
    commands: String,
}

impl Writer<'_> {
    /// What the second shader reads at a place.
    fn value(&self, class: Class, (slot, offset): (u32, u32), lane: usize) -> Option<u64> {
        let port = *self.ports.get(&(class, slot, offset))?;
        self.verification
            .interface()
            .value(&self.example.trial, (1, port), lane)
    }

    fn port(&self, class: Class, (slot, offset): (u32, u32)) -> Option<&Port> {
        Some(&self.verification.interface().ports(1)[*self.ports.get(&(class, slot, offset))?])
    }

    fn command(&mut self, command: impl std::fmt::Display) {
        _ = writeln!(self.commands, "{command}");
    }
}

/// A shader as a section, with its includes and macros written out.
fn section(shader: &ShaderSource) -> anyhow::Result<String> {
    let stage = shader.stage;
    if shader.is_ir() {
        return Ok(format!("[{stage} shader nir]\n{}", shader.source.text));
    }
    if let Some((assembly, constants)) = shader.spirv_assembly()? {
        let mut text = format!("[{stage} shader spirv]\n{assembly}\n");
        if !constants.is_empty() {
            _ = writeln!(text, "\n[{stage} shader specializations]");
            (constants.iter()).for_each(|(id, bits)| _ = writeln!(text, "uint {id} {bits}"));
        }
        return Ok(text);
    }
    let is_whole = shader.options.defines.is_empty()
        && !["include", "mainImage"]
            .iter()
            .any(|word| shader.source.text.contains(word));
    let text = match is_whole {
        true => shader.source.text.trim_start_matches('\u{feff}').to_owned(),
        false => driver::expand_glsl(stage, &shader.source, &shader.options)?,
    };
    let api = if shader.options.api == driver::Api::Vulkan {
        "vulkan "
    } else {
        ""
    };
    Ok(format!("[{api}{stage} shader]\n{}\n", text.trim_end()))
}

fn run(text: &str, compiler: &Compiler) -> anyhow::Result<shader_test::Outcome> {
    let test = Test::parse(&Source::new("the counterexample", text))?;
    Ok(test.run(compiler, &RunOptions::default()).outcome)
}

/// The test. It has been run, and has failed at its probe.
pub fn test(
    verification: &Verification,
    [before, after]: [&ShaderSource; 2],
) -> anyhow::Result<String> {
    let example = verification
        .counterexample
        .as_ref()
        .context("no inputs show it")?;
    let difference = example.difference.context("no single result shows it")?;
    ensure!(
        !after.stage.sees_primitives(),
        "a {} shader does not run without other stages",
        after.stage.title()
    );
    // The optimizer must not hide or add a difference.
    let mut options = Options::default();
    options.skip_pass("all")?;
    let compiler = Compiler::new(options);
    let mut alone = LinkOptions::default();
    (alone.separable, alone.distinct_bindings) = (true, true);
    let program = compiler.link(&[&after.compile(&compiler)?], &alone)?;
    let place =
        |(index, port): (usize, &Port)| Some(((port.class, port.place?.0, port.place?.1), index));
    let version = Version::of(program.stages()[0].info());
    let mut writer = Writer {
        verification,
        example,
        difference,
        program: &program,
        ports: verification
            .interface()
            .ports(1)
            .iter()
            .enumerate()
            .filter_map(place)
            .collect(),
        requirements: format!("{}\ndistinct bindings\n", version.requirement()),
        sections: String::new(),
        commands: String::new(),
    };
    if after.is_spirv() {
        writer.requirements += "SPIRV YES\n";
    }
    writer.set_uniforms(after.is_spirv());
    writer.set_buffers();
    writer.set_textures()?;
    match after.stage {
        Stage::Fragment => writer.draw_fragments(version)?,
        Stage::Vertex => writer.draw_vertex(),
        _ => writer.dispatch(),
    }
    let Writer {
        requirements,
        sections,
        commands,
        ..
    } = &writer;
    let [old, new] = &example.values;
    let names = [before, after].map(|shader| shader.source.name.escape_debug().to_string());
    let unprobed = format!(
        "# nirsim verify {} {}\n# {}: {} should be {old}, and is {new}.\n[require]\n{requirements}\n{}\n{sections}[test]\n{commands}",
        names[0],
        names[1],
        verification.reason,
        example.output,
        section(after)?
    );
    let setup = run(&unprobed, &compiler)?;
    ensure!(
        setup.status == Status::Pass,
        "a .shader_test cannot give these inputs: {}",
        first_line(&setup.message)
    );
    let text = unprobed + &writer.probe()?;
    let outcome = run(&text, &compiler)?;
    ensure!(
        outcome.status != Status::Pass,
        "the difference does not show on the simulated GPU"
    );
    ensure!(
        outcome.status == Status::Fail,
        "a .shader_test cannot check this result: {}",
        first_line(&outcome.message)
    );
    Ok(text)
}

fn first_line(message: &str) -> &str {
    message
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ")
}
