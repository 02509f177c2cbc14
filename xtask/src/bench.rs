//! `cargo xtask bench`: nirsim beside llvmpipe, through `bench/compare.py`.

use std::process::Command;

use anyhow::Context;

use crate::{piglit, workspace};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// What to measure, and how; `--help` lists it
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Arguments { arguments }: &Arguments) -> anyhow::Result<()> {
    let mut command = Command::new("python3");
    command
        .args([
            "-B".into(),
            workspace::root().join("bench/compare.py"),
            "--build".into(),
            workspace::target().join("release"),
        ])
        .args(arguments);
    if arguments.iter().any(|argument| argument == "piglit") {
        command.env("PIGLIT", piglit::folder()?);
    }
    if !arguments
        .iter()
        .any(|argument| matches!(&**argument, "-h" | "--help"))
    {
        let packages =
            ["nirsim", "gl-vendor", "sim-runtime"].map(|name| format!("--package={name}"));
        workspace::run(
            workspace::cargo()
                .args([
                    "build",
                    "--release",
                    "--lib",
                    "--bins",
                    "--example=fma_peak",
                ])
                .args(packages),
        )?;
    }
    workspace::run(&mut command).context("the benchmark has not finished")
}
