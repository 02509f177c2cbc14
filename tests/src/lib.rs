//! What the tests in this package share.

use std::path::{Path, PathBuf};

use driver::{Compiler, Options, Profile};
use nir_core::{Shader, Source, Target};
use sim_runtime::{Bindings, Executable, LANES, Row, Wave, Workspace};

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Reads IR text. Without a header it is a fragment shader, and without a function its body.
pub fn parse(text: &str) -> Shader {
    let header = if text.starts_with("nir ") {
        ""
    } else {
        "nir 1 fragment "
    };
    let whole = if text.contains("function @") {
        format!("{header}{text}")
    } else {
        format!("{header}function @main() {{ {text}\n}}")
    };
    Shader::parse(&Source::new("test.nir", whole)).unwrap_or_else(|error| panic!("{error}"))
}

/// A validating compiler for a GPU with this arithmetic.
pub fn compiler_for(target: Target) -> Compiler {
    let mut profile = Profile::default();
    profile.target = target;
    let mut options = Options::default();
    (options.profile, options.validate, options.keep_history) = (profile, true, true);
    Compiler::new(options)
}

/// Runs a shader once for each row of inputs, and gives as many outputs for each. Input and
/// output `n` are the 64 bits from word `2 * n` on.
pub fn execute(engine: &dyn Executable, rows: &[Vec<u64>], outputs: usize) -> Vec<Vec<u64>> {
    let wave = |rows: &[Vec<u64>]| {
        let word = |word: usize| {
            Row(std::array::from_fn(|lane| {
                rows.get(lane)
                    .map_or(0, |row| (row[word / 2] >> (32 * (word % 2))) as u32)
            }))
        };
        Wave {
            inputs: (0..2 * rows[0].len()).map(word).collect(),
            outputs: vec![Row::ZERO; 2 * outputs],
            active: u64::MAX >> (LANES - rows.len()),
            helpers: 0,
        }
    };
    let mut waves: Vec<Wave> = rows.chunks(LANES).map(wave).collect();
    engine
        .run(&mut waves, &Bindings::default(), &mut Workspace::default())
        .expect("the shader ends");
    let results = |index: usize| {
        let word = |word: usize| u64::from(waves[index / LANES].outputs[word].0[index % LANES]);
        (0..outputs)
            .map(|output| word(2 * output) | word(2 * output + 1) << 32)
            .collect()
    };
    (0..rows.len()).map(results).collect()
}

/// The Rust examples in the manual are compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/passes.md")]
#[doc = include_str!("../../docs/verify.md")]
pub struct Manual;
