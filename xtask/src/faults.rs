//! `cargo xtask faults`: plants faults in a copy of the sources, and sees which stage is blamed.
//!
//! The copy is built once. Each fault in it is switched on by a variable.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::workspace::{self, text};

const SWITCH: &str = "PLANTED_FAULT";
const COPIED: [&str; 5] = ["Cargo.toml", "Cargo.lock", "crates", "tests", "xtask"];
/// Rules are text, so a fault in one is planted where they are read.
const RULE_READER: (&str, &str) = ("nir-passes/src/opt/algebraic/mod.rs", "parse::rule(line)");

/// An entry of `tests/faults/faults.toml`, which says what the fields mean.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fault {
    file: String,
    right: String,
    wrong: String,
    blame: String,
    shader: String,
    gpu: Option<String>,
}

type Faults = BTreeMap<String, Fault>;

fn read(path: &str) -> anyhow::Result<String> {
    fs::read_to_string(workspace::root().join(path)).with_context(|| format!("cannot read {path}"))
}

fn catalogue() -> anyhow::Result<Faults> {
    Ok(toml::from_str(&read("tests/faults/faults.toml")?)?)
}

/// The text of each file that has faults planted in it.
fn plant(faults: &Faults) -> anyhow::Result<BTreeMap<PathBuf, String>> {
    let mut files = BTreeMap::new();
    for (name, fault) in faults {
        let Fault {
            file, right, wrong, ..
        } = fault;
        let count = read(&format!("crates/{file}"))?.matches(right).count();
        ensure!(
            count == 1,
            "{name}: `{right}` occurs {count} times in {file}"
        );
        let ((file, right), wrong) = if file.ends_with(".rules") {
            (
                RULE_READER,
                format!("parse::rule(line.replace({right:?}, {wrong:?}).leak())"),
            )
        } else {
            ((&file[..], &right[..]), wrong.clone())
        };
        let path = format!("crates/{file}");
        let source = files.entry(PathBuf::from(&path)).or_insert(read(&path)?);
        let start = source
            .rfind(right)
            .with_context(|| format!("{name} overlaps another fault"))?;
        let is_on = format!("std::env::var({SWITCH:?}).as_deref() == Ok({name:?})");
        source.replace_range(
            start..start + right.len(),
            &format!("(if {is_on} {{ {wrong} }} else {{ {right} }})"),
        );
    }
    Ok(files)
}

/// Gives the path of a `nirsim` that has all the faults.
fn build(faults: &Faults, copy: &Path) -> anyhow::Result<PathBuf> {
    let (root, mut planted) = (workspace::root(), plant(faults)?);
    // An earlier copy may have files that the sources have since lost.
    let earlier = COPIED
        .iter()
        .map(|name| copy.join(name))
        .filter(|path| path.exists());
    for entry in earlier.flat_map(WalkDir::new) {
        let entry = entry?;
        if entry.file_type().is_file() && !root.join(entry.path().strip_prefix(copy)?).is_file() {
            fs::remove_file(entry.path())?;
        }
    }
    for entry in COPIED.iter().flat_map(|name| WalkDir::new(root.join(name))) {
        let entry = entry?;
        let relative = entry.path().strip_prefix(root)?;
        let own = copy.join(relative);
        if entry.file_type().is_dir() {
            fs::create_dir_all(own)?;
            continue;
        }
        let bytes = match planted.remove(relative) {
            Some(source) => source.into_bytes(),
            None => fs::read(entry.path())?,
        };
        // Cargo builds again whatever has been written.
        if fs::read(&own).ok().as_ref() != Some(&bytes) {
            fs::write(own, bytes)?;
        }
    }
    workspace::run(
        workspace::cargo()
            .current_dir(copy)
            .env(
                "RUSTFLAGS",
                "--cap-lints=allow -Copt-level=0 -Cdebug-assertions=off",
            )
            .args([
                "build",
                "--quiet",
                "--package=nirsim",
                "--target-dir=target",
            ]),
    )?;
    Ok(copy.join("target/debug/nirsim"))
}

/// The stage that a failure's message names.
fn blamed(message: &str) -> Option<&str> {
    if message.contains("register allocation is wrong") {
        return Some("allocation");
    }
    let (_, rest) = ["miscompile in ", "the IR is invalid after "]
        .into_iter()
        .find_map(|start| message.split_once(start))?;
    rest.split([' ', ':', ',']).next()
}

pub fn run() -> anyhow::Result<()> {
    let (faults, copy) = (catalogue()?, workspace::target().join("faults"));
    fs::create_dir_all(&copy)?;
    let (nirsim, frame) = (
        build(&faults, &copy)?,
        read("tests/faults/frame.shader_test")?,
    );
    let mut caught = 0;
    for (name, fault) in &faults {
        let test = copy.join(name).with_extension("shader_test");
        fs::write(&test, frame.replace("BODY", &fault.shader))?;
        let outcome = |switch: &str| {
            let mut command = Command::new(&nirsim);
            command
                .env(SWITCH, switch)
                .args(["run", "--validate", "--check-floats"])
                .arg(&test);
            command.args(fault.gpu.iter().map(|gpu| format!("--gpu={gpu}")));
            workspace::records(&mut command).map(|mut records| records.remove(0))
        };
        let (clean, faulty) = (outcome("")?, outcome(name)?);
        ensure!(
            clean["result"] == "pass",
            "{name} fails without its fault: {}",
            text(&clean, "message")
        );
        let message = text(&faulty, "message");
        if blamed(message) == Some(&fault.blame) {
            caught += 1;
            println!("{name}: {}", message.lines().next().unwrap_or_default());
        } else {
            println!(
                "MISSED {name}, which is in {}: {} {message}",
                fault.blame,
                text(&faulty, "result")
            );
        }
    }
    println!(
        "{caught} of {} faults are caught and blamed on the right stage",
        faults.len()
    );
    ensure!(caught == faults.len(), "some faults are missed");
    Ok(())
}

#[test]
fn each_fault_has_its_place_in_the_sources() {
    let faults = catalogue().unwrap();
    let sources: String = plant(&faults).unwrap().into_values().collect();
    assert_eq!(sources.matches(SWITCH).count(), faults.len());
}
