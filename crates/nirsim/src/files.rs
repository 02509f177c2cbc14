//! Finds and reads the input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use driver::{Shader, Source};
use walkdir::WalkDir;

/// No file is read past this size. Sources have a lower limit of their own.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// A file to work on, or a path with the reason why it gives none.
pub struct Input {
    pub path: PathBuf,
    pub problem: Option<String>,
}

pub fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// The paths as given, with each folder replaced by its files of these kinds, in order of name.
pub fn collect(paths: &[PathBuf], extensions: &[&str]) -> Vec<Input> {
    let mut inputs = Vec::new();
    for path in paths {
        let count = inputs.len();
        let mut add = |path: &Path, problem| {
            let path = path.to_owned();
            inputs.push(Input { path, problem });
        };
        if !path.is_dir() {
            add(path, None);
            continue;
        }
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if !extensions.contains(&extension(entry.path()).as_str()) => {}
                Ok(entry) => add(entry.path(), None),
                Err(error) => add(error.path().unwrap_or(path), Some(error.to_string())),
            }
        }
        if inputs.len() == count {
            let kinds = extensions.join(", .");
            inputs.push(Input {
                path: path.clone(),
                problem: Some(format!("the folder holds no .{kinds} file")),
            });
        }
    }
    inputs
}

/// The bytes of a file, or with the path `-` those of the standard input.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("it is past the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}

pub fn read_bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_source(path: &Path) -> anyhow::Result<Source> {
    let bytes = read_bytes(path)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(Source::new(path.to_string_lossy(), text))
}

/// Binary IR from a `.nirb` file, and IR text from any other.
pub fn read_ir(path: &Path) -> anyhow::Result<Shader> {
    Ok(match extension(path).as_str() {
        "nirb" => Shader::from_binary(&read_bytes(path)?)?,
        _ => Shader::parse(&read_source(path)?)?,
    })
}

/// The stage of a GLSL file with this extension.
pub fn stage(extension: &str) -> Option<driver::Stage> {
    match extension {
        "vert" => Some(driver::Stage::Vertex),
        "frag" => Some(driver::Stage::Fragment),
        "comp" => Some(driver::Stage::Compute),
        _ => None,
    }
}
