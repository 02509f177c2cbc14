//! Running with a [`Tracer`], which can compute in its own way and hang a tag on every value.
//!
//! Tags follow their values through phis, vectors, registers and memory. What steers the run
//! instead (a condition, an address, a texture coordinate) is shown to the tracer, and its tag
//! goes no further.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use nir_core::{
    AluOp, ConstructData, Evaluation, Inst, InstData, Intrinsic, Mode, Op, Position, Role,
    Sampling, Space, Subgroup, TextureOp, Variable,
};

use crate::frame::Frame;
use crate::lane_set::LaneSet;
use crate::memory::{reads_fixed_uniform, space_of};
use crate::{Executed, Group};

/// One component of a value in one lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// Its bits, extended with zeros.
    pub bits: u64,
    /// What the tracer has said about it. Constants, inputs and texels have 0.
    pub tag: u32,
}

/// An instruction at work in one lane.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// The instruction, in whichever function is running.
    pub inst: Inst,
    /// Its record.
    pub data: &'a InstData,
    /// Counted through all waves.
    pub lane: usize,
}

/// A place where a run leaves a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Output {
    /// An output word of one lane.
    Word {
        /// The lane.
        lane: usize,
        /// The word's number.
        word: u16,
    },
    /// A place in a storage buffer.
    Storage {
        /// The buffer's slot.
        slot: u32,
        /// In bytes.
        offset: u32,
    },
    /// One channel of an image's texel.
    Texel {
        /// The image unit.
        unit: u32,
        /// The coordinates, and last the sample.
        at: [u32; 4],
        /// 0 to 3.
        channel: u8,
    },
    /// Whether a lane has dropped its fragment.
    Discard {
        /// The lane.
        lane: usize,
    },
}

/// A value on its way to an [`Output`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    /// The value.
    pub word: Word,
    /// Its size in bits.
    pub size: u8,
    /// The lane that wrote it.
    pub lane: usize,
    /// Where in the source that happened.
    pub position: Position,
}

/// A load, store or atomic on memory that invocations have in common.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// A number that tells its word or texel from all others.
    pub address: usize,
    /// It is in a workgroup's memory, whose addresses hold only for one run.
    pub is_shared: bool,
    /// What a plain store writes; of a texel, a hash.
    pub stored: Option<u64>,
}

/// Takes part in a [run](crate::trace).
pub trait Tracer {
    /// Computes arithmetic. A derivative comes as [`AluOp::FSub`]. By default it is untagged.
    fn compute(
        &mut self,
        _site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        let bits = op.evaluate(evaluation, operands.map(|word| word.bits));
        Word { bits, tag: 0 }
    }

    /// The tag of an undefined value.
    fn undefined(&mut self) -> u32 {
        0
    }

    /// The tag of an output or a shared word that nothing has written.
    fn unwritten(&mut self) -> u32 {
        0
    }

    /// Sees each instruction other than arithmetic and phis once it has run, and may change its result.
    fn review(&mut self, _executed: &mut Executed) {}

    /// Sees the condition of an `if`.
    fn branch(&mut self, _construct: &ConstructData, lane: usize, condition: Word) {
        self.steer(lane, condition);
    }

    /// How the lookup at a position is done, unless as the target says.
    fn sampling(&mut self, _position: Position) -> Option<Sampling> {
        None
    }

    /// Sees a condition, an index, an address, or an operand of a lookup or an atomic.
    fn steer(&mut self, _lane: usize, _word: Word) {}

    /// Sees an access to common memory.
    fn access(&mut self, _site: Site, _access: Access) {}

    /// Sees the workgroup pass a barrier.
    fn barrier(&mut self) {}

    /// Sees some lanes of a subgroup, or a whole one, about to read each other's values or to wait
    /// for each other. What has steered one of them may then change the results of all.
    fn exchange(&mut self, _subgroup: std::ops::Range<usize>, _op: Subgroup) {}
}

/// What a traced run has done.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The last value that went to each place.
    pub outputs: BTreeMap<Output, Written>,
    /// Between two barriers, one lane wrote memory that another touched. The results may then
    /// depend on the order in which an engine runs its lanes.
    pub has_race: bool,
    /// How many instructions ran, counting each once for all lanes.
    pub instructions: u64,
    /// How often it went round a loop.
    pub steps: u64,
}

/// Who has touched a word of shared or storage memory since the last barrier.
#[derive(Clone, Copy)]
struct Touch {
    lane: usize,
    by_several: bool,
    is_written: bool,
}

