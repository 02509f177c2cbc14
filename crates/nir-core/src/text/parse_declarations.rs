//! Reading a shader's header, variables, types and function heads.

use hashbrown::HashMap;

use super::VERSION;
use super::mnemonic::parse_texture_kind;
use super::parse_code::{Call, parse_body};
use super::scanner::{Parsed, Scanner};
use crate::limits::{MAX_NESTING, MAX_SOURCE_BYTES, recurse};
use crate::{
    Base, Diagnostic, Field, MatrixType, Mode, Op, Scalar, Shader, Shape, Source, Stage, Type,
    Variable, VariableData,
};

/// What each `@name#n` stands for.
pub(super) type Symbols<T> = HashMap<(String, u32), T>;

impl Shader {
    /// Reads the text form. The result still has to be validated.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let _mode = crate::FloatMode::standard();
        let scanner = &mut Scanner::new(source);
        if source.text.len() > MAX_SOURCE_BYTES {
            return scanner.error_at(
                0,
                format!(
                    "the text is longer than the limit of {} MiB",
                    MAX_SOURCE_BYTES >> 20
                ),
            );
        }
        let mut shader = parse_header(scanner)?;
        let mut variables = Symbols::new();
        while scanner.peek_word() != "function" {
            let mode = scanner.word("a variable's mode or `function`", Mode::from_name)?;
            let name = declare(scanner, &mut variables, shader.variables.next_key())?;
            scanner.expect(':')?;
            shader.variables.push(VariableData {
                name,
                mode,
                ty: parse_type(scanner, 0)?,
                qualifiers: scanner.facts()?,
            });
        }

        let (mut functions, mut calls) = (Symbols::new(), Vec::new());
        while !scanner.at_end() {
            scanner.word("`function`", |word| (word == "function").then_some(()))?;
            let id = if functions.is_empty() {
                Self::ENTRY
            } else {
                shader.add_function("", Vec::new())
            };
            shader.functions[id].name = declare(scanner, &mut functions, id)?;
            shader.functions[id].parameters =
                scanner.parenthesized(|scanner| parse_variable(scanner, &variables))?;
            let found = parse_body(scanner, &mut shader.edit(id), &variables)?;
            calls.extend(found.into_iter().map(|call| (id, call)));
        }
        for (
            caller,
            Call {
                inst,
                callee,
                offset,
            },
        ) in calls
        {
            let Some(&callee) = functions.get(&callee) else {
                return scanner.error_at(offset, "there is no such function");
            };
            shader.functions[caller].insts[inst].op = Op::Call(callee);
        }
        Ok(shader)
    }
}

fn parse_header(scanner: &mut Scanner) -> Parsed<Shader> {
    scanner.word("`nir`, a version and a stage", |word| {
        (word == "nir").then_some(())
    })?;
    let offset = scanner.offset();
    let version: u32 = scanner.number()?;
    if version != VERSION {
        return scanner.error_at(
            offset,
            format!(
                "this is version {version} of the IR's text form; the newest known is {VERSION}"
            ),
        );
    }
    let mut shader =
        Shader::new(scanner.word("a stage, such as `vertex` or `fragment`", Stage::from_name)?);
    shader.info = scanner.facts()?;
    Ok(shader)
}

fn declare<T>(scanner: &mut Scanner, symbols: &mut Symbols<T>, meaning: T) -> Parsed<String> {
    let offset = scanner.offset();
    let symbol = scanner.symbol()?;
    let name = symbol.0.clone();
    match symbols.insert(symbol, meaning) {
        Some(_) => scanner.error_at(offset, format!("`@{name}` is declared twice")),
        None => Ok(name),
    }
}

pub(super) fn parse_variable(
    scanner: &mut Scanner,
    variables: &Symbols<Variable>,
) -> Parsed<Variable> {
    let offset = scanner.offset();
    variables.get(&scanner.symbol()?).map_or_else(
        || scanner.error_at(offset, "there is no such variable"),
        |&found| Ok(found),
    )
}

