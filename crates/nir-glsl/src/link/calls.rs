//! The call graph: the definition behind each prototype, the subroutines, and recursion.

use hashbrown::HashMap;
use nir_core::Position;
use nir_core::limits::gl::MAX_SUBROUTINES;
use smallvec::SmallVec;

use super::in_unit;
use crate::Unit;
use crate::error::{Result, bail, ensure};
use crate::tree::{CallSite, Function, FunctionId};
use crate::types;

/// A unit's number, and a function of that unit.
pub(crate) type Definition = (usize, FunctionId);

pub(crate) struct Calls<'u> {
    units: &'u [&'u Unit],
    defined: HashMap<&'u str, SmallVec<[Definition; 1]>>,
    /// By the index that a subroutine uniform holds.
    subroutines: Vec<Option<Definition>>,
}

/// Refuses recursion among all the functions of one unit.
pub(crate) fn check_recursion(unit: &Unit) -> Result<()> {
    let units = [unit];
    let defined = unit
        .tree
        .functions
        .iter()
        .filter(|(_, function)| function.body.is_some());
    Calls::new(&units)?
        .walk(defined.map(|(id, _)| (0, id)), false)
        .map(drop)
}

impl<'u> Calls<'u> {
    pub fn new(units: &'u [&'u Unit]) -> Result<Self> {
        let mut calls = Self {
            units,
            defined: HashMap::new(),
            subroutines: Vec::new(),
        };
        let mut subroutines = Vec::new();
        for (number, unit) in units.iter().enumerate() {
            for (id, function) in unit
                .tree
                .functions
                .iter()
                .filter(|(_, function)| function.body.is_some())
            {
                let repeated = calls.defined_elsewhere((number, id)).is_some();
                ensure!(
                    !repeated,
                    in_unit(units, number, function.at),
                    "`{}` is defined in two shaders",
                    function.name
                );
                calls
                    .defined
                    .entry(&function.name)
                    .or_default()
                    .push((number, id));
                if !function.implements.is_empty() {
                    subroutines.push((number, id));
                }
            }
        }
        subroutines.sort_by_key(|&subroutine| calls.function(subroutine).index.is_none());
        for subroutine in subroutines {
            calls.number_subroutine(subroutine)?;
        }
        Ok(calls)
    }

    fn number_subroutine(&mut self, subroutine: Definition) -> Result<()> {
        let function = self.function(subroutine);
        let (name, at) = (
            &function.name,
            in_unit(self.units, subroutine.0, function.at),
        );
        ensure!(
            self.defined[&name[..]].len() == 1,
            at,
            "the subroutine `{name}` cannot be overloaded"
        );
        let free = self
            .subroutines
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.subroutines.len());
        let index = function.index.map_or(free, |index| index as usize);
        ensure!(
            index < MAX_SUBROUTINES as usize,
            at,
            "the stage passes the limit of {MAX_SUBROUTINES} subroutines"
        );
        self.subroutines
            .resize(self.subroutines.len().max(index + 1), None);
        ensure!(
            self.subroutines[index].replace(subroutine).is_none(),
            at,
            "two subroutines have the index {index}"
        );
        Ok(())
    }

    pub fn function(&self, (unit, id): Definition) -> &'u Function {
        &self.units[unit].tree.functions[id]
    }

    pub fn main(&self) -> Option<Definition> {
        self.defined.get("main").map(|only| only[0])
    }

    /// An index that no subroutine has gets an empty name.
    pub fn subroutine_names(&self) -> Vec<String> {
        self.subroutines
            .iter()
            .map(|subroutine| {
                subroutine.map_or_else(String::new, |own| self.function(own).name.clone())
            })
            .collect()
    }

    /// The subroutines of a type, with their indices.
    pub fn subroutines(&self, prototype: Definition) -> impl Iterator<Item = (u32, Definition)> {
        let name = &self.function(prototype).name;
        let present = (0..)
            .zip(&self.subroutines)
            .filter_map(|(index, subroutine)| Some((index, (*subroutine)?)));
        present.filter(move |&(_, own)| {
            self.function(own).implements.contains(name) && self.same_signature(own, prototype)
        })
    }

    fn same_signature(&self, a: Definition, b: Definition) -> bool {
        let parameters = |own: Definition| {
            self.function(own)
                .parameters
                .iter()
                .map(move |&(id, _)| &self.units[own.0].tree.variables[id].ty)
        };
        parameters(a).len() == parameters(b).len()
            && parameters(a)
                .zip(parameters(b))
                .all(|(a, b)| types::matches(a, b))
    }

    fn defined_elsewhere(&self, prototype: Definition) -> Option<Definition> {
        let named = self.defined.get(&self.function(prototype).name[..])?;
        named
            .iter()
            .copied()
            .take_while(|_| self.units.len() > 1)
            .find(|&other| other.0 != prototype.0 && self.same_signature(other, prototype))
    }

    pub fn definition(&self, prototype: Definition) -> Option<Definition> {
        if self.function(prototype).body.is_some() {
            Some(prototype)
        } else {
            self.defined_elsewhere(prototype)
        }
    }

    /// What the calls in one unit may run. With `complete`, each must have a definition.
    fn callees(
        &self,
        unit: usize,
        calls: &[CallSite],
        complete: bool,
    ) -> Result<Vec<(Definition, Position)>> {
        let mut callees = Vec::new();
        for &CallSite {
            function: id,
            at,
            is_dead,
        } in calls
        {
            let (prototype, at, before) = (
                self.function((unit, id)),
                in_unit(self.units, unit, at),
                callees.len(),
            );
            if prototype.is_subroutine_type {
                callees.extend(
                    self.subroutines((unit, id))
                        .map(|(_, subroutine)| (subroutine, at)),
                );
            } else {
                callees.extend(
                    self.definition((unit, id))
                        .map(|definition| (definition, at)),
                );
            }
            ensure!(
                !complete || is_dead || callees.len() > before,
                at,
                "`{}` is called, but never defined",
                prototype.name
            );
            for &(callee, _) in &callees[before..] {
                let callee = self.function(callee);
                let same_directions = callee
                    .parameters
                    .iter()
                    .zip(&prototype.parameters)
                    .all(|(a, b)| a.1 == b.1);
                let fits = same_directions && types::matches(&callee.result, &prototype.result);
                ensure!(
                    fits,
                    at,
                    "`{}` is defined with another result or other qualifiers",
                    callee.name
                );
            }
        }
        Ok(callees)
    }

    /// All that `main` and the initializers of globals can run, `main` first.
    pub fn reachable(&self, main: Definition) -> Result<Vec<Definition>> {
        let mut roots = vec![main];
        for (number, unit) in self.units.iter().enumerate() {
            roots.extend(
                self.callees(number, &unit.tree.initializer_calls, true)?
                    .into_iter()
                    .map(|(callee, _)| callee),
            );
        }
        self.walk(roots.into_iter(), true)
    }

    /// A depth-first search, which gives the functions in the order of meeting them.
    fn walk(
        &self,
        roots: impl Iterator<Item = Definition>,
        complete: bool,
    ) -> Result<Vec<Definition>> {
        let (mut order, mut running) = (Vec::new(), HashMap::new());
        let roots: Vec<_> = roots.map(|root| (root, Position::default())).collect();
        let mut stack = vec![(None, roots.into_iter())];
        while let Some((caller, callees)) = stack.last_mut() {
            let Some((callee, at)) = callees.next() else {
                running.extend(caller.map(|caller| (caller, false)));
                stack.pop();
                continue;
            };
            let function = self.function(callee);
            match running.get(&callee) {
                Some(true) => bail!(at, "this call of `{}` is recursive", function.name),
                Some(false) => {}
                None => {
                    running.insert(callee, true);
                    order.push(callee);
                    stack.push((
                        Some(callee),
                        self.callees(callee.0, &function.calls, complete)?
                            .into_iter(),
                    ));
                }
            }
        }
        Ok(order)
    }
}
