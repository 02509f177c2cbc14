//! The inputs that two shaders share, and which of their results belong together.

mod matching;
mod ports;
mod slot;
mod texels;
mod trial;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use nir_core::{Base, Interpolation, Intrinsic, Op, Shader, Space, Stage, VariableData};
use nir_float_check::{Correspondence, Output, Version};
use nir_interp::Origin;

use matching::Matching;
pub(crate) use ports::Ports;
pub use ports::{Class, Handle, Number, Port};
pub(crate) use slot::{QUAD, Role, Slot, System};
pub(crate) use texels::NOISE;
pub use texels::Texels;
pub use trial::Trial;

/// Results of the second shader in buffers that the first lacks go to slots from this one on.
const FOREIGN_SLOT: u32 = 1 << 16;

/// The common inputs of two shaders of one stage. Side 0 is the first shader, and side 1 the second.
#[derive(Debug)]
pub struct Interface {
    pub(crate) stage: Stage,
    ports: [Ports; 2],
    pub(crate) slots: Vec<Slot>,
    /// For each cell of a trial, its slot.
    owners: Vec<u32>,
    /// For each side, the slot that a place holds.
    origins: [HashMap<Origin, u32>; 2],
    /// For each side, the slot that each of its ports has.
    port_slots: [Vec<Option<u32>>; 2],
    /// The slots that are textures or images, by their handles.
    pub(crate) resources: Vec<u32>,
    /// The first of three slots for the workgroup's number, which three for their count follow.
    pub(crate) workgroup: usize,
    pub(crate) workgroup_size: [u32; 3],
    /// The second side's places that are written, as the first knows them.
    counterparts: HashMap<(Class, (u32, u32)), (u32, u32)>,
    /// The second side's buffers that are the first's byte for byte.
    same_buffers: HashMap<(Class, u32), u32>,
    /// The first side's ports that are written, by their places.
    results: BTreeMap<(Class, (u32, u32)), usize>,
    has_same_places: bool,
    /// Lanes read their neighbours.
    pub(crate) has_quads: bool,
    pub(crate) writes_memory: bool,
    /// Variables of the first and the second shader that were paired by type and order.
    pub(crate) guesses: Vec<[String; 2]>,
    /// A difference in the declarations that changes the results by itself.
    pub(crate) conflict: Option<String>,
}

fn any_op(shader: &Shader, test: impl Fn(Op) -> bool) -> bool {
    let mut functions = shader.functions().values();
    functions.any(|function| function.all_insts().any(|inst| test(function[inst].op)))
}

fn reads_neighbours(op: Op) -> bool {
    match op {
        Op::Texture(texture) => texture.takes_derivatives(),
        _ => matches!(
            op,
            Op::Intrinsic(Intrinsic::Derivative(_) | Intrinsic::Subgroup(_))
        ),
    }
}

fn writes_memory(shader: &Shader) -> bool {
    let is_writable = |data: &VariableData| {
        let qualifiers = &data.qualifiers;
        data.mode == nir_core::Mode::StorageBlock
            && qualifiers.placement.is_some()
            && !qualifiers.readonly
    };
    shader.variables.values().any(is_writable)
        || any_op(shader, |op| match op {
            Op::Texture(texture) => texture.has_effect(),
            Op::Intrinsic(Intrinsic::Store(space) | Intrinsic::Atomic(space, _)) => {
                space == Space::Storage
            }
            _ => false,
        })
}

fn origin(class: Class, (slot, offset): (u32, u32)) -> Option<Origin> {
    match class {
        Class::Input => Some(Origin::Input(offset)),
        Class::Uniform => Some(Origin::Uniform(slot, offset)),
        Class::Storage => Some(Origin::Storage(slot, offset)),
        Class::Output => None,
    }
}

impl Interface {
    /// For two versions of one shader, whose variables have the same places.
    pub fn of_versions(versions: [&Shader; 2]) -> Self {
        let ports = Ports::of(versions[0]);
        let itself: Vec<_> = (0..ports.all.len()).map(Some).collect();
        let mut interface = Self::empty(versions, [ports.clone(), ports]);
        // A pass may write an output word that no variable declares and nothing wrote before.
        for (key, size) in Ports::of(versions[1]).sizes {
            for ports in interface
                .ports
                .iter_mut()
                .filter(|_| matches!(key.0, Class::Input | Class::Output))
            {
                let own = ports.sizes.entry(key).or_default();
                *own = size.max(*own);
            }
        }
        interface.has_same_places = true;
        interface.fill(versions, &[itself.clone(), itself]);
        interface
    }

    /// For two shaders of one stage that were linked apart.
    pub fn matched(versions: [Version; 2]) -> Self {
        let shaders = versions.map(|version| version.shader);
        let ports = shaders.map(Ports::of);
        let Matching {
            partners, guesses, ..
        } = Matching::new(versions, [&ports[0].all, &ports[1].all]);
        let mut interface = Self::empty(shaders, ports);
        interface.guesses = guesses;
        interface.fill(shaders, &partners);
        interface.conflict = interface.find_conflict(shaders, &partners[1]);
        interface
    }

