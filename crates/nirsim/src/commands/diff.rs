//! `nirsim diff`.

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
use crate::record::{Attempt, Record};
use crate::subject::{Subject, SubjectFlags, Unset};
use crate::verdict::{Answer, Question, Verdict, sarif, text};
use crate::{html, output};

#[derive(clap::Args)]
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
    ];
    guard::check(&outputs, reads)?;
    let (inputs, mut gpus) = (batch.shard(all), arguments.gpus.options()?);
    // Coverage and blending are not the shader's doing, and the search varies interpolation itself.
    for gpu in gpus.iter_mut().filter(|_| !arguments.gpus.are_named()) {
        gpu.profile.target.raster = Default::default();
    }
    ensure!(
        gpus.len() > 1,
        "there is nothing to compare: give --gpu twice or more, or not at all"
    );
    ensure!(
        arguments.html.is_none() || inputs.len() == 1,
        "--html reports on one shader, and there are {}",
        inputs.len()
    );
    let question = Question {
        gpus: &gpus,
        names_gpus: arguments.gpus.are_named(),
        tolerance: arguments.tolerance.unwrap_or_default(),
        wants_causes: batch.json || arguments.html.is_some(),
        wants_pictures: arguments.html.is_some(),
    };
    let log = Mutex::new(sarif::Log::default());
    let log = || log.lock().unwrap_or_else(PoisonError::into_inner);
    let work = |input: &Input, _| {
        let (subject, file) = (
            subject.load(input, Unset::Invented)?,
            input.path.to_string_lossy(),
        );
        let answer = question.answer(&subject).map_err(|mut record| {
            if record.status == Status::Skip {
                record.set("verdict", Verdict::Inconclusive);
                record.set("hazards", [(); 0]);
                record.text = format!("{file}: inconclusive: the test {}\n", record.message);
            }
            record
        })?;
        log().add(&file, &answer);
        record(arguments, &question, &subject, &answer)
    };
    let watch = |input: &Input, record: &Record| {
        if record.status != Status::Pass
            && record.fields.get("verdict") != Some(&json!(Verdict::Hazard))
        {
            log().add_problem(&input.path.to_string_lossy(), &record.message);
        }
    };
    let status = batch.run(&inputs, gpus[0].clone(), Style::Verdicts(&watch), work)?;
    if let Some(path) = &arguments.sarif {
        output::write_file(path, std::mem::take(&mut *log()).finish().as_bytes())?;
    }
    batch.check_flags_used(&inputs, subject)?;
    Ok(status)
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
