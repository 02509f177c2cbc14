//! Makes a test around one bare shader, or around those of one program.

use std::sync::Arc;

use anyhow::anyhow;
use driver::{Api, Compiler, LinkOptions, Options, Program, ShaderObject, Source, Stage, Verifier};
use shader_test::{Outcome, ShaderSource, Status, Test};

use super::feed::{self, Version};
use super::script::Script;
use super::textures::Picture;
use super::{Pictures, Subject, SubjectFlags, Trial, Unset, range};
use crate::files::Input;
use crate::record::Attempt;
use crate::shader_file::{self, Library};

/// The share of `verify`'s search that looks for settings of switches.
const SEARCH_EFFORT: f64 = 0.05;

/// All that the test is made from. It reads no file again.
#[derive(Clone)]
pub(super) struct Bare {
    /// In the order of the stages.
    pub shaders: Vec<ShaderSource>,
    library: Arc<Library>,
    pub flags: SubjectFlags,
    pub pictures: Pictures,
    /// `None` if unset inputs are zero.
    pub seed: Option<u64>,
    /// A setting for a name that the shaders lack is an error.
    pub is_strict: bool,
    /// Other settings of invented switches, each of which gets a trial. A rebuild keeps them.
    switches: Option<Vec<Vec<driver::Input>>>,
}

fn uses_addresses(program: &Program) -> bool {
    let mut variables = program
        .stages()
        .iter()
        .flat_map(|stage| stage.ir().variables.values());
    variables.any(|own| own.qualifiers.view && own.mode == nir_core::Mode::StorageBlock)
}

impl Bare {
    pub fn read(flags: &SubjectFlags, input: &Input, unset: Unset) -> Attempt<Self> {
        let library = flags.source.library();
        let shaders = input
            .paths()
            .map(|path| flags.source.read(input, path, &library));
        let shaders = shaders.collect::<Attempt<Vec<_>>>()?;
        if shaders[0].stage.sees_primitives() {
            let message = format!(
                "a {} shader does not run alone; give its vertex shader too",
                shaders[0].stage.title()
            );
            let status = if input.is_one_of_many {
                Status::Skip
            } else {
                Status::Error
            };
            return Err(Outcome::new(status, message).into());
        }
        let last = &shaders[shaders.len() - 1];
        let invents = unset != Unset::Zero || shader_file::is_shadertoy(&last.source);
        let pictures = flags
            .texture
            .iter()
            .map(Picture::read)
            .collect::<anyhow::Result<_>>()?;
        Ok(Self {
            shaders,
            library,
            flags: flags.clone(),
            pictures: Arc::new(pictures),
            seed: flags.seed.or(invents.then_some(0)),
            is_strict: !input.is_one_of_many,
            switches: (unset != Unset::Searched).then(Vec::new),
        })
    }

    /// A copy in which the file of the same name is this one.
    pub fn with(&self, changed: &Source) -> Self {
        let mut copy = self.clone();
        copy.library = Arc::new(self.library.with(changed));
        for shader in &mut copy.shaders {
            shader.options.includer = Some(copy.library.clone());
            if shader.source.name == changed.name {
                shader.source = changed.clone();
            }
        }
        copy
    }

    pub fn build(mut self) -> Attempt<Subject> {
        let mut options = Options::default();
        options.skip_pass("all")?;
        let compiler = Compiler::new(options);
        let objects = self.compile(&compiler)?;
        let mut linking = LinkOptions::default();
        (linking.separable, linking.distinct_bindings) = (objects.len() == 1, true);
        let program = compiler.link(&objects.iter().collect::<Vec<_>>(), &linking)?;
        let switches = self.switches.take().unwrap_or_else(|| self.search());
        let script = Script::new(&self, &program, self.feed(&compiler, &program)?)?;
        let mut trials = Vec::new();
        let mut points = range::trials(&script.settings, self.seed.unwrap_or(0))?;
        if points.len() == 1 {
            points.extend(script.switch_trials(&switches));
        }
        for (label, settings) in points {
            let script = script.text(&settings)?;
            let test = Test::around(self.shaders.clone(), &script)?;
            trials.push(Trial {
                label,
                workload: std::sync::Arc::new(test),
                script,
            });
        }
        let glsl = self
            .shaders
            .iter()
            .rev()
            .filter(|shader| !shader.is_spirv());
        let mut subject = Subject {
            trials,
            invented: script.invented,
            files: glsl
                .map(|shader| shader.source.clone())
                .chain(self.library.sources())
                .collect(),
            stage_files: Vec::new(),
            doubts: Vec::from_iter(uses_addresses(&program).then(|| {
                "every buffer address is null; an Amber script can give real ones".to_owned()
            })),
            bare: None,
        };
        for (shader, stage) in self.shaders.iter().zip(program.stages()).rev() {
            let index = |name| subject.files.iter().position(|file| file.name == name);
            let indices = match shader.debug_files() {
                Some(named) => named
                    .into_iter()
                    .map(|file| subject.add_debug_file(file))
                    .collect(),
                None => stage.info().files.iter().cloned().map(index).collect(),
            };
            subject.stage_files.push((shader.stage, indices));
        }
        if subject.files.is_empty() {
            subject
                .files
                .extend(self.shaders.last().map(|shader| shader.source.clone()));
        }
        self.switches = Some(switches);
        subject.bare = Some(self);
        Ok(subject)
    }

