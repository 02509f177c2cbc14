//! Saves each linked program as a `.shader_test`, in the folder that `NIRSIM_SAVE_PROGRAMS` names.
//!
//! A file is written when its program is linked, and again with the inputs of its first use.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use shader_test::export;
use sim_device::{Command, Counts, Device, Listener, ProgramId, Resource};

use crate::boundary::lock;
use crate::messages::print_always;

pub struct Saver {
    folder: PathBuf,
    /// The number of programs so far, and the files of those that have not been used.
    saved: Mutex<(usize, HashMap<ProgramId, PathBuf>)>,
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

fn write(path: &Path, text: Result<String, export::Error>) {
    let written = text
        .map_err(io::Error::other)
        .and_then(|text| replace(path, &text));
    if let Err(cause) = written {
        print_always(&format!("cannot write {}: {cause}", path.display()));
    }
}

impl Saver {
    /// The saver that the environment asks for, if any.
    pub fn from_env() -> Option<Self> {
        let folder = env::var_os("NIRSIM_SAVE_PROGRAMS").filter(|own| !own.is_empty())?;
        Some(Self {
            folder: folder.into(),
            saved: Mutex::default(),
        })
    }
}

impl Listener for Saver {
    fn program_created(&self, device: &Device, program: ProgramId) {
        let source = device.source(program).unwrap_or_default();
        if source.shaders.iter().all(|shader| shader.is_generated) {
            return;
        }
        // With the hash in its name, a file is never replaced by another process's different program.
        let mut hasher = DefaultHasher::new();
        source.shaders.hash(&mut hasher);
        let (number, unused) = &mut *lock(&self.saved);
        *number += 1;
        let name = format!("{number:03}-{:08x}.shader_test", hasher.finish() as u32);
        let (path, text) = (self.folder.join(name), export::unused(device, program));
        unused.extend(text.is_ok().then(|| (program, path.clone())));
        write(&path, text);
    }

    fn before(&self, device: &Device, command: &Command, _: &[u8]) {
        if let Command::Draw(draw) = command
            && matches!(draw.extent, Counts::Direct(own) if own.count == 0 || own.instances == 0)
        {
            return;
        }
        for bound in command.programs() {
            if let Some(path) = lock(&self.saved).1.remove(&bound.program) {
                write(&path, export::launch(device, command));
            }
        }
    }

    fn destroyed(&self, _: &Device, resource: Resource) {
        if let Resource::Program(program) = resource {
            lock(&self.saved).1.remove(&program);
        }
    }
}
