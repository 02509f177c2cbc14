//! The switches of a [`Compiler`](crate::Compiler), and their names in the environment.

use std::env;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;

use backend_sim::Profile;
use nir_core::{Diagnostic, Source, Stage};
use nir_passes::Pass;
use sim_runtime::DEFAULT_STEP_BUDGET;

use crate::{FloatCheck, Instrument, Observer, Pipeline, Rules};

/// What runs a compiled shader. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Host code made from the machine code; [`Engine::Portable`] on a host without AVX2.
    #[default]
    Jit,
    /// An interpreter of the machine code.
    Portable,
    /// The interpreter of the IR, on what the last pass left.
    Reference,
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "jit" => Ok(Self::Jit),
            "portable" => Ok(Self::Portable),
            "reference" => Ok(Self::Reference),
            _ => Err(format!(
                "no engine is called `{name}`; there are jit, portable and reference"
            )),
        }
    }
}

/// How to compile and run.
///
/// ```
/// use driver::{Options, Profile};
///
/// let mut options = Options::default();
/// options.profile = Profile::builtin("mobile").expect("it is built in");
/// options.set_ffma("16")?;
/// options.skip_pass("opt_licm")?;
/// assert!(!options.profile.target.float32.ffma);
/// # Ok::<(), driver::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The GPU.
    pub profile: Profile,
    /// What runs the code.
    pub engine: Engine,
    /// Validate the IR after every pass, and check the register allocation. Debug builds always do.
    pub validate: bool,
    /// Log a diff, at level `info`, for each pass that changes something.
    pub print_passes: bool,
    /// If there are any, only these passes are printed; see [`Options::print_only`].
    pub printed_passes: Vec<&'static Pass>,
    /// If there are any, only the passes on these stages are printed.
    pub printed_stages: Vec<Stage>,
    /// The passes, in order.
    pub pipeline: Pipeline,
    /// Rewrite rules that are tried before the built-in ones.
    pub rules: Vec<Rules>,
    /// Optional passes that are not to run; see [`Options::skip_pass`].
    pub skip: Vec<&'static Pass>,
    /// The threads that one draw or dispatch may use. 0 means one for each core.
    pub jobs: usize,
    /// The steps after which a shader is stopped. An iteration of a loop takes one for every 128
    /// cycles of its body.
    pub step_budget: u64,
    /// Keep the IR after each pass, as [`CompiledStage::history`](crate::CompiledStage::history).
    pub keep_history: bool,
    /// Give every fragment shader the input `gl_FragCoord`, so that an observer can tell pixels apart.
    #[doc(hidden)]
    pub locate_pixels: bool,
    /// Have the front ends note what the source leaves undefined.
    #[doc(hidden)]
    pub annotate: bool,
    /// Keep every local variable of GLSL in the IR before the first pass, so that it can be traced.
    #[doc(hidden)]
    pub store_locals: bool,
    /// Sees all that is about to run, with its history. Draws then use one thread.
    #[doc(hidden)]
    pub observer: Option<Arc<dyn Observer>>,
    /// Edits each shader before the first pass, and runs it. Draws then use one thread.
    #[doc(hidden)]
    pub instrument: Option<Arc<dyn Instrument>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            profile: Profile::default(),
            engine: Engine::default(),
            validate: false,
            print_passes: false,
            printed_passes: Vec::new(),
            printed_stages: Vec::new(),
            pipeline: Pipeline::default(),
            rules: Vec::new(),
            skip: Vec::new(),
            jobs: 0,
            step_budget: DEFAULT_STEP_BUDGET,
            keep_history: false,
            locate_pixels: false,
            annotate: false,
            store_locals: false,
            observer: None,
            instrument: None,
        }
    }
}

