//! Finds and reads the input.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use driver::{Shader, Source, Stage};
use walkdir::WalkDir;

/// No file is read past this size. Sources have a lower limit of their own.
const MAX_FILE_BYTES: u64 = 512 << 20;

/// The words that name each stage, as a file's ending or just before `.glsl` or `.spv`.
const STAGE_WORDS: [(Stage, &[&str]); 6] = [
    (Stage::Vertex, &["vert", "vs", "vsh", "glslv", "vertex"]),
    (Stage::TessControl, &["tesc", "tcs", "tess_control"]),
    (Stage::TessEvaluation, &["tese", "tes", "tess_evaluation"]),
    (Stage::Geometry, &["geom", "gs", "gsh", "glslg", "geometry"]),
    (Stage::Fragment, &["frag", "fs", "fsh", "glslf", "fragment"]),
    (Stage::Compute, &["comp", "csh", "compute"]),
];

/// What a file's name says that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Test,
    Amber,
    Glsl(Option<Stage>),
    Spirv(Option<Stage>),
    Ir,
    Capture,
}

/// One thing to work on: a file, or the shaders that make one program.
pub struct Input {
    /// The file; of a program, the shader of the last stage.
    pub path: PathBuf,
    /// The other shaders of a program in the order of their stages, so the vertex shader first.
    pub earlier: Vec<PathBuf>,
    /// Why the path gives nothing to work on.
    pub problem: Option<String>,
    /// It was found in a folder or given with others, so a flag may not be meant for it.
    pub is_one_of_many: bool,
    /// What reports call it, if not by its path.
    pub name: Option<String>,
}

impl Input {
    pub fn new(path: &Path, problem: Option<String>) -> Self {
        Self {
            path: path.to_owned(),
            earlier: Vec::new(),
            problem,
            is_one_of_many: false,
            name: None,
        }
    }

    /// The input of a command that takes one file, or one program.
    pub fn single(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let inputs = pair(
            paths.iter().map(|path| Self::new(path, None)).collect(),
            true,
        );
        let [input] = <[Self; 1]>::try_from(inputs).ok().context(
            "give one file, or a vertex and a fragment shader with any stages between them",
        )?;
        Ok(input)
    }

    /// Its name, or else its path.
    pub fn title(&self) -> String {
        (self.name.clone()).unwrap_or_else(|| self.path.to_string_lossy().into_owned())
    }

    /// Whether it is a capture: by its name, or under any other by its first bytes.
    pub fn is_capture(&self) -> bool {
        let mut start = [0; 8];
        // Reading from a pipe would take those bytes away.
        let mut has_start = || {
            self.path.is_file()
                && File::open(&self.path)
                    .and_then(|mut file| file.read_exact(&mut start))
                    .is_ok()
        };
        kind(&self.path) == Some(Kind::Capture)
            || (has_start() && sim_capture::Header::is_in(&start))
    }

    /// Its files, in the order of the stages.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.earlier.iter().chain([&self.path])
    }
}

pub fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

pub fn stage_named(word: &str) -> Option<Stage> {
    let found = STAGE_WORDS.iter().find(|(_, words)| words.contains(&word));
    found.map(|(stage, _)| *stage)
}

/// The stage that a file's name tells, and the path without that word and the ending.
fn stage_and_stem(path: &Path) -> Option<(Stage, PathBuf)> {
    let (stem, word) = match extension(path).as_str() {
        "glsl" | "spv" => {
            let name = path.file_stem()?.to_string_lossy();
            let (stem, word) = name.rsplit_once(['.', '_', '-']).unwrap_or(("", &name));
            (
                path.with_file_name(format!("{stem}.{}", extension(path))),
                word.to_lowercase(),
            )
        }
        word => (path.with_extension("glsl"), word.to_owned()),
    };
    Some((stage_named(&word)?, stem))
}

pub fn kind(path: &Path) -> Option<Kind> {
    let stage = stage_and_stem(path).map(|(stage, _)| stage);
    match extension(path).as_str() {
        "shader_test" => Some(Kind::Test),
        "amber" => Some(Kind::Amber),
        "capture" => Some(Kind::Capture),
        "nir" | "nirb" => Some(Kind::Ir),
        "spv" => Some(Kind::Spirv(stage)),
        "glsl" => Some(Kind::Glsl(stage)),
        _ => stage.map(|stage| Kind::Glsl(Some(stage))),
    }
}

