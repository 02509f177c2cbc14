//! The JIT: machine code becomes x86-64 code that runs the lanes in vectors.
//!
//! `analysis` finds what is uniform, `lower` writes vector code, `x86` encodes that, and `entry`
//! runs the result over each wave, some lanes in each pass.

mod analysis;
mod entry;
mod lower;
mod supply;
mod vector;
mod x86;

use std::sync::{Arc, OnceLock};

use sim_runtime::{Bindings, Executable, Fault, Simd, Wave, Workspace};

use crate::isa::Program;
use crate::portable::Portable;
use entry::Function;

pub struct Jit {
    program: Arc<Program>,
    simd: Simd,
    /// Made at the first run.
    engine: OnceLock<Result<Function, Portable>>,
}

impl Jit {
    /// `simd` must include AVX2.
    pub fn new(program: Arc<Program>, simd: Simd) -> Self {
        assert!(simd.has_avx2());
        Self {
            program,
            simd,
            engine: OnceLock::new(),
        }
    }

    fn translate(&self) -> Result<Function, Portable> {
        let lowered = lower::lower(&self.program, if self.simd.has_avx512() { 16 } else { 8 });
        let host = x86::emit(&lowered.code);
        Function::new(&self.program, lowered, &host).map_err(|error| {
            log::warn!("the portable engine runs this shader, since the JIT has no executable memory: {error}");
            Portable::new(self.program.clone(), self.simd)
        })
    }
}

impl Executable for Jit {
    fn run(
        &self,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        match self.engine.get_or_init(|| self.translate()) {
            Ok(function) => function.run(&self.program, waves, bindings, workspace),
            Err(portable) => portable.run(waves, bindings, workspace),
        }
    }
}