impl Options {
    /// What [`Options::jobs`] comes to on this host.
    pub fn threads(&self) -> usize {
        NonZeroUsize::new(self.jobs)
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get)
    }

    fn find_pass(&self, name: &str) -> Option<&'static Pass> {
        self.pipeline.pass(name).or_else(|| Pass::named(name))
    }

    /// Turns [`Options::print_passes`] on, and adds the pass or the stage with this name to those
    /// that it is limited to.
    pub fn print_only(&mut self, name: &str) -> Result<(), Diagnostic> {
        let stage = Stage::ALL.iter().find(|stage| stage.to_string() == name);
        match (stage, self.find_pass(name)) {
            (Some(&stage), _) => self.printed_stages.push(stage),
            (_, Some(pass)) => self.printed_passes.push(pass),
            _ => {
                return Err(Diagnostic::error(format!(
                    "`{name}` is neither a stage nor a pass; `nirsim passes` lists the passes"
                )));
            }
        }
        self.print_passes = true;
        Ok(())
    }

    pub(crate) fn prints(&self, pass: &'static Pass, stage: Stage) -> bool {
        self.print_passes
            && (self.printed_passes.is_empty() || self.printed_passes.contains(&pass))
            && (self.printed_stages.is_empty() || self.printed_stages.contains(&stage))
    }

    /// Leaves out the optional pass with this name. The name `all` stands for every one.
    pub fn skip_pass(&mut self, name: &str) -> Result<(), Diagnostic> {
        match self.find_pass(name) {
            Some(pass) if pass.is_optional => self.skip.push(pass),
            Some(_) => {
                return Err(Diagnostic::error(format!(
                    "`{name}` cannot be skipped, as the GPU needs what it does"
                )));
            }
            None if name == "all" => {
                let all = (nir_passes::PASSES.iter().copied()).chain(self.pipeline.passes());
                self.skip.extend(all.filter(|pass| pass.is_optional));
            }
            None => {
                return Err(Diagnostic::error(format!(
                    "no pass is called `{name}`; `nirsim passes` lists them"
                )));
            }
        }
        Ok(())
    }

    /// The options that `NIRSIM_GPU`, `NIRSIM_DEBUG`, `NIRSIM_PRINT_ONLY`, `NIRSIM_SKIP`, `NIRSIM_RULES`, `NIRSIM_JOBS`,
    /// `NIRSIM_ENGINE`, `NIRSIM_FFMA` and `NIRSIM_STEP_BUDGET` ask for. `read` fetches the
    /// profile that `NIRSIM_GPU` names if that is not a built-in one, and the files of rules.
    pub fn from_env(
        mut read: impl FnMut(&str) -> std::io::Result<Vec<u8>>,
    ) -> Result<Self, Diagnostic> {
        let mut options = Self::default();
        if let Some(gpu) = variable::<String>("NIRSIM_GPU")? {
            options.profile = Self::find_profile(&gpu, &mut read)?;
        }
        if let Some(sizes) = variable::<String>("NIRSIM_FFMA")? {
            options.set_ffma(&sizes)?;
        }
        for mode in list("NIRSIM_DEBUG")? {
            match mode.as_str() {
                "validate" => options.validate = true,
                "check-floats" => options.observer = Some(Arc::new(FloatCheck::default())),
                "print" => options.print_passes = true,
                _ => {
                    return Err(Diagnostic::error(format!(
                        "NIRSIM_DEBUG has no mode `{mode}`; there are validate, check-floats and print"
                    )));
                }
            }
        }
        for name in list("NIRSIM_PRINT_ONLY")? {
            options.print_only(&name)?;
        }
        for name in list("NIRSIM_SKIP")? {
            options.skip_pass(&name)?;
        }
        for path in env::split_paths(&variable::<String>("NIRSIM_RULES")?.unwrap_or_default()) {
            let name = path.to_string_lossy();
            if !name.is_empty() {
                let bytes = read(&name)
                    .map_err(|error| Diagnostic::error(format!("cannot read {name}: {error}")))?;
                let rules = Rules::new(&Source::new(name, String::from_utf8_lossy(&bytes)), None);
                options.rules.push(rules.map_err(|error| match error {
                    crate::Error::Rejected(mut errors) => errors.swap_remove(0),
                    other => Diagnostic::error(other.to_string()),
                })?);
            }
        }
        options.engine = variable("NIRSIM_ENGINE")?.unwrap_or(options.engine);
        options.jobs = variable("NIRSIM_JOBS")?.map_or(0, NonZeroUsize::get);
        options.step_budget = variable("NIRSIM_STEP_BUDGET")?.unwrap_or(options.step_budget);
        Ok(options)
    }

    /// The built-in profile with this name, or else the JSON that `read` fetches by it.
    pub fn find_profile(
        name: &str,
        read: impl FnOnce(&str) -> std::io::Result<Vec<u8>>,
    ) -> Result<Profile, Diagnostic> {
        if let Some(profile) = Profile::builtin(name) {
            return Ok(profile);
        }
        let bytes = read(name).map_err(|error| {
            let known: Vec<String> = Profile::builtins()
                .into_iter()
                .map(|profile| profile.name)
                .collect();
            Diagnostic::error(format!(
                "`{name}` is no built-in GPU ({}), and cannot be read as a profile: {error}",
                known.join(", ")
            ))
        })?;
        Profile::parse(&Source::new(name, String::from_utf8_lossy(&bytes)))
    }

    /// Gives the GPU ffma at just the sizes in a list such as `16,64`, or at `none`.
    pub fn set_ffma(&mut self, sizes: &str) -> Result<(), Diagnostic> {
        let size = |word: &str| {
            word.trim()
                .parse()
                .ok()
                .filter(|bits| [16, 32, 64].contains(bits))
                .ok_or_else(|| {
                    Diagnostic::error(format!(
                        "`{word}` is no ffma size; give some of 16, 32 and 64, or `none`"
                    ))
                })
        };
        let sizes: Vec<u8> = match sizes {
            "none" => Vec::new(),
            _ => sizes.split(',').map(size).collect::<Result<_, _>>()?,
        };
        let target = self.profile.target.with_ffma(&sizes);
        if target != self.profile.target {
            // It is no longer the device that was described.
            (self.profile.target, self.profile.evidence) = (target, Default::default());
        }
        Ok(())
    }
}

/// An empty variable counts as one that is not set.
fn variable<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>, Diagnostic> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let value = value.to_string_lossy();
    value
        .parse()
        .map(Some)
        .map_err(|error| Diagnostic::error(format!("{name}={value}: {error}")))
}

fn list(name: &str) -> Result<Vec<String>, Diagnostic> {
    let text = variable::<String>(name)?.unwrap_or_default();
    let words = text
        .split(',')
        .map(str::trim)
        .filter(|word| !word.is_empty());
    Ok(words.map(str::to_owned).collect())
}
