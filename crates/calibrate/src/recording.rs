//! What a device has drawn. A recording holds its probes, so a release with other probes can fit it.

use serde::{Deserialize, Serialize};

use crate::probe::bytes;
use crate::{Device, Error, Probe, Progress};

/// What every recording starts with. The page writes the same.
const FORMAT: &str = "nirsim recording";
const VERSION: u64 = 1;

/// The most pixels and vertices of all probes together, which is many times what they have.
const MAX_WORK: usize = 1 << 22;
const MAX_PROBES: usize = 2000;

/// A device's pixels for each probe.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    format: String,
    version: u64,
    /// What the device calls itself. The fit does not depend on it.
    pub device: String,
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    pub probe: Probe,
    /// Why the device could not run it. Then there are no pixels.
    pub refusal: Option<String>,
    #[serde(with = "bytes")]
    pub pixels: Vec<u8>,
    /// The CRC-32 of the shaders, the texels and the pixels.
    checksum: u32,
}

fn checksum(probe: &Probe, pixels: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    probe
        .shaders()
        .iter()
        .for_each(|(_, source)| hasher.update(source.as_bytes()));
    probe
        .texture
        .iter()
        .for_each(|texture| hasher.update(&texture.texels));
    hasher.update(pixels);
    hasher.finalize()
}

impl Entry {
    fn is_whole(&self) -> bool {
        let length = if self.refusal.is_some() {
            0
        } else {
            self.probe.bytes()
        };
        self.probe.size > 0
            && self.pixels.len() == length
            && self.probe.texture.iter().all(|texture| texture.is_whole())
            && self.checksum == checksum(&self.probe, &self.pixels)
    }
}

/// Text from a device or a file, as one line that is safe to print.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c == ' ');
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

impl Recording {
    /// Runs the probes on a device.
    pub fn of(device: &mut dyn Device, probes: Vec<Probe>, progress: Progress) -> Self {
        let count = probes.len();
        let entry = |(index, probe)| {
            progress(index, count);
            let (pixels, refusal) = match device.draw(&probe) {
                Ok(pixels) => (pixels, None),
                Err(reason) => (Vec::new(), Some(reason)),
            };
            Entry {
                checksum: checksum(&probe, &pixels),
                probe,
                refusal,
                pixels,
            }
        };
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            entries: probes.into_iter().enumerate().map(entry).collect(),
            device: device.name(),
        }
    }

    /// The JSON that [`Recording::parse`] reads.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("all keys are strings")
    }

    /// Reads a recording, and checks that it is whole.
    pub fn parse(text: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Heading {
            format: String,
            version: u64,
        }

        let text = text.trim_start_matches('\u{feff}');
        let damaged = |error: serde_json::Error| Error::Damaged(one_line(&error.to_string()));
        // The page itself has the format's name too, but is no JSON.
        let seems_own = text.trim_start().starts_with('{') && text.contains(&format!("{FORMAT:?}"));
        match serde_json::from_str::<Heading>(text) {
            Ok(heading) if heading.format != FORMAT => return Err(Error::Foreign),
            Ok(heading) if heading.version != VERSION => {
                return Err(Error::Version(heading.version));
            }
            Err(_) if !seems_own => return Err(Error::Foreign),
            Ok(_) | Err(_) => {}
        }
        let recording: Self = serde_json::from_str(text).map_err(damaged)?;
        if let Some(entry) = recording.entries.iter().find(|entry| !entry.is_whole()) {
            let name = one_line(&entry.probe.name);
            return Err(Error::Damaged(format!(
                "the data of `{name}` does not match its checksum or size"
            )));
        }
        let work = |entry: &Entry| {
            usize::from(entry.probe.size).pow(2) * usize::from(entry.probe.vertices.max(3) / 3)
        };
        if recording.entries.len() > MAX_PROBES
            || recording.entries.iter().map(work).sum::<usize>() > MAX_WORK
        {
            return Err(Error::Damaged(format!(
                "it is past the limits of {MAX_PROBES} probes and {MAX_WORK} fragments"
            )));
        }
        Ok(recording)
    }
}
