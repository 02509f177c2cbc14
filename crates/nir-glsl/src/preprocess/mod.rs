//! The preprocessor: text in, tokens out.

mod condition;
mod include;
mod lexer;
mod macros;
mod shadertoy;
#[cfg(test)]
mod tests;
mod version;

use std::rc::Rc;

use bumpalo::Bump;
use hashbrown::HashMap;
use nir_core::limits::MAX_INSTRUCTIONS;
use nir_core::{Position, Source, Stage};

use crate::Options;
use crate::error::{Error, Nesting, Result, bail, ensure};
use crate::files::{Files, Renumbering};
use crate::language::Language;
use condition::Evaluator;
use lexer::Lexer;
pub(crate) use lexer::{Kind, Token};
use macros::{Context, Macro};

pub(crate) struct Preprocessed<'a> {
    /// The last one is [`Kind::End`].
    pub tokens: Vec<Token<'a>>,
    pub language: Language,
    /// `#pragma STDGL invariant(all)`.
    pub all_invariant: bool,
    pub warnings: Vec<Error>,
    /// The `#version`, `#extension` and `#pragma` lines, which the tokens do not show.
    directives: String,
}

impl Preprocessed<'_> {
    /// A source that gives the same tokens and needs no include or macro.
    pub fn text(&self) -> String {
        let mut text = self.directives.clone();
        for (token, next) in self.tokens.iter().zip(&self.tokens[1..]) {
            let (at, then) = (token.at, next.at);
            text += token.text;
            if (at.file, at.line) != (then.file, then.line) || next.kind == Kind::End {
                text.push('\n');
            } else if next.spaced
                || usize::from(at.column) + token.text.len() != usize::from(then.column)
            {
                text.push(' ');
            }
        }
        text
    }
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    at: Position,
    state: Branch,
    seen_else: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taking,
    /// No branch has been taken yet.
    Seeking,
    /// One has, or the whole conditional is skipped.
    Done,
}

struct Preprocessor<'a, 'o> {
    arena: &'a Bump,
    options: &'o Options,
    files: &'o mut Files,
    lexer: Lexer<'a>,
    suspended: Vec<include::Suspended<'a>>,
    /// The files that have `#pragma once`.
    included_once: Vec<usize>,
    included_bytes: usize,
    directives: String,
    language: Language,
    macros: HashMap<&'a str, Rc<Macro<'a>>>,
    conditionals: Vec<Conditional>,
    /// Text that waits for expansion, since a macro's arguments may span lines and conditionals.
    pending: Vec<Token<'a>>,
    output: Vec<Token<'a>>,
    /// Something other than comments has been read.
    started: bool,
    /// How many braces the output leaves open.
    open_braces: isize,
    /// `__LINE__` less the line in the file.
    line_shift: i64,
    file_number: i64,
    all_invariant: bool,
    warnings: Vec<Error>,
    work: usize,
    depth: usize,
}

impl Nesting for Preprocessor<'_, '_> {
    fn depth(&mut self) -> &mut usize {
        &mut self.depth
    }
}

pub(crate) fn preprocess<'a>(
    stage: Stage,
    source: &'a Source,
    options: &Options,
    files: &mut Files,
    arena: &'a Bump,
) -> Result<Preprocessed<'a>> {
    let mut preprocessor = Preprocessor {
        arena,
        options,
        files,
        lexer: Lexer::new(&source.text, 0, source.first_line, arena),
        suspended: Vec::new(),
        included_once: Vec::new(),
        included_bytes: 0,
        directives: String::new(),
        language: version::default_language(stage, options),
        macros: HashMap::new(),
        conditionals: Vec::new(),
        pending: Vec::new(),
        output: Vec::new(),
        started: false,
        open_braces: 0,
        line_shift: 1 - i64::from(source.first_line),
        file_number: 0,
        all_invariant: false,
        warnings: Vec::new(),
        work: 0,
        depth: 0,
    };
    preprocessor.run()?;
    let Preprocessor {
        output: tokens,
        language,
        all_invariant,
        warnings,
        directives,
        ..
    } = preprocessor;
    Ok(Preprocessed {
        tokens,
        language,
        all_invariant,
        warnings,
        directives,
    })
}

