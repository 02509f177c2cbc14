//! Saves each linked program as a `.shader_test`, in the folder that `NIRSIM_SAVE_PROGRAMS` names.
//!
//! A file is written when its program is linked, and again with the inputs of its first use.

mod inputs;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::{env, fs};

use driver::Program;
use gl_stack::gl::*;
use gl_stack::{Api, Context, Draw, Result};

use crate::boundary::lock;
use crate::messages::print_always;

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = env::var_os("NIRSIM_SAVE_PROGRAMS");
    folder
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
});

/// The number of programs so far, and those of them that have not been used.
static SAVED: Mutex<(usize, Vec<Unused>)> = Mutex::new((0, Vec::new()));

struct Unused {
    code: Weak<Program>,
    path: PathBuf,
    require: &'static str,
    shaders: String,
}

/// What a file says besides its shaders.
#[derive(Default)]
struct Script {
    /// Why it does not do all that the client did.
    missing: BTreeSet<String>,
    settings: String,
    vertex_data: String,
    commands: String,
}

impl Script {
    fn lacks(&mut self, reason: impl Into<String>) {
        self.missing.insert(reason.into());
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

impl Unused {
    fn write(&self, script: &Script) {
        let (
            Self {
                require, shaders, ..
            },
            Script {
                missing,
                settings,
                vertex_data,
                commands,
            },
        ) = (self, script);
        let missing: String = missing
            .iter()
            .map(|reason| format!("INCOMPLETE {reason}\n"))
            .collect();
        let text = format!(
            "[require]\n{require}{settings}{missing}\n{shaders}{vertex_data}[test]\nlink success\n{commands}"
        );
        if let Err(cause) = replace(&self.path, &text) {
            print_always(&format!("cannot write {}: {cause}", self.path.display()));
        }
    }
}

pub fn after_link(context: &Context, program: u32) -> Result {
    let Some(folder) = &*FOLDER else {
        return Ok(());
    };
    let sources = context.program_sources(program)?;
    if sources.is_empty() {
        print_always(&format!("program {program} has no GLSL, and is not saved"));
        return Ok(());
    }
    // At the start of a line, a bracket would open a section.
    let section = |(stage, text): &(_, String)| {
        let text = text.trim_start_matches('\u{feff}').trim_end();
        format!(
            "[{stage} shader]{}\n\n",
            format!("\n{text}").replace("\n[", "\n [")
        )
    };
    let shaders: String = sources.iter().map(section).collect();
    // With the hash in its name, a file is never replaced by another process's different program.
    let mut hasher = DefaultHasher::new();
    shaders.hash(&mut hasher);
    let (number, unused) = &mut *lock(&SAVED);
    *number += 1;
    let new = Unused {
        code: Arc::downgrade(&context.program_code(program)?),
        path: folder.join(format!(
            "{number:03}-{:08x}.shader_test",
            hasher.finish() as u32
        )),
        // The version is that of a shader which gives none.
        require: match context.api() {
            Api::Es => "GL ES >= 2.0\nGLSL ES >= 1.00\n",
            _ => "GLSL >= 1.10\n",
        },
        shaders,
    };
    let mut script = Script::default();
    script.lacks("no direct draw or dispatch with this program was seen");
    new.write(&script);
    unused.retain(|program| program.code.strong_count() > 0);
    unused.push(new);
    Ok(())
}

/// If the current program has not been used before, writes its file again with its inputs and
/// what `launch` adds.
fn before_use(context: &Context, launch: impl FnOnce(&mut Script) -> Result) -> Result {
    if FOLDER.is_none() {
        return Ok(());
    }
    let program = inputs::number(context, CURRENT_PROGRAM)?;
    let code = context.program_code(program)?;
    let unused = &mut lock(&SAVED).1;
    let is_current = |other: &Unused| other.code.as_ptr() == Arc::as_ptr(&code);
    if let Some(index) = unused.iter().position(is_current) {
        let mut script = Script::default();
        inputs::resources(context, program, &code.interface().resources, &mut script)?;
        launch(&mut script)?;
        unused.swap_remove(index).write(&script);
    }
    Ok(())
}

/// A draw that is wrong is not saved, and reports its error itself.
pub fn before_draw(context: &Context, draw: &Draw) {
    if draw.count > 0 {
        _ = before_use(context, |script| inputs::draw(context, draw, script));
    }
}

pub fn before_dispatch(context: &Context, [x, y, z]: [u32; 3]) {
    _ = before_use(context, |script| {
        script.commands += &format!("compute {x} {y} {z}\n");
        Ok(())
    });
}
