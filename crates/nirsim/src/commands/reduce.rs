//! `nirsim reduce`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use shader_test::Status;

use crate::flags::GpusFlags;
use crate::output;
use crate::record::{Attempt, Record};
use crate::reduce::{Symptom, shrink};
use crate::subject::SubjectFlags;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .shader_test, or a bare .frag or .comp
    file: PathBuf,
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

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (Ok(record) | Err(record)) = reduce(arguments);
    record.conclude(&arguments.file, arguments.json)
}

fn reduce(arguments: &Arguments) -> Attempt {
    let deadline = Instant::now() + Duration::from_secs(arguments.time_limit.into());
    let (gpus, subject) = (
        arguments.gpus.options()?,
        arguments.subject.load(&arguments.file)?,
    );
    let symptom = Symptom::find(&subject.test, &gpus)?;
    let bar = ProgressBar::new_spinner();
    let small = shrink(&subject.saved, deadline, |text| {
        let persists = symptom.persists(text);
        if persists {
            bar.set_message(format!("{} lines", text.lines().count()));
        }
        persists
    });
    bar.finish_and_clear();
    let test = symptom.finish(&small);
    let (before, after) = (subject.file.text.lines().count(), test.lines().count());
    let mut record = Record::new(
        Status::Pass,
        format_args!("{symptom}; reduced from {before} lines to {after}"),
    );
    if Instant::now() > deadline {
        record.message += ", when the time was up";
    }
    record.set("test", &test);
    record.text = test;
    if let Some(path) = &arguments.output {
        output::write_file(path, record.text.as_bytes())?;
        record.text = format!("{}: {}\n", path.display(), record.message);
    }
    Ok(record)
}
