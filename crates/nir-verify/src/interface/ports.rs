//! The scalars and handles through which one shader meets the world.

use std::collections::BTreeMap;
use std::sync::Arc;

use nir_core::limits::recurse;
use nir_core::{
    Base, Function, Intrinsic, Mode, Op, Packing, Place, Scalar, Shader, Space, Stage, TextureKind,
    Type, Value, Variable, VariableData,
};
use sim_runtime::Format;

/// Scalars past this many in one shader read as zero.
const MAX_PORTS: usize = 1 << 17;

/// An unsized array gets no more scalars than this.
const MAX_UNSIZED_SCALARS: u32 = 1 << 14;

/// The storage slot of the atomic counters with binding 0. It lies past those of blocks.
const FIRST_COUNTER_SLOT: u32 = 48;

/// A storage slot that has no buffer, so that every ray misses.
const EMPTY_SCENE_SLOT: u32 = FIRST_COUNTER_SLOT - 1;

/// Which memory a port is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    /// A stage's input.
    Input,
    /// A stage's output.
    Output,
    /// A plain uniform, or a member of a uniform block.
    Uniform,
    /// A member of a storage block, or an atomic counter.
    Storage,
}

/// What a word of the default uniform block names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    /// A texture with its sampler.
    Sampler(TextureKind),
    /// An image.
    Image(TextureKind, Format),
    /// Something whose handle is always this word.
    Fixed(u32),
}

/// How an API addresses a port without its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Number {
    /// A location and a component. Fragment outputs of blend index 1 count from component 4.
    Location(u32, u32),
    /// A block's binding, and a byte in it.
    Member(u64, u32),
    /// A sampler's binding.
    Sampler(u64),
    /// An image's binding.
    Image(u64),
    /// An atomic counter's binding and offset.
    Counter(u32, u32),
}

/// One scalar or handle.
#[derive(Clone, Debug)]
pub struct Port {
    /// Which memory it is in.
    pub class: Class,
    /// Its variable, unless lowered IR names just its address.
    pub variable: Option<Variable>,
    /// The block that it is in, with any subscripts.
    pub block: Option<Arc<str>>,
    /// The vector, matrix or handle that it is a part of, as in `lights[1].color`.
    pub name: Arc<str>,
    /// The type of that.
    pub ty: Type,
    /// Which scalar of that it is, by columns.
    pub part: u8,
    /// How its bits are read.
    pub scalar: Scalar,
    /// What it names, if it is a handle.
    pub handle: Option<Handle>,
    /// Its explicit address.
    pub number: Option<Number>,
    /// It is in a block whose offsets the source fixes.
    pub has_fixed_layout: bool,
    /// The bytes into its block or variable.
    pub offset: u32,
    /// Its buffer's slot and its byte there, unless the shader never uses it.
    pub place: Option<(u32, u32)>,
}

impl Port {
    /// Its vector's name, with the block's if the member has none of its own.
    pub fn vector_name(&self) -> String {
        match &self.block {
            Some(block) if self.name.is_empty() || self.name.starts_with(['[', '.']) => {
                format!(
                    "{block}@{}",
                    self.offset - u32::from(self.part) * u32::from(self.scalar.bits / 8)
                )
            }
            _ => self.name.to_string(),
        }
    }

    /// Its full name, as in `lights[1].color.x`.
    pub fn scalar_name(&self) -> String {
        let (name, letter) = (self.vector_name(), |index: u8| {
            ['x', 'y', 'z', 'w'][usize::from(index)]
        });
        match self.ty {
            Type::Vector(_, 2..) => format!("{name}.{}", letter(self.part)),
            Type::Matrix(matrix) => {
                format!(
                    "{name}[{}].{}",
                    self.part / matrix.rows,
                    letter(self.part % matrix.rows)
                )
            }
            _ => name,
        }
    }
}

/// All ports of a shader.
#[derive(Clone, Debug, Default)]
pub struct Ports {
    pub all: Vec<Port>,
    /// The bytes of each buffer, and with slot 0 those of the inputs and outputs.
    pub sizes: BTreeMap<(Class, u32), u32>,
    /// Some array is unsized or was cut short, so the ports are not all that the shader can read.
    pub is_open_ended: bool,
}

