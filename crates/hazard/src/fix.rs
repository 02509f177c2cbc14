//! Mechanical fixes, as edits of the user's text. Whether one helps is found by running it.

use std::ops::Range;

use blame::declarations::{self, Declaration, PRECISE_EXTENSIONS};
use driver::outline::{Declared, Role};
use driver::{Source, Stage};

use crate::{Hazard, Line, Rule};

/// A change to the user's files that may remove a hazard.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fix {
    /// In words, as in "`highp` on `eye`".
    pub change: String,
    /// The index and the new text of each file that it changes.
    pub texts: Vec<(usize, String)>,
    /// The lines that it changes, as they then read.
    pub lines: Vec<Line>,
}

/// A file's index, some of its bytes, and what replaces them.
type Edit = (usize, Range<usize>, String);

fn insert(file: usize, at: usize, text: impl Into<String>) -> Edit {
    (file, at..at, text.into())
}

fn line_start(text: &str, number: u32) -> usize {
    let earlier = text
        .split_inclusive('\n')
        .take(number.saturating_sub(1) as usize);
    earlier.map(str::len).sum()
}

fn names(declarations: &[&(usize, Declaration)]) -> String {
    let mut names: Vec<String> = declarations
        .iter()
        .map(|(_, own)| format!("`{}`", own.name))
        .collect();
    names.sort_unstable();
    names.dedup();
    names.join(", ")
}

struct Fixer<'a> {
    hazard: &'a Hazard,
    files: &'a [Source],
    /// The hazard's file, and the bytes of its line.
    file: usize,
    line: Range<usize>,
    declarations: Vec<(usize, Declaration<'a>)>,
    fixes: Vec<Fix>,
}

impl<'a> Fixer<'a> {
    fn offer(&mut self, change: String, mut edits: Vec<Edit>) {
        edits.sort_by_key(|(file, bytes, _)| (*file, bytes.start));
        edits.dedup();
        let (mut texts, mut lines) = (Vec::new(), Vec::new());
        for edits in edits.chunk_by(|a, b| a.0 == b.0) {
            let Source {
                name, text: old, ..
            } = &self.files[edits[0].0];
            let (mut text, mut copied, mut places) = (String::new(), 0, Vec::new());
            for (_, bytes, new) in edits {
                text += &old[copied..bytes.start.max(copied)];
                places.push(text.matches('\n').count());
                (text, copied) = (text + new, bytes.end.max(copied));
            }
            text += &old[copied..];
            places.dedup();
            lines.extend(places.into_iter().map(|index| Line {
                file: name.clone(),
                number: index as u32 + 1,
                text: text.lines().nth(index).unwrap_or_default().to_owned(),
            }));
            texts.push((edits[0].0, text));
        }
        if !texts.is_empty() && self.fixes.iter().all(|fix| fix.texts != texts) {
            self.fixes.push(Fix {
                change,
                texts,
                lines,
            });
        }
    }

