//! The front end's declarations as bytes of a file, so that a fix can be tried on them.

use std::ops::Range;

use driver::Source;
use driver::outline::{Declared, Role, Word};

use crate::tokens::{self, Token};

/// What gives older versions of GLSL and GLSL ES `precise`.
pub const PRECISE_EXTENSIONS: [&str; 2] = ["GL_ARB_gpu_shader5", "GL_EXT_gpu_shader5"];

/// The declaration of one name of a built-in type. Its places are bytes of the text.
#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    /// The name; in a `precision` statement, the type.
    pub name: &'a str,
    /// The type.
    pub ty: &'a str,
    /// The words before the type.
    pub qualifiers: Vec<&'a str>,
    /// Where those start.
    pub start: usize,
    /// Its precision with the space after it, or the empty range before its type. `None` if a macro
    /// gives the precision together with other words.
    pub precision: Option<Range<usize>>,
    /// Where its name ends.
    pub end: usize,
    /// What it is.
    pub role: Role,
    /// It is no array, and has no initializer.
    pub is_bare: bool,
}

impl Declaration<'_> {
    /// Whether it has one of these qualifiers.
    pub fn has(&self, wanted: &[&str]) -> bool {
        self.qualifiers.iter().any(|word| wanted.contains(word))
    }

    /// Whether its type is made of floats.
    pub fn is_float(&self) -> bool {
        matches!(
            stem(self.ty),
            "float" | "double" | "vec" | "dvec" | "mat" | "dmat"
        )
    }

    /// Whether `precise` can stand before it.
    pub fn can_be_precise(&self) -> bool {
        self.is_float()
            && !matches!(self.role, Role::Function | Role::Parameter)
            && !self.has(&["const", "uniform", "in", "attribute", "precise"])
    }
}

fn stem(ty: &str) -> &str {
    ty.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x')
}

fn is_type(word: &str) -> bool {
    let stems = "float double int uint bool vec dvec ivec uvec bvec mat dmat";
    stems.split(' ').any(|known| known == stem(word))
        || word.trim_start_matches(['i', 'u']).starts_with("sampler")
}

/// The tokens of each shader of a test, or of a whole bare shader.
pub fn code(text: &str) -> Vec<Vec<Token<'_>>> {
    let shaders: Vec<_> = tokens::shaders(text).collect();
    match shaders.is_empty() {
        true => vec![tokens::split(text, 0..text.len())],
        false => shaders,
    }
}

/// The declarations of built-in types whose names a file spells out, in order.
pub fn find<'a>(source: &Source, all: &'a [Declared]) -> Vec<Declaration<'a>> {
    let text = &source.text;
    let ends = text.match_indices('\n').map(|(at, _)| at + 1);
    let lines: Vec<usize> = [0].into_iter().chain(ends).collect();
    let start = |word: &Word| {
        let line = lines.get(word.line.checked_sub(source.first_line)? as usize)?;
        Some(line + usize::from(word.column) - 1).filter(|&at| text.is_char_boundary(at))
    };
    let place = |own: &'a Declared| {
        let (name, ty) = (start(&own.name)?, start(&own.ty)?);
        let words = || own.qualifiers.iter().chain([&own.ty]);
        let is_precision = |word: &Word| matches!(&*word.text, "lowp" | "mediump" | "highp");
        let precision = match words().position(is_precision) {
            Some(index) => {
                let (at, next) = (
                    start(&own.qualifiers[index])?,
                    start(words().nth(index + 1)?)?,
                );
                let sharing = words().filter(|word| start(word) == Some(at));
                (sharing.count() == 1).then_some(at..next)
            }
            None => Some(ty..ty),
        };
        text[name..]
            .starts_with(&own.name.text)
            .then_some(Declaration {
                name: &own.name.text,
                ty: &own.ty.text,
                qualifiers: own.qualifiers.iter().map(|word| &*word.text).collect(),
                start: start(words().next()?)?,
                precision,
                end: name + own.name.text.len(),
                role: own.role,
                is_bare: own.is_bare,
            })
    };
    let own = all
        .iter()
        .filter(|own| own.file == source.name && is_type(&own.ty.text));
    let mut found: Vec<_> = own.filter_map(place).collect();
    // Two stages can include one file.
    found.sort_by_key(|own| own.end);
    found.dedup_by_key(|own| own.end);
    found
}

/// Where the line after the `#version` before a byte starts, which is where an extension can go.
pub fn after_version(text: &str, before: usize) -> Option<usize> {
    let directives = code(text)
        .into_iter()
        .flatten()
        .take_while(|own| own.start < before);
    let version = directives
        .filter(|own| own.text.starts_with("#version"))
        .last()?;
    Some(version.end() + 1).filter(|&next| next <= text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(text: &str) -> Vec<String> {
        let source = Source::new("a.frag", text);
        let all = driver::declarations(driver::Stage::Fragment, &source, &Default::default());
        let describe = |own: &Declaration| {
            let precision = (own.precision.clone()).map_or("?", |bytes| text[bytes].trim());
            format!(
                "{:?} {precision} {} {} {}",
                own.role, own.ty, own.name, own.is_bare
            )
        };
        find(&source, &all).iter().map(describe).collect()
    }

    #[test]
    fn lists_parameters_and_defaults_are_told_apart() {
        let text = "#version 300 es
            precision mediump float; // float no;
            layout(location = 0) out lowp vec4 a;
            float f(in vec2 p) { float s = g(1, 2), t, u[2]; for (int i = 0; ; ) s = float(i); }";
        assert_eq!(
            describe(text),
            [
                "DefaultPrecision mediump float float false",
                "Variable lowp vec4 a true",
                "Function  float f false",
                "Parameter  vec2 p true",
                "Variable  float s false",
                "Variable  float t true",
                "Variable  float u false",
                "Variable  int i false"
            ]
        );
    }

    #[test]
    fn macros_and_conditionals_count_as_for_the_compiler() {
        let text = "\u{feff}#version 100\r
            #define real float\r
            #define MEDIUM mediump\r
            #define short3 mediump vec3\r
            #define DECLARE float hidden\r
            #if 0\r
            float dead;\r
            #endif\r
            #line 70\r
            /* \u{e9} */ MEDIUM real a; short3 b; DECLARE; struct S { real c; };";
        assert_eq!(
            describe(text),
            [
                "Variable MEDIUM float a true",
                "Variable ? vec3 b true",
                "Member  float c true"
            ]
        );
    }
}
