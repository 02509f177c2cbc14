//! What the chunks of a capture say. Entries are MessagePack, with the names of their fields.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use sim_device::{BufferId, Command, ImageId, ImageShape, ProgramId, ProgramSource, Resource};

use crate::file::{Error, Reader, Writer, damaged};
use crate::placements::Placements;

/// From this size on, bytes are stored apart from their entry, and only once.
const MIN_SHARED_BYTES: usize = 2048;

/// One thing that happened. A resource is declared before its first use, and starts as zeros.
#[derive(Serialize, Deserialize)]
pub(crate) enum Entry<'a> {
    /// The first entry: how the program ran.
    Setup {
        /// As JSON.
        profile: String,
        skipped_passes: Vec<String>,
    },
    Buffer {
        id: BufferId,
        name: String,
        size: usize,
    },
    Image {
        id: ImageId,
        name: String,
        shape: ImageShape,
    },
    Program {
        id: ProgramId,
        name: String,
        /// A [`StoredProgram`].
        program: Data,
    },
    Destroy(Resource),
    Run {
        command: Cow<'a, Command>,
        /// What the host handed in, in tight rows.
        given: Data,
        /// The resource that the command overwrites whole.
        replaces: Option<Resource>,
    },
    /// The hash of what the last command gave to the host or the window.
    Digest(u64),
    /// The last command was stopped, with this message.
    Failed(String),
    /// By now, the GL has refused some of the program's work, for this reason.
    Refused(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredProgram<'a> {
    pub source: Cow<'a, ProgramSource>,
    pub placements: Placements,
}

/// Bytes that belong to an entry.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Data {
    Inline(#[serde(with = "serde_bytes")] Vec<u8>),
    /// The offsets of the chunks that hold them.
    Pieces(Vec<u64>),
}

impl Data {
    pub fn store(bytes: &[u8], writer: &mut Writer) -> Self {
        match bytes.len() < MIN_SHARED_BYTES {
            true => Self::Inline(bytes.to_vec()),
            false => Self::Pieces(writer.add_pieces(bytes)),
        }
    }

    pub fn load(self, reader: &Reader) -> Result<Vec<u8>, Error> {
        let offsets = match self {
            Self::Inline(bytes) => return Ok(bytes),
            Self::Pieces(offsets) => offsets,
        };
        let mut bytes = Vec::new();
        for offset in offsets {
            bytes.append(&mut reader.contents(offset)?);
            if bytes.len() as u64 > sim_device::limits::MAX_ALLOCATION {
                return Err(damaged(offset, "there is more data than a resource holds"));
            }
        }
        Ok(bytes)
    }
}

/// Appends an entry, or a part of one.
pub(crate) fn encode(value: &impl Serialize, bytes: &mut Vec<u8>) {
    rmp_serde::encode::write_named(bytes, value).expect("a list takes any bytes");
}

/// The entries of the chunk at an offset.
pub(crate) fn decode(offset: u64, mut bytes: &[u8]) -> Result<Vec<Entry<'static>>, Error> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        entries.push(rmp_serde::from_read(&mut bytes).map_err(|cause| damaged(offset, cause))?);
    }
    Ok(entries)
}

/// What [`Entry::Digest`] holds.
pub(crate) fn digest(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}
