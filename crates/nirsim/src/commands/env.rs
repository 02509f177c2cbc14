//! `nirsim env`: the environment of `exec`, for a shell, a debugger or a test runner.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Context;

use crate::flags::GpuFlags;
use crate::{launch, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object, and not commands for a POSIX shell
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: GpuFlags,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let environment = launch::environment(&arguments.flags)?;
    let mut variables = BTreeMap::new();
    for (name, value) in &environment {
        let text = value.to_str();
        variables.insert(name, text.with_context(|| format!("{name} is not UTF-8"))?);
    }
    if arguments.json {
        output::print(serde_json::to_string(&variables)? + "\n")?;
    } else {
        for (name, value) in variables {
            let quoted = value.replace('\'', r"'\''");
            output::print(format_args!("export {name}='{quoted}'\n"))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
