//! What is run: a `.shader_test` as it is, or a test that is made around bare shaders.

mod bare;
mod buffers;
mod capture;
pub mod feed;
mod flags;
mod invent;
mod mesh;
mod range;
mod scene;
mod script;
mod textures;
mod uniforms;

pub use script::format_name;
use std::sync::Arc;

use anyhow::anyhow;
use driver::{Source, Stage};
use nir_core::Position;
use serde::Serialize;
use shader_test::{Test, Workload};

use crate::files::{self, Input, Kind};
use crate::record::Attempt;
use bare::Bare;
pub use flags::SubjectFlags;

/// What the inputs of a bare shader are, where no flag sets them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unset {
    /// Zero, unless `--seed` is given or the shader is from Shadertoy.
    Zero,
    /// Plausible values that follow from their names and the seed.
    Invented,
    /// Those, and in further trials the settings of switches that reach other branches.
    Searched,
}

#[derive(Default)]
pub struct Subject {
    /// The tests to run: one, or one for each point of the ranges that `--uniform` gives, or for each
    /// setting of the switches.
    pub trials: Vec<Trial>,
    /// The inputs that nirsim has made up.
    pub invented: Vec<Invented>,
    /// The user's files. The first is the test, or the shader of the last stage.
    pub files: Vec<Source>,
    /// Why no hazard would not mean portable, as far as that is known before anything runs.
    pub doubts: Vec<String>,
    /// For each stage, the index in `files` that each [`Position::file`] stands for.
    stage_files: Vec<(Stage, Vec<Option<usize>>)>,
    /// `None` for a `.shader_test`.
    bare: Option<Bare>,
}

pub struct Trial {
    /// Such as `time=812.5`. Empty if no range is given.
    pub label: String,
    pub workload: Arc<dyn Workload>,
    /// The sections that were generated around bare shaders.
    script: String,
}

impl Trial {
    fn of(workload: Arc<dyn Workload>) -> Self {
        Self {
            label: String::new(),
            script: String::new(),
            workload,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Invented {
    pub name: String,
    /// A uniform's value as `--uniform` takes it, or what fills a texture, a buffer or an input.
    pub value: String,
}

/// A line of one of the user's files.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// An index into [`Subject::files`].
    pub file: usize,
    /// Counts from 1 in that file, whatever `#line` says.
    pub number: u32,
    pub text: &'a str,
}

impl SubjectFlags {
    pub fn load(&self, input: &Input, unset: Unset) -> Attempt<Subject> {
        if input.is_capture() && (!self.has_any() || input.is_one_of_many) {
            return Ok(Subject::of_replay(
                &input.title(),
                capture::open(input, self.frames)?,
            ));
        } else if input.is_capture() {
            return Err(anyhow!(
                "flags such as --uniform, --size and -D are for a bare shader, not a capture"
            )
            .into());
        } else if self.frames.is_some() && !input.is_one_of_many {
            return Err(anyhow!("--frames is for a capture").into());
        } else if !matches!(self.source.kind(&input.path), Kind::Test | Kind::Amber) {
            return Bare::read(self, input, unset)?.build();
        }
        let file = files::read_source(&input.path)?;
        if files::kind(&input.path).is_none() && !file.text.contains("[require]") {
            let message = "it has no [require] section, and its name is not that of a \
                shader; for a bare shader, give --stage";
            return Err(anyhow!("{}: {message}", file.name).into());
        } else if self.has_any() && !input.is_one_of_many {
            let message = "flags such as --uniform, --size and -D are for a bare shader; a test says these things itself";
            return Err(anyhow!(message).into());
        }
        Subject::of_test(file)
    }
}

impl Subject {
    fn of_test(file: Source) -> Attempt<Self> {
        if files::kind(file.name.as_ref()) == Some(Kind::Amber) {
            return Ok(Self::of_script(files::parse_amber(&file)?));
        }
        let test = Test::parse(&file)?;
        let mut subject = Self {
            files: vec![file],
            ..Self::default()
        };
        for &stage in Stage::ALL {
            let own = test.shaders().iter().filter(|shader| shader.stage == stage);
            let indices = own.flat_map(|shader| match shader.debug_files() {
                Some(named) => named
                    .into_iter()
                    .map(|file| subject.add_debug_file(file))
                    .collect(),
                None => vec![(shader.source.name == subject.files[0].name).then_some(0)],
            });
            let indices = indices.collect();
            subject.stage_files.push((stage, indices));
        }
        subject.trials.push(Trial::of(Arc::new(test)));
        Ok(subject)
    }

    fn of_script(script: amber::Script) -> Self {
        let files = |&stage| (stage, vec![script.holds_glsl_of(stage).then_some(0)]);
        Self {
            files: vec![script.source().clone()],
            stage_files: Stage::ALL.iter().map(files).collect(),
            trials: vec![Trial::of(Arc::new(script))],
            ..Self::default()
        }
    }

    /// Adds a file that a SPIR-V module's debug lines count in. Its text is empty unless the
    /// module holds it, as a file of that name may have changed since.
    fn add_debug_file(&mut self, file: Source) -> Option<usize> {
        let known = self.files.iter().position(|known| *known == file);
        known.or_else(|| {
            self.files.push(file);
            Some(self.files.len() - 1)
        })
    }

    /// The line that an instruction of a stage comes from; `None` if it is in no file of the user's.
    pub fn locate(&self, stage: Stage, position: Position) -> Option<Line<'_>> {
        let (file, number) = match self.replay() {
            Some(replay) => Self::locate_in(replay, stage, position)?,
            None => {
                let (_, indices) = self.stage_files.iter().find(|(own, _)| *own == stage)?;
                ((*indices.get(usize::from(position.file))?)?, position.line)
            }
        };
        let text = self.files[file]
            .text
            .lines()
            .nth(number.checked_sub(1)? as usize);
        Some(Line {
            file,
            number,
            text: text.unwrap_or_default().trim_start_matches('\u{feff}'),
        })
    }

    /// The same subject with another text for one of its [`files`](Self::files). The invented
    /// inputs and the trials stay the same.
    pub fn with_text(&self, file: usize, text: String) -> Attempt<Self> {
        if let Some((replay, shader)) = self.replay().zip(file.checked_sub(1)) {
            return Ok(self.with_replay(replay.with_text(shader, text)));
        }
        let changed = Source::new(&self.files[file].name, text);
        match &self.bare {
            Some(bare) => bare.with(&changed).build(),
            None if file == 0 => Self::of_test(changed),
            None => Err(anyhow!("{} has been compiled to SPIR-V already", changed.name).into()),
        }
    }

    /// The test of a command that searches no range.
    pub fn only_test(&self) -> anyhow::Result<&dyn Workload> {
        match &self.trials[..] {
            [trial] => Ok(&*trial.workload),
            _ => Err(anyhow!(
                "only `diff` and `reduce` search a range; give --uniform one value"
            )),
        }
    }

    /// A trial as one `.shader_test` that needs no other file.
    pub fn standalone(&self, trial: &Trial) -> Attempt<String> {
        match &self.bare {
            Some(bare) => bare.standalone(&trial.script),
            None => Ok(self.files[0].text.clone()),
        }
    }

    /// A line for each invented input, under a heading; nothing if there is none.
    pub fn invented_text(&self) -> String {
        let lines = self
            .invented
            .iter()
            .map(|own| format!("  {} = {}\n", own.name, own.value));
        let heading = (!self.invented.is_empty()).then(|| "Invented inputs:\n".to_owned());
        heading.into_iter().chain(lines).collect()
    }
}

/// The PNG files of `--texture`, each with its sampler's name.
type Pictures = Arc<Vec<textures::Picture>>;

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Arguments {
        #[command(flatten)]
        flags: SubjectFlags,
    }

