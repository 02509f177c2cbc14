//! The order of the passes.

use nir_core::methods::Constants;
use nir_core::{Diagnostic, Target};
use nir_passes::*;

use crate::Error;
use crate::runner::Runner;

/// What runs on values until nothing changes any more.
static SIMPLIFY: &[&Pass] = &[
    &OPT_COPY_PROP,
    &OPT_REMOVE_PHIS,
    &OPT_CONSTANT_FOLDING,
    &OPT_DEAD_CF,
    &OPT_CSE,
    // The rules count uses, so dead ones must be gone.
    &OPT_DCE,
    &OPT_ALGEBRAIC,
    &OPT_UNDEF,
    &OPT_IF,
    &OPT_PEEPHOLE_SELECT,
    &OPT_SHUFFLE_SELECT,
    &OPT_PHI_PRECISION,
    &OPT_LOOP_UNROLL,
    &OPT_LIBRARY_FOLDING,
];

/// What joins in while there are variables, as unrolling and folding make constants of indices.
static SIMPLIFY_VARIABLES: &[&Pass] = &[
    &OPT_DEREF,
    &VARS_TO_SSA,
    &SPLIT_VARS,
    &OPT_COPY_PROP_VARS,
    &OPT_CONSTANT_TABLES,
    &OPT_RAY_QUERIES,
];

/// The phase in which ANGLE folds constants. It unrolls no loop, so it finds no constants in one.
const TRANSLATOR_PHASE: &str = "fold_in_translator";

fn standard_phases() -> Vec<Phase> {
    vec![
        Phase::once(
            "lower",
            &[
                &LOWER_RETURNS,
                &INLINE_FUNCTIONS,
                // It follows variables, so it must see them before they become values.
                &PROPAGATE_PRECISE,
                &LOWER_IO_TO_TEMPORARIES,
                &REGISTERS_TO_SSA,
                &VARS_TO_SSA,
                &LOWER_IO,
                &REMOVE_DEAD_VARYINGS,
                &OPT_REVERSE_DOTS,
                &OPT_DCE,
                &OPT_MATRIX_CHAINS,
                &SCALARIZE,
                &LOWER_FDIV,
                &LOWER_FREXP,
            ],
        ),
        Phase::repeated(
            TRANSLATOR_PHASE,
            &[&OPT_COPY_PROP, &OPT_CONSTANT_FOLDING, &OPT_LIBRARY_FOLDING],
        ),
        Phase::repeated(
            "simplify_variables",
            &[SIMPLIFY, SIMPLIFY_VARIABLES].concat(),
        ),
        Phase::once(
            "lower_variables",
            &[
                &LOWER_INDIRECT_DEREFS,
                &VARS_TO_SSA,
                &OPT_RAY_QUERY_RANGES,
                &LOWER_SCRATCH,
                &SCALARIZE,
                &OPT_IDIV_CONST,
                &OPT_FIND_FLRP,
            ],
        ),
        Phase::repeated("simplify", SIMPLIFY),
        // Only after CSE can `lower_flrp` see which flrps share operands.
        Phase::once("lower_arithmetic", &[&LOWER_FLRP, &SPLIT_FFMA]),
        Phase::once("combine_atomics", &[&OPT_UNIFORM_ATOMICS]),
        Phase::repeated("simplify_lowered", SIMPLIFY),
        Phase::once(
            "fuse",
            &[&OPT_REGROUP_SUMS, &OPT_FUSE_FFMA, &OPT_ALGEBRAIC_LATE],
        ),
        Phase::once(
            "clean_up",
            &[
                &OPT_COPY_PROP,
                &OPT_CONSTANT_FOLDING,
                &OPT_HOIST_COMMON,
                &OPT_GCM,
                &OPT_CSE,
                &OPT_DCE,
            ],
        ),
        // No CSE may follow the last, as it would merge the copies again.
        Phase::once(
            "place",
            &[&OPT_LICM, &OPT_SINK, &OPT_REMATERIALIZE_COMPARES],
        ),
    ]
}

/// Passes that run in order, once or until none of them changes anything.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Phase {
    /// What it is called in [`Pipeline::phase_mut`].
    pub name: &'static str,
    /// Whether the passes repeat until none changes anything.
    pub repeats: bool,
    /// In order.
    pub passes: Vec<&'static Pass>,
}

