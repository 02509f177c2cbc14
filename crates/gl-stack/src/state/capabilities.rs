//! The set of capabilities that are enabled.

use smallvec::SmallVec;

/// A draw asks about dozens, most of which are off.
#[derive(Clone, Default)]
pub(crate) struct Capabilities {
    all: SmallVec<[u32; 16]>,
    /// The [`bit`] of each.
    summary: u128,
}

#[inline(always)]
fn bit(capability: u32) -> u128 {
    1 << (capability % 127)
}

impl Capabilities {
    #[inline(always)]
    pub fn contains(&self, capability: u32) -> bool {
        self.summary & bit(capability) != 0 && self.iter().any(|own| own == capability)
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.all.iter().copied()
    }
}

impl FromIterator<u32> for Capabilities {
    fn from_iter<I: IntoIterator<Item = u32>>(capabilities: I) -> Self {
        let all: SmallVec<_> = capabilities.into_iter().collect();
        let summary = all.iter().fold(0, |bits, &own| bits | bit(own));
        Self { all, summary }
    }
}
