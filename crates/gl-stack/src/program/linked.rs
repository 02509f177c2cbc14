//! What a successful link makes: code, and the state that the API sets in it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use nir_link::{Block, Opaque, Resources};
use sim_device::{Device, ProgramSource};

use super::{Capture, Resource};

/// The unit or binding point of each sampler, image and block, in the order of [`Resources`].
pub(crate) struct Units {
    pub samplers: Vec<u32>,
    pub images: Vec<u32>,
    pub uniform_blocks: Vec<u32>,
    pub storage_blocks: Vec<u32>,
}

pub(crate) struct Linked {
    pub code: Arc<driver::Program>,
    /// The same code on the device.
    pub program: sim_device::Program,
    /// The default uniform block, without the values that belong to a context: those of built-in
    /// and subroutine uniforms.
    pub words: sim_runtime::Buffer,
    pub units: Mutex<Units>,
    /// The uniforms that show the context's state.
    pub builtin_uniforms: Vec<usize>,
    pub capture: Capture,
    /// Its stages may go into a pipeline.
    pub is_separable: bool,
    /// What introspection has listed so far, by interface.
    pub(super) listed: Mutex<BTreeMap<u32, Arc<[Resource]>>>,
}

impl Linked {
    pub fn new(
        device: &Device,
        (code, source): (Arc<driver::Program>, Option<ProgramSource>),
        name: &str,
        capture: Capture,
    ) -> Arc<Self> {
        let resources = &code.interface().resources;
        let units = |list: &[Opaque]| list.iter().map(|opaque| opaque.unit).collect();
        let bindings = |list: &[Block]| list.iter().map(|block| block.binding).collect();
        let is_builtin = |&index: &usize| resources.uniforms[index].name.starts_with("gl_");
        Arc::new(Self {
            words: sim_runtime::Buffer::from_words(&resources.initial_words),
            units: Mutex::new(Units {
                samplers: units(&resources.samplers),
                images: units(&resources.images),
                uniform_blocks: bindings(&resources.uniform_blocks),
                storage_blocks: bindings(&resources.storage_blocks),
            }),
            builtin_uniforms: (0..resources.uniforms.len()).filter(is_builtin).collect(),
            capture,
            is_separable: source.as_ref().is_none_or(|own| own.separable),
            listed: Mutex::default(),
            program: device.create_program(code.clone(), source.map(Arc::new), name),
            code,
        })
    }

    pub fn resources(&self) -> &Resources {
        &self.code.interface().resources
    }
}
