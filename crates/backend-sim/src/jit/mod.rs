//! The JIT: machine code becomes x86-64 code that runs the lanes in vectors.
//!
//! `analysis` finds what is uniform, `lower` writes vector code, `x86` encodes that, and `entry`
//! runs the result over each wave, some lanes in each pass.

mod analysis;
mod catalogue;
mod entry;
mod lower;
mod supply;
mod vector;
mod x86;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use sim_runtime::{Bindings, BufferRange, Executable, Fault, Simd, Wave, Workspace};

use crate::isa::Program;
use crate::portable::Portable;
use crate::units::Resources;
use entry::Function;

/// How many states of its textures a program is translated for. Others get code that assumes nothing.
const VARIANTS: usize = 64;

pub struct Jit {
    program: Arc<Program>,
    simd: Simd,
    /// Each is made by the first run that none before it suits.
    variants: [OnceLock<Box<Result<Function, Portable>>>; VARIANTS + 1],
    /// The one that has run last, which is tried first.
    latest: AtomicUsize,
}

impl Jit {
    /// `simd` must include AVX2.
    pub fn new(program: Arc<Program>, simd: Simd) -> Self {
        assert!(simd.has_avx2());
        Self {
            program,
            simd,
            variants: [const { OnceLock::new() }; _],
            latest: AtomicUsize::new(0),
        }
    }

    fn translate(&self, bindings: Option<&Bindings>) -> Result<Function, Portable> {
        let program = &*self.program;
        let resources = bindings.map(|bindings| Resources {
            program,
            bindings,
            shared: BufferRange::default(),
        });
        let lowered = lower::lower(
            program,
            resources.as_ref(),
            if self.simd.has_avx512() { 16 } else { 8 },
        );
        let host = x86::emit(&lowered.code);
        Function::new(program, lowered, &host).map_err(|error| {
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
        let latest = self.latest.load(Relaxed);
        if let Some(Ok(function)) = self.variants[latest].get().map(|own| &**own)
            && function.run(&self.program, waves, bindings, workspace)?
        {
            return Ok(());
        }
        for number in 0..=VARIANTS {
            let translate = || Box::new(self.translate((number < VARIANTS).then_some(bindings)));
            match &**self.variants[number].get_or_init(translate) {
                Ok(function) if function.run(&self.program, waves, bindings, workspace)? => {
                    if number < VARIANTS {
                        self.latest.store(number, Relaxed);
                    }
                    return Ok(());
                }
                Ok(_) => {}
                Err(portable) => return portable.run(waves, bindings, workspace),
            }
        }
        unreachable!("the last variant assumes nothing")
    }
}
