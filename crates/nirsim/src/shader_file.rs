//! Reads a bare shader as people have it: with includes, without `#version`, or from Shadertoy.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::anyhow;
use driver::{Api, Compiler, GlslOptions, Includer, ShaderObject, Source, Stage};
use shader_test::{ShaderSource, Status};

use crate::files::{self, Input, Kind};
use crate::record::{Attempt, Record};
use blame::tokens;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading a bare shader")]
pub struct SourceFlags {
    /// The stage of a file whose name does not tell it; `compile` shows only this stage
    #[arg(long, value_name = "STAGE", value_parser = parse_stage)]
    pub stage: Option<Stage>,
    /// Search this folder for included files
    #[arg(long = "include-dir", short = 'I', value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,
    /// Define a macro; its value is 1 unless given
    #[arg(long = "define", short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// The entry point of a SPIR-V module that has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Set a SPIR-V specialization constant; the value is read by the constant's type
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_specialization)]
    specialize: Vec<(u32, String)>,
}

fn parse_stage(name: &str) -> Result<Stage, &'static str> {
    files::stage_named(name)
        .ok_or("expected vertex, tess_control, tess_evaluation, geometry, fragment or compute")
}

fn parse_specialization(text: &str) -> Result<(u32, String), &'static str> {
    (text.split_once('='))
        .and_then(|(id, value)| Some((id.trim().parse().ok()?, value.trim().to_owned())))
        .ok_or("expected something like 0=12, 1=0.5 or 2=true")
}

/// The files that `#include` has found. Each is read once, so every compilation sees the same text.
#[derive(Debug, Default)]
pub struct Library {
    folders: Vec<PathBuf>,
    /// By canonical path.
    found: Mutex<Vec<(PathBuf, Source)>>,
}

impl Library {
    fn found(&self) -> MutexGuard<'_, Vec<(PathBuf, Source)>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn sources(&self) -> Vec<Source> {
        self.found()
            .iter()
            .map(|(_, source)| source.clone())
            .collect()
    }

    /// A copy in which the file of the same name is this one.
    pub fn with(&self, changed: &Source) -> Self {
        let mut found = self.found().clone();
        for (_, source) in found.iter_mut().filter(|(_, own)| own.name == changed.name) {
            *source = changed.clone();
        }
        Self {
            folders: self.folders.clone(),
            found: Mutex::new(found),
        }
    }
}

impl Includer for Library {
    fn find(&self, from: &str, name: &str) -> Result<Source, String> {
        let beside = Path::new(from).parent().unwrap_or(Path::new(""));
        let folders = || {
            [beside]
                .into_iter()
                .chain(self.folders.iter().map(PathBuf::as_path))
        };
        // GL_ARB_shading_language_include starts its names with a slash.
        let names = [name.trim_start_matches('/'), name].map(|name| name.replace('\\', "/"));
        let mut candidates = names
            .iter()
            .flat_map(|name| folders().map(move |own| own.join(name)));
        let Some(path) = candidates.find(|path| path.is_file()) else {
            return Err(format!(
                "cannot find `{name}` beside this file or in a folder given with -I"
            ));
        };
        let place =
            fs::canonicalize(&path).map_err(|error| format!("cannot read {name}: {error}"))?;
        let mut found = self.found();
        if let Some((_, source)) = found.iter().find(|(known, _)| *known == place) {
            return Ok(source.clone());
        }
        let source = files::read_source(&path).map_err(|error| format!("{error:#}"))?;
        found.push((place, source.clone()));
        Ok(source)
    }
}

/// Whether a GLSL text has this word outside its comments.
pub fn mentions(source: &Source, word: &str) -> bool {
    let all = || tokens::split(&source.text, 0..source.text.len());
    source.text.contains(word) && all().iter().any(|token| token.text == word)
}

pub fn is_shadertoy(source: &Source) -> bool {
    mentions(source, "mainImage") && !mentions(source, "main")
}

/// GLSL ES has these words, and desktop GLSL 1.10 lacks them.
const PRECISIONS: [&str; 3] = ["lowp", "mediump", "highp"];

/// Compiles a shader. One without `#version` is tried as each version that it may be meant for, and
/// is left set to the one that fits. One that OpenGL refuses is tried as Vulkan's.
pub fn compile(shader: &mut ShaderSource, compiler: &Compiler) -> Attempt<ShaderObject> {
    let versions: &[u16] = match &shader.source {
        source if is_shadertoy(source) => &[300, 100],
        source if PRECISIONS.iter().any(|word| mentions(source, word)) => &[110, 100],
        _ => &[110],
    };
    let mut errors = Vec::new();
    for &version in versions {
        shader.options.default_version = Some(version);
        match shader.compile(compiler) {
            Ok(object) => return Ok(object),
            Err(error) => errors.push(error),
        }
    }
    // The words may stand under `#ifdef GL_ES`, and then the desktop errors are the real ones.
    let has_stumbled = PRECISIONS
        .iter()
        .any(|word| errors[0].to_string().contains(word));
    let likeliest = usize::from(versions == [110, 100] && has_stumbled);
    let for_gl = errors.swap_remove(likeliest);
    let api = std::mem::replace(&mut shader.options.api, Api::Vulkan);
    shader.compile(compiler).map_err(|for_vulkan| {
        shader.options.api = api;
        // The dialect that it is meant for gets further.
        let is_vulkan = first_line(&for_vulkan) > first_line(&for_gl);
        if is_vulkan { for_vulkan } else { for_gl }.into()
    })
}

