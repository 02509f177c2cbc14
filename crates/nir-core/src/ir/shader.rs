//! Shaders: the functions and variables of one stage.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Editor, Function, ShaderInfo, Stage, Variable, VariableData};

/// A function of a [`Shader`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A shader's variables.
pub type Variables = PrimaryMap<Variable, VariableData>;

/// One stage of a program. `Display` prints its text form, and [`Shader::parse`] reads that.
#[derive(Clone, Debug)]
pub struct Shader {
    /// Which stage it is.
    pub stage: Stage,
    /// Facts about the whole.
    pub info: ShaderInfo,
    /// All its variables, the functions' own included.
    pub variables: Variables,
    pub(crate) functions: PrimaryMap<FunctionId, Function>,
    revision: u64,
}

impl Shader {
    /// The function where execution starts. It has no parameters.
    pub const ENTRY: FunctionId = FunctionId(0);

    /// A shader with an empty entry function, called `main`.
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            info: ShaderInfo::default(),
            variables: Variables::new(),
            functions: [Function::new("main", Vec::new())].into_iter().collect(),
            revision: 0,
        }
    }

    /// All functions. None may call itself, directly or not.
    pub fn functions(&self) -> &PrimaryMap<FunctionId, Function> {
        &self.functions
    }

    /// The entry function.
    pub fn entry(&self) -> &Function {
        &self.functions[Self::ENTRY]
    }

    /// Adds an empty function.
    pub fn add_function(
        &mut self,
        name: impl Into<String>,
        parameters: Vec<Variable>,
    ) -> FunctionId {
        self.revision += 1;
        self.functions.push(Function::new(name, parameters))
    }

    /// Takes all functions out, and leaves an empty entry function in their place.
    pub fn take_functions(&mut self) -> PrimaryMap<FunctionId, Function> {
        self.revision += 1;
        let empty = Function::new(self.entry().name.clone(), Vec::new());
        std::mem::replace(&mut self.functions, [empty].into_iter().collect())
    }

    /// Starts to change a function, with the cursor at its end.
    pub fn edit(&mut self, function: FunctionId) -> Editor<'_> {
        Editor::new(
            &mut self.functions[function],
            &mut self.variables,
            &mut self.info,
            &mut self.revision,
        )
    }

    /// Runs a pass on each function.
    pub fn edit_each(&mut self, mut pass: impl FnMut(&mut Editor)) {
        for function in self.functions.keys() {
            pass(&mut self.edit(function));
        }
    }

    /// A number that grows with every edit. A pass made progress if it differs afterwards.
    pub fn revision(&self) -> u64 {
        self.revision
    }
}
