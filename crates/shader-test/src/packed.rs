//! Bytes as one word of a command: zlib, in Base64.

use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::run::{Step, wrong};

/// Bytes as the `DATA` of a command.
pub fn pack(bytes: &[u8]) -> String {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(packed.expect("a list takes any bytes"))
}

/// The bytes, of which there must be so many.
pub(crate) fn unpack(word: &str, length: usize) -> Step<Vec<u8>> {
    let malformed =
        |error: &dyn std::fmt::Display| wrong(format!("the data is malformed: {error}"));
    let packed = BASE64_STANDARD
        .decode(word)
        .map_err(|error| malformed(&error))?;
    let (decoder, mut bytes) = (flate2::read::ZlibDecoder::new(&packed[..]), Vec::new());
    (decoder.take(length as u64 + 1).read_to_end(&mut bytes)).map_err(|error| malformed(&error))?;
    match bytes.len() == length {
        true => Ok(bytes),
        false => Err(wrong(format!(
            "the data does not have the {length} bytes that it fills"
        ))),
    }
}
