//! Sorts primitives by the layer and the viewport that their shader has chosen.

use hashbrown::HashMap;
use nir_core::BuiltIn;
use nir_link::VertexInterface;

use super::shaded::{Assembled, Vertices};
use crate::{FragmentState, Result};

/// A layer, and the index of a viewport.
pub(crate) type Route = (u32, usize);

/// Each is the word of a vertex that makes a choice, and the number of things to choose from.
#[derive(Clone, Copy)]
pub(crate) struct Router {
    layer: Option<(usize, u32)>,
    viewport: Option<(usize, u32)>,
}

impl Router {
    pub fn new(interface: &VertexInterface, state: &FragmentState) -> Self {
        let choice = |name, count: u32| {
            let port = (count > 1).then(|| interface.built_in(name)).flatten()?;
            Some((usize::from(port.word), count))
        };
        Self {
            layer: choice(BuiltIn::Layer, state.layers),
            viewport: choice(BuiltIn::ViewportIndex, state.viewports.len() as u32),
        }
    }

    /// Whether a primitive can go anywhere but to the first layer and viewport.
    pub fn has_choice(self) -> bool {
        self.layer.or(self.viewport).is_some()
    }

    /// The provoking vertex chooses. The APIs leave a number out of range undefined; it means 0.
    fn route(self, primitive: &Assembled, vertices: &Vertices) -> Route {
        let chosen = |choice: Option<(usize, u32)>| {
            choice
                .and_then(|(word, count)| {
                    Some(vertices.get(primitive.provoking)[word]).filter(|&own| own < count)
                })
                .unwrap_or(0)
        };
        (chosen(self.layer), chosen(self.viewport) as usize)
    }

    /// Hands `draw` each run of primitives that have one route, with only their own vertices.
    /// Layers share no pixel, so the order is kept only within each.
    pub fn split(
        self,
        primitives: &[Assembled],
        vertices: &Vertices,
        mut draw: impl FnMut(Route, &[Assembled], &Vertices) -> Result,
    ) -> Result {
        if !self.has_choice() {
            return draw((0, 0), primitives, vertices);
        }
        let mut routed: Vec<_> = primitives
            .iter()
            .map(|own| (self.route(own, vertices), *own))
            .collect();
        routed.sort_by_key(|&((layer, _), _)| layer);
        for run in routed.chunk_by(|a, b| a.0 == b.0) {
            let (mut own, mut numbers) = (
                Vertices {
                    words: Vec::new(),
                    stride: vertices.stride,
                    projected: Vec::new(),
                },
                HashMap::new(),
            );
            let mut number = |vertex| {
                let next = numbers.len() as u32;
                *numbers.entry(vertex).or_insert_with(|| {
                    own.words.extend(vertices.get(vertex));
                    next
                })
            };
            let primitives: Vec<_> = run
                .iter()
                .map(|(_, primitive)| primitive.renumbered(&mut number))
                .collect();
            draw(run[0].0, &primitives, &own)?;
        }
        Ok(())
    }
}
