//! Statements.

use super::Writer;
use super::types::{Access, Kind, Type};
use crate::setting::{COMMON_WORDS, STORAGE_WORDS};

const MAX_DEPTH: usize = 6;

impl Writer {
    pub(super) fn statements(&mut self, most: usize) {
        for _ in 0..most {
            let Some(rest) = self.budget.checked_sub(1) else {
                return;
            };
            self.budget = rest;
            let nests = self.depth < MAX_DEPTH;
            match self.dice.below(20) {
                0..3 if nests => self.branch(),
                3..6 if nests && self.loops < 2 => self.repeat(),
                6 if nests => self.switch(),
                7 | 8 => self.declaration(),
                9 | 10 if self.loops < 2 => self.call(),
                11 => self.memory(),
                12 | 13 => {
                    let condition = self.condition();
                    self.block(format!("if ({condition})"), Self::leave, "}");
                }
                14 | 15 => {
                    let accesses = self.accesses(false);
                    let access = self.dice.pick(&accesses);
                    self.observe(&access);
                }
                _ => self.assignment(),
            }
        }
    }

    fn condition(&mut self) -> String {
        self.expression(Kind::Bool.times(1), 2)
    }

    fn block(&mut self, head: String, body: impl FnOnce(&mut Self), tail: &str) {
        self.line(head + " {");
        let outer = self.variables.len();
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.variables.truncate(outer);
        self.line(tail);
    }

    fn body(&mut self) {
        let count = 1 + self.dice.below(4);
        self.statements(count);
        if self.dice.one_in(8) {
            self.leave();
        }
    }

    fn leave(&mut self) {
        let jump = match (self.dice.below(5), self.result) {
            (0 | 1, _) if self.loops + self.switches > 0 => "break;".to_owned(),
            (2 | 3, _) if self.loops > 0 => "continue;".to_owned(),
            (_, Some(result)) => format!("return {};", self.expression(result, 1)),
            (4, None) => "return;".to_owned(),
            _ => return self.assignment(),
        };
        self.line(jump);
    }

    pub(super) fn declaration(&mut self) {
        let (name, ty) = (self.name("v"), Type::random(&mut self.dice));
        let value = self.value(ty);
        self.line(format!("{ty} {name} = {value};"));
        self.variables.push((name, ty, true));
    }

    fn assignment(&mut self) {
        let Some(access) = self.dice.among(self.accesses(true).into_iter()) else {
            return self.declaration();
        };
        let (mut target, mut vector) = (self.index(&access, true), access.vector);
        if vector.count > 1 && self.dice.one_in(3) {
            let mut components = ["x", "y", "z", "w"][..vector.count].to_vec();
            vector.count = 1 + self.dice.below(vector.count);
            target.push('.');
            target.extend(
                (0..vector.count)
                    .map(|_| components.swap_remove(self.dice.below(components.len()))),
            );
        } else if vector.count > 1 && self.dice.one_in(6) {
            target += &format!("[a.z % {}u]", std::mem::replace(&mut vector.count, 1));
        }
        let operator = if vector.kind == Kind::Bool {
            "="
        } else {
            self.dice.pick(&["=", "=", "+=", "*=", "-=", "++"])
        };
        let value = if operator == "++" {
            String::new()
        } else {
            self.expression(vector, 3)
        };
        self.line(format!("{target} {operator} {value};"));
    }

    /// Mixes a value's bits into the results.
    pub(super) fn observe(&mut self, access: &Access) {
        let (value, count) = (self.index(access, true), access.vector.count);
        let (words, floats) = (Kind::Uint.times(count), Kind::Float.times(count));
        let bits = |value: &str| {
            format!("mix(floatBitsToUint({floats}({value})), {words}(1u), isnan({value}))")
        };
        let hash = match access.vector.kind {
            // What a float cannot hold shows in the remainder.
            Kind::Double => format!(
                "{} + {}",
                bits(&value),
                bits(&format!("{value} - {}({floats}({value}))", access.vector))
            ),
            Kind::Half | Kind::Float => bits(&value),
            Kind::Int64 | Kind::Uint64 => format!("{words}({value}) + 7u * {words}({value} >> 32)"),
            _ => format!("{words}({value})"),
        };
        let target = format!("results[{}].{}", self.dice.below(4), &"wzyx"[..count]);
        self.line(format!("{target} = {target} * 31u + {hash};"));
    }

    fn branch(&mut self) {
        let condition = self.condition();
        self.block(format!("if ({condition})"), Self::body, "}");
        if self.dice.one_in(2) {
            self.block("else".to_owned(), Self::body, "}");
        }
    }

