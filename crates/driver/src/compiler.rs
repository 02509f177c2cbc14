//! From sources to a program.

use std::sync::Arc;

use nir_builtins::Annotations;
use nir_core::{Diagnostic, FloatMode, Mode, Scalar, Shader, Source, Stage, Type, VariableData};
use nir_float_check::Dialect;
use nir_link::LinkOptions;
use nir_passes::{Context, Pass};

use crate::program::unread_outputs;
use crate::runner::{Runner, validate};
use crate::varyings::simplify_varyings;
use crate::{CompiledStage, Error, GlslOptions, History, Options, Program};

/// One source, checked and ready to be linked. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct ShaderObject {
    stage: Stage,
    dialect: Dialect,
    content: Arc<Content>,
}

#[derive(Debug)]
enum Content {
    /// A whole stage.
    Ir(Box<Shader>, Annotations),
    /// One of the units that make a stage.
    Glsl(Box<nir_glsl::Unit>),
}

impl ShaderObject {
    /// An object that is a whole stage, given as IR. The IR is validated, whatever the options.
    pub fn from_ir(shader: Shader) -> Result<Self, Error> {
        Self::from_annotated_ir(shader, Annotations::new(), Dialect::Ir)
    }

    pub(crate) fn from_annotated_ir(
        shader: Shader,
        annotations: Annotations,
        dialect: Dialect,
    ) -> Result<Self, Error> {
        refuse_invalid(&shader)?;
        Ok(Self {
            stage: shader.stage,
            dialect,
            content: Arc::new(Content::Ir(Box::new(shader), annotations)),
        })
    }

    /// The stage that it is a part of.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// What was suspect in the source, though no error.
    pub fn warnings(&self) -> &[Diagnostic] {
        match &*self.content {
            Content::Glsl(unit) => unit.warnings(),
            Content::Ir(..) => &[],
        }
    }
}

/// Compiles shaders for one GPU. Cloning is cheap, and threads may share one.
#[derive(Clone, Debug)]
pub struct Compiler {
    options: Arc<Options>,
}

impl Compiler {
    /// A compiler with these options.
    pub fn new(mut options: Options) -> Self {
        options.validate |= cfg!(debug_assertions);
        if options.observer.is_some() {
            (options.keep_history, options.jobs) = (true, 1);
        }
        if options.instrument.is_some() {
            (options.annotate, options.jobs) = (true, 1);
        }
        options.jobs = options.threads();
        Self {
            options: Arc::new(options),
        }
    }

    /// The options in force. `jobs` is at least 1.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Checks one GLSL source. The GPU's profile decides whether `mediump` is 16-bit.
    ///
    /// ```
    /// use driver::{Compiler, Error, Options, Source, Stage};
    ///
    /// let source = Source::new("typo.frag", "void main() {\n gl_FragColor = tint; }");
    /// let result = Compiler::new(Options::default()).compile(Stage::Fragment, &source, &Default::default());
    /// let Err(Error::Rejected(errors)) = result else { panic!("`tint` is not declared") };
    /// assert_eq!(errors[0].location.as_ref().map(|place| place.line), Some(2));
    /// ```
    pub fn compile(
        &self,
        stage: Stage,
        source: &Source,
        options: &GlslOptions,
    ) -> Result<ShaderObject, Error> {
        let _mode = FloatMode::standard();
        let mut options = options.clone();
        options.mediump_is_16_bit = self.options.profile.target.mediump_is_16_bit;
        options.target = self.options.profile.target;
        options.stores_locals = self.options.store_locals;
        let unit = nir_glsl::compile(stage, source, &options).map_err(Error::Rejected)?;
        Ok(ShaderObject {
            stage,
            dialect: Dialect::Glsl,
            content: Arc::new(Content::Glsl(Box::new(unit))),
        })
    }

