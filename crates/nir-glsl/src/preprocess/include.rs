//! `#include`, and the macros that the options define.

use nir_core::Position;
use nir_core::limits::MAX_SOURCE_BYTES;

use super::lexer::{Lexer, Token};
use super::{Preprocessor, spelling};
use crate::error::{Error, Result, bail, ensure};

const MAX_DEPTH: usize = 64;

/// Shaders that use `#include` often enable one of these first.
pub(super) const EXTENSIONS: [&str; 3] = [
    "GL_ARB_shading_language_include",
    "GL_GOOGLE_include_directive",
    "GL_GOOGLE_cpp_style_line_directive",
];

/// A file that goes on when the one that it includes has ended.
pub(super) struct Suspended<'a> {
    lexer: Lexer<'a>,
    line_shift: i64,
    file_number: i64,
    open_conditionals: usize,
}

/// What stands between the quotes or the angle brackets.
pub(super) fn file_name(tokens: &[Token]) -> Option<String> {
    match tokens {
        [open, name @ .., close]
            if matches!((open.text, close.text), ("\"", "\"") | ("<", ">")) =>
        {
            Some(spelling(name).trim_start().to_owned())
        }
        _ => None,
    }
}

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn include(&mut self, at: Position, operands: &[Token]) -> Result<()> {
        let Some(includer) = &self.options.includer else {
            bail!(at, "there is no directive `#include`")
        };
        let Some(name) = file_name(operands) else {
            bail!(at, "expected `#include \"FILE\"` or `#include <FILE>`")
        };
        ensure!(
            self.suspended.len() < MAX_DEPTH,
            at,
            "includes are nested deeper than the limit of {MAX_DEPTH}; does a file include itself?"
        );
        let sources = &mut self.files.sources;
        let source = (includer.find(&sources[usize::from(at.file)].name, &name))
            .map_err(|message| Error::new(operands[0].at, message))?;
        let known = sources.iter().position(|known| known.name == source.name);
        let file = known.unwrap_or(sources.len());
        if self.included_once.contains(&file) {
            return Ok(());
        }
        // An empty file counts too, so that the limit bounds the number of includes.
        self.included_bytes += source.text.len().max(1024);
        ensure!(
            self.included_bytes <= MAX_SOURCE_BYTES,
            at,
            "the included files pass the limit of {} MiB",
            MAX_SOURCE_BYTES >> 20
        );
        let lexer = Lexer::new(
            self.arena.alloc_str(&source.text),
            file as u16,
            1,
            self.arena,
        );
        sources.extend(known.is_none().then_some(source));
        self.suspended.push(Suspended {
            lexer: std::mem::replace(&mut self.lexer, lexer),
            line_shift: std::mem::take(&mut self.line_shift),
            file_number: self.file_number,
            open_conditionals: self.conditionals.len(),
        });
        Ok(())
    }

    /// Ends the present file, and says whether another one goes on.
    pub(super) fn end_file(&mut self) -> Result<bool> {
        let outer = self.suspended.pop();
        let inherited = outer.as_ref().map_or(0, |outer| outer.open_conditionals);
        if let [.., open] = self.conditionals.get(inherited..).unwrap_or_default() {
            bail!(open.at, "this conditional has no `#endif`");
        }
        self.flush()?;
        let Some(outer) = outer else {
            return Ok(false);
        };
        (self.lexer, self.line_shift, self.file_number) =
            (outer.lexer, outer.line_shift, outer.file_number);
        Ok(true)
    }

    /// The tokens of a text that is in no file, all at one position.
    pub(super) fn tokens_of(&self, text: &str, at: Position) -> Result<Vec<Token<'a>>> {
        let mut lexer = Lexer::new(self.arena.alloc_str(text), 0, 0, self.arena);
        let mut tokens = Vec::new();
        loop {
            match lexer.next()? {
                token if token.ends_line() => return Ok(tokens),
                token => tokens.push(Token { at, ..token }),
            }
        }
    }

    pub(super) fn define_from_options(&mut self) -> Result<()> {
        for (name, value) in &self.options.defines {
            let nowhere = Position::default();
            let defined = self
                .tokens_of(&format!("{name} {value}"), nowhere)
                .and_then(|tokens| match &tokens[..] {
                    [first, rest @ ..] if first.kind == super::Kind::Name && !name.is_empty() => {
                        self.define(*first, rest)
                    }
                    _ => bail!(nowhere, "expected a macro name"),
                });
            defined.map_err(|error| {
                Error::new(
                    nowhere,
                    format!("cannot define `{name}`: {}", error.message),
                )
            })?;
        }
        Ok(())
    }
}