/// `32` or `32x4`.
pub(super) fn read_shape(word: &str) -> Option<Shape> {
    let (bits, components) = word.split_once('x').unwrap_or((word, "1"));
    Some(Shape::new(bits.parse().ok()?, components.parse().ok()?)).filter(|shape| shape.is_valid())
}

/// `f32` or `f32x4`.
fn read_vector(word: &str) -> Option<(Scalar, u8)> {
    let (base, shape) = word.split_at_checked(1)?;
    let (base, shape) = (Base::from_name(base)?, read_shape(shape)?);
    let fits = (base == Base::Bool) == (shape.bits == 1) && (base, shape.bits) != (Base::Float, 8);
    fits.then_some((
        Scalar {
            base,
            bits: shape.bits,
        },
        shape.components,
    ))
}

fn parse_stride(scanner: &mut Scanner) -> Parsed<Option<u32>> {
    scanner
        .take_keyword("stride")
        .then(|| scanner.number())
        .transpose()
}

/// Reads a text that is one type and nothing else.
pub(crate) fn type_from_text(text: String) -> Option<Type> {
    let source = Source::new("", text);
    let scanner = &mut Scanner::new(&source);
    parse_type(scanner, 0).ok().filter(|_| scanner.at_end())
}

fn parse_type(scanner: &mut Scanner, depth: usize) -> Parsed<Type> {
    if depth > MAX_NESTING {
        return scanner.error_at(
            scanner.offset(),
            format!("types nest deeper than the limit of {MAX_NESTING}"),
        );
    }
    let inner = |scanner: &mut Scanner| recurse(|| parse_type(scanner, depth + 1));
    if scanner.take('[') {
        let element = inner(scanner)?;
        scanner.expect(';')?;
        let length = if scanner.take('?') {
            None
        } else {
            Some(scanner.word("a length of 1 or more", |word| {
                word.parse().ok().filter(|&n| n > 0)
            })?)
        };
        let stride = parse_stride(scanner)?;
        scanner.expect(']')?;
        Ok(Type::array(element, length, stride))
    } else if scanner.take_keyword("matrix") {
        scanner.expect('[')?;
        let is_column = |&(scalar, rows): &(Scalar, u8)| scalar.base == Base::Float && rows > 1;
        let (scalar, rows) = scanner.word("a vector of floats", |word| {
            read_vector(word).filter(is_column)
        })?;
        scanner.expect(';')?;
        let columns = scanner.word("2, 3 or 4", |word| {
            word.parse().ok().filter(|count| matches!(count, 2..=4))
        })?;
        let matrix = MatrixType {
            scalar,
            columns,
            rows,
            stride: parse_stride(scanner)?,
            row_major: scanner.take_keyword("row_major"),
        };
        scanner.expect(']')?;
        Ok(Type::Matrix(matrix))
    } else if scanner.take_keyword("struct") {
        let name = scanner.name()?;
        let fields = scanner.parenthesized(|scanner| {
            let name = scanner.name()?;
            scanner.expect(':')?;
            Ok(Field {
                name,
                ty: inner(scanner)?,
                qualifiers: scanner.facts()?,
            })
        })?;
        Ok(Type::structure(name, fields))
    } else {
        scanner.word("a type", |word| {
            match *word.split('.').collect::<Vec<_>>() {
                ["atomic_counter"] => Some(Type::AtomicCounter),
                ["acceleration_structure"] => Some(Type::AccelerationStructure),
                ["ray_query"] => Some(Type::RayQuery),
                ["sampler_state"] => Some(Type::SamplerState { shadow: false }),
                ["sampler_state", "shadow"] => Some(Type::SamplerState { shadow: true }),
                ["texture", ref kind @ ..] => parse_texture_kind(kind).map(Type::Texture),
                ["sampler", ref kind @ ..] => parse_texture_kind(kind).map(Type::Sampler),
                ["image", ref kind @ ..] => parse_texture_kind(kind).map(Type::Image),
                _ => read_vector(word).map(|(scalar, count)| Type::Vector(scalar, count)),
            }
        })
    }
}
