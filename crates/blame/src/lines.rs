//! The values that one invocation gives its variables, line by line.

use driver::names;
use nir_core::{Intrinsic, Op, Position, Shader, Step, Type};
use nir_float_check::{Executed, Tracer};
use serde::Serialize;

use crate::scan::trace;
use crate::watch::Unit;

/// The most variables and elements that are listed for one invocation.
const MAX_VALUES: usize = 1000;

/// What a line has last stored in a variable, or in a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LineValue {
    /// Where the store is.
    #[serde(skip)]
    pub position: Position,
    /// Its line.
    pub line: u32,
    /// Such as `color` or `light.tint.xy`.
    pub name: String,
    /// Such as `0.5` or `(1.0, 0.0)`.
    pub value: String,
    /// How often the line has stored it.
    pub count: u32,
}

/// One run of a fragment shader.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Invocation {
    /// Its inputs and uniforms, by name.
    pub inputs: Vec<(String, String)>,
    /// In the order of their first stores.
    pub values: Vec<LineValue>,
    /// It has dropped its fragment.
    pub discards: bool,
}

struct Recorder<'a> {
    shader: &'a Shader,
    lane: usize,
    invocation: Invocation,
}

impl Recorder<'_> {
    fn store(&self, executed: &Executed, mask: u8) -> Option<(String, String)> {
        let (function, lane) = (executed.function, self.lane);
        let [deref, value] = [0, 1].map(|index| function.argument(executed.inst, index));
        let path = function.deref_path(deref);
        let variable = &self.shader.variables[path.variable];
        let (mut name, mut ty) = (variable.name.clone(), variable.ty.clone());
        for step in path.steps {
            (name, ty) = match (step, &ty) {
                (Step::Field(index), Type::Struct(members)) => {
                    let field = &members.fields[index as usize];
                    (format!("{name}.{}", field.name), field.ty.clone())
                }
                (Step::Index(index), _) => {
                    let index = executed.word(index, 0, lane).bits as i32;
                    (format!("{name}[{index}]"), ty.element()?)
                }
                (Step::Field(_), _) => return None,
            };
        }
        let (scalar, count) = ty.as_vector()?;
        let written: Vec<u8> = (0..count).filter(|own| mask >> own & 1 != 0).collect();
        if written.len() < count.into() {
            name.push('.');
            name.extend(
                written
                    .iter()
                    .map(|&own| ['x', 'y', 'z', 'w'][usize::from(own)]),
            );
        }
        let literal = |&own: &u8| names::literal(scalar, executed.word(value, own, lane).bits);
        Some(match &written[..] {
            [only] => (name, literal(only)),
            all => (
                name,
                format!("({})", Vec::from_iter(all.iter().map(literal)).join(", ")),
            ),
        })
    }
}

impl Tracer for Recorder<'_> {
    fn review(&mut self, executed: &mut Executed) {
        let data = &executed.function[executed.inst];
        let mask = match data.op {
            _ if !executed.has_run(self.lane) || self.invocation.discards => return,
            Op::Intrinsic(Intrinsic::Discard) => return self.invocation.discards = true,
            Op::Intrinsic(Intrinsic::StoreDeref { mask, .. }) => mask,
            _ => return,
        };
        let Some((name, value)) = self.store(executed, mask) else {
            return;
        };
        let (values, position) = (&mut self.invocation.values, data.position);
        let is_same = |own: &LineValue| (own.position, &own.name) == (position, &name);
        match values.iter().position(is_same) {
            Some(index) => {
                (values[index].value, values[index].count) = (value, values[index].count + 1)
            }
            None if values.len() < MAX_VALUES => values.push(LineValue {
                position,
                line: position.line,
                name,
                value,
                count: 1,
            }),
            None => {}
        }
    }
}

/// Runs the shader as it was written, with the GPU's arithmetic, for one lane of a wave. If that
/// takes too long, the values are those up to then.
pub(crate) fn invocation(unit: &Unit, lane: usize) -> Invocation {
    let shader = unit.original();
    let invocation = Invocation {
        inputs: names::inputs(shader, &unit.waves[0], lane, unit.bindings),
        values: Vec::new(),
        discards: false,
    };
    let mut recorder = Recorder {
        shader,
        lane,
        invocation,
    };
    let target = &unit.history().context.target;
    trace(&unit.sample_around(lane), shader, target, &mut recorder);
    recorder.invocation
}
