//! Declares the IR's variables and functions, and gives variables their first values.

use hashbrown::HashMap;
use nir_core::{
    FunctionId, Mode, Precision, Qualifiers, Scalar, Shader, Type, Variable, VariableData,
};

use super::place::Access;
use super::{Emitter, Vectors};
use crate::Unit;
use crate::error::{Result, ensure};
use crate::layout::Layouts;
use crate::link::{Definition, Linked};
use crate::tree::{self, ExpressionId, Role, VariableId};
use crate::types::{self, VOID};

/// What a local name stands for.
pub(super) enum Binding {
    Variable(Variable),
    /// Nothing changes it after its initializer, so it needs no storage.
    Value(Vectors),
}

pub(super) struct DeclaredFunction {
    pub id: FunctionId,
    /// The result, if there is one, comes last.
    pub parameters: Vec<Variable>,
}

pub(super) struct Declarations {
    /// In the order of [`Globals::merged`](crate::link::Globals::merged).
    pub globals: Vec<Option<Variable>>,
    pub functions: HashMap<Definition, DeclaredFunction>,
}

/// The type in which floats of this precision are computed and kept.
pub(super) fn narrowed(unit: &Unit, ty: &Type, precision: Option<Precision>) -> Type {
    let narrows =
        unit.mediump_is_16_bit && precision.is_some_and(|precision| precision != Precision::High);
    if narrows && types::scalar(types::innermost(ty)) == Some(Scalar::F32) {
        types::with_dimensions(
            types::with_scalar(types::innermost(ty), Scalar::F16),
            types::dimensions(ty),
        )
    } else {
        ty.clone()
    }
}

fn describe(unit: &Unit, variable: &tree::Variable, mut ty: Type) -> VariableData {
    let mut qualifiers = variable.qualifiers.clone();
    if types::is_unsized(&ty) {
        let lengths =
            types::dimensions(&ty).map(|length| length.or(Some(variable.least_length.max(1))));
        ty = types::with_dimensions(types::innermost(&ty).clone(), lengths);
        qualifiers.implicit_size = true;
    }
    let mode = if super::lanes::subgroup_variable(variable).is_some() {
        Mode::Private
    } else {
        variable.mode
    };
    match mode {
        Mode::Private | Mode::Parameter => ty = narrowed(unit, &ty, qualifiers.precision),
        Mode::Output if variable.is_builtin() => qualifiers.unused = !variable.written,
        _ => qualifiers.unused = !variable.used,
    }
    VariableData {
        name: variable.name.clone(),
        mode,
        ty,
        qualifiers,
    }
}

/// The block of push constants becomes a uniform struct, which knows where its scalars come from.
fn push_constants(name: &str, block: &Type, explicit: VariableData) -> VariableData {
    let Type::Struct(members) = block else {
        unreachable!("a block is a struct")
    };
    let mut fields = members.fields.clone();
    fields
        .iter_mut()
        .for_each(|field| field.qualifiers.offset = None);
    let mut uniform =
        VariableData::new(name, Mode::Uniform, Type::structure(&members.name, fields));
    uniform.qualifiers.unused = explicit.qualifiers.unused;
    uniform.qualifiers.push_offsets =
        nir_builtins::memory::push_offsets(&explicit.ty).unwrap_or_default();
    uniform
}

