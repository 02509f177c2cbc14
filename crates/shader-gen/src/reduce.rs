//! Shrinks a case while it keeps its finding.

use std::ops::Range;

use crate::{Case, Finding};

/// The line, or the whole construct that it opens.
fn extent(lines: &[String], first: usize) -> Range<usize> {
    let mut depth = 0;
    let closes = |line: &String| {
        depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
        depth <= 0
    };
    first
        ..first
            + lines[first..]
                .iter()
                .position(closes)
                .map_or(1, |last| last + 1)
}

/// Shorter forms of a line: each bracketed group replaced by one of the groups inside it.
fn simplifications(line: &str) -> Vec<String> {
    let (mut open, mut groups) = (Vec::new(), Vec::new());
    for (index, byte) in line.bytes().enumerate() {
        match byte {
            b'(' => open.push(
                line[..index]
                    .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_')
                    .len(),
            ),
            b')' => groups.extend(open.pop().map(|start| start..index + 1)),
            _ => {}
        }
    }
    let mut forms = Vec::new();
    for outer in groups.iter().rev() {
        let inside = groups
            .iter()
            .filter(|inner| outer.start < inner.start && inner.end < outer.end);
        let parts = inside
            .map(|inner| &line[inner.clone()])
            .chain(["1u", "1", "true"]);
        forms.extend(parts.map(|part| [&line[..outer.start], part, &line[outer.end..]].concat()));
    }
    forms.retain(|form| form.len() < line.len());
    forms
}

impl Case {
    /// A smaller case with the same culprit.
    pub fn reduce(&self, finding: &Finding) -> Self {
        let with_lines = |lines: &[String]| Self {
            text: lines.join("\n") + "\n",
            ..self.clone()
        };
        let still_fails = |lines: &[String]| {
            with_lines(lines)
                .check()
                .is_err_and(|own| own.culprit == finding.culprit)
        };
        let mut lines: Vec<String> = self.text.lines().map(str::to_owned).collect();
        loop {
            let before = lines.clone();
            for first in (0..lines.len()).rev() {
                let Range { start, end } = extent(&lines, first);
                let without = [&lines[..start], &lines[end..]].concat();
                let unwrapped = (end > start + 1)
                    .then(|| [&lines[..start], &lines[start + 1..end - 1], &lines[end..]].concat());
                lines = [without]
                    .into_iter()
                    .chain(unwrapped)
                    .find(|shorter| still_fails(shorter))
                    .unwrap_or(lines);
            }
            for index in (0..lines.len())
                .filter(|_| lines.len() == before.len())
                .collect::<Vec<_>>()
            {
                let with_form = |lines: &[String], form| {
                    [&lines[..index], &[form], &lines[index + 1..]].concat()
                };
                while let Some(shorter) = simplifications(&lines[index])
                    .into_iter()
                    .map(|form| with_form(&lines, form))
                    .find(|shorter| still_fails(shorter))
                {
                    lines = shorter;
                }
            }
            if lines == before {
                return with_lines(&lines);
            }
        }
    }
}
