//! `cargo xtask mutants`: how many single mutations of real shaders the float check catches.

use crate::{script, workspace};

pub fn run(arguments: &script::Arguments) -> anyhow::Result<()> {
    let program = ["run", "--quiet", "--release", "--package", "mutants", "--"];
    workspace::run(workspace::cargo().args(program).args(&arguments.arguments))
}