/// Walks through one variable.
struct Walk<'a> {
    ports: &'a mut Ports,
    shader: &'a Shader,
    variable: Variable,
    data: &'a VariableData,
    class: Class,
    /// The vectors, or for a plain uniform the vectors and matrices, that have gone by.
    locations: u32,
    /// The elements of an unsized array.
    unsized_length: u32,
}

/// A part of a variable.
#[derive(Clone)]
struct Part {
    place: Place,
    block: Option<Arc<str>>,
    name: String,
    /// Which block of an array it is in.
    element: u32,
    offset: u32,
}

fn image_format(data: &VariableData, kind: TextureKind) -> Format {
    let declared = data.qualifiers.format.as_ref().and_then(|format| {
        let name = format.to_string();
        let mut named = Format::NAMED.iter();
        named.find(|(known, _)| known.eq_ignore_ascii_case(&name))
    });
    declared.map_or(super::texels::widest_format(kind), |&(_, format)| format)
}

impl Walk<'_> {
    fn is_block(&self) -> bool {
        matches!(self.data.mode, Mode::UniformBlock | Mode::StorageBlock)
    }

    fn visit(&mut self, part: Part) {
        let is_outside_block = self.is_block() && part.block.is_none();
        match &part.place.ty {
            _ if self.ports.all.len() >= MAX_PORTS => self.ports.is_open_ended = true,
            Type::Struct(members) => {
                for (index, field) in (0..).zip(&members.fields) {
                    let mut inner = part.clone();
                    inner.offset = inner.offset.saturating_add(inner.place.enter_field(index));
                    if is_outside_block {
                        inner.block = Some(std::mem::take(&mut inner.name).into());
                    } else {
                        inner.name.push('.');
                    }
                    inner.name += &field.name;
                    recurse(|| self.visit(inner));
                }
            }
            Type::Array(array) => {
                let most = MAX_UNSIZED_SCALARS / array.element.scalar_count().max(1);
                let length = (array.length).unwrap_or(self.unsized_length.min(most).max(1));
                self.ports.is_open_ended |= array.length.is_none();
                for index in (0..length).take(MAX_PORTS) {
                    let mut inner = part.clone();
                    let step = inner.place.enter_element();
                    inner.element =
                        (inner.element).saturating_add(index.saturating_mul(step.slot_stride));
                    inner.offset = inner
                        .offset
                        .saturating_add(index.saturating_mul(step.stride));
                    inner.name += &format!("[{index}]");
                    self.reserve(&inner, step.stride);
                    recurse(|| self.visit(inner));
                }
            }
            _ => self.add_leaf(&part),
        }
    }

    fn place(&self, part: &Part, offset: u32) -> Option<(u32, u32)> {
        let placement = self.data.qualifiers.placement?;
        let slot = placement.slot.saturating_add(part.element);
        Some((slot, placement.offset.saturating_add(offset)))
    }

    fn reserve(&mut self, part: &Part, bytes: u32) {
        if let Some((slot, offset)) = self.place(part, part.offset) {
            self.ports
                .reserve(self.class, slot, offset.saturating_add(bytes));
        }
    }

    fn number(&self, part: &Part, offset: u32, index: u8, words: u32) -> Option<Number> {
        let qualifiers = &self.data.qualifiers;
        // Vulkan counts bindings in each descriptor set.
        let set = u64::from(qualifiers.set.unwrap_or(0)) << 32;
        let binding =
            |element: u32| Some(set + u64::from(qualifiers.binding?) + u64::from(element));
        let location = qualifiers
            .location
            .map(|first| first.saturating_add(self.locations));
        match (&part.place.ty, self.data.mode) {
            _ if self.is_block() => Some(Number::Member(binding(part.element)?, offset)),
            (Type::Sampler(_) | Type::Texture(_), _) => {
                binding(self.locations).map(Number::Sampler)
            }
            (Type::Image(_), _) => binding(self.locations).map(Number::Image),
            (_, Mode::Uniform) => Some(Number::Location(location?, index.into())),
            _ => {
                let word = qualifiers.component.unwrap_or(0) + words;
                let blend = 4 * qualifiers.index.unwrap_or(0);
                Some(Number::Location(location? + word / 4, word % 4 + blend))
            }
        }
    }

    fn add_leaf(&mut self, part: &Part) {
        let ty = &part.place.ty;
        let mut column = part.place.clone();
        let (columns, stride) = match ty {
            Type::Matrix(matrix) => (matrix.columns, column.enter_element().stride),
            _ => (1, 0),
        };
        let Some((scalar, rows)) = column.ty.as_vector() else {
            return;
        };
        let (name, words) = (Arc::<str>::from(&*part.name), scalar.packed_size() / 4);
        let has_fixed_layout = self.is_block()
            && !matches!(
                self.data.qualifiers.packing,
                Some(Packing::Shared | Packing::Packed)
            );
        for index in 0..columns * rows {
            let (across, down) = (u32::from(index / rows), u32::from(index % rows));
            let offset =
                (part.offset).saturating_add(across * stride + down * column.component_stride());
            let mut port = Port {
                class: self.class,
                variable: Some(self.variable),
                block: part.block.clone(),
                name: name.clone(),
                ty: ty.clone(),
                part: index,
                scalar,
                handle: None,
                number: self.number(part, offset, index, down * words),
                has_fixed_layout,
                offset,
                place: self.place(part, offset),
            };
            port.handle = self.handle(&port);
            self.ports.add(port);
            if down + 1 == u32::from(rows)
                && (self.data.mode != Mode::Uniform || index + 1 == columns * rows)
            {
                self.locations += match self.data.mode {
                    Mode::Uniform => 1,
                    _ => (u32::from(rows) * words).div_ceil(4),
                };
            }
        }
    }

    /// What a port names. An atomic counter adds a port for the word that it counts in.
    fn handle(&mut self, port: &Port) -> Option<Handle> {
        let qualifiers = &self.data.qualifiers;
        match port.ty {
            Type::Sampler(kind) | Type::Texture(kind) => Some(Handle::Sampler(kind)),
            // It is added to a texture's handle, so each texture keeps the sampler of its trial.
            Type::SamplerState { .. } => Some(Handle::Fixed(0)),
            Type::AccelerationStructure => Some(Handle::Fixed(EMPTY_SCENE_SLOT)),
            Type::Image(kind) => Some(Handle::Image(kind, image_format(self.data, kind))),
            Type::AtomicCounter => {
                let binding = qualifiers.binding.unwrap_or(0);
                let slot = FIRST_COUNTER_SLOT + binding % 16;
                let offset = qualifiers.offset.unwrap_or(0) + 4 * self.locations;
                self.ports.add(Port {
                    class: Class::Storage,
                    number: Some(Number::Counter(binding, offset)),
                    offset,
                    place: port.place.map(|_| (slot, offset)),
                    ..port.clone()
                });
                Some(Handle::Fixed(slot << 24 | offset))
            }
            _ => None,
        }
    }
}

