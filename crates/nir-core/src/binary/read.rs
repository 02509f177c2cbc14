//! Reading the binary form. No number in it is trusted.

use super::{BINARY_MAGIC, Declaration, Item, Module, Operand, PackedShape, VERSION};
use crate::limits::MAX_SOURCE_BYTES;
use crate::text::{MAX_DEPTH, parse_op, type_from_text};
use crate::{
    Block, Construct, Diagnostic, Editor, Freedoms, FunctionId, Inst, IntoSource, Mode, Op, Shader,
    Shape, Stage, Swizzled, Variable, VariableData,
};

/// What is wrong with the bytes.
type Read<T> = Result<T, &'static str>;

impl Shader {
    /// Reads the binary form. The result still has to be validated.
    pub fn from_binary(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let message = match bytes.strip_prefix(&BINARY_MAGIC) {
            _ if bytes.len() > MAX_SOURCE_BYTES => format!(
                "the binary IR is longer than the limit of {} MiB",
                MAX_SOURCE_BYTES >> 20
            ),
            Some([VERSION, rest @ ..]) => match read(rest) {
                Ok(shader) => return Ok(shader),
                Err(fault) => format!("the binary IR is damaged: {fault}"),
            },
            Some([version, ..]) => format!(
                "this is version {version} of the IR's binary form; the newest known is {VERSION}"
            ),
            _ => "this is not the IR's binary form".to_owned(),
        };
        Err(Diagnostic::error(message))
    }
}

fn read(bytes: &[u8]) -> Read<Shader> {
    let module: Module = match postcard::take_from_bytes(bytes) {
        Ok((module, [])) => module,
        Ok(_) => return Err("bytes follow its end"),
        Err(postcard::Error::DeserializeUnexpectedEnd) => return Err("it ends too early"),
        Err(_) => return Err("it cannot be decoded"),
    };
    let mut shader = Shader::new(Stage::from_name(&module.stage).ok_or("the stage is unknown")?);
    shader.info =
        serde_json::from_str(&module.info).map_err(|_| "the shader's facts are malformed")?;
    for declaration in module.variables {
        shader
            .variables
            .push(variable(declaration).ok_or("a declaration is malformed")?);
    }
    let ops: Vec<Op> = module
        .mnemonics
        .iter()
        .map(|name| parse_op(name))
        .collect::<Option<_>>()
        .ok_or("an operation is unknown")?;
    for (index, body) in module.functions.into_iter().enumerate() {
        let id = if index == 0 {
            Shader::ENTRY
        } else {
            shader.add_function("", Vec::new())
        };
        shader.functions[id].name = body.name;
        shader.functions[id].parameters = body
            .parameters
            .into_iter()
            .map(handle)
            .map(|number| number.map(Variable::from_u32))
            .collect::<Read<_>>()?;
        let editor = shader.edit(id);
        let blocks = vec![editor.entry_block()];
        Reader {
            editor,
            ops: &ops,
            insts: Vec::new(),
            blocks,
            open: Vec::new(),
            phis: Vec::new(),
        }
        .code(body.code)?;
    }
    Ok(shader)
}

/// The greatest number is no handle. The validator refuses the others that name nothing.
fn handle(number: u32) -> Read<u32> {
    if number < u32::MAX {
        Ok(number)
    } else {
        Err("a number is out of range")
    }
}

fn variable(declaration: Declaration) -> Option<VariableData> {
    Some(VariableData {
        name: declaration.name,
        mode: Mode::from_name(&declaration.mode)?,
        ty: type_from_text(declaration.ty)?,
        qualifiers: serde_json::from_str(&declaration.qualifiers).ok()?,
    })
}

fn unpack(packed: PackedShape) -> Read<Shape> {
    let shape = Shape::new(
        1u8.checked_shl(u32::from(packed / 8)).unwrap_or(0),
        packed % 8,
    );
    match packed {
        0 => Ok(Shape::NONE),
        _ if shape.is_valid() => Ok(shape),
        _ => Err("a shape is not valid"),
    }
}

struct Reader<'a> {
    editor: Editor<'a>,
    ops: &'a [Op],
    insts: Vec<Inst>,
    blocks: Vec<Block>,
    /// The constructs around the cursor, and whether each still lacks its `else`.
    open: Vec<(Construct, bool)>,
    phis: Vec<(Inst, Vec<(u32, u32)>)>,
}

