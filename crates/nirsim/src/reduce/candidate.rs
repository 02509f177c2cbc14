//! A text that the reducer tries.
//!
//! The edits know a `.shader_test` by its sections. AmberScript is given such headers for the time
//! of the search, which tell its GLSL from its commands.

use driver::{Diagnostic, Source, Stage};
use hazard::{Line, Lines};
use nir_core::Position;
use shader_test::{Test, Workload};

use crate::files;

const AMBER: &str = "#!amber";
const COMMANDS: &str = "[test]\n";
const GLSL: &str = "[amber shader]\n";

pub enum Candidate {
    Test(Box<Test>),
    Amber(Box<amber::Script>),
}

/// The AmberScript that a text stands for, without its first line; `None` if it is a test.
fn amber_of(text: &str) -> Option<String> {
    let own = text
        .split_inclusive('\n')
        .filter(|line| ![COMMANDS, GLSL].contains(line));
    (!text.contains("[require]")).then(|| own.collect())
}

impl Candidate {
    /// A file's text as the edits take it.
    pub fn sectioned(text: String) -> String {
        let Some(rest) = text.trim_start_matches('\u{feff}').strip_prefix(AMBER) else {
            return text;
        };
        let (mut out, mut is_glsl) = (COMMANDS.to_owned(), false);
        for line in rest.lines() {
            let words: Vec<&str> = line.split_whitespace().collect();
            if words == ["END"] && std::mem::take(&mut is_glsl) {
                out += COMMANDS;
            }
            // At the start of a line, a bracket would open a section.
            out.extend([if line.starts_with('[') { " " } else { "" }, line, "\n"]);
            if matches!(words[..], ["SHADER", _, _, "GLSL", ..])
                && !words.iter().any(|word| word.ends_with("FILE"))
            {
                out += GLSL;
                is_glsl = true;
            }
        }
        out
    }

    /// The file that a text stands for, with a comment at its top.
    pub fn file(comment: &str, text: &str) -> String {
        match amber_of(text) {
            Some(script) => format!("{AMBER}\n# {comment}\n{script}"),
            None => format!("# {comment}\n{text}"),
        }
    }

    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostic> {
        Ok(match amber_of(text) {
            Some(script) => Self::Amber(
                files::parse_amber(&Source::new(name, format!("{AMBER}\n{script}")))?.into(),
            ),
            None => Self::Test(Test::parse(&Source::new(name, text))?.into()),
        })
    }

    pub fn workload(&self) -> &dyn Workload {
        match self {
            Self::Test(test) => &**test,
            Self::Amber(script) => &**script,
        }
    }
}

impl Lines for Candidate {
    fn find(&self, stage: Stage, position: Position) -> Option<Line> {
        match self {
            Self::Test(test) => test.find(stage, position),
            Self::Amber(script) => {
                let source = script.source();
                let text = source
                    .text
                    .lines()
                    .nth(position.line.checked_sub(1)? as usize)?;
                script.holds_glsl_of(stage).then(|| Line {
                    file: source.name.clone(),
                    number: position.line,
                    text: text.to_owned(),
                })
            }
        }
    }
}
