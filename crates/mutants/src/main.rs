//! Applies single mutations to the optimized IR of real shaders, and counts those that the check catches.
//!
//! Each mutant is checked as a pass that must keep every bit, and as one that may round. A mutant that
//! a check passes gets a much longer search, which tells whether it differs at all, or whether it goes
//! past the permitted error.

mod corpus;
mod mutate;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Parser;
use driver::{Options, Shader, Solver};
use nir_core::Inst;
use nir_float_check::{Latitude, Version};
use nir_verify::{Comparison, Interface};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rayon::prelude::*;

use corpus::Corpus;
use mutate::KINDS;

/// How many shaders are drawn for one mutant before its kind is taken to fit none.
const MAX_DRAWS: usize = 1000;

#[derive(Parser)]
#[command(bin_name = "cargo xtask mutants")]
struct Arguments {
    /// Shaders, .shader_test files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The mutants to make. The kinds take turns, and one that repeats another is dropped
    #[arg(long, default_value_t = 900)]
    count: usize,
    /// Make only the mutants with these numbers
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    only: Vec<usize>,
    /// Chooses the shaders and the mutations
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many times as long the search is that a missed mutant gets
    #[arg(long, default_value_t = 100.0)]
    longer: f64,
    /// Leave out stages with more instructions than this
    #[arg(long, value_name = "N")]
    max_instructions: Option<u64>,
    /// Fail unless this many percent of the wrong mutants are caught, in both modes
    #[arg(long, value_name = "PERCENT", default_value_t = 98.0)]
    require: f64,
    /// Write the IR of each mutant that a check passes, and of its original, into this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// What became of one mutant.
struct Fate {
    kind: usize,
    differs: bool,
    /// It changes bits, but the long search has found no change that rounding does not permit.
    is_permitted: bool,
    /// Where it must keep every bit, and where it may round.
    is_caught: [bool; 2],
}

/// A changed shader, and the instruction of the original that was changed.
struct Mutant<'a> {
    number: usize,
    path: &'a Path,
    original: &'a Shader,
    shader: Shader,
    inst: Inst,
}

impl Mutant<'_> {
    fn kind(&self) -> usize {
        self.number % KINDS.len()
    }

    fn compare<R>(&self, latitude: Latitude, ask: impl FnOnce(Comparison) -> R) -> R {
        let shaders = [self.original, &self.shader];
        ask(Comparison {
            versions: shaders.map(Version::ir),
            interface: &Interface::of_versions(shaders),
            target: &Options::default().profile.target,
            latitude,
            unread_outputs: &[],
            effort: 1.0,
            seed: 0,
            solver: None,
        })
    }

    fn is_caught(&self, latitude: Latitude, (effort, seed): (f64, u64)) -> bool {
        self.compare(latitude, |usual| {
            Comparison {
                effort,
                seed,
                ..usual
            }
            .finds_miscompile()
        })
    }

    /// A proof takes far less time than a long search.
    fn is_proved_equal(&self) -> bool {
        let (effort, solver) = (0.01, Solver::find());
        let solver = solver.as_ref();
        self.compare(Latitude::Bits, |usual| {
            Comparison {
                effort,
                solver,
                ..usual
            }
            .run()
            .is_proved
        })
    }
}

