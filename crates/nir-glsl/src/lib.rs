//! The GLSL and GLSL ES front end.
//!
//! [`compile`] preprocesses, parses and checks one source. [`link_stage`] joins the units of one
//! stage, and emits the IR of what `main` can reach.
//!
//! ```
//! use nir_core::{Source, Stage};
//! use nir_glsl::{Options, compile, link_stage};
//!
//! let text = "uniform float t; void main() { gl_FragColor = vec4(mix(0.25, 0.5, t)); }";
//! let unit = compile(Stage::Fragment, &Source::new("a.frag", text), &Options::default()).unwrap();
//! assert!(link_stage(&[&unit]).unwrap().to_string().contains("flrp"));
//! ```

mod builtin;
mod check;
mod emit;
mod error;
mod extension;
mod files;
mod language;
mod layout;
mod link;
mod operation;
mod operator;
pub mod outline;
mod parse;
mod preprocess;
mod tree;
mod types;
mod vertices;

use std::sync::Arc;

use bumpalo::Bump;
use nir_builtins::Annotations;
use nir_core::limits::{MAX_SOURCE_BYTES, recurse};
use nir_core::{Diagnostic, Severity, Shader, Source, Stage};

use error::Error;
pub use extension::extension_names;
use files::Files;
pub use files::Includer;

/// The kind of context that a shader is compiled for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Api {
    /// OpenGL's compatibility profile, which takes every dialect.
    #[default]
    Compatibility,
    /// OpenGL's core profile, which refuses `#version ... compatibility`.
    Core,
    /// OpenGL ES, which takes only GLSL ES.
    Es,
    /// Vulkan, whose GLSL has descriptor sets, push constants and specialization constants.
    Vulkan,
}

/// What a source's meaning depends on, beside its text.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The kind of context.
    pub api: Api,
    /// The version of a source without `#version`, if not 110 (or 100 in OpenGL ES).
    pub default_version: Option<u16>,
    /// Macros to define first, each with its replacement.
    pub defines: Vec<(String, String)>,
    /// Where `#include` finds files. Without one, the directive is an error.
    pub includer: Option<Arc<dyn Includer>>,
    /// Give a fragment shader that has `mainImage` and no `main` what Shadertoy would: its
    /// uniforms, its default precision and a `main`.
    pub shadertoy: bool,
    /// The values of Vulkan's specialization constants: each `constant_id`, and the bits.
    pub specializations: Vec<(u32, u64)>,
    /// `mediump` and `lowp` floats of GLSL ES are computed at 16 bits.
    #[doc(hidden)]
    pub mediump_is_16_bit: bool,
    /// Each local variable is stored, even one that never changes, so that a trace shows its name.
    #[doc(hidden)]
    pub stores_locals: bool,
    /// The GPU whose expansions and undefined results the code has.
    #[doc(hidden)]
    pub target: nir_core::Target,
}

/// One source that has passed all checks, and waits to be linked.
#[derive(Debug)]
pub struct Unit {
    files: Files,
    language: language::Language,
    mediump_is_16_bit: bool,
    stores_locals: bool,
    target: nir_core::Target,
    tree: tree::Tree,
    warnings: Vec<Diagnostic>,
}

impl Unit {
    /// The stage that it was compiled for.
    pub fn stage(&self) -> Stage {
        self.language.stage
    }

    /// What was suspect, though no error.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// An error at the declaration of a global variable or block, if it has one. Of a name such as
    /// `Block.member` or `lights[0].color`, the first part that is declared counts.
    pub fn error_at(&self, name: &str, message: &str) -> Option<Diagnostic> {
        let globals = || {
            self.tree
                .variables
                .values()
                .filter(|own| own.global && own.at.line > 0)
        };
        let declared = |part| globals().find(|own| own.name == part);
        let at = name.split(['.', '[']).find_map(declared)?.at;
        Some(self.files.locate(Error::new(at, message), Severity::Error))
    }
}

/// Compiles one source, or gives its first errors.
pub fn compile(stage: Stage, source: &Source, options: &Options) -> Result<Unit, Vec<Diagnostic>> {
    // On a small stack, one new segment then serves the whole run.
    recurse(|| check_source(stage, source, options))
}

fn check_source(stage: Stage, source: &Source, options: &Options) -> Result<Unit, Vec<Diagnostic>> {
    if source.text.len() > MAX_SOURCE_BYTES {
        let message = format!(
            "{} is longer than the limit of {} MiB",
            source.name,
            MAX_SOURCE_BYTES >> 20
        );
        return Err(vec![Diagnostic::error(message)]);
    }
    let (arena, mut files) = (Bump::new(), Files::new(source));
    let preprocessed = preprocess::preprocess(stage, source, options, &mut files, &arena);
    let locate = |errors: Vec<Error>, severity| -> Vec<_> {
        errors
            .into_iter()
            .take(check::MAX_ERRORS)
            .map(|error| files.locate(error, severity))
            .collect()
    };
    let fail = |error| locate(vec![error], Severity::Error);
    let preprocessed = preprocessed.map_err(fail)?;
    let language = preprocessed.language;
    if stage == Stage::Compute && language.es && language.version < 310 {
        return Err(vec![Diagnostic::error(format!(
            "{}: a compute shader needs GLSL ES 3.10",
            source.name
        ))]);
    }
    let declarations = parse::parse(preprocessed.tokens, language, &arena).map_err(fail)?;
    let tree = check::check(&declarations, language, preprocessed.all_invariant, options)
        .map_err(|errors| locate(errors, Severity::Error))?;
    let warnings = locate(preprocessed.warnings, Severity::Warning);
    let unit = Unit {
        files,
        language,
        mediump_is_16_bit: options.mediump_is_16_bit,
        stores_locals: options.stores_locals,
        target: options.target,
        tree,
        warnings,
    };
    link::check_recursion(&unit).map_err(|error| vec![link::locate(&[&unit], error)])?;
    Ok(unit)
}

/// The source with its includes, macros and conditionals resolved, and without its comments.
pub fn expand(stage: Stage, source: &Source, options: &Options) -> Result<String, Diagnostic> {
    let (arena, mut files) = (Bump::new(), Files::new(source));
    let expanded = recurse(|| preprocess::preprocess(stage, source, options, &mut files, &arena));
    match expanded {
        Ok(preprocessed) => Ok(preprocessed.text()),
        Err(error) => Err(files.locate(error, Severity::Error)),
    }
}

/// What a source declares, in order. A source that does not parse declares nothing.
pub fn declarations(stage: Stage, source: &Source, options: &Options) -> Vec<outline::Declared> {
    let (arena, mut files) = (Bump::new(), Files::new(source));
    let parsed = recurse(|| {
        let text = preprocess::preprocess(stage, source, options, &mut files, &arena)?;
        parse::parse(text.tokens, text.language, &arena)
    });
    outline::of(&parsed.unwrap_or_default(), &files)
}

/// Joins the units of one stage into a shader.
pub fn link_stage(units: &[&Unit]) -> Result<Shader, Vec<Diagnostic>> {
    link_stage_annotated(units, false).map(|(shader, _)| shader)
}

/// Likewise. With `annotate`, it also tells what the IR does not show of the source.
pub fn link_stage_annotated(
    units: &[&Unit],
    annotate: bool,
) -> Result<(Shader, Annotations), Vec<Diagnostic>> {
    let shader = recurse(|| link::link(units).and_then(|linked| emit::emit(&linked, annotate)));
    shader.map_err(|error| vec![link::locate(units, error)])
}
