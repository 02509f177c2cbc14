//! The command line.

mod batch;
mod commands;
mod comparison;
mod counterexample;
mod files;
mod flags;
mod guard;
mod history;
mod html;
#[cfg(target_os = "linux")]
mod launch;
mod output;
mod program;
mod prose;
mod record;
mod reduce;
mod shader_file;
mod subject;
mod verdict;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use commands::{compile, diff, explain, list, opt, report, run};

/// The status that a shell gives a program which has written into a closed pipe.
const CLOSED_PIPE: u8 = 141;

/// Runs shaders on simulated GPUs, and says which pass and line changed a float.
#[derive(Parser)]
#[command(
    name = "nirsim",
    version,
    after_help = "Exit status: 0 if all is well, 1 for a failure or a hazard, 2 for bad input or usage, 3 if nothing was checked."
)]
enum Command {
    /// Run .shader_test files, bare shaders, or folders of them
    Run(run::Arguments),
    /// Compile shaders, and show their cost, IR or machine code
    Compile(compile::Arguments),
    /// Run chosen passes on IR
    Opt(opt::Arguments),
    /// Say whether one shader is a legal compilation of another
    Verify(commands::verify::Arguments),
    /// Compare two outputs of `compile --json`
    Report(report::Arguments),
    /// Run an OpenGL program on the simulated GPU
    #[cfg(target_os = "linux")]
    Exec(commands::exec::Arguments),
    /// Print the environment variables that `exec` sets
    #[cfg(target_os = "linux")]
    Env(commands::env::Arguments),
    /// Say whether a shader looks the same on every GPU, and if not, at which line and why
    Diff(diff::Arguments),
    /// On one GPU: say which pass moved which result, and how far from the exact value
    Explain(explain::Arguments),
    /// Shrink a compiler fault, or a difference between GPUs, to a small test
    Reduce(commands::reduce::Arguments),
    /// Fit a profile to this machine's GPU, or to a recording of another
    Calibrate(commands::calibrate::Arguments),
    /// List the built-in GPUs, or print one's profile
    Gpus(list::Gpus),
    /// List the passes
    Passes(list::Passes),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(arguments) => run::run(&arguments),
            Self::Compile(arguments) => compile::run(&arguments),
            Self::Opt(arguments) => opt::run(&arguments),
            Self::Verify(arguments) => commands::verify::run(&arguments),
            Self::Report(arguments) => report::run(&arguments),
            #[cfg(target_os = "linux")]
            Self::Exec(arguments) => commands::exec::run(&arguments),
            #[cfg(target_os = "linux")]
            Self::Env(arguments) => commands::env::run(&arguments),
            Self::Diff(arguments) => diff::run(&arguments),
            Self::Explain(arguments) => explain::run(&arguments),
            Self::Reduce(arguments) => commands::reduce::run(&arguments),
            Self::Calibrate(arguments) => commands::calibrate::run(&arguments),
            Self::Gpus(arguments) => list::gpus(&arguments),
            Self::Passes(arguments) => list::passes(&arguments),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "nirsim", &mut script);
                io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

fn main() -> ExitCode {
    // A preloaded library may have changed it.
    let _mode = nir_core::FloatMode::standard();
    let filter = env_logger::Env::default().default_filter_or("warn,driver=info");
    env_logger::Builder::from_env(filter)
        .format(|out, record| writeln!(out, "{}", record.args()))
        .init();
    let status = Command::parse().run().inspect(|_| flags::report_rules());
    status.unwrap_or_else(|error| {
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind == Some(io::ErrorKind::BrokenPipe) {
            return ExitCode::from(CLOSED_PIPE);
        }
        _ = writeln!(io::stderr(), "{}", output::as_error(&format!("{error:#}")));
        ExitCode::from(2)
    })
}
