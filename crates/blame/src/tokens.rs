//! The sections of a test, and the tokens of its shaders.

use std::ops::Range;

pub struct Section<'a> {
    /// Its first line, with the line's end. That of the comment before all sections is empty.
    pub header: &'a str,
    pub body: Range<usize>,
}

impl Section<'_> {
    pub fn is_glsl(&self) -> bool {
        self.header.trim_end().ends_with(" shader]")
    }
}

pub fn sections(text: &str) -> Vec<Section<'_>> {
    let (mut all, mut end) = (
        vec![Section {
            header: "",
            body: 0..0,
        }],
        0,
    );
    for line in text.split_inclusive('\n') {
        end += line.len();
        if line.starts_with('[') {
            all.push(Section {
                header: line,
                body: end..end,
            });
        }
        all.last_mut().expect("there is a first").body.end = end;
    }
    all
}

/// A word, a number, an operator, a bracket or a whole directive.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// For a bracket, the index of the matching one; otherwise its own.
    pub partner: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_name(&self) -> bool {
        self.text
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }

    pub fn is_number(&self) -> bool {
        self.text
            .trim_start_matches('.')
            .starts_with(|c: char| c.is_ascii_digit())
    }
}

/// The length of what a text starts with, and whether that is a token.
fn first(text: &str) -> (usize, bool) {
    let until = |is_end: &dyn Fn(usize, char) -> bool| {
        let mut characters = text.char_indices().skip(1);
        characters
            .find(|&(index, c)| is_end(index, c))
            .map_or(text.len(), |(index, _)| index)
    };
    let line = || until(&|index, c| c == '\n' && !text[..index].ends_with('\\'));
    match text.as_bytes() {
        [b'/', b'/', ..] => (line(), false),
        [b'/', b'*', ..] => (
            text[2..].find("*/").map_or(text.len(), |end| end + 4),
            false,
        ),
        [b'#', ..] => (line(), true),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let is_sign = |index: usize, c| {
                matches!(c, '+' | '-')
                    && text[..index].ends_with(['e', 'E'])
                    && !text.starts_with("0x")
            };
            (
                until(&|index, c| !(c.is_ascii_alphanumeric() || c == '.' || is_sign(index, c))),
                true,
            )
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (
            until(&|_, c| !(c.is_ascii_alphanumeric() || c == '_')),
            true,
        ),
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (3, true),
        [a, b, ..] if b"+-<>&|^".contains(a) && a == b => (2, true),
        [a, b'=', ..] if b"+-*/%<>=!&|^".contains(a) => (2, true),
        _ => (until(&|_, _| true), !text.starts_with(char::is_whitespace)),
    }
}

/// The tokens in a part of a text, without comments.
pub fn split(text: &str, part: Range<usize>) -> Vec<Token<'_>> {
    let (mut tokens, mut open, mut start) = (Vec::<Token>::new(), Vec::new(), part.start);
    while start < part.end {
        let (length, is_token) = first(&text[start..part.end]);
        if is_token {
            let (text, own) = (&text[start..start + length], tokens.len());
            let mut partner = own;
            match text {
                "(" | "[" | "{" => open.push(own),
                ")" | "]" | "}" => partner = open.pop().unwrap_or(own),
                _ => {}
            }
            tokens.push(Token {
                text,
                start,
                partner,
            });
            tokens[partner].partner = own;
            tokens[own].partner = partner;
        }
        start += length;
    }
    tokens
}

/// The tokens of each GLSL section.
pub fn shaders(text: &str) -> impl Iterator<Item = Vec<Token<'_>>> {
    let glsl = sections(text).into_iter().filter(Section::is_glsl);
    glsl.map(|section| split(text, section.body))
}
