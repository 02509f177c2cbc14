//! The rule checker. It builds each pattern as IR at every size that fits, lets the real matcher
//! and builder rewrite it, and compares what the two versions compute.

mod circuit;
mod inputs;
mod instance;
mod symbolic;
#[cfg(test)]
mod tests;
mod verdict;

use nir_core::Diagnostic;
use nir_passes::rules::{Rule, RuleFile, RuleSet};

use crate::Solver;
use circuit::Circuit;
use instance::Instance;
use verdict::Standard;

/// How a rule is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleStanding {
    /// For all operands, at every size.
    Proved,
    /// For the operands that were tried.
    Tested,
}

impl std::fmt::Display for RuleStanding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Proved => "proved",
            Self::Tested => "tested",
        })
    }
}

/// Checks a rule among the others of its set, of which the earlier ones come first.
fn check(
    rule: &Rule,
    set: &RuleSet,
    standard: Standard,
    solver: Option<&Solver>,
) -> Result<RuleStanding, String> {
    let instances = Instance::all(rule, set)?;
    if !instances.iter().any(|instance| instance.is_reached) {
        return Err("it can never fire".to_owned());
    }
    let mut sampled: Vec<Circuit> = instances
        .iter()
        .map(|instance| Circuit::new(rule, instance))
        .collect();
    (sampled.iter()).try_for_each(|circuit| verdict::compare(rule, circuit, standard))?;
    sampled.retain(|circuit| {
        !(rule.needs.is_exact() && inputs::can_exhaust(&circuit.sizes[..circuit.variables]))
    });
    match solver {
        _ if sampled.is_empty() => Ok(RuleStanding::Proved),
        Some(solver) => symbolic::prove(rule, &sampled, solver),
        None => Ok(RuleStanding::Tested),
    }
}

/// Checks each rule of a file, and says in order how each is known to hold.
pub fn check_rules(
    file: &RuleFile,
    solver: Option<&Solver>,
) -> Result<Vec<RuleStanding>, Vec<Diagnostic>> {
    let (mut standings, mut errors) = (Vec::new(), Vec::new());
    for entry in &file.entries {
        let rule = file.set.rules().find(|rule| rule.name == entry.name);
        match check(
            rule.expect("each entry has its rule"),
            &file.set,
            Standard::PermittedError,
            solver,
        ) {
            Ok(standing) => standings.push(standing),
            Err(fault) => {
                let message = format!("the rule `{}` is wrong: {fault}", entry.name);
                errors.push(file.source.error_at(entry.offset, message));
            }
        }
    }
    if errors.is_empty() {
        Ok(standings)
    } else {
        Err(errors)
    }
}
