//! One compiled stage.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use backend_sim::{MachineCode, Profile, Stats};
use nir_core::{Intrinsic, Op, Shader, ShaderInfo, Space, Stage};
use nir_interp::Interpreter;
use sim_runtime::{Bindings, Executable, Fault, Wave, Workspace};

use crate::runner::Runner;
use crate::{Engine, Error, History, Options};

/// Looks at shaders as they run; see [`Options::observer`].
pub trait Observer: fmt::Debug + Send + Sync {
    /// Is called before `waves` run. A fault ends the draw.
    fn observe(
        &self,
        stage: &CompiledStage,
        waves: &[Wave],
        bindings: &Bindings,
    ) -> Result<(), Fault>;
}

/// What the fixed-function stages ask about the code.
#[derive(Default)]
struct Behaviour {
    reads_input: Vec<bool>,
    takes_derivatives: bool,
    discards: bool,
    writes_memory: bool,
    /// The handles of its texel fetches, where they are constants.
    fetched: Vec<Option<u64>>,
}

impl Behaviour {
    fn of(shader: &Shader) -> Self {
        let (function, mut behaviour) = (shader.entry(), Self::default());
        for inst in function.all_insts() {
            match function[inst].op {
                Op::Intrinsic(Intrinsic::LoadInput(word)) => {
                    let start = usize::from(word);
                    let end = start + usize::from(function[inst].shape.bits.div_ceil(32));
                    let read = &mut behaviour.reads_input;
                    read.resize(read.len().max(end), false);
                    read[start..end].fill(true);
                }
                Op::Intrinsic(Intrinsic::Derivative(_)) => behaviour.takes_derivatives = true,
                // A shuffle may read any lane of its quad.
                Op::Intrinsic(Intrinsic::Subgroup(nir_core::Subgroup::Shuffle)) => {
                    behaviour.takes_derivatives = true
                }
                Op::Intrinsic(Intrinsic::Discard | Intrinsic::DiscardIf) => {
                    behaviour.discards = true
                }
                Op::Intrinsic(
                    Intrinsic::Store(Space::Storage) | Intrinsic::Atomic(Space::Storage, _),
                ) => {
                    behaviour.writes_memory = true;
                }
                Op::Texture(texture) => {
                    behaviour.takes_derivatives |= texture.takes_derivatives();
                    behaviour.writes_memory |= texture.has_effect();
                    if texture.op == nir_core::TextureOp::Fetch {
                        let handle = function.operands(inst).next();
                        let known = handle
                            .and_then(|own| function.constant_components(function.source(own)));
                        behaviour.fetched.push(known.map(|own| own[0]));
                    }
                }
                _ => {}
            }
        }
        behaviour
    }
}

/// A stage's machine code, with what is known about it.
pub struct CompiledStage {
    id: u64,
    shader: Shader,
    history: Option<History>,
    times: Vec<(&'static str, Duration)>,
    fired_rules: Vec<&'static str>,
    behaviour: Behaviour,
    code: MachineCode,
    stats: Stats,
    options: Arc<Options>,
    /// Made at the first run, so that compiling alone does not pay for host code.
    engine: OnceLock<Box<dyn Executable>>,
}

impl CompiledStage {
    pub(crate) fn new(runner: Runner, options: &Arc<Options>) -> Result<Self, Error> {
        let compile = if options.validate {
            backend_sim::compile_validated
        } else {
            backend_sim::compile
        };
        let (mut times, start) = (runner.times(), Instant::now());
        let code = compile(&runner.shader, &options.profile)?;
        times.push(("backend", start.elapsed()));
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Ok(Self {
            id: COUNT.fetch_add(1, Ordering::Relaxed),
            behaviour: Behaviour::of(&runner.shader),
            shader: runner.shader,
            history: runner.history,
            fired_rules: runner.context.fired_rules,
            times,
            stats: code.stats(),
            code,
            options: options.clone(),
            engine: OnceLock::new(),
        })
    }

    /// A number that no other stage in the process has.
    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    /// Which stage it is.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.shader.stage
    }

    /// The GPU that it is for.
    pub fn profile(&self) -> &Profile {
        &self.options.profile
    }

    /// The options that it was compiled with, and runs with.
    #[doc(hidden)]
    #[inline]
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The IR that the last pass left.
    pub fn ir(&self) -> &Shader {
        &self.shader
    }

    /// The facts about the whole shader.
    #[doc(hidden)]
    #[inline]
    pub fn info(&self) -> &ShaderInfo {
        &self.shader.info
    }

    /// The machine code, which displays as assembly.
    pub fn code(&self) -> &MachineCode {
        &self.code
    }

    /// What it costs on the simulated GPU.
    #[inline]
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// The IR after each pass, if the options asked to keep it.
    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    /// The time that each pass took over all its runs, and last the back end's.
    pub fn times(&self) -> &[(&'static str, Duration)] {
        &self.times
    }

    /// The name of each of the user's [`Rules`](crate::Rules), once for each time that it has fired.
    pub fn fired_rules(&self) -> &[&'static str] {
        &self.fired_rules
    }

    /// Like [`Executable::run`], for a thread that holds a [`nir_core::FloatMode`] already.
    #[doc(hidden)]
    #[inline]
    pub fn run_waves(
        &self,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        if let Some(observer) = &self.options.observer {
            observer.observe(self, waves, bindings)?;
        }
        match &self.options.instrument {
            Some(instrument) => instrument.run(self, waves, bindings, workspace),
            None => self.engine().run(waves, bindings, workspace),
        }
    }

    /// Runs it on the chosen engine, out of sight of the observer.
    #[doc(hidden)]
    pub fn engine(&self) -> &dyn Executable {
        &**self.engine.get_or_init(|| match self.options.engine {
            Engine::Jit => self.code.jit(),
            Engine::Portable => self.code.portable(),
            Engine::Reference => Box::new(Interpreter::new(
                self.shader.clone(),
                self.options.profile.target,
            )),
        })
    }

    /// Whether an input word must be filled in. An observer needs them all, as it runs the IR
    /// from before the optimizer too, and an instrument needs the position.
    #[doc(hidden)]
    pub fn reads_input(&self, word: u16) -> bool {
        let is_watched = self.options.observer.is_some() || self.options.instrument.is_some();
        is_watched || self.loads_input(word)
    }

    /// Whether the code reads an input word.
    pub(crate) fn loads_input(&self, word: u16) -> bool {
        self.behaviour.reads_input.get(usize::from(word)) == Some(&true)
    }

    /// Whether it may fetch a texel through a sampler.
    #[doc(hidden)]
    pub fn fetches_through(&self, handle: u64) -> bool {
        self.behaviour
            .fetched
            .iter()
            .any(|own| own.is_none_or(|own| own == handle))
    }

    /// Whether it needs whole quads.
    #[doc(hidden)]
    pub fn takes_derivatives(&self) -> bool {
        self.behaviour.takes_derivatives
    }

    /// Whether it may drop a fragment.
    #[doc(hidden)]
    pub fn discards(&self) -> bool {
        self.behaviour.discards
    }

    /// Whether it may write a storage buffer or an image.
    #[doc(hidden)]
    pub fn writes_memory(&self) -> bool {
        self.behaviour.writes_memory
    }
}

impl Executable for CompiledStage {
    fn run(
        &self,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        let _mode = nir_core::FloatMode::standard();
        self.run_waves(waves, bindings, workspace)
    }
}

impl fmt::Debug for CompiledStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CompiledStage")
            .field("stage", &self.stage())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
