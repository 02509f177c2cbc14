//! What each instruction computes.

use nir_core::{AluOp, Evaluation, Inst, Intrinsic, Op, Sampling, Texture};
use sim_runtime::{LANES, Row, TextureInstruction};

use crate::Group;
use crate::frame::Frame;
use crate::lane_set::LaneSet;

/// The lanes in which a discard, with or without a condition, drops the fragment.
pub(crate) fn discarding(frame: &Frame, inst: Inst, lanes: &LaneSet) -> LaneSet {
    let condition = frame.function.arguments(inst).next();
    lanes.filter(|lane| condition.is_none_or(|condition| frame.get(condition, 0, lane) != 0))
}

impl Group<'_> {
    pub(crate) fn execute(&mut self, frame: &mut Frame, inst: Inst, lanes: &LaneSet) {
        let function = frame.function;
        match function[inst].op {
            Op::Const(_) => {
                let components = function.constant(inst).expect("it is a constant");
                frame.define(inst, lanes, |_, component, _| {
                    components[usize::from(component)]
                });
            }
            Op::Undef => frame.define(inst, lanes, |_, _, _| 0),
            Op::Vec => frame.define(inst, lanes, |frame, component, lane| {
                let source = function.source(function.operand(inst, component.into()));
                frame.get(source.value, source.components()[0], lane)
            }),
            Op::Alu(_) => {
                let alu = function.as_alu(inst).expect("it is arithmetic");
                let evaluation = Evaluation {
                    target: self.target,
                    bits: alu.bits,
                    result_bits: alu.shape.bits,
                };
                for component in 0..alu.shape.components {
                    let sources = alu
                        .operands()
                        .iter()
                        .map(|source| (source.value, source.components()[usize::from(component)]));
                    frame.derive((inst, component), sources, lanes, |_, operands, _| {
                        alu.op.evaluate(&evaluation, operands)
                    });
                }
            }
            Op::DerefVariable(_) | Op::DerefIndex | Op::DerefField(_) => {
                self.deref(frame, inst, lanes)
            }
            Op::Intrinsic(intrinsic) => self.intrinsic(frame, inst, intrinsic, lanes),
            Op::Texture(texture) => self.texture(frame, inst, texture, self.target.sampling, lanes),
            // These belong to the edges and the walk.
            Op::Phi | Op::Call(_) | Op::Jump(_) => {}
        }
    }

    fn intrinsic(&mut self, frame: &mut Frame, inst: Inst, intrinsic: Intrinsic, lanes: &LaneSet) {
        let function = frame.function;
        let argument = |index| function.argument(inst, index);
        match intrinsic {
            Intrinsic::DeclareRegister => frame.define(inst, lanes, |_, _, _| 0),
            Intrinsic::LoadRegister => frame.copy(inst, argument(0), lanes),
            Intrinsic::StoreRegister => frame.copy(argument(0), argument(1), lanes),
            Intrinsic::Derivative(kind) => {
                let bits = function[inst].shape.bits;
                let evaluation = Evaluation {
                    target: self.target,
                    bits,
                    result_bits: bits,
                };
                frame.define(inst, lanes, |frame, component, lane| {
                    let ((high, low), values) =
                        (kind.lanes(lane), frame.column(argument(0), component));
                    let is_defined = lanes.contains(high) && lanes.contains(low);
                    if is_defined {
                        AluOp::FSub.evaluate(&evaluation, [values[high], values[low], 0])
                    } else {
                        0
                    }
                });
            }
            Intrinsic::Discard | Intrinsic::DiscardIf => {
                let lanes = discarding(frame, inst, lanes);
                self.discarded.add(&lanes);
                lanes
                    .masks()
                    .for_each(|(wave, mask)| self.waves[wave].helpers |= mask);
            }
            Intrinsic::IsHelper => {
                frame.define(inst, lanes, |_, _, lane| self.is_helper(lane).into())
            }
            // A deref's value holds the slot in its high half.
            Intrinsic::AddressOf => frame.define(inst, lanes, |frame, component, lane| {
                let address = frame.get(argument(0), 0, lane);
                [address >> 32, address & 0xffff_ffff][usize::from(component)]
            }),
            Intrinsic::Subgroup(op) => self.subgroup(frame, inst, op, lanes, None),
            Intrinsic::RayQuery(op) => self.ray_query(frame, inst, op, lanes),
            Intrinsic::Barrier | Intrinsic::MemoryBarrier => {}
            // Linking lowers these. Until then no output has a place, so a vertex goes nowhere.
            Intrinsic::EmitVertex(_) | Intrinsic::EndPrimitive(_) => {}
            _ => self.access(frame, inst, intrinsic, lanes),
        }
    }

    pub(crate) fn texture(
        &mut self,
        frame: &mut Frame,
        inst: Inst,
        texture: Texture,
        sampling: Sampling,
        lanes: &LaneSet,
    ) {
        let function = frame.function;
        let instruction = TextureInstruction::new(texture).with_sampling(sampling);
        for (wave, executing) in lanes.masks() {
            let mut operands = Vec::new();
            for value in function.arguments(inst) {
                let row = |component| {
                    let (mut row, column) = (Row::ZERO, frame.column(value, component));
                    for (word, &bits) in row.0.iter_mut().zip(column.iter().skip(wave * LANES)) {
                        *word = bits as u32;
                    }
                    row
                };
                operands.extend((0..function[value].shape.components).map(row));
            }
            let mut results = vec![Row::ZERO; texture.result().components.into()];
            instruction.execute(
                &operands,
                &mut results,
                executing,
                self.waves[wave].helpers,
                self.bindings,
            );
            for (component, row) in (0..).zip(&results) {
                for lane in sim_runtime::lanes(executing) {
                    frame.set(inst, component, wave * LANES + lane, row.0[lane].into());
                }
            }
        }
    }
}
