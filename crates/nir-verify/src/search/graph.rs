//! A record of one run: how each value followed from the inputs.

use nir_core::{
    AluOp, ConstructData, Dimension, Evaluation, Inst, Intrinsic, Op, Subgroup, Texture, TextureOp,
    float,
};
use nir_float_check::{Dialect, Marker, Marks, Remarks, Sample, needs_no_review};
use nir_interp::{Access, Executed, Site, Tracer, Word, reads_fixed_uniform};

use crate::interface::{Interface, Role, System};

/// A longer run is recorded only this far.
const MAX_NODES: usize = 1 << 17;

/// A node's index. 0 stands for any value that does not depend on the inputs.
pub type NodeId = u32;

/// The site of a node that no instruction has made.
pub const NO_SITE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The value of a trial's cell.
    Cell(u32),
    /// An operation, and the size of its operands.
    Alu(AluOp, u8),
    /// A channel of a lookup, which would be this cell if that were not noise.
    Texel(u32),
    /// It depends on its operands in a way that is not recorded.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    pub size: u8,
    pub lane: u16,
    /// It is a uniform that the later lanes have read too.
    pub is_common: bool,
    /// Four times the instruction's number, plus the component.
    pub site: u32,
    pub bits: u64,
    pub operands: [NodeId; 3],
    pub operand_bits: [u64; 3],
}

impl Node {
    pub const BLANK: Self = Self {
        kind: Kind::Opaque,
        size: 32,
        lane: 0,
        is_common: false,
        site: NO_SITE,
        bits: 0,
        operands: [0; 3],
        operand_bits: [0; 3],
    };
}

/// Something that must stay as it was for a run to go the same way.
#[derive(Clone, Copy, Debug)]
pub enum Pin {
    /// The node's value.
    Value,
    /// That the node, an index, is at least this.
    AtLeast(u32),
    /// Whether the node's operands lie in its domain.
    Domain,
}

/// One lane at an `if`.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// The number of the block before the `if`.
    pub block: u32,
    pub lane: u16,
    pub condition: NodeId,
    pub is_taken: bool,
    /// How many nodes the run had made by then.
    pub nodes_before: NodeId,
}

/// An operand of a lookup. Outside the range from 0 to `end`, the result may not depend on it.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub operand: NodeId,
    pub end: f64,
    /// The first channel of the lookup.
    pub result: NodeId,
}

#[derive(Default)]
pub struct Graph {
    /// Operands come before their users.
    pub nodes: Vec<Node>,
    pub turns: Vec<Turn>,
    pub windows: Vec<Window>,
    /// Each with its lane.
    pub pins: Vec<(NodeId, u16, Pin)>,
    /// The sites of the stores, lookups and other instructions that are not arithmetic.
    pub effects: Vec<u32>,
    /// Some dependence is not in the nodes, so nothing can be proved from them.
    pub has_gaps: bool,
}

impl Graph {
    /// The largest gap up to `limit` between the sides of the last comparisons that steered the run.
    /// In a counted loop it is the number of iterations left.
    pub fn distance_to_turn(&self, limit: f64) -> Option<f64> {
        let gaps = self.turns.iter().rev().take(32).filter_map(|turn| {
            let mut node = &self.nodes[turn.condition as usize];
            if let Kind::Alu(AluOp::INot, _) = node.kind {
                node = &self.nodes[node.operands[0] as usize];
            }
            let Kind::Alu(op, size) = node.kind else {
                return None;
            };
            let [a, b, _] = node.operand_bits.map(|bits| match op {
                AluOp::FLt | AluOp::FGe => float::decode(bits, size),
                AluOp::ILt | AluOp::IGe => float::sign_extend(bits, size) as f64,
                _ => bits as f64,
            });
            op.is_comparison().then_some((a - b).abs())
        });
        gaps.filter(|gap| (1.0..=limit).contains(gap))
            .reduce(f64::max)
    }
}

pub fn node_of(word: Word) -> NodeId {
    word.tag >> Marks::BITS
}

/// A tracer that builds a [`Graph`].
pub struct Recorder<'a> {
    pub marker: Marker<'a>,
    pub graph: Graph,
    interface: &'a Interface,
    cells: &'a [u64],
    side: usize,
    is_source: bool,
    /// The last instruction and lane that computed, and the component that they were at.
    last: (Option<Inst>, usize, u32),
    /// The last site that made a node, its operands and its result. The next lane often has the same.
    previous: (u32, [Word; 3], Word),
}

