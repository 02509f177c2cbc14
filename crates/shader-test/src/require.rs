//! The `[require]` section.

use driver::{Api, Diagnostic, Source};
use gl_stack::{Context, gl};

use crate::commands::Command;
use crate::line::{Line, Relation, integer, lines};

enum Condition {
    /// Its name, and whether it must be there or must not.
    Extension(String, bool),
    /// As in 43.
    Gl(Relation, u32),
    /// As in 430.
    Glsl(Relation, u32),
    Limit(Option<u32>, Relation, i64),
}

pub(crate) struct Requirements {
    /// Each with its text.
    conditions: Vec<(Condition, String)>,
    pub api: Api,
    /// The version of a shader that has no `#version`.
    pub glsl_version: Option<u16>,
    pub size: [i32; 2],
    /// Where in the file the size is given.
    pub size_offset: usize,
    pub depth_buffer: bool,
    pub separate_shaders: bool,
    /// All stages are one program, which is linked as a separable one.
    pub is_separable: bool,
    pub spirv: bool,
    /// The vertex outputs that transform feedback records.
    pub feedback: Vec<String>,
    /// The location and the index of fragment outputs, by name.
    pub outputs: Vec<(String, (u32, u32))>,
    /// What a saved program has lost.
    pub omissions: Vec<String>,
    pub distinct_bindings: bool,
}

impl Default for Requirements {
    fn default() -> Self {
        Self {
            conditions: Vec::new(),
            api: Api::Compatibility,
            glsl_version: None,
            size: [250; 2],
            size_offset: 0,
            depth_buffer: false,
            separate_shaders: false,
            is_separable: false,
            spirv: false,
            feedback: Vec::new(),
            outputs: Vec::new(),
            omissions: Vec::new(),
            distinct_bindings: false,
        }
    }
}

/// The relation and the two numbers of a line that ends as in `>= 4.30`, with or without the space.
fn version(line: &Line, first: usize) -> Result<(Relation, u32, u32), Diagnostic> {
    let text = line.words[first..].concat();
    let (relation, number) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let numbers = number
        .split_once('.')
        .and_then(|(major, minor)| major.parse::<u8>().ok().zip(minor.parse::<u8>().ok()));
    let parsed = Relation::parse(relation)
        .zip(numbers)
        .map(|(relation, (major, minor))| (relation, major.into(), minor.into()));
    parsed.ok_or_else(|| {
        line.error(
            first,
            "expected a comparison with a version, as in `>= 3.30`",
        )
    })
}

impl Requirements {
    /// As in piglit, a line that starts with no known word is a comment.
    pub fn parse(&mut self, source: &Source, body: &str) -> Result<(), Diagnostic> {
        for line in lines(source, body) {
            let limit = |at: usize| -> Result<_, Diagnostic> {
                let name = line.read(at, "the name of a limit", |name| Some(gl::value_of(name)))?;
                Ok(Condition::Limit(
                    name,
                    line.read(at + 1, "a comparison", Relation::parse)?,
                    line.read(at + 2, "an integer", integer)?,
                ))
            };
            let condition = match line.words[..] {
                ["GL" | "GLSL", ..] => self.parse_version(&line)?,
                ["INT", ..] => limit(1)?,
                ["FEEDBACK", ref names @ ..] => {
                    (self.feedback).extend(names.iter().map(|&name| name.to_owned()));
                    continue;
                }
                ["FRAGDATA", name, ..] => {
                    let number = |index| line.read(index, "an integer", |word| word.parse().ok());
                    (self.outputs).push((name.to_owned(), (number(2)?, number(3)?)));
                    continue;
                }
                ["INCOMPLETE", ..] => {
                    let text = source.text[line.offset..]
                        .lines()
                        .next()
                        .unwrap_or_default();
                    (self.omissions).push(text.trim().replacen("INCOMPLETE ", "", 1));
                    continue;
                }
                [name, ..] if name.starts_with("GL_MAX_") || name.starts_with("GL_NUM_") => {
                    limit(0)?
                }
                [name, ..] if name.trim_start_matches('!').starts_with("GL_") => {
                    Condition::Extension(
                        name.trim_start_matches('!').to_owned(),
                        !name.starts_with('!'),
                    )
                }
                _ => {
                    self.parse_setting(&line)?;
                    continue;
                }
            };
            self.conditions.push((condition, line.words.join(" ")));
        }
        Ok(())
    }

    fn parse_version(&mut self, line: &Line) -> Result<Condition, Diagnostic> {
        let api = match line.words.get(1) {
            Some(&"ES") => Some(Api::Es),
            Some(&"CORE") => Some(Api::Core),
            Some(&"COMPAT") => Some(Api::Compatibility),
            _ => None,
        };
        self.api = api.unwrap_or(self.api);
        let (relation, major, minor) = version(line, 1 + usize::from(api.is_some()))?;
        if line.words[0] == "GL" {
            return Ok(Condition::Gl(relation, 10 * major + minor));
        }
        self.glsl_version = Some((100 * major + minor) as u16);
        Ok(Condition::Glsl(relation, 100 * major + minor))
    }

    fn parse_setting(&mut self, line: &Line) -> Result<(), Diagnostic> {
        let extent = |index| {
            line.read(index, "a positive size", |word| {
                word.parse().ok().filter(|&size| size > 0)
            })
        };
        match line.words[..] {
            ["SIZE", ..] => (self.size, self.size_offset) = ([extent(1)?, extent(2)?], line.offset),
            ["depthbuffer"] => self.depth_buffer = true,
            ["SSO", "ENABLED"] => self.separate_shaders = true,
            ["SEPARABLE", "PROGRAM", "ENABLED"] => self.is_separable = true,
            ["SPIRV", "YES" | "ONLY"] => self.spirv = true,
            ["distinct", "bindings"] => self.distinct_bindings = true,
            _ if Command::parse(line).is_ok() => {
                return Err(line.error(
                    0,
                    "this command would never run; it belongs in the [test] section",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// The text of the first requirement that a context does not meet.
    pub fn unmet(&self, context: &Context) -> Option<&str> {
        let mut extensions = None;
        let mut is_met = |condition: &Condition| match condition {
            Condition::Extension(name, wanted) => {
                extensions
                    .get_or_insert_with(|| context.extensions())
                    .contains(&name.as_str())
                    == *wanted
            }
            Condition::Gl(relation, wanted) => {
                let [major, minor] = context.version();
                relation.holds((10 * major + minor).into(), (*wanted).into())
            }
            Condition::Glsl(relation, wanted) => {
                relation.holds(context.glsl_version().into(), (*wanted).into())
            }
            Condition::Limit(name, relation, wanted) => {
                let value = name.and_then(|name| context.get(name).ok());
                value.is_some_and(|value| relation.holds(value.numbers()[0], *wanted as f64))
            }
        };
        self.conditions
            .iter()
            .find(|(condition, _)| !is_met(condition))
            .map(|(_, text)| text.as_str())
    }
}