impl Reader<'_> {
    fn code(mut self, code: Vec<Item>) -> Read<()> {
        code.into_iter().try_for_each(|item| self.item(item))?;
        if !self.open.is_empty() {
            return Err("a construct has no end");
        }
        for (phi, sources) in &self.phis {
            let resolve = |&(block, inst): &(u32, u32)| {
                Some((
                    *self.blocks.get(block as usize)?,
                    *self.insts.get(inst as usize)?,
                ))
            };
            let sources: Option<Vec<_>> = sources.iter().map(resolve).collect();
            self.editor
                .set_phi_sources(*phi, &sources.ok_or("a phi's source does not exist")?);
        }
        Ok(())
    }

    fn value(&self, distance: u32) -> Read<Inst> {
        let found = self
            .insts
            .len()
            .checked_sub(distance as usize)
            .and_then(|index| self.insts.get(index));
        found.copied().ok_or("an operand does not exist")
    }

    fn operands(&self, operands: Vec<Operand>) -> Read<Vec<Swizzled>> {
        let view = |(distance, digits): Operand| match digits.checked_ilog2() {
            None => Ok(self.value(distance)?.into_source(&self.editor)),
            Some(bits @ (2 | 4 | 6 | 8)) => {
                let components: Vec<u8> = (0..bits / 2)
                    .rev()
                    .map(|place| (digits >> (2 * place) & 3) as u8)
                    .collect();
                Ok(Swizzled::new(self.value(distance)?, &components))
            }
            Some(_) => Err("a swizzle is not valid"),
        };
        operands.into_iter().map(view).collect()
    }

    fn item(&mut self, item: Item) -> Read<()> {
        let none: &[Inst] = &[];
        let inst = match item {
            Item::Instruction(number, shape, operands) => {
                let op = *self
                    .ops
                    .get(number as usize)
                    .ok_or("an operation is not in the table")?;
                self.editor
                    .emit(op, &self.operands(operands)?, unpack(shape)?)
            }
            Item::Constant(shape, components) => match unpack(shape)? {
                shape if shape.is_valid() && usize::from(shape.components) == components.len() => {
                    self.editor.constant_bits(shape.bits, &components)
                }
                _ => return Err("a constant does not fit its shape"),
            },
            Item::Deref(variable) => self.editor.deref(Variable::from_u32(handle(variable)?)),
            Item::Call(callee, operands) => self.editor.emit(
                Op::Call(FunctionId::from_u32(handle(callee)?)),
                &self.operands(operands)?,
                Shape::NONE,
            ),
            Item::Phi(shape, sources) => {
                let phi = self.editor.emit(Op::Phi, none, unpack(shape)?);
                self.phis.push((phi, sources));
                phi
            }
            other => return self.between_instructions(other),
        };
        self.insts.push(inst);
        Ok(())
    }

    fn between_instructions(&mut self, item: Item) -> Read<()> {
        let position = &mut self.editor.position;
        match item {
            Item::Position(change, column) => {
                let line = i64::from(position.line)
                    .checked_add(change)
                    .and_then(|line| line.try_into().ok());
                (position.line, position.column) = (line.ok_or("a line is out of range")?, column);
            }
            Item::File(file) => position.file = file,
            Item::Freedoms(bits) => {
                self.editor.freedoms = Freedoms::from_bits(bits).ok_or("a freedom is unknown")?
            }
            _ => {
                self.enter_block(item)?;
                self.blocks.push(self.editor.current_block());
            }
        }
        Ok(())
    }

    fn enter_block(&mut self, item: Item) -> Read<()> {
        match (item, self.open.last().copied()) {
            _ if self.open.len() > MAX_DEPTH => return Err("the code nests deeper than the limit"),
            (Item::If(distance), _) => self
                .open
                .push((self.editor.begin_if(self.value(distance)?), true)),
            (Item::Loop, _) => self.open.push((self.editor.begin_loop(), false)),
            (Item::Else, Some((construct, true))) => {
                self.editor.begin_else(construct);
                self.open.pop();
                self.open.push((construct, false));
            }
            (Item::End, Some((construct, false))) => {
                self.editor.end(construct);
                self.open.pop();
            }
            _ => return Err("the constructs do not nest"),
        }
        Ok(())
    }
}
