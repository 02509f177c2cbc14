//! Program binaries. One holds the sources and the link options, and loading it compiles them
//! again, so it works on every profile and a capture still has the program's text.

use serde::{Deserialize, Serialize};
use sim_device::ProgramSource;

use super::Linked;
use super::capture::Request;

/// What `glGetProgramBinary` gives as the format: "nir" in ASCII.
pub(crate) const BINARY_FORMAT: u32 = 0x6e_69_72;

/// A client compiles its sources again when a binary is refused, so no other release's is read.
const HEADER: &[u8] = concat!("nirsim program ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

#[derive(Serialize, Deserialize)]
pub(super) struct Binary {
    pub source: ProgramSource,
    pub recorded: Request,
}

impl Binary {
    /// `None` for a program that was made without sources.
    pub fn of(linked: &Linked, device: &sim_device::Device) -> Option<Vec<u8>> {
        let source = ProgramSource::clone(&*device.source(linked.program.id())?);
        let body = rmp_serde::to_vec(&Self {
            source,
            recorded: linked.capture.request.clone(),
        })
        .ok()?;
        Some([HEADER, &crc32fast::hash(&body).to_le_bytes(), &body].concat())
    }

    /// `None` if it is damaged, or comes from anywhere else.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let (sum, body) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
        (crc32fast::hash(body).to_le_bytes() == *sum).then(|| rmp_serde::from_slice(body).ok())?
    }
}
