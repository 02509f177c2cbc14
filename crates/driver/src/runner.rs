//! Runs passes, with the validation, printing and bookkeeping that go around each.

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use hashbrown::{DefaultHashBuilder, HashSet};
use nir_core::{Shader, Target};
use nir_passes::{Context, Note, Pass};

use crate::history::diff;
use crate::{Error, History, Options, Step};

/// From this round on, a loop of passes looks out for a state that it has been in before.
const SUSPICIOUS_ROUND: usize = 16;

/// A loop of passes that still finds new things to do stops here. The code is right either way.
const MAX_ROUNDS: usize = 64;

/// What is known of a pass that has run.
struct Record {
    pass: &'static Pass,
    time: Duration,
    /// The shader's revision when the pass last found nothing to do.
    idle_at: Option<u64>,
}

pub(crate) struct Runner<'a> {
    options: &'a Options,
    pub shader: Shader,
    pub history: Option<History>,
    pub context: Context,
    records: Vec<Record>,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Options, shader: Shader, context: Context) -> Self {
        let history = options.keep_history.then(|| History {
            original: shader.clone(),
            context: context.clone(),
            steps: Vec::new(),
        });
        Self {
            options,
            shader,
            history,
            context,
            records: Vec::new(),
        }
    }

    pub fn target(&self) -> &Target {
        &self.context.target
    }

    /// The time that each pass has taken, in the order of their first runs.
    pub fn times(&self) -> Vec<(&'static str, Duration)> {
        self.records
            .iter()
            .map(|record| (record.pass.name, record.time))
            .collect()
    }

    pub fn once(&mut self, passes: &[&'static Pass]) -> Result<(), Error> {
        passes.iter().try_for_each(|pass| self.run(pass).map(drop))
    }

    /// Runs passes until none of them changes anything.
    pub fn repeat(&mut self, passes: &[&'static Pass]) -> Result<(), Error> {
        let hasher = DefaultHashBuilder::default();
        let mut states = HashSet::new();
        for round in 1..=MAX_ROUNDS {
            let mut busy = Vec::new();
            for pass in passes {
                if self.run(pass)? {
                    busy.push(pass.name);
                }
            }
            if busy.is_empty() {
                break;
            }
            if round >= SUSPICIOUS_ROUND
                && !states.insert(hasher.hash_one(format!("{:#}", self.shader)))
            {
                return Err(Error::Oscillation(busy));
            }
            if round == MAX_ROUNDS {
                log::warn!(
                    "the optimizer stops after {round} rounds, with work left for {}",
                    busy.join(", ")
                );
            }
        }
        Ok(())
    }

    /// Says whether the pass changed anything.
    fn run(&mut self, pass: &'static Pass) -> Result<bool, Error> {
        if self.options.skip.contains(&pass) {
            return Ok(false);
        }
        let known = self.records.iter().position(|record| record.pass == pass);
        let index = known.unwrap_or_else(|| {
            self.records.push(Record {
                pass,
                time: Duration::ZERO,
                idle_at: None,
            });
            self.records.len() - 1
        });
        let record = &mut self.records[index];
        if record.idle_at == Some(self.shader.revision()) {
            return Ok(false);
        }
        let is_printed = self.options.prints(pass, self.shader.stage);
        let before = is_printed.then(|| self.shader.to_stable_string());
        let convergence =
            (self.options.validate).then(|| nir_validate::Convergence::of(&self.shader));
        let (start, fired_rules) = (Instant::now(), self.context.fired_rules.len());
        let changed = pass.run(&mut self.shader, &mut self.context)?;
        record.time += start.elapsed();
        if changed {
            self.after_change(pass, before, self.context.fired_rules.len() > fired_rules)?;
            if let Some(Err(violation)) = convergence.map(|record| record.check(&self.shader)) {
                return Err(Error::Invalid {
                    pass: pass.name,
                    violation: Box::new(violation),
                });
            }
        } else {
            record.idle_at = Some(self.shader.revision());
        }
        Ok(changed)
    }

    fn after_change(
        &mut self,
        pass: &'static Pass,
        before: Option<String>,
        has_own_rules: bool,
    ) -> Result<(), Error> {
        if self.options.validate {
            validate(&self.shader, pass.name)?;
        }
        let notes = std::mem::take(&mut self.context.notes);
        if let Some(before) = before {
            let line = |note: &Note| {
                format!(
                    "line {}: {}, as {}\n",
                    note.position.line, note.choice, note.reason
                )
            };
            // Each component of a vector has a note of its own.
            let mut choices: Vec<String> = notes.iter().map(line).collect();
            choices.dedup();
            let choices = choices.concat();
            let change = diff(&before, &self.shader.to_stable_string());
            log::info!(
                "{} ({} shader)\n{choices}{change}",
                pass.name,
                self.shader.stage
            );
        }
        if let Some(history) = &mut self.history {
            history.steps.push(Step {
                pass,
                shader: self.shader.clone(),
                notes,
                has_own_rules,
            });
        }
        Ok(())
    }
}

/// Blames `pass` if the shader is not valid.
pub(crate) fn validate(shader: &Shader, pass: &'static str) -> Result<(), Error> {
    nir_validate::validate(shader).map_err(|violation| Error::Invalid {
        pass,
        violation: Box::new(violation),
    })
}
