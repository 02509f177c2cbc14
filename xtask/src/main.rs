//! The project's own commands.

mod agreement;
mod bench;
mod browser;
mod clients;
mod dist;
mod faults;
mod fuzz;
mod mutants;
mod piglit;
mod script;
mod soak;
mod spirv;
mod tour;
mod verdicts;
mod wheel;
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
    /// Fit profiles to llvmpipe, softpipe and SwiftShader, and compare their pixels
    Agreement(script::Arguments),
    /// Check the portability verdict against piglit and real drivers, or time it
    #[command(subcommand)]
    Verdicts(verdicts::Suite),
    /// Measure speed beside llvmpipe
    Bench(script::Arguments),
    /// Run piglit's shader tests as SPIR-V, made by glslangValidator and spirv-opt
    Spirv(spirv::Arguments),
    /// Compare the optimizer and the engines with the reference interpreter on random programs
    Soak(soak::Arguments),
    /// Plant faults in a copy of the compiler, and check that the right stage is blamed for each
    Faults,
    /// Mutate the IR of real shaders, and count the mutants that the float check catches
    Mutants(script::Arguments),
    /// Fuzz the parsers with cargo-fuzz
    Fuzz(fuzz::Arguments),
    /// Open the HTML reports in headless Chromium, and check what they show
    Browser,
    /// Make an archive with the program, the GL library, shell completions and the manual
    Dist,
    /// Build the Python wheel, install it in a new environment, and test it there
    Wheel(wheel::Arguments),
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
        Task::Agreement(arguments) => agreement::run(&arguments),
        Task::Verdicts(suite) => verdicts::run(&suite),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Spirv(arguments) => spirv::run(&arguments),
        Task::Soak(arguments) => soak::run(&arguments),
        Task::Faults => faults::run(),
        Task::Mutants(arguments) => mutants::run(&arguments),
        Task::Fuzz(arguments) => fuzz::run(&arguments),
        Task::Browser => browser::run(),
        Task::Dist => dist::run(),
        Task::Wheel(arguments) => wheel::run(&arguments),
    }
}
