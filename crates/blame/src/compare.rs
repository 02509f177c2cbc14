//! What a test leaves behind on one GPU, and how far that is from another one's.

use std::sync::Arc;

use driver::{Compiler, Options, Program};
use nir_core::Scalar;
use serde::Serialize;
use shader_test::{Outcome, Picture, RunOptions, Test};

use crate::Value;
use crate::place::Namer;
use crate::watch::has_run;

/// All that a test leaves behind on one GPU.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// How its probes have fared.
    pub outcome: Outcome,
    /// What was drawn, neither clamped nor rounded. `None` if the test runs only compute shaders.
    pub picture: Option<Picture>,
    /// The program.
    pub program: Option<Arc<Program>>,
    buffers: Vec<(String, Vec<u8>)>,
    digest: Option<u64>,
}

/// How far apart two sets of [`Results`] are. An output is a pixel or a word of a buffer.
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

    fn count(&mut self, pairs: impl Iterator<Item = (Value, Value)>) {
        let (mut differs, mut has_nan) = (false, false);
        for (a, b) in pairs.filter(|(a, b)| !a.is_same(*b)) {
            let (ulp, difference) = (a.ulp(b), (a.number() - b.number()).abs());
            (differs, has_nan) = (true, has_nan || ulp.is_none());
            self.max_ulp = self.max_ulp.max(ulp.unwrap_or(0));
            if difference.is_finite() {
                self.max_difference = self.max_difference.max(difference);
            }
        }
        self.outputs += 1;
        self.differing += u64::from(differs);
        self.nan += u64::from(has_nan);
    }
}

impl Results {
    /// Runs a test. An error is why it could not run.
    pub fn new(test: &Test, options: &Options) -> Result<Self, Outcome> {
        let is_drawn =
            |shader: &shader_test::ShaderSource| shader.stage != nir_core::Stage::Compute;
        let picture = test.shaders().iter().any(is_drawn);
        let wishes = RunOptions {
            picture,
            float_colors: true,
            buffers: true,
            digest: true,
        };
        // The order of atomics depends on the threads.
        let mut options = options.clone();
        options.jobs = 1;
        let report = has_run(test.run(&Compiler::new(options), &wishes))?;
        Ok(Self {
            outcome: report.outcome,
            picture: report.picture,
            program: report.program,
            buffers: report.buffers,
            digest: report.digest,
        })
    }

    /// How far these are from the results of the same test on another GPU.
    pub fn distance(&self, other: &Self) -> Distance {
        let (mut distance, mut has_other_nan) = (Distance::default(), false);
        if let (Some(own), Some(other)) = (&self.picture, &other.picture) {
            let bytes = |color: &[f32; 4]| color.map(|channel| (channel * 255.0).round() as u8);
            for (a, b) in own.colors.iter().zip(&other.colors) {
                distance.count(a.map(Value::of).into_iter().zip(b.map(Value::of)));
                distance.visible += u64::from(bytes(a) != bytes(b));
                has_other_nan |= a.map(f32::to_bits) != b.map(f32::to_bits);
            }
        }
        for ((name, own), (_, other)) in self.buffers.iter().zip(&other.buffers) {
            let mut offset = 0;
            while offset + 4 <= own.len().min(other.len()) {
                let is_equal = own
                    .get(offset..offset + 8)
                    .is_some_and(|own| Some(own) == other.get(offset..offset + 8));
                let scalar = if is_equal {
                    Scalar::U32
                } else {
                    self.scalar(name, offset as u32)
                };
                let end = (offset + usize::from(scalar.bits / 8))
                    .min(own.len())
                    .min(other.len());
                let [a, b] = [own, other].map(|bytes| {
                    let bits = bytes[offset..end]
                        .iter()
                        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                    Value { scalar, bits }
                });
                distance.count([(a, b)].into_iter());
                has_other_nan |= a != b;
                offset = end;
            }
        }
        distance.only_earlier = !has_other_nan && self.digest != other.digest;
        distance
    }

    /// The declared type of the 32 or 64 bits at an offset in a buffer.
    fn scalar(&self, buffer: &str, offset: u32) -> Scalar {
        let declared = || {
            let (program, binding) = (
                self.program.as_deref()?,
                buffer.strip_prefix("ssbo ")?.parse::<u32>().ok()?,
            );
            let blocks = &program.interface().resources.storage_blocks;
            let slot = blocks.iter().find(|block| block.binding == binding)?.slot;
            let namer = Namer {
                program: Some(program),
                shader: program.stages().last()?.ir(),
            };
            Some(namer.member(slot, offset)?.1)
        };
        declared()
            .filter(|scalar| scalar.bits >= 32)
            .unwrap_or(Scalar::U32)
    }
}
