//! `cargo xtask verdicts`: the portability verdict against piglit, real drivers and the clock.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::ensure;

use crate::piglit;
use crate::workspace::{self, text};

/// The share that must be portable of piglit's tests that run a shader. The others only link.
const LEAST_PORTABLE: f64 = 0.97;

/// How many paths go on one command line.
const CHUNK: usize = 5000;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// Count the verdicts on piglit/execution.txt, and list the tests that are not portable
    Piglit {
        /// Take only every N-th file
        #[arg(long, value_name = "N", default_value = "1")]
        every: NonZeroUsize,
    },
    /// Draw generated shaders on llvmpipe and softpipe, which must agree on the portable ones
    Drivers(Script),
    /// Time the verdict on the benchmark shaders
    Time(Script),
}

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Script {
    /// `--help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

fn script(name: &str, Script { arguments }: &Script) -> anyhow::Result<()> {
    workspace::nirsim()?;
    let mut command = Command::new("python3");
    command
        .arg("-B")
        .arg(workspace::root().join("bench").join(name));
    command
        .arg("--build")
        .arg(workspace::target().join("release"));
    workspace::run(command.args(arguments))
}

fn piglit(every: NonZeroUsize) -> anyhow::Result<()> {
    let files = piglit::read_list("execution")?.into_iter();
    let files: Vec<String> = files.step_by(every.get()).collect();
    let (folder, nirsim) = (piglit::folder()?, workspace::nirsim()?);
    let mut counts = BTreeMap::<String, usize>::new();
    for chunk in files.chunks(CHUNK) {
        let mut command = Command::new(&nirsim);
        for record in workspace::records(command.current_dir(&folder).arg("diff").args(chunk))? {
            let (hazard, file) = (&record["hazards"][0], text(&record, "file"));
            let outcome = match text(&record, "verdict") {
                "" => anyhow::bail!("{file} has no verdict: {}", text(&record, "message")),
                "hazard" => format!("{} ({})", text(hazard, "kind"), text(hazard, "rule")),
                "inconclusive" => text(&record, "message").to_owned(),
                verdict => verdict.to_owned(),
            };
            if outcome != "portable" {
                println!("{file}: {outcome}");
            }
            *counts.entry(outcome).or_default() += 1;
        }
    }
    (counts.iter()).for_each(|(outcome, count)| println!("{count:6} {outcome}"));
    let conclusive = counts
        .iter()
        .filter(|(outcome, _)| !outcome.starts_with("inconclusive"));
    let totals = [files.len(), conclusive.map(|(_, count)| count).sum()];
    let portable = counts.get("portable").copied().unwrap_or(0);
    let [of_all, share] = totals.map(|total| portable as f64 / total as f64);
    println!(
        "portable: {:.2}% of all {}, and {:.2}% of the {} that run a shader",
        100.0 * of_all,
        totals[0],
        100.0 * share,
        totals[1]
    );
    ensure!(share >= LEAST_PORTABLE, "that is too few");
    Ok(())
}

pub fn run(suite: &Suite) -> anyhow::Result<()> {
    match suite {
        Suite::Piglit { every } => piglit(*every),
        Suite::Drivers(arguments) => script("verdict_drivers.py", arguments),
        Suite::Time(arguments) => script("verdict_time.py", arguments),
    }
}
