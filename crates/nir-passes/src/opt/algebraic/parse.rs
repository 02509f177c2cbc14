//! Reads a rule: `name: pattern => replacement [if conditions] [needs freedoms]`.

use nir_core::{AluOp, Freedoms};

use super::condition::Condition;
use super::rule::{Kind, Literal, MAX_NODES, Node, Rule, Size};

type Parsed<T> = Result<T, String>;

struct Parser {
    rest: &'static str,
    /// The pattern's variables, with the nodes that first name them.
    variables: Vec<(&'static str, u8)>,
    /// The nodes whose size is that of a variable, which may come later.
    sized_like: Vec<(usize, &'static str)>,
    in_pattern: bool,
}

pub fn rule(line: &'static str) -> Parsed<Rule> {
    let mut parser = Parser {
        rest: line,
        variables: Vec::new(),
        sized_like: Vec::new(),
        in_pattern: true,
    };
    let name = parser.word();
    if name.is_empty() {
        return Err("a rule starts with its name and a colon".to_owned());
    }
    parser.expect(":")?;
    let text = parser.rest;
    let pattern = parser.tree()?;
    if pattern.len() > MAX_NODES || !matches!(pattern[0].kind, Kind::Operation { .. }) {
        return Err(format!(
            "the pattern is not an operation of at most {MAX_NODES} nodes"
        ));
    }
    parser.expect("=>")?;
    parser.in_pattern = false;
    let replacement = parser.tree()?;
    let mut rule = Rule {
        name,
        text,
        pattern,
        replacement,
        conditions: Vec::new(),
        needs: Freedoms::empty(),
        skips_flush: false,
        makes_root: false,
    };
    if parser.take("if ") {
        while !parser.rest.is_empty() && !parser.rest.starts_with("needs ") {
            rule.conditions.push(parser.condition()?);
        }
    }
    if parser.take("needs ") {
        while !parser.rest.is_empty() {
            match parser.word() {
                "flush" => rule.skips_flush = true,
                "root" => rule.makes_root = true,
                word => {
                    let mut known = Freedoms::all().iter_names();
                    let found = known.find(|(name, _)| name.eq_ignore_ascii_case(word));
                    rule.needs |= found.ok_or_else(|| format!("unknown freedom `{word}`"))?.1;
                }
            }
        }
    }
    if parser.rest.is_empty() {
        Ok(rule)
    } else {
        Err(format!("unexpected `{}`", parser.rest))
    }
}

impl Parser {
    fn take(&mut self, sign: &str) -> bool {
        let rest = self.rest.strip_prefix(sign);
        self.rest = rest.map_or(self.rest, str::trim_ascii_start);
        rest.is_some()
    }

    fn expect(&mut self, sign: &str) -> Parsed<()> {
        if self.take(sign) {
            Ok(())
        } else {
            Err(format!("expected `{sign}` before `{}`", self.rest))
        }
    }

    fn word(&mut self) -> &'static str {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
        let (word, rest) = self
            .rest
            .split_at(self.rest.bytes().take_while(in_word).count());
        self.rest = rest.trim_ascii_start();
        word
    }

    fn variable(&self, name: &str) -> Parsed<u8> {
        let found = self.variables.iter().find(|&&(known, _)| known == name);
        found
            .map(|&(_, node)| node)
            .ok_or_else(|| format!("the pattern has no variable `{name}`"))
    }

    fn tree(&mut self) -> Parsed<Vec<Node>> {
        let mut nodes = Vec::with_capacity(8);
        self.node(&mut nodes)?;
        for (node, name) in std::mem::take(&mut self.sized_like) {
            nodes[node].size = Size::Like(self.variable(name)?);
        }
        Ok(nodes)
    }

    fn node(&mut self, nodes: &mut Vec<Node>) -> Parsed<u8> {
        let index = nodes.len();
        let (used_once, is_constant) = (self.take("once "), self.take("#"));
        if index >= 4 * MAX_NODES {
            return Err(format!(
                "the expression has more than {} nodes",
                4 * MAX_NODES
            ));
        }
        let word = self.word();
        if word.is_empty() {
            return Err(format!("expected an operand before `{}`", self.rest));
        }
        let size = self.size(index)?;
        nodes.push(Node {
            kind: Kind::Variable { is_constant },
            size,
        });
        if self.take("(") {
            let op = AluOp::from_name(word).ok_or_else(|| format!("unknown operation `{word}`"))?;
            let mut operands = [0; 3];
            for (operand, place) in operands.iter_mut().zip(1..=op.operands().len()) {
                *operand = self.node(nodes)?;
                self.expect(if place == op.operands().len() {
                    ")"
                } else {
                    ","
                })?;
            }
            nodes[index].kind = Kind::Operation {
                op,
                operands,
                used_once,
            };
        } else if let Some(literal) = literal(word) {
            nodes[index].kind = Kind::Literal(literal);
        } else if !word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            return Err(format!("`{word}` is no number"));
        } else if self.in_pattern && self.variables.iter().all(|&(known, _)| known != word) {
            self.variables.push((word, index as u8));
        } else {
            nodes[index].kind = Kind::Known(self.variable(word)?);
        }
        Ok(index as u8)
    }

    fn size(&mut self, node: usize) -> Parsed<Size> {
        if !self.take(":") {
            return Ok(Size::Free);
        }
        let word = self.word();
        match word.parse::<u64>() {
            Ok(bits @ (1 | 8 | 16 | 32 | 64)) => Ok(Size::Bits(bits as u8)),
            Ok(_) => Err(format!("no value has {word} bits")),
            Err(_) => {
                self.sized_like.push((node, word));
                Ok(Size::Free)
            }
        }
    }

    /// A condition without variables is about the root.
    fn condition(&mut self) -> Parsed<(Condition, [u8; 2])> {
        let word = self.word();
        let condition =
            Condition::named(word).ok_or_else(|| format!("unknown condition `{word}`"))?;
        let mut nodes = [0; 2];
        if self.take("(") {
            let first = self.word();
            let second = if self.take(",") { self.word() } else { first };
            nodes = [self.variable(first)?, self.variable(second)?];
            self.expect(")")?;
        }
        Ok((condition, nodes))
    }
}

fn literal(word: &str) -> Option<Literal> {
    match word.as_bytes().first()? {
        b'-' | b'0'..=b'9' if word.contains('.') => word.parse().ok().map(Literal::Float),
        b'-' | b'0'..=b'9' => match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16)
                .ok()
                .map(|bits| Literal::Integer(bits as i64)),
            None => word.parse().ok().map(Literal::Integer),
        },
        _ => word.parse().ok().map(Literal::Boolean),
    }
}
