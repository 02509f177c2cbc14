//! What a draw leaves for the next: its translated state, and its memory.

use std::sync::Arc;

use nir_core::BuiltIn;
use nir_link::VertexInterface;
use sim_device::{Command, Counts, Extent, FragmentState, ProgramId, Topology};

use super::resources::Kept;
use crate::Context;
use crate::objects::Complete;
use crate::stamped::{Memo, Stamp, Stamped};

#[derive(Default)]
pub(crate) struct LatestDraw {
    pub(super) room: Option<Box<Room>>,
    /// By the stamps of the state and the framebuffer, the vertex program, and whether the last
    /// vertex stage chooses viewports.
    fragments: Memo<([Stamp; 3], ProgramId, bool), Arc<FragmentState>>,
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
    /// [`Self::fragment_state`], which is that of the latest draw if nothing has changed.
    pub(super) fn shared_fragment_state(
        &self,
        framebuffer: &Stamped<Complete>,
        (vertex, last): (ProgramId, Option<&VertexInterface>),
    ) -> Arc<FragmentState> {
        let chooses = last.is_some_and(|own| own.built_in(BuiltIn::ViewportIndex).is_some());
        let stamps = [self.state.stamp(), self.legacy.stamp(), framebuffer.stamp()];
        (self.latest_draw.fragments).get((stamps, vertex, chooses), || {
            Arc::new(self.fragment_state(framebuffer, chooses))
        })
    }
}
