//! Where things are, and how to build and run them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use serde_json::Value;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is in the workspace")
}

/// Where Cargo puts what it builds.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Cargo, in the workspace.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    command
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> anyhow::Result<()> {
    let program = command.get_program().display().to_string();
    let status = command
        .status()
        .with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// Builds the release, and gives the path of the `nirsim` program.
pub fn nirsim() -> anyhow::Result<PathBuf> {
    run(cargo().args(["build", "--release", "--package", "nirsim"]))?;
    Ok(target()
        .join("release")
        .join(format!("nirsim{}", env::consts::EXE_SUFFIX)))
}

/// The JSON lines that a `nirsim` command prints. They say what has failed, so its status does not count.
pub fn records(command: &mut Command) -> anyhow::Result<Vec<Value>> {
    let output = command
        .arg("--json")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start nirsim")?;
    ensure!(
        output.status.code().is_some() && !output.stdout.is_empty(),
        "nirsim has reported nothing ({})",
        output.status
    );
    Ok(serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .collect::<Result<_, _>>()?)
}

/// A string field of a record.
pub fn text<'a>(record: &'a Value, key: &str) -> &'a str {
    record[key].as_str().unwrap_or_default()
}
