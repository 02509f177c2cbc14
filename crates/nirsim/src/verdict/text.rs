//! A verdict in words.

use std::fmt::Write;

use hazard::{Hazard, Line};

use super::fixes::Outcome;
use super::{Answer, Finding, Question, Tried, Verdict};
use crate::prose;
use crate::subject::Subject;

pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// Such as `a.frag:12`.
pub fn place(line: &Line) -> String {
    match line.number {
        0 => line.file.clone(),
        number => format!("{}:{number}", line.file),
    }
}

/// With two significant digits.
fn amount(difference: f64) -> String {
    let digits = 1 - difference.log10().floor().max(-12.0) as i32;
    match difference == 0.0 {
        true => "0".to_owned(),
        false => format!("{difference:.*}", digits as usize),
    }
}

pub fn summary(question: &Question, answer: &Answer) -> String {
    let mut text = match answer.verdict() {
        Verdict::Hazard if answer.is_cut => {
            format!("at least {}", counted(answer.findings.len(), "hazard"))
        }
        Verdict::Hazard => counted(answer.findings.len(), "hazard"),
        Verdict::Inconclusive => format!("inconclusive: {}", answer.doubts.join("; ")),
        Verdict::Portable if question.names_gpus => {
            "portable among these GPUs, for these inputs".to_owned()
        }
        Verdict::Portable => "portable, for these inputs".to_owned(),
    };
    if !answer.accepted.is_empty() {
        _ = write!(
            text,
            " ({} accepted)",
            counted(answer.accepted.len(), "hazard")
        );
    }
    text
}

fn seen(hazard: &Hazard) -> String {
    let [first, second] = &hazard.witness.behaviours;
    let Some(sighting) = &hazard.witness.sighting else {
        return match hazard.rule {
            hazard::Rule::Profile | hazard::Rule::Sampling => {
                format!("what the test overwrites later differs {first} and {second}")
            }
            _ => format!("of the runs {first} and {second}, one has a loop that does not end"),
        };
    };
    let [a, b] = sighting.values;
    format!("{sighting} is {a} {first}, and {b} {second}")
}

fn tried(tried: &Tried) -> String {
    let (change, before, after) = (&tried.change, amount(tried.before), amount(tried.after));
    match tried.outcome {
        Outcome::Clears => format!(
            "{change} cuts the difference from {before} to {after}, and the verdict is then portable"
        ),
        Outcome::Removes if !tried.is_rechecked => {
            format!("{change} cuts the difference from {before} to {after}, which is not visible")
        }
        Outcome::Removes => format!(
            "{change} cuts the difference from {before} to {after}, but other hazards remain"
        ),
        Outcome::Shrinks => {
            format!("{change} cuts the difference from {before} to {after}, which is still visible")
        }
        Outcome::Fails => format!("{change} does not help"),
    }
}

/// The labelled sentences about a hazard.
pub fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let hazard = &finding.hazard;
    let mut rows = vec![("rule", format!("{} ({})", hazard.statement, hazard.section))];
    if let Some(origin) = &hazard.origin {
        rows.push((
            "draw",
            format!("{}, with {}", origin.launch.moment, origin.launch.program),
        ));
        rows.extend((origin.route.len() > 1).then(|| ("through", origin.route.join(", then "))));
    }
    rows.extend((!finding.inputs.is_empty()).then(|| ("with", finding.inputs.clone())));
    rows.extend(hazard.evaluation.iter().map(|own| {
        let [first, second] = &own.results;
        let place = if own.at_pixel {
            ""
        } else {
            " in one invocation"
        };
        (
            "value",
            format!("{} is {first}{place}, and may be {second}", own.operation),
        )
    }));
    rows.extend(
        hazard
            .rival
            .iter()
            .map(|rival| match *rival == hazard.line {
                true => (
                    "races",
                    "with the same line in another invocation".to_owned(),
                ),
                false => (
                    "races",
                    format!("with {}: {}", place(rival), prose::excerpt(&rival.text)),
                ),
            }),
    );
    rows.push(("seen", seen(hazard)));
    if let Some(sighting) = &hazard.witness.sighting {
        let things = if sighting.pixel.is_some() {
            "pixels"
        } else {
            "values"
        };
        let mut extent = format!(
            "{} of {} {things} differ visibly",
            sighting.count, sighting.total
        );
        if hazard.witness.other_lines > 0 {
            _ = write!(
                extent,
                ", together with {}",
                counted(hazard.witness.other_lines, "other line")
            );
        }
        if hazard.follows {
            extent += "; it goes away with the hazards above";
        }
        rows.push(("extent", extent));
    }
    rows.push(("fix", hazard.usual_fix.to_owned()));
    rows.extend(finding.tried.iter().map(|own| ("tried", tried(own))));
    rows
}

