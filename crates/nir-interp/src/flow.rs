//! Which lanes run which blocks.

use nir_core::limits::recurse;
use nir_core::{Block, Construct, FunctionId, Inst, Jump, Op, Region};
use sim_runtime::Fault;

use crate::Group;
use crate::frame::Frame;
use crate::lane_set::LaneSet;

/// The lanes that wait for the end of the innermost loop, or of its iteration.
#[derive(Default)]
struct Waiting {
    broke: LaneSet,
    continued: LaneSet,
}

/// Lets lanes go from one block to another. All phis read before any is written.
fn take_edge(frame: &mut Frame, from: Block, to: Block, lanes: &LaneSet) {
    let function = frame.function;
    let mut incoming = Vec::new();
    for phi in function.phis(to) {
        let source = function
            .phi_source(phi, from)
            .expect("a phi has a source for each predecessor");
        for component in 0..function[phi].shape.components {
            incoming.extend(lanes.iter().map(|lane| frame.word(source, component, lane)));
        }
    }
    let mut incoming = incoming.into_iter();
    for phi in function.phis(to) {
        frame.define_words(phi, lanes, |_, _, _| {
            incoming.next().expect("as many are written as were read")
        });
    }
}

impl Group<'_> {
    /// Gives the lanes that did not halt.
    pub(crate) fn run_function(
        &mut self,
        frame: &mut Frame,
        lanes: LaneSet,
    ) -> Result<LaneSet, Fault> {
        let mut survivors = self.run_region(frame, Region::Body, lanes, &mut Waiting::default())?;
        survivors.add(&std::mem::take(&mut frame.returned));
        Ok(survivors)
    }

    /// Gives the lanes that reach the region's end.
    fn run_region(
        &mut self,
        frame: &mut Frame,
        region: Region,
        mut lanes: LaneSet,
        waiting: &mut Waiting,
    ) -> Result<LaneSet, Fault> {
        let function = frame.function;
        for block in function.siblings_from(function.span(region).first) {
            if lanes.is_empty() {
                break;
            }
            for inst in function.insts(block) {
                match function[inst].op {
                    Op::Call(callee) => lanes = recurse(|| self.call(frame, inst, callee, lanes))?,
                    Op::Jump(_) => {}
                    _ => match self.tracing.take() {
                        None => self.execute(frame, inst, &lanes),
                        Some(mut tracing) => {
                            self.execute_traced(&mut tracing, frame, inst, &lanes);
                            self.tracing = Some(tracing);
                        }
                    },
                }
            }
            let mut successors = function.graph().successors(block);
            if let (Some(only), None) = (successors.next(), successors.next()) {
                take_edge(frame, block, only, &lanes);
            }
            match function.jump_of(block) {
                Some(Jump::Break) => waiting.broke.add(&std::mem::take(&mut lanes)),
                Some(Jump::Continue) => waiting.continued.add(&std::mem::take(&mut lanes)),
                Some(Jump::Return) => frame.returned.add(&std::mem::take(&mut lanes)),
                Some(Jump::Halt) => lanes = LaneSet::default(),
                None => {}
            }
            if let Some(construct) = function.construct_after(block) {
                lanes = recurse(|| self.run_construct(frame, construct, lanes, waiting))?;
            }
        }
        Ok(lanes)
    }

    fn run_construct(
        &mut self,
        frame: &mut Frame,
        construct: Construct,
        lanes: LaneSet,
        waiting: &mut Waiting,
    ) -> Result<LaneSet, Fault> {
        let Some(condition) = frame.function.condition(construct) else {
            return self.run_loop(frame, construct, lanes);
        };
        if let Some(tracing) = &mut self.tracing {
            for lane in lanes.iter() {
                let word = frame.word(condition, 0, lane);
                tracing
                    .tracer
                    .branch(&frame.function[construct], lane, word);
            }
        }
        let [then, otherwise] = [true, false]
            .map(|wanted| lanes.filter(|lane| (frame.get(condition, 0, lane) != 0) == wanted));
        let mut joined = self.run_region(frame, Region::Then(construct), then, waiting)?;
        joined.add(&self.run_region(frame, Region::Else(construct), otherwise, waiting)?);
        Ok(joined)
    }

    fn run_loop(
        &mut self,
        frame: &mut Frame,
        construct: Construct,
        mut lanes: LaneSet,
    ) -> Result<LaneSet, Fault> {
        let mut waiting = Waiting::default();
        loop {
            lanes = self.run_region(frame, Region::Loop(construct), lanes, &mut waiting)?;
            lanes.add(&std::mem::take(&mut waiting.continued));
            lanes = lanes.filter(|lane| !self.discarded.contains(lane));
            if lanes.is_empty() {
                return Ok(waiting.broke);
            }
            self.steps += 1;
            if self.steps > self.bindings.step_budget {
                return Err(Fault::StepBudget {
                    position: frame.function[construct].position,
                    budget: self.bindings.step_budget,
                });
            }
        }
    }

    fn call(
        &mut self,
        caller: &Frame,
        inst: Inst,
        callee: FunctionId,
        lanes: LaneSet,
    ) -> Result<LaneSet, Fault> {
        let callee = &self.shader.functions()[callee];
        let mut frame = Frame::new(callee, lanes.end(), self.tracing.is_some());
        for (&parameter, deref) in callee
            .parameters
            .iter()
            .zip(caller.function.arguments(inst))
        {
            frame.arguments.insert(
                parameter,
                (
                    caller.pointers[&deref].clone(),
                    caller.column(deref, 0).to_vec(),
                ),
            );
        }
        self.run_function(&mut frame, lanes)
    }
}
