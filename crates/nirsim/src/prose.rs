//! Puts what `explain` and `diff` have found into words.

use std::fmt::Write;

use blame::{Advice, Cause, Difference, Distance, Event, EventKind, Explanation, Finding};
use driver::Options;
use nir_core::{Position, Stage};
use shader_test::Status;

use crate::comparison::{Comparison, Group};
use crate::subject::Subject;

/// The most causes that the terminal shows. JSON and HTML have all.
const MAX_CAUSES: usize = 8;

/// A source line is cut at this many characters.
const MAX_LINE: usize = 160;

/// Each decision once, with its worst effect.
pub fn worst_first<'a>(causes: impl Iterator<Item = &'a Cause>) -> Vec<Cause> {
    let mut all: Vec<&Cause> = causes.collect();
    all.sort_by_key(|cause| cause.rank());
    let mut distinct: Vec<Cause> = Vec::new();
    for cause in all {
        if !distinct.iter().any(|known| known.is_like(cause)) {
            distinct.push(cause.clone());
        }
    }
    distinct
}

pub fn ulp(distance: Option<u64>) -> String {
    distance.map_or("NaN on one side".to_owned(), |distance| {
        format!("{distance} ULP")
    })
}

/// Who did what, as in `lower_flrp (fast)`.
pub fn culprit(cause: &Cause) -> String {
    cause.choice.map_or(cause.culprit.to_string(), |choice| {
        format!("{} ({choice})", cause.culprit)
    })
}

pub fn effect(cause: &Cause) -> String {
    format!("{} becomes {} ({})", cause.from, cause.to, ulp(cause.ulp))
}

pub fn event(event: &Event) -> String {
    let what = match event.kind {
        EventKind::Nan => "a NaN first arises",
        EventKind::Infinity => "an infinity first arises",
        EventKind::Overflow16 => "a 16-bit float overflows",
        EventKind::Flush => "a subnormal number is flushed to zero",
        _ => "an input or a constant is not finite",
    };
    format!("{what} at line {}: {}", event.line, event.operation)
}

pub fn disagreement(difference: &Difference) -> String {
    let Difference {
        place,
        gpus: [first, second],
        values: [a, b],
        ..
    } = difference;
    format!("{place} is {a} on {first} and {b} on {second}")
}

pub fn agreement(comparison: &Comparison) -> String {
    match (comparison.gpu_count(), comparison.groups.len()) {
        (gpus, 1) => format!("all {gpus} GPUs give the same bits"),
        (gpus, groups) => format!("{gpus} GPUs give {groups} different results"),
    }
}

/// How a group stands to the first one, and how its probes have fared.
pub fn standing(group: &Group) -> String {
    let Distance {
        outputs,
        differing,
        visible,
        nan,
        max_ulp,
        max_difference,
        ..
    } = group.distance;
    let mut text = match differing {
        0 if group.distance.is_none() => "the reference".to_owned(),
        0 => "differs only in what the test overwrites later".to_owned(),
        _ => format!("{differing} of {outputs} outputs differ"),
    };
    if differing > nan {
        _ = write!(
            text,
            ", by up to {:?} and {max_ulp} ULP",
            max_difference as f32
        );
    }
    if nan > 0 {
        _ = write!(text, "; {nan} are NaN on one side");
    }
    if visible > 0 {
        _ = write!(text, "; {visible} show at 8 bits");
    }
    if group.results.outcome.status == Status::Fail {
        text += "; the test fails";
    }
    text
}

pub fn advice(comparison: &Comparison) -> Option<String> {
    let Some(Advice {
        qualifier,
        variable,
        line,
        extension,
        agreeing,
        differences: [before, after],
        ..
    }) = &comparison.advice
    else {
        return (!comparison.causes.is_empty()).then(|| {
            "Neither `precise` nor `highp` helped on any one variable that was tried.".to_owned()
        });
    };
    let subject = if variable == "float" {
        "the default for floats".to_owned()
    } else {
        format!("`{variable}`")
    };
    let with = extension
        .map(|name| format!(", with `#extension {name} : require`,"))
        .unwrap_or_default();
    let effect = match agreeing.len() == comparison.gpu_count() {
        true => "makes all these GPUs give the same bits".to_owned(),
        false => format!(
            "takes the largest difference from {:?} to {:?}; the most that then give the same bits are {}",
            *before as f32,
            *after as f32,
            agreeing.join(", ")
        ),
    };
    Some(format!(
        "Tried: `{qualifier}` on {subject} at line {line}{with} {effect}."
    ))
}

pub fn coverage(explanation: &Explanation) -> Option<String> {
    let [searched, all] = explanation.coverage;
    (searched < all).then(|| format!("This is the worst among {searched} of the {all} invocations; --pixel and --word reach any."))
}

/// A line of the user's file, with nothing in it that a terminal would obey.
pub fn excerpt(line: &str) -> String {
    let code = (line.trim()).replace(|c: char| c.is_control() || c == '\u{feff}', " ");
    let end = code.floor_char_boundary(MAX_LINE);
    format!(
        "{}{}",
        &code[..end],
        if end < code.len() { " ..." } else { "" }
    )
}

