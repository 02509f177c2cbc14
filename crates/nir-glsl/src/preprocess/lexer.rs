//! Splits text into preprocessing tokens.

use bumpalo::Bump;
use nir_core::Position;

use crate::error::{Result, bail, ensure};

const MAX_TOKEN_LENGTH: usize = 32768;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Any word, until the parser has told the next three kinds from it.
    Name,
    Keyword,
    TypeName,
    Reserved,
    Number,
    /// An operator or punctuation, or a character that has no meaning.
    Symbol,
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: Position,
    /// White space comes before it.
    pub spaced: bool,
    /// It was met in the expansion of the macro that it names, and so never expands.
    pub painted: bool,
}

impl Token<'_> {
    pub fn ends_line(&self) -> bool {
        matches!(self.kind, Kind::Newline | Kind::End)
    }
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind {
            Kind::End => write!(f, "the end of the file"),
            Kind::Newline => write!(f, "the end of the line"),
            _ => write!(f, "`{}`", self.text.escape_debug()),
        }
    }
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    offset: usize,
    file: u16,
    line: u32,
    line_start: usize,
    /// The offsets at which a line continuation was cut out, the next one last.
    splices: Vec<usize>,
}

fn newline_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\r', b'\n', ..] => 2,
        [b'\n' | b'\r', ..] => 1,
        _ => 0,
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn skip(bytes: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..]
        .iter()
        .take_while(|&&byte| belongs(byte))
        .count()
}

fn number_length(bytes: &[u8]) -> usize {
    let mut end = skip(bytes, 0, |byte| byte.is_ascii_digit());
    if bytes.get(end) == Some(&b'.') {
        end = skip(bytes, end + 1, |byte| byte.is_ascii_digit());
    }
    if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end..] {
        end += 2;
    }
    skip(bytes, end, is_word_byte)
}

/// The kind and length of the token with which a text begins.
pub(super) fn scan(text: &str) -> (Kind, usize) {
    let bytes = text.as_bytes();
    match bytes {
        [] => (Kind::End, 0),
        [b'\n' | b'\r', ..] => (Kind::Newline, newline_length(bytes)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [first, ..] if is_word_byte(*first) => (Kind::Name, skip(bytes, 1, is_word_byte)),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (Kind::Symbol, 3),
        [first, b'=', ..] if b"+-*/%<>=!&|^".contains(first) => (Kind::Symbol, 2),
        [first, second, ..] if first == second && b"+-<>&|^#".contains(first) => (Kind::Symbol, 2),
        _ => (Kind::Symbol, text.ceil_char_boundary(1)),
    }
}

pub(super) fn check_length(token_length: usize, at: Position) -> Result<()> {
    ensure!(
        token_length <= MAX_TOKEN_LENGTH,
        at,
        "a name or number passes the limit of {MAX_TOKEN_LENGTH} characters"
    );
    Ok(())
}

/// Cuts out each backslash that ends a line, with the line's end.
fn splice<'a>(text: &'a str, arena: &'a Bump) -> (&'a str, Vec<usize>) {
    let (mut joined, mut splices, mut copied) = (String::new(), Vec::new(), 0);
    for (offset, _) in text.match_indices('\\') {
        let length = newline_length(&text.as_bytes()[offset + 1..]);
        if length > 0 {
            joined.push_str(&text[copied..offset]);
            splices.push(joined.len());
            copied = offset + 1 + length;
        }
    }
    if splices.is_empty() {
        return (text, splices);
    }
    joined.push_str(&text[copied..]);
    splices.reverse();
    (arena.alloc_str(&joined), splices)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, file: u16, first_line: u32, arena: &'a Bump) -> Self {
        let (text, splices) = splice(text, arena);
        let offset = text.len() - text.trim_start_matches('\u{feff}').len();
        Self {
            text,
            offset,
            file,
            line: first_line,
            line_start: 0,
            splices,
        }
    }

    /// The line on which the next token will be looked for.
    pub fn line(&self) -> u32 {
        self.line
    }

    fn begin_line(&mut self, start: usize) {
        self.line = self.line.saturating_add(1);
        self.line_start = self.line_start.max(start);
    }

    fn position(&mut self) -> Position {
        while let Some(start) = self.splices.pop_if(|start| *start <= self.offset) {
            self.begin_line(start);
        }
        let column = u16::try_from(self.offset - self.line_start + 1).unwrap_or(u16::MAX);
        Position {
            file: self.file,
            line: self.line,
            column,
        }
    }

    fn skip_block_comment(&mut self) -> Result<()> {
        let at = self.position();
        self.offset += 2;
        loop {
            match &self.text.as_bytes()[self.offset..] {
                [] => bail!(at, "this comment never ends"),
                [b'*', b'/', ..] => break,
                rest @ [b'\n' | b'\r', ..] => {
                    self.offset += newline_length(rest);
                    self.begin_line(self.offset);
                }
                _ => self.offset += 1,
            }
        }
        self.offset += 2;
        Ok(())
    }

    pub fn next(&mut self) -> Result<Token<'a>> {
        let (bytes, start) = (self.text.as_bytes(), self.offset);
        loop {
            match &bytes[self.offset..] {
                [b' ' | b'\t' | b'\x0b' | b'\x0c', ..] => self.offset += 1,
                [b'/', b'/', ..] => {
                    self.offset = skip(bytes, self.offset, |byte| byte != b'\n' && byte != b'\r')
                }
                [b'/', b'*', ..] => self.skip_block_comment()?,
                _ => break,
            }
        }
        let (at, spaced) = (self.position(), self.offset > start);
        let rest = &self.text[self.offset..];
        let (kind, length) = scan(rest);
        check_length(length, at)?;
        self.offset += length;
        if kind == Kind::Newline {
            self.begin_line(self.offset);
        }
        Ok(Token {
            kind,
            text: &rest[..length],
            at,
            spaced,
            painted: false,
        })
    }
}
