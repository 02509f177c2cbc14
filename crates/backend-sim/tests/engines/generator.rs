//! Random programs: nested branches and loops, early exits, phis, registers and memory.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

pub const INPUTS: usize = 4;
pub const OUTPUTS: usize = 4;
pub const HEADER: &str = r#"fragment {"scratch_bytes": 32}"#;

/// A block's label, and the SSA name of each variable at its end.
type Edge = (String, Vec<String>);

struct OpenLoop {
    continues: Vec<Edge>,
    breaks: Vec<Edge>,
}

pub struct Generator {
    random: SmallRng,
    text: String,
    names: usize,
    label: String,
    sizes: Vec<u8>,
    variables: Vec<String>,
    /// The variables that the present construct may assign.
    assignable: Vec<usize>,
    loops: Vec<OpenLoop>,
}

pub fn program(seed: u64) -> String {
    let mut random = SmallRng::seed_from_u64(seed);
    let count = *[3, 6, 12, 40].choose(&mut random).unwrap();
    let sizes = [32, 1, 64]
        .into_iter()
        .chain((0..count).map(|_| *[32, 32, 32, 1, 1, 64].choose(&mut random).unwrap()))
        .collect();
    let mut generator = Generator {
        random,
        text: String::new(),
        names: 0,
        label: String::new(),
        sizes,
        variables: Vec::new(),
        assignable: (0..count + 3).collect(),
        loops: Vec::new(),
    };
    generator.whole();
    generator.text
}