/// The paths as given, with each folder replaced by its files of the wanted kinds, in order of name.
pub fn collect(paths: &[PathBuf], is_wanted: impl Fn(Kind) -> bool) -> Vec<Input> {
    let mut inputs = Vec::new();
    for path in paths {
        let count = inputs.len();
        let mut add = |path: &Path, problem| inputs.push(Input::new(path, problem));
        if !path.is_dir() {
            add(path, None);
            continue;
        }
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if !kind(entry.path()).is_some_and(&is_wanted) => {}
                Ok(entry) => add(entry.path(), None),
                Err(error) => add(error.path().unwrap_or(path), Some(error.to_string())),
            }
        }
        if inputs.len() == count {
            let problem = "the folder holds no .shader_test file and no shader";
            inputs.push(Input::new(path, Some(problem.to_owned())));
        }
    }
    inputs
}

/// Joins the shaders of one stem into a program for each of its last stage, if it has one vertex
/// shader and at most one of each stage between. With `are_named`, inputs that are all of different
/// stages are joined whatever their names.
pub fn pair(mut inputs: Vec<Input>, are_named: bool) -> Vec<Input> {
    let drawing = |(index, input): (usize, &Input)| {
        let (stage, stem) = stage_and_stem(&input.path).filter(|own| own.0 != Stage::Compute)?;
        Some((index, stage, stem))
    };
    let shaders: Vec<_> = inputs.iter().enumerate().filter_map(drawing).collect();
    let stages: BTreeSet<Stage> = shaders.iter().map(|own| own.1).collect();
    let is_one_program = are_named && stages.len() == inputs.len();
    let mut by_stem = HashMap::<_, BTreeMap<Stage, Vec<usize>>>::new();
    for (index, stage, stem) in shaders {
        let stages = by_stem
            .entry((!is_one_program).then_some(stem))
            .or_default();
        stages.entry(stage).or_default().push(index);
    }
    let mut is_kept = vec![true; inputs.len()];
    for mut stages in by_stem.into_values() {
        let (_, lasts) = stages.pop_last().expect("each stem has a shader");
        if stages.contains_key(&Stage::Vertex) && stages.values().all(|own| own.len() == 1) {
            let earlier: Vec<PathBuf> = stages
                .values()
                .map(|own| inputs[own[0]].path.clone())
                .collect();
            stages.values().for_each(|own| is_kept[own[0]] = false);
            lasts
                .into_iter()
                .for_each(|last| inputs[last].earlier.clone_from(&earlier));
        }
    }
    let all = inputs.into_iter().zip(is_kept);
    all.filter_map(|(input, is_kept)| is_kept.then_some(input))
        .collect()
}

/// The bytes of a file, or with the path `-` those of the standard input.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("it is past the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::other(message));
    }
    Ok(bytes)
}

/// The bytes of a text file.
pub fn read_text(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = read(path)?;
    match bytes[..] {
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [1..=127, 0, 1..=127, 0, ..]
        | [0, 1..=127, 0, 1..=127, ..] => Err(io::Error::other(
            "it is encoded as UTF-16; save it as UTF-8",
        )),
        _ => Ok(bytes),
    }
}

pub fn read_bytes(path: &Path) -> anyhow::Result<Vec<u8>> {
    read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_source(path: &Path) -> anyhow::Result<Source> {
    let bytes = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(Source::new(path.to_string_lossy(), text))
}

/// The files that a script names are found from its folder.
pub fn parse_amber(source: &Source) -> Result<amber::Script, driver::Diagnostic> {
    let folder = Path::new(&source.name).parent().unwrap_or(Path::new(""));
    amber::Script::parse(source, &|name| read(&folder.join(name)))
}

/// Binary IR from a `.nirb` file, and IR text from any other.
pub fn read_ir(path: &Path) -> anyhow::Result<Shader> {
    Ok(match extension(path).as_str() {
        "nirb" => Shader::from_binary(&read_bytes(path)?)?,
        _ => Shader::parse(&read_source(path)?)?,
    })
}
