//! `nirsim exec`: runs an EGL program on this driver.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, ensure};
use driver::Profile;

use crate::flags::GpuFlags;

const LIBRARY: &str = "libEGL_nirsim.so";

#[derive(clap::Args)]
pub struct Arguments {
    /// Save each program that it links in this folder, as a .shader_test that repeats its first draw
    #[arg(long, value_name = "FOLDER")]
    save_programs: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: GpuFlags,
}

fn find_library() -> anyhow::Result<PathBuf> {
    let program = env::current_exe().context("cannot find the nirsim program")?;
    let folder = program.parent().unwrap_or(&program);
    let places = [folder.join(LIBRARY), folder.join("../lib").join(LIBRARY)];
    let found = places.into_iter().find(|place| place.is_file());
    found.with_context(|| {
        format!(
            "{LIBRARY} is neither in {folder} nor in ../lib from there.\n\
             `cargo install` installs only programs. In nirsim's source folder, run:\n\n    \
             cargo build --release --package gl-vendor\n    \
             cp target/release/{LIBRARY} '{folder}'\n\n\
             The archive of `cargo xtask dist` has it in place.",
            folder = folder.display()
        )
    })
}

/// Writes the file that names the library to libglvnd. It must outlast this process, so each user
/// has one for each library, which is replaced and never read.
fn write_manifest(library: &Path) -> anyhow::Result<PathBuf> {
    let library = library
        .to_str()
        .context("the library's path is not UTF-8")?;
    let manifest =
        serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": library}});
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(manifest.to_string().as_bytes())?;
    let mut hasher = DefaultHasher::new();
    (library, file.as_file().metadata()?.uid()).hash(&mut hasher);
    let path = file
        .path()
        .with_file_name(format!("nirsim-{:016x}.json", hasher.finish()));
    let is_one_path = !path.to_string_lossy().contains(':');
    ensure!(
        is_one_path,
        "libglvnd takes no path with a colon; set TMPDIR"
    );
    file.persist(&path)?;
    Ok(path)
}

/// Adds words to those that a variable lists already.
fn extend_list<'a>(command: &mut Command, name: &str, words: impl Iterator<Item = &'a str>) {
    let inherited = env::var(name).ok();
    let all: Vec<String> = inherited
        .into_iter()
        .chain(words.map(str::to_owned))
        .collect();
    if !all.is_empty() {
        command.env(name, all.join(","));
    }
}

/// Sets the variables that `Options::from_env` reads.
fn pass_flags(command: &mut Command, flags: &GpuFlags) -> anyhow::Result<()> {
    let gpu = flags.gpu.clone().or_else(|| env::var("NIRSIM_GPU").ok());
    if let Some(gpu) = gpu.filter(|gpu| !gpu.is_empty()) {
        match Profile::builtin(&gpu) {
            Some(_) => command.env("NIRSIM_GPU", gpu),
            // The program may change its folder before it reads the file.
            None => command.env("NIRSIM_GPU", std::path::absolute(gpu)?),
        };
    }
    let flags = &flags.compiler;
    let modes = [
        (flags.validate, "validate"),
        (flags.check_floats, "check-floats"),
        (flags.print_passes, "print"),
    ];
    let modes = modes
        .into_iter()
        .filter_map(|(on, mode)| on.then_some(mode));
    extend_list(command, "NIRSIM_DEBUG", modes);
    extend_list(
        command,
        "NIRSIM_SKIP",
        flags.skip_pass.iter().map(String::as_str),
    );
    let values = [
        ("NIRSIM_FFMA", flags.ffma.clone()),
        (
            "NIRSIM_ENGINE",
            flags
                .engine
                .map(|engine| format!("{engine:?}").to_lowercase()),
        ),
        ("NIRSIM_JOBS", flags.jobs.map(|jobs| jobs.to_string())),
        (
            "NIRSIM_STEP_BUDGET",
            flags.step_budget.map(|steps| steps.to_string()),
        ),
    ];
    command.envs(
        values
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    Ok(())
}

/// The program takes this process over, so its exit status and signals need no passing on.
pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    // Bad flags are refused here, where the message is not lost in the program's.
    arguments.flags.options()?;
    let manifest = write_manifest(&find_library()?)
        .with_context(|| format!("cannot write a manifest in {}", env::temp_dir().display()))?;
    let program = &arguments.command[0];
    let mut command = Command::new(program);
    command.args(&arguments.command[1..]);
    command.env("__EGL_VENDOR_LIBRARY_FILENAMES", manifest);
    pass_flags(&mut command, &arguments.flags)?;
    if let Some(folder) = &arguments.save_programs {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        command.env("NIRSIM_SAVE_PROGRAMS", std::path::absolute(folder)?);
    }
    Err(command.exec()).with_context(|| format!("cannot start {}", program.display()))
}
