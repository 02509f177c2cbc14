//! The commands of the `[test]` section.
//!
//! Each file has a table of forms. In a form, `%f` is a float, `%d` a double, `%i` an integer, `%e`
//! the name of a GL enumerant, `%c` a comparison, `%w` any word and `%r` the rest of the line; `%4f` is four floats. The first
//! form that fits a line is taken.

mod buffers;
mod data;
mod draw;
mod feedback;
mod framebuffer;
mod pattern;
mod pipeline;
mod probe;
mod query;
mod state;
mod texture;
mod uniform;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use driver::Diagnostic;
use gl_stack::gl;

use crate::line::{Line, Relation, double, float, integer};
use crate::run::{Runner, Step};
pub use pattern::noise;
pub(crate) use uniform::BlockPlace;
use uniform::Uniform;

type Handler = fn(&mut Runner, &Arguments) -> Step;
type Form = (&'static str, Handler);

/// The words of each form, by its first word.
type Forms = BTreeMap<&'static str, Vec<(Vec<&'static str>, Handler)>>;

static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    let tables = [
        buffers::FORMS,
        data::FORMS,
        draw::FORMS,
        feedback::FORMS,
        framebuffer::FORMS,
        pattern::FORMS,
        pipeline::FORMS,
        probe::FORMS,
        query::FORMS,
        state::FORMS,
        texture::FORMS,
        uniform::FORMS,
    ];
    let mut forms = Forms::new();
    for &(text, handler) in tables.into_iter().flatten() {
        let repeated = |word: &'static str| match word.strip_prefix('%') {
            Some(rest) => {
                vec![&rest[rest.len() - 1..]; rest[..rest.len() - 1].parse().unwrap_or(1)]
            }
            None => vec![word],
        };
        let words: Vec<_> = text.split(' ').flat_map(repeated).collect();
        forms.entry(words[0]).or_default().push((words, handler));
    }
    forms
});

/// What stood for the placeholders of a form. Numbers and words are counted apart.
#[derive(Default)]
pub(crate) struct Arguments {
    numbers: Vec<f64>,
    words: Vec<String>,
    relation: Option<Relation>,
}

impl Arguments {
    fn doubles<const N: usize>(&self, first: usize) -> [f64; N] {
        std::array::from_fn(|index| self.numbers[first + index])
    }

    fn floats<const N: usize>(&self, first: usize) -> [f32; N] {
        self.doubles(first).map(|number| number as f32)
    }

    fn ints<const N: usize>(&self, first: usize) -> [i32; N] {
        self.doubles(first).map(|number| number as i64 as i32)
    }

    fn int(&self, index: usize) -> i32 {
        self.ints::<1>(index)[0]
    }

    /// An integer or an enumerant.
    fn uint(&self, index: usize) -> u32 {
        self.int(index) as u32
    }

    /// Fits a line to a form, or gives the first word that does not fit and what was expected there.
    /// As in piglit, numbers after the last are ignored.
    fn fit(form: &[&'static str], line: &Line) -> Result<Self, (usize, &'static str)> {
        let mut arguments = Self::default();
        for (index, &expected) in form.iter().enumerate() {
            let word = line.words.get(index).copied();
            let (what, number) = match (expected, word) {
                ("f", _) => ("a number", word.and_then(float).map(f64::from)),
                ("d", _) => ("a number", word.and_then(double)),
                ("i", _) => (
                    "an integer",
                    word.and_then(integer).map(|number| number as f64),
                ),
                ("e", _) => ("a GL name", word.and_then(enumerant).map(f64::from)),
                ("c", _) => {
                    arguments.relation = Some(
                        word.and_then(Relation::parse)
                            .ok_or((index, "a comparison"))?,
                    );
                    continue;
                }
                ("r", _) => {
                    let rest = line.words[index..].iter().map(|&word| word.to_owned());
                    arguments.words.extend(rest);
                    return Ok(arguments);
                }
                ("w", _) => {
                    arguments
                        .words
                        .push(word.ok_or((index, "a name"))?.to_owned());
                    continue;
                }
                (_, Some(word)) if word == expected => continue,
                _ => return Err((index, "")),
            };
            arguments.numbers.push(number.ok_or((index, what))?);
        }
        match (form.len()..line.words.len()).find(|&index| double(line.words[index]).is_none()) {
            Some(index) => Err((index, "")),
            None => Ok(arguments),
        }
    }
}

/// GL names only six clip planes, but the format goes on counting.
fn enumerant(word: &str) -> Option<u32> {
    gl::value_of(word).or_else(|| gl::value_of(&word.replace("_CLIP_PLANE", "_CLIP_DISTANCE")))
}

enum Action {
    Uniform(Uniform),
    Form(Handler, Arguments),
}

pub(crate) struct Command {
    /// Where it starts in the file.
    pub offset: usize,
    action: Action,
}

impl Command {
    pub fn parse(line: &Line) -> Result<Self, Diagnostic> {
        let offset = line.offset;
        if line.words[0] == "uniform" {
            return Ok(Self {
                offset,
                action: Action::Uniform(Uniform::parse(line)?),
            });
        }
        let mut furthest = (0, "");
        for (form, handler) in FORMS.get(line.words[0]).into_iter().flatten() {
            match Arguments::fit(form, line) {
                Ok(arguments) => {
                    line.check_commas(0, form.len())?;
                    return Ok(Self {
                        offset,
                        action: Action::Form(*handler, arguments),
                    });
                }
                Err(misfit) => furthest = furthest.max(misfit),
            }
        }
        Err(match furthest {
            (index, "") => line.error(
                index,
                format!(
                    "unknown command `{}`",
                    line.words[..line.words.len().min(index + 1)].join(" ")
                ),
            ),
            (index, what) => line.error(index, format!("expected {what}")),
        })
    }

    pub fn run(&self, runner: &mut Runner) -> Step {
        match &self.action {
            Action::Uniform(uniform) => uniform.set(runner),
            Action::Form(handler, arguments) => handler(runner, arguments),
        }
    }
}