/// The lines that a helpful fix changes.
pub fn changed_lines(finding: &Finding) -> &[Line] {
    let helpful = finding
        .tried
        .as_ref()
        .filter(|tried| tried.outcome != Outcome::Fails);
    helpful.map_or(&[], |tried| &tried.lines)
}

pub fn title(hazard: &Hazard) -> String {
    format!("{}: {} ({})", place(&hazard.line), hazard.kind, hazard.rule)
}

fn quote(text: &mut String, line: &Line) {
    if line.number > 0 {
        _ = writeln!(text, "{:8} | {}", line.number, prose::excerpt(&line.text));
    }
}

/// What the verdict rests on, beside the invented inputs.
pub fn basis(question: &Question, subject: &Subject, answer: &Answer) -> String {
    let gpus = prose::agreement(&answer.comparison);
    let labels: Vec<&str> = subject
        .trials
        .iter()
        .map(|trial| match trial.label.as_str() {
            "" => "the invented inputs",
            label => label,
        })
        .collect();
    let points = match labels.len() {
        1 => String::new(),
        _ => format!(" The points tried are {}.", labels.join("; ")),
    };
    let points = subject.replay().map_or(points, |replay| {
        let mut frames: Vec<u32> = replay.reads().iter().map(|read| read.frame).collect();
        frames.dedup();
        let (outputs, frames) = (
            counted(replay.reads().len(), "output"),
            counted(frames.len(), "frame"),
        );
        format!(" The program has {outputs} in {frames}.")
    });
    match question.names_gpus {
        true => format!("Compared: {gpus}.{points}"),
        false => format!(
            "Compared: {} with conforming variations, and {} GPU profiles.{points}",
            counted(answer.runs, "run"),
            question.gpus.len()
        ),
    }
}

pub fn report(question: &Question, subject: &Subject, answer: &Answer) -> String {
    let mut text = format!("{}: {}\n", subject.files[0].name, summary(question, answer));
    for finding in &answer.findings {
        _ = writeln!(text, "\n{}", title(&finding.hazard));
        quote(&mut text, &finding.hazard.line);
        for (label, sentence) in details(finding) {
            _ = writeln!(text, "{label:>8}: {sentence}");
        }
        changed_lines(finding)
            .iter()
            .for_each(|line| quote(&mut text, line));
    }
    if !answer.findings.is_empty() {
        text += "\n";
    }
    for hazard in &answer.accepted {
        _ = writeln!(text, "Accepted: {}", title(hazard));
    }
    if answer.verdict() == Verdict::Hazard {
        (answer.doubts.iter()).for_each(|doubt| _ = writeln!(text, "Note: {doubt}."));
    }
    _ = writeln!(text, "{}", basis(question, subject, answer));
    if question.names_gpus {
        text += &prose::comparison(subject, &answer.comparison);
        text += "\nWhat the profiles rest on:\n";
        for gpu in question.gpus {
            _ = writeln!(text, "  {}: {}", gpu.profile.name, prose::credentials(gpu));
        }
    }
    text
}
