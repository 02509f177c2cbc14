//! What two runs have left in the same place.

use std::collections::BTreeMap;

use nir_core::{Space, float};
use nir_interp::{Outcome, Output, Word, Written};

use crate::{Difference, Marks, Sample};

/// Says which results of two versions belong together.
pub trait Correspondence {
    /// The result of the first version that one of the second stands for, if there is one.
    fn counterpart(&self, output: Output) -> Option<Output>;

    /// Whether a result of the first version is declared as a float.
    fn is_float(&self, output: Output) -> bool;
}

/// For two versions with the same placements.
pub struct SamePlaces;

impl Correspondence for SamePlaces {
    fn counterpart(&self, output: Output) -> Option<Output> {
        Some(output)
    }

    fn is_float(&self, _: Output) -> bool {
        false
    }
}

type Results = BTreeMap<Output, Written>;

pub(crate) struct Pair {
    pub output: Output,
    pub old: Word,
    pub new: Word,
    pub written: Written,
}

/// What some bytes of a storage buffer hold after stores of other sizes, or after none.
fn stored(results: &Results, (slot, offset): (u32, u32), size: u8, sample: &Sample) -> Word {
    let initial = sample.bindings.buffer(Space::Storage, slot);
    let mut bytes = initial.load(offset, size).to_le_bytes();
    let place = |offset| Output::Storage { slot, offset };
    let end = offset.saturating_add(u32::from(size / 8));
    let mut marks = Marks::empty();
    for (output, written) in results.range(place(offset.saturating_sub(7))..place(end)) {
        let Output::Storage { offset: start, .. } = *output else {
            continue;
        };
        let own = written.word.bits.to_le_bytes();
        for (at, &byte) in (start..).zip(&own[..usize::from(written.size / 8)]) {
            if (offset..end).contains(&at) {
                bytes[(at - offset) as usize] = byte;
                marks |= Marks::of(written.word);
            }
        }
    }
    Word {
        bits: u64::from_le_bytes(bytes),
        tag: marks.bits(),
    }
}

/// What a run has left in a place, whether or not it has written there.
fn left(results: &Results, output: Output, size: u8, sample: &Sample) -> Word {
    let plain = |bits| Word { bits, tag: 0 };
    match (output, results.get(&output)) {
        (Output::Storage { slot, offset }, own) if own.is_none_or(|own| own.size != size) => {
            stored(results, (slot, offset), size, sample)
        }
        (_, Some(own)) => own.word,
        (Output::Texel { unit, at, channel }, None) => {
            let image = sample.bindings.images.get(unit as usize).copied().flatten();
            let texel = image.and_then(|image| image.load([at[0], at[1], at[2]], at[3]));
            plain(texel.map_or(0, |texel| texel[usize::from(channel)].into()))
        }
        (Output::Word { .. }, None) => Word {
            bits: 0,
            tag: Marks::UNWRITTEN.bits(),
        },
        _ => plain(0),
    }
}

impl Pair {
    /// All results of either run, with discards first. `sample` is that of the first run.
    pub fn all(
        [before, after]: [&Outcome; 2],
        correspondence: &dyn Correspondence,
        sample: &Sample,
    ) -> Vec<Self> {
        let translate = |(&output, &written)| Some((correspondence.counterpart(output)?, written));
        let after: Results = after.outputs.iter().filter_map(translate).collect();
        let only_after = (after.iter()).filter(|(output, _)| !before.outputs.contains_key(output));
        let pair = |(&output, &written): (&Output, &Written)| {
            let [old, new] =
                [&before.outputs, &after].map(|run| left(run, output, written.size, sample));
            let mut pair = Self {
                output,
                old,
                new,
                written,
            };
            if pair.is_same_texel(sample) {
                pair.new = Word {
                    bits: old.bits,
                    tag: Marks::of(new).bits(),
                };
            }
            pair
        };
        let mut pairs: Vec<Self> = before.outputs.iter().chain(only_after).map(pair).collect();
        pairs.sort_by_key(|pair| !matches!(pair.output, Output::Discard { .. }));
        pairs
    }

    /// Whether two different values leave an image the same, as its format drops the difference or
    /// the texel does not exist.
    fn is_same_texel(&self, sample: &Sample) -> bool {
        let Output::Texel { unit, at, channel } = self.output else {
            return false;
        };
        let image = sample.bindings.images.get(unit as usize).copied().flatten();
        let image = image.filter(|image| image.load([at[0], at[1], at[2]], at[3]).is_some());
        let packed = |word: Word| {
            let mut texel = [0; 4];
            texel[usize::from(channel)] = word.bits as u32;
            image.map(|image| image.format().pack(texel))
        };
        self.old.bits != self.new.bits && packed(self.old) == packed(self.new)
    }

    /// A NaN that arithmetic has made is as good as any other.
    pub fn is_same(&self) -> bool {
        let size = self.written.size;
        let is_nan = |word: Word| size >= 16 && float::decode(word.bits, size).is_nan();
        self.old.bits == self.new.bits
            || ((Marks::of(self.old) | Marks::of(self.new)).contains(Marks::NAN)
                && is_nan(self.old)
                && is_nan(self.new))
    }

    pub fn difference(&self) -> Difference {
        Difference {
            output: self.output,
            before: self.old.bits,
            after: self.new.bits,
            size: self.written.size,
            lane: self.written.lane,
            position: self.written.position,
            is_unwritten: Marks::of(self.new).contains(Marks::UNWRITTEN),
        }
    }
}