impl Arguments {
    /// The mutant with this number. `None` if no shader was found for its kind.
    fn mutant<'a>(&self, number: usize, corpus: &'a Corpus) -> Option<Mutant<'a>> {
        let mut random = SmallRng::seed_from_u64(self.seed << 32 | number as u64);
        (0..MAX_DRAWS).find_map(|_| {
            let (path, original) = corpus.draw(&mut random)?;
            let mutation = KINDS[number % KINDS.len()].1;
            let (shader, inst) = mutate::mutate(original, mutation, &mut random)?;
            Some(Mutant {
                number,
                path,
                original,
                shader,
                inst,
            })
        })
    }

    fn fate(&self, mutant: &Mutant) -> anyhow::Result<Fate> {
        let (usual, long) = ((1.0, 0), (self.longer, 1));
        // Until a bit changes, both searches try the same inputs.
        let exact = mutant.is_caught(Latitude::Bits, usual);
        let rounding = exact && mutant.is_caught(Latitude::Rounding, usual);
        let differs =
            exact || (!mutant.is_proved_equal() && mutant.is_caught(Latitude::Bits, long));
        let is_permitted = differs && !rounding && !mutant.is_caught(Latitude::Rounding, long);
        if !rounding {
            let Mutant {
                number,
                original,
                inst,
                ..
            } = *mutant;
            let (stage, line) = (original.stage, original.entry()[inst].position.line);
            let fate = match (differs, exact, is_permitted) {
                (false, ..) => "shows no difference",
                (_, false, false) => "is missed in both modes",
                (_, false, true) => "is missed, and changes only what rounding may",
                (_, true, false) => "is missed where it may round",
                (_, true, true) => "changes only what rounding may",
            };
            let (name, path) = (KINDS[mutant.kind()].0, mutant.path.display());
            println!("mutant {number} ({name}) {fate}: {path}, {stage} shader, line {line}");
            self.save(number, [original, &mutant.shader])?;
        }
        Ok(Fate {
            kind: mutant.kind(),
            differs,
            is_permitted,
            is_caught: [exact, rounding],
        })
    }

    fn save(&self, number: usize, shaders: [&Shader; 2]) -> anyhow::Result<()> {
        let Some(folder) = &self.keep else {
            return Ok(());
        };
        for (name, shader) in ["original", "mutant"].into_iter().zip(shaders) {
            let path = folder.join(format!("{number}.{name}.nir"));
            std::fs::write(&path, shader.to_stable_string())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

/// Prints one row of the table, and gives the lesser share that was caught.
fn print_row(name: &str, fates: &[&Fate]) -> f64 {
    let count = |test: &dyn Fn(&Fate) -> bool| fates.iter().filter(|fate| test(fate)).count();
    let wrong = [
        count(&|fate| fate.differs),
        count(&|fate| fate.differs && !fate.is_permitted),
    ];
    print!("{name:12} {:7}", fates.len());
    let shares = [0, 1].map(|mode| {
        let caught = count(&|fate| fate.is_caught[mode]);
        let share = 100.0 * caught as f64 / wrong[mode].max(1) as f64;
        print!(" {caught:7} of {:4} ({share:5.1}%)", wrong[mode]);
        share
    });
    println!();
    shares[0].min(shares[1])
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let corpus = Corpus::new(&arguments.paths, arguments.max_instructions)?;
    if let Some(folder) = &arguments.keep {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let numbers = match &arguments.only[..] {
        [] => (0..arguments.count).collect(),
        only => only.to_vec(),
    };
    let mut mutants: Vec<Mutant> = (numbers.into_par_iter())
        .filter_map(|number| arguments.mutant(number, &corpus))
        .collect();
    let mut known = HashSet::new();
    mutants.retain(|mutant| known.insert(format!("{:#}", mutant.shader)));
    let fates: Vec<Fate> = (mutants.par_iter().with_max_len(1))
        .map(|mutant| arguments.fate(mutant))
        .collect::<anyhow::Result<_>>()?;
    println!(
        "{:12} {:>7} {:>24} {:>24}",
        "kind", "mutants", "caught, exact", "caught, may round"
    );
    let all: Vec<&Fate> = fates.iter().collect();
    for (kind, (name, _)) in KINDS.iter().enumerate() {
        print_row(
            name,
            &Vec::from_iter(fates.iter().filter(|fate| fate.kind == kind)),
        );
    }
    let share = print_row("all", &all);
    ensure!(
        share >= arguments.require,
        "{share:.1}% are caught, and {}% are required",
        arguments.require
    );
    Ok(())
}
