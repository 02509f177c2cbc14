//! What a draw leaves for the next: its translated state, and its memory.

use std::sync::Arc;

use nir_link::VertexInterface;
use sim_device::{Command, Counts, Extent, FragmentState, ProgramId, Topology};

use super::resources::Kept;
use crate::objects::Complete;
use crate::program::Linked;
use crate::stamped::{Memo, Stamp, Stamped};
use crate::{Context, Result};

type FragmentsKey = ([Stamp; 3], [ProgramId; 3]);

#[derive(Default)]
pub(crate) struct LatestDraw {
    pub(super) room: Option<Box<Room>>,
    fragments: Memo<FragmentsKey, Result<Arc<FragmentState>>>,
}

/// Lists that each draw fills anew. They keep nothing alive between draws.
pub(super) struct Room {
    /// Always a draw.
    pub command: Command,
    pub kept: Kept,
}

impl Default for Room {
    fn default() -> Self {
        let empty = sim_device::Draw {
            programs: Vec::new(),
            middle_stages: Vec::new(),
            topology: Topology::Points,
            patches: Default::default(),
            inputs: Vec::new(),
            edge_flags: None,
            indices: None,
            extent: Counts::Direct(Extent::default()),
            number: 0,
            first_provokes: false,
            feedback: None,
            fragments: None,
        };
        Self {
            command: Command::Draw(Box::new(empty)),
            kept: Kept::default(),
        }
    }
}

impl Context {
    /// The checked [`Self::fragment_state`], which is that of the latest draw if nothing has changed.
    /// The programs have the vertex stage, the stage `last` before the rasteriser, and the fragment stage.
    pub(super) fn shared_fragment_state(
        &self,
        framebuffer: &Stamped<Complete>,
        programs @ [.., fragment]: [&Arc<Linked>; 3],
        last: Option<&VertexInterface>,
    ) -> Result<Arc<FragmentState>> {
        let stamps = [self.state.stamp(), self.legacy.stamp(), framebuffer.stamp()];
        let key = (stamps, programs.map(|own| own.program.id()));
        self.latest_draw.fragments.get(key, || {
            self.check_blending(fragment, framebuffer)?;
            Ok(Arc::new(self.fragment_state(framebuffer, last)))
        })
    }
}
