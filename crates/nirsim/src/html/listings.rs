//! The source with its blamed lines, and what each pass did.

use blame::Cause;
use driver::{Program, Source};
use maud::{Markup, html};

use crate::prose;
use crate::subject::Subject;

/// A pass's diff is cut after this many lines, so that a browser can open the page.
const MAX_DIFF_LINES: usize = 600;

/// A line's number, and what stands beside it.
pub type Note = (u32, String);

/// The notes for the causes that lie in the file with an index.
pub fn notes(subject: &Subject, file: usize, causes: &[Cause]) -> Vec<Note> {
    let note = |cause: &Cause| {
        let line = subject.locate(cause.stage, cause.position())?;
        (line.file == file).then(|| (line.number, prose::culprit(cause)))
    };
    causes.iter().filter_map(note).collect()
}

/// Each of the subject's files, with the notes for its index.
pub fn sources(subject: &Subject, notes: impl Fn(usize) -> Vec<Note>) -> Markup {
    html! {
        @for (index, file) in subject.files.iter().enumerate() {
            @let notes = notes(index);
            @if subject.replay().is_none() {
                @if subject.files.len() > 1 { h3 { (file.name) } }
                (source(index, file, &notes))
            } @else if index > 0 {
                details open[!notes.is_empty()] { summary { (file.name) } (source(index, file, &notes)) }
            }
        }
    }
}

/// The id of a line of the file with an index.
pub fn anchor(file: usize, line: u32) -> String {
    match file {
        0 => format!("line-{line}"),
        _ => format!("file-{file}-line-{line}"),
    }
}

fn source(index: usize, file: &Source, notes: &[Note]) -> Markup {
    html! {
        pre.source {
            @for (number, line) in (1..).zip(file.text.lines()) {
                @let own: Vec<&str> = notes.iter().filter(|note| note.0 == number).map(|note| note.1.as_str()).collect();
                span.blamed[!own.is_empty()] id=(anchor(index, number)) data-line=(number) {
                    (line)
                    @if !own.is_empty() { em { (own.join(", ")) } }
                }
            }
        }
    }
}

fn diff(text: &str) -> Markup {
    let hidden = text.lines().count().saturating_sub(MAX_DIFF_LINES);
    html! {
        pre {
            @for line in text.lines().take(MAX_DIFF_LINES) {
                span.added[line.starts_with('+')].removed[line.starts_with('-')] { (line) }
            }
            @if hidden > 0 { span.faint { (hidden) " more lines, which --print-passes shows" } }
        }
    }
}

pub fn passes(gpu: &str, program: Option<&Program>, causes: &[Cause]) -> Markup {
    let histories = program
        .into_iter()
        .flat_map(Program::stages)
        .filter_map(|stage| stage.history());
    html! {
        @for history in histories {
            details {
                summary { "The " (history.original.stage) " shader on " (gpu) }
                ol {
                    @for (before, step) in history.changes() {
                        @let has_made = |cause: &Cause| cause.culprit.name() == step.pass.name
                            && step.notes.iter().any(|note| (note.position.line, Some(note.choice)) == (cause.line, cause.choice));
                        li { details {
                            summary.blamed[causes.iter().any(has_made)] {
                                code { (step.pass.name) } " " span.faint { (step.pass.summary) }
                            }
                            (diff(&step.diff(before)))
                        } }
                    }
                }
            }
        }
    }
}