    fn repeat(&mut self) {
        let counter = self.name("i");
        let limit = match self.dice.below(4) {
            0 => format!("({} & 3)", self.expression(Kind::Int.times(1), 1)),
            1 => "(d.x & 3)".to_owned(),
            _ => self.dice.below(6).to_string(),
        };
        let more = if self.dice.one_in(4) {
            format!(" && {}", self.condition())
        } else {
            String::new()
        };
        let form = self.dice.below(8);
        if form < 2 {
            self.line(format!("int {counter} = 0;"));
        }
        let (head, tail) = match form {
            0 => (
                format!("while ({counter}++ < {limit}{more})"),
                "}".to_owned(),
            ),
            1 => (
                "do".to_owned(),
                format!("}} while (++{counter} < {limit}{more});"),
            ),
            2 => (
                format!("for (int {counter} = {limit}; {counter} >= 0{more}; {counter} -= 2)"),
                "}".to_owned(),
            ),
            3 => (
                format!("for (int {counter} = 1; {limit} * 3 > {counter}{more}; {counter} *= 2)"),
                "}".to_owned(),
            ),
            _ => (
                format!("for (int {counter} = 0; {counter} < {limit}{more}; {counter}++)"),
                "}".to_owned(),
            ),
        };
        let body = |this: &mut Self| {
            this.variables
                .push((counter, Type::Vector(Kind::Int.times(1)), false));
            this.loops += 1;
            this.body();
            this.loops -= 1;
        };
        self.block(head, body, &tail);
    }

    fn switch(&mut self) {
        let selector = self.expression(Kind::Int.times(1), 1);
        let cases = |this: &mut Self| {
            let mut labels = vec!["case 0:", "case 1:", "case 2:", "case 3:", "default:"];
            this.switches += 1;
            for _ in 0..1 + this.dice.below(4) {
                let count = if labels.len() > 4 {
                    1 + this.dice.below(2)
                } else {
                    1
                };
                let own: Vec<_> = (0..count)
                    .map(|_| labels.swap_remove(this.dice.below(labels.len())))
                    .collect();
                let tail = this.dice.pick(&["} break;", "} break;", "}"]);
                this.block(
                    own.join(" "),
                    |this| {
                        this.assignment();
                        this.body()
                    },
                    tail,
                );
            }
            this.switches -= 1;
        };
        self.block(format!("switch ({selector} & 3)"), cases, "}");
    }

    fn call(&mut self) {
        let Some(function) = self.dice.among(self.functions.iter()).cloned() else {
            return self.assignment();
        };
        let mut arguments = Vec::new();
        for &(direction, ty) in &function.parameters {
            let mut argument = self.value(ty);
            // Each output gets a variable of its own, since the order of copying back is open.
            if direction != "in" {
                let name = self.name("v");
                self.line(format!("{ty} {name} = {argument};"));
                self.variables.push((name.clone(), ty, true));
                argument = name;
            }
            arguments.push(argument);
        }
        let (name, mut call) = (
            self.name("v"),
            format!("{}({})", function.name, arguments.join(", ")),
        );
        if self.dice.one_in(4) {
            call = format!(
                "{} ? {call} : {}",
                self.condition(),
                self.literal(function.result)
            );
        }
        self.line(format!("{} {name} = {call};", function.result));
        self.variables
            .push((name, Type::Vector(function.result), true));
    }

    /// An atomic on a common word whose result is used. Only one may run, so that the lanes go in order.
    pub(super) fn ticket(&mut self) {
        let (name, uint) = (self.name("v"), Kind::Uint.times(1));
        let (condition, value) = (self.condition(), self.expression(uint, 1));
        let function = self.dice.pick(&["atomicAdd", "atomicMin", "atomicOr"]);
        // One in four lies outside the buffer.
        let index = COMMON_WORDS.end - 1 + u32::from(self.dice.one_in(4));
        self.line(format!("precise uint {name} = {value}; if ({condition}) {name} = {function}(words[{index}], {name});"));
        self.variables.push((name, Type::Vector(uint), true));
    }

    fn memory(&mut self) {
        let (name, uint) = (self.name("v"), Kind::Uint.times(1));
        let index = if self.dice.one_in(3) {
            format!("a.y % {STORAGE_WORDS}u")
        } else {
            format!("{}u", self.dice.below(2))
        };
        let (word, value) = (format!("words[lane + {index}]"), self.expression(uint, 1));
        let result = match self.dice.below(6) {
            0 | 1 => format!("{word} = {name}"),
            // All lanes share these words. Each has one operation, so the order does not matter.
            5 => {
                let (function, index) =
                    self.dice
                        .pick(&[("atomicAdd", 0), ("atomicMax", 1), ("atomicXor", 2)]);
                format!("{function}(words[{}], {name})", COMMON_WORDS.start + index)
            }
            2 => format!(
                "{name} = {}({word}, {name})",
                self.dice
                    .pick(&["atomicAdd", "atomicMax", "atomicExchange"])
            ),
            _ => format!("{name} += {word}"),
        };
        self.line(format!("precise uint {name} = {value}; {result};"));
        self.variables.push((name, Type::Vector(uint), true));
    }
}