    /// Links objects, and compiles each stage that they make up.
    pub fn link(&self, objects: &[&ShaderObject], options: &LinkOptions) -> Result<Program, Error> {
        let _mode = FloatMode::standard();
        let (mut shaders, mut annotations) = (Vec::new(), Vec::new());
        for &stage in Stage::ALL {
            let parts: Vec<&Content> = objects
                .iter()
                .filter(|object| object.stage == stage)
                .map(|object| &*object.content)
                .collect();
            if !parts.is_empty() {
                let (shader, own) = self.join(stage, &parts)?;
                shaders.push(shader);
                annotations.push(own);
            }
        }
        if self.options.locate_pixels {
            shaders
                .iter_mut()
                .filter(|shader| shader.stage == Stage::Fragment)
                .for_each(declare_position);
        }
        let interface =
            nir_link::link(&mut shaders, options).map_err(|error| locate(error, objects))?;
        if let Some(instrument) = &self.options.instrument {
            for (shader, annotations) in shaders.iter_mut().zip(&annotations) {
                instrument.rewrite(shader, annotations, &interface)?;
                if self.options.validate {
                    validate(shader, "the instrumentation")?;
                }
            }
        }
        let mut watched_outputs = Vec::new();
        if !options.separable {
            let freed = simplify_varyings(&mut shaders, &interface, &self.options);
            // An observer may run another GPU's fragment shader on this one's inputs.
            if self.options.observer.is_some() {
                watched_outputs = freed;
            }
        }
        // The last stage comes first, so that the one before it can drop what that never reads.
        let mut stages: Vec<CompiledStage> = Vec::new();
        for shader in shaders.into_iter().rev() {
            let shader = self.flattened(shader)?;
            let compiler = self.for_shader(&shader);
            let mut context = compiler.context();
            if let Some(next) = stages.first().filter(|_| !options.separable) {
                context.unread_outputs =
                    unread_outputs(&interface, (shader.stage, next), &options.kept_outputs);
                (context.unread_outputs).retain(|word| !watched_outputs.contains(word));
            }
            stages.insert(0, compiler.finish(shader, context)?);
        }
        Ok(Program { stages, interface })
    }

    /// Gives one object its placements, as a stage of its own. IR that has some keeps them.
    pub(crate) fn link_alone(&self, object: &ShaderObject) -> Result<(Shader, Annotations), Error> {
        let (mut shader, annotations) = self.join(object.stage, &[&object.content])?;
        if (shader.variables.values()).all(|data| data.qualifiers.placement.is_none()) {
            let mut alone = LinkOptions::default();
            alone.separable = true;
            nir_link::link(std::slice::from_mut(&mut shader), &alone).map_err(Diagnostic::from)?;
        }
        // Flattening rewrites the code that annotations point at.
        let annotations = match shader.stage {
            Stage::TessControl => Annotations::new(),
            _ => annotations,
        };
        Ok((self.flattened(shader)?, annotations))
    }

    /// A linked shader, in which one lane computes all that its stage makes of a primitive.
    fn flattened(&self, mut shader: Shader) -> Result<Shader, Error> {
        nir_passes::flatten(&mut shader)?;
        if self.options.validate && shader.info.flattened {
            validate(&shader, "flattening")?;
        }
        Ok(shader)
    }

    /// Compiles IR whose variables have their placements already, as a stage's
    /// [history](CompiledStage::history) holds it.
    #[doc(hidden)]
    pub fn compile_linked(&self, shader: Shader) -> Result<CompiledStage, Error> {
        let _mode = FloatMode::standard();
        refuse_invalid(&shader)?;
        let compiler = self.for_shader(&shader);
        compiler.finish(shader, compiler.context())
    }

