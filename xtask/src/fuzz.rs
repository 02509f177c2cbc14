//! `cargo xtask fuzz`: runs the targets in `fuzz/`, seeded with the project's own files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::{spirv, workspace};

const SHADER_TESTS: &[&str] = &[
    "crates/shader-test/tests/passing",
    "tests/cases",
    "examples",
];

/// Each target, the folders of its seeds, and their extension.
const TARGETS: [(&str, &[&str], &str); 6] = [
    ("preprocessor", &["fuzz/seeds"], "vert"),
    ("glsl", &["crates/nir-glsl/tests/rules"], "txt"),
    (
        "ir_text",
        &["tests/formats", "crates/shader-gen/tests/found"],
        "nir",
    ),
    ("ir_binary", &["tests/formats"], "nirb"),
    ("test_file", SHADER_TESTS, "shader_test"),
    ("spirv", SHADER_TESTS, "shader_test"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The targets to run [default: all]
    #[arg(value_parser = TARGETS.map(|target| target.0))]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    for (target, folders, extension) in TARGETS {
        if !arguments.targets.is_empty() && !arguments.targets.iter().any(|name| name == target) {
            continue;
        }
        let corpus = workspace::root().join("fuzz/corpus").join(target);
        fs::create_dir_all(&corpus)?;
        let mut seeds = Vec::new();
        for folder in folders {
            for file in files(&workspace::root().join(folder), extension)? {
                seeds.extend(seeds_in(&file, target)?);
            }
        }
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
        // The parsers are safe Rust, so a sanitizer would only slow them down.
        workspace::run(
            workspace::cargo()
                .args([
                    "fuzz",
                    "run",
                    "--sanitizer=none",
                    "--codegen-units=16",
                    target,
                    "--",
                ])
                .args(["-timeout=30", "-rss_limit_mb=4096", "-print_final_stats=1"])
                .arg(format!("-max_total_time={}", arguments.seconds)),
        )
        .context(
            "this needs `cargo install --locked cargo-fuzz`; a finding is in fuzz/artifacts",
        )?;
    }
    Ok(())
}

fn files(folder: &Path, extension: &str) -> anyhow::Result<Vec<PathBuf>> {
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<anyhow::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|own| own == extension));
    paths.sort();
    Ok(paths)
}

fn seeds_in(file: &Path, target: &str) -> anyhow::Result<Vec<Vec<u8>>> {
    Ok(match target {
        "glsl" => fs::read_to_string(file)?
            .split("\n\n")
            .map(Vec::from)
            .collect(),
        "spirv" => {
            let folder = workspace::target()
                .join("spirv/seeds")
                .join(file.file_stem().unwrap_or_default());
            fs::create_dir_all(&folder)?;
            spirv::convert(&fs::read_to_string(file)?, &folder, &["opengl"])?;
            files(&folder, "spv")?
                .iter()
                .map(fs::read)
                .collect::<Result<_, _>>()?
        }
        _ => vec![fs::read(file)?],
    })
}
