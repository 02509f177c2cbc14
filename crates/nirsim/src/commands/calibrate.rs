//! `nirsim calibrate`.

use std::fmt::Write;
use std::io::{self, IsTerminal, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use calibrate::{Device, Finding, Fit, Progress, Recording, System};
use indicatif::ProgressBar;
use serde_json::json;

use crate::guard::{self, Output};
use crate::{files, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the fitted profile, which is named after the file
    #[arg(long, short, value_name = "FILE.json")]
    output: Option<PathBuf>,
    /// Fit this recording, and not the system's EGL driver
    #[arg(long, value_name = "FILE")]
    recording: Option<PathBuf>,
    /// Keep the recording of the system's driver too
    #[arg(long, value_name = "FILE", conflicts_with = "recording")]
    save_recording: Option<PathBuf>,
    /// Only write a web page that records a browser's GPU
    #[arg(long, value_name = "FILE.html", exclusive = true)]
    page: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let outputs = [
        &arguments.output,
        &arguments.save_recording,
        &arguments.page,
    ];
    guard::check(&outputs.map(Output::Report), || {
        Vec::from_iter(arguments.recording.clone())
    })?;
    if let Some(path) = &arguments.page {
        output::write_file(path, calibrate::page().as_bytes())?;
        output::print(format_args!(
            "Open {} in the browser to record, and save its recording. Then run\n  \
             nirsim calibrate --recording recording.json --output gpu.json\n",
            path.display()
        ))?;
        return Ok(ExitCode::SUCCESS);
    }
    let recording = match &arguments.recording {
        Some(path) => read(path)?,
        None => record()?,
    };
    if let Some(path) = &arguments.save_recording {
        output::write_file(path, recording.to_json().as_bytes())?;
    }
    let mut fit = with_progress("Fitting", |progress| calibrate::fit(&recording, progress))?;
    if let Some(path) = &arguments.output {
        fit.profile.name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        output::write_file(path, (fit.profile.to_json() + "\n").as_bytes())?;
    }
    if arguments.json {
        let compared = &fit.profile.evidence.compared;
        let report = json!({"compared": compared, "fields": fit.fields, "checks": fit.checks});
        output::print(format_args!("{report}\n"))?;
    } else {
        output::print(describe(&fit, arguments.output.as_deref())?)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path) -> anyhow::Result<Recording> {
    Recording::parse(&files::read_source(path)?.text)
        .with_context(|| format!("cannot fit {}", path.display()))
}

fn record() -> anyhow::Result<Recording> {
    let mut system = System::open().map_err(|error| {
        anyhow::anyhow!(
            "{error}\n`nirsim calibrate --page FILE.html` records the GPU through a browser"
        )
    })?;
    let title = format!("Recording {}", system.name());
    Ok(with_progress(&title, |progress| {
        Recording::of(&mut system, calibrate::probes(), progress)
    }))
}

/// Names a phase on the standard error, with a bar below if that is a terminal.
fn with_progress<T>(title: &str, work: impl FnOnce(Progress) -> T) -> T {
    _ = writeln!(io::stderr(), "{title}...");
    let bar = match io::stderr().is_terminal() {
        true => ProgressBar::no_length(),
        false => ProgressBar::hidden(),
    };
    let result = work(&mut |done, all| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    result
}

fn describe(fit: &Fit, written: Option<&Path>) -> Result<String, std::fmt::Error> {
    let mut text = "Identical bits on shaders that the profile was not fitted to:\n".to_owned();
    for check in &fit.checks {
        match check.tally.results {
            0 => writeln!(text, "  {:>7}  {}", "not run", check.name)?,
            _ => writeln!(text, "  {:>7}  {}", check.tally, check.name)?,
        }
    }
    let (mut unfitted, mut indifferent) = (String::new(), Vec::new());
    for field in &fit.fields {
        let (path, value) = (&field.field, &field.value);
        match &field.finding {
            Finding::Fitted => {}
            Finding::Indifferent => indifferent.push(path.as_str()),
            Finding::Closest(tally) => writeln!(
                unfitted,
                "  {path}: no known method fits; the closest is {value}, with {tally}"
            )?,
            Finding::Unrecorded { reason } => {
                writeln!(unfitted, "  {path}: not recorded ({reason})")?
            }
        }
    }
    if !unfitted.is_empty() {
        write!(text, "Could not fit:\n{unfitted}")?;
    }
    if !indifferent.is_empty() {
        writeln!(
            text,
            "Several values fit equally well: {}.",
            indifferent.join(", ")
        )?;
    }
    writeln!(
        text,
        "{}.",
        fit.profile.credentials().replacen("traits", "Traits", 1)
    )?;
    match written {
        Some(path) => writeln!(text, "Use it with --gpu {}", path.display())?,
        None => writeln!(
            text,
            "Nothing was saved. --output FILE.json writes the profile."
        )?,
    }
    Ok(text)
}
