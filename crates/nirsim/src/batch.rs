//! Works on many files at once, and reports on them in order.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use driver::Options;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use shader_test::Status;

use crate::files::{self, Input, Kind};
use crate::guard::Output;
use crate::output;
use crate::record::{Attempt, NOTHING_CHECKED, Record};
use crate::subject::SubjectFlags;

/// A run shows its progress once it has taken this long.
pub const QUIET_TIME: Duration = Duration::from_millis(700);

#[derive(clap::Args)]
pub struct Batch {
    /// Files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON object a line for each file
    #[arg(long)]
    pub json: bool,
    /// Take only the I-th of N equal shares of the files, counting from 1
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(usize, usize)>,
    /// Write the results as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

/// How a command's records are printed and counted.
#[derive(Clone, Copy)]
pub enum Style<'a> {
    /// Each has a headline.
    Results,
    /// A good file's text stands without a headline.
    Listing,
    /// The text says all, and a skip is an inconclusive verdict. The function sees each record.
    Verdicts(&'a dyn Fn(&Input, &Record)),
    /// Likewise, for pairs of shaders.
    Comparisons,
}

impl Style<'_> {
    /// What the summary calls the results `pass`, `fail`, `skip` and `error`.
    fn words(self) -> [&'static str; 4] {
        match self {
            Self::Verdicts(_) => ["portable", "hazard", "inconclusive", "error"],
            Self::Comparisons => ["legal", "miscompile", "inconclusive", "error"],
            _ => RESULTS,
        }
    }

    fn has_verdicts(self) -> bool {
        matches!(self, Self::Verdicts(_) | Self::Comparisons)
    }
}

const RESULTS: [&str; 4] = ["pass", "fail", "skip", "error"];

fn parse_shard(text: &str) -> Result<(usize, usize), &'static str> {
    (text.split_once('/'))
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()))
        .filter(|&(index, count)| (1..=count).contains(&index))
        .ok_or("expected I/N with I from 1 to N, as in 2/4")
}

impl Batch {
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Every file that `compile` takes, of all shards.
    pub fn files(&self) -> Vec<Input> {
        self.mark(files::collect(&self.paths, |kind| kind != Kind::Capture))
    }

    /// Every test, bare shader and pair of shaders, of all shards.
    pub fn subjects(&self) -> Vec<Input> {
        let files = files::collect(&self.paths, |kind| kind != Kind::Ir);
        self.mark(files::pair(files, !self.has_folder()))
    }

    fn has_folder(&self) -> bool {
        self.paths.iter().any(|path| path.is_dir())
    }

    fn mark(&self, mut inputs: Vec<Input>) -> Vec<Input> {
        let are_many = inputs.len() > 1 || self.has_folder();
        inputs
            .iter_mut()
            .for_each(|input| input.is_one_of_many = are_many);
        inputs
    }

    /// This shard's part of the inputs.
    pub fn shard(&self, all: Vec<Input>) -> Vec<Input> {
        let (index, count) = self.shard.unwrap_or((1, 1));
        all.into_iter().skip(index - 1).step_by(count).collect()
    }

