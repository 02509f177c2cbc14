//! The Z3 SMT solver, as a program that reads SMT-LIB.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

/// The [Z3](https://github.com/Z3Prover/z3) program. Each query starts it as a child process.
#[derive(Clone, Debug)]
pub struct Solver(PathBuf);

/// What a solver says about some assertions.
pub(crate) enum Answer {
    /// They hold if the variables that were asked for have these values.
    Satisfied(Vec<u64>),
    Unsatisfiable,
    Unknown,
}

impl Solver {
    /// The solver at this path.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self(program.into())
    }

    /// The `z3` in the folders of `PATH`, if there is one.
    pub fn find() -> Option<Self> {
        let name = format!("z3{}", std::env::consts::EXE_SUFFIX);
        let folders = std::env::var_os("PATH")?;
        let mut places = std::env::split_paths(&folders).map(|folder| folder.join(&name));
        places.find(|place| place.is_file()).map(Self)
    }

    /// Whether the program runs, and answers as Z3 does.
    pub fn works(&self) -> bool {
        let answer = self.check("(assert false)", &[], Duration::from_secs(10));
        matches!(answer, Answer::Unsatisfiable)
    }

    fn output(&self, script: &str, limit: Duration) -> std::io::Result<String> {
        let soft = format!("-t:{}", limit.as_millis().max(1));
        let hard = format!("-T:{}", limit.as_secs() + 2);
        let mut child = Command::new(&self.0)
            .args(["-in", "-smt2", &soft, &hard])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut input = child.stdin.take().expect("it is piped");
        let output = std::thread::scope(|scope| {
            // If the solver stops reading, its answer says so.
            scope.spawn(move || _ = input.write_all(script.as_bytes()));
            child.wait_with_output()
        })?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// `script` has declarations and assertions, and `variables` are bit vectors of up to 64 bits.
    pub(crate) fn check(&self, script: &str, variables: &[String], limit: Duration) -> Answer {
        let mut script = format!("{script}\n(check-sat)\n");
        if !variables.is_empty() {
            script += &format!("(get-value ({}))\n", variables.join(" "));
        }
        let output = self.output(&script, limit).unwrap_or_else(|error| {
            log::warn!("cannot run the solver {}: {error}", self.0.display());
            String::new()
        });
        // An error in the script comes before the answer, and leaves it unknown.
        let (answer, model) = output.split_once('\n').unwrap_or_default();
        let value = |word: &str| match word.split_at_checked(2)? {
            ("#x", digits) => u64::from_str_radix(digits, 16).ok(),
            ("#b", digits) => u64::from_str_radix(digits, 2).ok(),
            _ => None,
        };
        let words = model.split(|c: char| c.is_whitespace() || c == ')');
        let values: Vec<u64> = words.filter_map(value).collect();
        match answer.trim_end() {
            "unsat" => Answer::Unsatisfiable,
            "sat" if values.len() == variables.len() => Answer::Satisfied(values),
            _ => {
                log::debug!("the solver answers: {answer}");
                Answer::Unknown
            }
        }
    }
}
