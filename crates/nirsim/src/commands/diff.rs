//! `nirsim diff`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use anyhow::ensure;
use hazard::Tolerance;
use serde_json::json;
use shader_test::Status;

use crate::batch::{Batch, Style};
use crate::files::Input;
use crate::flags::GpusFlags;
use crate::guard::{self, Output};
use crate::program::Program;
use crate::record::{Attempt, Record};
use crate::subject::{Subject, SubjectFlags, Unset};
use crate::verdict::{Answer, Progress, Question, Verdict, sarif, text};
use crate::{html, output};

#[derive(clap::Args)]
// `mut_arg` moves an argument to the end, and the command must come after the paths.
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present("command")))]
#[command(mut_arg("command", |command| command))]
pub struct Arguments {
    #[command(flatten)]
    batch: Batch,
    /// How far results may differ, as in 0.01, 1% or 4/255; 0 makes any changed bit count
    /// [default: 2/255 for a colour, 0.1% for another float]
    #[arg(long, value_name = "NUMBER")]
    tolerance: Option<Tolerance>,
    /// Write a self-contained report on a single shader too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the hazards as SARIF 2.1 too, for a code review
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Keep the capture of the program in this file
    #[arg(long, value_name = "FILE", requires = "command")]
    capture: Option<PathBuf>,
    /// An OpenGL program to run and judge, with its arguments
    #[arg(last = true, conflicts_with_all = ["paths", "shard"])]
    command: Vec<OsString>,
    #[command(flatten)]
    gpus: GpusFlags,
    #[command(flatten)]
    subject: SubjectFlags,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { batch, subject, .. } = arguments;
    let all = batch.subjects();
    let reads = || [subject.files_read(&all), arguments.gpus.files_read()].concat();
    let outputs = [
        batch.output(),
        Output::Report(&arguments.html),
        Output::Report(&arguments.sarif),
        Output::Capture(&arguments.capture),
    ];
    guard::check(&outputs, reads)?;
    let are_named = arguments.gpus.are_named();
    let gpus = Question::compared(&arguments.gpus.options()?, are_named);
    ensure!(
        gpus.len() > 1,
        "there is nothing to compare: give --gpu twice or more, or not at all"
    );
    let program = (!arguments.command.is_empty())
        .then(|| {
            let capture = (arguments.capture.as_deref(), subject.frames);
            Program::run(
                &arguments.command,
                &arguments.gpus.first(),
                capture,
                batch.json,
            )
        })
        .transpose()?;
    let inputs = program
        .as_ref()
        .map_or_else(|| batch.shard(all), Program::inputs);
    ensure!(
        arguments.html.is_none() || inputs.len() == 1,
        "--html reports on one shader or process, and there are {}",
        inputs.len()
    );
    // The program has ended, so threads may start.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(gpus[0].threads());
    pool.build_global()?;
    let question = Question {
        tolerance: arguments.tolerance.unwrap_or_default(),
        wants_causes: batch.json || arguments.html.is_some(),
        wants_pictures: arguments.html.is_some(),
        tries_fixes: true,
        ..Question::new(&gpus, are_named)
    };
    let log = Mutex::new(sarif::Log::default());
    let log = || log.lock().unwrap_or_else(PoisonError::into_inner);
    let work = |input: &Input, _| {
        let file = input.title();
        if let Some(doubt) = program.as_ref().and_then(Program::lack_of_draws) {
            return Err(inconclusive(&file, doubt));
        }
        let mut subject = subject.load(input, Unset::Searched)?;
        (subject.doubts).extend(program.as_ref().and_then(|own| own.doubt(&subject)));
        let progress = (inputs.len() == 1).then(|| Progress::new(gpus.len()));
        let question = Question {
            progress: progress.as_ref(),
            ..question
        };
        let answer = question
            .answer(&subject)
            .map_err(|record| match record.status {
                Status::Skip => Record {
                    text: inconclusive(&file, format!("the test {}", record.message)).text,
                    ..inconclusive(&file, record.message)
                },
                _ => record,
            })?;
        log().add(&file, &answer);
        record(arguments, &question, &subject, &answer)
    };
    let watch = |input: &Input, record: &Record| {
        if record.status != Status::Pass
            && record.fields.get("verdict") != Some(&json!(Verdict::Hazard))
        {
            log().add_problem(&input.title(), &record.message);
        }
    };
    let status = batch.run(&inputs, gpus[0].clone(), Style::Verdicts(&watch), work)?;
    if let Some(path) = &arguments.sarif {
        output::write_file(path, std::mem::take(&mut *log()).finish().as_bytes())?;
    }
    batch.check_flags_used(&inputs, subject)?;
    Ok(status)
}

/// The record of a subject that has not run.
fn inconclusive(file: &str, doubt: String) -> Record {
    let mut record = Record::new(Status::Skip, &doubt);
    record.set("verdict", Verdict::Inconclusive);
    record.set("hazards", [(); 0]);
    record.text = format!("{file}: inconclusive: {doubt}\n");
    record
}

fn record(
    arguments: &Arguments,
    question: &Question,
    subject: &Subject,
    answer: &Answer,
) -> Attempt {
    let (comparison, verdict) = (&answer.comparison, answer.verdict());
    let status = match verdict {
        Verdict::Portable => Status::Pass,
        Verdict::Hazard => Status::Fail,
        Verdict::Inconclusive => Status::Skip,
    };
    let mut record = Record::new(status, text::summary(question, answer));
    record.set("verdict", verdict);
    record.set("hazards", &answer.findings);
    record.set("accepted", &answer.accepted);
    let groups = comparison.groups.iter().map(|group| {
        let test = Record::from(group.results.outcome.clone()).result();
        json!({"gpus": group.gpus, "test": test, "distance": group.distance})
    });
    record.set("groups", groups.collect::<Vec<_>>());
    record.set("differences", &comparison.differences);
    record.set("causes", &comparison.causes);
    record.set("advice", &comparison.advice);
    record.text = text::report(question, subject, answer);
    record.set_invented(subject);
    if let Some(path) = &arguments.html {
        output::write_file(path, html::verdict(question, subject, answer).as_bytes())?;
    }
    Ok(record)
}
