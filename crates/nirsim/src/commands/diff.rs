//! `nirsim diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;
use shader_test::Status;

use crate::comparison::Comparison;
use crate::files::Input;
use crate::flags::GpusFlags;
use crate::guard::{self, Output};
use crate::record::{Attempt, Record};
use crate::subject::{SubjectFlags, Unset};
use crate::{html, output, prose};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .shader_test, a bare shader, or a vertex and a fragment shader
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write a self-contained report too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gpus: GpusFlags,
    #[command(flatten)]
    subject: SubjectFlags,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let input = Input::single(&arguments.files)?;
    guard::check(&[Output::Report(&arguments.html)], || {
        let own = arguments.subject.files_read(std::slice::from_ref(&input));
        [own, arguments.gpus.files_read()].concat()
    })?;
    let (Ok(record) | Err(record)) = diff(arguments, &input);
    record.conclude(&input, arguments.json)
}

fn diff(arguments: &Arguments, input: &Input) -> Attempt {
    let gpus = arguments.gpus.options()?;
    if gpus.len() < 2 {
        return Err(anyhow::anyhow!(
            "there is nothing to compare: give --gpu twice or more, or not at all"
        )
        .into());
    }
    let subject = arguments.subject.load(input, Unset::Invented)?;
    let comparison = Comparison::new(&subject, &gpus)?;
    let status = if comparison.groups.len() == 1 {
        Status::Pass
    } else {
        Status::Fail
    };
    let mut record = Record::new(status, prose::agreement(&comparison));
    let groups = comparison.groups.iter().map(|group| {
        let test = Record::from(group.results.outcome.clone()).result();
        json!({"gpus": group.gpus, "test": test, "distance": group.distance})
    });
    record.set("groups", groups.collect::<Vec<_>>());
    record.set("differences", &comparison.differences);
    record.set("causes", &comparison.causes);
    record.set("advice", &comparison.advice);
    record.text = prose::comparison(&subject.files[0], &comparison);
    record.set_invented(&subject);
    if let Some(path) = &arguments.html {
        output::write_file(
            path,
            html::comparison(&subject.files[0], &comparison).as_bytes(),
        )?;
    }
    Ok(record)
}