/// Whether some use reads a value as an integer.
fn is_read_as_integer(function: &Function, value: Value) -> bool {
    function
        .inst_uses(value)
        .any(|(user, _)| match function[user].op {
            Op::Alu(op) => {
                !op.is_float() && op.sizing_operand() == 0 && op != nir_core::AluOp::Mov
                    || matches!(op, nir_core::AluOp::I2F | nir_core::AluOp::U2F)
            }
            _ => false,
        })
}

impl Ports {
    pub fn of(shader: &Shader) -> Self {
        let mut ports = Self::default();
        let lanes: u32 = shader
            .info
            .workgroup_size
            .map_or(1, |size| size.iter().product());
        for (variable, data) in &shader.variables {
            let class = match data.mode {
                Mode::Input => Class::Input,
                Mode::Output => Class::Output,
                Mode::Uniform | Mode::UniformBlock => Class::Uniform,
                Mode::StorageBlock => Class::Storage,
                _ => continue,
            };
            let mut walk = Walk {
                ports: &mut ports,
                shader,
                variable,
                data,
                class,
                locations: 0,
                unsized_length: 4 * lanes.max(32) + 2,
            };
            walk.visit(Part {
                place: Place::of(data),
                block: None,
                name: walk.name(),
                element: 0,
                offset: 0,
            });
        }
        ports.add_undeclared(shader);
        ports
    }

