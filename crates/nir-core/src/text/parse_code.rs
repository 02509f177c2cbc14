//! Reading a function's body.

use hashbrown::HashMap;

use super::mnemonic::{parse_components, parse_op};
use super::parse_declarations::{Symbols, parse_variable, read_shape};
use super::scanner::{Parsed, Scanner};
use crate::limits::{MAX_NESTING, recurse};
use crate::{
    Block, Editor, Freedoms, Inst, IntoSource, Op, Position, Shader, Shape, Swizzled, Value,
    Variable, float,
};

/// Lowering a source's loops, switches, returns and calls can nest its code deeper than it was written.
pub(crate) const MAX_DEPTH: usize = 16 * MAX_NESTING;

/// A call whose callee may be declared later.
pub(super) struct Call {
    pub inst: Inst,
    pub callee: (String, u32),
    pub offset: usize,
}

/// A phi's source, whose label and value may be defined later.
struct PhiSource<'a> {
    offset: usize,
    label: &'a str,
    value: &'a str,
}

struct Parser<'a, 'p, 'e> {
    scanner: &'p mut Scanner<'a>,
    editor: &'p mut Editor<'e>,
    variables: &'p Symbols<Variable>,
    values: HashMap<&'a str, Value>,
    labels: HashMap<&'a str, Block>,
    phis: Vec<(Inst, Vec<PhiSource<'a>>)>,
    calls: Vec<Call>,
}

pub(super) fn parse_body(
    scanner: &mut Scanner,
    editor: &mut Editor,
    variables: &Symbols<Variable>,
) -> Parsed<Vec<Call>> {
    let mut parser = Parser {
        scanner,
        editor,
        variables,
        values: HashMap::new(),
        labels: HashMap::new(),
        phis: Vec::new(),
        calls: Vec::new(),
    };
    parser.region(0)?;
    for (phi, sources) in &parser.phis {
        let resolve = |source: &PhiSource| match (
            parser.labels.get(source.label),
            parser.values.get(source.value),
        ) {
            (Some(&block), Some(&value)) => Ok((block, value)),
            (None, _) => parser.scanner.error_at(
                source.offset,
                format!("no block has the label `{}`", source.label),
            ),
            (_, None) => parser
                .scanner
                .error_at(source.offset, format!("`%{}` is not defined", source.value)),
        };
        let sources = sources.iter().map(resolve).collect::<Parsed<Vec<_>>>()?;
        parser.editor.set_phi_sources(*phi, &sources);
    }
    Ok(parser.calls)
}

impl<'a> Parser<'a, '_, '_> {
    fn region(&mut self, depth: usize) -> Parsed<()> {
        if depth > MAX_DEPTH {
            return self.scanner.error_at(
                self.scanner.offset(),
                format!("the code nests deeper than the limit of {MAX_DEPTH}"),
            );
        }
        self.scanner.expect('{')?;
        while !self.scanner.take('}') {
            match self.scanner.peek_word() {
                "if" | "loop" => recurse(|| self.construct(depth))?,
                word if !word.is_empty() && self.is_definition(false) => self.label()?,
                _ => self.inst()?,
            }
        }
        Ok(())
    }

    /// Whether `name:` comes next, or `%name:` if `of_value`.
    fn is_definition(&self, of_value: bool) -> bool {
        let mut ahead = self.scanner.clone();
        ahead.take('%') == of_value
            && !ahead.peek_word().is_empty()
            && ahead.word("", Some).is_ok()
            && ahead.sees(':')
    }

    fn label(&mut self) -> Parsed<()> {
        let offset = self.scanner.offset();
        let label = self.scanner.word("a label", Some)?;
        if self
            .labels
            .insert(label, self.editor.current_block())
            .is_some()
        {
            return self
                .scanner
                .error_at(offset, format!("the label `{label}` is used twice"));
        }
        self.scanner.expect(':')
    }

    fn construct(&mut self, depth: usize) -> Parsed<()> {
        let is_if = self.scanner.word("", Some)? == "if";
        let condition = is_if.then(|| self.operand(false)).transpose()?;
        self.editor.position = self.position()?;
        let construct = match condition {
            Some(condition) => self.editor.begin_if(condition),
            None => self.editor.begin_loop(),
        };
        self.region(depth + 1)?;
        if is_if && self.scanner.take_keyword("else") {
            self.editor.begin_else(construct);
            self.region(depth + 1)?;
        }
        self.editor.end(construct);
        Ok(())
    }

    fn inst(&mut self) -> Parsed<()> {
        let start = self.scanner.offset();
        let (name, shape) = if self.scanner.take('%') {
            let name = self.scanner.word("a value's name", |word| {
                Some(word).filter(|word| !word.contains('.'))
            })?;
            self.scanner.expect(':')?;
            let shape = self
                .scanner
                .word("a shape, such as `32` or `16x4`", read_shape)?;
            self.scanner.expect('=')?;
            (Some(name), shape)
        } else {
            (None, Shape::NONE)
        };
        let inst = self.operation(shape)?;
        let freedoms = self.freedoms()?;
        self.editor.restrict(inst, freedoms);
        let position = self.position()?;
        self.editor.set_position(inst, position);
        match name {
            Some(name) if self.values.insert(name, inst).is_some() => self
                .scanner
                .error_at(start, format!("`%{name}` is defined twice")),
            _ => Ok(()),
        }
    }

