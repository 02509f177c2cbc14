//! Finds declarations in GLSL text, so that a fix can be tried on them.
//!
//! A guess from the tokens is enough, as every change is compiled and run.

use std::ops::Range;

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
    /// Its precision with the space after it, or the empty range before its type.
    pub precision: Range<usize>,
    /// Where its name ends.
    pub end: usize,
    /// The token after its name.
    pub next: &'a str,
    /// It is a function's parameter.
    pub is_parameter: bool,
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
            && self.next != "("
            && !self.is_parameter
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

/// The indices of the names in a list of declarators, of which the first is given.
fn declarators(tokens: &[Token], first: usize) -> Vec<usize> {
    let (mut names, mut index) = (vec![first], first + 1);
    while let Some(token) = tokens
        .get(index)
        .filter(|own| !matches!(own.text, ";" | ")" | "{"))
    {
        if token.text == "," && tokens.get(index + 1).is_some_and(Token::is_name) {
            names.push(index + 1);
        }
        index = token.partner.max(index) + 1;
    }
    names
}

fn declared_at<'a>(tokens: &[Token<'a>], at: usize) -> Vec<Declaration<'a>> {
    let first = at
        - tokens[..at]
            .iter()
            .rev()
            .take_while(|own| own.is_name())
            .count();
    let (qualifiers, ty) = (&tokens[first..at], tokens[at]);
    let is_parameter = first > 1
        && (tokens[first - 1].text == ","
            || (tokens[first - 1].text == "(" && tokens[first - 2].text != "for"));
    let names = match tokens.get(at + 1) {
        _ if tokens[first].text == "precision" => vec![at],
        Some(name) if name.is_name() && is_parameter => vec![at + 1],
        Some(name) if name.is_name() => declarators(tokens, at + 1),
        _ => Vec::new(),
    };
    let precision =
        (first..at).find(|&own| matches!(tokens[own].text, "lowp" | "mediump" | "highp"));
    let declaration = |name: usize| Declaration {
        name: tokens[name].text,
        ty: ty.text,
        qualifiers: qualifiers.iter().map(|own| own.text).collect(),
        start: tokens[first].start,
        precision: precision.map_or(ty.start..ty.start, |own| {
            tokens[own].start..tokens[own + 1].start
        }),
        end: tokens[name].end(),
        next: tokens.get(name + 1).map_or("", |next| next.text),
        is_parameter,
    };
    names.into_iter().map(declaration).collect()
}

/// All declarations in a test or a bare shader, in order.
pub fn find(text: &str) -> Vec<Declaration<'_>> {
    let mut found = Vec::new();
    for tokens in code(text) {
        let types = (0..tokens.len()).filter(|&at| is_type(tokens[at].text));
        found.extend(types.flat_map(|at| declared_at(&tokens, at)));
    }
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

    #[test]
    fn lists_parameters_and_defaults_are_told_apart() {
        let text = "precision mediump float; // float no;
            layout(location = 0) out lowp vec4 a;
            float f(in vec2 p, int n) { float s = g(1, 2), t; for (int i = 0; ; ) s = float(n); }";
        let describe = |own: &Declaration| {
            let precision = text[own.precision.clone()].trim();
            format!("{} {precision} {} {}", own.name, own.next, own.is_parameter)
        };
        assert_eq!(
            find(text).iter().map(describe).collect::<Vec<_>>(),
            [
                "float mediump ; false",
                "a lowp ; false",
                "f  ( false",
                "p  , true",
                "n  ) true",
                "s  = false",
                "t  ; false",
                "i  = false"
            ]
        );
    }
}
