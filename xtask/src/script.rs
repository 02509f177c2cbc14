//! The tasks whose work a Python script does.

use std::process::Command;

use crate::workspace::root;

/// What is handed on to the script.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// What to measure, and how; `--help` lists it
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub arguments: Vec<String>,
}

/// Python on one of the workspace's scripts, which leaves no bytecode beside it.
pub fn python(path: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg("-B").arg(root().join(path));
    command
}
