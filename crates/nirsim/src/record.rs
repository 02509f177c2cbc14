//! What a command has to say about one file.

use std::process::ExitCode;

use serde::Serialize;
use serde_json::{Map, Value};
use shader_test::{Outcome, Status};

use crate::files::Input;
use crate::output;

/// The exit status of a command that has skipped all its input.
pub const NOTHING_CHECKED: u8 = 3;

pub struct Record {
    pub status: Status,
    pub message: String,
    /// What `--json` adds to the file, the result and the message.
    pub fields: Map<String, Value>,
    /// What is printed without `--json`.
    pub text: String,
}

impl Record {
    pub fn new(status: Status, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            fields: Map::new(),
            text: String::new(),
        }
    }

    pub fn set(&mut self, key: &str, value: impl Serialize) {
        let value = serde_json::to_value(value).expect("all keys are strings");
        self.fields.insert(key.to_owned(), value);
    }

    /// Adds what the float check has found.
    pub fn set_verdicts(&mut self, tally: driver::Tally) {
        self.set("verdicts", tally);
        self.text += &format!(
            "  verdicts: {} identical, {} permitted, {} inconclusive, {} miscompile\n",
            tally.identical, tally.permitted, tally.inconclusive, tally.miscompile
        );
        if tally.left_out > 0 {
            let count = tally.left_out;
            self.text += &format!(
                "  {count} of the inconclusive checks were left out, as the shader ran too long for the interpreter\n"
            );
        }
    }

    /// Adds the inputs that were invented for a bare shader, if any were.
    pub fn set_invented(&mut self, subject: &crate::subject::Subject) {
        if !subject.invented.is_empty() {
            self.set("invented", &subject.invented);
            self.text += &subject.invented_text();
        }
    }

    pub fn result(&self) -> &'static str {
        match self.status {
            Status::Pass => "pass",
            Status::Fail => "fail",
            Status::Skip => "skip",
            Status::Error => "error",
        }
    }

    /// One line of `--json`.
    pub fn json(&self, input: &Input) -> String {
        #[derive(Serialize)]
        struct Line<'a> {
            file: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            vertex_file: Option<std::borrow::Cow<'a, str>>,
            result: &'a str,
            message: &'a str,
            #[serde(flatten)]
            fields: &'a Map<String, Value>,
        }
        let line = Line {
            file: &input.title(),
            vertex_file: input.earlier.first().map(|path| path.to_string_lossy()),
            result: self.result(),
            message: &self.message,
            fields: &self.fields,
        };
        serde_json::to_string(&line).expect("all keys are strings") + "\n"
    }

    /// The result, the file and the message, for people.
    pub fn headline(&self, input: &Input) -> String {
        let vertex = input
            .earlier
            .iter()
            .map(|path| path.to_string_lossy().into_owned());
        let names: Vec<String> = vertex.chain([input.title()]).collect();
        let (result, file) = (self.result(), names.join(" + "));
        match self.status {
            _ if self.message.is_empty() => format!("{result} {file}\n"),
            Status::Skip => format!("{result} {file}: {}\n", self.message),
            Status::Error => format!("{result} {file}\n{}\n", output::as_error(&self.message)),
            _ => format!("{result} {file}\n{}\n", self.message),
        }
    }

    pub fn exit_status(&self) -> u8 {
        match self.status {
            Status::Pass | Status::Skip => 0,
            Status::Fail => 1,
            Status::Error => 2,
        }
    }

    /// Ends a command that works on one file, and whose text says all if there is any.
    pub fn conclude(&self, file: &Input, json: bool) -> anyhow::Result<ExitCode> {
        if json {
            output::print(self.json(file))?;
        } else if !self.text.is_empty() {
            output::print(&self.text)?;
        } else if self.status == Status::Error {
            anyhow::bail!("{}", self.message);
        } else if self.status != Status::Pass {
            output::print(self.headline(file))?;
        }
        Ok(match self.status {
            Status::Skip => NOTHING_CHECKED.into(),
            _ => self.exit_status().into(),
        })
    }
}

impl From<Outcome> for Record {
    fn from(outcome: Outcome) -> Self {
        Self::new(outcome.status, outcome.message)
    }
}

impl From<driver::Error> for Record {
    fn from(error: driver::Error) -> Self {
        Outcome::from(error).into()
    }
}

impl From<driver::Diagnostic> for Record {
    fn from(error: driver::Diagnostic) -> Self {
        Self::new(Status::Error, error)
    }
}

impl From<anyhow::Error> for Record {
    fn from(error: anyhow::Error) -> Self {
        Self::new(Status::Error, format_args!("{error:#}"))
    }
}

/// Work on a file, which may end early with a record that says why.
pub type Attempt<T = Record> = Result<T, Record>;
