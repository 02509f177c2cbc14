//! A program that `diff` has run, and its captures.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use sim_capture::Frames;

use crate::files::Input;
use crate::flags::GpuFlags;
use crate::subject::Subject;

pub struct Program {
    /// Its command line.
    name: String,
    status: ExitStatus,
    frames: Option<Frames>,
    /// One for each of its processes that has drawn.
    captures: Vec<PathBuf>,
    /// It holds them, unless the user keeps them.
    _folder: tempfile::TempDir,
}

impl Program {
    /// Runs a command to its end, and records some frames in a file or else in a temporary one.
    /// With `is_quiet`, the program's standard output goes to standard error.
    #[cfg(target_os = "linux")]
    pub fn run(
        words: &[OsString],
        flags: &GpuFlags,
        (path, frames): (Option<&Path>, Option<Frames>),
        is_quiet: bool,
    ) -> anyhow::Result<Self> {
        use crate::launch;

        let (mut command, folder) = (launch::command(words, flags)?, tempfile::tempdir()?);
        let temporary = folder.path().join("program.capture");
        let recording = launch::Recording::start(&mut command, path.unwrap_or(&temporary), frames)?;
        if is_quiet {
            command.stdout(std::io::stderr());
        }
        let ended = launch::run(command)?;
        anyhow::ensure!(ended.made_context, launch::no_context(words));
        let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        Ok(Self {
            name: words.join(" "),
            status: ended.status,
            frames,
            captures: recording.files(),
            _folder: folder,
        })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn run(
        _: &[OsString],
        _: &GpuFlags,
        _: (Option<&Path>, Option<Frames>),
        _: bool,
    ) -> anyhow::Result<Self> {
        anyhow::bail!(
            "programs run on nirsim only under Linux; a capture from there opens anywhere"
        )
    }

    /// One for each capture, and at least one.
    pub fn inputs(&self) -> Vec<Input> {
        let input = |index: usize| {
            let mut input =
                Input::new(&self.captures.get(index).cloned().unwrap_or_default(), None);
            input.name = Some(match self.captures.len() {
                0 | 1 => self.name.clone(),
                _ => format!("{} (process {})", self.name, index + 1),
            });
            input
        };
        (0..self.captures.len().max(1)).map(input).collect()
    }

    /// What to say if nothing has been recorded.
    pub fn lack_of_draws(&self) -> Option<String> {
        self.captures.is_empty().then(|| match self.frames {
            Some(frames) => format!("the program drew nothing in the frames {frames}"),
            None => "the program drew nothing".to_owned(),
        })
    }

    /// A program that has failed may have left out what matters, unless it got to the last frame
    /// that was asked for.
    pub fn doubt(&self, subject: &Subject) -> Option<String> {
        let last = subject.replay()?.reads().last().map(|read| read.frame);
        let is_complete = self.frames.is_some_and(|frames| Some(frames.last) == last);
        (!self.status.success() && !is_complete)
            .then(|| format!("the program failed ({})", self.status))
    }
}
