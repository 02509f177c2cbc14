//! What a source declares, and where, for tools that edit it.

use nir_core::limits::recurse;

use crate::files::Files;
use crate::parse::syntax::{
    self, Condition, Declaration, Qualifier, Statement, StatementKind, TypeSpecifier, Variables,
};

/// A word after preprocessing. One that a macro makes has the place where the macro is used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// The word.
    pub text: String,
    /// Its line in its file, whatever `#line` says.
    pub line: u32,
    /// Its byte in that line, from 1.
    pub column: u16,
}

/// What a name is declared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A global or local variable.
    Variable,
    /// A member of a struct or a block.
    Member,
    /// A function's parameter.
    Parameter,
    /// A function. The type is that of its result.
    Function,
    /// A `precision` statement. The name is its type.
    DefaultPrecision,
}

/// The declaration of one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declared {
    /// The name of the source or the included file that has it.
    pub file: String,
    /// What it is.
    pub role: Role,
    /// The words before the type. A `layout` counts as one.
    pub qualifiers: Vec<Word>,
    /// The type, without array sizes.
    pub ty: Word,
    /// The name.
    pub name: Word,
    /// Neither an array size nor an initializer goes with it.
    pub is_bare: bool,
}

struct Outline<'a> {
    files: &'a Files,
    found: Vec<Declared>,
}

fn word(own: &syntax::Word) -> Word {
    Word {
        text: own.text.to_owned(),
        line: own.at.line,
        column: own.at.column,
    }
}

fn words(qualifiers: &[Qualifier]) -> Vec<Word> {
    qualifiers.iter().map(|own| word(&own.word)).collect()
}

impl Outline<'_> {
    fn add(
        &mut self,
        role: Role,
        qualifiers: Vec<Word>,
        ty: &TypeSpecifier,
        name: &syntax::Word,
        is_bare: bool,
    ) {
        self.found.push(Declared {
            file: self.files.sources[usize::from(name.at.file)].name.clone(),
            role,
            qualifiers,
            ty: word(&ty.name),
            name: word(name),
            is_bare: is_bare && ty.dimensions.is_empty(),
        });
    }

    fn variables(&mut self, role: Role, all: &[Variables]) {
        for Variables {
            qualifiers,
            ty,
            declarators,
        } in all
        {
            recurse(|| self.variables(Role::Member, ty.members.unwrap_or_default()));
            for own in *declarators {
                let is_bare = own.dimensions.is_empty() && own.initializer.is_none();
                self.add(role, words(qualifiers), ty, &own.name, is_bare);
            }
        }
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Variables(own) => self.variables(Role::Variable, &[*own]),
            Declaration::Block(own) => self.variables(Role::Member, own.members),
            Declaration::Function(own) => {
                self.add(
                    Role::Function,
                    words(own.qualifiers),
                    &own.result,
                    &own.name,
                    false,
                );
                self.variables(Role::Parameter, own.parameters);
                self.statements(own.body.unwrap_or_default());
            }
            Declaration::Precision(precision, ty) => self.add(
                Role::DefaultPrecision,
                vec![word(precision)],
                ty,
                &ty.name,
                false,
            ),
            Declaration::Defaults(_) | Declaration::Requalify(..) => {}
        }
    }

    fn statements<'s>(&mut self, all: impl IntoIterator<Item = &'s Statement<'s>>) {
        for statement in all {
            recurse(|| self.statement(statement));
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement.kind {
            StatementKind::Declaration(own) => self.declaration(own),
            StatementKind::Compound(body) | StatementKind::Switch(_, body) => self.statements(body),
            StatementKind::If(_, then, otherwise) => {
                self.statements([then].into_iter().chain(otherwise))
            }
            StatementKind::DoWhile(body, _) => self.statements([body]),
            StatementKind::Loop(own) => {
                self.statements(&own.start);
                if let Some(Condition::Variable(variable)) = own.condition {
                    self.variables(Role::Variable, &[variable]);
                }
                self.statements([&own.body]);
            }
            _ => {}
        }
    }
}

pub(crate) fn of(declarations: &[Declaration], files: &Files) -> Vec<Declared> {
    let found = Vec::new();
    let mut outline = Outline { files, found };
    declarations.iter().for_each(|own| outline.declaration(own));
    outline.found
}
