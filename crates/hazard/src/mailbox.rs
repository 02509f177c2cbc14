//! A storage buffer that only the instrumentation knows. It tells a shader about its bindings,
//! and brings back the operands of an operation.

use blame::Value;
use driver::Launch;
use nir_core::{Base, Scalar, float};
use serde::Serialize;
use sim_runtime::{Bindings, Buffer, BufferRange};

/// Past every slot that a program can have.
pub(crate) const SLOT: u32 = 128;

// The numbers of its words.
/// 1 while points are drawn.
pub(crate) const DRAWS_POINTS: u32 = 0;
/// Invocations that run together pass a word through it.
pub(crate) const EXCHANGE: u32 = 1;
/// The first evaluation at the wanted pixel, and the first anywhere. Each is the number of its
/// [`Note`] plus 1, and then the words of its values.
pub(crate) const RECORDS: [u32; 2] = [2, 2 + RECORD_WORDS];
/// The traits of each texture unit, and of each image unit.
pub(crate) const TEXTURES: u32 = 2 + 2 * RECORD_WORDS;
pub(crate) const IMAGES: u32 = TEXTURES + UNITS;

const RECORD_WORDS: u32 = 128;
const UNITS: u32 = 256;

// The traits of a unit. An incomplete texture has none.
pub(crate) const COMPARES: u32 = 1;
pub(crate) const DOES_NOT_COMPARE: u32 = 2;
pub(crate) const IS_DRAWN_TO: u32 = 4;
pub(crate) const ANY_BASE: u32 = 0xf0;

pub(crate) fn base_trait(base: Base) -> u32 {
    0x10 << base as u32
}

/// How an operation is written.
#[derive(Clone, Debug)]
pub(crate) enum Spelling {
    Function(String),
    Operator(&'static str),
    /// A variable that is read, which has no operands.
    Variable(String),
    /// An index, and the length that it must be below.
    Index,
}

/// What the words of a record are.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    pub spelling: Spelling,
    /// Of each operand, and then of the two results.
    pub types: Vec<(Scalar, u8)>,
}

/// One execution of the operation that a hazard is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The operation with its operands' values, as in `pow(-0.5, 2.0)`.
    pub operation: String,
    /// Those values.
    pub operands: Vec<String>,
    /// What it gives on the reference GPU, and on the other.
    pub results: [String; 2],
    /// It belongs to the witness's own pixel. Otherwise it is the first that was affected.
    pub at_pixel: bool,
}

pub(crate) struct Mailbox(Buffer);

impl Mailbox {
    pub fn new() -> Self {
        Self(Buffer::from_words(&[0; (IMAGES + UNITS) as usize]))
    }

    /// Writes what a shader may ask about its bindings, and gives the storage buffers to run it with.
    pub fn attach<'a>(&'a self, bindings: &Bindings<'a>, launch: &Launch) -> Vec<BufferRange<'a>> {
        let set = |word: u32, value: u32| self.0.all().store(4 * word, 32, value.into());
        set(DRAWS_POINTS, launch.draws_points.into());
        for (handle, unit) in (0..UNITS).zip(bindings.textures) {
            let traits = unit.texel_type().map_or(0, |(base, compares)| {
                let drawn = u32::from(launch.sampled_targets.contains(&handle)) * IS_DRAWN_TO;
                base_trait(base) | drawn | if compares { COMPARES } else { DOES_NOT_COMPARE }
            });
            set(TEXTURES + handle, traits);
        }
        for (handle, image) in (0..UNITS).zip(bindings.images) {
            let traits = image.map_or(0, |image| base_trait(image.format().base()));
            set(IMAGES + handle, traits);
        }
        let mut buffers = bindings.storage_buffers.to_vec();
        buffers.resize(SLOT as usize, BufferRange::default());
        buffers.push(self.0.all());
        buffers
    }

    /// The best record that the shaders have left.
    pub fn evaluation(&self, notes: &[Note]) -> Option<Evaluation> {
        let word = |index: u32| self.0.all().word(index as usize);
        let start = RECORDS.into_iter().find(|&start| word(start) != 0)?;
        let (note, mut next) = (&notes[word(start) as usize - 1], start + 1);
        let mut read = |scalar: Scalar| {
            let bits = u64::from(word(next)) | u64::from(word(next + 1)) << 32;
            next += scalar.packed_size() / 4;
            let bits = bits & float::mask(scalar.bits);
            Value { scalar, bits }.to_string()
        };
        let vectors = note.types.iter().map(|&(scalar, count)| {
            let components: Vec<String> = (0..count).map(|_| read(scalar)).collect();
            match &components[..] {
                [only] => only.clone(),
                _ => format!("({})", components.join(", ")),
            }
        });
        let mut operands: Vec<String> = vectors.collect();
        let results = operands.split_off(operands.len() - 2).try_into().ok()?;
        let operation = match &note.spelling {
            Spelling::Function(name) => format!("{name}({})", operands.join(", ")),
            Spelling::Operator(symbol) => operands.join(&format!(" {symbol} ")),
            Spelling::Variable(name) => name.clone(),
            Spelling::Index => format!("the index {}", operands.join(" into a length of ")),
        };
        Some(Evaluation {
            operation,
            operands,
            results,
            at_pixel: start == RECORDS[0],
        })
    }
}
