//! `cargo xtask verdicts`: the portability verdict against piglit, real drivers and the clock.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::ensure;

use crate::piglit;
use crate::script::{Arguments, python};
use crate::workspace::{self, text};

/// Names each of piglit's tests that is not portable, with the rule of its first hazard.
const LIST: &str = "piglit/not_portable.txt";

const HEADER: &str =
    "# The tests of execution.txt that `nirsim diff` does not call portable, and why.
# `cargo xtask verdicts piglit --bless` writes this file.
";

/// How many paths go on one command line.
const CHUNK: usize = 5000;

#[derive(clap::Subcommand)]
pub enum Suite {
    /// Check the verdicts on piglit/execution.txt against the list of those that are not portable
    Piglit {
        /// Take only every N-th file
        #[arg(long, value_name = "N", default_value = "1")]
        every: NonZeroUsize,
        /// Write the list anew
        #[arg(long, conflicts_with = "every")]
        bless: bool,
    },
    /// Draw generated shaders on llvmpipe and softpipe, which must agree on the portable ones
    Drivers(Arguments),
    /// Time the verdict on the benchmark shaders
    Time(Arguments),
}

fn script(path: &str, Arguments { arguments }: &Arguments) -> anyhow::Result<()> {
    workspace::nirsim()?;
    let build = workspace::target().join("release");
    workspace::run(python(path).arg("--build").arg(build).args(arguments))
}

/// For each file, `portable`, `inconclusive`, or the kind and the rule of its first hazard.
fn outcomes(files: &[String]) -> anyhow::Result<BTreeMap<String, String>> {
    let (folder, nirsim) = (piglit::folder()?, workspace::nirsim()?);
    let mut outcomes = BTreeMap::new();
    for chunk in files.chunks(CHUNK) {
        let mut command = Command::new(&nirsim);
        for record in workspace::records(command.current_dir(&folder).arg("diff").args(chunk))? {
            let (hazard, file) = (&record["hazards"][0], text(&record, "file"));
            let outcome = match text(&record, "verdict") {
                "" => anyhow::bail!("{file} has no verdict: {}", text(&record, "message")),
                "hazard" => format!("{} {}", text(hazard, "kind"), text(hazard, "rule")),
                verdict => verdict.to_owned(),
            };
            outcomes.insert(file.to_owned(), outcome);
        }
    }
    ensure!(outcomes.len() == files.len(), "some files have no record");
    Ok(outcomes)
}

fn piglit(every: NonZeroUsize, bless: bool) -> anyhow::Result<()> {
    let files = piglit::read_list("execution")?.into_iter();
    let outcomes = outcomes(&files.step_by(every.get()).collect::<Vec<_>>())?;
    let mut counts = BTreeMap::<&str, usize>::new();
    (outcomes.values()).for_each(|outcome| *counts.entry(outcome).or_default() += 1);
    for (outcome, count) in counts {
        let share = 100.0 * count as f64 / outcomes.len() as f64;
        println!("{count:6} {share:6.2}% {outcome}");
    }
    let path = workspace::root().join(LIST);
    if bless {
        let others = outcomes.iter().filter(|(_, own)| *own != "portable");
        let lines: String = others
            .map(|(file, own)| format!("{file}: {own}\n"))
            .collect();
        return Ok(fs::write(path, HEADER.to_owned() + &lines)?);
    }
    let list = fs::read_to_string(path)?;
    let listed: BTreeMap<_, _> = list
        .lines()
        .filter_map(|line| line.split_once(": "))
        .collect();
    let mut changes = 0;
    for (file, outcome) in &outcomes {
        let expected = listed.get(file.as_str()).copied().unwrap_or("portable");
        if outcome != expected {
            println!("{file} is {outcome}, and should be {expected}");
            changes += 1;
        }
    }
    ensure!(changes == 0, "{changes} verdicts differ from {LIST}");
    Ok(())
}

pub fn run(suite: &Suite) -> anyhow::Result<()> {
    match suite {
        Suite::Piglit { every, bless } => piglit(*every, *bless),
        Suite::Drivers(arguments) => script("bench/verdict_drivers.py", arguments),
        Suite::Time(arguments) => script("bench/verdict_time.py", arguments),
    }
}
