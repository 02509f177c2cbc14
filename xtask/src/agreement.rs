//! `cargo xtask agreement`: fitted profiles beside their drivers, through `floats/agreement.py`.

use std::process::Command;

use crate::workspace::{self, root, target};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// Which drivers, and how much; `--help` lists it
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Arguments { arguments }: &Arguments) -> anyhow::Result<()> {
    let packages = ["--package=nirsim", "--package=gl-vendor"];
    workspace::run(
        workspace::cargo()
            .args(["build", "--release"])
            .args(packages),
    )?;
    workspace::run(
        Command::new("python3")
            .args(["-B".into(), root().join("floats/agreement.py")])
            .args(["--nirsim".into(), target().join("release/nirsim")])
            .args(["--folder".into(), target().join("agreement")])
            .args(arguments),
    )
}
