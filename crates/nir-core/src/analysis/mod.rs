//! Analyses that a function computes on demand, and keeps until its control flow is edited.

mod dominance;
mod graph;

use std::sync::OnceLock;

pub use dominance::Dominance;
pub use graph::Graph;

use crate::Function;

#[derive(Clone, Debug, Default)]
pub(crate) struct Analyses {
    pub graph: OnceLock<Graph>,
    pub dominance: OnceLock<Dominance>,
}

impl Function {
    /// Block numbers and edges.
    pub fn graph(&self) -> &Graph {
        self.analyses.graph.get_or_init(|| Graph::new(self))
    }

    /// The dominator tree.
    pub fn dominance(&self) -> &Dominance {
        self.analyses
            .dominance
            .get_or_init(|| Dominance::new(self.graph()))
    }

    /// Block numbers and edges, if they are being kept.
    pub fn cached_graph(&self) -> Option<&Graph> {
        self.analyses.graph.get()
    }

    /// The dominator tree, if it is being kept.
    pub fn cached_dominance(&self) -> Option<&Dominance> {
        self.analyses.dominance.get()
    }
}