impl Phase {
    /// A phase that runs each pass once.
    pub fn once(name: &'static str, passes: &[&'static Pass]) -> Self {
        Self {
            name,
            repeats: false,
            passes: passes.to_vec(),
        }
    }

    /// A phase that repeats its passes until none changes anything.
    pub fn repeated(name: &'static str, passes: &[&'static Pass]) -> Self {
        Self {
            repeats: true,
            ..Self::once(name, passes)
        }
    }

    /// Those of its passes that a GPU's compiler runs.
    fn passes_for(&self, target: &Target) -> Vec<&'static Pass> {
        let constants = target.optimizer.constants;
        let is_run = |pass: &&Pass| match self.name {
            TRANSLATOR_PHASE => constants == Constants::Angle,
            _ if **pass == OPT_LIBRARY_FOLDING => {
                matches!(constants, Constants::Mesa22 | Constants::Mesa26)
            }
            _ => true,
        };
        self.passes.iter().copied().filter(is_run).collect()
    }
}

/// The passes that take a linked shader to what the back end accepts. The default is nirsim's own.
///
/// A changed pipeline goes into [`Options::pipeline`](crate::Options::pipeline). Its passes are then
/// validated, timed, printed and [checked](crate::FloatCheck) like the built-in ones.
///
/// ```
/// use driver::{Compiler, Options, Pass, Source, Stage};
///
/// static NOTHING: Pass = Pass::new("nothing", "Leaves the shader alone", |_, _| Ok(()));
///
/// let mut options = Options::default();
/// options.pipeline.insert_before("opt_fuse_ffma", &NOTHING)?;
/// options.pipeline.remove("opt_licm")?;
/// let compiler = Compiler::new(options);
/// let source = Source::new("red.frag", "void main() { gl_FragColor = vec4(1, 0, 0, 1); }");
/// let shader = compiler.compile(Stage::Fragment, &source, &Default::default())?;
/// let program = compiler.link(&[&shader], &Default::default())?;
/// let has_run = |name| program.stages()[0].times().iter().any(|time| time.0 == name);
/// assert!(has_run("nothing") && !has_run("opt_licm"));
/// # Ok::<(), driver::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pipeline {
    /// In order. Phases may be added, removed and reordered.
    pub phases: Vec<Phase>,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new(standard_phases())
    }
}

impl Pipeline {
    /// A pipeline of these phases. Without the passes that `nirsim passes` lists as needed, the back
    /// end refuses most shaders.
    pub fn new(phases: Vec<Phase>) -> Self {
        Self { phases }
    }

    /// The phase with this name.
    pub fn phase_mut(&mut self, name: &str) -> Result<&mut Phase, Diagnostic> {
        let names: Vec<&str> = self.phases.iter().map(|phase| phase.name).collect();
        let found = self.phases.iter_mut().find(|phase| phase.name == name);
        found.ok_or_else(|| {
            let names = names.join(", ");
            Diagnostic::error(format!("no phase is called `{name}`; there are {names}"))
        })
    }

    /// The pass with this name, be it built in or added.
    pub fn pass(&self, name: &str) -> Option<&'static Pass> {
        self.passes().find(|pass| pass.name == name)
    }

    /// Every pass in order, once for each place where it stands.
    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> {
        self.phases.iter().flat_map(|phase| &phase.passes).copied()
    }

    /// Runs `pass` before every run of the pass with this name.
    pub fn insert_before(&mut self, name: &str, pass: &'static Pass) -> Result<(), Diagnostic> {
        self.substitute(name, |old| vec![pass, old])
    }

    /// Runs `pass` after every run of the pass with this name.
    pub fn insert_after(&mut self, name: &str, pass: &'static Pass) -> Result<(), Diagnostic> {
        self.substitute(name, |old| vec![old, pass])
    }

    /// Runs `pass` wherever the pass with this name ran.
    pub fn replace(&mut self, name: &str, pass: &'static Pass) -> Result<(), Diagnostic> {
        self.substitute(name, |_| vec![pass])
    }

    /// Takes the pass with this name out of every phase.
    pub fn remove(&mut self, name: &str) -> Result<(), Diagnostic> {
        self.substitute(name, |_| Vec::new())
    }

    fn substitute(
        &mut self,
        name: &str,
        passes: impl Fn(&'static Pass) -> Vec<&'static Pass>,
    ) -> Result<(), Diagnostic> {
        if self.pass(name).is_none() {
            let message = format!("the pipeline has no pass called `{name}`");
            return Err(Diagnostic::error(message));
        }
        let substitute = |&old: &&'static Pass| match old.name == name {
            true => passes(old),
            false => vec![old],
        };
        for phase in &mut self.phases {
            phase.passes = phase.passes.iter().flat_map(substitute).collect();
        }
        Ok(())
    }

    pub(crate) fn run(&self, runner: &mut Runner) -> Result<(), Error> {
        self.phases.iter().try_for_each(|phase| {
            let passes = phase.passes_for(runner.target());
            match phase.repeats {
                true => runner.repeat(&passes),
                false => runner.once(&passes),
            }
        })
    }
}
