//! The shaders that are mutated.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::ensure;
use driver::{Compiler, LinkOptions, Options, Program, Shader, Source, Stage};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use shader_test::Test;

const BARE_SHADERS: [(&str, Stage); 3] = [
    ("vert", Stage::Vertex),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
];

struct File {
    path: PathBuf,
    /// `None` for a test.
    stage: Option<Stage>,
    /// It is compiled when it is first drawn.
    program: OnceLock<Option<Arc<Program>>>,
}

impl File {
    fn new(path: PathBuf) -> Option<Self> {
        let extension = path.extension()?;
        let bare = BARE_SHADERS.iter().find(|(own, _)| extension == *own);
        (bare.is_some() || extension == "shader_test").then(|| Self {
            stage: bare.map(|&(_, stage)| stage),
            path,
            program: OnceLock::new(),
        })
    }

    fn compile(&self) -> Option<Arc<Program>> {
        let text = String::from_utf8_lossy(&std::fs::read(&self.path).ok()?).into_owned();
        let source = Source::new(self.path.to_string_lossy(), text);
        let compiler = Compiler::new(Options::default());
        let Some(stage) = self.stage else {
            return Test::parse(&source).ok()?.link(&compiler).ok();
        };
        let object = compiler.compile(stage, &source, &Default::default()).ok()?;
        let mut alone = LinkOptions::default();
        alone.separable = true;
        compiler.link(&[&object], &alone).ok().map(Arc::new)
    }
}

pub struct Corpus {
    files: Vec<File>,
    max_instructions: u64,
}

impl Corpus {
    pub fn new(paths: &[PathBuf], max_instructions: Option<u64>) -> anyhow::Result<Self> {
        let mut files = Vec::new();
        for path in paths {
            for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
                files.extend(File::new(entry?.into_path()));
            }
        }
        ensure!(
            !files.is_empty(),
            "the paths hold no shader and no .shader_test file"
        );
        Ok(Self {
            files,
            max_instructions: max_instructions.unwrap_or(u64::MAX),
        })
    }

    /// The optimized IR of a random stage of a random file, if that compiles and is small enough.
    pub fn draw(&self, random: &mut SmallRng) -> Option<(&Path, &Shader)> {
        let file = self.files.choose(random)?;
        let program = file.program.get_or_init(|| file.compile()).as_ref()?;
        let stage = program.stages().choose(random)?;
        (stage.stats().instructions <= self.max_instructions).then(|| (&*file.path, stage.ir()))
    }
}
