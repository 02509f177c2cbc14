//! The simulated GPU: its profiles, its compiler back end, and the engines that run its code.
//!
//! ```
//! use backend_sim::{Profile, compile};
//! use nir_core::{Shader, Stage};
//!
//! let code = compile(&Shader::new(Stage::Vertex), &Profile::default())?;
//! assert_eq!(code.stats().instructions, 0);
//! # Ok::<(), backend_sim::Error>(())
//! ```

mod compile;
mod isa;
#[cfg(target_arch = "x86_64")]
mod jit;
mod machine_code;
mod portable;
mod profile;
mod units;

pub use compile::{Error, compile, compile_validated};
pub use isa::Stats;
pub use machine_code::MachineCode;
pub use profile::{Comparison, Evidence, Origin, Profile};
