//! Has the GL library record a program, and finds what it wrote.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use sim_capture::{Frames, Header, process_path};

use crate::guard::{self, Output};

/// A capture that has been asked for.
pub struct Recording {
    path: PathBuf,
    /// The numbers up to this one are taken by the files of earlier runs, or by others.
    taken: u32,
}

impl Recording {
    /// Empties the file, and tells a command to record in it.
    pub fn start(
        command: &mut Command,
        path: &Path,
        frames: Option<Frames>,
    ) -> anyhow::Result<Self> {
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let inputs: Vec<PathBuf> = words.map(PathBuf::from).collect();
        guard::check(&[Output::Capture(&Some(path.to_owned()))], || {
            inputs.clone()
        })?;
        File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        command.env("NIRSIM_CAPTURE", std::path::absolute(path)?);
        command.env("NIRSIM_FRAMES", frames.unwrap_or(Frames::ALL).to_string());
        let taken = (2..)
            .take_while(|&number| process_path(path, number).exists())
            .last();
        Ok(Self {
            path: path.to_owned(),
            taken: taken.unwrap_or(1),
        })
    }

    /// The file of each process that has drawn.
    pub fn files(&self) -> Vec<PathBuf> {
        let numbers = [1].into_iter().chain(self.taken + 1..);
        let paths = numbers.map(|number| process_path(&self.path, number));
        paths
            .take_while(|path| path.metadata().is_ok_and(|own| own.len() > 0))
            .collect()
    }

    /// Why the capture is not all that was asked for, once the program has ended.
    pub fn problem(&self) -> Option<String> {
        let is_whole = |path: &PathBuf| {
            let header = File::open(path)
                .ok()
                .and_then(|file| Header::read(file).ok());
            header.is_some_and(|header| !header.has_stopped)
        };
        let files = self.files();
        match files.iter().find(|path| !is_whole(path)) {
            Some(path) => Some(format!(
                "{} is incomplete, as it could not be written",
                path.display()
            )),
            None if files.is_empty() => Some(format!(
                "{} is empty: no draw of the program has been recorded",
                self.path.display()
            )),
            None => None,
        }
    }
}
