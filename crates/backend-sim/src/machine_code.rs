//! A compiled shader stage, and the ways to run it.

use std::fmt;
use std::sync::Arc;

use sim_runtime::{Executable, Simd};

use crate::Stats;
use crate::isa::Program;
use crate::portable::Portable;

/// One stage's instructions for one GPU. `Display` disassembles them, and cloning is cheap.
#[derive(Clone, Debug)]
pub struct MachineCode(pub(crate) Arc<Program>);

impl MachineCode {
    /// What it costs on the simulated GPU.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }

    /// An interpreter of the instructions, for any CPU.
    #[doc(hidden)]
    pub fn portable(&self) -> Box<dyn Executable> {
        Box::new(Portable::new(self.0.clone(), Simd::preferred()))
    }

    /// The instructions as code for the host, or [`MachineCode::portable`] if it lacks AVX2.
    #[doc(hidden)]
    pub fn jit(&self) -> Box<dyn Executable> {
        self.jit_with(Simd::preferred())
    }

    /// Like [`MachineCode::jit`], with the given vector instructions.
    #[doc(hidden)]
    pub fn jit_with(&self, simd: Simd) -> Box<dyn Executable> {
        #[cfg(target_arch = "x86_64")]
        if simd.has_avx2() {
            return Box::new(crate::jit::Jit::new(self.0.clone(), simd));
        }
        Box::new(Portable::new(self.0.clone(), simd))
    }
}

impl fmt::Display for MachineCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.code.fmt(f)
    }
}
