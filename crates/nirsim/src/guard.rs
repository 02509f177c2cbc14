//! Keeps output flags from destroying data. Every command that writes calls [`check`] first.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::files::{self, Kind};

/// How a test that `reduce` wrote begins.
const REDUCED: &str = "# nirsim ";

/// The endings of included files and of stages that nirsim does not run.
const OTHER_SOURCES: [&str; 8] = ["h", "inc", "glsli", "glslh", "hlsl", "geom", "tesc", "tese"];

/// The value of an output flag, by what will be written there.
#[derive(Clone, Copy)]
pub enum Output<'a> {
    /// A report, a listing or a picture.
    Report(&'a Option<PathBuf>),
    /// IR, which may replace other IR.
    Ir(&'a Option<PathBuf>),
    /// A reduced test, which may replace another reduced test.
    Test(&'a Option<PathBuf>),
    /// A capture, which may replace another capture.
    Capture(&'a Option<PathBuf>),
}

/// Refuses an output that is an input under any name, or an existing shader or test, or that
/// cannot be written. `inputs` lists every file that the command reads. It is called only if an
/// output exists already.
pub fn check(outputs: &[Output], inputs: impl Fn() -> Vec<PathBuf>) -> anyhow::Result<()> {
    let mut places = Vec::new();
    for &output in outputs {
        let (Output::Report(path) | Output::Ir(path) | Output::Test(path) | Output::Capture(path)) =
            output;
        let Some(path) = path else { continue };
        check_one(output, path, &inputs, &mut places)
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn check_one(
    output: Output,
    path: &Path,
    inputs: &impl Fn() -> Vec<PathBuf>,
    places: &mut Vec<PathBuf>,
) -> anyhow::Result<()> {
    let place = match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => bail!("it is a folder"),
        // A device or a pipe holds nothing to lose.
        Ok(existing) if !existing.is_file() => return Ok(()),
        Ok(existing) => {
            if let Some(input) = inputs().iter().find(|input| is_same(input, path)) {
                bail!("it is the input {}", input.display());
            }
            ensure!(!existing.permissions().readonly(), "it is read-only");
            File::options().append(true).open(path)?;
            if let Some(what) = source_in(path, output) {
                bail!(
                    "it is {what}, which would be lost; give the output's own name after the flag"
                );
            }
            fs::canonicalize(path)?
        }
        Err(_) => {
            let path = std::path::absolute(path)?;
            let (folder, name) = path
                .parent()
                .zip(path.file_name())
                .context("it names no file")?;
            fs::canonicalize(folder)
                .context("its folder does not exist")?
                .join(name)
        }
    };
    ensure!(!places.contains(&place), "two flags write to it");
    places.push(place);
    Ok(())
}

fn is_same(input: &Path, output: &Path) -> bool {
    let input = match input.to_str() {
        Some("-") => same_file::Handle::stdin(),
        // Opening a pipe would wait for its writer.
        _ if !input.is_file() => return false,
        _ => same_file::Handle::from_path(input),
    };
    matches!((input, same_file::Handle::from_path(output)), (Ok(a), Ok(b)) if a == b)
}

/// What an existing file holds, by its name or by its start, if this output must not replace it.
fn source_in(path: &Path, output: Output) -> Option<&'static str> {
    let mut start = Vec::new();
    File::open(path)
        .ok()?
        .take(1 << 16)
        .read_to_end(&mut start)
        .ok()?;
    let text = String::from_utf8_lossy(&start);
    let text = text.trim_start_matches('\u{feff}');
    // Reports quote shaders.
    let is_report = text.starts_with(['<', '{']) || start.starts_with(b"\x89PNG");
    let has_line = |starts: &[&str]| {
        let mut lines = text.lines().map(str::trim_start);
        !is_report && lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
    };
    let kind = files::kind(path);
    match output {
        _ if start.is_empty() => None,
        Output::Capture(_) if sim_capture::Header::is_in(&start) => None,
        _ if sim_capture::Header::is_in(&start) => Some("a capture"),
        Output::Capture(_) => Some("something other than a capture"),
        Output::Test(_) if text.trim_start_matches("#!amber\n").starts_with(REDUCED) => None,
        _ if matches!(kind, Some(Kind::Test | Kind::Amber)) || has_line(&["[require]"]) => {
            Some("a test")
        }
        _ if matches!(kind, Some(Kind::Glsl(_) | Kind::Spirv(_)))
            || OTHER_SOURCES.contains(&files::extension(path).as_str())
            || start.starts_with(&0x0723_0203_u32.to_le_bytes())
            || has_line(&["#version", "void main"]) =>
        {
            Some("a shader")
        }
        Output::Ir(_) => None,
        _ => (kind == Some(Kind::Ir)).then_some("a shader's IR"),
    }
}
