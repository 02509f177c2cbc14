//! The container of a capture: a header, and then compressed chunks. Numbers are little-endian.
//!
//! | Part | Fields |
//! |---|---|
//! | Header | 8 bytes of magic, version (u32), flags (u32), the file's length (u64), CRC-32 of those |
//! | Chunk | CRC-32 of the rest, kind (u8), packed length (u32), length (u32), an LZ4 block |
//!
//! The header is rewritten after each group of chunks, so it tells a file whose writer has died,
//! which is whole, from one that was cut short afterwards.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

const MAGIC: &[u8; 8] = b"\x89nirsim\n";
/// The format that is written. Each earlier one must stay readable.
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 28;
const CHUNK_HEADER_BYTES: usize = 13;

/// The flag that says that a write failed, so that the rest of the run is missing.
const STOPPED: u32 = 1;

/// Bulk data is stored, and found again, in pieces of this size.
const PIECE_BYTES: usize = 1 << 20;
/// No chunk is longer: the largest entry has a default uniform block or a small upload.
const MAX_CHUNK_BYTES: usize = 64 << 20;
/// The writer forgets the pieces that it has stored when there are this many.
const MAX_KNOWN_PIECES: usize = 1 << 15;

/// Why a capture cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It has no bytes.
    #[error("the capture is empty: the program did not draw, or died before its first draw")]
    Empty,
    /// It is something else.
    #[error("it is not a capture")]
    NotCapture,
    /// A later release wrote it.
    #[error("the capture has the format version {0}, and this release reads version {VERSION}")]
    Version(u32),
    /// Its bytes are not what was written.
    #[error("the capture is damaged at byte {offset}: {cause}")]
    Damaged {
        /// Where the header or chunk starts.
        offset: u64,
        /// What is wrong.
        cause: String,
    },
}

pub(crate) fn damaged(offset: u64, cause: impl ToString) -> Error {
    let cause = cause.to_string();
    Error::Damaged { offset, cause }
}

/// What the start of a capture says.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// Recording stopped early, as the file could not be written.
    pub has_stopped: bool,
    length: u64,
}

impl Header {
    /// Whether a file starts as a capture does.
    pub fn is_in(start: &[u8]) -> bool {
        // A transfer as text changes the first byte or the last, which `read` then reports.
        start.get(1..7) == Some(&MAGIC[1..7]) && !start[0].is_ascii()
    }

    /// Reads and checks it.
    pub fn read(file: impl Read) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        file.take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
        let words: Vec<u32> =
            (bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)).collect();
        match words[..] {
            _ if bytes.is_empty() => Err(Error::Empty),
            _ if !Self::is_in(&bytes) => Err(Error::NotCapture),
            [_, _, version, flags, low, high, sum] if sum == crc32fast::hash(&bytes[..24]) => {
                (version == VERSION)
                    .then_some(())
                    .ok_or(Error::Version(version))?;
                Ok(Self {
                    has_stopped: flags & STOPPED != 0,
                    length: u64::from(high) << 32 | u64::from(low),
                })
            }
            _ => Err(damaged(
                0,
                "the header is cut short, or its checksum is wrong",
            )),
        }
    }

    fn to_bytes(self) -> Vec<u8> {
        let flags = u32::from(self.has_stopped) * STOPPED;
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &flags.to_le_bytes()].concat();
        bytes.extend(self.length.to_le_bytes());
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }
}

/// What a chunk holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Entries,
    /// Bulk data, which entries refer to by the chunk's offset.
    Piece,
}

/// Collects chunks, and appends them to a file.
pub(crate) struct Writer {
    /// What is in the file already, the header included.
    length: u64,
    pending: Vec<u8>,
    /// The offset of each piece, by its hash.
    pieces: HashMap<u128, u64>,
}

