//! Checks the work of any compiler: is one shader a legal compilation of another?

use std::ops::Deref;

use nir_core::{Diagnostic, FloatMode, Shader};
use nir_float_check::{Dialect, Latitude, Version};
use nir_verify::{Comparison, Input, Interface, Report, Solver};

use crate::{Compiler, Error, Options, ShaderObject};

/// Compares two shaders of one stage, in any mix of GLSL, SPIR-V and IR.
///
/// ```
/// use driver::{Source, Stage, Verdict, Verifier};
///
/// let verifier = Verifier::default();
/// let compile = |formula: &str| {
///     let text = format!("uniform float x; void main() {{ gl_FragColor = vec4({formula}); }}");
///     verifier.compiler().compile(Stage::Fragment, &Source::new("a.frag", text), &Default::default())
/// };
/// let verdict = |before, after| verifier.verify(&compile(before)?, &compile(after)?);
/// assert_eq!(verdict("x / 63.0", "x * 0.015873017")?.verdict, Verdict::Permitted);
///
/// let wrong = verdict("sqrt(x)", "x * inversesqrt(x)")?;
/// assert_eq!(wrong.verdict, Verdict::Miscompile);
/// assert_eq!(wrong.counterexample.as_ref().unwrap().inputs[0].value, "0.0");
/// # Ok::<(), driver::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verifier {
    /// A factor on the length of the search. The default is 1.
    pub effort: f64,
    /// Chooses the random inputs.
    pub seed: u64,
    /// Proves integer code equal, and finds inputs that the search would need luck for.
    /// There is none by default; see [`Solver::find`].
    pub solver: Option<Solver>,
    compiler: Compiler,
}

/// What a [`Verifier`] has found. It dereferences to the [`Report`].
#[derive(Debug)]
pub struct Verification {
    report: Report,
    interface: Interface,
}

impl Verification {
    /// The inputs of both shaders.
    #[doc(hidden)]
    pub fn interface(&self) -> &Interface {
        &self.interface
    }
}

impl Deref for Verification {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.report
    }
}

impl Default for Verifier {
    fn default() -> Self {
        let options = Options {
            annotate: true,
            jobs: 1,
            ..Options::default()
        };
        Self {
            effort: 1.0,
            seed: 0,
            solver: None,
            compiler: Compiler::new(options),
        }
    }
}

impl Verifier {
    /// The compiler to read GLSL and SPIR-V with. It keeps what they leave undefined, and has no
    /// GPU's peculiarities. IR is read by [`ShaderObject::from_ir`].
    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    fn prepare(&self, object: &ShaderObject) -> Result<(Shader, Dialect), Error> {
        let (mut shader, annotations) = self.compiler.link_alone(object)?;
        nir_verify::prepare(&mut shader, &annotations)?;
        if self.compiler.options().validate {
            crate::runner::validate(&shader, "the preparation for verify")?;
        }
        Ok((shader, object.dialect()))
    }

    /// Asks whether `after` is a legal compilation of `before`.
    pub fn verify(
        &self,
        before: &ShaderObject,
        after: &ShaderObject,
    ) -> Result<Verification, Error> {
        let _mode = FloatMode::standard();
        let [old, new] = [before, after].map(ShaderObject::stage);
        if old != new {
            let message = format!("a {old} shader cannot be compared with a {new} shader");
            return Err(Diagnostic::error(message).into());
        }
        let prepared = [self.prepare(before)?, self.prepare(after)?];
        let versions = (prepared.each_ref()).map(|(shader, dialect)| Version {
            shader,
            dialect: *dialect,
        });
        let interface = Interface::matched(versions);
        let comparison = Comparison {
            versions,
            interface: &interface,
            target: &self.compiler.options().profile.target,
            latitude: Latitude::Specification,
            unread_outputs: &[],
            effort: self.effort,
            seed: self.seed,
            solver: self.solver.as_ref(),
        };
        let report = comparison.run();
        Ok(Verification { report, interface })
    }

    /// Settings of a shader's switches that the search has needed to reach its branches, those that
    /// reach the most first. A switch is a boolean uniform, or an integer one that is only tested
    /// for equality with constants. It gets no value that the shader does not name.
    #[doc(hidden)]
    pub fn switch_settings(&self, object: &ShaderObject) -> Result<Vec<Vec<Input>>, Error> {
        let switches = nir_verify::switches(&self.prepare(object)?.0);
        if switches.is_empty() {
            return Ok(Vec::new());
        }
        let (search, mut settings) = (self.verify(object, object)?, Vec::new());
        for trial in &search.corpus {
            let mut inputs = search.interface.all_inputs(trial);
            inputs.retain(|input| {
                let values = switches.get(&input.name);
                values.is_some_and(|values| values.contains(&input.value))
            });
            if !inputs.is_empty() && !settings.contains(&inputs) {
                settings.push(inputs);
            }
        }
        Ok(settings)
    }
}
