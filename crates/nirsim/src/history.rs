//! The history of a pixel in words.

use std::fmt::Write;

use blame::{Action, History, Invocation, LineValue, Touch, Value};
use driver::Stage;

use crate::prose;
use crate::subject::{Line, Subject};

pub fn color(channels: &[Value]) -> String {
    let channels: Vec<String> = channels.iter().map(Value::to_string).collect();
    format!("({})", channels.join(", "))
}

/// Such as `frame 2, draw 0 (sky) on texture 1 at 3,4`.
pub fn title(touch: &Touch) -> String {
    let action = match &touch.action {
        Action::Draw { draw, program, .. } => format!("draw {draw} ({program}) to"),
        Action::Copy { from } => format!("a copy from {from} to"),
        Action::Upload => "an upload to".to_owned(),
        _ => "a clear of".to_owned(),
    };
    let ([x, y], Touch { frame, image, .. }) = (touch.pixel, touch);
    format!("frame {frame}, {action} {image} at {x},{y}").replace(char::is_control, " ")
}

pub fn effect(touch: &Touch) -> String {
    match touch.before == touch.after {
        true => format!("stays {}", color(&touch.after)),
        false => format!("{} becomes {}", color(&touch.before), color(&touch.after)),
    }
}

pub fn fragments(touch: &Touch) -> &[Invocation] {
    match &touch.action {
        Action::Draw { fragments, .. } => fragments,
        _ => &[],
    }
}

/// Leaves the values of the variables that their line names, and counts lines as the user does.
/// The others are the compiler's own.
pub fn tidy(subject: &Subject, history: &mut History) {
    let is_named = |own: &LineValue| {
        let (line, root) = (
            subject.locate(Stage::Fragment, own.position),
            own.name.split(['.', '[']).next(),
        );
        let is_separator = |own: char| !own.is_alphanumeric() && own != '_';
        line.is_some_and(|line| {
            line.text.is_empty() || line.text.split(is_separator).any(|word| Some(word) == root)
        })
    };
    for touch in &mut history.commands {
        if let Action::Draw { fragments, .. } = &mut touch.action {
            for values in fragments.iter_mut().map(|own| &mut own.values) {
                values.retain(is_named);
                subject.renumber(values.iter_mut().map(|own| &mut own.line));
            }
        }
    }
}

/// Each line that an invocation has run, with what it stored.
pub fn lines<'a>(subject: &'a Subject, invocation: &Invocation) -> Vec<(Line<'a>, String)> {
    let place = |own: &LineValue| (own.position.file, own.position.line);
    let describe = |own: &LineValue| match own.count {
        1 => format!("{} = {}", own.name, own.value),
        count => format!("{} = {} (the last of {count})", own.name, own.value),
    };
    let row = |values: &[LineValue]| {
        let line = subject.locate(Stage::Fragment, values[0].position)?;
        Some((line, Vec::from_iter(values.iter().map(describe)).join("; ")))
    };
    let rows = invocation.values.chunk_by(|a, b| place(a) == place(b));
    rows.filter_map(row).collect()
}

pub fn text(subject: &Subject, history: &History) -> String {
    let mut text = "\nThe pixel's history, the oldest first:\n".to_owned();
    if history.left_out > 0 {
        _ = writeln!(text, "({} earlier commands are left out)", history.left_out);
    }
    for touch in &history.commands {
        _ = writeln!(text, "{}: {}", title(touch), effect(touch));
        for invocation in fragments(touch) {
            for (name, value) in &invocation.inputs {
                _ = writeln!(text, "{:>8} | {name} = {value}", "input");
            }
            for (line, values) in lines(subject, invocation) {
                _ = writeln!(
                    text,
                    "{:8} | {}\n{:8} |     {values}",
                    line.number,
                    prose::excerpt(line.text),
                    ""
                );
            }
            if invocation.discards {
                _ = writeln!(text, "{:8} | the fragment is discarded", "");
            }
        }
    }
    text
}
