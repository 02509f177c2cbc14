//! `nirsim gpus` and `nirsim passes`.

use std::process::ExitCode;

use driver::{Options, PASSES, Profile};
use serde_json::json;

use crate::{files, output};

#[derive(clap::Args)]
pub struct Gpus {
    /// Print this GPU's profile, as a file to edit and give to --gpu
    #[arg(value_name = "NAME|FILE.json")]
    gpu: Option<String>,
    /// Print one profile a line
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Passes {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn gpus(arguments: &Gpus) -> anyhow::Result<ExitCode> {
    let profiles = match &arguments.gpu {
        Some(name) => vec![Options::find_profile(name, |path| {
            files::read(path.as_ref())
        })?],
        None => Profile::builtins(),
    };
    for profile in profiles {
        let line = match (arguments.json, &arguments.gpu) {
            (true, _) => serde_json::from_str::<serde_json::Value>(&profile.to_json())?.to_string(),
            (false, Some(_)) => profile.to_json(),
            (false, None) => format!(
                "{:12} {}\n{:12} {}",
                profile.name,
                profile.description,
                "",
                profile.credentials()
            ),
        };
        output::print(format_args!("{}\n", line.trim_end()))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn passes(arguments: &Passes) -> anyhow::Result<ExitCode> {
    for pass in PASSES {
        let (name, summary) = (pass.name, pass.summary);
        let kind = if pass.is_optional {
            "optional"
        } else {
            "needed"
        };
        let line = match arguments.json {
            true => {
                json!({"name": name, "summary": summary, "optional": pass.is_optional}).to_string()
            }
            false => format!("{name:27} {kind:9} {summary}"),
        };
        output::print(line + "\n")?;
    }
    Ok(ExitCode::SUCCESS)
}