pub(crate) struct Tracing<'a> {
    pub tracer: &'a mut dyn Tracer,
    pub outcome: Outcome,
    /// What each host address was last given, and where in the source.
    memory: HashMap<usize, (Word, Position)>,
    touches: HashMap<usize, Touch>,
}

impl<'a> Tracing<'a> {
    pub fn new(tracer: &'a mut dyn Tracer) -> Self {
        Self {
            tracer,
            outcome: Outcome::default(),
            memory: HashMap::new(),
            touches: HashMap::new(),
        }
    }

    fn touch(&mut self, site: Site, access: Access) {
        self.tracer.access(site, access);
        let (lane, writes) = (site.lane, site.data.op.has_effect());
        let touch = self.touches.entry(access.address & !3).or_insert(Touch {
            lane,
            by_several: false,
            is_written: false,
        });
        touch.by_several |= touch.lane != lane;
        touch.is_written |= writes;
        self.outcome.has_race |= touch.by_several && touch.is_written;
    }

    /// The tag of these bits at an address, and where they were stored.
    /// Memory that `starts_unwritten` has no defined contents before the first store.
    fn recall(&mut self, address: usize, bits: u64, starts_unwritten: bool) -> (Word, Position) {
        if starts_unwritten && !self.memory.contains_key(&address) {
            let tag = self.tracer.unwritten();
            return (Word { bits, tag }, Position::default());
        }
        let stored = self
            .memory
            .get(&address)
            .filter(|(word, _)| word.bits == bits);
        stored
            .copied()
            .unwrap_or((Word { bits, tag: 0 }, Position::default()))
    }

    fn write(&mut self, output: Output, word: Word, size: u8, site: Site) {
        self.outcome.outputs.insert(
            output,
            Written {
                word,
                size,
                lane: site.lane,
                position: site.data.position,
            },
        );
    }
}