    fn reserve(&mut self, class: Class, slot: u32, end: u32) {
        let size = self.sizes.entry((class, slot)).or_default();
        *size = end.max(*size);
    }

    fn add(&mut self, port: Port) {
        if let Some((slot, offset)) = port.place {
            let bytes = u32::from(port.scalar.bits / 8).max(4);
            self.reserve(port.class, slot, offset.saturating_add(bytes));
        }
        self.all.push(port);
    }

    /// Lowered IR may name words that no variable declares.
    fn add_undeclared(&mut self, shader: &Shader) {
        let place = |port: &Port| Some((port.class, port.place?));
        let mut known: hashbrown::HashSet<_> = self.all.iter().filter_map(place).collect();
        let declared = self.sizes.clone();
        for function in shader.functions().values() {
            for inst in function.all_insts() {
                let Op::Intrinsic(intrinsic) = function[inst].op else {
                    continue;
                };
                let constant = |index| function.splat_constant(function.argument(inst, index));
                let last = || function.argument(inst, intrinsic.operand_count() - 1);
                let (class, slot, offset, value) = match intrinsic {
                    Intrinsic::LoadInput(word) => {
                        (Class::Input, Some(0), Some(4 * u64::from(word)), inst)
                    }
                    Intrinsic::StoreOutput(word) => {
                        (Class::Output, Some(0), Some(4 * u64::from(word)), last())
                    }
                    Intrinsic::Load {
                        space: Space::Uniform,
                        ..
                    } => (Class::Uniform, constant(0), constant(1), inst),
                    Intrinsic::Load {
                        space: Space::Storage,
                        ..
                    }
                    | Intrinsic::Atomic(Space::Storage, _) => {
                        (Class::Storage, constant(0), constant(1), inst)
                    }
                    Intrinsic::Store(Space::Storage) => {
                        (Class::Storage, constant(0), constant(1), last())
                    }
                    _ => continue,
                };
                let Some(slot) = slot.filter(|&slot| slot < 64).map(|slot| slot as u32) else {
                    continue;
                };
                let is_buffer = matches!(class, Class::Uniform | Class::Storage);
                if is_buffer && declared.contains_key(&(class, slot)) {
                    continue;
                }
                self.is_open_ended |= offset.is_none();
                let offsets = offset.map_or(0..256, |offset| {
                    offset.min(1 << 18)..offset.min(1 << 18) + 1
                });
                let bits = function[value].shape.bits;
                let is_integer = bits < 16 || is_read_as_integer(function, value);
                let base = if is_integer { Base::Int } else { Base::Float };
                for offset in offsets.step_by(4).map(|offset| offset as u32) {
                    if known.insert((class, (slot, offset))) {
                        self.add(undeclared(class, (slot, offset), Scalar { base, bits }));
                    }
                }
            }
        }
    }
}

fn undeclared(class: Class, (slot, offset): (u32, u32), scalar: Scalar) -> Port {
    let name = match class {
        Class::Input => format!("input word {}", offset / 4),
        Class::Output => format!("output word {}", offset / 4),
        Class::Uniform => format!("byte {offset} of uniform slot {slot}"),
        Class::Storage => format!("byte {offset} of storage slot {slot}"),
    };
    Port {
        class,
        variable: None,
        block: None,
        name: name.into(),
        ty: Type::Vector(scalar, 1),
        part: 0,
        scalar,
        handle: None,
        number: None,
        has_fixed_layout: false,
        offset,
        place: Some((slot, offset)),
    }
}

impl Walk<'_> {
    /// The name by which both languages know the variable.
    fn name(&self) -> String {
        let (name, qualifiers) = (self.data.name.as_str(), &self.data.qualifiers);
        let name = match name {
            "gl_VertexIndex" => "gl_VertexID",
            "gl_InstanceIndex" => "gl_InstanceID",
            _ if name.starts_with("gl_") => name.trim_end_matches("ARB").trim_end_matches("EXT"),
            _ => name,
        };
        match &qualifiers.member_of {
            _ if qualifiers.interpolants && self.shader.stage == Stage::Fragment => {
                format!("interpolants of {name}")
            }
            Some(member) if !name.starts_with("gl_") => format!("{}.{name}", member.block),
            _ => name.to_owned(),
        }
    }
}
