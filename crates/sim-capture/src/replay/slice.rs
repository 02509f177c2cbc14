//! Finds the entries that some outputs depend on.

use std::collections::{HashMap, HashSet};

use sim_device::{Command, Resource};

use crate::entry::Entry;
use crate::{Capture, Error, Read};

/// Some of a capture's entries, with a bit for each.
#[derive(Clone, Default)]
pub(super) struct Slice(Vec<u64>);

impl Slice {
    /// Every entry before one.
    pub fn before(end: usize) -> Self {
        let mut words = vec![!0; end / 64];
        words.push((1 << (end % 64)) - 1);
        Self(words)
    }

    pub fn contains(&self, entry: usize) -> bool {
        (self.0.get(entry / 64)).is_some_and(|word| word >> (entry % 64) & 1 != 0)
    }

    fn insert(&mut self, entry: usize) {
        self.0.resize(self.0.len().max(entry / 64 + 1), 0);
        self.0[entry / 64] |= 1 << (entry % 64);
    }

    /// The reads, and each entry that may change what they give. It goes backwards, and keeps the
    /// resources whose contents still matter.
    pub fn reaching(capture: &Capture, reads: &[Read]) -> Result<Self, Error> {
        let (mut slice, mut live, mut used) = (Self::default(), HashSet::new(), HashSet::new());
        // The entries that rename or destroy each resource, which count if it turns out to be used.
        let mut later = HashMap::<Resource, Vec<usize>>::new();
        let end = reads.last().map_or(0, |read| read.entry + 1);
        for section in capture.sections.iter().rev() {
            if section.entries.start >= end {
                continue;
            }
            let entries = section.entries.clone().zip(capture.entries(section)?);
            for (index, entry) in entries.rev() {
                let declared = match entry {
                    Entry::Buffer { id, .. } => Resource::Buffer(id),
                    Entry::Image { id, .. } => Resource::Image(id),
                    Entry::Program { id, .. } => Resource::Program(id),
                    Entry::Destroy(resource) => {
                        later.entry(resource).or_default().push(index);
                        continue;
                    }
                    Entry::Run {
                        command, replaces, ..
                    } => {
                        let accesses = command.accesses();
                        let is_read = reads.binary_search_by_key(&index, |own| own.entry).is_ok();
                        let matters =
                            (accesses.iter()).any(|own| own.writes && live.contains(&own.resource));
                        if let Command::Rename(resource, _) = *command {
                            later.entry(resource).or_default().push(index);
                        } else if is_read || matters {
                            slice.insert(index);
                            used.extend(accesses.iter().map(|own| own.resource));
                            live.extend(accesses.iter().map(|own| own.resource));
                            replaces.map(|resource| live.remove(&resource));
                        }
                        continue;
                    }
                    Entry::Setup { .. }
                    | Entry::Digest(_)
                    | Entry::Failed(_)
                    | Entry::Refused(_) => continue,
                };
                let later = later.remove(&declared).unwrap_or_default();
                live.remove(&declared);
                if used.remove(&declared) {
                    (later.into_iter().chain([index])).for_each(|own| slice.insert(own));
                }
            }
        }
        Ok(slice)
    }
}
