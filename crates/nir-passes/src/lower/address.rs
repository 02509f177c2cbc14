//! Turns a load, store or atomic through a deref into ones on byte addresses.

use nir_core::{Editor, Inst, Intrinsic, Op, Place, Placement, Shape, Space, Step, Value};
use smallvec::SmallVec;

/// A constant plus, perhaps, a part that is known only at run time.
#[derive(Clone, Copy)]
pub struct Sum {
    pub constant: u32,
    pub variable: Option<Value>,
}

impl Sum {
    fn add_scaled(&mut self, b: &mut Editor, index: Value, last: Option<u32>, stride: u32) {
        if let Some(known) = b.splat_constant(index) {
            let index = (known as u32).min(last.unwrap_or(u32::MAX));
            self.constant = self.constant.wrapping_add(index.wrapping_mul(stride));
        } else if stride != 0 {
            let index = last.map_or(index, |last| {
                let last = b.word(last);
                b.umin(index, last)
            });
            let stride = b.word(stride);
            let term = b.imul(index, stride);
            self.variable = Some(self.variable.map_or(term, |sum| b.iadd(sum, term)));
        }
    }

    /// Emits the sum, plus `extra`.
    pub fn emit(self, b: &mut Editor, extra: u32) -> Value {
        match (self.variable, self.constant.wrapping_add(extra)) {
            (Some(variable), 0) => variable,
            (variable, constant) => {
                let constant = b.word(constant);
                variable.map_or(constant, |variable| b.iadd(variable, constant))
            }
        }
    }
}

/// Where a deref points.
pub struct Address {
    pub slot: Sum,
    pub offset: Sum,
    pub place: Place,
}

impl Address {
    /// Emits what it takes to find a deref's target, given where its variable lies.
    pub fn of(b: &mut Editor, deref: Value, base: Placement) -> Self {
        let path = b.deref_path(deref);
        let [mut slot, mut offset] = [base.slot, base.offset].map(|constant| Sum {
            constant,
            variable: None,
        });
        let mut place = Place::of(&b.variables()[path.variable]);
        for step in path.steps {
            match step {
                Step::Field(field) => {
                    offset.constant = offset.constant.wrapping_add(place.enter_field(field))
                }
                Step::Index(index) => {
                    let indexing = place.enter_element();
                    slot.add_scaled(b, index, indexing.last, indexing.slot_stride);
                    offset.add_scaled(b, index, indexing.last, indexing.stride);
                }
            }
        }
        Self {
            slot,
            offset,
            place,
        }
    }

    fn operands(&self, b: &mut Editor, space: Space, component: u8) -> SmallVec<[Value; 4]> {
        let slot = space.has_slots().then(|| self.slot.emit(b, 0));
        let offset = self.offset.emit(
            b,
            u32::from(component).wrapping_mul(self.place.component_stride()),
        );
        slot.into_iter().chain([offset]).collect()
    }
}

/// The intrinsic of an instruction that goes through a deref, and that deref.
pub fn deref_access(editor: &Editor, inst: Inst) -> Option<(Intrinsic, Value)> {
    match editor[inst].op {
        Op::Intrinsic(
            access @ (Intrinsic::LoadDeref { .. }
            | Intrinsic::StoreDeref { .. }
            | Intrinsic::AtomicDeref(_)
            | Intrinsic::AddressOf
            | Intrinsic::ArrayLength),
        ) => Some((access, editor.argument(inst, 0))),
        _ => None,
    }
}

/// Replaces a load by one for each component, which `load` emits. In memory a boolean is a word.
pub fn split_load(
    b: &mut Editor,
    inst: Inst,
    mut load: impl FnMut(&mut Editor, u8, Shape) -> Value,
) {
    let shape = b[inst].shape;
    let component = |component| match shape.bits {
        1 => {
            let (word, zero) = (load(b, component, Shape::WORD), b.word(0));
            b.ine(word, zero)
        }
        _ => load(b, component, shape.scalar()),
    };
    let parts: SmallVec<[Value; 4]> = (0..shape.components).map(component).collect();
    let value = b.vec(&parts);
    b.replace(inst, value);
}

/// Replaces a store by one for each component in its mask, which `store` emits.
pub fn split_store(
    b: &mut Editor,
    inst: Inst,
    mask: u8,
    mut store: impl FnMut(&mut Editor, u8, Value),
) {
    let value = b.argument(inst, 1);
    for component in (0..4).filter(|component| mask >> component & 1 == 1) {
        let part = value.component(component);
        let part = if b[value].shape.bits == 1 {
            b.b2i(part, 32)
        } else {
            b.materialize(part)
        };
        store(b, component, part);
    }
    b.remove(inst);
}

/// Replaces an access through a deref whose variable lies at `base` in `space`.
pub fn lower_access(b: &mut Editor, inst: Inst, space: Space, base: Placement) {
    let (access, deref) = deref_access(b, inst).expect("it goes through a deref");
    let mut address = Address::of(b, deref, base);
    match access {
        Intrinsic::LoadDeref { reorder } => split_load(b, inst, |b, component, shape| {
            let operands = address.operands(b, space, component);
            b.intrinsic(
                Intrinsic::Load {
                    space,
                    reorder: reorder && !space.is_read_only(),
                },
                &operands,
                shape,
            )
        }),
        Intrinsic::StoreDeref { mask } => split_store(b, inst, mask, |b, component, value| {
            let mut operands = address.operands(b, space, component);
            operands.push(value);
            b.intrinsic(Intrinsic::Store(space), &operands, Shape::NONE);
        }),
        Intrinsic::AtomicDeref(op) => {
            let mut operands = address.operands(b, space, 0);
            operands.extend(b.arguments(inst).skip(1));
            let old = b.intrinsic(Intrinsic::Atomic(space, op), &operands, b[inst].shape);
            b.replace(inst, old);
        }
        Intrinsic::AddressOf => {
            let parts = [address.slot.emit(b, 0), address.offset.emit(b, 0)];
            let both = b.vec(&parts);
            b.replace(inst, both);
        }
        // The length is (max(size, start) - start) / stride.
        _ => {
            let (slot, start) = (address.slot.emit(b, 0), address.offset.emit(b, 0));
            let size = b.intrinsic(Intrinsic::BufferSize, &[slot], Shape::WORD);
            let end = b.umax(size, start);
            let (bytes, stride) = (
                b.isub(end, start),
                b.word(address.place.enter_element().stride.max(1)),
            );
            let length = b.udiv(bytes, stride);
            b.replace(inst, length);
        }
    }
    b.remove_if_unused(deref);
}
