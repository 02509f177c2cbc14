//! What a bare shader's rays hit.

use std::fmt::Write;

use nir_link::Block;
use sim_runtime::{Geometry, Instance, InstanceFlags, Primitives, Scene};

use super::script::Script;

/// The distance of each corner from the origin.
const RADIUS: f32 = 8.0;

/// Every ray from near the origin hits it.
fn octahedron() -> Scene {
    let face = |signs: u8| {
        [0, 1, 2].map(|axis| {
            let mut corner = [0.0; 3];
            corner[axis] = if signs >> axis & 1 == 0 {
                RADIUS
            } else {
                -RADIUS
            };
            corner
        })
    };
    let primitives = Primitives::Triangles((0..8).map(face).collect());
    let instance = Instance {
        flags: InstanceFlags::FACING_CULL_DISABLE,
        ..Instance::of(0)
    };
    Scene {
        models: vec![vec![Geometry {
            primitives,
            opaque: true,
        }]],
        instances: vec![instance],
    }
}

impl Script<'_> {
    /// Fills the buffer that stands for an acceleration structure.
    pub fn add_scene(&mut self, Block { binding, name, .. }: &Block) {
        let words = octahedron().build().expect("it is small");
        _ = writeln!(self.commands, "ssbo {binding} {}", 4 * words.len());
        for (index, word) in words.iter().enumerate().filter(|(_, word)| **word != 0) {
            _ = writeln!(
                self.commands,
                "ssbo {binding} subdata uint {} {word:#x}",
                4 * index
            );
        }
        self.note(
            name,
            format_args!("an opaque octahedron with corners {RADIUS} from the origin"),
        );
    }
}
