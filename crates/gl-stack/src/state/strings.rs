//! What a context says that it is.

use crate::error::bad_enum;
use crate::gl::*;
use crate::{Api, Context, Result};

/// Extensions to the API. The shading language's own come from the compiler.
const DESKTOP_EXTENSIONS: &str = include_str!("extensions/desktop.txt");
const LEGACY_EXTENSIONS: &str = include_str!("extensions/legacy.txt");
const ES_EXTENSIONS: &str = include_str!("extensions/es.txt");

impl Context {
    /// The major and minor version of GL.
    pub fn version(&self) -> [u32; 2] {
        if self.api == Api::Es { [3, 2] } else { [4, 5] }
    }

    /// The latest version of its shading language, as in 430.
    pub fn glsl_version(&self) -> u32 {
        if self.api == Api::Es { 320 } else { 450 }
    }

    /// The names of its extensions, in order.
    pub fn extensions(&self) -> Vec<&'static str> {
        let is_es = self.api == Api::Es;
        let own = if is_es {
            ES_EXTENSIONS
        } else {
            DESKTOP_EXTENSIONS
        };
        let language = driver::extension_names(self.glsl_version() as u16, is_es)
            .filter(|&name| name != "GL_ARB_compatibility" || self.api == Api::Compatibility);
        let legacy = LEGACY_EXTENSIONS
            .lines()
            .filter(|_| self.api == Api::Compatibility);
        let mut names: Vec<_> = own.lines().chain(legacy).chain(language).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// `glGetString`.
    pub fn string(&self, name: u32) -> Result<String> {
        let ([major, minor], release) = (self.version(), env!("CARGO_PKG_VERSION"));
        let glsl = format!(
            "{}.{}",
            self.glsl_version() / 100,
            self.glsl_version() % 100
        );
        Ok(match (name, self.api) {
            (VENDOR, _) => "nirsim".to_owned(),
            (RENDERER, _) => format!("nirsim ({})", self.compiler().options().profile.name),
            (VERSION, Api::Es) => format!("OpenGL ES {major}.{minor} nirsim {release}"),
            (VERSION, Api::Core) => format!("{major}.{minor} (Core Profile) nirsim {release}"),
            (VERSION, _) => format!("{major}.{minor} (Compatibility Profile) nirsim {release}"),
            (SHADING_LANGUAGE_VERSION, Api::Es) => format!("OpenGL ES GLSL ES {glsl}"),
            (SHADING_LANGUAGE_VERSION, _) => glsl,
            (EXTENSIONS, Api::Es | Api::Compatibility) => self.extensions().join(" "),
            _ => return Err(bad_enum("a string of this context", name)),
        })
    }

    /// The `#version` lines that it takes.
    pub fn language_versions(&self) -> &'static [&'static str] {
        let all = &[
            "100", "300 es", "310 es", "320 es", "110", "120", "130", "140", "150 core",
            "330 core", "400 core", "410 core", "420 core", "430 core", "440 core", "450 core",
        ];
        if self.api == Api::Es { &all[..4] } else { all }
    }

    /// `glGetShaderPrecisionFormat`: the logarithms of the range's two ends, and the precision.
    pub fn precision_format(&self, ty: u32) -> Result<[i32; 3]> {
        let has_halves = self.compiler().options().profile.target.mediump_is_16_bit;
        match ty {
            LOW_FLOAT | MEDIUM_FLOAT if has_halves => Ok([15, 15, 10]),
            LOW_FLOAT | MEDIUM_FLOAT | HIGH_FLOAT => Ok([127, 127, 23]),
            LOW_INT | MEDIUM_INT | HIGH_INT => Ok([31, 30, 0]),
            _ => Err(bad_enum("a type with a precision", ty)),
        }
    }
}
