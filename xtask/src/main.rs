//! The project's own commands.

mod bench;
mod clients;
mod piglit;
mod tour;
mod workspace;

use std::path::PathBuf;

use clap::Parser;

/// The project's own commands. Each builds what it needs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the whole pipeline on the examples, or on a .shader_test, .frag or .comp, for each GPU
    Run { file: Option<PathBuf> },
    /// Run all tests; further arguments go to `cargo test`
    Test {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run a list of piglit's shader tests, which must all pass
    Piglit(piglit::Arguments),
    /// Run real GL programs on the vendor library: Python scripts, and piglit's own programs
    Clients(clients::Arguments),
    /// Measure speed beside llvmpipe
    Bench(bench::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Run { file } => tour::run(file),
        Task::Test { arguments } => workspace::run(
            workspace::cargo()
                .args(["test", "--workspace"])
                .args(arguments),
        ),
        Task::Piglit(arguments) => piglit::run(&arguments),
        Task::Clients(arguments) => clients::run(&arguments),
        Task::Bench(arguments) => bench::run(&arguments),
    }
}
