//! From text to a [`Model`].

mod buffer;
mod command;
mod graphics;
mod pipeline;
mod scene;
mod shader;
mod words;

use std::collections::BTreeMap;

use driver::{Diagnostic, Source};

use crate::model::Model;
use crate::{ReadFile, features};
use words::Words;

pub enum Stop {
    Invalid(Diagnostic),
    /// The script is valid, but needs what is not implemented.
    Unsupported(Diagnostic),
}

type Parsed<T = ()> = Result<T, Stop>;

/// Each of these has names of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Shader,
    Buffer,
    Sampler,
    Model,
    Scene,
    Pipeline,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Shader => "shader",
            Self::Buffer => "buffer",
            Self::Sampler => "sampler",
            Self::Model => "bottom-level acceleration structure",
            Self::Scene => "top-level acceleration structure",
            Self::Pipeline => "pipeline",
        }
    }
}

struct Parser<'a> {
    words: Words<'a>,
    read_file: ReadFile<'a>,
    model: Model,
    names: BTreeMap<(Kind, &'a str), usize>,
    virtual_files: BTreeMap<&'a str, Source>,
}

/// Also gives what it has read before it stopped.
pub fn parse(source: &Source, read_file: ReadFile) -> (Model, Parsed) {
    let mut parser = Parser {
        words: Words::new(source),
        read_file,
        model: Model::default(),
        names: BTreeMap::new(),
        virtual_files: BTreeMap::new(),
    };
    let result = parser.script();
    (parser.model, result)
}

impl<'a> Parser<'a> {
    fn script(&mut self) -> Parsed {
        let source = self.words.source;
        if source.text.len() > nir_core::limits::MAX_SOURCE_BYTES {
            let limit = nir_core::limits::MAX_SOURCE_BYTES >> 20;
            return self.words.invalid(format!(
                "the script is longer than the limit of {limit} MiB"
            ));
        }
        if !source
            .text
            .trim_start_matches('\u{feff}')
            .starts_with("#!amber")
        {
            return match source.text.lines().any(|line| line.starts_with("[test]")) {
                true => self.words.unsupported("VkScript, Amber's older format,"),
                false => self
                    .words
                    .invalid("an AmberScript file starts with `#!amber`"),
            };
        }
        while let Some(word) = self.words.next() {
            self.item(word)?;
        }
        Ok(())
    }

    fn item(&mut self, word: &'a str) -> Parsed {
        match word {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" => self.require(features::has_feature),
            "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => self.require(features::has_extension),
            // The only datum is a time limit, and here a shader has a step budget.
            "SET" => {
                self.words
                    .expect_all(&["ENGINE_DATA", "fence_timeout_ms"])?;
                self.words.count().map(drop)
            }
            "VIRTUAL_FILE" => self.virtual_file(),
            "SHADER" => self.shader(),
            "BUFFER" => self.buffer(),
            "IMAGE" => self.image(),
            "SAMPLER" => self.sampler(),
            "ACCELERATION_STRUCTURE" => self.acceleration_structure(),
            "PIPELINE" => self.pipeline(),
            "DERIVE_PIPELINE" => self.derived_pipeline(),
            "STRUCT" | "DEBUG" => self.words.unsupported(format!("`{word}`")),
            _ => {
                let step = self.command(word, true)?;
                self.model.commands.push(step);
                Ok(())
            }
        }
    }

    fn require(&mut self, is_there: fn(&str) -> bool) -> Parsed {
        let name = self.words.word("a name")?;
        if is_there(name) {
            Ok(())
        } else {
            self.words.unsupported(format!("`{name}`"))
        }
    }

    /// Reads the name of a new thing, which is to get this index.
    fn declare(&mut self, kind: Kind, index: usize) -> Parsed<&'a str> {
        let name = self.words.word("a name")?;
        match self.names.insert((kind, name), index) {
            Some(_) => self
                .words
                .invalid(format!("there is already a {} `{name}`", kind.noun())),
            None => Ok(name),
        }
    }

    /// Reads the name of something that has been declared.
    fn known(&mut self, kind: Kind) -> Parsed<usize> {
        let name = self.words.word("a name")?;
        match self.names.get(&(kind, name)) {
            Some(&index) => Ok(index),
            None => self
                .words
                .invalid(format!("there is no {} `{name}`", kind.noun())),
        }
    }

    /// Reads a path, and the file there.
    fn file(&mut self) -> Parsed<(&'a str, Vec<u8>)> {
        let path = self.words.word("a file's name")?;
        match (self.read_file)(path) {
            Ok(bytes) => Ok((path, bytes)),
            Err(error) => self.words.invalid(format!("cannot read `{path}`: {error}")),
        }
    }
}
