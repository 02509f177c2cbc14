//! The report of `diff`.

use blame::Cause;
use hazard::{Line, Pictures};
use maud::{Markup, html};

use super::listings::{self, Note};
use super::{cause_table, frames, page, pictures};
use crate::comparison::Comparison;
use crate::prose;
use crate::subject::Subject;
use crate::verdict::{Answer, Finding, Question, text};

/// A sentence whose parts between backticks are code.
fn sentence(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn anchor(subject: &Subject, line: &Line) -> String {
    let file = subject.files.iter().position(|file| file.name == line.file);
    listings::anchor(file.unwrap_or(0), line.number)
}

fn witness(finding: &Finding, Pictures { both, marks, .. }: &Pictures) -> Markup {
    html! {
        div.pictures {
            @for (picture, caption) in both.iter().zip(&finding.hazard.witness.behaviours) {
                (pictures::figure(picture, caption))
            }
            (pictures::marked(&both[0], marks, "the pixels that differ visibly, in magenta"))
        }
    }
}

fn finding(subject: &Subject, finding: &Finding) -> Markup {
    let (line, title) = (&finding.hazard.line, text::title(&finding.hazard));
    html! {
        section.hazard {
            h3 { @if line.number > 0 { a href={ "#" (anchor(subject, line)) } { (title) } } @else { (title) } }
            @if line.number > 0 { pre { span { (line.text.trim()) } } }
            @if let Some(origin) = &finding.hazard.origin {
                p { "It begins in " a href={ "#" (frames::anchor(origin.launch.moment)) } { (origin.launch.moment) } "." }
            }
            @if let Some(pictures) = &finding.pictures { (witness(finding, pictures)) }
            table { @for (label, text) in text::details(finding) { tr { th { (label) } td { (sentence(&text)) } } } }
            @for changed in text::changed_lines(finding) { pre { span.added { (changed.text.trim()) } } }
        }
    }
}

fn profiles(subject: &Subject, comparison: &Comparison, shows_pictures: bool) -> Markup {
    let (groups, causes) = (&comparison.groups, &comparison.causes);
    let drawn = groups.iter().filter(|_| shows_pictures);
    let drawn: Vec<_> = drawn
        .filter_map(|group| Some((group.gpus.join(", "), group.results.picture(0)?)))
        .collect();
    let seen = |cause: &Cause| {
        html! {
            " on " (comparison.gpus_with(cause).join(", "))
            @if let Some(witness) = comparison.witness(cause) { br; span.faint { (prose::disagreement(witness)) } }
        }
    };
    html! {
        h2 { "GPU profiles" }
        table { @for group in groups { tr { th { (group.gpus.join(", ")) } td { (prose::standing(group)) } } } }
        @if let [(_, first), others @ ..] = &drawn[..] {
            div.pictures {
                @for (gpus, picture) in &drawn { (pictures::figure(picture, gpus)) }
                @for (gpus, picture) in others {
                    (pictures::difference_map([first, picture], &format!("The difference on {gpus}")))
                }
            }
        }
        @if !causes.is_empty() {
            h3 { "Causes, the worst first" }
            (cause_table(subject, causes, seen))
        }
        @if let Some(advice) = prose::advice(comparison) {
            p.advice[comparison.advice.is_some()] {
                (sentence(&advice))
                @if let Some(advice) = &comparison.advice { br; code { (advice.declaration) } }
            }
        }
    }
}

pub fn verdict(question: &Question, subject: &Subject, answer: &Answer) -> String {
    let comparison = &answer.comparison;
    let notes = |index: usize| {
        let hazards = answer.findings.iter().map(|finding| &finding.hazard);
        let own = hazards.filter(|hazard| hazard.line.file == subject.files[index].name);
        let mut notes: Vec<Note> = own
            .map(|own| (own.line.number, own.rule.to_string()))
            .collect();
        notes.extend(listings::notes(subject, index, &comparison.causes));
        notes
    };
    let body = html! {
        p { (text::basis(question, subject, answer)) }
        @for doubt in answer.doubts.iter().filter(|_| !answer.findings.is_empty()) { p { "Note: " (doubt) "." } }
        @if !subject.invented.is_empty() { pre { @for line in subject.invented_text().lines() { span { (line) } } } }
        @if !answer.findings.is_empty() { h2 { "Hazards, the worst first" } }
        @for own in &answer.findings { (finding(subject, own)) }
        @for hazard in &answer.accepted { p { "Accepted: " (text::title(hazard)) } }
        @if let Some(replay) = subject.replay() { (frames::frames(subject, replay, &answer.findings)) }
        (profiles(subject, comparison, question.names_gpus || answer.findings.is_empty()))
        h3 { "What the profiles rest on" }
        table { @for gpu in question.gpus { tr { th { (gpu.profile.name) } td { (prose::credentials(gpu)) } } } }
        h2 { "Source" }
        (listings::sources(subject, notes))
        @if subject.replay().is_none() { h2 { "Passes" } }
        @for group in &comparison.groups {
            (listings::passes(&group.gpus[0], group.results.program.as_deref(), &comparison.causes))
        }
    };
    page(
        &format!(
            "{}: {}",
            subject.files[0].name,
            text::summary(question, answer)
        ),
        body,
    )
}
