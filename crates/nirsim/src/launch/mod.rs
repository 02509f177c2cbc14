//! Runs another program on the GL library.

mod capture;
mod child;
mod environment;
mod vendor;

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, ExitStatus};
use std::{env, fs};

use anyhow::Context;

pub use capture::Recording;
pub use child::exit_like;
pub use environment::environment;

use crate::flags::GpuFlags;

/// Names a file to which the library appends a byte when a process makes its first context.
const CONTEXT_LOG: &str = "NIRSIM_CONTEXT_LOG";

/// How a program ended.
pub struct Ended {
    pub status: ExitStatus,
    /// Whether it, or a process that it started, made a context on this driver.
    pub made_context: bool,
}

/// A program and its arguments, with the environment that selects the library and the GPU.
pub fn command(words: &[OsString], flags: &GpuFlags) -> anyhow::Result<Command> {
    let (program, arguments) = words.split_first().context("no program is given")?;
    let mut command = Command::new(program);
    command.args(arguments).envs(environment(flags)?);
    Ok(command)
}

/// Runs a command to its end. Signals that are sent to this process go to it.
pub fn run(mut command: Command) -> anyhow::Result<Ended> {
    let log = tempfile::NamedTempFile::with_prefix("nirsim-contexts-")?;
    command.env(CONTEXT_LOG, log.path());
    let program = command.get_program().display().to_string();
    let status = child::supervise(command).with_context(|| format!("cannot start {program}"))?;
    let made_context = log.as_file().metadata()?.len() > 0;
    // An enclosing `nirsim exec` counts the context too. It may have ended already.
    if made_context && let Some(outer) = env::var_os(CONTEXT_LOG) {
        let file = fs::File::options().append(true).open(outer);
        _ = file.and_then(|mut file| file.write_all(b"."));
    }
    Ok(Ended {
        status,
        made_context,
    })
}

/// What to tell the user about a program that made no context.
pub fn no_context(words: &[OsString]) -> String {
    format!(
        "{} made no OpenGL context on nirsim. Either it did not draw, or it used Vulkan, OSMesa \
         or a GL library that does not go through libglvnd",
        words[0].display()
    )
}
