//! Translates functions.
//!
//! A value that is used outside its own block, and each phi, goes through a variable. The IR's
//! control flow then need not have the module's dominance, and the passes rebuild the SSA form.

mod annotate;
mod blocks;
mod flow;
mod group;
mod image;
mod instruction;
mod memory;
mod ray_query;
mod switch;

use hashbrown::HashMap;
use nir_builtins::{Annotations, Annotator, ForTarget, Machine, Term, Terms};
use nir_core::{Editor, FunctionId, Jump, Mode, Shader, Type, Value, Variable, VariableData};
use rspirv::spirv::Op;

use crate::compute::Data;
use crate::error::{Result, bail, ensure};
use crate::module::{Declared, Module};
use crate::read::{Id, Instruction};
use blocks::Blocks;
use flow::Enclosure;
pub(crate) use group::is_group_instruction;
use memory::Pointer;

struct Signature {
    id: FunctionId,
    /// The result, if there is one, comes last.
    parameters: Vec<Variable>,
    returns: bool,
}

struct Translator<'a, 'e> {
    b: Editor<'e>,
    module: &'a Module<'a>,
    signatures: &'a HashMap<Id, Signature>,
    blocks: &'a Blocks<'a>,
    result: Option<Variable>,
    /// The values that the present block has defined or fetched.
    values: HashMap<Id, Data>,
    /// Where each value waits for its uses in other blocks.
    homes: HashMap<Id, Variable>,
    /// Where each phi's predecessors leave their values.
    incoming: HashMap<Id, Variable>,
    pointers: HashMap<Id, Pointer>,
    /// The `OpImageTexelPointer`s.
    texels: HashMap<Id, &'a Instruction>,
    /// The view for the pointers to each type, in shared memory or not.
    views: HashMap<(Id, Mode), Variable>,
    /// The results of `OpImage`.
    extracted_images: hashbrown::HashSet<Id>,
    enclosures: Vec<Enclosure>,
    depth: usize,
    annotator: Annotator,
}

/// Translates the entry point and all that it calls.
pub(crate) fn translate_all(
    module: &Module,
    shader: &mut Shader,
    annotate: bool,
) -> Result<Annotations> {
    let (mut order, mut signatures) = (Vec::new(), HashMap::new());
    let mut pending = vec![module.entry];
    while let Some(id) = pending.pop() {
        let Some(&code) = module.functions.get(&id) else {
            bail!("the function %{id} is not defined")
        };
        if !signatures.contains_key(&id) {
            signatures.insert(id, code[0].blame(declare(module, code, shader))?);
            order.push((id, code));
            pending.extend(
                code.iter()
                    .filter(|call| call.op() == Op::FunctionCall)
                    .filter_map(|call| call.ids().next()),
            );
        }
    }
    let mut annotations = Annotations::new();
    for (id, code) in order {
        let (signature, blocks) = (&signatures[&id], Blocks::new(code)?);
        let mut translator = Translator {
            b: shader.edit(signature.id),
            module,
            signatures: &signatures,
            blocks: &blocks,
            result: signature
                .parameters
                .last()
                .copied()
                .filter(|_| signature.returns),
            values: HashMap::new(),
            homes: HashMap::new(),
            incoming: HashMap::new(),
            pointers: HashMap::new(),
            texels: HashMap::new(),
            views: HashMap::new(),
            extracted_images: Default::default(),
            enclosures: Vec::new(),
            depth: 0,
            annotator: Annotator::new(annotate),
        };
        translator.function(signature, code)?;
        annotations.push((signature.id, translator.annotator.finish()));
    }
    Ok(annotations)
}

fn parameters(code: &[Instruction]) -> impl Iterator<Item = &Instruction> {
    code.iter()
        .filter(|instruction| instruction.op() == Op::FunctionParameter)
}

fn declare(module: &Module, code: &[Instruction], shader: &mut Shader) -> Result<Signature> {
    let (id, result) = (code[0].result(), code[0].result_type().unwrap_or(0));
    let returns = !matches!(module.declared(result)?, Declared::Nothing);
    let named = parameters(code).map(|parameter| {
        (
            module.annotations.of(parameter.result()).name,
            parameter.result_type().unwrap_or(0),
        )
    });
    let mut parameters = Vec::new();
    for (name, ty) in named.chain(returns.then_some(("result", result))) {
        let ty = match *module.declared(ty)? {
            Declared::Pointer(class, pointee) if !module.is_addressed(class) => {
                module.stored_type(class, pointee)?
            }
            _ => module.value_type(ty)?.clone(),
        };
        parameters.push(
            shader
                .variables
                .push(VariableData::new(name, Mode::Parameter, ty)),
        );
    }
    ensure!(
        id != module.entry || parameters.is_empty(),
        "an entry point has no parameters and no result"
    );
    let id = if id == module.entry {
        Shader::ENTRY
    } else {
        shader.add_function(module.annotations.of(id).name, parameters.clone())
    };
    Ok(Signature {
        id,
        parameters,
        returns,
    })
}

