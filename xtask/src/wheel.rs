//! `cargo xtask wheel`: builds the Python wheel, and tries it as a user would.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Context;

use crate::workspace::{self, root, target};

/// What the tests of the package and the sample suite import.
const REQUIREMENTS: [&str; 4] = ["moderngl", "pillow", "pytest", "pytest-xdist"];

#[derive(clap::Args)]
pub struct Arguments {
    /// Use the debug build
    #[arg(long)]
    debug: bool,
}

fn build(arguments: &Arguments) -> anyhow::Result<PathBuf> {
    let staging = tempfile::tempdir_in(target())?;
    let profile = if arguments.debug { "dev" } else { "release" };
    let mut maturin = Command::new("maturin");
    maturin.current_dir(root());
    maturin.args(["build", "--profile", profile, "--out"]);
    workspace::run(maturin.arg(staging.path())).context("this needs `pip install maturin`")?;
    let built = fs::read_dir(&staging)?
        .next()
        .context("there is no wheel")??;
    let wheel = target().join("dist").join(built.file_name());
    fs::create_dir_all(target().join("dist"))?;
    fs::rename(built.path(), &wheel)?;
    Ok(wheel)
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let wheel = build(arguments)?;
    let folder = tempfile::tempdir()?;
    let in_folder = |program: PathBuf| {
        let mut command = Command::new(program);
        command.current_dir(&folder);
        command
    };
    workspace::run(in_folder("python3".into()).args(["-m", "venv", "venv"]))?;
    let python = || in_folder(folder.path().join("venv/bin/python"));
    let install = ["-m", "pip", "install", "--quiet", "--no-compile"];
    workspace::run(python().args(install).args(REQUIREMENTS).arg(&wheel))?;
    let test = ["-B", "-m", "pytest", "--quiet", "-p", "no:cacheprovider"];
    workspace::run(python().args(test).arg(root().join("python/tests")))?;
    println!("{}", wheel.display());
    Ok(())
}