    fn operation(&mut self, shape: Shape) -> Parsed<Inst> {
        let offset = self.scanner.offset();
        let none: &[Value] = &[];
        if self.scanner.take_keyword("const") {
            let components = self.scanner.list(|scanner| {
                scanner.word("a constant of this size", |word| {
                    read_constant(word, shape.bits)
                })
            })?;
            if components.len() != usize::from(shape.components) {
                return self.scanner.error_at(
                    offset,
                    format!("{} components do not make a {shape}", components.len()),
                );
            }
            Ok(self.editor.constant_bits(shape.bits, &components))
        } else if self.scanner.take_keyword("deref") {
            let variable = parse_variable(self.scanner, self.variables)?;
            Ok(self.editor.emit(Op::DerefVariable(variable), none, shape))
        } else if self.scanner.take_keyword("phi") {
            let mut ahead = self.scanner.clone();
            let has_sources = self.is_definition(false)
                && ahead.word("", Some).is_ok()
                && ahead.take(':')
                && !self.defines_at(ahead);
            let sources = if has_sources {
                self.scanner.list(phi_source)?
            } else {
                Vec::new()
            };
            let phi = self.editor.emit(Op::Phi, none, shape);
            self.phis.push((phi, sources));
            Ok(phi)
        } else if self.scanner.take_keyword("call") {
            let callee = self.scanner.symbol()?;
            let operands = if self.scanner.take(',') {
                self.operands(false)?
            } else {
                Vec::new()
            };
            let inst = self.editor.emit(Op::Call(Shader::ENTRY), &operands, shape);
            self.calls.push(Call {
                inst,
                callee,
                offset,
            });
            Ok(inst)
        } else {
            let op = self.scanner.word("an operation", parse_op)?;
            let has_operands = self.scanner.sees('%') && !self.is_definition(true);
            let operands = if has_operands {
                self.operands(op.takes_swizzles())?
            } else {
                Vec::new()
            };
            Ok(self.editor.emit(op, &operands, shape))
        }
    }

    /// Whether anything but a use of a value comes next at `ahead`.
    fn defines_at(&self, mut ahead: Scanner) -> bool {
        !ahead.take('%') || (ahead.word("", Some).is_ok() && ahead.sees(':'))
    }

    fn operands(&mut self, may_swizzle: bool) -> Parsed<Vec<Swizzled>> {
        let mut operands = vec![self.operand(may_swizzle)?];
        while self.scanner.take(',') {
            operands.push(self.operand(may_swizzle)?);
        }
        Ok(operands)
    }

    fn operand(&mut self, may_swizzle: bool) -> Parsed<Swizzled> {
        let offset = self.scanner.offset();
        self.scanner.expect('%')?;
        let word = self.scanner.word("a value's name", Some)?;
        let (name, letters) = word
            .split_once('.')
            .map_or((word, None), |(name, letters)| (name, Some(letters)));
        let Some(&value) = self.values.get(name) else {
            return self
                .scanner
                .error_at(offset, format!("`%{name}` is not defined before this use"));
        };
        match letters.map(parse_components) {
            None => Ok(value.into_source(self.editor)),
            Some(Some(components)) if may_swizzle => Ok(Swizzled::new(value, &components)),
            Some(Some(_)) => self.scanner.error_at(
                offset,
                "only the operands of arithmetic and `vec` have swizzles",
            ),
            Some(None) => self.scanner.error_at(
                offset,
                "a swizzle is one to four of the letters x, y, z and w",
            ),
        }
    }

    fn freedoms(&mut self) -> Parsed<Freedoms> {
        if self.scanner.take_keyword("exact") {
            Ok(Freedoms::empty())
        } else if self.scanner.take_keyword("allow") {
            let one = |scanner: &mut Scanner| {
                scanner.word("a float freedom", |word| {
                    Freedoms::from_name(&word.to_uppercase())
                })
            };
            Ok(self.scanner.parenthesized(one)?.into_iter().collect())
        } else {
            Ok(Freedoms::all())
        }
    }

    fn position(&mut self) -> Parsed<Position> {
        if !self.scanner.take_keyword("at") {
            return Ok(Position::default());
        }
        let line = self.scanner.number()?;
        self.scanner.expect(':')?;
        let column = self.scanner.number()?;
        let file = if self.scanner.take_keyword("in") {
            self.scanner.number()?
        } else {
            0
        };
        Ok(Position { file, line, column })
    }
}

fn phi_source<'a>(scanner: &mut Scanner<'a>) -> Parsed<PhiSource<'a>> {
    let offset = scanner.offset();
    let label = scanner.word("a label", Some)?;
    scanner.expect(':')?;
    scanner.expect('%')?;
    Ok(PhiSource {
        offset,
        label,
        value: scanner.word("a value's name", Some)?,
    })
}

/// A boolean, an integer in decimal or hexadecimal, or a float.
fn read_constant(word: &str, bits: u8) -> Option<u64> {
    let integer = word.strip_prefix("0x").map_or_else(
        || word.parse::<i128>(),
        |digits| i128::from_str_radix(digits, 16),
    );
    match (bits, integer) {
        (0, _) => None,
        (1, _) => word.parse::<bool>().ok().map(u64::from),
        (_, Ok(value)) => (-(1 << (bits - 1))..1 << bits)
            .contains(&value)
            .then_some(value as u64),
        (8, _) => None,
        (32, _) => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
        _ => word.parse().ok().map(|value| float::encode(value, bits)),
    }
}