    fn text(&self) -> &'a str {
        &self.files[self.file].text
    }

    fn is_named_on_line(&self, name: &str) -> bool {
        let mut words =
            self.text()[self.line.clone()].split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| word == name)
    }

    fn is_on_line(&self, (file, own): &(usize, Declaration)) -> bool {
        *file == self.file && self.line.contains(&own.end.saturating_sub(1))
    }

    /// First the variables of the line, then the defaults, and then everything.
    fn highp(&mut self) {
        let (all, rule) = (self.declarations.clone(), self.hazard.rule);
        let narrow = all
            .iter()
            .filter(|(_, own)| !own.has(&["highp"]) && !own.ty.starts_with('b'));
        let raise = |(file, own): &(usize, Declaration)| {
            Some((*file, own.precision.clone()?, "highp ".to_owned()))
        };
        let is_default = |(_, own): &&(usize, Declaration)| own.role == Role::DefaultPrecision;
        let is_int = |own: &Declaration| !own.is_float() && !own.ty.contains("sampler");
        let narrow = narrow.filter(|(_, own)| is_int(own) == (rule == Rule::MediumInt));
        let named = narrow
            .clone()
            .filter(|own| !is_default(own) && self.is_named_on_line(own.1.name));
        let named: Vec<_> = named.collect();
        self.offer(
            format!("`highp` on {}", names(&named)),
            named.into_iter().filter_map(raise).collect(),
        );
        let mut edits: Vec<Edit> = narrow
            .clone()
            .filter(is_default)
            .filter_map(raise)
            .collect();
        if rule == Rule::MediumInt {
            let defaults = all
                .iter()
                .filter(is_default)
                .filter(|(_, own)| own.ty == "float");
            edits.extend(
                defaults.map(|(file, own)| insert(*file, own.start, "highp int; precision ")),
            );
        }
        self.offer("`highp` as the default precision".to_owned(), edits.clone());
        let is_explicit = |(_, own): &&(usize, Declaration)| {
            own.has(&["lowp", "mediump"]) || own.ty.contains("sampler")
        };
        edits.extend(narrow.filter(is_explicit).filter_map(raise));
        self.offer("`highp` everywhere".to_owned(), edits);
    }

    fn flat(&mut self) {
        let Some(name) = self.hazard.evaluation.as_ref().map(|own| &own.operation) else {
            return;
        };
        let is_it = |(_, own): &&(usize, Declaration)| {
            own.name == name
                && own.role == Role::Variable
                && own.has(&["in", "out"])
                && !own.has(&["flat"])
        };
        let edits = self.declarations.iter().filter(is_it);
        let edits = edits.map(|(file, own)| insert(*file, own.start, "flat "));
        self.offer(format!("`flat` on `{name}`"), edits.collect());
    }

    /// First the variables of the line, and then the outputs.
    fn precise(&mut self) {
        let all = self.declarations.clone();
        let own = all.iter().filter(|(file, own)| {
            *file == self.file && own.can_be_precise() && own.role != Role::DefaultPrecision
        });
        let declared: Vec<_> = own.clone().filter(|own| self.is_on_line(own)).collect();
        let named: Vec<_> = own
            .clone()
            .filter(|own| self.is_named_on_line(own.1.name))
            .collect();
        let outputs = own
            .filter(|(_, own)| own.has(&["out", "varying"]))
            .collect();
        for chosen in [if declared.is_empty() { named } else { declared }, outputs] {
            let edits = chosen
                .iter()
                .map(|(file, own)| insert(*file, own.start, "precise "));
            let (change, edits) = (
                format!("`precise` on {}", names(&chosen)),
                edits.collect::<Vec<_>>(),
            );
            self.offer(change.clone(), edits.clone());
            let top = declarations::after_version(self.text(), self.line.start);
            for (top, extension) in top
                .filter(|_| !edits.is_empty())
                .into_iter()
                .flat_map(|top| PRECISE_EXTENSIONS.map(|name| (top, name)))
            {
                let directive = insert(
                    self.file,
                    top,
                    format!("#extension {extension} : require\n"),
                );
                self.offer(
                    format!("{change}, with `{extension}`"),
                    [&edits[..], &[directive]].concat(),
                );
            }
        }
    }

    fn invariant(&mut self) {
        let shaders = declarations::code(self.text());
        let own = shaders.iter().find(|tokens| {
            tokens
                .last()
                .is_some_and(|last| last.end() > self.line.start)
        });
        let first = own.and_then(|tokens| tokens.iter().find(|token| token.is_name()));
        let edit = first.map(|token| insert(self.file, token.start, "invariant gl_Position; "));
        self.offer(
            "`invariant gl_Position`".to_owned(),
            edit.into_iter().collect(),
        );
    }

    fn initializer(&mut self) {
        let is_bare = |own: &&(usize, Declaration)| {
            self.is_on_line(own) && own.1.role == Role::Variable && own.1.is_bare
        };
        let bare: Vec<_> = self.declarations.iter().filter(is_bare).collect();
        let edits = bare
            .iter()
            .map(|(file, own)| insert(*file, own.end, format!(" = {}(0)", own.ty)));
        self.offer(
            format!("an initializer for {}", names(&bare)),
            edits.collect(),
        );
    }

    /// Wraps the first argument of each of these functions on the line.
    fn guard(&mut self, functions: &[&str], guard: &str, bounds: &str) {
        let bounds = if bounds.is_empty() {
            String::new()
        } else {
            format!(", {bounds}")
        };
        let mut edits = Vec::new();
        for tokens in declarations::code(self.text()) {
            let is_call = |&at: &usize| {
                self.line.contains(&tokens[at - 1].start)
                    && tokens[at].text == "("
                    && functions.contains(&tokens[at - 1].text)
            };
            for open in (1..tokens.len()).filter(is_call) {
                let mut end = open + 1;
                while end < tokens[open].partner && tokens[end].text != "," {
                    end = tokens[end].partner.max(end) + 1;
                }
                edits.push(insert(self.file, tokens[open].end(), format!("{guard}(")));
                edits.push(insert(
                    self.file,
                    tokens[end - 1].end(),
                    format!("{bounds})"),
                ));
            }
        }
        self.offer(format!("`{guard}(...{bounds})` on the operand"), edits);
    }

    fn barrier(&mut self) {
        let own = &self.hazard.line;
        let rival = self.hazard.rival.as_ref();
        if let Some(rival) =
            rival.filter(|rival| rival.file == own.file && rival.number != own.number)
        {
            let later = own.number.max(rival.number);
            let rest = self.text()[line_start(self.text(), later)..].trim_start();
            let edit = insert(self.file, self.text().len() - rest.len(), "barrier(); ");
            self.offer(format!("`barrier()` before line {later}"), vec![edit]);
        }
    }
}

