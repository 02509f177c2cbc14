//! A script as words between white space. A comment runs from `#` to the end of its line.

use std::fmt::Display;

use driver::{Diagnostic, Source};

use super::{Parsed, Stop};
use crate::element::Number;

#[derive(Clone)]
pub struct Words<'a> {
    pub source: &'a Source,
    /// Where the last word starts.
    pub at: usize,
    rest: &'a str,
}

impl<'a> Words<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            at: 0,
            rest: source.text.trim_start_matches('\u{feff}'),
        }
    }

    fn offset(&self) -> usize {
        self.source.text.len() - self.rest.len()
    }

    fn error(&self, message: String) -> Diagnostic {
        self.source.error_at(self.at, message)
    }

    pub fn invalid<T>(&self, message: impl Display) -> Parsed<T> {
        Err(Stop::Invalid(self.error(message.to_string())))
    }

    pub fn unsupported<T>(&self, what: impl Display) -> Parsed<T> {
        Err(Stop::Unsupported(
            self.error(format!("{what} is not implemented")),
        ))
    }

    /// A backslash, which continues a line, means nothing here.
    pub fn next(&mut self) -> Option<&'a str> {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|letter: char| letter.is_whitespace() || letter == '\\');
            if !self.rest.starts_with('#') {
                break;
            }
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        }
        let end = self
            .rest
            .find(|letter: char| letter.is_whitespace() || letter == '#');
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        (self.at, self.rest) = (self.offset(), rest);
        Some(word).filter(|word| !word.is_empty())
    }

    /// The next word, if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let mut ahead = self.clone();
        let found = read(ahead.next()?)?;
        *self = ahead;
        Some(found)
    }

    pub fn eat(&mut self, keyword: &str) -> bool {
        self.take(|word| (word == keyword).then_some(())).is_some()
    }

    /// The next word, which `read` must make something of.
    pub fn read<T>(
        &mut self,
        wanted: impl Display,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Parsed<T> {
        match self.next() {
            Some(word) => read(word).map_or_else(
                || self.invalid(format!("expected {wanted}, found `{word}`")),
                Ok,
            ),
            None => self.invalid(format!("expected {wanted}, found the end of the script")),
        }
    }

    pub fn word(&mut self, wanted: &str) -> Parsed<&'a str> {
        self.read(wanted, Some)
    }

    pub fn expect(&mut self, keyword: &str) -> Parsed {
        self.read(format_args!("`{keyword}`"), |word| {
            (word == keyword).then_some(())
        })
    }

    pub fn expect_all(&mut self, keywords: &[&str]) -> Parsed {
        keywords.iter().try_for_each(|keyword| self.expect(keyword))
    }

    /// One of a table's words, in either case.
    pub fn choice<T: Copy>(&mut self, table: &[(&str, T)]) -> Parsed<T> {
        let names: Vec<&str> = table.iter().map(|row| row.0).collect();
        let find = |word: &str| {
            table
                .iter()
                .find(|row| row.0.eq_ignore_ascii_case(word))
                .map(|row| row.1)
        };
        self.read(format_args!("one of `{}`", names.join("`, `")), find)
    }

    pub fn switch(&mut self) -> Parsed<bool> {
        self.choice(&[("on", true), ("off", false)])
    }

    pub fn number(&mut self) -> Parsed<Number> {
        self.read("a number", Number::parse)
    }

    pub fn float(&mut self) -> Parsed<f32> {
        Ok(self.number()?.as_float() as f32)
    }

    pub fn count(&mut self) -> Parsed<u32> {
        self.read(
            "a whole number that is not negative",
            |word| match Number::parse(word)? {
                Number::Integer(value) => value.try_into().ok(),
                Number::Float(_) => None,
            },
        )
    }

    pub fn several<T: Default + Copy, const N: usize>(
        &mut self,
        read: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<[T; N]> {
        let mut all = [T::default(); N];
        for one in &mut all {
            *one = read(self)?;
        }
        Ok(all)
    }

    /// What follows a keyword, which must come next.
    pub fn after<T>(
        &mut self,
        keyword: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(keyword)?;
        read(self)
    }

    /// What follows a keyword, if that comes next.
    pub fn optional<T>(
        &mut self,
        keyword: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.eat(keyword).then(|| read(self)).transpose()
    }

    /// The numbers that come next.
    pub fn numbers(&mut self) -> Vec<Number> {
        std::iter::from_fn(|| self.take(Number::parse)).collect()
    }

    /// The lines after this one, up to one that starts with `END`.
    pub fn text(&mut self) -> Parsed<Source> {
        let lines = self.rest.split_once('\n').map_or("", |(_, lines)| lines);
        let is_end = |line: &str| {
            line.split(['#', '\r'])
                .next()
                .is_some_and(|code| code.trim() == "END")
        };
        let length: usize = lines
            .split_inclusive('\n')
            .take_while(|line| !is_end(line))
            .map(str::len)
            .sum();
        let before = &self.source.text[..self.source.text.len() - lines.len()];
        let mut text = Source::new(&self.source.name, &lines[..length]);
        text.first_line = self.source.first_line + before.matches('\n').count() as u32;
        self.rest = &lines[length..];
        self.expect("END").map(|()| text)
    }
}