impl Generator {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, text: &str) {
        self.text += text;
        self.text += "\n";
    }

    fn value(&mut self, bits: u8, operation: &str) -> String {
        let name = self.name();
        self.line(&format!("{name}: {bits} = {operation}"));
        name
    }

    fn constant(&mut self, value: u32) -> String {
        self.value(32, &format!("const {value}"))
    }

    fn with_constant(&mut self, bits: u8, op: &str, operand: &str, constant: u32) -> String {
        let constant = self.constant(constant);
        self.value(bits, &format!("{op} {operand}, {constant}"))
    }

    fn begin_block(&mut self) {
        self.label = self.name().replace("%v", "b");
        self.line(&format!("{}:", self.label));
    }

    fn edge(&self) -> Edge {
        (self.label.clone(), self.variables.clone())
    }

    fn whole(&mut self) {
        self.begin_block();
        self.line("%register: 32 = declare_register %zero: 32 = const 0");
        // Some programs are nearly uniform.
        let varying = *[0.1, 0.5, 0.9].choose(&mut self.random).unwrap();
        for bits in self.sizes.clone() {
            let word = self.random.random_range(..INPUTS as u32);
            let word = if self.random.random_bool(varying) {
                self.value(32, &format!("load_input.{word}"))
            } else {
                let offset = self.constant(4 * word);
                self.value(32, &format!("load.uniform %zero, {offset}"))
            };
            let value = match bits {
                1 => self.with_constant(1, "ult", &word, 1 << 31),
                _ => self.value(bits, &format!("i2i {word}")),
            };
            self.variables.push(value);
        }
        self.region(0);
        let mut hash = self.constant(0);
        for index in 0..self.sizes.len() {
            if self.random.random_bool(0.6) {
                let convert = if self.sizes[index] == 1 { "b2i" } else { "u2u" };
                let word = self.value(32, &format!("{convert} {}", self.variables[index]));
                let scaled = self.with_constant(32, "imul", &hash, 33);
                hash = self.value(32, &format!("ixor {scaled}, {word}"));
            }
        }
        self.line(&format!("store_output.0 {hash}"));
    }

    fn pick(&mut self, bits: u8) -> String {
        let candidates: Vec<_> = (0..self.sizes.len())
            .filter(|&index| self.sizes[index] == bits)
            .collect();
        self.variables[*candidates.choose(&mut self.random).unwrap()].clone()
    }

    fn one_of<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words.choose(&mut self.random).unwrap()
    }

    /// An offset that is sometimes out of range.
    fn offset(&mut self) -> String {
        let word = self.pick(32);
        self.with_constant(32, "umod", &word, 40)
    }

    fn expression(&mut self, bits: u8) -> String {
        let (a, b) = (self.pick(bits), self.pick(bits));
        let operation = match (bits, self.random.random_range(0..14)) {
            (_, 0 | 1) => return a,
            (_, 2) => format!("bcsel {}, {a}, {b}", self.pick(1)),
            (1, 3..=6) => format!("{} {a}, {b}", self.one_of(&["iand", "ior", "ixor"])),
            (1, _) => format!(
                "{} {}, {}",
                self.one_of(&["ilt", "uge"]),
                self.pick(32),
                self.pick(32)
            ),
            (64, 3..7) => format!("pack_64 {}, {}", self.pick(32), self.pick(32)),
            (32, 3) => format!("const {}", self.random.random::<u32>()),
            (32, 4) => format!("unpack_64_high {}", self.pick(64)),
            (32, 5) => "load_register %register".into(),
            (32, 6) => {
                let (float, way) = (
                    self.value(32, &format!("i2f {a}")),
                    self.one_of(&["x_fine", "y_coarse"]),
                );
                format!("derivative.{way} {float}")
            }
            (_, 7) => format!("load.scratch {}", self.offset()),
            (_, 8) => format!("load.uniform %zero, {}", self.offset()),
            _ => format!(
                "{} {a}, {b}",
                self.one_of(&["iadd", "isub", "ixor", "imul"])
            ),
        };
        self.value(bits, &operation)
    }

    fn region(&mut self, depth: usize) {
        for _ in 0..self
            .random
            .random_range(if depth == 0 { 4..14 } else { 0..7 })
        {
            match self.random.random_range(0..40) {
                0..9 if depth < 4 => self.construct(depth, Self::branch),
                9..13 if depth < 4 => self.construct(depth, Self::repeat),
                13 | 14 => {
                    let (word, value) = (self.random.random_range(1..OUTPUTS), self.pick(32));
                    self.line(&format!("store_output.{word} {value}"));
                }
                15 => {
                    let bits = *[32, 64].choose(&mut self.random).unwrap();
                    let (offset, value) = (self.offset(), self.pick(bits));
                    self.line(&format!("store.scratch {offset}, {value}"));
                }
                16 | 17 => {
                    let value = self.pick(32);
                    self.line(&format!("store_register %register, {value}"));
                }
                18 if depth > 1 && self.random.random_bool(0.3) => self.line("discard"),
                _ => {
                    if let Some(&index) = self.assignable.choose(&mut self.random) {
                        self.variables[index] = self.expression(self.sizes[index]);
                    }
                }
            }
        }
    }

    fn construct(&mut self, depth: usize, kind: fn(&mut Self, usize)) {
        let outer = self.assignable.clone();
        self.assignable.retain(|_| self.random.random_bool(0.7));
        kind(self, depth + 1);
        self.assignable = outer;
    }

    fn sources(edges: &[Edge], index: usize) -> String {
        edges
            .iter()
            .map(|(label, names)| format!("{label}: {}", names[index]))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn join(&mut self, edges: &[Edge]) {
        self.begin_block();
        for index in self.assignable.clone() {
            self.variables[index] = self.value(
                self.sizes[index],
                &format!("phi {}", Self::sources(edges, index)),
            );
        }
    }

    fn jump(&mut self) {
        let (edge, choice) = (self.edge(), self.random.random_range(0..12));
        match (self.loops.last_mut(), choice) {
            (Some(open), 0..7) => {
                open.breaks.push(edge);
                self.line("break");
            }
            (Some(open), 7..11) => {
                open.continues.push(edge);
                self.line("continue");
            }
            _ => self.line("halt"),
        }
    }

    fn branch(&mut self, depth: usize) {
        let (condition, before) = (self.expression(1), self.variables.clone());
        let jumping = self
            .random
            .random_range(0..if self.loops.is_empty() { 20 } else { 4 });
        let mut edges = Vec::new();
        for (side, opening) in [format!("if {condition} {{"), "} else {".into()]
            .iter()
            .enumerate()
        {
            self.line(opening);
            self.begin_block();
            self.variables.clone_from(&before);
            if self.random.random_bool(0.7) {
                self.region(depth);
            }
            if side == jumping {
                self.jump()
            } else {
                edges.push(self.edge())
            }
        }
        self.line("}");
        self.join(&edges);
    }

    fn repeat(&mut self, depth: usize) {
        let word = self.pick(32);
        let trips = self.with_constant(32, "ushr", &word, 30);
        self.line("loop {");
        let (entry, [counter, next]) = (self.edge(), [(); 2].map(|()| self.name()));
        self.begin_block();
        let top = self.text.len();
        for index in self.assignable.clone() {
            self.variables[index] = self.name();
        }
        let phis = self.variables.clone();
        let one = self.constant(1);
        self.line(&format!("{next}: 32 = iadd {counter}, {one}"));
        let done = self.value(1, &format!("ult {trips}, {counter}"));
        self.line(&format!("if {done} {{"));
        self.begin_block();
        self.loops.push(OpenLoop {
            continues: vec![entry],
            breaks: vec![self.edge()],
        });
        self.line("break }");
        self.begin_block();
        self.region(depth);
        self.line("}");
        let OpenLoop {
            mut continues,
            breaks,
        } = self.loops.pop().unwrap();
        continues.push(self.edge());
        let counts: String = continues[1..]
            .iter()
            .map(|(label, _)| format!(", {label}: {next}"))
            .collect();
        let mut header = format!("{counter}: 32 = phi {}: %zero{counts}\n", continues[0].0);
        for &index in &self.assignable {
            header += &format!(
                "{}: {} = phi {}\n",
                phis[index],
                self.sizes[index],
                Self::sources(&continues, index)
            );
        }
        self.text.insert_str(top, &header);
        self.join(&breaks);
    }
}