impl Declarations {
    pub fn new(linked: &Linked, shader: &mut Shader) -> Result<Self> {
        let (mut globals, mut layouts) = (Vec::new(), Layouts::default());
        for &(unit, ref variable) in &linked.globals.merged {
            if matches!(variable.role, Role::Instance(_))
                || (variable.constant && !variable.needs_storage)
            {
                globals.push(None);
                continue;
            }
            let mut data = describe(
                linked.units[unit],
                variable,
                layouts.explicit_type(variable)?,
            );
            if let Some(name) = &variable.pushed_as {
                data = push_constants(name, &variable.ty, data);
            }
            if let Some(buffer) = data.qualifiers.xfb_buffer {
                let stride = |unit: &&Unit| unit.tree.settings.xfb_strides[buffer as usize];
                let mut strides = linked.units.iter().filter_map(stride);
                data.qualifiers.xfb_stride = strides.next();
                ensure!(
                    strides.all(|other| Some(other) == data.qualifiers.xfb_stride),
                    variable.at,
                    "another shader gives buffer {buffer} a different `xfb_stride`"
                );
            }
            if let Role::Selector(prototype) = variable.role {
                let subroutines = linked.calls.subroutines((unit, prototype));
                data.qualifiers.subroutines = subroutines
                    .map(|(_, own)| linked.calls.function(own).name.clone())
                    .collect();
                ensure!(
                    !data.qualifiers.subroutines.is_empty(),
                    variable.at,
                    "no subroutine has the type of `{}`",
                    variable.name
                );
            }
            globals.push(Some(shader.variables.push(data)));
        }
        let mut functions = HashMap::new();
        for &definition in &linked.reachable {
            let (unit, function) = (
                linked.units[definition.0],
                linked.calls.function(definition),
            );
            let mut parameters = Vec::new();
            for &(id, _) in &function.parameters {
                let parameter = &unit.tree.variables[id];
                parameters.push(shader.variables.push(describe(
                    unit,
                    parameter,
                    parameter.ty.clone(),
                )));
            }
            if function.result != VOID {
                let result = VariableData::new(
                    "result",
                    Mode::Parameter,
                    narrowed(unit, &function.result, function.precision),
                );
                let qualifiers = Qualifiers {
                    precise: function.precise,
                    ..Qualifiers::default()
                };
                parameters.push(shader.variables.push(VariableData {
                    qualifiers,
                    ..result
                }));
            }
            let id = if functions.is_empty() {
                Shader::ENTRY
            } else {
                shader.add_function(&function.name, parameters.clone())
            };
            functions.insert(definition, DeclaredFunction { id, parameters });
        }
        Ok(Self { globals, functions })
    }
}

impl Emitter<'_, '_> {
    pub(super) fn initialize_globals(&mut self) -> Result<()> {
        for ((unit, variable), &declared) in self
            .linked
            .globals
            .merged
            .iter()
            .zip(&self.declarations.globals)
        {
            if let (Some(initializer), Some(declared)) = (variable.initializer, declared) {
                self.enter_unit(*unit);
                let value = self.value(initializer)?;
                self.store_variable(declared, &value);
            } else if let (Some(output), Mode::Output, true) =
                (declared, variable.mode, variable.qualifiers.fetched)
            {
                self.b.position = variable.at;
                self.fetch_into(output);
            }
        }
        Ok(())
    }

    /// An `inout` colour is an output, which begins as a copy of an input with the same name.
    fn fetch_into(&mut self, output: Variable) {
        let input = VariableData {
            mode: Mode::Input,
            ..self.b.variables()[output].clone()
        };
        self.b.variable_mut(output).qualifiers.fetched = false;
        let input = self.b.add_variable(input);
        let place = self.place_of(input);
        let value = self.load(&place);
        self.store_variable(output, &value);
    }

    pub(super) fn variable(&mut self, id: VariableId) -> Access {
        let variable = match self.locals.get(&id) {
            _ if self.tree.variables[id].global => self.declarations.globals
                [self.linked.globals.indices[self.unit][id]]
                .expect("the global has storage"),
            Some(Binding::Value(value)) => return Access::Value(value.clone()),
            Some(&Binding::Variable(variable)) => variable,
            None => self.local(id),
        };
        Access::Place(self.place_of(variable))
    }

    fn local(&mut self, id: VariableId) -> Variable {
        let local = &self.tree.variables[id];
        let variable = self.b.add_variable(describe(
            self.linked.units[self.unit],
            local,
            local.ty.clone(),
        ));
        self.locals.insert(id, Binding::Variable(variable));
        variable
    }

    pub(super) fn temporary(&mut self, name: &str, ty: Type) -> Variable {
        self.b
            .add_variable(VariableData::new(name, Mode::Private, ty))
    }

    pub(super) fn declare(&mut self, id: VariableId, initializer: ExpressionId) -> Result<()> {
        let declared = &self.tree.variables[id];
        if declared.constant && declared.initializer.is_some() && !declared.needs_storage {
            return Ok(());
        }
        let value = self.value(initializer)?;
        self.locate(declared.at)?;
        let value = self.relax(value, declared.qualifiers.precision);
        if !declared.written
            && !self.linked.units[self.unit].stores_locals
            && !declared.qualifiers.precise
            && types::scalar(&declared.ty).is_some()
        {
            let value = self.conform(
                value,
                &narrowed(
                    self.linked.units[self.unit],
                    &declared.ty,
                    declared.qualifiers.precision,
                ),
            );
            self.locals.insert(id, Binding::Value(value));
        } else if let Access::Place(place) = self.variable(id) {
            self.store(&place, &value);
        }
        Ok(())
    }
}
