//! Takes patches through the control shader, the tessellator and the evaluation shader.

use nir_core::BuiltIn;

use super::shaded::{Groups, Vertices};
use super::stage::{Invocation, PrimitiveStage};
use super::tessellator::{Levels, Mesh};
use crate::threads::Workers;
use crate::{Patches, Result};

/// A batch is evaluated when it has this many points.
const BATCH_POINTS: usize = 8192;

/// Takes primitives and their shaded vertices.
pub(super) type Flush<'f> = dyn FnMut((&Groups, &Vertices), &mut Workers) -> Result + 'f;

pub(super) struct Tessellation<'a> {
    pub control: Option<PrimitiveStage<'a>>,
    pub evaluation: PrimitiveStage<'a>,
    pub patches: Patches,
}

impl Tessellation<'_> {
    /// Hands the primitives that some patches become to `flush`, a batch at a time.
    pub fn run(
        &self,
        input: (&Groups, &Vertices),
        workers: &mut Workers,
        flush: &mut Flush,
    ) -> Result {
        let Some(control) = &self.control else {
            let levels = Levels {
                outer: self.patches.outer_levels,
                inner: self.patches.inner_levels,
            };
            return self.evaluate(input, |_| levels, workers, flush);
        };
        let all = 0..input.0.ids.len() as u32;
        let invocations: Vec<_> = all
            .clone()
            .map(|primitive| Invocation {
                primitive,
                own: [0; 3],
            })
            .collect();
        let outputs = control.shade(&invocations, input, workers)?;
        let patches = Groups {
            size: 1,
            corners: all.collect(),
            ids: input.0.ids.clone(),
        };
        let [outer, inner] = [BuiltIn::TessLevelOuter, BuiltIn::TessLevelInner]
            .map(|name| control.interface.built_in(name));
        let levels = |patch| {
            let level = |port: Option<&nir_link::Port>, index: usize| {
                port.map_or(0.0, |port| {
                    f32::from_bits(outputs.get(patch)[usize::from(port.row) + index])
                })
            };
            Levels {
                outer: std::array::from_fn(|index| level(outer, index)),
                inner: std::array::from_fn(|index| level(inner, index)),
            }
        };
        self.evaluate((&patches, &outputs), levels, workers, flush)
    }

    fn evaluate(
        &self,
        input: (&Groups, &Vertices),
        levels_of: impl Fn(u32) -> Levels,
        workers: &mut Workers,
        flush: &mut Flush,
    ) -> Result {
        let interface = self.evaluation.interface;
        let mut made = Groups {
            size: interface.corners().unwrap_or(1).into(),
            ..Groups::default()
        };
        let (mut points, mut mesh, mut last_levels) = (Vec::new(), Mesh::default(), None);
        for (primitive, &id) in (0..).zip(&input.0.ids) {
            // Neighbouring patches often have the same levels.
            let levels = levels_of(primitive);
            if last_levels.replace(levels) != Some(levels) {
                mesh = Mesh::new(&interface.primitives, levels);
            }
            let first = points.len() as u32;
            points.extend(mesh.coordinates().map(|own| Invocation { primitive, own }));
            made.corners
                .extend(mesh.corners.iter().map(|corner| first + corner));
            made.ids.resize(made.corners.len() / made.size, id);
            let is_last = primitive as usize + 1 == input.0.ids.len();
            if points.len() >= BATCH_POINTS || (is_last && !points.is_empty()) {
                let vertices = self.evaluation.shade(&points, input, workers)?;
                flush((&made, &vertices), workers)?;
                points.clear();
                made.clear();
            }
        }
        Ok(())
    }
}
