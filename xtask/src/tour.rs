//! `cargo xtask run`: what each GPU makes of a shader.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::workspace::{self, records, text};

const EXAMPLES: [(&str, &str); 4] = [
    ("mix_alone.shader_test", "mix(1e38, 1, 1)"),
    (
        "mix_with_neighbour.shader_test",
        "the same, beside another mix that shares x and t",
    ),
    ("mix_precise.shader_test", "the same, alone but precise"),
    ("sunset.shader_test", "a picture"),
];

pub fn run(file: Option<PathBuf>) -> anyhow::Result<()> {
    let nirsim = workspace::nirsim()?;
    let files = match file {
        Some(file) => vec![(file, "your shader")],
        None => EXAMPLES
            .map(|(name, title)| (workspace::root().join("examples").join(name), title))
            .to_vec(),
    };
    let gpus = records(Command::new(&nirsim).arg("gpus"))?;
    for (file, title) in &files {
        println!(
            "\n{}: {title}",
            file.strip_prefix(workspace::root())
                .unwrap_or(file)
                .display()
        );
        let mut pixel = None;
        for gpu in &gpus {
            show(&nirsim, file, text(gpu, "name"), &mut pixel)?;
        }
    }
    let picture = workspace::target().join("picture.png");
    let (last, _) = files.last().expect("there is a file");
    let drawn = records(
        Command::new(&nirsim)
            .arg("run")
            .arg(last)
            .arg("--png")
            .arg(&picture),
    )?;
    ensure!(
        drawn[0]["result"] != "error",
        "{}",
        text(&drawn[0], "message")
    );
    println!("\nThe picture is in {}", picture.display());
    Ok(())
}

/// Prints one GPU's row. The first GPU's worst pixel is the one that all show.
fn show(
    nirsim: &Path,
    file: &Path,
    gpu: &str,
    pixel: &mut Option<Vec<String>>,
) -> anyhow::Result<()> {
    let ask = |arguments: &[&str], more: &[String]| {
        let record = records(
            Command::new(nirsim)
                .args(arguments)
                .arg(file)
                .args(["--validate", "--gpu", gpu])
                .args(more),
        )?
        .remove(0);
        let has_run = record["result"] == "pass" || record["results"].is_array();
        ensure!(has_run, "{}", text(&record, "message"));
        Ok(record)
    };
    let compiled = ask(&["compile", "--emit", "choices"], &[])?;
    let explained = ask(&["explain"], pixel.as_deref().unwrap_or_default())?;
    let result = explained["results"]
        .get(0)
        .context("the shader has no result")?;
    if pixel.is_none() {
        let place = result["pixel"]
            .as_array()
            .map(|at| format!("{},{}", at[0], at[1]));
        let name = place
            .iter()
            .fold(text(result, "output").to_owned(), |name, place| {
                format!("{name} at {place}")
            });
        println!(
            "  {:11} {:30} {:>12}  {name}",
            "GPU", "flrp form", "instructions"
        );
        *pixel = Some(
            place
                .map(|place| format!("--pixel={place}"))
                .into_iter()
                .collect(),
        );
    }
    let is_flrp = |choice: &&Value| choice["pass"] == "lower_flrp";
    let mut forms: Vec<&str> = compiled["choices"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(is_flrp)
        .map(|choice| text(choice, "choice"))
        .collect();
    forms.sort_unstable();
    forms.dedup();
    let forms = if forms.is_empty() {
        "not lowered".to_owned()
    } else {
        forms.join(", ")
    };
    println!(
        "  {gpu:11} {forms:30} {:>12}  {}",
        compiled["stats"]["instructions"].to_string(),
        text(result, "result")
    );
    Ok(())
}
