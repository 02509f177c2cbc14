//! Shaders, programs and pipelines, with their uniforms and introspection.

mod binary;
mod capture;
mod fixed_function;
mod link;
mod linked;
mod old_queries;
mod pipeline;
mod ports;
mod resources;
mod shader;
mod subroutines;
mod types;
mod uniforms;
mod validate;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use nir_core::Stage;

pub(crate) use binary::BINARY_FORMAT;
pub(crate) use capture::Capture;
pub(crate) use fixed_function::FixedFunction;
pub(crate) use link::Program;
pub(crate) use linked::Linked;
pub(crate) use pipeline::Pipeline;
pub use resources::Resource;
pub(crate) use subroutines::SubroutineChoice;
pub use uniforms::{UniformShape, Values};
pub(crate) use validate::check_units;

use crate::error::error;
use crate::objects::{Handle, lock, meaning};
use crate::{Context, Result, gl};
use shader::Shader;

pub(crate) const STAGE_COUNT: usize = Stage::ALL.len();

const STAGES: [(u32, Stage); STAGE_COUNT] = [
    (gl::VERTEX_SHADER, Stage::Vertex),
    (gl::TESS_CONTROL_SHADER, Stage::TessControl),
    (gl::TESS_EVALUATION_SHADER, Stage::TessEvaluation),
    (gl::GEOMETRY_SHADER, Stage::Geometry),
    (gl::FRAGMENT_SHADER, Stage::Fragment),
    (gl::COMPUTE_SHADER, Stage::Compute),
];

fn stage_named(ty: u32) -> Result<Stage> {
    meaning("a type of shader", &STAGES, ty)
}

#[derive(Clone)]
enum Entry {
    Shader(Handle<Shader>),
    Program(Handle<Program>),
}

/// Shaders and programs share their names, and keep them after deletion while they are in use.
#[derive(Default)]
pub(crate) struct ProgramNames(Mutex<Table>);

#[derive(Default)]
struct Table {
    entries: BTreeMap<u32, Entry>,
    deleted: BTreeSet<u32>,
    /// Those of the deleted that are programs.
    programs_in_use: Vec<u32>,
    last: u32,
}

impl ProgramNames {
    fn insert(&self, make: impl FnOnce(u32) -> Entry) -> u32 {
        let mut table = lock(&self.0);
        table.last += 1;
        let name = table.last;
        table.entries.insert(name, make(name));
        name
    }

    fn entry(&self, name: u32) -> Result<Entry> {
        let entry = lock(&self.0).entries.get(&name).cloned();
        entry.ok_or_else(|| error!(INVALID_VALUE, "{name} is neither a shader nor a program"))
    }

    fn shader(&self, name: u32) -> Result<Handle<Shader>> {
        match self.entry(name)? {
            Entry::Shader(shader) => Ok(shader),
            Entry::Program(_) => Err(error!(
                INVALID_OPERATION,
                "{name} is a program, not a shader"
            )),
        }
    }

    fn program(&self, name: u32) -> Result<Handle<Program>> {
        match self.entry(name)? {
            Entry::Program(program) => Ok(program),
            Entry::Shader(_) => Err(error!(
                INVALID_OPERATION,
                "{name} is a shader, not a program"
            )),
        }
    }

    fn is_deleted(&self, name: u32) -> bool {
        lock(&self.0).deleted.contains(&name)
    }

    fn delete(&self, name: u32) {
        let mut table = lock(&self.0);
        if table.deleted.insert(name) && matches!(table.entries.get(&name), Some(Entry::Program(_)))
        {
            table.programs_in_use.push(name);
        }
        drop(table);
        self.collect(Some(name));
    }

    /// Frees what is deleted and held by nothing else: this object, any program, and their shaders.
    /// Other shaders are not looked at, as a client may leave thousands of them attached.
    fn collect(&self, name: Option<u32>) {
        let Table {
            entries,
            deleted,
            programs_in_use,
            ..
        } = &mut *lock(&self.0);
        let mut candidates: Vec<u32> = programs_in_use.iter().copied().chain(name).collect();
        while let Some(name) = candidates.pop() {
            match entries.get(&name).filter(|_| deleted.contains(&name)) {
                Some(Entry::Shader(shader)) if shader.references() == 1 => {}
                Some(Entry::Program(program)) if program.references() == 1 => {
                    candidates.extend(program.lock().attached.iter().map(Handle::name))
                }
                _ => continue,
            }
            entries.remove(&name);
            deleted.remove(&name);
        }
        programs_in_use.retain(|name| deleted.contains(name));
    }
}

impl Context {
    /// `glIsShader`.
    pub fn is_shader(&self, name: u32) -> bool {
        self.shared.programs.shader(name).is_ok()
    }

    /// `glIsProgram`.
    pub fn is_program(&self, name: u32) -> bool {
        self.shared.programs.program(name).is_ok()
    }

    /// `glDeleteShader`.
    pub fn delete_shader(&mut self, name: u32) -> Result {
        if name != 0 {
            self.shared.programs.shader(name)?;
            self.shared.programs.delete(name);
        }
        Ok(())
    }

    /// `glDeleteProgram`.
    pub fn delete_program(&mut self, name: u32) -> Result {
        if name != 0 {
            self.shared.programs.program(name)?;
            self.shared.programs.delete(name);
        }
        Ok(())
    }
}

/// The length that GL reports for a log or a source: with its terminator, or 0 if it is empty.
fn reported_length(text: &str) -> u32 {
    text.len() as u32 + u32::from(!text.is_empty())
}
