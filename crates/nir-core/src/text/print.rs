//! Printing. Values and blocks are numbered afresh, so the text does not depend on past edits.

use std::fmt;

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};

use super::{COMPONENTS, VERSION};
use crate::limits::recurse;
use crate::{
    Block, Construct, Freedoms, Function, FunctionId, Inst, Mode, Op, Position, Region, Shader,
    Use, Value, Variable, float,
};

/// What a line of a [`listing`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The head of a function.
    Function(FunctionId),
    /// An instruction.
    Inst(FunctionId, Inst),
    /// The head of an `if` or loop.
    Construct(FunctionId, Construct),
    /// A variable's declaration.
    Variable(Variable),
}

/// A line of the text form.
#[derive(Clone, Debug)]
pub struct Line {
    /// The text, indented.
    pub text: String,
    /// What it shows.
    pub subject: Option<Subject>,
}

/// A name, quoted unless it is a plain word.
pub(super) struct Name<'a>(pub &'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = !self.0.is_empty()
            && self
                .0
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_plain {
            f.write_str(self.0)
        } else {
            serde_json::Value::from(self.0).fmt(f)
        }
    }
}

/// The facts that are set, as a space and a JSON object; nothing if none is.
pub(super) fn facts(facts: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(facts).expect("facts are plain data");
    if json == "{}" {
        String::new()
    } else {
        format!(" {json}")
    }
}

/// `@name` for the first of each name, and `@name#1` and so on for the others.
fn unique_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashMap::<&str, u32>::new();
    let spell = |name| {
        let count = seen
            .entry(name)
            .and_modify(|count| *count += 1)
            .or_insert(0);
        if *count == 0 {
            format!("@{}", Name(name))
        } else {
            format!("@{}#{count}", Name(name))
        }
    };
    names.map(spell).collect()
}

/// The lines of a shader's text form. A variable that only code could give a meaning is left out
/// if no code names it.
pub fn listing(shader: &Shader, with_positions: bool) -> Vec<Line> {
    lines(shader, with_positions, Numbering::InOrder)
}

/// Where the numbers of values and labels come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Numbering {
    InOrder,
    ByHandle,
}

impl Shader {
    /// The text form without positions, in which each value keeps its number through all edits.
    /// Two versions of a shader then differ only in the lines that an edit has changed.
    pub fn to_stable_string(&self) -> String {
        let all = lines(self, false, Numbering::ByHandle).into_iter();
        all.map(|line| line.text + "\n").collect()
    }
}

fn lines(shader: &Shader, with_positions: bool, numbering: Numbering) -> Vec<Line> {
    let _mode = crate::FloatMode::standard();
    let mut named = HashSet::new();
    for function in shader.functions().values() {
        named.extend(function.parameters.iter().copied());
        named.extend(
            function
                .all_insts()
                .filter_map(|inst| match function[inst].op {
                    Op::DerefVariable(variable) => Some(variable),
                    _ => None,
                }),
        );
    }
    let is_internal = |mode| matches!(mode, Mode::Private | Mode::Parameter | Mode::Constant);
    let shown = || {
        shader
            .variables
            .iter()
            .filter(|(variable, data)| named.contains(variable) || !is_internal(data.mode))
    };
    let variable_names = unique_names(shown().map(|(_, data)| data.name.as_str()));
    let variable_names: HashMap<Variable, String> = shown()
        .map(|(variable, _)| variable)
        .zip(variable_names)
        .collect();
    let function_names = unique_names(
        shader
            .functions()
            .values()
            .map(|function| function.name.as_str()),
    );

    let header = format!("nir {VERSION} {}{}", shader.stage, facts(&shader.info));
    let mut lines = vec![Line {
        text: header,
        subject: None,
    }];
    lines.extend(shown().map(|(variable, data)| Line {
        text: format!(
            "{} {}: {}{}",
            data.mode,
            variable_names[&variable],
            data.ty,
            facts(&data.qualifiers)
        ),
        subject: Some(Subject::Variable(variable)),
    }));
    for (id, function) in shader.functions() {
        let mut printer = Printer {
            id,
            function,
            with_positions,
            variable_names: &variable_names,
            function_names: &function_names,
            value_numbers: SecondaryMap::new(),
            labels: SecondaryMap::new(),
            floats: read_as_floats(function),
            lines: &mut lines,
        };
        printer.function(numbering);
    }
    lines
}

