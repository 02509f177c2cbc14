//! Dispatches of a compute shader.

use nir_core::Stage;
use sim_device::{Command, Counts, Dispatch};

use super::resources::Kept;
use crate::error::{ensure, error, not_negative};
use crate::gl::*;
use crate::{Context, Result, limits};

impl Context {
    fn submit_dispatch(&mut self, groups: Counts<[u32; 3]>) -> Result {
        let missing = || error!(INVALID_OPERATION, "no compute shader is in use");
        let linked = self.stage_program(Stage::Compute).ok_or_else(missing)?;
        self.check_pipeline_in_use()?;
        let mut kept = Kept::default();
        let mut program = Default::default();
        self.bind_program((&linked, 0), &mut program, &mut kept)?;
        let dispatch = Box::new(Dispatch { program, groups });
        let counts = dispatch.resolved_groups(self.device())?;
        for (count, limit) in counts.into_iter().zip(limits::MAX_COMPUTE_WORK_GROUP_COUNT) {
            ensure!(
                count <= limit,
                INVALID_VALUE,
                "{count} workgroups are past an axis's limit of {limit}"
            );
        }
        if !self.queries.discards() {
            self.queue.submit(&Command::Dispatch(dispatch))?;
        }
        Ok(())
    }

    /// `glDispatchCompute`.
    pub fn dispatch(&mut self, groups: [u32; 3]) -> Result {
        self.submit_dispatch(Counts::Direct(groups))
    }

    /// `glDispatchComputeIndirect`.
    pub fn dispatch_indirect(&mut self, offset: isize) -> Result {
        let offset = not_negative("offset", offset)?;
        let (_store, span) = self.indirect_command(DISPATCH_INDIRECT_BUFFER, offset, 3)?;
        self.submit_dispatch(Counts::Indirect(span))
    }
}
