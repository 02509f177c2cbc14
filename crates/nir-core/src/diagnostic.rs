//! Source texts, positions in them, and messages that point at them.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{Level, Renderer, Snippet};

/// Where an instruction came from. Line 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    /// An index into [`ShaderInfo::files`](crate::ShaderInfo::files).
    pub file: u16,
    /// Counts from 1, in the file as given.
    pub line: u32,
    /// Counts from 1, and saturates.
    pub column: u16,
}

/// A text, and where it stands in the file that the user knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The file's name, for messages.
    pub name: String,
    /// The text itself.
    pub text: String,
    /// The line of that file on which the text begins, counting from 1.
    pub first_line: u32,
}

impl Source {
    /// A text that is a whole file.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            first_line: 1,
        }
    }

    /// An error that points at a byte of the text.
    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        let offset = self.text.floor_char_boundary(offset);
        let before = &self.text[..offset];
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let location = Location {
            file: self.name.clone(),
            line: self.first_line + before.matches('\n').count() as u32,
            column: before[start..].chars().count() as u32 + 1,
            text: self.text[start..].lines().next().unwrap_or("").to_owned(),
        };
        Diagnostic {
            location: Some(Box::new(location)),
            ..Diagnostic::error(message)
        }
    }

    /// An error at a line of the file and a byte column, both counting from 1.
    pub fn error_at_line(
        &self,
        line: u32,
        column: usize,
        message: impl Into<String>,
    ) -> Diagnostic {
        let earlier = line.saturating_sub(self.first_line) as usize;
        let start: usize = self
            .text
            .split_inclusive('\n')
            .take(earlier)
            .map(str::len)
            .sum();
        self.error_at(start + column.saturating_sub(1), message)
    }
}

/// The place that a [`Diagnostic`] points at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    /// Counts characters from 1.
    pub column: u32,
    /// The whole line.
    pub text: String,
}

impl Location {
    /// The line as it is shown, and the bytes of the character that the caret points at.
    fn excerpt(&self) -> (String, Range<usize>) {
        let plain = |c: char| {
            if c.is_control() || c.is_whitespace() {
                ' '
            } else {
                c
            }
        };
        // The last space gives the caret something to point at when the line ends too early.
        let line: String = self.text.chars().map(plain).chain([' ']).collect();
        // The renderer cuts the indentation off a long line, and cannot point into that.
        let indentation = line.find(|c| c != ' ').unwrap_or(0);
        let caret = line
            .char_indices()
            .take((self.column as usize).max(indentation + 1))
            .last();
        let span = caret.map_or(0..0, |(start, c)| start..start + c.len_utf8());
        (line, span)
    }
}

/// Whether a [`Diagnostic`] stops compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// It does not.
    Warning,
    /// It does.
    Error,
}

/// A message about the user's input. It displays with the source line and a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, if one place is to blame.
    pub location: Option<Box<Location>>,
}

impl Diagnostic {
    /// An error that has no one place.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            location: None,
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.severity {
            Severity::Warning => Level::Warning,
            Severity::Error => Level::Error,
        };
        let mut message = level.title(&self.message);
        let line;
        if let Some(at) = &self.location {
            let span;
            (line, span) = at.excerpt();
            let snippet = Snippet::source(&line)
                .line_start(at.line as usize)
                .origin(&at.file);
            message = message.snippet(snippet.annotation(level.span(span)));
        }
        write!(f, "{}", Renderer::plain().render(message))
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_place_in_any_line_can_be_shown() {
        for filler in [" ", "\t", "\r", "\u{1b}", "\u{3000}", "\u{301}", "é", "漢"] {
            for middle in ["", "x"] {
                let text = [filler.repeat(40), filler.repeat(200)].join(middle);
                let source = Source::new("a", &*text);
                for offset in 0..=text.len() {
                    let shown = source.error_at(offset, "wrong").to_string();
                    assert!(
                        shown.contains("--> a:1:") && !shown.contains(['\u{1b}', '\r']),
                        "{shown}"
                    );
                }
            }
        }
    }

    #[test]
    fn the_caret_is_under_its_character_after_tabs() {
        let shown = Source::new("a", "\t\tx =\ty;")
            .error_at(6, "wrong")
            .to_string();
        assert!(
            shown.contains("a:1:7") && shown.contains("|   x = y; \n  |       ^"),
            "{shown}"
        );
    }
}
