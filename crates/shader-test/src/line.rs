//! The words and numbers of one line.

use driver::{Diagnostic, Source};
use smallvec::SmallVec;

/// A line of a file, without its comment. Parentheses, commas and semicolons count as spaces.
pub(crate) struct Line<'a> {
    source: &'a Source,
    /// Where its first word starts in the file.
    pub offset: usize,
    pub words: SmallVec<[&'a str; 24]>,
}

/// The lines in a part of a file that have a word.
pub(crate) fn lines<'a>(source: &'a Source, text: &'a str) -> impl Iterator<Item = Line<'a>> {
    text.lines().filter_map(move |line| {
        let code = line.split('#').next().unwrap_or(line);
        let words = code
            .split([' ', '\t', '\r', '(', ')', ',', ';'])
            .filter(|word| !word.is_empty());
        let words: SmallVec<[&str; 24]> = words.collect();
        Some(Line {
            source,
            offset: offset_of(source, words.first().copied()?),
            words,
        })
    })
}

/// Where a slice of a file's text starts.
pub(crate) fn offset_of(source: &Source, part: &str) -> usize {
    part.as_ptr().addr() - source.text.as_ptr().addr()
}

impl<'a> Line<'a> {
    /// An error at a word, or at the end of the line if there are not that many.
    pub fn error(&self, index: usize, message: impl Into<String>) -> Diagnostic {
        let last = self.words[self.words.len() - 1];
        let word = self
            .words
            .get(index)
            .copied()
            .unwrap_or(&last[last.len()..]);
        self.source.error_at(offset_of(self.source, word), message)
    }

    /// Refuses a line whose numbers from `first` on seem to be written with decimal commas, as in
    /// `0,75`: it has a comma between two digits, and more than `count` numbers.
    pub fn check_commas(&self, first: usize, count: usize) -> Result<(), Diagnostic> {
        let is_joined = |&index: &usize| {
            let (left, right) = (self.words[index - 1], self.words[index]);
            let between = offset_of(self.source, left) + left.len()..offset_of(self.source, right);
            let is_digits = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
            &self.source.text[between] == ","
                && is_digits(left.trim_start_matches('-'))
                && is_digits(right)
        };
        match (first + 1..self.words.len()).find(is_joined) {
            Some(index) if self.words.len() > first + count => Err(self.error(
                index - 1,
                "the line has too many numbers; write a decimal point, as a comma separates two numbers",
            )),
            _ => Ok(()),
        }
    }

    /// Reads a word as something, or says that it expected `what`.
    pub fn read<T>(
        &self,
        index: usize,
        what: &str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, Diagnostic> {
        (self.words.get(index).copied().and_then(read))
            .ok_or_else(|| self.error(index, format!("expected {what}")))
    }
}

/// An integer as C writes it, from the least `int` to the greatest `uint`.
pub(crate) fn integer(word: &str) -> Option<i64> {
    let (is_negative, magnitude) = sign_and_magnitude(word)?;
    let magnitude = i64::from(u32::try_from(magnitude).ok()?);
    Some(if is_negative { -magnitude } else { magnitude })
}

/// The bits of a 64-bit integer, signed or not.
pub(crate) fn long(word: &str) -> Option<u64> {
    let (is_negative, magnitude) = sign_and_magnitude(word.trim_end_matches(['l', 'L']))?;
    Some(if is_negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    })
}

fn sign_and_magnitude(word: &str) -> Option<(bool, u64)> {
    let digits = word
        .strip_prefix('-')
        .unwrap_or(word)
        .trim_end_matches(['u', 'U']);
    let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
        None if digits.starts_with('0') => u64::from_str_radix(digits, 8),
        None => digits.parse(),
    };
    Some((word.starts_with('-'), magnitude.ok()?))
}

/// A decimal number, or after `0x` the bits of a double.
pub(crate) fn double(word: &str) -> Option<f64> {
    match word.strip_prefix("0x") {
        Some(bits) => u64::from_str_radix(bits, 16).ok().map(f64::from_bits),
        None => word
            .parse()
            .or_else(|_| word.trim_end_matches(['f', 'F', 'l', 'L']).parse())
            .ok(),
    }
}

/// A decimal number, rounded by way of a double as piglit does, or after `0x` the bits of a float.
pub(crate) fn float(word: &str) -> Option<f32> {
    match word.strip_prefix("0x") {
        Some(bits) => u32::from_str_radix(bits, 16).ok().map(f32::from_bits),
        None => double(word).map(|number| number as f32),
    }
}

/// The orderings of an observed value against a reference for which an operator holds.
#[derive(Clone, Copy)]
pub(crate) struct Relation(pub &'static str, [bool; 3]);

impl Relation {
    pub fn parse(word: &str) -> Option<Self> {
        let all = [
            Self("==", [false, true, false]),
            Self("!=", [true, false, true]),
            Self("<", [true, false, false]),
            Self("<=", [true, true, false]),
            Self(">", [false, false, true]),
            Self(">=", [false, true, true]),
        ];
        all.into_iter().find(|relation| relation.0 == word)
    }

    /// As in piglit, numbers within a double's epsilon are equal.
    pub fn holds(self, observed: f64, reference: f64) -> bool {
        let tolerant = self.1[0] == self.1[2] && (observed - reference).abs() < f64::EPSILON;
        match observed.partial_cmp(&reference) {
            _ if tolerant => self.1[1],
            Some(order) => self.1[(order as i32 + 1) as usize],
            None => self.0 == "!=",
        }
    }
}