    /// The settings of switches that the search of `verify` needs to reach each shader's branches.
    fn search(&self) -> Vec<Vec<driver::Input>> {
        let mut verifier = Verifier::default();
        (verifier.effort, verifier.seed) = (SEARCH_EFFORT, self.seed.unwrap_or(0));
        let search = |shader: &ShaderSource| {
            let object = shader.compile(verifier.compiler()).ok()?;
            verifier.switch_settings(&object).ok()
        };
        self.shaders
            .iter()
            .rev()
            .filter_map(search)
            .flatten()
            .collect()
    }

    /// Without `#version`, a vertex shader has the version that its fragment shader turns out to have.
    fn compile(&mut self, compiler: &Compiler) -> Attempt<Vec<ShaderObject>> {
        let (last, earlier) = self.shaders.split_last_mut().expect("an input has a file");
        let mut objects = vec![shader_file::compile(last, compiler)?];
        for shader in earlier.iter_mut().rev() {
            shader.options.default_version = last.options.default_version;
            let vulkan = |for_gl| {
                let mut own = shader.clone();
                own.options.api = Api::Vulkan;
                own.compile(compiler)
                    .map(|object| (object, Api::Vulkan))
                    .or(Err(for_gl))
            };
            let object;
            (object, shader.options.api) = (shader
                .compile(compiler)
                .map(|object| (object, shader.options.api)))
            .or_else(vulkan)?;
            objects.insert(0, object);
        }
        Ok(objects)
    }

    /// The vertex shader for a fragment shader that has none.
    fn feed(&self, compiler: &Compiler, program: &Program) -> Attempt<Option<String>> {
        let ([stage], Some(fragment)) = (program.stages(), &program.interface().fragment) else {
            return Ok(None);
        };
        let text = feed::vertex_shader(Version::of(stage.info()), stage.ir(), &fragment.inputs);
        match compiler.compile(Stage::Vertex, &Source::new("", &*text), &Default::default()) {
            Err(driver::Error::Rejected(errors)) => Err(anyhow!(
                "the inputs of {} cannot be invented ({}); give its vertex shader too",
                self.shaders[0].source.name,
                errors[0].message
            )
            .into()),
            _ => Ok(Some(text)),
        }
    }

    /// Puts the shaders into a script, after its `[require]` section.
    pub fn standalone(&self, script: &str) -> Attempt<String> {
        let (require, rest) = script.split_at(script.find("\n[").unwrap_or(0));
        let mut text = require.to_owned();
        for shader in &self.shaders {
            let ShaderSource {
                stage,
                source,
                options,
                ..
            } = shader;
            if shader.is_spirv() {
                return Err(
                    anyhow!("{} is SPIR-V, and only GLSL can be reduced", source.name).into(),
                );
            }
            let is_whole = options.defines.is_empty()
                && !source.text.contains("include")
                && !shader_file::is_shadertoy(source);
            let code = match is_whole {
                true => source.text.trim_start_matches('\u{feff}').to_owned(),
                false => driver::expand_glsl(*stage, source, options)?,
            };
            // At the start of a line, a bracket would open a section.
            text += &format!(
                "\n[{}{} shader]\n{}\n",
                if options.api == Api::Vulkan {
                    "vulkan "
                } else {
                    ""
                },
                stage.title(),
                code.trim_end().replace("\n[", "\n [")
            );
        }
        Ok(text + rest)
    }
}