    fn empty(shaders: [&Shader; 2], ports: [Ports; 2]) -> Self {
        Self {
            stage: shaders[0].stage,
            port_slots: [0, 1].map(|side| vec![None; ports[side].all.len()]),
            ports,
            slots: Vec::new(),
            owners: Vec::new(),
            origins: Default::default(),
            resources: Vec::new(),
            workgroup: 0,
            workgroup_size: shaders[0].info.workgroup_size.unwrap_or([1; 3]),
            counterparts: HashMap::new(),
            same_buffers: HashMap::new(),
            results: BTreeMap::new(),
            has_same_places: false,
            has_quads: shaders[0].stage == Stage::Fragment
                && shaders
                    .iter()
                    .any(|shader| any_op(shader, reads_neighbours)),
            writes_memory: shaders.into_iter().any(writes_memory),
            guesses: Vec::new(),
            conflict: None,
        }
    }

    fn fill(&mut self, shaders: [&Shader; 2], partners: &[Vec<Option<usize>>; 2]) {
        for (second, first) in partners[1].iter().enumerate() {
            let Some(first) = *first else { continue };
            let (a, b) = (&self.ports[0].all[first], &self.ports[1].all[second]);
            let (Some(from), Some(to)) = (b.place, a.place) else {
                continue;
            };
            if a.has_fixed_layout && b.has_fixed_layout && from.1 == to.1 {
                self.same_buffers.insert((a.class, from.0), to.0);
            }
            if matches!(a.class, Class::Output | Class::Storage) {
                self.counterparts.insert((a.class, from), to);
            }
        }
        for (&(class, second), &first) in &self.same_buffers {
            let size =
                self.ports[0].sizes[&(class, first)].max(self.ports[1].sizes[&(class, second)]);
            self.ports[0].sizes.insert((class, first), size);
            self.ports[1].sizes.insert((class, second), size);
        }
        for (index, port) in self.ports[0].all.iter().enumerate() {
            if let (Class::Output | Class::Storage, Some(place)) = (port.class, port.place) {
                self.results.insert((port.class, place), index);
            }
        }
        // Where the two view one buffer differently, the first's values are laid over the second's.
        for second in (0..partners[1].len()).filter(|&second| partners[1][second].is_none()) {
            self.add_slot(shaders, [None, Some(second)]);
        }
        for (first, &second) in partners[0].iter().enumerate() {
            self.add_slot(shaders, [Some(first), second]);
        }
        self.workgroup = self.slots.len();
        for index in (0..6).filter(|_| shaders[0].stage == Stage::Compute) {
            self.push(Slot::of_dispatch(index >= 3));
        }
    }

    fn add_slot(&mut self, shaders: [&Shader; 2], indices: [Option<usize>; 2]) {
        let ports = [0, 1].map(|side| Some(&self.ports[side].all[indices[side]?]));
        let side = usize::from(ports[0].is_none());
        let port = ports[side].expect("one side has it");
        let mut places = ports.map(|port| port?.place);
        match places {
            [None, Some((slot, offset))] => {
                places[0] = (self.same_buffers.get(&(port.class, slot))).map(|&own| (own, offset));
            }
            [Some((slot, offset)), None] => {
                let same = self
                    .same_buffers
                    .iter()
                    .filter(|&(key, &own)| key.0 == port.class && own == slot);
                places[1] = same.map(|(key, _)| (key.1, offset)).min();
            }
            _ => {}
        }
        if port.class == Class::Output || places == [None, None] {
            return;
        }
        let mut slot = Slot::of_port(shaders[side], port, self.has_quads);
        (slot.port, slot.places) = ((side, indices[side].unwrap_or(0)), places);
        let handles = ports.map(|port| port?.handle);
        match (&mut slot.role, handles) {
            (Role::Texture(kind, _), [_, Some(Handle::Sampler(other))]) => {
                kind.shadow |= other.shadow
            }
            (Role::Fixed(words), [_, Some(Handle::Fixed(other))]) => words[1] = other,
            _ => {}
        }
        let number = self.slots.len() as u32;
        for side in 0..2 {
            let origin = places[side].and_then(|place| origin(slot.class, place));
            self.origins[side].extend(origin.map(|origin| (origin, number)));
            if let Some(index) = indices[side] {
                self.port_slots[side][index] = Some(number);
            }
        }
        self.push(slot);
    }

    fn push(&mut self, mut slot: Slot) {
        let number = self.slots.len() as u32;
        if let Role::Texture(..) = slot.role {
            slot.handle = self.resources.len() as u32;
            self.resources.push(number);
        }
        slot.first = self.owners.len();
        self.owners
            .extend(std::iter::repeat_n(number, slot.cell_count()));
        self.slots.push(slot);
    }

