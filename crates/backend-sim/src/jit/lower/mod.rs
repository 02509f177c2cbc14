//! From machine code to vector code. What has no short sequence becomes a call of its unit.

mod float;
mod flow;
mod integer;
mod long;
mod memory;
mod store;
mod texture;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use nir_core::{AluOp, AtomicOp, Space, Subgroup, TextureOp};
use sim_runtime::LookupPlan;
use smallvec::SmallVec;

use super::analysis::{self, Divergence, WebId, Webs};
use super::catalogue::Catalogue;
use super::supply::{Binding, Region, Supply};
use super::vector::{Builder, Op, Value, VectorCode, Width};
use crate::isa::{Instruction, Operand, Operation, Place, Program};
use crate::units::{Resources, Unit};

/// What the code takes for granted about a texture or an image.
pub type Assumption = (Binding, Option<LookupPlan>);

/// Vector code, with what its host must give it.
pub struct Lowered {
    pub code: VectorCode,
    pub units: Vec<Unit>,
    /// The invariants that the host fills, by their numbers.
    pub supplies: Vec<(u32, Supply)>,
    pub regions: Vec<Region>,
    /// Those that have a plan are the textures that the code samples by itself.
    pub assumptions: Vec<Assumption>,
    /// For the lookups whose handles are computed.
    pub catalogues: Vec<Catalogue>,
}

type Words = SmallVec<[Value; 6]>;

/// With `resources`, the code is for textures in the state of those.
pub fn lower(program: &Program, resources: Option<&Resources>, vector: usize) -> Lowered {
    let (webs, ends) = (Webs::of(program), program.code.region_ends());
    let divergence = analysis::analyse(&program.code, &ends, &webs);
    // A pass holds whole subgroups, however narrow the host's vectors are.
    let has_subgroups =
        (program.code.iter()).any(|at| matches!(at.operation, Operation::Subgroup(_)));
    let subgroup = if has_subgroups {
        program.target.subgroup_size.into()
    } else {
        0
    };
    let copies = usize::max(2, subgroup / vector);
    let mut b = Builder::new(Width { vector, copies }, 2 * program.code.len());
    let mut lowerer = Lowerer {
        flow: flow::Flow::new(&mut b, &program.code),
        b,
        program,
        ends: &ends,
        webs: &webs,
        divergence: &divergence,
        values: SecondaryMap::with_capacity(webs.all.len()),
        twins: SecondaryMap::new(),
        flushed: SecondaryMap::new(),
        units: Vec::new(),
        supplied: HashMap::new(),
        supplies: Vec::new(),
        regions: Vec::new(),
        resources,
        assumptions: Vec::new(),
        catalogues: Vec::new(),
        expanded_lookups: 0,
        stores: Default::default(),
        spans: Default::default(),
    };
    let mut index = 0;
    while index < program.code.len() {
        index += lowerer.instruction(index);
    }
    lowerer.flush_stores();
    lowerer.finish_flow();
    let zero = lowerer.b.word(0);
    let Lowerer {
        b: Builder { mut code, .. },
        units,
        supplies,
        regions,
        assumptions,
        catalogues,
        ..
    } = lowerer;
    let reads = code.remove_dead_code();
    // The layout of scratch memory is settled by now.
    if program.scratch_words == 0 && code.is_bound_by_latency() {
        // Entering the code is much of the cost if it is short, or if barriers cut it up.
        let most = match code.body.len() < 24 || program.has_barrier {
            true => sim_runtime::LANES / vector,
            false => 4,
        };
        code.width.copies = copies.max(most);
    }
    code.repeats = !program.has_barrier && program.scratch_words == 0;
    if vector == 16 {
        code.use_mask_registers(&reads, zero);
    }
    code.expand();
    code.schedule();
    let needed = supplies.into_iter().filter(|&(value, ..)| reads[value] > 0);
    Lowered {
        code,
        units,
        supplies: needed.map(|(_, number, supply)| (number, supply)).collect(),
        regions,
        assumptions,
        catalogues,
    }
}

