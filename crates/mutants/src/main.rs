//! Applies single mutations to the optimized IR of real shaders, and counts those that the check catches.
//!
//! Each mutant is checked as a pass that must keep every bit, and as one that may round. A mutant that
//! either misses gets a much longer search, which tells whether it differs at all.

mod mutate;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Parser;
use driver::{Compiler, Options, Shader, Source, Verdict};
use nir_float_check::{Latitude, Version};
use nir_verify::{Comparison, Interface};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use shader_test::Test;

use mutate::KINDS;

#[derive(Parser)]
#[command(bin_name = "cargo xtask mutants")]
struct Arguments {
    /// .shader_test files, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The mutants to make. The kinds take turns
    #[arg(long, default_value_t = 900)]
    count: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many times as long the search is that a missed mutant gets
    #[arg(long, default_value_t = 100.0)]
    longer: f64,
    /// Leave out stages with more instructions than this
    #[arg(long, value_name = "N")]
    max_instructions: Option<u64>,
    /// Fail unless this many percent of the mutants that differ are caught, in both modes
    #[arg(long, value_name = "PERCENT", default_value_t = 98.0)]
    require: f64,
    /// Write the IR of each missed mutant and of its original into this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// What became of one mutant.
struct Fate {
    kind: usize,
    differs: bool,
    /// Where it must keep every bit, and where it may round.
    is_caught: [bool; 2],
}

fn is_caught(shaders: [&Shader; 2], latitude: Latitude, (effort, seed): (f64, u64)) -> bool {
    let comparison = Comparison {
        versions: shaders.map(Version::ir),
        interface: &Interface::of_versions(shaders),
        target: &Options::default().profile.target,
        latitude,
        unread_outputs: &[],
        effort,
        seed,
        solver: None,
    };
    comparison.run().verdict == Verdict::Miscompile
}

impl Arguments {
    /// The optimized IR of one of a file's stages, if it compiles.
    fn stage(&self, path: &Path, random: &mut SmallRng) -> Option<Shader> {
        let text = String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned();
        let test = Test::parse(&Source::new(path.to_string_lossy(), text)).ok()?;
        let program = test.link(&Compiler::new(Options::default())).ok()?;
        let stage = program.stages().choose(random)?;
        let fits = self
            .max_instructions
            .is_none_or(|most| stage.stats().instructions <= most);
        fits.then(|| stage.ir().clone())
    }

    /// Makes and checks the mutant with this number. `None` if no shader was found for its kind.
    fn fate(&self, number: usize, files: &[PathBuf]) -> Option<Fate> {
        let mut random = SmallRng::seed_from_u64(self.seed << 32 | number as u64);
        let kind = number % KINDS.len();
        let (path, original, (mutant, inst)) = (0..200).find_map(|_| {
            let path = files.choose(&mut random)?;
            let original = self.stage(path, &mut random)?;
            let mutant = mutate::mutate(&original, KINDS[kind].1, &mut random)?;
            Some((path, original, mutant))
        })?;
        let shaders = [&original, &mutant];
        let caught = [Latitude::Bits, Latitude::Rounding]
            .map(|latitude| is_caught(shaders, latitude, (1.0, 0)));
        let differs =
            caught.contains(&true) || is_caught(shaders, Latitude::Bits, (self.longer, 1));
        if differs && caught.contains(&false) {
            let (stage, line) = (original.stage, original.entry()[inst].position.line);
            let mode = match caught {
                [false, false] => "in both modes",
                [false, true] => "where it must keep every bit",
                _ => "where it may round",
            };
            println!(
                "mutant {number} ({}) is missed {mode}: {}, {stage} shader, line {line}",
                KINDS[kind].0,
                path.display()
            );
            for (folder, (name, shader)) in self
                .keep
                .iter()
                .cycle()
                .zip([("original", &original), ("mutant", &mutant)])
            {
                if let Err(error) = std::fs::write(
                    folder.join(format!("{number}.{name}.nir")),
                    shader.to_stable_string(),
                ) {
                    eprintln!("cannot write into {}: {error}", folder.display());
                }
            }
        }
        Some(Fate {
            kind,
            differs,
            is_caught: caught,
        })
    }
}

/// Prints one row of the table, and gives the lesser share that was caught.
fn print_row<'a>(name: &str, fates: impl Iterator<Item = &'a Fate> + Clone) -> f64 {
    let differing = fates.clone().filter(|fate| fate.differs).count();
    let caught = [0, 1].map(|mode| fates.clone().filter(|fate| fate.is_caught[mode]).count());
    let shares = caught.map(|count| 100.0 * count as f64 / differing.max(1) as f64);
    println!(
        "{name:12} {:7} {differing:7} {:7} ({:5.1}%) {:7} ({:5.1}%)",
        fates.count(),
        caught[0],
        shares[0],
        caught[1],
        shares[1]
    );
    shares[0].min(shares[1])
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let mut files = Vec::new();
    for entry in arguments
        .paths
        .iter()
        .flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name())
    {
        let path = entry?.into_path();
        files.extend(
            path.extension()
                .is_some_and(|own| own == "shader_test")
                .then_some(path),
        );
    }
    if let Some(folder) = &arguments.keep {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
    }
    ensure!(!files.is_empty(), "the paths hold no .shader_test file");
    let numbers = (0..arguments.count).into_par_iter().with_max_len(1);
    let fates: Vec<Fate> = numbers
        .filter_map(|number| arguments.fate(number, &files))
        .collect();
    println!(
        "{:12} {:>7} {:>7} {:>16} {:>16}",
        "kind", "mutants", "differ", "caught, exact", "caught, rounding"
    );
    for (kind, (name, _)) in KINDS.iter().enumerate() {
        print_row(name, fates.iter().filter(|fate| fate.kind == kind));
    }
    let share = print_row("all", fates.iter());
    ensure!(
        share >= arguments.require,
        "{share:.1}% are caught, and {}% are required",
        arguments.require
    );
    Ok(())
}
