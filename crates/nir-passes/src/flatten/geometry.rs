//! Lowers `emit_vertex` to stores into arrays that have an element for each vertex.
//!
//! Most shaders emit a fixed number of vertices. The counter then folds to a constant, and each
//! store goes straight to an output word.

use nir_core::{
    BuiltIn, Editor, Intrinsic, Mode, Op, Scalar, Shader, Type, Variable, VariableData, emit_flags,
};

use crate::variables::copy;

struct Emitter {
    /// Each output's array, and the private variable that holds its value for the next vertex.
    outputs: Vec<(Variable, Variable)>,
    flags: Option<Variable>,
    count: Variable,
    /// [`emit_flags::STARTS_STRIP`] after an `end_primitive`, and otherwise 0.
    restart: Variable,
    max_vertices: u32,
}

pub(super) fn collect_vertices(shader: &mut Shader) {
    let max_vertices = shader.info.primitives.vertices.unwrap_or(0);
    let variables = &mut shader.variables;
    let (mut outputs, mut flags) = (Vec::new(), None);
    for array in variables.keys() {
        let data = &mut variables[array];
        if data.built_in() == Some(BuiltIn::EmitFlags) {
            flags = Some(array);
        } else if data.mode == Mode::Output {
            let mut current = VariableData::new(&data.name, Mode::Private, data.ty.clone());
            current.qualifiers.precise = data.qualifiers.precise;
            data.ty = Type::array(data.ty.clone(), Some(max_vertices.max(1)), None);
            outputs.push((array, variables.push(current)));
        }
    }
    let [count, restart] = ["emitted", "restart"].map(|name| {
        variables.push(VariableData::new(
            name,
            Mode::Private,
            Type::Vector(Scalar::U32, 1),
        ))
    });
    let emitter = Emitter {
        outputs,
        flags,
        count,
        restart,
        max_vertices,
    };
    shader.edit_each(|editor| emitter.lower(editor));
}

impl Emitter {
    fn lower(&self, editor: &mut Editor) {
        editor.for_each_inst(|b, inst| match b[inst].op {
            Op::DerefVariable(variable)
                if let Some(&(_, current)) = self.outputs.iter().find(|own| own.0 == variable) =>
            {
                let deref = b.deref(current);
                b.replace(inst, deref);
            }
            Op::Intrinsic(Intrinsic::EmitVertex(stream)) => {
                self.emit(b, stream.into());
                b.remove(inst);
            }
            Op::Intrinsic(Intrinsic::EndPrimitive(_)) => {
                let (restart, set) = (b.deref(self.restart), b.word(emit_flags::STARTS_STRIP));
                b.store(restart, set);
                b.remove(inst);
            }
            _ => {}
        });
    }

    /// A vertex past `max_vertices` is dropped.
    fn emit(&self, b: &mut Editor, stream: u32) {
        let (counter, most) = (b.deref(self.count), b.word(self.max_vertices));
        let count = b.load(counter);
        let fits = b.ult(count, most);
        let test = b.begin_if(fits);
        let element = |b: &mut Editor, array| {
            let array = b.deref(array);
            b.deref_index(array, count)
        };
        for &(array, current) in &self.outputs {
            let qualifiers = &b.variables()[array].qualifiers;
            if qualifiers.placement.is_some() && qualifiers.stream == stream {
                let (to, from) = (element(b, array), b.deref(current));
                copy(b, &b.variables()[current].ty.clone(), to, from);
            }
        }
        if let Some(flags) = self.flags {
            let (restart, zero) = (b.deref(self.restart), b.word(0));
            let known = b.word(emit_flags::EMITTED | stream << emit_flags::STREAM_SHIFT);
            let starts_strip = b.load(restart);
            let (to, bits) = (element(b, flags), b.ior(starts_strip, known));
            b.store(to, bits);
            b.store(restart, zero);
        }
        b.end(test);
        let one = b.word(1);
        let next = b.iadd(count, one);
        b.store(counter, next);
    }
}