impl<'a> Recorder<'a> {
    pub fn new(
        (interface, side): (&'a Interface, usize),
        dialect: Dialect,
        (sample, cells): (&Sample<'a>, &'a [u64]),
    ) -> Self {
        let mut graph = Graph::default();
        graph.nodes.push(Node::BLANK);
        Self {
            marker: Marker::new(dialect, sample),
            graph,
            interface,
            cells,
            side,
            is_source: dialect != Dialect::Ir,
            last: (None, 0, 0),
            previous: (NO_SITE, Default::default(), Word::default()),
        }
    }

    fn add(&mut self, node: Node) -> NodeId {
        if self.graph.nodes.len() >= MAX_NODES {
            self.graph.has_gaps = true;
            return 0;
        }
        self.graph.nodes.push(node);
        self.graph.nodes.len() as NodeId - 1
    }

    fn pin(&mut self, node: NodeId, lane: usize, pin: Pin) {
        if node != 0 && self.graph.pins.len() < MAX_NODES {
            self.graph.pins.push((node, lane as u16, pin));
        } else if node != 0 {
            self.graph.has_gaps = true;
        }
    }

    /// The interpreter goes through an instruction's components in order, and for each through the lanes.
    fn site(&mut self, site: Site) -> u32 {
        let (inst, lane, component) = self.last;
        let component = match inst == Some(site.inst) {
            true => {
                (component + u32::from(site.lane <= lane)) % u32::from(site.data.shape.components)
            }
            false => 0,
        };
        self.last = (Some(site.inst), site.lane, component);
        4 * site.inst.as_u32() + component
    }

    fn cell(&mut self, cell: usize, size: u8, lane: usize) -> NodeId {
        self.add(Node {
            kind: Kind::Cell(cell as u32),
            size,
            lane: lane as u16,
            bits: self.cells[cell],
            ..Node::BLANK
        })
    }

    /// An operation on a 32-bit node and a second operand, for a value that follows from cells.
    fn derived(&mut self, op: AluOp, a: NodeId, (b, b_bits): (NodeId, u64), size: u8) -> NodeId {
        let operand_bits = [self.graph.nodes[a as usize].bits, b_bits, 0];
        let evaluation = Evaluation {
            target: &nir_core::Target::IEEE,
            bits: 32,
            result_bits: size,
        };
        self.add(Node {
            kind: Kind::Alu(op, 32),
            size,
            bits: op.evaluate(&evaluation, operand_bits),
            operands: [a, b, 0],
            operand_bits,
            ..Node::BLANK
        })
    }

    fn system_value(&mut self, system: System, lane: usize) -> NodeId {
        let interface = self.interface;
        let mut cell = |index| self.cell(interface.dispatch_cell(index), 32, lane);
        match system {
            _ if interface.stage != nir_core::Stage::Compute => {
                self.graph.has_gaps = true;
                0
            }
            System::WorkgroupId(axis) => cell(axis),
            System::GlobalId(axis) => {
                let (group, size) = (cell(axis), interface.workgroup_size[axis].into());
                let first = self.derived(AluOp::IMul, group, (0, size), 32);
                self.derived(AluOp::IAdd, first, (0, interface.local_id(lane, axis)), 32)
            }
            System::WorkgroupCount(axis) => {
                let (group, count) = (cell(axis), cell(3 + axis));
                let least = self.derived(AluOp::IAdd, group, (0, 1), 32);
                let least_bits = self.graph.nodes[least as usize].bits;
                self.derived(AluOp::UMax, count, (least, least_bits), 32)
            }
            _ => 0,
        }
    }

    /// Makes a node of each input that a load has read.
    fn record_load(&mut self, executed: &mut Executed, lane: usize) {
        let (inst, interface) = (executed.inst, self.interface);
        let shape = executed.function[inst].shape;
        for component in 0..shape.components {
            let word = executed.word(inst, component, lane);
            let origin = executed
                .origin(component, lane)
                .filter(|_| node_of(word) == 0);
            let Some(slot) = origin.and_then(|origin| interface.slot_at(self.side, origin)) else {
                continue;
            };
            let node = match slot.role {
                Role::Texture(..) | Role::Fixed(_) => 0,
                Role::System(system) => self.system_value(system, lane),
                _ if shape.bits == 1 && slot.scalar.bits == 32 => {
                    let cell = self.cell(slot.cell(lane), 32, lane);
                    self.derived(AluOp::INe, cell, (0, 0), 1)
                }
                // The shader may have stored a constant there, or read it at another size.
                _ if word.bits != self.cells[slot.cell(lane)] => 0,
                _ => self.cell(slot.cell(lane), shape.bits, lane),
            };
            let is_whole = slot.scalar.bits == shape.bits || slot.scalar.bits.min(shape.bits) == 1;
            self.graph.has_gaps |= !is_whole;
            self.tag_result(executed, (component, lane), node);
        }
    }

    /// Gives all lanes one node, so that they share the nodes that follow from uniforms alone.
    fn record_fixed_uniform(&mut self, executed: &mut Executed) {
        let Some(first) = executed.lanes().next() else {
            return;
        };
        let old_nodes = self.graph.nodes.len();
        self.record_load(executed, first);
        (self.graph.nodes[old_nodes..].iter_mut()).for_each(|node| node.is_common = true);
        let word = executed.word(executed.inst, 0, first);
        for lane in executed.lanes() {
            self.marker.trail.work += 2;
            executed.set_result(0, lane, word);
        }
    }

    fn tag_result(&self, executed: &mut Executed, (component, lane): (u8, usize), node: NodeId) {
        let word = executed.word(executed.inst, component, lane);
        let tag = Marks::of(word).bits() | node << Marks::BITS;
        executed.set_result(component, lane, Word { tag, ..word });
    }

    /// One node that depends on all of an instruction's operands.
    fn join_operands(&mut self, executed: &Executed, lane: usize) -> NodeId {
        let (function, mut joined) = (executed.function, 0);
        for value in function.arguments(executed.inst) {
            for component in 0..function[value].shape.components {
                joined = match (joined, node_of(executed.word(value, component, lane))) {
                    (0, only) | (only, 0) => only,
                    (a, b) => self.add(Node {
                        operands: [a, b, 0],
                        ..Node::BLANK
                    }),
                };
            }
        }
        joined
    }

    fn record_opaque(&mut self, executed: &mut Executed, lane: usize) {
        let (function, inst) = (executed.function, executed.inst);
        self.graph.has_gaps = true;
        let joined = self.join_operands(executed, lane);
        if function[inst].op.has_effect() {
            self.pin(joined, lane, Pin::Value);
        }
        let channels = match function[inst].op {
            Op::Texture(texture) if gives_texels(texture) => {
                let handle = executed.word(function.argument(inst, 0), 0, lane).bits;
                let slot = self.interface.resources.get(handle as usize);
                slot.map(|&slot| self.interface.slots[slot as usize].first as u32 + 1)
            }
            _ => None,
        };
        for component in 0..function[inst].shape.components {
            let channel = match function[inst].op {
                Op::Texture(Texture {
                    op: TextureOp::Gather(channel),
                    ..
                }) => channel % 4,
                _ => component,
            };
            let node = self.add(Node {
                kind: channels.map_or(Kind::Opaque, |first| {
                    Kind::Texel(first + u32::from(channel))
                }),
                size: function[inst].shape.bits,
                lane: lane as u16,
                site: 4 * inst.as_u32() + u32::from(component),
                bits: executed.word(inst, component, lane).bits,
                operands: [joined, 0, 0],
                ..Node::BLANK
            });
            self.tag_result(executed, (component, lane), node);
        }
        if let (Op::Texture(texture), Some(_)) = (function[inst].op, channels) {
            self.record_windows(executed, texture, lane);
        }
    }

    /// A depth lies between 0 and 1, and a rectangle texture has a few texels and does not repeat.
    fn record_windows(&mut self, executed: &Executed, texture: Texture, lane: usize) {
        let result = node_of(executed.word(executed.inst, 0, lane));
        let is_rectangle =
            texture.kind.dimension == Dimension::Rect && texture.op != TextureOp::Fetch;
        let values = executed.function.arguments(executed.inst);
        for ((role, count), value) in texture.operands().into_iter().zip(values) {
            let end = match role {
                nir_core::Role::Reference => 1.0,
                nir_core::Role::Coordinate if is_rectangle => 4.0,
                _ => continue,
            };
            let operands =
                (0..count).map(|component| node_of(executed.word(value, component, lane)));
            let operands = operands.filter(|&operand| operand != 0 && result != 0);
            (self.graph.windows).extend(operands.map(|operand| Window {
                operand,
                end,
                result,
            }));
        }
    }

    /// Pins the first `count` operands, which are an address.
    fn pin_address(&mut self, executed: &Executed, count: usize, lane: usize) {
        for value in executed.function.arguments(executed.inst).take(count) {
            self.pin(node_of(executed.word(value, 0, lane)), lane, Pin::Value);
        }
    }

    fn record(&mut self, executed: &mut Executed, lane: usize) {
        use Intrinsic::*;
        let (function, inst) = (executed.function, executed.inst);
        match function[inst].op {
            Op::DerefIndex => {
                let index = executed.word(function.argument(inst, 1), 0, lane);
                let pin = match executed.element_count().filter(|_| self.is_source) {
                    Some(count) if index.bits >= count.into() => Pin::AtLeast(count),
                    _ => Pin::Value,
                };
                self.pin(node_of(index), lane, pin);
            }
            Op::Intrinsic(LoadInput(_) | LoadDeref { .. } | Load { .. }) => {
                self.pin_address(executed, usize::MAX, lane);
                self.record_load(executed, lane);
            }
            Op::Intrinsic(store @ (StoreDeref { .. } | Store(_))) => {
                self.pin_address(executed, store.operand_count() - 1, lane)
            }
            Op::Intrinsic(Derivative(_)) => self.graph.has_gaps = true,
            Op::Intrinsic(_) | Op::Texture(_) => self.record_opaque(executed, lane),
            _ => {}
        }
    }
}

fn gives_texels(texture: Texture) -> bool {
    use TextureOp::*;
    matches!(
        texture.op,
        Sample | SampleBias | SampleLod | SampleGrad | Gather(_) | Fetch | ImageLoad
    )
}

impl Tracer for Recorder<'_> {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        use AluOp::*;
        let (number, nodes) = (self.site(site), operands.map(node_of));
        if (number, operands) == (self.previous.0, self.previous.1) {
            self.marker.trail.work += 1;
            return self.previous.2;
        }
        let word = self.marker.compute(site, op, evaluation, operands);
        if op == Mov || nodes == [0; 3] || (op == Bcsel && nodes[0] == 0) {
            return word;
        }
        let node = self.add(Node {
            kind: Kind::Alu(op, evaluation.bits),
            size: evaluation.result_bits,
            lane: site.lane as u16,
            is_common: false,
            site: number,
            bits: word.bits,
            operands: nodes,
            operand_bits: operands.map(|word| word.bits),
        });
        // A proof must see the same values undefined on the whole of a path.
        let is_undefined = |word: Word| Marks::of(word).contains(Marks::UNSPECIFIED);
        let takes_undefined = operands.into_iter().any(is_undefined);
        let pins = self.graph.pins.len();
        match op {
            Bcsel if takes_undefined => self.pin(nodes[0], site.lane, Pin::Value),
            IAnd | IOr if takes_undefined && evaluation.bits == 1 => nodes
                .into_iter()
                .for_each(|own| self.pin(own, site.lane, Pin::Value)),
            UDiv | UMod | IDiv | IRem | IShl | IShr | UShr
                if self.is_source && !Remarks::of(site.data).contains(Remarks::BUILT_IN) =>
            {
                self.pin(node, site.lane, Pin::Domain)
            }
            _ => self.graph.has_gaps |= is_undefined(word) && !takes_undefined,
        }
        let tag = Marks::of(word).bits() | node << Marks::BITS;
        let word = Word { tag, ..word };
        // Each lane needs pins of its own.
        if self.graph.pins.len() == pins && site.data.op == Op::Alu(op) {
            self.previous = (number, operands, word);
        }
        word
    }

    fn unwritten(&mut self) -> u32 {
        self.marker.unwritten()
    }

    fn review(&mut self, executed: &mut Executed) {
        if reads_fixed_uniform(executed.function, executed.inst) {
            return self.record_fixed_uniform(executed);
        }
        self.marker.review(executed);
        let op = executed.function[executed.inst].op;
        if op.has_effect() && self.graph.effects.len() < MAX_NODES {
            self.graph.effects.push(4 * executed.inst.as_u32());
        }
        if !needs_no_review(op) && !matches!(op, Op::Const(_)) {
            (executed.lanes()).for_each(|lane| self.record(executed, lane));
        }
    }

    fn branch(&mut self, construct: &ConstructData, lane: usize, condition: Word) {
        self.marker.branch(construct, lane, condition);
        self.pin(node_of(condition), lane, Pin::Value);
        if self.graph.turns.len() < MAX_NODES {
            self.graph.turns.push(Turn {
                block: construct.before.as_u32(),
                lane: lane as u16,
                condition: node_of(condition),
                is_taken: condition.bits != 0,
                nodes_before: self.graph.nodes.len() as NodeId,
            });
        }
    }

    fn access(&mut self, site: Site, access: Access) {
        self.marker.access(site, access);
    }

    fn barrier(&mut self) {
        self.marker.barrier();
    }

    fn steer(&mut self, lane: usize, word: Word) {
        self.marker.steer(lane, word);
    }

    fn exchange(&mut self, lanes: std::ops::Range<usize>, op: Subgroup) {
        self.graph.has_gaps = true;
        self.marker.exchange(lanes, op);
    }
}
