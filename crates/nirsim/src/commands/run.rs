//! `nirsim run`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use driver::{Compiler, Options};
use shader_test::{Report, RunOptions, Status};
use sim_capture::Replay;

use crate::batch::{Batch, Style};
use crate::files::Input;
use crate::flags::{GpuFlags, renew_float_check};
use crate::guard::{self, Output};
use crate::output;
use crate::record::{Attempt, Record};
use crate::subject::{SubjectFlags, Unset};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    batch: Batch,
    /// Write the picture of a single test
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Show what the storage and counter buffers hold at the end
    #[arg(long)]
    buffers: bool,
    /// Show a hash of all results, to compare among engines or GPUs with one build
    #[arg(long)]
    digest: bool,
    #[command(flatten)]
    gpu: GpuFlags,
    #[command(flatten)]
    subject: SubjectFlags,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments {
        batch,
        gpu,
        subject,
        ..
    } = arguments;
    let all = batch.subjects();
    let reads = || [subject.files_read(&all), gpu.files_read()].concat();
    guard::check(&[batch.output(), Output::Report(&arguments.png)], reads)?;
    let inputs = batch.shard(all);
    ensure!(
        arguments.png.is_none() || inputs.len() == 1,
        "--png takes the picture of one test, and there are {}",
        inputs.len()
    );
    let work = |input: &Input, options| run_file(arguments, input, options);
    let status = batch.run(&inputs, gpu.options()?, Style::Results, work)?;
    batch.check_flags_used(&inputs, subject)?;
    Ok(status)
}

fn run_file(arguments: &Arguments, input: &Input, mut options: Options) -> Attempt {
    let subject = arguments.subject.load(input, Unset::Zero)?;
    let test = subject.only_test()?;
    let check = renew_float_check(&mut options);
    let wishes = RunOptions {
        picture: arguments.png.is_some(),
        buffers: arguments.buffers,
        digest: arguments.digest,
        ..RunOptions::default()
    };
    let report = match test.as_replay() {
        Some(replay) => replay_capture(arguments, replay, options, &wishes),
        None => test.run(&Compiler::new(options), &wishes),
    };
    let mut record = Record::from(report.outcome);
    record.set_invented(&subject);
    if let Some(check) = check {
        record.set_verdicts(check.tally());
    }
    if let Some(digest) = report.digest {
        record.set("digest", format!("{digest:016x}"));
        _ = writeln!(record.text, "  digest {digest:016x}");
    }
    if arguments.buffers {
        show_buffers(&mut record, &report.buffers);
    }
    let has_run = matches!(record.status, Status::Pass | Status::Fail);
    if let Some(path) = arguments.png.as_ref().filter(|_| has_run) {
        let picture = report.picture.context("the test has left no picture");
        match picture.and_then(|picture| output::write_file(path, &output::png(&picture))) {
            Err(error) if record.status == Status::Pass => return Err(error.into()),
            Err(error) => _ = write!(record.message, "\n{error:#}"),
            Ok(()) => {}
        }
    }
    Ok(record)
}

/// Unless another GPU or other passes are asked for, each output must have the bits of the live run.
fn replay_capture(
    arguments: &Arguments,
    replay: &Replay,
    mut options: Options,
    wishes: &RunOptions,
) -> Report {
    let (capture, is_live) = (replay.capture(), !arguments.gpu.changes_results(&options));
    if is_live {
        capture.restore(&mut options);
    }
    let (mut report, mismatch) = replay
        .with_own_lines()
        .check(&Compiler::new(options), wishes);
    let mut messages = capture.omissions();
    if let Some(output) = mismatch.filter(|_| is_live) {
        messages.push(format!("{output} does not have the bits of the live run"));
        report.outcome.status = Status::Fail;
    } else if report.outcome.status == Status::Pass && replay.reads().is_empty() {
        messages.push("the program read nothing back and presented nothing".to_owned());
        report.outcome.status = Status::Skip;
    }
    messages.extend(Some(report.outcome.message).filter(|own| !own.is_empty()));
    report.outcome.message = messages.join("\n");
    report
}

/// A buffer has no type, so each word is shown as bits, as an integer and as a float.
fn show_buffers(record: &mut Record, buffers: &[(String, Vec<u8>)]) {
    let mut all = BTreeMap::new();
    for (name, bytes) in buffers {
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        _ = writeln!(record.text, "  {name}");
        for (offset, word) in (0..).step_by(4).zip(words.clone()) {
            let (integer, float) = (word as i32, f32::from_bits(word));
            _ = writeln!(
                record.text,
                "  {offset:8}: {word:#010x} {integer:12}  {float:?}"
            );
        }
        all.insert(name, words.collect::<Vec<_>>());
    }
    record.set("buffers", all);
}
