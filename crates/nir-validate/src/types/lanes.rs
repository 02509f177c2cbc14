//! Subgroup operations and ray queries.

use nir_core::{Mode, RayQuery, Shape, Subgroup, Type};

use super::Inspection;
use crate::violation::{Checked, require};

impl Inspection<'_> {
    pub(super) fn subgroup(self, op: Subgroup) -> Checked {
        match op {
            Subgroup::Size | Subgroup::Invocation => return self.result_is(Shape::WORD),
            Subgroup::Elect => return self.result_is(Shape::BOOL),
            Subgroup::Barrier => return Ok(()),
            Subgroup::Ballot => {
                return self
                    .operand_is(0, Shape::BOOL)
                    .and(self.result_is(Shape::new(64, 1)));
            }
            Subgroup::Shuffle => self.operand_is(1, Shape::WORD)?,
            Subgroup::Reduce { cluster, .. } => require!(
                cluster.is_power_of_two() && cluster <= 64,
                self.inst,
                "a cluster of {cluster} lanes is not a power of two up to 64"
            ),
            Subgroup::ReadFirst | Subgroup::InclusiveScan(_) | Subgroup::ExclusiveScan(_) => {}
        }
        let shape = self.any_result()?;
        let has_size = (op.reduction())
            .is_none_or(|reduction| reduction.alu().result().sizes().contains(&shape.bits));
        require!(
            shape.components == 1 && has_size,
            self.inst,
            "`{op}` cannot work on a {shape}"
        );
        self.operand_is(0, shape)
    }

    pub(super) fn ray_query(self, op: RayQuery) -> Checked {
        if self.function[self.function.argument(self.inst, 0)]
            .op
            .is_deref()
        {
            let (ty, mode) = self.pointee(0)?;
            require!(
                ty == Type::RayQuery && matches!(mode, Mode::Private | Mode::Parameter),
                self.inst,
                "a {ty} of mode `{mode}` is not a ray query"
            );
        } else {
            self.operand_is(0, Shape::WORD)?;
        }
        for (index, &components) in (1..).zip(op.operands()) {
            self.operand_is(index, Shape::new(32, components))?;
        }
        self.result_is(op.result())
    }
}
