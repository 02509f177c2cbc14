//! `nirsim explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use blame::{Action, Explanation, History, Selection, Verdict};
use driver::Options;
use shader_test::Status;

use crate::files::Input;
use crate::flags::GpuFlags;
use crate::guard::{self, Output};
use crate::record::{Attempt, Record};
use crate::subject::{Subject, SubjectFlags, Unset};
use crate::{history, html, output, prose};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .shader_test, a capture, a bare shader, or a vertex and a fragment shader
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Explain this pixel, counted as gl_FragCoord does, and not the worst result
    #[arg(long, value_name = "X,Y", value_parser = parse_pixel)]
    pixel: Option<[u32; 2]>,
    /// Take the pixel from what this draw of the last frame writes, and not from the last picture
    #[arg(long, value_name = "N", requires = "pixel")]
    draw: Option<u32>,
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

/// Follows the selected results. Of a pixel in a capture, those are the last fragment's in its history.
fn follow(
    subject: &Subject,
    options: &Options,
    selection: &Selection,
    history: Option<&History>,
) -> Attempt<Explanation> {
    let workload = subject.only_test()?;
    let mut explanation = match history.filter(|_| subject.replay().is_some()) {
        None => blame::explain(workload, options, selection, None)?,
        Some(history) => {
            let last = history
                .commands
                .iter()
                .rev()
                .find_map(|touch| match touch.action {
                    Action::Draw { launch, .. } if !history::fragments(touch).is_empty() => {
                        Some((touch.pixel, launch))
                    }
                    _ => None,
                });
            ensure_pixel(history)?;
            // The history stands without them, as when the last fragment is discarded.
            let followed = last.and_then(|(pixel, launch)| {
                blame::explain(workload, options, &Selection::Pixel(pixel), Some(launch)).ok()
            });
            followed.unwrap_or_default()
        }
    };
    for finding in &mut explanation.findings {
        let causes = finding.causes.iter_mut().map(|cause| &mut cause.line);
        let events = finding.events.iter_mut().map(|event| &mut event.line);
        subject.renumber(causes.chain(events).chain([&mut finding.place.line]));
    }
    Ok(explanation)
}

fn ensure_pixel(history: &History) -> anyhow::Result<()> {
    let message = "no command writes that pixel of the last picture; is it inside?";
    anyhow::ensure!(!history.commands.is_empty(), message);
    Ok(())
}

fn explain(arguments: &Arguments, input: &Input) -> Attempt {
    let (mut options, subject) = (
        arguments.gpu.options()?,
        arguments.subject.load(input, Unset::Invented)?,
    );
    let selection = match (arguments.pixel, arguments.word) {
        (Some(pixel), _) => Selection::Pixel(pixel),
        (_, Some([binding, offset])) => Selection::Word { binding, offset },
        _ => Selection::Worst,
    };
    if let Some(replay) = subject
        .replay()
        .filter(|_| !arguments.gpu.changes_results(&options))
    {
        replay.capture().restore(&mut options);
    }
    let history = arguments.pixel.map(|pixel| -> Attempt<History> {
        let mut history = blame::history(subject.only_test()?, &options, pixel, arguments.draw)?;
        history::tidy(&subject, &mut history);
        Ok(history)
    });
    let history = history.transpose()?;
    let explanation = follow(&subject, &options, &selection, history.as_ref())?;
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
            format_args!("miscompile in {} at line {}", wrong.culprit, wrong.line),
        );
    }
    let gpu = &options.profile.name;
    record.set("gpu", gpu);
    record.set("causes", &causes);
    record.set("results", &explanation.findings);
    record.set("searched", explanation.coverage[0]);
    record.set("invocations", explanation.coverage[1]);
    record.text = prose::explanation(&subject, gpu, &explanation, selection == Selection::Worst);
    if let Some(history) = &history {
        record.set("history", &history.commands);
        record.text += &history::text(&subject, history);
    }
    record.set_invented(&subject);
    if let Some(path) = &arguments.html {
        let page = html::explanation(&subject, gpu, &explanation, &causes, history.as_ref());
        output::write_file(path, page.as_bytes())?;
    }
    Ok(record)
}