    fn find_conflict(&self, shaders: [&Shader; 2], partners: &[Option<usize>]) -> Option<String> {
        let [old, new] = shaders.map(|shader| shader.info.workgroup_size);
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
            return Some(format!("the workgroup size was {old:?} and is {new:?}"));
        }
        if shaders[0].info.early_fragment_tests != shaders[1].info.early_fragment_tests {
            return Some("only one of the two has `early_fragment_tests`".to_owned());
        }
        let is_fragment = self.stage == Stage::Fragment;
        let used = self.ports[1].all.iter().zip(partners);
        used.filter(|(port, _)| is_fragment && port.place.is_some())
            .find_map(|(port, partner)| {
                let partner = partner
                    .map(|first| &self.ports[0].all[first])
                    .filter(|own| own.place.is_some());
                if &*port.name == "gl_FragDepth" && partner.is_none() {
                    return Some("only the second shader writes gl_FragDepth".to_owned());
                }
                let interpolation = |side: usize, port: &Port| {
                    let qualifiers = &shaders[side].variables[port.variable?].qualifiers;
                    let is_varying = port.class == Class::Input
                        && port.scalar.base == Base::Float
                        && port.scalar.bits < 64;
                    (is_varying && !port.name.starts_with("gl_"))
                        .then(|| qualifiers.interpolation.unwrap_or(Interpolation::Smooth))
                };
                let (old, new) = (interpolation(0, partner?)?, interpolation(1, port)?);
                (old != new).then(|| format!("the input {} was {old} and is {new}", port.name))
            })
    }

    /// Whether a fragment reads the others of its quad.
    pub fn has_quads(&self) -> bool {
        self.has_quads
    }

    /// The ports of one side.
    pub fn ports(&self, side: usize) -> &[Port] {
        &self.ports[side].all
    }

    /// The bytes of one side's buffer.
    pub fn buffer_size(&self, side: usize, class: Class, slot: u32) -> u32 {
        let size = self.ports[side].sizes.get(&(class, slot));
        size.map_or(0, |&size| size.min(1 << 24).next_multiple_of(4))
    }

    /// Whether the shaders could read more than a trial holds.
    pub(crate) fn is_open_ended(&self) -> bool {
        self.ports.iter().any(|ports| ports.is_open_ended)
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.owners.len()
    }

    /// The slot that a cell belongs to.
    pub(crate) fn slot_of(&self, cell: usize) -> &Slot {
        &self.slots[self.owners[cell] as usize]
    }

    /// The slot that a load of one side reads.
    pub(crate) fn slot_at(&self, side: usize, origin: Origin) -> Option<&Slot> {
        Some(&self.slots[*self.origins[side].get(&origin)? as usize])
    }

    /// The port that a slot is named after. Those of a dispatch have none.
    pub(crate) fn port_of(&self, slot: &Slot) -> Option<&Port> {
        self.ports[slot.port.0].all.get(slot.port.1)
    }

    /// The first side's port for one of its results.
    pub fn result_port(&self, output: Output) -> Option<&Port> {
        let key = match output {
            Output::Word { word, .. } => (Class::Output, (0, 4 * u32::from(word))),
            Output::Storage { slot, offset } => (Class::Storage, (slot, offset)),
            Output::Texel { unit, .. } => {
                return self.port_of(&self.slots[*self.resources.get(unit as usize)? as usize]);
            }
            Output::Discard { .. } => return None,
        };
        Some(&self.ports[0].all[*self.results.get(&key)?])
    }

    /// The second side's port for a result of the first.
    pub fn partner_port(&self, output: Output) -> Option<&Port> {
        let port = self.result_port(output)?;
        let is_partner = |other: &&Port| {
            let place = other
                .place
                .and_then(|place| self.counterparts.get(&(other.class, place)));
            other.class == port.class && place == port.place.as_ref()
        };
        self.ports[1].all.iter().find(is_partner)
    }
}

impl Correspondence for Interface {
    fn counterpart(&self, output: Output) -> Option<Output> {
        match output {
            _ if self.has_same_places => Some(output),
            Output::Word { lane, word } => {
                let &(_, offset) = self
                    .counterparts
                    .get(&(Class::Output, (0, 4 * u32::from(word))))?;
                let word = (offset / 4) as u16;
                Some(Output::Word { lane, word })
            }
            Output::Storage { slot, offset } => {
                let same = self.same_buffers.get(&(Class::Storage, slot));
                let (slot, offset) = (self
                    .counterparts
                    .get(&(Class::Storage, (slot, offset)))
                    .copied())
                .or(same.map(|&slot| (slot, offset)))
                .unwrap_or((FOREIGN_SLOT + slot, offset));
                Some(Output::Storage { slot, offset })
            }
            Output::Texel { .. } | Output::Discard { .. } => Some(output),
        }
    }

    fn is_float(&self, output: Output) -> bool {
        self.result_port(output)
            .is_some_and(|port| match port.handle {
                Some(Handle::Image(kind, _)) => kind.texel == Base::Float,
                _ => port.scalar.base == Base::Float && port.variable.is_some(),
            })
    }
}
