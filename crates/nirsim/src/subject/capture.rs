//! A captured program as a subject. Its files are the capture itself, and then each shader.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use driver::{Source, Stage};
use nir_core::Position;
use sim_capture::{Capture, Frames, Replay};

use super::{Subject, Trial};
use crate::files::Input;
use crate::record::Attempt;

/// Every command up to the end of some frames.
pub fn open(input: &Input, frames: Option<Frames>) -> Attempt<Replay> {
    let read = || Ok::<_, anyhow::Error>(Capture::open(File::open(&input.path)?)?);
    let capture = read().with_context(|| format!("cannot read {}", input.title()))?;
    let (own, frames) = (capture.frames(), frames.unwrap_or(Frames::ALL));
    if frames.last < own.first || frames.first > own.last {
        return Err(anyhow!(
            "{} has the frames {own}, and none of {frames}",
            input.title()
        )
        .into());
    }
    Ok(Replay::new(Arc::new(capture), frames))
}

impl Subject {
    /// The same name, for other commands or other shaders of its capture.
    pub fn with_replay(&self, replay: Replay) -> Self {
        Self {
            doubts: self.doubts.clone(),
            ..Self::of_replay(&self.files[0].name, replay)
        }
    }

    pub(super) fn of_replay(name: &str, replay: Replay) -> Self {
        let shaders = replay.shaders().iter();
        let shaders = shaders.map(|shader| Source::new(&shader.name, shader.text()));
        Self {
            files: [Source::new(name, "")].into_iter().chain(shaders).collect(),
            trials: vec![Trial::of(Arc::new(replay))],
            ..Self::default()
        }
    }

    /// The replay, if it is a capture.
    pub fn replay(&self) -> Option<&Replay> {
        self.trials.first()?.workload.as_replay()
    }

    /// The index of a capture's file that has a position, and the line there.
    pub(super) fn locate_in(
        replay: &Replay,
        stage: Stage,
        position: Position,
    ) -> Option<(usize, u32)> {
        let mut shaders = (1..).zip(replay.shaders());
        shaders.find_map(|(file, shader)| {
            let is_users = shader.source.stage == stage && !shader.source.is_generated;
            Some((file, shader.own_line(position.line).filter(|_| is_users)?))
        })
    }

    /// Changes the lines in what `blame` has found to count as the user does.
    pub fn renumber<'a>(&self, lines: impl IntoIterator<Item = &'a mut u32>) {
        let shaders = self.replay().map_or(&[][..], Replay::shaders);
        for line in lines {
            *line = (shaders.iter().find_map(|own| own.own_line(*line))).unwrap_or(*line);
        }
    }
}
