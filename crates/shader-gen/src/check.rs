//! Runs a program in every way, and compares the results.

use std::panic::{AssertUnwindSafe, catch_unwind};

use driver::{Compiler, GlslOptions, LinkOptions};
use nir_core::{Diagnostic, Shader, Source, Stage};
use nir_interp::Interpreter;
use sim_runtime::Executable;

use crate::setting::{Outcome, SUBGROUP_SIZES, Setting};
use crate::{Case, Language};

/// What went wrong with a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The step, pass or engine that is to blame.
    pub culprit: String,
    /// What it did.
    pub detail: String,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.culprit, self.detail)
    }
}

fn blame<E: ToString>(culprit: &str) -> impl Fn(E) -> Finding {
    move |detail| Finding {
        culprit: culprit.to_owned(),
        detail: detail.to_string(),
    }
}

fn blame_compiler(error: driver::Error) -> Finding {
    match &error {
        driver::Error::Invalid { pass, .. } => blame(pass)(error),
        _ => blame("the compiler")(error),
    }
}

impl Case {
    /// Compares the program as it is written with what the compiler makes of it.
    pub fn check(&self) -> Result<(), Finding> {
        let checked = catch_unwind(AssertUnwindSafe(|| {
            let original = self.to_ir()?;
            (SUBGROUP_SIZES.into_iter())
                .try_for_each(|size| self.check_translation(original.clone(), size))
        }));
        checked.unwrap_or_else(|panic| {
            let message = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            Err(blame("a panic")(message.unwrap_or("")))
        })
    }

    /// Compares the GLSL program with a SPIR-V module that another compiler has made of it.
    pub fn compare_with_spirv(&self, module: &[u8]) -> Result<(), Finding> {
        let original = self.to_ir()?;
        let mut shader =
            nir_spirv::translate(Stage::Vertex, module, "main", &[]).map_err(blame("SPIR-V"))?;
        nir_validate::validate(&shader).map_err(blame("SPIR-V"))?;
        for variable in shader.variables.values_mut() {
            let twin = original
                .variables
                .values()
                .find(|twin| (&twin.name, twin.mode) == (&variable.name, variable.mode));
            variable.qualifiers.placement = twin.and_then(|twin| twin.qualifiers.placement);
        }
        Trial::new(
            Setting::new(self.seed, SUBGROUP_SIZES[self.seed as usize % 3]),
            &original,
        )?
        .interpret(&shader)
        .map_err(blame("SPIR-V"))
    }

    fn to_ir(&self) -> Result<Shader, Finding> {
        let source = Source::new(self.file_name(), &self.text);
        let shader = match self.language {
            Language::Ir => Shader::parse(&source).map_err(blame("the source"))?,
            Language::Glsl => {
                let unit = nir_glsl::compile(Stage::Vertex, &source, &GlslOptions::default())
                    .map_err(rejected)?;
                link(nir_glsl::link_stage(&[&unit]).map_err(rejected)?)?
            }
        };
        nir_validate::validate(&shader).map_err(blame("the front end"))?;
        Ok(shader)
    }

    fn check_translation(&self, original: Shader, subgroup_size: u8) -> Result<(), Finding> {
        let trial = Trial::new(Setting::new(self.seed, subgroup_size), &original)?;
        let (options, shuffled) = (&trial.setting.options, &trial.setting.shuffled);
        let compiler = Compiler::new(options.clone());
        let prepared = compiler
            .run_passes(original.clone(), shuffled, false)
            .map_err(blame_compiler)?;
        let stage = compiler
            .compile_linked(prepared.last().clone())
            .map_err(blame_compiler)?;
        for (name, engine) in [
            ("the portable engine", stage.code().portable()),
            ("the JIT", stage.code().jit()),
        ] {
            if let Err(difference) = trial.compare(&*engine) {
                trial.find_pass(original)?;
                return Err(blame(name)(difference));
            }
        }
        Ok(())
    }
}

fn rejected(diagnostics: Vec<Diagnostic>) -> Finding {
    blame("the source")(&diagnostics[0])
}

fn link(shader: Shader) -> Result<Shader, Finding> {
    let mut shaders = [shader];
    nir_link::link(&mut shaders, &LinkOptions::default()).map_err(blame("the source"))?;
    let [shader] = shaders;
    Ok(shader)
}

/// A setting, and what the program must give in it.
struct Trial {
    setting: Setting,
    expected: Outcome,
}

impl Trial {
    fn new(setting: Setting, original: &Shader) -> Result<Self, Finding> {
        let reference = Interpreter::new(original.clone(), setting.options.profile.target);
        Ok(Self {
            expected: setting
                .run(&reference)
                .map_err(blame("the reference run"))?,
            setting,
        })
    }

    fn compare(&self, executable: &dyn Executable) -> Result<(), String> {
        let found = self
            .setting
            .run(executable)
            .map_err(|fault| fault.to_string())?;
        let profile = &self.setting.options.profile;
        let (gpu, size) = (&profile.name, profile.target.subgroup_size);
        match found
            .iter()
            .zip(&self.expected)
            .find(|(found, expected)| found != expected)
        {
            Some((((place, word, lane), found), (_, expected))) => Err(format!(
                "{place} word {word} of lane {lane} is {found:#x}, not {expected:#x}, on {gpu} with subgroups of {size}"
            )),
            None => Ok(()),
        }
    }

    fn interpret(&self, shader: &Shader) -> Result<(), String> {
        self.compare(&Interpreter::new(
            shader.clone(),
            self.setting.options.profile.target,
        ))
    }

    /// Blames the first pass after which the IR gives another result, if there is one.
    fn find_pass(&self, mut shader: Shader) -> Result<(), Finding> {
        let mut options = self.setting.options.clone();
        options.keep_history = true;
        let compiler = Compiler::new(options);
        for &pass in &self.setting.shuffled {
            shader = compiler
                .run_passes(shader, &[pass], false)
                .map_err(blame_compiler)?
                .last()
                .clone();
            self.interpret(&shader).map_err(blame(pass.name))?;
        }
        let stage = compiler.compile_linked(shader).map_err(blame_compiler)?;
        let mut steps = stage
            .history()
            .into_iter()
            .flat_map(|history| &history.steps);
        steps.try_for_each(|step| self.interpret(&step.shader).map_err(blame(step.pass.name)))
    }
}
