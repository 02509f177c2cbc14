//! Checks many random programs. `cargo xtask soak` runs it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use clap::Parser;
use indicatif::ProgressBar;
use rayon::prelude::*;
use shader_gen::{Case, Language};

/// Runs random programs unoptimized in the reference interpreter and optimized on both engines.
#[derive(Parser)]
#[command(bin_name = "cargo xtask soak")]
struct Arguments {
    /// How many programs
    #[arg(long, default_value_t = 100_000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// Where the reduced case of each finding goes
    #[arg(long, value_name = "FOLDER", default_value = "target/soak")]
    out: PathBuf,
    /// Instead, compare the GLSL front end with glslangValidator and the SPIR-V front end
    #[arg(long)]
    spirv: bool,
    /// Write programs with about a quarter of the statements
    #[arg(long)]
    small: bool,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    fs::create_dir_all(&arguments.out)?;
    // A panic is a finding, and would be printed again at each step of its reduction.
    std::panic::set_hook(Box::new(|_| {}));
    let progress = ProgressBar::new(arguments.count);
    let is_finding = |seed| {
        let case = if arguments.small {
            Case::generate_small(seed)
        } else {
            Case::generate(seed)
        };
        let report = if arguments.spirv {
            through_spirv(&case, &arguments.out)?
        } else {
            check(&case, &arguments.out)?
        };
        progress.inc(1);
        report
            .iter()
            .for_each(|report| progress.suspend(|| println!("seed {seed}: {report}")));
        anyhow::Ok(u64::from(report.is_some()))
    };
    let seeds = arguments.from..arguments.from.saturating_add(arguments.count);
    let findings: u64 = seeds
        .into_par_iter()
        .map(is_finding)
        .sum::<anyhow::Result<_>>()?;
    progress.finish_and_clear();
    println!("{} seeds, {findings} findings", arguments.count);
    ensure!(
        findings == 0,
        "the cases are in {}",
        arguments.out.display()
    );
    Ok(())
}

fn check(case: &Case, out: &Path) -> anyhow::Result<Option<String>> {
    let Err(finding) = case.check() else {
        return Ok(None);
    };
    let reduced = case.reduce(&finding);
    fs::write(out.join(case.file_name()), &reduced.text)?;
    Ok(Some(reduced.check().err().unwrap_or(finding).to_string()))
}

fn through_spirv(case: &Case, out: &Path) -> anyhow::Result<Option<String>> {
    if case.language != Language::Glsl {
        return Ok(None);
    }
    let source = out.join(case.file_name());
    let module = source.with_extension("spv");
    fs::write(&source, &case.text)?;
    let steps: [(&str, &[&str], &Path); 2] = [
        (
            "glslangValidator",
            &["-G", "--target-env", "spirv1.3"],
            &source,
        ),
        // These make phis and new control flow, and leave the arithmetic alone.
        (
            "spirv-opt",
            &[
                "--merge-return",
                "--inline-entry-points-exhaustive",
                "--scalar-replacement",
                "--ssa-rewrite",
                "--merge-blocks",
            ],
            &module,
        ),
    ];
    for (tool, flags, input) in steps {
        let output = Command::new(tool)
            .args(flags)
            .arg(input)
            .arg("-o")
            .arg(&module)
            .output();
        let output = output.with_context(|| format!("cannot start {tool}"))?;
        if !output.status.success() {
            return Ok(Some(format!(
                "{tool} failed: {}",
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            )));
        }
        if let Err(finding) = case.compare_with_spirv(&fs::read(&module)?) {
            return Ok(Some(format!("after {tool}: {finding}")));
        }
    }
    fs::remove_file(source)?;
    fs::remove_file(module)?;
    Ok(None)
}
