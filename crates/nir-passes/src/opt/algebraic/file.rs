//! A user's own file of rules.

use std::sync::atomic::{AtomicU64, Ordering};

use nir_core::{Diagnostic, Source};

use super::{RuleSet, parse};

/// Rules that are tried before the built-in ones. They must have been checked before they run.
pub struct RuleFile {
    /// The file.
    pub source: Source,
    /// Its rules.
    pub set: RuleSet,
    /// In the order of the file.
    pub entries: Vec<RuleEntry>,
}

/// One rule of a file.
pub struct RuleEntry {
    /// Its name.
    pub name: &'static str,
    /// The byte at which it starts.
    pub offset: usize,
    firings: AtomicU64,
}

impl RuleEntry {
    /// How often it has fired, in all shaders so far.
    pub fn firings(&self) -> u64 {
        self.firings.load(Ordering::Relaxed)
    }
}

impl RuleFile {
    /// Reads one rule a line. `//` starts a comment.
    pub fn parse(source: &Source) -> Result<Self, Vec<Diagnostic>> {
        let (mut rules, mut entries, mut errors) =
            (Vec::new(), Vec::<RuleEntry>::new(), Vec::new());
        // Notes name their rules for as long as the program runs.
        let text: &'static str = source.text.to_string().leak();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let line = line.split("//").next().unwrap_or_default().trim();
            let offset = line.as_ptr().addr() - text.as_ptr().addr();
            match parse::rule(line) {
                _ if line.is_empty() => {}
                Ok(rule) if entries.iter().any(|entry| entry.name == rule.name) => errors
                    .push(source.error_at(offset, format!("two rules are called `{}`", rule.name))),
                Ok(rule) => {
                    entries.push(RuleEntry {
                        name: rule.name,
                        offset,
                        firings: AtomicU64::new(0),
                    });
                    rules.push(rule);
                }
                Err(message) => errors.push(source.error_at(offset, message)),
            }
        }
        if errors.is_empty() && entries.is_empty() {
            errors.push(source.error_at(0, "the file holds no rule"));
        }
        match errors.is_empty() {
            true => Ok(Self {
                source: source.clone(),
                set: RuleSet::of(rules.into_iter()),
                entries,
            }),
            false => Err(errors),
        }
    }

    pub(super) fn count(&self, name: &str) {
        if let Some(entry) = self.entries.iter().find(|entry| entry.name == name) {
            entry.firings.fetch_add(1, Ordering::Relaxed);
        }
    }
}

impl std::fmt::Debug for RuleFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "RuleFile({})", self.source.name)
    }
}