    /// What it writes, for [`guard::check`](crate::guard::check).
    pub fn output(&self) -> Output<'_> {
        Output::Report(&self.junit)
    }

    /// After a run over many subjects, refuses a `--uniform` or `--texture` that none of them took.
    pub fn check_flags_used(&self, inputs: &[Input], flags: &SubjectFlags) -> anyhow::Result<()> {
        match self.shard.is_none() && inputs.iter().any(|input| input.is_one_of_many) {
            true => flags.check_all_used(),
            false => Ok(()),
        }
    }

    /// Prints each file's record, and a summary.
    pub fn run(
        &self,
        inputs: &[Input],
        mut options: Options,
        style: Style,
        work: impl Fn(&Input, Options) -> Attempt + Sync,
    ) -> anyhow::Result<ExitCode> {
        // Diffs of several shaders at once could not be told apart.
        let threads = if options.print_passes {
            1
        } else {
            options.threads()
        };
        let workers = threads.min(inputs.len()).max(1);
        options.jobs = threads / workers;
        let (start, bar) = (Instant::now(), progress_bar(inputs.len()));
        let (mut suite, mut counts, mut worst) = (TestSuite::new("nirsim"), BTreeMap::new(), 0);
        let mut accepted = 0;
        let work = |input: &Input| timed(input, || work(input, options.clone()));
        in_order(inputs, workers, work, |input, (record, time)| {
            if bar.position() > 0 && bar.is_hidden() && start.elapsed() > QUIET_TIME {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(1);
            *counts.entry(record.result()).or_insert(0) += 1;
            worst = worst.max(record.exit_status());
            if let Style::Verdicts(watch) = style {
                watch(input, &record);
                let own = record.fields.get("accepted").and_then(|own| own.as_array());
                accepted += own.map_or(0, Vec::len);
            }
            if self.junit.is_some() {
                suite.add_test_case(test_case(input, &record, time));
            }
            bar.suspend(|| self.print(input, &record, style))
        })?;
        bar.finish_and_clear();
        if !self.json && inputs.len() != 1 {
            let count = |(result, word)| format!("{} {word}", counts.get(result).unwrap_or(&0));
            let mut counts: Vec<String> =
                RESULTS.into_iter().zip(style.words()).map(count).collect();
            counts.extend((accepted > 0).then(|| format!("{accepted} accepted")));
            output::print(format_args!(
                "{} files: {}\n",
                inputs.len(),
                counts.join(", ")
            ))?;
        }
        if let Some(path) = &self.junit {
            let mut report = Report::new("nirsim");
            report.set_time(start.elapsed()).add_test_suite(suite);
            output::write_file(path, report.to_string()?.as_bytes())?;
        }
        if style.has_verdicts() {
            if worst == 0 && counts.contains_key("skip") {
                worst = NOTHING_CHECKED;
            }
        } else if counts.keys().eq(&["skip"]) {
            writeln!(
                io::stderr(),
                "every file was skipped, so nothing was checked"
            )?;
            worst = NOTHING_CHECKED;
        }
        Ok(worst.into())
    }

    fn print(&self, file: &Input, record: &Record, style: Style) -> io::Result<()> {
        if self.json {
            return output::print(record.json(file));
        }
        let is_listing = matches!(style, Style::Listing);
        match record.status {
            _ if style.has_verdicts() && !record.text.is_empty() => {}
            Status::Error => io::stderr().write_all(record.headline(file).as_bytes())?,
            Status::Pass if is_listing && record.message.is_empty() => {}
            Status::Pass if is_listing => writeln!(io::stderr(), "{}", record.message)?,
            _ => output::print(record.headline(file))?,
        }
        output::print(&record.text)
    }
}

fn progress_bar(files: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left");
    ProgressBar::with_draw_target(Some(files as u64), ProgressDrawTarget::hidden())
        .with_style(style.expect("the template is valid"))
}

/// A fault of the program itself is one file's failure, and does not stop the others.
fn timed(input: &Input, work: impl FnOnce() -> Attempt) -> (Record, Duration) {
    let start = Instant::now();
    let record = match &input.problem {
        Some(problem) => Record::new(Status::Error, problem),
        None => match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(record) | Err(record)) => record,
            Err(_) => Record::new(Status::Fail, "nirsim has a bug: it panicked on this file"),
        },
    };
    (record, start.elapsed())
}

/// Hands each item's result to `take` as soon as all earlier ones have been taken.
fn in_order<T: Sync, R: Send>(
    items: &[T],
    workers: usize,
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(&T, R) -> io::Result<()>,
) -> io::Result<()> {
    if workers == 1 {
        return items.iter().try_for_each(|item| take(item, work(item)));
    }
    let (next, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in vec![sender; workers] {
            thread::Builder::new().spawn_scoped(scope, move || {
                let _mode = nir_core::FloatMode::standard();
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    if index >= items.len() || sender.send((index, work(&items[index]))).is_err() {
                        break;
                    }
                }
            })?;
        }
        let (mut waiting, mut taken) = (BTreeMap::new(), 0);
        for (index, result) in receiver {
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(&taken) {
                take(&items[taken], result)?;
                taken += 1;
            }
        }
        Ok(())
    })
}

fn test_case(input: &Input, record: &Record, time: Duration) -> TestCase {
    let mut status = match record.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Skip => TestCaseStatus::skipped(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(record.message.lines().next().unwrap_or_default());
    status.set_description(&record.message);
    let mut case = TestCase::new(input.title(), status);
    case.set_classname("nirsim").set_time(time);
    case
}
