//! Calls. Arguments are copied in and out, through variables of the call's own.

use nir_core::Type;
use smallvec::SmallVec;

use super::place::{Access, Place};
use super::{Emitter, Vectors};
use crate::error::Result;
use crate::link::Definition;
use crate::tree::{Argument, Callee, Direction, Expression};
use crate::types::VOID;

/// An argument that has been evaluated.
enum Passed {
    /// Its value, if it goes in, and where it goes, if it comes out.
    Copied(Option<Vectors>, Option<Place>),
    /// An array or struct that nothing can change, which a callee may read where it is.
    Unchanging(Place),
    /// A ray query, which cannot be copied.
    Shared(Place),
}

impl Emitter<'_, '_> {
    pub(super) fn call(
        &mut self,
        node: &Expression,
        callee: Callee,
        arguments: &[Argument],
    ) -> Result<Vectors> {
        let calls = &self.linked.calls;
        let (prototype, selector) = match callee {
            Callee::Builtin(action) => return self.builtin(node, action, arguments),
            Callee::Function(function) => ((self.unit, function), None),
            Callee::Subroutine(prototype, selector) => {
                ((self.unit, prototype), Some(self.value(selector)?[0]))
            }
        };
        let passed = arguments
            .iter()
            .map(|argument| self.pass(argument))
            .collect::<Result<SmallVec<[_; 4]>>>()?;
        self.locate(node.at)?;
        let result = (node.ty != VOID)
            .then(|| self.temporary("result", self.narrowed(&node.ty, node.precision)));
        match selector {
            // A call that a constant condition rules out may have no definition.
            None => calls
                .definition(prototype)
                .into_iter()
                .for_each(|callee| self.invoke(callee, &passed, result)),
            Some(selector) => {
                for (index, subroutine) in calls.subroutines(prototype) {
                    self.locate(node.at)?;
                    let index = self.b.word(index);
                    let chosen = self.b.ieq(selector.source, index);
                    let test = self.b.begin_if(chosen);
                    self.invoke(subroutine, &passed, result);
                    self.b.end(test);
                }
            }
        }
        Ok(result.map_or_else(Vectors::new, |result| {
            let place = self.place_of(result);
            let value = self.load(&place);
            self.relax(value, node.precision)
        }))
    }

    fn pass(
        &mut self,
        &Argument {
            expression,
            direction,
            ref ty,
        }: &Argument,
    ) -> Result<Passed> {
        if *crate::types::innermost(ty) == Type::RayQuery {
            return self.place(expression).map(Passed::Shared);
        } else if direction != Direction::In {
            let place = self.place(expression)?;
            return Ok(Passed::Copied(
                (direction == Direction::InOut).then(|| self.load(&place)),
                Some(place),
            ));
        }
        let value = match self.access(expression)? {
            Access::Place(place)
                if matches!(ty, Type::Array(_) | Type::Struct(_)) && self.is_read_only(&place) =>
            {
                return Ok(Passed::Unchanging(place));
            }
            Access::Place(place) => self.load(&place),
            Access::Value(value) => value,
        };
        Ok(Passed::Copied(Some(value), None))
    }

    fn is_read_only(&self, place: &Place) -> bool {
        self.b.variables()[self.b.deref_variable(place.deref)]
            .mode
            .is_read_only()
    }

    fn invoke(
        &mut self,
        callee: Definition,
        passed: &[Passed],
        result: Option<nir_core::Variable>,
    ) {
        let (declared, function) = (
            &self.declarations.functions[&callee],
            self.linked.calls.function(callee),
        );
        let mut places = SmallVec::<[Place; 4]>::new();
        for ((argument, &parameter), &(own, _)) in passed
            .iter()
            .zip(&declared.parameters)
            .zip(&function.parameters)
        {
            let (ty, own) = (
                self.b.variables()[parameter].ty.clone(),
                &self.linked.units[callee.0].tree.variables[own],
            );
            let value = match argument {
                Passed::Shared(place) => {
                    places.push(place.clone());
                    continue;
                }
                Passed::Unchanging(place) if !own.written && place.ty == ty => {
                    places.push(place.clone());
                    continue;
                }
                Passed::Unchanging(place) => &Some(self.load(place)),
                Passed::Copied(value, _) => value,
            };
            let copy = self.temporary(&own.name, ty);
            places.push(self.place_of(copy));
            value
                .iter()
                .for_each(|value| self.store(&places[places.len() - 1], value));
        }
        // Another unit's struct may differ from this one's in qualifiers, and then needs a copy.
        let returned =
            result
                .zip(declared.parameters.last())
                .map(
                    |(result, &parameter)| match &self.b.variables()[parameter].ty {
                        ty if *ty == self.b.variables()[result].ty => result,
                        ty => self.temporary("result", ty.clone()),
                    },
                );
        places.extend(returned.map(|returned| self.place_of(returned)));
        self.b.call(
            declared.id,
            &places
                .iter()
                .map(|place| place.deref)
                .collect::<SmallVec<[_; 4]>>(),
        );
        for (argument, copy) in passed.iter().zip(&places) {
            if let Passed::Copied(_, Some(target)) = argument {
                let value = self.load(copy);
                self.store(target, &value);
            }
        }
        if let Some(result) = result.filter(|_| result != returned) {
            let value = self.load(&places[passed.len()]);
            self.store_variable(result, &value);
        }
    }
}
