//! `nirsim explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use blame::{Selection, Verdict};
use shader_test::Status;

use crate::files::Input;
use crate::flags::GpuFlags;
use crate::guard::{self, Output};
use crate::record::{Attempt, Record};
use crate::subject::{SubjectFlags, Unset};
use crate::{html, output, prose};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .shader_test, a bare shader, or a vertex and a fragment shader
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Explain this pixel, counted as gl_FragCoord does, and not the worst result
    #[arg(long, value_name = "X,Y", value_parser = parse_pixel)]
    pixel: Option<[u32; 2]>,
    /// Explain the value at this byte of a storage buffer, whose binding is 0 unless given
    #[arg(long, value_name = "[BINDING:]OFFSET", value_parser = parse_word, conflicts_with = "pixel")]
    word: Option<[u32; 2]>,
    /// Write a self-contained report too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gpu: GpuFlags,
    #[command(flatten)]
    subject: SubjectFlags,
}

fn numbers((first, second): (&str, &str)) -> Option<[u32; 2]> {
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

fn parse_pixel(text: &str) -> Result<[u32; 2], &'static str> {
    text.split_once(',')
        .and_then(numbers)
        .ok_or("expected two numbers, as in 12,40")
}

fn parse_word(text: &str) -> Result<[u32; 2], &'static str> {
    numbers(text.split_once(':').unwrap_or(("0", text)))
        .ok_or("expected an offset such as 16, or with a binding 2:16")
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let input = Input::single(&arguments.files)?;
    guard::check(&[Output::Report(&arguments.html)], || {
        let own = arguments.subject.files_read(std::slice::from_ref(&input));
        [own, arguments.gpu.files_read()].concat()
    })?;
    let (Ok(record) | Err(record)) = explain(arguments, &input);
    record.conclude(&input, arguments.json)
}

fn explain(arguments: &Arguments, input: &Input) -> Attempt {
    let (options, subject) = (
        arguments.gpu.options()?,
        arguments.subject.load(input, Unset::Invented)?,
    );
    let selection = match (arguments.pixel, arguments.word) {
        (Some(pixel), _) => Selection::Pixel(pixel),
        (_, Some([binding, offset])) => Selection::Word { binding, offset },
        _ => Selection::Worst,
    };
    let explanation = blame::explain(subject.only_test()?, &options, &selection)?;
    let causes = prose::worst_first(
        explanation
            .findings
            .iter()
            .flat_map(|finding| &finding.causes),
    );
    let mut record = Record::from(explanation.outcome.clone());
    if let Some(wrong) = causes
        .iter()
        .find(|cause| cause.verdict == Verdict::Miscompile)
    {
        record = Record::new(
            Status::Fail,
            format_args!("miscompile in {} at line {}", wrong.pass, wrong.line),
        );
    }
    let gpu = &options.profile.name;
    record.set("gpu", gpu);
    record.set("causes", &causes);
    record.set("results", &explanation.findings);
    record.set("searched", explanation.coverage[0]);
    record.set("invocations", explanation.coverage[1]);
    record.text = prose::explanation(&subject, gpu, &explanation, selection == Selection::Worst);
    record.set_invented(&subject);
    if let Some(path) = &arguments.html {
        let page = html::explanation(&subject, gpu, &explanation, &causes);
        output::write_file(path, page.as_bytes())?;
    }
    Ok(record)
}
