//! `cargo xtask mutants`: how many single mutations of real shaders the float check catches.

use std::process::Command;

use crate::{script, workspace};

pub fn run(arguments: &script::Arguments) -> anyhow::Result<()> {
    // With `nirsim` beside it, the dependencies have the features that the release has built them with.
    let packages = ["--package", "nirsim", "--package", "mutants"];
    let build = ["build", "--quiet", "--release", "--bin", "mutants"];
    workspace::run(workspace::cargo().args(build).args(packages))?;
    let program = workspace::target().join("release/mutants");
    workspace::run(Command::new(program).args(&arguments.arguments))
}
