//! Subgroup operations.

use nir_core::{Evaluation, Inst, Reduction, Subgroup};
use sim_runtime::{LANES, SubgroupInstruction, SubgroupLanes};

use crate::frame::Frame;
use crate::lane_set::LaneSet;
use crate::{Group, Site, Tracer, Word};

/// One wave's part of a frame.
struct WaveValues<'a, 'f, 't> {
    frame: &'a mut Frame<'f>,
    inst: Inst,
    first_lane: usize,
    evaluation: Evaluation<'a>,
    tracer: Option<&'a mut (dyn Tracer + 't)>,
}

impl SubgroupLanes for WaveValues<'_, '_, '_> {
    type Value = Word;

    fn operand(&self, index: usize, lane: usize) -> Word {
        let value = self.frame.function.argument(self.inst, index);
        self.frame.word(value, 0, self.first_lane + lane)
    }

    fn bits(value: Word) -> u64 {
        value.bits
    }

    fn constant(bits: u64) -> Word {
        Word { bits, tag: 0 }
    }

    fn combine(&mut self, op: Reduction, lane: usize, a: Word, b: Word) -> Word {
        let site = Site {
            inst: self.inst,
            data: &self.frame.function[self.inst],
            lane: self.first_lane + lane,
        };
        match &mut self.tracer {
            Some(tracer) => {
                tracer.compute(site, op.alu(), &self.evaluation, [a, b, Word::default()])
            }
            None => Self::constant(op.alu().evaluate(&self.evaluation, [a.bits, b.bits, 0])),
        }
    }

    fn set_result(&mut self, lane: usize, value: Word) {
        self.frame
            .set_word(self.inst, 0, self.first_lane + lane, value);
    }
}

impl Group<'_> {
    pub(crate) fn subgroup_size(&self) -> u8 {
        self.shader
            .info
            .subgroup_size
            .unwrap_or(self.target.subgroup_size)
    }

    pub(crate) fn subgroup(
        &self,
        frame: &mut Frame,
        inst: Inst,
        op: Subgroup,
        lanes: &LaneSet,
        mut tracer: Option<&mut (dyn Tracer + '_)>,
    ) {
        let bits = frame.function[inst].shape.bits;
        let size = self.subgroup_size();
        for (wave, executing) in lanes.masks() {
            let mut values = WaveValues {
                frame,
                inst,
                first_lane: wave * LANES,
                evaluation: Evaluation {
                    target: self.target,
                    bits,
                    result_bits: bits,
                },
                tracer: tracer.as_deref_mut(),
            };
            SubgroupInstruction { op, bits, size }.execute(
                &mut values,
                executing,
                self.waves[wave].helpers,
            );
        }
    }
}