/// Quotes a line, after its file's name unless that is the first of the subject's.
fn quote(text: &mut String, subject: &Subject, (stage, position): (Stage, Position)) {
    let Some(line) = subject.locate(stage, position) else {
        return;
    };
    if line.file > 0 {
        _ = writeln!(
            text,
            "{:8}--> {}:{}",
            "",
            excerpt(&subject.files[line.file].name),
            line.number
        );
    }
    if !line.text.is_empty() {
        _ = writeln!(text, "{:8} | {}", line.number, excerpt(line.text));
    }
}

fn cause(text: &mut String, subject: &Subject, cause: &Cause, gpus: &str) {
    _ = writeln!(
        text,
        "  {} at line {}{gpus}: {}",
        culprit(cause),
        cause.line,
        cause.verdict
    );
    quote(text, subject, (cause.stage, cause.position()));
    _ = writeln!(
        text,
        "    why: {}\n    effect: {}",
        cause.reason,
        effect(cause)
    );
    if let Some(origin) = cause.origin {
        _ = writeln!(text, "    trait: {origin}");
    }
}

/// What an earlier result has shown of the same invocation or decision is not spelled out again.
fn finding(text: &mut String, subject: &Subject, finding: &Finding, earlier: &[Finding]) {
    _ = writeln!(text, "\n{}", finding.place);
    quote(text, subject, finding.place.origin);
    let width = [finding.written, finding.result]
        .map(|value| value.to_string().len())
        .into_iter()
        .max()
        .unwrap_or(0);
    _ = writeln!(text, "  exact        {}", finding.exact);
    _ = writeln!(
        text,
        "  as written   {:width$}  ({})",
        finding.written,
        ulp(finding.written_ulp)
    );
    _ = writeln!(
        text,
        "  on this GPU  {:width$}  ({})",
        finding.result,
        ulp(finding.ulp)
    );
    let is_new = earlier
        .last()
        .is_none_or(|last| last.inputs != finding.inputs);
    for (name, values) in finding.inputs.iter().filter(|_| is_new) {
        _ = writeln!(text, "  with {name} = {values}");
    }
    if finding.causes.is_empty() {
        *text += "  No pass has moved it.\n";
    }
    for own in finding.causes.iter().take(MAX_CAUSES) {
        match earlier
            .iter()
            .flat_map(|other| &other.causes)
            .any(|known| known.is_like(own))
        {
            true => {
                _ = writeln!(
                    text,
                    "  {} at line {}: {}; {}",
                    culprit(own),
                    own.line,
                    own.verdict,
                    effect(own)
                )
            }
            false => cause(text, subject, own, ""),
        }
    }
    for own in &finding.events {
        _ = writeln!(text, "  {}", event(own));
        quote(text, subject, (finding.place.origin.0, own.position));
    }
}

pub fn explanation(
    subject: &Subject,
    gpu: &str,
    explanation: &Explanation,
    is_search: bool,
) -> String {
    let mut text = format!("{} on {gpu}\n", subject.files[0].name);
    if explanation.outcome.status == Status::Fail {
        _ = writeln!(text, "The test fails:\n{}", explanation.outcome.message);
    }
    for (index, own) in explanation.findings.iter().enumerate() {
        finding(&mut text, subject, own, &explanation.findings[..index]);
    }
    if let Some(coverage) = coverage(explanation).filter(|_| is_search) {
        _ = writeln!(text, "\n{coverage}");
    }
    text
}

/// What a GPU's profile rests on.
pub fn credentials(gpu: &Options) -> String {
    gpu.profile.credentials().replace(char::is_control, " ")
}

pub fn comparison(subject: &Subject, comparison: &Comparison) -> String {
    let mut text = String::new();
    if comparison.groups.len() == 1 {
        return text;
    }
    for group in &comparison.groups {
        _ = writeln!(text, "  {}: {}", group.gpus.join(", "), standing(group));
    }
    text += "\nCauses, the worst first:\n";
    for own in comparison.causes.iter().take(MAX_CAUSES) {
        cause(
            &mut text,
            subject,
            own,
            &format!(" on {}", comparison.gpus_with(own).join(", ")),
        );
        if let Some(witness) = comparison.witness(own) {
            _ = writeln!(text, "    seen: {}", disagreement(witness));
        }
    }
    match comparison.causes.len() {
        0 if !comparison.fixed_function.is_empty() => {
            _ = writeln!(
                text,
                "  None is in a shader. Outside the shaders, these GPUs differ in {}.",
                comparison.fixed_function.join(", ")
            )
        }
        0 => {
            text +=
                "  None was found: given the same inputs, the stages that were compared agree.\n"
        }
        count if count > MAX_CAUSES => {
            _ = writeln!(
                text,
                "  and {} more, which --json and --html list",
                count - MAX_CAUSES
            )
        }
        _ => {}
    }
    if let Some(advice) = advice(comparison) {
        _ = writeln!(text, "\n{advice}");
    }
    if let Some(Advice {
        line, declaration, ..
    }) = &comparison.advice
    {
        _ = writeln!(
            text,
            "{line:8} | {}",
            declaration.replace(char::is_control, " ")
        );
    }
    text
}
