//! Runs one workload on the GPU of a plan. Threads may share it.

use std::sync::Arc;

use blame::Results;
use driver::Options;
use sim_capture::{Outcome, Replay, Workload};

use crate::gpu::Gpu;
use crate::origin::run_mixed;
use crate::plan::{Place, Plan, Site};
use crate::rewrite::Probe;
use crate::{Evaluation, Origin, Sighting};

pub(crate) struct Bench<'a> {
    pub workload: &'a dyn Workload,
    pub options: Options,
}

/// The indices of a capture's shaders that have a site.
fn shaders_with(replay: &Replay, site: &Site) -> Vec<usize> {
    let Place(stage, position) = site.place;
    let has_it = |own: &sim_capture::Shader| {
        own.source.stage == stage && own.own_line(position.line).is_some()
    };
    let all = replay.shaders().iter().enumerate();
    all.filter(|(_, own)| has_it(own))
        .map(|(index, _)| index)
        .collect()
}

impl Bench<'_> {
    /// The options that run shaders on a GPU.
    pub fn options_for(&self, gpu: Gpu) -> (Options, Arc<Gpu>) {
        let (gpu, mut options) = (Arc::new(gpu), self.options.clone());
        // The rules find little in exact code, and cost much in code that is several times as long.
        if !gpu.optimizes() {
            use nir_passes::{OPT_ALGEBRAIC, OPT_MATRIX_CHAINS, OPT_REGROUP_SUMS};
            (options.skip).extend([&OPT_ALGEBRAIC, &OPT_MATRIX_CHAINS, &OPT_REGROUP_SUMS]);
        }
        options.instrument = Some(gpu.clone());
        (options, gpu)
    }

    pub fn run(&self, gpu: Gpu) -> (Result<Results, Outcome>, Arc<Gpu>) {
        let (options, gpu) = self.options_for(gpu);
        (Results::run(self.workload, &options, false), gpu)
    }

    /// In a capture, the draw at which the difference between two plans at a site begins.
    pub fn origin(
        &self,
        plans: &[Plan; 2],
        site: &Site,
        sighting: Option<&Sighting>,
    ) -> Option<Origin> {
        let replay = self.workload.as_replay()?;
        let gpus = || {
            plans
                .each_ref()
                .map(|plan| self.options_for(Gpu::new(plan, None)).0)
        };
        Origin::find(replay, &gpus, &shaders_with(replay, site), sighting)
    }

    /// The operands at a site under the second plan: for a pixel of a picture with a height if the
    /// site ran there, and in a capture within one draw.
    pub fn evaluate(
        &self,
        plans: &[Plan; 2],
        site: &Site,
        pixel: Option<([u32; 2], u32)>,
        origin: Option<&Origin>,
    ) -> Option<Evaluation> {
        // In another picture than the one that is seen, the same pixel means nothing.
        let is_seen =
            self.workload.as_replay().is_none() || origin.is_some_and(|own| own.route.len() == 1);
        let (site, pixel) = (*site, pixel.filter(|_| is_seen));
        let probed = Gpu::new(&plans[1], Some(Probe { site, pixel }));
        let Some(origin) = origin else {
            return self.run(probed).1.evaluation();
        };
        let ((plain, _), (options, gpu)) = (
            self.options_for(Gpu::new(&plans[1], None)),
            self.options_for(probed),
        );
        run_mixed(&origin.replay, [plain, options], &|entry| {
            entry == origin.launch.entry
        });
        gpu.evaluation()
    }
}
