//! A user's own rewrite rules.

use std::sync::Arc;

use nir_core::{FloatMode, Source};
use nir_passes::rules::RuleFile;
use nir_verify::{RuleStanding, Solver};
use serde::Serialize;

use crate::Error;

/// A file of rewrite rules that have been checked. In [`Options::rules`](crate::Options::rules),
/// `opt_algebraic` tries them before its own. Clones share their counts.
///
/// ```
/// use driver::{Compiler, Options, Rules, Source, Stage};
///
/// let wrong = Source::new("wrong.rules", "halve: idiv(a, 2) => ishr(a, 1)");
/// assert!(Rules::new(&wrong, None).unwrap_err().to_string().contains("the bits differ"));
///
/// let rules = Rules::new(&Source::new("right.rules", "triple: imul(a, 3) => iadd(ishl(a, 1), a)"), None)?;
/// let mut options = Options::default();
/// options.rules.push(rules.clone());
/// let compiler = Compiler::new(options);
/// let source = Source::new("a.frag", "uniform int n; void main() { gl_FragColor = vec4(n * 3); }");
/// let shader = compiler.compile(Stage::Fragment, &source, &Default::default())?;
/// compiler.link(&[&shader], &Default::default())?;
/// assert_eq!(rules.uses()[0].fired, 1);
/// # Ok::<(), driver::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rules {
    pub(crate) file: Arc<RuleFile>,
    standings: Arc<[RuleStanding]>,
}

/// What is known about one of the user's rules.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct RuleUse {
    /// Its name.
    pub name: &'static str,
    /// How it is known to hold.
    pub standing: RuleStanding,
    /// How often it has fired, in all shaders so far.
    pub fired: u64,
}

impl Rules {
    /// Reads and checks rules. With a solver, those on integers are proved for all operands.
    /// The text stays in memory until the program ends.
    pub fn new(source: &Source, solver: Option<&Solver>) -> Result<Self, Error> {
        let _mode = FloatMode::standard();
        let file = RuleFile::parse(source).map_err(Error::Rejected)?;
        let standings = nir_verify::check_rules(&file, solver).map_err(Error::Rejected)?;
        Ok(Self {
            file: Arc::new(file),
            standings: standings.into(),
        })
    }

    /// Each rule, in the order of the file.
    pub fn uses(&self) -> Vec<RuleUse> {
        let all = self.file.entries.iter().zip(&*self.standings);
        all.map(|(entry, &standing)| RuleUse {
            name: entry.name,
            standing,
            fired: entry.firings(),
        })
        .collect()
    }
}
