//! Writes vertex shaders whose results GLSL's rules and the IR's together decide to the bit.
//!
//! All outputs are `precise`, every loop ends, no NaN's payload is looked at, and effects stand
//! only where every compiler gives them the same order. Each statement has a line of its own.

mod expression;
mod statement;
mod types;

use crate::dice::Dice;
use crate::setting::STORAGE_WORDS;
use types::{Access, Kind, Type, Vector};

const PROLOGUE: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
struct S { vec2 f; int a[3]; uvec3 u; };
layout(location = 0) in uvec4 a;
layout(location = 1) in ivec3 b;
layout(location = 2) in vec4 c;
layout(location = 0) uniform ivec2 d;
layout(location = 1) uniform vec3 e[3];
layout(std430, binding = 0) buffer Memory { precise uint words[]; };
layout(location = 0) precise out uvec4 results[4];
precise uint lane;
";

#[derive(Clone)]
struct Function {
    name: String,
    result: Vector,
    /// Each with its direction's keyword.
    parameters: Vec<(&'static str, Type)>,
}

struct Writer {
    dice: Dice,
    text: String,
    /// The variables in scope, and whether each may be changed.
    variables: Vec<(String, Type, bool)>,
    functions: Vec<Function>,
    /// What the present function returns; `None` in `main`.
    result: Option<Vector>,
    names: usize,
    depth: usize,
    loops: usize,
    switches: usize,
    /// How many more statements the present function may have.
    budget: usize,
}

pub(crate) fn generate(seed: u64, divisor: usize) -> String {
    let vector = |kind, count| Vector { kind, count };
    let inputs = [
        ("a", Type::Vector(vector(Kind::Uint, 4))),
        ("b", Type::Vector(vector(Kind::Int, 3))),
        ("c", Type::Vector(vector(Kind::Float, 4))),
        ("d", Type::Vector(vector(Kind::Int, 2))),
        ("e", Type::Array(vector(Kind::Float, 3), 3)),
    ];
    let mut writer = Writer {
        dice: Dice::new(seed),
        text: PROLOGUE.to_owned(),
        variables: inputs
            .into_iter()
            .map(|(name, ty)| (name.to_owned(), ty, false))
            .collect(),
        functions: Vec::new(),
        result: None,
        names: 0,
        depth: 0,
        loops: 0,
        switches: 0,
        budget: 0,
    };
    for _ in 0..writer.dice.below(3) {
        writer.global();
    }
    for _ in 0..writer.dice.below(4) / divisor.min(3) {
        writer.function();
    }
    writer.main(divisor);
    writer.text
}

impl Writer {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text
            .extend([&"    ".repeat(self.depth), line.as_ref(), "\n"]);
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Each way to reach a vector in a variable.
    fn accesses(&self, writable: bool) -> Vec<Access> {
        let allowed = self
            .variables
            .iter()
            .filter(|variable| variable.2 || !writable);
        allowed
            .flat_map(|(name, ty, _)| ty.accesses(name))
            .collect()
    }

    fn global(&mut self) {
        let (name, ty, is_constant) = (
            self.name("g"),
            Type::random(&mut self.dice),
            self.dice.one_in(3),
        );
        let value = ty.construct(&mut |vector| self.literal(vector));
        self.line(format!(
            "{}{ty} {name} = {value};",
            if is_constant { "const " } else { "" }
        ));
        // An operation on constants alone would be folded in another compiler's own precision.
        if !is_constant || matches!(ty, Type::Array(..)) {
            self.variables.push((name, ty, !is_constant));
        }
    }

    fn function(&mut self) {
        let (name, result, outer) = (
            self.name("f"),
            Vector::random(&mut self.dice),
            self.variables.len(),
        );
        let (mut parameters, mut declarations, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.dice.below(4) {
            let (name, direction, ty) = (
                self.name("p"),
                self.dice.pick(&["in", "in", "inout", "out"]),
                Type::random(&mut self.dice),
            );
            declarations.push(format!("{direction} {ty} {name}"));
            parameters.push((direction, ty));
            if direction == "out" {
                &mut outputs
            } else {
                &mut self.variables
            }
            .push((name, ty, true));
        }
        self.line(format!("{result} {name}({}) {{", declarations.join(", ")));
        (self.depth, self.result, self.budget) = (1, Some(result), 2 + self.dice.below(8));
        for (name, ty, _) in outputs {
            let value = self.value(ty);
            self.line(format!("{name} = {value};"));
            self.variables.push((name, ty, true));
        }
        self.statements(usize::MAX);
        let value = self.expression(result, 3);
        self.line(format!("return {value};"));
        self.depth = 0;
        self.line("}");
        self.variables.truncate(outer);
        self.functions.push(Function {
            name,
            result,
            parameters,
        });
    }

    fn main(&mut self, divisor: usize) {
        self.line("void main() {");
        (self.depth, self.result, self.budget) = (1, None, (4 + self.dice.below(20)) / divisor);
        self.line(format!("lane = uint(gl_VertexID) * {STORAGE_WORDS}u;"));
        self.line(
            "results = uvec4[4](a, uvec4(b, d.x), floatBitsToUint(c), floatBitsToUint(e[0].xyzz));",
        );
        for _ in 0..3 {
            self.declaration();
        }
        if self.dice.one_in(3) {
            self.ticket();
        }
        self.statements(usize::MAX);
        for access in self.accesses(true) {
            self.observe(&access);
        }
        self.depth = 0;
        self.line("}");
    }
}
