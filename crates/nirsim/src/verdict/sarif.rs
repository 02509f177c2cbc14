//! Hazards as SARIF 2.1.0, which code reviews show beside the source.

use std::collections::BTreeMap;
use std::path::Path;

use hazard::{Hazard, Line, Rule};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Answer, text};

/// What must be escaped in the path of a URI.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// The entries of each input, in the order of their paths.
#[derive(Default)]
pub struct Log {
    results: BTreeMap<String, Vec<Value>>,
    notifications: BTreeMap<String, Value>,
}

fn location(line: &Line) -> Value {
    let path = line.file.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if Path::new(&line.file).is_absolute() {
        "file://"
    } else {
        ""
    };
    let uri = format!(
        "{scheme}{}",
        utf8_percent_encode(path.trim_start_matches("./"), ESCAPED)
    );
    let mut place = json!({"artifactLocation": {"uri": uri}});
    if line.number > 0 {
        place["region"] = json!({"startLine": line.number, "snippet": {"text": line.text}});
    }
    json!({"physicalLocation": place})
}

/// Brackets would start a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn result(hazard: &Hazard, text: &str) -> Value {
    json!({
        "ruleId": hazard.rule,
        "ruleIndex": Rule::ALL.iter().position(|&rule| rule == hazard.rule),
        "level": "error",
        "message": message(text),
        "locations": [location(&hazard.line)],
        "relatedLocations": hazard.rival.iter().map(location).collect::<Vec<_>>(),
        "suppressions": [],
    })
}

impl Log {
    pub fn add(&mut self, file: &str, answer: &Answer) {
        let found = answer.findings.iter().map(|finding| {
            let details = text::details(finding).into_iter();
            let details: Vec<_> = details
                .map(|(label, text)| format!("{label}: {text}"))
                .collect();
            result(
                &finding.hazard,
                details.join("\n").trim_start_matches("rule: "),
            )
        });
        let accepted = answer.accepted.iter().map(|hazard| {
            let mut result = result(hazard, hazard.statement);
            result["suppressions"] = json!([{"kind": "inSource"}]);
            result
        });
        self.results
            .insert(file.to_owned(), found.chain(accepted).collect());
    }

    /// Says that a file got no verdict, or an inconclusive one.
    pub fn add_problem(&mut self, file: &str, problem: &str) {
        let line = Line {
            file: file.to_owned(),
            ..Line::default()
        };
        let notification =
            json!({"level": "error", "message": message(problem), "locations": [location(&line)]});
        self.notifications.insert(file.to_owned(), notification);
    }

    pub fn finish(self) -> String {
        let rules = Rule::ALL.iter().map(|rule| {
            json!({
                "id": rule,
                "shortDescription": {"text": rule.statement()},
                "fullDescription": {"text": format!("{} ({})", rule.statement(), rule.section())},
                "help": {"text": rule.usual_fix()},
                "properties": {"tags": [rule.kind()]},
            })
        });
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "nirsim",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules.collect::<Vec<_>>(),
                }},
                "invocations": [{
                    "executionSuccessful": self.notifications.is_empty(),
                    "toolExecutionNotifications": self.notifications.into_values().collect::<Vec<_>>(),
                }],
                "results": self.results.into_values().flatten().collect::<Vec<_>>(),
            }],
        });
        format!("{log:#}\n")
    }
}