fn first_line(error: &driver::Error) -> Option<u32> {
    match error {
        driver::Error::Rejected(errors) => Some(errors.first()?.location.as_ref()?.line),
        _ => None,
    }
}

impl SourceFlags {
    pub fn library(&self) -> Arc<Library> {
        Arc::new(Library {
            folders: self.include_folders.clone(),
            ..Library::default()
        })
    }

    /// Whether a flag is set that means nothing to a `.shader_test`.
    pub fn has_any(&self) -> bool {
        !(self.include_folders.is_empty() && self.defines.is_empty() && self.specialize.is_empty())
            || self.entry.is_some()
    }

    /// What a file is taken for: a test, unless its name or `--stage` says otherwise.
    pub fn kind(&self, path: &Path) -> Kind {
        let unknown = self.stage.map_or(Kind::Test, |_| Kind::Glsl(None));
        files::kind(path).unwrap_or(unknown)
    }

    fn options(&self, library: &Arc<Library>) -> GlslOptions {
        let mut options = GlslOptions::default();
        let definitions = self
            .defines
            .iter()
            .map(|text| text.split_once('=').unwrap_or((text, "1")));
        options.defines = definitions
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        options.includer = Some(library.clone());
        options.shadertoy = true;
        options
    }

    /// Reads one of an input's files, which is GLSL or SPIR-V.
    pub fn read(
        &self,
        input: &Input,
        path: &Path,
        library: &Arc<Library>,
    ) -> Attempt<ShaderSource> {
        let named = match self.kind(path) {
            Kind::Capture => {
                return Err(
                    anyhow::anyhow!("a capture is for run, diff, explain and reduce").into(),
                );
            }
            Kind::Spirv(stage) => {
                return self.read_spirv(path, stage.filter(|_| !input.earlier.is_empty()));
            }
            Kind::Glsl(stage) => stage,
            Kind::Test | Kind::Amber | Kind::Ir => {
                return Err(
                    anyhow!("IR cannot be run; `nirsim compile` and `nirsim opt` take it").into(),
                );
            }
        };
        let source = files::read_source(path)?;
        let is_shadertoy = is_shadertoy(&source);
        if input.is_one_of_many && named.is_none() && !is_shadertoy && !mentions(&source, "main") {
            return Err(Record::new(
                Status::Skip,
                "it has no `main`, so it is taken for an included file",
            ));
        }
        let stage = (named
            .or(is_shadertoy.then_some(Stage::Fragment))
            .or(self.stage))
        .ok_or_else(|| {
            anyhow!(
                "the name {} does not tell its stage; give --stage vertex, fragment or another",
                source.name
            )
        })?;
        Ok(ShaderSource::glsl(stage, source, self.options(library)))
    }

    fn read_spirv(&self, path: &Path, stage: Option<Stage>) -> Attempt<ShaderSource> {
        let module = files::read_bytes(path)?;
        let all = driver::spirv_entry_points(&module)?;
        let wanted = all.iter().filter(|(own, name)| {
            stage.or(self.stage).is_none_or(|wanted| wanted == *own)
                && self.entry.as_ref().is_none_or(|wanted| wanted == name)
        });
        let [(stage, entry)] = wanted.collect::<Vec<_>>()[..] else {
            let names: Vec<String> =
                (all.iter().map(|(stage, name)| format!("{name} ({stage})"))).collect();
            return Err(match names.join(", ").as_str() {
                "" => anyhow!("the module has no vertex, fragment or compute entry point").into(),
                names => anyhow!("choose an entry point with --entry or --stage: {names}").into(),
            });
        };
        let constants = (self.specialize.iter())
            .map(|(id, value)| Ok((*id, driver::spirv_specialization(&module, *id, value)?)))
            .collect::<Attempt<_>>()?;
        Ok(ShaderSource::spirv(
            *stage,
            &path.to_string_lossy(),
            module,
            entry,
            constants,
        ))
    }

    /// The files of these inputs, and those that they include.
    pub fn files_read(&self, inputs: &[Input]) -> Vec<PathBuf> {
        let (library, mut paths) = (self.library(), Vec::new());
        for input in inputs {
            for path in input.paths() {
                // A pipe can be read only once.
                if path.is_file()
                    && matches!(self.kind(path), Kind::Glsl(_))
                    && let Ok(shader) = self.read(input, path, &library)
                {
                    // An error is reported when the shader is compiled.
                    _ = driver::expand_glsl(shader.stage, &shader.source, &shader.options);
                }
                paths.push(path.clone());
            }
        }
        paths.extend(library.found().iter().map(|(place, _)| place.clone()));
        paths
    }
}