impl Hazard {
    fn has_even_exponent(&self) -> bool {
        let exponent = self.evaluation.as_ref().and_then(|own| own.operands.last());
        let is_even = |text: &str| text.parse::<f64>().is_ok_and(|number| number % 2.0 == 0.0);
        exponent.is_some_and(|text| text.trim_matches(['(', ')']).split(", ").all(is_even))
    }

    /// The fixes that are worth trying, the smallest first. `files` are the user's whole files,
    /// and `declared` is what the workload [declares](sim_capture::Workload::declarations).
    pub fn fixes(&self, files: &[Source], declared: &[Declared]) -> Vec<Fix> {
        let Some(file) = files.iter().position(|own| own.name == self.line.file) else {
            return Vec::new();
        };
        let (text, number) = (&files[file].text, self.line.number);
        let mut fixer = Fixer {
            hazard: self,
            files,
            file,
            line: line_start(text, number)..line_start(text, number + 1),
            declarations: Vec::new(),
            fixes: Vec::new(),
        };
        // The other files of a capture belong to other programs. Its shader 0 is file 1.
        let shaders = self.origin.as_ref().map(|origin| &origin.launch.shaders);
        let is_linked =
            |index: usize| shaders.is_none_or(|own| own.contains(&index.wrapping_sub(1)));
        for (index, source) in files.iter().enumerate().filter(|own| is_linked(own.0)) {
            let own = declarations::find(source, declared).into_iter();
            fixer.declarations.extend(own.map(|own| (index, own)));
        }
        match self.rule {
            Rule::MediumFloat | Rule::MediumInt => fixer.highp(),
            Rule::Interpolation => fixer.flat(),
            Rule::Fusion | Rule::Regrouping | Rule::Rewrite | Rule::Mix => {
                if self.stage.processes_vertices() {
                    fixer.invariant();
                }
                fixer.precise();
            }
            Rule::Variable => fixer.initializer(),
            Rule::PowNegative if self.has_even_exponent() => fixer.guard(&["pow"], "abs", ""),
            Rule::PowNegative => fixer.guard(&["pow"], "max", "0.0"),
            Rule::PowZero => fixer.guard(&["pow"], "max", "1e-30"),
            Rule::SquareRoot => fixer.guard(&["sqrt"], "max", "0.0"),
            Rule::InverseRoot => fixer.guard(&["inversesqrt"], "max", "1e-30"),
            Rule::Logarithm => fixer.guard(&["log", "log2"], "max", "1e-30"),
            Rule::Acosh => fixer.guard(&["acosh"], "max", "1.0"),
            Rule::Arcsine => fixer.guard(&["asin", "acos"], "clamp", "-1.0, 1.0"),
            Rule::TanhOverflow => fixer.guard(&["tanh"], "clamp", "-10.0, 10.0"),
            Rule::Race if self.stage == Stage::Compute => fixer.barrier(),
            _ => {}
        }
        fixer.fixes
    }
}