impl Group<'_> {
    /// Does all that [`Group::execute`] does.
    pub(crate) fn execute_traced(
        &mut self,
        tracing: &mut Tracing,
        frame: &mut Frame,
        inst: Inst,
        lanes: &LaneSet,
    ) {
        let function = frame.function;
        let data = &function[inst];
        tracing.outcome.instructions += 1;
        let site = |lane| Site { inst, data, lane };
        let argument = |index| function.argument(inst, index);
        if let Some(alu) = function.as_alu(inst) {
            let evaluation = Evaluation {
                target: self.target,
                bits: alu.bits,
                result_bits: alu.shape.bits,
            };
            return frame.define_words(inst, lanes, |frame, component, lane| {
                let mut operands = [Word::default(); 3];
                for (word, source) in operands.iter_mut().zip(alu.operands()) {
                    *word = frame.word(
                        source.value,
                        source.components()[usize::from(component)],
                        lane,
                    );
                }
                tracing
                    .tracer
                    .compute(site(lane), alu.op, &evaluation, operands)
            });
        }
        if let Op::Intrinsic(Intrinsic::Subgroup(op)) = data.op {
            return self.trace_subgroup(tracing, frame, inst, op, lanes);
        }
        if let Op::Texture(texture) = data.op
            && let Some(sampling) = tracing.tracer.sampling(data.position)
        {
            self.texture(frame, inst, texture, sampling, lanes);
        } else {
            self.execute(frame, inst, lanes);
        }
        match data.op {
            Op::Undef => frame.define_words(inst, lanes, |_, _, _| Word {
                bits: 0,
                tag: tracing.tracer.undefined(),
            }),
            Op::Vec => frame.define_words(inst, lanes, |frame, component, lane| {
                let source = function.source(function.operand(inst, component.into()));
                frame.word(source.value, source.components()[0], lane)
            }),
            Op::Intrinsic(Intrinsic::LoadRegister) => {
                frame.define_words(inst, lanes, |frame, component, lane| {
                    frame.word(argument(0), component, lane)
                })
            }
            Op::Intrinsic(Intrinsic::StoreRegister) => {
                frame.define_words(argument(0), lanes, |frame, component, lane| {
                    frame.word(argument(1), component, lane)
                })
            }
            Op::Intrinsic(Intrinsic::Derivative(kind)) => {
                let evaluation = Evaluation {
                    target: self.target,
                    bits: data.shape.bits,
                    result_bits: data.shape.bits,
                };
                frame.define_words(inst, lanes, |frame, component, lane| {
                    let (high, low) = kind.lanes(lane);
                    if !(lanes.contains(high) && lanes.contains(low)) {
                        return Word::default();
                    }
                    let [high, low] =
                        [high, low].map(|lane| frame.word(argument(0), component, lane));
                    tracing.tracer.compute(
                        site(lane),
                        AluOp::FSub,
                        &evaluation,
                        [high, low, Word::default()],
                    )
                });
            }
            Op::Intrinsic(Intrinsic::StoreOutput(word)) => {
                for lane in lanes.iter() {
                    tracing.write(
                        Output::Word { lane, word },
                        frame.word(argument(0), 0, lane),
                        function[argument(0)].shape.bits,
                        site(lane),
                    );
                }
            }
            Op::Intrinsic(Intrinsic::RayQuery(_)) => {
                for value in function.arguments(inst).skip(1) {
                    for component in 0..function[value].shape.components {
                        lanes.iter().for_each(|lane| {
                            tracing
                                .tracer
                                .steer(lane, frame.word(value, component, lane))
                        });
                    }
                }
            }
            Op::Intrinsic(Intrinsic::Discard | Intrinsic::DiscardIf) => {
                for condition in function.arguments(inst) {
                    lanes.iter().for_each(|lane| {
                        tracing.tracer.steer(lane, frame.word(condition, 0, lane))
                    });
                }
                crate::instruction::discarding(frame, inst, lanes)
                    .iter()
                    .for_each(|lane| {
                        tracing.write(
                            Output::Discard { lane },
                            Word { bits: 1, tag: 0 },
                            1,
                            site(lane),
                        )
                    });
            }
            Op::Intrinsic(Intrinsic::Barrier) => {
                tracing.touches.clear();
                tracing.tracer.barrier();
            }
            Op::DerefIndex => lanes
                .iter()
                .for_each(|lane| tracing.tracer.steer(lane, frame.word(argument(1), 0, lane))),
            Op::Texture(_) => lanes
                .iter()
                .for_each(|lane| self.trace_texture(tracing, frame, site(lane))),
            _ if reads_fixed_uniform(function, inst) => {
                frame.define_words(inst, lanes, |frame, component, lane| Word {
                    bits: frame.get(inst, component, lane),
                    tag: 0,
                })
            }
            Op::Intrinsic(
                access @ (Intrinsic::LoadDeref { .. }
                | Intrinsic::StoreDeref { .. }
                | Intrinsic::AtomicDeref(_)
                | Intrinsic::Load { .. }
                | Intrinsic::Store(_)
                | Intrinsic::Atomic(..)),
            ) => lanes
                .iter()
                .for_each(|lane| self.trace_access(tracing, frame, access, site(lane))),
            Op::Phi => return,
            _ => {}
        }
        tracing.tracer.review(&mut Executed {
            function,
            inst,
            group: self,
            frame,
            lanes,
        });
    }

    fn trace_subgroup(
        &self,
        tracing: &mut Tracing,
        frame: &mut Frame,
        inst: Inst,
        op: Subgroup,
        lanes: &LaneSet,
    ) {
        if matches!(op, Subgroup::Ballot | Subgroup::Shuffle) {
            let steering = frame.function.argument(inst, op.operand_count() - 1);
            lanes
                .iter()
                .for_each(|lane| tracing.tracer.steer(lane, frame.word(steering, 0, lane)));
        }
        if op.is_convergent() {
            let size = usize::from(self.subgroup_size());
            let mut firsts: Vec<usize> = lanes.iter().map(|lane| lane / size * size).collect();
            firsts.dedup();
            firsts
                .into_iter()
                .for_each(|first| tracing.tracer.exchange(first..first + size, op));
        }
        self.subgroup(frame, inst, op, lanes, Some(&mut *tracing.tracer));
    }

    fn trace_texture(&self, tracing: &mut Tracing, frame: &Frame, site: Site) {
        let (Op::Texture(texture), function, lane) = (site.data.op, frame.function, site.lane)
        else {
            return;
        };
        let (mut unit, mut at, mut stored) = (0, [0; 4], None::<u64>);
        for ((role, count), value) in texture
            .operands()
            .into_iter()
            .zip(function.arguments(site.inst))
        {
            for channel in 0..count {
                let word = frame.word(value, channel, lane);
                match role {
                    Role::Data if texture.op == TextureOp::ImageStore => {
                        if !self.is_helper(lane) {
                            tracing.write(Output::Texel { unit, at, channel }, word, 32, site);
                        }
                        stored = Some(stored.unwrap_or(0).rotate_left(21) ^ word.bits);
                        continue;
                    }
                    Role::Handle => unit = word.bits as u32,
                    Role::Coordinate => at[usize::from(channel)] = word.bits as u32,
                    Role::Lod => at[3] = word.bits as u32,
                    _ => {}
                }
                tracing.tracer.steer(lane, word);
            }
        }
        if let (TextureOp::ImageAtomic(_), false) = (texture.op, self.is_helper(lane))
            && let Some(Some(image)) = self.bindings.images.get(unit as usize)
            && let Some([bits, ..]) = image.load([at[0], at[1], at[2]], at[3])
        {
            let (bits, channel) = (bits.into(), 0);
            tracing.write(
                Output::Texel { unit, at, channel },
                Word { bits, tag: 0 },
                32,
                site,
            );
        }
        if (texture.has_effect() && !self.is_helper(lane)) || texture.op == TextureOp::ImageLoad {
            // Any number that tells texels apart will do, and this one is no host address.
            let key = at.into_iter().fold(unit as usize, |key, part| {
                key.rotate_left(14) ^ part as usize
            });
            let access = Access {
                address: !(key << 2),
                is_shared: false,
                stored,
            };
            tracing.touch(site, access);
        }
    }

    fn trace_access(
        &self,
        tracing: &mut Tracing,
        frame: &mut Frame,
        access: Intrinsic,
        site: Site,
    ) {
        let (function, inst, lane) = (frame.function, site.inst, site.lane);
        let stored = matches!(access, Intrinsic::Store(_) | Intrinsic::StoreDeref { .. })
            .then(|| function.argument(inst, access.operand_count() - 1));
        for value in function
            .arguments(inst)
            .take(access.operand_count() - usize::from(stored.is_some()))
        {
            if !function[value].op.is_deref() && function.constant(value).is_none() {
                tracing.tracer.steer(lane, frame.word(value, 0, lane));
            }
        }
        let space = space_of(access);
        let (store, start) = self.locate(frame, inst, space, lane);
        let first = function.argument(inst, 0);
        let pointer = frame.pointers.get(&first).filter(|_| space.is_none());
        let mode = pointer.map(|pointer| self.shader.variables[pointer.variable].mode);
        let stride = pointer.map_or(0, |pointer| pointer.place.component_stride());
        let slot = (frame.get(first, 0, lane) >> if space.is_some() { 0 } else { 32 }) as u32;
        let is_storage = space == Some(Space::Storage) || mode == Some(Mode::StorageBlock);
        let is_common = is_storage || space == Some(Space::Shared) || mode == Some(Mode::Shared);
        let writes = access.has_effect();
        if writes && is_common && self.is_helper(lane) {
            return;
        }
        let shape = function[stored.unwrap_or(inst)].shape;
        let mask = if let Intrinsic::StoreDeref { mask } = access {
            mask
        } else {
            shape.component_mask()
        };
        for component in (0..4).filter(|component| mask >> component & 1 == 1) {
            let offset = start.wrapping_add(u32::from(component) * stride);
            let Some(address) = store.host_address(offset) else {
                if !writes {
                    let bits = frame.get(inst, component, lane);
                    frame.set_word(inst, component, lane, Word { bits, tag: 0 });
                }
                continue;
            };
            if is_common {
                let access = Access {
                    address,
                    is_shared: !is_storage,
                    stored: stored.map(|value| frame.get(value, component, lane)),
                };
                tracing.touch(site, access);
            }
            if !writes {
                let (word, _) = tracing.recall(
                    address,
                    frame.get(inst, component, lane),
                    is_common && !is_storage,
                );
                frame.set_word(inst, component, lane, word);
                continue;
            }
            let word = stored.map_or(
                Word {
                    bits: store.load(offset, shape.bits),
                    tag: 0,
                },
                |value| frame.word(value, component, lane),
            );
            tracing.memory.insert(address, (word, site.data.position));
            if is_storage {
                tracing.write(
                    Output::Storage { slot, offset },
                    word,
                    if shape.bits == 1 { 32 } else { shape.bits },
                    site,
                );
            }
        }
    }

    /// Reports what the lanes have left in an output variable, which starts at this word.
    pub(crate) fn trace_output_variable(
        &self,
        tracing: &mut Tracing,
        variable: Variable,
        first: u16,
        lane: usize,
    ) {
        let (store, mut offset) = (self.own_copy(variable, lane), 0);
        self.shader.variables[variable]
            .ty
            .for_each_scalar(&mut |scalar| {
                let address = store.host_address(offset).expect("it lies in the variable");
                let (word, position) =
                    tracing.recall(address, store.load(offset, scalar.bits), true);
                let output = Output::Word {
                    lane,
                    word: first + (offset / 4) as u16,
                };
                tracing.outcome.outputs.insert(
                    output,
                    Written {
                        word,
                        size: scalar.bits,
                        lane,
                        position,
                    },
                );
                offset += scalar.packed_size();
            });
    }
}
