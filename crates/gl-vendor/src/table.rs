//! The GL functions by name.
//!
//! The build script gives [`Table`] a method for each call in the Khronos registry, which takes
//! the call's body. A body therefore cannot disagree with the C signature. It gets a `GLboolean`
//! as a `bool` and pointers as [`In`] and [`Out`], and it also serves the call's aliases.

use std::sync::{LazyLock, OnceLock};

use gl_stack::{Result, parameter_count};
use hashbrown::HashMap;

use crate::client::{Client, call, refuse};
use crate::debug::Callback;
use crate::lists::compile;
use crate::memory::{In, Out};

#[derive(Default)]
pub struct Table(HashMap<&'static str, usize>);

fn never_in_lists() -> Result {
    let message = "a display list cannot hold an indirect command";
    refuse(gl_stack::gl::INVALID_OPERATION, message)
}

include!(concat!(env!("OUT_DIR"), "/calls.rs"));

impl Table {
    fn insert(&mut self, name: &'static str, aliases: &[&'static str], function: *const ()) {
        for name in aliases.iter().chain([&name]) {
            self.0.insert(name, function.expose_provenance());
        }
    }
}

/// The calls of extensions that are those of the core with a suffix, and that the registry does not
/// list as aliases.
const ALIASES: &str = "glCompressedTexImage3DOES glCompressedTexSubImage3DOES glCopyTexSubImage3DOES \
    glFramebufferTexture3DOES glTexImage3DOES glTexSubImage3DOES glGenQueriesEXT glDeleteQueriesEXT \
    glIsQueryEXT glBeginQueryEXT glEndQueryEXT glGetQueryivEXT glGetQueryObjectuivEXT \
    glGetInteger64vEXT glActiveShaderProgramEXT glBindProgramPipelineEXT glCreateShaderProgramvEXT \
    glDeleteProgramPipelinesEXT glGenProgramPipelinesEXT glGetProgramPipelineInfoLogEXT \
    glGetProgramPipelineivEXT glIsProgramPipelineEXT glUseProgramStagesEXT glValidateProgramPipelineEXT";

/// The address of a function that is implemented.
pub fn find(name: &str) -> Option<usize> {
    static TABLE: LazyLock<Table> = LazyLock::new(crate::calls::table);
    let is_alias = ALIASES.split(' ').any(|alias| alias == name);
    let core = if is_alias {
        &name[..name.len() - 3]
    } else {
        name
    };
    TABLE.0.get(core).copied()
}

/// The address of a function. One of GL that is not implemented says so when it is called.
/// `window_system` finds the others.
pub fn address_of(name: In<u8>, window_system: fn(&str) -> *const ()) -> usize {
    let look_up = || match name.string() {
        Ok(name) if name.starts_with("gl") && !name.starts_with("glX") => {
            find(&name).unwrap_or_else(|| crate::missing::stub(&name))
        }
        Ok(name) => window_system(&name).expose_provenance(),
        Err(_) => 0,
    };
    crate::boundary::guard(look_up).unwrap_or(0)
}
