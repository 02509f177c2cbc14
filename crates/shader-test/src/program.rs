//! Compiles and links a test's shaders.

use std::sync::Arc;

use driver::{Compiler, LinkOptions, Program, ShaderObject, Stage};
use gl_stack::{Context, Device};

use crate::{Outcome, Status, Test};

/// The attributes that `draw rect` feeds, in the order of their locations.
pub(crate) const RECT_ATTRIBUTES: [&str; 2] = ["piglit_vertex", "piglit_texcoord"];

impl Test {
    fn link_objects(
        &self,
        compiler: &Compiler,
        objects: &[&ShaderObject],
    ) -> Result<Arc<Program>, driver::Error> {
        let mut options = LinkOptions::default();
        options
            .attribute_locations
            .extend(RECT_ATTRIBUTES.map(str::to_owned).into_iter().zip(0..));
        (options.output_locations).extend(self.requirements.outputs.iter().cloned());
        options.kept_outputs = self.requirements.feedback.clone();
        options.distinct_bindings = self.requirements.distinct_bindings;
        options.separable = self.requirements.is_separable;
        options.is_whole =
            !(self.requirements.separate_shaders || options.separable || self.is_generated);
        compiler.link(objects, &options).map(Arc::new)
    }

    /// A context for it, unless it must be skipped.
    pub(crate) fn context(&self, device: &Device) -> Result<Context, Outcome> {
        let mut context = Context::new(device, self.requirements.api);
        context.accept_all_formats();
        let unmet = || {
            self.requirements
                .unmet(&context)
                .map(|text| format!("requires {text}"))
        };
        match self.unsupported.clone().or_else(unmet) {
            Some(reason) => Err(Outcome::new(Status::Skip, reason)),
            None => Ok(context),
        }
    }

    pub(crate) fn compile(&self, compiler: &Compiler) -> Result<Vec<ShaderObject>, driver::Error> {
        self.shaders
            .iter()
            .map(|shader| shader.compile(compiler))
            .collect()
    }

    /// One program, or with separate shader objects one for each stage, or none without shaders.
    pub(crate) fn link_programs(
        &self,
        compiler: &Compiler,
        objects: &[ShaderObject],
    ) -> Result<Vec<Arc<Program>>, driver::Error> {
        let of_stage = |&stage: &Stage| {
            objects
                .iter()
                .filter(|object| object.stage() == stage)
                .collect()
        };
        let groups: Vec<Vec<_>> = match self.requirements.separate_shaders {
            true => Stage::ALL.iter().map(of_stage).collect(),
            false => vec![objects.iter().collect()],
        };
        groups
            .iter()
            .filter(|group| !group.is_empty())
            .map(|group| self.link_objects(compiler, group))
            .collect()
    }

    /// Links all its shaders into one program, and runs nothing.
    pub fn link(&self, compiler: &Compiler) -> Result<Arc<Program>, Outcome> {
        self.context(&Device::new(compiler.clone()))?;
        Ok(self.link_objects(
            compiler,
            &self.compile(compiler)?.iter().collect::<Vec<_>>(),
        )?)
    }
}
