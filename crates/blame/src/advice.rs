//! Tries one qualifier on one variable at a time, to see whether the GPUs then agree.

use std::ops::Range;

use driver::{Options, Source};
use serde::Serialize;
use shader_test::Test;

use crate::{Cause, Results};

/// The most variables that are tried.
const MAX_VARIABLES: usize = 10;

/// What gives older versions of GLSL and GLSL ES `precise`.
const EXTENSIONS: [&str; 2] = ["GL_ARB_gpu_shader5", "GL_EXT_gpu_shader5"];

/// A change to one declaration, which has been tried.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// `precise`, `highp` or `precise highp`.
    pub qualifier: &'static str,
    /// The variable, or `float` for the default precision.
    pub variable: String,
    /// The line of its declaration.
    pub line: u32,
    /// That line after the change.
    pub declaration: String,
    /// The extension that the shader must enable for it.
    pub extension: Option<&'static str>,
    /// The GPUs that then give the same bits. It is a cure only if these are all.
    pub agreeing: Vec<String>,
}

/// The declaration of a float variable, by bytes of the file.
struct Declaration<'a> {
    name: &'a str,
    line: u32,
    /// Where its qualifiers start.
    start: usize,
    /// Its precision, or the empty range before its type.
    precision: Range<usize>,
    is_output: bool,
}

fn is_float_type(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x');
    matches!(stem, "float" | "double" | "vec" | "dvec" | "mat" | "dmat")
}

/// A guess from the words of each statement is enough, as every change is compiled and run.
fn declarations(source: &Source) -> Vec<Declaration<'_>> {
    let offset = |word: &str| word.as_ptr().addr() - source.text.as_ptr().addr();
    let mut found = Vec::new();
    for (line, text) in (source.first_line..).zip(source.text.lines()) {
        let code = text.split("//").next().unwrap_or(text);
        for statement in code.split([';', '{', '}']) {
            // What follows a layout's parenthesis, up to the initializer.
            let head = statement
                .trim_start()
                .strip_prefix("layout")
                .and_then(|rest| rest.split_once(')'));
            let head = head
                .map_or(statement, |(_, rest)| rest)
                .split(['=', '[', ','])
                .next();
            let words: Vec<&str> = head.unwrap_or_default().split_whitespace().collect();
            let (qualifiers, ty, name) = match words[..] {
                ["precision", _, "float"] => (&words[..2], words[2], words[2]),
                [ref qualifiers @ .., ty, name] if is_float_type(ty) => (qualifiers, ty, name),
                _ => continue,
            };
            let is_word = |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let has = |wanted: &[&str]| qualifiers.iter().find(|word| wanted.contains(word));
            if words.iter().all(is_word) && has(&["const", "uniform", "in", "attribute"]).is_none()
            {
                let precision = has(&["lowp", "mediump", "highp"])
                    .map(|word| offset(word)..offset(word) + word.len() + 1);
                found.push(Declaration {
                    name,
                    line,
                    start: offset(words[0]),
                    precision: precision.unwrap_or(offset(ty)..offset(ty)),
                    is_output: has(&["out", "varying", "precision"]).is_some(),
                });
            }
        }
    }
    found
}

impl Declaration<'_> {
    /// The whole file with the change, and the changed line.
    fn change(
        &self,
        source: &Source,
        qualifier: &str,
        extension: Option<&str>,
    ) -> Option<(Source, String)> {
        let mut text = source.text.clone();
        if qualifier.ends_with("highp") {
            text.replace_range(self.precision.clone(), "highp ");
        }
        if qualifier.starts_with("precise") {
            text.insert_str(self.start, "precise ");
        }
        let line = text
            .lines()
            .nth((self.line - source.first_line) as usize)?
            .trim()
            .to_owned();
        if let Some(extension) = extension {
            let version = text[..self.start].rfind("#version")?;
            let next = version + text[version..].find('\n')? + 1;
            text.insert_str(next, &format!("#extension {extension} : require\n"));
        }
        Some((
            Source {
                text,
                ..source.clone()
            },
            line,
        ))
    }
}

/// The largest set of GPUs that give the same bits; `None` if the test cannot run.
fn agreeing(test: Test, gpus: &[Options]) -> Option<Vec<String>> {
    let results: Vec<Results> = gpus
        .iter()
        .map(|gpu| Results::new(&test, gpu).ok())
        .collect::<Option<_>>()?;
    let like = |one: &Results| -> Vec<String> {
        let same = gpus
            .iter()
            .zip(&results)
            .filter(|(_, other)| one.distance(other).is_none());
        same.map(|(gpu, _)| gpu.profile.name.clone()).collect()
    };
    results.iter().rev().map(like).max_by_key(Vec::len)
}

/// The change to one declaration in a test that makes the most GPUs agree, if any helps. The
/// variables nearest after the causes are tried first, then the outputs. `rebuild` makes the test
/// from a text of the file.
pub fn advise(
    source: &Source,
    rebuild: &dyn Fn(String) -> Option<Test>,
    gpus: &[Options],
    causes: &[Cause],
) -> Option<Advice> {
    let mut all = declarations(source);
    let worst = causes.first()?.line;
    let is_blamed = |line: u32| causes.iter().any(|cause| cause.line == line);
    let lines: Vec<&str> = source.text.lines().collect();
    let is_named_on_blamed_line = |name: &str| {
        let texts = causes
            .iter()
            .filter_map(|cause| lines.get(cause.line.checked_sub(source.first_line)? as usize));
        texts
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .any(|word| word == name)
    };
    all.sort_by_cached_key(|own| {
        let is_near =
            is_blamed(own.line) || (own.name != "float" && is_named_on_blamed_line(own.name));
        (
            own.line != worst,
            !is_near,
            !own.is_output,
            own.line.wrapping_sub(worst),
        )
    });
    let has_mediump = causes.iter().any(|cause| cause.pass == "mediump");
    let qualifiers = if has_mediump {
        &["highp", "precise highp"][..]
    } else {
        &["precise"]
    };
    let (mut best, mut most) = (None, agreeing(rebuild(source.text.clone())?, gpus)?.len());
    for own in all.iter().take(MAX_VARIABLES) {
        for &qualifier in qualifiers {
            let tried = [None]
                .into_iter()
                .chain(EXTENSIONS.map(Some))
                .find_map(|extension| {
                    let (changed, declaration) = own.change(source, qualifier, extension)?;
                    Some(Advice {
                        qualifier,
                        variable: own.name.to_owned(),
                        line: own.line,
                        declaration,
                        extension,
                        agreeing: agreeing(rebuild(changed.text)?, gpus)?,
                    })
                });
            if let Some(advice) = tried.filter(|advice| advice.agreeing.len() > most) {
                (most, best) = (advice.agreeing.len(), Some(advice));
            }
            if most == gpus.len() {
                return best;
            }
        }
    }
    best
}
