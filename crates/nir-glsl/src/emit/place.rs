//! Accesses: variables and their parts, and loading and storing them.

use std::sync::Arc;

use nir_builtins::{Formula, Location, Machine, Term, memory};
use nir_core::limits::recurse;
use nir_core::{Mode, Scalar, Type, Value, Variable, VariableData};

use super::{Emitter, Vector, Vectors};
use crate::error::Result;
use crate::tree::{Components, ExpressionId, Kind};
use crate::types;

/// Somewhere in a variable.
#[derive(Clone)]
pub(super) struct Place {
    pub deref: Value,
    /// What the deref points at, as the IR has it.
    pub ty: Type,
    swizzle: Option<Components>,
}

/// An expression whose parts can be chosen before anything is loaded.
pub(super) enum Access {
    Place(Place),
    Value(Vectors),
}

fn vector_count(ty: &Type) -> usize {
    let mut count = 0;
    types::for_each_vector(ty, &mut |_, _| count += 1);
    count
}

fn extract<'m>(vector: Term<'m>, index: Vector, machine: &'m dyn Machine) -> Vector {
    Formula::Component.apply(&[&[vector], &[index.term(machine)]])[0].into()
}

impl Emitter<'_, '_> {
    pub(super) fn place_of(&mut self, variable: Variable) -> Place {
        Place {
            deref: self.b.deref(variable),
            ty: self.b.variables()[variable].ty.clone(),
            swizzle: None,
        }
    }

    /// An expression that the checker has found to be part of a variable that has storage.
    pub(super) fn place(&mut self, id: ExpressionId) -> Result<Place> {
        match self.access(id)? {
            Access::Place(place) => Ok(place),
            Access::Value(value) => Ok(self.spill(&self.node(id).ty, &value)),
        }
    }

    pub(super) fn access(&mut self, id: ExpressionId) -> Result<Access> {
        let node = self.node(id);
        recurse(|| match node.kind {
            Kind::Variable(variable) => {
                self.locate(node.at)?;
                Ok(self.variable(variable))
            }
            Kind::Field(base, index) => self.part_of(base, index),
            Kind::Index(base, index) => match self.node(index).value.as_deref() {
                Some(&[number]) => self.part_of(base, number as u32),
                _ => self.element_of(base, index),
            },
            Kind::Swizzle(base, ref picked) => {
                let base = self.access(base)?;
                Ok(swizzle(base, picked))
            }
            Kind::Dereference(address, index) => {
                self.dereference(address, index).map(Access::Place)
            }
            _ => self.value(id).map(Access::Value),
        })
    }

    fn dereference(&mut self, address: ExpressionId, index: usize) -> Result<Place> {
        let block = self.tree.references[index].block.as_ref();
        let ty = block
            .expect("the checker has found its members")
            .explicit
            .clone();
        let address = self.value(address)?[0];
        let view = *self.views.entry((self.unit, index)).or_insert_with(|| {
            self.b.add_variable(memory::view(
                &types::Name(&ty).to_string(),
                Mode::StorageBlock,
                ty.clone(),
            ))
        });
        Ok(Place {
            deref: memory::follow_pointer(&mut self.b, view, address.source),
            ty,
            swizzle: None,
        })
    }

    /// The field, element, column or component with a known number.
    fn part_of(&mut self, base: ExpressionId, index: u32) -> Result<Access> {
        let ty = &self.node(base).ty;
        Ok(match self.access(base)? {
            access if matches!(ty, Type::Vector(..)) => swizzle(access, &[index as u8]),
            Access::Place(place) => Access::Place(self.part(&place, index)),
            Access::Value(value) => {
                let start: usize = (0..index)
                    .map(|earlier| vector_count(&types::part(ty, earlier)))
                    .sum();
                Access::Value(value[start..][..vector_count(&types::part(ty, index))].into())
            }
        })
    }

    fn part(&mut self, place: &Place, index: u32) -> Place {
        let deref = if matches!(place.ty, Type::Struct(_)) {
            self.b.deref_field(place.deref, index)
        } else {
            let index = self.b.word(index);
            self.b.deref_index(place.deref, index)
        };
        Place {
            deref,
            ty: types::part(&place.ty, index),
            swizzle: None,
        }
    }

