//! What a test leaves behind on one GPU, and how far that is from another one's.

use std::sync::Arc;

use driver::{Compiler, Options, Program};
use nir_core::Scalar;
use serde::Serialize;
use sim_capture::{Layout, Outcome, Output, Picture, Role, RunOptions, Workload};
use sim_runtime::clamp;

use crate::change::for_each_change;
use crate::tiles::{Tile, fingerprint, measure_tiles};
use crate::watch::has_run;
use crate::{Change, Spot, Value};

/// All that a test leaves behind on one GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// How its probes have fared.
    pub outcome: Outcome,
    /// What its shaders wrote, and what its probes read. The window is neither clamped nor rounded.
    pub outputs: Vec<Output>,
    /// The program.
    pub program: Option<Arc<Program>>,
    digest: Option<u64>,
}

/// How far apart two sets of [`Results`] are. An output is a pixel, a word of a buffer or a scalar
/// of a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Distance {
    /// How many outputs there are at the end of the test.
    pub outputs: u64,
    /// How many of them differ.
    pub differing: u64,
    /// How many pixels would differ at 8 bits a channel.
    pub visible: u64,
    /// In how many just one side is NaN.
    pub nan: u64,
    /// The largest distance among the others, in ULP.
    pub max_ulp: u64,
    /// The largest difference between two finite numbers.
    pub max_difference: f64,
    /// They differ only in what the test overwrites before its end.
    pub only_earlier: bool,
}

impl Distance {
    /// Whether there is no difference at all.
    pub fn is_none(&self) -> bool {
        self.differing == 0 && !self.only_earlier
    }

    fn count(&mut self, change: Change) {
        let (mut differs, mut has_nan, mut shows) = (false, false, false);
        let byte = |value: Value| (value.number() * 255.0).round() as u8;
        for &[a, b] in change.values.iter().filter(|[a, b]| !a.is_same(*b)) {
            let (ulp, difference) = (a.ulp(b), (a.number() - b.number()).abs());
            (differs, has_nan) = (true, has_nan || ulp.is_none());
            shows |= byte(a) != byte(b) || a.scalar != Scalar::F32;
            self.max_ulp = self.max_ulp.max(ulp.unwrap_or(0));
            if difference.is_finite() {
                self.max_difference = self.max_difference.max(difference);
            }
        }
        self.differing += u64::from(differs);
        self.nan += u64::from(has_nan);
        self.visible += u64::from(shows && matches!(change.spot, Spot::Texel(_)));
    }

    /// What [`Self::count`] gives for the pixels of a tile.
    #[inline(always)]
    fn of_tile(Tile { colors, .. }: Tile) -> Self {
        const DIFFERS: u8 = 1;
        const HAS_NAN: u8 = 2;
        const SHOWS: u8 = 4;
        let [first, second] = colors.map(<[_]>::as_flattened);
        let (mut flags, mut ulp, mut difference) = (vec![0u8; first.len()], 0u32, 0u64);
        // The offset makes the order that of unsigned numbers.
        let place = |bits: u32| {
            if bits >> 31 == 0 {
                bits | 1 << 31
            } else {
                bits.wrapping_neg()
            }
        };
        let byte = |value: f32| (f64::from(clamp(value, 0.0)) * 255.0 + 0.5).floor();
        for ((flags, &a), &b) in flags.iter_mut().zip(first).zip(second) {
            let (nans, bits) = ([a.is_nan(), b.is_nan()], [a.to_bits(), b.to_bits()]);
            let differs = (bits[0] != bits[1]) & !(nans[0] & nans[1]);
            *flags = (u8::from(differs) * DIFFERS)
                | (u8::from(nans[0] != nans[1]) * HAS_NAN)
                | (u8::from(byte(a) != byte(b)) * SHOWS);
            let steps = place(bits[0]).abs_diff(place(bits[1]));
            ulp = ulp.max(if nans[0] | nans[1] { 0 } else { steps });
            let gap = (f64::from(a) - f64::from(b)).abs();
            difference = difference.max(if gap.is_finite() { gap.to_bits() } else { 0 });
        }
        let count = |flag: u8| {
            let has_it =
                |&&pixel: &&[u8; 4]| u32::from_le_bytes(pixel) & u32::from_le_bytes([flag; 4]) != 0;
            flags.as_chunks().0.iter().filter(has_it).count() as u64
        };
        Self {
            differing: count(DIFFERS),
            visible: count(SHOWS),
            nan: count(HAS_NAN),
            max_ulp: ulp.into(),
            max_difference: f64::from_bits(difference),
            ..Self::default()
        }
    }

    fn add(&mut self, other: Self) {
        self.differing += other.differing;
        self.visible += other.visible;
        self.nan += other.nan;
        self.max_ulp = self.max_ulp.max(other.max_ulp);
        self.max_difference = self.max_difference.max(other.max_difference);
    }
}

