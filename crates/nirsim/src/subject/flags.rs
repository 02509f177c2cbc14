//! The flags that say how a bare shader is run.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::bail;

use crate::files::Input;
use crate::shader_file::SourceFlags;

/// A `NAME=VALUE`.
pub(super) type Setting = (String, String);

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Running a bare shader")]
pub struct SubjectFlags {
    /// Set a uniform, as in t=0.5 or light=1,2,3, or try a range, as in time=0..1000
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    pub(super) uniform: Vec<Setting>,
    /// Give a 2D sampler a picture
    #[arg(long, value_name = "NAME=FILE.png", value_parser = parse_setting)]
    pub(super) texture: Vec<Setting>,
    /// Invent the inputs that are not set from this seed; `run` invents none without it [default: 0]
    #[arg(long, value_name = "N")]
    pub(super) seed: Option<u64>,
    /// The size of a fragment shader's picture [default: 256x256]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub(super) size: Option<[u32; 2]>,
    /// The workgroups of a compute shader [default: 1,1,1]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_groups)]
    pub(super) groups: Option<[u32; 3]>,
    /// The vertices to draw with a vertex shader that has no attributes [default: 3]
    #[arg(long, value_name = "N")]
    pub(super) vertices: Option<std::num::NonZeroU32>,
    /// Of a capture, take only the outputs of these frames, counted from 0 and with both ends
    #[arg(long, value_name = "A..B", help_heading = "Captures")]
    pub frames: Option<sim_capture::Frames>,
    #[command(flatten)]
    pub(super) source: SourceFlags,
    /// The names among `uniform` and `texture` that some shader has had.
    #[arg(skip)]
    used: Arc<Mutex<BTreeSet<String>>>,
}

fn parse_setting(text: &str) -> Result<Setting, &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

fn positive_numbers(text: &str) -> Option<Vec<u32>> {
    let number = |word: &str| word.trim().parse().ok().filter(|&number| number > 0);
    text.split(['x', ',']).map(number).collect()
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let size = positive_numbers(text).and_then(|numbers| numbers.try_into().ok());
    size.ok_or("expected a size such as 640x480")
}

fn parse_groups(text: &str) -> Result<[u32; 3], &'static str> {
    let counts = positive_numbers(text).filter(|counts| counts.len() <= 3);
    let counts = counts.ok_or("expected one to three positive numbers, as in 8,8")?;
    Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
}

impl SubjectFlags {
    /// Every file that loading these inputs reads: shaders, includes and textures.
    pub fn files_read(&self, inputs: &[Input]) -> Vec<PathBuf> {
        let mut paths = self.source.files_read(inputs);
        paths.extend(self.texture.iter().map(|(_, path)| path.into()));
        paths
    }

    pub(super) fn has_any(&self) -> bool {
        !(self.uniform.is_empty() && self.texture.is_empty())
            || self.size.is_some()
            || self.groups.is_some()
            || self.vertices.is_some()
            || self.source.has_any()
    }

    pub(super) fn used(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Among many shaders, a setting applies to those that have its name. After all of them have
    /// been loaded, this refuses a name that none had.
    pub fn check_all_used(&self) -> anyhow::Result<()> {
        let used = self.used();
        match self
            .uniform
            .iter()
            .chain(&self.texture)
            .find(|(name, _)| !used.contains(name))
        {
            Some((name, _)) => bail!("no bare shader among the inputs uses a uniform `{name}`"),
            None => Ok(()),
        }
    }
}
