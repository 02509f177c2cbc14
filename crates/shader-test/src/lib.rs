//! Parses and runs `.shader_test` files, the format of piglit's `shader_runner`.
//!
//! ```
//! use driver::{Compiler, Source};
//! use shader_test::{RunOptions, Status, Test};
//!
//! let text = "[require]\nGLSL >= 1.10\n[vertex shader passthrough]\n[fragment shader]
//! void main() { gl_FragColor = vec4(0, 1, 0, 1); }
//! [test]\ndraw rect -1 -1 2 2\nprobe all rgba 0 1 0 1";
//! let test = Test::parse(&Source::new("green.shader_test", text))?;
//! let report = test.run(&Compiler::new(Default::default()), &RunOptions::default());
//! assert_eq!(report.outcome.status, Status::Pass);
//! # Ok::<(), driver::Diagnostic>(())
//! ```

mod budget;
mod commands;
pub mod export;
mod feedback;
mod line;
mod output;
mod packed;
mod program;
mod repeat;
mod require;
mod run;
mod sections;
mod shader;
mod vertex_data;

use driver::{Compiler, Source, Stage};

pub use commands::noise;
pub use packed::pack;
pub use shader::ShaderSource;
pub use sim_capture::{
    Layout, Outcome, Output, Picture, Report, Role, RunOptions, Status, Workload,
};

/// A parsed file.
pub struct Test {
    source: Source,
    /// The script is not the user's, so no message points into it.
    is_generated: bool,
    requirements: require::Requirements,
    shaders: Vec<ShaderSource>,
    /// Why it cannot run here, if it has a section that is not implemented.
    unsupported: Option<String>,
    vertex_data: Option<vertex_data::VertexData>,
    /// An error here counts only if the test is not skipped, as a feature that is absent may have
    /// commands of its own.
    commands: Result<Vec<commands::Command>, driver::Diagnostic>,
}

impl Test {
    /// A test whose shaders come from files of their own, and whose other sections are generated.
    pub fn around(shaders: Vec<ShaderSource>, script: &str) -> Result<Self, driver::Diagnostic> {
        let unplaced = |error: driver::Diagnostic| driver::Diagnostic::error(error.message);
        let mut test = Self::parse(&Source::new("the generated test", script)).map_err(unplaced)?;
        test.commands = test.commands.map_err(unplaced);
        test.shaders.splice(..0, shaders);
        test.is_generated = true;
        Ok(test)
    }

    /// The shaders that it links, in the order of the file.
    pub fn shaders(&self) -> &[ShaderSource] {
        &self.shaders
    }
}

impl Workload for Test {
    fn run(&self, compiler: &Compiler, options: &RunOptions) -> Report {
        Test::run(self, compiler, options)
    }

    fn has_stage(&self, stage: Stage) -> bool {
        self.shaders.iter().any(|own| own.stage == stage)
    }

    fn declarations(&self) -> Vec<driver::outline::Declared> {
        let glsl = self.shaders.iter().filter(|own| !own.is_spirv());
        glsl.flat_map(|own| driver::declarations(own.stage, &own.source, &own.options))
            .collect()
    }

    fn omissions(&self) -> Vec<String> {
        let lost = self.requirements.omissions.iter();
        lost.map(|lost| format!("the saved program is incomplete: {lost}"))
            .collect()
    }
}
