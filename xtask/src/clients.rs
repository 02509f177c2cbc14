//! `cargo xtask clients`: real GL programs on the vendor library.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use rayon::prelude::*;

use crate::{piglit, workspace};

/// The seconds that one of piglit's programs may take.
const TIME_LIMIT: &str = "120";

#[derive(clap::Args)]
pub struct Arguments {
    /// What to run [default: all]
    suites: Vec<Suite>,
    /// Take only every N-th entry of piglit's lists
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Use the debug build, which also checks for overflow
    #[arg(long)]
    debug: bool,
    /// Flags for `nirsim exec`, such as `--gpu mobile`. It always validates
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// tests/clients, whose needs are listed in docs/gl.md
    Scripts,
    /// piglit/execution.txt through piglit's shader_runner
    Execution,
    /// piglit/compile.txt through piglit's glslparsertest
    Compile,
    /// The tests of GL calls in piglit/api.txt
    Api,
}

/// One of piglit's programs, and its arguments.
type Invocation = Vec<String>;

fn read(path: &Path) -> anyhow::Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn shader_runner(folder: &Path, file: &str) -> anyhow::Result<Invocation> {
    let text = read(&folder.join(file))?;
    let requires = |start: &str| {
        text.lines()
            .any(|line| line.replace(' ', "").starts_with(start))
    };
    let program = if requires("GLES>=2") || requires("GLES<") {
        "shader_runner_gles2"
    } else if requires("GLES") || requires("GLSLES") {
        "shader_runner_gles3"
    } else {
        "shader_runner"
    };
    Ok([program, file, "-auto", "-fbo"].map(str::to_owned).to_vec())
}

/// A comment in the file says what is expected of it, and what it needs.
fn parser_test(folder: &Path, file: &str) -> anyhow::Result<Invocation> {
    let text = read(&folder.join(file))?;
    let setting = |key: &str| {
        let lines = text.lines().skip_while(|line| !line.contains("[config]"));
        let mut values = lines.filter_map(|line| Some(line.split_once(key)?.1.trim()));
        values.next().unwrap_or_default()
    };
    let version = setting("glsl_version:");
    let is_es = matches!(
        version.trim_end_matches(" es"),
        "1.00" | "3.00" | "3.10" | "3.20"
    );
    let program = if is_es {
        "glslparsertest_gles2"
    } else {
        "glslparsertest"
    };
    let mut words = vec![program, file, setting("expect_result:"), version];
    words.extend(
        setting("check_link:")
            .eq_ignore_ascii_case("true")
            .then_some("--check-link"),
    );
    words.extend(setting("require_extensions:").split_whitespace());
    Ok(words.into_iter().map(str::to_owned).collect())
}

fn api_test(_: &Path, line: &str) -> anyhow::Result<Invocation> {
    let words = line.split(' ').chain(["-auto", "-fbo"]);
    Ok(words.map(str::to_owned).collect())
}

/// What piglit's program reports, or how it ended if it reports nothing.
fn result(
    nirsim: &Path,
    flags: &[String],
    folder: &Path,
    words: &[String],
) -> anyhow::Result<String> {
    let output = Command::new("timeout")
        .arg(TIME_LIMIT)
        .arg(nirsim)
        .args(["exec", "--validate"])
        .args(flags)
        .arg("--")
        .arg(folder.join("bin").join(&words[0]))
        .args(&words[1..])
        .current_dir(folder)
        .env("PIGLIT_PLATFORM", "surfaceless_egl")
        .env("PIGLIT_SOURCE_DIR", folder)
        .output()
        .context("cannot start timeout")?;
    let text = String::from_utf8_lossy(&output.stdout);
    let reported = text.lines().rev().find_map(|line| {
        let record: serde_json::Value =
            serde_json::from_str(line.strip_prefix("PIGLIT: ")?).ok()?;
        Some(record["result"].as_str()?.to_owned())
    });
    let believed = reported.filter(|result| result != "pass" || output.status.success());
    Ok(believed.unwrap_or_else(|| output.status.to_string()))
}

impl Arguments {
    /// Runs a list, and counts the tests that do not pass.
    fn run_list(
        &self,
        nirsim: &Path,
        list: &str,
        invocation: fn(&Path, &str) -> anyhow::Result<Invocation>,
    ) -> anyhow::Result<usize> {
        let folder = piglit::folder()?;
        let entries: Vec<String> = piglit::read_list(list)?
            .into_iter()
            .step_by(self.every.get())
            .collect();
        let run =
            |entry: &String| result(nirsim, &self.flags, &folder, &invocation(&folder, entry)?);
        let results: Vec<String> = entries.par_iter().map(run).collect::<Result<_, _>>()?;
        let misses: Vec<_> = entries
            .iter()
            .zip(results)
            .filter(|(_, result)| result != "pass")
            .collect();
        let mut unexplained = 0;
        for (entry, found) in &misses {
            let flushing = ["--gpu".to_owned(), piglit::FLUSHING_GPU.to_owned()];
            let note = if piglit::needs_flush(entry)?
                && result(nirsim, &flushing, &folder, &invocation(&folder, entry)?)? == "pass"
            {
                " (passes on a GPU that flushes subnormals)"
            } else {
                unexplained += 1;
                ""
            };
            println!("{found}{note}: {entry}");
        }
        println!(
            "{list}: {} of {} pass",
            entries.len() - misses.len(),
            entries.len()
        );
        Ok(unexplained)
    }

    fn build(&self) -> anyhow::Result<PathBuf> {
        let (profile, folder) = if self.debug {
            ("dev", "debug")
        } else {
            ("release", "release")
        };
        workspace::run(workspace::cargo().args([
            "build",
            "-p",
            "nirsim",
            "-p",
            "gl-vendor",
            "--profile",
            profile,
        ]))?;
        Ok(workspace::target().join(folder).join("nirsim"))
    }
}

fn scripts(nirsim: &Path) -> anyhow::Result<()> {
    workspace::run(
        Command::new("python3")
            .args([
                "-B",
                "-m",
                "unittest",
                "discover",
                "--start-directory",
                "tests/clients",
            ])
            .current_dir(workspace::root())
            .env("NIRSIM", nirsim),
    )
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let nirsim = arguments.build()?;
    let suites = match &arguments.suites[..] {
        [] => Suite::value_variants(),
        chosen => chosen,
    };
    let mut misses = 0;
    for suite in suites {
        misses += match suite {
            Suite::Scripts => scripts(&nirsim).map(|()| 0),
            Suite::Execution => arguments.run_list(&nirsim, "execution", shader_runner),
            Suite::Compile => arguments.run_list(&nirsim, "compile", parser_test),
            Suite::Api => arguments.run_list(&nirsim, "api", api_test),
        }?;
    }
    ensure!(misses == 0, "{misses} tests do not pass");
    Ok(())
}