    #[test]
    fn positions_lead_to_the_users_lines_after_a_rebuild() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text| {
            std::fs::write(folder.path().join(name), text).unwrap();
            folder.path().join(name)
        };
        write("wave.h", "\nfloat wave(float x) { return sin(x); }");
        let paths = [
            write("a.vert", "void main() {\n gl_Position = gl_Vertex; }"),
            write(
                "b.frag",
                "#include \"wave.h\"\nuniform float t, k; void main() { gl_FragColor = vec4(wave(t * k)); }",
            ),
        ];
        let flags = Arguments::parse_from(["", "--uniform", "t=0..1000"]).flags;
        let first = flags
            .load(&Input::single(&paths).unwrap(), Unset::Invented)
            .ok()
            .unwrap();
        let position = |file, line| Position {
            file,
            line,
            column: 1,
        };
        let wave = first.locate(Stage::Fragment, position(1, 2)).unwrap();
        let second = first
            .with_text(wave.file, first.files[wave.file].text.replace("sin", "cos"))
            .ok()
            .unwrap();
        let text = |stage, at| {
            second
                .locate(stage, at)
                .map(|line| (line.number, line.text))
        };
        assert_eq!(
            text(Stage::Fragment, position(1, 2)),
            Some((2, "float wave(float x) { return cos(x); }"))
        );
        assert_eq!(
            text(Stage::Vertex, position(0, 2)),
            Some((2, " gl_Position = gl_Vertex; }"))
        );
        assert!(
            second
                .standalone(&second.trials[0])
                .ok()
                .unwrap()
                .contains("cos")
        );
        let labels = |subject: &Subject| {
            Vec::from_iter(subject.trials.iter().map(|trial| trial.label.clone()))
        };
        assert_eq!(
            (labels(&first), &first.invented),
            (labels(&second), &second.invented)
        );
        assert_eq!(
            (&labels(&first)[..2], first.trials.len()),
            (&["t=0", "t=1000"].map(String::from)[..], 10)
        );
    }
}
