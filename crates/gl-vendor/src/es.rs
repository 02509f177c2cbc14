//! Keeps an OpenGL ES context to the calls and enumerants that the Khronos registry gives its version
//! and its extensions. What desktop GL alone has would fail on a phone.

use gl_stack::{Context, Result, gl};
use hashbrown::HashSet;

use crate::client::{bad_enum, refuse};

/// Each version and extension, with its calls and its enumerants.
static REGISTRY: &[(&str, &[&str], &[u32])] = include!(concat!(env!("OUT_DIR"), "/es.rs"));

pub struct Vocabulary {
    /// The addresses of functions, which aliases share.
    calls: HashSet<usize>,
    enumerants: HashSet<u32>,
}

impl Vocabulary {
    pub fn of(context: &Context) -> Self {
        let extensions = context.extensions();
        let is_there = |name: &str| name.starts_with("GL_ES_VERSION") || extensions.contains(&name);
        let parts = || REGISTRY.iter().filter(|part| is_there(part.0));
        let calls = parts().flat_map(|part| part.1);
        Self {
            calls: calls.filter_map(|name| crate::table::find(name)).collect(),
            enumerants: parts().flat_map(|part| part.2).copied().collect(),
        }
    }

    /// Checks a call by its function, and those of its arguments that are enumerants.
    pub fn check(&self, function: *const (), arguments: &[u32]) -> Result {
        if !self.calls.contains(&function.addr()) {
            return refuse(gl::INVALID_OPERATION, "OpenGL ES has no such call");
        }
        match arguments.iter().find(|&own| !self.enumerants.contains(own)) {
            Some(&value) => bad_enum("an enumerant of OpenGL ES", value),
            None => Ok(()),
        }
    }
}
