//! Writing the binary form.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use super::{BINARY_MAGIC, Body, Declaration, Item, Module, PackedShape, VERSION};
use crate::{Block, Freedoms, Function, Inst, Op, Position, Region, Shader, Shape};

fn json(facts: &impl serde::Serialize) -> String {
    serde_json::to_string(facts).expect("facts are plain data")
}

fn pack(shape: Shape) -> PackedShape {
    8 * shape.bits.checked_ilog2().unwrap_or(0) as u8 + shape.components
}

impl Shader {
    /// The binary form of a valid shader, which [`Shader::from_binary`] reads.
    pub fn to_binary(&self) -> Vec<u8> {
        let mut mnemonics = Mnemonics::default();
        let body = |function: &Function| Body {
            name: function.name.clone(),
            parameters: function
                .parameters
                .iter()
                .map(|variable| variable.as_u32())
                .collect(),
            code: Writer::new(function, &mut mnemonics).finish(),
        };
        let functions = self.functions().values().map(body).collect();
        let variables = self.variables.values().map(|data| Declaration {
            name: data.name.clone(),
            mode: data.mode.to_string(),
            ty: data.ty.to_string(),
            qualifiers: json(&data.qualifiers),
        });
        let module = Module {
            stage: self.stage.to_string(),
            info: json(&self.info),
            variables: variables.collect(),
            mnemonics: mnemonics.names,
            functions,
        };
        let header = [&BINARY_MAGIC[..], &[VERSION]].concat();
        postcard::to_extend(&module, header).expect("a module is plain data")
    }
}

#[derive(Default)]
struct Mnemonics {
    names: Vec<String>,
    numbers: HashMap<Op, u32>,
}

struct Writer<'a> {
    function: &'a Function,
    mnemonics: &'a mut Mnemonics,
    numbers: SecondaryMap<Inst, u32>,
    code: Vec<Item>,
    position: Position,
    freedoms: Freedoms,
    count: u32,
}

impl<'a> Writer<'a> {
    fn new(function: &'a Function, mnemonics: &'a mut Mnemonics) -> Self {
        let mut numbers = SecondaryMap::new();
        (0..)
            .zip(function.all_insts())
            .for_each(|(number, inst)| numbers[inst] = number);
        Self {
            function,
            mnemonics,
            numbers,
            code: Vec::new(),
            position: Position::default(),
            freedoms: Freedoms::all(),
            count: 0,
        }
    }

    fn finish(mut self) -> Vec<Item> {
        let function = self.function;
        for block in function.blocks() {
            function.insts(block).for_each(|inst| self.inst(inst));
            self.leave(block);
        }
        self.code
    }

    fn leave(&mut self, block: Block) {
        let item = match (
            self.function.construct_after(block),
            self.function.region_of(block),
        ) {
            (Some(construct), _) => {
                self.move_to(self.function[construct].position);
                self.function
                    .condition(construct)
                    .map_or(Item::Loop, |value| {
                        Item::If(self.count - self.numbers[value])
                    })
            }
            (None, Some(Region::Then(_))) => Item::Else,
            (None, Some(Region::Else(_) | Region::Loop(_))) => Item::End,
            (None, _) => return,
        };
        self.code.push(item);
    }

    fn move_to(&mut self, position: Position) {
        let old = std::mem::replace(&mut self.position, position);
        if old.file != position.file {
            self.code.push(Item::File(position.file));
        }
        if (old.line, old.column) != (position.line, position.column) {
            self.code.push(Item::Position(
                i64::from(position.line) - i64::from(old.line),
                position.column,
            ));
        }
    }

    fn inst(&mut self, inst: Inst) {
        let (function, data) = (self.function, &self.function[inst]);
        self.move_to(data.position);
        if matches!(data.op, Op::Alu(op) if op.is_float())
            && std::mem::replace(&mut self.freedoms, data.freedoms) != data.freedoms
        {
            self.code.push(Item::Freedoms(data.freedoms.bits()));
        }
        let operands = function.operands(inst).map(|operand| {
            let source = function.source(operand);
            let digits = source
                .components()
                .iter()
                .fold(1, |digits, &component| 4 * digits + u16::from(component));
            (
                self.count - self.numbers[source.value],
                if source.is_whole(function) { 0 } else { digits },
            )
        });
        let shape = pack(data.shape);
        let item = match data.op {
            Op::Const(_) => {
                Item::Constant(shape, function.constant(inst).unwrap_or_default().to_vec())
            }
            Op::DerefVariable(variable) => Item::Deref(variable.as_u32()),
            Op::Call(callee) => Item::Call(callee.as_u32(), operands.collect()),
            Op::Phi => Item::Phi(
                shape,
                function
                    .phi_sources(inst)
                    .map(|(block, value)| (function.graph().number(block), self.numbers[value]))
                    .collect(),
            ),
            op => {
                let Mnemonics { names, numbers } = self.mnemonics;
                let number = numbers.entry(op).or_insert_with(|| {
                    names.push(op.to_string());
                    names.len() as u32 - 1
                });
                Item::Instruction(*number, shape, operands.collect())
            }
        };
        self.code.push(item);
        self.count += 1;
    }
}
