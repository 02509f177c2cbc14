//! What a test leaves behind on one GPU, and how far that is from another one's.

use std::sync::Arc;

use driver::{Compiler, Options, Program};
use nir_core::Scalar;
use serde::Serialize;
use sim_capture::{Outcome, Output, Picture, Role, RunOptions, Workload};

use crate::change::for_each_change;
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

    /// How far these are from the results of the same test on another GPU.
    pub fn distance(&self, other: &Self) -> Distance {
        let (mut distance, mut has_other_bits) = (Distance::default(), false);
        for (index, output) in self.outputs.iter().enumerate() {
            if output.probe.is_none() {
                distance.outputs += output.element_count();
                self.for_each_change(other, index, &mut |change| {
                    has_other_bits = true;
                    distance.count(change);
                });
            }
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