struct Lowerer<'a> {
    b: Builder,
    program: &'a Program,
    ends: &'a [u32],
    webs: &'a Webs,
    divergence: &'a Divergence,
    flow: flow::Flow,
    values: SecondaryMap<WebId, Option<Value>>,
    /// For a web that [parts](Divergence::parts), the shared variable that has it until then.
    twins: SecondaryMap<WebId, Option<Value>>,
    /// The size at which a value is known not to be subnormal, or 0.
    flushed: SecondaryMap<Value, u8>,
    units: Vec<Unit>,
    supplied: HashMap<Supply, Value>,
    supplies: Vec<(Value, u32, Supply)>,
    resources: Option<&'a Resources<'a>>,
    assumptions: Vec<Assumption>,
    catalogues: Vec<Catalogue>,
    expanded_lookups: usize,
    stores: store::Waiting,
    spans: texture::KnownSpans,
    regions: Vec<Region>,
}

impl Lowerer<'_> {
    /// Lowers the instruction at `index`, and tells how many that has dealt with.
    fn instruction(&mut self, index: usize) -> usize {
        let mut instruction = self.program.code.get(index);
        if !store::may_wait_for(instruction.operation) {
            self.flush_stores();
        }
        if instruction.operation.is_flow() {
            self.spans.clear();
            let condition = self.sources(index, instruction.sources).first().copied();
            return self.steer(index, condition);
        }
        let mut operands = SmallVec::<[Operand; 3]>::new();
        let mut negated = [false; 3];
        if let Operation::Alu {
            op: AluOp::FAdd | AluOp::FSub | AluOp::FFma,
            ..
        } = instruction.operation
            && self.has_native_floats(instruction.results[0].bits)
        {
            // These take their operands' signs for free.
            for (source, negated) in instruction.sources.iter().zip(&mut negated) {
                *negated = source.negate;
                operands.push(Operand {
                    negate: false,
                    ..*source
                });
            }
            instruction.sources = &operands;
        }
        let sources = self.sources(index, instruction.sources);
        let results = self
            .expand(instruction, &sources, negated)
            .unwrap_or_else(|| self.call(instruction, &sources, self.flow.executing()));
        self.define(index, results);
        1
    }

    /// The words of an instruction's results, unless its unit must compute them.
    fn expand(
        &mut self,
        instruction: Instruction,
        sources: &[Value],
        negated: [bool; 3],
    ) -> Option<Words> {
        match instruction.operation {
            Operation::Move | Operation::Swap => Some(sources.into()),
            Operation::Alu { .. } => {
                let Some(Unit::Alu(arithmetic)) = Unit::of(instruction) else {
                    return None;
                };
                let signs_only = matches!(arithmetic.op, AluOp::FNeg | AluOp::FAbs);
                if arithmetic.op.is_float() && !signs_only {
                    self.float(arithmetic, sources, negated)
                } else {
                    self.integer(arithmetic, sources)
                }
            }
            Operation::Derivative(derivative) => {
                self.derivative(derivative, instruction.results[0].bits, sources)
            }
            Operation::LoadInput(word) => Some(self.load_input(word, instruction.results[0])),
            Operation::StoreOutput(word) => {
                self.store_output(word, sources);
                Some(Words::new())
            }
            Operation::Load(space) => self.load(space, instruction.results[0].bits, sources),
            Operation::Store(space) => self.store(space, instruction.sources.last()?.bits, sources),
            Operation::Atomic(space, AtomicOp::Add) if instruction.results[0].bits == 32 => {
                self.atomic_add(space, sources)
            }
            Operation::Texture(texture) => self.texture(instruction, texture, sources),
            Operation::Discard => {
                let executing = self.flow.executing();
                let lanes = sources
                    .first()
                    .map_or(executing, |&flag| self.b.and(flag, executing));
                self.b.effect_in(Op::Discard, lanes);
                Some(Words::new())
            }
            // The lanes of a pass run in step, and the waiting stores have just been made.
            Operation::Subgroup(Subgroup::Barrier) => Some(Words::new()),
            Operation::Barrier => {
                self.b.effect(Op::Barrier, &[]);
                Some(Words::new())
            }
            _ => None,
        }
    }

    fn call(&mut self, instruction: Instruction, sources: &[Value], lanes: Value) -> Words {
        let unit = Unit::of(instruction).expect("what has no unit is expanded");
        self.flush_stores();
        // What is safe in any lane runs in all, so that shared sources give a shared result.
        let (masked, pure) = match unit {
            Unit::Alu(_) | Unit::BufferSize => (false, true),
            Unit::Load(space, ..) => (space == Space::Scratch, space.is_read_only()),
            Unit::Texture(unit)
                if matches!(
                    unit.texture().op,
                    TextureOp::Size | TextureOp::Levels | TextureOp::ImageSize
                ) =>
            {
                (false, true)
            }
            _ => (true, false),
        };
        self.units.push(unit);
        let results = instruction
            .results
            .iter()
            .map(|result| result.word_count())
            .sum();
        let mask = masked.then_some(lanes);
        self.b
            .call(self.units.len() as u32 - 1, sources, mask, pure, results)
            .into_iter()
            .flatten()
            .collect()
    }

    /// The words of an instruction's sources, after their modifiers.
    fn sources(&mut self, index: usize, operands: &[Operand]) -> Words {
        let mut names = self.webs.sources(index).iter();
        let mut words = Words::new();
        for &operand in operands {
            for (word, name) in (0..operand.word_count()).zip(&mut names) {
                let (clear, flip) = operand.modifier_masks(word);
                words.push(match (operand.word(word), *name) {
                    (Place::Immediate([bits, _]), _) => self.b.word(bits & !clear ^ flip),
                    (_, name) => {
                        let web = name.expect("storage has a web");
                        let value = self.twin(web, index).unwrap_or_else(|| self.web(web));
                        self.modify(value, clear, flip)
                    }
                });
            }
        }
        words
    }

    fn modify(&mut self, value: Value, clear: u32, flip: u32) -> Value {
        let modified = match (clear, flip) {
            (0, 0) => return value,
            (_, 0) => self.b.and(value, !clear),
            (0, _) => self.b.xor(value, flip),
            _ => self.b.or(value, flip),
        };
        self.flushed[modified] = self.flushed[value];
        modified
    }

    /// The value of a web, which is a variable unless its one write has named another.
    fn web(&mut self, web: WebId) -> Value {
        let is_shared = !self.divergence.varying[web] && !self.divergence.parts(web);
        *self.values[web].get_or_insert_with(|| self.b.variable(is_shared))
    }

    /// That of a web, if it has one at an instruction.
    fn twin(&mut self, web: WebId, index: usize) -> Option<Value> {
        (self.divergence.parts(web) && !self.divergence.varies(web, index))
            .then(|| *self.twins[web].get_or_insert_with(|| self.b.variable(true)))
    }

    fn define(&mut self, index: usize, mut results: Words) {
        if results.len() > 1 {
            results
                .iter_mut()
                .for_each(|value| *value = self.b.snapshot(*value));
        }
        let webs = self.webs;
        for (word, (web, mut value)) in webs.results(index).zip(results).enumerate() {
            if webs.all[web].writes == 1 && !self.divergence.masked[web] {
                self.values[web] = Some(self.b.snapshot(value));
                continue;
            }
            if let Some(twin) = self.twin(web, index) {
                value = self.b.snapshot(value);
                self.b.assign(twin, value);
            }
            let variable = self.web(web);
            if self.divergence.masked_words[index] >> word & 1 == 1 {
                value = self.b.select(self.flow.executing(), value, variable);
            }
            self.b.assign(variable, value);
        }
    }

    /// An invariant that the host fills.
    fn supply(&mut self, supply: Supply) -> Value {
        *self.supplied.entry(supply).or_insert_with(|| {
            let (value, number) = self.b.invariant();
            self.supplies.push((value, number, supply));
            value
        })
    }
}
