//! Parses and runs AmberScript, the format in which Vulkan's shader tests are exchanged.
//!
//! It drives the simulated device as a Vulkan driver would, and involves no GL.
//!
//! ```
//! use driver::{Compiler, Source};
//! use sim_capture::{Status, Workload};
//!
//! let text = "#!amber
//! SHADER compute square GLSL
//! #version 450
//! layout(set = 2, binding = 0) buffer Numbers { int number; };
//! void main() { number *= number; }
//! END
//! BUFFER numbers DATA_TYPE int32 DATA 7 END
//! PIPELINE compute squaring
//!   ATTACH square
//!   BIND BUFFER numbers AS storage DESCRIPTOR_SET 2 BINDING 0
//! END
//! RUN squaring 1 1 1
//! EXPECT numbers IDX 0 EQ 49";
//! let script = amber::Script::parse(&Source::new("square.amber", text), &|path| std::fs::read(path))?;
//! let report = script.run(&Compiler::new(Default::default()), &Default::default());
//! assert_eq!(report.outcome.status, Status::Pass);
//! # Ok::<(), driver::Diagnostic>(())
//! ```

mod element;
mod features;
mod format;
mod model;
mod parse;
mod run;

use driver::{Compiler, Diagnostic, Source, Stage};
use sim_capture::{Outcome, Report, RunOptions, Status, Workload};

/// Reads a file that a script names.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> std::io::Result<Vec<u8>>;

/// A parsed file.
pub struct Script {
    source: Source,
    model: model::Model,
    /// Why it cannot run here. Parsing has then stopped at that point.
    unsupported: Option<Diagnostic>,
}

impl Script {
    /// Reads a script. One that needs what is not implemented is read up to there, and is skipped.
    pub fn parse(source: &Source, read_file: ReadFile) -> Result<Self, Diagnostic> {
        let (model, stop) = parse::parse(source, read_file);
        let unsupported = match stop {
            Err(parse::Stop::Invalid(error)) => return Err(error),
            Err(parse::Stop::Unsupported(reason)) => Some(reason),
            Ok(()) => None,
        };
        Ok(Self {
            source: source.clone(),
            model,
            unsupported,
        })
    }

    /// The file.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Whether all shaders of a stage are GLSL in the file, so that positions in their IR are its lines.
    pub fn holds_glsl_of(&self, stage: Stage) -> bool {
        let mut own = self
            .model
            .shaders
            .iter()
            .filter(|shader| shader.stage.is_none_or(|own| own == stage));
        own.all(|shader| {
            shader
                .glsl
                .as_ref()
                .is_some_and(|glsl| glsl.name == self.source.name)
        })
    }

    /// The program of each pipeline, compiled and linked.
    pub fn programs(&self, compiler: &Compiler) -> Result<Vec<driver::Program>, Outcome> {
        self.check_support()?;
        let link = |pipeline| Ok(run::link(&self.model, pipeline, compiler)?.0);
        self.model.pipelines.iter().map(link).collect()
    }

    fn check_support(&self) -> Result<(), Outcome> {
        let skip = |reason: &Diagnostic| Outcome::new(Status::Skip, &reason.message);
        self.unsupported.as_ref().map(skip).map_or(Ok(()), Err)
    }
}

impl Workload for Script {
    fn run(&self, compiler: &Compiler, options: &RunOptions) -> Report {
        let mut report = Report::default();
        if let Err(outcome) = self
            .check_support()
            .and_then(|()| run::run(self, compiler, options, &mut report))
        {
            report.outcome = outcome;
        }
        report
    }

    fn has_stage(&self, stage: Stage) -> bool {
        let attached = self
            .model
            .pipelines
            .iter()
            .flat_map(|pipeline| &pipeline.shaders);
        attached.into_iter().any(|own| own.stage == stage)
    }

    fn omissions(&self) -> Vec<String> {
        Vec::new()
    }
}