/// The tokens as they were written, with each stretch of white space as one space.
fn spelling(tokens: &[Token]) -> String {
    let words = tokens.iter();
    words
        .flat_map(|token| [if token.spaced { " " } else { "" }, token.text])
        .collect()
}

fn expect_end(rest: &[Token]) -> Result<()> {
    match rest {
        [] => Ok(()),
        [extra, ..] => bail!(extra.at, "expected the end of the directive, found {extra}"),
    }
}

fn macro_name<'a, 't>(
    directive: &Token,
    operands: &'t [Token<'a>],
) -> Result<(Token<'a>, &'t [Token<'a>])> {
    match operands {
        [name, rest @ ..] if name.kind == Kind::Name => Ok((*name, rest)),
        _ => bail!(directive.at, "`#{}` needs a macro name", directive.text),
    }
}

impl<'a> Preprocessor<'a, '_> {
    fn run(&mut self) -> Result<()> {
        self.define_from_options()?;
        let mut line = Vec::new();
        loop {
            let (end, depth) = (self.read_line(&mut line)?, self.suspended.len());
            match &line[..] {
                [Token { text: "#", .. }] => {}
                [Token { text: "#", .. }, name, operands @ ..] => self.directive(name, operands)?,
                text if self.is_taking() => self.pending.extend_from_slice(text),
                _ => {}
            }
            // An included file may hold the `#version`.
            let has_entered_file = self.suspended.len() > depth;
            self.started |= !line.is_empty() && !has_entered_file;
            if end.kind == Kind::End && !has_entered_file && !self.end_file()? {
                if self.options.shadertoy && self.language.stage == Stage::Fragment {
                    self.complete_shadertoy()?;
                }
                self.output.push(end);
                return Ok(());
            }
        }
    }

    /// Gives the token that ends the line.
    fn read_line(&mut self, line: &mut Vec<Token<'a>>) -> Result<Token<'a>> {
        line.clear();
        loop {
            let token = self.lexer.next()?;
            if token.ends_line() {
                return Ok(token);
            }
            let count = line.len() + self.pending.len();
            ensure!(
                count < MAX_INSTRUCTIONS,
                token.at,
                "the shader passes the limit of {MAX_INSTRUCTIONS} tokens"
            );
            line.push(token);
        }
    }

    fn flush(&mut self) -> Result<()> {
        let (pending, mut output) = (
            std::mem::take(&mut self.pending),
            std::mem::take(&mut self.output),
        );
        output.reserve(pending.len() + 1);
        let start = output.len();
        self.expand(&pending, Context::Text, &mut output)?;
        let count = |brace| {
            output[start..]
                .iter()
                .filter(|token| token.text == brace)
                .count() as isize
        };
        self.open_braces += count("{") - count("}");
        self.output = output;
        Ok(())
    }

    fn is_taking(&self) -> bool {
        self.conditionals
            .last()
            .is_none_or(|open| open.state == Branch::Taking)
    }

    fn directive(&mut self, name: &Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        match name.text {
            "if" | "ifdef" | "ifndef" => {
                let state = if self.is_taking() {
                    self.choose(name, operands)?
                } else {
                    Branch::Done
                };
                self.conditionals.push(Conditional {
                    at: name.at,
                    state,
                    seen_else: false,
                });
                Ok(())
            }
            "elif" | "else" | "endif" => self.next_branch(name, operands),
            _ if !self.is_taking() => Ok(()),
            _ => {
                self.flush()?;
                self.command(name, operands)
            }
        }
    }

    fn choose(&mut self, directive: &Token<'a>, operands: &[Token<'a>]) -> Result<Branch> {
        let taken = match directive.text {
            "else" => true,
            "ifdef" | "ifndef" => {
                let (name, rest) = macro_name(directive, operands)?;
                expect_end(rest)?;
                self.is_defined(&name) == (directive.text == "ifdef")
            }
            _ => {
                let mut tokens = Vec::new();
                self.expand(operands, Context::Condition, &mut tokens)?;
                let mut evaluator = Evaluator::new(&tokens, directive.at, self.language.es);
                let value = evaluator.expression()?;
                evaluator.finish()?;
                value != 0
            }
        };
        Ok(if taken {
            Branch::Taking
        } else {
            Branch::Seeking
        })
    }

    fn next_branch(&mut self, directive: &Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        let Some(mut open) = self.conditionals.pop() else {
            bail!(directive.at, "`#{}` without `#if`", directive.text)
        };
        if directive.text != "elif" && self.is_taking() {
            expect_end(operands)?;
        }
        if directive.text != "endif" {
            ensure!(
                !open.seen_else,
                directive.at,
                "`#{}` after `#else`",
                directive.text
            );
            open.seen_else = directive.text == "else";
            open.state = if open.state == Branch::Seeking {
                self.choose(directive, operands)?
            } else {
                Branch::Done
            };
            self.conditionals.push(open);
        }
        Ok(())
    }

    fn command(&mut self, directive: &Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        let first = operands.first().map_or("", |token| token.text);
        let has_includes = self.options.includer.is_some();
        match (directive.text, first) {
            ("extension", name) if has_includes && include::EXTENSIONS.contains(&name) => {
                return Ok(());
            }
            ("pragma", "once") => self.included_once.push(directive.at.file.into()),
            (name @ ("version" | "extension" | "pragma"), _) => {
                self.directives += &format!("#{name}{}\n", spelling(operands));
            }
            _ => {}
        }
        match directive.text {
            "include" => self.include(directive.at, operands),
            "define" => {
                let (name, rest) = macro_name(directive, operands)?;
                self.define(name, rest)
            }
            "undef" => {
                let (name, rest) = macro_name(directive, operands)?;
                expect_end(rest)?;
                self.undefine(name)
            }
            "version" => self.version(directive.at, operands),
            "extension" => self.extension(directive.at, operands),
            "line" => self.line(directive.at, operands),
            "pragma" => self.pragma(directive.at, operands),
            "error" => bail!(directive.at, "#error{}", spelling(operands)),
            other => bail!(directive.at, "there is no directive `#{other}`"),
        }
    }

    fn line(&mut self, at: Position, operands: &[Token<'a>]) -> Result<()> {
        // Tools that know `#include` write a file's name in place of the number of a source string.
        let quote = operands.iter().position(|token| token.text == "\"");
        let quote = quote.filter(|_| self.options.includer.is_some());
        let mut name = quote.and_then(|quote| include::file_name(&operands[quote..]));
        let numbers = quote.filter(|_| name.is_some()).unwrap_or(operands.len());
        let mut tokens = Vec::new();
        self.expand(&operands[..numbers], Context::Text, &mut tokens)?;
        let mut evaluator = Evaluator::new(&tokens, at, true);
        let number = evaluator.expression()? as i32;
        if !evaluator.is_done() {
            self.file_number = evaluator.expression()?;
            let own = &self.files.sources[usize::from(at.file)].name;
            name = Some(match self.file_number {
                0 => own.clone(),
                number => format!("{own} (source string {number})"),
            });
        }
        // Before GLSL 3.30 the number is that of the directive's own line.
        let own_line = !self.language.es && self.language.version < 330;
        self.line_shift = i64::from(number) + i64::from(own_line) - i64::from(self.lexer.line());
        let shift = self.line_shift;
        self.files
            .renumberings
            .push(Renumbering { at, shift, name });
        evaluator.finish()
    }

    fn pragma(&mut self, at: Position, operands: &[Token]) -> Result<()> {
        if let [
            name @ Token {
                text: "debug" | "optimize",
                ..
            },
            ..,
        ] = operands
        {
            ensure!(
                self.open_braces == 0,
                at,
                "the pragma {name} must be outside functions"
            );
        }
        if operands
            .iter()
            .map(|token| token.text)
            .eq(["STDGL", "invariant", "(", "all", ")"])
        {
            let Language {
                stage, es, version, ..
            } = self.language;
            let refused = stage == Stage::Fragment && es && version >= 300;
            ensure!(
                !refused,
                at,
                "a fragment shader cannot make all its outputs invariant"
            );
            self.all_invariant = true;
        }
        Ok(())
    }
}
