//! `nirsim exec`: runs an OpenGL program on this driver.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use sim_capture::Frames;

use crate::flags::GpuFlags;
use crate::launch;

#[derive(clap::Args)]
pub struct Arguments {
    /// Save each program that it links in this folder, as a .shader_test that repeats its first draw
    #[arg(long, value_name = "FOLDER")]
    save_programs: Option<PathBuf>,
    /// Record the run in this file, for `diff`, `explain`, `reduce` and `run`
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
    /// Record only these frames, counted from 0 and with both ends
    #[arg(long, value_name = "A..B", requires = "capture")]
    frames: Option<Frames>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: GpuFlags,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let mut command = launch::command(&arguments.command, &arguments.flags)?;
    if let Some(folder) = &arguments.save_programs {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        command.env("NIRSIM_SAVE_PROGRAMS", std::path::absolute(folder)?);
    }
    let recording = (arguments.capture.as_deref())
        .map(|path| launch::Recording::start(&mut command, path, arguments.frames))
        .transpose()?;
    let ended = launch::run(command)?;
    if !ended.made_context {
        let message = launch::no_context(&arguments.command);
        _ = writeln!(io::stderr(), "warning: {message}");
    }
    match recording.and_then(|own| own.problem()) {
        Some(problem) if ended.status.success() => bail!(problem),
        Some(problem) => _ = writeln!(io::stderr(), "warning: {problem}"),
        None => {}
    }
    Ok(launch::exit_like(ended.status))
}
