//! The preprocessor: text in, tokens out.

mod condition;
mod lexer;
mod macros;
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
    lexer: Lexer<'a>,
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
    arena: &'a Bump,
) -> Result<Preprocessed<'a>> {
    let mut preprocessor = Preprocessor {
        arena,
        options,
        lexer: Lexer::new(&source.text, source.first_line, arena),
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
        ..
    } = preprocessor;
    Ok(Preprocessed {
        tokens,
        language,
        all_invariant,
        warnings,
    })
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
        let mut line = Vec::new();
        loop {
            let end = self.read_line(&mut line)?;
            match &line[..] {
                [Token { text: "#", .. }] => {}
                [Token { text: "#", .. }, name, operands @ ..] => self.directive(name, operands)?,
                text if self.is_taking() => self.pending.extend_from_slice(text),
                _ => {}
            }
            self.started |= !line.is_empty();
            if end.kind == Kind::End {
                if let Some(open) = self.conditionals.last() {
                    bail!(open.at, "this conditional has no `#endif`");
                }
                self.flush()?;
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
        match directive.text {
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
            "error" => {
                let words = operands
                    .iter()
                    .flat_map(|token| [if token.spaced { " " } else { "" }, token.text]);
                bail!(directive.at, "#error{}", words.collect::<String>())
            }
            other => bail!(directive.at, "there is no directive `#{other}`"),
        }
    }

    fn line(&mut self, at: Position, operands: &[Token<'a>]) -> Result<()> {
        let mut tokens = Vec::new();
        self.expand(operands, Context::Text, &mut tokens)?;
        let mut evaluator = Evaluator::new(&tokens, at, true);
        let number = evaluator.expression()? as i32;
        if !evaluator.is_done() {
            self.file_number = evaluator.expression()?;
        }
        // Before GLSL 3.30 the number is that of the directive's own line.
        let own_line = !self.language.es && self.language.version < 330;
        self.line_shift = i64::from(number) + i64::from(own_line) - i64::from(self.lexer.line());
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
