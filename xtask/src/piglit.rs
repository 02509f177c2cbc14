//! `cargo xtask piglit`: piglit's shader tests, through `nirsim run`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::workspace::{self, text};

/// How many paths go on one command line.
const CHUNK: usize = 5000;

pub const FLUSHING_GPU: &str = "ffma-none";

#[derive(clap::Args)]
pub struct Arguments {
    /// `first`, `execution`, `beyond`, `integers`, `stages`, `extensions`, or a file of paths that are relative to piglit's folder
    list: String,
    /// Run it on all three engines, which must give the same bits
    #[arg(long)]
    all_engines: bool,
    /// Run it once for each optional pass, without that pass
    #[arg(long, conflicts_with = "all_engines")]
    skip_each_pass: bool,
    /// Take only every N-th file
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// Flags for `nirsim run`, such as `--gpu mobile`. It always validates
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    flags: Vec<String>,
}

/// The folder that piglit is installed in.
pub fn folder() -> anyhow::Result<PathBuf> {
    if let Some(folder) = std::env::var_os("PIGLIT") {
        return Ok(folder.into());
    }
    let listing = Command::new("dpkg")
        .args(["-L", "piglit"])
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let found = String::from_utf8_lossy(&listing)
        .lines()
        .find_map(|path| path.strip_suffix("/generated_tests").map(PathBuf::from));
    found.context("piglit is not installed. Run `sudo apt-get install --no-install-recommends piglit`, or set PIGLIT to its folder")
}

/// The paths in a list of the `piglit` folder, or in any file.
pub fn read_list(list: &str) -> anyhow::Result<Vec<String>> {
    let own = workspace::root()
        .join("piglit")
        .join(list)
        .with_extension("txt");
    let path = if Path::new(list).is_file() {
        Path::new(list)
    } else {
        &own
    };
    let text = fs::read_to_string(path)
        .with_context(|| format!("cannot read the list {}", path.display()))?;
    let paths: Vec<String> = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(str::to_owned)
        .collect();
    ensure!(!paths.is_empty(), "the list {} is empty", path.display());
    Ok(paths)
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let files: Vec<String> = read_list(&arguments.list)?
        .into_iter()
        .step_by(arguments.every.get())
        .collect();
    let (folder, nirsim) = (folder()?, workspace::nirsim()?);
    let variants: Vec<Vec<String>> = if arguments.all_engines {
        ["jit", "portable", "reference"]
            .map(|engine| vec![format!("--engine={engine}"), "--digest".to_owned()])
            .to_vec()
    } else if arguments.skip_each_pass {
        let passes = workspace::records(Command::new(&nirsim).arg("passes"))?;
        passes
            .iter()
            .filter(|pass| pass["optional"] == true)
            .map(|pass| vec![format!("--skip-pass={}", text(pass, "name"))])
            .collect()
    } else {
        vec![Vec::new()]
    };
    let (mut misses, mut first) = (0, None::<Vec<Value>>);
    for variant in variants {
        let mut records = Vec::new();
        for chunk in files.chunks(CHUNK) {
            let mut command = Command::new(&nirsim);
            command
                .args(["run", "--validate"])
                .args(arguments.flags.iter().filter(|&flag| flag != "--validate"))
                .args(&variant);
            records.extend(workspace::records(
                command.args(chunk.iter().map(|file| folder.join(file))),
            )?);
        }
        ensure!(
            records.len() == files.len(),
            "nirsim has reported on {} of {} files",
            records.len(),
            files.len()
        );
        let failed: Vec<&Value> = records
            .iter()
            .filter(|record| record["result"] != "pass")
            .collect();
        failed.iter().for_each(|record| {
            println!(
                "{}: {}: {}",
                text(record, "result"),
                text(record, "file"),
                text(record, "message")
            )
        });
        let others = first
            .iter()
            .flatten()
            .zip(&records)
            .filter(|(first, own)| first["digest"] != own["digest"]);
        let excused = count_excused(&nirsim, &failed, &variant)?;
        misses += failed.len() - excused
            + others
                .inspect(|(_, own)| println!("other bits than the JIT's: {}", text(own, "file")))
                .count();
        println!(
            "{} of {} pass {}",
            files.len() - failed.len(),
            files.len(),
            [&arguments.flags[..], &variant].concat().join(" ")
        );
        if excused > 0 {
            println!(
                "{excused} of the others demand that subnormals be flushed, and pass on {FLUSHING_GPU}"
            );
        }
        print_verdicts(&records);
        first.get_or_insert(records);
    }
    ensure!(misses == 0, "{misses} results are not as they should be");
    Ok(())
}

/// Whether a file demands 0 for a product that is the least subnormal number. GLSL allows flushing
/// but does not require it, and no GPU that keeps subnormals can pass.
pub fn needs_flush(file: &str) -> anyhow::Result<bool> {
    Ok(read_list("flush")?
        .iter()
        .any(|listed| file.ends_with(listed)))
}

/// How many of the misses need flushing, and pass on a GPU that does flush.
fn count_excused(nirsim: &Path, misses: &[&Value], flags: &[String]) -> anyhow::Result<usize> {
    let mut count = 0;
    for file in misses.iter().map(|record| text(record, "file")) {
        if needs_flush(file)? {
            let mut command = Command::new(nirsim);
            command
                .args(["run", file, "--validate", "--gpu", FLUSHING_GPU])
                .args(flags);
            count += usize::from(workspace::records(&mut command)?[0]["result"] == "pass");
        }
    }
    Ok(count)
}

fn print_verdicts(records: &[Value]) {
    let total = |verdict: &str| {
        records
            .iter()
            .filter_map(|record| record["verdicts"][verdict].as_u64())
            .sum::<u64>()
    };
    if total("identical") > 0 {
        let counts = ["identical", "permitted", "inconclusive", "miscompile"]
            .map(|verdict| format!("{} {verdict}", total(verdict)));
        println!("verdicts: {}", counts.join(", "));
    }
}