    fn element_of(&mut self, base: ExpressionId, index: ExpressionId) -> Result<Access> {
        let node = self.node(base);
        let base = match &node.value {
            Some(scalars)
                if matches!(node.kind, Kind::Constant) && !matches!(node.ty, Type::Vector(..)) =>
            {
                let table = *self.tables.entry(Arc::as_ptr(scalars)).or_insert_with(|| {
                    let mut table = VariableData::new("table", Mode::Constant, node.ty.clone());
                    table.qualifiers.initializer = Some(scalars.to_vec());
                    self.b.add_variable(table)
                });
                Access::Place(self.place_of(table))
            }
            _ => self.access(base)?,
        };
        let index = self.value(index)?[0];
        let mut index = self.bounded_index(index);
        let place = match base {
            Access::Place(place) => place,
            Access::Value(value) if matches!(node.ty, Type::Vector(..)) => {
                let component =
                    self.compute(|machine| extract(value[0].term(machine), index, machine));
                return Ok(Access::Value([component][..].into()));
            }
            Access::Value(value) => self.spill(&node.ty, &value),
        };
        if let Some(picked) = &place.swizzle {
            let picked: Vec<u64> = picked.iter().map(|&component| component.into()).collect();
            index = self.compute(|machine| {
                extract(
                    Term::constant(machine, Scalar::U32, &picked),
                    index,
                    machine,
                )
            });
        }
        let deref = self.b.deref_index(place.deref, index.source);
        Ok(Access::Place(Place {
            deref,
            ty: types::part(&place.ty, 0),
            swizzle: None,
        }))
    }

    fn spill(&mut self, ty: &Type, value: &[Vector]) -> Place {
        let temporary = self.temporary("indexed", ty.clone());
        self.store_variable(temporary, value)
    }

    /// The deref of a place that is one scalar.
    pub(super) fn scalar_deref(&mut self, place: &Place) -> Value {
        match &place.swizzle {
            Some(picked) if place.ty.element().is_some() => {
                self.part(place, picked[0].into()).deref
            }
            _ => place.deref,
        }
    }

    fn for_each_leaf(
        &mut self,
        place: &Place,
        visit: &mut impl FnMut(&mut Self, &Place, Scalar, u8),
    ) {
        match place.ty.as_vector() {
            Some((scalar, count)) => visit(self, place, scalar, count),
            None => (0..types::part_count(&place.ty)).for_each(|index| {
                let part = self.part(place, index);
                recurse(|| self.for_each_leaf(&part, visit));
            }),
        }
    }

    pub(super) fn load(&mut self, place: &Place) -> Vectors {
        let mut value = Vectors::new();
        self.for_each_leaf(place, &mut |this, leaf, scalar, _| {
            let loaded = this.b.load(leaf.deref);
            let whole = this.through_varying(leaf.deref, this.whole(loaded, scalar));
            value.push(leaf.swizzle.as_ref().map_or(whole, |picked| Vector {
                source: whole.source.select(picked),
                scalar,
            }));
        });
        value
    }

    /// A place in a fragment input that is a float or a vector, at another location in the pixel.
    pub(super) fn interpolate(&mut self, place: &Place, location: Location) -> Vector {
        let whole = nir_builtins::interpolate(&mut self.b, place.deref, location);
        Vector {
            source: place
                .swizzle
                .as_ref()
                .map_or(whole, |picked| whole.select(picked)),
            scalar: types::scalar(&place.ty).expect("the checker has found a vector"),
        }
    }

    /// Converts each vector to the scalar type that the place has.
    pub(super) fn store(&mut self, place: &Place, value: &[Vector]) {
        let mut vectors = value.iter();
        self.for_each_leaf(place, &mut |this, leaf, scalar, count| {
            let vector = *vectors.next().expect("the value has the place's type");
            let vector = this.convert(vector, scalar);
            let source = this.through_varying(leaf.deref, vector).source;
            let Some(picked) = &leaf.swizzle else {
                this.b.store(leaf.deref, source);
                return;
            };
            let (mut spread, mut mask) = ([0; 4], 0);
            for (from, &to) in (0..).zip(picked) {
                spread[usize::from(to)] = from;
                mask |= 1 << to;
            }
            this.b
                .store_masked(leaf.deref, source.select(&spread[..count.into()]), mask);
        });
    }

    pub(super) fn store_variable(&mut self, variable: Variable, value: &[Vector]) -> Place {
        let place = self.place_of(variable);
        self.store(&place, value);
        place
    }

    /// Converts each vector to the scalar type that it has in `ty`.
    pub(super) fn conform(&mut self, mut value: Vectors, ty: &Type) -> Vectors {
        let mut vectors = value.iter_mut();
        types::for_each_vector(ty, &mut |scalar, _| {
            if let Some(vector) = vectors.next() {
                *vector = self.convert(*vector, scalar);
            }
        });
        value
    }
}

fn swizzle(base: Access, picked: &[u8]) -> Access {
    match base {
        Access::Place(mut place) => {
            let through = |&component: &u8| {
                place
                    .swizzle
                    .as_ref()
                    .map_or(component, |first| first[usize::from(component)])
            };
            place.swizzle = Some(picked.iter().map(through).collect());
            Access::Place(place)
        }
        Access::Value(mut value) => {
            value[0].source = value[0].source.select(picked);
            Access::Value(value)
        }
    }
}
