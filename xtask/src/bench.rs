//! `cargo xtask bench`: nirsim beside llvmpipe, through `bench/compare.py`.

use anyhow::Context;

use crate::script::{Arguments, python};
use crate::{piglit, workspace};

pub fn run(Arguments { arguments }: &Arguments) -> anyhow::Result<()> {
    let mut command = python("bench/compare.py");
    command
        .args(["--build".into(), workspace::target().join("release")])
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