    /// Runs just these passes: once each, or with `repeat` until they change nothing more.
    ///
    /// ```
    /// use driver::{Compiler, Options, Pass, Shader, Source};
    ///
    /// let text = "nir 1 fragment
    ///     function @main() {
    ///       %x: 32 = load_input.0
    ///       %y: 32 = fdiv %x, %x
    ///     }";
    /// let shader = Shader::parse(&Source::new("unused.nir", text))?;
    /// let pass = Pass::named("opt_dce").expect("it is built in");
    /// let history = Compiler::new(Options::default()).run_passes(shader, &[pass], false)?;
    /// for (before, step) in history.changes() {
    ///     println!("{}:\n{}", step.pass.name, step.diff(before));
    /// }
    /// assert!(!history.last().to_string().contains("fdiv"));
    /// # Ok::<(), driver::Error>(())
    /// ```
    pub fn run_passes(
        &self,
        shader: Shader,
        passes: &[&'static Pass],
        repeat: bool,
    ) -> Result<History, Error> {
        let _mode = FloatMode::standard();
        refuse_invalid(&shader)?;
        let compiler = self.for_shader(&shader);
        let options = Options {
            keep_history: true,
            ..compiler.options().clone()
        };
        let mut runner = Runner::new(&options, shader, compiler.context());
        if repeat {
            runner.repeat(passes)?
        } else {
            runner.once(passes)?
        }
        Ok(runner.history.expect("it has been kept"))
    }

    /// A GPU's arithmetic may differ between stages, and a shader may choose its subgroup size
    /// and what subnormals do.
    fn for_shader(&self, shader: &Shader) -> Self {
        let (own, info) = (&self.options.profile, &shader.info);
        let variant = own.variant_for(shader.stage);
        if variant.is_none()
            && info.subgroup_size.is_none()
            && info.keep_subnormals.is_empty()
            && info.flush_subnormals.is_empty()
        {
            return self.clone();
        }
        let mut profile = variant.unwrap_or_else(|| own.clone());
        let target = &mut profile.target;
        target.subgroup_size = info.subgroup_size.unwrap_or(target.subgroup_size);
        for (size, traits) in [
            (16, &mut target.float16),
            (32, &mut target.float32),
            (64, &mut target.float64),
        ] {
            traits.flush_subnormals &= !info.keep_subnormals.contains(&size);
            traits.flush_subnormals |= info.flush_subnormals.contains(&size);
        }
        Self::new(Options {
            profile,
            ..self.options().clone()
        })
    }

    fn context(&self) -> Context {
        let mut context = Context::new(self.options.profile.target);
        context.rules = self
            .options
            .rules
            .iter()
            .map(|own| own.file.clone())
            .collect();
        context
    }

    fn join(&self, stage: Stage, parts: &[&Content]) -> Result<(Shader, Annotations), Error> {
        let units = parts.iter().filter_map(|part| match part {
            Content::Glsl(unit) => Some(&**unit),
            Content::Ir(..) => None,
        });
        let units: Vec<_> = units.collect();
        let annotate = self.options.annotate;
        let (shader, annotations) = match parts {
            [Content::Ir(shader, annotations)] => (Shader::clone(shader), annotations.clone()),
            _ if units.len() == parts.len() => {
                nir_glsl::link_stage_annotated(&units, annotate).map_err(Error::Rejected)?
            }
            _ => {
                let message = format!(
                    "a {stage} shader in SPIR-V or IR cannot be linked with another of its stage"
                );
                return Err(Diagnostic::error(message).into());
            }
        };
        if self.options.validate {
            validate(&shader, "the front end")?;
        }
        Ok((shader, annotations))
    }

    fn finish(&self, shader: Shader, context: Context) -> Result<CompiledStage, Error> {
        let mut runner = Runner::new(&self.options, shader, context);
        self.options.pipeline.run(&mut runner)?;
        CompiledStage::new(runner, &self.options)
    }
}

/// Quotes the declaration that a link error is about, from the last stage that has it.
fn locate(error: nir_link::Error, objects: &[&ShaderObject]) -> Error {
    let suspects = objects
        .iter()
        .filter(|own| error.stage.is_none_or(|stage| stage == own.stage));
    let located = suspects.filter_map(|object| match &*object.content {
        Content::Glsl(unit) => Some((
            object.stage,
            unit.error_at(error.name.as_ref()?, &error.message)?,
        )),
        Content::Ir(..) => None,
    });
    let last = located.max_by_key(|&(stage, _)| stage);
    last.map_or_else(|| error.into(), |(_, located)| located)
        .into()
}

fn declare_position(shader: &mut Shader) {
    const NAME: &str = "gl_FragCoord";
    match shader.variables.values_mut().find(|data| data.name == NAME) {
        Some(declared) => declared.qualifiers.unused = false,
        None => {
            _ = shader.variables.push(VariableData::new(
                NAME,
                Mode::Input,
                Type::Vector(Scalar::F32, 4),
            ))
        }
    }
}

/// IR that the user hands in is input like any other.
fn refuse_invalid(shader: &Shader) -> Result<(), Error> {
    nir_validate::validate(shader)
        .map_err(|violation| Diagnostic::error(format!("the IR is invalid: {violation}")).into())
}
