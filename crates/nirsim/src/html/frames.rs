//! The frames and draws of a captured program, and the history of one of its pixels.

use blame::History;
use maud::{Markup, html};
use sim_capture::{Launch, Moment, Replay};

use super::listings;
use crate::history;
use crate::subject::Subject;
use crate::verdict::Finding;
use crate::verdict::text::counted;

/// Past this many draws, only the frames that have a hazard are listed, so that a browser can open
/// the page.
const MAX_DRAWS: usize = 3000;

/// The id of a draw's row.
pub fn anchor(moment: Moment) -> String {
    format!("frame-{}-draw-{}", moment.frame, moment.draw)
}

fn row(subject: &Subject, launch: &Launch, findings: &[Finding]) -> Markup {
    let is_here = |own: &&Finding| {
        own.hazard
            .origin
            .as_ref()
            .is_some_and(|own| own.launch.entry == launch.entry)
    };
    let rules: Vec<String> = findings
        .iter()
        .filter(is_here)
        .map(|own| own.hazard.rule.to_string())
        .collect();
    let shaders = subject.replay().map_or(&[][..], Replay::shaders);
    html! {
        tr.blamed[!rules.is_empty()] id=(anchor(launch.moment)) {
            td { (launch.moment.draw) }
            td { (launch.program) }
            td { @for &shader in &launch.shaders {
                a href={ "#" (listings::anchor(shader + 1, 1)) } { (shaders[shader].source.stage) } " "
            } }
            td { (launch.targets.join(", ")) }
            td { (rules.join(", ")) }
        }
    }
}

/// The draws of each frame.
pub fn frames(subject: &Subject, replay: &Replay, findings: &[Finding]) -> Markup {
    let origins = findings.iter().filter_map(|own| own.hazard.origin.as_ref());
    let blamed: Vec<u32> = origins.map(|own| own.launch.moment.frame).collect();
    let (mut launches, mut left_out) = (Vec::<Launch>::new(), 0);
    let listed = replay.for_each_launch(None, |launch| {
        let frame = launch.moment.frame;
        let is_begun = launches
            .last()
            .is_some_and(|last| last.moment.frame == frame);
        match launches.len() < MAX_DRAWS || is_begun || blamed.contains(&frame) {
            true => launches.push(launch),
            false => left_out += 1,
        }
    });
    html! {
        h2 { "Frames" }
        @if let Err(cause) = listed { p { (cause) } }
        @for draws in launches.chunk_by(|a, b| a.moment.frame == b.moment.frame) {
            @let frame = draws[0].moment.frame;
            details.frame open[blamed.contains(&frame)] {
                summary.blamed[blamed.contains(&frame)] { "Frame " (frame) ": " (counted(draws.len(), "draw")) }
                table {
                    tr { th { "Draw" } th { "Program" } th { "Shaders" } th { "Writes" } th { "Hazards" } }
                    @for launch in draws { (row(subject, launch, findings)) }
                }
            }
        }
        @if left_out > 0 { p.faint { (counted(left_out, "draw")) " of later frames with no named hazard are left out." } }
    }
}

pub fn pixel_history(subject: &Subject, history: &History) -> Markup {
    html! {
        h2 { "The pixel's history" }
        @if history.left_out > 0 { p.faint { (history.left_out) " earlier commands are left out." } }
        @for touch in &history.commands {
            h3 { (history::title(touch)) }
            p { code { (history::effect(touch)) } }
            @for invocation in history::fragments(touch) {
                p.faint { @for (name, value) in &invocation.inputs { code { (name) " = " (value) } br; } }
                pre.source { @for (line, values) in history::lines(subject, invocation) {
                    span data-line=(line.number) { (line.text) em { (values) } }
                } }
                @if invocation.discards { p { "The fragment is discarded." } }
            }
        }
    }
}
