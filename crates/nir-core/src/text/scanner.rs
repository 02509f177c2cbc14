//! The words and signs of the text form. Spaces, line ends and `//` comments only separate them.

use std::str::FromStr;

use serde::de::DeserializeOwned;

use crate::{Diagnostic, Source};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    source: &'a Source,
    /// What is left, from the start of the next token.
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a Source) -> Self {
        let mut scanner = Self {
            source,
            rest: source.text.trim_start_matches('\u{feff}'),
        };
        scanner.advance(0);
        scanner
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
        while self.rest.starts_with("//") {
            self.rest = self.rest.trim_start_matches(|c| c != '\n').trim_start();
        }
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// The byte offset of the next token.
    pub fn offset(&self) -> usize {
        self.source.text.len() - self.rest.len()
    }

    pub fn error_at<T>(&self, offset: usize, message: impl Into<String>) -> Parsed<T> {
        Err(self.source.error_at(offset, message))
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        self.error_at(self.offset(), format!("expected {what}"))
    }

    pub fn sees(&self, sign: char) -> bool {
        self.rest.starts_with(sign)
    }

    pub fn take(&mut self, sign: char) -> bool {
        let found = self.sees(sign);
        if found {
            self.advance(sign.len_utf8());
        }
        found
    }

    pub fn expect(&mut self, sign: char) -> Parsed<()> {
        if self.take(sign) {
            Ok(())
        } else {
            self.expected(&format!("`{sign}`"))
        }
    }

    /// The next word: a name, a mnemonic or a number. It is empty if a sign comes next.
    pub fn peek_word(&self) -> &'a str {
        let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | '+');
        &self.rest[..self.rest.find(|c| !in_word(c)).unwrap_or(self.rest.len())]
    }

    pub fn take_keyword(&mut self, keyword: &str) -> bool {
        self.word_as(|word| (word == keyword).then_some(()))
            .is_some()
    }

    fn word_as<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let meaning = read(word).filter(|_| !word.is_empty())?;
        self.advance(word.len());
        Some(meaning)
    }

    /// A word to which `read` gives a meaning.
    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.word_as(read).map_or_else(|| self.expected(what), Ok)
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.word("a number that is in range", |word| word.parse().ok())
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Parsed<T> {
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
        match stream.next() {
            Some(Ok(value)) => {
                self.advance(stream.byte_offset());
                Ok(value)
            }
            Some(Err(error)) => {
                let text = error.to_string();
                self.error_at(
                    self.offset(),
                    text.split(" at line ").next().unwrap_or(&text),
                )
            }
            None => self.expected("JSON"),
        }
    }

    /// A JSON object if one comes next, and otherwise the default.
    pub fn facts<T: DeserializeOwned + Default>(&mut self) -> Parsed<T> {
        if self.sees('{') {
            self.json()
        } else {
            Ok(T::default())
        }
    }

    /// A word or a quoted string.
    pub fn name(&mut self) -> Parsed<String> {
        if self.sees('"') {
            self.json()
        } else {
            self.word("a name", |word| Some(word.to_owned()))
        }
    }

    /// `@name` or `@name#n`.
    pub fn symbol(&mut self) -> Parsed<(String, u32)> {
        self.expect('@')?;
        Ok((
            self.name()?,
            if self.take('#') { self.number()? } else { 0 },
        ))
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list, possibly empty, in parentheses.
    pub fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect('(')?;
        let items = if self.sees(')') {
            Vec::new()
        } else {
            self.list(item)?
        };
        self.expect(')')?;
        Ok(items)
    }
}
