//! The contract between the fixed-function stages and an engine.

use std::sync::atomic::AtomicU32;

use nir_core::{Position, Space};

use crate::{BufferRange, ImageView, Row, TextureUnit, Wave};

/// The loop iterations that a wave may run unless the user says otherwise.
pub const DEFAULT_STEP_BUDGET: u64 = 1 << 22;

/// A shader stage that is ready to run.
pub trait Executable: Send + Sync {
    /// Runs the shader in every wave. For a compute shader they are one whole workgroup; otherwise
    /// they are independent, and many in one call are cheaper than a call for each.
    ///
    /// Each wave must have a row for every input and output word that the shader names. An output
    /// word that an invocation does not write keeps what it held.
    fn run(
        &self,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<(), Fault>;
}

/// The resources of one draw or dispatch. A slot or unit past the end of its slice is unbound.
#[derive(Clone, Copy, Debug)]
pub struct Bindings<'a> {
    /// By slot. Slot 0 is the default uniform block.
    pub uniform_buffers: &'a [BufferRange<'a>],
    /// By slot.
    pub storage_buffers: &'a [BufferRange<'a>],
    /// By a sampler's handle.
    pub textures: &'a [TextureUnit<'a>],
    /// By an image's handle.
    pub images: &'a [Option<ImageView<'a>>],
    /// The steps that lanes which run together may spend on loops. An iteration takes one, or in
    /// machine code more if the body is long.
    pub step_budget: u64,
}

impl Default for Bindings<'_> {
    fn default() -> Self {
        Self {
            uniform_buffers: &[],
            storage_buffers: &[],
            textures: &[],
            images: &[],
            step_budget: DEFAULT_STEP_BUDGET,
        }
    }
}

impl<'a> Bindings<'a> {
    /// The buffer in a slot. It is empty if the slot is unbound or the space has no slots.
    #[inline]
    pub fn buffer(&self, space: Space, slot: u32) -> BufferRange<'a> {
        let slots = match space {
            Space::Uniform => self.uniform_buffers,
            Space::Storage => self.storage_buffers,
            Space::Shared | Space::Scratch | Space::Constant => &[],
        };
        slots.get(slot as usize).copied().unwrap_or_default()
    }
}

/// Why a shader was stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It went round its loops more often than [`Bindings::step_budget`] allows.
    #[error(
        "the loop at line {} was still running after the step budget of {budget} steps",
        position.line
    )]
    StepBudget {
        /// The loop that took the last step.
        position: Position,
        /// The budget that was spent.
        budget: u64,
    },
    /// The float check found that the compiler has changed what it computes.
    #[error("{0}")]
    Miscompile(String),
}

/// Memory that one thread's engines reuse from run to run.
#[derive(Debug, Default)]
pub struct Workspace {
    rows: Vec<Row>,
    shared: Vec<AtomicU32>,
}

impl Workspace {
    /// For an engine: `rows` rows that hold anything, and a workgroup's memory that holds zeros.
    #[inline]
    pub fn borrow(&mut self, rows: usize, shared_bytes: u32) -> (&mut [Row], BufferRange<'_>) {
        if self.rows.len() < rows {
            self.rows.resize(rows, Row::ZERO);
        }
        self.shared.clear();
        if shared_bytes > 0 {
            (self.shared).resize_with(shared_bytes.div_ceil(4) as usize, AtomicU32::default);
        }
        (&mut self.rows[..rows], BufferRange::new(&self.shared))
    }
}
