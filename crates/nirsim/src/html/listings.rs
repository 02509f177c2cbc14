//! The source with its blamed lines, and what each pass did.

use blame::Cause;
use driver::{Program, Source};
use maud::{Markup, html};

use crate::prose;

/// A pass's diff is cut after this many lines, so that a browser can open the page.
const MAX_DIFF_LINES: usize = 600;

pub fn source(file: &Source, causes: &[Cause]) -> Markup {
    html! {
        pre.source {
            @for (number, line) in (1..).zip(file.text.lines()) {
                @let culprits: Vec<String> = causes.iter().filter(|cause| cause.line == number).map(prose::culprit).collect();
                span.blamed[!culprits.is_empty()] id={ "line-" (number) } data-line=(number) {
                    (line)
                    @if !culprits.is_empty() { em { (culprits.join(", ")) } }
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
                        @let has_made = |cause: &Cause| cause.pass == step.pass.name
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