/// `{}` prints all, and `{:#}` leaves out the source positions.
impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        listing(self, !f.alternate())
            .iter()
            .try_for_each(|line| writeln!(f, "{}", line.text))
    }
}

/// It does not follow use lists, as the validator prints functions whose lists are broken.
fn read_as_floats(function: &Function) -> HashSet<Value> {
    let mut floats = HashSet::new();
    for inst in function.all_insts() {
        if let Op::Alu(op) = function[inst].op {
            let operands = function.arguments(inst).zip(op.operands());
            floats.extend(
                operands
                    .filter(|(_, class)| class.is_float())
                    .map(|(value, _)| value),
            );
        }
    }
    floats
}

struct Printer<'a> {
    id: FunctionId,
    function: &'a Function,
    with_positions: bool,
    variable_names: &'a HashMap<Variable, String>,
    function_names: &'a [String],
    value_numbers: SecondaryMap<Value, Option<u32>>,
    /// Only the blocks that phis name have one.
    labels: SecondaryMap<Block, Option<u32>>,
    /// Values have no types, so a constant is shown as floats if some use reads it as floats.
    floats: HashSet<Value>,
    lines: &'a mut Vec<Line>,
}

impl Printer<'_> {
    fn function(&mut self, numbering: Numbering) {
        let function = self.function;
        let choose = |number, handle| match numbering {
            Numbering::InOrder => Some(number),
            Numbering::ByHandle => Some(handle),
        };
        let values = function
            .all_insts()
            .filter(|&inst| function[inst].shape.components > 0);
        for (number, value) in (0..).zip(values) {
            self.value_numbers[value] = choose(number, value.as_u32());
        }
        let phis = function
            .all_insts()
            .filter(|&inst| function[inst].op == Op::Phi);
        let named: HashSet<Block> = phis
            .flat_map(|phi| function.phi_sources(phi))
            .map(|(block, _)| block)
            .collect();
        for (number, block) in (0..).zip(function.blocks().filter(|block| named.contains(block))) {
            self.labels[block] = choose(number, block.as_u32());
        }
        let parameters: Vec<&str> = function
            .parameters
            .iter()
            .map(|parameter| self.variable(*parameter))
            .collect();
        let head = format!(
            "function {}({}) {{",
            self.function_names[self.id.as_u32() as usize],
            parameters.join(", ")
        );
        self.line(0, head, Some(Subject::Function(self.id)));
        self.region(Region::Body, 1);
        self.line(0, "}", None);
    }

    fn line(&mut self, depth: usize, text: impl fmt::Display, subject: Option<Subject>) {
        // The indentation stops growing, so that the text stays linear in the code.
        let indent = 2 * depth.min(32);
        self.lines.push(Line {
            text: format!("{:indent$}{text}", ""),
            subject,
        });
    }

    fn region(&mut self, region: Region, depth: usize) {
        let function = self.function;
        for block in function.siblings_from(function.span(region).first) {
            if let Some(label) = self.labels[block] {
                self.line(depth, format_args!("b{label}:"), None);
            }
            for inst in function.insts(block) {
                self.line(depth, self.inst(inst), Some(Subject::Inst(self.id, inst)));
            }
            if let Some(construct) = function.construct_after(block) {
                recurse(|| self.construct(construct, depth));
            }
        }
    }

    fn construct(&mut self, construct: Construct, depth: usize) {
        let function = self.function;
        let position = self.position(function[construct].position);
        let head = function
            .condition(construct)
            .map_or("loop".to_owned(), |value| {
                format!("if {}", self.value(value))
            });
        self.line(
            depth,
            format_args!("{head}{position} {{"),
            Some(Subject::Construct(self.id, construct)),
        );
        for region in function.regions(construct) {
            if let Region::Else(_) = region {
                let span = function.span(region);
                if span.first == span.last
                    && function.first_inst(span.first).is_none()
                    && self.labels[span.first].is_none()
                {
                    continue;
                }
                self.line(depth, "} else {", None);
            }
            self.region(region, depth + 1);
        }
        self.line(depth, "}", None);
    }

    fn inst(&self, inst: Inst) -> String {
        let function = self.function;
        let data = &function[inst];
        let values = || function.operands(inst).map(|operand| self.operand(operand));
        let operands: Vec<String> = match data.op {
            Op::Const(_) => self.constant(inst),
            Op::DerefVariable(variable) => vec![self.variable(variable).to_owned()],
            Op::Call(callee) => {
                let name = self.function_names.get(callee.as_u32() as usize);
                std::iter::once(name.cloned().unwrap_or("@?".into()))
                    .chain(values())
                    .collect()
            }
            Op::Phi => {
                let mut sources: Vec<_> = function
                    .phi_sources(inst)
                    .map(|(block, value)| (self.labels[block], value))
                    .collect();
                sources.sort_by_key(|&(label, _)| label);
                let label =
                    |label: Option<u32>| label.map_or("?".to_owned(), |number| number.to_string());
                sources
                    .into_iter()
                    .map(|(from, value)| format!("b{}: {}", label(from), self.value(value)))
                    .collect()
            }
            _ => values().collect(),
        };
        let result = if data.shape.components > 0 {
            format!("{}: {} = ", self.value(inst), data.shape)
        } else {
            String::new()
        };
        let gap = if operands.is_empty() { "" } else { " " };
        format!(
            "{result}{}{gap}{}{}{}",
            data.op,
            operands.join(", "),
            freedoms(data.freedoms),
            self.position(data.position)
        )
    }

    fn constant(&self, inst: Inst) -> Vec<String> {
        let function = self.function;
        let bits = function[inst].shape.bits;
        let is_float = self.floats.contains(&inst);
        let show = |&raw: &u64| match (
            bits,
            float::decode(raw, bits),
            float::sign_extend(raw, bits),
        ) {
            (1, ..) => (raw != 0).to_string(),
            (16 | 32, value, _) if is_float && value.is_finite() => format!("{:?}", value as f32),
            (64, value, _) if is_float && value.is_finite() => format!("{value:?}"),
            (_, _, small @ -0xffff..=0xffff) if !is_float => small.to_string(),
            _ => format!("{raw:#x}"),
        };
        function
            .constant(inst)
            .unwrap_or_default()
            .iter()
            .map(show)
            .collect()
    }

    fn variable(&self, variable: Variable) -> &str {
        self.variable_names
            .get(&variable)
            .map_or("@?", String::as_str)
    }

    fn value(&self, value: Value) -> String {
        self.value_numbers[value].map_or("%?".to_owned(), |number| format!("%{number}"))
    }

    fn operand(&self, operand: Use) -> String {
        let source = self.function.source(operand);
        let mut text = self.value(source.value);
        if !source.is_whole(self.function) {
            text.push('.');
            text.extend(
                source
                    .components()
                    .iter()
                    .map(|&c| COMPONENTS.get(usize::from(c)).unwrap_or(&'?')),
            );
        }
        text
    }

    fn position(&self, position: Position) -> String {
        match position {
            _ if !self.with_positions || position == Position::default() => String::new(),
            Position {
                file: 0,
                line,
                column,
            } => format!(" at {line}:{column}"),
            Position { file, line, column } => format!(" at {line}:{column} in {file}"),
        }
    }
}

fn freedoms(freedoms: Freedoms) -> String {
    if freedoms.is_all() {
        return String::new();
    }
    if freedoms.is_empty() {
        return " exact".to_owned();
    }
    let names: Vec<String> = freedoms
        .iter_names()
        .map(|(name, _)| name.to_lowercase())
        .collect();
    format!(" allow({})", names.join(", "))
}
