//! `nirsim reduce`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use indicatif::ProgressBar;
use shader_test::Status;

use crate::files::Input;
use crate::flags::GpusFlags;
use crate::guard::{self, Output};
use crate::output;
use crate::record::{Attempt, Record};
use crate::reduce::{Candidate, Gpus, Symptom, isolate, shrink};
use crate::subject::{Subject, SubjectFlags, Unset};
use crate::verdict::Question;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .shader_test, a capture, a bare shader, or a vertex and a fragment shader
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the small test here, and not to the standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop after this long, with the smallest test so far
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    time_limit: u32,
    /// Print one JSON object, with the test in it
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gpus: GpusFlags,
    #[command(flatten)]
    subject: SubjectFlags,
}

/// The status that a shell gives a program which Ctrl-C has stopped.
const INTERRUPTED: u8 = 130;

/// What the command hears while the search goes on in another thread.
enum Event {
    /// The symptom in words, and the smallest test so far.
    Smaller(String, String),
    Finished(Attempt<()>),
    Interrupted,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let input = Input::single(&arguments.files)?;
    guard::check(&[Output::Test(&arguments.output)], || {
        let own = arguments.subject.files_read(std::slice::from_ref(&input));
        [own, arguments.gpus.files_read()].concat()
    })?;
    let mut is_interrupted = false;
    let (Ok(record) | Err(record)) = reduce(arguments, &input, &mut is_interrupted);
    let status = record.conclude(&input, arguments.json)?;
    Ok(if is_interrupted {
        INTERRUPTED.into()
    } else {
        status
    })
}

/// The symptom of a capture's worst draw, or of the first trial that has one, and its test.
fn find(subject: &Subject, gpus: Gpus) -> Attempt<(Symptom, String)> {
    if subject.replay().is_some() {
        let compared = Question::compared(gpus.all, gpus.are_named);
        return isolate(subject, &Question::new(&compared, gpus.are_named));
    }
    let find = |trial| {
        let text = Candidate::sectioned(subject.standalone(trial)?);
        let test = Candidate::parse(&subject.files[0].name, &text)?;
        Symptom::find_quickly(&test, &text, gpus)
    };
    let later = subject.trials[1..].iter();
    later.fold(find(&subject.trials[0]), |found, trial| {
        found.or_else(|_| find(trial))
    })
}

fn search(subject: &Subject, gpus: Gpus, events: &Sender<Event>) -> Attempt<()> {
    let (symptom, text) = find(subject, gpus)?;
    let report =
        |text: &str| _ = events.send(Event::Smaller(symptom.to_string(), symptom.finish(text)));
    report(&text);
    log::debug!("symptom found: {symptom}");
    shrink(&text, |text| {
        let persists = symptom.persists(text);
        if persists {
            report(text);
        }
        persists
    });
    Ok(())
}

/// One run of a test may take longer than the limit, so the search is left behind when time is up.
fn reduce(arguments: &Arguments, input: &Input, is_interrupted: &mut bool) -> Attempt {
    let deadline = Instant::now() + Duration::from_secs(arguments.time_limit.into());
    let (gpus, are_named) = (arguments.gpus.options()?, arguments.gpus.are_named());
    let subject = arguments.subject.load(input, Unset::Searched)?;
    let before: usize = subject
        .files
        .iter()
        .map(|file| file.text.lines().count())
        .sum();
    let (sender, events) = mpsc::channel();
    let signals = sender.clone();
    ctrlc::set_handler(move || _ = signals.send(Event::Interrupted))
        .context("cannot catch Ctrl-C")?;
    thread::spawn(move || {
        let _mode = nir_core::FloatMode::standard();
        let result = catch_unwind(AssertUnwindSafe(|| {
            search(
                &subject,
                Gpus {
                    all: &gpus,
                    are_named,
                },
                &sender,
            )
        }));
        let bug = |_| {
            Err(Record::new(
                Status::Fail,
                "nirsim has a bug: it panicked on this file",
            ))
        };
        _ = sender.send(Event::Finished(result.unwrap_or_else(bug)));
    });
    let (bar, mut best) = (ProgressBar::new_spinner(), None);
    let ending = loop {
        match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Event::Smaller(symptom, test)) => {
                bar.set_message(format!("{} lines", test.lines().count()));
                best = Some((symptom, test));
            }
            Ok(Event::Finished(Ok(()))) => break "",
            Ok(Event::Finished(Err(record))) if best.is_none() => return Err(record),
            Ok(Event::Finished(Err(_))) => break ", when a smaller test made nirsim panic",
            Ok(Event::Interrupted) => {
                *is_interrupted = true;
                break ", when it was interrupted";
            }
            Err(_) => break ", when the time was up",
        }
    };
    bar.finish_and_clear();
    let (symptom, test) = best.ok_or_else(|| {
        Record::new(
            Status::Skip,
            format_args!("no symptom had been found yet{ending}"),
        )
    })?;
    let after = test.lines().count();
    let mut record = Record::new(
        Status::Pass,
        format_args!("{symptom}; reduced from {before} lines to {after}{ending}"),
    );
    record.set("test", &test);
    record.text = test;
    if let Some(path) = &arguments.output {
        output::write_file(path, record.text.as_bytes())?;
        record.text = format!("{}: {}\n", path.display(), record.message);
    }
    Ok(record)
}