impl Translator<'_, '_> {
    fn function(&mut self, signature: &Signature, code: &[Instruction]) -> Result<()> {
        if signature.id == Shader::ENTRY {
            self.annotate_globals();
            for &(built_in, variable) in &self.module.subgroup_variables {
                nir_builtins::initialize_subgroup_variable(&mut self.b, built_in, variable);
            }
        }
        for &(variable, constant) in self
            .module
            .initialized
            .iter()
            .filter(|_| signature.id == Shader::ENTRY)
        {
            let (pointer, value) = (self.pointer(variable)?, self.value(constant)?);
            self.store(&pointer, &value)?;
        }
        for (parameter, &variable) in parameters(code).zip(&signature.parameters) {
            if matches!(
                self.module.declared(parameter.result_type().unwrap_or(0))?,
                &Declared::Pointer(class, _) if !self.module.is_addressed(class))
            {
                self.pointers
                    .insert(parameter.result(), self.pointer_to(variable));
            } else {
                self.homes.insert(parameter.result(), variable);
            }
        }
        self.walk(self.blocks.first)?;
        self.drop_last_jump(Jump::Return);
        Ok(())
    }

    /// Emits arithmetic that is written with terms.
    fn compute<R>(&mut self, formula: impl FnOnce(&dyn Machine) -> R) -> R {
        let target = &self.module.target;
        (self.annotator).compute(&mut self.b, |machine| formula(&ForTarget(machine, target)))
    }

    fn value(&mut self, id: Id) -> Result<Data> {
        let data = if let Some(known) = self.values.get(&id) {
            self.module.spend(known.ty.scalar_count())?;
            return Ok(known.clone());
        } else if let Some(&home) = self.homes.get(&id) {
            self.load(&self.pointer_to(home))?
        } else if self.is_known_pointer(id) && self.module.pointee(id)?.is_some() {
            let deref = self.deref(&self.pointer(id)?)?;
            let address = nir_builtins::memory::pointer_to(&mut self.b, deref);
            self.typed(address, &memory::ADDRESS)?
        } else {
            let (constant, folder) = (self.module.constant_data(id)?, &self.module.folder);
            let data = self.compute(|machine| {
                let copy =
                    |term: Term| Term::constant(machine, term.scalar, &folder.components(term));
                Data::from_terms(
                    &constant.ty,
                    &constant
                        .terms(folder)
                        .into_iter()
                        .map(copy)
                        .collect::<Terms>(),
                )
            })?;
            match self.module.undefined.contains(&id) {
                true => self.undefined(data),
                false => data,
            }
        };
        self.values.insert(id, data.clone());
        Ok(data)
    }

    /// A scalar or vector, as one value of the IR.
    fn whole(&mut self, id: Id) -> Result<Value> {
        let data = self.value(id)?;
        ensure!(
            data.ty.as_vector().is_some(),
            "expected a scalar or a vector, found {}",
            data.ty
        );
        Ok(self.b.vec(&data.scalars))
    }

    /// One value of the IR, as data of a type with the same shape.
    fn typed(&self, value: Value, ty: &Type) -> Result<Data> {
        let shape = self.b[value].shape;
        ensure!(
            ty.shape() == Some(shape),
            "the result cannot have the type {ty}"
        );
        Ok(Data {
            ty: ty.clone(),
            scalars: (0..shape.components)
                .map(|index| value.component(index))
                .collect(),
        })
    }

    fn define(&mut self, id: Id, data: Data) -> Result<()> {
        if self.blocks.escapes(id) {
            let name = self.module.annotations.of(id).name;
            let home = *self.homes.entry(id).or_insert_with(|| {
                self.b
                    .add_variable(VariableData::new(name, Mode::Private, data.ty.clone()))
            });
            self.store(&self.pointer_to(home), &data)?;
        }
        self.values.insert(id, data);
        Ok(())
    }

    fn temporary(&mut self, name: &str, ty: Type) -> Variable {
        self.b
            .add_variable(VariableData::new(name, Mode::Private, ty))
    }
}
