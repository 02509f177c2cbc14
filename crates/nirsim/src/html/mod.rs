//! The self-contained reports of `explain` and `diff`. They have no script, and load nothing.

mod frames;
mod listings;
mod pictures;
mod verdict;

use blame::{Cause, Explanation, Finding, History};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use shader_test::Status;

use crate::prose;
use crate::subject::Subject;
pub use verdict::verdict;

fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

/// `seen` gives what the last column says about a cause.
fn cause_table(subject: &Subject, causes: &[Cause], seen: impl Fn(&Cause) -> Markup) -> Markup {
    html! {
        table.causes {
            tr { th { "Cause" } th { "Line" } th { "Verdict" } th { "Why" } th { "Effect" } }
            @for cause in causes {
                tr class=(cause.verdict) {
                    td { code { (prose::culprit(cause)) } }
                    td { @if let Some(line) = subject.locate(cause.stage, cause.position()) {
                        a href={ "#" (listings::anchor(line.file, line.number)) } { (line.number) }
                    } }
                    td { (cause.verdict) }
                    td { (cause.reason) @if let Some(origin) = cause.origin { br; span.faint { "trait: " (origin) } } }
                    td { (prose::effect(cause)) (seen(cause)) }
                }
            }
        }
    }
}

fn finding(subject: &Subject, finding: &Finding) -> Markup {
    html! {
        h3 { code { (finding.place) } }
        table {
            tr { th { "Exact" } td { code { (finding.exact) } } td {} }
            tr { th { "As written" } td { code { (finding.written) } } td { (prose::ulp(finding.written_ulp)) } }
            tr { th { "On this GPU" } td { code { (finding.result) } } td { (prose::ulp(finding.ulp)) } }
        }
        p.faint { @for (name, values) in &finding.inputs { code { (name) " = " (values) } br; } }
        @for event in &finding.events { p { (prose::event(event)) } }
        @if finding.causes.is_empty() { p { "No pass has moved it." } }
        @else { (cause_table(subject, &finding.causes, |_| html! {})) }
    }
}

pub fn explanation(
    subject: &Subject,
    gpu: &str,
    explanation: &Explanation,
    causes: &[Cause],
    history: Option<&History>,
) -> String {
    let picture = explanation
        .picture
        .as_ref()
        .filter(|_| !explanation.errors.is_empty());
    let body = html! {
        @if explanation.outcome.status == Status::Fail { pre { span { (explanation.outcome.message) } } }
        @if let Some(picture) = picture {
            div.pictures {
                (pictures::figure(picture, gpu))
                (pictures::error_map(picture.size, |pixel| explanation.errors.get(&pixel).copied(), "Against the exact value"))
            }
        }
        @if let Some(history) = history { (frames::pixel_history(subject, history)) }
        h2 { "Results" }
        @for own in &explanation.findings { (finding(subject, own)) }
        h2 { "Source" }
        (listings::sources(subject, |file| listings::notes(subject, file, causes)))
        @if explanation.program.is_some() { h2 { "Passes" } }
        (listings::passes(gpu, explanation.program.as_deref(), causes))
    };
    page(&format!("{} on {gpu}", subject.files[0].name), body)
}
