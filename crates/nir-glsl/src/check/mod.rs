//! The checker: applies the language's rules to the syntax tree, and gives the typed tree.

mod access;
mod block;
mod call;
mod constant;
mod construct;
mod conversion;
mod expression;
mod feedback;
mod function;
mod interface;
mod layout;
mod operators;
mod primitives;
mod qualifier;
mod redeclaration;
mod reference;
mod scope;
mod specifier;
mod statement;
mod variable;
mod vulkan;

use hashbrown::HashMap;
use nir_core::limits::MAX_INSTRUCTIONS;
use nir_core::{Mode, Packing, Position, StructType, Target};

use crate::error::{Error, Result, ensure};
use crate::language::Language;
use crate::layout::Layouts;
use crate::parse::syntax::Declaration;
use crate::tree::*;
use scope::Scopes;
use specifier::{Contents, Facts};

/// After this many errors the checker gives up.
pub(crate) const MAX_ERRORS: usize = 20;

const MAX_WORK: usize = 4 * MAX_INSTRUCTIONS;

/// What `layout(...) uniform;` or `layout(...) buffer;` has set.
#[derive(Clone, Copy)]
struct BlockDefaults {
    packing: Packing,
    row_major: bool,
}

/// Where in a function the checker is.
#[derive(Default)]
struct Context {
    function: Option<FunctionId>,
    has_return: bool,
    loops: u32,
    switches: u32,
    /// The `if`s, loops and switches around.
    branches: u32,
    /// In a branch that a constant condition rules out.
    is_dead: bool,
}

struct Checker<'a> {
    language: Language,
    target: &'a Target,
    specializations: &'a [(u32, u64)],
    tree: Tree,
    scopes: Scopes<'a>,
    overloads: HashMap<&'a str, Vec<FunctionId>>,
    /// The built-in variables that have been named so far.
    builtins: HashMap<String, VariableId>,
    builtin_structs: HashMap<&'static str, nir_core::Type>,
    /// Each struct's facts. The type is kept so that its address stays its own.
    structs: HashMap<*const StructType, (Facts, nir_core::Type)>,
    layouts: Layouts,
    /// For uniform blocks, then storage blocks.
    block_defaults: [BlockDefaults; 2],
    /// The next offset in each binding of atomic counters.
    counter_offsets: HashMap<u32, u32>,
    /// The `xfb_buffer` of an output that names none.
    default_feedback_buffer: u32,
    /// Likewise, its `stream`.
    default_stream: u32,
    context: Context,
    /// See [`Checker::spend`].
    work: usize,
    errors: Vec<Error>,
}

pub(crate) fn check(
    declarations: &[Declaration],
    language: Language,
    all_invariant: bool,
    options: &crate::Options,
) -> std::result::Result<Tree, Vec<Error>> {
    let packings = if language.is_vulkan() {
        [Packing::Std140, Packing::Std430]
    } else {
        [Packing::Shared; 2]
    };
    let mut checker = Checker {
        language,
        target: &options.target,
        specializations: &options.specializations,
        tree: Tree::default(),
        scopes: Scopes::default(),
        overloads: HashMap::new(),
        builtins: HashMap::new(),
        builtin_structs: HashMap::new(),
        structs: HashMap::new(),
        layouts: Layouts::default(),
        block_defaults: packings.map(|packing| BlockDefaults {
            packing,
            row_major: false,
        }),
        counter_offsets: HashMap::new(),
        default_feedback_buffer: 0,
        default_stream: 0,
        context: Context::default(),
        work: 0,
        errors: Vec::new(),
    };
    checker.check_stage().map_err(|error| vec![error])?;
    for declaration in declarations {
        let result = checker.declaration(declaration, &mut Vec::new());
        checker.recover(result);
    }
    let result = checker.check_fragment_outputs();
    checker.recover(result);
    if !checker.errors.is_empty() {
        return Err(checker.errors);
    }
    for output in checker
        .tree
        .variables
        .values_mut()
        .filter(|variable| variable.mode == Mode::Output)
    {
        output.qualifiers.precise |= all_invariant;
    }
    Ok(checker.tree)
}

impl<'a> Checker<'a> {
    /// Notes an error, so that checking can go on with the next statement.
    fn recover(&mut self, result: Result<()>) {
        if let Err(error) = result
            && !error.is_consequence()
            && self.errors.len() < MAX_ERRORS
        {
            self.errors.push(error);
        }
    }

    /// The statements that declare local variables are added to `statements`.
    fn declaration(
        &mut self,
        declaration: &Declaration<'a>,
        statements: &mut Vec<StatementId>,
    ) -> Result<()> {
        match declaration {
            Declaration::Variables(variables) => {
                let result = self.variables(variables, statements);
                if result.is_err() {
                    variables
                        .declarators
                        .iter()
                        .for_each(|declarator| self.scopes.poison(declarator.name.text));
                }
                result
            }
            Declaration::Block(block) => self.block(block),
            Declaration::Function(function) => self.function(function),
            Declaration::Precision(precision, ty) => self.default_precision(*precision, ty),
            Declaration::Defaults(qualifiers) => self.defaults(qualifiers),
            Declaration::Requalify(qualifiers, names) => self.requalify(qualifiers, names),
        }
    }

    /// Counts work that a few tokens can cause much of: scalars of constants, overloads tried.
    fn spend(&mut self, steps: usize, at: Position) -> Result<()> {
        self.work += steps;
        ensure!(
            self.work <= MAX_WORK,
            at,
            "checking the shader passes the limit of {MAX_WORK} steps"
        );
        Ok(())
    }

    fn node(&self, id: ExpressionId) -> &Expression {
        &self.tree.expressions[id]
    }

    fn type_of(&self, id: ExpressionId) -> &nir_core::Type {
        &self.node(id).ty
    }
}
