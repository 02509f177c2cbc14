//! What each name means, in nested scopes.

use hashbrown::HashMap;
use nir_core::{Mode, Precision, Type};

use super::Checker;
use crate::error::{Result, ensure};
use crate::parse::syntax::Word;
use crate::tree::{FunctionId, VariableId};

#[derive(Clone)]
pub(super) enum Symbol {
    Variable(VariableId),
    /// A member of a uniform or storage block without an instance name.
    Member(VariableId, u32),
    Struct(Type),
    Function,
    SubroutineType(FunctionId),
    /// The name of a block in each of these interfaces.
    Block(Vec<Mode>),
    /// A default precision, kept under its type's keyword.
    Precision(Precision),
    /// Its declaration had an error.
    Poisoned,
}

type Entry = (Symbol, usize);

#[derive(Default)]
pub(super) struct Scopes<'a> {
    /// The innermost meaning of each name, and the depth of its scope.
    visible: HashMap<&'a str, Entry>,
    /// What each local declaration has hidden.
    hidden: Vec<(&'a str, Option<Entry>)>,
    depth: usize,
}

impl<'a> Scopes<'a> {
    pub fn is_global(&self) -> bool {
        self.depth == 0
    }

    pub fn get(&self, name: &str) -> Option<&Symbol> {
        self.visible.get(name).map(|(symbol, _)| symbol)
    }

    /// The meaning that the innermost scope itself gives.
    pub fn get_here(&self, name: &str) -> Option<&Symbol> {
        self.visible
            .get(name)
            .filter(|(_, depth)| *depth == self.depth)
            .map(|(symbol, _)| symbol)
    }

    pub fn set(&mut self, name: &'a str, symbol: Symbol) {
        let old = self.visible.insert(name, (symbol, self.depth));
        if !self.is_global() {
            self.hidden.push((name, old));
        }
    }

    pub fn declare(&mut self, name: Word<'a>, symbol: Symbol) -> Result<()> {
        check_name(name)?;
        let free = matches!(self.get_here(name.text), None | Some(Symbol::Poisoned));
        ensure!(free, name.at, "{name} is already declared in this scope");
        self.set(name.text, symbol);
        Ok(())
    }

    pub fn poison(&mut self, name: &'a str) {
        if self.get_here(name).is_none() {
            self.set(name, Symbol::Poisoned);
        }
    }
}

pub(super) fn check_name(name: Word) -> Result<()> {
    ensure!(
        !name.text.starts_with("gl_"),
        name.at,
        "names that begin with `gl_` are reserved"
    );
    Ok(())
}

impl Checker<'_> {
    pub(super) fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.scopes.hidden.len();
        self.scopes.depth += 1;
        let result = inner(self);
        let scopes = &mut self.scopes;
        scopes.depth -= 1;
        for (name, old) in scopes.hidden.drain(start..).rev() {
            match old {
                Some(entry) => scopes.visible.insert(name, entry),
                None => scopes.visible.remove(name),
            };
        }
        result
    }
}
