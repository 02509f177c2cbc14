//! `cargo xtask soak`: a long run of random programs.

use crate::workspace;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<String>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    workspace::run(
        workspace::cargo()
            .args(["run", "--release", "--package", "shader-gen", "--"])
            .args(&arguments.flags),
    )
}
