//! The flags that choose the GPU and set up the compiler. They override the environment.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use driver::{Engine, FloatCheck, Options, Rules, Solver};

use crate::files;

/// The flags of a command that works on one GPU.
#[derive(clap::Args)]
pub struct GpuFlags {
    /// A built-in GPU (see `nirsim gpus`) or a profile's file [default: ffma-all]
    #[arg(long, value_name = "NAME|FILE.json")]
    pub gpu: Option<String>,
    #[command(flatten)]
    pub compiler: CompilerFlags,
}

/// The flags of a command that compares GPUs.
#[derive(clap::Args)]
pub struct GpusFlags {
    /// A built-in GPU or a profile's file; give it once for each, to compare just those
    /// [default: every GPU that the specifications allow]
    #[arg(long, value_name = "NAME|FILE.json")]
    gpu: Vec<String>,
    #[command(flatten)]
    compiler: CompilerFlags,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Compiler")]
pub struct CompilerFlags {
    /// Give the GPU ffma at just these bit sizes
    #[arg(long, value_name = "16,32,64|none")]
    pub ffma: Option<String>,
    /// Validate the IR after every pass, and check the register allocation
    #[arg(long)]
    pub validate: bool,
    /// Execute the IR after every pass, and the machine code, and fail on a miscompile
    #[arg(long)]
    pub check_floats: bool,
    /// Print a diff for each pass that changes something, on standard error
    #[arg(long)]
    pub print_passes: bool,
    /// Like --print-passes, for just these passes and stages
    #[arg(long, value_name = "PASS|STAGE", value_delimiter = ',')]
    pub print_only: Vec<String>,
    /// Leave out an optional pass, or `all` of them
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub skip_pass: Vec<String>,
    /// Check a file of rewrite rules, add them to the optimizer, and say how often each fired
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// What executes shaders [default: jit]
    #[arg(long, value_name = "jit|portable|reference")]
    pub engine: Option<Engine>,
    /// The threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Stop a shader after this many loop iterations
    #[arg(long, value_name = "N")]
    pub step_budget: Option<u64>,
}

/// The files of `--rules`. They are checked once, however many GPUs a command has.
static RULES: OnceLock<Vec<Rules>> = OnceLock::new();

/// Says on standard error how often each rule of `--rules` has fired.
pub fn report_rules() {
    for rule in RULES.get().into_iter().flatten().flat_map(Rules::uses) {
        let times = if rule.fired == 1 { "time" } else { "times" };
        _ = writeln!(
            std::io::stderr(),
            "rule {} ({}) fired {} {times}",
            rule.name,
            rule.standing,
            rule.fired
        );
    }
}

/// The files that profiles may be read from.
fn profile_files(given: &[String]) -> Vec<PathBuf> {
    let names = given.iter().cloned().chain(std::env::var("NIRSIM_GPU"));
    names
        .filter(|name| driver::Profile::builtin(name).is_none())
        .map(PathBuf::from)
        .collect()
}

impl GpuFlags {
    /// Whether these flags or the environment choose the GPU or its passes. `options` are what they
    /// have come to.
    pub fn changes_results(&self, options: &Options) -> bool {
        let is_named =
            self.gpu.is_some() || std::env::var("NIRSIM_GPU").is_ok_and(|own| !own.is_empty());
        is_named || options.profile != driver::Profile::default() || !options.skip.is_empty()
    }

    pub fn files_read(&self) -> Vec<PathBuf> {
        [
            profile_files(self.gpu.as_slice()),
            self.compiler.rules.clone(),
        ]
        .concat()
    }

    pub fn options(&self) -> anyhow::Result<Options> {
        self.compiler.options(self.gpu.as_deref())
    }
}

impl GpusFlags {
    /// The flags for the first GPU alone, or for the default one.
    pub fn first(&self) -> GpuFlags {
        GpuFlags {
            gpu: self.gpu.first().cloned(),
            compiler: self.compiler.clone(),
        }
    }

    pub fn are_named(&self) -> bool {
        !self.gpu.is_empty()
    }

    pub fn files_read(&self) -> Vec<PathBuf> {
        [profile_files(&self.gpu), self.compiler.rules.clone()].concat()
    }

    /// The options for each GPU. Files whose profiles share a name go by their paths.
    pub fn options(&self) -> anyhow::Result<Vec<Options>> {
        let builtins = driver::Profile::builtins()
            .into_iter()
            .map(|profile| profile.name);
        let names: Vec<String> = if self.gpu.is_empty() {
            builtins.collect()
        } else {
            self.gpu.clone()
        };
        let all = names.iter().map(|name| self.compiler.options(Some(name)));
        let mut all = all.collect::<anyhow::Result<Vec<_>>>()?;
        let own_names: Vec<String> = all
            .iter()
            .map(|options| options.profile.name.clone())
            .collect();
        for (options, name) in all.iter_mut().zip(names) {
            if own_names
                .iter()
                .filter(|own| **own == options.profile.name)
                .count()
                > 1
            {
                options.profile.name = name;
            }
        }
        Ok(all)
    }
}

impl CompilerFlags {
    pub fn options(&self, gpu: Option<&str>) -> anyhow::Result<Options> {
        let read = |path: &str| files::read_text(path.as_ref());
        let mut options = Options::from_env(read)?;
        if let Some(gpu) = gpu {
            options.profile = Options::find_profile(gpu, read)?;
        }
        if let Some(sizes) = &self.ffma {
            options.set_ffma(sizes)?;
        }
        for name in &self.skip_pass {
            options.skip_pass(name)?;
        }
        for name in &self.print_only {
            options.print_only(name)?;
        }
        if RULES.get().is_none() {
            let check = |path: &PathBuf| {
                Ok(Rules::new(
                    &files::read_source(path)?,
                    Solver::find().as_ref(),
                )?)
            };
            _ = RULES.set(
                self.rules
                    .iter()
                    .map(check)
                    .collect::<anyhow::Result<_>>()?,
            );
        }
        options
            .rules
            .extend(RULES.get().into_iter().flatten().cloned());
        if self.check_floats {
            options.observer = Some(Arc::new(FloatCheck::default()));
        }
        options.validate |= self.validate;
        options.print_passes |= self.print_passes;
        options.engine = self.engine.unwrap_or(options.engine);
        options.jobs = self.jobs.map_or(options.jobs, NonZeroUsize::get);
        options.step_budget = self.step_budget.unwrap_or(options.step_budget);
        Ok(options)
    }
}

/// If the options ask for the float check, gives them a new one, whose tally is that of one file.
pub fn renew_float_check(options: &mut Options) -> Option<Arc<FloatCheck>> {
    let observer = options.observer.as_mut()?;
    let check = Arc::new(FloatCheck::default());
    *observer = check.clone();
    Some(check)
}
