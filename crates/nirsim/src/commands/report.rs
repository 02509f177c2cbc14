//! `nirsim report`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use driver::Stats;
use serde::{Deserialize, Serialize};

use crate::{files, output};

/// How many of the most helped, and of the most hurt, are named.
const MOVERS: usize = 5;

type Measure = (&'static str, fn(&Stats) -> u64);

const MEASURES: [Measure; 4] = [
    ("instructions", |stats| stats.instructions),
    ("cycles", |stats| stats.cycles),
    ("registers", |stats| stats.registers),
    ("spills", |stats| stats.spills),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// What `compile --json` printed before a change
    before: PathBuf,
    /// What it prints after it
    after: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Ending {
    Pass,
    Fail,
    Skip,
    Error,
}

#[derive(Deserialize)]
struct Line {
    file: String,
    result: Ending,
    stats: Option<Stats>,
}

#[derive(Clone, Copy, Serialize)]
struct Mover<'a> {
    file: &'a str,
    before: u64,
    after: u64,
}

#[derive(Serialize)]
struct Change<'a> {
    before: u64,
    after: u64,
    helped: usize,
    hurt: usize,
    most_helped: Vec<Mover<'a>>,
    most_hurt: Vec<Mover<'a>>,
}

#[derive(Serialize)]
struct Report<'a> {
    /// The programs that compile on both sides. Only they count.
    compared: usize,
    only_before: Vec<&'a str>,
    only_after: Vec<&'a str>,
    #[serde(flatten)]
    changes: BTreeMap<&'static str, Change<'a>>,
}

/// The statistics of each file that has compiled.
fn read(path: &Path) -> anyhow::Result<BTreeMap<String, Stats>> {
    let (source, mut all) = (files::read_source(path)?, BTreeMap::new());
    let text = source.text.trim_start_matches('\u{feff}');
    for line in serde_json::Deserializer::from_str(text).into_iter::<Line>() {
        let blame = || format!("{} is not what `nirsim compile --json` prints", source.name);
        let line = line.with_context(blame)?;
        match line.stats {
            _ if line.result != Ending::Pass => {}
            None => bail!("{}: {} has no \"stats\"", blame(), line.file),
            Some(stats) => ensure!(
                *all.entry(line.file.clone()).or_insert(stats) == stats,
                "{} has {} twice, with different statistics",
                source.name,
                line.file
            ),
        }
    }
    Ok(all)
}

fn missing<'a>(all: &'a BTreeMap<String, Stats>, from: &BTreeMap<String, Stats>) -> Vec<&'a str> {
    let files = all.keys().filter(|file| !from.contains_key(*file));
    files.map(String::as_str).collect()
}

impl<'a> Change<'a> {
    fn of(mut all: Vec<Mover<'a>>) -> Self {
        all.sort_by_key(|mover| i128::from(mover.after) - i128::from(mover.before));
        let helped = all.iter().filter(|mover| mover.after < mover.before);
        let hurt = all.iter().rev().filter(|mover| mover.after > mover.before);
        Self {
            before: all
                .iter()
                .map(|mover| mover.before)
                .fold(0, u64::saturating_add),
            after: all
                .iter()
                .map(|mover| mover.after)
                .fold(0, u64::saturating_add),
            helped: helped.clone().count(),
            hurt: hurt.clone().count(),
            most_helped: helped.take(MOVERS).copied().collect(),
            most_hurt: hurt.take(MOVERS).copied().collect(),
        }
    }
}

fn percent(before: u64, after: u64) -> String {
    match before {
        0 => "-".to_owned(),
        _ => format!("{:+.2}%", (after as f64 / before as f64 - 1.0) * 100.0),
    }
}

impl Report<'_> {
    fn text(&self) -> String {
        let mut text = format!(
            "{} programs compared\n\n{:12} {:>10} {:>10} {:>9} {:>7} {:>7}\n",
            self.compared, "", "before", "after", "change", "helped", "hurt"
        );
        for (name, _) in MEASURES {
            let Change {
                before,
                after,
                helped,
                hurt,
                ..
            } = self.changes[name];
            let change = percent(before, after);
            _ = writeln!(
                text,
                "{name:12} {before:10} {after:10} {change:>9} {helped:7} {hurt:7}"
            );
        }
        for (name, _) in MEASURES {
            let change = &self.changes[name];
            for (title, movers) in [("helped", &change.most_helped), ("hurt", &change.most_hurt)] {
                if !movers.is_empty() {
                    _ = writeln!(text, "\nMost {title} in {name}:");
                }
                for &Mover {
                    file,
                    before,
                    after,
                } in movers
                {
                    let change = percent(before, after);
                    _ = writeln!(text, "{before:8} -> {after:<8} {change:>9}  {file}");
                }
            }
        }
        for (side, files) in [("before", &self.only_before), ("after", &self.only_after)] {
            if !files.is_empty() {
                _ = writeln!(
                    text,
                    "\nCompiled only {side}, and left out:\n  {}",
                    files.join("\n  ")
                );
            }
        }
        text
    }
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (before, after) = (read(&arguments.before)?, read(&arguments.after)?);
    let common: Vec<_> = (before.iter())
        .filter_map(|(file, old)| Some((file, old, after.get(file)?)))
        .collect();
    ensure!(
        !common.is_empty(),
        "no file has compiled in both; give `compile` the same paths each time"
    );
    let changes = MEASURES.map(|(name, measure)| {
        let movers = common.iter().map(|(file, old, new)| Mover {
            file,
            before: measure(old),
            after: measure(new),
        });
        (name, Change::of(movers.collect()))
    });
    let report = Report {
        compared: common.len(),
        only_before: missing(&before, &after),
        only_after: missing(&after, &before),
        changes: changes.into(),
    };
    output::print(match arguments.json {
        true => serde_json::to_string(&report)? + "\n",
        false => report.text(),
    })?;
    Ok(ExitCode::SUCCESS)
}