impl Writer {
    pub fn new() -> Self {
        Self {
            length: HEADER_BYTES as u64,
            pending: Vec::new(),
            pieces: HashMap::new(),
        }
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    /// Adds a chunk, and gives its offset.
    pub fn add(&mut self, kind: Kind, bytes: &[u8]) -> u64 {
        let (start, packed) = (self.pending.len(), lz4_flex::block::compress(bytes));
        self.pending.extend([0, 0, 0, 0, kind as u8]);
        for length in [packed.len(), bytes.len()] {
            self.pending.extend((length as u32).to_le_bytes());
        }
        self.pending.extend(packed);
        let sum = crc32fast::hash(&self.pending[start + 4..]);
        self.pending[start..][..4].copy_from_slice(&sum.to_le_bytes());
        self.length + start as u64
    }

    /// Stores the pieces of some bytes that are not there yet, and gives the offsets of all.
    pub fn add_pieces(&mut self, bytes: &[u8]) -> Vec<u64> {
        if self.pieces.len() > MAX_KNOWN_PIECES {
            self.pieces.clear();
        }
        let store = |piece: &[u8]| {
            let hash = xxhash_rust::xxh3::xxh3_128(piece);
            let known = self.pieces.get(&hash).copied();
            let offset = known.unwrap_or_else(|| self.add(Kind::Piece, piece));
            self.pieces.insert(hash, offset);
            offset
        };
        bytes.chunks(PIECE_BYTES).map(store).collect()
    }

    fn write_header(&self, mut file: &File, has_stopped: bool) -> io::Result<()> {
        let length = self.length;
        file.seek(SeekFrom::Start(0))?;
        file.write_all(
            &Header {
                has_stopped,
                length,
            }
            .to_bytes(),
        )
    }

    /// Writes the chunks that wait. If that fails, the header says so.
    pub fn flush(&mut self, mut file: &File) -> io::Result<()> {
        if self.length == HEADER_BYTES as u64 {
            self.write_header(file, false)?;
        }
        let pending = std::mem::take(&mut self.pending);
        let written =
            (file.seek(SeekFrom::Start(self.length))).and_then(|_| file.write_all(&pending));
        if written.is_ok() {
            self.length += pending.len() as u64;
        }
        let noted = self.write_header(file, written.is_err());
        written.and(noted)
    }
}

/// Reads chunks by their offsets. Threads may share one.
pub(crate) struct Reader {
    file: Mutex<File>,
    pub header: Header,
    /// Where the chunks end: as the header says, unless the file is shorter.
    end: u64,
}

/// A chunk whose checksum is right.
pub(crate) struct Chunk {
    pub kind: Kind,
    /// Where the next one starts.
    pub end: u64,
    offset: u64,
    length: usize,
    packed: Vec<u8>,
}

impl Chunk {
    pub fn unpack(&self) -> Result<Vec<u8>, Error> {
        let packed = &self.packed[CHUNK_HEADER_BYTES..];
        lz4_flex::block::decompress(packed, self.length)
            .map_err(|cause| damaged(self.offset, cause))
    }
}

impl Reader {
    pub const FIRST_CHUNK: u64 = HEADER_BYTES as u64;

    pub fn new(file: File) -> Result<Self, Error> {
        let header = Header::read(&file)?;
        Ok(Self {
            end: file.metadata()?.len().min(header.length),
            file: Mutex::new(file),
            header,
        })
    }

    /// Whether the file is shorter than what was written.
    pub fn is_cut(&self) -> bool {
        self.end < self.header.length
    }

    /// `None` at the end, which in a file that was cut short may lie inside a chunk.
    pub fn chunk(&self, offset: u64) -> Result<Option<Chunk>, Error> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let room = self.end.saturating_sub(offset);
        let past_end = || match self.is_cut() || room == 0 {
            true => Ok(None),
            false => Err(damaged(offset, "a chunk reaches past the end")),
        };
        if room < CHUNK_HEADER_BYTES as u64 {
            return past_end();
        }
        let mut packed = vec![0; CHUNK_HEADER_BYTES];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut packed)?;
        let [sum, packed_length, length] =
            [0, 5, 9].map(|at| u32::from_le_bytes(packed[at..].as_chunks().0[0]));
        let total = CHUNK_HEADER_BYTES + packed_length as usize;
        if total.max(length as usize) > MAX_CHUNK_BYTES {
            return Err(damaged(offset, "a chunk is too long"));
        } else if room < total as u64 {
            return past_end();
        }
        packed.resize(total, 0);
        file.read_exact(&mut packed[CHUNK_HEADER_BYTES..])?;
        drop(file);
        let kind = match packed[4] {
            _ if crc32fast::hash(&packed[4..]) != sum => Err("a chunk's checksum is wrong"),
            0 => Ok(Kind::Entries),
            1 => Ok(Kind::Piece),
            _ => Err("a chunk is of an unknown kind"),
        };
        Ok(Some(Chunk {
            kind: kind.map_err(|cause| damaged(offset, cause))?,
            end: offset + total as u64,
            offset,
            length: length as usize,
            packed,
        }))
    }

    /// The contents of a chunk that must be there.
    pub fn contents(&self, offset: u64) -> Result<Vec<u8>, Error> {
        let missing = || damaged(offset, "a chunk is missing");
        self.chunk(offset)?.ok_or_else(missing)?.unpack()
    }
}
