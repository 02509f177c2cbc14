//! Subgroup operations and ray queries.

use nir_builtins::{GroupFunction, initialize_subgroup_variable, is_subgroup_variable};
use nir_core::{BuiltIn, RayField, RayQuery, Scalar, Value};

use super::{Emitter, Vector, Vectors};
use crate::builtin::variables;
use crate::tree::{self, Argument, Expression};
use crate::types;

/// Which subgroup variable it is, if any. The IR has these as private variables.
pub(super) fn subgroup_variable(variable: &tree::Variable) -> Option<BuiltIn> {
    variables::built_in(&variable.name).filter(|&own| is_subgroup_variable(own))
}

impl Emitter<'_, '_> {
    pub(super) fn initialize_subgroup_variables(&mut self) {
        for ((_, variable), &declared) in self
            .linked
            .globals
            .merged
            .iter()
            .zip(&self.declarations.globals)
        {
            if let Some((built_in, declared)) = subgroup_variable(variable).zip(declared) {
                initialize_subgroup_variable(&mut self.b, built_in, declared);
            }
        }
    }

    /// The bits of an argument that the checker has found to be a constant.
    pub(super) fn constant_argument(&self, argument: &Argument) -> u64 {
        self.node(argument.expression)
            .value
            .as_ref()
            .map_or(0, |scalars| scalars[0])
    }

    pub(super) fn group(
        &mut self,
        function: GroupFunction,
        node: &Expression,
        values: &[Vector],
        cluster: Option<u32>,
    ) -> Vector {
        let operands: Vec<_> = values
            .iter()
            .map(|vector| (vector.source, vector.scalar))
            .collect();
        let result = function.emit(&mut self.b, &operands, cluster);
        let scalar = types::scalar(&node.ty).expect("it gives a scalar or a vector");
        // A `mediump` float may have been narrowed.
        self.whole(result, Scalar::new(scalar.base, self.b[result].shape.bits))
    }

    pub(super) fn ray_query(
        &mut self,
        op: RayQuery,
        node: &Expression,
        query: Value,
        values: &[Vector],
    ) -> Vectors {
        let mut operands = vec![query];
        operands.extend(
            values
                .iter()
                .map(|vector| self.b.materialize(vector.source)),
        );
        let result = self.b.ray_query(op, &operands);
        types::scalar(&node.ty)
            .map(|scalar| self.whole(result, scalar))
            .into_iter()
            .collect()
    }

    pub(super) fn ray_fields(
        &mut self,
        fields: &[RayField],
        node: &Expression,
        query: Value,
        committed: bool,
    ) -> Vectors {
        let read = |&field| self.ray_query(RayQuery::Read { field, committed }, node, query, &[]);
        fields.iter().flat_map(read).collect()
    }
}