impl Results {
    /// Runs a test. An error is why it could not run.
    pub fn new(test: &dyn Workload, options: &Options) -> Result<Self, Outcome> {
        Self::run(test, options, true)
    }

    /// Likewise. Only `with_digest` does it notice a difference that the test overwrites unread,
    /// which costs a hash of all outputs after each draw.
    pub fn run(test: &dyn Workload, options: &Options, with_digest: bool) -> Result<Self, Outcome> {
        let wishes = RunOptions {
            float_colors: true,
            outputs: true,
            digest: with_digest,
            ..RunOptions::default()
        };
        // The order of atomics depends on the threads.
        let mut options = options.clone();
        options.jobs = 1;
        let report = has_run(test.run(&Compiler::new(options), &wishes))?;
        Ok(Self {
            outcome: report.outcome,
            outputs: report.outputs,
            program: report.program,
            digest: report.digest,
        })
    }

    /// Visits each change of one of the outputs, against the same test's results in another run.
    pub fn for_each_change(&self, other: &Self, output: usize, visit: &mut dyn FnMut(Change)) {
        if let Some((own, other)) = self.outputs.get(output).zip(other.outputs.get(output)) {
            for_each_change([own, other], visit);
        }
    }

    /// Whether these have the same bits as the results of the same test on another GPU. One NaN is
    /// as good as another.
    pub fn is_same(&self, other: &Self) -> bool {
        // Most pairs differ in their first rows, which is quick to see without their types.
        let may_be_nan = |word: &[u8; 4]| word[3] & 0x7c == 0x7c;
        let has_other_number = |(own, other): (&Output, &Output)| {
            let mut words = (own.bytes.as_chunks().0.iter()).zip(other.bytes.as_chunks().0);
            own.role() == Some(Role::Window) && words.any(|(a, b)| a != b && !may_be_nan(a))
        };
        let mut pairs = self.outputs.iter().zip(&other.outputs);
        !pairs.any(has_other_number) && self.distance(other).is_none()
    }

    /// A copy that is only good for [`Self::is_same`] with others of its kind, as a hash stands for
    /// each large picture.
    pub fn summary(&self) -> Self {
        const LARGE: usize = 1 << 20;
        let summary = |output: &Output| {
            let is_large = output.bytes.len() >= LARGE && output.probe.is_none();
            let Some(hash) = is_large.then(|| fingerprint(output)).flatten() else {
                return output.clone();
            };
            let layout = Layout::Words {
                offset: 0,
                block: None,
            };
            Output::new(output.name.clone(), layout, hash.to_le_bytes().into())
        };
        Self {
            outcome: self.outcome.clone(),
            outputs: self.outputs.iter().map(summary).collect(),
            program: None,
            digest: self.digest,
        }
    }

    /// How far these are from the results of the same test on another GPU.
    pub fn distance(&self, other: &Self) -> Distance {
        let (mut distance, mut has_other_bits) = (Distance::default(), false);
        let at_end = |output: &Output| output.probe.is_none();
        distance.outputs = (self.outputs.iter().filter(|own| at_end(own)))
            .map(Output::element_count)
            .sum();
        for (own, other) in self
            .outputs
            .iter()
            .zip(&other.outputs)
            .filter(|pair| at_end(pair.0))
        {
            if let Some(tiles) = measure_tiles([own, other], Distance::of_tile) {
                has_other_bits |= !tiles.is_empty();
                tiles.into_iter().for_each(|tile| distance.add(tile));
                continue;
            }
            for_each_change([own, other], &mut |change| {
                has_other_bits = true;
                distance.count(change);
            });
        }
        let mut pairs = self.outputs.iter().zip(&other.outputs);
        distance.only_earlier = !has_other_bits
            && (self.digest != other.digest || pairs.any(|(own, other)| own.bytes != other.bytes));
        distance
    }

    /// One of the outputs as a picture, if it has texels.
    pub fn picture(&self, output: usize) -> Option<Picture> {
        self.outputs.get(output)?.picture()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_is_measured_as_its_pixels_are() {
        let numbers = [
            0.0,
            -0.0,
            0.5,
            0.501,
            0.499_999_97,
            -3.0,
            1e-40,
            2e38,
            -2e38,
            f32::INFINITY,
            f32::NAN,
        ];
        for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
            let (colors, mut expected) = (
                [[1.0, a, 0.0, 0.0], [1.0, b, 0.0, 0.0]],
                Distance::default(),
            );
            let (spot, values) = (Spot::Texel([0; 3]), &[[a, b].map(Value::of)]);
            expected.count(Change { spot, values });
            let colors = [&colors[..1], &colors[1..]];
            assert_eq!(
                Distance::of_tile(Tile { start: 0, colors }),
                expected,
                "{a} {b}"
            );
        }
    }
}
