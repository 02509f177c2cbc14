//! The limit on the memory that one test asks for.

use crate::run::{Step, wrong};

const MAX_BYTES: u64 = 1 << 30;
/// Every texel and sample counts as the widest, which is also the form that commands fill it from.
const TEXEL_BYTES: u64 = 16;

/// The bytes of every window, texture and buffer so far. Those that were replaced still count, so
/// it also bounds the time that is spent on filling them.
#[derive(Default)]
pub(crate) struct Budget(u64);

impl Budget {
    pub fn spend(&mut self, what: impl std::fmt::Display, bytes: u64) -> Step {
        self.0 = self.0.saturating_add(bytes);
        if self.0 > MAX_BYTES {
            return Err(wrong(format!(
                "{what} takes the test past its limit of {} MiB",
                MAX_BYTES >> 20
            )));
        }
        Ok(())
    }

    /// A negative extent costs nothing, as GL refuses it.
    pub fn spend_texels(&mut self, what: &str, size: &[i32]) -> Step {
        let extents = size.iter().map(|&extent| extent.max(0) as u64);
        let names: Vec<String> = size.iter().map(i32::to_string).collect();
        self.spend(
            format_args!("a {what} of {}", names.join(" by ")),
            extents.fold(TEXEL_BYTES, u64::saturating_mul),
        )
    }
}
